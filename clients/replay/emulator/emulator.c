// emulator.c: power, and the loop that lets the CPU run from one interrupt or Stop to the next.
#include "clients/replay/emulator/chips.h"

#include <stdlib.h>
#include <string.h>

// Consoles differ in this. With Nestopia's choice, the two can be compared to the cycle.
enum { POWER_ON_DOT = 34 };

Emulator *emulator_open(const uint8_t *rom, size_t size, const char **error) {
    Emulator *emulator = calloc(1, sizeof *emulator);
    *error = emulator ? cartridge_load(&emulator->cartridge, rom, size)
                      : "there is not enough memory for it";
    if (*error) {
        free(emulator);
        return NULL;
    }
    emulator->return_above = 0xFF;
    emulator_power_on(emulator, 0);
    return emulator;
}

void emulator_close(Emulator *emulator) {
    if (emulator)
        free(emulator->cartridge.prg);
    free(emulator);
}

static void fill_with_noise(uint8_t *bytes, size_t size, uint8_t mask, uint64_t *state) {
    for (size_t i = 0; i < size; i++) {
        *state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
        bytes[i] = *state >> 56 & mask;
    }
}

void emulator_power_on(Emulator *emulator, uint64_t seed) {
    ConsoleState *console = &emulator->console;
    memset(console, 0, sizeof *console);
    memset(console->unwritten, true, sizeof console->unwritten);
    fill_with_noise(console->ram, sizeof console->ram, 0xFF, &seed);
    fill_with_noise(console->work_ram, sizeof console->work_ram, 0xFF, &seed);
    fill_with_noise(console->nametables, sizeof console->nametables, 0xFF, &seed);
    fill_with_noise(console->ppu.oam, sizeof console->ppu.oam, 0xFF, &seed);
    fill_with_noise(console->ppu.palette, sizeof console->ppu.palette, 0x3F, &seed);
    console->nametable_history = console->cartridge_history = seed | 1;
    console->ppu.overflow_line = UINT16_MAX;
    console->ppu.dot = POWER_ON_DOT;
    cartridge_power_on(emulator);
    emulator_reset(emulator);
}

void emulator_reset(Emulator *emulator) {
    ConsoleState *console = &emulator->console;
    Cpu *cpu = &console->cpu;
    ppu_catch_up(emulator, cpu->cycle * DOTS_PER_CYCLE);
    console->ppu.control = console->ppu.mask = 0;
    console->ppu.second_write = console->ppu.warm = false;
    apu_write(&console->apu, cpu->cycle, APU_STATUS, 0);
    cpu->cycle += 7;
    cpu->nmi_cycle = NEVER;
    cpu->sp -= 3;
    cpu->flags |= FLAG_INTERRUPT | FLAG_ALWAYS;
    cpu->jammed = false;
    cpu->pc = emulator_peek_word(emulator, VECTOR_RESET);
}

void console_copy(ConsoleState *copy, const ConsoleState *original) {
    if (copy->nametable_history != original->nametable_history)
        memcpy(copy->nametables, original->nametables, sizeof copy->nametables);
    if (copy->cartridge_history != original->cartridge_history) {
        memcpy(copy->work_ram, original->work_ram, sizeof copy->work_ram);
        memcpy(copy->chr_ram, original->chr_ram, sizeof copy->chr_ram);
    }
    memcpy(copy, original, offsetof(ConsoleState, nametables));
}

