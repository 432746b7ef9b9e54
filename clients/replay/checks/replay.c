// replay.c: drives the emulator, and hands each of its stops and events to the check concerned.
#include "clients/replay/checks/parts.h"

#include <string.h>

enum { INTERRUPT_CYCLES = 7, FIRST_SOUND_REGISTER = 0x4000 };

// Whether a write comes from the level's own units, through whatever they inlined.
static bool is_level_code(const Origin *origin) {
    static const char prefix[] = "runtime/nes/level";
    while (origin && strncmp(origin->file, prefix, sizeof prefix - 1) != 0)
        origin = origin->caller;
    return origin;
}

static void note_vram_write(Replay *replay, const Event *event) {
    Progress *now = &replay->now;
    const uint16_t *pages = replay->emulator->console.mapper.nametable_offset;
    if (!now->nmi.depth)
        now->direct_digest = digest_write(now->direct_digest, event->address, event->value);
    if (event->address < NAMETABLES || event->address >= PALETTES)
        return;
    unsigned cell = event->address & 0x3FF;
    if (cell < SCREEN_TILES && pages[event->address >> 10 & 3] == pages[0] && !replay->is_forked)
        replay->tile_writers[cell] = event->pc;

    const Origin *origin = debug_origin(replay->debug, event->pc);
    VramWrite write = {event->address, event->pc, event->value};
    // Code that the compiler made from a constant has no origin.
    if (!replay->debug || (origin && !origin->is_runtime))
        return; // the program's own assembly is no business of the queues
    if (is_level_code(origin))
        return; // nor is a level's streaming
    if (now->nmi.depth && replay->upload_count < MAX_OBSERVED_WRITES)
        replay->uploads[replay->upload_count++] = write;
    else if (!now->nmi.depth && now->call.kind && now->direct_count < MAX_OBSERVED_WRITES)
        replay->direct_writes[now->direct_count++] = write;
}

static void note_register_write(Replay *replay, const Event *event) {
    unsigned sound = event->address - FIRST_SOUND_REGISTER;
    if (sound < sizeof replay->now.sound)
        replay->now.sound[sound / 4][sound % 4] = event->value;
    if (event->address <= PPUDATA) {
        if (replay->now.nmi.depth)
            nmi_note_register_write(replay, event);
    } else if (event->address != OAMDMA && event->address != PAD_1 &&
               replay->options.keeps_events && !replay->is_forked) {
        VECTOR_PUSH(replay->arena, replay->apu_writes,
                    (ApuWrite){replay->now.frame, event->address, event->value});
    }
}

static void check_video_write(Replay *replay, const Event *event) {
    const char *what = event->kind == EVENT_OAM_WRITE ? "OAM"
                       : event->address >= PALETTES   ? "the palette"
                                                      : "VRAM";
    if (event->rendering)
        failure_add(replay, CHECK_UNSAFE_WRITES, event->pc, "%s is written while the PPU renders",
                    what);
}

static void charge_profiler(Replay *replay, uint64_t cycle) {
    if (!replay->profiler || replay->is_forked)
        return;
    if (cycle > replay->profiled_until && !replay->now.is_idle)
        replay->profiler(replay->profiler_context, replay->profiled_pc,
                         (uint32_t)(cycle - replay->profiled_until));
    replay->profiled_until = cycle;
}

static void observe(void *context, const Event *event) {
    Replay *replay = context;
    switch (event->kind) {
    case EVENT_REGISTER_WRITE: note_register_write(replay, event); break;
    case EVENT_VRAM_WRITE:
        check_video_write(replay, event);
        note_vram_write(replay, event);
        break;
    case EVENT_OAM_WRITE:
        check_video_write(replay, event);
        if (replay->now.nmi.depth)
            nmi_note_register_write(replay, event);
        break;
    case EVENT_UNOFFICIAL_OPCODE:
        failure_add(replay, CHECK_CPU, event->pc, "the unofficial opcode $%02X runs", event->value);
        break;
    case EVENT_UNWRITTEN_READ:
        failure_add(replay, CHECK_CPU, event->pc, "$%04X is read before it is written",
                    event->address);
        break;
    case EVENT_STACK_ESCAPE:
        failure_add(replay, CHECK_CPU, event->pc, "the stack reaches $%04X, outside $%04X-$01FF",
                    event->address, 0x100 + replay->emulator->stack_floor);
        break;
    case EVENT_INSTRUCTION:
        charge_profiler(replay, event->cycle);
        replay->profiled_pc = event->pc;
        break;
    case EVENT_READ:
    case EVENT_WRITE:
        if (replay->drop_count && event->address == replay->drop_count->address &&
            !replay->now.nmi.depth)
            replay->now.transfers.counter_was_touched = true;
        break;
    }
}

static void check_shadow(Replay *replay) {
    const ConsoleState *console = &replay->emulator->console;
    const Progress *now = &replay->now;
    // With the screen off, a call writes the two one after the other.
    bool is_changing = now->call.kind && !(console->ppu.mask & MASK_RENDERING);
    if (!replay->shadow || is_changing || !(console->ppu.control & CONTROL_NMI))
        return;
    const uint8_t *shadow = &console->ram[replay->shadow->address];
    const uint8_t *tiles = &console->nametables[console->mapper.nametable_offset[0]];
    if (memcmp(shadow, tiles, SCREEN_TILES) == 0)
        return;
    unsigned cell = 0;
    while (shadow[cell] == tiles[cell])
        cell++;
    failure_add(replay, CHECK_SHADOW, replay->tile_writers[cell],
                "the shadow of tile (%u, %u) is $%02X, and the PPU holds $%02X",
                cell % TILE_COLUMNS, cell / TILE_COLUMNS, shadow[cell], tiles[cell]);
}

