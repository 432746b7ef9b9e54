// expressions.c: literals, names, elements and fields, as values and as targets.
#include "compiler/base/plaintext.h"
#include "compiler/check/checker.h"

#include <inttypes.h>

enum { LONGEST_TEXT = 0xFFFF };

// What a place is being checked for.
typedef struct {
    TypeId expected;
    bool is_target;
} Purpose;

Operand operand_of(Check *c, NodeId node, SyntaxId syntax) {
    TypeId type = node_at(c, node)->type;
    return (Operand){type, node, .syntax = syntax, .fits = types_wider_than(type)};
}

Operand exact_operand(int64_t value, SyntaxId syntax) {
    return (Operand){.value = value, .syntax = syntax, .fits = types_holding(value)};
}

Operand error_operand(Check *c, SyntaxId syntax) {
    return operand_of(c, node_error(c, 0), syntax);
}

SymbolId root_symbol(const Check *c, NodeId place) {
    const Node *node = node_at(c, place);
    while (node->kind == NODE_INDEX || node->kind == NODE_FIELD)
        node = node_at(c, node->a);
    return node->kind == NODE_VARIABLE ? (SymbolId)node->value : 0;
}

static Operand place_of(Check *c, Node node, SyntaxId id, bool is_read_only) {
    Operand operand = operand_of(c, node_add(c, node), id);
    operand.is_place = true;
    operand.is_read_only = is_read_only;
    return operand;
}

Node variable_node(Check *c, SymbolId id, uint32_t at) {
    const Symbol *symbol = symbol_at(c, id);
    if (symbol->storage == STORAGE_GLOBAL && c->type_info.items[symbol->type].has_wide_scalar)
        c->routine_info.items[c->scope.routine].names_wide_global = true;
    return (Node){NODE_VARIABLE, .type = symbol->type, .value = (int32_t)id, .at = at};
}

static Operand symbol_operand(Check *c, SymbolId symbol, SyntaxId id) {
    Node node = variable_node(c, symbol, syntax_at(c, id)->at);
    return place_of(c, node, id, symbol_at(c, symbol)->is_read_only);
}

Operand as_array(Check *c, Operand operand) {
    if (!operand.is_character)
        return operand;
    uint8_t character = (uint8_t)operand.value;
    Bytes text = {arena_copy(c->arena, &character, 1), 1};
    return symbol_operand(c, add_text(c, text, span_of(c, operand.syntax)), operand.syntax);
}

static void warn_of_foreign_text(Check *c, SyntaxId id, Bytes text) {
    const uint8_t *at = text.data, *end = text.data + text.size;
    while (at < end && *at < 0x80)
        at++;
    if (at == end)
        return;
    int size = (int)plaintext_character_size(at, end);
    Diag *diag =
        size ? diag_warning(c->build, W_FOREIGN_TEXT, span_of(c, id),
                            "`%.*s` is %d bytes, and so %d tiles", size, at, size, size)
             : diag_warning(c->build, W_FOREIGN_TEXT, span_of(c, id),
                            "the byte $%02X is not UTF-8, and changes if the file is saved as that",
                            *at);
    diag_hint(c->build, diag,
              "write plain ASCII, or the tiles' numbers, as in `(67, 65, 70, 128)`");
}

static Operand check_text(Check *c, SyntaxId id) {
    Bytes source = c->build->sources.items[c->scope.unit->file].content;
    Bytes text = lexer_text_value(c->arena, source, syntax_at(c, id)->at);
    if (text.size > LONGEST_TEXT) {
        within_limits(c, array_type(c, TYPE_BYTE, 1, (int32_t)text.size, TYPE_NONE), id);
        return error_operand(c, id);
    }
    warn_of_foreign_text(c, id, text);
    if (text.size > 1)
        return symbol_operand(c, add_text(c, text, span_of(c, id)), id);
    Operand character = exact_operand(text.data[0], id);
    character.is_character = character.is_lone = true;
    return character;
}

static Operand constant_operand(Check *c, const Entity *constant, SyntaxId id) {
    if (constant->id)
        return symbol_operand(c, constant->id, id);
    if (constant->type == TYPE_ERROR)
        return error_operand(c, id);
    Operand operand = exact_operand(constant->value, id);
    if (constant->type) {
        uint32_t at = syntax_at(c, id)->at;
        operand = operand_of(c, node_constant(c, constant->type, (int32_t)constant->value, at), id);
    }
    operand.is_character = constant->is_character;
    operand.is_lone = operand.is_read_only = true;
    return operand;
}

