// constants.c: constant expressions, and the bytes of the tables and texts that live in ROM.
#include "compiler/base/source.h"
#include "compiler/check/checker.h"

#include <string.h>

enum { SHAPES_OF_TEXT = TYPE_NONE, LARGEST_TABLE = 0xFFFF, MOST_TABLE_BYTES = 8 << 20 };

static Operand refuse_variable(Check *c, SyntaxId id) {
    Diag *diag = error_at(c, E_NOT_CONSTANT, id, "this value is not known at compile time");
    diag_hint(c->build, diag, "write only numbers, constants and operators here");
    return error_operand(c, id);
}

static Operand check_constant_operand(Check *c, SyntaxId id, TypeId expected) {
    bool was_in_constant = c->scope.in_constant;
    c->scope.in_constant = true;
    Operand operand = check_operand(c, id, expected);
    c->scope.in_constant = was_in_constant;
    return operand;
}

static const char *text_of(Check *c, SyntaxId id) {
    Bytes source = c->build->sources.items[c->scope.unit->file].content;
    return (const char *)lexer_text_value(c->arena, source, syntax_at(c, id)->at).data;
}

static const InputFile *find_data_file(Check *c, SyntaxId name, const char *written) {
    const char *from = c->build->sources.items[c->scope.unit->file].name;
    const char *path = asset_path(c->arena, from, written);
    const InputFile *file = source_find(c->build, path);
    if (!file)
        asset_report_missing(c->build, span_of(c, name), path, NULL);
    return file;
}

static bool find_asset(Check *c, SyntaxId id, AssetName *name) {
    AssetText text = asset_split(c->arena, text_of(c, id));
    *name = (AssetName){find_data_file(c, id, text.path), text.selector, span_of(c, id)};
    return name->file;
}

bool check_constant(Check *c, SyntaxId id, TypeId type, int32_t *value) {
    const ConsoleType *handle = console_type(c, type);
    const char *qualifier, *other;
    if (handle && handle->read_constant &&
        !check_argument_name(&c->hooks, id, &qualifier, &other)) {
        *value = handle->read_constant(&c->hooks, id);
        return true;
    }
    if (handle && handle->read_asset && syntax_at(c, id)->kind == SYNTAX_TEXT) {
        AssetName name;
        if (!find_asset(c, id, &name))
            return false;
        *value = handle->read_asset(&c->hooks, type, &name);
        return true;
    }
    NodeId node = coerce(c, check_constant_operand(c, id, type), type, E_INCOMPATIBLE_TYPES);
    if (node_at(c, node)->type == TYPE_ERROR)
        return false;
    if (node_at(c, node)->kind != NODE_CONSTANT) {
        refuse_variable(c, id);
        return false;
    }
    *value = node_at(c, node)->value;
    return true;
}

static bool is_table(const Check *c, NodeId node) {
    const Node *place = node_at(c, node);
    return place->kind == NODE_VARIABLE &&
           symbol_at(c, (SymbolId)place->value)->storage == STORAGE_ROM;
}

Operand check_untyped_constant(Check *c, SyntaxId id) {
    Operand operand = check_constant_operand(c, id, TYPE_NONE);
    if (is_exact(operand) || operand.type == TYPE_ERROR)
        return operand;
    if (!is_integer(operand)) {
        bool is_known =
            node_at(c, operand.node)->kind == NODE_CONSTANT || is_table(c, operand.node);
        return is_known ? operand : refuse_variable(c, id);
    }
    uint32_t errors = c->build->error_count;
    int64_t value = 0;
    if (evaluate_without_wrapping(c, operand.node, first_type(operand.fits), &value))
        return exact_operand(value, id);
    return c->build->error_count > errors ? error_operand(c, id) : refuse_variable(c, id);
}

static SymbolId add_table(Check *c, TypeId type, const uint8_t *data, Span span) {
    return add_symbol(c, (Symbol){.span = span,
                                  .type = type,
                                  .storage = STORAGE_ROM,
                                  .is_runtime = c->scope.unit->is_runtime,
                                  .is_read_only = true,
                                  .data = data});
}