static void count_cycles(Replay *replay, uint64_t cycle) {
    Progress *now = &replay->now;
    charge_profiler(replay, cycle);
    if (now->nmi.depth)
        now->cost.nmi_cycles += cycle - now->busy_since;
    else if (!now->is_idle)
        now->cost.busy_cycles += cycle - now->busy_since;
    now->busy_since = cycle;
}

void replay_adjust_emulator(Replay *replay) {
    Emulator *emulator = replay->emulator;
    bool main_runs = !replay->now.is_idle && !replay->now.nmi.depth;
    emulator->stop_when_idle = main_runs;
    emulator->traced = (replay->profiler && !replay->is_forked && !replay->now.is_idle) ||
                       replay->now.transfers.counter_is_stuck;
    emulator->return_above = replay->now.call.kind ? replay->now.call.stack_pointer : 0xFF;
}

Stop replay_advance(Replay *replay, uint64_t cycle) {
    Progress *now = &replay->now;
    Stop stop = emulator_run(replay->emulator, cycle);
    const Cpu *cpu = &replay->emulator->console.cpu;
    if (stop == STOP_NMI) {
        count_cycles(replay, cpu->cycle - INTERRUPT_CYCLES);
        nmi_begin(replay);
        replay->profiled_pc = cpu->pc;
    }
    count_cycles(replay, cpu->cycle);
    switch (stop) {
    case STOP_FRAME: check_shadow(replay); break;
    case STOP_RTI: nmi_end(replay); break;
    case STOP_IDLE: now->is_idle = true; break;
    case STOP_RETURN: call_end(replay); break;
    case STOP_MARK:
        if (now->call.kind || now->nmi.depth || !calls_begin_at(replay, cpu->pc))
            return STOP_CYCLE;
        call_begin(replay);
        break;
    default: break;
    }
    replay_adjust_emulator(replay);
    return stop;
}

void replay_run_frame(Replay *replay) {
    Progress *now = &replay->now;
    const ConsoleState *console = &replay->emulator->console;
    if (replay->options.keeps_picture)
        console_copy(&replay->frame_start, console);
    now->frame += now->has_booted;
    now->cost = (FrameCost){0};
    for (Stop stop = STOP_NONE; stop != STOP_FRAME;) {
        stop = replay_advance(replay, NEVER);
        if (replay->options.races && (console->ppu.control & CONTROL_NMI))
            races_try(replay, stop);
    }
    now->has_booted |= console->ppu.control & CONTROL_NMI;
    if (!now->has_booted && console->frames >= BOOT_FRAMES) {
        failure_add(replay, CHECK_CPU, console->cpu.pc, "NMI is still off after %d frames",
                    BOOT_FRAMES);
        now->has_booted = true;
    }
    now->cost.overran = !now->is_idle;
    replay->last_frame = now->cost;
}

void replay_boot(Replay *replay) {
    while (!replay->now.has_booted)
        replay_run_frame(replay);
}

void replay_restart(Replay *replay, bool power) {
    tiles_decide(replay);
    if (power)
        emulator_power_on(replay->emulator, replay->options.seed);
    else
        emulator_reset(replay->emulator);
    replay->now = (Progress){.frame = replay->now.frame,
                             .has_booted = replay->now.has_booted,
                             .busy_since = replay->emulator->console.cpu.cycle,
                             .tile_versions = 1};
    replay->profiled_until = replay->now.busy_since;
    replay_adjust_emulator(replay);
}

static const DebugVariable *runtime_variable(const DebugInfo *debug, const char *name,
                                             unsigned size) {
    const DebugVariable *variable = debug_variable(debug, name);
    return variable && variable->is_runtime && variable->address + size <= RAM_SIZE ? variable
                                                                                    : NULL;
}

Replay *replay_start(Arena *arena, Emulator *emulator, const DebugInfo *debug,
                     ReplayOptions options) {
    Replay *replay = ARENA_NEW(arena, Replay);
    replay->arena = arena;
    replay->emulator = emulator;
    replay->debug = debug;
    replay->options = options;
    replay->overflow = runtime_variable(debug, "runtime_background_queue_overflow", 1);
    replay->shadow = runtime_variable(debug, "runtime_background_shadow", SCREEN_TILES);
    replay->drop_count = runtime_variable(debug, "runtime_vram_dropped", 1);
    emulator->observer = observe;
    emulator->context = replay;
    emulator->stack_floor = debug && debug->stack_low >= 0x100 ? (uint8_t)debug->stack_low : 0;
    calls_prepare(replay);
    replay_restart(replay, true);
    return replay;
}

void replay_set_profiler(Replay *replay, Profiler *profiler, void *context) {
    replay->profiler = profiler;
    replay->profiler_context = context;
    replay->profiled_until = replay->emulator->console.cpu.cycle;
    replay_adjust_emulator(replay);
}

void replay_finish(Replay *replay) {
    tiles_decide(replay);
}

void replay_picture(Replay *replay, Picture *picture) {
    Emulator *emulator = replay->emulator;
    ArenaMark mark = arena_mark(replay->arena);
    ConsoleState *present = arena_copy(replay->arena, &emulator->console, sizeof *present);
    Picture *other_picture = emulator->picture;
    emulator->console = replay->frame_start;
    emulator->observer = NULL;
    emulator->picture = picture;
    emulator->stop_when_idle = emulator->traced = false;
    emulator_run_frames(emulator, 1);
    emulator->console = *present;
    emulator->observer = observe;
    emulator->picture = other_picture;
    replay_adjust_emulator(replay);
    arena_release(replay->arena, mark);
}

uint32_t replay_vblank_promise(const Replay *replay) {
    return replay->debug ? replay->debug->vblank_cycles : VBLANK_CYCLES;
}
