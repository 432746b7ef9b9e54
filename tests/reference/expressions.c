// expressions.c: reads expressions. A tree of integer operators stays without a type until its
// context settles one; its parts made of literals are folded exactly on the way.
#include "tests/reference/model.h"

#include <stdlib.h>
#include <string.h>

#define BYTE (&ref_scalars[KIND_BYTE])
#define WORD (&ref_scalars[KIND_WORD])
#define BOOLEAN (&ref_scalars[KIND_BOOLEAN])

static const struct {
    const char *text;
    NodeKind kind;
    int precedence;
} OPERATORS[] = {
    {"or", NODE_OR, 1},      {"xor", NODE_XOR, 1},
    {"and", NODE_AND, 2},    {"=", NODE_EQUAL, 3},
    {"<>", NODE_UNEQUAL, 3}, {"<=", NODE_LESS_OR_EQUAL, 3},
    {"<", NODE_LESS, 3},     {">=", NODE_GREATER_OR_EQUAL, 3},
    {">", NODE_GREATER, 3},  {"+", NODE_ADD, 4},
    {"-", NODE_SUBTRACT, 4}, {"*", NODE_MULTIPLY, 5},
    {"div", NODE_DIV, 5},    {"mod", NODE_MOD, 5},
    {"shl", NODE_SHL, 5},    {"shr", NODE_SHR, 5},
};

Node *ref_node(Program *p, NodeKind kind, const Type *type, uint32_t first_token) {
    Node *node = ARENA_NEW(p->arena, Node);
    *node = (Node){kind, type, .last_value = UNDEFINED, .span = ref_span_from(p, first_token)};
    VECTOR_PUSH(p->arena, p->nodes, node);
    return node;
}

static Node *number(Program *p, const Type *type, int64_t value, uint32_t first) {
    Node *node = ref_node(p, NODE_NUMBER, type, first);
    node->value = value;
    node->is_constant = true;
    return node;
}

static Node *combine(Program *p, NodeKind kind, const Type *type, Node *left, Node *right,
                     uint32_t first) {
    Node *node = ref_node(p, kind, type, first);
    node->left = left;
    node->right = right;
    node->is_constant = left->is_constant && (!right || right->is_constant);
    return node;
}

static bool is_exact(const Node *node) {
    return node->kind == NODE_NUMBER && !node->type;
}

static Node *fold(Program *p, NodeKind kind, const Node *left, const Node *right, uint32_t first) {
    bool shifts = kind == NODE_SHL || kind == NODE_SHR;
    bool divides = kind == NODE_DIV || kind == NODE_MOD;
    if ((divides && !right->value) || (shifts && (uint64_t)right->value > 24) ||
        llabs(left->value) > INT32_MAX || llabs(right->value) > INT32_MAX) {
        ref_doubt(p, "a constant out of the ordinary");
        return number(p, NULL, 1, first);
    }
    Node *node = number(p, NULL, ref_operate(kind, left->value, right->value), first);
    node->is_hex = left->is_hex && right->is_hex &&
                   (kind == NODE_ADD || kind == NODE_SUBTRACT || kind == NODE_NEGATE);
    return node;
}

// Gives two operands one type, and returns it.
static const Type *unify(Program *p, Node *left, Node *right) {
    if (ref_is_integer(left) && (!right || ref_is_integer(right)))
        return ref_settle(p, left, right, NULL, MUST_CONVERT);
    const Type *type = ref_is_integer(left) ? right->type : left->type;
    if (!ref_is_scalar(type))
        ref_refuse(p, "expected a scalar");
    ref_convert(p, left, type);
    if (right)
        ref_convert(p, right, type);
    return type;
}

