// fingerprint.c: the outlines of an instance's body and of all that it inlines, with the plan. Each
// thing is written as its number, and described in full where it is first met.
#include "compiler/generate/fingerprint.h"

#include "compiler/base/numbers.h"
#include "compiler/base/sha256.h"

#include <assert.h>

// A constant's data is written out up to this size, and digested past it.
enum { LONGEST_PLAIN_DATA = 64, USUAL_KEY = 4 << 10, USUAL_COUNT = 64 };

struct Fingerprinter {
    const Unit *unit;
    Outliner *outliner;
    uint32_t *numbers[MET_KIND_COUNT]; // by id; all 0 between two uses
    const uint8_t **data_digests;      // by symbol; NULL until needed
};

typedef struct {
    const Plan *plan;
    Arena *arena;
    Fingerprint *print;
    uint32_t **numbers;
    Text key;
    // Sets of globals, as in Effects: all that were met, and what calls inlined in loops write.
    uint64_t *globals, *carried;
    bool meets_shared;
} Walk;

static inline void put(Walk *w, uint32_t number) {
    put_number(&w->key, number);
}

static inline void give_number(Walk *w, MetKind kind, uint32_t id) {
    w->numbers[kind][id] = w->print->met[kind].count;
    VECTOR_PUSH(w->arena, w->print->met[kind], id);
}

// Writes its number. Returns whether it is new, and so has to be described.
static inline bool meet(Walk *w, MetKind kind, uint32_t id) {
    bool is_new = id && !w->numbers[kind][id];
    if (is_new)
        give_number(w, kind, id);
    put(w, w->numbers[kind][id]);
    return is_new;
}

static void put_type(Walk *w, TypeId id) {
    if (!meet(w, MET_TYPE, id))
        return;
    const Type *type = plan_type(w->plan, id);
    put(w, id <= TYPE_BOOLEAN ? id : 0);
    put(w, type->kind);
    put(w, type->size);
    put(w, (uint32_t)type->low);
    put(w, (uint32_t)type->high);
    put_type(w, type->element);
    put(w, type->fields.count);
    for (uint32_t i = 0; i < type->fields.count; i++) {
        put(w, type->fields.items[i].offset);
        put_type(w, type->fields.items[i].type);
    }
}

static void put_data(Walk *w, SymbolId id, const uint8_t *data, uint32_t size) {
    if (size <= LONGEST_PLAIN_DATA) {
        text_append(&w->key, data, size);
        return;
    }
    const uint8_t **known = &w->print->printer->data_digests[id];
    if (!*known) {
        uint8_t *digest = arena_take(w->plan->build->arena, SHA256_DIGEST_SIZE);
        sha256_of((Bytes){data, size}, digest);
        *known = digest;
    }
    text_append(&w->key, *known, SHA256_DIGEST_SIZE);
}

static void put_symbol(Walk *w, SymbolId id) {
    if (!meet(w, MET_SYMBOL, id))
        return;
    const Symbol *symbol = plan_symbol(w->plan, id);
    const SymbolPlan *planned = &w->plan->symbols[id];
    put(w, symbol->storage << 2 | symbol->is_runtime << 1 | symbol->is_read_only);
    put(w, planned->flags);
    put(w, symbol->address);
    put(w, symbol->alignment);
    put_type(w, symbol->type);
    w->meets_shared |= (planned->flags & (SYMBOL_SHARED | SYMBOL_HARDWARE)) != 0;
    if (symbol->storage == STORAGE_GLOBAL)
        w->globals[planned->index / 64] |= (uint64_t)1 << planned->index % 64;
    if (symbol->storage != STORAGE_ROM)
        return;
    put_data(w, id, symbol->data, plan_type(w->plan, symbol->type)->size);
    put(w, symbol->links.count);
    for (uint32_t i = 0; i < symbol->links.count; i++) {
        put(w, symbol->links.items[i].offset);
        put_symbol(w, symbol->links.items[i].target);
    }
}

