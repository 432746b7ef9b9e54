// order.c: lays the blocks out. Edges are taken in order of rank, and each joins two chains of
// blocks if it can, so that it falls through. That also puts a loop's test at its bottom. What a
// hot loop seldom does forms chains of its own.
#include "compiler/m6502/machine.h"
#include "compiler/m6502/opcodes.h"

#include <assert.h>
#include <stdlib.h>

enum { BRANCH_SIZE = 2, JUMP_SIZE = 3, REACH = 120 }; // a branch's, less what sizes may be off by

typedef uint32_t PieceId; // a block's own number, or one after them for an edge's code

typedef struct {
    Instructions code, early[2];
    PieceId next[2];
    float leaving[2], frequency;
    uint8_t branch;
    uint32_t bound, origin;
    uint32_t rest; // bytes from its start to the end of its chain, roughly
    bool is_header, tests_first, is_reached, is_placed;
    bool is_hot;  // enough to spend bytes on, and its loop needs no bound
    bool is_rare; // it lies out of the way of its loop's usual rounds
    LoopId loop;
    PieceId latest_edge; // the last piece made for an edge to it
    PieceId before, after;
    PieceId other_end; // of its chain, if it is one of the ends
} Piece;

typedef struct {
    float saving;
    PieceId from, to;
} Fall;

typedef struct {
    Machine *m;
    VECTOR(Piece) pieces;
    VECTOR(PieceId) put_off; // rare ones that wait for a gap
    PieceId *sequence;
    uint32_t placed_count;
    Listing *out;
} Order;

static bool is_same_instruction(const Instruction *a, const Instruction *b) {
    return a->mnemonic == b->mnemonic && a->mode == b->mode && a->base == b->base &&
           a->target == b->target && a->offset == b->offset;
}

static bool is_same_code(const Instructions *a, const Instructions *b) {
    for (uint32_t i = 0; i < a->count && a->count == b->count; i++)
        if (!is_same_instruction(&a->items[i], &b->items[i]))
            return false;
    return a->count == b->count;
}

// Drops the stores that `code` starts with, if they have just been made.
static void skip_repeats(Instructions *code, const Instructions *stores) {
    for (uint32_t i = 0; i < stores->count && code->count; i++) {
        if (is_same_instruction(&stores->items[i], code->items)) {
            code->items++;
            code->count--;
        }
    }
}

static void add_edge_code(Order *o, BlockId id, int side) {
    const Block *block = ir_block(o->m->f, id);
    const BlockInfo *info = &o->m->blocks[id];
    Piece *piece = &o->pieces.items[id];
    if (!info->edges[side].count)
        return;
    if (info->is_early[side]) {
        piece->early[side] = info->edges[side];
        BlockId other = block->next[!side];
        if (side)
            skip_repeats(&piece->early[side], &piece->early[0]);
        if (other && ir_block(o->m->f, other)->edge_count == 1)
            skip_repeats(&o->pieces.items[other].code, &info->edges[side]);
        return;
    }
    PieceId *latest = &o->pieces.items[block->next[side]].latest_edge;
    if (*latest && is_same_code(&o->pieces.items[*latest].code, &info->edges[side])) {
        piece->next[side] = *latest;
        o->pieces.items[*latest].frequency = o->pieces.items[*latest].leaving[0] +=
            block->leaving[side];
        return;
    }
    *latest = piece->next[side] = o->pieces.count;
    Piece own = {info->edges[side],
                 .next = {block->next[side]},
                 .leaving = {block->leaving[side]},
                 .frequency = block->leaving[side],
                 .origin = piece->origin,
                 .loop = ir_block(o->m->f, block->next[side])->loop};
    VECTOR_PUSH(o->m->arena, o->pieces, own);
}

static bool leaves_loop(const Function *f, const Block *block) {
    return block->next[1] && !(ir_loop_holds(f, block->loop, block->next[0]) &&
                               ir_loop_holds(f, block->loop, block->next[1]));
}

