// shifts.c: the 6502 shifts one bit at a time, so a short shift of several bytes is best passed
// from one to the next through the carry.
#include "compiler/m6502/idioms/idioms.h"

enum {
    // Counts up to these go through the carry.
    LONGEST_LEFT = 4,
    LONGEST_INTO_CONSTANT = 2,
    LONGEST_RIGHT = 3,
    LONGEST_SIGNED_BYTE = 2,
    NEARLY_A_BYTE = 6,
};

// Nearly a byte's shift is a few bits the other way, through three bytes, less the first.
static Number shift_other_way(Function *f, Op op, Value first, Value second, Value third,
                              uint32_t count) {
    uint8_t rotate = op == OP_SHL ? OP_ROL : OP_ROR;
    for (; count; count--) {
        Inst chain[] = {{(uint8_t)op, .in = {first}, .number = 1},
                        {rotate, .in = {second}},
                        {rotate, .in = {third}}};
        third = ir_chain(f, chain, COUNT_OF(chain));
        second = ir_inst(f, third)->carry;
        first = ir_inst(f, second)->carry;
    }
    return op == OP_SHL ? (Number){second, third} : (Number){third, second};
}

static Number shift_left(Function *f, Number a, uint32_t count) {
    bool is_known = ir_constant(f, a.high) >= 0;
    if (count >= NEARLY_A_BYTE && !is_known && ir_constant(f, a.low) < 0)
        return shift_other_way(f, OP_SHR, a.high, a.low, ir_const(f, 0), 8 - count);
    if (count == 7 && ir_constant(f, a.high) == 0)
        return number_shift_right(f, (Number){a.high, a.low}, 1, false);
    if (count > (is_known ? LONGEST_INTO_CONSTANT : LONGEST_LEFT) || ir_constant(f, a.low) >= 0 ||
        ir_facts(f, a.low).max << count < 256)
        return (Number){0};
    for (; count; count--)
        a = number_pair(f, (Inst){.op = OP_SHL, .in = {a.low}, .number = 1},
                        (Inst){.op = OP_ROL, .in = {a.high}});
    return a;
}

static Value shift_signed_byte(Function *f, Value a, uint32_t count) {
    if (count > LONGEST_SIGNED_BYTE || ir_constant(f, a) >= 0)
        return 0;
    for (; count; count--) {
        Inst sign = {.op = OP_SHL, .in = {a}, .number = 1};
        a = number_pair(f, sign, (Inst){.op = OP_ROR, .in = {a}}).high;
    }
    return a;
}

static Number halve_word(Function *f, Number a, bool is_signed) {
    Inst chain[] = {{.op = OP_SHL, .in = {a.high}, .number = 1},
                    {.op = is_signed ? OP_ROR : OP_SHR, .in = {a.high}, .number = !is_signed},
                    {.op = OP_ROR, .in = {a.low}}};
    Value low = ir_chain(f, chain + !is_signed, 2 + is_signed);
    return (Number){low, ir_inst(f, low)->carry};
}

static Number shift_right(Function *f, Number a, uint32_t count, bool is_signed) {
    bool is_known = ir_constant(f, a.high) >= 0;
    if (count >= NEARLY_A_BYTE && !is_known && ir_constant(f, a.low) < 0)
        return shift_other_way(f, OP_SHL, a.low, a.high,
                               is_signed ? ir_sign(f, a.high) : ir_const(f, 0), 8 - count);
    if (count > LONGEST_RIGHT || is_known)
        return (Number){0};
    unsigned high_max = (unsigned)ir_facts(f, a.high).max >> count;
    for (; count; count--)
        a = halve_word(f, a, is_signed);
    if (!high_max && !is_signed)
        a.high = ir_const(f, 0);
    return a;
}

Number m6502_shift(Function *f, Op op, Number a, uint32_t count, bool is_signed) {
    if (!a.high)
        return (Number){shift_signed_byte(f, a.low, count), 0};
    return op == OP_SHL ? shift_left(f, a, count) : shift_right(f, a, count, is_signed);
}
