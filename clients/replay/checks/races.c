// races.c: shows that the runtime's work acts as one step, wherever an NMI lands in it.
//
// A step is a call, its part between two waits, or the code of an inlined builtin. At each of its
// instruction boundaries, a fork of the console gets an NMI at once and runs on. Each must end as
// the first or the last does, and satisfy the queue model.
//
// Most instructions share nothing with the NMI, so that it makes no difference which comes first.
// A fork that reaches the very state of the fork before has the same future, and is not run on.
#include "clients/replay/checks/forks.h"

#include <string.h>

enum { ESSENCE_REGISTERS = 4 };

typedef struct {
    const char *name;
    uint16_t address, size;
} Watched;

// All that the future of a fork depends on.
typedef struct {
    uint64_t registers[ESSENCE_REGISTERS];
    uint8_t palette[32], oam[256], ram[RAM_SIZE];
} Essence;

struct Racer {
    Essence essence, previous_essence;
    Snapshot entry, boundary;
    Outcome before, after, inside;
    VECTOR(Watched) watched; // the program's variables, and those of the runtime that it can read
    bool call_waits;
    const Origin *inlined;  // the builtin that is being tried, if it is no call
    uint64_t inlined_until; // the cycle at which the latest one ends
};

static Racer *create_racer(Replay *replay) {
    Racer *racer = ARENA_NEW(replay->arena, Racer);
    for (size_t i = 0; i < replay->debug->variable_count; i++) {
        const DebugVariable *variable = &replay->debug->variables[i];
        bool is_visible =
            !variable->is_runtime || variable == replay->overflow || variable == replay->drop_count;
        if (is_visible && variable->address + variable->type->size <= RAM_SIZE)
            VECTOR_PUSH(replay->arena, racer->watched,
                        (Watched){variable->name, variable->address, variable->type->size});
    }
    return racer;
}

static const char *round_difference(const Racer *racer, const Outcome *reference, unsigned number) {
    const Round *round = &racer->inside.rounds[number], *wanted = &reference->rounds[number];
    // A call that waits may spread them over frames in another way. The model judges that.
    if (round->uploads != wanted->uploads && !racer->call_waits)
        return "the nametable writes";
    if (round->control != wanted->control || round->mask != wanted->mask)
        return "PPUCTRL or PPUMASK";
    if (round->scroll.x != wanted->scroll.x || round->scroll.y != wanted->scroll.y)
        return "the scroll";
    if (memcmp(round->palette, wanted->palette, sizeof round->palette) != 0)
        return "the palette";
    // For one frame, OAM and each channel may stay as they were.
    if (memcmp(round->oam, wanted->oam, sizeof round->oam) != 0 &&
        (number || memcmp(round->oam, racer->entry.console.ppu.oam, sizeof round->oam) != 0))
        return "OAM";
    for (unsigned i = 0; i < SOUND_CHANNELS; i++)
        if (round->channels[i] != wanted->channels[i] &&
            (number || round->channels[i] != fork_channel(&racer->entry.progress, i)))
            return "the sound";
    return NULL;
}

// Names what differs in the rounds from `first` on, or at the end, or gives NULL.
static const char *difference(const Racer *racer, const Outcome *reference, unsigned first) {
    const Outcome *outcome = &racer->inside;
    const char *found = NULL;
    for (unsigned i = first; !found && i < outcome->round_count && i < reference->round_count; i++)
        found = round_difference(racer, reference, i);
    if (found)
        return found;
    if (outcome->direct_digest != reference->direct_digest ||
        (racer->call_waits
             ? memcmp(outcome->nametables, reference->nametables, sizeof outcome->nametables) != 0
             : outcome->round_count != reference->round_count))
        return "the nametable writes";
    for (uint32_t i = 0; i < racer->watched.count; i++) {
        const Watched *variable = &racer->watched.items[i];
        if (memcmp(outcome->ram + variable->address, reference->ram + variable->address,
                   variable->size) != 0)
            return variable->name;
    }
    return NULL;
}

