// hoist.c: moves what does not change in a loop to just before it, innermost loops first.
#include "compiler/ir/builder.h"

enum {
    MOST_STORES = 48, // a loop with more keeps its loads
    TWINS_SEEN = 32,
    MOST_MOVED = 48,     // out of one loop, in which each of them is alive all the way
    TALLEST_NEST = 8,    // each block is looked at for so many of the loops around it
    LEAST_RUNS = 2,      // for each entry, to be worth a place in memory
    LEAST_LOAD_RUNS = 5, // a load gains less
};

typedef struct {
    Function *f;
    LoopId loop;
    BlockId before;
    LoopId *changed_in; // by cell
    Value stores[MOST_STORES];
    uint32_t store_count, pointer_count, moved_count;
    bool writes_anything;
} Hoister;

static void note_effects(Hoister *h, BlockId block) {
    FOR_EACH_INSTRUCTION (value, h->f, block) {
        const Inst *inst = ir_inst(h->f, value);
        if (inst->op != OP_FETCH)
            h->changed_in[inst->op == OP_SYNC ? ir_inst(h->f, inst->in[0])->cell : inst->cell] =
                h->loop;
        if (inst->op == OP_STORE && h->store_count < MOST_STORES)
            h->stores[h->store_count++] = value;
        else if (inst->op == OP_STORE || inst->op == OP_ASM || inst->op == OP_CALL)
            h->writes_anything |= !(inst->flags & INST_READ_ONLY);
    }
}

static bool is_steady_load(const Hoister *h, const Inst *load) {
    // A pointer may be wild where the loop would not have used it.
    if (load->flags & INST_SHARED || ir_has_pointer(load))
        return false;
    if (h->writes_anything && !(load->flags & INST_READ_ONLY))
        return false;
    for (uint32_t i = 0; i < h->store_count; i++)
        if (ir_may_overlap(h->f, load, ir_inst(h->f, h->stores[i])))
            return false;
    return true;
}

static bool has_steady_operands(const Hoister *h, Inst *inst) {
    bool steady = true;
    for (int i = 0; i < IN_COUNT; i++) {
        inst->in[i] = ir_resolve(h->f, inst->in[i]);
        steady = steady && !ir_loop_holds(h->f, h->loop, ir_inst(h->f, inst->in[i])->block);
    }
    return steady;
}

static void move_out(Hoister *h, Value value) {
    Function *f = h->f;
    Inst *inst = ir_inst(f, value);
    Value last = ir_block(f, h->before)->last, twin = last;
    bool can_merge = !inst->carry && !(inst->flags & INST_GIVES_CARRY);
    for (int seen = 0; can_merge && twin && seen < TWINS_SEEN; seen++) {
        Inst *other = ir_inst(f, twin);
        if (!op_has_value(other->op) ||
            (inst->cell && other->cell == inst->cell && other->op != OP_FETCH))
            break;
        if (!other->carry && ir_alike(f, inst, other)) {
            other->flags &= inst->flags | (uint16_t)~INST_IS_SUM;
            ir_replace(f, value, twin);
            return;
        }
        twin = other->previous;
    }
    // These held only under the tests that led to its old place.
    if (inst->block != f->loops.items[h->loop].header)
        inst->facts = (Facts){.max = 255};
    inst->carry_out = CARRY_UNKNOWN;
    ir_unlink(f, value);
    ir_insert(f, value, h->before, last);
    h->moved_count++;
    h->pointer_count += inst->op == OP_POINTER_LOW;
    if (ir_loop_holds(f, h->loop, ir_inst(f, inst->root)->block))
        inst->root = value;
}

// Moves the chain that starts at `first` if all of it can go. Returns the instruction after it.
static Value hoist_chain(Hoister *h, Value first) {
    Function *f = h->f;
    Value last = first;
    bool steady = has_steady_operands(h, ir_inst(f, first));
    while (ir_inst(f, last)->flags & INST_GIVES_CARRY) {
        const Inst *taker = ir_inst(f, ir_inst(f, last)->next);
        if (taker->carry != last || taker->op > OP_REDUCE)
            return ir_inst(f, last)->next;
        last = ir_inst(f, last)->next;
        steady &= has_steady_operands(h, ir_inst(f, last));
    }
    Value after = ir_inst(f, last)->next;
    // A pointer's steady half is set once, even if the other is not.
    if (!steady && ir_inst(f, first)->op == OP_POINTER_LOW &&
        has_steady_operands(h, ir_inst(f, first)))
        move_out(h, first);
    for (Value value = first, next; steady && value != after; value = next) {
        next = ir_inst(f, value)->next;
        move_out(h, value);
    }
    return after;
}

