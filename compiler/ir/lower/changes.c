// changes.c: a look ahead at a loop's statements, before its header is made.
#include "compiler/ir/lower/lower.h"

Changes changes_start(Lowerer *l, SymbolId watched) {
    uint32_t words = l->plan->effect_words;
    uint64_t *sets = ARENA_ARRAY(l->f->arena, uint64_t, (size_t)2 * words);
    return (Changes){.inlined = sets, .called = sets + words, .watched = watched};
}

static void note_written(Lowerer *l, Changes *changes, NodeId place) {
    SymbolId root = plan_root(l->plan, place);
    if (root)
        VECTOR_PUSH(l->f->arena, changes->written, root);
    uint32_t count = changes->carried.count;
    if (root && !changes->leaving && (!count || changes->carried.items[count - 1] != root))
        VECTOR_PUSH(l->f->arena, changes->carried, root);
}

static void note_call(Lowerer *l, Changes *changes, NodeId id) {
    const Plan *plan = l->plan;
    const Node *call = node_at(l, id);
    const Effects *effects = &plan->routines[call->value].effects;
    uint64_t *set = plan->copies[id] ? changes->inlined : changes->called;
    for (uint32_t word = 0; word < plan->effect_words; word++)
        set[word] |= effects->writes[word];
    changes->waits |= effects->waits;
    if (changes->watched && plan_symbol(plan, changes->watched)->storage == STORAGE_GLOBAL)
        changes->mentions_watched |= plan_has(plan, effects->uses, changes->watched);
    SymbolId parameter = plan_routine(plan, (RoutineId)call->value)->first_parameter;
    FOR_EACH_NODE (argument, plan->program, call->a)
        if (plan->symbols[parameter++].flags & SYMBOL_WRITTEN)
            note_written(l, changes, argument);
}

// Whether plain statements lead straight out of the loop.
static bool leaves(const Lowerer *l, const Changes *changes, NodeId list) {
    const Node *node = node_at(l, list);
    while (node->next &&
           (node->kind == NODE_ASSIGN || node->kind == NODE_UPDATE || node->kind == NODE_CALL))
        node = node_at(l, node->next);
    return node->kind == NODE_EXIT || (node->kind == NODE_BREAK && !changes->loop_depth);
}

void changes_add(Lowerer *l, Changes *changes, NodeId list) {
    if (!list)
        return;
    bool is_leaving = leaves(l, changes, list);
    changes->leaving += is_leaving;
    FOR_EACH_NODE (id, l->plan->program, list) {
        const Node *node = node_at(l, id);
        switch (node->kind) {
        case NODE_VARIABLE:
            changes->mentions_watched |= (SymbolId)node->value == changes->watched;
            changes->reads_shared |=
                (l->plan->symbols[node->value].flags & (SYMBOL_SHARED | SYMBOL_HARDWARE)) != 0;
            continue;
        case NODE_CONSTANT: continue;
        case NODE_ASSIGN:
        case NODE_UPDATE:
        case NODE_FOR: note_written(l, changes, node->a); break;
        case NODE_CALL: note_call(l, changes, id); break;
        default: break;
        }
        bool is_loop = node->kind >= NODE_WHILE && node->kind <= NODE_FOR;
        changes->loop_depth += is_loop;
        changes_add(l, changes, node->a);
        changes_add(l, changes, node->b);
        changes_add(l, changes, node->c);
        changes_add(l, changes, node->d);
        changes->loop_depth -= is_loop;
    }
    changes->leaving -= is_leaving;
}

bool changes_touch(Lowerer *l, const Changes *changes, const Place *variable) {
    const Region *region = &variable->region;
    if (variable->slot)
        return false;
    if (region->flags & (INST_ADDRESSED | INST_SHARED))
        return true;
    for (uint32_t i = 0; i < changes->written.count; i++)
        if (place_of_symbol(l, changes->written.items[i]).region.object == region->object)
            return true;
    const Object *object = unit_object(l->unit, region->object);
    return object->kind == OBJECT_VARIABLE &&
           (plan_has(l->plan, changes->inlined, object->symbol) ||
            plan_has(l->plan, changes->called, object->symbol));
}

