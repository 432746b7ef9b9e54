// inspect.c: prints a Function, and checks that it keeps the rules of ir.h.
#include "compiler/ir/ir.h"

#include <assert.h>

static void print_value(const Function *f, Value value, Text *out) {
    const Inst *inst = ir_inst(f, value);
    if (inst->op == OP_CONST)
        text_printf(out, " #%d", inst->number);
    else if (op_is_immediate(inst->op))
        text_printf(out, " #%co%u%+d", inst->op == OP_ADDRESS_LOW ? '<' : '>', inst->object,
                    inst->number);
    else
        text_printf(out, value ? " v%u" : " -", value);
}

static void print_object(const Image *image, const ObjectId *objects, ObjectId id, int32_t offset,
                         Text *out) {
    const char *name = image->objects.items[objects ? objects[id] : id].name;
    text_printf(out, " %s%+d", name ? name : "(unnamed)", offset);
}

static void print_inst(const Function *f, const Image *image, const ObjectId *objects, Value value,
                       Text *out) {
    static const char *const names[] = {
#define X(name) #name,
        OPS(X)
#undef X
    };
    const Inst *inst = ir_inst(f, value);
    text_printf(out, "    v%u = %s", value, names[inst->op]);
    for (uint32_t i = 0; inst->op == OP_PHI && i < ir_block(f, inst->block)->edge_count; i++)
        print_value(f, *ir_argument(f, value, i), out);
    for (int i = 0; i < IN_COUNT; i++)
        if (inst->in[i])
            print_value(f, inst->in[i], out);
    if (inst->object)
        print_object(image, objects, inst->object, inst->op == OP_CALL ? 0 : inst->number, out);
    else if (inst->number && inst->op != OP_PHI)
        text_printf(out, " %d", inst->number);
    if (inst->carry)
        text_printf(out, " carry v%u", inst->carry);
    if (inst->cell) {
        Cell cell = f->cells.items[inst->cell];
        text_add(out, " in");
        print_object(image, objects, cell.object, (int32_t)cell.offset, out);
    }
    if (inst->root != value)
        text_printf(out, " same v%u", inst->root);
    if (inst->facts.min || inst->facts.max < 255)
        text_printf(out, " %u..%u", inst->facts.min, inst->facts.max);
    text_printf(out, "%s%s\n", inst->flags & INST_FOLDED ? " folded" : "",
                inst->flags & INST_FUSED ? " fused" : "");
}

void ir_print(const Function *f, const Image *image, const ObjectId *objects, Text *out) {
    for (BlockId id = 1; id < f->blocks.count; id++) {
        const Block *block = ir_block(f, id);
        text_printf(out, "  b%u: loop %u, runs %.2f\n", id, block->loop, block->frequency);
        FOR_EACH_INSTRUCTION (value, f, id)
            print_inst(f, image, objects, value, out);
        if (block->next[0])
            text_printf(out, block->next[1] ? "    to b%u else b%u\n" : "    to b%u\n",
                        block->next[0], block->next[1]);
    }
}

static bool is_available(const Function *f, Value value, BlockId in, const bool *seen) {
    const Inst *inst = ir_inst(f, value);
    while (in > inst->block)
        in = ir_block(f, in)->dominator;
    return !value || op_is_immediate(inst->op) ||
           (seen[value] && op_has_value(inst->op) && in == inst->block);
}

static void verify_block(const Function *f, BlockId id, bool *seen) {
    const Block *block = ir_block(f, id);
    Value carrier = 0;
    for (LoopId loop = block->loop; loop; loop = f->loops.items[loop].parent)
        assert(id <= f->loops.items[loop].latch);
    FOR_EACH_INSTRUCTION (value, f, id) {
        const Inst *inst = ir_inst(f, value);
        assert(inst->block == id && inst->op >= OP_PHI);
        assert(inst->op != OP_PHI || !inst->previous || ir_inst(f, inst->previous)->op == OP_PHI);
        assert(inst->op < OP_RETURN || !inst->next);
        assert(!inst->carry || inst->carry == carrier || inst->op == OP_POINTER_HIGH);
        for (int i = 0; i < IN_COUNT; i++)
            assert(is_available(f, inst->in[i], id, seen));
        carrier = op_keeps_carry(inst->op) ? carrier : value;
        seen[value] = true;
    }
    assert((block->next[1] != 0) == (ir_inst(f, block->last)->op > OP_RETURN));
    for (int side = 0; side < 2 && block->next[side]; side++) {
        assert(ir_edge(f, block->next[side], block->entry[side]).from == id);
        for (Value phi = ir_block(f, block->next[side])->first; ir_inst(f, phi)->op == OP_PHI;
             phi = ir_inst(f, phi)->next) {
            Value argument = *ir_argument(f, phi, block->entry[side]);
            assert(is_available(f, argument, id, seen));
        }
    }
}

void ir_verify(const Function *f) {
    ArenaMark mark = arena_mark(f->arena);
    bool *seen = ARENA_ARRAY(f->arena, bool, f->insts.count);
    for (BlockId id = 1; id < f->blocks.count; id++)
        verify_block(f, id, seen);
    arena_release(f->arena, mark);
}
