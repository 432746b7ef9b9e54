// calls.c: follows the main thread into the runtime. A call begins at the mark on its routine's
// entry, and ends when a return lifts the stack pointer above where it was then.
#include "clients/replay/checks/parts.h"

#include <string.h>

static const struct {
    const char *name;
    CallKind kind;
} known_calls[] = {
    {"nes.set_tile", CALL_SET_TILE},
    {"nes.set_attribute", CALL_SET_ATTRIBUTE},
    {"nes.clear_background_updates", CALL_CLEAR_TILES},
    {"nes.clear_background_update_overflow", CALL_CLEAR_OVERFLOW},
    {"nes.vram_copy", CALL_COPY},
    {"nes.vram_copy_column", CALL_COPY_COLUMN},
    {"nes.vram_fill", CALL_FILL},
    {"nes.print", CALL_PRINT},
    {"nes.print_number", CALL_PRINT_NUMBER},
    {"nes.vram_clear", CALL_CLEAR_TRANSFERS},
    {"nes.screen_off", CALL_SWITCH_SCREEN},
    {"nes.screen_on", CALL_SWITCH_SCREEN},
    {"nes.load_tileset", CALL_SWITCH_SCREEN},
    {"nes.set_camera", CALL_SWITCH_SCREEN},
    {"nes.show", CALL_REPLACE_SCREEN},
    {"nes.load_level", CALL_REPLACE_SCREEN},
    {"nes.run_scene", CALL_NONE}, // the program runs inside it
    // The frame loop's own steps that share state with the NMI.
    {"runtime_end_frame", CALL_OTHER},
    {"runtime_wait_for_nmi", CALL_OTHER},
};

static CallKind call_kind(const DebugRoutine *routine) {
    if (!routine->is_runtime || routine->in_nmi || routine->address < ROM_START)
        return CALL_NONE;
    for (size_t i = 0; i < COUNT_OF(known_calls); i++)
        if (strcmp(known_calls[i].name, routine->builtin ? routine->builtin : routine->name) == 0)
            return known_calls[i].kind;
    return routine->builtin ? CALL_OTHER : CALL_NONE;
}

// Origins differ by line, so the lines of one inlined call are all given the first of them.
static void mark_inlined(Replay *replay) {
    const DebugInfo *debug = replay->debug;
    const Origin **first_by_caller =
        ARENA_ARRAY(replay->arena, const Origin *, debug->origin_count);
    replay->inlined = ARENA_ARRAY(replay->arena, const Origin *, debug->origin_count);
    for (size_t i = 0; i < debug->origin_count; i++) {
        const Origin *origin = &debug->origins[i];
        while (origin->is_runtime && origin->caller && origin->caller->is_runtime)
            origin = origin->caller;
        if (!origin->is_runtime || !origin->builtin || !origin->caller)
            continue;
        const Origin **first = &first_by_caller[origin->caller - debug->origins];
        if (!*first || strcmp((*first)->builtin, origin->builtin) != 0)
            *first = origin;
        replay->inlined[i] = *first;
    }
    for (uint32_t address = ROM_START; address <= UINT16_MAX; address++)
        replay->emulator->marks[address] |= calls_inlined_at(replay, (uint16_t)address) != NULL;
}

const Origin *calls_inlined_at(const Replay *replay, uint16_t address) {
    const Origin *origin = replay->inlined ? debug_origin(replay->debug, address) : NULL;
    return origin ? replay->inlined[origin - replay->debug->origins] : NULL;
}

bool calls_begin_at(const Replay *replay, uint16_t address) {
    return address >= ROM_START && replay->routine_numbers[address - ROM_START];
}

void calls_prepare(Replay *replay) {
    const DebugInfo *debug = replay->debug;
    bool *marks = replay->emulator->marks;
    memset(marks, 0, sizeof replay->emulator->marks);
    if (!debug)
        return;
    replay->routine_numbers = ARENA_ARRAY(replay->arena, uint32_t, ROM_SIZE);
    replay->call_kinds = ARENA_ARRAY(replay->arena, CallKind, debug->routine_count);
    for (size_t i = 0; i < debug->routine_count; i++) {
        const DebugRoutine *routine = &debug->routines[i];
        replay->call_kinds[i] = call_kind(routine);
        if (replay->call_kinds[i]) {
            marks[routine->address] = true;
            replay->routine_numbers[routine->address - ROM_START] = (uint32_t)i + 1;
        }
    }
    for (size_t i = 0; i < debug->origin_count; i++)
        if (debug->origins[i].builtin && strcmp(debug->origins[i].builtin, "nes.run_scene") == 0)
            replay->has_scenes = true;
    if (replay->options.races)
        mark_inlined(replay);
}

static uint32_t read_argument(const Emulator *emulator, const int32_t *places) {
    const Cpu *cpu = &emulator->console.cpu;
    uint32_t value = 0;
    for (unsigned byte = 0; byte < MAX_ARGUMENT_BYTES; byte++) {
        int32_t place = places[byte];
        uint32_t part = place == NOT_PASSED ? 0
                        : place == IN_A     ? cpu->a
                        : place == IN_X     ? cpu->x
                        : place == IN_Y     ? cpu->y
                                            : emulator_peek(emulator, (uint16_t)place);
        value |= part << byte * 8;
    }
    return value;
}

void call_begin(Replay *replay) {
    const Cpu *cpu = &replay->emulator->console.cpu;
    uint32_t number = replay->routine_numbers[cpu->pc - ROM_START] - 1;
    Call *call = &replay->now.call;
    *call = (Call){.kind = replay->call_kinds[number],
                   .routine = &replay->debug->routines[number],
                   .site = cpu->instruction,
                   .stack_pointer = cpu->sp};
    replay->now.direct_count = 0;
    if (call->kind == CALL_OTHER)
        return;
    for (size_t i = 0; i < call->routine->argument_count; i++)
        call->arguments[i] = read_argument(replay->emulator, call->routine->arguments[i]);
    transfers_begin_call(replay);
}

void call_end(Replay *replay) {
    if (replay->now.call.kind != CALL_OTHER) {
        tiles_end_call(replay);
        transfers_end_call(replay);
    }
    replay->now.call.kind = CALL_NONE;
}
