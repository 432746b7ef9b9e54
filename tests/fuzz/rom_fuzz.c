// Any bytes are refused as a ROM, or run under the checks, drawn, without harm to the host.
//
// A real ROM is too long to mutate well, so the input is also tried as a header's variable part
// followed by a pattern that fills all the banks.
#include "clients/replay/checks/replay.h"

#include <string.h>

enum { HEADER_SIZE = 16, LARGEST = HEADER_SIZE + 512 + 4 * 0x4000 + 3 * 0x2000 };

static void try_rom(const uint8_t *rom, size_t size) {
    static Picture picture;
    const char *error;
    Emulator *emulator = emulator_open(rom, size, &error);
    if (!emulator)
        return;
    Arena arena = {0};
    Replay *replay = replay_start(&arena, emulator, NULL, (ReplayOptions){.max_lag = NO_LIMIT});
    emulator->console.ppu.warm = true;
    replay_run_frame(replay);
    emulator->picture = &picture;
    replay_run_frame(replay);
    emulator_close(emulator);
    arena_free(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static uint8_t rom[LARGEST] = "NES\x1A";
    try_rom(data, size);
    if (size < 4)
        return 0;
    rom[4] = data[0] % 5;
    rom[5] = data[1] % 4;
    rom[6] = data[2] & 0x3F;
    for (size_t at = HEADER_SIZE; at < LARGEST; at += size - 3)
        memcpy(rom + at, data + 3, size - 3 < LARGEST - at ? size - 3 : LARGEST - at);
    try_rom(rom, LARGEST);
    return 0;
}