// Equal texts share their bytes.
SymbolId add_text(Check *c, Bytes text, Span span) {
    SymbolId symbol = table_get(&c->shapes, SHAPES_OF_TEXT, text);
    if (symbol)
        return symbol;
    TypeId type = array_type(c, TYPE_BYTE, 0, (int32_t)text.size - 1, TYPE_NONE);
    symbol = add_table(c, type, text.data, span);
    table_put(c->arena, &c->shapes, SHAPES_OF_TEXT, text, symbol);
    return symbol;
}

// A table whose bytes are being written.
typedef struct {
    uint8_t *data;
    VECTOR(DataLink) links;
} Filling;

static bool fill(Check *c, Filling *table, uint32_t offset, SyntaxId id, TypeId type);

static void store(Filling *table, uint32_t offset, uint32_t size, int32_t value) {
    for (uint32_t i = 0; i < size; i++)
        table->data[offset + i] = (uint8_t)((uint32_t)value >> 8 * i);
}

static uint32_t length_of(const Type *array) {
    return (uint32_t)(array->high - array->low) + 1;
}

static bool has_fields(const Check *c, const SyntaxNode *group) {
    return syntax_at(c, group->a)->kind == SYNTAX_FIELD_VALUE;
}

static bool fill_elements(Check *c, Filling *table, uint32_t offset, SyntaxId id, TypeId type) {
    TypeId element = type_at(c, type)->element;
    uint32_t count = count_items(c, syntax_at(c, id)->a), length = length_of(type_at(c, type));
    if (count != length) {
        Diag *diag = diag_error(c->build, E_INCOMPATIBLE_TYPES,
                                span_of_token(c, c->scope.unit->file, syntax_at(c, id)->at),
                                "`%s` has %u elements, but this list has %u",
                                type_at(c, type)->name, length, count);
        diag_hint(c->build, diag, "change the list or the bounds; `array of %s` takes any length",
                  type_at(c, element)->name);
        return false;
    }
    bool is_sound = true;
    FOR_EACH_ITEM (item, c, syntax_at(c, id)->a) {
        is_sound &= fill(c, table, offset, item, element);
        offset += type_at(c, element)->size;
    }
    return is_sound;
}

static void warn_of_missing_field(Check *c, SyntaxId id, TypeId record, const bool *is_given) {
    const Type *type = type_at(c, record);
    for (uint32_t i = 0; i < type->fields.count && !c->scope.unit->is_runtime; i++) {
        if (is_given[i])
            continue;
        const char *name = type->fields.items[i].name;
        Diag *diag = diag_warning(c->build, W_MISSING_FIELD, span_of(c, id),
                                  "the field `%s` has no value here, and is zero", name);
        diag_hint(c->build, diag, "add `%s: ...` to the list", name);
        return;
    }
}

static bool fill_fields(Check *c, Filling *table, uint32_t offset, SyntaxId id, TypeId record) {
    ArenaMark mark = arena_mark(c->build->scratch);
    bool *is_given = ARENA_ARRAY(c->build->scratch, bool, type_at(c, record)->fields.count);
    bool is_sound = true;
    FOR_EACH_ITEM (item, c, syntax_at(c, id)->a) {
        const SyntaxNode *node = syntax_at(c, item);
        Word name = word_at(c, node->a, node->at);
        const Field *field = find_field(c, record, name.spelling);
        bool *given = field ? &is_given[field - type_at(c, record)->fields.items] : NULL;
        if (!field) {
            report_unknown_field(c, record, name);
        } else if (*given) {
            Diag *diag = error_at(c, E_DUPLICATE_FIELD, item, "`%s` has two values", field->name);
            diag_hint(c->build, diag, "remove one of them");
        }
        is_sound &=
            field && !*given && fill(c, table, offset + field->offset, node->b, field->type);
        if (given)
            *given = true;
    }
    if (is_sound)
        warn_of_missing_field(c, id, record, is_given);
    arena_release(c->build->scratch, mark);
    return is_sound;
}

static bool is_made_of_integers(const Check *c, TypeId id) {
    const Type *type = type_at(c, id);
    for (uint32_t i = 0; i < type->fields.count; i++)
        if (!is_made_of_integers(c, type->fields.items[i].type))
            return false;
    return type->kind == KIND_ARRAY ? is_made_of_integers(c, type->element)
                                    : type->kind == KIND_INTEGER || type->kind == KIND_RECORD;
}

