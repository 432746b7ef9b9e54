// cells.c: small variables that nothing can reach behind the routine's back, kept as SSA values.
#include "compiler/ir/lower/lower.h"

// Each call, branch and loop does some work for every cell, so a routine has only so many.
enum { MOST_CELLS = 192 };

static bool suits_cells(const Lowerer *l, const Object *object) {
    const Plan *plan = l->plan;
    return (object->kind == OBJECT_VARIABLE || object->kind == OBJECT_FRAME) && object->symbol &&
           object->size <= LARGEST_IN_VALUES && l->f->cells.count <= MOST_CELLS &&
           !(plan->symbols[object->symbol].flags & (SYMBOL_ADDRESSED | SYMBOL_SHARED)) &&
           !layout_has_array(plan, plan_symbol(plan, object->symbol)->type);
}

// In a loop, a call that stands before a cell's first mention also runs after it.
static void clobber_at_past_calls(Lowerer *l, CellId cell) {
    SymbolId global = cell_global(l, cell);
    for (uint32_t i = 0; global && i < l->calls.count; i++) {
        PastCall call = l->calls.items[i];
        if (!call.end || !plan_has(l->plan, call.effects->writes, global))
            continue;
        Inst end = *ir_inst(l->f, call.end);
        Value clobber = ir_add(l->f, (Inst){OP_CLOBBER, .cell = cell, .origin = end.origin});
        ir_insert(l->f, clobber, end.block, call.end);
    }
}

CellId cells_of(Lowerer *l, ObjectId id) {
    if (!l->makes_cells || !id)
        return 0;
    CellGroup **bucket = &l->groups[id % CELL_BUCKETS];
    for (const CellGroup *group = *bucket; group; group = group->next)
        if (group->object == id)
            return group->first;
    Function *f = l->f;
    const Object *object = unit_object(l->unit, id);
    CellGroup group = {id, suits_cells(l, object) ? f->cells.count : 0, *bucket};
    *bucket = arena_copy(f->arena, &group, sizeof group);
    for (uint32_t offset = 0; group.first && offset < object->size; offset++) {
        VECTOR_PUSH(f->arena, f->cells, (Cell){id, offset});
        VECTOR_PUSH(f->arena, l->states, 0);
        VECTOR_PUSH(f->arena, l->clobbered_in, 0);
        clobber_at_past_calls(l, group.first + offset);
    }
    return group.first;
}

Value cell_read(Lowerer *l, CellId cell) {
    l->clobbered_in.items[cell] = 0;
    if (!l->states.items[cell])
        l->states.items[cell] = ir_emit(l->f, (Inst){OP_FETCH, .cell = cell});
    Value state = l->states.items[cell], root = ir_root(l->f, state);
    const Inst *inst = ir_inst(l->f, state);
    if (op_is_immediate(ir_inst(l->f, root)->op))
        return root;
    return inst->flags & INST_FOLLOWS ? inst->in[0] : state;
}

void cell_write(Lowerer *l, CellId cell, Value value) {
    Function *f = l->f;
    l->clobbered_in.items[cell] = 0;
    if (l->states.items[cell] && ir_root(f, l->states.items[cell]) == ir_root(f, value))
        return;
    l->states.items[cell] = ir_emit(f, (Inst){OP_COPY, .facts = ir_facts(f, value), .in = {value},
                                              .root = ir_root(f, value), .cell = cell});
}

void cells_follow(Lowerer *l, const Place *variable, Number value) {
    CellId cells = cells_of(l, variable->region.object);
    for (uint32_t i = 0; cells && is_reachable(l) && i < number_size(value); i++) {
        Inst *state = ir_inst(l->f, l->states.items[cells + variable->region.offset + i]);
        state->flags |= state->op == OP_COPY ? INST_FOLLOWS : 0;
    }
}

// One on the way here, in the same loops, has already ended every state.
void cell_clobber(Lowerer *l, CellId cell) {
    Function *f = l->f;
    BlockId *latest = &l->clobbered_in.items[cell];
    if (*latest && *latest >= f->loops.items[f->loops.count - 1].header &&
        builder_dominates(f, *latest))
        return;
    ir_emit(f, (Inst){OP_CLOBBER, .cell = cell});
    *latest = f->builder->block;
}

void cell_sync(Lowerer *l, CellId cell) {
    Value state = l->states.items[cell];
    if (!state || ir_inst(l->f, state)->op == OP_FETCH)
        return;
    ir_emit(l->f, (Inst){OP_SYNC, .in = {state}});
    l->states.items[cell] = 0;
}

SymbolId cell_global(const Lowerer *l, CellId cell) {
    const Object *object = unit_object(l->unit, l->f->cells.items[cell].object);
    return object->kind == OBJECT_VARIABLE ? object->symbol : 0;
}

void cells_sync_globals(Lowerer *l) {
    for (CellId cell = 1; cell < l->states.count; cell++)
        if (l->states.items[cell] && cell_global(l, cell))
            cell_sync(l, cell);
}
