// arithmetic.c: the operators that need a branch, a loop, a table or a routine of the runtime,
// but for multiplication.
#include "compiler/ir/lower/lower.h"

Number subtract_if_negative(Lowerer *l, Number a, Value sign, Number left, Number right) {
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

static Number absolute(Lowerer *l, Number a) {
    Function *f = l->f;
    const Inst *low = ir_inst(f, a.low);
    if (number_is_of_bytes(f, a, OP_SUB))
        return number_resize(f, (Number){lower_distance(l, low->in[0], low->in[1]), 0}, 2, false);
    if (number_is_extended(f, a))
        return number_resize(f, negate_if(l, number_low(a), a.low), 2, false);
    return negate_if(l, a, number_top(a));
}

Value lower_distance(Lowerer *l, Value a, Value b) {
    Function *f = l->f;
    uint32_t slot = slots_add(l, 1);
    Label below = {0}, done = {0};
    Value difference = ir_emit(f, (Inst){OP_SUB, .in = {a, b}});
    slots_set(l, slot, (Number){difference, 0});
    flow_branch(l, (Test){OP_CARRY_SET, .carry = difference}, &done, &below);
    flow_arrive(l, &below);
    flow_settle(l);
    Value complement = ir_binary(f, OP_XOR, difference, ir_const(f, 255));
    slots_set(l, slot, number_plus(f, (Number){complement, 0}, 1));
    flow_arrive(l, &done);
    flow_settle(l);
    l->slots.count = slot;
    return slots_get(l, slot, 1).low;
}

static void add_to_place(Lowerer *l, const Place *place, Number amount, Label *from, Label *to) {
    flow_arrive(l, from);
    if (flow_settle(l))
        place_store(l, place, number_binary(l->f, OP_ADD, place_load(l, place, 2), amount));
    flow_jump(l, to);
}

bool store_by_sign(Lowerer *l, const Place *place, Number sum) {
    Function *f = l->f;
    Inst low = *ir_inst(f, sum.low), high = *ir_inst(f, sum.high);
    int side = ir_inst(f, high.in[1])->op == OP_SIGN;
    Number amount = {low.in[side], high.in[side]};
    if (high.op != OP_ADD || high.carry != sum.low || low.op != OP_ADD || low.carry ||
        !number_is_extended(f, amount) || place->region.flags & INST_SHARED ||
        !(place->slot || place->region.object) || place->index.high ||
        !lower_pays(l, (float)(2 * f->cpu->cycles.add), 2U * f->cpu->sizes.copy))
        return false;
    Number held = place_load(l, place, 2);
    if (ir_root(f, held.low) != ir_root(f, low.in[!side]) ||
        ir_root(f, held.high) != ir_root(f, high.in[!side]))
        return false;
    Label negative = {0}, positive = {0}, done = {0};
    flow_branch(l, ir_at_least(f, amount.low, ir_const(f, 128)), &negative, &positive);
    add_to_place(l, place, (Number){amount.low, ir_const(f, 255)}, &negative, &done);
    add_to_place(l, place, (Number){amount.low, ir_const(f, 0)}, &positive, &done);
    flow_arrive(l, &done);
    return true;
}

static bool is_power_of_two(int32_t value) {
    return value > 0 && !(value & (value - 1));
}

static Number look_up_division(Lowerer *l, Value a, unsigned divisor, bool wants_remainder) {
    uint16_t results[256];
    unsigned most = ir_facts(l->f, a).max;
    for (unsigned i = 0; i <= most; i++)
        results[i] = (uint16_t)(wants_remainder ? i % divisor : i / divisor);
    Number result = lower_look_up(l, results, most + 1, a, 1);
    ir_inst(l->f, result.low)->facts =
        facts_tighten(facts_between(0, wants_remainder ? divisor - 1 : most / divisor));
    return result;
}

// A counter that goes round has seldom reached its end, and hardly ever passed it.
// The worst case gets longer.
static Number wrap_around(Lowerer *l, Value a, unsigned divisor, unsigned steps) {
    Function *f = l->f;
    uint32_t slot = slots_add(l, 1);
    Label beyond = {0}, done = {0};
    slots_set(l, slot, (Number){a, 0});
    flow_branch(l, ir_at_least(f, a, ir_const(f, divisor)), &beyond, &done);
    flow_arrive(l, &beyond);
    const Processor *cpu = f->cpu;
    if (flow_settle(l) && lower_pays(l, (float)(steps * cpu->cycles.add) / (float)divisor,
                                     2U * cpu->sizes.nodes[NODE_COMPARE])) {
        slots_set(l, slot, number_const(f, 0, 1));
        flow_branch(l, ir_equal(f, a, ir_const(f, divisor)), &done, &beyond);
        flow_arrive(l, &beyond);
    }
    if (flow_settle(l))
        slots_set(l, slot, (Number){number_divide_byte(f, a, divisor).high, 0});
    flow_arrive(l, &done);
    flow_settle(l);
    l->slots.count = slot;
    Number rest = slots_get(l, slot, 1);
    ir_refine(f, rest.low, 0, divisor - 1, false);
    return rest;
}

static Number divide_by_runtime(Lowerer *l, Value a, Value b, bool wants_remainder) {
    Number both = call_helper(l, HELPER_DIVIDE_8, (Number){a, 0}, (Number){b, 0});
    return (Number){wants_remainder ? both.high : both.low, 0};
}

static Number divide_byte(Lowerer *l, Value a, unsigned divisor, bool wants_remainder) {
    Function *f = l->f;
    const Cycles *cycles = &f->cpu->cycles;
    unsigned most = ir_facts(f, a).max, steps = 0, term;
    while (divisor << steps <= most)
        steps++;
    Value rest;
    if (wants_remainder && steps > 2 && ir_has_constant(f, a, OP_ADD, &rest, &term) && term == 1 &&
        l->instance->thread == THREAD_MAIN)
        return wrap_around(l, a, divisor, steps);
    unsigned step = cycles->add + (wants_remainder ? 1 : cycles->add + 1U);
    if (steps > 2 &&
        lower_pays(l, (float)(steps * step - cycles->look_up - cycles->move), most + 1))
        return look_up_division(l, a, divisor, wants_remainder);
    if (steps * step > cycles->divide)
        return divide_by_runtime(l, a, ir_const(f, divisor), wants_remainder);
    Number both = number_divide_byte(f, a, divisor);
    return (Number){wants_remainder ? both.high : both.low, 0};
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
    if (number_fits_byte(f, a) && number_fits_byte(f, b)) {
        Number result = divisor > 0 && l->plan->goal != GOAL_SIZE
                            ? divide_byte(l, a.low, (unsigned)divisor, wants_remainder)
                            : divide_by_runtime(l, a.low, b.low, wants_remainder);
        return number_resize(f, result, size, false);
    }
    if (!number_fits_byte(f, b))
        return call_helper(l, wants_remainder ? HELPER_MODULO_16 : HELPER_DIVIDE_16, a, b);
    if (wants_remainder && divisor > 0 && l->plan->goal != GOAL_SIZE) {
        // From the quotient, which is often wanted as well.
        Number quotient = number_low(call_helper(l, HELPER_DIVIDE_16_BY_8, a, number_low(b)));
        Number rest =
            number_binary(f, OP_SUB, number_low(a), number_scale(f, quotient, (uint32_t)divisor));
        return number_resize(f, rest, 2, false);
    }
    Helper helper = wants_remainder ? HELPER_MODULO_16_BY_8 : HELPER_DIVIDE_16_BY_8;
    return number_resize(f, call_helper(l, helper, a, number_low(b)), 2, false);
}

static Number divide_signed(Lowerer *l, Number a, Number b, bool wants_remainder) {
    Function *f = l->f;
    Value sign = number_sign(f, a);
    int32_t constant = number_constant(f, b);
    if (number_is_extended(f, a) && constant > 0 && constant < 128)
        return number_resize(f, divide_signed(l, number_low(a), number_low(b), wants_remainder), 2,
                             true);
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

static Number look_up_shift(Lowerer *l, Operator op, Number a, Value count, uint32_t most,
                            bool is_signed) {
    uint16_t entries[16 + 1];
    for (uint32_t i = 0; i <= most; i++)
        entries[i] = (uint16_t)number_constant(l->f, shift_by(l->f, op, a, i, is_signed));
    return lower_look_up(l, entries, most + 1, count, number_size(a));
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
    case OPERATOR_ABS: return is_signed ? absolute(l, a) : a;
    case OPERATOR_MULTIPLY: return lower_product(l, a, b);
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