static bool is_rare(const Order *o, const Block *block) {
    enum { RARE_SHARE = 5 };
    const Function *f = o->m->f;
    const Block *above = ir_block(f, block->dominator);
    if (o->m->f->is_timed || o->m->goal != GOAL_SPEED || !block->loop)
        return false;
    bool is_inside = ir_loop_nests(f, above->loop, block->loop);
    return (is_inside && o->pieces.items[block->dominator].is_rare) ||
           (block->loop == above->loop && f->loops.items[block->loop].effort == EFFORT_FULL &&
            block->frequency * RARE_SHARE < above->frequency);
}

static void make_pieces(Order *o) {
    enum { HOT_SHARE = 10 };
    const Function *f = o->m->f;
    for (BlockId id = 0; id < f->blocks.count; id++) {
        const Block *block = ir_block(f, id);
        const Loop *loop = &f->loops.items[block->loop];
        bool is_header = id && loop->header == id;
        Value last = block->last ? block->last : ir_block(f, block->dominator)->last;
        VECTOR_PUSH(
            o->m->arena, o->pieces,
            (Piece){o->m->blocks[id].code, .next = {block->next[0], block->next[1]},
                    .leaving = {block->leaving[0], block->leaving[1]},
                    .frequency = block->frequency, .branch = o->m->blocks[id].branch,
                    .bound = is_header ? loop->bound : 0, .origin = ir_inst(f, last)->origin,
                    .is_header = is_header, .is_rare = is_rare(o, block), .loop = block->loop,
                    .is_hot = !o->m->f->is_timed && o->m->goal == GOAL_SPEED &&
                              loop->effort == EFFORT_FULL &&
                              block->frequency * HOT_SHARE > ir_block(f, loop->header)->frequency,
                    .tests_first = is_header && leaves_loop(f, block)});
    }
    for (BlockId id = 1; id < f->blocks.count; id++)
        for (int side = 0; side < 2; side++)
            add_edge_code(o, id, side);
}

static bool is_hollow(const Piece *piece) {
    return !piece->code.count && !piece->early[0].count && piece->next[0] && !piece->next[1] &&
           !piece->is_header;
}

static bool ends_with_comparison(const Instructions *code) {
    return code->count && code->items[code->count - 1].mnemonic >= M_CMP &&
           code->items[code->count - 1].mnemonic <= M_CPY;
}

// The side that a negative `value` takes from a block that does nothing but test it; else -1.
static int side_if_negative(const Order *o, PieceId id, Value value) {
    const Function *f = o->m->f;
    const Piece *piece = &o->pieces.items[id];
    if (!piece->next[1] || piece->is_header || piece->early[0].count || piece->early[1].count ||
        piece->code.count != ends_with_comparison(&piece->code))
        return -1;
    const Inst *test = ir_inst(f, ir_block(f, id)->last);
    int bound = ir_constant(f, test->in[1]);
    if (test->carry || bound < 0 || bound >= 128 || ir_root(f, test->in[0]) != ir_root(f, value))
        return -1;
    return test->op == OP_EQUAL ? 1 : test->op == OP_AT_LEAST ? 0 : -1;
}

// A test of the sign is needless if the next test sends a negative byte to the same place.
static void skip_sign_test(Order *o, PieceId id) {
    const Function *f = o->m->f;
    Piece *piece = &o->pieces.items[id];
    if (!piece->next[1] || piece->early[1].count)
        return;
    const Inst *test = ir_inst(f, ir_block(f, id)->last);
    if (test->op != OP_AT_LEAST || test->carry || ir_constant(f, test->in[1]) != 128)
        return;
    const Piece *next = &o->pieces.items[piece->next[1]];
    int side = side_if_negative(o, piece->next[1], test->in[0]);
    if (side < 0 || next->next[side] != piece->next[0] ||
        (!next->code.count && piece->branch != M_BMI))
        return;
    piece->next[0] = piece->next[1];
    if (piece->branch == M_BCS && ends_with_comparison(&piece->code) &&
        piece->code.items[piece->code.count - 1].mode == MODE_LOW)
        piece->code.count--;
}

