// tests.c: the ways to set the flags for a branch, and what each of its outcomes reveals.
#include "compiler/m6502/select/select.h"

// Tests N or Z. False if the value is in a register but the flags are not its own.
static bool test_flags(Selector *s, Value value) {
    if (s->state.flags == s->roots[value])
        return true;
    unsigned ready = holders(s, value);
    if (ready & 1 << REGISTER_A || (ready && choose(s, 2)))
        return false;
    fetch(s, value, choose_register(s, 1 << REGISTER_A | (ready ? 0 : useful_registers(s, value))));
    return s->state.flags == s->roots[value];
}

// `bit` reads the sign of a byte in its home, and needs no register.
static bool test_sign_in_home(Selector *s, Value value) {
    if (s->state.flags == s->roots[value] || holders(s, value) || is_folded(s->f, value) ||
        is_immediate(s, value) || choose(s, 2))
        return false;
    emit(s, M_BIT, home_operand(home_of(s, value)));
    s->state.flags = 0;
    return true;
}

static bool was_compared(const Selector *s, const Inst *inst) {
    const Inst *earlier = ir_inst(s->f, s->state.flags);
    return earlier->op > OP_RETURN && s->roots[earlier->in[0]] == s->roots[inst->in[0]] &&
           s->roots[earlier->in[1]] == s->roots[inst->in[1]];
}

static bool was_compared_with_one(const Selector *s, Value value) {
    const Inst *earlier = ir_inst(s->f, s->state.flags);
    return earlier->op > OP_RETURN && s->roots[earlier->in[0]] == s->roots[value] &&
           ir_constant(s->f, earlier->in[1]) == 1;
}

static void compare(Selector *s, Value first, Value second) {
    const Inst *load = ir_inst(s->f, second);
    bool needs_a = is_folded(s->f, second) && load->in[IN_INDEX];
    unsigned ready = holders(s, first);
    unsigned mask = needs_a ? 1 : ready ? ready : 1 << REGISTER_A | useful_registers(s, first);
    Register reg = choose_register_for(s, mask, first);
    Operand operand = fetch_pair(s, first, second, reg, needs_a && ready);
    emit(s, M_CMP + reg, operand);
    forget(s, 0);
    if (ir_constant(s->f, second) == 0)
        s->state.carry = CARRY_SET;
}

// With b in A, b - a - 1 borrows exactly if a >= b.
static void compare_backwards(Selector *s, const Inst *inst) {
    s->locked |= 1 << REGISTER_A;
    Operand operand = as_operand(s, inst->in[0], ANY_INDEX);
    vacate(s, REGISTER_A);
    set_carry(s, CARRY_CLEAR);
    emit(s, M_SBC, operand);
    forget(s, 1 << REGISTER_A);
    s->state.branch = M_BCC;
}

// The same from any register, which keeps its value: equality is made to clear the carry.
static void compare_reversed(Selector *s, const Inst *inst) {
    compare(s, inst->in[1], inst->in[0]);
    emit_skip(s, M_BNE);
    emit_implied(s, M_CLC);
    s->state.cost -= s->cycle_cost; // it is mostly skipped
    forget(s, 0);
    s->state.branch = M_BCC;
}

static void select_plain_test(Selector *s, const Inst *inst) {
    Value a = inst->in[0], b = inst->in[1];
    bool is_equality = inst->op == OP_EQUAL;

    s->state.branch = is_equality ? M_BEQ : M_BCS;
    if (was_compared(s, inst))
        return;
    if (is_equality && ir_constant(s->f, b) == 0 && was_compared_with_one(s, a)) {
        s->state.branch = M_BCC;
        return;
    }
    if (is_flag_test(s->f, inst) &&
        ((!is_equality && test_sign_in_home(s, a)) || test_flags(s, a))) {
        s->state.branch = is_equality ? M_BEQ : M_BMI;
        return;
    }
    unsigned ready = is_immediate(s, b) ? 0 : holders(s, b);
    if (is_equality && ready && choose(s, 2)) {
        compare(s, b, a);
    } else if (!is_equality && ready & 1 << REGISTER_A && choose(s, 2)) {
        compare_backwards(s, inst);
    } else if (!is_equality && ready && !is_immediate(s, a) && choose(s, 2)) {
        compare_reversed(s, inst);
    } else {
        compare(s, a, b);
        s->state.flags = s->value;
    }
}

void select_test(Selector *s, const Inst *inst) {
    if (inst->op == OP_SUB) { // only its carry is wanted
        compare(s, inst->in[0], inst->in[1]);
    } else if (inst->op == OP_CARRY_SET) {
        s->state.branch = M_BCS;
    } else if (inst->carry || inst->op == OP_AT_LEAST_SIGNED) {
        select_sum(s, inst);
        s->state.branch = inst->op == OP_AT_LEAST ? M_BCS : M_BPL;
        if (inst->op == OP_AT_LEAST_SIGNED) {
            emit_skip(s, M_BVC);
            emit(s, M_EOR, immediate(128));
        }
        forget(s, 1 << REGISTER_A);
    } else {
        select_plain_test(s, inst);
    }
}

// A register whose value is done with is now known to hold what that was found equal to.
static void learn_constant(const Selector *s, State *state, const Inst *test) {
    const Machine *m = s->m;
    if (is_live_after(m, test->in[0], m->values[ir_block(s->f, test->block)->last].position))
        return;
    if (state->flags == s->roots[test->in[0]] && ir_constant(s->f, test->in[1]) == 0)
        state->flags = s->roots[test->in[1]];
    for (Register reg = 0; reg < REGISTER_COUNT; reg++) {
        if (state->holds[reg] == test->in[0]) {
            state->holds[reg] = s->roots[test->in[1]];
            state->dirty &= (uint8_t) ~(1U << reg);
        }
    }
}

State state_on_edge(const Selector *s, Edge edge) {
    const Block *block = ir_block(s->f, edge.from);
    State state = s->exits[edge.from];
    if (block->next[1] && (state.branch == M_BCS || state.branch == M_BCC))
        state.carry = (state.branch == M_BCS) == (edge.side == 0) ? CARRY_SET : CARRY_CLEAR;
    else if (block->next[1] && state.branch == M_BEQ && edge.side == 0 &&
             ir_inst(s->f, state.flags)->op > OP_RETURN)
        state.carry = CARRY_SET;
    const Inst *test = ir_inst(s->f, block->last);
    if (test->op == OP_EQUAL && edge.side == 0 && is_immediate(s, test->in[1]))
        learn_constant(s, &state, test);
    state.cost = 0;
    state.last = 0;
    state.branch = 0;
    return state;
}