static Node *binary(Program *p, NodeKind kind, Node *left, Node *right, uint32_t first) {
    if (kind >= NODE_EQUAL) {
        unify(p, left, right);
        return combine(p, kind, BOOLEAN, left, right, first);
    }
    if (kind >= NODE_AND && kind <= NODE_XOR && left->type == BOOLEAN && right->type == BOOLEAN)
        return combine(p, kind, BOOLEAN, left, right, first);
    if (!ref_is_integer(left) || !ref_is_integer(right))
        ref_refuse(p, "expected integers");
    if (is_exact(left) && is_exact(right))
        return fold(p, kind, left, right, first);
    if (kind == NODE_SHL || kind == NODE_SHR)
        ref_convert(p, right, BYTE);
    return combine(p, kind, NULL, left, right, first);
}

static Node *read_binary(Program *p, int lowest_precedence) {
    uint32_t first = p->at;
    Node *left = ref_operand(p);
    for (size_t i = 0; i < COUNT_OF(OPERATORS);) {
        if (OPERATORS[i].precedence < lowest_precedence || !ref_accept(p, OPERATORS[i].text)) {
            i++;
            continue;
        }
        Node *right = read_binary(p, OPERATORS[i].precedence + 1);
        left = binary(p, OPERATORS[i].kind, left, right, first);
        i = 0;
    }
    return left;
}

Node *ref_expression(Program *p) {
    return read_binary(p, 1);
}

Node *ref_constant(Program *p, const Type *type) {
    uint32_t first = p->at;
    Node *node = ref_expression(p);
    if (!node->is_constant)
        ref_refuse(p, "expected a constant");
    if (type)
        ref_convert(p, node, type);
    else if (is_exact(node))
        return node;
    else
        type = unify(p, node, NULL);
    return number(p, type, ref_value(p, node), first);
}

static Node *text_array(Program *p, const char *text, uint32_t first) {
    Symbol *symbol = ARENA_NEW(p->arena, Symbol);
    symbol->type = ref_array_type(p, BYTE, 0, (int32_t)strlen(text) - 1);
    symbol->cell = ref_new_cells(p, symbol->type->cells);
    symbol->read_only = true;
    for (uint32_t i = 0; text[i]; i++)
        p->cells.items[symbol->cell + i] = (unsigned char)text[i];
    Node *node = ref_node(p, NODE_VARIABLE, symbol->type, first);
    node->symbol = symbol;
    node->is_constant = true;
    return node;
}

static Node *read_argument(Program *p, const Symbol *parameter) {
    uint32_t first = p->at;
    const Type *type = parameter->type;
    Node *argument = !ref_is_scalar(type) && ref_peek(p, 0)->kind == TOKEN_TEXT
                         ? text_array(p, p->tokens.items[p->at++].text, first)
                         : ref_expression(p);
    ref_offer_to_drop(p, first, parameter);
    ref_convert(p, argument, type);
    if (!parameter->by_reference)
        return argument;
    bool is_place = ref_is_place(argument) && (!ref_is_scalar(type) || argument->type == type);
    if ((!is_place && !parameter->read_only) || (is_place && argument->in_parentheses))
        ref_refuse(p, "expected a variable");
    if (!is_place)
        argument->spare_cell = ref_new_cells(p, 2) + 1; // never cell 0, which stands for none
    return argument;
}

Node *ref_call(Program *p, Symbol *routine, uint32_t first_token) {
    Node *arguments = NULL, **last = &arguments;
    bool has_list = ref_accept(p, "(");
    for (const Symbol *parameter = routine->parameters; parameter; parameter = parameter->next) {
        if (!has_list)
            ref_refuse(p, "missing arguments");
        *last = read_argument(p, parameter);
        last = &(*last)->next;
        if (parameter->next)
            ref_expect(p, ",");
    }
    if (has_list)
        ref_expect(p, ")");
    Node *call = ref_node(p, NODE_CALL, routine->type, first_token);
    call->symbol = routine;
    call->left = arguments;
    return call;
}

