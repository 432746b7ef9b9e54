// search.c: the beam search through each block, and the walk over the blocks.
#include "compiler/m6502/opcodes.h"
#include "compiler/m6502/select/select.h"

#include <string.h>

enum { WIDEST = 5 };

// The best states so far, best first.
typedef struct {
    State states[WIDEST];
    int ranks[WIDEST];
    uint32_t count, width;
} Beam;

// A state this far behind the best is not worth following.
static int hopeless(const Beam *beam) {
    return beam->ranks[0] + (beam->width == WIDEST ? 2 * LOAD_COST : LOAD_COST + 4);
}

static bool offer(Beam *beam, const State *state, int rank) {
    uint32_t at = 0;
    if (beam->count && rank > hopeless(beam))
        return false;
    while (at < beam->count && memcmp(&beam->states[at], state, offsetof(State, cost)) != 0)
        at++;
    if (at == beam->width)
        at--;
    if (at < beam->count && beam->ranks[at] <= rank)
        return false;
    beam->count += at == beam->count;
    for (; at && beam->ranks[at - 1] > rank; at--) {
        beam->states[at] = beam->states[at - 1];
        beam->ranks[at] = beam->ranks[at - 1];
    }
    beam->states[at] = *state;
    beam->ranks[at] = rank;
    return true;
}

static inline void drop_dead_values(const Selector *s, State *state, uint32_t position) {
    for (unsigned dirty = state->dirty; dirty; dirty &= dirty - 1)
        if (!is_live_after(s->m, state->holds[__builtin_ctz(dirty)], position))
            state->dirty &= (uint8_t) ~(dirty & -dirty);
}

// Moves on to the next way through the rule, like an odometer.
static bool next_choices(Selector *s) {
    for (uint32_t at = s->choice_count; at--;) {
        if (++s->choices[at] < s->options[at])
            return true;
        s->choices[at] = 0;
    }
    return false;
}

static void expand(Selector *s, const State *from, bool is_alone, Beam *beam) {
    const Inst *inst = ir_inst(s->f, s->value);
    do {
        uint32_t steps = s->steps.count;
        s->state = *from;
        s->locked = 0;
        s->choice_count = 0;
        apply_rule(s, inst);
        drop_dead_values(s, &s->state, s->position);
        bool has_rivals = !is_alone || s->choice_count;
        if (!offer(beam, &s->state,
                   has_rivals ? s->state.cost - state_worth(s, &s->state, s->position) : 0))
            s->steps.count = steps;
    } while (next_choices(s));
}

static State search_block(Selector *s, BlockId id) {
    const Function *f = s->f;
    static const uint8_t widths[] = {
        [EFFORT_LITTLE] = 2, [EFFORT_SOME] = 3, [EFFORT_FULL] = WIDEST};
    uint32_t width = widths[f->loops.items[ir_block(f, id)->loop].effort];
    Beam beams[2], *now = beams, *next = beams + 1;
    now->states[0] = s->entries[id];
    now->states[0].leftovers = 0;
    now->count = 1;
    FOR_EACH_INSTRUCTION (value, f, id) {
        const Inst *inst = ir_inst(f, value);
        if (inst->op <= OP_PARAMETER || inst->op == OP_FETCH || inst->op == OP_CLOBBER ||
            inst->flags & INST_FOLDED)
            continue;
        s->value = value;
        s->position = s->m->values[value].position;
        s->origin = inst->origin;
        next->count = 0;
        next->width = width;
        while (now->count > 1 && now->ranks[now->count - 1] > hopeless(now))
            now->count--;
        for (uint32_t i = 0; i < now->count; i++)
            expand(s, &now->states[i], now->count == 1, next);
        Beam *done = now;
        now = next;
        next = done;
    }
    return now->states[0];
}

static Instruction instruction_of(const Step *step) {
    return (Instruction){step->made.mnemonic,
                         step->made.mode,
                         step->made.base,
                         .target = step->made.target,
                         .offset = step->made.offset,
                         .origin = step->origin};
}

