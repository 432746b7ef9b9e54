// clean.c: removes phis that choose nothing, and all that no effect depends on.
#include "compiler/ir/ir.h"

// A phi can turn out redundant only after one that stands later; more rounds find very few.
enum { PHI_ROUNDS = 3 };

static bool simplify_phi(Function *f, Value phi) {
    Inst *inst = ir_inst(f, phi);
    Value only = 0;
    bool varies = false, is_in_cell = inst->cell;
    for (uint32_t i = 0; i < ir_block(f, inst->block)->edge_count; i++) {
        Value argument = ir_resolve(f, *ir_argument(f, phi, i));
        if (argument == phi)
            continue;
        varies |= !argument || (only && argument != only);
        is_in_cell &= !argument || ir_inst(f, argument)->op == OP_FETCH;
        only = argument;
    }
    if (only && !varies) {
        ir_replace(f, phi, only);
    } else if (is_in_cell) {
        Value after = phi;
        while (ir_inst(f, ir_inst(f, after)->next)->op == OP_PHI)
            after = ir_inst(f, after)->next;
        inst->op = OP_FETCH;
        inst->number = 0;
        if (after != phi) {
            ir_unlink(f, phi);
            ir_insert(f, phi, inst->block, after);
        }
    }
    return inst->op != OP_PHI;
}

static bool simplify_phis(Function *f) {
    bool changed = false;
    for (BlockId block = 1; block < f->blocks.count; block++) {
        for (Value value = ir_block(f, block)->first, next; ir_inst(f, value)->op == OP_PHI;
             value = next) {
            next = ir_inst(f, value)->next;
            changed |= simplify_phi(f, value);
        }
    }
    return changed;
}

static bool has_effect(const Function *f, const Inst *inst) {
    if (inst->op == OP_SYNC)
        return ir_inst(f, ir_resolve(f, inst->in[0]))->op != OP_FETCH;
    return !op_has_value(inst->op) || inst->flags & INST_SHARED;
}

typedef struct {
    Function *f;
    Value *stack;
    uint32_t count;
} Marker;

static inline void mark(Marker *m, Value *use) {
    if (!*use)
        return;
    *use = ir_resolve(m->f, *use);
    Inst *inst = ir_inst(m->f, *use);
    if (!(inst->flags & INST_LIVE))
        m->stack[m->count++] = *use;
    inst->flags |= INST_LIVE;
}

static void mark_operands(Marker *m, Value value) {
    Function *f = m->f;
    Inst *inst = ir_inst(f, value);
    for (int i = 0; i < IN_COUNT; i++)
        mark(m, &inst->in[i]);
    mark(m, &inst->carry);
    if (inst->carry)
        ir_inst(f, inst->carry)->flags |= INST_GIVES_CARRY;
    for (uint32_t i = 0; inst->op == OP_PHI && i < ir_block(f, inst->block)->edge_count; i++)
        mark(m, ir_argument(f, value, i));
}

void ir_clean(Function *f) {
    for (int round = 0; round < PHI_ROUNDS && simplify_phis(f); round++) {
    }
    for (Value value = 1; value < f->insts.count; value++) {
        Inst *inst = ir_inst(f, value);
        inst->flags &= (uint16_t) ~(INST_LIVE | INST_GIVES_CARRY);
        if (ir_inst(f, inst->root)->op == OP_ALIAS)
            inst->root = ir_root(f, ir_resolve(f, inst->root));
    }
    ArenaMark arena_start = arena_mark(f->arena);
    Marker m = {f, arena_take(f->arena, sizeof(Value) * f->insts.count), 0};
    for (BlockId block = 1; block < f->blocks.count; block++)
        FOR_EACH_INSTRUCTION (value, f, block)
            if (has_effect(f, ir_inst(f, value)))
                mark(&m, &(Value){value});
    while (m.count)
        mark_operands(&m, m.stack[--m.count]);
    arena_release(f->arena, arena_start);
    for (BlockId block = 1; block < f->blocks.count; block++)
        FOR_EACH_INSTRUCTION (value, f, block)
            if (!(ir_inst(f, value)->flags & INST_LIVE))
                ir_unlink(f, value);
}
