// prepare.c: a routine's calling convention, and its IR freed of all that depends on the rest of
// the program.
#include "compiler/m6502/machine.h"
#include "compiler/m6502/opcodes.h"

typedef struct {
    Value value, first_user;
    uint32_t uses, index_uses, pointer_index_uses;
    uint32_t passed_in[IN_COUNT]; // to other routines, by register
} ParameterUse;

static void note_use(const Function *f, ParameterUse *uses, Value value, Value user, int operand) {
    if (ir_inst(f, value)->op != OP_PARAMETER)
        return;
    ParameterUse *use = &uses[ir_inst(f, value)->number];
    const Inst *inst = ir_inst(f, user);
    use->value = value;
    use->first_user = use->uses++ ? use->first_user : user;
    use->passed_in[operand] += inst->op == OP_CALL;
    if (operand == IN_INDEX && (inst->op == OP_LOAD || inst->op == OP_STORE)) {
        use->index_uses++;
        use->pointer_index_uses += ir_has_pointer(inst);
    }
}

static ParameterUse *find_uses(const Function *f) {
    ParameterUse *uses = ARENA_ARRAY(f->arena, ParameterUse, f->parameters.count);
    for (BlockId block = 1; block < f->blocks.count; block++) {
        FOR_EACH_INSTRUCTION (value, f, block) {
            const Inst *inst = ir_inst(f, value);
            for (int i = 0; i < IN_COUNT; i++)
                note_use(f, uses, inst->in[i], value, i);
            for (uint32_t i = 0; inst->op == OP_PHI && i < ir_block(f, block)->edge_count; i++)
                note_use(f, uses, *ir_argument(f, value, i), value, 0);
        }
    }
    return uses;
}

// Higher for a better claim to the register; 0 for none.
static uint32_t claim(const ParameterUse *use, Register reg, bool as_index, bool is_observed) {
    if (as_index)
        return reg == REGISTER_X && use->pointer_index_uses ? 0
                                                            : use->index_uses + use->passed_in[reg];
    return use->uses ? UINT32_MAX - use->first_user : is_observed;
}

static void give_registers(Function *f, const ParameterUse *uses, bool is_observed) {
    static const Register order[] = {REGISTER_X, REGISTER_Y, REGISTER_A, REGISTER_X, REGISTER_Y};
    unsigned taken = 0;
    for (size_t round = 0; round < COUNT_OF(order); round++) {
        uint32_t best = 0, winner = 0;
        for (uint32_t i = 0; i < f->parameters.count && !(taken >> order[round] & 1); i++) {
            uint32_t strength = claim(&uses[i], order[round], round < 2, is_observed);
            if (f->parameters.items[i].place == IN_MEMORY && strength > best) {
                best = strength;
                winner = i;
            }
        }
        if (best) {
            f->parameters.items[winner].place = (uint8_t)order[round];
            taken |= 1U << order[round];
        }
    }
}

// The bytes of the parameters that a routine's `asm` does not name go to A, Y and X.
static void give_registers_to_asm(Function *f, const Plan *plan) {
    static const Register order[] = {REGISTER_A, REGISTER_Y, REGISTER_X};
    size_t given = 0;
    for (uint32_t i = 0; i < f->parameters.count && given < COUNT_OF(order); i++)
        if (!(plan->symbols[f->parameters.items[i].parameter].flags & SYMBOL_IN_ASM))
            f->parameters.items[i].place = (uint8_t)order[given++];
}

// A parameter that has memory of its own, for `asm` to name, can be put there by the caller.
static void pass_in_place(Function *f, const Unit *unit, const Instance *instance,
                          const ParameterUse *use, ArgumentByte *parameter) {
    const Inst *store = ir_inst(f, use->first_user);
    if (use->uses != 1 || store->op != OP_STORE || store->in[0] != use->value)
        return;
    const Object *object = unit_object(unit, store->object);
    if (object->owner != instance->object || store->block != 1 ||
        object->name != plan_symbol(unit->plan, parameter->parameter)->name)
        return;
    parameter->object = store->object;
    parameter->offset = (uint32_t)store->number;
    ir_unlink(f, use->first_user);
    ir_unlink(f, use->value);
}

static void choose_convention(Function *f, const Unit *unit, const Instance *instance) {
    if (!f->parameters.count)
        return;
    const ParameterUse *uses = find_uses(f);
    const Routine *routine = plan_routine(unit->plan, instance->routine);
    if (routine->flags & ROUTINE_REGISTERS)
        give_registers_to_asm(f, unit->plan);
    else
        give_registers(f, uses, routine->builtin);
    for (uint32_t i = 0; i < f->parameters.count; i++)
        if (f->parameters.items[i].place == IN_MEMORY)
            pass_in_place(f, unit, instance, &uses[i], &f->parameters.items[i]);
}

static void renumber(Machine *m, uint32_t *numbers, ObjectId *object) {
    if (!*object)
        return;
    if (!numbers[*object]) {
        numbers[*object] = m->objects.count;
        VECTOR_PUSH(m->arena, m->objects, *object);
    }
    *object = numbers[*object];
}

static Written adopt_assembly(Machine *m, uint32_t *numbers, const Inst *inst) {
    Function *f = m->f;
    const AssemblyUse *use = &f->assemblies.items[inst->number];
    uint32_t count = use->assembly->count;
    Instruction *code = arena_copy(m->arena, use->assembly->instructions, sizeof *code * count);
    Written written = {{code, count}, use->callees_change};
    Origin origin = f->origins.items[inst->origin];
    for (Instruction *at = code; at < code + count; at++) {
        written.changes |= mnemonic_writes(at->mnemonic, at->mode);
        if (at->mnemonic == M_JSR && at->base != BASE_OBJECT && at->base != BASE_LABEL)
            written.changes = ALL_REGISTERS;
        if (at->mnemonic == M_LABEL || at->base == BASE_LABEL) {
            at->target += m->label_count;
        } else if (at->base == BASE_OBJECT) {
            at->target = use->objects[at->target];
            renumber(m, numbers, &at->target);
        }
        origin.at = at->origin;
        at->origin = f->origins.count;
        VECTOR_PUSH(m->arena, f->origins, origin);
    }
    m->label_count += use->assembly->label_count;
    return written;
}

void machine_prepare(Machine *m, Function *f, const Unit *unit, const Instance *instance,
                     uint32_t *numbers) {
    *m = (Machine){
        .f = f,
        .arena = f->arena,
        .goal = unit->plan->goal,
        .is_interrupt = plan_routine(unit->plan, instance->routine)->flags & ROUTINE_INTERRUPT,
        .written = ARENA_ARRAY(f->arena, Written, f->assemblies.count),
    };
    choose_convention(f, unit, instance);
    for (int i = 0; i < OWN_OBJECTS; i++)
        VECTOR_PUSH(m->arena, m->objects, 0);
    for (Value value = 1; value < f->insts.count; value++) {
        Inst *inst = ir_inst(f, value);
        if (inst->flags & INST_LIVE || op_is_immediate(inst->op))
            renumber(m, numbers, &inst->object);
        if (inst->op == OP_ASM)
            m->written[inst->number] = adopt_assembly(m, numbers, inst);
    }
    for (CellId cell = 1; cell < f->cells.count; cell++)
        renumber(m, numbers, &f->cells.items[cell].object);
    for (uint32_t i = 0; i < f->parameters.count; i++)
        renumber(m, numbers, &f->parameters.items[i].object);
    for (uint32_t i = OWN_OBJECTS; i < m->objects.count; i++)
        numbers[m->objects.items[i]] = 0;
}
