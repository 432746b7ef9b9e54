// cpu.c: the instructions of the 2A03, a 6502 without decimal mode, one bus cycle at a time.
//
// The loop looks at nothing but a deadline and the marks; emulator.c deals with interrupts. A
// loop that comes round with the same registers and no effect is skipped to the deadline.
#include "clients/replay/emulator/core.h"

static inline uint8_t note(Core *core, unsigned value) {
    core->result = (uint8_t)value;
    return (uint8_t)value;
}

static inline void set_flag(Core *core, uint8_t flag, bool on) {
    core->flags = (core->flags & ~flag) | (on ? flag : 0);
}

static inline void add(Core *core, uint8_t value) {
    unsigned sum = core->a + value + core->carry;
    set_flag(core, FLAG_OVERFLOW, (core->a ^ sum) & (value ^ sum) & 0x80);
    core->carry = sum >> 8;
    core->a = note(core, sum);
}

static inline uint8_t compare(Core *core, uint8_t left, uint8_t right) {
    core->carry = left >= right;
    return note(core, left - right);
}

static inline void test_bits(Core *core, uint8_t value) {
    set_flag(core, FLAG_OVERFLOW, value & FLAG_OVERFLOW);
    core->result = (uint16_t)((value & 0x80) << 1 | (value & core->a ? 1 : 0));
}

static inline uint8_t shift_left(Core *core, uint8_t value, uint8_t incoming) {
    core->carry = value >> 7;
    return note(core, value << 1 | incoming);
}

static inline uint8_t shift_right(Core *core, uint8_t value, uint8_t incoming) {
    core->carry = value & 1;
    return note(core, value >> 1 | incoming << 7);
}

// A loop that polls the PPU is not idle, but it does repeat until a flag may change.
static inline void skip_loop(Core *core) {
    const Emulator *emulator = core->emulator;
    uint64_t period = core->cycle - core->loop_cycle, end = emulator->deadline;
    uint64_t quiet_end = emulator->console.ppu.quiet_until / DOTS_PER_CYCLE;
    bool polls = emulator->polled_at > core->loop_cycle;
    if (polls && quiet_end < end)
        end = quiet_end;
    if (core->cycle >= end)
        return;
    if (emulator->stop_when_idle && !polls)
        core_stop(core, STOP_IDLE);
    else if (!core->traced)
        core->cycle += (end - 1 - core->cycle) / period * period;
}

static inline void jumped_back(Core *core) {
    uint64_t state = core->pc | (uint64_t)core->a << 16 | (uint64_t)core->x << 24 |
                     (uint64_t)core->y << 32 | (uint64_t)core->sp << 40 |
                     (uint64_t)core->result << 48 | (uint64_t)(core->flags >> 2) << 57 |
                     (uint64_t)core->carry << 63;
    if (UNLIKELY(state == core->loop_state))
        skip_loop(core);
    core->loop_state = state;
    core->loop_cycle = core->cycle;
}

static inline void branch(Core *core, bool taken) {
    int8_t offset = (int8_t)fetch(core);
    if (!taken)
        return;
    uint16_t target = (uint16_t)(core->pc + offset);
    core->cycle++;
    if ((target ^ core->pc) & 0xFF00) {
        core->cycle++;
    } else if (UNLIKELY(core->cycle >= core->emulator->deadline) &&
               !core->emulator->prompt_branches) {
        Cpu *cpu = &core->emulator->console.cpu; // its third cycle does not poll for interrupts
        cpu->early_poll_end = core->cycle;
        cpu->early_poll = core->cycle - 1;
    }
    core->pc = target;
    if (offset < 0)
        jumped_back(core);
}

static inline void jump(Core *core) {
    uint16_t target = fetch_word(core);
    bool backward = target < core->pc;
    core->pc = target;
    if (backward)
        jumped_back(core);
}

static inline void push_pc(Core *core) {
    push(core, core->pc >> 8);
    push(core, (uint8_t)core->pc);
}

static inline void pull_pc(Core *core) {
    uint8_t low = pull(core);
    core->pc = (uint16_t)(low | pull(core) << 8);
}

static inline void call(Core *core) {
    uint8_t low = fetch(core);
    core->cycle++;
    push_pc(core);
    core->pc = (uint16_t)(low | fetch(core) << 8);
}

static inline void return_from_call(Core *core) {
    core->cycle++;
    pull_pc(core);
    core->cycle++;
    core->pc++;
    if (core->sp > core->emulator->return_above)
        core_stop(core, STOP_RETURN);
}