static Node *read_index(Program *p, Node *array, uint32_t first) {
    const Type *type = array->type;
    if (!type->element)
        ref_refuse(p, "an index on no array");
    Node *index = ref_expression(p);
    bool is_open = type->kind == KIND_OPEN_ARRAY;
    if (type->index)
        ref_convert(p, index, type->index);
    else
        ref_settle(p, index, NULL, is_open || type->high > 255 ? WORD : NULL, IF_OPERANDS_CONVERT);
    if (index->is_constant && !p->prediction->refusal) {
        int32_t value = ref_value(p, index);
        if (value < type->low || (!is_open && value > type->high))
            ref_doubt(p, "a constant index out of bounds");
    }
    bool has_more = ref_accept(p, ",");
    if (!has_more)
        ref_expect(p, "]");
    Node *element = combine(p, NODE_ELEMENT, type->element, array, index, first);
    element->is_constant &= !is_open;
    return has_more ? read_index(p, element, first) : element;
}

static Node *read_field(Program *p, Node *record, uint32_t first) {
    const Token *name = ref_name(p);
    for (Symbol *field = record->type->fields; field; field = field->next)
        if (ref_is(name, field->name->text)) {
            Node *node = combine(p, NODE_FIELD, field->type, record, NULL, first);
            node->symbol = field;
            return node;
        }
    ref_refuse(p, "an unknown field");
}

static Node *read_place(Program *p, Symbol *variable, uint32_t first) {
    Node *place = ref_node(p, NODE_VARIABLE, variable->type, first);
    place->symbol = variable;
    place->is_constant = variable->read_only && !variable->by_reference;
    for (;;) {
        if (ref_accept(p, "["))
            place = read_index(p, place, first);
        else if (ref_accept(p, "."))
            place = read_field(p, place, first);
        else
            return place;
    }
}

static Node *cast(Program *p, const Type *type, Node *operand, uint32_t first) {
    if (!ref_is_scalar(type) || (operand->type && !ref_is_scalar(operand->type)))
        ref_refuse(p, "a cast between no scalars");
    if (type->kind > KIND_INTEGER)
        ref_convert(p, operand, BYTE);
    else if (ref_is_integer(operand))
        ref_settle(p, operand, NULL, type, AS_CAST);
    Node *node = combine(p, NODE_CAST, type, operand, NULL, first);
    if (type->kind > KIND_INTEGER && node->is_constant && !p->prediction->refusal &&
        ref_value(p, operand) > type->high)
        ref_doubt(p, "a constant that is no member");
    return node;
}

// low, high, length and sizeof, after the opening parenthesis.
static Node *read_measure(Program *p, const Token *name, uint32_t first) {
    const Symbol *named = ref_find(p, ref_peek(p, 0));
    Node *operand = named && named->kind == IS_TYPE ? NULL : ref_operand(p);
    const Type *type = operand ? operand->type : ref_read_symbol(p)->type;
    ref_expect(p, ")");
    if (!type)
        ref_refuse(p, "a measure of a number");
    if (ref_is(name, "sizeof"))
        return number(p, NULL, type->bytes, first);
    if (operand && type->kind == KIND_OPEN_ARRAY && !ref_is(name, "low")) {
        Node *node = combine(p, NODE_LENGTH, WORD, operand, NULL, first);
        node->value = -(int)ref_is(name, "high");
        return node;
    }
    if (ref_is(name, "length"))
        return number(p, NULL, type->high - type->low + 1, first);
    return number(p, type->kind == KIND_ENUMERATION ? type : type->index,
                  ref_is(name, "low") ? type->low : type->high, first);
}

