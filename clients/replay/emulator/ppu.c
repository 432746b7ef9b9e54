// ppu.c: the PPU's timing and registers.
//
// It does nothing until the CPU looks or VBlank is due, and then catches up in runs of dots. The
// CPU's access in cycle n falls on clock 3n, and it samples the NMI line one dot later.
#include "clients/replay/emulator/chips.h"

#include <string.h>

enum {
    FLAG_DOT = 1,        // of the lines that set and clear the VBlank flag
    SHORT_LINE_DOT = 338 // where an odd frame decides to skip its last dot
};

static uint64_t sampling_cycle(uint64_t clock) {
    return (clock + 1) / DOTS_PER_CYCLE;
}

// The least number of dots until `dot` of `line` is done, which may be in the next frame.
static unsigned dots_until(const Ppu *ppu, unsigned line, unsigned dot) {
    int dots = ((int)line - ppu->line) * DOTS_PER_LINE + (int)dot + 1 - ppu->dot;
    return dots > 0 ? dots : dots + (PRERENDER_LINE + 1) * DOTS_PER_LINE - 1;
}

uint64_t ppu_vblank_cycle(const Ppu *ppu) {
    return sampling_cycle(ppu->clock + dots_until(ppu, VBLANK_LINE, FLAG_DOT));
}

static void begin_vblank(ConsoleState *console, uint64_t clock) {
    Ppu *ppu = &console->ppu;
    if (!ppu->vblank_suppressed) {
        ppu->status |= STATUS_VBLANK;
        if (ppu->control & CONTROL_NMI)
            console->cpu.nmi_cycle = sampling_cycle(clock);
    }
    ppu->vblank_was_missed = ppu->vblank_suppressed;
    ppu->vblank_suppressed = false;
    ppu->vblank_clock = clock;
    ppu->frame_ended = true;
    console->frames++;
}

static bool covers(unsigned from, unsigned to, unsigned dot) {
    return from <= dot && dot < to;
}

static void prerender_dots(Ppu *ppu, unsigned from, unsigned to) {
    if (covers(from, to, FLAG_DOT)) {
        ppu->status = 0;
        ppu->warm = true;
        ppu->overflow_line = render_overflow_line(ppu);
    }
    if (covers(from, to, SHORT_LINE_DOT))
        ppu->short_line = ppu->odd_frame && (ppu->mask & MASK_RENDERING);
}

// Runs to `clock` or the end of the line, whichever is first.
static void run_line(Emulator *emulator, uint64_t clock) {
    Ppu *ppu = &emulator->console.ppu;
    unsigned from = ppu->dot, to = DOTS_PER_LINE;
    if (clock - ppu->clock < to - from)
        to = from + (unsigned)(clock - ppu->clock);
    if (ppu->line == PRERENDER_LINE)
        prerender_dots(ppu, from, to);
    else if (ppu->line == VBLANK_LINE && covers(from, to, FLAG_DOT))
        begin_vblank(&emulator->console, ppu->clock + FLAG_DOT + 1 - from);
    if (ppu->line < SCREEN_HEIGHT || ppu->line == PRERENDER_LINE)
        render_dots(emulator, from, to);

    unsigned length = DOTS_PER_LINE - ppu->short_line;
    to = to < length ? to : length;
    ppu->clock += to - from;
    ppu->dot = to;
    if (to == length) {
        ppu->dot = 0;
        ppu->short_line = false;
        ppu->odd_frame ^= ppu->line == PRERENDER_LINE;
        ppu->line = ppu->line == PRERENDER_LINE ? 0 : ppu->line + 1;
    }
}

void ppu_catch_up(Emulator *emulator, uint64_t clock) {
    Ppu *ppu = &emulator->console.ppu;
    while (ppu->clock < clock) {
        uint64_t lines = ppu->dot ? 0 : (clock - ppu->clock) / DOTS_PER_LINE;
        uint64_t skipped = lines ? render_skip_lines(emulator, lines) : 0;
        ppu->line += skipped;
        ppu->clock += skipped * DOTS_PER_LINE;
        if (!skipped)
            run_line(emulator, clock);
    }
}

