// schedule.c: orders each block for a CPU with one accumulator. A load moves down into its only
// user, and a user moves up to the value that it consumes, so that few values wait in memory.
#include "compiler/m6502/machine.h"

// How far an instruction may move, which keeps this linear.
enum { WINDOW = 14 };

static bool is_access(const Inst *inst) {
    return inst->op == OP_LOAD || inst->op == OP_STORE;
}

static bool is_barrier(const Inst *inst) {
    return inst->op == OP_CALL || inst->op == OP_ASM;
}

// Whether the two have to keep their order for the sake of memory.
static bool conflicts(const Function *f, const Inst *a, const Inst *b) {
    if (a->flags & b->flags & INST_SHARED)
        return true;
    return is_access(a) && is_access(b) && (a->op == OP_STORE || b->op == OP_STORE) &&
           ir_may_overlap(f, a, b);
}

static bool touches_cell(const Function *f, const Inst *inst, CellId cell) {
    bool touches = inst->cell == cell;
    for (int i = 0; i < IN_COUNT; i++)
        touches |= ir_inst(f, inst->in[i])->cell == cell;
    return cell && touches;
}

// Marks, in `uses`, the values that memory has to receive.
static void find_states(Machine *m, BlockId block) {
    const Function *f = m->f;
    FOR_EACH_INSTRUCTION (value, f, block) {
        const Inst *inst = ir_inst(f, value);
        if (inst->op == OP_SYNC)
            m->values[inst->in[0]].uses = 1;
        if (inst->op == OP_PHI && inst->cell)
            for (uint32_t i = 0; i < ir_block(f, block)->edge_count; i++)
                m->values[*ir_argument(f, value, i)].uses = 1;
    }
}

// Computes a cell's new state in the cell itself, rather than copying it there.
static void absorb_copy(Machine *m, Value copy) {
    Function *f = m->f;
    const Inst *inst = ir_inst(f, copy);
    Value source = ir_resolve(f, inst->in[0]);
    Inst *definition = ir_inst(f, source);
    if (!m->values[copy].uses) {
        ir_replace(f, copy, source);
        return;
    }
    if (definition->block != inst->block || definition->cell ||
        !(op_is_arithmetic(definition->op) || definition->op == OP_LOAD ||
          definition->op == OP_RESULT))
        return;
    int seen = 0;
    for (Value at = inst->previous; at != source; at = ir_inst(f, at)->previous) {
        Inst *between = ir_inst(f, at);
        for (int i = 0; i < IN_COUNT; i++)
            between->in[i] = ir_resolve(f, between->in[i]);
        if (++seen > WINDOW || is_barrier(between) || touches_cell(f, between, inst->cell))
            return;
    }
    definition->cell = inst->cell;
    ir_replace(f, copy, source);
}

static void count_uses(Machine *m, BlockId block) {
    const Function *f = m->f;
    FOR_EACH_INSTRUCTION (value, f, block) {
        Inst *inst = ir_inst(f, value);
        for (int i = 0; i < IN_COUNT; i++) {
            inst->in[i] = ir_resolve(f, inst->in[i]);
            m->values[inst->in[i]].uses++;
        }
        for (uint32_t i = 0; inst->op == OP_PHI && i < ir_block(f, block)->edge_count; i++) {
            Value *argument = ir_argument(f, value, i);
            *argument = ir_resolve(f, *argument);
            m->values[*argument].uses++;
        }
    }
}

static void move_after(Function *f, Value value, Value after) {
    ir_unlink(f, value);
    ir_insert(f, value, ir_inst(f, value)->block, after);
}

// Whether `inst` makes an index that lies a step from `index`, in its place.
static bool steps_on(const Function *f, const Inst *inst, Value index) {
    const Inst *held = ir_inst(f, index);
    if (inst->cell && inst->cell == held->cell)
        return true;
    if (inst->in[0] == index)
        return machine_step(f, inst);
    return inst->op == OP_ADD && held->op == OP_ADD && inst->in[0] == held->in[0] &&
           ir_constant(f, inst->in[1]) >= 0 && ir_constant(f, held->in[1]) >= 0;
}

static void fold_load(Machine *m, Value load, Value user) {
    Function *f = m->f;
    Inst *inst = ir_inst(f, load);
    if (inst->op != OP_LOAD || inst->cell || m->values[load].uses != 1 ||
        inst->block != ir_inst(f, user)->block)
        return;
    Value index = inst->in[IN_INDEX];
    int seen = 0;
    for (Value at = inst->next; at != user; at = ir_inst(f, at)->next) {
        const Inst *between = ir_inst(f, at);
        // Past a step of its index, the load would keep the old index alive beside the new.
        bool steps_index = index && steps_on(f, between, index);
        if (++seen > WINDOW || is_barrier(between) || conflicts(f, inst, between) || steps_index)
            return;
    }
    inst->flags |= INST_FOLDED;
    if (inst->next != user)
        move_after(f, load, ir_inst(f, user)->previous);
}

static void fold_operands(Machine *m, Value value) {
    const Inst *inst = ir_inst(m->f, value);
    bool has_two = op_is_arithmetic(inst->op) || inst->op > OP_RETURN;
    if (has_two)
        fold_load(m, inst->in[1], value);
    if (has_two || inst->op == OP_STORE || (inst->op >= OP_COPY && inst->op <= OP_POINTER_HIGH))
        fold_load(m, inst->in[0], value);
}

