// arithmetic.c: the operators that need a branch, a loop, a table or a routine of the runtime.
#include "compiler/ir/lower/lower.h"

// A constant that takes more additions than this is multiplied by the runtime.
enum { MOST_STEPS = 5, MOST_STEPS_FOR_SIZE = 1, LONGEST_TABLE = 64 };

static bool fits_byte(const Function *f, Number a) {
    return !a.high || ir_facts(f, a.high).max == 0;
}

static Number low_of(Number a) {
    return (Number){a.low, 0};
}

// `a`, but if bit 7 of `sign` is set, `left` less `right`.
static Number subtract_if_negative(Lowerer *l, Number a, Value sign, Number left, Number right) {
    Function *f = l->f;
    uint32_t slot = slots_add(l, number_size(a));
    Label negative = {0}, done = {0};
    slots_set(l, slot, a);
    flow_branch(l, ir_at_least(f, sign, ir_const(f, 128)), &negative, &done);
    flow_arrive(l, &negative);
    if (flow_settle(l))
        slots_set(l, slot, number_binary(f, OP_SUB, left, right));
    flow_arrive(l, &done);
    flow_settle(l);
    l->slots.count = slot;
    return slots_get(l, slot, number_size(a));
}

static Number negate_if(Lowerer *l, Number a, Value sign) {
    return subtract_if_negative(l, a, sign, number_const(l->f, 0, number_size(a)), a);
}

// A value with the sign of `a`, which for a widened byte is that byte.
static Value sign_of(const Function *f, Number a) {
    const Inst *top = ir_inst(f, number_top(a));
    return top->op == OP_SIGN ? top->in[0] : number_top(a);
}

static bool is_sign(const Function *f, Value value) {
    return ir_inst(f, ir_root(f, value))->op == OP_SIGN || ir_constant(f, value) == 255;
}

static Number multiply_by_runtime(Lowerer *l, Number a, Number b) {
    Function *f = l->f;
    if (!a.high || (uint64_t)number_max(f, a) * number_max(f, b) < 256)
        return number_resize(f, call_helper(l, HELPER_MULTIPLY_8, low_of(a), low_of(b)),
                             number_size(a), false);
    if ((fits_byte(f, a) || is_sign(f, a.high)) && (fits_byte(f, b) || is_sign(f, b.high))) {
        // A high byte of 255 stands for -256, which takes the other factor off the product's.
        Number product = call_helper(l, HELPER_MULTIPLY_8_WIDE, low_of(a), low_of(b));
        Number high = {product.high, 0};
        high = subtract_if_negative(l, high, sign_of(f, a), high, low_of(b));
        high = subtract_if_negative(l, high, sign_of(f, b), high, low_of(a));
        return (Number){product.low, high.low};
    }
    if (fits_byte(f, b))
        return call_helper(l, HELPER_MULTIPLY_16_BY_8, a, low_of(b));
    return call_helper(l, HELPER_MULTIPLY_16, a, b);
}

static Number multiply(Lowerer *l, Number a, Number b) {
    Function *f = l->f;
    if (number_constant(f, a) >= 0 && number_constant(f, b) < 0)
        return multiply(l, b, a);
    int32_t factor = number_constant(f, b);
    uint32_t most = l->plan->goal == GOAL_SIZE ? MOST_STEPS_FOR_SIZE : MOST_STEPS;
    if (factor >= 0 && (number_scale_steps((uint32_t)factor, number_size(a)) <= most ||
                        number_constant(f, a) >= 0))
        return lower_scaled(l, a, (uint32_t)factor, UINT32_MAX);
    // The smaller goes second: a routine stops when the bits of that run out.
    if (number_max(f, a) < number_max(f, b))
        return multiply_by_runtime(l, b, a);
    return multiply_by_runtime(l, a, b);
}

static bool is_power_of_two(int32_t value) {
    return value > 0 && !(value & (value - 1));
}

