// typing.c: working types. Each operand of a tree allows the set of integer types to which it
// converts, and the tree takes the first type that all allow.
#include "tests/reference/model.h"

const Type ref_scalars[] = {
    {KIND_BYTE, 0, 255, .cells = 1, .bytes = 1},
    {KIND_SHORTINT, -128, 127, .cells = 1, .bytes = 1},
    {KIND_WORD, 0, 65535, .cells = 1, .bytes = 2},
    {KIND_INTEGER, -32768, 32767, .cells = 1, .bytes = 2},
    {KIND_BOOLEAN, 0, 1, .cells = 1, .bytes = 1},
    {KIND_COLOR, 0, 63, .cells = 1, .bytes = 1},
    {KIND_SPRITE, 0, 63, .cells = 1, .bytes = 1},
};

typedef unsigned TypeSet;
enum { ALL_INTEGERS = 15 };

bool ref_is_integer(const Node *node) {
    return !node->type || node->type->kind <= KIND_INTEGER;
}

bool ref_is_scalar(const Type *type) {
    return type->kind < KIND_RECORD;
}

bool ref_is_place(const Node *node) {
    return node->kind >= NODE_VARIABLE && node->kind <= NODE_ELEMENT;
}

bool ref_same_type(const Type *a, const Type *b) {
    if (!a || !b || !a->element || a->kind != b->kind)
        return a == b;
    return a->low == b->low && a->high == b->high && a->index == b->index &&
           ref_same_type(a->element, b->element);
}

static TypeSet holders(int64_t low, int64_t high) {
    TypeSet set = 0;
    for (Kind kind = KIND_BYTE; kind <= KIND_INTEGER; kind++)
        set |= (TypeSet)(ref_scalars[kind].low <= low && high <= ref_scalars[kind].high) << kind;
    return set;
}

// The right operand, unless it is a shift's count, which is a tree of its own.
static Node *right_in_tree(const Node *node) {
    return node->kind == NODE_SHL || node->kind == NODE_SHR ? NULL : node->right;
}

static TypeSet allowed(const Node *node, bool hex_as_bytes) {
    if (!node)
        return ALL_INTEGERS;
    if (node->type)
        return ref_is_integer(node) ? holders(node->type->low, node->type->high) : 0;
    if (node->kind == NODE_NUMBER)
        return node->is_hex && hex_as_bytes ? holders(0, 255) : holders(node->value, node->value);
    return allowed(node->left, hex_as_bytes) & allowed(right_in_tree(node), hex_as_bytes);
}

static void impose(Program *p, Node *node, const Type *type) {
    if (!node || node->type)
        return;
    node->type = type;
    if (node->kind == NODE_NUMBER) {
        node->value = ref_wrap(type, node->value);
        return;
    }
    impose(p, node->left, type);
    impose(p, right_in_tree(node), type);
    bool divides = node->kind == NODE_DIV || node->kind == NODE_MOD;
    if (divides && node->right->is_constant && !p->prediction->refusal &&
        !ref_value(p, node->right))
        ref_doubt(p, "a constant divisor of zero");
}

static bool is_destination(const Type *type, TypeSet operands, DestinationRule rule) {
    if (rule == AS_CAST)
        return operands & holders(type->low, type->high);
    return rule == MUST_CONVERT || operands & 1U << type->kind;
}

const Type *ref_settle(Program *p, Node *a, Node *b, const Type *destination,
                       DestinationRule rule) {
    TypeSet exact = allowed(a, false) & allowed(b, false);
    TypeSet wrapped = allowed(a, true) & allowed(b, true);
    if (destination && is_destination(destination, exact, rule)) {
        exact &= holders(destination->low, destination->high);
        wrapped &= holders(destination->low, destination->high);
    } else if (destination && destination->kind != KIND_BYTE &&
               is_destination(destination, wrapped, rule)) {
        ref_doubt(p, "a destination that depends on whether hex bytes wrap");
    }
    if (!exact && !(wrapped & 1U << KIND_BYTE))
        ref_doubt(p, "no working type");
    const Type *type =
        &ref_scalars[wrapped & 1U << KIND_BYTE || !exact ? KIND_BYTE : __builtin_ctz(exact)];
    impose(p, a, type);
    impose(p, b, type);
    return type;
}

void ref_convert(Program *p, Node *node, const Type *type) {
    if (type->kind <= KIND_INTEGER) {
        if (!ref_is_integer(node))
            ref_refuse(p, "expected an integer");
        if (ref_settle(p, node, NULL, type, MUST_CONVERT) != type)
            ref_doubt(p, "a value that does not convert");
    } else if (type->kind == KIND_COLOR || type->kind == KIND_SPRITE) {
        if (!node->type && node->kind == NODE_NUMBER && (uint64_t)node->value <= 63)
            node->type = type;
        if (node->type != type)
            ref_refuse(p, "expected a colour or a sprite");
    } else if (type->kind == KIND_OPEN_ARRAY) {
        if (!node->type || !ref_same_type(node->type->element, type->element))
            ref_refuse(p, "expected an array");
    } else if (!ref_same_type(node->type, type)) {
        ref_refuse(p, "types that differ");
    }
}