static void carry_symbol(Lowerer *l, SymbolId symbol) {
    Place place = place_of_symbol(l, symbol);
    uint32_t size = plan_type(l->plan, plan_symbol(l->plan, symbol)->type)->size;
    CellId cells = cells_of(l, place.region.object);
    if (place.slot)
        loop_carry_slots(l, place.slot, size);
    for (uint32_t i = 0; cells && i < size; i++)
        loop_carry_cell(l, cells + place.region.offset + i);
}

void changes_carry(Lowerer *l, const Changes *changes) {
    const Plan *plan = l->plan;
    for (uint32_t i = 0; i < changes->carried.count; i++)
        carry_symbol(l, changes->carried.items[i]);
    for (uint32_t word = 0; word < plan->effect_words; word++)
        for (uint64_t bits = changes->inlined[word]; bits; bits &= bits - 1)
            for (uint32_t i = word * 64 + (uint32_t)__builtin_ctzll(bits); i < plan->globals.count;
                 i += MOST_EFFECT_BITS)
                carry_symbol(l, plan->globals.items[i]);
    // What only calls change is in memory on the back edge.
    for (CellId cell = 1; cell < l->states.count; cell++) {
        SymbolId global = l->states.items[cell] ? cell_global(l, cell) : 0;
        if (global && (changes->waits || plan_has(plan, changes->called, global)))
            loop_carry_cell(l, cell);
    }
}

enum { MOST_WRITES = 16 };

typedef struct {
    Lowerer *l;
    SymbolId counter;
    Changes changes;
    uint32_t depths[MOST_WRITES]; // as `changes.written`: which of its indexes the counter is
    Rounds rounds;
} Independence;

// How many steps from its variable a place first has the counter itself as an index; 0 if never.
static uint32_t counter_depth(const Independence *s, const Node *place) {
    uint32_t depth = 0;
    for (; place->kind != NODE_VARIABLE; place = node_at(s->l, place->a)) {
        const Node *index = node_at(s->l, place->b);
        bool is_counter = place->kind == NODE_INDEX && index->kind == NODE_VARIABLE &&
                          (SymbolId)index->value == s->counter;
        depth = is_counter ? 1 : depth + (depth > 0);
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
        indexes++;
    }
    return elements > reach && indexes > 1;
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
    while (target < s->changes.written.count && s->changes.written.items[target] != root)
        target++;
    // Rounds touch different elements if the counter is always the same one of the indexes.
    if (target < s->changes.written.count) {
        uint32_t depth = counter_depth(s, node_at(l, id));
        if (!depth || (s->depths[target] && s->depths[target] != depth))
            return false;
        s->depths[target] = depth;
    }
    s->rounds.size += plan_node_size(l->plan, &(Node){NODE_VARIABLE, .type = node_at(l, id)->type});
    s->rounds.needs_pointer |= needs_pointer(s, node_at(l, id));
    for (const Node *part = node_at(l, id); part->kind != NODE_VARIABLE; part = node_at(l, part->a))
        if (!is_independent(s, part->b))
            return false;
    return true;
}

// A total comes out the same in any order. Any other use of its variable fails the check.
static bool is_sum(const Independence *s, const Node *node) {
    const Node *target = node_at(s->l, node->a);
    return node->kind == NODE_UPDATE && target->kind == NODE_VARIABLE &&
           plan_symbol(s->l->plan, (SymbolId)target->value)->storage != STORAGE_REFERENCE &&
           !(s->l->plan->symbols[target->value].flags & (SYMBOL_SHARED | SYMBOL_HARDWARE));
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

Rounds rounds_examine(Lowerer *l, const Node *loop) {
    Independence s = {l, plan_root(l->plan, loop->a), .changes = changes_start(l, 0)};
    changes_add(l, &s.changes, loop->d);
    s.rounds.are_independent =
        s.changes.written.count <= MOST_WRITES && is_independent(&s, loop->d);
    return s.rounds;
}
