// changes.c: a look ahead at a loop's statements, before its header is made. An inner loop is
// summed up once, so a nest is not walked again for each of its levels.
#include "compiler/ir/lower/lower.h"

enum { SET_COUNT = 3 };

Changes changes_start(Lowerer *l) {
    size_t words = l->plan->effect_words;
    uint64_t *sets = ARENA_ARRAY(l->f->arena, uint64_t, SET_COUNT * words);
    return (Changes){.inlined = sets, .called = sets + words, .used = sets + 2 * words};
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
    for (uint32_t word = 0; word < plan->effect_words; word++) {
        set[word] |= effects->writes[word];
        changes->used[word] |= effects->uses[word];
    }
    changes->waits |= effects->waits;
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
    return node->kind == NODE_EXIT || (node->kind == NODE_BREAK && !changes->is_inner);
}

static void add_children(Lowerer *l, Changes *changes, const Node *node) {
    changes_add(l, changes, node->a);
    changes_add(l, changes, node->b);
    changes_add(l, changes, node->c);
    changes_add(l, changes, node->d);
}

static void drop_repeats(const Lowerer *l, Symbols *symbols) {
    bool *is_marked = l->unit->is_marked;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < symbols->count; i++) {
        SymbolId symbol = symbols->items[i];
        symbols->items[kept] = symbol;
        kept += !is_marked[symbol];
        is_marked[symbol] = true;
    }
    symbols->count = kept;
    for (uint32_t i = 0; i < kept; i++)
        is_marked[symbols->items[i]] = false;
}

// As the loops around it see it.
static Changes sum_up(Lowerer *l, NodeId id) {
    const Bytes no_key = {(const uint8_t *)"", 0};
    uint32_t known = table_get(&l->summary_of, id, no_key);
    if (known)
        return l->summaries.items[known - 1];
    const Node *loop = node_at(l, id);
    Changes summary = changes_start(l);
    summary.is_inner = true;
    if (loop->kind == NODE_FOR)
        note_written(l, &summary, loop->a);
    add_children(l, &summary, loop);
    drop_repeats(l, &summary.named);
    drop_repeats(l, &summary.written);
    drop_repeats(l, &summary.carried);
    VECTOR_PUSH(l->f->arena, l->summaries, summary);
    table_put(l->f->arena, &l->summary_of, id, no_key, l->summaries.count);
    return summary;
}

static void append(Lowerer *l, Symbols *to, Symbols from) {
    for (uint32_t i = 0; i < from.count; i++)
        VECTOR_PUSH(l->f->arena, *to, from.items[i]);
}

static void add_loop(Lowerer *l, Changes *changes, NodeId id) {
    Changes inner = sum_up(l, id);
    append(l, &changes->named, inner.named);
    append(l, &changes->written, inner.written);
    if (!changes->leaving)
        append(l, &changes->carried, inner.carried);
    for (uint32_t word = 0; word < SET_COUNT * l->plan->effect_words; word++)
        changes->inlined[word] |= inner.inlined[word];
    changes->waits |= inner.waits;
    changes->reads_shared |= inner.reads_shared;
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
            VECTOR_PUSH(l->f->arena, changes->named, (SymbolId)node->value);
            changes->reads_shared |=
                (l->plan->symbols[node->value].flags & (SYMBOL_SHARED | SYMBOL_HARDWARE)) != 0;
            continue;
        case NODE_CONSTANT: continue;
        case NODE_WHILE:
        case NODE_REPEAT:
        case NODE_FOR: add_loop(l, changes, id); continue;
        case NODE_ASSIGN:
        case NODE_UPDATE: note_written(l, changes, node->a); break;
        case NODE_CALL: note_call(l, changes, id); break;
        default: break;
        }
        add_children(l, changes, node);
    }
    changes->leaving -= is_leaving;
}

bool changes_mention(const Lowerer *l, const Changes *changes, SymbolId symbol) {
    for (uint32_t i = 0; i < changes->named.count; i++)
        if (changes->named.items[i] == symbol)
            return true;
    return plan_symbol(l->plan, symbol)->storage == STORAGE_GLOBAL &&
           plan_has(l->plan, changes->used, symbol);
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
