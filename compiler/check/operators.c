// operators.c: the first pass over operators. Exact numbers are folded, integer operators extend
// their open tree, and a comparison closes the tree that its two sides form.
#include "compiler/check/checker.h"

static const uint8_t operators[TOKEN_KIND_COUNT] = {
    [TOKEN_PLUS] = OPERATOR_ADD,        [TOKEN_MINUS] = OPERATOR_SUBTRACT,
    [TOKEN_STAR] = OPERATOR_MULTIPLY,   [TOKEN_DIV] = OPERATOR_DIVIDE,
    [TOKEN_MOD] = OPERATOR_MODULO,      [TOKEN_AND] = OPERATOR_AND,
    [TOKEN_OR] = OPERATOR_OR,           [TOKEN_XOR] = OPERATOR_XOR,
    [TOKEN_SHL] = OPERATOR_SHIFT_LEFT,  [TOKEN_SHR] = OPERATOR_SHIFT_RIGHT,
    [TOKEN_EQUAL] = OPERATOR_EQUAL,     [TOKEN_NOT_EQUAL] = OPERATOR_NOT_EQUAL,
    [TOKEN_LESS] = OPERATOR_LESS,       [TOKEN_LESS_EQUAL] = OPERATOR_LESS_EQUAL,
    [TOKEN_GREATER] = OPERATOR_GREATER, [TOKEN_GREATER_EQUAL] = OPERATOR_GREATER_EQUAL,
};

static Operand failed(Check *c, SyntaxId id, Operand left, Operand right) {
    Node node = {NODE_NONE, .type = TYPE_ERROR, .a = right.node, .b = left.node};
    return operand_of(c, node_add(c, node), id);
}

static Operand fold(Check *c, SyntaxId id, Operator op, Operand left, Operand right) {
    int64_t value = 0;
    if (!fold_or_report(c, op, left.value, right.value, syntax_at(c, id)->at, &value))
        return error_operand(c, id);
    Operand result = exact_operand(value, id);
    if (left.is_hex_byte && right.is_hex_byte &&
        (op == OPERATOR_ADD || op == OPERATOR_SUBTRACT || op == OPERATOR_NEGATE)) {
        result.is_hex_byte = true;
        result.fits |= type_bit(TYPE_BYTE);
    }
    return result;
}

static Operand extend_tree(Check *c, SyntaxId id, Node node, uint8_t fits) {
    node.at = syntax_at(c, id)->at;
    return (Operand){TYPE_NONE, node_add(c, node), .syntax = id, .fits = fits};
}

static Operand negate_boolean(Check *c, SyntaxId id, Operand operand) {
    Node *node = node_at(c, operand.node);
    if (node->kind == NODE_CONSTANT) {
        node->value = !node->value;
        return operand_of(c, operand.node, id);
    }
    Node negation = {NODE_NOT, .type = TYPE_BOOLEAN, .a = operand.node, .at = syntax_at(c, id)->at};
    return operand_of(c, node_add(c, negation), id);
}

Operand check_unary(Check *c, SyntaxId id) {
    const SyntaxNode *syntax = syntax_at(c, id);
    Operand operand = check_operand(c, syntax->a, TYPE_NONE);
    if (syntax->op == TOKEN_NOT && operand.type == TYPE_BOOLEAN)
        return negate_boolean(c, id, operand);
    operand = require_integer(c, operand, token_spelling(syntax->op));
    if (operand.type == TYPE_ERROR || syntax->op == TOKEN_PLUS) {
        operand.is_lone = operand.is_place = operand.is_character = false;
        operand.syntax = id;
        return operand;
    }
    Operator op = syntax->op == TOKEN_NOT ? OPERATOR_COMPLEMENT : OPERATOR_NEGATE;
    if (op == OPERATOR_NEGATE && is_exact(operand))
        return fold(c, id, op, operand, operand);
    return extend_tree(c, id, (Node){NODE_UNARY, op, .a = open_node(c, operand)}, operand.fits);
}

static Operand check_arithmetic(Check *c, SyntaxId id, Operand left, Operand right) {
    TokenKind token = syntax_at(c, id)->op;
    Operator op = operators[token];
    if (!is_integer(left) || !is_integer(right)) {
        // Two operands of one wrong type are one mistake.
        bool are_alike = left.type == right.type;
        left = require_integer(c, left, token_spelling(token));
        right = are_alike ? right : require_integer(c, right, token_spelling(token));
        return failed(c, id, left, right);
    }
    bool is_folded = is_exact(left) && is_exact(right);
    uint8_t fits = left.fits & right.fits;
    if (op == OPERATOR_SHIFT_LEFT || op == OPERATOR_SHIFT_RIGHT) {
        right = operand_of(c, coerce(c, right, TYPE_BYTE, E_INCOMPATIBLE_TYPES), right.syntax);
        if (right.type == TYPE_ERROR)
            return failed(c, id, left, right);
        right.value = node_at(c, right.node)->value;
        fits = left.fits;
    }
    if (is_folded)
        return fold(c, id, op, left, right);
    NodeId a = open_node(c, left), b = open_node(c, right);
    return extend_tree(c, id, (Node){NODE_BINARY, op, .a = a, .b = b}, fits);
}

