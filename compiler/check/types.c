// types.c: types from their syntax. Each record and enumeration is distinct. An array type is made
// once for its bounds and element, so that equal types have equal ids.
#include "compiler/check/checker.h"

#include <string.h>

enum { LARGEST_TYPE = 0xFFFF, MOST_MEMBERS = 256 };

TypeId add_type(Check *c, Type type, TypeInfo info) {
    VECTOR_PUSH(c->arena, c->program->types, type);
    VECTOR_PUSH(c->arena, c->type_info, info);
    return c->program->types.count - 1;
}

static TypeId add_scalar(Check *c, TypeKind kind, const char *name, int32_t low, int32_t high) {
    uint32_t size = high - low > 0xFF ? 2 : 1;
    return add_type(c, (Type){kind, name, size, .low = low, .high = high},
                    (TypeInfo){.has_wide_scalar = size > 1});
}

// What a record or array is, given one more of its parts.
static TypeInfo containing(TypeInfo whole, TypeInfo part) {
    return (TypeInfo){part.depth >= whole.depth ? part.depth + 1 : whole.depth,
                      whole.has_open_array || part.has_open_array,
                      whole.has_wide_scalar || part.has_wide_scalar};
}

static void add_field(Check *c, TypeId record, const char *name, TypeId field_type) {
    Type *type = type_at(c, record);
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a vector with room has items
    VECTOR_PUSH(c->arena, type->fields, (Field){name, field_type, type->size});
    table_put(c->arena, &c->names, NAMES_OF_RECORD + record, string_bytes(name),
              type->fields.count);
    // Sizes saturate, so that no number of fields overflows one.
    type->size += type->size <= LARGEST_TYPE ? type_at(c, field_type)->size : 0;
    TypeInfo *info = c->type_info.items;
    info[record] = containing(info[record], info[field_type]);
}

void add_predefined_types(Check *c) {
    add_scalar(c, KIND_ERROR, "nothing", 0, 0);
    add_scalar(c, KIND_ERROR, "an error", 0, 0);
    add_scalar(c, KIND_INTEGER, "byte", 0, UINT8_MAX);
    add_scalar(c, KIND_INTEGER, "shortint", INT8_MIN, INT8_MAX);
    add_scalar(c, KIND_INTEGER, "word", 0, UINT16_MAX);
    add_scalar(c, KIND_INTEGER, "integer", INT16_MIN, INT16_MAX);
    add_scalar(c, KIND_BOOLEAN, "boolean", 0, 1);
    for (uint32_t i = 0; i < c->console->type_count; i++) {
        const ConsoleType *row = &c->console->types[i];
        if (!row->fields) {
            add_scalar(c, KIND_HANDLE, row->name, 0, row->takes_numbers ? row->high : UINT8_MAX);
            continue;
        }
        TypeId record = add_type(c, (Type){KIND_RECORD, .name = row->name}, (TypeInfo){0});
        for (const char *const *field = row->fields; *field; field++)
            add_field(c, record, *field, TYPE_BYTE);
    }
}

const ConsoleType *console_type(const Check *c, TypeId type) {
    uint32_t index = type - TYPE_FIRST_OF_CONSOLE;
    return index < c->console->type_count ? &c->console->types[index] : NULL;
}

const Field *find_field(const Check *c, TypeId record, Bytes spelling) {
    uint32_t position = table_get(&c->names, NAMES_OF_RECORD + record, spelling);
    return position ? &type_at(c, record)->fields.items[position - 1] : NULL;
}

TypeId add_enumeration(Check *c, SyntaxId declaration) {
    Type type = {KIND_ENUMERATION, spelling_of(c, declaration), .size = 1};
    FOR_EACH_ITEM (id, c, syntax_at(c, syntax_at(c, declaration)->b)->a) {
        const char *member = spelling_of(c, id);
        VECTOR_PUSH(c->arena, type.members, member);
    }
    if (type.members.count > MOST_MEMBERS) {
        Diag *diag = error_at(c, E_TOO_MANY_MEMBERS, declaration,
                              "`%s` has %u members, and a byte tells only %d apart", type.name,
                              type.members.count, MOST_MEMBERS);
        diag_hint(c->build, diag, "split it, or use `word` constants");
        return TYPE_ERROR;
    }
    type.high = (int32_t)type.members.count - 1;
    return add_type(c, type, (TypeInfo){0});
}

static const char *array_name(Check *c, const Type *array) {
    enum { LONGEST_NAME = 200 };
    const char *element = type_at(c, array->element)->name;
    if (strnlen(element, LONGEST_NAME) == LONGEST_NAME)
        element = "...";
    const Type *index = type_at(c, array->index);
    if (array->kind == KIND_OPEN_ARRAY)
        return text_format(c->arena, "array of %s", element);
    if (!array->index)
        return text_format(c->arena, "array[%d..%d] of %s", array->low, array->high, element);
    if (array->low == index->low && array->high == index->high)
        return text_format(c->arena, "array[%s] of %s", index->name, element);
    return text_format(c->arena, "array[%s..%s] of %s", index->members.items[array->low],
                       index->members.items[array->high], element);
}