static SymbolId check_file(Check *c, SyntaxId id, TypeId type) {
    SyntaxId name = syntax_at(c, id)->a;
    const InputFile *file = find_data_file(c, name, text_of(c, name));
    if (!file)
        return 0;
    Type shape = *type_at(c, type);
    bool is_open = shape.kind == KIND_OPEN_ARRAY;
    size_t size = file->content.size, step = is_open ? type_at(c, shape.element)->size : shape.size;
    if (!is_made_of_integers(c, is_open ? shape.element : type)) {
        Diag *diag = error_at(c, E_INCOMPATIBLE_TYPES, id, "a file cannot fill `%s`", shape.name);
        diag_hint(c->build, diag, "a file's bytes fill only integers: write `array of byte`");
        return 0;
    }
    if (is_open ? size == 0 || size > LARGEST_TABLE || size % step : size != step) {
        Diag *diag = error_at(c, E_INCOMPATIBLE_TYPES, id, "%s has %zu bytes, which make no `%s`",
                              file->name, size, shape.name);
        if (is_open)
            diag_hint(c->build, diag, "it needs 1 to %d bytes, in elements of %zu", LARGEST_TABLE,
                      step);
        else
            diag_hint(c->build, diag, "it needs exactly %zu; `array of byte` takes any length",
                      step);
        return 0;
    }
    if (is_open)
        type = array_type(c, shape.element, 0, (int32_t)(size / step) - 1, TYPE_NONE);
    return add_table(c, type, file->content.data, span_of(c, id));
}

// The list may be empty, which no declared array can be.
static SymbolId check_records(Check *c, SyntaxId id, TypeId record) {
    AssetName name;
    Bytes elements;
    if (!find_asset(c, id, &name) || !c->console->read_records(&c->hooks, record, &name, &elements))
        return 0;
    int32_t count = (int32_t)(elements.size / type_at(c, record)->size);
    c->has_empty_list |= !count;
    TypeId type = within_limits(c, array_type(c, record, 0, count - 1, TYPE_NONE), id);
    return type == TYPE_ERROR ? 0 : add_table(c, type, elements.data, span_of(c, id));
}

static bool names_records(const Check *c, SyntaxId id, TypeId type) {
    const Type *list = type_at(c, type);
    return c->console->read_records && syntax_at(c, id)->kind == SYNTAX_TEXT &&
           list->kind == KIND_OPEN_ARRAY && type_at(c, list->element)->kind == KIND_RECORD &&
           type_at(c, list->element)->size;
}

static void report_no_table(Check *c, Operand operand, TypeId type) {
    const Type *wanted = type_at(c, type), *found = type_at(c, operand.type);
    Diag *diag = error_at(c, E_INCOMPATIBLE_TYPES, operand.syntax, "expected `%s`, found %s",
                          wanted->name, describe(c, operand));
    if (wanted->kind == KIND_RECORD)
        diag_hint(c->build, diag, "name each field, as in `(%s: ...; ...)`",
                  wanted->fields.items[0].name);
    else if (found->kind == KIND_ARRAY && found->element == wanted->element)
        diag_hint(c->build, diag, "make the bounds equal; `array of %s` takes any length",
                  type_at(c, wanted->element)->name);
    else
        diag_hint(c->build, diag, "list the elements in parentheses, as in `(1, 2, 3)`");
}

// A table that stands by itself: a file, a text, or another constant.
static SymbolId check_whole_table(Check *c, SyntaxId id, TypeId type) {
    if (syntax_at(c, id)->kind == SYNTAX_FILE)
        return check_file(c, id, type);
    if (names_records(c, id, type))
        return check_records(c, id, type_at(c, type)->element);
    Operand operand = as_array(c, check_constant_operand(c, id, TYPE_NONE));
    const Type *wanted = type_at(c, type), *found = type_at(c, operand.type);
    bool is_like = found->kind == KIND_ARRAY && found->element == wanted->element;
    // Text has no bounds of its own to insist on.
    bool fits = operand.type == type || (is_like && wanted->kind == KIND_OPEN_ARRAY) ||
                (is_like && syntax_at(c, id)->kind == SYNTAX_TEXT && found->size == wanted->size);
    if (operand.type == TYPE_ERROR)
        return 0;
    if (!fits)
        report_no_table(c, operand, type);
    else if (!is_table(c, operand.node))
        refuse_variable(c, id);
    else
        return (SymbolId)node_at(c, operand.node)->value;
    return 0;
}