// Leads edges past pieces with no code. Later pieces first, so that each chain is walked once.
static void skip_hollow_pieces(Order *o) {
    Piece *pieces = o->pieces.items;
    assert(pieces);
    for (PieceId id = o->pieces.count - 1; id; id--) {
        Piece *piece = &pieces[id];
        for (int side = 0; side < 2; side++)
            while (is_hollow(&pieces[piece->next[side]]))
                piece->next[side] = pieces[piece->next[side]].next[0];
        skip_sign_test(o, id);
        if (piece->next[1] && piece->next[1] == piece->next[0] && !piece->early[1].count) {
            piece->next[1] = 0;
            piece->leaving[0] = piece->frequency;
        }
    }
    pieces[1].is_reached = true;
    for (PieceId id = 1; id < o->pieces.count; id++)
        for (int side = 0; side < 2 && (id == 1 || !is_hollow(&pieces[id])); side++)
            pieces[pieces[id].next[side]].is_reached = true;
}

static int compare_falls(const void *left, const void *right) {
    const Fall *a = left, *b = right;
    if (a->saving != b->saving)
        return a->saving < b->saving ? 1 : -1;
    return a->from != b->from ? (int)(a->from - b->from) : (int)(a->to - b->to);
}

static bool only_returns(const Order *o, const Piece *piece) {
    return piece->code.count == 1 && !piece->next[0] && !o->m->is_interrupt;
}

// How much it matters that `side` falls through; 0 if it should not. The source's order comes
// before estimates, which are rough, as it keeps branches short.
static float fall_rank(const Order *o, PieceId id, int side, PieceId following) {
    const float in_order = 1e12F, turns_loop = 1e20F;
    const Function *f = o->m->f;
    const Piece *piece = &o->pieces.items[id], *next = &o->pieces.items[piece->next[side]];
    PieceId to = piece->next[side];
    if (to < f->blocks.count && id < f->blocks.count && next->is_rare != piece->is_rare)
        return 0;
    if (to <= id && id < f->blocks.count)
        return next->tests_first && (!piece->next[1] || to < id) ? turns_loop : 0;
    // An edge's code stands in line if the branch can skip it to get to the same place.
    if (to >= f->blocks.count && next->next[0] == piece->next[!side] && next->next[0] > id &&
        piece->leaving[side] > 0.25F * piece->frequency)
        return in_order * ((float)id + 0.5F);
    // Of a loop's edges the earliest is tried last, so that a turned loop breaks there.
    if (to == following && id < f->blocks.count &&
        (!piece->next[1] || ir_loop_holds(f, ir_block(f, id)->loop, to)))
        return in_order * (float)id;
    if (piece->next[1])
        return piece->leaving[side];
    return piece->leaving[0] * (only_returns(o, next) ? 0.1F : 3);
}

static void chain_pieces(Order *o) {
    Piece *pieces = o->pieces.items;
    Fall *falls = arena_take(o->m->arena, sizeof *falls * 2 * o->pieces.count);
    uint32_t count = 0;
    PieceId following[2] = {0}; // for a usual piece, and for a rare one
    for (PieceId id = o->pieces.count - 1; id; id--) {
        const Piece *piece = &pieces[id];
        pieces[id].other_end = id;
        if (!piece->is_reached)
            continue;
        for (int side = 0; side < 2 && piece->next[side]; side++) {
            falls[count] =
                (Fall){fall_rank(o, id, side, following[piece->is_rare]), id, piece->next[side]};
            count += falls[count].saving > 0;
        }
        following[piece->is_rare] = id < o->m->f->blocks.count ? id : 0;
    }
    qsort(falls, count, sizeof *falls, compare_falls);
    for (uint32_t i = 0; i < count; i++) {
        Piece *from = &pieces[falls[i].from], *to = &pieces[falls[i].to];
        if (from->after || to->before || from->other_end == falls[i].to)
            continue;
        from->after = falls[i].to;
        to->before = falls[i].from;
        PieceId head = from->other_end, tail = to->other_end;
        pieces[head].other_end = tail;
        pieces[tail].other_end = head;
    }
}