static bool is_logical(TokenKind token) {
    return token == TOKEN_AND || token == TOKEN_OR || token == TOKEN_XOR;
}

// Whether `operand` is another operator's, and would need parentheses beside a bitwise one.
static bool lacks_parentheses(const Check *c, Operand operand, SyntaxId id, TokenKind bitwise) {
    const SyntaxNode *node = syntax_at(c, id);
    return node->kind == SYNTAX_BINARY && node->op != bitwise && operand.type != TYPE_ERROR &&
           !(is_logical(node->op) && operand.type == TYPE_BOOLEAN);
}

static bool needs_parentheses(Check *c, SyntaxId id, Operand left, Operand right) {
    const SyntaxNode *node = syntax_at(c, id);
    bool on_left = lacks_parentheses(c, left, node->a, node->op);
    if (!on_left && !lacks_parentheses(c, right, node->b, node->op))
        return false;
    const char *own = token_spelling(node->op);
    const char *other = token_spelling(syntax_at(c, on_left ? node->a : node->b)->op);
    Diag *diag = error_at(c, E_NEEDS_PARENTHESES, id,
                          "a bitwise `%s` next to `%s` needs parentheses", own, other);
    const char *first = on_left ? other : own, *second = on_left ? own : other;
    if (operators[syntax_at(c, on_left ? node->a : node->b)->op] < OPERATOR_EQUAL)
        diag_hint(c->build, diag, "write `(A %s B) %s C` or `A %s (B %s C)`", first, second, first,
                  second);
    else if (on_left)
        diag_hint(c->build, diag, "write `A %s (B %s C)`", first, second);
    else
        diag_hint(c->build, diag, "write `(A %s B) %s C`", first, second);
    return true;
}

static Operand check_booleans(Check *c, SyntaxId id, Operand left, Operand right) {
    const SyntaxNode *syntax = syntax_at(c, id);
    bool are_alike = left.type == right.type;
    NodeId a = coerce(c, left, TYPE_BOOLEAN, E_INCOMPATIBLE_TYPES);
    NodeId b = are_alike ? right.node : coerce(c, right, TYPE_BOOLEAN, E_INCOMPATIBLE_TYPES);
    if (left.type != TYPE_BOOLEAN || right.type != TYPE_BOOLEAN)
        return failed(c, id, operand_of(c, a, id), operand_of(c, b, id));
    bool is_constant = node_at(c, a)->kind == NODE_CONSTANT && node_at(c, b)->kind == NODE_CONSTANT;
    if (syntax->op == TOKEN_XOR || is_constant) {
        Operator op = syntax->op == TOKEN_XOR ? OPERATOR_NOT_EQUAL : operators[syntax->op];
        return operand_of(c, make_operation(c, op, TYPE_BOOLEAN, a, b, syntax->at), id);
    }
    NodeKind kind = syntax->op == TOKEN_AND ? NODE_AND_THEN : NODE_OR_ELSE;
    Node node = {kind, .type = TYPE_BOOLEAN, .a = a, .b = b, .at = syntax->at};
    return operand_of(c, node_add(c, node), id);
}

static Operand check_logical(Check *c, SyntaxId id, Operand left) {
    const SyntaxNode *syntax = syntax_at(c, id);
    // In the runtime, an operand that cannot matter is not even looked at, like a dead branch.
    if (c->scope.unit->is_runtime && left.type == TYPE_BOOLEAN && syntax->op != TOKEN_XOR &&
        node_at(c, left.node)->kind == NODE_CONSTANT) {
        bool decides = node_at(c, left.node)->value == (syntax->op == TOKEN_OR);
        return operand_of(c, decides ? left.node : check_value(c, syntax->b, TYPE_BOOLEAN), id);
    }
    bool is_skippable = left.type == TYPE_BOOLEAN && syntax->op != TOKEN_XOR;
    c->conditional_depth += is_skippable;
    Operand right = check_operand(c, syntax->b, TYPE_NONE);
    c->conditional_depth -= is_skippable;
    if (left.type == TYPE_ERROR || right.type == TYPE_ERROR)
        return failed(c, id, left, right);
    if ((is_integer(left) || is_integer(right)) && needs_parentheses(c, id, left, right))
        return failed(c, id, left, right);
    bool is_bitwise = left.type != TYPE_BOOLEAN && right.type != TYPE_BOOLEAN &&
                      (is_integer(left) || is_integer(right));
    return (is_bitwise ? check_arithmetic : check_booleans)(c, id, left, right);
}

