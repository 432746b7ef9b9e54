// plan.c: spreads what the survey found along the call graph.
#include "compiler/plan/plan.h"

#include "compiler/console.h"

bool plan_runs(const Plan *plan, const char *pass) {
    return plan->goal != GOAL_PLAIN && !names_contain(plan->build->request->options.disable, pass);
}

static void number_symbols(Plan *plan) {
    for (SymbolId id = 1; id < plan->program->symbols.count; id++) {
        const Symbol *symbol = plan_symbol(plan, id);
        if (symbol->storage == STORAGE_ABSOLUTE)
            plan->symbols[id].flags |= SYMBOL_HARDWARE | SYMBOL_WHOLE;
        if (symbol->storage == STORAGE_GLOBAL) {
            plan->symbols[id].index = plan->globals.count % MOST_EFFECT_BITS;
            VECTOR_PUSH(plan->build->arena, plan->globals, id);
        }
        if (symbol->storage < STORAGE_LOCAL)
            continue;
        RoutinePlan *owner = &plan->routines[symbol->owner];
        plan->symbols[id].index = owner->locals.count;
        VECTOR_PUSH(plan->build->arena, owner->locals, id);
        if (symbol->storage == STORAGE_LOCAL && !type_is_scalar(plan_type(plan, symbol->type)))
            owner->local_bytes += plan_type(plan, symbol->type)->size;
    }
    uint32_t globals = plan->globals.count;
    plan->effect_words = (globals < MOST_EFFECT_BITS ? globals : MOST_EFFECT_BITS) / 64 + 1;
}

static void gather_effects(Plan *plan, RoutineId id) {
    RoutinePlan *routine = &plan->routines[id];
    Effects *effects = &routine->effects;
    effects->uses = ARENA_ARRAY(plan->build->arena, uint64_t, (size_t)2 * plan->effect_words);
    effects->writes = effects->uses + plan->effect_words;
    effects->waits = plan_routine(plan, id)->flags & ROUTINE_WAITS;
    for (uint32_t i = 0; i < routine->mentions.count; i++) {
        Mention mention = routine->mentions.items[i];
        if (plan_symbol(plan, mention.symbol)->storage != STORAGE_GLOBAL)
            continue;
        uint32_t bit = plan->symbols[mention.symbol].index;
        effects->uses[bit / 64] |= (uint64_t)1 << bit % 64;
        effects->writes[bit / 64] |= (uint64_t)mention.is_write << bit % 64;
    }
    for (uint32_t i = 0; i < routine->calls.count; i++) {
        const Node *call = plan_node(plan, routine->calls.items[i].node);
        const Effects *callee = &plan->routines[call->value].effects;
        for (uint32_t word = 0; word < 2 * plan->effect_words; word++)
            effects->uses[word] |= callee->uses[word];
        effects->waits |= callee->waits;
    }
}

static void spread_to_callees(Plan *plan, RoutineId id) {
    const RoutinePlan *caller = &plan->routines[id];
    const Routine *source = plan_routine(plan, id);
    const float most_frequent = 1e15F;
    for (uint32_t i = 0; i < caller->calls.count; i++) {
        const Node *call = plan_node(plan, caller->calls.items[i].node);
        RoutinePlan *callee = &plan->routines[call->value];
        callee->threads |= caller->threads;
        callee->frequency += caller->frequency * caller->calls.items[i].frequency;
        callee->frequency = callee->frequency < most_frequent ? callee->frequency : most_frequent;
        Reason reason = {{source->span.file, call->at, call->at}, (RoutineId)call->value};
        if (!callee->reason.through)
            callee->reason = source->flags & ROUTINE_RUNTIME ? caller->reason : reason;
    }
}

static void spread_to_symbols(Plan *plan, const RoutinePlan *routine) {
    for (uint32_t i = 0; i < routine->mentions.count; i++) {
        Mention mention = routine->mentions.items[i];
        const Symbol *source = plan_symbol(plan, mention.symbol);
        SymbolPlan *symbol = &plan->symbols[mention.symbol];
        symbol->threads |= routine->threads;
        if (source->is_runtime && routine->reason.through &&
            (!symbol->reason.through || (!mention.is_write && !symbol->reason_reads))) {
            symbol->reason = routine->reason;
            symbol->reason_reads = !mention.is_write;
        }
        if (source->storage != STORAGE_GLOBAL)
            continue;
        if (symbol->threads == (1 << THREAD_COUNT) - 1)
            symbol->flags |= SYMBOL_SHARED;
        if (mention.is_write && routine->threads >> THREAD_INTERRUPT & 1)
            symbol->flags |= SYMBOL_INTERRUPT_WRITES;
    }
}

static void dump_plan(const Plan *plan) {
    Text *out = &plan->build->dump;
    for (uint32_t i = plan->order.count; i--;) {
        const RoutinePlan *routine = &plan->routines[plan->order.items[i]];
        const char *name = plan_routine(plan, plan->order.items[i])->name;
        if (!build_dumps(plan->build, "plan", name))
            continue;
        text_printf(out, "plan %s: threads %u, size %u, runs %.0f\n", name, routine->threads,
                    routine->size, routine->frequency);
        for (uint32_t k = 0; k < routine->calls.count; k++) {
            NodeId call = routine->calls.items[k].node;
            text_printf(out, "    %s %s\n", plan->copies[call] ? "inlines" : "calls",
                        plan_routine(plan, (RoutineId)plan_node(plan, call)->value)->name);
        }
        for (uint32_t k = 0; k < routine->loops.count; k++)
            if (plan->copies[routine->loops.items[k].node])
                text_printf(out, "    unrolls a loop of %u by %u\n", routine->loops.items[k].trips,
                            plan->copies[routine->loops.items[k].node]);
    }
}

Plan *plan_program(Build *build, const Program *program, Goal goal) {
    Plan *plan = ARENA_NEW(build->arena, Plan);
    *plan = (Plan){
        .build = build,
        .program = program,
        .cpu = build->console->cpu,
        .goal = goal,
        .symbols = ARENA_ARRAY(build->arena, SymbolPlan, program->symbols.count),
        .routines = ARENA_ARRAY(build->arena, RoutinePlan, program->routines.count),
        .exits = ARENA_ARRAY(build->arena, uint8_t, program->nodes.count),
        .copies = ARENA_ARRAY(build->arena, uint8_t, program->nodes.count),
    };
    number_symbols(plan);
    if (!plan_survey(plan))
        return NULL;
    for (uint32_t i = 0; i < plan->order.count; i++)
        gather_effects(plan, plan->order.items[i]);
    for (Thread thread = 0; thread < THREAD_COUNT; thread++) {
        RoutinePlan *root = &plan->routines[program->roots[thread]];
        root->threads = 1 << thread;
        root->frequency = thread == THREAD_MAIN ? 1 : ENDLESS_TRIPS;
    }
    for (uint32_t i = plan->order.count; i--;) {
        spread_to_callees(plan, plan->order.items[i]);
        spread_to_symbols(plan, &plan->routines[plan->order.items[i]]);
    }
    plan_copies(plan);
    plan_references(plan);
    if (build->request->options.dump.count)
        dump_plan(plan);
    return plan;
}
