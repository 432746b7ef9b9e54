// intrinsics.c: casts, and the functions that the language itself provides.
#include "compiler/check/checker.h"

// Returns the first argument, or 0 after reporting a wrong number of them.
static SyntaxId take_arguments(Check *c, SyntaxId call, uint32_t wanted) {
    SyntaxId first = syntax_at(c, call)->b;
    uint32_t count = count_items(c, first);
    if (count == wanted)
        return first;
    const char *name = spelling_of(c, call);
    Diag *diag = error_at(c, E_FUNCTION_ARGUMENT_COUNT, call, "`%s` takes %u argument%s, not %u",
                          name, wanted, wanted == 1 ? "" : "s", count);
    diag_hint(c->build, diag, "write `%s(%s)`", name, wanted == 1 ? "Value" : "A, B");
    check_lost_arguments(c, first);
    return 0;
}

// Whether a value of this type is a byte by another name, to casts. The runtime sees through all.
static bool is_numbered(const Check *c, TypeId type) {
    const ConsoleType *handle = console_type(c, type);
    TypeKind kind = type_at(c, type)->kind;
    if (c->scope.unit->is_runtime)
        return kind == KIND_ENUMERATION || kind == KIND_HANDLE || kind == KIND_BOOLEAN;
    return kind == KIND_ENUMERATION || (handle && handle->takes_numbers);
}

bool can_cast_to(const Check *c, TypeId type) {
    return type == TYPE_ERROR || is_integer_type(type) || is_numbered(c, type);
}

NodeId cast_integer(Check *c, Operand operand, TypeId type) {
    if (is_exact(operand) && !operand.fits && operand.value != INT64_MAX)
        return node_constant(c, type, wrap_to(c, type, operand.value),
                             syntax_at(c, operand.syntax)->at);
    return convert(c, close_tree_toward(c, operand, types_wider_than(type)).node, type);
}

static NodeId cast_to_numbered(Check *c, Operand operand, TypeId type) {
    if (is_exact(operand) && !number_fits(c, operand, type))
        return node_error(c, 0);
    NodeId node = coerce(c, operand, TYPE_BYTE, E_INCOMPATIBLE_TYPES);
    if (node_at(c, node)->kind == NODE_CONSTANT &&
        !number_fits(c, exact_operand(node_at(c, node)->value, operand.syntax), type))
        return node_error(c, 0);
    return convert(c, node, type);
}

Operand check_cast(Check *c, SyntaxId call, TypeId type) {
    SyntaxId argument = take_arguments(c, call, 1);
    if (!argument)
        return error_operand(c, call);
    Operand operand = require_scalar(c, check_operand(c, argument, TYPE_NONE));
    NodeId node = operand.node;
    if (type == TYPE_ERROR)
        node = node_error(c, node);
    else if (is_integer(operand))
        node = (is_integer_type(type) ? cast_integer : cast_to_numbered)(c, operand, type);
    else if (is_numbered(c, operand.type) && (type == TYPE_BYTE || c->scope.unit->is_runtime))
        node = convert(c, node, type);
    else
        node = coerce(c, operand, type, E_INCOMPATIBLE_TYPES);
    return operand_of(c, node, call);
}

static NodeId check_byte_of_word(Check *c, SyntaxId argument, TokenKind word, uint32_t at) {
    Operand operand =
        require_integer(c, check_operand(c, argument, TYPE_NONE), token_spelling(word));
    if (operand.type == TYPE_ERROR)
        return operand.node;
    NodeId node = cast_integer(c, operand, TYPE_WORD);
    if (word == TOKEN_HI && node_at(c, node)->type != TYPE_ERROR) {
        NodeId count = node_constant(c, TYPE_BYTE, 8, at);
        node = make_operation(c, OPERATOR_SHIFT_RIGHT, TYPE_WORD, node, count, at);
    }
    return convert(c, node, TYPE_BYTE);
}

static NodeId check_ordinal(Check *c, SyntaxId argument) {
    Operand operand = require_scalar(c, check_operand(c, argument, TYPE_NONE));
    TypeKind kind = type_at(c, operand.type)->kind;
    if (kind == KIND_BOOLEAN || kind == KIND_ENUMERATION)
        return convert(c, operand.node, TYPE_BYTE);
    return coerce(c, operand, TYPE_BYTE, E_INCOMPATIBLE_TYPES);
}

// An integer, or also a member.
static Operand check_ordered(Check *c, SyntaxId argument, TokenKind word, TypeId expected) {
    Operand operand = check_operand(c, argument, expected);
    if (word != TOKEN_ABS && type_at(c, operand.type)->kind == KIND_ENUMERATION)
        return operand;
    return require_integer(c, operand, token_spelling(word));
}

// Members are computed with as bytes.
static NodeId operate(Check *c, Operator op, Operand left, NodeId right, uint32_t at) {
    TypeId working = is_integer(left) ? left.type : TYPE_BYTE;
    NodeId a = convert(c, left.node, working), b = convert(c, right, working);
    NodeId result = make_operation(c, op, working, a, b, at);
    const Node *node = node_at(c, result);
    if (node->kind == NODE_CONSTANT && node->value > type_at(c, left.type)->high) {
        Diag *diag = error_at(c, E_NUMBER_RANGE, left.syntax, "`%s` has no member %s this one",
                              type_at(c, left.type)->name, op == OPERATOR_ADD ? "after" : "before");
        diag_hint(c->build, diag, "name the member that you mean");
        return node_error(c, 0);
    }
    return convert(c, result, left.type);
}

