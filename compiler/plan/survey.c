// survey.c: one walk over each reached routine, which notes its calls, loops and variables, and
// estimates its size and time.
#include "compiler/diagnostics/diagnostics.h"
#include "compiler/plan/plan.h"

// Later stages follow calls by recursion, so this bounds their stack.
enum { NESTING_LIMIT = 6000 };
enum { RARITY = 32 };

typedef struct {
    Plan *plan;
    RoutinePlan *routine;
    uint32_t depth, loop_count;
} Survey;

static bool survey_routine(Plan *plan, RoutineId id, uint32_t depth);

SymbolId plan_root(const Plan *plan, NodeId id) {
    const Node *node = plan_node(plan, id);
    while (node->kind == NODE_INDEX || node->kind == NODE_FIELD)
        node = plan_node(plan, node->a);
    return node->kind == NODE_VARIABLE ? (SymbolId)node->value : 0;
}

static bool can_leave(const Plan *plan, NodeId first, bool by_break);

// Only by `exit`. Each loop of a nest is asked about by all those around it.
static bool can_leave_inner_loop(const Plan *plan, NodeId id) {
    enum { UNKNOWN, STAYS, EXITS };
    const Node *loop = plan_node(plan, id);
    if (plan->exits[id] == UNKNOWN)
        plan->exits[id] =
            can_leave(plan, loop->kind == NODE_FOR ? loop->d : loop->b, false) ? EXITS : STAYS;
    return plan->exits[id] == EXITS;
}

static bool can_leave(const Plan *plan, NodeId first, bool by_break) {
    FOR_EACH_NODE (id, plan->program, first) {
        const Node *node = plan_node(plan, id);
        if (node->kind == NODE_EXIT || (node->kind == NODE_BREAK && by_break))
            return true;
        if (node->kind < NODE_IF)
            continue;
        bool is_loop = node->kind >= NODE_WHILE && node->kind <= NODE_FOR;
        if (is_loop ? can_leave_inner_loop(plan, id)
                    : can_leave(plan, node->b, by_break) || can_leave(plan, node->c, by_break))
            return true;
    }
    return false;
}

bool plan_is_endless(const Plan *plan, const Node *loop) {
    const Node *condition = plan_node(plan, loop->a);
    return condition->kind == NODE_CONSTANT && condition->value == (loop->kind == NODE_WHILE) &&
           !can_leave(plan, loop->b, true);
}

static void mention(Survey *s, SymbolId symbol, bool is_write) {
    Storage storage = plan_symbol(s->plan, symbol)->storage;
    if (storage == STORAGE_REFERENCE && is_write)
        s->plan->symbols[symbol].flags |= SYMBOL_WRITTEN;
    if (storage <= STORAGE_ROM)
        VECTOR_PUSH(s->plan->build->arena, s->routine->mentions, (Mention){symbol, is_write});
}

static void note_call(Survey *s, NodeId id, float frequency) {
    Plan *plan = s->plan;
    const Node *call = plan_node(plan, id);
    RoutineId callee = (RoutineId)call->value;
    uint32_t nesting = NESTING_LIMIT;
    if (survey_routine(plan, callee, s->depth))
        nesting = s->depth + plan->routines[callee].nesting;
    if (nesting > s->routine->nesting)
        s->routine->nesting = nesting;
    plan->routines[callee].call_count++;
    frequency /= plan_routine(plan, callee)->flags & ROUTINE_RARE ? RARITY : 1;
    VECTOR_PUSH(plan->build->arena, s->routine->calls, (PlannedCall){id, frequency});

    SymbolId parameter = plan_routine(plan, callee)->first_parameter;
    FOR_EACH_NODE (argument, plan->program, call->a) {
        SymbolId root = plan_root(plan, argument);
        if (root && plan_symbol(plan, parameter)->storage == STORAGE_REFERENCE) {
            plan->symbols[root].flags |= SYMBOL_PASSED;
            mention(s, root, plan->symbols[parameter].flags & SYMBOL_WRITTEN);
        }
        parameter++;
    }
}

static void note_asm(Survey *s, const Node *block) {
    s->routine->has_asm = true;
    FOR_EACH_NODE (id, s->plan->program, block->a) {
        SymbolId symbol = plan_root(s->plan, id);
        if (!symbol)
            continue;
        s->plan->symbols[symbol].flags |= SYMBOL_IN_ASM | SYMBOL_ADDRESSED;
        mention(s, symbol, !plan_symbol(s->plan, symbol)->is_read_only);
    }
}

// A constant, plus a byte variable unless `base` is 0.
typedef struct {
    bool is_known;
    SymbolId base;
    int32_t term;
} Bound;

static Bound bound_of(const Plan *plan, NodeId id) {
    const Node *node = plan_node(plan, id), *term = plan_node(plan, node->b);
    if (node->kind == NODE_CONSTANT)
        return (Bound){true, 0, node->value};
    if (node->kind == NODE_VARIABLE)
        return (Bound){plan_type(plan, node->type)->size == 1, (SymbolId)node->value, 0};
    if (node->kind != NODE_BINARY || term->kind != NODE_CONSTANT ||
        (node->op != OPERATOR_ADD && node->op != OPERATOR_SUBTRACT))
        return (Bound){0};
    Bound bound = bound_of(plan, node->a);
    bound.term += node->op == OPERATOR_ADD ? term->value : -term->value;
    return bound;
}

