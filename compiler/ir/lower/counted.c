// counted.c: `for` loops. Unless the body can change the variable, a hidden counter drives the
// loop in whichever way is cheapest, and the variable merely follows it.
#include "compiler/ir/lower/lower.h"

typedef struct {
    Lowerer *l;
    const Node *node;
    Place variable;
    Number from, to;
    int32_t step;
    bool is_signed;
    bool is_mentioned; // the variable, in the body
    uint32_t trips;    // 0 if not constant
    uint32_t copies;   // of the body in each round
    Rounds rounds;
    Changes changes;
    Label done;
} Counted;

// Leaves the loop unless `value` is within the bound.
static void check_bound(Counted *c, Number value) {
    Label within = {0};
    branch_on_comparison(c->l, c->step > 0 ? OPERATOR_GREATER : OPERATOR_LESS, value, c->to,
                         c->is_signed, &c->done, &within);
    flow_arrive(c->l, &within);
}

static LoopId open_loop(Counted *c, uint32_t rounds) {
    LoopId loop = loop_open(c->l, rounds ? rounds : USUAL_TRIPS, rounds);
    VECTOR_PUSH(c->l->f->arena, c->changes.carried, plan_root(c->l->plan, c->node->a));
    changes_carry(c->l, &c->changes);
    return loop;
}

// The language's own four steps.
static void lower_literally(Counted *c) {
    Lowerer *l = c->l;
    uint32_t size = number_size(c->to);
    // The checker refuses an interrupt's loop whose variable a callee changes.
    LoopId loop = open_loop(c, c->trips ? c->trips + 1 : 0);
    check_bound(c, place_load(l, &c->variable, size));
    lower_round(l, c->node->d, &c->done);
    lower_origin(l, c->node);
    Number value = place_load(l, &c->variable, size);
    Label again = {0};
    branch_on_comparison(l, OPERATOR_EQUAL, value, c->to, false, &c->done, &again);
    flow_arrive(l, &again);
    if (flow_settle(l))
        place_store(l, &c->variable, number_plus(l->f, value, c->step));
    loop_close(l, loop);
}

static void run_body(Counted *c, Number value) {
    place_store(c->l, &c->variable, value);
    cells_follow(c->l, &c->variable, value);
    lower_round(c->l, c->node->d, &c->done);
    lower_origin(c->l, c->node);
    flow_settle(c->l);
}

// A counter that runs from `first` by `step`, for as long as `test` holds between it and `limit`.
typedef struct {
    Number first, limit;
    int32_t step;
    Operator test;
    Facts range;   // of its top byte, within a round
    Number origin; // if there is one, the variable is this less or plus the counter
    bool is_ahead; // the variable is one less than the counter
} Counter;

static Counter count_towards(Function *f, Number first, Number last, int32_t step, bool is_signed) {
    Facts start = ir_facts(f, number_top(first)), end = ir_facts(f, number_top(last));
    Counter counter = {first, number_plus(f, last, step), step, OPERATOR_NOT_EQUAL,
                       .range = {0, 255}};
    if (is_signed && (start.max > 127 || end.max > 127))
        return counter;
    counter.range =
        step > 0 ? facts_between(start.min, end.max) : facts_between(end.min, start.max);
    if (first.high)
        return counter;
    if (step > 0 && end.max < 255) {
        counter.test = OPERATOR_LESS;
    } else if (step < 0 && end.max == 0 && start.max <= 128) {
        counter.test = OPERATOR_LESS;
        counter.limit = number_const(f, 128, 1);
    }
    return counter;
}

static Counter choose_counter(Counted *c) {
    Function *f = c->l->f;
    Number from = c->from, to = c->to;
    if (from.high && ir_facts(f, from.high).max == 0 && ir_facts(f, to.high).max == 0)
        return count_towards(f, (Number){from.low, 0}, (Number){to.low, 0}, c->step, false);
    return count_towards(f, from, to, c->step, c->is_signed);
}