// Says what is wrong with `inside`, or gives NULL.
static const char *judge(Replay *replay) {
    const Racer *racer = replay->racer;
    if (racer->inside.failure)
        return racer->inside.failure;
    // An NMI before a wait may rightly make the call a frame longer. So what it shows, and what
    // follows the call, are judged apart.
    const char *from_before = difference(racer, &racer->before, racer->call_waits);
    const char *from_after = difference(racer, &racer->after, racer->call_waits);
    if (racer->call_waits && (!from_before || !from_after)) {
        from_before = round_difference(racer, &racer->before, 0);
        from_after = round_difference(racer, &racer->after, 0);
    }
    if (!from_before || !from_after)
        return NULL;
    return text_format(
        replay->arena,
        "the outcome differs in %s from an NMI before the call, and in %s from one after it",
        from_before, from_after);
}

static void take_essence(const Replay *replay, Essence *essence) {
    const ConsoleState *console = &replay->emulator->console;
    const Cpu *cpu = &console->cpu;
    const Ppu *ppu = &console->ppu;
    uint64_t registers[ESSENCE_REGISTERS] = {
        cpu->pc | (uint64_t)cpu->a << 16 | (uint64_t)cpu->x << 24 | (uint64_t)cpu->y << 32 |
            (uint64_t)cpu->sp << 40 | (uint64_t)cpu->flags << 48,
        ppu->address | (uint64_t)ppu->latch << 16 | (uint64_t)ppu->control << 32 |
            (uint64_t)ppu->mask << 40 | (uint64_t)ppu->fine_x << 48 |
            (uint64_t)ppu->second_write << 56,
        console->nametable_history, console->cartridge_history};
    memcpy(essence->registers, registers, sizeof registers);
    memcpy(essence->palette, ppu->palette, sizeof essence->palette);
    memcpy(essence->oam, ppu->oam, sizeof essence->oam);
    memcpy(essence->ram, console->ram, sizeof essence->ram);
    unsigned floor = replay->emulator->stack_floor;
    if (cpu->sp >= floor) // what the NMI pushed is dead
        memset(essence->ram + 0x100 + floor, 0, cpu->sp + 1 - floor);
}

// Gives the present boundary its NMI, and says whether its future can differ from the last one's.
static bool interrupt(Replay *replay, bool is_last) {
    Racer *racer = replay->racer;
    Round round;
    fork_deliver_nmi(replay, &round);
    take_essence(replay, &racer->essence);
    bool is_new = replay->fork_failure ||
                  memcmp(&racer->essence, &racer->previous_essence, sizeof racer->essence) != 0 ||
                  memcmp(&round, &racer->inside.rounds[0], sizeof round) != 0;
    memcpy(&racer->inside.rounds[0], &round, sizeof round);
    if (!is_last) {
        fork_step(replay);
        take_essence(replay, &racer->previous_essence);
    }
    return is_new;
}

// Runs to the end of the step. False if it has none in any reasonable time.
static bool finish_step(Replay *replay) {
    const Origin *inlined = replay->racer->inlined;
    if (!inlined)
        return fork_finish_call(replay);
    const Cpu *cpu = &replay->emulator->console.cpu;
    uint8_t stack_pointer = cpu->sp;
    uint64_t limit = cpu->cycle + MAX_FORK_CYCLES;
    do
        fork_step(replay);
    while (cpu->cycle < limit && !calls_begin_at(replay, cpu->pc) &&
           (cpu->sp < stack_pointer || calls_inlined_at(replay, cpu->pc) == inlined));
    return cpu->cycle < limit;
}

static void run_on(Replay *replay, Outcome *outcome, unsigned least_waits) {
    outcome->skipped = replay->racer->call_waits ? fork_skip_waits(replay, least_waits) : 0;
    fork_finish(replay, outcome);
}

// Runs on a fork from one end of the step. It is put off until some boundary needs it.
static void find_reference(Replay *replay, Outcome *outcome, unsigned least_waits) {
    Racer *racer = replay->racer;
    fork_restore(replay, &racer->entry);
    if (outcome == &racer->after)
        finish_step(replay);
    fork_deliver_nmi(replay, &outcome->rounds[0]);
    run_on(replay, outcome, least_waits);
}

typedef struct {
    const char *fault; // the first
    unsigned boundary, boundary_count;
    uint16_t pc;
    bool has_references;
} Verdict;

