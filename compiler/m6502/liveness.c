// liveness.c: numbers the instructions, and finds where each value is needed by walking back
// from its uses to its definition.
#include "compiler/m6502/machine.h"

typedef struct {
    BlockId block;
    uint32_t position, next;
} Use;

typedef struct {
    Machine *m;
    VECTOR(Use) uses;
    uint32_t *first_use; // by value
    Value *seen_for;     // by block: the value that `until` speaks of
    uint32_t *until;
    VECTOR(BlockId) stack;
    BlockId last;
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

static void extend(Liveness *l, Value value, BlockId block, uint32_t until) {
    if (l->seen_for[block] != value) {
        l->seen_for[block] = value;
        l->until[block] = 0;
        if (block != ir_inst(l->m->f, value)->block)
            VECTOR_PUSH(l->m->arena, l->stack, block);
    }
    l->until[block] = until > l->until[block] ? until : l->until[block];
    l->last = block > l->last ? block : l->last;
}

static void find_ranges(Liveness *l, Value value) {
    Machine *m = l->m;
    const Function *f = m->f;
    BlockId first = l->last = ir_inst(f, value)->block;
    for (uint32_t at = l->first_use[value]; at; at = l->uses.items[at].next)
        extend(l, value, l->uses.items[at].block, l->uses.items[at].position);
    while (l->stack.count) {
        BlockId block = l->stack.items[--l->stack.count];
        for (uint32_t i = 0; i < ir_block(f, block)->edge_count; i++) {
            BlockId from = ir_edge(f, block, i).from;
            extend(l, value, from, m->blocks[from].span.to);
        }
    }
    Ranges ranges = {arena_take(m->arena, sizeof(Range)), 0, 1};
    for (BlockId block = first; block <= l->last; block++) {
        if (l->seen_for[block] != value)
            continue;
        uint32_t from = block == first ? m->values[value].position : m->blocks[block].span.from;
        if (ranges.count && ranges.items[ranges.count - 1].to == from)
            ranges.items[ranges.count - 1].to = l->until[block];
        else
            VECTOR_PUSH(m->arena, ranges, (Range){from, l->until[block]});
    }
    m->values[value].ranges = ranges;
}

void machine_find_ranges(Machine *m) {
    const Function *f = m->f;
    number_instructions(m);
    Liveness l = {
        .m = m,
        .uses = {arena_take(m->arena, sizeof(Use) * 2 * f->insts.count), 1, 2 * f->insts.count},
        .first_use = ARENA_ARRAY(m->arena, uint32_t, f->insts.count),
        .seen_for = ARENA_ARRAY(m->arena, Value, f->blocks.count),
        .until = ARENA_ARRAY(m->arena, uint32_t, f->blocks.count),
    };
    for (BlockId block = 1; block < f->blocks.count; block++)
        gather_uses(&l, block);
    for (Value value = 1; value < f->insts.count; value++) {
        m->values[value].ranges.count = 0;
        if (l.first_use[value])
            find_ranges(&l, value);
    }
}
