// rounds.c: whether the rounds of a `for` loop give the same result in any order.
#include "compiler/ir/lower/lower.h"

enum { MOST_WRITES = 16, SHIFTED = INT32_MAX };

typedef struct {
    Lowerer *l;
    SymbolId counter;
    const Changes *changes;
    uint32_t depths[MOST_WRITES]; // as `changes->written`: which of its indexes the counter is
    Rounds rounds;
} Independence;

static const Node *unconverted(const Independence *s, NodeId id) {
    const Node *node = node_at(s->l, id);
    return node->kind == NODE_CONVERT ? unconverted(s, node->a) : node;
}

static bool is_counter(const Independence *s, const Node *node) {
    return node->kind == NODE_VARIABLE && (SymbolId)node->value == s->counter;
}

// Whether an element's index is another variable plus the counter, which is a byte.
static bool is_shifted(const Independence *s, const Node *place) {
    const Node *sum = unconverted(s, place->b);
    if (place->kind != NODE_INDEX || sum->kind != NODE_BINARY || sum->op != OPERATOR_ADD)
        return false;
    const Node *base = unconverted(s, sum->a), *term = unconverted(s, sum->b);
    return base->kind == NODE_VARIABLE && !is_counter(s, base) && is_counter(s, term) &&
           term->type == TYPE_BYTE;
}

// How many steps from its variable a place first has the counter itself as an index; 0 if never.
static uint32_t counter_depth(const Independence *s, const Node *place) {
    uint32_t depth = 0;
    for (; place->kind != NODE_VARIABLE; place = node_at(s->l, place->a)) {
        bool has_counter = place->kind == NODE_INDEX && is_counter(s, node_at(s->l, place->b));
        depth = has_counter ? 1 : depth + (depth > 0);
    }
    return depth;
}

// Whether it lies among more elements than an index reaches, and not just the counter says where.
static bool needs_pointer(const Independence *s, const Node *place) {
    uint64_t elements = 1, reach = s->l->f->cpu->index_reach;
    uint32_t indexes = 0;
    for (; place->kind != NODE_VARIABLE; place = node_at(s->l, place->a)) {
        if (place->kind != NODE_INDEX || node_at(s->l, place->b)->kind == NODE_CONSTANT)
            continue;
        const Type *array = type_of(s->l, place->a);
        elements *= array->kind == KIND_ARRAY ? layout_length(array) : UINT16_MAX;
        indexes += 1 + is_shifted(s, place);
        reach -= is_shifted(s, place); // a sum that may wrap takes no constant either
    }
    return elements > reach && indexes > 1;
}

// Whether the counter is the index of an array that is too short for it to wrap.
static bool is_short_index(const Independence *s, const Node *part) {
    const Type *array = type_of(s->l, part->a);
    return part->kind == NODE_INDEX && is_counter(s, node_at(s->l, part->b)) &&
           array->kind == KIND_ARRAY && array->high < UINT8_MAX;
}

static bool is_independent(Independence *s, NodeId list);

static bool is_independent_place(Independence *s, NodeId id) {
    Lowerer *l = s->l;
    SymbolId root = plan_root(l->plan, id);
    if (plan_symbol(l->plan, root)->storage == STORAGE_REFERENCE)
        return false;
    Place place = place_of_symbol(l, root);
    if (place.region.flags & INST_SHARED)
        return false;
    uint32_t target = 0;
    while (target < s->changes->written.count && s->changes->written.items[target] != root)
        target++;
    // Rounds touch different elements if the counter is always the same one of the indexes. So do
    // they if it is added to the index of a variable that is named only once.
    if (target < s->changes->written.count) {
        uint32_t depth = counter_depth(s, node_at(l, id));
        if (s->depths[target] ? s->depths[target] != depth
                              : !depth && !is_shifted(s, node_at(l, id)))
            return false;
        s->depths[target] = depth ? depth : SHIFTED;
    }
    s->rounds.size += plan_node_size(l->plan, &(Node){NODE_VARIABLE, .type = node_at(l, id)->type});
    s->rounds.needs_pointer |= needs_pointer(s, node_at(l, id));
    s->rounds.computes_with_counter |= root == s->counter;
    for (const Node *part = node_at(l, id); part->kind != NODE_VARIABLE; part = node_at(l, part->a))
        if (!is_short_index(s, part) && !is_independent(s, part->b))
            return false;
    return true;
}

// A total comes out the same in any order. Any other use of its variable fails the check.
static bool is_sum(const Independence *s, const Node *node) {
    return node->kind == NODE_UPDATE && private_variable(s->l, node->a);
}

static bool is_independent(Independence *s, NodeId list) {
    FOR_EACH_NODE (id, s->l->plan->program, list) {
        const Node *node = node_at(s->l, id);
        s->rounds.size += node->kind > NODE_FIELD ? plan_node_size(s->l->plan, node) : 0;
        if (node->kind <= NODE_FIELD) {
            if (!is_independent_place(s, id))
                return false;
        } else if (is_sum(s, node)) {
            if (!is_independent(s, node->b))
                return false;
        } else if (node->kind == NODE_CALL || node->kind > NODE_IF || !is_independent(s, node->a) ||
                   !is_independent(s, node->b) || !is_independent(s, node->c)) {
            return false;
        }
    }
    return true;
}

Rounds rounds_examine(Lowerer *l, const Node *loop, const Changes *changes) {
    Independence s = {l, plan_root(l->plan, loop->a), .changes = changes};
    s.rounds.are_independent = changes->written.count <= MOST_WRITES && is_independent(&s, loop->d);
    return s.rounds;
}