static Number divide_unsigned(Lowerer *l, Number a, Number b, bool wants_remainder) {
    Function *f = l->f;
    int32_t dividend = number_constant(f, a), divisor = number_constant(f, b);
    uint32_t size = number_size(a);
    if (dividend >= 0 && divisor > 0)
        return number_const(f, wants_remainder ? dividend % divisor : dividend / divisor, size);
    if (is_power_of_two(divisor))
        return wants_remainder
                   ? number_binary(f, OP_AND, a, number_const(f, divisor - 1, size))
                   : number_shift_right(f, a, (uint32_t)__builtin_ctz((unsigned)divisor), false);
    if (fits_byte(f, a) && fits_byte(f, b)) {
        Number both = divisor > 0 && l->plan->goal != GOAL_SIZE
                          ? number_divide_byte(f, a.low, (unsigned)divisor)
                          : call_helper(l, HELPER_DIVIDE_8, low_of(a), low_of(b));
        return number_resize(f, (Number){wants_remainder ? both.high : both.low, 0}, size, false);
    }
    if (!fits_byte(f, b))
        return call_helper(l, wants_remainder ? HELPER_MODULO_16 : HELPER_DIVIDE_16, a, b);
    if (wants_remainder && divisor > 0 && l->plan->goal != GOAL_SIZE) {
        // From the quotient, which is often wanted as well.
        Number quotient = low_of(call_helper(l, HELPER_DIVIDE_16_BY_8, a, low_of(b)));
        Number rest =
            number_binary(f, OP_SUB, low_of(a), number_scale(f, quotient, (uint32_t)divisor));
        return number_resize(f, rest, 2, false);
    }
    Helper helper = wants_remainder ? HELPER_MODULO_16_BY_8 : HELPER_DIVIDE_16_BY_8;
    return number_resize(f, call_helper(l, helper, a, low_of(b)), 2, false);
}

static Number divide_signed(Lowerer *l, Number a, Number b, bool wants_remainder) {
    Function *f = l->f;
    Value sign = sign_of(f, a);
    int32_t constant = number_constant(f, b);
    if (!wants_remainder && is_power_of_two(constant) && !number_may_be_negative(f, b)) {
        // A shift rounds down, so a negative dividend is first raised to round towards zero.
        Number raised =
            subtract_if_negative(l, a, sign, a, number_const(f, 1 - constant, number_size(a)));
        return number_shift_right(f, raised, (uint32_t)__builtin_ctz((unsigned)constant), true);
    }
    if (!wants_remainder)
        sign = ir_binary(f, OP_XOR, sign, ir_binary(f, OP_AND, number_top(b), ir_const(f, 128)));
    Number dividend = negate_if(l, a, number_top(a));
    Number divisor = negate_if(l, b, number_top(b));
    return negate_if(l, divide_unsigned(l, dividend, divisor, wants_remainder), sign);
}

static Number choose(Lowerer *l, Operator keeps_first, Number a, Number b, bool is_signed) {
    uint32_t slot = slots_add(l, number_size(a));
    Label first = {0}, second = {0};
    slots_set(l, slot, a);
    branch_on_comparison(l, keeps_first, a, b, is_signed, &first, &second);
    flow_arrive(l, &second);
    if (flow_settle(l))
        slots_set(l, slot, b);
    flow_arrive(l, &first);
    flow_settle(l);
    l->slots.count = slot;
    return slots_get(l, slot, number_size(a));
}

static Number shift_by(Function *f, Operator op, Number a, uint32_t count, bool is_signed) {
    return op == OPERATOR_SHIFT_LEFT ? number_shift_left(f, a, count)
                                     : number_shift_right(f, a, count, is_signed);
}

static Number look_up(Lowerer *l, const uint16_t *entries, uint32_t count, Value index,
                      uint32_t size) {
    Value halves[2] = {0};
    for (uint32_t half = 0; half < size; half++) {
        uint8_t bytes[LONGEST_TABLE];
        for (uint32_t i = 0; i < count; i++)
            bytes[i] = (uint8_t)(entries[i] >> 8 * half);
        Place entry = place_of_object(l, unit_table(l->unit, bytes, count));
        entry.region.span = count - 1;
        entry.index.low = index;
        halves[half] = place_load(l, &entry, 1).low;
    }
    return (Number){halves[0], halves[1]};
}

Number lower_scaled(Lowerer *l, Number a, uint32_t factor, uint32_t most) {
    Function *f = l->f;
    uint32_t size = number_size(a), steps = number_scale_steps(factor, size);
    most = number_max(f, a) < most ? number_max(f, a) : most;
    // Roughly, the cycles that a table saves over shifts and additions.
    int bits = factor ? 31 - __builtin_clz(factor) : 0;
    int saved = size == 1           ? 2 * bits + 6 * (int)steps - 6
                : factor % 256 == 0 ? 0
                                    : 4 * bits + 16 * (int)steps - 8;
    bool cancels_shift = !steps && ir_inst(f, a.low)->op == OP_SHR;
    if (l->plan->goal != GOAL_SPEED || cancels_shift || most >= LONGEST_TABLE ||
        most * factor < 256 * (size - 1) || number_constant(f, a) >= 0 ||
        !unit_pays(l->unit, (float)saved * l->runs, (float)(size * (most + 1))) || !flow_settle(l))
        return number_scale(f, a, factor);
    uint16_t products[LONGEST_TABLE];
    for (uint32_t i = 0; i <= most; i++)
        products[i] = (uint16_t)(i * factor);
    Number product = look_up(l, products, most + 1, a.low, size);
    if (size == 1 && most * factor < 256) {
        Facts facts = facts_between(ir_facts(f, a.low).min * factor, most * factor);
        facts.zeros = (uint8_t)((factor & -factor) - 1);
        ir_inst(f, product.low)->facts = facts_tighten(facts);
    }
    return product;
}

