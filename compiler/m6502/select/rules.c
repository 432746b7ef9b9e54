// rules.c: the ways to do each IR instruction but tests.
#include "compiler/m6502/select/select.h"

#include <stdlib.h>

enum { A = REGISTER_A, X = REGISTER_X };

// The index registers that can be loaded with `value` directly.
static unsigned loadable(const Selector *s, Value value) {
    const Inst *inst = ir_inst(s->f, value);
    return is_folded(s->f, value) && ir_has_pointer(inst) ? 0 : ANY_INDEX;
}

unsigned useful_registers(const Selector *s, Value value) {
    bool is_a_taken =
        s->state.dirty & 1 << A || wish_for(s, s->position, s->state.holds[A], REGISTER_A);
    bool is_useful =
        s->m->values[value].suits_index || s->m->values[s->value].suits_index || is_a_taken;
    return is_useful && s->m->goal != GOAL_PLAIN ? loadable(s, value) : 0;
}

// Some register with `value` in it.
static Register fetch_anywhere(Selector *s, Value value) {
    unsigned ready = holders(s, value);
    Register reg =
        choose_register_for(s, ready ? ready : 1 << A | useful_registers(s, value), value);
    fetch(s, value, reg);
    return reg;
}

// The running instruction's value is what `reg` holds already.
static void rename_register(Selector *s, Register reg) {
    vacate(s, reg);
    s->state.holds[reg] = s->value;
    s->state.dirty |= 1U << reg;
}

static void select_copy(Selector *s, const Inst *inst) {
    Value source = inst->in[0];
    if (home_of(s, source) == home_of(s, s->value)) {
        unsigned mask = dirty_holders(&s->state, source);
        if (mask)
            rename_register(s, (Register)__builtin_ctz(mask));
    } else {
        Register reg = fetch_anywhere(s, source);
        // The register may as well go on holding a source that would have to be saved.
        if (s->state.dirty >> reg & 1 && home_of(s, s->value) &&
            is_live_after(s->m, s->state.holds[reg], s->position) && choose(s, 2))
            emit_store(s, reg, home_operand(home_of(s, s->value)));
        else
            rename_register(s, reg);
    }
    if (inst->op != OP_COPY)
        flush(s, s->value);
}

static void select_load(Selector *s, const Inst *inst) {
    unsigned ready = holders(s, s->value);
    if (ready && !(inst->flags & INST_SHARED)) {
        rename_register(s, choose_register(s, ready));
        return;
    }
    Register reg = choose_register_for(
        s, 1 << A | (ir_has_pointer(inst) ? 0 : useful_registers(s, s->value)), s->value);
    s->locked |= 1U << reg;
    Operand operand = address_of(s, inst, ANY_INDEX & ~(1U << reg));
    vacate(s, reg);
    emit_load(s, reg, s->value, operand);
    define(s, reg);
}

static void select_store(Selector *s, const Inst *inst) {
    Value value = inst->in[0];
    if (s->state.is_stored) {
        s->state.is_stored = false;
    } else if (!inst->in[IN_INDEX]) {
        Register reg = fetch_anywhere(s, value);
        emit_store(s, reg, address_of(s, inst, 0));
    } else if (is_folded(s->f, value) || (holders(s, value) & ANY_INDEX && choose(s, 2))) {
        fetch(s, value, REGISTER_A);
        emit_store(s, REGISTER_A, address_of(s, inst, ANY_INDEX));
    } else {
        Operand operand = address_of(s, inst, ANY_INDEX);
        fetch(s, value, REGISTER_A);
        emit_store(s, REGISTER_A, operand);
    }
}

// Puts `first` into A, ready to be overwritten, and returns `second` as the operand.
static Operand prepare_operands(Selector *s, Value first, Value second) {
    bool is_elsewhere = holders(s, first) & ANY_INDEX && !holds(s, REGISTER_A, first);
    Operand operand = fetch_pair(s, first, second, REGISTER_A, is_elsewhere);
    vacate(s, REGISTER_A);
    return operand;
}

// Whether to start from the second operand.
static bool swaps(Selector *s, const Inst *inst) {
    unsigned first = holders(s, inst->in[0]), second = holders(s, inst->in[1]);
    if (is_immediate(s, inst->in[1]) || !second)
        return false;
    return first || inst->op == OP_SUB || inst->op > OP_RETURN ? choose(s, 2) : true;
}

