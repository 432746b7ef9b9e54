// emulator.h: a headless NTSC console, exact to the CPU cycle and the PPU dot.
//
//     const char *error;
//     Emulator *emulator = emulator_open(rom, size, &error);
//     emulator_run_frames(emulator, 10);
//     ... emulator->console.ram[0x10], emulator->console.cpu.cycle ...
//     emulator_close(emulator);
//
// What happens between instructions ends `emulator_run` with a Stop. What happens inside one goes
// to the observer as an Event. Between runs, `console` and the settings may be changed at will.
#pragma once
#include "clients/replay/emulator/console.h"

#include <stddef.h>

typedef enum {
    EVENT_REGISTER_WRITE, // $2000-$2007 or $4000-$4017, before it takes effect
    EVENT_VRAM_WRITE,     // `address` is in the PPU's space
    EVENT_OAM_WRITE,      // one byte, or the end of a DMA
    EVENT_UNOFFICIAL_OPCODE,
    EVENT_UNWRITTEN_READ, // once for each byte of RAM; dummy reads do not count
    EVENT_STACK_ESCAPE,   // a push below `stack_floor`, or a pull from an empty stack
    // Only while `traced`:
    EVENT_INSTRUCTION, // about to run
    EVENT_READ,        // of data; fetches and dummy reads are left out
    EVENT_WRITE,
} EventKind;

typedef struct {
    EventKind kind;
    uint16_t address;
    uint8_t value;
    bool rendering; // the PPU was busy with the picture, for writes to VRAM and OAM
    uint16_t pc;    // of the instruction
    uint64_t cycle;
} Event;

typedef enum {
    STOP_NONE,
    STOP_CYCLE,  // the cycle asked for is reached
    STOP_FRAME,  // VBlank has begun; its NMI has not
    STOP_NMI,    // the handler's first instruction is next
    STOP_RTI,    // an RTI has run
    STOP_MARK,   // a marked instruction is next
    STOP_RETURN, // an RTS has left the stack pointer above `return_above`
    STOP_IDLE,   // the CPU has entered a loop that only an interrupt can end
    STOP_JAMMED, // the CPU has halted for good; frames go on
} Stop;

typedef struct {
    uint8_t colors[SCREEN_HEIGHT][SCREEN_WIDTH]; // $00-$3F
    uint8_t emphasis[SCREEN_HEIGHT];             // bits 5-7 of PPUMASK, as 0-7
} Picture;

typedef struct {
    uint8_t *prg, *chr; // `chr` is NULL with CHR RAM
    uint32_t prg_size, chr_size;
    uint8_t mapper;
    bool vertical, four_screens;
} Cartridge;

typedef struct {
    ConsoleState console;

    // Settings, all off at first.
    Picture *picture; // drawn into if set; change it only at the end of a frame
    void (*observer)(void *context, const Event *event);
    void *context;
    bool traced; // several times slower
    bool stop_when_idle;
    bool prompt_branches; // as in Nestopia and not on the chip, they never delay an interrupt
    uint8_t stack_floor;  // the lowest byte of page 1 that a push may write
    uint8_t return_above; // $FF for never
    bool marks[0x10000];

    // The emulator's own.
    Cartridge cartridge;
    Stop stop;
    uint64_t deadline;
    uint64_t polled_at; // the latest read of PPUSTATUS in this run that changed nothing
    uint32_t window_offset[2];
    uint8_t window[ROM_SIZE]; // a copy of the PRG banks now at $8000
} Emulator;

// Copies an iNES file and powers on with seed 0. On failure, NULL and a static `error`.
Emulator *emulator_open(const uint8_t *rom, size_t size, const char **error);
void emulator_close(Emulator *emulator);
// Starts afresh, with all memory filled from `seed`. The settings stay.
void emulator_power_on(Emulator *emulator, uint64_t seed);
void emulator_reset(Emulator *emulator);

// A quicker assignment, which skips the large memories where they are the same already. `copy` must
// be zeroed or a state, and neither's large memories may have been changed by hand.
void console_copy(ConsoleState *copy, const ConsoleState *original);

// Runs whole instructions up to the next Stop, at the latest when `cycle` is reached.
Stop emulator_run(Emulator *emulator, uint64_t cycle);
void emulator_run_frames(Emulator *emulator, uint32_t count);
// Runs until the instruction at `address` is next. False if `max_cycles` pass first.
bool emulator_run_to(Emulator *emulator, uint16_t address, uint64_t max_cycles);
// Runs to frame 0, the first that ends with NMI enabled. False if `max_frames` pass first.
bool emulator_boot(Emulator *emulator, uint32_t max_frames);

// Moves the beam so that VBlank begins now, and its NMI comes before the next instruction.
void emulator_force_vblank(Emulator *emulator);
// Moves the beam to the top of the picture, so that VBlank is 240 lines away.
void emulator_postpone_vblank(Emulator *emulator);

// These look without side effects. Registers read as 0.
uint8_t emulator_peek(const Emulator *emulator, uint16_t address);
uint16_t emulator_peek_word(const Emulator *emulator, uint16_t address);
uint8_t emulator_peek_vram(const Emulator *emulator, uint16_t address);
// Changes RAM or work RAM. False for any other address.
bool emulator_poke(Emulator *emulator, uint16_t address, uint8_t value);
unsigned emulator_scanline(const Emulator *emulator);

typedef struct {
    uint16_t x, y; // 0-511 and 0-479, the base nametable included
} Scroll;

Scroll emulator_scroll(const Emulator *emulator);