static bool can_pass(const Function *f, Value first, Value last, Value other) {
    const Inst *passed = ir_inst(f, other);
    if (is_barrier(passed) || passed->op == OP_PHI || passed->op == OP_PARAMETER ||
        passed->op == OP_RESULT || passed->op == OP_CLOBBER)
        return false;
    for (Value at = first;; at = ir_inst(f, at)->next) {
        const Inst *moving = ir_inst(f, at);
        for (int i = 0; i < IN_COUNT; i++)
            if (moving->in[i] == other)
                return false;
        if (conflicts(f, moving, passed) || touches_cell(f, passed, moving->cell))
            return false;
        if (at == last)
            return true;
    }
}

// Moves `value`, with its folded loads, up to just after the computation of an operand.
static void follow_operand(Machine *m, Value value) {
    Function *f = m->f;
    const Inst *inst = ir_inst(f, value);
    Value first = value;
    while (is_folded(f, ir_inst(f, first)->previous))
        first = ir_inst(f, first)->previous;
    Value at = ir_inst(f, first)->previous, start = at;
    for (int seen = 0; at && seen < WINDOW && can_pass(f, first, value, at); seen++)
        at = ir_inst(f, at)->previous;
    bool is_operand = at && (at == inst->in[0] || (at == inst->in[1] && inst->op != OP_STORE));
    if (at == start || !is_operand || ir_inst(f, at)->op < OP_ADD ||
        (op_is_logic(inst->op) && m->values[at].uses > 1))
        return;
    for (Value moving = first, next; at != value; at = moving, moving = next) {
        next = ir_inst(f, moving)->next;
        move_after(f, moving, at);
    }
}

static bool works_in_memory(const Function *f, const Inst *inst) {
    int constant = ir_constant(f, inst->in[1]);
    if (inst->op == OP_ADD || inst->op == OP_SUB)
        return inst->carry ? !(inst->flags & INST_GIVES_CARRY) &&
                                 (constant == 0 || (constant == 255 && inst->op == OP_ADD))
                           : inst->op == OP_ADD && (constant == 1 || constant == 255);
    return inst->op >= OP_SHL && inst->op <= OP_ROR && inst->number <= 1;
}

static void fuse(Machine *m, const Inst *store) {
    const Function *f = m->f;
    Inst *change = ir_inst(f, store->in[0]);
    const Inst *load = ir_inst(f, change->in[0]);
    // Adding a carry in memory skips both accesses if it is clear, which only a word's top may.
    bool may_skip = change->carry && change->op <= OP_SUB;
    if (may_skip && store->flags & INST_SHARED && !(ir_inst(f, change->carry)->flags & INST_FUSED))
        return;
    if (store->previous == store->in[0] && m->values[store->in[0]].uses == 1 &&
        works_in_memory(f, change) && load->flags & INST_FOLDED && !ir_has_pointer(store) &&
        !(store->flags & INST_HARDWARE) && ir_same_address(f, load, store))
        change->flags |= INST_FUSED;
}

// One more than a sum, or one less than a difference, only takes the other carry.
static void absorb_step(Machine *m, Value value) {
    Function *f = m->f;
    Inst *step = ir_inst(f, value);
    const Inst *sum = ir_inst(f, step->in[0]);
    if (step->op != OP_ADD || step->in[0] != step->previous || sum->op < OP_ADD ||
        sum->op > OP_SUB || machine_step(f, step) != (sum->op == OP_ADD ? 1 : -1) || sum->carry ||
        sum->cell || sum->number || (sum->flags | step->flags) & INST_GIVES_CARRY ||
        m->values[step->in[0]].uses != 1 || ir_constant(f, sum->in[1]) >= 0)
        return;
    ir_unlink(f, step->in[0]);
    step->op = sum->op;
    step->number = OTHER_CARRY;
    step->carry_out = CARRY_UNKNOWN;
    step->in[0] = sum->in[0];
    step->in[1] = sum->in[1];
}

static void schedule_block(Machine *m, BlockId block) {
    Function *f = m->f;
    FOR_EACH_INSTRUCTION (value, f, block)
        absorb_step(m, value);
    FOR_EACH_INSTRUCTION (value, f, block)
        fold_operands(m, value);
    for (Value value = ir_block(f, block)->first, next; value; value = next) {
        const Inst *inst = ir_inst(f, value);
        next = inst->next;
        if (inst->op == OP_STORE || inst->op == OP_COPY || op_is_logic(inst->op))
            follow_operand(m, value);
    }
    FOR_EACH_INSTRUCTION (value, f, block)
        if (ir_inst(f, value)->op == OP_STORE)
            fuse(m, ir_inst(f, value));
}

void machine_schedule(Machine *m) {
    Function *f = m->f;
    m->values = ARENA_ARRAY(m->arena, ValueInfo, f->insts.count);
    m->blocks = ARENA_ARRAY(m->arena, BlockInfo, f->blocks.count);
    for (BlockId block = 1; block < f->blocks.count; block++)
        find_states(m, block);
    for (Value value = 1; value < f->insts.count; value++) {
        if (ir_inst(f, value)->op == OP_COPY && ir_inst(f, value)->flags & INST_LIVE)
            absorb_copy(m, value);
        m->values[value].uses = 0;
    }
    for (BlockId block = 1; block < f->blocks.count; block++)
        count_uses(m, block);
    for (BlockId block = 1; block < f->blocks.count; block++)
        schedule_block(m, block);
}
