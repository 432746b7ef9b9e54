// time-calls ROM FRAMES [ADDRESS]: runs a ROM from power-on, and prints cycle counts, one a line.
//
// With ADDRESS, those of each call of the routine there, from its first instruction to the end of
// its `rts`. Without, those between each two writes to $4011, which serves as a stopwatch.
#include "tests/harness/builds.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { STOPWATCH = 0x4011, STORE_CYCLES = 4, NO_RETURN = 0xFF };

static void watch(void *context, const Event *event) {
    uint64_t *started = context;
    if (event->kind != EVENT_REGISTER_WRITE || event->address != STOPWATCH)
        return;
    if (*started)
        printf("%" PRIu64 "\n", event->cycle - *started - STORE_CYCLES);
    *started = *started ? 0 : event->cycle;
}

static void time_calls(Emulator *emulator, uint16_t address, uint64_t end) {
    const Cpu *cpu = &emulator->console.cpu;
    uint64_t started = 0;
    emulator->marks[address] = true;
    while (cpu->cycle < end) {
        Stop stop = emulator_run(emulator, end);
        if (stop == STOP_MARK) {
            started = cpu->cycle;
            emulator->return_above = cpu->sp;
        } else if (stop == STOP_RETURN) {
            printf("%" PRIu64 "\n", cpu->cycle - started);
            emulator->return_above = NO_RETURN;
        }
    }
}

int main(int argc, char **argv) {
    Arena arena = {0};
    const char *error = "usage: time-calls ROM FRAMES [ADDRESS]";
    Bytes rom = argc == 3 || argc == 4 ? harness_read_file(&arena, argv[1]) : (Bytes){0};
    Emulator *emulator = rom.data ? emulator_open(rom.data, rom.size, &error) : NULL;
    if (!emulator) {
        fprintf(stderr, "%s\n", error);
        arena_free(&arena);
        return 2;
    }
    uint32_t frames = (uint32_t)strtoul(argv[2], NULL, 0);
    uint64_t started = 0;
    if (argc == 4) {
        time_calls(emulator, (uint16_t)strtoul(argv[3], NULL, 0), (uint64_t)frames * FRAME_CYCLES);
    } else {
        emulator->observer = watch;
        emulator->context = &started;
        emulator_run_frames(emulator, frames);
    }
    emulator_close(emulator);
    arena_free(&arena);
    return 0;
}
