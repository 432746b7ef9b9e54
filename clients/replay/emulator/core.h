// core.h: the CPU at work: its registers, bus cycles and addressing modes. Only cpu.c uses it.
//
// A Core is a local variable whose address never leaves inlined code, so that it lives in the
// host's registers. RAM and ROM are reached directly, and only other accesses call out.
#pragma once
#include "clients/replay/emulator/chips.h"

typedef struct {
    Emulator *emulator;
    uint64_t cycle;
    uint16_t pc;
    uint8_t a, x, y, sp;
    uint16_t result; // Z if its low byte is 0; N if bit 7 or 8 is set
    uint8_t carry;
    uint8_t flags; // I, D and V
    // The registers at the latest backward jump, or 0 if anything has had an effect since.
    uint64_t loop_state, loop_cycle;
    bool traced;
} Core;

#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

static inline uint8_t core_flags(const Core *core) {
    return (uint8_t)(core->flags | core->carry | FLAG_ALWAYS |
                     (core->result & 0xFF ? 0 : FLAG_ZERO) |
                     (core->result & 0x180 ? FLAG_NEGATIVE : 0));
}

static inline void core_set_flags(Core *core, uint8_t flags) {
    core->flags = flags & (FLAG_INTERRUPT | FLAG_DECIMAL | FLAG_OVERFLOW);
    core->carry = flags & FLAG_CARRY;
    core->result = (uint16_t)((flags & FLAG_NEGATIVE) << 1 | !(flags & FLAG_ZERO));
}

static inline Core core_load(Emulator *emulator, bool traced) {
    const Cpu *cpu = &emulator->console.cpu;
    Core core = {.emulator = emulator,
                 .cycle = cpu->cycle,
                 .pc = cpu->pc,
                 .a = cpu->a,
                 .x = cpu->x,
                 .y = cpu->y,
                 .sp = cpu->sp,
                 .traced = traced};
    core_set_flags(&core, cpu->flags);
    return core;
}

static inline void core_save(const Core *core) {
    Cpu *cpu = &core->emulator->console.cpu;
    cpu->cycle = core->cycle;
    cpu->pc = core->pc;
    cpu->a = core->a;
    cpu->x = core->x;
    cpu->y = core->y;
    cpu->sp = core->sp;
    cpu->flags = core_flags(core);
}

static inline void core_report(const Core *core, EventKind kind, uint16_t address, uint8_t value) {
    core->emulator->console.cpu.cycle = core->cycle;
    bus_report(core->emulator, kind, address, value);
}

static inline void core_stop(const Core *core, Stop stop) {
    core->emulator->stop = stop;
    core->emulator->deadline = 0;
}

static inline uint8_t read_device(Core *core, uint16_t address) {
    const Ppu *ppu = &core->emulator->console.ppu;
    bool will_repeat = address == PPUSTATUS && !(ppu->status & STATUS_VBLANK) &&
                       core->cycle * DOTS_PER_CYCLE < ppu->quiet_until;
    if (will_repeat)
        core->emulator->polled_at = core->cycle;
    else
        core->loop_state = 0;
    core->emulator->console.cpu.cycle = core->cycle;
    return bus_read(core->emulator, address);
}

static inline uint8_t read_ram(Core *core, uint16_t index) {
    ConsoleState *console = &core->emulator->console;
    if (UNLIKELY(console->unwritten[index])) {
        console->unwritten[index] = false;
        core_report(core, EVENT_UNWRITTEN_READ, index, console->ram[index]);
    }
    return console->ram[index];
}

static inline uint8_t load(Core *core, uint16_t address) {
    core->cycle++;
    uint8_t value;
    if (address < 0x2000)
        value = read_ram(core, address % RAM_SIZE);
    else if (UNLIKELY(address < ROM_START))
        value = read_device(core, address);
    else
        value = core->emulator->window[address - ROM_START];
    if (core->traced)
        core_report(core, EVENT_READ, address, value);
    return value;
}

// The 6502 reads in every cycle that does not write. Only a device can tell.
static inline void dummy_load(Core *core, uint16_t address) {
    core->cycle++;
    if (UNLIKELY(address >= 0x2000 && address < WORK_RAM_START))
        read_device(core, address);
}

static inline void store(Core *core, uint16_t address, uint8_t value) {
    ConsoleState *console = &core->emulator->console;
    core->cycle++;
    core->loop_state = 0;
    if (core->traced)
        core_report(core, EVENT_WRITE, address, value);
    if (UNLIKELY(address >= 0x2000)) {
        console->cpu.cycle = core->cycle;
        bus_write(core->emulator, address, value);
        core->cycle = console->cpu.cycle;
    } else {
        console->ram[address % RAM_SIZE] = value;
        console->unwritten[address % RAM_SIZE] = false;
    }
}

static inline uint8_t fetch(Core *core) {
    uint16_t address = core->pc++;
    core->cycle++;
    if (UNLIKELY(address < ROM_START))
        return read_device(core, address);
    return core->emulator->window[address - ROM_START];
}

static inline uint16_t fetch_word(Core *core) {
    uint8_t low = fetch(core);
    return (uint16_t)(low | fetch(core) << 8);
}

// The high byte comes from the same page, as on the chip.
static inline uint16_t load_word(Core *core, uint16_t address) {
    uint8_t low = load(core, address);
    return (uint16_t)(low | load(core, (address & 0xFF00) | ((address + 1) & 0xFF)) << 8);
}

static inline void push(Core *core, uint8_t value) {
    if (UNLIKELY(core->sp < core->emulator->stack_floor))
        core_report(core, EVENT_STACK_ESCAPE, 0x100 | core->sp, value);
    store(core, 0x100 | core->sp--, value);
}

static inline uint8_t pull(Core *core) {
    if (UNLIKELY(++core->sp == 0))
        core_report(core, EVENT_STACK_ESCAPE, 0x100, 0);
    return load(core, 0x100 | core->sp);
}

// Addressing modes. A read that stays in its page saves a cycle; a write never does.

static inline uint16_t add_index(Core *core, uint16_t base, uint8_t index, bool writes) {
    uint16_t address = base + index;
    if (writes || (base ^ address) & 0xFF00)
        dummy_load(core, (base & 0xFF00) | (address & 0xFF));
    return address;
}

static inline uint8_t zero_page_plus(Core *core, uint8_t index) {
    uint8_t base = fetch(core);
    core->cycle++;
    return base + index;
}

#define ZERO_PAGE(writes) fetch(core)
#define ZERO_PAGE_X(writes) zero_page_plus(core, core->x)
#define ZERO_PAGE_Y(writes) zero_page_plus(core, core->y)
#define ABSOLUTE(writes) fetch_word(core)
#define ABSOLUTE_X(writes) add_index(core, fetch_word(core), core->x, writes)
#define ABSOLUTE_Y(writes) add_index(core, fetch_word(core), core->y, writes)
#define INDIRECT_X(writes) load_word(core, zero_page_plus(core, core->x))
#define INDIRECT_Y(writes) add_index(core, load_word(core, fetch(core)), core->y, writes)