static bool is_candidate(const Hoister *h, const Inst *inst, float runs) {
    if (h->moved_count >= MOST_MOVED)
        return false;
    switch (inst->op) {
    case OP_FETCH: return h->changed_in[inst->cell] != h->loop;
    case OP_POINTER_LOW: return runs >= LEAST_RUNS && h->pointer_count < h->f->cpu->kept_pointers;
    case OP_LOAD:
        return (runs >= LEAST_LOAD_RUNS || !inst->in[IN_INDEX] || inst->flags & INST_MULTIPLE) &&
               is_steady_load(h, inst) && runs >= LEAST_RUNS;
    default: return op_is_arithmetic(inst->op) && !inst->carry && runs >= LEAST_RUNS;
    }
}

static bool is_plain_sum(const Inst *inst) {
    return (inst->op == OP_ADD || inst->op == OP_SUB) && !inst->carry &&
           !(inst->flags & INST_GIVES_CARRY);
}

// A constant that is added to a sum joins the term of it that is steady, in front of the loop.
static void hoist_constant_term(Hoister *h, Value value) {
    Function *f = h->f;
    Inst outer = *ir_inst(f, value), inner = *ir_inst(f, outer.previous);
    int constant = outer.op == OP_ADD ? ir_constant(f, outer.in[1]) : -1;
    if (constant < 0 || outer.in[0] != outer.previous || !is_plain_sum(&outer) ||
        !is_plain_sum(&inner) || inner.flags & INST_NAMED || ir_constant(f, inner.in[1]) >= 0)
        return;
    int side = ir_loop_holds(f, h->loop, ir_inst(f, inner.in[0])->block);
    if (ir_loop_holds(f, h->loop, ir_inst(f, inner.in[side])->block))
        return;
    Value term = ir_const(f, (unsigned)(side && inner.op == OP_SUB ? -constant : constant));
    Value steady = ir_add(
        f, (Inst){OP_ADD, .facts = {0, 255}, .in = {inner.in[side], term}, .origin = outer.origin});
    ir_insert(f, steady, h->before, ir_block(f, h->before)->last);
    h->moved_count++;
    Inst *sum = ir_inst(f, value);
    sum->op = inner.op;
    sum->carry_out = CARRY_UNKNOWN;
    sum->in[side] = steady;
    sum->in[!side] = inner.in[!side];
}

static void hoist_block(Hoister *h, BlockId block) {
    Function *f = h->f;
    float runs = ir_block(f, block)->frequency / ir_block(f, h->before)->frequency;
    for (Value value = ir_block(f, block)->first; value;) {
        if (ir_inst(f, value)->op == OP_ADD && is_candidate(h, ir_inst(f, value), runs))
            hoist_constant_term(h, value);
        const Inst *inst = ir_inst(f, value);
        value = is_candidate(h, inst, runs) ? hoist_chain(h, value) : inst->next;
    }
}

void ir_hoist(Function *f) {
    LoopId *changed_in = ARENA_ARRAY(f->arena, LoopId, f->cells.count);
    for (LoopId id = f->loops.count - 1; id; id--) {
        const Loop *loop = &f->loops.items[id];
        if (!loop->latch || loop->height > TALLEST_NEST)
            continue;
        Hoister h = {f, id, ir_edge(f, loop->header, 0).from, .changed_in = changed_in};
        for (BlockId block = loop->header; block <= loop->latch; block++)
            if (ir_loop_holds(f, id, block))
                note_effects(&h, block);
        for (BlockId block = loop->header; block <= loop->latch; block++)
            if (ir_block(f, block)->loop == id)
                hoist_block(&h, block);
    }
}
