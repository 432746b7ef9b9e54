// runtime.c: the order for a runtime, and the cache around checking it.
//
//     order = shares_words needs_arithmetic count { definition } count { "Unit.Routine" }
//
// The order is the key, and the runtime's checker is set up from those bytes alone. So the runtime
// knows the bounds of a table of `Build` but not its contents, and only the headings of callbacks.
#include "compiler/check/runtime.h"

#include "compiler/base/numbers.h"

#include <assert.h>
#include <stdlib.h>

enum { USUAL_ORDER = 8 << 10 };

static void put_definition(Check *c, Text *order, Common *common, const Definition *definition) {
    put_string(order, definition->name);
    put_number(order, definition->kind);
    if (definition->kind == DEFINES_CONSTANT) {
        put_number(order, definition->type);
        put_number(order, (uint32_t)definition->value);
    } else if (definition->kind == DEFINES_TABLE) {
        const Type *type = type_at(c, symbol_at(c, definition->id)->type);
        put_number(order, type->element);
        put_number(order, (uint32_t)type->high);
        VECTOR_PUSH(c->arena, common->symbols, definition->id);
    } else {
        const Routine *routine = routine_at(c, definition->id);
        put_number(order, routine->parameter_count);
        for (uint32_t i = 0; i < routine->parameter_count; i++) {
            put_number(order, symbol_at(c, routine->first_parameter + i)->type);
            VECTOR_PUSH(c->arena, common->symbols, routine->first_parameter + i);
        }
        VECTOR_PUSH(c->arena, common->routines, definition->id);
    }
}

static int compare_callees(const void *a, const void *b, void *context) {
    const RoutineInfo *infos = context;
    return strcmp(infos[((const Edge *)a)->callee].runtime_name,
                  infos[((const Edge *)b)->callee].runtime_name);
}

static Bytes write_order(Check *c, Needs *needs, Common *common) {
    Text order = {.arena = c->arena};
    text_reserve(&order, USUAL_ORDER);
    VECTOR_PUSH(c->arena, common->symbols, 0);
    VECTOR_PUSH(c->arena, common->routines, 0);
    put_number(&order, c->shares_words);
    put_number(&order, needs->needs_arithmetic);
    put_number(&order, c->definitions.count);
    for (uint32_t i = 0; i < c->definitions.count; i++)
        put_definition(c, &order, common, &c->definitions.items[i]);
    // Sorted, so that it does not matter which call comes first.
    if (needs->wanted.count)
        qsort_r(needs->wanted.items, needs->wanted.count, sizeof(Edge), compare_callees,
                c->routine_info.items);
    common->first_wanted = common->routines.count;
    put_number(&order, needs->wanted.count);
    for (uint32_t i = 0; i < needs->wanted.count; i++) {
        RoutineId routine = needs->wanted.items[i].callee;
        put_string(&order, c->routine_info.items[routine].runtime_name);
        VECTOR_PUSH(c->arena, common->routines, routine);
    }
    return text_bytes(&order);
}

// Only the predefined types have the same ids in both programs.
static TypeId take_type(const Check *c, const uint8_t **at) {
    TypeId type = take_number(at);
    assert(type < predefined_types(c));
    return type;
}

static Entity take_table(Check *c, const uint8_t **at, const char *name) {
    TypeId element = take_type(c, at);
    TypeId type = array_type(c, element, 0, (int32_t)take_number(at), TYPE_NONE);
    Symbol table = {name, .type = type, .storage = STORAGE_ROM, .is_read_only = true};
    return (Entity){ENTITY_CONSTANT, .type = type, .id = add_symbol(c, table)};
}

static Entity take_procedure(Check *c, const uint8_t **at, const char *name) {
    uint32_t count = take_number(at);
    RoutineId id = add_routine(
        c, (Routine){name, .first_parameter = c->program->symbols.count, .parameter_count = count});
    for (uint32_t i = 0; i < count; i++)
        add_symbol(c, (Symbol){name, .type = take_type(c, at), .storage = STORAGE_VALUE});
    return (Entity){ENTITY_ROUTINE, .id = id};
}

// A second definition of a name replaces the first.
static void take_definition(Check *c, const uint8_t **at, Entity *entity) {
    const char *name = take_string(at);
    DefinitionKind kind = take_number(at);
    if (kind == DEFINES_CONSTANT) {
        *entity = (Entity){ENTITY_CONSTANT, .type = take_type(c, at)};
        entity->value = (int32_t)take_number(at);
    } else {
        *entity = (kind == DEFINES_TABLE ? take_table : take_procedure)(c, at, name);
    }
    entity->resolution = RESOLVED;
    uint32_t position = table_get(&c->names, NAMES_GENERATED, string_bytes(name));
    if (position)
        c->generated[position - 1] = *entity;
    else
        table_put(c->arena, &c->names, NAMES_GENERATED, string_bytes(name),
                  (uint32_t)(entity - c->generated) + 1);
}

// `calls` are only for errors to point at.
static Check *check_order(const Check *user, Bytes order, const Edge *calls) {
    const uint8_t *at = order.data;
    Check *c = start_check(user->build);
    reserve_nodes(c);
    c->hooks.last_end = user->hooks.last_end;
    c->shares_words = take_number(&at);
    Needs needs = {.needs_arithmetic = take_number(&at)};
    uint32_t count = take_number(&at);
    c->generated = arena_take(c->arena, count * sizeof(Entity));
    for (uint32_t i = 0; i < count; i++)
        take_definition(c, &at, &c->generated[i]);
    count = take_number(&at);
    for (uint32_t i = 0; i < count; i++) {
        RoutineId routine = runtime_routine(c, take_string(&at));
        VECTOR_PUSH(c->arena, needs.wanted, (Edge){routine, calls[i].span});
    }
    reach_within_runtime(c, &needs);
    assert(!c->initial_values.first);
    return c;
}

// Empty after errors. Unless a diagnostic lives there, the checker's memory is used again.
static Bytes check_and_pack(Check *c, Bytes order, const Needs *needs, const Common *common) {
    Build *build = c->build;
    uint32_t source_count = build->sources.count, diagnostic_count = build->diagnostics.count;
    VECTOR_RESERVE(c->arena, build->sources, runtime_file_count(c));
    ArenaMark mark = arena_mark(c->arena);
    const Check *runtime = check_order(c, order, needs->wanted.items);
    if (build->error_count)
        return (Bytes){0};
    Bytes packed = pack_runtime(runtime, common);
    build->sources.count = source_count;
    if (build->diagnostics.count == diagnostic_count)
        arena_release(c->arena, mark);
    return packed;
}

void add_runtime(Check *c, Needs *needs) {
    ArenaMark mark = arena_mark(c->build->scratch);
    Common common = {0};
    Bytes order = c->program->runtime.key = write_order(c, needs, &common), packed;
    if (!build_recall_runtime(c->build, order, &packed)) {
        packed = check_and_pack(c, order, needs, &common);
        if (packed.size)
            build_keep_runtime(c->build, order, packed);
    }
    if (packed.size)
        unpack_runtime(c, &common, packed);
    arena_release(c->build->scratch, mark);
}