static Operand refuse_reference(Check *c, SyntaxId id, Reference reference, Purpose purpose) {
    bool wants_member = type_at(c, purpose.expected)->kind == KIND_ENUMERATION;
    DiagCode code = purpose.is_target ? E_NOT_A_VARIABLE
                    : wants_member    ? E_UNKNOWN_MEMBER
                                      : E_UNKNOWN_NAME;
    const Entity *entity = reference.entity;
    if (!entity && !reference.builtin) {
        uint32_t values = 1 << ENTITY_VARIABLE | 1 << ENTITY_CONSTANT | 1 << ENTITY_ROUTINE;
        reference.expected = purpose.expected;
        report_unknown(c, code, reference, purpose.is_target ? "variable" : "name", values);
        return error_operand(c, id);
    }
    const char *name = spelling_of(c, id), *noun = entity ? entity_noun(entity) : "builtin";
    Diag *diag = error_at(c, code, id, "`%s` is a %s, not a %s", name, noun,
                          purpose.is_target ? "variable" : "value");
    if (entity && entity->kind == ENTITY_ROUTINE && entity->type)
        diag_hint(c->build, diag, "only its own body can assign its result");
    else if (entity && entity->kind == ENTITY_INTRINSIC && !purpose.is_target)
        diag_hint(c->build, diag, "write `%s(...)`, or declare a variable of this name", name);
    else
        diag_hint(c->build, diag, "declare a variable in a `var` section, and write its name here");
    return error_operand(c, id);
}

static Operand check_reference(Check *c, SyntaxId id, Reference reference, Purpose purpose) {
    const Entity *entity = reference.entity;
    if (entity && entity->kind == ENTITY_VARIABLE)
        return symbol_operand(c, entity->id, id);
    if (entity && entity->kind == ENTITY_CONSTANT)
        return constant_operand(c, entity, id);
    if (entity && is_own_result(c, reference))
        return symbol_operand(c, routine_at(c, entity->id)->result, id);
    if (!purpose.is_target && (reference.builtin || (entity && entity->kind == ENTITY_ROUTINE)))
        return operand_of(c, check_call(c, id, reference, false), id);
    return refuse_reference(c, id, reference, purpose);
}

// In a constant expression, a scalar at a known place in a table is a constant too.
static Operand read_if_constant(Check *c, Operand place) {
    const Symbol *table = symbol_at(c, root_symbol(c, place.node));
    const Type *type = type_at(c, place.type);
    if (!c->scope.in_constant || !table->data || !type_is_scalar(type) || place.type == TYPE_ERROR)
        return place;
    uint32_t offset = 0;
    for (const Node *node = node_at(c, place.node); node->kind != NODE_VARIABLE;
         node = node_at(c, node->a)) {
        const Type *outer = type_at(c, node_at(c, node->a)->type);
        const Node *index = node_at(c, node->b);
        if (node->kind == NODE_FIELD)
            offset += (uint32_t)node->value;
        else if (outer->kind == KIND_ARRAY && index->kind == NODE_CONSTANT)
            offset += (uint32_t)(index->value - outer->low) * type_at(c, node->type)->size;
        else
            return place;
    }
    int32_t bits = table->data[offset] | (type->size > 1 ? table->data[offset + 1] << 8 : 0);
    uint32_t at = node_at(c, place.node)->at;
    return operand_of(c, node_constant(c, place.type, wrap_to(c, place.type, bits), at),
                      place.syntax);
}

static Operand check_place(Check *c, SyntaxId id, Purpose purpose);

