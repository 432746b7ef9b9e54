// generate.c: the passes over one routine, in order, with the cache around the costly ones.
#include "compiler/generate/generate.h"

#include "compiler/m6502/machine.h"

#include <string.h>

#ifdef NESCD_VERIFY_IR
enum { VERIFIES = true };
#else
enum { VERIFIES = false };
#endif

static void inspect(const Unit *unit, const Instance *instance, const Function *f,
                    const char *stage, const ObjectId *objects) {
    Build *build = unit->plan->build;
    const char *name = plan_routine(unit->plan, instance->routine)->name;
    if (build_dumps(build, stage, name)) {
        text_printf(&build->dump, "%s %s:\n", stage, name);
        ir_print(f, &unit->image, objects, &build->dump);
    }
    if (VERIFIES)
        ir_verify(f);
}

// A loop gets some effort if a cycle saved in it is worth a good part of a byte, and the most if
// it takes a noticeable share of the program's time. The runtime's do not depend on the program.
static void choose_efforts(const Plan *plan, const Instance *instance, Function *f) {
    enum { ROUNDS_PER_BYTE = 4, CYCLES_PER_FULL_ROUND = 8192 };
    bool is_runtime = plan_routine(plan, instance->routine)->flags & ROUTINE_RUNTIME;
    for (LoopId id = 1; id < f->loops.count && plan_runs(plan, "search"); id++) {
        Loop *loop = &f->loops.items[id];
        float rounds =
            plan->routines[instance->routine].frequency * ir_block(f, loop->header)->frequency;
        if (is_runtime || rounds * ROUNDS_PER_BYTE > plan->byte_price)
            loop->effort = !is_runtime && rounds * CYCLES_PER_FULL_ROUND > plan->cycles
                               ? EFFORT_FULL
                               : EFFORT_SOME;
    }
}

static void optimize(const Unit *unit, const Instance *instance, Function *f) {
    const Plan *plan = unit->plan;
    inspect(unit, instance, f, "ir", NULL);
    ir_clean(f);
    ir_find_loops(f);
    choose_efforts(plan, instance, f);
    if (plan_runs(plan, "carries") && f->blocks.count > 2)
        ir_test_shifted_bits(f);
    if (plan_runs(plan, "hoist"))
        ir_hoist(f);
    if (f->blocks.count > 2)
        ir_clean(f);
    if (plan_runs(plan, "sink") && f->blocks.count > 2)
        ir_sink(f);
    inspect(unit, instance, f, "opt", NULL);
}

static Bytes select_code(const Unit *unit, const Instance *instance, Machine *m) {
    machine_schedule(m);
    machine_find_homes(m);
    inspect(unit, instance, m->f, "bytes", m->objects.items);
    machine_select(m);
    return machine_finish(m);
}

static Bytes find_code(const Unit *unit, const Instance *instance, Machine *m) {
    Build *build = unit->plan->build;
    const Routine *routine = plan_routine(unit->plan, instance->routine);
    CachedKind kind = routine->flags & ROUTINE_RUNTIME ? CACHED_RUNTIME_BLOCK : CACHED_ROUTINE;
    Text key = {.arena = m->arena};
    if (build->request->cache) {
        // The cache keeps one module's routines together, by this prefix.
        const char *module = build->sources.items[routine->span.file].name;
        text_append(&key, module, strlen(module) + 1);
        machine_key(m, &key);
    }
    Bytes key_bytes = {(const uint8_t *)key.data, key.size}, code;
    if (!build_dumps(build, "bytes", routine->name) &&
        build_cache_get(build, m->arena, kind, key_bytes, &code))
        return code;
    code = select_code(unit, instance, m);
    build_cache_put(build, kind, key_bytes, code);
    return code;
}

static void publish_arguments(Arena *arena, Instance *instance, const Function *f,
                              const ArgumentByte *places) {
    ArgumentByte *all = ARENA_ARRAY(arena, ArgumentByte, f->parameters.count);
    ArgumentByte *used = ARENA_ARRAY(arena, ArgumentByte, f->parameters.count);
    Code *code = instance->code;
    for (uint32_t i = 0; i < f->parameters.count; i++) {
        all[i] = f->parameters.items[i];
        all[i].object = places[i].object == NO_OBJECT ? 0 : code->objects[places[i].object];
        all[i].offset = places[i].offset;
        if (all[i].place < REGISTER_COUNT || all[i].object)
            used[code->argument_count++] = all[i];
    }
    instance->arguments = all;
    code->arguments = used;
}

static void publish(Unit *unit, Instance *instance, Machine *m, Bytes bytes) {
    Arena *arena = unit->plan->build->arena;
    const Function *f = m->f;
    const Finished *finished = (const Finished *)bytes.data;
    const ArgumentByte *places = (const ArgumentByte *)(finished + 1);
    for (int i = 0; i < OWN_OBJECTS; i++)
        if (finished->sizes[i])
            m->objects.items[i] = unit_frame(unit, instance, 0, finished->sizes[i]);
    Code *code = instance->code;
    code->count = finished->count;
    code->label_count = finished->label_count;
    code->instructions =
        arena_copy(arena, places + f->parameters.count, sizeof(Instruction) * code->count);
    code->objects = arena_copy(arena, m->objects.items, sizeof(ObjectId) * m->objects.count);
    code->origins = arena_copy(arena, f->origins.items, sizeof(Origin) * f->origins.count);
    code->origin_count = f->origins.count;
    instance->changes = finished->changes;
    publish_arguments(arena, instance, f, places);
}

static void compile_instance(Unit *unit, Instance *instance) {
    Build *build = unit->plan->build;
    ArenaMark mark = arena_mark(build->scratch);
    Function f;
    Machine m;
    lower_instance(&f, build->scratch, unit, instance);
    optimize(unit, instance, &f);
    while (unit->numbers.count < unit->image.objects.count)
        VECTOR_PUSH(build->arena, unit->numbers, 0);
    machine_prepare(&m, &f, unit, instance, unit->numbers.items);
    publish(unit, instance, &m, find_code(unit, instance, &m));
    arena_release(build->scratch, mark);
}

void generate_program(Unit *unit, const Plan *plan) {
    unit_start(unit, plan, compile_instance);
    for (Thread thread = 0; thread < THREAD_COUNT; thread++)
        unit->image.roots[thread] =
            unit_instance(unit, plan->program->roots[thread], thread, NULL)->object;
}
