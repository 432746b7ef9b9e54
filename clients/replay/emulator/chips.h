// chips.h: how the emulator's parts call each other. Times are the CPU's present cycle.
#pragma once
#include "clients/replay/emulator/emulator.h"

enum { VECTOR_NMI = 0xFFFA, VECTOR_RESET = 0xFFFC, VECTOR_IRQ = 0xFFFE };

// Runs at least one instruction, and on to `deadline` or until `stop` is set.
void cpu_run(Emulator *emulator);
void cpu_interrupt(Emulator *emulator, uint16_t vector);

// All but RAM and reads of ROM. These may advance the cycle, and bring `deadline` forward.
uint8_t bus_read(Emulator *emulator, uint16_t address);
void bus_write(Emulator *emulator, uint16_t address, uint8_t value);
void bus_report(Emulator *emulator, EventKind kind, uint16_t address, uint8_t value);

// Returns what is wrong with the file, or NULL.
const char *cartridge_load(Cartridge *cartridge, const uint8_t *rom, size_t size);
void cartridge_power_on(Emulator *emulator);
void cartridge_write(Emulator *emulator, uint16_t address, uint8_t value);
void cartridge_refresh_window(Emulator *emulator);

void ppu_catch_up(Emulator *emulator, uint64_t clock);
// No VBlank begins before the CPU samples its NMI line in this cycle.
uint64_t ppu_vblank_cycle(const Ppu *ppu);
uint8_t ppu_read(Emulator *emulator, uint16_t address);
void ppu_write(Emulator *emulator, uint16_t address, uint8_t value);
void ppu_copy_to_oam(Emulator *emulator, const uint8_t page[256]);
void ppu_move_beam(Emulator *emulator, unsigned line, unsigned dot);

// Does the fetches, scrolling and pixels of the present line's dots from `from` to before `to`.
void render_dots(Emulator *emulator, unsigned from, unsigned to);
// From the start of a line, does at once up to `most` whole ones on which nothing is drawn and
// sprite 0 cannot hit. Says how many, and leaves the beam to the caller.
unsigned render_skip_lines(Emulator *emulator, uint64_t most);
uint16_t render_overflow_line(const Ppu *ppu);
uint16_t render_next_row(uint16_t address);
uint16_t render_next_columns(uint16_t address, unsigned count);

uint8_t apu_read_status(Apu *apu, uint64_t cycle);
void apu_write(Apu *apu, uint64_t cycle, uint16_t address, uint8_t value);
// The first cycle with the IRQ line down: 0 if it is already, or NEVER.
uint64_t apu_irq_cycle(const Apu *apu);

static inline void history_add(uint64_t *history, unsigned address, uint8_t value) {
    *history = (*history ^ *history >> 29 ^ (address << 8 | value)) * 0x9E3779B97F4A7C15ULL + 1;
}

static inline bool ppu_is_rendering(const Ppu *ppu) {
    return (ppu->mask & MASK_RENDERING) &&
           (ppu->line < SCREEN_HEIGHT || ppu->line == PRERENDER_LINE);
}

static inline unsigned ppu_sprite_height(const Ppu *ppu) {
    return ppu->control & CONTROL_TALL_SPRITES ? 16 : 8;
}

static inline unsigned palette_index(unsigned address) {
    return address & (address & 3 ? 0x1F : 0x0F);
}

static inline unsigned nametable_index(const ConsoleState *console, unsigned address) {
    return console->mapper.nametable_offset[address >> 10 & 3] + (address & 0x3FF);
}

static inline unsigned pattern_index(const ConsoleState *console, unsigned address) {
    return console->mapper.chr_offset[address >> 12 & 1] + (address & 0xFFF);
}

static inline const uint8_t *pattern_at(const Emulator *emulator, unsigned address) {
    const uint8_t *chr = emulator->cartridge.chr;
    return (chr ? chr : emulator->console.chr_ram) + pattern_index(&emulator->console, address);
}
