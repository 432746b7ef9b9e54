// ir.c: editing and comparing instructions.
#include "compiler/ir/ir.h"

Value ir_add(Function *f, Inst inst) {
    Value value = f->insts.count;
    inst.root = inst.root ? inst.root : value;
    VECTOR_PUSH(f->arena, f->insts, inst);
    return value;
}

void ir_insert(Function *f, Value value, BlockId block, Value after) {
    Inst *inst = ir_inst(f, value);
    Value *forward = after ? &ir_inst(f, after)->next : &ir_block(f, block)->first;
    inst->block = block;
    inst->previous = after;
    inst->next = *forward;
    *(inst->next ? &ir_inst(f, inst->next)->previous : &ir_block(f, block)->last) = value;
    *forward = value;
}

void ir_unlink(Function *f, Value value) {
    const Inst *inst = ir_inst(f, value);
    Block *block = ir_block(f, inst->block);
    *(inst->previous ? &ir_inst(f, inst->previous)->next : &block->first) = inst->next;
    *(inst->next ? &ir_inst(f, inst->next)->previous : &block->last) = inst->previous;
}

void ir_replace(Function *f, Value value, Value by) {
    ir_unlink(f, value);
    Inst *inst = ir_inst(f, value);
    inst->op = OP_ALIAS;
    inst->in[0] = by;
}

void ir_test_carry(Function *f, Value test, Value giver) {
    Inst *inst = ir_inst(f, test);
    inst->op = OP_CARRY_SET;
    inst->in[0] = inst->in[1] = 0;
    inst->carry = giver;
    ir_inst(f, giver)->flags |= INST_GIVES_CARRY;
}

Value ir_follow_aliases(const Function *f, Value value) {
    Value found = value;
    while (ir_inst(f, found)->op == OP_ALIAS)
        found = ir_inst(f, found)->in[0];
    while (value != found) {
        Value next = ir_inst(f, value)->in[0];
        ir_inst(f, value)->in[0] = found;
        value = next;
    }
    return found;
}

bool ir_alike(const Function *f, const Inst *a, const Inst *b) {
    if (a->op != b->op || a->number != b->number || a->object != b->object || a->cell != b->cell)
        return false;
    for (int i = 0; i < IN_COUNT; i++)
        if (ir_root(f, a->in[i]) != ir_root(f, b->in[i]))
            return false;
    return true;
}

static bool same_base(const Function *f, const Inst *a, const Inst *b) {
    return a->object == b->object && a->in[IN_POINTER_HIGH] == b->in[IN_POINTER_HIGH] &&
           ir_root(f, a->in[IN_INDEX]) == ir_root(f, b->in[IN_INDEX]);
}

bool ir_same_address(const Function *f, const Inst *a, const Inst *b) {
    return same_base(f, a, b) && a->number == b->number;
}

unsigned ir_take_term(const Function *f, Value *value) {
    const Inst *inst = ir_inst(f, *value);
    int term = inst->op == OP_ADD && !inst->carry ? ir_constant(f, inst->in[1]) : -1;
    *value = term < 0 ? *value : inst->in[0];
    return term < 0 ? 0 : (unsigned)term;
}

// An index as a root, or 0 for none, plus a constant.
static Value split_index(const Function *f, const Inst *access, int *term) {
    Value index = ir_resolve(f, access->in[IN_INDEX]);
    *term = ir_constant(f, index);
    if (*term >= 0)
        return 0;
    *term = (int)ir_take_term(f, &index);
    return ir_root(f, index);
}

// Whether they go through one pointer, with indexes that are a constant apart.
static bool are_apart(const Function *f, const Inst *a, const Inst *b) {
    int first, second;
    return a->in[IN_POINTER_HIGH] == b->in[IN_POINTER_HIGH] && ir_has_pointer(a) &&
           split_index(f, a, &first) == split_index(f, b, &second) && first != second;
}

bool ir_may_overlap(const Function *f, const Inst *a, const Inst *b) {
    if ((a->flags | b->flags) & INST_READ_ONLY)
        return false;
    if (same_base(f, a, b))
        return a->number == b->number;
    if (are_apart(f, a, b))
        return false;
    if (!a->object || !b->object)
        return a->flags & b->flags & INST_ADDRESSED;
    return a->object == b->object && a->first <= b->last && b->first <= a->last;
}
