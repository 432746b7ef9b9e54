// homes.c: gives each value its home. A cell's states live in the cell. Other values share a home
// with what they are copied to or stepped from, hottest first, if they are never needed at once.
#include "compiler/m6502/machine.h"

#include <stdlib.h>
#include <string.h>

typedef VECTOR(uint32_t) Positions;

static bool crosses(const Ranges *ranges, const Positions *writes, uint32_t own) {
    for (uint32_t i = 0; i < ranges->count; i++) {
        uint32_t low = 0, high = writes->count;
        while (low < high) {
            uint32_t middle = (low + high) / 2;
            if (writes->items[middle] < ranges->items[i].from || writes->items[middle] == own)
                low = middle + 1;
            else
                high = middle;
        }
        if (low < writes->count && writes->items[low] < ranges->items[i].to)
            return true;
    }
    return false;
}

static Value copy_out(Function *f, Value value) {
    Value after = value;
    for (Op op; (op = ir_inst(f, ir_inst(f, after)->next)->op) >= OP_PHI && op <= OP_RESULT;)
        after = ir_inst(f, after)->next;
    const Inst *inst = ir_inst(f, value);
    BlockId block = inst->block;
    Value copy = ir_add(f, (Inst){OP_COPY, .flags = INST_LIVE, .in = {value}, .root = inst->root,
                                  .origin = inst->origin});
    ir_insert(f, copy, block, after);
    return copy;
}

static void redirect_uses(Function *f, const Value *copies, uint32_t count) {
    for (BlockId block = 1; block < f->blocks.count; block++) {
        FOR_EACH_INSTRUCTION (value, f, block) {
            Inst *inst = ir_inst(f, value);
            if (value >= count || inst->op == OP_SYNC || (inst->op == OP_PHI && inst->cell))
                continue;
            for (int i = 0; i < IN_COUNT; i++)
                inst->in[i] = copies[inst->in[i]] ? copies[inst->in[i]] : inst->in[i];
            for (uint32_t i = 0; inst->op == OP_PHI && i < ir_block(f, block)->edge_count; i++) {
                Value *argument = ir_argument(f, value, i);
                *argument = copies[*argument] ? copies[*argument] : *argument;
            }
        }
    }
}

// A state that is still read after its cell has changed is read from a copy.
static void separate_old_states(Machine *m) {
    Function *f = m->f;
    uint32_t count = f->insts.count;
    Positions *writes = ARENA_ARRAY(m->arena, Positions, f->cells.count);
    for (BlockId block = 1; block < f->blocks.count; block++) {
        FOR_EACH_INSTRUCTION (value, f, block) {
            const Inst *inst = ir_inst(f, value);
            if (inst->cell && inst->op != OP_PHI && inst->op != OP_FETCH)
                VECTOR_PUSH(m->arena, writes[inst->cell], m->values[value].position);
        }
    }
    Value *copies = ARENA_ARRAY(m->arena, Value, count);
    for (Value value = 1; value < count; value++) {
        const ValueInfo *info = &m->values[value];
        CellId cell = ir_inst(f, value)->cell;
        if (cell && crosses(&info->ranges, &writes[cell], info->position))
            copies[value] = copy_out(f, value);
    }
    if (f->insts.count == count)
        return;
    redirect_uses(f, copies, count);
    ValueInfo *values = ARENA_ARRAY(m->arena, ValueInfo, f->insts.count);
    m->values = memcpy(values, m->values, sizeof *values * count);
    machine_find_ranges(m);
}

// A wish for two values to share a home.
typedef struct {
    float weight;
    Value a, b;
} Tie;

typedef struct {
    Machine *m;
    VECTOR(Tie) ties;
    Value *leader;
    Ranges *ranges; // of a leader's whole group, once it has others
    Value *half;    // the pointer's half that a leader's group holds
} Groups;

static Value leader_of(const Groups *g, Value value) {
    while (g->leader[value]) {
        if (g->leader[g->leader[value]])
            g->leader[value] = g->leader[g->leader[value]];
        value = g->leader[value];
    }
    return value;
}

static const Ranges *group_ranges(const Groups *g, Value leader) {
    return g->ranges[leader].count ? &g->ranges[leader] : &g->m->values[leader].ranges;
}

static void unite(Groups *g, Value a, Value b) {
    if (group_ranges(g, a)->count < group_ranges(g, b)->count) {
        unite(g, b, a);
        return;
    }
    const Ranges *large = group_ranges(g, a), *small = group_ranges(g, b);
    if (a == b || (g->half[a] && g->half[b]))
        return;
    for (uint32_t i = 0; i < small->count; i++) {
        uint32_t at = ranges_find(large, small->items[i].from);
        if (at < large->count && large->items[at].from < small->items[i].to)
            return;
    }
    Arena *arena = g->m->arena;
    Ranges *all = &g->ranges[a];
    for (uint32_t i = 0; large != all && i < large->count; i++)
        VECTOR_PUSH(arena, *all, large->items[i]);
    for (uint32_t i = 0; i < small->count; i++) {
        uint32_t at = ranges_find(all, small->items[i].from);
        VECTOR_PUSH(arena, *all, small->items[i]);
        memmove(all->items + at + 1, all->items + at, sizeof(Range) * (all->count - 1 - at));
        all->items[at] = small->items[i];
    }
    g->leader[b] = a;
    g->half[a] |= g->half[b];
}