static inline void return_from_interrupt(Core *core) {
    core->cycle++;
    core_set_flags(core, pull(core));
    pull_pc(core);
    core_stop(core, STOP_RTI);
}

static inline void enter_handler(Core *core, uint16_t vector, uint8_t pushed_flags) {
    push_pc(core);
    push(core, core_flags(core) | pushed_flags);
    core->flags |= FLAG_INTERRUPT;
    core->pc = load_word(core, vector);
}

static inline void change_flags(Core *core, uint8_t flags) {
    if ((flags ^ core->flags) & FLAG_INTERRUPT) {
        core->emulator->console.cpu.flag_change_end = core->cycle;
        core->emulator->deadline = 0;
    }
    core_set_flags(core, flags);
}

// The operations, on `value`. Those that modify memory leave their result there.
#define ORA core->a = note(core, core->a | value)
#define AND core->a = note(core, core->a & value)
#define EOR core->a = note(core, core->a ^ value)
#define ADC add(core, value)
#define SBC add(core, (uint8_t)~value)
#define LDA core->a = note(core, value)
#define LDX core->x = note(core, value)
#define LDY core->y = note(core, value)
#define CMP compare(core, core->a, value)
#define CPX compare(core, core->x, value)
#define CPY compare(core, core->y, value)
#define BIT test_bits(core, value)
#define ASL value = shift_left(core, value, 0)
#define ROL value = shift_left(core, value, core->carry)
#define LSR value = shift_right(core, value, 0)
#define ROR value = shift_right(core, value, core->carry)
#define INC value = note(core, value + 1)
#define DEC value = note(core, value - 1)
#define NOP (void)value

// clang-format off
// The forms of an instruction. Each is a `case`.
#define IMPLIED(opcode, action) case opcode: core->cycle++; action; break;
#define IMMEDIATE(opcode, action) case opcode: value = fetch(core); action; break;
#define READS(opcode, MODE, action) case opcode: value = load(core, MODE(false)); action; break;
#define WRITES(opcode, MODE, source) case opcode: store(core, MODE(true), source); break;
#define BRANCH(opcode, taken) case opcode: branch(core, taken); break;
#define MODIFIES(opcode, MODE, action)                                                             \
    case opcode:                                                                                   \
        address = MODE(true);                                                                      \
        value = load(core, address);                                                               \
        store(core, address, value);                                                               \
        action;                                                                                    \
        store(core, address, value);                                                               \
        break;

// Opcodes come in groups, in which bits 2-4 choose the addressing mode.
#define MEMORY_MODES(FORM, base, action)                                                           \
    FORM((base) + 0x00, INDIRECT_X, action) FORM((base) + 0x04, ZERO_PAGE, action)                 \
    FORM((base) + 0x0C, ABSOLUTE, action)   FORM((base) + 0x10, INDIRECT_Y, action)                \
    FORM((base) + 0x14, ZERO_PAGE_X, action) FORM((base) + 0x18, ABSOLUTE_Y, action)               \
    FORM((base) + 0x1C, ABSOLUTE_X, action)
#define ARITHMETIC(base, action) MEMORY_MODES(READS, base, action) IMMEDIATE((base) + 0x08, action)
#define IN_MEMORY(base, action)                                                                    \
    MODIFIES((base) + 0x04, ZERO_PAGE, action)   MODIFIES((base) + 0x0C, ABSOLUTE, action)         \
    MODIFIES((base) + 0x14, ZERO_PAGE_X, action) MODIFIES((base) + 0x1C, ABSOLUTE_X, action)
#define SHIFT(base, action)                                                                        \
    IN_MEMORY(base, action) IMPLIED((base) + 0x08, value = core->a; action; core->a = value)
#define DIRECT(FORM, base, action)                                                                 \
    FORM((base) + 0x04, ZERO_PAGE, action) FORM((base) + 0x0C, ABSOLUTE, action)
// clang-format on

// These store a register ANDed with the address's high byte plus one. When the index carries, that
// value becomes the high byte.
static void store_masked(Core *core, uint16_t base, uint8_t index, uint8_t source) {
    uint16_t address = add_index(core, base, index, true);
    uint8_t value = source & ((base >> 8) + 1);
    store(core, (base ^ address) & 0xFF00 ? value << 8 | (address & 0xFF) : address, value);
}

static void and_then_rotate(Core *core, uint8_t value) {
    core->a = shift_right(core, core->a & value, core->carry);
    core->carry = core->a >> 6 & 1;
    set_flag(core, FLAG_OVERFLOW, (core->a ^ core->a << 1) & 0x40);
}

