// empty_lists.c: loops over a list from a file, which alone among arrays may be empty.
//
// Its `high` is -1, which no unsigned counter holds, or as an open array's 65535. Either way a
// `for` loop to or from there must not run, and must still compile when a level loses its last
// object.
#include "compiler/check/checker.h"

// 0 if computing it twice could be seen.
static NodeId copy_tree(Check *c, NodeId id) {
    Node node = *node_at(c, id);
    NodeId a = node.a ? copy_tree(c, node.a) : 0, b = node.b ? copy_tree(c, node.b) : 0;
    if (node.kind == NODE_CALL || !a != !node.a || !b != !node.b)
        return 0;
    return node_add(
        c, (Node){node.kind, node.op, node.type, a, b, .value = node.value, .at = node.at});
}

static const Node *without_conversions(const Check *c, NodeId id) {
    while (node_at(c, id)->kind == NODE_CONVERT)
        id = node_at(c, id)->a;
    return node_at(c, id);
}

// For `length(List) - 1`, the condition `length(List) <> 0`.
static NodeId has_elements(Check *c, NodeId bound) {
    const Node *last = without_conversions(c, bound);
    if (last->kind != NODE_BINARY || last->op != OPERATOR_SUBTRACT)
        return 0;
    const Node *length = without_conversions(c, last->a), *amount = node_at(c, last->b);
    if (length->kind != NODE_LENGTH || amount->kind != NODE_CONSTANT || amount->value != 1)
        return 0;
    uint32_t at = last->at;
    NodeId copy = copy_tree(c, (NodeId)(length - c->program->nodes.items));
    NodeId zero = node_constant(c, TYPE_WORD, 0, at);
    return copy ? node_add(c, (Node){NODE_COMPARE, OPERATOR_NOT_EQUAL, TYPE_BOOLEAN, copy, zero,
                                     .at = at})
                : 0;
}

NodeId check_last_bound(Check *c, SyntaxId id, TypeId counter, NodeId *condition) {
    Operand bound = check_operand(c, id, counter);
    if (c->has_empty_list && is_exact(bound) && bound.value == -1 && is_integer_type(counter) &&
        type_at(c, counter)->low == 0) {
        bound.value = 0;
        *condition = node_constant(c, TYPE_BOOLEAN, false, syntax_at(c, id)->at);
    }
    NodeId node = coerce(c, bound, counter, E_INCOMPATIBLE_TYPES);
    if (c->has_empty_list && !*condition && !c->scope.unit->is_runtime)
        *condition = has_elements(c, node);
    return node;
}
