// fills.c: two loops that give every cell of a grid one constant become a single sweep over it.
#include "compiler/ir/lower/lower.h"

static const Node *only_statement(const Lowerer *l, const Node *loop, NodeKind kind) {
    const Node *body = node_at(l, loop->d);
    return loop->d && body->kind == kind && !body->next ? body : NULL;
}

// Whether the loop's variable is the element's index, and takes every value of it.
static bool sweeps(const Lowerer *l, const Node *loop, const Node *element) {
    const Type *array = type_of(l, element->a);
    bool rises = loop->op == OPERATOR_ADD;
    const Node *low = node_at(l, rises ? loop->b : loop->c);
    const Node *high = node_at(l, rises ? loop->c : loop->b);
    SymbolId counter = private_variable(l, loop->a);
    return counter && counter == private_variable(l, element->b) && array->kind == KIND_ARRAY &&
           low->kind == NODE_CONSTANT && low->value == array->low && high->kind == NODE_CONSTANT &&
           high->value == array->high;
}

static bool is_fill(const Lowerer *l, const Node *outer, const Node *inner, const Node *store) {
    const Node *cell = node_at(l, store->a), *row = node_at(l, cell->a);
    return node_at(l, store->b)->kind == NODE_CONSTANT && type_is_scalar(type_of(l, store->a)) &&
           cell->kind == NODE_INDEX && row->kind == NODE_INDEX && private_variable(l, row->a) &&
           private_variable(l, outer->a) != private_variable(l, inner->a) &&
           ((sweeps(l, outer, row) && sweeps(l, inner, cell)) ||
            (sweeps(l, outer, cell) && sweeps(l, inner, row)));
}

static void end_count(Lowerer *l, const Node *loop) {
    Place variable = lower_place(l, loop->a);
    place_store(l, &variable, lower_value(l, loop->c));
}

bool lower_as_fill(Lowerer *l, const Node *outer) {
    const Node *inner = only_statement(l, outer, NODE_FOR);
    const Node *store = inner ? only_statement(l, inner, NODE_ASSIGN) : NULL;
    if (!store || !is_fill(l, outer, inner, store) || !plan_runs(l->plan, "counters"))
        return false;
    const Node *cell = node_at(l, store->a);
    NodeId whole = node_at(l, cell->a)->a;
    uint32_t size = type_of(l, whole)->size, count = size / type_of(l, store->a)->size;
    Type cells = {KIND_ARRAY, .size = size, .high = (int32_t)count - 1, .element = cell->type};
    Place grid = lower_place(l, whole);
    if (!place_fill(l, &grid, &cells, lower_value(l, store->b)))
        return false;
    end_count(l, inner);
    end_count(l, outer);
    return true;
}
