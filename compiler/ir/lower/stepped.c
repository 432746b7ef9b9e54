// stepped.c: the range of a variable that a `while` or `repeat` loop steps towards a bound. A word
// that stays within a byte's range then needs no high byte.
#include "compiler/ir/lower/lower.h"

typedef struct {
    int32_t low, high;
} Interval;

typedef struct {
    Lowerer *l;
    const Node *loop;
    const Changes *changes;
} Stepped;

// Whether the node is a variable in slots or cells that just so many of the loop's statements
// change, and no call.
static bool is_written(const Stepped *s, const Node *node, uint32_t times) {
    Lowerer *l = s->l;
    SymbolId symbol = (SymbolId)node->value;
    if (node->kind != NODE_VARIABLE || plan_type(l->plan, node->type)->kind != KIND_INTEGER)
        return false;
    Place place = place_of_symbol(l, symbol);
    if (!place.slot && (plan_symbol(l->plan, symbol)->storage != STORAGE_GLOBAL ||
                        !cells_of(l, place.region.object) || s->changes->waits ||
                        plan_has(l->plan, s->changes->inlined, symbol) ||
                        plan_has(l->plan, s->changes->called, symbol)))
        return false;
    uint32_t count = 0;
    for (uint32_t i = 0; i < s->changes->written.count; i++) {
        SymbolId written = s->changes->written.items[i];
        count += place.slot ? written == symbol
                            : place_of_symbol(l, written).region.object == place.region.object;
    }
    return count == times;
}

static bool is_within(Interval inner, int32_t low, int32_t high) {
    return inner.low >= low && inner.high <= high;
}

// On the way into the loop.
static Interval interval_of_variable(Lowerer *l, const Node *node) {
    const Type *type = plan_type(l->plan, node->type);
    Place place = place_of_symbol(l, (SymbolId)node->value);
    Number value = place_load(l, &place, type->size);
    Facts low = ir_facts(l->f, value.low);
    return number_fits_byte(l->f, value) && low.max <= type->high
               ? (Interval){low.min, low.max}
               : (Interval){type->low, type->high};
}

static Interval interval_of_length(const Stepped *s, NodeId array) {
    if (node_at(s->l, array)->kind != NODE_VARIABLE)
        return (Interval){0, UINT16_MAX};
    Place place = lower_place(s->l, array);
    return (Interval){0, (int32_t)number_max(s->l->f, place_length(s->l, &place))};
}

// In every round.
static Interval interval_of(const Stepped *s, NodeId id) {
    const Node *node = node_at(s->l, id), *term = node_at(s->l, node->b);
    const Type *type = type_of(s->l, id);
    Interval any = {type->low, type->high}, found = any;
    if (node->kind == NODE_CONSTANT) {
        found = (Interval){node->value, node->value};
    } else if (node->kind == NODE_CONVERT && type_of(s->l, node->a)->kind == KIND_INTEGER) {
        found = interval_of(s, node->a);
    } else if (node->kind == NODE_LENGTH) {
        found = interval_of_length(s, node->a);
    } else if (node->kind == NODE_BINARY && node->op <= OPERATOR_SUBTRACT &&
               term->kind == NODE_CONSTANT) {
        int32_t added = node->op == OPERATOR_ADD ? term->value : -term->value;
        found = interval_of(s, node->a);
        found = (Interval){found.low + added, found.high + added};
    } else if (is_written(s, node, 0)) {
        found = interval_of_variable(s->l, node);
    }
    return is_within(found, any.low, any.high) ? found : any;
}

static bool is_variable(const Lowerer *l, NodeId id, SymbolId symbol) {
    return node_at(l, id)->kind == NODE_VARIABLE && (SymbolId)node_at(l, id)->value == symbol;
}

// The constant that a statement outside all inner loops adds to the variable; else 0.
static int32_t find_step(const Lowerer *l, NodeId list, SymbolId symbol) {
    int32_t step = 0;
    for (NodeId id = list; id && !step; id = node_at(l, id)->next) {
        const Node *node = node_at(l, id), *sum = node;
        if (node->kind == NODE_IF)
            step = find_step(l, node->b, symbol) + find_step(l, node->c, symbol);
        if (node->kind == NODE_ASSIGN && is_variable(l, node->a, symbol))
            sum = node_at(l, node->b);
        bool is_sum = (sum->kind == NODE_UPDATE || sum->kind == NODE_BINARY) &&
                      sum->op <= OPERATOR_SUBTRACT && is_variable(l, sum->a, symbol);
        if (is_sum && node_at(l, sum->b)->kind == NODE_CONSTANT)
            step = node_at(l, sum->b)->value * (sum->op == OPERATOR_ADD ? 1 : -1);
    }
    return step;
}

