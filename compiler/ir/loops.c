// loops.c: which blocks go round each loop, and how often each block runs.
#include "compiler/ir/ir.h"

// Outer loops come first, so the innermost is the last to claim a block.
static void claim_blocks(Function *f, LoopId id, BlockId *stack) {
    Loop *loop = &f->loops.items[id];
    loop->parent = ir_block(f, loop->header)->loop;
    ir_block(f, loop->header)->loop = id;
    uint32_t count = 0;
    if (loop->latch != loop->header) {
        ir_block(f, loop->latch)->loop = id;
        stack[count++] = loop->latch;
    }
    while (count) {
        BlockId block = stack[--count];
        for (uint32_t i = 0; i < ir_block(f, block)->edge_count; i++) {
            BlockId from = ir_edge(f, block, i).from;
            if (ir_block(f, from)->loop != id)
                stack[count++] = from;
            ir_block(f, from)->loop = id;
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

static void share_out(const Function *f, Block *block, const uint32_t *exits) {
    block->leaving[0] = block->frequency;
    if (!block->next[1])
        return;
    int side = exit_side(f, block);
    float part = ir_inst(f, block->last)->op == OP_EQUAL ? 0.375F : 0.5F;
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
    for (LoopId id = 1; id < f->loops.count; id++)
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