static bool is_list_for(const Check *c, SyntaxId id, TypeId type) {
    const SyntaxNode *node = syntax_at(c, id);
    return node->kind == SYNTAX_GROUP &&
           (type_at(c, type)->kind == KIND_RECORD) == has_fields(c, node);
}

static bool refuse_list(Check *c, SyntaxId id, TypeId type) {
    const Type *wanted = type_at(c, type);
    Span span = span_of_token(c, c->scope.unit->file, syntax_at(c, id)->at);
    Diag *diag =
        diag_error(c->build, E_INCOMPATIBLE_TYPES, span, "this list is no `%s`", wanted->name);
    if (wanted->kind == KIND_RECORD)
        diag_hint(c->build, diag, "name each field, as in `(%s: ...; ...)`",
                  wanted->fields.items[0].name);
    else
        diag_hint(c->build, diag, "put each element in parentheses of its own: `((X: 1), (X: 2))`");
    return false;
}

static bool fill(Check *c, Filling *table, uint32_t offset, SyntaxId id, TypeId type) {
    Type shape = *type_at(c, type);
    if (type_is_scalar(&shape)) {
        int32_t value = 0;
        bool is_sound = type != TYPE_ERROR && check_constant(c, id, type, &value);
        store(table, offset, shape.size, value);
        return is_sound;
    }
    bool is_list = syntax_at(c, id)->kind == SYNTAX_GROUP;
    if (is_list && shape.kind != KIND_OPEN_ARRAY)
        return !is_list_for(c, id, type)
                   ? refuse_list(c, id, type)
                   : (shape.kind == KIND_RECORD ? fill_fields : fill_elements)(c, table, offset, id,
                                                                               type);
    SymbolId part = is_list ? check_table(c, id, type) : check_whole_table(c, id, type);
    if (!part)
        return false;
    const Symbol *source = symbol_at(c, part);
    if (shape.kind == KIND_OPEN_ARRAY) {
        VECTOR_PUSH(c->arena, table->links, (DataLink){offset, part});
        store(table, offset + 2, 2, (int32_t)length_of(type_at(c, source->type)));
        return true;
    }
    memcpy(table->data + offset, source->data, shape.size);
    for (uint32_t i = 0; i < source->links.count; i++) {
        DataLink link = source->links.items[i];
        VECTOR_PUSH(c->arena, table->links, (DataLink){offset + link.offset, link.target});
    }
    return true;
}

// A short value can fill a large table, so a file's size does not bound the memory for them.
static bool has_room_for(Check *c, SyntaxId id, uint32_t size) {
    if (c->table_bytes > MOST_TABLE_BYTES)
        return false;
    c->table_bytes += size;
    if (c->table_bytes <= MOST_TABLE_BYTES)
        return true;
    Diag *diag = error_at(c, E_SOURCE_TOO_LARGE, id, "the constants have over %d bytes in all",
                          MOST_TABLE_BYTES);
    diag_hint(c->build, diag, "remove those that are not used: ROM holds %u",
              c->console->memory.rom.size);
    return false;
}

SymbolId check_table(Check *c, SyntaxId id, TypeId type) {
    const SyntaxNode *node = syntax_at(c, id);
    if (type_at(c, type)->kind == KIND_OPEN_ARRAY) {
        if (node->kind != SYNTAX_GROUP)
            return check_whole_table(c, id, type);
        int32_t high = (int32_t)count_items(c, node->a) - 1;
        type = within_limits(c, array_type(c, type_at(c, type)->element, 0, high, TYPE_NONE), id);
        if (type == TYPE_ERROR)
            return 0;
    }
    if (!has_room_for(c, id, type_at(c, type)->size))
        return 0;
    Filling table = {.data = arena_zeroed(c->arena, type_at(c, type)->size)};
    if (!fill(c, &table, 0, id, type))
        return 0;
    SymbolId symbol = add_table(c, type, table.data, span_of(c, id));
    memcpy(&symbol_at(c, symbol)->links, &table.links, sizeof table.links);
    return symbol;
}