// Other compilers' ROMs may use these. The Core goes by value, to stay in the caller's registers.
__attribute__((noinline, cold)) static Core execute_unofficial(Core copy, uint8_t opcode) {
    Core *core = &copy;
    uint16_t address;
    uint8_t value;
    core_report(core, EVENT_UNOFFICIAL_OPCODE, core->pc - 1, opcode);
    // clang-format off
    switch (opcode) {
    MEMORY_MODES(MODIFIES, 0x03, ASL; ORA) MEMORY_MODES(MODIFIES, 0x23, ROL; AND)
    MEMORY_MODES(MODIFIES, 0x43, LSR; EOR) MEMORY_MODES(MODIFIES, 0x63, ROR; ADC)
    MEMORY_MODES(MODIFIES, 0xC3, DEC; CMP) MEMORY_MODES(MODIFIES, 0xE3, INC; SBC)
    DIRECT(WRITES, 0x83, core->a & core->x) WRITES(0x83, INDIRECT_X, core->a & core->x)
    WRITES(0x97, ZERO_PAGE_Y, core->a & core->x)
    DIRECT(READS, 0xA3, LDA; LDX) IMMEDIATE(0xAB, LDA; LDX)
    READS(0xA3, INDIRECT_X, LDA; LDX) READS(0xB3, INDIRECT_Y, LDA; LDX)
    READS(0xB7, ZERO_PAGE_Y, LDA; LDX) READS(0xBF, ABSOLUTE_Y, LDA; LDX)
    case 0x0B: IMMEDIATE(0x2B, AND; core->carry = core->a >> 7)
    IMMEDIATE(0x4B, core->a = shift_right(core, core->a & value, 0))
    IMMEDIATE(0x6B, and_then_rotate(core, value))
    IMMEDIATE(0x8B, core->a = note(core, core->x & value))
    IMMEDIATE(0xCB, core->x = compare(core, core->a & core->x, value))
    IMMEDIATE(0xEB, SBC)
    READS(0xBB, ABSOLUTE_Y, value = core->sp &= value; LDA; LDX)
    case 0x93: store_masked(core, load_word(core, fetch(core)), core->y, core->a & core->x); break;
    case 0x9B: store_masked(core, fetch_word(core), core->y, core->sp = core->a & core->x); break;
    case 0x9C: store_masked(core, fetch_word(core), core->x, core->y); break;
    case 0x9E: store_masked(core, fetch_word(core), core->y, core->x); break;
    case 0x9F: store_masked(core, fetch_word(core), core->y, core->a & core->x); break;
    case 0x1A: case 0x3A: case 0x5A: case 0x7A: case 0xDA: IMPLIED(0xFA, (void)0)
    case 0x80: case 0x82: case 0x89: case 0xC2: IMMEDIATE(0xE2, NOP)
    case 0x44: case 0x64: DIRECT(READS, 0x00, NOP)
    case 0x14: case 0x34: case 0x54: case 0x74: case 0xD4: READS(0xF4, ZERO_PAGE_X, NOP)
    case 0x1C: case 0x3C: case 0x5C: case 0x7C: case 0xDC: READS(0xFC, ABSOLUTE_X, NOP)
    default:
        core->pc--;
        core->emulator->console.cpu.jammed = true;
        core_stop(core, STOP_JAMMED);
    }
    // clang-format on
    return copy;
}