static bool is_free(const Machine *m, Value value) {
    return m->values[value].ranges.count && !ir_inst(m->f, value)->cell;
}

static void tie(Groups *g, Value a, Value b, float weight) {
    if (is_free(g->m, a) && is_free(g->m, b))
        VECTOR_PUSH(g->m->arena, g->ties, (Tie){weight, a, b});
}

static void gather_ties(Groups *g, BlockId id) {
    const Function *f = g->m->f;
    const Block *block = ir_block(f, id);
    FOR_EACH_INSTRUCTION (value, f, id) {
        const Inst *inst = ir_inst(f, value);
        if (inst->op == OP_POINTER_LOW || inst->op == OP_POINTER_HIGH)
            g->half[value] = value;
        for (uint32_t i = 0; inst->op == OP_PHI && i < block->edge_count; i++) {
            Edge edge = ir_edge(f, id, i);
            tie(g, value, *ir_argument(f, value, i), ir_block(f, edge.from)->leaving[edge.side]);
        }
        // Sharing a home lets a step or a shift work in memory, which saves less than a copy.
        if (inst->op >= OP_COPY && inst->op <= OP_POINTER_HIGH)
            tie(g, value, inst->in[0], block->frequency);
        else if ((inst->op >= OP_SHL && inst->op <= OP_ROR) ||
                 (inst->op <= OP_SUB && ir_constant(f, inst->in[1]) >= 0))
            tie(g, value, inst->in[0], block->frequency / 4);
    }
}

static int compare_ties(const void *left, const void *right) {
    const Tie *a = left, *b = right;
    if (a->weight != b->weight)
        return a->weight < b->weight ? 1 : -1;
    return a->a != b->a ? (int)(a->a - b->a) : (int)(a->b - b->b);
}

static void widen(Range *hull, uint32_t from, uint32_t to) {
    hull->from = from < hull->from ? from : hull->from;
    hull->to = to > hull->to ? to : hull->to;
}

static void move_in(Groups *g, Value value) {
    Machine *m = g->m;
    const Function *f = m->f;
    const Inst *inst = ir_inst(f, value);
    ValueInfo *info = &m->values[value];
    if (inst->cell) {
        info->home = inst->cell;
        return;
    }
    if (!info->ranges.count)
        return;
    ValueInfo *leader = &m->values[leader_of(g, value)];
    if (!leader->home) {
        leader->home = m->homes.count;
        VECTOR_PUSH(m->arena, m->homes, (Home){.hull = {UINT32_MAX, 0}});
    }
    info->home = leader->home;
    Home *home = &m->homes.items[info->home];
    widen(&home->hull, info->ranges.items[0].from, info->ranges.items[info->ranges.count - 1].to);
    // A phi's home is written at the end of each block that leads to it.
    for (uint32_t i = 0; inst->op == OP_PHI && i < ir_block(f, inst->block)->edge_count; i++) {
        uint32_t end = m->blocks[ir_edge(f, inst->block, i).from].span.to;
        widen(&home->hull, end - 1, end);
    }
    if (inst->op == OP_POINTER_HIGH) {
        home->is_high = true;
        home->partner = m->values[inst->carry].home;
        m->homes.items[home->partner].partner = info->home;
    }
}

void machine_find_homes(Machine *m) {
    const Function *f = m->f;
    machine_find_ranges(m);
    separate_old_states(m);
    Groups g = {m, .leader = ARENA_ARRAY(m->arena, Value, f->insts.count),
                .ranges = ARENA_ARRAY(m->arena, Ranges, f->insts.count),
                .half = ARENA_ARRAY(m->arena, Value, f->insts.count)};
    for (BlockId block = 1; block < f->blocks.count; block++)
        gather_ties(&g, block);
    if (g.ties.count)
        qsort(g.ties.items, g.ties.count, sizeof(Tie), compare_ties);
    for (uint32_t i = 0; i < g.ties.count; i++)
        unite(&g, leader_of(&g, g.ties.items[i].a), leader_of(&g, g.ties.items[i].b));
    for (CellId cell = 0; cell < f->cells.count; cell++)
        VECTOR_PUSH(m->arena, m->homes,
                    (Home){cell, .object = f->cells.items[cell].object,
                           .offset = f->cells.items[cell].offset});
    for (BlockId block = 1; block < f->blocks.count; block++)
        FOR_EACH_INSTRUCTION (value, f, block)
            move_in(&g, value);
}
