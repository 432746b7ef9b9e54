// generate.c: the passes over one routine, in order, with the cache around them.
#include "compiler/generate/generate.h"

#include "compiler/generate/record.h"
#include "compiler/m6502/machine.h"
#include "compiler/m6502/summary.h"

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

// The parts of `made->finished`, in order.
static const Finished *head_of(const Generated *made) {
    return (const Finished *)made->finished.data;
}

static const ArgumentByte *places_of(const Generated *made) {
    return (const ArgumentByte *)(head_of(made) + 1);
}

static const Instruction *instructions_of(const Generated *made) {
    return (const Instruction *)(places_of(made) + made->parameter_count);
}

static Generated generate(Unit *unit, const Instance *instance) {
    Build *build = unit->plan->build;
    Function f;
    Machine m;
    lower_instance(&f, build->scratch, unit, instance);
    inspect(unit, instance, &f, "ir", NULL);
    optimize_instance(&f, unit, instance);
    inspect(unit, instance, &f, "opt", NULL);
    while (unit->numbers.count < unit->image.objects.count)
        VECTOR_PUSH(build->arena, unit->numbers, 0);
    machine_prepare(&m, &f, unit, instance, unit->numbers.items);
    machine_schedule(&m);
    machine_find_homes(&m);
    inspect(unit, instance, &f, "bytes", m.objects.items);
    machine_select(&m);
    Generated made = {.finished = machine_finish(&m), .parameters = f.parameters.items};
    made.parameter_count = f.parameters.count;
    made.objects = m.objects.items;
    made.object_count = m.objects.count;
    made.origins = f.origins.items;
    made.origin_count = f.origins.count;
    const Finished *finished = head_of(&made);
    made.summary = summary_make(build->scratch, instructions_of(&made), finished->count,
                                finished->label_count, made.object_count);
    return made;
}

static Generated find_or_generate(Unit *unit, const Instance *instance, Fingerprinter *printer) {
    Build *build = unit->plan->build;
    const Routine *routine = plan_routine(unit->plan, instance->routine);
    CachedKind kind = routine->flags & ROUTINE_RUNTIME ? CACHED_RUNTIME_BLOCK : CACHED_ROUTINE;
    if (!printer || !build_caches(build, kind)) {
        build->result->cache[kind].misses++;
        return generate(unit, instance);
    }
    const char *file = build->sources.items[routine->span.file].name;
    Fingerprint *print = fingerprint_take(printer, instance);
    Generated made;
    Bytes record;
    if (build_cache_get(build, build->scratch, kind, file, print->key, &record)) {
        if (record_play(unit, print, record, &made))
            return made;
        build->result->cache[kind].hits--;
        build->result->cache[kind].misses++;
    }
    made = generate(unit, instance);
    build_cache_put(build, kind, file, print->key, record_make(unit, print, &made));
    return made;
}

static void publish_arguments(Arena *arena, Instance *instance, const Generated *made) {
    const ArgumentByte *places = places_of(made);
    ArgumentByte *all = ARENA_ARRAY(arena, ArgumentByte, made->parameter_count);
    ArgumentByte *used = ARENA_ARRAY(arena, ArgumentByte, made->parameter_count);
    Code *code = instance->code;
    code->argument_count = 0;
    for (uint32_t i = 0; i < made->parameter_count; i++) {
        all[i] = made->parameters[i];
        all[i].object = places[i].object == NO_OBJECT ? 0 : code->objects[places[i].object];
        all[i].offset = places[i].offset;
        if (all[i].place < REGISTER_COUNT || all[i].object)
            used[code->argument_count++] = all[i];
    }
    instance->arguments = all;
    instance->argument_count = made->parameter_count;
    code->arguments = used;
}

static void publish(Unit *unit, Instance *instance, const Generated *made) {
    Arena *arena = unit->plan->build->arena;
    const Finished *finished = head_of(made);
    for (int i = 0; i < OWN_OBJECTS; i++)
        if (finished->sizes[i])
            made->objects[i] = unit_frame(unit, 0, 0, finished->sizes[i]);
    Code *code = instance->code;
    code->count = finished->count;
    code->label_count = finished->label_count;
    code->instructions =
        arena_copy(arena, instructions_of(made), sizeof(Instruction) * code->count);
    code->summary = arena_copy(arena, made->summary, summary_size(made->summary));
    code->objects = arena_copy(arena, made->objects, sizeof(ObjectId) * made->object_count);
    code->object_count = made->object_count;
    code->origins = arena_copy(arena, made->origins, sizeof(Origin) * made->origin_count);
    code->origin_count = made->origin_count;
    instance->changes = finished->changes;
    publish_arguments(arena, instance, made);
}

static void compile_instance(Unit *unit, Instance *instance) {
    Generated made = find_or_generate(unit, instance, unit->context);
    publish(unit, instance, &made);
}

void generate_program(Unit *unit, const Plan *plan) {
    unit_start(unit, plan, compile_instance);
    unit->context = fingerprinter_start(unit);
    for (Thread thread = 0; thread < THREAD_COUNT; thread++)
        unit->image.roots[thread] =
            unit_instance(unit, plan->program->roots[thread], thread, NULL)->object;
}
