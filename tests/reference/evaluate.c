// evaluate.c: the values of expressions, in the language's order of evaluation.
#include "tests/reference/model.h"

#include <stdlib.h>

enum { MAX_PARAMETERS = 64 };

void ref_count_step(Program *p) {
    if (++p->prediction->steps <= p->step_limit)
        return;
    p->statement = p->loop;
    ref_refuse(p, "too many steps");
}

static void note_access(Program *p, uint32_t cell, bool is_write) {
    if (!p->uses)
        return;
    if (p->is_running)
        p->uses[cell] |= (p->in_callback ? USED_BY_CALLBACK : USED_BY_MAIN) | is_write * WRITTEN;
    if (!p->observable_at[cell] || p->in_callback)
        return;
    uint32_t observable = p->observable_at[cell] - 1;
    if (p->is_running || !p->prediction->observables.items[observable].is_shared)
        VECTOR_PUSH(p->arena, p->prediction->accesses,
                    ((ObservedAccess){observable, (uint8_t)p->cells.items[cell], is_write}));
}

int32_t ref_load(Program *p, uint32_t cell) {
    if (p->cells.items[cell] == UNDEFINED)
        ref_refuse(p, "a read of an undefined variable");
    note_access(p, cell, false);
    return p->cells.items[cell];
}

void ref_store(Program *p, uint32_t cell, int32_t value) {
    p->cells.items[cell] = value;
    note_access(p, cell, true);
}

int32_t ref_wrap(const Type *type, int64_t value) {
    uint64_t mask = type->bytes == 1 ? 0xFF : 0xFFFF;
    return (int32_t)((uint64_t)(value - type->low) & mask) + type->low;
}

int64_t ref_operate(NodeKind operation, int64_t left, int64_t right) {
    switch (operation) {
    case NODE_ADD: return left + right;
    case NODE_SUBTRACT: return left - right;
    case NODE_MULTIPLY: return left * right;
    case NODE_DIV: return left / right;
    case NODE_MOD: return left % right;
    case NODE_AND: return left & right;
    case NODE_OR: return left | right;
    case NODE_XOR: return left ^ right;
    case NODE_SHL: return right > 24 ? 0 : left * ((int64_t)1 << right);
    case NODE_SHR: return left >> (right > 40 ? 40 : right);
    case NODE_NEGATE: return -left;
    case NODE_EQUAL: return left == right;
    case NODE_UNEQUAL: return left != right;
    case NODE_LESS: return left < right;
    case NODE_LESS_OR_EQUAL: return left <= right;
    case NODE_GREATER: return left > right;
    case NODE_GREATER_OR_EQUAL: return left >= right;
    case NODE_MIN: return left < right ? left : right;
    case NODE_MAX: return left > right ? left : right;
    default: abort();
    }
}

typedef struct {
    uint32_t cell;
    int32_t length;
} Reference;

// Looks through an open array to the elements. Other places need no length.
static Reference reference_to(Program *p, Node *place) {
    uint32_t cell = ref_place(p, place);
    if (place->type->kind == KIND_OPEN_ARRAY)
        return (Reference){p->cells.items[cell], p->cells.items[cell + 1]};
    return (Reference){cell, place->type->high - place->type->low + 1};
}

uint32_t ref_place(Program *p, Node *node) {
    if (node->kind == NODE_FIELD)
        return ref_place(p, node->left) + node->symbol->cell;
    if (node->kind == NODE_ELEMENT) {
        Reference array = reference_to(p, node->left);
        int32_t index = ref_value(p, node->right) - node->left->type->low;
        if (index >= 0 && index < array.length)
            return array.cell + index * node->type->cells;
        ref_doubt(p, "an index out of bounds");
        return array.cell;
    }
    bool is_pointer = node->symbol->by_reference && node->type->kind != KIND_OPEN_ARRAY;
    return is_pointer ? (uint32_t)p->cells.items[node->symbol->cell] : node->symbol->cell;
}

static int32_t call(Program *p, const Node *node) {
    int32_t arguments[MAX_PARAMETERS][2];
    size_t count = 0;
    const Symbol *parameter = node->symbol->parameters;
    for (Node *argument = node->left; argument; argument = argument->next) {
        if (count == MAX_PARAMETERS)
            ref_refuse(p, "too many arguments");
        Reference passed = {argument->spare_cell, 0};
        if (!parameter->by_reference)
            passed.cell = ref_value(p, argument);
        else if (argument->spare_cell)
            p->cells.items[argument->spare_cell] = ref_value(p, argument);
        else
            passed = reference_to(p, argument);
        arguments[count][0] = (int32_t)passed.cell;
        arguments[count++][1] = passed.length;
        parameter = parameter->next;
    }
    parameter = node->symbol->parameters;
    for (size_t i = 0; i < count; i++, parameter = parameter->next) {
        p->cells.items[parameter->cell] = arguments[i][0];
        p->cells.items[parameter->cell + 1] = arguments[i][1];
    }
    ref_enter(p, node->symbol);
    return node->symbol->type ? ref_load(p, node->symbol->cell) : 0;
}

static int64_t binary(Program *p, const Node *node) {
    if (node->type->kind == KIND_BOOLEAN && node->kind == NODE_AND)
        return ref_value(p, node->left) && ref_value(p, node->right);
    if (node->type->kind == KIND_BOOLEAN && node->kind == NODE_OR)
        return ref_value(p, node->left) || ref_value(p, node->right);
    bool is_call = node->kind == NODE_MIN || node->kind == NODE_MAX;
    int32_t left = is_call ? ref_value(p, node->left) : 0;
    int32_t right = ref_value(p, node->right);
    if (!is_call)
        left = ref_value(p, node->left);
    if (!right && (node->kind == NODE_DIV || node->kind == NODE_MOD)) {
        ref_doubt(p, "a division by zero");
        return 0;
    }
    return ref_operate(node->kind, left, right);
}

static int64_t unwrapped_value(Program *p, Node *node) {
    switch (node->kind) {
    case NODE_NUMBER: return node->value;
    case NODE_VARIABLE:
    case NODE_FIELD:
    case NODE_ELEMENT: return ref_load(p, ref_place(p, node));
    case NODE_CALL: return call(p, node);
    case NODE_CAST: return ref_value(p, node->left);
    case NODE_HI: return ref_value(p, node->left) >> 8;
    case NODE_ABS: return abs(ref_value(p, node->left));
    case NODE_STEP: return ref_value(p, node->left) + node->value;
    case NODE_LENGTH: return reference_to(p, node->left).length + node->value;
    case NODE_NEGATE: return -ref_value(p, node->left);
    case NODE_NOT: return ref_value(p, node->left) ^ (node->type->kind == KIND_BOOLEAN ? 1 : -1);
    default: return binary(p, node);
    }
}

int32_t ref_value(Program *p, Node *node) {
    ref_count_step(p);
    int64_t value = unwrapped_value(p, node);
    const Type *type = node->type;
    if (!type)
        return 0;
    if (type->kind > KIND_INTEGER && (value < type->low || value > type->high))
        ref_doubt(p, "a value outside its type");
    return node->last_value = ref_wrap(type, value);
}
