// residents.c: what stays in the registers from one round of a loop to the next. Inner loops
// choose first. A hot loop is selected with each of a few guesses, and keeps the cheapest.
#include "compiler/m6502/select/select.h"

#include <math.h>
#include <string.h>

enum { MOST_RIVALS = 6, LONGEST_TRIED = 600 };

typedef struct {
    Value value;
    float score;
    float bias; // towards X, or if negative Y
} Rival;

typedef struct {
    Selector *s;
    LoopId id;
    const Loop *loop;
    Rival rivals[MOST_RIVALS];
    Value accumulator; // the last of the loop's own phis to be computed with, or what it fills with
    bool needs_x;      // it changes an element in memory, whose index is made in the loop
    State tried[8], best, arrival;
    uint32_t tried_count;
    float best_cost;
    unsigned best_changes;
} Contest;

static bool is_own_phi(const Contest *c, Value value) {
    const Inst *inst = ir_inst(c->s->f, value);
    return inst->op == OP_PHI && inst->block == c->loop->header;
}

static void score(Contest *c, Value value, float weight, float bias) {
    const Selector *s = c->s;
    if (!is_live_after(s->m, value, s->m->blocks[c->loop->header].span.from))
        return;
    Rival *rival = c->rivals;
    for (Rival *at = c->rivals; at < c->rivals + MOST_RIVALS && rival->value != value; at++)
        rival = at->value == value || at->score < rival->score ? at : rival;
    if (rival->value != value)
        *rival = (Rival){.value = value};
    rival->score += weight;
    rival->bias += bias * weight;
}

// Returns the registers that calls in the block change.
static unsigned score_block(Contest *c, BlockId id) {
    const Function *f = c->s->f;
    float weight = ir_block(f, id)->frequency / ir_block(f, c->loop->header)->frequency;
    unsigned called = 0;
    // An inner loop has made its own choice, which costs one load each time that it starts.
    if (ir_block(f, id)->loop != c->id && weight > 1)
        weight = 1;
    FOR_EACH_INSTRUCTION (value, f, id) {
        const Inst *inst = ir_inst(f, value);
        if (inst->op == OP_LOAD || inst->op == OP_STORE) {
            bool is_fused = ir_inst(f, inst->next)->flags & INST_FUSED;
            c->needs_x |= is_fused &&
                          ir_loop_holds(f, c->id, ir_inst(f, inst->in[IN_INDEX])->block) &&
                          !is_own_phi(c, inst->in[IN_INDEX]);
            if (inst->op == OP_STORE && !c->accumulator && c->loop->header == c->loop->latch &&
                !ir_loop_holds(f, c->id, ir_inst(f, inst->in[0])->block))
                c->accumulator = inst->in[0];
            score(c, inst->in[IN_INDEX], weight,
                  ir_has_pointer(inst) ? -4.F
                  : is_fused           ? 2.F
                                       : 0.1F);
        } else if (machine_step(f, inst) && ir_inst(f, inst->in[0])->op == OP_PHI) {
            score(c, inst->in[0], weight, 0);
        } else if (op_is_arithmetic(inst->op) && weight > 0.7F && is_own_phi(c, inst->in[0])) {
            c->accumulator = inst->in[0];
        } else if (inst->op == OP_CALL && weight > 0.4F) {
            called |= (unsigned)inst->number;
            score(c, inst->in[REGISTER_X], weight, 4);
            score(c, inst->in[REGISTER_Y], weight, -4);
        }
    }
    return called;
}

static Rival take_best(Contest *c) {
    Rival *best = c->rivals;
    for (Rival *at = c->rivals; at < c->rivals + MOST_RIVALS; at++)
        best = at->score > best->score ? at : best;
    Rival taken = *best;
    *best = (Rival){0};
    return taken.score > 0.3F ? taken : (Rival){0};
}

static State with_indexes(const Contest *c, Value x, Value y) {
    return (State){{0, x, y},
                   .dirty =
                       (uint8_t)(is_own_phi(c, x) << REGISTER_X | is_own_phi(c, y) << REGISTER_Y)};
}