static Interval mirror(Interval interval) {
    return (Interval){-interval.high, -interval.low};
}

// What a variable that rises from `start`, for as long as `op` holds between it and `bound`, is at
// the top of a round, and after a step.
static void rise(const Stepped *s, Interval start, int32_t step, Operator op, Interval bound,
                 Interval *reached) {
    bool tests_first = s->loop->kind == NODE_WHILE;
    bool meets = op == OPERATOR_NOT_EQUAL && step == 1 && bound.low == bound.high &&
                 start.high < bound.low + tests_first;
    int32_t last = op == OPERATOR_LESS_EQUAL      ? bound.high
                   : op == OPERATOR_LESS || meets ? bound.high - 1
                                                  : UINT16_MAX;
    int32_t top = last + (tests_first ? step : 0);
    reached[0] = reached[1] = (Interval){start.low, top > start.high ? top : start.high};
    reached[1].high += tests_first ? 0 : step;
}

// Both in the order of the operators, from OPERATOR_EQUAL on.
static const uint8_t NEGATED[] = {OPERATOR_NOT_EQUAL, OPERATOR_EQUAL,      OPERATOR_GREATER_EQUAL,
                                  OPERATOR_GREATER,   OPERATOR_LESS_EQUAL, OPERATOR_LESS};
static const uint8_t MIRRORED[] = {OPERATOR_EQUAL,         OPERATOR_NOT_EQUAL, OPERATOR_GREATER,
                                   OPERATOR_GREATER_EQUAL, OPERATOR_LESS,      OPERATOR_LESS_EQUAL};

// The loop goes round only while `op` holds between the variable and the bound.
static bool find_range(const Stepped *s, NodeId id, Operator op, NodeId bound, Narrowed *narrowed) {
    const Node *variable = node_at(s->l, id);
    const Type *type = type_of(s->l, id);
    SymbolId symbol = variable->kind == NODE_VARIABLE ? (SymbolId)variable->value : 0;
    int32_t step = symbol ? find_step(s->l, s->loop->b, symbol) : 0;
    if (!step || !is_written(s, variable, 1))
        return false;
    Interval start = interval_of_variable(s->l, variable), limit = interval_of(s, bound),
             reached[2];
    if (step > 0) {
        rise(s, start, step, op, limit, reached);
    } else {
        rise(s, mirror(start), -step, MIRRORED[op - OPERATOR_EQUAL], mirror(limit), reached);
        reached[0] = mirror(reached[0]);
        reached[1] = mirror(reached[1]);
    }
    *narrowed = (Narrowed){symbol, type->size, reached[0].low, reached[0].high};
    return is_within(reached[1], type->low, type->high) &&
           (is_within(reached[0], 0, UINT8_MAX) || is_within(reached[0], INT8_MIN, INT8_MAX));
}

// Looks among the comparisons that must have their outcome for the condition to have `outcome`.
static bool find_guard(const Stepped *s, NodeId id, bool outcome, Narrowed *narrowed) {
    const Node *node = node_at(s->l, id);
    if (node->kind == NODE_NOT)
        return find_guard(s, node->a, !outcome, narrowed);
    if (node->kind == (outcome ? NODE_AND_THEN : NODE_OR_ELSE))
        return find_guard(s, node->a, outcome, narrowed) ||
               find_guard(s, node->b, outcome, narrowed);
    if (node->kind != NODE_COMPARE)
        return false;
    Operator op = outcome ? node->op : NEGATED[node->op - OPERATOR_EQUAL];
    return find_range(s, node->a, op, node->b, narrowed) ||
           find_range(s, node->b, MIRRORED[op - OPERATOR_EQUAL], node->a, narrowed);
}

Narrowed stepped_examine(Lowerer *l, const Node *loop, const Changes *changes) {
    Narrowed narrowed;
    bool is_found =
        l->f->builder->optimizes && plan_runs(l->plan, "counters") &&
        find_guard(&(Stepped){l, loop, changes}, loop->a, loop->kind == NODE_WHILE, &narrowed);
    return is_found ? narrowed : (Narrowed){0};
}

void stepped_narrow(Lowerer *l, Narrowed narrowed) {
    Function *f = l->f;
    Place place = place_of_symbol(l, narrowed.variable), high = place_field(place, 1);
    Number value = place_load(l, &place, 1);
    Inst *phi = ir_inst(f, value.low);
    if (narrowed.low >= 0 && phi->op == OP_PHI && phi->block == f->builder->block)
        phi->facts = facts_tighten(facts_between((unsigned)narrowed.low, (unsigned)narrowed.high));
    value = number_resize(f, value, narrowed.size, narrowed.low < 0);
    place_store(l, &place, value);
    if (value.high)
        cells_follow(l, &high, (Number){value.high, 0});
}