static uint8_t heat_of(float frequency) {
    uint8_t heat = 0;
    for (float step = 1.0F / (1 << HEAT_ONCE); heat < 31 && step * 1.5F < frequency; step *= 2)
        heat++;
    return heat;
}

static void put(Order *o, Instruction instruction, uint8_t heat) {
    instruction.heat = heat & 31;
    VECTOR_PUSH(o->m->arena, *o->out, instruction);
}

static void put_jump(Order *o, const Piece *from, Mnemonic mnemonic, PieceId to) {
    Instruction jump = {(uint8_t)mnemonic, MODE_DIRECT, BASE_LABEL,
                        .target = o->m->label_count + to, .origin = from->origin};
    if (mnemonic == M_JMP && only_returns(o, &o->pieces.items[to]))
        jump = o->pieces.items[to].code.items[0];
    put(o, jump, heat_of(from->frequency));
}

// Whether a copy of the piece should stand in for a jump to it.
static bool is_worth_copying(const Order *o, const Piece *from, PieceId id) {
    enum { LONGEST_COPY = 4 };
    const Piece *piece = &o->pieces.items[id];
    if (!from->is_hot || !piece->next[0] || piece == from ||
        piece->code.count + piece->early[0].count + piece->early[1].count > LONGEST_COPY)
        return false;
    for (uint32_t i = 0; i < piece->code.count; i++)
        if (piece->code.items[i].mnemonic == M_NOP) // an `asm` block has labels
            return false;
    return piece->next[1] || piece->after != piece->next[0];
}

static void put_code(Order *o, const Instructions *code, float frequency) {
    uint8_t heat = heat_of(frequency);
    for (uint32_t i = 0; i < code->count; i++)
        put(o, code->items[i], heat);
}

// Returns where control has yet to go after it, or 0.
static PieceId put_body(Order *o, const Piece *piece, PieceId following, float frequency) {
    put_code(o, &piece->code, frequency);
    for (int side = 0; side < 2; side++)
        if (piece->early[side].count)
            put_code(o, &piece->early[side], frequency);
    int last = 0;
    if (piece->next[1]) {
        last = piece->next[1] == following ||
               (piece->next[0] != following && piece->leaving[1] < piece->leaving[0]);
        put_jump(o, piece, last ? piece->branch : mnemonic_opposite(piece->branch),
                 piece->next[!last]);
    }
    return piece->next[last] == following ? 0 : piece->next[last];
}

// A branch over the last instruction before a jump may as well go where that does.
static void skip_further(Order *o, const Piece *piece, PieceId to) {
    if (piece->code.count < 2 || piece->early[0].count)
        return;
    Instruction *skip = &o->out->items[o->out->count - 2];
    if (skip->base == BASE_SKIP) {
        skip->base = BASE_LABEL;
        skip->target = o->m->label_count + to;
    }
}

static void put_piece(Order *o, PieceId id, PieceId following) {
    const Piece *piece = &o->pieces.items[id];
    put(o,
        (Instruction){M_LABEL, .target = o->m->label_count + id, .offset = (int32_t)piece->bound,
                      .origin = piece->origin},
        heat_of(piece->frequency));
    PieceId next = put_body(o, piece, following, piece->frequency);
    if (next && !piece->next[1] && piece->is_hot)
        skip_further(o, piece, next);
    if (next && !piece->next[1] && is_worth_copying(o, piece, next))
        next = put_body(o, &o->pieces.items[next], following, piece->frequency);
    if (next)
        put_jump(o, piece, M_JMP, next);
}

