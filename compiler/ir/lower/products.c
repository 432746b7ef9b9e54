// products.c: multiplication, by shifts and sums, by tables, or by the runtime.
#include "compiler/ir/lower/lower.h"

enum { LONGEST_MULTIPLES = 64, SQUARES = 256 };

Value lower_table_entry(Lowerer *l, ObjectId table, Value index) {
    Place entry = place_of_object(l, table);
    entry.region.span = unit_object(l->unit, table)->size - 1;
    entry.index.low = index;
    return place_load(l, &entry, 1).low;
}

Number lower_look_up(Lowerer *l, const uint16_t *entries, uint32_t count, Value index,
                     uint32_t size) {
    Value halves[2] = {0};
    for (uint32_t half = 0; half < size; half++) {
        uint8_t bytes[256];
        for (uint32_t i = 0; i < count; i++)
            bytes[i] = (uint8_t)(entries[i] >> 8 * half);
        halves[half] = lower_table_entry(l, unit_table(l->unit, bytes, count), index);
    }
    return (Number){halves[0], halves[1]};
}

// By a constant

static Number look_up_multiple(Lowerer *l, Number a, uint32_t factor, uint32_t most) {
    Function *f = l->f;
    uint16_t multiples[LONGEST_MULTIPLES];
    for (uint32_t i = 0; i <= most; i++)
        multiples[i] = (uint16_t)(i * factor);
    Number product = lower_look_up(l, multiples, most + 1, a.low, number_size(a));
    Inst *low = ir_inst(f, product.low);
    if (low->flags & INST_MULTIPLE) // an earlier one, where less may be known
        return product;
    Facts facts = facts_between(0, 255);
    if (most * factor < 256)
        facts = facts_between(ir_facts(f, a.low).min * factor, most * factor);
    facts.zeros = (uint8_t)((factor & -factor) - 1);
    low->facts = facts_tighten(facts);
    low->flags |= INST_MULTIPLE;
    low->factor = factor;
    return product;
}

static bool suits_multiples(Lowerer *l, Number a, uint32_t factor, uint32_t most) {
    const Function *f = l->f;
    const Cycles *cycles = &f->cpu->cycles;
    uint32_t size = number_size(a), steps = number_scale_steps(factor, size);
    bool cancels_shift = size == 1 && !steps && ir_inst(f, a.low)->op == OP_SHR;
    if (cancels_shift || most >= LONGEST_MULTIPLES || most * factor < 256 * (size - 1) ||
        factor % 256 == 0 || number_constant(f, a) >= 0)
        return false;
    uint32_t shifts = 31 - (uint32_t)__builtin_clz(factor);
    uint32_t sum = size == 1 ? cycles->add + 1U : 2U * (cycles->add + cycles->load);
    float saved = (float)(size * shifts * cycles->shift + steps * sum) -
                  (float)(size == 1 ? cycles->look_up + cycles->move : 2 * cycles->look_up);
    return lower_pays(l, saved, size * (most + 1)) && flow_settle(l);
}

Number lower_scaled(Lowerer *l, Number a, uint32_t factor, uint32_t most) {
    Function *f = l->f;
    most = number_max(f, a) < most ? number_max(f, a) : most;
    // The rows beside a row are a constant away from it.
    Value rest;
    unsigned term;
    if (!a.high && factor > 1 && ir_has_constant(f, a.low, OP_ADD, &rest, &term)) {
        uint32_t rest_most = ir_facts(f, rest).max;
        if (term > most && most + 256 - term < rest_most)
            rest_most = most + 256 - term;
        if (rest_most < LONGEST_MULTIPLES || !number_scale_steps(factor, 1))
            return number_plus(f, lower_scaled(l, (Number){rest, 0}, factor, rest_most),
                               (int32_t)(term * factor));
    }
    Number product = suits_multiples(l, a, factor, most) ? look_up_multiple(l, a, factor, most)
                                                         : number_scale(f, a, factor);
    if (a.high && factor > 1 && factor < 256 && number_fits_byte(f, a))
        l->multiples[l->multiple_count++ % REMEMBERED_MULTIPLES] =
            (Multiple){product, a.low, factor, f->builder->block};
    return product;
}

// By a variable

