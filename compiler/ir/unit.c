// unit.c: makes objects and instances as they are first named.
#include "compiler/ir/unit.h"

#include <string.h>

static ObjectId add_object(Unit *unit, Object object) {
    VECTOR_PUSH(unit->plan->build->arena, unit->image.objects, object);
    return unit->image.objects.count - 1;
}

static void note(Unit *unit, Request request) {
    if (unit->transcript)
        VECTOR_PUSH(unit->plan->build->scratch, unit->transcript->requests, request);
}

static Object describe(const Plan *plan, ObjectKind kind, SymbolId id) {
    const Symbol *symbol = plan_symbol(plan, id);
    return (Object){
        .kind = kind,
        .name = symbol->name,
        .symbol = id,
        .size = plan_type(plan, symbol->type)->size,
        .alignment = symbol->alignment,
        .address = symbol->address,
        .in_columns = layout_of(plan, id).stride,
        .needed_at = plan->symbols[id].reason.at,
        .needed_through = plan->symbols[id].reason.through,
    };
}

static void lay_out_data(Unit *unit, ObjectId id, SymbolId symbol_id) {
    const Plan *plan = unit->plan;
    const Symbol *symbol = plan_symbol(plan, symbol_id);
    const Type *type = plan_type(plan, symbol->type);
    bool is_flat = type->kind == KIND_ARRAY && plan_type(plan, type->element)->size == 1;
    unit_object(unit, id)->data = symbol->data;
    if (!symbol->links.count && (is_flat || !layout_of(plan, symbol_id).stride))
        return;
    Arena *arena = plan->build->arena;
    const uint32_t *offsets = layout_offsets(plan, arena, symbol->type, layout_of(plan, symbol_id));
    uint8_t *data = arena_take(arena, type->size);
    for (uint32_t i = 0; i < type->size; i++)
        data[offsets[i]] = symbol->data[i];
    uint32_t count = 2 * symbol->links.count;
    Relocation *relocations = ARENA_ARRAY(arena, Relocation, count);
    for (uint32_t i = 0; i < count; i++) {
        DataLink link = symbol->links.items[i / 2];
        relocations[i] =
            (Relocation){offsets[link.offset + i % 2], unit_global(unit, link.target), i % 2, 0};
    }
    Object *object = unit_object(unit, id);
    object->data = data;
    object->relocations = relocations;
    object->relocation_count = count;
}

ObjectId unit_global(Unit *unit, SymbolId symbol) {
    if (unit->plan->build->request->cache)
        note(unit, (Request){ASKED_GLOBAL, .symbol = symbol});
    if (unit->object_of[symbol])
        return unit->object_of[symbol];
    Storage storage = plan_symbol(unit->plan, symbol)->storage;
    ObjectKind kind = storage == STORAGE_ROM      ? OBJECT_DATA
                      : storage == STORAGE_GLOBAL ? OBJECT_VARIABLE
                                                  : OBJECT_FIXED;
    ObjectId id = unit->object_of[symbol] = add_object(unit, describe(unit->plan, kind, symbol));
    if (kind == OBJECT_DATA)
        lay_out_data(unit, id, symbol);
    return id;
}

ObjectId unit_frame(Unit *unit, SymbolId symbol, SymbolId namesake, uint32_t size) {
    Transcript *transcript = unit->transcript;
    Object object = symbol
                        ? describe(unit->plan, OBJECT_FRAME, symbol)
                        : (Object){OBJECT_FRAME, .name = plan_symbol(unit->plan, namesake)->name};
    object.size = size;
    object.owner = transcript->instance->object;
    ObjectId id = transcript->spare_frames_taken < transcript->spare_frames.count
                      ? transcript->spare_frames.items[transcript->spare_frames_taken++]
                      : add_object(unit, object);
    note(unit, (Request){ASKED_FRAME, id, .symbol = symbol, .namesake = namesake});
    return id;
}

