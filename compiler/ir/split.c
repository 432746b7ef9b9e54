// split.c: each wide operation as a chain of bytes, shortened by what is known of them.
#include "compiler/ir/split.h"

#include "compiler/ir/idioms.h"

Number number_const(Function *f, int32_t value, uint32_t size) {
    Value low = ir_const(f, (unsigned)value);
    return (Number){low, size > 1 ? ir_const(f, (unsigned)value >> 8) : 0};
}

int32_t number_constant(const Function *f, Number a) {
    int low = ir_constant(f, a.low), high = a.high ? ir_constant(f, a.high) : 0;
    return low < 0 || high < 0 ? -1 : high * 256 + low;
}

uint32_t number_max(const Function *f, Number a) {
    return ir_facts(f, a.low).max + (a.high ? ir_facts(f, a.high).max * 256U : 0);
}

bool number_may_be_negative(const Function *f, Number a) {
    return ir_facts(f, number_top(a)).max >= 128;
}

Number number_resize(Function *f, Number a, uint32_t size, bool is_signed) {
    if (size == 1)
        a.high = 0;
    else if (!a.high)
        a.high = is_signed ? ir_sign(f, a.low) : ir_const(f, 0);
    return a;
}

Number number_pair(Function *f, Inst first, Inst second) {
    Value last = ir_chain(f, (Inst[]){first, second}, 2);
    Facts facts = ir_inst(f, last)->facts;
    Value carrier = ir_inst(f, last)->carry;
    return (Number){carrier, facts.min == facts.max ? ir_const(f, facts.min) : last};
}

static Number add_words(Function *f, Op op, Number a, Number b) {
    Inst low = {.op = (uint8_t)op, .in = {a.low, b.low}};
    ir_deduce(f, &low);
    if (low.carry_out == CARRY_UNKNOWN)
        return number_pair(f, low, (Inst){.op = (uint8_t)op, .in = {a.high, b.high}});
    int carried = (low.carry_out == CARRY_SET) - (op == OP_SUB);
    Number sum = {ir_binary(f, op, a.low, b.low), 0};
    sum.high = ir_binary(f, op, a.high, b.high);
    sum.high = ir_binary(f, OP_ADD, sum.high, ir_const(f, (unsigned)carried));
    return sum;
}

Number number_binary(Function *f, Op op, Number a, Number b) {
    if (!a.high || op_is_logic(op)) {
        Value low = ir_binary(f, op, a.low, b.low);
        return (Number){low, a.high ? ir_binary(f, op, a.high, b.high) : 0};
    }
    if (op == OP_SUB && number_constant(f, b) >= 0)
        return number_plus(f, a, -number_constant(f, b));
    if (op == OP_ADD && a.low == b.low && a.high == b.high)
        return number_shift_left(f, a, 1);
    // A constant or a widened byte goes on the right, where later patterns look for it.
    bool swaps = op == OP_ADD && ir_constant(f, a.high) >= 0 && number_constant(f, b) < 0;
    return swaps ? add_words(f, op, b, a) : add_words(f, op, a, b);
}

Number number_plus(Function *f, Number a, int32_t constant) {
    return number_binary(f, OP_ADD, a, number_const(f, constant, number_size(a)));
}

Number number_negate(Function *f, Number a) {
    return number_binary(f, OP_SUB, number_const(f, 0, number_size(a)), a);
}

// The byte that a shift of (`from`, `into`) by `count` leaves in place of `into`.
static Value shift_across(Function *f, Op op, Value into, Value from, unsigned count) {
    Value moved = ir_shift(f, op == OP_SHL ? OP_SHR : OP_SHL, from, 8 - count);
    return ir_binary(f, OP_OR, ir_shift(f, op, into, count), moved);
}

static Number shift_by_idiom(Function *f, Op op, Number a, uint32_t count, bool is_signed) {
    const Idioms *idioms = f->cpu->idioms;
    return !count ? a : idioms->shift ? idioms->shift(f, op, a, count, is_signed) : (Number){0};
}

Number number_shift_left(Function *f, Number a, uint32_t count) {
    if (!a.high)
        return (Number){ir_shift(f, OP_SHL, a.low, count), 0};
    if (count >= 8) {
        Value high = ir_shift(f, OP_SHL, a.low, count - 8);
        return (Number){ir_const(f, 0), high};
    }
    Number shifted = shift_by_idiom(f, OP_SHL, a, count, false);
    if (shifted.low)
        return shifted;
    Value high = shift_across(f, OP_SHL, a.high, a.low, count);
    return (Number){ir_shift(f, OP_SHL, a.low, count), high};
}

static Value shift_byte_signed(Function *f, Value a, uint32_t count) {
    if (count >= 7)
        return ir_sign(f, a);
    Value shifted = shift_by_idiom(f, OP_SHR, (Number){a, 0}, count, true).low;
    if (shifted)
        return shifted;
    // Shifted without its sign, a biased number keeps a smaller bias.
    Value biased = ir_shift(f, OP_SHR, ir_binary(f, OP_XOR, a, ir_const(f, 128)), count);
    return ir_binary(f, OP_SUB, biased, ir_const(f, 128U >> count));
}

Value number_mean(Function *f, Value a, Value b) {
    Value sum = ir_emit(f, (Inst){OP_ADD, .in = {a, b}});
    return ir_emit(f, (Inst){OP_ROR, .in = {sum}, .carry = sum});
}