static uint64_t earlier(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static bool frame_has_ended(Emulator *emulator) {
    ConsoleState *console = &emulator->console;
    if (console->cpu.cycle >= ppu_vblank_cycle(&console->ppu))
        ppu_catch_up(emulator, console->cpu.cycle * DOTS_PER_CYCLE + 1);
    bool ended = console->ppu.frame_ended;
    console->ppu.frame_ended = false;
    return ended;
}

// An interrupt is taken if it was there before the cycle in which the last instruction polled.
static Stop take_interrupt(Emulator *emulator) {
    Cpu *cpu = &emulator->console.cpu;
    uint64_t poll = cpu->cycle == cpu->early_poll_end ? cpu->early_poll : cpu->cycle;
    if (cpu->nmi_cycle < poll) {
        cpu->nmi_cycle = NEVER;
        cpu_interrupt(emulator, VECTOR_NMI);
        return STOP_NMI;
    }
    bool masked = !(cpu->flags & FLAG_INTERRUPT) == (cpu->cycle == cpu->flag_change_end);
    if (!masked && apu_irq_cycle(&emulator->console.apu) < poll)
        cpu_interrupt(emulator, VECTOR_IRQ);
    return STOP_NONE;
}

static Stop run_stretch(Emulator *emulator, uint64_t until) {
    ConsoleState *console = &emulator->console;
    Cpu *cpu = &console->cpu;
    uint64_t deadline = earlier(until, ppu_vblank_cycle(&console->ppu));
    if (cpu->jammed) {
        cpu->cycle = deadline;
        return STOP_NONE;
    }
    if (take_interrupt(emulator))
        return STOP_NMI;
    if (emulator->marks[cpu->pc] && cpu->mark_cycle != cpu->cycle) {
        cpu->mark_cycle = cpu->cycle;
        return STOP_MARK;
    }
    if (!(cpu->flags & FLAG_INTERRUPT))
        deadline = earlier(deadline, apu_irq_cycle(&console->apu));
    emulator->deadline = earlier(deadline, cpu->nmi_cycle);
    emulator->stop = STOP_NONE;
    emulator->polled_at = 0;
    cpu_run(emulator);
    return emulator->stop;
}

Stop emulator_run(Emulator *emulator, uint64_t cycle) {
    cartridge_refresh_window(emulator);
    for (;;) {
        if (frame_has_ended(emulator))
            return STOP_FRAME;
        if (emulator->console.cpu.cycle >= cycle)
            return STOP_CYCLE;
        Stop stop = run_stretch(emulator, cycle);
        if (stop)
            return stop;
    }
}

void emulator_run_frames(Emulator *emulator, uint32_t count) {
    while (count)
        count -= emulator_run(emulator, NEVER) == STOP_FRAME;
}

bool emulator_run_to(Emulator *emulator, uint16_t address, uint64_t max_cycles) {
    const Cpu *cpu = &emulator->console.cpu;
    uint64_t limit = cpu->cycle + earlier(max_cycles, NEVER);
    bool was_marked = emulator->marks[address];
    emulator->marks[address] = true;
    Stop stop;
    do
        stop = emulator_run(emulator, limit);
    while (stop != STOP_CYCLE && !(stop == STOP_MARK && cpu->pc == address));
    emulator->marks[address] = was_marked;
    return stop == STOP_MARK;
}

bool emulator_boot(Emulator *emulator, uint32_t max_frames) {
    for (uint32_t frame = 0; frame < max_frames; frame++) {
        emulator_run_frames(emulator, 1);
        if (emulator->console.ppu.control & CONTROL_NMI)
            return true;
    }
    return false;
}

// The dots that the PPU had yet to do are skipped, and a VBlank that has just begun is forgotten.
static void move_beam(Emulator *emulator, unsigned line, unsigned dot) {
    ConsoleState *console = &emulator->console;
    console->ppu.clock = console->cpu.cycle * DOTS_PER_CYCLE + 1;
    console->ppu.frame_ended = false;
    console->cpu.nmi_cycle = NEVER;
    ppu_move_beam(emulator, line, dot);
}

void emulator_force_vblank(Emulator *emulator) {
    ConsoleState *console = &emulator->console;
    move_beam(emulator, VBLANK_LINE, 1);
    console->ppu.clock -= DOTS_PER_CYCLE + 1; // so that the edge came in the cycle before
    ppu_catch_up(emulator, console->cpu.cycle * DOTS_PER_CYCLE);
    console->cpu.early_poll_end = 0;
}

void emulator_postpone_vblank(Emulator *emulator) {
    move_beam(emulator, 0, 0);
}

uint8_t emulator_peek(const Emulator *emulator, uint16_t address) {
    const ConsoleState *console = &emulator->console;
    if (address < 0x2000)
        return console->ram[address % RAM_SIZE];
    if (address < WORK_RAM_START)
        return 0;
    if (address < ROM_START)
        return console->work_ram[address - WORK_RAM_START];
    uint32_t bank = console->mapper.prg_offset[address >> 14 & 1];
    return emulator->cartridge.prg[bank + (address & 0x3FFF)];
}

uint16_t emulator_peek_word(const Emulator *emulator, uint16_t address) {
    return emulator_peek(emulator, address) | emulator_peek(emulator, address + 1) << 8;
}

uint8_t emulator_peek_vram(const Emulator *emulator, uint16_t address) {
    const ConsoleState *console = &emulator->console;
    address &= 0x3FFF;
    if (address >= PALETTES)
        return console->ppu.palette[palette_index(address)];
    if (address >= NAMETABLES)
        return console->nametables[nametable_index(console, address)];
    return *pattern_at(emulator, address);
}

bool emulator_poke(Emulator *emulator, uint16_t address, uint8_t value) {
    ConsoleState *console = &emulator->console;
    if (address < 0x2000) {
        console->ram[address % RAM_SIZE] = value;
        console->unwritten[address % RAM_SIZE] = false;
    } else if (address >= WORK_RAM_START && address < ROM_START) {
        console->work_ram[address - WORK_RAM_START] = value;
        history_add(&console->cartridge_history, address, value);
    } else {
        return false;
    }
    return true;
}

unsigned emulator_scanline(const Emulator *emulator) {
    const Ppu *ppu = &emulator->console.ppu;
    uint64_t clock = emulator->console.cpu.cycle * DOTS_PER_CYCLE;
    uint64_t ahead = clock > ppu->clock ? clock - ppu->clock : 0;
    return (unsigned)((ppu->line + (ppu->dot + ahead) / DOTS_PER_LINE) % (PRERENDER_LINE + 1));
}

Scroll emulator_scroll(const Emulator *emulator) {
    const Ppu *ppu = &emulator->console.ppu;
    unsigned latch = ppu->latch;
    return (Scroll){.x = (latch & 31) * 8 + ppu->fine_x + (latch >> 10 & 1) * SCREEN_WIDTH,
                    .y = (latch >> 5 & 31) * 8 + (latch >> 12) + (latch >> 11 & 1) * SCREEN_HEIGHT};
}