static TypeId intern_array(Check *c, Type type) {
    const int32_t shape[] = {type.low, type.high, (int32_t)type.index, type.kind};
    Bytes key = {(const uint8_t *)shape, sizeof shape};
    TypeId id = table_get(&c->shapes, type.element, key);
    if (id)
        return id;
    type.name = array_name(c, &type);
    TypeInfo info = {.has_open_array = type.kind == KIND_OPEN_ARRAY};
    id = add_type(c, type, containing(info, c->type_info.items[type.element]));
    key.data = arena_copy(c->arena, shape, sizeof shape);
    table_put(c->arena, &c->shapes, type.element, key, id);
    return id;
}

TypeId array_type(Check *c, TypeId element, int32_t low, int32_t high, TypeId index) {
    uint64_t size = (uint64_t)((int64_t)high - low + 1) * type_at(c, element)->size;
    return intern_array(c, (Type){KIND_ARRAY, NULL, size > INT32_MAX ? INT32_MAX : (uint32_t)size,
                                  low, high, .element = element, .index = index});
}

TypeId open_array_type(Check *c, TypeId element) {
    return intern_array(c, (Type){KIND_OPEN_ARRAY, .size = 4, .element = element});
}

static TypeId refuse_depth(Check *c, SyntaxId id) {
    Diag *diag = error_at(c, E_TOO_DEEP, id, "the nesting of this type goes past the limit of %d",
                          DEEPEST_NESTING);
    diag_hint(c->build, diag, "use fewer levels of records and arrays");
    return TYPE_ERROR;
}

TypeId within_limits(Check *c, TypeId type, SyntaxId id) {
    if (type_at(c, type)->size > LARGEST_TYPE) {
        Diag *diag = error_at(c, E_RAM_FULL, id, "`%s` has over %d bytes, and fits no memory",
                              type_at(c, type)->name, LARGEST_TYPE);
        diag_hint(c->build, diag, "make it smaller: RAM has %u bytes and ROM %u",
                  c->console->memory.ram.size, c->console->memory.rom.size);
        return TYPE_ERROR;
    }
    if (c->type_info.items[type].depth > DEEPEST_NESTING)
        return refuse_depth(c, id);
    return type;
}

static TypeId resolve_named_type(Check *c, SyntaxId id) {
    const SyntaxNode *node = syntax_at(c, id);
    if (node->kind == SYNTAX_NAME) {
        // No declaration hides the types of the core language.
        TokenKind word = c->scope.unit->module.names.items[node->a].word;
        if (word == TOKEN_BYTE || word == TOKEN_BOOLEAN)
            return word == TOKEN_BYTE ? TYPE_BYTE : TYPE_BOOLEAN;
        TypeId type = find_console_type(c, word_at(c, node->a, node->at).spelling);
        if (type && console_type(c, type)->is_reserved)
            return type;
    }
    Reference reference = refer_to(c, id, true);
    const Entity *entity = reference.entity;
    if (reference.is_selection) {
        report_unknown(c, E_UNKNOWN_TYPE, (Reference){.name = refer_to(c, node->a, true).name},
                       "unit", 0);
    } else if (!entity) {
        report_unknown(c, E_UNKNOWN_TYPE, reference, "type", 1 << ENTITY_TYPE);
    } else if (entity->kind != ENTITY_TYPE) {
        Diag *diag = error_at(c, E_UNKNOWN_TYPE, id, "`%s` is a %s here, not a type",
                              spelling_of(c, id), entity_noun(entity));
        diag_hint(c->build, diag, "write a type's name, or rename the %s", entity_noun(entity));
    } else if (entity->resolution == RESOLVING) {
        Diag *diag =
            error_at(c, E_RECORD_CONTAINS_ITSELF, id, "`%s` contains itself", spelling_of(c, id));
        diag_hint(c->build, diag, "keep the values in an array, and store an index here");
    } else {
        return entity->type;
    }
    return TYPE_ERROR;
}

typedef struct {
    int32_t value;
    TypeId type; // an enumeration, TYPE_NONE for a number, or TYPE_ERROR
} Bound;

