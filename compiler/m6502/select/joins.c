// joins.c: where paths meet, the registers are agreed on one by one, and each edge adapts.
#include "compiler/m6502/select/select.h"

// With more edges than this, only the first ones make suggestions.
enum { SUGGESTING_EDGES = 4 };

Value value_on_edge(const Selector *s, BlockId block, uint32_t entry, Value value) {
    const Inst *inst = ir_inst(s->f, value);
    return inst->op == OP_PHI && inst->block == block ? *ir_argument(s->f, value, entry) : value;
}

Value value_after_edge(const Selector *s, BlockId block, uint32_t entry, Value held) {
    const Function *f = s->f;
    Value found = 0;
    for (Value phi = ir_block(f, block)->first; held && ir_inst(f, phi)->op == OP_PHI;
         phi = ir_inst(f, phi)->next) {
        Value argument = *ir_argument(f, phi, entry);
        if (argument == held || (!found && ir_root(f, argument) == ir_root(f, held)))
            found = phi;
    }
    if (found || ir_inst(f, held)->block == block)
        return found;
    return is_live_after(s->m, held, s->m->blocks[block].span.from) ? held : 0;
}

// What an edge saves if the join has `value` in `reg`, against having it only in its home.
static int edge_saving(Selector *s, BlockId block, uint32_t entry, Value value, Register reg,
                       bool is_dirty) {
    Edge edge = ir_edge(s->f, block, entry);
    s->state = s->exits[edge.from];
    Value source = value_on_edge(s, block, entry, value);
    unsigned ready = source ? holders(s, source) : 0;
    int reach = ready || (source && is_immediate(s, source)) ? TRANSFER_COST : LOAD_COST;
    int to_register = ready >> reg & 1 ? 0 : reach, to_home = 0;
    if (source && (dirty_holders(&s->state, source) || home_of(s, source) != home_of(s, value)))
        to_home = LOAD_COST + (ready ? 0 : reach);
    int with = is_dirty ? to_register : to_register + (to_home ? LOAD_COST : 0);
    // Loads on a branch's edge need a block of their own.
    bool is_critical = ir_block(s->f, edge.from)->next[1];
    return to_home - with -
           (is_critical ? JUMP_COST * ((to_register > 0) - (to_home > LOAD_COST)) : 0);
}

static void consider(Selector *s, BlockId id, State *state, Register reg, Value value,
                     float *best) {
    const Block *block = ir_block(s->f, id);
    uint32_t start = s->m->blocks[id].span.from;
    if (!value || value == state->holds[0] || value == state->holds[1] || value == state->holds[2])
        return;
    for (unsigned is_dirty = 0; is_dirty < 2; is_dirty++) {
        State alone = {.dirty = (uint8_t)(is_dirty << reg)};
        alone.holds[reg] = value;
        float gain = (float)(state_worth(s, &alone, start) + 1) * block->frequency;
        for (uint32_t i = 0; i < block->edge_count; i++) {
            Edge edge = ir_edge(s->f, id, i);
            gain += (float)edge_saving(s, id, i, value, reg, is_dirty) *
                    ir_block(s->f, edge.from)->leaving[edge.side];
        }
        if (gain > *best) {
            *best = gain;
            state->holds[reg] = value;
            state->dirty = (uint8_t)((state->dirty & ~(1U << reg)) | alone.dirty);
        }
    }
}

static void agree_on(Selector *s, BlockId id, State *state, Register reg) {
    const Block *block = ir_block(s->f, id);
    float best = 0;
    for (uint32_t i = 0; i < block->edge_count && i < SUGGESTING_EDGES; i++) {
        Value held = s->exits[ir_edge(s->f, id, i).from].holds[reg];
        consider(s, id, state, reg, value_after_edge(s, id, i, held), &best);
    }
    const Wish *wishes = s->wishes[s->m->blocks[id].span.from].items;
    for (int i = 0; i < WISH_COUNT; i++) {
        const Inst *inst = ir_inst(s->f, wishes[i].root);
        if (wishes[i].gain[reg] && inst->op == OP_PHI && inst->block == id &&
            inst->flags & INST_LIVE)
            consider(s, id, state, reg, wishes[i].root, &best);
    }
}

// A value that is no longer needed may still save a load, if every edge has it.
static Value common_leftover(const Selector *s, BlockId id, Register reg) {
    Value root = ir_root(s->f, s->exits[ir_edge(s->f, id, 0).from].holds[reg]);
    for (uint32_t i = 1; i < ir_block(s->f, id)->edge_count; i++)
        if (ir_root(s->f, s->exits[ir_edge(s->f, id, i).from].holds[reg]) != root)
            return 0;
    return root;
}