static Counter improve_counter(Counted *c, Counter counter) {
    Function *f = c->l->f;
    if (counter.first.high || !plan_runs(c->l->plan, "counters"))
        return counter;
    Number first = counter.first, last = {c->to.low, 0}, one = number_const(f, 1, 1);
    if (!c->is_mentioned && !c->changes.waits && !c->from.high) {
        Number origin = number_plus(f, last, c->step);
        Number rounds = c->step > 0 ? number_binary(f, OP_SUB, origin, first)
                                    : number_binary(f, OP_SUB, first, origin);
        return (Counter){rounds,         number_const(f, 0, 1), -1, OPERATOR_NOT_EQUAL,
                         {0, 255, 0, 0}, .origin = origin};
    }
    int32_t start = number_constant(f, first);
    bool ends_by_itself =
        start == number_constant(f, one) || (start == 0 && number_max(f, last) <= 128);
    if (c->step < 0 || c->copies > 1 || !c->rounds.are_independent)
        return counter;
    if (ends_by_itself)
        return count_towards(f, last, first, -1, false);
    if (start != 0 || c->trips || (c->rounds.computes_with_counter && !c->rounds.needs_pointer))
        return counter;
    return (Counter){number_plus(f, last, 1), first,          -1,
                     OPERATOR_NOT_EQUAL,      {0, 255, 0, 0}, .is_ahead = true};
}

static Number variable_for(const Counted *c, const Counter *counter, Number count) {
    Function *f = c->l->f;
    if (counter->origin.low)
        return number_binary(f, c->step > 0 ? OP_SUB : OP_ADD, counter->origin, count);
    return number_resize(f, count, number_size(c->from), false);
}

// An address can take a constant, but a pointer cannot: then the step comes first.
static Number run_one_behind(Counted *c, Number count) {
    Function *f = c->l->f;
    Number behind = number_plus(f, count, -1);
    ir_inst(f, behind.low)->flags |= c->rounds.needs_pointer ? INST_NAMED : 0;
    run_body(c, number_resize(f, behind, number_size(c->from), false));
    return c->rounds.needs_pointer ? behind : number_plus(f, count, -1);
}

static Number carry_counter(Lowerer *l, LoopId loop, uint32_t slot, const Counter *counter) {
    uint32_t size = number_size(counter->first);
    loop_carry_slots(l, slot, size);
    Number count = slots_get(l, slot, size);
    ir_inst(l->f, number_top(count))->facts = facts_tighten(counter->range);
    l->f->loops.items[loop].is_counted = size == 1;
    return count;
}

static void close_counter(Counted *c, LoopId loop, uint32_t slot, const Counter *counter,
                          Number next) {
    Lowerer *l = c->l;
    Label again = {0}, finished = {0};
    slots_set(l, slot, next);
    branch_on_comparison(l, counter->test, next, counter->limit, false, &again, &finished);
    flow_arrive(l, &again);
    loop_close(l, loop);
    l->slots.count = slot;
    flow_arrive(l, &finished);
    place_store(l, &c->variable, c->to);
}

static void lower_with_counter(Counted *c) {
    Lowerer *l = c->l;
    Function *f = l->f;
    Counter counter = improve_counter(c, choose_counter(c));
    uint32_t size = number_size(counter.first), slot = slots_add(l, size);
    // A counter that nothing else reads counts whole rounds.
    uint32_t stride = counter.origin.low ? 1 : c->copies;
    if (counter.origin.low && c->trips)
        counter.first = number_const(f, (int32_t)(c->trips / c->copies), 1);
    slots_set(l, slot, counter.first);
    LoopId loop = open_loop(c, c->trips / c->copies);
    if (size == 1 && stride > 1 && counter.range.max - counter.range.min < 255) {
        counter.range.max -= counter.step > 0 ? stride - 1 : 0;
        counter.range.min += counter.step < 0 ? stride - 1 : 0;
    }
    Number count = carry_counter(l, loop, slot, &counter);
    if (counter.is_ahead) {
        close_counter(c, loop, slot, &counter, run_one_behind(c, count));
        return;
    }
    for (uint32_t i = 0; i < c->copies && is_reachable(l); i++) {
        Number scaled = stride == c->copies ? count : number_scale(f, count, c->copies);
        run_body(c, variable_for(c, &counter, number_plus(f, scaled, counter.step * (int32_t)i)));
    }
    close_counter(c, loop, slot, &counter, number_plus(f, count, counter.step * (int32_t)stride));
}

