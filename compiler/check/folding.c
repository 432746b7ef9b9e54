// folding.c: operators on constants, and the second pass over an integer tree, which gives each of
// its nodes the working type.
#include "compiler/check/checker.h"

static bool shift_left(int64_t value, int64_t count, int64_t *result) {
    *result = 0;
    return value == 0 ||
           (count < 63 && !__builtin_mul_overflow(value, (int64_t)1 << count, result));
}

static int64_t shift_right(int64_t value, int64_t count) {
    count = count > 63 ? 63 : count;
    return value < 0 ? ~(~value >> count) : value >> count;
}

static int64_t fold_plainly(Operator op, int64_t left, int64_t right) {
    switch (op) {
    case OPERATOR_DIVIDE: return left / right;
    case OPERATOR_MODULO: return left % right;
    case OPERATOR_AND: return left & right;
    case OPERATOR_OR: return left | right;
    case OPERATOR_XOR: return left ^ right;
    case OPERATOR_SHIFT_RIGHT: return shift_right(left, right);
    case OPERATOR_MIN: return left < right ? left : right;
    case OPERATOR_MAX: return left > right ? left : right;
    case OPERATOR_NEGATE: return -left;
    case OPERATOR_COMPLEMENT: return ~left;
    case OPERATOR_ABS: return left < 0 ? -left : left;
    case OPERATOR_EQUAL: return left == right;
    case OPERATOR_NOT_EQUAL: return left != right;
    case OPERATOR_LESS: return left < right;
    case OPERATOR_LESS_EQUAL: return left <= right;
    case OPERATOR_GREATER: return left > right;
    default: return left >= right;
    }
}

// The largest value stands for any literal that is larger, and the lowest has no negation.
static bool is_too_large(int64_t value) {
    return value == INT64_MAX || value == INT64_MIN;
}

static bool fold_exactly(Operator op, int64_t left, int64_t right, int64_t *result) {
    if (is_too_large(left) || is_too_large(right))
        return false;
    switch (op) {
    case OPERATOR_ADD: return !__builtin_add_overflow(left, right, result);
    case OPERATOR_SUBTRACT: return !__builtin_sub_overflow(left, right, result);
    case OPERATOR_MULTIPLY: return !__builtin_mul_overflow(left, right, result);
    case OPERATOR_SHIFT_LEFT: return shift_left(left, right, result);
    default: *result = fold_plainly(op, left, right); return true;
    }
}

bool fold_or_report(Check *c, Operator op, int64_t left, int64_t right, uint32_t at,
                    int64_t *result) {
    bool divides_by_zero = right == 0 && (op == OPERATOR_DIVIDE || op == OPERATOR_MODULO);
    if (!divides_by_zero && fold_exactly(op, left, right, result))
        return true;
    Span span = span_of_token(c, c->scope.unit->file, at);
    if (divides_by_zero)
        diag_hint(c->build, diag_error(c->build, E_ZERO_DIVISOR, span, "division by zero"),
                  "the right operand is the constant 0: change it");
    else
        diag_hint(c->build,
                  diag_error(c->build, E_NUMBER_RANGE, span, "this number is too large to compute"),
                  "keep every step within 63 bits");
    return false;
}

static NodeId fold_node(Check *c, NodeId id) {
    Node *node = node_at(c, id);
    const Node *left = node_at(c, node->a), *right = node_at(c, node->b);
    bool divides = node->op == OPERATOR_DIVIDE || node->op == OPERATOR_MODULO;
    if (node->b && right->kind != NODE_CONSTANT)
        return id;
    if (left->kind != NODE_CONSTANT && !(divides && right->value == 0))
        return id;
    // No working type has more than 16 bits to shift out.
    int64_t operand = node->op == OPERATOR_SHIFT_LEFT && right->value > 16 ? 16 : right->value;
    int64_t value = 0;
    if (fold_or_report(c, node->op, left->value, operand, node->at, &value))
        *node = (Node){NODE_CONSTANT, .type = node->type, .value = wrap_to(c, node->type, value),
                       .at = node->at};
    else
        *node = (Node){NODE_NONE, .type = TYPE_ERROR, .a = node->a};
    return id;
}

NodeId make_operation(Check *c, Operator op, TypeId type, NodeId left, NodeId right, uint32_t at) {
    NodeKind kind = op >= OPERATOR_EQUAL ? NODE_COMPARE : right ? NODE_BINARY : NODE_UNARY;
    return fold_node(c, node_add(c, (Node){kind, op, type, left, right, .at = at}));
}

// Until it is settled, such a leaf keeps the high half of its value in `d`.
NodeId open_node(Check *c, Operand operand) {
    if (operand.node)
        return operand.node;
    uint64_t bits = (uint64_t)operand.value;
    return node_add(c, (Node){NODE_CONSTANT, .d = (uint32_t)(bits >> 32), .value = (int32_t)bits,
                              .at = syntax_at(c, operand.syntax)->at});
}

static bool is_shift(const Node *node) {
    return node->op == OPERATOR_SHIFT_LEFT || node->op == OPERATOR_SHIFT_RIGHT;
}

NodeId settle(Check *c, NodeId id, TypeId working) {
    Node node = *node_at(c, id);
    if (node.type != TYPE_NONE)
        return convert(c, id, working);
    node.type = working;
    if (node.kind == NODE_CONSTANT) {
        node.value = wrap_to(c, working, node.value);
        node.d = 0;
        *node_at(c, id) = node;
        return id;
    }
    node.a = settle(c, node.a, working);
    if (node.b && !is_shift(&node))
        node.b = settle(c, node.b, working);
    if (node_at(c, node.a)->type == TYPE_ERROR || node_at(c, node.b)->type == TYPE_ERROR)
        node = (Node){NODE_NONE, .type = TYPE_ERROR, .a = node.a, .b = node.b};
    *node_at(c, id) = node;
    return node.kind == NODE_NONE ? id : fold_node(c, id);
}

bool evaluate_without_wrapping(Check *c, NodeId id, TypeId working, int64_t *value) {
    Node node = *node_at(c, id);
    if (node.kind == NODE_CONSTANT) {
        *value = node.type ? node.value : (int64_t)((uint64_t)node.d << 32 | (uint32_t)node.value);
        return true;
    }
    int64_t left = 0, right = 0;
    if (node.type || !evaluate_without_wrapping(c, node.a, working, &left) ||
        (node.b && !evaluate_without_wrapping(c, node.b, working, &right)) ||
        !fold_or_report(c, node.op, left, right, node.at, value))
        return false;
    if (node.op == OPERATOR_COMPLEMENT && working)
        *value = wrap_to(c, working, *value);
    return true;
}