// 0 if the bounds are not a constant apart.
static uint32_t constant_trips(const Plan *plan, const Node *loop) {
    Bound from = bound_of(plan, loop->b), to = bound_of(plan, loop->c);
    if (!from.is_known || !to.is_known || from.base != to.base)
        return 0;
    int32_t span = loop->op == OPERATOR_ADD ? to.term - from.term : from.term - to.term;
    return span < 0 ? 0 : (uint32_t)span + 1;
}

uint32_t plan_node_size(const Plan *plan, const Node *node) {
    const Sizes *sizes = &plan->cpu->sizes;
    const Type *type = plan_type(plan, node->type);
    uint32_t size = sizes->nodes[node->kind];
    if (node->kind == NODE_BINARY && node->op >= OPERATOR_MULTIPLY && node->op <= OPERATOR_MODULO)
        size = plan_node(plan, node->b)->kind == NODE_CONSTANT ? sizes->constant_product
                                                               : sizes->product;
    return node->type && type_is_scalar(type) ? size * type->size : size;
}

static uint32_t walk(Survey *s, NodeId first, float frequency);

static uint32_t walk_for(Survey *s, NodeId id, float frequency) {
    const Node *loop = plan_node(s->plan, id);
    mention(s, plan_root(s->plan, loop->a), true);
    uint32_t size = walk(s, loop->a, frequency) + walk(s, loop->b, frequency);
    size += walk(s, loop->c, frequency);
    PlannedLoop site = {id, frequency, constant_trips(s->plan, loop),
                        .first_call = s->routine->calls.count};
    float body_frequency = frequency * (float)(site.trips ? site.trips : USUAL_TRIPS);
    uint32_t loops_before = ++s->loop_count;
    site.body_size = walk(s, loop->d, body_frequency);
    site.end_call = s->routine->calls.count;
    s->routine->cycles += (float)s->plan->cpu->cycles.rising_round * body_frequency;
    if (site.trips && s->loop_count == loops_before)
        VECTOR_PUSH(s->plan->build->arena, s->routine->loops, site);
    return size + site.body_size;
}

static uint32_t walk_children(Survey *s, NodeId id, float frequency) {
    const Node *node = plan_node(s->plan, id);
    float first = frequency, rest = frequency;
    switch (node->kind) {
    case NODE_VARIABLE: mention(s, (SymbolId)node->value, false); return 0;
    case NODE_CONSTANT: return 0;
    case NODE_FOR: return walk_for(s, id, frequency);
    case NODE_CALL: note_call(s, id, frequency); break;
    case NODE_ASM: note_asm(s, node); break;
    case NODE_ASSIGN:
    case NODE_UPDATE: mention(s, plan_root(s->plan, node->a), true); break;
    case NODE_IF:
    case NODE_AND_THEN:
    case NODE_OR_ELSE: rest /= 2; break;
    case NODE_CASE: {
        float arms = 1;
        FOR_EACH_NODE (arm, s->plan->program, node->b)
            arms++;
        rest /= arms;
        break;
    }
    case NODE_WHILE:
    case NODE_REPEAT:
        s->loop_count++;
        first = rest =
            frequency * (float)(plan_is_endless(s->plan, node) ? ENDLESS_TRIPS : USUAL_TRIPS);
        break;
    default: break;
    }
    uint32_t size = walk(s, node->a, first);
    size += walk(s, node->b, rest);
    return size + walk(s, node->c, rest);
}

// Returns the size of a list of nodes.
static uint32_t walk(Survey *s, NodeId first, float frequency) {
    const float most_frequent = 1e12F; // keeps deep nests of loops finite
    frequency = frequency < most_frequent ? frequency : most_frequent;
    uint32_t size = 0;
    if (++s->depth > s->routine->nesting)
        s->routine->nesting = s->depth;
    FOR_EACH_NODE (id, s->plan->program, first) {
        uint32_t own = plan_node_size(s->plan, plan_node(s->plan, id));
        s->routine->cycles += s->plan->cpu->cycles.per_code_byte * (float)own * frequency;
        size += own + walk_children(s, id, frequency);
    }
    s->depth--;
    return size;
}

// False if, called at `depth`, it nests too deeply.
static bool survey_routine(Plan *plan, RoutineId id, uint32_t depth) {
    RoutinePlan *routine = &plan->routines[id];
    if (routine->is_reached)
        return depth + routine->nesting < NESTING_LIMIT;
    if (depth >= NESTING_LIMIT)
        return false;
    routine->is_reached = true;
    Survey s = {plan, routine, .depth = depth + 2};
    routine->size = walk(&s, plan_routine(plan, id)->body, 1);
    routine->has_loop = s.loop_count;
    routine->nesting -= depth;
    VECTOR_PUSH(plan->build->arena, plan->order, id);
    return depth + routine->nesting < NESTING_LIMIT;
}

bool plan_survey(Plan *plan) {
    const Program *program = plan->program;
    for (Helper helper = 0; helper < HELPER_COUNT; helper++)
        if (program->helpers[helper])
            survey_routine(plan, program->helpers[helper], 0);
    for (Thread thread = 0; thread < THREAD_COUNT; thread++) {
        if (survey_routine(plan, program->roots[thread], 0))
            continue;
        Diag *error = diag_error(plan->build, E_STACK_FULL, plan_routine(plan, program->main)->span,
                                 "calls are nested too deeply for the stack");
        diag_hint(plan->build, error, "shorten the longest chain of calls");
        return false;
    }
    return true;
}