static void select_logic(Selector *s, const Inst *inst) {
    bool swapped = swaps(s, inst);
    Operand operand = prepare_operands(s, inst->in[swapped], inst->in[!swapped]);
    emit(s, inst->op == OP_AND ? M_AND : inst->op == OP_OR ? M_ORA : M_EOR, operand);
    define(s, REGISTER_A);
}

// An `eor` that has just made a value for this use alone can do it as well.
static void complement(Selector *s) {
    Operand last = last_instruction(s);
    int mask = 255;
    if (last.mnemonic == M_EOR && last.mode == MODE_LOW && !last.base) {
        mask ^= last.offset;
        take_back(s);
    }
    emit(s, M_EOR, immediate(mask));
}

// Leaves the result in A and its carry in C.
void select_sum(Selector *s, const Inst *inst) {
    bool swapped = swaps(s, inst), subtracts = inst->op != OP_ADD;
    Operand operand = prepare_operands(s, inst->in[swapped], inst->in[!swapped]);
    int constant = ir_constant(s->f, inst->in[1]);
    if (swapped && subtracts)
        complement(s);
    if (!inst->carry && !subtracts && constant > 0 && s->state.carry == CARRY_SET)
        operand = immediate(constant - 1);
    else if (!inst->carry)
        set_carry(s, subtracts != (inst->number == OTHER_CARRY) ? CARRY_SET : CARRY_CLEAR);
    emit(s, subtracts && !swapped ? M_SBC : M_ADC, operand);
    s->state.carry = inst->carry_out;
    define(s, REGISTER_A);
}

static bool can_work_in_home(const Selector *s, Value value) {
    Value operand = ir_inst(s->f, value)->in[0];
    return home_of(s, value) && home_of(s, value) == home_of(s, operand) &&
           !dirty_holders(&s->state, operand);
}

// Decides whether to change the operand where it lies in memory, and if so returns its address.
static bool works_in_memory(Selector *s, const Inst *inst, Operand *operand) {
    if (inst->flags & INST_FUSED) {
        const Inst *load = ir_inst(s->f, inst->in[0]);
        if (!(load->flags & INST_SHARED) && !s->state.carry_is_zero && choose(s, 2))
            return false;
        *operand = address_of(s, load, 1 << X);
        s->state.is_stored = true;
        return true;
    }
    if (!can_work_in_home(s, s->value) || (!s->state.carry_is_zero && choose(s, 2)))
        return false;
    *operand = home_operand(home_of(s, s->value));
    return true;
}

// Whether the instruction that takes this increment's carry can just be an increment in memory.
static bool carries_into_memory(const Selector *s, const Inst *low) {
    const Function *f = s->f;
    Value taker = low->next;
    if (low->flags & INST_FUSED)
        taker = ir_inst(f, taker)->next;
    taker = is_folded(f, taker) ? ir_inst(f, taker)->next : taker;
    const Inst *high = ir_inst(f, taker);
    if (high->carry != s->value || high->op != OP_ADD || ir_constant(f, high->in[1]) != 0 ||
        high->flags & INST_GIVES_CARRY || (high->flags ^ low->flags) & INST_FUSED)
        return false;
    if (high->flags & INST_FUSED)
        return ir_root(f, ir_inst(f, high->in[0])->in[IN_INDEX]) ==
               ir_root(f, ir_inst(f, low->in[0])->in[IN_INDEX]);
    return can_work_in_home(s, taker);
}

static void step_register(Selector *s, Register reg, int step) {
    for (int i = abs(step); i; i--)
        emit_implied(s, (step > 0 ? M_INX : M_DEX) + (reg == REGISTER_Y));
    define(s, reg);
}

static bool select_step(Selector *s, const Inst *inst, int step) {
    bool gives_carry = inst->flags & INST_GIVES_CARRY;
    if (gives_carry && (step != 1 || !carries_into_memory(s, inst)))
        return false;
    Operand operand;
    if ((step == 1 || step == -1) && works_in_memory(s, inst, &operand)) {
        emit(s, step > 0 ? M_INC : M_DEC, operand);
        s->state.flags = inst->root;
    } else {
        unsigned mask = 1 << A | holders(s, inst->in[0]) | loadable(s, inst->in[0]);
        bool is_doubtful = abs(step) > 1 || (gives_carry && inst->flags & INST_FUSED);
        if (is_doubtful && (gives_carry || !s->m->values[s->value].suits_index))
            mask = 1 << A;
        Register reg = holders(s, inst->in[0]) ? choose_register(s, mask)
                                               : choose_register_for(s, mask, s->value);
        if (reg == REGISTER_A)
            return false;
        fetch(s, inst->in[0], reg);
        vacate(s, reg);
        step_register(s, reg, step);
    }
    s->state.carry_is_zero = gives_carry;
    return true;
}