// Beside a handle, a number takes its type.
static bool adopt_type(Check *c, Operand *number, Operand other) {
    if (!is_exact(*number) || type_at(c, other.type)->kind != KIND_HANDLE)
        return true;
    if (!number_fits(c, *number, other.type))
        return false;
    uint32_t at = syntax_at(c, number->syntax)->at;
    *number =
        operand_of(c, node_constant(c, other.type, (int32_t)number->value, at), number->syntax);
    return true;
}

bool unify(Check *c, Operand *left, Operand *right, SyntaxId blame) {
    if (is_integer(*left) && is_integer(*right)) {
        uint8_t fits = left->fits & right->fits;
        if (!fits) {
            report_no_working_type(c, blame);
            return false;
        }
        *left = close_tree(c, *left, fits);
        *right = close_tree(c, *right, fits);
        return left->type != TYPE_ERROR && right->type != TYPE_ERROR;
    }
    if (!adopt_type(c, left, *right) || !adopt_type(c, right, *left))
        return false;
    if (left->type == right->type)
        return true;
    if (is_exact(*left) || is_exact(*right)) {
        bool on_left = is_exact(*left);
        coerce(c, on_left ? *left : *right, (on_left ? right : left)->type, E_INCOMPATIBLE_TYPES);
        return false;
    }
    Diag *diag = error_at(c, E_INCOMPATIBLE_TYPES, blame, "%s cannot be compared with %s",
                          describe(c, *left), describe(c, *right));
    diag_hint(c->build, diag,
              "give both sides one type; `ord` and `byte` turn values into numbers");
    return false;
}

static bool can_be_ordered(Check *c, SyntaxId id, Operand *left, Operand *right) {
    bool has_members = type_at(c, left->type)->kind == KIND_ENUMERATION ||
                       type_at(c, right->type)->kind == KIND_ENUMERATION;
    if (has_members && left->type != right->type) {
        Diag *diag = error_at(c, E_ORDERED_ENUMERATIONS, id, "%s cannot be ordered against %s",
                              describe(c, *left), describe(c, *right));
        diag_hint(c->build, diag, "write `ord(...)` around a member to compare its number");
        return false;
    }
    if (has_members || (is_integer(*left) && is_integer(*right)))
        return true;
    require_integer(c, is_integer(*left) ? *right : *left, token_spelling(syntax_at(c, id)->op));
    return false;
}

static Operand check_comparison(Check *c, SyntaxId id, Operand left, Operand right) {
    const SyntaxNode *syntax = syntax_at(c, id);
    Operator op = operators[syntax->op];
    if (type_at(c, left.type)->kind == KIND_RECORD || type_at(c, right.type)->kind == KIND_RECORD) {
        Diag *diag = error_at(c, E_WHOLE_RECORD, id, "whole records cannot be compared");
        diag_hint(c->build, diag, "compare their fields one by one");
        return failed(c, id, left, right);
    }
    left = require_scalar(c, left);
    right = left.type == TYPE_ERROR ? right : require_scalar(c, right);
    if (left.type == TYPE_ERROR || right.type == TYPE_ERROR ||
        (op >= OPERATOR_LESS && !can_be_ordered(c, id, &left, &right)))
        return failed(c, id, left, right);
    // Numbers that no integer type holds still have an order.
    if (is_exact(left) && is_exact(right) && !(left.fits & right.fits)) {
        Operand truth = fold(c, id, op, left, right);
        if (truth.type == TYPE_ERROR)
            return truth;
        return operand_of(c, node_constant(c, TYPE_BOOLEAN, (int32_t)truth.value, syntax->at), id);
    }
    if (!unify(c, &left, &right, id))
        return failed(c, id, left, right);
    return operand_of(c, make_operation(c, op, TYPE_BOOLEAN, left.node, right.node, syntax->at),
                      id);
}

// For an unknown name on the left, the right side tells whether a member was meant.
static bool is_unknown_name(Check *c, SyntaxId id) {
    return syntax_at(c, id)->kind == SYNTAX_NAME && !refer_to(c, id, false).entity;
}

Operand check_binary(Check *c, SyntaxId id) {
    const SyntaxNode *syntax = syntax_at(c, id);
    bool compares = operators[syntax->op] >= OPERATOR_EQUAL;
    if (compares && is_unknown_name(c, syntax->a)) {
        Operand right = check_operand(c, syntax->b, TYPE_NONE);
        return failed(c, id, check_operand(c, syntax->a, right.type), right);
    }
    Operand left = check_operand(c, syntax->a, TYPE_NONE);
    if (is_logical(syntax->op))
        return check_logical(c, id, left);
    Operand right = check_operand(c, syntax->b, compares ? left.type : TYPE_NONE);
    return (compares ? check_comparison : check_arithmetic)(c, id, left, right);
}
