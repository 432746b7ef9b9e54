// conversions.c: which values convert to which types, and the choice of a tree's working type.
//
// Each operand knows the set of integer types that it converts to, and an operator intersects the
// sets of its operands. A sum of hex bytes always counts `byte` in, and wraps if that is chosen.
#include "compiler/check/checker.h"

#include <inttypes.h>

uint8_t types_holding(int64_t value) {
    return (value >= 0 && value <= UINT8_MAX ? type_bit(TYPE_BYTE) : 0) |
           (value >= INT8_MIN && value <= INT8_MAX ? type_bit(TYPE_SHORTINT) : 0) |
           (value >= 0 && value <= UINT16_MAX ? type_bit(TYPE_WORD) : 0) |
           (value >= INT16_MIN && value <= INT16_MAX ? type_bit(TYPE_INTEGER) : 0);
}

uint8_t types_wider_than(TypeId type) {
    switch (type) {
    case TYPE_BYTE: return type_bit(TYPE_BYTE) | type_bit(TYPE_WORD) | type_bit(TYPE_INTEGER);
    case TYPE_SHORTINT: return type_bit(TYPE_SHORTINT) | type_bit(TYPE_INTEGER);
    case TYPE_WORD:
    case TYPE_INTEGER: return type_bit(type);
    default: return 0;
    }
}

int32_t wrap_to(const Check *c, TypeId id, int64_t value) {
    const Type *type = type_at(c, id);
    int32_t range = 1 << 8 * type->size, bits = (int32_t)(value & (range - 1));
    return type->low < 0 && bits >= range / 2 ? bits - range : bits;
}

NodeId convert(Check *c, NodeId id, TypeId type) {
    Node *node = node_at(c, id);
    if (node->type == type || node->type == TYPE_ERROR)
        return id;
    if (node->kind != NODE_CONSTANT)
        return node_add(c, (Node){NODE_CONVERT, .type = type, .a = id, .at = node->at});
    node->type = type;
    node->value = wrap_to(c, type, node->value);
    return id;
}

const char *describe(Check *c, Operand operand) {
    if (is_exact(operand))
        return "a number";
    TypeId type = operand.type ? operand.type : first_type(operand.fits);
    return type ? text_format(c->arena, "`%s`", type_at(c, type)->name) : "an integer";
}

// An error that keeps what `operand` reads and calls.
static Operand spoil(Check *c, Operand operand) {
    return operand_of(c, node_error(c, operand.node), operand.syntax);
}

Operand require_scalar(Check *c, Operand operand) {
    const Type *type = type_at(c, operand.type);
    if (type_is_scalar(type))
        return operand;
    const char *name = spelling_of(c, operand.syntax);
    if (type->kind == KIND_RECORD) {
        Diag *diag = error_at(c, E_WHOLE_RECORD, operand.syntax,
                              "expected a single value, found the whole record `%s`", type->name);
        diag_hint(c->build, diag, "choose a field, as in `.%s`", type->fields.items[0].name);
    } else {
        Diag *diag = error_at(c, E_WHOLE_ARRAY, operand.syntax,
                              "expected a single value, found a whole `%s`", type->name);
        if (name[0] == '\'')
            diag_hint(c->build, diag, "only one character in quotes is a number");
        else
            diag_hint(c->build, diag, "choose an element, as in `%s[%d]`", name, type->low);
    }
    return spoil(c, operand);
}

// Says how to get `wanted` from `operand`.
static void hint_conversion(Check *c, Diag *diag, Operand operand, TypeId wanted) {
    const Type *to = type_at(c, wanted), *from = type_at(c, operand.type);
    const ConsoleType *handle = console_type(c, is_integer(operand) ? wanted : operand.type);
    if (console_type(c, wanted) && console_type(c, wanted)->read_asset)
        diag_hint(c->build, diag, "name a constant such as `const Name: %s = 'file';`", to->name);
    else if (handle && handle->read_asset)
        diag_hint(c->build, diag, "a `%s` is no number; keep such values in a table", handle->name);
    else if (handle && !handle->takes_numbers)
        diag_hint(c->build, diag, "a `%s` is no number, and comes only from a builtin",
                  handle->name);
    else if (to->kind == KIND_BOOLEAN && is_exact(operand))
        diag_hint(c->build, diag, "write `true` or `false`");
    else if (to->kind == KIND_BOOLEAN)
        diag_hint(c->build, diag, "compare it, as in `... <> %s`",
                  from->kind == KIND_ENUMERATION ? from->members.items[0] : "0");
    else if (to->kind == KIND_INTEGER && is_integer(operand))
        diag_hint(c->build, diag, "write `%s(...)` to keep the low bits", to->name);
    else if (to->kind == KIND_INTEGER)
        diag_hint(c->build, diag, "write `%s(...)` to get its number",
                  from->kind == KIND_HANDLE ? "byte" : "ord");
    else if (is_integer(operand))
        diag_hint(c->build, diag, "write `%s(...)` to convert a byte", to->name);
    else
        diag_hint(c->build, diag, "give a value of type `%s`", to->name);
}