// A high byte that only takes a carry or a borrow is stepped or left alone.
static bool select_carry_step(Selector *s, const Inst *inst) {
    int constant = ir_constant(s->f, inst->in[1]);
    bool rises = inst->op == OP_ADD && constant == 0;
    if (!inst->carry || inst->flags & INST_GIVES_CARRY ||
        constant != (inst->op == OP_ADD && !rises ? 255 : 0))
        return false;
    Operand operand = {0};
    Mnemonic mnemonic = rises ? M_INC : M_DEC;
    unsigned ready = holders(s, inst->in[0]) & ANY_INDEX;
    if (!works_in_memory(s, inst, &operand)) {
        if (!ready)
            return false;
        Register reg = choose_register(s, ready);
        vacate(s, reg);
        define(s, reg);
        mnemonic = (rises ? M_INX : M_DEX) + (reg == REGISTER_Y);
    }
    emit_skip(s, s->state.carry_is_zero ? M_BNE : rises ? M_BCC : M_BCS);
    emit(s, mnemonic, operand);
    s->state.cost -= (operand.mode ? 3 : 1) * s->cycle_cost; // it is mostly skipped
    s->state.carry = s->state.carry_is_zero ? s->state.carry : CARRY_UNKNOWN;
    s->state.carry_is_zero = false;
    s->state.flags = 0;
    return true;
}

// Steps on from an index register that holds the same sum with a nearby constant.
static bool select_next_index(Selector *s, const Inst *inst) {
    const Function *f = s->f;
    int constant = ir_constant(f, inst->in[1]);
    if (inst->op != OP_ADD || constant < 0 || inst->carry ||
        inst->flags & (INST_GIVES_CARRY | INST_FUSED) || is_folded(f, inst->in[0]))
        return false;
    for (Register reg = REGISTER_X; reg <= REGISTER_Y; reg++) {
        const Inst *held = ir_inst(f, s->state.holds[reg]);
        if (held->op != OP_ADD || held->carry || ir_constant(f, held->in[1]) < 0 ||
            ir_root(f, held->in[0]) != ir_root(f, inst->in[0]))
            continue;
        int step = ((constant - ir_constant(f, held->in[1]) + 128) & 255) - 128;
        if (abs(step) > 2 || choose(s, 2))
            return false;
        Value flags = s->state.flags;
        vacate(s, reg);
        step_register(s, reg, step);
        s->state.flags = step ? s->state.flags : flags;
        return true;
    }
    return false;
}

static void select_addition(Selector *s, const Inst *inst) {
    if (select_next_index(s, inst))
        return;
    int step = machine_step(s->f, inst);
    if (inst->op == OP_SUB && !inst->carry && !home_of(s, s->value) && !(inst->flags & INST_FUSED))
        select_test(s, inst);
    else if (step ? !select_step(s, inst, step) : !select_carry_step(s, inst))
        select_sum(s, inst);
}

static void select_shift(Selector *s, const Inst *inst) {
    static const uint8_t mnemonics[] = {M_ASL, M_LSR, M_ROL, M_ROR};
    Mnemonic mnemonic = mnemonics[inst->op - OP_SHL];
    bool left = inst->op == OP_SHL;
    int count = inst->carry ? 1 : inst->number;
    Operand operand;
    if (count == 1 && works_in_memory(s, inst, &operand)) {
        emit(s, mnemonic, operand);
        s->state.flags = inst->root;
        s->state.carry = inst->carry_out;
        return;
    }
    if (left && !home_of(s, s->value)) { // only its carry is wanted
        Register reg = fetch_anywhere(s, inst->in[0]);
        emit(s, M_CMP + reg, immediate(128));
        forget(s, 0);
        return;
    }
    fetch(s, inst->in[0], REGISTER_A);
    vacate(s, REGISTER_A);
    s->state.carry = inst->carry_out;
    if (count > 5) { // the short way round, through the carry
        for (int i = count; i < 9; i++)
            emit_implied(s, left ? M_ROR : M_ROL);
        emit(s, M_AND, immediate(left ? 255 << count : 255 >> count));
        s->state.carry = CARRY_UNKNOWN;
    }
    for (int i = 0; count <= 5 && i < count; i++)
        emit_implied(s, mnemonic);
    define(s, REGISTER_A);
}

