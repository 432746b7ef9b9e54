// program.c: the checker's steps, in order.
#include "compiler/check/checker.h"

Check *start_check(Build *build) {
    Check *c = ARENA_NEW(build->arena, Check);
    c->build = c->hooks.build = build;
    c->program = c->hooks.program = ARENA_NEW(build->arena, Program);
    c->arena = build->arena;
    c->console = build->console;
    c->names.ignores_case = true;
    add_predefined_types(c);
    add_symbol(c, (Symbol){0});
    add_routine(c, (Routine){0});
    VECTOR_PUSH(c->arena, c->program->assemblies, NULL);
    VECTOR_PUSH(c->arena, c->units, NULL);
    return c;
}

// One array for all nodes saves copying them as it grows. Pages that stay unused cost nothing.
void reserve_nodes(Check *c) {
    enum { FOR_A_SMALL_RUNTIME = 1024 };
    uint32_t count = FOR_A_SMALL_RUNTIME;
    for (uint32_t i = 0; i < c->user_units.count; i++)
        count += c->user_units.items[i]->module.node_count;
    VECTOR_RESERVE(c->arena, c->program->nodes, count);
    node_add(c, (Node){0});
}

static void add_main(Check *c, const Unit *program) {
    const SyntaxNode *block = &program->module.nodes[program->module.outline.main];
    c->program->main = add_routine(
        c, (Routine){.name = "main", .span = span_of_token(c, program->file, block->at)});
    c->hooks.last_end = span_of_token(c, program->file, block->b);
    check_define_routine(&c->hooks, "Main", c->program->main);
}

// All interfaces come first, so that resolving one name never leads far.
static void resolve_declarations(Check *c, bool is_public) {
    for (uint32_t i = 0; i < c->user_units.count; i++) {
        const Unit *unit = c->user_units.items[i];
        for (uint32_t j = 0; j < unit->declarations.count; j++) {
            Entity *entity = unit->declarations.items[j];
            // A routine's heading is the implementation's, which may name any unit.
            if ((entity->is_public && entity->kind != ENTITY_ROUTINE) == is_public)
                resolve_entity(c, entity);
        }
    }
}

static void check_routines_of(Check *c, const Unit *unit) {
    for (uint32_t i = 0; i < unit->routines.count; i++)
        check_routine(c, unit->routines.items[i]->id);
}

static void warn_of_unused_names(Check *c) {
    for (uint32_t i = 0; i < c->user_units.count; i++)
        for (uint32_t j = 0; j < c->user_units.items[i]->declarations.count; j++)
            note_if_unused(c, c->user_units.items[i]->declarations.items[j]);
    for (uint32_t i = 0; i < c->unused.count; i++) {
        const Entity *entity = c->unused.items[i];
        c->scope = (Scope){.unit = entity->unit};
        const char *name = spelling_of(c, entity->syntax);
        if (name[0] == '_')
            continue;
        Diag *diag = diag_warning(c->build, W_UNUSED, span_of(c, entity->syntax),
                                  "the %s `%s` is never used", entity_noun(entity), name);
        diag_hint(c->build, diag, "remove it, or name it `_%s` to keep it", name);
    }
}

static void check_user_program(Check *c) {
    Unit *program = c->user_units.items[c->user_units.count - 1];
    reserve_nodes(c);
    add_main(c, program);
    if (c->console->start)
        c->hooks.console_state = c->console->start(&c->hooks);
    resolve_declarations(c, true);
    resolve_declarations(c, false);
    for (uint32_t i = 0; i < c->user_units.count; i++)
        check_routines_of(c, c->user_units.items[i]);
    check_main(c, program);
    // What is missing might be the very call or assignment that these rules look for.
    if (c->is_incomplete)
        return;
    if (c->console->check_whole)
        c->console->check_whole(&c->hooks);
    check_flow(c);
    // After an error, a name may seem unused only because its use is misspelled.
    if (!c->build->error_count)
        warn_of_unused_names(c);
}

static void start_with_initial_values(Check *c) {
    if (!c->initial_values.first)
        return;
    Routine *main = routine_at(c, c->program->main);
    node_at(c, c->initial_values.last)->next = main->body;
    main->body = c->initial_values.first;
}

Program *check_program(Build *build) {
    Check *c = start_check(build);
    if (!load_program(c))
        return NULL;
    check_user_program(c);
    if (!build->error_count)
        reach_runtime(c);
    if (build->error_count)
        return NULL;
    start_with_initial_values(c);
    if (build_dumps(build, "types", NULL))
        print_program(c);
    return c->program;
}