static Node *read_intrinsic(Program *p, uint32_t first) {
    const Token *name = ref_name(p);
    ref_expect(p, "(");
    if (ref_is(name, "low") || ref_is(name, "high") || ref_is(name, "length") ||
        ref_is(name, "sizeof"))
        return read_measure(p, name, first);
    Node *left = ref_expression(p);
    Node *right = ref_accept(p, ",") ? ref_expression(p) : NULL;
    ref_expect(p, ")");
    if (right && (ref_is(name, "min") || ref_is(name, "max")))
        return combine(p, ref_is(name, "min") ? NODE_MIN : NODE_MAX, unify(p, left, right), left,
                       right, first);
    if (ref_is(name, "ord") && !ref_is_integer(left))
        return cast(p, BYTE, left, first);
    if (ref_is(name, "lo") || ref_is(name, "hi"))
        return combine(p, ref_is(name, "lo") ? NODE_CAST : NODE_HI, BYTE,
                       cast(p, WORD, left, first), NULL, first);
    if (ref_is(name, "abs"))
        return combine(p, NODE_ABS, unify(p, left, NULL), left, NULL, first);
    if (!ref_is(name, "succ") && !ref_is(name, "pred"))
        ref_refuse(p, text_format(p->arena, "an unknown function on line %u", name->line));
    Node *node = combine(p, NODE_STEP, unify(p, left, NULL), left, NULL, first);
    node->value = ref_is(name, "succ") ? 1 : -1;
    if (node->is_constant && !p->prediction->refusal) {
        int64_t value = ref_value(p, left) + node->value;
        if (value < node->type->low || value > node->type->high)
            ref_doubt(p, "a constant past the end of its type");
    }
    return node;
}

static Node *read_named(Program *p, uint32_t first) {
    Symbol *symbol = ref_read_symbol(p);
    if (!symbol)
        return read_intrinsic(p, first);
    if (symbol->kind == IS_CONSTANT)
        return number(p, symbol->type, symbol->value, first);
    if (!symbol->type)
        ref_refuse(p, "a procedure in an expression");
    if (symbol->kind == IS_TYPE) {
        ref_expect(p, "(");
        Node *operand = ref_expression(p);
        ref_expect(p, ")");
        return cast(p, symbol->type, operand, first);
    }
    bool is_result = symbol == p->routine && !ref_is(ref_peek(p, 0), "(");
    if (symbol->kind == IS_ROUTINE && !is_result)
        return ref_call(p, symbol, first);
    return read_place(p, symbol, first);
}

static Node *read_unary(Program *p, NodeKind kind, uint32_t first) {
    Node *operand = ref_operand(p);
    if (kind == NODE_NOT && operand->type == BOOLEAN)
        return combine(p, kind, BOOLEAN, operand, NULL, first);
    if (!ref_is_integer(operand))
        ref_refuse(p, "expected an integer");
    if (kind == NODE_NEGATE && is_exact(operand))
        return fold(p, kind, operand, operand, first);
    return combine(p, kind, NULL, operand, NULL, first);
}

Node *ref_operand(Program *p) {
    uint32_t first = p->at;
    const Token *token = ref_peek(p, 0);
    if (ref_accept(p, "+"))
        return ref_operand(p);
    if (ref_accept(p, "-") || ref_accept(p, "not"))
        return read_unary(p, ref_is(token, "-") ? NODE_NEGATE : NODE_NOT, first);
    if (ref_accept(p, "true") || ref_accept(p, "false"))
        return number(p, BOOLEAN, ref_is(token, "true"), first);
    if (ref_accept(p, "(")) {
        Node *inner = ref_expression(p);
        ref_expect(p, ")");
        inner->span = ref_span_from(p, first);
        inner->in_parentheses = true;
        return inner;
    }
    if (token->kind != TOKEN_NUMBER && token->kind != TOKEN_TEXT)
        return read_named(p, first);
    p->at++;
    if (token->kind == TOKEN_TEXT && strlen(token->text) != 1)
        return text_array(p, token->text, first);
    Node *node = number(
        p, NULL, token->kind == TOKEN_TEXT ? (unsigned char)token->text[0] : token->value, first);
    node->is_hex = token->is_hex && token->value <= 0xFF;
    return node;
}