Operand require_integer(Check *c, Operand operand, const char *user) {
    operand = require_scalar(c, operand);
    if (is_integer(operand) || operand.type == TYPE_ERROR)
        return operand;
    Diag *diag = error_at(c, E_INCOMPATIBLE_TYPES, operand.syntax, "`%s` takes integers, not %s",
                          user, describe(c, operand));
    hint_conversion(c, diag, operand, TYPE_BYTE);
    return spoil(c, operand);
}

static const char *number_text(Check *c, int64_t value) {
    return value == INT64_MAX ? "this number" : text_format(c->arena, "%" PRId64, value);
}

void report_no_working_type(Check *c, SyntaxId blame) {
    Diag *diag =
        error_at(c, E_INCOMPATIBLE_TYPES, blame, "no integer type holds all these operands");
    diag_hint(c->build, diag,
              "`word` does not mix with signed values: write `integer(...)` or `word(...)` around "
              "one side, and keep numbers within -32768..65535");
}

Operand close_tree(Check *c, Operand operand, uint8_t allowed) {
    if (!is_integer(operand))
        return operand;
    if (allowed) {
        NodeId node = settle(c, open_node(c, operand), first_type(allowed));
        return operand_of(c, node, operand.syntax);
    }
    if (is_exact(operand)) {
        Diag *diag = error_at(c, E_NUMBER_RANGE, operand.syntax, "%s fits no integer type",
                              number_text(c, operand.value));
        diag_hint(c->build, diag, "keep it within -32768..65535");
    } else {
        report_no_working_type(c, operand.syntax);
    }
    return spoil(c, operand);
}

Operand close_tree_toward(Check *c, Operand operand, uint8_t preferred) {
    return close_tree(c, operand,
                      operand.fits & preferred ? operand.fits & preferred : operand.fits);
}

bool number_fits(Check *c, Operand number, TypeId id) {
    const Type *type = type_at(c, id);
    const ConsoleType *handle = console_type(c, id);
    bool takes_numbers = !handle || handle->takes_numbers;
    if (takes_numbers && number.value >= type->low && number.value <= type->high)
        return true;
    DiagCode code = handle && handle->bad_number ? handle->bad_number : E_NUMBER_RANGE;
    if (!takes_numbers) {
        Diag *diag = error_at(c, code, number.syntax, "a number cannot be a `%s`", type->name);
        hint_conversion(c, diag, number, id);
        return false;
    }
    Diag *diag = error_at(c, code, number.syntax, "%s does not fit in `%s`, which holds %d..%d",
                          number_text(c, number.value), type->name, type->low, type->high);
    if (type->kind == KIND_INTEGER)
        diag_hint(c->build, diag, "use a wider type, or write `%s(...)` to keep the low bits",
                  type->name);
    else
        diag_hint(c->build, diag, "write a number from $00 to $%02X", (uint32_t)type->high);
    return false;
}

static NodeId coerce_number(Check *c, Operand number, TypeId type) {
    if (type == TYPE_BYTE && number.is_hex_byte)
        number.value = wrap_to(c, type, number.value);
    if (!number_fits(c, number, type))
        return node_error(c, 0);
    if (!is_integer_type(type) && !c->scope.unit->is_runtime) {
        NamedHandle handle = {type, (int32_t)number.value, span_of(c, number.syntax)};
        VECTOR_PUSH(c->arena, c->hooks.named_handles, handle);
    }
    return node_constant(c, type, (int32_t)number.value, syntax_at(c, number.syntax)->at);
}

NodeId coerce(Check *c, Operand operand, TypeId type, DiagCode code) {
    if (operand.type == type)
        return operand.node;
    if (type == TYPE_ERROR)
        return node_error(c, operand.node);
    TypeKind kind = type_at(c, type)->kind;
    if (is_exact(operand) && (kind == KIND_INTEGER || kind == KIND_HANDLE))
        return coerce_number(c, operand, type);
    if (kind == KIND_INTEGER && operand.fits & type_bit(type))
        return settle(c, operand.node, type);
    operand = require_scalar(c, operand);
    if (operand.type == TYPE_ERROR)
        return operand.node;
    if (kind == KIND_INTEGER && operand.type == TYPE_NONE && !operand.fits) {
        report_no_working_type(c, operand.syntax);
        return node_error(c, operand.node);
    }
    bool loses_bits = kind == KIND_INTEGER && is_integer(operand);
    const char *name = type_at(c, type)->name, *found = describe(c, operand);
    Diag *diag = loses_bits
                     ? error_at(c, code, operand.syntax, "%s does not fit in `%s`", found, name)
                     : error_at(c, code, operand.syntax, "expected `%s`, found %s", name, found);
    hint_conversion(c, diag, operand, type);
    return node_error(c, operand.node);
}