static inline void execute(Core *core) {
    uint16_t address;
    uint8_t value, opcode = fetch(core);
    // clang-format off
    switch (opcode) {
    ARITHMETIC(0x01, ORA) ARITHMETIC(0x21, AND) ARITHMETIC(0x41, EOR) ARITHMETIC(0x61, ADC)
    ARITHMETIC(0xA1, LDA) ARITHMETIC(0xC1, CMP) ARITHMETIC(0xE1, SBC)
    SHIFT(0x02, ASL) SHIFT(0x22, ROL) SHIFT(0x42, LSR) SHIFT(0x62, ROR)
    IN_MEMORY(0xC2, DEC) IN_MEMORY(0xE2, INC)
    MEMORY_MODES(WRITES, 0x81, core->a)
    DIRECT(WRITES, 0x82, core->x) WRITES(0x96, ZERO_PAGE_Y, core->x)
    DIRECT(WRITES, 0x80, core->y) WRITES(0x94, ZERO_PAGE_X, core->y)
    DIRECT(READS, 0xA2, LDX) IMMEDIATE(0xA2, LDX)
    READS(0xB6, ZERO_PAGE_Y, LDX) READS(0xBE, ABSOLUTE_Y, LDX)
    DIRECT(READS, 0xA0, LDY) IMMEDIATE(0xA0, LDY)
    READS(0xB4, ZERO_PAGE_X, LDY) READS(0xBC, ABSOLUTE_X, LDY)
    DIRECT(READS, 0xE0, CPX) IMMEDIATE(0xE0, CPX)
    DIRECT(READS, 0xC0, CPY) IMMEDIATE(0xC0, CPY)
    DIRECT(READS, 0x20, BIT)
    BRANCH(0x10, !(core->result & 0x180))        BRANCH(0x30, core->result & 0x180)
    BRANCH(0x50, !(core->flags & FLAG_OVERFLOW)) BRANCH(0x70, core->flags & FLAG_OVERFLOW)
    BRANCH(0x90, !core->carry)                   BRANCH(0xB0, core->carry)
    BRANCH(0xD0, core->result & 0xFF)            BRANCH(0xF0, !(core->result & 0xFF))
    IMPLIED(0xAA, core->x = note(core, core->a))     IMPLIED(0x8A, core->a = note(core, core->x))
    IMPLIED(0xA8, core->y = note(core, core->a))     IMPLIED(0x98, core->a = note(core, core->y))
    IMPLIED(0xBA, core->x = note(core, core->sp))    IMPLIED(0x9A, core->sp = core->x)
    IMPLIED(0xE8, core->x = note(core, core->x + 1)) IMPLIED(0xCA, core->x = note(core, core->x - 1))
    IMPLIED(0xC8, core->y = note(core, core->y + 1)) IMPLIED(0x88, core->y = note(core, core->y - 1))
    IMPLIED(0x18, core->carry = 0)                   IMPLIED(0x38, core->carry = 1)
    IMPLIED(0xD8, core->flags &= ~FLAG_DECIMAL)      IMPLIED(0xF8, core->flags |= FLAG_DECIMAL)
    IMPLIED(0xB8, core->flags &= ~FLAG_OVERFLOW)     IMPLIED(0xEA, (void)0)
    IMPLIED(0x58, change_flags(core, core_flags(core) & ~FLAG_INTERRUPT))
    IMPLIED(0x78, change_flags(core, core_flags(core) | FLAG_INTERRUPT))
    IMPLIED(0x48, push(core, core->a))
    IMPLIED(0x08, push(core, core_flags(core) | FLAG_BREAK))
    IMPLIED(0x68, core->cycle++; core->a = note(core, pull(core)))
    IMPLIED(0x28, core->cycle++; change_flags(core, pull(core)))
    IMPLIED(0x60, return_from_call(core))
    IMPLIED(0x40, return_from_interrupt(core))
    IMPLIED(0x00, core->pc++; enter_handler(core, VECTOR_IRQ, FLAG_BREAK))
    case 0x20: call(core); break;
    case 0x4C: jump(core); break;
    case 0x6C: core->pc = load_word(core, fetch_word(core)); break;
    default: *core = execute_unofficial(*core, opcode);
    }
    // clang-format on
}

static inline void run(Emulator *emulator, bool traced) {
    Core core = core_load(emulator, traced);
    do {
        emulator->console.cpu.instruction = core.pc;
        core.traced = traced; // a constant again, whatever the last instruction called
        if (traced) {
            core_save(&core);
            core_report(&core, EVENT_INSTRUCTION, core.pc, emulator_peek(emulator, core.pc));
        }
        execute(&core);
    } while (core.cycle < emulator->deadline && !emulator->marks[core.pc]);
    core_save(&core);
}

// Under a sanitizer, inlining all this takes long to compile and gains nothing.
#ifndef __SANITIZE_ADDRESS__
__attribute__((flatten))
#endif
static void
run_untraced(Emulator *emulator) {
    run(emulator, false);
}

void cpu_run(Emulator *emulator) {
    if (emulator->traced)
        run(emulator, true);
    else
        run_untraced(emulator);
}

void cpu_interrupt(Emulator *emulator, uint16_t vector) {
    Core core = core_load(emulator, emulator->traced);
    core.cycle += 2;
    enter_handler(&core, vector, 0);
    core_save(&core);
    // The handler's first instruction runs before any further interrupt.
    emulator->console.cpu.early_poll_end = core.cycle;
    emulator->console.cpu.early_poll = 0;
}
