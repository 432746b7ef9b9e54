// liveness.c: numbers the instructions, and finds where each value is needed by walking back
// from its uses to its definition. It crosses a *run* of blocks in one step: all of them lead to
// the last, and only the first is entered from elsewhere.
#include "compiler/m6502/machine.h"

#include <stdlib.h>

typedef struct {
    BlockId block;
    uint32_t position, next;
} Use;

typedef struct {
    Machine *m;
    VECTOR(Use) uses;
    uint32_t *first_use; // by value
    BlockId *run_start;  // by block: of the longest run that ends there
    Value *seen_for;     // by block: the latest value that is needed on the way into it
    VECTOR(BlockId) stack;
    Ranges found; // of one value, in any order
} Liveness;

static void number_instructions(Machine *m) {
    const Function *f = m->f;
    uint32_t position = 1;
    for (BlockId block = 1; block < f->blocks.count; block++) {
        uint32_t start = position++;
        FOR_EACH_INSTRUCTION (value, f, block) {
            Op op = ir_inst(f, value)->op;
            bool is_on_entry = op == OP_PHI || op == OP_PARAMETER;
            m->values[value].position = is_on_entry ? start : position;
            position += !is_on_entry && !is_folded(f, value);
        }
        m->blocks[block].span = (Range){start, ++position};
    }
    m->position_count = position;
}

static void add_use(Liveness *l, Value value, BlockId block, uint32_t position) {
    if (!ir_inst(l->m->f, value)->block || is_folded(l->m->f, value))
        return;
    VECTOR_PUSH(l->m->arena, l->uses, (Use){block, position, l->first_use[value]});
    l->first_use[value] = l->uses.count - 1;
}

static void gather_uses(Liveness *l, BlockId block) {
    const Machine *m = l->m;
    const Function *f = m->f;
    FOR_EACH_INSTRUCTION (value, f, block) {
        const Inst *inst = ir_inst(f, value);
        for (int i = 0; i < IN_COUNT; i++)
            if (inst->in[i])
                add_use(l, inst->in[i], block, m->values[value].position);
        for (uint32_t i = 0; inst->op == OP_PHI && i < ir_block(f, block)->edge_count; i++) {
            BlockId from = ir_edge(f, block, i).from;
            add_use(l, *ir_argument(f, value, i), from, m->blocks[from].span.to - 1);
        }
    }
}

// Whether each block from `first` up to `last` has a successor that is nearer to `last`, or is
// `header`.
static bool all_lead_to(const Liveness *l, BlockId first, BlockId last, BlockId header) {
    for (BlockId id = last - 1; id >= first; id = l->run_start[id] - 1) {
        bool leads_on = false;
        for (int side = 0; side < 2; side++) {
            BlockId next = ir_block(l->m->f, id)->next[side];
            leads_on |= next > id ? next <= last : next && next == header;
        }
        if (!leads_on)
            return false;
    }
    return true;
}

// A run may hold whole loops, each followed by the block that it leaves to.
static BlockId find_run_start(const Liveness *l, BlockId id) {
    const Function *f = l->m->f;
    BlockId dominator = ir_block(f, id)->dominator;
    if (!dominator || f->loops.items[ir_block(f, id)->loop].header == id)
        return id;
    const Loop *loop = &f->loops.items[ir_block(f, dominator)->loop];
    if (loop->latch == id - 1 && ir_edge(f, loop->header, 0).from == loop->header - 1 &&
        all_lead_to(l, loop->header, id, loop->header))
        return l->run_start[loop->header - 1];
    return all_lead_to(l, dominator, id, 0) ? l->run_start[dominator] : id;
}

// Of the run that ends with `block`, or of its part after the loops that define the value anew.
static BlockId start_for(const Liveness *l, Value value, BlockId block) {
    const Function *f = l->m->f;
    BlockId start = l->run_start[block];
    const Loop *loop = &f->loops.items[ir_block(f, ir_inst(f, value)->block)->loop];
    for (; loop->header > l->run_start[block] && loop->latch < block;
         loop = &f->loops.items[loop->parent])
        start = loop->latch + 1;
    return start;
}

// Notes that the value is needed at `until`, and so in all of the run that leads there.
static void extend(Liveness *l, Value value, BlockId block, uint32_t until) {
    const Machine *m = l->m;
    BlockId start = start_for(l, value, block);
    bool is_within = ir_inst(m->f, value)->block >= start;
    Range range = {is_within ? m->values[value].position : m->blocks[start].span.from, until};
    Range *latest = l->found.count ? &l->found.items[l->found.count - 1] : NULL;
    if (latest && latest->from == range.from)
        latest->to = until > latest->to ? until : latest->to;
    else
        VECTOR_PUSH(m->arena, l->found, range);
    if (!is_within && l->seen_for[start] != value) {
        l->seen_for[start] = value;
        VECTOR_PUSH(m->arena, l->stack, start);
    }
}

static int compare_ranges(const void *a, const void *b) {
    return (int)(((const Range *)a)->from - ((const Range *)b)->from);
}

static Ranges merge_found(Liveness *l) {
    Range *items = l->found.items;
    if (l->found.count > 1)
        qsort(items, l->found.count, sizeof *items, compare_ranges);
    uint32_t last = 0;
    for (uint32_t i = 1; i < l->found.count; i++) {
        if (items[i].from > items[last].to)
            items[++last] = items[i];
        else if (items[i].to > items[last].to)
            items[last].to = items[i].to;
    }
    return (Ranges){arena_copy(l->m->arena, items, sizeof *items * (last + 1)), last + 1, last + 1};
}

static void find_ranges(Liveness *l, Value value) {
    Machine *m = l->m;
    const Function *f = m->f;
    l->found.count = 0;
    for (uint32_t at = l->first_use[value]; at; at = l->uses.items[at].next)
        extend(l, value, l->uses.items[at].block, l->uses.items[at].position);
    while (l->stack.count) {
        BlockId block = l->stack.items[--l->stack.count];
        for (uint32_t i = 0; i < ir_block(f, block)->edge_count; i++) {
            BlockId from = ir_edge(f, block, i).from;
            extend(l, value, from, m->blocks[from].span.to);
        }
    }
    m->values[value].ranges = merge_found(l);
}

void machine_find_ranges(Machine *m) {
    const Function *f = m->f;
    number_instructions(m);
    Liveness l = {
        .m = m,
        .uses = {arena_take(m->arena, sizeof(Use) * 2 * f->insts.count), 1, 2 * f->insts.count},
        .first_use = ARENA_ARRAY(m->arena, uint32_t, f->insts.count),
        .seen_for = ARENA_ARRAY(m->arena, Value, f->blocks.count),
        .run_start = ARENA_ARRAY(m->arena, BlockId, f->blocks.count),
    };
    for (BlockId block = 1; block < f->blocks.count; block++) {
        l.run_start[block] = find_run_start(&l, block);
        gather_uses(&l, block);
    }
    for (Value value = 1; value < f->insts.count; value++) {
        m->values[value].ranges.count = 0;
        if (l.first_use[value])
            find_ranges(&l, value);
    }
}