static Operand check_field(Check *c, SyntaxId id, Purpose purpose) {
    const SyntaxNode *syntax = syntax_at(c, id);
    Operand record = check_place(c, syntax->a, (Purpose){TYPE_NONE, purpose.is_target});
    const Type *type = type_at(c, record.type);
    Word name = word_at(c, syntax->b, syntax->at);
    if (type->kind == KIND_RECORD) {
        const Field *field = find_field(c, record.type, name.spelling);
        if (field) {
            Node node = {NODE_FIELD, .type = field->type, .a = record.node,
                         .value = (int32_t)field->offset, .at = node_at(c, record.node)->at};
            return read_if_constant(c, place_of(c, node, id, record.is_read_only));
        }
        report_unknown_field(c, record.type, name);
    } else if (record.type != TYPE_ERROR) {
        Diag *diag =
            error_at(c, E_NOT_A_RECORD, syntax->a, "%s has no fields", describe(c, record));
        if (type_at(c, type->element)->kind == KIND_RECORD)
            diag_hint(c->build, diag, "choose an element first: `%s[...].%.*s`",
                      spelling_of(c, syntax->a), SPELLED(name));
        else
            diag_hint(c->build, diag, "remove `.%.*s`, or declare a record", SPELLED(name));
        c->symbol_info.items[root_symbol(c, record.node)].is_excused |= purpose.is_target;
    }
    return error_operand(c, id);
}

static NodeId refuse_index(Check *c, Operand index, const Type *array) {
    Diag *diag = error_at(c, E_INDEX_TYPE, index.syntax, "%s cannot index `%s`", describe(c, index),
                          array->name);
    if (array->index)
        diag_hint(c->build, diag, "write a member of `%s`", type_at(c, array->index)->name);
    else
        diag_hint(c->build, diag,
                  "write an integer; `ord(...)` gives a member's or boolean's number");
    return node_error(c, index.node);
}

static NodeId refuse_position(Check *c, SyntaxId id, int64_t value, const Type *array) {
    Diag *diag =
        error_at(c, E_INDEX_RANGE, id, "the index %" PRId64 " is outside `%s`", value, array->name);
    if (array->kind == KIND_ARRAY)
        diag_hint(c->build, diag, "write an index from %d to %d", array->low, array->high);
    else
        diag_hint(c->build, diag, "an open array is indexed from 0");
    return node_error(c, 0);
}

static NodeId check_position(Check *c, SyntaxId id, TypeId array_id) {
    Type array = *type_at(c, array_id);
    Operand index = require_scalar(c, check_operand(c, id, array.index));
    if (index.type == TYPE_ERROR)
        return index.node;
    if (!is_integer(index) && index.type != array.index)
        return refuse_index(c, index, &array);
    bool is_open = array.kind == KIND_OPEN_ARRAY, is_wide = is_open || array.high > UINT8_MAX;
    // The core takes a hex number for a byte, before it looks at the bounds.
    const SyntaxNode *syntax = syntax_at(c, index.syntax);
    if (!is_wide && syntax->kind == SYNTAX_NUMBER && syntax->op &&
        !number_fits(c, index, TYPE_BYTE))
        return node_error(c, 0);
    if (is_exact(index) && !index.fits)
        return refuse_position(c, id, index.value, &array);
    index = close_tree_toward(c, index, is_wide ? type_bit(TYPE_WORD) : 0);
    const Node *node = node_at(c, index.node);
    if (node->kind == NODE_CONSTANT &&
        (node->value < array.low || (!is_open && node->value > array.high)))
        return refuse_position(c, id, node->value, &array);
    return index.node;
}

static Operand check_element(Check *c, SyntaxId id, Purpose purpose) {
    const SyntaxNode *syntax = syntax_at(c, id);
    Operand array = as_array(c, check_place(c, syntax->a, (Purpose){TYPE_NONE, purpose.is_target}));
    TypeId element = type_at(c, array.type)->element;
    if (element) {
        NodeId index = check_position(c, syntax->b, array.type);
        Node node = {NODE_INDEX, .type = element, .a = array.node, .b = index,
                     .at = node_at(c, array.node)->at};
        return read_if_constant(c, place_of(c, node, id, array.is_read_only));
    }
    if (array.type != TYPE_ERROR) {
        Diag *diag = error_at(c, E_WHOLE_ARRAY, syntax->a, "%s is no array, so it takes no index",
                              describe(c, array));
        diag_hint(c->build, diag, "remove the index, or declare an array");
        c->symbol_info.items[root_symbol(c, array.node)].is_excused |= purpose.is_target;
    }
    return operand_of(c, node_error(c, check_operand(c, syntax->b, TYPE_NONE).node), id);
}

