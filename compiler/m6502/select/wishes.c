// wishes.c: the look ahead. One backward sweep notes, for each position, the few values that it
// would pay to have in each register.
#include "compiler/m6502/select/select.h"

enum { A = REGISTER_A, X = REGISTER_X, Y = REGISTER_Y, MOST_GAIN = 100 };
enum { NEARLY = LOAD_COST - TRANSFER_COST }; // for a value that is one transfer away

static inline const Wish *find_wish(const Wishes *wishes, Value root) {
    static const Wish none = {.outlives = true};
    if (!root)
        return &none;
#pragma GCC unroll 4
    for (int i = 0; i < WISH_COUNT; i++)
        if (wishes->items[i].root == root)
            return &wishes->items[i];
    return &none;
}

int wish_for(const Selector *s, uint32_t position, Value value, Register reg) {
    return find_wish(&s->wishes[position], s->roots[value])->gain[reg];
}

int state_worth(const Selector *s, const State *state, uint32_t position) {
    int worth = state->carry != CARRY_UNKNOWN ? 2 + (state->carry == CARRY_CLEAR) : 0;
#pragma GCC unroll 3
    for (Register reg = 0; reg < REGISTER_COUNT; reg++) {
        Value value = state->holds[reg];
        if (!value)
            continue;
        const Wish *wish = find_wish(&s->wishes[position], s->roots[value]);
        int gain = wish->gain[reg];
        Register twin = value == state->holds[A]   ? REGISTER_A
                        : value == state->holds[X] ? REGISTER_X
                                                   : reg;
        if (twin != reg) {
            worth += gain > wish->gain[twin] ? gain - wish->gain[twin] / 2 : gain / 2;
            continue;
        }
        // The more it is wanted in a register, the less likely it is ever to be stored.
        int spared = wish->outlives ? gain / 8 : gain;
        worth += gain;
        if (state->dirty >> reg & 1 && spared < LOAD_COST)
            worth -= LOAD_COST - 1 - spared;
    }
    return worth;
}

static int total(const Wish *wish) {
    return wish->gain[A] + wish->gain[X] + wish->gain[Y];
}

static Wish *weakest(Wishes *wishes) {
    Wish *wish = wishes->items;
    int least = total(wish);
    for (Wish *at = wish + 1; least && at < wishes->items + WISH_COUNT; at++) {
        if (total(at) < least) {
            least = total(at);
            wish = at;
        }
    }
    return wish;
}

static void raise_gain(Wish *wish, Register reg, int by) {
    int gain = wish->gain[reg] + by;
    wish->gain[reg] = (uint8_t)(gain < MOST_GAIN ? gain : MOST_GAIN);
}

// Reads the selector's position, which is that of the use.
static Wish *add(const Selector *s, Wishes *wishes, Value value, int a, int x, int y) {
    if (!value || is_immediate(s, value) || a + x + y == 0)
        return NULL;
    Value root = s->roots[value];
    Wish *wish = (Wish *)find_wish(wishes, root);
    if (!wish->root) {
        wish = weakest(wishes);
        *wish = (Wish){root, .outlives = is_live_after(s->m, value, s->position)};
    }
    raise_gain(wish, REGISTER_A, a);
    raise_gain(wish, REGISTER_X, x);
    raise_gain(wish, REGISTER_Y, y);
    return wish;
}

static void add_for(const Selector *s, Wishes *wishes, Value value, Register reg, int gain) {
    add(s, wishes, value, reg == REGISTER_A ? gain : NEARLY, reg == REGISTER_X ? gain : 0,
        reg == REGISTER_Y ? gain : 0);
}

static void lose(Wishes *wishes, unsigned mask) {
    for (Wish *wish = wishes->items; mask && wish < wishes->items + WISH_COUNT; wish++) {
        if (!wish->root)
            continue;
        for (unsigned rest = mask; rest; rest &= rest - 1)
            wish->gain[__builtin_ctz(rest)] = 0;
        wish->root = total(wish) ? wish->root : 0;
    }
}

// What was wished for the instruction's own value.
static Wish take(const Selector *s, Wishes *wishes, Value value) {
    for (int i = 0; i < WISH_COUNT; i++) {
        Wish wish = wishes->items[i];
        if (wish.root != s->roots[value])
            continue;
        if (wish.root == value)
            wishes->items[i] = (Wish){0};
        return wish;
    }
    return (Wish){0};
}

static void use_index(const Selector *s, Wishes *wishes, const Inst *access, bool needs_x) {
    Value index = access->in[IN_INDEX];
    if (!index)
        return;
    for (Wish *wish = wishes->items; wish < wishes->items + WISH_COUNT; wish++) {
        if (wish->root == s->roots[index])
            continue;
        wish->gain[X] = (uint8_t)(wish->gain[X] * 7 / 8);
        wish->gain[Y] = (uint8_t)(!ir_has_pointer(access) ? wish->gain[Y] * 7 / 8 : 0);
    }
    add(s, wishes, index, 0, !ir_has_pointer(access) ? LOAD_COST + 1 : 0,
        needs_x ? NEARLY : LOAD_COST);
}

// The last instruction before a test that leaves the flags describing its value.
static Value flag_setter(const Function *f, const Inst *test) {
    Value value = test->previous;
    while (ir_inst(f, value)->op == OP_STORE || ir_inst(f, value)->op == OP_COPY ||
           is_folded(f, value))
        value = ir_inst(f, value)->previous;
    return op_is_arithmetic(ir_inst(f, value)->op) ? value : 0;
}

