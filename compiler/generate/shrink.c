// shrink.c: ranks the routines by the time that they would lose for each byte that they could give
// back. The runtime and the interrupt's routines stay as they are.
#include "compiler/generate/shrink.h"

#include <stdlib.h>

enum { MOST_REVISIONS = 3, SPARE_BYTES = 32 };

// Besides what it has bought, code for size has this share less of bytes, and more of cycles.
static const float USUAL_SHARE = 1.0F / 32;

typedef struct {
    Instance *instance;
    float saving, loss; // in bytes; in cycles for each of those
} Candidate;

typedef VECTOR(Candidate) Candidates;

static int compare_losses(const void *left, const void *right) {
    const Candidate *a = left, *b = right;
    if (a->loss != b->loss)
        return a->loss < b->loss ? -1 : 1;
    return (int)(a->instance->object - b->instance->object);
}

static void add_candidates(const Unit *unit, RoutineId id, Candidates *candidates) {
    const Plan *plan = unit->plan;
    const RoutinePlan *routine = &plan->routines[id];
    for (Instance *instance = unit->instances[id]; instance; instance = instance->next) {
        if (instance->thread != THREAD_MAIN || instance->plan->goal == GOAL_SIZE)
            continue;
        Purchase sale = {USUAL_SHARE * routine->cycles * routine->frequency,
                         USUAL_SHARE * (float)(routine->size + 1)};
        purchase_add(&sale, instance->bought);
        purchase_add(&sale, routine->unrolling);
        VECTOR_PUSH(plan->build->scratch, *candidates,
                    (Candidate){instance, sale.bytes, sale.cycles / sale.bytes});
    }
}

// How many of the first to take; 0 if all of them would not save `excess`.
static uint32_t count_needed(const Candidates *candidates, uint32_t excess, uint32_t revision) {
    // Savings are overrated, and each try that falls short doubles the next one's aim.
    float aim = (float)((excess + excess / 2 + SPARE_BYTES) << revision), saved = 0;
    uint32_t count = 0;
    while (count < candidates->count && saved < aim)
        saved += candidates->items[count++].saving;
    return saved > (float)excess ? count : 0;
}

bool shrink_program(Unit *unit, uint32_t excess) {
    const Plan *plan = unit->plan;
    if (unit->revision == MOST_REVISIONS)
        return false;
    ArenaMark mark = arena_mark(plan->build->scratch);
    Candidates candidates = {0};
    for (uint32_t i = 0; i < plan->order.count; i++)
        if (!(plan_routine(plan, plan->order.items[i])->flags & ROUTINE_RUNTIME))
            add_candidates(unit, plan->order.items[i], &candidates);
    if (candidates.count)
        qsort(candidates.items, candidates.count, sizeof(Candidate), compare_losses);
    uint32_t count = count_needed(&candidates, excess, unit->revision);
    const Plan *for_size = count ? plan_for_size(plan) : NULL;
    for (uint32_t i = 0; i < count; i++) {
        candidates.items[i].instance->plan = for_size;
        candidates.items[i].instance->is_outdated = true;
    }
    arena_release(plan->build->scratch, mark);
    if (count)
        unit_revise(unit);
    return count;
}
