// wishes.c: the look ahead. One backward sweep notes, for each position, the few values that it
// would pay to have in each register.
#include "compiler/m6502/select/select.h"

enum { A = REGISTER_A, X = REGISTER_X, Y = REGISTER_Y, MOST_GAIN = 100 };
enum { NEARLY = LOAD_COST - TRANSFER_COST }; // for a value that is one transfer away

int wish_for(const Selector *s, uint32_t position, Value value, Register reg) {
    const Wish *wishes = s->wishes[position].items;
    Value root = ir_root(s->f, value);
    for (int i = 0; root && i < WISH_COUNT; i++)
        if (wishes[i].root == root)
            return wishes[i].gain[reg];
    return 0;
}

int state_worth(const Selector *s, const State *state, uint32_t position) {
    int worth = state->carry != CARRY_UNKNOWN ? 2 + (state->carry == CARRY_CLEAR) : 0;
    int gains[REGISTER_COUNT];
    for (Register reg = 0; reg < REGISTER_COUNT; reg++) {
        Value value = state->holds[reg];
        int gain = gains[reg] = wish_for(s, position, value, reg);
        Register twin = reg;
        for (Register other = 0; other < reg; other++)
            twin = state->holds[other] == value ? other : twin;
        if (twin != reg) {
            worth += gain > gains[twin] ? gain - gains[twin] / 2 : gain / 2;
            continue;
        }
        worth += gain;
        // The more it is wanted in a register, the less likely it is ever to be stored.
        int spared = ir_inst(s->f, value)->cell ? gain / 3 : gain;
        if (state->dirty >> reg & 1 && spared < LOAD_COST)
            worth -= LOAD_COST - 1 - spared;
    }
    return worth;
}

static int total(const Wish *wish) {
    return wish->gain[A] + wish->gain[X] + wish->gain[Y];
}

static void add(const Selector *s, Wishes *wishes, Value value, int a, int x, int y) {
    if (!value || is_immediate(s, value) || a + x + y == 0)
        return;
    Value root = ir_root(s->f, value);
    Wish *wish = wishes->items;
    for (Wish *at = wishes->items; at < wishes->items + WISH_COUNT && wish->root != root; at++)
        wish = at->root == root || total(at) < total(wish) ? at : wish;
    if (wish->root != root)
        *wish = (Wish){.root = root};
    const int gains[] = {a, x, y};
    for (Register reg = 0; reg < REGISTER_COUNT; reg++) {
        int gain = wish->gain[reg] + gains[reg];
        wish->gain[reg] = (uint8_t)(gain < MOST_GAIN ? gain : MOST_GAIN);
    }
}

static void add_for(const Selector *s, Wishes *wishes, Value value, Register reg, int gain) {
    add(s, wishes, value, reg == REGISTER_A ? gain : NEARLY, reg == REGISTER_X ? gain : 0,
        reg == REGISTER_Y ? gain : 0);
}

static void lose(Wishes *wishes, unsigned mask) {
    for (int i = 0; i < WISH_COUNT; i++)
        for (Register reg = 0; reg < REGISTER_COUNT; reg++)
            wishes->items[i].gain[reg] *= !(mask >> reg & 1);
}

// What was wished for the instruction's own value.
static Wish take(const Selector *s, Wishes *wishes, Value value) {
    for (int i = 0; i < WISH_COUNT; i++) {
        Wish wish = wishes->items[i];
        if (wish.root != ir_root(s->f, value))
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
        if (wish->root == ir_root(s->f, index))
            continue;
        wish->gain[X] = (uint8_t)(wish->gain[X] * 7 / 8);
        wish->gain[Y] = (uint8_t)(!ir_has_pointer(access) ? wish->gain[Y] * 7 / 8 : 0);
    }
    add(s, wishes, index, 0, !ir_has_pointer(access) ? LOAD_COST + 1 : 0,
        needs_x ? NEARLY : LOAD_COST);
}

static void use_operands(const Selector *s, Wishes *wishes, const Inst *inst, bool needs_a) {
    int operands = inst->op == OP_STORE ? 1 : 2;
    for (int i = 0; i < operands; i++) {
        if (is_folded(s->f, inst->in[i]) && ir_root(s->f, inst->in[i]) == inst->in[i])
            continue;
        bool is_reversed = i == 1 && (inst->op == OP_SUB || inst->op > OP_EQUAL);
        int in_a = is_reversed ? NEARLY : LOAD_COST;
        int elsewhere = is_reversed ? 0 : needs_a ? NEARLY : LOAD_COST;
        add(s, wishes, inst->in[i], in_a, elsewhere, elsewhere);
    }
}