static void use_operands(const Selector *s, Wishes *wishes, const Inst *inst, bool needs_a) {
    int operands = inst->op == OP_STORE ? 1 : 2;
    if (is_flag_test(s->f, inst) && s->roots[inst->in[0]] == s->roots[flag_setter(s->f, inst)])
        return;
    for (int i = 0; i < operands; i++) {
        if (is_folded(s->f, inst->in[i]) && s->roots[inst->in[i]] == inst->in[i])
            continue;
        bool is_reversed = i == 1 && (inst->op == OP_SUB || inst->op > OP_EQUAL);
        int in_a = is_reversed ? NEARLY : LOAD_COST;
        int elsewhere = is_reversed ? 0 : needs_a ? NEARLY : LOAD_COST;
        add(s, wishes, inst->in[i], in_a, elsewhere, elsewhere);
    }
}

static bool is_done_in_memory(const Function *f, const Inst *inst) {
    return (inst->op == OP_STORE ? ir_inst(f, inst->in[0]) : inst)->flags & INST_FUSED;
}

static void step_back(const Selector *s, Wishes *wishes, Value value) {
    const Inst *inst = ir_inst(s->f, value);
    Wish own = take(s, wishes, value);
    bool is_for_index = own.gain[X] > own.gain[A] || own.gain[Y] > own.gain[A];
    if (inst->op == OP_CALL || inst->op == OP_ASM || inst->op == OP_RETURN) {
        lose(wishes, machine_changes(s->m, inst));
        for (Register reg = 0; reg < REGISTER_COUNT; reg++)
            lose(wishes, inst->in[reg] ? 1U << reg : 0);
        for (Register reg = 0; reg < REGISTER_COUNT; reg++)
            add_for(s, wishes, inst->in[reg], reg, LOAD_COST);
    } else if (inst->op == OP_LOAD) {
        if (!is_for_index && !is_folded(s->f, value) && inst->root == value)
            lose(wishes, 1 << A);
        use_index(s, wishes, inst, ir_inst(s->f, inst->next)->flags & INST_FUSED);
    } else if (is_index_step(s->m, value) && !(inst->flags & (INST_GIVES_CARRY | INST_FUSED))) {
        add(s, wishes, inst->in[0], NEARLY, own.gain[X] + LOAD_COST, own.gain[Y] + LOAD_COST);
    } else if (inst->op >= OP_COPY && inst->op != OP_SYNC && inst->op != OP_CLOBBER &&
               !is_done_in_memory(s->f, inst)) {
        bool changes_a =
            op_is_arithmetic(inst->op) || (inst->op > OP_RETURN && inst->carry && inst->in[0]);
        bool needs_a = changes_a || (inst->op == OP_STORE && inst->in[IN_INDEX]);
        Wishes after = *wishes;
        Wish operand = take(s, &after, inst->in[0]);
        if (needs_a)
            lose(wishes, 1 << A);
        if (needs_a && !changes_a)
            add(s, wishes, inst->in[0], operand.gain[A], 0, 0);
        use_operands(s, wishes, inst, needs_a);
        if (inst->op == OP_STORE)
            use_index(s, wishes, inst, false);
    }
}

static void add_successor(const Selector *s, Wishes *wishes, BlockId id, int side) {
    const Block *block = ir_block(s->f, id);
    BlockId next = block->next[side];
    int share = (int)(16 * block->leaving[side] / block->frequency + 0.5F);
    LoopId loop = ir_block(s->f, next)->loop;
    Wishes ahead = s->wishes[s->m->blocks[next].span.from];
    if (s->f->loops.items[loop].header == next) {
        const State *entry = &s->loops[loop].entry;
        ahead = (Wishes){0};
        for (Register reg = 0; reg < REGISTER_COUNT; reg++) {
            ahead.items[reg] = (Wish){entry->holds[reg], {NEARLY}, !(entry->dirty >> reg & 1)};
            ahead.items[reg].gain[reg] = LOAD_COST + NEARLY;
        }
    }
    for (const Wish *wish = ahead.items; wish < ahead.items + WISH_COUNT; wish++) {
        if (!wish->root)
            continue;
        Value value = value_on_edge(s, next, block->entry[side], wish->root);
        bool is_new = !find_wish(wishes, s->roots[value])->root;
        Wish *added = add(s, wishes, value, wish->gain[A] * share / 16, wish->gain[X] * share / 16,
                          wish->gain[Y] * share / 16);
        if (added && (is_new || share > 8))
            added->outlives = wish->outlives;
    }
}

void find_wishes(Selector *s, BlockId first, BlockId last) {
    const Function *f = s->f;
    for (BlockId id = last; id >= first; id--) {
        const Block *block = ir_block(f, id);
        Wishes wishes = {0};
        s->position = s->m->blocks[id].span.to - 1;
        for (int side = 0; side < 2 && block->next[side]; side++)
            if (block->next[side] <= last)
                add_successor(s, &wishes, id, side);
        for (Value value = block->last; ir_inst(f, value)->op > OP_PARAMETER;
             value = ir_inst(f, value)->previous) {
            s->position = s->m->values[value].position;
            if (!is_folded(f, value))
                s->wishes[s->position] = wishes;
            step_back(s, &wishes, value);
        }
        s->wishes[s->m->blocks[id].span.from] = wishes;
    }
}