static NodeId check_one_number(Check *c, SyntaxId argument, TokenKind word, uint32_t at) {
    Operand operand = check_ordered(c, argument, word, TYPE_NONE);
    operand = close_tree(c, operand, operand.fits);
    if (operand.type == TYPE_ERROR || (word == TOKEN_ABS && type_at(c, operand.type)->low == 0))
        return operand.node;
    if (word == TOKEN_ABS)
        return make_operation(c, OPERATOR_ABS, operand.type, operand.node, 0, at);
    Operator op = word == TOKEN_SUCC ? OPERATOR_ADD : OPERATOR_SUBTRACT;
    return operate(c, op, operand, node_constant(c, TYPE_BYTE, 1, at), at);
}

static NodeId check_extreme(Check *c, SyntaxId call, SyntaxId first, TokenKind word) {
    Operand left = check_ordered(c, first, word, TYPE_NONE);
    Operand right = check_ordered(c, syntax_at(c, first)->next, word, left.type);
    if (left.type == TYPE_ERROR || right.type == TYPE_ERROR || !unify(c, &left, &right, call))
        return node_add(c, (Node){NODE_NONE, .type = TYPE_ERROR, .a = left.node, .b = right.node});
    Operator op = word == TOKEN_MIN ? OPERATOR_MIN : OPERATOR_MAX;
    return operate(c, op, left, right.node, syntax_at(c, call)->at);
}

static Operand measure_open_array(Check *c, SyntaxId call, TokenKind word, Operand array) {
    uint32_t at = syntax_at(c, call)->at;
    if (word == TOKEN_LOW)
        return exact_operand(0, call);
    if (!array.node) {
        Diag *diag =
            error_at(c, E_NOT_CONSTANT, array.syntax, "an open array's type has no length");
        diag_hint(c->build, diag, "name a parameter or constant of that type");
        return error_operand(c, call);
    }
    NodeId node = node_add(c, (Node){NODE_LENGTH, .type = TYPE_WORD, .a = array.node, .at = at});
    uint32_t size = type_at(c, type_at(c, array.type)->element)->size;
    if (word != TOKEN_LENGTH) {
        NodeId amount = node_constant(c, TYPE_WORD, word == TOKEN_HIGH ? 1 : (int32_t)size, at);
        Operator op = word == TOKEN_HIGH ? OPERATOR_SUBTRACT : OPERATOR_MULTIPLY;
        node = make_operation(c, op, TYPE_WORD, node, amount, at);
    }
    return operand_of(c, node, call);
}

// A type, which has no node, or a value that is not computed.
static Operand check_measured(Check *c, SyntaxId argument) {
    const Entity *entity = refer_to(c, argument, false).entity;
    if (entity && entity->kind == ENTITY_TYPE)
        return (Operand){resolve_type(c, argument, NULL), .syntax = argument};
    Operand operand = as_array(c, check_operand(c, argument, TYPE_NONE));
    return close_tree(c, operand, operand.fits);
}

// `low`, `high`, `length` and `sizeof`.
static Operand check_measure(Check *c, SyntaxId call, SyntaxId argument, TokenKind word) {
    Operand operand = check_measured(c, argument);
    const Type *type = type_at(c, operand.type);
    if (operand.type == TYPE_ERROR)
        return error_operand(c, call);
    if (type->kind == KIND_OPEN_ARRAY)
        return measure_open_array(c, call, word, operand);
    if (word == TOKEN_SIZEOF)
        return exact_operand(type->size, call);
    if (type->kind == KIND_RECORD || (word == TOKEN_LENGTH && type->kind != KIND_ARRAY)) {
        Diag *diag = error_at(c, E_INCOMPATIBLE_TYPES, argument, "`%s` has no `%s`", type->name,
                              token_spelling(word));
        diag_hint(c->build, diag, "%s",
                  type->kind == KIND_ENUMERATION
                      ? "`ord(high(...)) + 1` counts its members"
                      : "name an array; `sizeof` gives any type's bytes");
        return error_operand(c, call);
    }
    if (word == TOKEN_LENGTH)
        return exact_operand(type->high - type->low + 1, call);
    int32_t bound = word == TOKEN_LOW ? type->low : type->high;
    bool has_members = type->kind == KIND_ENUMERATION || type->kind == KIND_BOOLEAN;
    TypeId members = has_members ? operand.type : type->index;
    if (!members)
        return exact_operand(bound, call);
    return operand_of(c, node_constant(c, members, bound, syntax_at(c, call)->at), call);
}

Operand check_intrinsic(Check *c, SyntaxId call, TokenKind word) {
    SyntaxId argument = take_arguments(c, call, word == TOKEN_MIN || word == TOKEN_MAX ? 2 : 1);
    uint32_t at = syntax_at(c, call)->at;
    if (!argument)
        return error_operand(c, call);
    switch (word) {
    case TOKEN_LO:
    case TOKEN_HI: return operand_of(c, check_byte_of_word(c, argument, word, at), call);
    case TOKEN_ORD: return operand_of(c, check_ordinal(c, argument), call);
    case TOKEN_ABS:
    case TOKEN_SUCC:
    case TOKEN_PRED: return operand_of(c, check_one_number(c, argument, word, at), call);
    case TOKEN_MIN:
    case TOKEN_MAX: return operand_of(c, check_extreme(c, call, argument, word), call);
    default: return check_measure(c, call, argument, word);
    }
}
