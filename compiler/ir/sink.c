// sink.c: what only one arm of a branch needs is computed in that arm. Likewise a `for` loop's
// variable is given its counter only where memory needs it.
#include "compiler/ir/ir.h"

enum { SEVERAL = INT32_MAX, FURTHEST = 3 };

static void note_use(BlockId *used_in, Value value, BlockId block) {
    used_in[value] = used_in[value] && used_in[value] != block ? SEVERAL : block;
}

static void note_operands(const Function *f, BlockId *used_in, Value value) {
    const Inst *inst = ir_inst(f, value);
    for (int i = 0; i < IN_COUNT; i++)
        note_use(used_in, inst->in[i], inst->block);
}

static void note_arguments(const Function *f, BlockId *used_in, BlockId block) {
    for (Value phi = ir_block(f, block)->first; ir_inst(f, phi)->op == OP_PHI;
         phi = ir_inst(f, phi)->next)
        for (uint32_t i = 0; i < ir_block(f, block)->edge_count; i++)
            note_use(used_in, *ir_argument(f, phi, i), ir_edge(f, block, i).from);
}

static void move_to_start(Function *f, Value value, BlockId block) {
    Value after = 0;
    for (Value at = ir_block(f, block)->first; ir_inst(f, at)->op == OP_PHI;
         at = ir_inst(f, at)->next)
        after = at;
    ir_unlink(f, value);
    ir_insert(f, value, block, after);
}

// Whether the only way to `to` is from `from`, through a few blocks that change no memory.
static bool leads_quietly(const Function *f, const bool *is_quiet, BlockId from, BlockId to) {
    for (int steps = 0; steps < FURTHEST && ir_block(f, to)->edge_count == 1; steps++) {
        to = ir_edge(f, to, 0).from;
        if (to == from || !is_quiet[to])
            return to == from;
    }
    return false;
}

static bool can_sink(const Function *f, const Inst *inst, BlockId to, const bool *is_quiet) {
    const Block *block = ir_block(f, inst->block);
    if (inst->flags & INST_FOLLOWS)
        return to && to != SEVERAL && ir_block(f, to)->frequency < block->frequency;
    bool is_pure = op_is_arithmetic(inst->op) || inst->op == OP_LOAD;
    return is_pure && is_quiet[inst->block] && !inst->carry && block->next[1] &&
           !(inst->flags & (INST_GIVES_CARRY | INST_SHARED)) && to > inst->block && to != SEVERAL &&
           leads_quietly(f, is_quiet, inst->block, to);
}

// Backwards, so that a value's users have already moved.
static void sink_from(Function *f, BlockId *used_in, bool *is_quiet, BlockId id) {
    is_quiet[id] = true;
    for (Value value = ir_block(f, id)->last, previous; value; value = previous) {
        const Inst *inst = ir_inst(f, value);
        previous = inst->previous;
        if (can_sink(f, inst, used_in[value], is_quiet))
            move_to_start(f, value, used_in[value]);
        // Past a new state of a cell, an operand's old one would need a copy.
        is_quiet[id] &= (inst->op < OP_STORE || inst->op > OP_ASM) && inst->op != OP_COPY;
        note_operands(f, used_in, value);
    }
}

void ir_sink(Function *f) {
    ArenaMark mark = arena_mark(f->arena);
    BlockId *used_in = ARENA_ARRAY(f->arena, BlockId, f->insts.count);
    bool *is_quiet = ARENA_ARRAY(f->arena, bool, f->blocks.count);
    for (BlockId block = 1; block < f->blocks.count; block++)
        note_arguments(f, used_in, block);
    for (BlockId block = f->blocks.count - 1; block; block--)
        sink_from(f, used_in, is_quiet, block);
    arena_release(f->arena, mark);
}
