// registers.c: the moves that rules are made of, each keeping the State true.
#include "compiler/m6502/opcodes.h"
#include "compiler/m6502/select/select.h"

#include <assert.h>

unsigned choose(Selector *s, unsigned options) {
    if (options < 2)
        return 0;
    assert(s->choice_count < MOST_CHOICES);
    s->options[s->choice_count] = (uint8_t)options;
    return s->choices[s->choice_count++];
}

Register choose_register(Selector *s, unsigned mask) {
    static const uint8_t counts[] = {0, 1, 1, 2, 1, 2, 2, 3};
    assert(mask);
    for (unsigned skipped = choose(s, counts[mask]); skipped; skipped--)
        mask &= mask - 1;
    return (Register)__builtin_ctz(mask);
}

static bool is_idle(const Selector *s, Register reg) {
    return !(s->state.dirty >> reg & 1) && !wish_for(s, s->position, s->state.holds[reg], reg);
}

Register choose_register_for(Selector *s, unsigned mask, Value value) {
    if ((mask & ANY_INDEX) == ANY_INDEX && is_idle(s, REGISTER_X) && is_idle(s, REGISTER_Y) &&
        !(holders(s, value) & ANY_INDEX)) {
        bool suits_y = wish_for(s, s->position, value, REGISTER_Y) >
                       wish_for(s, s->position, value, REGISTER_X);
        mask &= ~(1U << (suits_y ? REGISTER_X : REGISTER_Y));
    }
    return choose_register(s, mask);
}

static inline int cost_of(const Selector *s, Mnemonic mnemonic, Mode mode, unsigned base) {
    // Scalars are taken to get zero page, and arrays not.
    static const uint8_t forms[] = {FORM_IMPLIED,  FORM_IMMEDIATE,  FORM_IMMEDIATE,
                                    FORM_ZERO,     FORM_ABSOLUTE_X, FORM_ABSOLUTE_Y,
                                    FORM_INDIRECT, FORM_INDIRECT_X, FORM_INDIRECT_Y};
    Form form = base == BASE_SKIP ? FORM_RELATIVE : forms[mode];
    return opcode_of(mnemonic, form).cycles * s->cycle_cost + form_sizes[form] * s->byte_cost;
}

Operand last_instruction(const Selector *s) {
    const Step *last = &s->steps.items[s->state.last];
    if (!s->state.last || (last->previous && s->steps.items[last->previous].made.base == BASE_SKIP))
        return (Operand){.mnemonic = M_LABEL};
    return last->made;
}

void take_back(Selector *s) {
    const Step *last = &s->steps.items[s->state.last];
    s->state.cost -= cost_of(s, last->made.mnemonic, last->made.mode, last->made.base);
    s->state.last = last->previous;
}

// Out of line, so that `emit` saves no registers.
__attribute__((noinline)) static void grow_and_emit(Selector *s, Mnemonic mnemonic,
                                                    Operand operand) {
    s->steps.items = arena_grow(s->m->arena, s->steps.items, &s->steps.capacity, sizeof(Step));
    emit(s, mnemonic, operand);
}

void emit(Selector *s, Mnemonic mnemonic, Operand operand) {
    if (s->steps.count == s->steps.capacity) {
        grow_and_emit(s, mnemonic, operand);
        return;
    }
    s->state.cost += cost_of(s, mnemonic, operand.mode, operand.base);
    operand.mnemonic = (uint8_t)mnemonic;
    s->steps.items[s->steps.count] = (Step){operand, s->origin, s->state.last};
    s->state.last = s->steps.count++;
}

void emit_implied(Selector *s, Mnemonic mnemonic) {
    emit(s, mnemonic, (Operand){0});
}

void emit_skip(Selector *s, Mnemonic branch) {
    emit(s, branch, (Operand){MODE_DIRECT, .base = BASE_SKIP});
}

static void set_register(Selector *s, Register reg, Value value, bool is_dirty) {
    s->state.holds[reg] = value;
    s->state.dirty = (uint8_t)((s->state.dirty & ~(1U << reg)) | (unsigned)is_dirty << reg);
    s->state.flags = s->roots[value];
}

void emit_transfer(Selector *s, Register from, Register to) {
    emit_implied(s, from == REGISTER_A ? (to == REGISTER_X ? M_TAX : M_TAY)
                                       : (from == REGISTER_X ? M_TXA : M_TYA));
    set_register(s, to, s->state.holds[from], s->state.dirty >> from & 1);
}

void emit_load(Selector *s, Register reg, Value value, Operand operand) {
    bool may_step = reg != REGISTER_A && operand.mode == MODE_LOW && !operand.base;
    int before = may_step ? ir_constant(s->f, s->state.holds[reg]) : -1;
    int step = before >= 0 ? (operand.offset - before) & 255 : 0;
    if (step == 1 || step == 255)
        emit_implied(s, (step == 1 ? M_INX : M_DEX) + (reg == REGISTER_Y));
    else
        emit(s, M_LDA + reg, operand);
    set_register(s, reg, value, false);
}

void emit_store(Selector *s, Register reg, Operand operand) {
    emit(s, M_STA + reg, operand);
}

