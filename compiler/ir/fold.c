// fold.c: the algebra of bytes: each operation is simplified before it is emitted.
#include "compiler/ir/builder.h"

static Value emit(Function *f, Op op, Value a, Value b, unsigned number) {
    return ir_chain(f, &(Inst){.op = (uint8_t)op, .in = {a, b}, .number = (int32_t)number}, 1);
}

bool ir_has_constant(const Function *f, Value value, Op op, Value *rest, unsigned *constant) {
    const Inst *inst = ir_inst(f, value);
    if (inst->op != op || inst->carry || inst->flags & INST_NAMED || !f->builder->optimizes)
        return false;
    int number = op == OP_SHL || op == OP_SHR ? inst->number : ir_constant(f, inst->in[1]);
    *rest = inst->in[0];
    *constant = (unsigned)number;
    return number >= 0;
}

static unsigned compute(Op op, unsigned a, unsigned b) {
    return op == OP_ADD ? a + b : op == OP_AND ? a & b : op == OP_OR ? a | b : a ^ b;
}

// The bits of `a` in `mask`, and any others, from less work if the rest needed some.
static Value only_bits(Function *f, Value a, unsigned mask) {
    Inst inst = *ir_inst(f, a);
    if (inst.flags & INST_NAMED || !f->builder->optimizes)
        return a;
    if (inst.op == OP_ROR && mask < 128)
        return ir_shift(f, OP_SHR, only_bits(f, inst.in[0], mask << 1), 1);
    for (int i = 0; inst.op == OP_OR && i < 2; i++)
        if (!(mask & ~ir_facts(f, inst.in[!i]).zeros))
            return only_bits(f, inst.in[i], mask);
    return a;
}

static Value with_constant(Function *f, Op op, Value a, unsigned constant) {
    constant &= 255;
    Value rest;
    unsigned inner;
    if (ir_constant(f, a) >= 0)
        return ir_const(f, compute(op, (unsigned)ir_constant(f, a), constant));
    if (op == OP_ADD && !constant)
        return a;
    if (ir_has_constant(f, a, op, &rest, &inner))
        return with_constant(f, op, rest, compute(op, inner, constant));
    a = op == OP_AND ? only_bits(f, a, constant) : a;
    const Inst *inst = ir_inst(f, a);
    if (op == OP_ADD && inst->op == OP_SUB && !inst->carry && !(inst->flags & INST_NAMED) &&
        ir_constant(f, inst->in[0]) >= 0) {
        rest = inst->in[1];
        return ir_binary(f, OP_SUB, with_constant(f, op, inst->in[0], constant), rest);
    }
    Facts facts = ir_facts(f, a);
    bool is_unchanged = op == OP_AND  ? (constant | facts.zeros) == 255
                        : op == OP_OR ? !(constant & ~facts.ones)
                                      : !constant;
    return is_unchanged ? a : emit(f, op, a, ir_const(f, constant), 0);
}

Value ir_binary(Function *f, Op op, Value a, Value b) {
    int left = ir_constant(f, a), right = ir_constant(f, b);
    if (right >= 0)
        return op == OP_SUB ? with_constant(f, OP_ADD, a, (unsigned)-right)
                            : with_constant(f, op, a, (unsigned)right);
    if (left >= 0 && op != OP_SUB)
        return with_constant(f, op, b, (unsigned)left);
    if (ir_root(f, a) == ir_root(f, b))
        return op == OP_ADD                  ? ir_shift(f, OP_SHL, a, 1)
               : op == OP_AND || op == OP_OR ? a
                                             : ir_const(f, 0);
    // Constants go outside, where they merge or become part of an address.
    Value rest;
    unsigned inner;
    if (op <= OP_SUB && ir_has_constant(f, a, OP_ADD, &rest, &inner))
        return with_constant(f, OP_ADD, ir_binary(f, op, rest, b), inner);
    if (op <= OP_SUB && ir_has_constant(f, b, OP_ADD, &rest, &inner))
        return with_constant(f, OP_ADD, ir_binary(f, op, a, rest), op == OP_ADD ? inner : -inner);
    Facts of_a = ir_facts(f, a), of_b = ir_facts(f, b);
    if (op == OP_SUB && left >= 0 && (left | of_b.zeros) == 255)
        return with_constant(f, OP_XOR, b, (unsigned)left);
    if (op == OP_ADD && (of_a.zeros | of_b.zeros) == 255)
        op = OP_OR;
    return emit(f, op, a, b, 0);
}