static void step_back(const Selector *s, Wishes *wishes, Value value) {
    const Inst *inst = ir_inst(s->f, value);
    Wish own = take(s, wishes, value);
    bool is_for_index = own.gain[X] > own.gain[A] || own.gain[Y] > own.gain[A];
    if (inst->op == OP_CALL || inst->op == OP_ASM || inst->op == OP_RETURN) {
        lose(wishes,
             inst->op == OP_ASM ? s->m->written[inst->number].changes : (unsigned)inst->number);
        for (Register reg = 0; reg < REGISTER_COUNT; reg++)
            lose(wishes, inst->in[reg] ? 1U << reg : 0);
        for (Register reg = 0; reg < REGISTER_COUNT; reg++)
            add_for(s, wishes, inst->in[reg], reg, LOAD_COST);
    } else if (inst->op == OP_LOAD) {
        if (!is_for_index && !is_folded(s->f, value) && inst->root == value)
            lose(wishes, 1 << A);
        use_index(s, wishes, inst, ir_inst(s->f, inst->next)->flags & INST_FUSED);
    } else if (machine_step(s->f, inst) && !(inst->flags & (INST_GIVES_CARRY | INST_FUSED))) {
        add(s, wishes, inst->in[0], NEARLY, own.gain[X] + LOAD_COST, own.gain[Y] + LOAD_COST);
    } else if (inst->op >= OP_COPY && inst->op != OP_SYNC && inst->op != OP_CLOBBER) {
        bool changes_a = (op_is_arithmetic(inst->op) && !(inst->flags & INST_FUSED)) ||
                         (inst->op > OP_RETURN && inst->carry && inst->in[0]);
        bool needs_a = changes_a || (inst->op == OP_STORE && inst->in[IN_INDEX]);
        Wishes after = *wishes;
        Wish operand = take(s, &after, inst->in[0]);
        if (needs_a)
            lose(wishes, 1 << A);
        if (needs_a && !changes_a)
            add(s, wishes, inst->in[0], operand.gain[A], 0, 0);
        use_operands(s, wishes, inst, needs_a);
        if (inst->op == OP_STORE && !(ir_inst(s->f, inst->in[0])->flags & INST_FUSED))
            use_index(s, wishes, inst, false);
    }
}

static void add_successor(const Selector *s, Wishes *wishes, BlockId id, int side) {
    const Block *block = ir_block(s->f, id);
    BlockId next = block->next[side];
    int share = (int)(16 * block->leaving[side] / block->frequency + 0.5F);
    LoopId loop = ir_block(s->f, next)->loop;
    if (s->f->loops.items[loop].header == next) {
        const State *entry = &s->loops[loop].entry;
        for (Register reg = 0; reg < REGISTER_COUNT; reg++)
            add_for(s, wishes, value_on_edge(s, next, block->entry[side], entry->holds[reg]), reg,
                    (entry->dirty >> reg & 1 ? 2 : 1) * LOAD_COST * share / 16);
        return;
    }
    const Wish *wish = s->wishes[s->m->blocks[next].span.from].items;
    for (int i = 0; i < WISH_COUNT; i++)
        add(s, wishes, value_on_edge(s, next, block->entry[side], wish[i].root),
            wish[i].gain[A] * share / 16, wish[i].gain[X] * share / 16,
            wish[i].gain[Y] * share / 16);
}

void find_wishes(Selector *s, BlockId first, BlockId last) {
    const Function *f = s->f;
    for (BlockId id = last; id >= first; id--) {
        const Block *block = ir_block(f, id);
        Wishes wishes = {0};
        for (int side = 0; side < 2 && block->next[side]; side++)
            if (block->next[side] <= last)
                add_successor(s, &wishes, id, side);
        for (Value value = block->last; ir_inst(f, value)->op > OP_PARAMETER;
             value = ir_inst(f, value)->previous) {
            if (!is_folded(f, value))
                s->wishes[s->m->values[value].position] = wishes;
            step_back(s, &wishes, value);
        }
        s->wishes[s->m->blocks[id].span.from] = wishes;
    }
}
