// optimize.c: the passes over one routine's IR, in order.
#include "compiler/ir/idioms.h"

// A loop gets some effort if a cycle saved in it is worth a good part of a byte, and the most if
// it takes a noticeable share of the program's time. The runtime's do not depend on the program.
static void choose_efforts(Unit *unit, const Instance *instance, Function *f) {
    enum { ROUNDS_PER_BYTE = 4, CYCLES_PER_FULL_ROUND = 8192 };
    bool is_runtime = plan_routine(unit->plan, instance->routine)->flags & ROUTINE_RUNTIME;
    for (LoopId id = 1; id < f->loops.count && plan_runs(unit->plan, "search"); id++) {
        Loop *loop = &f->loops.items[id];
        float rounds = ir_block(f, loop->header)->frequency;
        if (is_runtime || unit_pays(unit, rounds * ROUNDS_PER_BYTE, 1))
            loop->effort =
                unit_matters(unit, rounds * CYCLES_PER_FULL_ROUND) ? EFFORT_FULL : EFFORT_SOME;
    }
}

void optimize_instance(Function *f, Unit *unit, const Instance *instance) {
    const Plan *plan = unit->plan;
    ir_clean(f);
    ir_find_loops(f);
    choose_efforts(unit, instance, f);
    if (plan->goal == GOAL_SPEED && plan_runs(plan, "fold") && ir_tabulate(f, unit))
        ir_clean(f);
    if (f->blocks.count <= 2 && f->loops.count == 1)
        return;
    if (f->cpu->idioms->test_carries && plan_runs(plan, "carries"))
        f->cpu->idioms->test_carries(f);
    if (plan_runs(plan, "hoist"))
        ir_hoist(f);
    ir_clean(f);
    if (plan->goal == GOAL_SPEED && plan_runs(plan, "counters") && ir_step_indexes(f))
        ir_clean(f);
    if (plan_runs(plan, "sink"))
        ir_sink(f);
}