void ppu_move_beam(Emulator *emulator, unsigned line, unsigned dot) {
    Ppu *ppu = &emulator->console.ppu;
    ppu->line = line;
    ppu->dot = dot;
    ppu->quiet_until = 0;
    ppu->short_line = ppu->vblank_suppressed = false;
    ppu->status &= ~STATUS_VBLANK;
}

// How many dots may pass before a status flag can change, or a read can suppress one.
static unsigned quiet_dots(const Ppu *ppu) {
    if (ppu->line >= VBLANK_LINE)
        return ppu->line == VBLANK_LINE || ppu->line == PRERENDER_LINE
                   ? 0
                   : dots_until(ppu, PRERENDER_LINE, 0);
    unsigned line = VBLANK_LINE, sprite_top = ppu->oam[0] + 1U;
    if (!(ppu->status & STATUS_OVERFLOW) && ppu->overflow_line < line)
        line = ppu->overflow_line;
    if (!(ppu->status & STATUS_SPRITE_ZERO) && sprite_top < line &&
        ppu->line < sprite_top + ppu_sprite_height(ppu))
        line = sprite_top;
    return line > ppu->line ? dots_until(ppu, line, 0) - 1 : 0;
}

// The NMI line goes up again. An edge that the CPU has not sampled yet is lost.
static void withdraw_nmi(Cpu *cpu) {
    if (cpu->nmi_cycle >= cpu->cycle)
        cpu->nmi_cycle = NEVER;
}

static uint8_t read_status(Emulator *emulator, uint64_t clock) {
    Ppu *ppu = &emulator->console.ppu;
    if (clock >= ppu->quiet_until) {
        ppu_catch_up(emulator, clock);
        ppu->quiet_until = clock + quiet_dots(ppu);
        ppu->vblank_suppressed = ppu->line == VBLANK_LINE && ppu->dot == FLAG_DOT;
        withdraw_nmi(&emulator->console.cpu);
    }
    uint8_t value = ppu->status | (ppu->open_bus & 0x1F);
    ppu->status &= ~STATUS_VBLANK;
    ppu->second_write = false;
    return value;
}

static void step_address(Ppu *ppu) {
    if (ppu_is_rendering(ppu))
        ppu->address = render_next_row(render_next_columns(ppu->address, 1));
    else
        ppu->address = (ppu->address + (ppu->control & CONTROL_STEP_32 ? 32 : 1)) & 0x7FFF;
}

static uint8_t read_data(Emulator *emulator) {
    Ppu *ppu = &emulator->console.ppu;
    uint16_t address = ppu->address & 0x3FFF;
    uint8_t value = ppu->read_buffer;
    if (address >= PALETTES) {
        value = (ppu->open_bus & 0xC0) |
                (emulator_peek_vram(emulator, address) & (ppu->mask & MASK_GREY ? 0x30 : 0x3F));
        address -= 0x1000; // the buffer gets the nametable byte beneath
    }
    ppu->read_buffer = emulator_peek_vram(emulator, address);
    step_address(ppu);
    return value;
}

uint8_t ppu_read(Emulator *emulator, uint16_t address) {
    Ppu *ppu = &emulator->console.ppu;
    uint64_t clock = emulator->console.cpu.cycle * DOTS_PER_CYCLE;
    if (address == PPUSTATUS) {
        ppu->open_bus = read_status(emulator, clock);
    } else if (address == OAMDATA) {
        ppu->open_bus = ppu->oam[ppu->oam_address] & (ppu->oam_address % 4 == 2 ? 0xE3 : 0xFF);
    } else if (address == PPUDATA) {
        ppu_catch_up(emulator, clock);
        ppu->open_bus = read_data(emulator);
    }
    return ppu->open_bus;
}

