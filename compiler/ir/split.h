// split.h: arithmetic on the language's integers, split into bytes and carries as it is built.
// A byte that nothing needs is then dead code, and one that is known folds away.
#pragma once
#include "compiler/ir/builder.h"

// One byte if `high` is 0. The operands of an operation have the same width.
typedef struct {
    Value low, high;
} Number;

Number number_const(Function *f, int32_t value, uint32_t size);
// Its unsigned value, or -1 if that is not constant.
int32_t number_constant(const Function *f, Number a);
uint32_t number_max(const Function *f, Number a);
bool number_may_be_negative(const Function *f, Number a);
Number number_resize(Function *f, Number a, uint32_t size, bool is_signed);

static inline uint32_t number_size(Number a) {
    return a.high ? 2 : 1;
}

static inline Value number_top(Number a) {
    return a.high ? a.high : a.low;
}

static inline Number number_low(Number a) {
    return (Number){a.low, 0};
}

static inline bool number_fits_byte(const Function *f, Number a) {
    return !a.high || ir_facts(f, a.high).max == 0;
}

// Whether it is a signed byte that has been widened.
static inline bool number_is_extended(const Function *f, Number a) {
    const Inst *high = ir_inst(f, a.high);
    return high->op == OP_SIGN && ir_root(f, high->in[0]) == ir_root(f, a.low);
}

// Whether it is the sum or difference, as `op` says, of two bytes that were widened with zeros.
static inline bool number_is_of_bytes(const Function *f, Number a, Op op) {
    const Inst *high = ir_inst(f, a.high), *low = ir_inst(f, a.low);
    return high->op == op && high->carry == a.low && low->op == op && !low->carry &&
           ir_constant(f, high->in[0]) == 0 && ir_constant(f, high->in[1]) == 0;
}

// A value with the sign of `a`, which for a widened byte is that byte.
static inline Value number_sign(const Function *f, Number a) {
    const Inst *top = ir_inst(f, number_top(a));
    return top->op == OP_SIGN ? top->in[0] : number_top(a);
}

// Emits `first` and then `second`, which takes its carry. They become `low` and `high`.
Number number_pair(Function *f, Inst first, Inst second);
// `op` is OP_ADD, OP_SUB or a logic operation.
Number number_binary(Function *f, Op op, Number a, Number b);
Number number_plus(Function *f, Number a, int32_t constant);
Number number_negate(Function *f, Number a);
Number number_shift_left(Function *f, Number a, uint32_t count);
Number number_shift_right(Function *f, Number a, uint32_t count, bool is_signed);
// Half the sum of two bytes, which leaves as its carry whether that was odd.
Value number_mean(Function *f, Value a, Value b);
// The additions that number_scale needs for `factor`.
uint32_t number_scale_steps(uint32_t factor, uint32_t size);
Number number_scale(Function *f, Number a, uint32_t factor);
// Divides a byte by a constant; the quotient is `low` and the remainder `high`.
Number number_divide_byte(Function *f, Value a, unsigned divisor);
// Branch on the result at once: it may rest on a carry.
Test number_at_least(Function *f, Number a, Number b, bool is_signed);
