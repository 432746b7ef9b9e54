// differences.c: where each arm of a comparison takes the smaller byte from the larger, one
// subtraction does both and the comparison too. Its carry decides, and one arm negates it.
#include "compiler/m6502/idioms/idioms.h"

enum { WINDOW = 8 };

// `a` less `b` among the first instructions of an arm, or 0.
static Value find_difference(const Function *f, BlockId arm, Value a, Value b) {
    Value value = ir_block(f, arm)->edge_count == 1 ? ir_block(f, arm)->first : 0;
    for (int seen = 0; value && seen < WINDOW; seen++, value = ir_inst(f, value)->next) {
        const Inst *inst = ir_inst(f, value);
        if (inst->op == OP_CALL || inst->op == OP_ASM)
            break;
        if (ir_alike(f, inst, &(Inst){OP_SUB, .in = {a, b}}) && !inst->carry &&
            !(inst->flags & INST_GIVES_CARRY))
            return value;
    }
    return 0;
}

static Value add_before(Function *f, Value next, Op op, Value a, Value b) {
    Inst place = *ir_inst(f, next);
    Value value =
        ir_add(f, (Inst){(uint8_t)op, .facts = {0, 255}, .in = {a, b}, .origin = place.origin});
    ir_insert(f, value, place.block, place.previous);
    return value;
}

static void share_difference(Function *f, const Block *block) {
    Value a = ir_inst(f, block->last)->in[0], b = ir_inst(f, block->last)->in[1];
    Value forward = find_difference(f, block->next[0], a, b);
    Value backward = forward ? find_difference(f, block->next[1], b, a) : 0;
    if (!backward)
        return;
    Value difference = add_before(f, block->last, OP_SUB, a, b);
    ir_test_carry(f, block->last, difference);
    ir_replace(f, forward, difference);
    Value complement = add_before(f, backward, OP_XOR, difference, ir_const(f, 255));
    Value negated = add_before(f, backward, OP_ADD, complement, ir_const(f, 1));
    ir_inst(f, negated)->carry_out = CARRY_CLEAR; // the difference is not 0 there
    ir_replace(f, backward, negated);
}

void m6502_share_differences(Function *f) {
    for (BlockId id = 1; id < f->blocks.count; id++) {
        const Inst *test = ir_inst(f, ir_block(f, id)->last);
        if (test->op == OP_AT_LEAST && !test->carry && ir_constant(f, test->in[1]) < 0)
            share_difference(f, ir_block(f, id));
    }
}
