// statements.c: all statements but `for`.
#include "compiler/ir/lower/lower.h"

#include <stdlib.h>

void lower_origin(Lowerer *l, const Node *node) {
    Function *f = l->f;
    const Origin *current = &f->origins.items[f->builder->origin];
    Origin origin = {l->activation->routine, node->at, l->activation->caller,
                     (NodeId)(node - node_at(l, 0))};
    if (f->builder->origin && current->node == origin.node && current->caller == origin.caller)
        return;
    f->builder->origin = f->origins.count;
    VECTOR_PUSH(f->arena, f->origins, origin);
}

static void assign(Lowerer *l, const Place *place, Number value) {
    if (value.high && store_by_sign(l, place, value))
        return;
    if (place->slot || cells_of(l, place->region.object)) {
        ir_inst(l->f, value.low)->flags |= INST_NAMED;
        ir_inst(l->f, number_top(value))->flags |= INST_NAMED;
    }
    place_store(l, place, value);
}

// `Flag := Flag or Condition`, or the same with `and`, changes the flag on one path only.
static bool is_latch(const Lowerer *l, const Node *node) {
    const Node *target = node_at(l, node->a), *source = node_at(l, node->b);
    const Node *first = node_at(l, source->a);
    return (source->kind == NODE_OR_ELSE || source->kind == NODE_AND_THEN) &&
           target->kind == NODE_VARIABLE && first->kind == NODE_VARIABLE &&
           first->value == target->value;
}

static void lower_latch(Lowerer *l, const Node *source, uint32_t slot) {
    bool is_or = source->kind == NODE_OR_ELSE;
    Label open = {0}, changed = {0}, kept = {0};
    lower_condition(l, source->a, is_or ? &kept : &open, is_or ? &open : &kept);
    flow_arrive(l, &open);
    lower_condition(l, source->b, is_or ? &changed : &kept, is_or ? &kept : &changed);
    slots_set_on(l, &changed, slot, ir_const(l->f, is_or));
    flow_arrive(l, &changed);
    flow_arrive(l, &kept);
}

// Each outcome stores its own constant, so that a test of the flag can follow the paths.
static void assign_by_paths(Lowerer *l, const Place *flag, NodeId condition) {
    Label outcomes[2] = {0}, done = {0};
    lower_condition(l, condition, &outcomes[true], &outcomes[false]);
    for (int outcome = true; outcome >= 0; outcome--) {
        flow_arrive(l, &outcomes[outcome]);
        place_store(l, flag, number_const(l->f, outcome, 1));
        flow_jump(l, &done);
    }
    flow_arrive(l, &done);
}

static void lower_assignment(Lowerer *l, const Node *node) {
    Place target = lower_place(l, node->a);
    NodeKind source = node_at(l, node->b)->kind;
    if (!type_is_scalar(type_of(l, node->a))) {
        Place from = lower_place(l, node->b);
        place_copy(l, &target, &from, type_of(l, node->a));
    } else if (target.slot && is_latch(l, node)) {
        lower_latch(l, node_at(l, node->b), target.slot);
    } else if (target.slot && source >= NODE_COMPARE && source <= NODE_OR_ELSE &&
               source != NODE_NOT) {
        lower_boolean_into(l, node->b, target.slot);
    } else if ((source == NODE_AND_THEN || source == NODE_OR_ELSE) &&
               cells_of(l, target.region.object)) {
        assign_by_paths(l, &target, node->b);
    } else {
        assign(l, &target, lower_value(l, node->b));
    }
}

static void lower_update(Lowerer *l, const Node *node) {
    Place target = lower_place(l, node->a);
    Number amount = lower_value(l, node->b);
    Number value = place_load(l, &target, number_size(amount));
    assign(l, &target, lower_operator(l, node->op, value, amount, false));
}

// Follows a chain of `else if` without recursion.
static void lower_if(Lowerer *l, const Node *node) {
    Label done = {0};
    for (;;) {
        Label yes = {0}, no = {0};
        lower_condition(l, node->a, &yes, &no);
        flow_arrive(l, &yes);
        lower_statements(l, node->b);
        flow_jump(l, &done);
        flow_arrive(l, &no);
        const Node *other = node_at(l, node->c);
        if (!node->c || other->kind != NODE_IF || other->next)
            break;
        node = other;
        lower_origin(l, node);
    }
    lower_statements(l, node->c);
    flow_arrive(l, &done);
}

