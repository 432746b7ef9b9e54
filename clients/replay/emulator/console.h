// console.h: all that changes in an NTSC console. It holds no ROM, pixels or pointers, so a
// snapshot is an assignment.
#pragma once
#include <stdbool.h>
#include <stdint.h>

enum {
    RAM_SIZE = 0x800,
    WORK_RAM_START = 0x6000,
    WORK_RAM_SIZE = 0x2000,
    ROM_START = 0x8000,
    ROM_SIZE = 0x8000, // that the CPU sees at once
    SCREEN_WIDTH = 256,
    SCREEN_HEIGHT = 240,
    TILE_COLUMNS = 32,
    TILE_ROWS = 30,
    SCREEN_TILES = TILE_COLUMNS * TILE_ROWS, // a nametable's attributes follow them
    DOTS_PER_CYCLE = 3,
    DOTS_PER_LINE = 341,
    VBLANK_LINE = 241,
    PRERENDER_LINE = 261,
    VBLANK_CYCLES = 2273,
    FRAME_CYCLES = 29781, // rounded up
};

#define NEVER (UINT64_MAX / 4) // a cycle that does not come, with room for arithmetic

enum {
    PPUCTRL = 0x2000,
    PPUMASK,
    PPUSTATUS,
    OAMADDR,
    OAMDATA,
    PPUSCROLL,
    PPUADDR,
    PPUDATA,
    OAMDMA = 0x4014,
    APU_STATUS,
    PAD_1,
    PAD_2, // written, it is the APU's frame counter
};

enum { NAMETABLES = 0x2000, PALETTES = 0x3F00 };

enum {
    CONTROL_STEP_32 = 0x04,
    CONTROL_SPRITE_TABLE = 0x08,
    CONTROL_BACKGROUND_TABLE = 0x10,
    CONTROL_TALL_SPRITES = 0x20,
    CONTROL_NMI = 0x80,
    MASK_GREY = 0x01,
    MASK_LEFT_BACKGROUND = 0x02,
    MASK_LEFT_SPRITES = 0x04,
    MASK_BACKGROUND = 0x08,
    MASK_SPRITES = 0x10,
    MASK_RENDERING = MASK_BACKGROUND | MASK_SPRITES,
    STATUS_OVERFLOW = 0x20,
    STATUS_SPRITE_ZERO = 0x40,
    STATUS_VBLANK = 0x80,
};

enum {
    FLAG_CARRY = 0x01,
    FLAG_ZERO = 0x02,
    FLAG_INTERRUPT = 0x04,
    FLAG_DECIMAL = 0x08,
    FLAG_BREAK = 0x10,
    FLAG_ALWAYS = 0x20,
    FLAG_OVERFLOW = 0x40,
    FLAG_NEGATIVE = 0x80,
};

typedef struct {
    uint64_t cycle;     // since power-on; during an instruction, that of its latest access
    uint64_t nmi_cycle; // when the edge of a waiting NMI was seen, or NEVER
    // An instruction that ended at `early_poll_end` looked for interrupts at `early_poll`.
    uint64_t early_poll_end, early_poll;
    uint64_t flag_change_end; // CLI, SEI or PLP changed the I flag here, too late for its poll
    uint64_t mark_cycle;      // when a mark was last reported, so that running on passes it
    uint16_t pc;
    uint16_t instruction; // address of the one that is running, or ran last
    uint8_t a, x, y, sp, flags;
    bool jammed;
} Cpu;

typedef struct {
    uint8_t low, high, palette;
} TileRow;

typedef struct {
    uint64_t clock;        // dots done; it lags behind the CPU until someone looks
    uint64_t quiet_until;  // no status flag changes before this clock
    uint64_t vblank_clock; // when the latest VBlank began
    uint16_t line, dot;    // the next to do
    uint16_t address, latch;
    uint16_t overflow_line; // the first of this frame with more than eight sprites
    uint8_t control, mask, status, fine_x, oam_address, read_buffer, open_bus;
    bool second_write, odd_frame, short_line, warm, vblank_suppressed, frame_ended;
    bool vblank_was_missed; // a read at the very dot kept the latest from raising its flag
    TileRow fetched[34];
    uint8_t palette[32], oam[256];
} Ppu;

// The length counters and the frame counter. It makes no sound.
typedef struct {
    uint64_t sequence_start;
    uint8_t next_step, enabled, halted, length[4];
    bool five_steps, irq_inhibited, irq;
} Apu;

typedef struct {
    uint8_t held[2]; // A is bit 0, then B, Select, Start, Up, Down, Left, Right
    uint8_t shifting[2];
    bool strobe;
    uint32_t readings; // how often the buttons have been latched
} Pads;

typedef struct {
    uint32_t prg_offset[2], chr_offset[2]; // of each 16 KiB and 4 KiB window
    uint16_t nametable_offset[4];
    uint8_t shift, shift_count, registers[4]; // MMC1
    uint64_t write_cycle;
} Mapper;

typedef struct {
    Cpu cpu;
    uint32_t frames; // VBlanks begun since power-on
    uint8_t ram[RAM_SIZE];
    bool unwritten[RAM_SIZE];
    Mapper mapper;
    Apu apu;
    Pads pads;
    Ppu ppu;
    // Digests of all that has been written to the large memories, which seldom change.
    uint64_t nametable_history, cartridge_history;
    uint8_t nametables[0x1000];
    uint8_t work_ram[WORK_RAM_SIZE], chr_ram[0x2000];
} ConsoleState;