uint32_t choose_parts(const Lowerer *l, uint32_t trips, uint32_t size) {
    enum { MOST_PARTS = 16, LARGEST = 200 };
    const Cycles *cycles = &l->f->cpu->cycles;
    uint32_t parts = 1;
    for (uint32_t more = 2; more <= MOST_PARTS && more * size <= LARGEST; more++) {
        if (trips % more || trips / more > 256)
            continue;
        uint32_t rounds = more == trips ? 0 : trips / more;
        uint32_t before =
            trips / parts > 256 ? trips * cycles->long_round : trips / parts * cycles->round;
        if (!lower_pays(l, (float)(before - rounds * cycles->round), (more - parts) * size))
            break;
        parts = more;
    }
    return plan_runs(l->plan, "unroll") ? parts : 1;
}

// Independent rounds are cut into parts, which share one short counter.
static void lower_in_parts(Counted *c, uint32_t parts) {
    Lowerer *l = c->l;
    Function *f = l->f;
    uint32_t rounds = c->trips / parts, slot = slots_add(l, 1);
    Number zero = number_const(f, 0, 1), last = number_const(f, (int32_t)rounds - 1, 1);
    Counter counter = rounds <= 128 ? count_towards(f, last, zero, -1, false)
                                    : count_towards(f, zero, last, 1, false);
    int32_t least = number_constant(f, c->step > 0 ? c->from : c->to);
    slots_set(l, slot, counter.first);
    LoopId loop = open_loop(c, rounds);
    Number count = carry_counter(l, loop, slot, &counter);
    for (uint32_t i = 0; i < parts; i++)
        run_body(c, number_plus(f, number_resize(f, count, number_size(c->from), false),
                                least + (int32_t)(i * rounds)));
    close_counter(c, loop, slot, &counter, number_plus(f, count, counter.step));
}

// One turn of the low byte, as far as its limit, with the high byte standing still.
static void lower_page(Counted *c, uint32_t slot, Value limit) {
    Lowerer *l = c->l;
    LoopId loop = loop_open(l, c->trips ? 200 : USUAL_TRIPS * 4, 0);
    changes_carry(l, &c->changes);
    loop_carry_slots(l, slot, 1);
    Number count = slots_get(l, slot, 2);
    run_body(c, count);
    Number low = number_plus(l->f, (Number){count.low, 0}, c->step);
    slots_set(l, slot, low);
    Label again = {0}, finished = {0};
    branch_on_comparison(l, OPERATOR_EQUAL, low, (Number){limit, 0}, false, &finished, &again);
    flow_arrive(l, &again);
    loop_close(l, loop);
    flow_arrive(l, &finished);
}

// A word is counted as two nested loops, so that what rests on its high byte, such as a
// pointer into an array, is made once for each page.
static void lower_by_pages(Counted *c) {
    Lowerer *l = c->l;
    Function *f = l->f;
    enum { LIMIT = 2, SLOTS };
    uint32_t slot = slots_add(l, SLOTS);
    Number last_page = {c->to.high, 0}, end = number_plus(f, (Number){c->to.low, 0}, c->step);
    Number turn = number_const(f, c->step > 0 ? 0 : 255, 1);
    slots_set(l, slot, c->from);
    LoopId loop = open_loop(c, c->trips / 256 + 2);
    loop_carry_slots(l, slot, 2);
    Number page = slots_get(l, slot + 1, 1);
    Label is_last = {0}, other = {0}, finished = {0};
    slots_set(l, slot + LIMIT, turn);
    if (number_constant(f, end) != number_constant(f, turn)) {
        branch_on_comparison(l, OPERATOR_EQUAL, page, last_page, false, &is_last, &other);
        flow_arrive(l, &is_last);
        flow_settle(l);
        slots_set(l, slot + LIMIT, end);
        flow_arrive(l, &other);
        flow_settle(l);
    }
    lower_page(c, slot, slots_get(l, slot + LIMIT, 1).low);
    branch_on_comparison(l, OPERATOR_EQUAL, page, last_page, false, &finished, &other);
    flow_arrive(l, &other);
    if (flow_settle(l))
        slots_set(l, slot + 1, number_plus(f, page, c->step));
    loop_close(l, loop);
    l->slots.count = slot;
    flow_arrive(l, &finished);
    place_store(l, &c->variable, c->to);
}