static Bound check_bound(Check *c, SyntaxId id) {
    Operand bound = check_untyped_constant(c, id);
    if (bound.type == TYPE_ERROR)
        return (Bound){.type = TYPE_ERROR};
    if (type_at(c, bound.type)->kind == KIND_ENUMERATION)
        return (Bound){node_at(c, bound.node)->value, bound.type};
    if (!is_exact(bound)) {
        Diag *diag = error_at(c, E_BOUNDS, id, "a bound cannot be %s", describe(c, bound));
        diag_hint(c->build, diag, "write a number, or a member of an enumeration");
    } else if (!types_holding(bound.value)) {
        Diag *diag = error_at(c, E_BOUNDS, id, "no index can hold this bound");
        diag_hint(c->build, diag, "keep bounds within -32768..65535");
    } else {
        return (Bound){(int32_t)bound.value, TYPE_NONE};
    }
    return (Bound){.type = TYPE_ERROR};
}

static bool check_bounds(Check *c, SyntaxId id, Bound *low, Bound *high) {
    const SyntaxNode *range = syntax_at(c, id);
    *low = check_bound(c, range->a);
    *high = check_bound(c, range->b);
    if (low->type == TYPE_ERROR || high->type == TYPE_ERROR)
        return false;
    if (low->type != high->type) {
        Diag *diag = error_at(c, E_BOUNDS, range->b, "the two bounds have different types");
        diag_hint(c->build, diag, "write two numbers, or two members of one enumeration");
        return false;
    }
    if (high->value < low->value) {
        Diag *diag = error_at(c, E_BOUNDS, range->b, "the upper bound %d is below the lower, %d",
                              high->value, low->value);
        diag_hint(c->build, diag, "write the lower bound first");
        return false;
    }
    return true;
}

static bool check_index_type(Check *c, SyntaxId id, Bound *low, Bound *high) {
    Reference reference = refer_to(c, id, true);
    bool is_value = reference.entity && reference.entity->kind != ENTITY_TYPE;
    TypeId index = is_value ? TYPE_BYTE : resolve_named_type(c, id);
    const Type *type = type_at(c, index);
    *low = (Bound){type->low, index};
    *high = (Bound){type->high, index};
    if (index != TYPE_ERROR && type->kind != KIND_ENUMERATION) {
        const char *name = spelling_of(c, id);
        Diag *diag = error_at(c, E_SYNTAX, id, "`%s` is no enumeration", name);
        diag_hint(c->build, diag, "write both bounds, as in `array[0..%s%s]`",
                  is_value ? name : "255", is_value ? " - 1" : "");
    }
    return type->kind == KIND_ENUMERATION;
}

static TypeId resolve_array(Check *c, SyntaxId id) {
    const SyntaxNode *node = syntax_at(c, id);
    Bound low = {0}, high = {0};
    bool is_sound = true;
    if (node->a)
        is_sound = syntax_at(c, node->a)->kind == SYNTAX_RANGE
                       ? check_bounds(c, node->a, &low, &high)
                       : check_index_type(c, node->a, &low, &high);
    TypeId element = resolve_type(c, node->b, NULL);
    if (!is_sound || element == TYPE_ERROR)
        return TYPE_ERROR;
    TypeId type = node->a ? array_type(c, element, low.value, high.value, low.type)
                          : open_array_type(c, element);
    return within_limits(c, type, id);
}

static TypeId resolve_record(Check *c, SyntaxId id, const char *name) {
    TypeId record = add_type(c, (Type){KIND_RECORD, .name = name}, (TypeInfo){0});
    FOR_EACH_ITEM (field, c, syntax_at(c, id)->a) {
        TypeId type = resolve_type(c, syntax_at(c, field)->b, NULL);
        const char *field_name = spelling_of(c, field);
        if (!find_field(c, record, string_bytes(field_name))) {
            add_field(c, record, field_name, type);
            continue;
        }
        Diag *diag = error_at(c, E_DUPLICATE_FIELD, field, "`%s` has two fields named `%s`", name,
                              field_name);
        diag_hint(c->build, diag, "rename one of them");
    }
    return within_limits(c, record, id);
}

static TypeId resolve_new_type(Check *c, SyntaxId id, const char *name) {
    switch (syntax_at(c, id)->kind) {
    case SYNTAX_ERROR: return TYPE_ERROR;
    case SYNTAX_ARRAY: return resolve_array(c, id);
    case SYNTAX_RECORD: return resolve_record(c, id, name);
    default: return resolve_named_type(c, id);
    }
}

TypeId resolve_type(Check *c, SyntaxId id, const char *name) {
    if (c->last_type.syntax == id && c->last_type.unit == c->scope.unit)
        return c->last_type.type;
    // Declared types count too, since resolving one may lead to the next.
    if (c->resolve_depth > 4 * DEEPEST_NESTING)
        return refuse_depth(c, id);
    c->resolve_depth++;
    TypeId type = resolve_new_type(c, id, name);
    c->resolve_depth--;
    c->last_type.unit = c->scope.unit;
    c->last_type.syntax = id;
    c->last_type.type = type;
    return type;
}