// Scalars are taken to get zero page.
static uint32_t size_of(const Order *o, const Instructions *code) {
    uint32_t size = 0;
    for (const Instruction *at = code->items; at < code->items + code->count; at++) {
        bool is_long = at->mode == MODE_X || at->mode == MODE_Y || at->mnemonic == M_JSR;
        size += at->mnemonic == M_NOP ? 2 * o->m->written[at->target].code.count
                                      : 1U + (at->mode != MODE_IMPLIED) + is_long;
    }
    return size;
}

static void measure_chain(Order *o, PieceId last) {
    uint32_t rest = o->pieces.items[last].next[0] ? JUMP_SIZE : 0;
    for (PieceId id = last; id; id = o->pieces.items[id].before) {
        Piece *piece = &o->pieces.items[id];
        rest += size_of(o, &piece->code) + size_of(o, &piece->early[0]) +
                size_of(o, &piece->early[1]) + (piece->next[1] ? BRANCH_SIZE : 0);
        piece->rest = rest;
    }
}

// The chain that a piece branches to, if it is short and would otherwise lie out of reach.
static PieceId distant_chain(const Order *o, const Piece *piece, uint32_t beyond) {
    const Piece *pieces = o->pieces.items;
    PieceId id = piece->next[piece->next[0] == piece->after];
    bool is_short = id && !pieces[id].before && !pieces[id].is_placed && pieces[id].rest < REACH;
    return is_short && piece->after && pieces[piece->after].rest + beyond > REACH ? id : 0;
}

static void place_chain(Order *o, PieceId id, uint32_t beyond);

// Rare pieces go into the next gap between chains, or else just after their loop.
static void place_rare_chains(Order *o, const Piece *piece) {
    const Piece *pieces = o->pieces.items;
    for (int side = 0; side < 2; side++)
        if (pieces[piece->next[side]].is_rare)
            VECTOR_PUSH(o->m->arena, o->put_off, piece->next[side]);
    uint32_t end = o->put_off.count, first = end;
    while (first &&
           !(piece->after && ir_loop_nests(o->m->f, pieces[o->put_off.items[first - 1]].loop,
                                           pieces[piece->after].loop)))
        first--;
    for (uint32_t i = first; i < end; i++)
        place_chain(o, o->put_off.items[i], 0);
    o->put_off.count = first;
}

// `beyond` bytes of other chains are bound to follow it.
static void place_chain(Order *o, PieceId id, uint32_t beyond) {
    Piece *pieces = o->pieces.items;
    if (!id || !pieces[id].is_reached || pieces[id].is_placed)
        return;
    while (pieces[id].before)
        id = pieces[id].before;
    for (; id; id = pieces[id].after) {
        pieces[id].is_placed = true;
        o->sequence[o->placed_count++] = id;
        PieceId inserted = distant_chain(o, &pieces[id], beyond);
        if (inserted && pieces[inserted].is_rare == pieces[id].is_rare)
            place_chain(o, inserted, beyond + pieces[pieces[id].after].rest);
        if (!pieces[id].is_rare)
            place_rare_chains(o, &pieces[id]);
    }
}

void machine_order_blocks(Machine *m, Listing *out) {
    Order o = {m, .out = out};
    make_pieces(&o);
    skip_hollow_pieces(&o);
    chain_pieces(&o);
    for (PieceId id = 1; id < o.pieces.count; id++)
        if (o.pieces.items[id].is_reached && !o.pieces.items[id].after)
            measure_chain(&o, id);
    o.sequence = ARENA_ARRAY(m->arena, PieceId, o.pieces.count);
    uint32_t blocks = m->f->blocks.count;
    for (PieceId id = 1; id < blocks; id++) {
        place_chain(&o, id, 0);
        for (int side = 0; side < 2; side++)
            if (o.pieces.items[id].next[side] >= blocks)
                place_chain(&o, o.pieces.items[id].next[side], 0);
    }
    for (uint32_t i = 0; i < o.placed_count; i++)
        put_piece(&o, o.sequence[i], o.sequence[i + 1]);
    m->label_count += o.pieces.count;
}
