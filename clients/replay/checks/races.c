// races.c: shows that a call into the runtime acts as one step, wherever an NMI lands in it.
//
// At each instruction boundary of the call, a fork of the console gets an NMI at once. It then
// runs on, and gets further NMIs at points that depend on the program's progress and not on the
// clock: when it waits, or has made a number of further calls. So two forks differ only by where
// the first NMI came. Each must end as the first or the last does, and satisfy the queue model.
//
// Most instructions share nothing with the NMI, so that it makes no difference which comes first.
// A fork that reaches the very state of the fork before has the same future, and is not run on.
#include "clients/replay/checks/parts.h"

#include <string.h>

enum {
    ESSENCE_REGISTERS = 4,
    MIN_ROUNDS = 2,
    MAX_ROUNDS = 8,
    CALLS_PER_ROUND = 8,
    SLICE_CYCLES = 4000, // less than from LATE_LINE to VBlank
    LATE_LINE = 200,
    MAX_CYCLES = 16 * FRAME_CYCLES,
};

// What one NMI shows.
typedef struct {
    uint32_t uploads; // a digest
    Scroll scroll;
    uint16_t control, mask; // wide, so that there is no padding to compare
    uint8_t palette[32], oam[256];
} Round;

typedef struct {
    Round rounds[MAX_ROUNDS];
    unsigned round_count;
    uint32_t direct_digest;
    uint8_t ram[RAM_SIZE];
    const char *failure; // of a check
} Outcome;

typedef struct {
    ConsoleState console;
    Progress progress;
    VramWrite direct_writes[MAX_OBSERVED_WRITES];
} Snapshot;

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

static void copy_progress(Progress *copy, const Progress *original) {
    const TransferQueue *transfers = &original->transfers;
    memcpy(copy, original,
           offsetof(Progress, transfers.items) + transfers->count * sizeof(Transfer));
    memcpy(copy->transfers.pool, transfers->pool, transfers->pool_size);
}

static void save(const Replay *replay, Snapshot *snapshot) {
    console_copy(&snapshot->console, &replay->emulator->console);
    copy_progress(&snapshot->progress, &replay->now);
    memcpy(snapshot->direct_writes, replay->direct_writes,
           replay->now.direct_count * sizeof(VramWrite));
}

static void restore(Replay *replay, const Snapshot *snapshot) {
    console_copy(&replay->emulator->console, &snapshot->console);
    copy_progress(&replay->now, &snapshot->progress);
    memcpy(replay->direct_writes, snapshot->direct_writes,
           replay->now.direct_count * sizeof(VramWrite));
    replay->fork_failure = NULL;
    replay_adjust_emulator(replay);
}

// Runs the main thread for at most `cycles`, with no VBlank of its own.
static Stop run_main(Replay *replay, uint64_t cycles) {
    unsigned line = emulator_scanline(replay->emulator);
    if ((line >= LATE_LINE && line <= VBLANK_LINE) ||
        replay->emulator->console.cpu.nmi_cycle != NEVER)
        emulator_postpone_vblank(replay->emulator);
    uint64_t cycle = replay->emulator->console.cpu.cycle;
    return replay_advance(replay, cycle + (cycles < SLICE_CYCLES ? cycles : SLICE_CYCLES));
}

// False if the call neither returns nor waits in any reasonable time.
static bool finish_call(Replay *replay) {
    const Cpu *cpu = &replay->emulator->console.cpu;
    for (uint64_t limit = cpu->cycle + MAX_CYCLES; replay->now.call.kind && !replay->now.is_idle;) {
        if (cpu->cycle > limit)
            return false;
        run_main(replay, SLICE_CYCLES);
    }
    return true;
}

// Under the handshake only a waiting program uploads, so it is given the time to get there.
static void run_to_next_nmi(Replay *replay) {
    const Cpu *cpu = &replay->emulator->console.cpu;
    unsigned calls = replay->has_scenes ? UINT16_MAX : CALLS_PER_ROUND;
    int64_t own_cycles = replay->has_scenes ? 2 * FRAME_CYCLES : SLICE_CYCLES;
    while (finish_call(replay) && !replay->now.is_idle && calls && own_cycles > 0) {
        uint64_t start = cpu->cycle;
        calls -= run_main(replay, (uint64_t)own_cycles) == STOP_MARK;
        own_cycles -= (int64_t)(cpu->cycle - start);
    }
}

static void deliver_nmi(Replay *replay, Round *round) {
    Emulator *emulator = replay->emulator;
    const Ppu *ppu = &emulator->console.ppu;
    memset(round, 0, sizeof *round);
    if (!(ppu->control & CONTROL_NMI) || emulator->console.cpu.jammed)
        return;
    emulator_force_vblank(emulator);
    uint64_t limit = emulator->console.cpu.cycle + MAX_CYCLES;
    while ((replay_advance(replay, limit) != STOP_RTI || replay->now.nmi.depth) &&
           emulator->console.cpu.cycle < limit) {
    }
    for (size_t i = 0; i < replay->upload_count; i++)
        round->uploads =
            digest_write(round->uploads, replay->uploads[i].address, replay->uploads[i].value);
    if (ppu->mask & MASK_RENDERING) { // else nobody sees them
        round->control = ppu->control;
        round->mask = ppu->mask;
        round->scroll = emulator_scroll(emulator);
        memcpy(round->palette, ppu->palette, sizeof round->palette);
        memcpy(round->oam, ppu->oam, sizeof round->oam);
    }
}