// Notes the registers that the steps up to `last` change. If `out` is given, copies them there.
static void collect(Selector *s, uint32_t last, Instructions *out) {
    uint32_t count = 0;
    for (uint32_t at = last; at; at = s->steps.items[at].previous, count++)
        s->changes |=
            mnemonic_writes(s->steps.items[at].made.mnemonic, s->steps.items[at].made.mode);
    if (!out || !count)
        return;
    Instruction *items = arena_take(s->m->arena, sizeof *items * count);
    *out = (Instructions){items, count};
    for (uint32_t at = last; at; at = s->steps.items[at].previous)
        items[--count] = instruction_of(&s->steps.items[at]);
}

// Whether the edge's steps only put values into their own homes.
static bool only_flushes(const Selector *s, const State *before) {
    for (uint32_t at = s->state.last; at; at = s->steps.items[at].previous) {
        const Operand *step = &s->steps.items[at].made;
        if (step->mnemonic < M_STA || step->mnemonic > M_STY ||
            !(before->dirty >> (step->mnemonic - M_STA) & 1) ||
            home_of(s, before->holds[step->mnemonic - M_STA]) != step->target)
            return false;
    }
    return true;
}

static float select_edge(Selector *s, Edge edge, bool is_final) {
    const Block *from = ir_block(s->f, edge.from);
    BlockInfo *info = &s->m->blocks[edge.from];
    s->steps.count = 1;
    cross_edge(s, edge);
    collect(s, s->state.last, is_final ? &info->edges[edge.side] : NULL);
    // A few wasted stores on the other path cost less than a jump on this one.
    bool is_early = !from->next[1] || !s->state.last ||
                    (only_flushes(s, &s->exits[edge.from]) &&
                     from->leaving[edge.side] > 0.3F * from->frequency);
    info->is_early[edge.side] = is_early;
    if (is_early && from->next[1] && from->next[edge.side] <= edge.from)
        s->exits[edge.from].dirty &= s->state.dirty;
    int cost = s->state.cost + (is_early ? 0 : JUMP_COST);
    return (float)cost * from->leaving[edge.side];
}

// The loop's residents, and whatever else is in a register that the loop leaves alone.
static State enter_loop(const Selector *s, BlockId header) {
    const LoopChoice *loop = &s->loops[ir_block(s->f, header)->loop];
    const State *before = &s->exits[ir_edge(s->f, header, 0).from];
    State state = loop->entry;
    for (Register reg = 0; reg < REGISTER_COUNT; reg++)
        if (!state.holds[reg] && !(loop->changes >> reg & 1) &&
            is_live_after(s->m, before->holds[reg], s->m->blocks[header].span.from))
            state.holds[reg] = before->holds[reg];
    return state;
}

static float enter_block(Selector *s, BlockId id, bool is_final) {
    const Block *block = ir_block(s->f, id);
    bool is_header = s->f->loops.items[block->loop].header == id;
    if (block->edge_count == 1 && ir_inst(s->f, block->first)->op != OP_PHI) {
        s->entries[id] = state_on_edge(s, ir_edge(s->f, id, 0));
        drop_dead_values(s, &s->entries[id], s->m->blocks[id].span.from);
        return 0;
    }
    s->entries[id] = is_header ? enter_loop(s, id) : choose_join(s, id);
    float cost = 0;
    for (uint32_t i = 0; i < (is_header ? 1 : block->edge_count); i++)
        cost += select_edge(s, ir_edge(s->f, id, i), is_final);
    return cost;
}