static void try_boundary(Replay *replay, Verdict *verdict, bool is_last) {
    Racer *racer = replay->racer;
    bool is_first = verdict->boundary_count == 0;
    verdict->pc = replay->emulator->console.cpu.pc;
    verdict->boundary = verdict->boundary_count;
    bool is_new = interrupt(replay, is_last);
    // A call's first fork is run on for the checks' sake alone.
    if (is_first ? racer->inlined != NULL : !is_new)
        return;
    run_on(replay, &racer->inside, 0);
    if (is_first) {
        racer->before = racer->inside;
        verdict->fault = racer->inside.failure;
        return;
    }
    if (!verdict->has_references && racer->inlined)
        find_reference(replay, &racer->before, 0);
    if (!verdict->has_references)
        find_reference(replay, &racer->after, 0);
    verdict->has_references = true;
    verdict->fault = judge(replay);
    // An NMI between the test of a condition and the wait for it costs a frame that neither end
    // has.
    if (verdict->fault && racer->inside.skipped == racer->after.skipped + 1) {
        find_reference(replay, &racer->after, racer->inside.skipped);
        verdict->fault = judge(replay);
        verdict->has_references = false;
    }
}

static Verdict try_step(Replay *replay) {
    Racer *racer = replay->racer;
    const Cpu *cpu = &replay->emulator->console.cpu;
    Verdict verdict = {0};
    bool ends = finish_step(replay);
    uint64_t end_cycle = cpu->cycle;
    racer->inlined_until = racer->inlined ? end_cycle : 0;
    fork_restore(replay, &racer->entry);
    for (bool is_last = !ends; !is_last; verdict.boundary_count++, fork_step(replay)) {
        is_last = cpu->cycle >= end_cycle;
        if (verdict.fault)
            continue;
        fork_save(replay, &racer->boundary);
        try_boundary(replay, &verdict, is_last);
        fork_restore(replay, &racer->boundary);
        replay->totals.race_points++;
    }
    return verdict;
}

static void count_points(Replay *replay, const char *name, uint64_t points) {
    uint32_t i = 0;
    while (i < replay->raced.count && strcmp(replay->raced.items[i].name, name) != 0)
        i++;
    if (i == replay->raced.count)
        VECTOR_PUSH(replay->arena, replay->raced, (Raced){name, 0});
    replay->raced.items[i].points += points;
}

static void race(Replay *replay, const char *name, uint16_t site) {
    uint64_t points = replay->totals.race_points;
    Picture *picture = replay->emulator->picture;
    replay->emulator->picture = NULL;
    fork_save(replay, &replay->racer->entry);
    replay->is_forked = true;
    replay_adjust_emulator(replay);
    Verdict verdict = try_step(replay);
    replay->is_forked = false;
    fork_restore(replay, &replay->racer->entry);
    replay->emulator->picture = picture;

    if (verdict.boundary_count)
        count_points(replay, name, replay->totals.race_points - points);
    if (verdict.fault)
        failure_add(replay, CHECK_RACES, site,
                    "an NMI at boundary %u of %u in %s, before $%04X in %s: %s", verdict.boundary,
                    verdict.boundary_count - 1, name, verdict.pc,
                    debug_place(replay->arena, replay->debug, verdict.pc), verdict.fault);
}

void races_try(Replay *replay, Stop stop) {
    const Progress *now = &replay->now;
    const Cpu *cpu = &replay->emulator->console.cpu;
    if (!replay->racer)
        replay->racer = create_racer(replay);
    Racer *racer = replay->racer;
    if (now->nmi.depth)
        return;
    racer->inlined = now->call.kind ? NULL : calls_inlined_at(replay, cpu->pc);
    racer->call_waits = now->call.kind && now->call.routine->waits;
    bool has_woken = stop == STOP_RTI && racer->call_waits && now->nmi.found_idle;
    if (stop == STOP_MARK || has_woken) {
        const DebugRoutine *routine = now->call.routine;
        replay->totals.raced_calls += !has_woken;
        race(replay, routine->builtin ? routine->builtin : routine->name, now->call.site);
    } else if (stop == STOP_CYCLE && racer->inlined && cpu->cycle >= racer->inlined_until) {
        replay->totals.raced_calls++;
        race(replay, racer->inlined->builtin, cpu->pc);
    }
}