void set_carry(Selector *s, Carry carry) {
    if (s->state.carry != carry)
        emit_implied(s, carry == CARRY_SET ? M_SEC : M_CLC);
    s->state.carry = (uint8_t)carry;
}

Operand immediate(int number) {
    return (Operand){MODE_LOW, .offset = number & 255};
}

Operand immediate_of(const Selector *s, Value value) {
    const Inst *inst = ir_inst(s->f, s->roots[value]);
    if (inst->op == OP_CONST)
        return immediate(inst->number);
    return (Operand){inst->op == OP_ADDRESS_LOW ? MODE_LOW : MODE_HIGH, BASE_OBJECT,
                     .target = inst->object, .offset = inst->number};
}

Operand home_operand(HomeId home) {
    assert(home);
    return (Operand){MODE_DIRECT, BASE_HOME, .target = home};
}

void flush(Selector *s, Value value) {
    unsigned mask = dirty_holders(&s->state, value);
    if (!mask)
        return;
    emit_store(s, (Register)__builtin_ctz(mask), home_operand(home_of(s, value)));
    s->state.dirty &= (uint8_t)~mask;
}

static void evict(Selector *s, Register reg) {
    Value value = s->state.holds[reg];
    if (dirty_holders(&s->state, value) != 1U << reg)
        return;
    unsigned free = reg == REGISTER_A ? ANY_INDEX & ~s->state.dirty & ~s->locked : 0;
    if (free && s->m->goal != GOAL_PLAIN && choose(s, 2))
        emit_transfer(s, reg, choose_register_for(s, free, value));
    else
        flush(s, value);
}

void vacate(Selector *s, Register reg) {
    if (s->state.dirty >> reg & 1 && is_live_after(s->m, s->state.holds[reg], s->position))
        evict(s, reg);
}

static void fetch_folded(Selector *s, Value value, Register reg) {
    const Inst *load = ir_inst(s->f, value);
    unsigned locked = s->locked;
    Operand operand = address_of(s, load, ANY_INDEX & ~(1U << reg) & ~locked);
    // If this was the index's last use, it need not be saved.
    if (ir_inst(s->f, s->state.holds[reg])->root == s->roots[load->in[IN_INDEX]] &&
        s->m->values[s->state.holds[reg]].uses == 1)
        vacate(s, reg);
    else
        evict(s, reg);
    emit_load(s, reg, value, operand);
    s->locked = locked;
}

void fetch(Selector *s, Value value, Register reg) {
    s->locked |= 1U << reg;
    if (holds(s, reg, value))
        return;
    unsigned from = holders(s, value) & (reg == REGISTER_A ? ANY_INDEX : 1 << REGISTER_A);
    if (from) {
        unsigned locked = s->locked;
        s->locked |= from;
        evict(s, reg);
        s->locked = locked;
        emit_transfer(s, (Register)__builtin_ctz(from), reg);
    } else if (is_folded(s->f, value)) {
        fetch_folded(s, value, reg);
    } else {
        evict(s, reg);
        Operand operand = as_operand(s, value, 0);
        emit_load(s, reg, is_immediate(s, value) ? s->roots[value] : value, operand);
    }
}

Operand address_of(Selector *s, const Inst *access, unsigned mask) {
    Value index = access->in[IN_INDEX];
    if (ir_has_pointer(access)) {
        fetch(s, index, REGISTER_Y);
        return (Operand){MODE_INDIRECT_Y, BASE_HOME,
                         .target = home_of(s, access->in[IN_POINTER_LOW])};
    }
    Operand operand = {MODE_DIRECT, BASE_OBJECT, .target = access->object,
                       .offset = access->number};
    if (!index)
        return operand;
    unsigned ready = holders(s, index) & mask;
    Register reg = ready ? (Register)__builtin_ctz(ready) : choose_register_for(s, mask, index);
    fetch(s, index, reg);
    operand.mode = reg == REGISTER_X ? MODE_X : MODE_Y;
    return operand;
}

Operand as_operand(Selector *s, Value value, unsigned index_mask) {
    if (is_immediate(s, value))
        return immediate_of(s, value);
    if (is_folded(s->f, value))
        return address_of(s, ir_inst(s->f, value), index_mask);
    flush(s, value);
    return home_operand(home_of(s, value));
}

Operand fetch_pair(Selector *s, Value first, Value second, Register reg, bool first_goes_first) {
    if (!first_goes_first && !is_folded(s->f, first)) {
        Operand operand = as_operand(s, second, ANY_INDEX);
        fetch(s, first, reg);
        return operand;
    }
    if (!is_folded(s->f, second) && !is_immediate(s, second))
        flush(s, second);
    fetch(s, first, reg);
    return as_operand(s, second, ANY_INDEX);
}

void define(Selector *s, Register reg) {
    set_register(s, reg, s->value, true);
}

void forget(Selector *s, unsigned mask) {
    for (Register reg = 0; reg < REGISTER_COUNT; reg++)
        if (mask >> reg & 1)
            s->state.holds[reg] = 0;
    s->state.dirty &= (uint8_t)~mask;
    s->state.flags = 0;
    s->state.carry = CARRY_UNKNOWN;
}