void lower_round(Lowerer *l, NodeId body, Label *breaks) {
    Activation *activation = l->activation;
    Label continues = {0}, *outer_breaks = activation->breaks, *outer = activation->continues;
    activation->breaks = breaks;
    activation->continues = &continues;
    lower_statements(l, body);
    activation->breaks = outer_breaks;
    activation->continues = outer;
    flow_arrive(l, &continues);
}

static bool is_flag(const Lowerer *l, NodeId id) {
    const Node *node = node_at(l, id);
    return node->kind == NODE_NOT ? is_flag(l, node->a) : node->kind == NODE_VARIABLE;
}

static bool is_plain(const Lowerer *l, NodeId id) {
    return node_at(l, id)->kind == NODE_VARIABLE || node_at(l, id)->kind == NODE_CONSTANT;
}

// Whether it starts by comparing a variable with a bound, as in `(I > 0) and (Keys[I] > Key)`.
static bool has_guard(const Lowerer *l, const Node *condition) {
    const Node *guard = node_at(l, condition->a);
    return condition->kind == NODE_AND_THEN && guard->kind == NODE_COMPARE &&
           is_plain(l, guard->a) && is_plain(l, guard->b);
}

// Goes on here if `condition`, which is all or part of the loop's, asks for another round.
static void test_loop(Lowerer *l, const Node *loop, NodeId condition, Label *done) {
    Label again = {0};
    bool is_while = loop->kind == NODE_WHILE;
    if (condition)
        lower_condition(l, condition, is_while ? &again : done, is_while ? done : &again);
    flow_arrive(l, &again);
}

static void lower_loop(Lowerer *l, const Node *node) {
    Changes changes = changes_start(l);
    changes_add(l, &changes, node->a);
    // A loop that spins on the other thread, or for ever, is a wait: globals can be inspected.
    bool is_endless = plan_is_endless(l->plan, node), spins = is_endless || changes.reads_shared;
    changes_add(l, &changes, node->b);
    // What is tested at the top of each round, and at its end. A flag has just been set there, and
    // a guard is often decided on the way into the loop, where it is tested too.
    const Node *condition = node_at(l, node->a);
    NodeId top = node->a, end = 0;
    if (node->kind == NODE_REPEAT || (!spins && is_flag(l, node->a))) {
        top = 0;
        end = node->a;
    } else if (!spins && l->plan->goal == GOAL_SPEED && has_guard(l, condition)) {
        top = condition->b;
        end = condition->a;
    }
    Label done = {0};
    if (node->kind == NODE_WHILE)
        test_loop(l, node, end, &done);
    if (flow_settle(l)) {
        Narrowed narrowed = stepped_examine(l, node, &changes);
        LoopId loop = loop_open(l, is_endless ? ENDLESS_TRIPS : USUAL_TRIPS, 0);
        changes_carry(l, &changes);
        if (narrowed.variable)
            stepped_narrow(l, narrowed);
        if (spins)
            cells_sync_globals(l);
        test_loop(l, node, top, &done);
        lower_round(l, node->b, &done);
        if (end)
            lower_origin(l, condition);
        test_loop(l, node, end, &done);
        loop_close(l, loop);
    }
    flow_arrive(l, &done);
}

typedef struct {
    int32_t low, high;
    Label *arm;
} Range;

typedef struct {
    Number selector;
    bool is_signed;
    Label otherwise;
} Case;

static int compare_ranges(const void *a, const void *b) {
    return ((const Range *)a)->low - ((const Range *)b)->low;
}

// Joins neighbours that lead to one arm, and returns how many ranges are left.
static uint32_t merge_ranges(Range *ranges, uint32_t count) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (kept && ranges[kept - 1].arm == ranges[i].arm &&
            ranges[kept - 1].high + 1 == ranges[i].low)
            ranges[kept - 1].high = ranges[i].high;
        else
            ranges[kept++] = ranges[i];
    }
    return kept;
}

static void compare_selector(Lowerer *l, const Case *c, Operator op, int32_t bound, Label *yes,
                             Label *no) {
    Number constant = number_const(l->f, bound, number_size(c->selector));
    branch_on_comparison(l, op, c->selector, constant, c->is_signed, yes, no);
}

// Each value of each label is taken to be as likely as any other. A wide range is first told from
// those below it, so it is best where half of the values lie below.
static uint32_t find_middle(const Range *ranges, uint32_t count) {
    int32_t total = 0, below = 0;
    for (uint32_t i = 0; i < count; i++)
        total += ranges[i].high - ranges[i].low + 1;
    uint32_t half = 0;
    for (; total > 2 && half + 1 < count; half++) {
        int32_t width = ranges[half].high - ranges[half].low + 1;
        if (2 * below + width >= total)
            break;
        below += width;
    }
    return half;
}