static ObjectId find_table(Unit *unit, const uint8_t *bytes, uint32_t size) {
    ObjectId id = table_get(&unit->tables, 0, (Bytes){bytes, size});
    if (id)
        return id;
    Arena *arena = unit->plan->build->arena;
    const uint8_t *data = arena_copy(arena, bytes, size);
    id = add_object(unit, (Object){OBJECT_DATA, .size = size, .data = data});
    table_put(arena, &unit->tables, 0, (Bytes){data, size}, id);
    return id;
}

static ObjectId find_rows(Unit *unit, Rows rows) {
    const uint16_t key[] = {rows.first, rows.step, rows.count, rows.is_high};
    ObjectId target = unit->object_of[rows.symbol];
    ObjectId id = table_get(&unit->tables, target, (Bytes){(const uint8_t *)key, sizeof key});
    if (id)
        return id;
    Arena *arena = unit->plan->build->arena;
    Relocation *links = ARENA_ARRAY(arena, Relocation, rows.count);
    for (uint32_t i = 0; i < rows.count; i++)
        links[i] = (Relocation){i, target, rows.is_high, (uint16_t)(rows.first + i * rows.step)};
    id = add_object(unit, (Object){OBJECT_DATA, .size = rows.count,
                                   .data = arena_zeroed(arena, rows.count), .relocations = links,
                                   .relocation_count = rows.count});
    table_put(arena, &unit->tables, target, (Bytes){arena_copy(arena, key, sizeof key), sizeof key},
              id);
    return id;
}

ObjectId unit_rows(Unit *unit, Rows rows) {
    ObjectId id = find_rows(unit, rows);
    note(unit, (Request){ASKED_ROWS, id, .rows = rows});
    return id;
}

ObjectId unit_table(Unit *unit, const uint8_t *bytes, uint32_t size) {
    ObjectId id = find_table(unit, bytes, size);
    note(unit, (Request){ASKED_TABLE, .object = id});
    return id;
}

static void count_helper_calls(Unit *unit, const Transcript *transcript) {
    for (uint32_t i = 0; i < transcript->requests.count; i++) {
        const Request *request = &transcript->requests.items[i];
        if (request->kind != ASKED_HELPER)
            continue;
        for (Instance *copy = unit->instances[request->helper]; copy; copy = copy->next)
            copy->code->frequency += USUAL_TRIPS * unit->plan->routines[request->caller].frequency;
    }
}

static Purchase sum_purchases(const Unit *unit, const Transcript *transcript) {
    float frequency = unit->plan->routines[transcript->instance->routine].frequency;
    Purchase sum = {0};
    for (uint32_t i = 0; i < transcript->requests.count; i++) {
        const Request *request = &transcript->requests.items[i];
        if (request->kind == ASKED_PRICE && request->answer)
            purchase_add(&sum, (Purchase){request->amount * frequency, request->bytes});
    }
    return sum;
}

static void make_instance(Unit *unit, Instance *instance) {
    Arena *scratch = unit->plan->build->scratch;
    ArenaMark mark = arena_mark(scratch);
    Transcript transcript = {.instance = instance}, *outer = unit->transcript;
    const Plan *outer_plan = unit->plan;
    unit->transcript = &transcript;
    unit->plan = instance->plan;
    instance->made_in = instance->seen_in = unit->revision;
    unit->compile(unit, instance);
    unit->plan = outer_plan;
    count_helper_calls(unit, &transcript);
    instance->bought = sum_purchases(unit, &transcript);
    unit->transcript = outer;
    arena_release(scratch, mark);
}

static bool has_convention_of(const Instance *instance, const Instance *old) {
    for (uint32_t i = 0; i < old->argument_count; i++) {
        const ArgumentByte *now = &instance->arguments[i], *before = &old->arguments[i];
        if (now->place != before->place || now->object != before->object)
            return false;
    }
    return instance->changes == old->changes;
}

static Instance *instance_of(const Unit *unit, ObjectId object) {
    Instance *instance = unit->instances[unit_object(unit, object)->code->routine];
    while (instance->object != object)
        instance = instance->next;
    return instance;
}

