// tabulate.c: what is computed from constant tables alone, all read at one index, is looked up in a
// table of its own where that pays.
#include "compiler/ir/unit.h"

enum { DEEPEST = 4 };

typedef struct {
    const Function *f;
    const Unit *unit;
    BlockId block; // the loads are in it, so that the index is still at hand
    Value index;
    int32_t least, most; // of the index
    uint32_t cycles;
} Formula;

static bool add_load(Formula *s, const Inst *load) {
    if (!unit_table_of(s->unit, load) || load->flags & INST_MULTIPLE || load->block != s->block ||
        (s->index && ir_root(s->f, s->index) != ir_root(s->f, load->in[IN_INDEX])))
        return false;
    int32_t least = load->first - load->number, most = load->last - load->number;
    s->index = load->in[IN_INDEX];
    s->least = least > s->least ? least : s->least;
    s->most = most < s->most ? most : s->most;
    return s->least <= s->most;
}

// False if the value rests on anything else.
static bool add_value(Formula *s, Value value, uint32_t depth) {
    const Cycles *costs = &s->f->cpu->cycles;
    const Inst *inst = ir_inst(s->f, value);
    if (!value || inst->op == OP_CONST)
        return true;
    if (inst->op == OP_LOAD)
        return add_load(s, inst);
    if (inst->op < OP_ADD || inst->op > OP_SIGN || inst->carry || inst->flags & INST_GIVES_CARRY ||
        depth == DEEPEST)
        return false;
    s->cycles += inst->op == OP_SIGN     ? 2U * costs->add
                 : inst->op >= OP_SHL    ? costs->shift * (uint32_t)inst->number
                 : op_is_logic(inst->op) ? costs->move
                                         : costs->add;
    return add_value(s, inst->in[0], depth + 1) && add_value(s, inst->in[1], depth + 1);
}

static uint8_t evaluate(const Formula *s, Value value, int32_t index) {
    const Inst *inst = ir_inst(s->f, value);
    if (!value || inst->op == OP_CONST)
        return (uint8_t)inst->number;
    if (inst->op == OP_LOAD)
        return unit_object(s->unit, inst->object)->data[inst->number + index];
    uint8_t a = evaluate(s, inst->in[0], index), b = evaluate(s, inst->in[1], index);
    switch (inst->op) {
    case OP_ADD: return (uint8_t)(a + b);
    case OP_SUB: return (uint8_t)(a - b);
    case OP_AND: return a & b;
    case OP_OR: return a | b;
    case OP_XOR: return a ^ b;
    case OP_SHL: return (uint8_t)(a << inst->number);
    case OP_SHR: return (uint8_t)(a >> inst->number);
    default: return a >= 128 ? 255 : 0;
    }
}

static bool tabulate(Function *f, Unit *unit, Value value) {
    Inst *inst = ir_inst(f, value);
    Formula s = {f, unit, inst->block, .most = UINT8_MAX};
    // The entry itself may be needed as well, and then the new load is one more.
    if (!add_value(&s, value, 0) || !s.index || s.cycles <= f->cpu->cycles.look_up)
        return false;
    uint32_t count = (uint32_t)(s.most - s.least + 1), saved = s.cycles - f->cpu->cycles.look_up;
    if (!unit_pays(unit, (float)saved * ir_block(f, s.block)->frequency, (float)count))
        return false;
    uint8_t entries[LONGEST_READ_TABLE];
    for (uint32_t i = 0; i < count; i++)
        entries[i] = evaluate(&s, value, s.least + (int32_t)i);
    inst->op = OP_LOAD;
    inst->carry_out = CARRY_UNKNOWN;
    inst->flags = INST_READ_ONLY;
    inst->in[0] = 0;
    inst->in[IN_INDEX] = s.index;
    inst->object = unit_table(unit, entries, count);
    inst->number = -s.least;
    inst->first = 0;
    inst->last = (uint16_t)(count - 1);
    return true;
}

// Backwards, so that the longest formula is found first.
bool ir_tabulate(Function *f, Unit *unit) {
    bool has_changed = false;
    for (BlockId block = 1; block < f->blocks.count; block++)
        for (Value value = ir_block(f, block)->last; value; value = ir_inst(f, value)->previous)
            if (op_is_arithmetic(ir_inst(f, value)->op))
                has_changed |= tabulate(f, unit, value);
    return has_changed;
}