// The entry state that the back edge would reach with no code of its own.
static State arrival(const Contest *c) {
    const Selector *s = c->s;
    State end = state_on_edge(s, ir_edge(s->f, c->loop->header, 1)), state = {.carry = end.carry};
    for (Register reg = REGISTER_COUNT; reg--;) {
        Value value = value_after_edge(s, c->loop->header, 1, end.holds[reg]);
        if (!value && is_immediate(s, end.holds[reg]))
            value = s->roots[end.holds[reg]];
        if (!value || value == state.holds[REGISTER_X] || value == state.holds[REGISTER_Y])
            continue;
        state.holds[reg] = value;
        bool is_clean = !(end.dirty >> reg & 1) && home_of(s, end.holds[reg]) == home_of(s, value);
        state.dirty |= (unsigned)(is_own_phi(c, value) && !is_clean) << reg;
        if (end.flags == s->roots[end.holds[reg]] &&
            ir_inst(s->f, ir_block(s->f, c->loop->header)->last)->in[0] == value)
            state.flags = s->roots[value];
    }
    return state;
}

static void try_entry(Contest *c, State entry) {
    Selector *s = c->s;
    for (uint32_t i = 0; i < c->tried_count; i++)
        if (memcmp(&c->tried[i], &entry, offsetof(State, cost)) == 0)
            return;
    c->tried[c->tried_count++] = entry;
    s->loops[c->id].entry = s->entries[c->loop->header] = entry;
    s->changes = 0;
    int setup = (entry.carry != CARRY_UNKNOWN) * TRANSFER_COST;
    for (Register reg = 0; reg < REGISTER_COUNT; reg++)
        setup += entry.holds[reg] && !(entry.dirty >> reg & 1) ? TRANSFER_COST : 0;
    float cost = (float)setup * ir_block(s->f, ir_edge(s->f, c->loop->header, 0).from)->frequency;
    find_wishes(s, c->loop->header, c->loop->latch);
    cost += select_blocks(s, c->loop->header, c->loop->latch,
                          c->tried_count == 1 ? INFINITY : c->best_cost);
    if (c->tried_count == 1 || cost < c->best_cost) {
        c->best = entry;
        c->best_cost = cost;
        c->best_changes = s->changes;
        c->arrival = arrival(c);
    }
}

void choose_residents(Selector *s, LoopId id) {
    Contest c = {s, id, .loop = &s->f->loops.items[id]};
    const Loop *loop = c.loop;
    uint32_t length = s->m->blocks[loop->latch].span.to - s->m->blocks[loop->header].span.from;
    s->loops[id] = (LoopChoice){.changes = ALL_REGISTERS};
    // Around a nest, a choice matters less, and each trial selects all of the nest again.
    if (s->m->goal == GOAL_PLAIN || length > LONGEST_TRIED / (loop->height * loop->height + 1))
        return;
    bool is_innermost =
        id + 1 == s->f->loops.count || s->f->loops.items[id + 1].header > loop->latch;
    if (!is_innermost && loop->effort < EFFORT_FULL)
        return;
    unsigned called = 0;
    for (BlockId block = loop->header; block <= loop->latch; block++)
        if (ir_loop_holds(s->f, id, block))
            called |= score_block(&c, block);
    Rival first = take_best(&c), second = take_best(&c);
    bool first_in_y = first.bias < second.bias - (second.value ? 0 : 0.01F);
    Value x = first_in_y ? second.value : first.value, y = first_in_y ? first.value : second.value;
    if (loop->effort == EFFORT_LITTLE) {
        s->loops[id].entry = with_indexes(&c, called >> REGISTER_X & 1 || first_in_y ? 0 : x,
                                          called >> REGISTER_Y & 1 || !first_in_y ? 0 : y);
        return;
    }
    try_entry(&c, with_indexes(&c, x, y));
    // A trial of an outer loop selects its inner ones again, so it gets fewer. So does a loop
    // whose calls leave no index register alone.
    bool tries_all =
        loop->effort == EFFORT_FULL && is_innermost && (called & ANY_INDEX) != ANY_INDEX;
    if (tries_all) {
        try_entry(&c, with_indexes(&c, first.value, 0));
        if (second.value || c.needs_x)
            try_entry(&c, with_indexes(&c, y, x));
    }
    if (loop->effort == EFFORT_FULL)
        try_entry(&c, with_indexes(&c, 0, 0));
    if (tries_all && c.accumulator && c.accumulator != c.best.holds[REGISTER_X] &&
        c.accumulator != c.best.holds[REGISTER_Y]) {
        State entry = c.best;
        entry.holds[REGISTER_A] = c.accumulator;
        entry.dirty |= (unsigned)is_own_phi(&c, c.accumulator) << REGISTER_A;
        try_entry(&c, entry);
    }
    try_entry(&c, c.arrival);
    s->loops[id] = (LoopChoice){c.best, c.best_changes};
}