// With m the mean of a and b, rounded down, ab is m * m - (m - b) * (m - b), plus b if a + b is
// odd.
static Number multiply_by_squares(Lowerer *l, Value a, Value b, uint32_t size) {
    Function *f = l->f;
    uint16_t squares[SQUARES];
    for (uint32_t i = 0; i < SQUARES; i++)
        squares[i] = (uint16_t)(i * i);
    uint32_t slot = slots_add(l, size);
    Label odd = {0}, even = {0};
    Value mean = number_mean(f, a, b);
    Number square = lower_look_up(l, squares, SQUARES, mean, size);
    slots_set(l, slot, square);
    flow_branch(l, (Test){OP_CARRY_SET, .carry = mean}, &odd, &even);
    flow_arrive(l, &odd);
    flow_settle(l);
    slots_set(l, slot,
              number_binary(f, OP_ADD, square, number_resize(f, (Number){b, 0}, size, false)));
    flow_arrive(l, &even);
    flow_settle(l);
    l->slots.count = slot;
    Number product = slots_get(l, slot, size);
    // The low bytes of the squares repeat, so there the sign of the difference does not matter.
    Value distance = size == 1 ? ir_binary(f, OP_SUB, mean, b) : lower_distance(l, mean, b);
    return number_binary(f, OP_SUB, product, lower_look_up(l, squares, SQUARES, distance, size));
}

// Whether to work out `count` products of bytes on the spot, with squares of `size` bytes.
static bool suits_squares(Lowerer *l, uint32_t count, uint32_t size) {
    const Processor *cpu = l->f->cpu;
    return lower_pays(
        l, (float)count * (float)(cpu->cycles.multiply - cpu->cycles.multiply_by_squares),
        size * (SQUARES + count * cpu->sizes.multiply_by_squares));
}

static Number multiply_bytes(Lowerer *l, Value a, Value b, uint32_t size) {
    if (suits_squares(l, 1, size)) // the later one is used once, and need not be kept
        return multiply_by_squares(l, a > b ? a : b, a > b ? b : a, size);
    return call_helper(l, size == 1 ? HELPER_MULTIPLY_8 : HELPER_MULTIPLY_8_WIDE, (Number){a, 0},
                       (Number){b, 0});
}

static Number multiply_words(Lowerer *l, Number a, Number b) {
    Function *f = l->f;
    bool is_narrow = number_fits_byte(f, b);
    if (!suits_squares(l, 3 - is_narrow, 2))
        return is_narrow ? call_helper(l, HELPER_MULTIPLY_16_BY_8, a, number_low(b))
                         : call_helper(l, HELPER_MULTIPLY_16, a, b);
    Value high = multiply_by_squares(l, a.high, b.low, 1).low;
    if (!is_narrow)
        high = ir_binary(f, OP_ADD, high, multiply_by_squares(l, a.low, b.high, 1).low);
    Number product = multiply_by_squares(l, a.low, b.low, 2);
    return (Number){product.low, ir_binary(f, OP_ADD, product.high, high)};
}

static bool is_widened(const Function *f, Number a) {
    return number_fits_byte(f, a) || ir_inst(f, ir_root(f, a.high))->op == OP_SIGN ||
           ir_constant(f, a.high) == 255;
}

static Number multiply_variables(Lowerer *l, Number a, Number b) {
    Function *f = l->f;
    if (!a.high || (uint64_t)number_max(f, a) * number_max(f, b) < 256)
        return number_resize(f, multiply_bytes(l, a.low, b.low, 1), number_size(a), false);
    if (!is_widened(f, a) || !is_widened(f, b))
        return multiply_words(l, a, b);
    // A high byte of 255 stands for -256, which takes the other factor off the product's.
    Number product = multiply_bytes(l, a.low, b.low, 2), high = {product.high, 0};
    high = subtract_if_negative(l, high, number_sign(f, a), high, number_low(b));
    high = subtract_if_negative(l, high, number_sign(f, b), high, number_low(a));
    return (Number){product.low, high.low};
}

// A constant that takes more additions than this is multiplied like a variable.
static uint32_t most_additions(const Lowerer *l) {
    const Cycles *cycles = &l->f->cpu->cycles;
    uint32_t for_each_byte = cycles->add + cycles->load + 2U * cycles->shift;
    return l->plan->goal == GOAL_SIZE ? 1 : cycles->multiply / (2 * for_each_byte);
}

Number lower_product(Lowerer *l, Number a, Number b) {
    Function *f = l->f;
    if (number_constant(f, a) >= 0 && number_constant(f, b) < 0)
        return lower_product(l, b, a);
    int32_t factor = number_constant(f, b);
    if (factor >= 0 && (number_scale_steps((uint32_t)factor, number_size(a)) <= most_additions(l) ||
                        number_constant(f, a) >= 0))
        return lower_scaled(l, a, (uint32_t)factor, UINT32_MAX);
    // The smaller goes second: a routine stops when the bits of that run out.
    return number_max(f, a) < number_max(f, b) ? multiply_variables(l, b, a)
                                               : multiply_variables(l, a, b);
}