static void put_heading(Walk *w, RoutineId id) {
    if (!meet(w, MET_ROUTINE, id))
        return;
    const Routine *routine = plan_routine(w->plan, id);
    put(w, routine->flags << 1 | (routine->builtin != NULL));
    put(w, routine->parameter_count);
    for (uint32_t i = 0; i < routine->parameter_count; i++)
        put_symbol(w, routine->first_parameter + i);
    put_symbol(w, routine->result);
}

static void put_body(Walk *w, RoutineId id);

static void put_call(Walk *w, NodeId id, bool is_in_loop) {
    RoutineId routine = (RoutineId)plan_node(w->plan, id)->value;
    put_heading(w, routine);
    put(w, w->plan->copies[id]);
    if (!w->plan->copies[id])
        return;
    for (uint32_t word = 0; is_in_loop && word < w->plan->effect_words; word++)
        w->carried[word] |= w->plan->routines[routine].effects.writes[word];
    put_body(w, routine);
}

static void put_tree(Walk *w, const Outline *outline, NodeId body) {
    Bytes shape = outline_shape(outline);
    put(w, (uint32_t)shape.size);
    text_append(&w->key, shape.data, shape.size);
    FOR_EACH_LISTED (id, outline, LIST_LOOPS, body)
        put(w, w->plan->copies[id]);
    FOR_EACH_LISTED (id, outline, LIST_VARIABLES, body)
        put_symbol(w, (SymbolId)plan_node(w->plan, id)->value);
    FOR_EACH_LISTED (id, outline, LIST_TYPED, body)
        put_type(w, plan_node(w->plan, id)->type);
    FOR_EACH_LISTED (id, outline, LIST_CALLS_OUTSIDE_LOOPS, body)
        put_call(w, id, false);
    FOR_EACH_LISTED (id, outline, LIST_CALLS_IN_LOOPS, body)
        put_call(w, id, true);
}

static void put_body(Walk *w, RoutineId id) {
    if (!meet(w, MET_BODY, id))
        return;
    NodeId body = plan_routine(w->plan, id)->body;
    const RoutinePlan *routine = &w->plan->routines[id];
    put(w, routine->locals.count);
    for (uint32_t i = 0; i < routine->locals.count; i++)
        put_symbol(w, routine->locals.items[i]);
    put(w, body != 0);
    if (body)
        put_tree(w, outline_of(w->print->outliner, id), body);
}

// Writes the globals that are in both sets, and then none.
static void put_globals(Walk *w, const uint64_t *set, const uint64_t *among) {
    for (uint32_t word = 0; word < w->plan->effect_words; word++)
        for (uint64_t bits = set[word] & among[word]; bits; bits &= bits - 1)
            put_symbol(w, w->plan->globals.items[word * 64 + (uint32_t)__builtin_ctzll(bits)]);
    put(w, 0);
}

// Of what a callee does to other globals, only whether it writes any can matter.
static void put_effects(Walk *w, RoutineId id) {
    const Effects *effects = &w->plan->routines[id].effects;
    bool writes = false;
    for (uint32_t word = 0; word < w->plan->effect_words; word++)
        writes |= effects->writes[word] != 0;
    put(w, writes << 1 | effects->waits);
    put_globals(w, effects->uses, w->globals);
    put_globals(w, effects->writes, w->globals);
}

static void put_bindings(Walk *w, const Instance *instance) {
    const Binding *bindings = instance->bindings;
    for (uint32_t i = 0; i < plan_routine(w->plan, instance->routine)->parameter_count; i++) {
        Binding binding = bindings[i];
        const Object *object = unit_object(w->print->printer->unit, binding.region.object);
        put_type(w, binding.region.array);
        put_symbol(w, object->symbol);
        put(w, object->size);
        uint32_t first = 0;
        while (bindings[first].region.object != binding.region.object)
            first++;
        binding.region.object = binding.region.object ? first + 1 : 0;
        binding.region.array = 0;
        text_append(&w->key, &binding, sizeof binding);
    }
}