static Operand check_call_value(Check *c, SyntaxId id) {
    Reference callee = refer_to(c, syntax_at(c, id)->a, true);
    const Entity *entity = callee.entity;
    if (entity && entity->kind == ENTITY_TYPE && can_cast_to(c, entity->type))
        return check_cast(c, id, entity->type);
    if (entity && entity->kind == ENTITY_INTRINSIC && entity->id != TOKEN_EXIT)
        return check_intrinsic(c, id, entity->id);
    return operand_of(c, check_call(c, id, callee, false), id);
}

static Operand check_place(Check *c, SyntaxId id, Purpose purpose) {
    switch (syntax_at(c, id)->kind) {
    case SYNTAX_INDEX: return check_element(c, id, purpose);
    case SYNTAX_CALL: return check_call_value(c, id);
    case SYNTAX_ERROR: return error_operand(c, id);
    default: {
        Reference reference = refer_to(c, id, false);
        return reference.is_selection ? check_field(c, id, purpose)
                                      : check_reference(c, id, reference, purpose);
    }
    }
}

bool require_writable(Check *c, Operand operand) {
    if (operand.type == TYPE_ERROR || (operand.is_place && !operand.is_read_only))
        return operand.type != TYPE_ERROR;
    if (!operand.is_read_only) {
        Diag *diag =
            error_at(c, E_NOT_A_VARIABLE, operand.syntax, "only a variable can be changed");
        diag_hint(c->build, diag, "assign this value to a variable, and write its name here");
        return false;
    }
    bool is_parameter = symbol_at(c, root_symbol(c, operand.node))->storage == STORAGE_REFERENCE;
    Diag *diag =
        error_at(c, E_READ_ONLY, operand.syntax, "`%s` cannot be changed, since it is %s",
                 spelling_of(c, operand.syntax), is_parameter ? "passed as `const`" : "constant");
    diag_hint(c->build, diag, "declare it with `var` instead, or change a copy");
    return false;
}

Operand check_target(Check *c, SyntaxId id) {
    Operand target = check_place(c, id, (Purpose){TYPE_NONE, true});
    if (!require_writable(c, target))
        return error_operand(c, id);
    const Node *node = node_at(c, target.node);
    if (node->kind == NODE_VARIABLE && c->symbol_info.items[node->value].is_counting) {
        Diag *diag =
            error_at(c, E_LOOP_VARIABLE_CHANGED, id,
                     "`%s` counts a `for` loop, whose body may not change it", spelling_of(c, id));
        diag_hint(c->build, diag, "use another variable here, or write the loop with `while`");
    }
    return target;
}

static Operand refuse_table(Check *c, SyntaxId id) {
    Diag *diag = error_at(c, E_INCOMPATIBLE_TYPES, id, "expected a single value, found a %s",
                          syntax_at(c, id)->kind == SYNTAX_FILE ? "file" : "list");
    diag_hint(c->build, diag,
              "give the constant an array or record type: `Name: array of byte = ...`");
    return error_operand(c, id);
}

Operand check_operand(Check *c, SyntaxId id, TypeId expected) {
    const SyntaxNode *syntax = syntax_at(c, id);
    Operand literal;
    switch (syntax->kind) {
    case SYNTAX_NUMBER:
        literal = exact_operand((int64_t)((uint64_t)syntax->b << 32 | syntax->a), id);
        literal.is_hex_byte = syntax->op && literal.value <= UINT8_MAX;
        literal.is_lone = true;
        return literal;
    case SYNTAX_BOOLEAN:
        literal = operand_of(c, node_constant(c, TYPE_BOOLEAN, (int32_t)syntax->a, syntax->at), id);
        literal.is_lone = true;
        return literal;
    case SYNTAX_TEXT: return check_text(c, id);
    case SYNTAX_UNARY: return check_unary(c, id);
    case SYNTAX_BINARY: return check_binary(c, id);
    case SYNTAX_FILE: return refuse_table(c, id);
    case SYNTAX_GROUP: {
        SyntaxId inner = without_parentheses(c, id);
        return inner == id ? refuse_table(c, id) : check_operand(c, inner, expected);
    }
    default: return check_place(c, id, (Purpose){expected, false});
    }
}

NodeId check_value(Check *c, SyntaxId id, TypeId type) {
    return coerce(c, check_operand(c, id, type), type, E_INCOMPATIBLE_TYPES);
}
