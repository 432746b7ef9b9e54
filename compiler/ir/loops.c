// loops.c: which blocks go round each loop, and how often each block runs.
#include "compiler/ir/ir.h"

// Adds a block to the loop, or else the nest that has it already. Returns where the way back goes
// on from, or 0 if it has been here.
static BlockId claim(Function *f, LoopId id, BlockId block) {
    LoopId inner = ir_block(f, block)->loop;
    if (!inner) {
        ir_block(f, block)->loop = id;
        return block;
    }
    while (f->loops.items[inner].parent)
        inner = f->loops.items[inner].parent;
    if (inner == id)
        return 0;
    f->loops.items[inner].parent = id;
    return f->loops.items[inner].header;
}

// Walks back from the latch. The loops inside have claimed their blocks, and are stepped over.
static void claim_blocks(Function *f, LoopId id, BlockId *stack) {
    const Loop *loop = &f->loops.items[id];
    ir_block(f, loop->header)->loop = id;
    stack[0] = claim(f, id, loop->latch);
    for (uint32_t count = stack[0] != 0; count;) {
        BlockId block = stack[--count];
        for (uint32_t i = 0; i < ir_block(f, block)->edge_count; i++) {
            stack[count] = claim(f, id, ir_edge(f, block, i).from);
            count += stack[count] != 0;
        }
    }
}

static void rank_loops(Function *f) {
    Loop *loops = f->loops.items;
    for (LoopId id = f->loops.count - 1; id; id--) {
        Loop *parent = &loops[loops[id].parent];
        loops[id].rank = parent->inner_count + 1; // from its parent's, for now
        parent->inner_count += loops[id].inner_count + 1;
        if (parent->height <= loops[id].height)
            parent->height = loops[id].height + 1;
    }
    for (LoopId id = 1; id < f->loops.count; id++)
        loops[id].rank += loops[loops[id].parent].rank;
}

// The side by which `block` leaves its loop, or -1.
static int exit_side(const Function *f, const Block *block) {
    for (int side = 0; side < 2 && block->next[1]; side++)
        if (!ir_loop_holds(f, block->loop, block->next[side]))
            return side;
    return -1;
}

// Whether it is the counter of a loop with a good many rounds.
static bool is_long_count(const Function *f, const Inst *inst) {
    const Loop *loop = &f->loops.items[ir_block(f, inst->block)->loop];
    return inst->op == OP_PHI && loop->header == inst->block && loop->is_counted &&
           inst->facts.max - inst->facts.min >= 7 && inst->facts.max < UINT8_MAX;
}

// How likely a test is to hold. A counter is seldom one given number, and a sum seldom lies near
// an end of a byte's range: that is how a thing that moves is tested against the screen's edges.
static float likelihood(const Function *f, const Inst *test) {
    enum { NEAR_EDGE = 16, FAR_EDGE = 192 };
    const float seldom = 1.F / 16;
    const Inst *tested = ir_inst(f, ir_root(f, test->in[0]));
    int bound = test->carry || f->is_timed ? -1 : ir_constant(f, test->in[1]);
    if (test->op == OP_EQUAL)
        return bound >= 0 && is_long_count(f, tested) ? seldom : 0.375F;
    if (test->op != OP_AT_LEAST || bound < 0 || tested->op != OP_ADD)
        return 0.5F;
    if (bound >= FAR_EDGE)
        return seldom;
    return bound <= NEAR_EDGE && ir_constant(f, tested->in[1]) < 0 ? 1 - seldom : 0.5F;
}

static void share_out(const Function *f, Block *block, const uint32_t *exits) {
    block->leaving[0] = block->frequency;
    if (!block->next[1])
        return;
    int side = exit_side(f, block);
    float part = likelihood(f, ir_inst(f, block->last));
    if (side >= 0) {
        const Loop *loop = &f->loops.items[block->loop];
        float entries = ir_block(f, ir_edge(f, loop->header, 0).from)->frequency;
        float leaving = entries / (float)exits[block->loop] / block->frequency;
        leaving = leaving < 0.5F ? leaving : 0.5F;
        part = side == 0 ? leaving : 1 - leaving;
    }
    block->leaving[0] = block->frequency * part;
    block->leaving[1] = block->frequency - block->leaving[0];
}

void ir_find_loops(Function *f) {
    ArenaMark mark = arena_mark(f->arena);
    BlockId *stack = arena_take(f->arena, sizeof *stack * f->blocks.count);
    uint32_t *exits = ARENA_ARRAY(f->arena, uint32_t, f->loops.count);
    for (LoopId id = f->loops.count - 1; id; id--)
        if (f->loops.items[id].latch)
            claim_blocks(f, id, stack);
    rank_loops(f);
    for (BlockId id = 1; id < f->blocks.count; id++)
        exits[ir_block(f, id)->loop] += exit_side(f, ir_block(f, id)) >= 0;
    for (BlockId id = 1; id < f->blocks.count; id++) {
        Block *block = ir_block(f, id);
        float frequency = id == 1 ? 1.F : 0.F;
        for (uint32_t i = 0; i < block->edge_count; i++) {
            Edge edge = ir_edge(f, id, i);
            if (edge.from < id)
                frequency += ir_block(f, edge.from)->leaving[edge.side];
            else
                frequency *= (float)f->loops.items[block->loop].trips;
        }
        const float rarest = 1e-6F, most_frequent = 1e9F;
        frequency = frequency < rarest ? rarest : frequency;
        block->frequency = frequency < most_frequent ? frequency : most_frequent;
        share_out(f, block, exits);
    }
    arena_release(f->arena, mark);
}
