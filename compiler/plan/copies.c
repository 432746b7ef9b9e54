// copies.c: which calls to inline and which loops to unroll.
//
// Both buy cycles with bytes, at one price: a given share of the program's estimated time is
// worth SIZE_PER_TIME times that share of its size.
#include "compiler/plan/plan.h"

enum {
    SIZE_PER_TIME = 10,
    // Limits on size keep an edit from regenerating much more than the edited routine.
    LARGEST_INLINED = 400,
    LARGEST_CALLER = 1500,
    LARGEST_INLINED_FRAME = 8, // a copy's arrays share no bytes with other routines'
    MOST_UNROLLED = 16,
};

// Coarse steps keep a small edit from changing choices all over the program.
static float round_to_step(float value) {
    float step = 1;
    while (step * 1.5F < value)
        step *= 2;
    return step;
}

static void set_prices(Plan *plan) {
    float cycles = 0, size = 0;
    for (uint32_t i = 0; i < plan->order.count; i++) {
        const RoutinePlan *routine = &plan->routines[plan->order.items[i]];
        cycles += routine->cycles * routine->frequency;
        if (!(plan_routine(plan, plan->order.items[i])->flags & ROUTINE_RUNTIME))
            size += (float)routine->size;
    }
    const float least_size = 256;
    plan->cycles = round_to_step(cycles);
    plan->byte_price =
        round_to_step(cycles / (size < least_size ? least_size : size) / SIZE_PER_TIME);
}

static bool is_runtime(const Plan *plan, RoutineId id) {
    return plan_routine(plan, id)->flags & ROUTINE_RUNTIME;
}

static bool should_inline(const Plan *plan, RoutineId caller_id, PlannedCall site) {
    RoutineId id = (RoutineId)plan_node(plan, site.node)->value;
    const Routine *source = plan_routine(plan, id);
    const RoutinePlan *caller = &plan->routines[caller_id], *callee = &plan->routines[id];
    if (source->flags & ROUTINE_INLINE)
        return true;
    // The runtime's blocks stay free of users' code, so that programs share them in the cache.
    if (source->flags & (ROUTINE_NO_INLINE | ROUTINE_INTERRUPT) || callee->has_asm ||
        callee->effects.waits || callee->local_bytes > LARGEST_INLINED_FRAME ||
        (is_runtime(plan, caller_id) && !is_runtime(plan, id)) || !plan_runs(plan, "inline"))
        return false;
    uint32_t passed = source->parameter_count + (source->result != 0);
    const Processor *cpu = plan->cpu;
    uint32_t call_size = cpu->sizes.call + cpu->sizes.argument * passed;
    if (callee->size <= call_size)
        return true;
    float saved = (float)(cpu->cycles.call + cpu->cycles.argument * passed) * site.frequency *
                  caller->frequency;
    bool is_hot = plan->goal == GOAL_SPEED && saved > plan->byte_price * LARGEST_INLINED / 16;
    if ((callee->size > LARGEST_INLINED && !is_hot) || caller->size + callee->size > LARGEST_CALLER)
        return false;
    if (callee->call_count == 1 && is_runtime(plan, caller_id) == is_runtime(plan, id))
        return true;
    return plan->goal == GOAL_SPEED && saved > plan->byte_price * (float)(callee->size - call_size);
}

static void choose_inlining(Plan *plan, RoutineId id) {
    RoutinePlan *routine = &plan->routines[id];
    for (uint32_t i = 0; i < routine->calls.count; i++) {
        PlannedCall site = routine->calls.items[i];
        if (!should_inline(plan, id, site))
            continue;
        const RoutinePlan *callee = &plan->routines[plan_node(plan, site.node)->value];
        plan->copies[site.node] = 1;
        routine->size += callee->size;
        purchase_add(&routine->unrolling, callee->unrolling);
        routine->has_loop |= callee->has_loop;
    }
}

static void choose_unrolling(Plan *plan, RoutinePlan *routine, PlannedLoop loop) {
    for (uint32_t i = loop.first_call; i < loop.end_call; i++) {
        NodeId call = routine->calls.items[i].node;
        const RoutinePlan *callee = &plan->routines[plan_node(plan, call)->value];
        if (!plan->copies[call] || callee->has_loop)
            return;
        loop.body_size += callee->size;
    }
    if (loop.trips > UINT8_MAX + 1) // a word's copies would each need their own carry
        return;
    float entries = loop.frequency * routine->frequency, best = 0;
    const Processor *cpu = plan->cpu;
    Purchase bought = {0};
    uint32_t round = cpu->cycles.rising_round + 1U;
    for (uint32_t copies = 2; copies <= MOST_UNROLLED && copies <= loop.trips; copies++) {
        if (loop.trips % copies || loop.body_size * copies > LARGEST_INLINED)
            continue;
        // A loop that stays still steps its counter, and gains less than one that goes.
        bool is_whole = copies == loop.trips;
        uint32_t tests_saved = loop.trips - loop.trips / copies;
        float saved = (float)(is_whole ? round * loop.trips : round / 2 * tests_saved);
        float grown =
            (float)((copies - 1) * loop.body_size) - (float)(is_whole ? cpu->sizes.loop : 0);
        float gain = saved * entries - plan->byte_price * grown;
        if (gain > best) {
            best = gain;
            plan->copies[loop.node] = (uint8_t)copies;
            bought = (Purchase){saved * entries, (float)((copies - 1) * loop.body_size)};
        }
    }
    routine->size += (uint32_t)bought.bytes;
    purchase_add(&routine->unrolling, bought);
}

void plan_copies(Plan *plan) {
    set_prices(plan);
    bool unrolls = plan->goal == GOAL_SPEED && plan_runs(plan, "unroll");
    for (uint32_t i = 0; i < plan->order.count; i++) {
        RoutinePlan *routine = &plan->routines[plan->order.items[i]];
        choose_inlining(plan, plan->order.items[i]);
        for (uint32_t k = 0; unrolls && k < routine->loops.count; k++)
            choose_unrolling(plan, routine, routine->loops.items[k]);
    }
}

const Plan *plan_for_size(const Plan *plan) {
    Plan *variant = arena_copy(plan->build->arena, plan, sizeof *plan);
    variant->goal = GOAL_SIZE;
    variant->copies = arena_copy(plan->build->arena, plan->copies, plan->program->nodes.count);
    for (uint32_t i = 0; i < plan->order.count; i++) {
        const RoutinePlan *routine = &plan->routines[plan->order.items[i]];
        for (uint32_t k = 0; k < routine->loops.count; k++)
            variant->copies[routine->loops.items[k].node] = 0;
    }
    return variant;
}