// A binary search among `count` ranges, for a selector known to lie in `least`..`most`.
static void search(Lowerer *l, Case *c, const Range *ranges, uint32_t count, int32_t least,
                   int32_t most) {
    if (count == 0 || least > most) {
        flow_jump(l, &c->otherwise);
        return;
    }
    // In the interrupt only the longest way counts.
    uint32_t half = !l->f->is_timed ? find_middle(ranges, count) : count == 2 ? 0 : count / 2;
    const Range *middle = &ranges[half];
    Label rest = {0}, below = {0}, above = {0};
    bool has_below = middle->low > least, has_above = middle->high < most;
    if (middle->low == middle->high && (has_below || has_above)) {
        compare_selector(l, c, OPERATOR_EQUAL, middle->low, middle->arm, &rest);
        flow_arrive(l, &rest);
        if (half > 0 && half + 1 < count)
            compare_selector(l, c, OPERATOR_LESS, middle->low, &below, &above);
        else
            flow_jump(l, half ? &below : &above);
        // With nothing to tell apart on one side, values from that side go with the other.
        least = half == 0 && !has_below ? least + 1 : least;
        most = half + 1 == count && !has_above ? most - 1 : most;
    } else {
        if (has_below)
            compare_selector(l, c, OPERATOR_LESS, middle->low, &below, &rest);
        flow_arrive(l, &rest);
        if (has_above)
            compare_selector(l, c, OPERATOR_GREATER, middle->high, &above, middle->arm);
        flow_jump(l, middle->arm);
    }
    bool is_split = middle->low != middle->high || (half > 0 && half + 1 < count);
    flow_arrive(l, &below);
    search(l, c, ranges, half, least, is_split ? middle->low - 1 : most);
    flow_arrive(l, &above);
    search(l, c, middle + 1, count - half - 1, is_split ? middle->high + 1 : least, most);
}

static void lower_case(Lowerer *l, const Node *node) {
    const Program *program = l->plan->program;
    const Type *type = type_of(l, node->a);
    Case c = {lower_value(l, node->a), type->low < 0, {0}};
    VECTOR(Range) ranges = {0};
    VECTOR(Label *) arms = {0};
    FOR_EACH_NODE (arm, program, node->b) {
        Label *target = ARENA_NEW(l->f->arena, Label);
        VECTOR_PUSH(l->f->arena, arms, target);
        FOR_EACH_NODE (id, program, node_at(l, arm)->a) {
            const Node *label = node_at(l, id);
            VECTOR_PUSH(l->f->arena, ranges,
                        (Range){node_at(l, label->a)->value, node_at(l, label->b)->value, target});
        }
    }
    if (ranges.count)
        qsort(ranges.items, ranges.count, sizeof(Range), compare_ranges);
    ranges.count = merge_ranges(ranges.items, ranges.count);
    // A cast can put any byte into an enumeration.
    search(l, &c, ranges.items, ranges.count, type->low,
           type->kind == KIND_INTEGER ? type->high : 255);
    Label done = {0};
    uint32_t count = 0;
    FOR_EACH_NODE (arm, program, node->b) {
        flow_arrive(l, arms.items[count++]); // NOLINT(clang-analyzer-core.NullDereference)
        lower_statements(l, node_at(l, arm)->b);
        flow_jump(l, &done);
    }
    flow_arrive(l, &c.otherwise);
    lower_statements(l, node->c);
    flow_arrive(l, &done);
}

static void lower_statement(Lowerer *l, NodeId id) {
    const Node *node = node_at(l, id);
    lower_origin(l, node);
    switch (node->kind) {
    case NODE_IF: lower_if(l, node); return;
    case NODE_BREAK: flow_jump(l, l->activation->breaks); return;
    case NODE_CONTINUE: flow_jump(l, l->activation->continues); return;
    case NODE_EXIT: flow_jump(l, &l->activation->exits); return;
    default: flow_settle(l); break;
    }
    switch (node->kind) {
    case NODE_ASSIGN: lower_assignment(l, node); break;
    case NODE_UPDATE: lower_update(l, node); break;
    case NODE_CALL: lower_call(l, id); break;
    case NODE_FOR:
        if (!lower_as_fill(l, node))
            lower_for(l, id);
        break;
    case NODE_CASE: lower_case(l, node); break;
    case NODE_ASM: lower_asm(l, node); break;
    default: lower_loop(l, node); break;
    }
}

void lower_statements(Lowerer *l, NodeId first) {
    for (NodeId id = first; id && is_reachable(l); id = node_at(l, id)->next)
        lower_statement(l, id);
}