static Number look_up_shift(Lowerer *l, Operator op, Number a, Value count, uint32_t most,
                            bool is_signed) {
    uint16_t entries[LONGEST_TABLE];
    for (uint32_t i = 0; i <= most; i++)
        entries[i] = (uint16_t)number_constant(l->f, shift_by(l->f, op, a, i, is_signed));
    return look_up(l, entries, most + 1, count, number_size(a));
}

static Number shift_in_loop(Lowerer *l, Operator op, Number a, Number count, uint32_t most,
                            bool is_signed) {
    Function *f = l->f;
    uint32_t size = number_size(a), slot = slots_add(l, size + 1);
    Number zero = number_const(f, 0, 1);
    Label again = {0}, done = {0};
    slots_set(l, slot, a);
    slots_set(l, slot + size, count);
    branch_on_comparison(l, OPERATOR_EQUAL, count, zero, false, &done, &again);
    flow_arrive(l, &again);
    if (flow_settle(l)) {
        LoopId loop = loop_open(l, most / 2 + 1, most);
        loop_carry_slots(l, slot, size + 1);
        slots_set(l, slot, shift_by(f, op, slots_get(l, slot, size), 1, is_signed));
        count = number_plus(f, slots_get(l, slot + size, 1), -1);
        slots_set(l, slot + size, count);
        branch_on_comparison(l, OPERATOR_EQUAL, count, zero, false, &done, &again);
        flow_arrive(l, &again);
        loop_close(l, loop);
    }
    flow_arrive(l, &done);
    flow_settle(l);
    l->slots.count = slot;
    return slots_get(l, slot, size);
}

static Number shift(Lowerer *l, Operator op, Number a, Number count, bool is_signed) {
    Function *f = l->f;
    uint32_t bits = 8 * number_size(a), most = number_max(f, count);
    if (ir_facts(f, count.low).min >= bits || ir_facts(f, count.low).min == most)
        return shift_by(f, op, a, most < bits ? most : bits, is_signed);
    if (most > bits) {
        most = bits;
        count = choose(l, OPERATOR_LESS, count, number_const(f, (int32_t)bits, 1), false);
    }
    return number_constant(f, a) >= 0 ? look_up_shift(l, op, a, count.low, most, is_signed)
                                      : shift_in_loop(l, op, a, count, most, is_signed);
}

Number lower_operator(Lowerer *l, Operator op, Number a, Number b, bool is_signed) {
    Function *f = l->f;
    if (!flow_settle(l))
        return a;
    switch (op) {
    case OPERATOR_ADD: return number_binary(f, OP_ADD, a, b);
    case OPERATOR_SUBTRACT: return number_binary(f, OP_SUB, a, b);
    case OPERATOR_AND: return number_binary(f, OP_AND, a, b);
    case OPERATOR_OR: return number_binary(f, OP_OR, a, b);
    case OPERATOR_XOR: return number_binary(f, OP_XOR, a, b);
    case OPERATOR_COMPLEMENT:
        return number_binary(f, OP_XOR, a, number_const(f, -1, number_size(a)));
    case OPERATOR_NEGATE: return number_negate(f, a);
    case OPERATOR_ABS: return is_signed ? negate_if(l, a, number_top(a)) : a;
    case OPERATOR_MULTIPLY: return multiply(l, a, b);
    case OPERATOR_DIVIDE:
    case OPERATOR_MODULO:
        return is_signed ? divide_signed(l, a, b, op == OPERATOR_MODULO)
                         : divide_unsigned(l, a, b, op == OPERATOR_MODULO);
    case OPERATOR_MIN:
    case OPERATOR_MAX: {
        Operator keeps_first = op == OPERATOR_MIN ? OPERATOR_LESS : OPERATOR_GREATER_EQUAL;
        return number_constant(f, a) >= 0 ? choose(l, keeps_first, b, a, is_signed)
                                          : choose(l, keeps_first, a, b, is_signed);
    }
    default: return shift(l, op, a, b, is_signed);
    }
}