float select_blocks(Selector *s, BlockId first, BlockId last, float to_beat) {
    bool is_final = to_beat == 0;
    const Function *f = s->f;
    LoopId within = is_final ? 0 : ir_block(f, first)->loop;
    float cost = 0;
    for (BlockId id = first; id <= last && (is_final || cost < to_beat); id++) {
        const Block *block = ir_block(f, id);
        if (!ir_loop_holds(f, within, id))
            continue;
        if (id != first)
            cost += enter_block(s, id, is_final);
        s->steps.count = 1;
        s->exits[id] = search_block(s, id);
        collect(s, s->exits[id].last, is_final ? &s->m->blocks[id].code : NULL);
        s->m->blocks[id].branch = s->exits[id].branch;
        cost += (float)s->exits[id].cost * block->frequency;
        for (uint32_t side = 0; side < 2; side++)
            if (block->next[side] && block->next[side] <= id)
                cost += select_edge(s, (Edge){id, side}, is_final);
    }
    return cost;
}

static void find_index_values(Machine *m) {
    const Function *f = m->f;
    for (BlockId block = f->blocks.count - 1; block; block--) {
        for (Value value = ir_block(f, block)->last; value; value = ir_inst(f, value)->previous) {
            const Inst *inst = ir_inst(f, value);
            if (inst->op == OP_LOAD || inst->op == OP_STORE)
                m->values[inst->in[IN_INDEX]].suits_index = true;
            for (Register reg = REGISTER_X;
                 (inst->op == OP_CALL || inst->op == OP_RETURN) && reg <= REGISTER_Y; reg++)
                m->values[inst->in[reg]].suits_index = true;
            if (is_index_step(m, value))
                m->values[inst->in[0]].suits_index = true;
            m->values[inst->root].suits_index |= m->values[value].suits_index;
            for (uint32_t i = 0; inst->op == OP_PHI && i < ir_block(f, block)->edge_count; i++)
                m->values[*ir_argument(f, value, i)].suits_index |= m->values[value].suits_index;
        }
    }
}

static bool returns_flags(const Selector *s) {
    for (BlockId id = s->f->blocks.count - 1; id; id--) {
        const Inst *last = ir_inst(s->f, ir_block(s->f, id)->last);
        if (last->op == OP_RETURN)
            return last->in[0] && s->exits[id].flags == s->roots[last->in[0]];
    }
    return false;
}

void machine_select(Machine *m) {
    const Function *f = m->f;
    Selector s = {
        .m = m,
        .f = f,
        .steps = {arena_take(m->arena, sizeof(Step) * 128), 1, 128},
        .cycle_cost = m->goal == GOAL_SIZE ? 1 : 7,
        .byte_cost = m->goal == GOAL_SIZE ? 11 : 2,
        .wishes = ARENA_ARRAY(m->arena, Wishes, m->position_count),
        .entries = ARENA_ARRAY(m->arena, State, f->blocks.count),
        .exits = ARENA_ARRAY(m->arena, State, f->blocks.count),
        .loops = ARENA_ARRAY(m->arena, LoopChoice, f->loops.count),
    };
    Value *roots = arena_take(m->arena, sizeof *roots * f->insts.count);
    for (Value value = 0; value < f->insts.count; value++)
        roots[value] = ir_root(f, value);
    s.roots = roots;
    find_index_values(m);
    for (LoopId loop = f->loops.count - 1; loop; loop--)
        if (f->loops.items[loop].latch)
            choose_residents(&s, loop);
    State *entry = &s.entries[1];
    FOR_EACH_INSTRUCTION (value, f, 1) {
        const Inst *inst = ir_inst(f, value);
        Register reg =
            inst->op == OP_PARAMETER ? f->parameters.items[inst->number].place : NO_REGISTER;
        if (reg < REGISTER_COUNT) {
            entry->holds[reg] = value;
            entry->dirty |= 1U << reg;
        }
    }
    drop_dead_values(&s, entry, m->blocks[1].span.from);
    s.changes = 0;
    find_wishes(&s, 1, f->blocks.count - 1);
    select_blocks(&s, 1, f->blocks.count - 1, 0);
    m->changes = s.changes | (returns_flags(&s) ? RETURNS_FLAGS : 0);
}