static void put_instance(Walk *w, const Instance *instance) {
    const Plan *plan = w->plan;
    // Routines that are alike but for their callees would otherwise take turns at one entry.
    put_string(&w->key, plan_routine(plan, instance->routine)->name);
    Names disabled = plan->build->request->options.disable;
    put(w, (uint32_t)disabled.count);
    for (size_t i = 0; i < disabled.count; i++)
        put_string(&w->key, disabled.items[i]);
    put(w, plan->goal * THREAD_COUNT + instance->thread);
    // A caller that is made again, for callees that have shrunk, keeps both versions.
    put(w, w->print->printer->unit->revision);
    put_heading(w, instance->routine);
    put_bindings(w, instance);
    put_body(w, instance->routine);
    put_globals(w, w->carried, w->carried);
    for (uint32_t i = 2; i < w->print->met[MET_ROUTINE].count; i++)
        put_effects(w, fingerprint_id(w->print, MET_ROUTINE, i));
    put(w, w->meets_shared && plan->program->helpers[HELPER_STORE_SHARED]);
}

Fingerprint *fingerprint_take(Fingerprinter *printer, const Instance *instance) {
    const Plan *plan = printer->unit->plan;
    Arena *arena = plan->build->scratch;
    Walk w = {plan,
              arena,
              ARENA_NEW(arena, Fingerprint),
              printer->numbers,
              .key.arena = arena,
              .globals = ARENA_ARRAY(arena, uint64_t, plan->effect_words),
              .carried = ARENA_ARRAY(arena, uint64_t, plan->effect_words)};
    w.print->printer = printer;
    w.print->outliner = printer->outliner;
    text_reserve(&w.key, USUAL_KEY);
    for (MetKind kind = 0; kind < MET_KIND_COUNT; kind++) {
        w.print->met[kind].items = arena_take(arena, USUAL_COUNT * sizeof(uint32_t));
        w.print->met[kind].capacity = USUAL_COUNT;
        give_number(&w, kind, 0);
    }
    put_instance(&w, instance);
    w.print->key = text_bytes(&w.key);
    fingerprint_close(w.print);
    return w.print;
}

static void set_numbers(const Fingerprint *print, bool is_open) {
    for (MetKind kind = 0; kind < MET_KIND_COUNT; kind++)
        for (uint32_t i = 1; i < print->met[kind].count; i++)
            print->printer->numbers[kind][fingerprint_id(print, kind, i)] = is_open ? i : 0;
}

void fingerprint_open(const Fingerprint *print) {
    set_numbers(print, true);
}

void fingerprint_close(const Fingerprint *print) {
    set_numbers(print, false);
}

uint32_t fingerprint_number(const Fingerprint *print, MetKind kind, uint32_t id) {
    uint32_t number = print->printer->numbers[kind][id];
    assert(number || !id);
    return number;
}

Fingerprinter *fingerprinter_start(const Unit *unit) {
    const Program *program = unit->plan->program;
    Build *build = unit->plan->build;
    // A dump is printed as code is made. Past the most bits, a bit of an effect names no one
    // global.
    if (!build->request->cache || build->request->options.dump.count ||
        build->request->runtime_override_count || unit->plan->globals.count > MOST_EFFECT_BITS)
        return NULL;
    const uint32_t counts[MET_KIND_COUNT] = {[MET_SYMBOL] = program->symbols.count,
                                             [MET_TYPE] = program->types.count,
                                             [MET_ROUTINE] = program->routines.count,
                                             [MET_BODY] = program->routines.count};
    Fingerprinter *printer = ARENA_NEW(build->arena, Fingerprinter);
    printer->unit = unit;
    printer->outliner = outliner_start(build, program);
    for (MetKind kind = 0; kind < MET_KIND_COUNT; kind++)
        printer->numbers[kind] = ARENA_ARRAY(build->arena, uint32_t, counts[kind]);
    printer->data_digests = ARENA_ARRAY(build->arena, const uint8_t *, program->symbols.count);
    return printer;
}