// Only the main thread's loops, as the two bounds would overstate an interrupt's time.
static bool suits_pages(const Counted *c) {
    const Lowerer *l = c->l;
    const Processor *cpu = l->f->cpu;
    uint32_t saved = (c->trips ? c->trips : USUAL_TRIPS * 4) * cpu->cycles.page_saving;
    return !number_fits_byte(l->f, c->step > 0 ? c->to : c->from) && c->copies == 1 &&
           l->instance->thread == THREAD_MAIN && plan_runs(l->plan, "counters") &&
           lower_pays(l, (float)saved, cpu->sizes.page_loop);
}

static uint32_t constant_trips(const Counted *c) {
    int32_t from = number_constant(c->l->f, c->from), to = number_constant(c->l->f, c->to);
    if (from < 0 || to < 0)
        return 0;
    int32_t sign = !c->is_signed ? 0 : c->from.high ? 0x8000 : 0x80;
    int32_t span = ((to ^ sign) - (from ^ sign)) * c->step;
    return span < 0 ? 1 : (uint32_t)span + 1; // an empty range still has its test
}

// Bounds that are a constant apart give the rounds of a loop that is entered at all.
static void find_sliding_trips(Counted *c) {
    Value least = c->step > 0 ? c->from.low : c->to.low,
          most = c->step > 0 ? c->to.low : c->from.low;
    c->trips = c->from.high ? 0 : (uint32_t)(ir_offset(c->l->f, least, most) + 1);
}

// Whether it is a signed byte, or what is left of a byte less another.
static bool is_byte_or_negative(const Function *f, Number a) {
    const Inst *high = ir_inst(f, a.high);
    return number_is_extended(f, a) || number_is_of_bytes(f, a, OP_SUB) ||
           (high->op == OP_ADD && high->carry && ir_constant(f, high->in[0]) == 0 &&
            ir_constant(f, high->in[1]) == 255);
}

// A loop that is entered has no bound below its least, as in `for I := 0 to Count - 1`.
static void narrow_bounds(Counted *c) {
    Function *f = c->l->f;
    Number *least = c->step > 0 ? &c->from : &c->to, *most = c->step > 0 ? &c->to : &c->from;
    if (c->is_signed && most->high && !number_may_be_negative(f, *least) &&
        is_byte_or_negative(f, *most))
        most->high = least->high = ir_const(f, 0);
}

static void lower_freely(Counted *c) {
    Lowerer *l = c->l;
    narrow_bounds(c);
    bool is_fixed = c->trips;
    if (!is_fixed)
        find_sliding_trips(c);
    if (is_fixed ? c->trips % c->copies : c->trips != c->copies)
        c->copies = 1;
    if (c->trips != c->copies && c->is_mentioned && plan_runs(l->plan, "counters"))
        c->rounds = rounds_examine(l, c->node, &c->changes);
    bool has_parts = is_fixed && c->rounds.are_independent && !c->rounds.needs_pointer;
    uint32_t parts = has_parts ? choose_parts(l, c->trips, c->rounds.size) : 1;
    if (c->trips == c->copies || c->trips == parts)
        for (uint32_t i = 0; i < c->trips && flow_settle(l); i++)
            run_body(c, number_plus(l->f, c->from, c->step * (int32_t)i));
    else if (parts > 1)
        lower_in_parts(c, parts);
    else
        (suits_pages(c) ? lower_by_pages : lower_with_counter)(c);
}

void lower_for(Lowerer *l, NodeId id) {
    const Node *node = node_at(l, id);
    Counted c = {l,
                 node,
                 lower_place(l, node->a),
                 .step = node->op == OPERATOR_ADD ? 1 : -1,
                 .is_signed = type_of(l, node->a)->low < 0,
                 .copies = l->plan->copies[id] ? l->plan->copies[id] : 1};
    c.from = lower_value(l, node->b);
    place_store(l, &c.variable, c.from);
    c.changes = changes_start(l);
    changes_add(l, &c.changes, node->c);
    bool bound_touches = changes_touch(l, &c.changes, &c.variable);
    c.to = lower_value(l, node->c);
    if (!flow_settle(l))
        return;
    c.trips = constant_trips(&c);
    c.changes = changes_start(l);
    changes_add(l, &c.changes, node->d);
    c.is_mentioned = changes_mention(l, &c.changes, plan_root(l->plan, node->a));
    if (bound_touches || changes_touch(l, &c.changes, &c.variable)) {
        lower_literally(&c);
    } else {
        check_bound(&c, c.from);
        if (flow_settle(l))
            lower_freely(&c);
    }
    flow_arrive(l, &c.done);
}