static void revise(Unit *unit, Instance *instance) {
    if (instance->seen_in == unit->revision)
        return;
    instance->seen_in = unit->revision;
    for (uint32_t i = 0; i < instance->code->object_count && !instance->is_outdated; i++) {
        ObjectId object = instance->code->objects[i];
        if (!unit_object(unit, object)->code)
            continue;
        Instance *callee = instance_of(unit, object);
        revise(unit, callee);
        instance->is_outdated = callee->agreed_in > instance->made_in;
    }
    if (!instance->is_outdated)
        return;
    Instance old = *instance;
    instance->is_outdated = false;
    make_instance(unit, instance);
    if (!has_convention_of(instance, &old))
        instance->agreed_in = unit->revision;
}

void unit_revise(Unit *unit) {
    unit->revision++;
    for (Thread thread = 0; thread < THREAD_COUNT; thread++)
        revise(unit, instance_of(unit, unit->image.roots[thread]));
}

static const Instance *find_instance(Unit *unit, RoutineId routine, Thread thread,
                                     const Binding *bindings) {
    const Plan *plan = unit->plan;
    const Routine *source = plan_routine(plan, routine);
    size_t size = source->parameter_count * sizeof *bindings;
    for (Instance *known = unit->instances[routine]; known; known = known->next) {
        if (known->thread == thread && (!size || memcmp(known->bindings, bindings, size) == 0)) {
            revise(unit, known);
            return known;
        }
    }
    Arena *arena = plan->build->arena;
    Code *code = ARENA_NEW(arena, Code);
    *code = (Code){routine, thread, .frequency = plan->routines[routine].frequency};
    Object object = {OBJECT_CODE, source->name, .code = code,
                     .needed_at = plan->routines[routine].reason.at,
                     .needed_through = plan->routines[routine].reason.through};
    Instance *instance = ARENA_NEW(arena, Instance);
    *instance = (Instance){
        routine, thread,       arena_copy(arena, bindings, size), add_object(unit, object),
        code,    .plan = plan, .next = unit->instances[routine]};
    unit->instances[routine] = instance;
    make_instance(unit, instance);
    return instance;
}

const Instance *unit_instance(Unit *unit, RoutineId routine, Thread thread,
                              const Binding *bindings) {
    const Instance *callee = find_instance(unit, routine, thread, bindings);
    note(unit, (Request){ASKED_INSTANCE, callee->object, .callee = callee});
    return callee;
}

static bool weigh(Unit *unit, Asked kind, float cycles, float bytes, float threshold) {
    RoutineId routine = unit->transcript->instance->routine;
    if (plan_routine(unit->plan, routine)->flags & ROUTINE_RUNTIME)
        return false;
    bool answer = unit->plan->routines[routine].frequency * cycles > threshold;
    note(unit, (Request){kind, .amount = cycles, .bytes = bytes, .answer = answer});
    return answer;
}

bool unit_pays(Unit *unit, float cycles, float bytes) {
    return weigh(unit, ASKED_PRICE, cycles, bytes, unit->plan->byte_price * bytes);
}

bool unit_matters(Unit *unit, float cycles) {
    return weigh(unit, ASKED_SHARE, cycles, 0, unit->plan->cycles);
}

void unit_call_helper(Unit *unit, RoutineId helper, RoutineId caller) {
    note(unit, (Request){ASKED_HELPER, .helper = helper, .caller = caller});
}

void unit_start(Unit *unit, const Plan *plan, void (*compile)(Unit *, Instance *)) {
    const Program *program = plan->program;
    Arena *arena = plan->build->arena;
    *unit = (Unit){
        .plan = plan,
        .image.program = program,
        .object_of = ARENA_ARRAY(arena, ObjectId, program->symbols.count),
        .instances = arena_zeroed(arena, sizeof(void *) * program->routines.count),
        .is_marked = ARENA_ARRAY(arena, bool, program->symbols.count),
        .compile = compile,
    };
    add_object(unit, (Object){0});
    // Users' globals can be inspected even if no code is left that names them.
    for (SymbolId id = 1; id < program->symbols.count; id++) {
        const Symbol *symbol = plan_symbol(plan, id);
        if (symbol->storage > STORAGE_ABSOLUTE ||
            (symbol->is_runtime && !plan->symbols[id].threads))
            continue;
        ObjectId object = unit_global(unit, id);
        unit_object(unit, object)->is_kept = true;
    }
}