// Leaves the operand in A, where the low byte of a sum wants it.
static void select_sign_in_index(Selector *s, const Inst *inst) {
    fetch(s, inst->in[0], REGISTER_A);
    Register reg = choose_register_for(s, ANY_INDEX, s->value);
    vacate(s, reg);
    // Cleared before the operand is loaded, the register leaves the flags to that.
    Operand load = last_instruction(s);
    bool can_wait = load.mnemonic == M_LDA &&
                    (load.mode < MODE_X || load.mode == (reg == REGISTER_X ? MODE_Y : MODE_X));
    if (can_wait)
        take_back(s);
    emit(s, M_LDA + reg, immediate(0));
    if (can_wait)
        emit(s, M_LDA, load);
    else
        emit(s, M_ORA, immediate(0));
    emit_skip(s, M_BPL);
    step_register(s, reg, -1);
    s->state.flags = 0;
}

static void select_conditional(Selector *s, const Inst *inst) {
    if (inst->op == OP_SIGN && is_live_after(s->m, inst->in[0], s->position) && choose(s, 2)) {
        select_sign_in_index(s, inst);
        return;
    }
    fetch(s, inst->in[0], REGISTER_A);
    vacate(s, REGISTER_A);
    bool is_sign = inst->op == OP_SIGN;
    emit(s, is_sign ? M_AND : M_CMP, immediate(is_sign ? 128 : inst->number));
    emit_skip(s, is_sign ? M_BEQ : M_BCC);
    emit(s, is_sign ? M_LDA : M_SBC, immediate(is_sign ? 255 : inst->number));
    define(s, REGISTER_A);
    if (!is_sign)
        forget(s, 0);
}

// Fills the registers for a call, and saves what it would destroy.
static void hand_over(Selector *s, const Value *wanted, unsigned changes) {
    Move moves[REGISTER_COUNT];
    uint32_t count = 0;
    unsigned kept = 0;
    for (Register reg = 0; reg < REGISTER_COUNT; reg++)
        if (!(changes >> reg & 1) && (!wanted[reg] || holds(s, reg, wanted[reg])))
            kept |= 1U << reg;
    for (Register reg = 0; reg < REGISTER_COUNT; reg++) {
        Value value = s->state.holds[reg];
        unsigned mask = dirty_holders(&s->state, value);
        if (mask >> reg == 1 && !(mask & kept) && is_live_after(s->m, value, s->position))
            moves[count++] = (Move){home_of(s, value), value};
    }
    shuffle(s, moves, count, wanted);
}

static void select_call(Selector *s, const Inst *inst) {
    bool is_asm = inst->op == OP_ASM;
    unsigned changes = machine_changes(s->m, inst);
    hand_over(s, inst->in, changes);
    if (is_asm) // stands for the block until the routine is finished
        emit(s, M_NOP, (Operand){.target = (uint32_t)inst->number});
    else
        emit(s, M_JSR, (Operand){MODE_DIRECT, BASE_OBJECT, .target = inst->object});
    forget(s, changes);
    s->changes |= changes;
    const Inst *result = ir_inst(s->f, inst->next);
    if (!is_asm && inst->number & RETURNS_FLAGS && result->op == OP_RESULT && !result->number)
        s->state.flags = result->root;
}

void apply_rule(Selector *s, const Inst *inst) {
    switch (inst->op) {
    case OP_RESULT:
        s->state.holds[inst->number] = s->value;
        s->state.dirty |= 1U << inst->number;
        break;
    case OP_COPY:
    case OP_POINTER_LOW:
    case OP_POINTER_HIGH: select_copy(s, inst); break;
    case OP_ADD:
    case OP_SUB: select_addition(s, inst); break;
    case OP_AND:
    case OP_OR:
    case OP_XOR: select_logic(s, inst); break;
    case OP_SHL:
    case OP_SHR:
    case OP_ROL:
    case OP_ROR: select_shift(s, inst); break;
    case OP_SIGN:
    case OP_REDUCE: select_conditional(s, inst); break;
    case OP_LOAD: select_load(s, inst); break;
    case OP_STORE: select_store(s, inst); break;
    case OP_SYNC: flush(s, inst->in[0]); break;
    case OP_CALL:
    case OP_ASM: select_call(s, inst); break;
    case OP_RETURN:
        hand_over(s, inst->in, 0);
        emit_implied(s, M_RTS);
        s->changes |= (inst->in[A] != 0) << A | (inst->in[X] != 0) << X;
        break;
    default: select_test(s, inst); break;
    }
}
