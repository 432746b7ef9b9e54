// dump_states.c: dump-states FRAME:PAD1:PAD2... <ROM
//
// Writes the console at the end of each of these frames, for comparing with another emulator, and
// then holds those buttons. A state is RAM, nametables, palette, OAM, six bytes of registers and
// the picture's colour numbers.
#include "clients/replay/emulator/emulator.h"

#include <stdio.h>
#include <stdlib.h>

static void dump(const Emulator *emulator) {
    const ConsoleState *console = &emulator->console;
    Scroll scroll = emulator_scroll(emulator);
    uint8_t registers[] = {console->ppu.control, console->ppu.mask, scroll.x & 0xFF,
                           scroll.x >> 8,        scroll.y & 0xFF,   scroll.y >> 8};
    fwrite(console->ram, sizeof console->ram, 1, stdout);
    for (unsigned address = NAMETABLES; address < 0x3000; address++)
        putchar(emulator_peek_vram(emulator, address));
    for (unsigned address = PALETTES; address < PALETTES + 32; address++)
        putchar(emulator_peek_vram(emulator, address));
    fwrite(console->ppu.oam, sizeof console->ppu.oam, 1, stdout);
    fwrite(registers, sizeof registers, 1, stdout);
    fwrite(emulator->picture->colors, sizeof emulator->picture->colors, 1, stdout);
}

int main(int count, char **arguments) {
    static uint8_t rom[1 << 20];
    static Picture picture;
    const char *error;
    Emulator *emulator = emulator_open(rom, fread(rom, 1, sizeof rom, stdin), &error);
    if (!emulator) {
        fprintf(stderr, "%s\n", error);
        return 1;
    }
    emulator->picture = &picture;
    emulator->prompt_branches = true;
    bool booted = emulator_boot(emulator, 3000);
    unsigned long frame = 0;
    for (int i = 1; booted && i < count; i++) {
        char *at = arguments[i];
        for (unsigned long wanted = strtoul(at, &at, 10); frame < wanted; frame++) {
            emulator->picture = frame + 1 == wanted ? &picture : NULL;
            emulator_run_frames(emulator, 1);
        }
        dump(emulator);
        for (unsigned pad = 0; pad < 2 && *at; pad++)
            emulator->console.pads.held[pad] = (uint8_t)strtoul(at + 1, &at, 10);
    }
    emulator_close(emulator);
    return !booted;
}
