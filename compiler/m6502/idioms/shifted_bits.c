// shifted_bits.c: a test of the bit that a shift is about to drop becomes a test of its carry.
// If both arms of the branch start with that shift, it moves in front of the branch.
#include "compiler/m6502/idioms/idioms.h"

enum { WINDOW = 8 };

static bool drops_bit(const Function *f, const Inst *inst, Value of, bool top) {
    bool shifts = inst->op == (top ? OP_ROL : OP_ROR) ||
                  (inst->op == (top ? OP_SHL : OP_SHR) && inst->number == 1);
    return shifts && !(inst->flags & INST_GIVES_CARRY) && ir_root(f, inst->in[0]) == ir_root(f, of);
}

// The shift among a block's first instructions, if it needs nothing from that block.
static Value shift_at_start(const Function *f, BlockId block, Value of, bool top) {
    Value value = ir_block(f, block)->first;
    for (int seen = 0; value && seen < WINDOW; seen++, value = ir_inst(f, value)->next) {
        if (!drops_bit(f, ir_inst(f, value), of, top))
            continue;
        for (Value link = value; link; link = ir_inst(f, link)->carry)
            if (ir_inst(f, link)->in[1] || ir_inst(f, ir_inst(f, link)->in[0])->block == block)
                return 0;
        return ir_block(f, block)->edge_count == 1 ? value : 0;
    }
    return 0;
}

static bool chains_alike(const Function *f, Value a, Value b) {
    for (; a && b; a = ir_inst(f, a)->carry, b = ir_inst(f, b)->carry)
        if (!ir_alike(f, ir_inst(f, a), ir_inst(f, b)))
            return false;
    return a == b;
}

static void merge_before(Function *f, Value test, Value kept, Value twin) {
    if (!kept)
        return;
    merge_before(f, test, ir_inst(f, kept)->carry, ir_inst(f, twin)->carry);
    ir_unlink(f, kept);
    ir_insert(f, kept, ir_inst(f, test)->block, ir_inst(f, test)->previous);
    ir_inst(f, kept)->carry_out = CARRY_UNKNOWN;
    ir_inst(f, kept)->root = kept;
    ir_replace(f, twin, kept);
}

static Value find_shift(Function *f, const Block *block, Value of, bool top) {
    Value value = ir_inst(f, block->last)->previous;
    for (int seen = 0; value && seen < WINDOW; seen++, value = ir_inst(f, value)->previous) {
        if (drops_bit(f, ir_inst(f, value), of, top))
            return value;
        if (!op_keeps_carry(ir_inst(f, value)->op))
            break;
    }
    Value kept = shift_at_start(f, block->next[0], of, top);
    Value twin = shift_at_start(f, block->next[1], of, top);
    if (!kept || !chains_alike(f, kept, twin))
        return 0;
    merge_before(f, block->last, kept, twin);
    return kept;
}

static void swap_successors(Function *f, Block *block) {
    Block old = *block;
    for (uint32_t side = 0; side < 2; side++) {
        block->next[side] = old.next[!side];
        block->entry[side] = old.entry[!side];
        f->edges.items[ir_block(f, block->next[side])->first_edge + block->entry[side]].side = side;
    }
}

void m6502_test_shifted_bits(Function *f) {
    for (BlockId id = 1; id < f->blocks.count; id++) {
        Block *block = ir_block(f, id);
        const Inst *test = ir_inst(f, block->last);
        const Inst *masked = ir_inst(f, test->in[0]);
        bool top = test->op == OP_AT_LEAST && !test->carry && ir_constant(f, test->in[1]) == 128;
        if (!top && !(test->op == OP_EQUAL && ir_constant(f, test->in[1]) == 0 &&
                      masked->op == OP_AND && ir_constant(f, masked->in[1]) == 1))
            continue;
        Value shift = find_shift(f, block, top ? test->in[0] : masked->in[0], top);
        if (!shift)
            continue;
        ir_test_carry(f, block->last, shift);
        if (!top)
            swap_successors(f, block);
    }
}
