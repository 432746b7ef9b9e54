// Debug information may come from a server. Any text is refused, or is safe to replay with.
#include "clients/replay/checks/replay.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    // With NMI on, it calls $8020 for ever, which writes VRAM. The NMI at $8030 does too.
    static uint8_t rom[16 + 0x4000] = "NES\x1A\x01";
    memcpy(rom + 16, (uint8_t[]){0xA9, 0x80, 0x8D, 0x00, 0x20, 0x20, 0x20, 0x80, 0x4C, 0x00, 0x80},
           11);
    memcpy(rom + 16 + 0x20, (uint8_t[]){0x8D, 0x07, 0x20, 0xC8, 0xD0, 0xFD, 0x60}, 7);
    memcpy(rom + 16 + 0x30, (uint8_t[]){0x8D, 0x07, 0x20, 0x40}, 4);
    memcpy(rom + 16 + 0x3FFA, (uint8_t[]){0x30, 0x80, 0x00, 0x80}, 4);

    Arena arena = {0};
    const DebugInfo *debug = debug_read(&arena, arena_string(&arena, (const char *)data, size));
    if (debug) {
        const char *error;
        Emulator *emulator = emulator_open(rom, sizeof rom, &error);
        Replay *replay = replay_start(&arena, emulator, debug, (ReplayOptions){0});
        for (unsigned frame = 0; frame < 3; frame++)
            replay_run_frame(replay);
        for (uint32_t i = 0; i < replay->failures.count; i++)
            replay_describe(replay, &replay->failures.items[i]);
        emulator_close(emulator);
    }
    arena_free(&arena);
    return 0;
}