Value ir_shift(Function *f, Op op, Value a, unsigned count) {
    Value rest;
    unsigned inner;
    if (count == 0 || count > 7)
        return count ? ir_const(f, 0) : a;
    if (ir_has_constant(f, a, op, &rest, &inner))
        return ir_shift(f, op, rest, inner + count);
    Op opposite = op == OP_SHL ? OP_SHR : OP_SHL;
    if (ir_has_constant(f, a, opposite, &rest, &inner)) {
        Value moved = count > inner ? ir_shift(f, op, rest, count - inner)
                                    : ir_shift(f, opposite, rest, inner - count);
        unsigned kept = op == OP_SHL ? 255U >> inner << count : (255U << inner & 255) >> count;
        return with_constant(f, OP_AND, moved, kept);
    }

    if (op == OP_SHL && ir_has_constant(f, a, OP_ADD, &rest, &inner))
        return with_constant(f, OP_ADD, ir_shift(f, op, rest, count), inner << count);
    return emit(f, op, a, 0, count);
}

Value ir_sign(Function *f, Value a) {
    Facts facts = ir_facts(f, a);
    if (facts.max < 128 || facts.min >= 128)
        return ir_const(f, facts.max < 128 ? 0 : 255);
    return ir_inst(f, a)->op == OP_SIGN ? a : emit(f, OP_SIGN, a, 0, 0);
}

static Test equal_to_constant(Function *f, Value a, unsigned constant) {
    Value rest;
    unsigned inner, possible = (uint8_t)~ir_facts(f, a).zeros;
    if (constant && constant == possible && !(constant & (constant - 1)))
        return test_not(equal_to_constant(f, a, 0));
    if (ir_has_constant(f, a, OP_XOR, &rest, &inner))
        return ir_equal(f, rest, ir_const(f, constant ^ inner));
    const Inst *inst = ir_inst(f, a);
    if (!constant && inst->op == OP_AND && ir_constant(f, inst->in[1]) == 128) {
        rest = inst->in[0];
        return test_not((Test){OP_AT_LEAST, rest, .b = ir_const(f, 128)});
    }
    return (Test){OP_EQUAL, a, .b = ir_const(f, constant)};
}

Test ir_equal(Function *f, Value a, Value b) {
    Facts of_a = ir_facts(f, a), of_b = ir_facts(f, b);
    if (of_a.max < of_b.min || of_b.max < of_a.min || of_a.ones & of_b.zeros ||
        of_a.zeros & of_b.ones)
        return test_known(false);
    if (ir_root(f, a) == ir_root(f, b) || (of_a.min == of_a.max && of_b.min == of_b.max))
        return test_known(true);
    if (of_b.min == of_b.max)
        return equal_to_constant(f, a, of_b.min);
    if (of_a.min == of_a.max)
        return equal_to_constant(f, b, of_a.min);
    return (Test){OP_EQUAL, a, .b = b};
}

int ir_offset(const Function *f, Value from, Value to) {
    unsigned first = ir_take_term(f, &from), last = ir_take_term(f, &to);
    bool is_known = f->builder->optimizes && ir_root(f, from) == ir_root(f, to);
    return is_known ? (int)((last - first) & 255) : -1;
}

Test ir_at_least(Function *f, Value a, Value b) {
    Facts of_a = ir_facts(f, a), of_b = ir_facts(f, b);
    if (of_a.min >= of_b.max || ir_root(f, a) == ir_root(f, b))
        return test_known(true);
    if (of_a.max < of_b.min)
        return test_known(false);
    if (ir_constant(f, a) >= 0)
        return test_not(ir_at_least(f, b, ir_const(f, of_a.min + 1U)));
    int offset = ir_offset(f, b, a);
    if (offset > 0) // unless the sum has wrapped
        return test_not(ir_at_least(f, b, ir_const(f, 256U - (unsigned)offset)));
    Value rest;
    unsigned inner;
    if (ir_constant(f, b) == 1)
        return test_not(equal_to_constant(f, a, 0));
    if (ir_constant(f, b) == 128 && ir_has_constant(f, a, OP_XOR, &rest, &inner) && inner == 128)
        return test_not(ir_at_least(f, rest, b));
    return (Test){OP_AT_LEAST, a, .b = b};
}