// Goes on from the first round.
static void finish_outcome(Replay *replay, Outcome *outcome) {
    unsigned count = 1;
    for (; count < MIN_ROUNDS || (replay->now.transfers.count && count < MAX_ROUNDS); count++) {
        run_to_next_nmi(replay);
        deliver_nmi(replay, &outcome->rounds[count]);
    }
    outcome->round_count = count;
    outcome->direct_digest = replay->now.direct_digest;
    outcome->failure = replay->fork_failure;
    memcpy(outcome->ram, replay->emulator->console.ram, RAM_SIZE);
}

// Names what differs, or gives NULL. `stale_oam` is what the PPU held before the first NMI.
static const char *difference(const Racer *racer, const Outcome *reference,
                              const uint8_t *stale_oam) {
    const Outcome *outcome = &racer->inside;
    for (unsigned i = 0; i < outcome->round_count && i < reference->round_count; i++) {
        const Round *round = &outcome->rounds[i], *wanted = &reference->rounds[i];
        // A call that waits takes several steps. The model holds each queue to one of them.
        if (round->uploads != wanted->uploads && !racer->call_waits)
            return "the nametable writes";
        if (round->control != wanted->control || round->mask != wanted->mask)
            return "PPUCTRL or PPUMASK";
        if (round->scroll.x != wanted->scroll.x || round->scroll.y != wanted->scroll.y)
            return "the scroll";
        if (memcmp(round->palette, wanted->palette, sizeof round->palette) != 0)
            return "the palette";
        if (memcmp(round->oam, wanted->oam, sizeof round->oam) != 0 &&
            (i > 0 || memcmp(round->oam, stale_oam, sizeof round->oam) != 0))
            return "OAM";
        if (racer->call_waits)
            return NULL; // an NMI that comes before the wait may rightly make it a frame longer
    }
    if (outcome->round_count != reference->round_count ||
        outcome->direct_digest != reference->direct_digest)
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
    const uint8_t *stale_oam = racer->entry.console.ppu.oam;
    if (racer->inside.failure)
        return racer->inside.failure;
    const char *from_before = difference(racer, &racer->before, stale_oam);
    const char *from_after = from_before ? difference(racer, &racer->after, stale_oam) : NULL;
    if (!from_after)
        return NULL;
    return text_format(
        replay->arena,
        "the outcome differs in %s from an NMI before the call, and in %s from one after it",
        from_before, from_after);
}

static void step(Replay *replay) {
    const Cpu *cpu = &replay->emulator->console.cpu;
    for (uint64_t cycle = cpu->cycle; cpu->cycle == cycle;)
        run_main(replay, 1);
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

// Forks at the present boundary, and says what is wrong there, or gives NULL.
static const char *try_boundary(Replay *replay, bool is_first, bool is_last) {
    Racer *racer = replay->racer;
    Round round;
    deliver_nmi(replay, &round);
    take_essence(replay, &racer->essence);
    bool is_new = is_first || replay->fork_failure ||
                  memcmp(&racer->essence, &racer->previous_essence, sizeof racer->essence) != 0 ||
                  memcmp(&round, &racer->inside.rounds[0], sizeof round) != 0;
    if (!is_last) {
        step(replay);
        take_essence(replay, &racer->previous_essence);
    }
    if (!is_new)
        return NULL;
    memcpy(&racer->inside.rounds[0], &round, sizeof round);
    finish_outcome(replay, &racer->inside);
    if (is_first)
        racer->before = racer->inside;
    return judge(replay);
}

typedef struct {
    const char *fault; // the first
    unsigned boundary, boundary_count;
    uint16_t pc;
} Verdict;

static Verdict try_call(Replay *replay) {
    Racer *racer = replay->racer;
    const Cpu *cpu = &replay->emulator->console.cpu;
    Verdict verdict = {0};
    racer->call_waits = replay->now.call.routine->waits;
    if (!finish_call(replay))
        return verdict;
    uint64_t end_cycle = cpu->cycle;
    deliver_nmi(replay, &racer->after.rounds[0]);
    finish_outcome(replay, &racer->after);
    restore(replay, &racer->entry);

    replay->totals.raced_calls++;
    for (bool is_last = false; !is_last; verdict.boundary_count++, step(replay)) {
        is_last = cpu->cycle >= end_cycle;
        if (verdict.fault)
            continue;
        save(replay, &racer->boundary);
        verdict.pc = cpu->pc;
        verdict.boundary = verdict.boundary_count;
        verdict.fault = try_boundary(replay, verdict.boundary == 0, is_last);
        restore(replay, &racer->boundary);
        replay->totals.race_points++;
    }
    return verdict;
}

void races_try_call(Replay *replay) {
    if (!replay->racer)
        replay->racer = create_racer(replay);
    uint64_t points = replay->totals.race_points;
    Picture *picture = replay->emulator->picture;
    replay->emulator->picture = NULL;
    save(replay, &replay->racer->entry);
    replay->is_forked = true;
    replay_adjust_emulator(replay);
    Verdict verdict = try_call(replay);
    replay->is_forked = false;
    restore(replay, &replay->racer->entry);
    replay->emulator->picture = picture;

    const Call *call = &replay->now.call;
    replay->race_points[call->routine - replay->debug->routines] +=
        replay->totals.race_points - points;
    if (verdict.fault)
        failure_add(replay, CHECK_RACES, call->site,
                    "an NMI at boundary %u of %u in %s, before $%04X in %s: %s", verdict.boundary,
                    verdict.boundary_count - 1,
                    call->routine->builtin ? call->routine->builtin : call->routine->name,
                    verdict.pc, debug_place(replay->arena, replay->debug, verdict.pc),
                    verdict.fault);
}
