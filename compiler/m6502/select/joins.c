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

// Adds what an edge saves if the join has `value` in `reg`, clean or dirty, against having it only
// in its home.
static void add_edge_savings(Selector *s, BlockId block, uint32_t entry, Value value, Register reg,
                             float *gains) {
    Edge edge = ir_edge(s->f, block, entry);
    const Block *from = ir_block(s->f, edge.from);
    s->state = s->exits[edge.from];
    Value source = value_on_edge(s, block, entry, value);
    unsigned ready = source ? holders(s, source) : 0;
    int reach = ready || (source && is_immediate(s, source)) ? TRANSFER_COST : LOAD_COST;
    int to_register = ready >> reg & 1 ? 0 : reach, to_home = 0;
    if (source && (dirty_holders(&s->state, source) || home_of(s, source) != home_of(s, value)))
        to_home = LOAD_COST + (ready ? 0 : reach);
    int saving = to_home - to_register;
    // Loads on a branch's edge need a block of their own.
    if (from->next[1])
        saving -= JUMP_COST * ((to_register > 0) - (to_home > LOAD_COST));
    gains[true] += (float)saving * from->leaving[edge.side];
    gains[false] += (float)(saving - (to_home ? LOAD_COST : 0)) * from->leaving[edge.side];
}

typedef struct {
    Value value;
    Register reg;
    bool is_dirty;
    float gain;
} Offer;

typedef struct {
    Offer items[REGISTER_COUNT * (SUGGESTING_EDGES + WISH_COUNT)];
    uint32_t count;
} Offers;

static void consider(Selector *s, BlockId id, Offers *offers, Register reg, Value value) {
    const Block *block = ir_block(s->f, id);
    for (uint32_t i = 0; i < offers->count; i++)
        if (offers->items[i].value == value && offers->items[i].reg == reg)
            return;
    if (!value)
        return;
    float gains[2];
    for (unsigned is_dirty = 0; is_dirty < 2; is_dirty++) {
        State alone = {.dirty = (uint8_t)(is_dirty << reg)};
        alone.holds[reg] = value;
        gains[is_dirty] =
            (float)(state_worth(s, &alone, s->m->blocks[id].span.from) + 1) * block->frequency;
    }
    for (uint32_t i = 0; i < block->edge_count; i++)
        add_edge_savings(s, id, i, value, reg, gains);
    bool is_dirty = gains[true] > gains[false];
    offers->items[offers->count++] = (Offer){value, reg, is_dirty, gains[is_dirty]};
}

static void gather_offers(Selector *s, BlockId id, Offers *offers, Register reg) {
    for (uint32_t i = 0; i < ir_block(s->f, id)->edge_count && i < SUGGESTING_EDGES; i++) {
        Value held = s->exits[ir_edge(s->f, id, i).from].holds[reg];
        consider(s, id, offers, reg, value_after_edge(s, id, i, held));
    }
    const Wish *wishes = s->wishes[s->m->blocks[id].span.from].items;
    for (int i = 0; i < WISH_COUNT; i++) {
        const Inst *inst = ir_inst(s->f, wishes[i].root);
        if (wishes[i].gain[reg] >= TRANSFER_COST && inst->op == OP_PHI && inst->block == id &&
            inst->flags & INST_LIVE)
            consider(s, id, offers, reg, wishes[i].root);
    }
}

// Takes the best offer for a free register and a value that has none yet.
static bool accept_offer(const Offers *offers, State *state) {
    const Offer *best = NULL;
    for (const Offer *offer = offers->items; offer < offers->items + offers->count; offer++)
        if (offer->gain > (best ? best->gain : 0) && !state->holds[offer->reg] &&
            offer->value != state->holds[0] && offer->value != state->holds[1] &&
            offer->value != state->holds[2])
            best = offer;
    if (best) {
        state->holds[best->reg] = best->value;
        state->dirty |= (unsigned)best->is_dirty << best->reg;
    }
    return best;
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
        Value value = target->leftovers >> reg & 1 ? 0 : target->holds[reg];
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

// Adds what the flags and the free registers hold on every edge anyway. Even a value that is no
// longer needed may save a load.
static void add_leftovers(Selector *s, BlockId id, State *state) {
    uint32_t steps = s->steps.count;
    unsigned flagged = ALL_REGISTERS;
    Carry carry = CARRY_UNKNOWN;
    Value common[REGISTER_COUNT] = {0};
    s->entries[id] = *state;
    bool may_agree = true;
    for (uint32_t i = 0; i < ir_block(s->f, id)->edge_count && may_agree; i++) {
        cross_edge(s, ir_edge(s->f, id, i));
        carry = i && carry != s->state.carry ? CARRY_UNKNOWN : s->state.carry;
        for (Register reg = 0; reg < REGISTER_COUNT; reg++) {
            Value source = value_on_edge(s, id, i, state->holds[reg]);
            if (!source || s->state.flags != s->roots[source])
                flagged &= ~(1U << reg);
            Value left = state->holds[reg] ? 0 : s->roots[s->state.holds[reg]];
            common[reg] = i && common[reg] != left ? 0 : left;
        }
        may_agree = flagged || carry || common[0] || common[1] || common[2];
    }
    s->steps.count = steps;
    state->carry = (uint8_t)carry;
    state->flags = flagged ? s->roots[state->holds[__builtin_ctz(flagged)]] : 0;
    for (Register reg = 0; reg < REGISTER_COUNT; reg++) {
        state->holds[reg] |= common[reg];
        state->leftovers |= (common[reg] != 0) << reg;
    }
}

State choose_join(Selector *s, BlockId id) {
    State state = {0};
    if (s->m->goal == GOAL_PLAIN)
        return state;
    Offers offers;
    offers.count = 0;
    for (Register reg = 0; reg < REGISTER_COUNT; reg++)
        gather_offers(s, id, &offers, reg);
    while (accept_offer(&offers, &state)) {
    }
    add_leftovers(s, id, &state);
    return state;
}