static void gather_moves(Selector *s, Edge edge, const State *target, Move *moves,
                         uint32_t *count) {
    const Function *f = s->f;
    BlockId to = ir_block(f, edge.from)->next[edge.side];
    uint32_t entry = ir_block(f, edge.from)->entry[edge.side];
    for (Register reg = 0; reg < REGISTER_COUNT; reg++) {
        Value value = s->state.holds[reg];
        if (dirty_holders(&s->state, value) >> reg == 1 && !dirty_holders(target, value) &&
            value_on_edge(s, to, entry, value) == value &&
            is_live_after(s->m, value, s->m->blocks[to].span.from))
            moves[(*count)++] = (Move){home_of(s, value), value};
    }
    for (Value phi = ir_block(f, to)->first; ir_inst(f, phi)->op == OP_PHI;
         phi = ir_inst(f, phi)->next) {
        Value source = *ir_argument(f, phi, entry);
        if (source && home_of(s, phi) && !dirty_holders(target, phi) &&
            (home_of(s, source) != home_of(s, phi) || dirty_holders(&s->state, source)))
            moves[(*count)++] = (Move){home_of(s, phi), source};
    }
}

void cross_edge(Selector *s, Edge edge) {
    const Function *f = s->f;
    const Block *from = ir_block(f, edge.from);
    BlockId to = from->next[edge.side];
    const State *target = &s->entries[to];
    s->state = state_on_edge(s, edge);
    s->origin = ir_inst(f, from->last ? from->last : ir_block(f, to)->first)->origin;
    uint32_t count = 0, room = REGISTER_COUNT;
    for (Value phi = ir_block(f, to)->first; ir_inst(f, phi)->op == OP_PHI;
         phi = ir_inst(f, phi)->next)
        room++;
    Move few[16],
        *moves = room > COUNT_OF(few) ? arena_take(s->m->arena, sizeof *moves * room) : few;
    gather_moves(s, edge, target, moves, &count);
    Value wanted[REGISTER_COUNT];
    for (Register reg = 0; reg < REGISTER_COUNT; reg++) {
        Value value = target->holds[reg];
        wanted[reg] = value_on_edge(s, to, from->entry[edge.side], value);
        // With no argument a pinned phi is in its cell, which is its own home.
        if (!wanted[reg] && ir_inst(f, value)->cell)
            wanted[reg] = value;
        if (wanted[reg] == value && ir_inst(f, value)->block == to)
            forget(s, holders(s, value) & ~s->state.dirty);
    }
    shuffle(s, moves, count, wanted);
    for (Register reg = 0; target->flags && reg < REGISTER_COUNT; reg++) {
        if (ir_root(f, target->holds[reg]) == target->flags && wanted[reg] &&
            s->state.flags != ir_root(f, wanted[reg])) {
            emit(s, M_CMP + reg, immediate(0));
            s->state.carry = CARRY_SET;
            s->state.flags = ir_root(f, wanted[reg]);
        }
    }
    if (target->carry)
        set_carry(s, target->carry);
}

// Adds what the flags hold on every edge anyway.
static void agree_on_flags(Selector *s, BlockId id, State *state) {
    uint32_t steps = s->steps.count;
    unsigned flagged = (1 << REGISTER_COUNT) - 1;
    Carry carry = CARRY_UNKNOWN;
    s->entries[id] = *state;
    for (uint32_t i = 0; i < ir_block(s->f, id)->edge_count && (!i || flagged || carry); i++) {
        cross_edge(s, ir_edge(s->f, id, i));
        carry = i && carry != s->state.carry ? CARRY_UNKNOWN : s->state.carry;
        for (Register reg = 0; reg < REGISTER_COUNT; reg++) {
            Value source = value_on_edge(s, id, i, state->holds[reg]);
            if (!source || s->state.flags != ir_root(s->f, source))
                flagged &= ~(1U << reg);
        }
    }
    s->steps.count = steps;
    state->carry = (uint8_t)carry;
    state->flags = flagged ? ir_root(s->f, state->holds[__builtin_ctz(flagged)]) : 0;
}

State choose_join(Selector *s, BlockId id) {
    static const Register order[] = {REGISTER_X, REGISTER_Y, REGISTER_A};
    State state = {0};
    if (s->m->goal == GOAL_PLAIN)
        return state;
    // The register with the strongest wish chooses first, as a value can be in only one.
    const Wish *wishes = s->wishes[s->m->blocks[id].span.from].items;
    bool a_first = false;
    for (int i = 0; i < WISH_COUNT; i++)
        a_first |= wishes[i].gain[REGISTER_A] > wishes[i].gain[REGISTER_X] &&
                   wishes[i].gain[REGISTER_A] > wishes[i].gain[REGISTER_Y];
    for (size_t i = 0; i < COUNT_OF(order); i++)
        agree_on(s, id, &state, order[(i + (a_first ? 2 : 0)) % COUNT_OF(order)]);
    bool has_phi = ir_inst(s->f, ir_block(s->f, id)->first)->op == OP_PHI;
    for (Register reg = 0; reg < REGISTER_COUNT && !has_phi; reg++)
        if (!state.holds[reg] && !state.dirty &&
            op_is_immediate(ir_inst(s->f, common_leftover(s, id, reg))->op))
            state.holds[reg] = common_leftover(s, id, reg);
    agree_on_flags(s, id, &state);
    return state;
}