Number number_shift_right(Function *f, Number a, uint32_t count, bool is_signed) {
    is_signed = is_signed && number_may_be_negative(f, a);
    if (!a.high)
        return (Number){
            is_signed ? shift_byte_signed(f, a.low, count) : ir_shift(f, OP_SHR, a.low, count), 0};
    if (is_signed && count < 8 && number_is_extended(f, a))
        return (Number){shift_byte_signed(f, a.low, count), a.high};
    if (count && number_is_of_bytes(f, a, OP_ADD)) {
        Inst sum = *ir_inst(f, a.low);
        Value mean = number_mean(f, sum.in[0], sum.in[1]);
        return (Number){ir_shift(f, OP_SHR, mean, count - 1), ir_const(f, 0)};
    }
    Number top = {a.high, 0};
    if (count >= 8)
        return number_resize(f, number_shift_right(f, top, count - 8, is_signed), 2, is_signed);
    Number shifted = shift_by_idiom(f, OP_SHR, a, count, is_signed);
    if (shifted.low)
        return shifted;
    Value low = shift_across(f, OP_SHR, a.low, a.high, count);
    return (Number){low, number_shift_right(f, top, count, is_signed).low};
}

// `factor` as `added` less `subtracted`, with few bits in the two together.
static void recode(uint32_t factor, uint32_t size, uint32_t *added, uint32_t *subtracted) {
    uint32_t mask = size == 1 ? 0xFF : 0xFFFF;
    factor &= mask;
    uint32_t half = factor >> 1, three_halves = factor + half, differing = half ^ three_halves;
    *added = three_halves & differing & mask;
    *subtracted = half & differing;
    if (__builtin_popcount(factor) <= __builtin_popcount(*added | *subtracted)) {
        *added = factor;
        *subtracted = 0;
    }
}

uint32_t number_scale_steps(uint32_t factor, uint32_t size) {
    uint32_t added, subtracted;
    recode(factor, size, &added, &subtracted);
    return factor ? (uint32_t)__builtin_popcount(added | subtracted) - 1 : 0;
}

Number number_scale(Function *f, Number a, uint32_t factor) {
    uint32_t added, subtracted, owed = 0;
    recode(factor, number_size(a), &added, &subtracted);
    Number product = number_const(f, 0, number_size(a));
    for (uint32_t bit = 1U << 15; bit; bit >>= 1) {
        owed++;
        if (!((added | subtracted) & bit))
            continue;
        product = number_shift_left(f, product, owed);
        product = number_binary(f, added & bit ? OP_ADD : OP_SUB, product, a);
        owed = 0;
    }
    return number_shift_left(f, product, owed);
}

Number number_divide_byte(Function *f, Value a, unsigned divisor) {
    Value quotient = ir_const(f, 0);
    unsigned step = divisor, max = ir_facts(f, a).max;
    while (step * 2 <= max)
        step *= 2;
    for (; step >= divisor && step <= max; step /= 2) {
        Number both = number_pair(f, (Inst){.op = OP_REDUCE, .in = {a}, .number = (int32_t)step},
                                  (Inst){.op = OP_ROL, .in = {quotient}});
        a = both.low;
        quotient = both.high;
    }
    return (Number){quotient, a};
}

static Value flip_sign(Function *f, Value a) {
    return ir_binary(f, OP_XOR, a, ir_const(f, 128));
}

static bool fits_signed_byte(const Function *f, Number a) {
    int32_t constant = number_constant(f, a);
    return number_is_extended(f, a) || constant >= 0xFF80 || number_max(f, a) < 128;
}

Test number_at_least(Function *f, Number a, Number b, bool is_signed) {
    if (is_signed && a.high && fits_signed_byte(f, a) && fits_signed_byte(f, b))
        return number_at_least(f, number_low(a), number_low(b), true);
    int32_t left = number_constant(f, a), right = number_constant(f, b);
    int32_t greatest = (1 << (8 * number_size(a) - is_signed)) - 1;
    if (left >= 0 && right < 0)
        return left == greatest ? test_known(true)
                                : test_not(number_at_least(f, b, number_plus(f, a, 1), is_signed));
    is_signed = is_signed && (number_may_be_negative(f, a) || number_may_be_negative(f, b));
    if (a.high && ir_root(f, a.high) == ir_root(f, b.high))
        return ir_at_least(f, a.low, b.low);
    Inst low = {.op = OP_SUB, .in = {a.low, b.low}, .carry_out = CARRY_SET};
    if (a.high)
        ir_deduce(f, &low);
    Value top_a = number_top(a), top_b = number_top(b), carry = 0;
    if (low.carry_out == CARRY_UNKNOWN)
        carry = ir_emit(f, low);
    if (is_signed && ir_constant(f, top_a) < 0 && ir_constant(f, top_b) < 0) {
        if (low.carry_out == CARRY_CLEAR)
            carry = ir_emit(f, low);
        return (Test){OP_AT_LEAST_SIGNED, top_a, top_b, .carry = carry};
    }
    if (is_signed) {
        top_a = flip_sign(f, top_a);
        top_b = flip_sign(f, top_b);
    }
    if (!carry)
        return low.carry_out == CARRY_SET ? ir_at_least(f, top_a, top_b)
                                          : test_not(ir_at_least(f, top_b, top_a));
    Facts of_a = ir_facts(f, top_a), of_b = ir_facts(f, top_b);
    if (of_a.min > of_b.max || of_a.max < of_b.min)
        return test_known(of_a.min > of_b.max);
    return (Test){OP_AT_LEAST, top_a, top_b, .carry = carry};
}