static void write_control(Emulator *emulator, uint8_t value) {
    Ppu *ppu = &emulator->console.ppu;
    Cpu *cpu = &emulator->console.cpu;
    bool flag_is_ending = ppu->line == PRERENDER_LINE && ppu->dot == FLAG_DOT;
    if (!(value & CONTROL_NMI)) {
        withdraw_nmi(cpu);
    } else if (!(ppu->control & CONTROL_NMI) && (ppu->status & STATUS_VBLANK) && !flag_is_ending) {
        cpu->nmi_cycle = cpu->cycle;
        emulator->deadline = 0;
    }
    ppu->control = value;
    ppu->latch = (ppu->latch & ~0x0C00) | (value & 3) << 10;
}

static void write_scroll(Ppu *ppu, uint8_t value) {
    if (ppu->second_write) {
        ppu->latch = (ppu->latch & 0x0C1F) | (value & 7) << 12 | (value >> 3) << 5;
    } else {
        ppu->latch = (ppu->latch & ~0x1F) | value >> 3;
        ppu->fine_x = value & 7;
    }
    ppu->second_write ^= true;
}

static void write_address(Ppu *ppu, uint8_t value) {
    if (ppu->second_write)
        ppu->address = ppu->latch = (ppu->latch & 0x7F00) | value;
    else
        ppu->latch = (ppu->latch & 0xFF) | (value & 0x3F) << 8;
    ppu->second_write ^= true;
}

static void write_data(Emulator *emulator, uint8_t value) {
    ConsoleState *console = &emulator->console;
    uint16_t address = console->ppu.address & 0x3FFF;
    bus_report(emulator, EVENT_VRAM_WRITE, address, value);
    if (address >= PALETTES) {
        console->ppu.palette[palette_index(address)] = value & 0x3F;
    } else if (address >= NAMETABLES) {
        console->nametables[nametable_index(console, address)] = value;
        history_add(&console->nametable_history, nametable_index(console, address), value);
    } else if (!emulator->cartridge.chr) {
        console->chr_ram[pattern_index(console, address)] = value;
        history_add(&console->cartridge_history, pattern_index(console, address), value);
    }
    step_address(&console->ppu);
}

void ppu_write(Emulator *emulator, uint16_t address, uint8_t value) {
    Ppu *ppu = &emulator->console.ppu;
    ppu_catch_up(emulator, emulator->console.cpu.cycle * DOTS_PER_CYCLE);
    bus_report(emulator, EVENT_REGISTER_WRITE, address, value);
    ppu->open_bus = value;
    ppu->quiet_until = 0;
    if (!ppu->warm && address != OAMADDR && address != OAMDATA && address != PPUDATA)
        return; // held in reset until its first frame is over
    switch (address) {
    case PPUCTRL: write_control(emulator, value); break;
    case PPUMASK: ppu->mask = value; break;
    case OAMADDR: ppu->oam_address = value; break;
    case OAMDATA:
        bus_report(emulator, EVENT_OAM_WRITE, address, value);
        ppu->oam[ppu->oam_address++] = value;
        break;
    case PPUSCROLL: write_scroll(ppu, value); break;
    case PPUADDR: write_address(ppu, value); break;
    case PPUDATA: write_data(emulator, value); break;
    default: break;
    }
}

void ppu_copy_to_oam(Emulator *emulator, const uint8_t page[256]) {
    Ppu *ppu = &emulator->console.ppu;
    size_t before_wrap = sizeof ppu->oam - ppu->oam_address;
    memcpy(ppu->oam + ppu->oam_address, page, before_wrap);
    memcpy(ppu->oam, page + before_wrap, ppu->oam_address);
    ppu->open_bus = page[255];
    ppu->quiet_until = 0;
    ppu_catch_up(emulator, emulator->console.cpu.cycle * DOTS_PER_CYCLE);
}
