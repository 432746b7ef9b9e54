// builder.c: blocks, value numbering, and what memory is known to hold.
#include "compiler/ir/builder.h"

// In blocks. A value from further back is made again, which bounds how many are alive at once.
enum { FURTHEST_REUSE = 100 };

void builder_start(Function *f, Arena *arena, const Processor *cpu, bool optimizes) {
    *f = (Function){arena, cpu, .builder = ARENA_NEW(arena, Builder)};
    Builder *b = f->builder;
    b->optimizes = optimizes;
    b->table_size = 64;
    b->table = ARENA_ARRAY(arena, Value, b->table_size);
    f->insts.capacity = 64;
    f->insts.items = arena_take(arena, sizeof(Inst) * f->insts.capacity);
    VECTOR_PUSH(arena, f->insts, (Inst){.facts = {0, 255}});
    VECTOR_PUSH(arena, f->blocks, (Block){0});
    VECTOR_PUSH(arena, f->loops, (Loop){0});
    VECTOR_PUSH(arena, f->cells, (Cell){0});
    VECTOR_PUSH(arena, b->refinements, (Refinement){0});
}

void builder_resume(Function *f, BlockId block, uint32_t origin) {
    Builder *b = f->builder;
    b->optimizes = false;
    b->refinement_of.count = 0;
    b->block = block;
    b->origin = origin;
}

static BlockId common_dominator(const Function *f, BlockId a, BlockId b) {
    while (a != b) {
        if (ir_block(f, a)->depth < ir_block(f, b)->depth)
            b = ir_block(f, b)->dominator;
        else
            a = ir_block(f, a)->dominator;
    }
    return a;
}

static void connect(Function *f, BlockId to, Edge edge) {
    Block *block = ir_block(f, to);
    ir_block(f, edge.from)->next[edge.side] = to;
    ir_block(f, edge.from)->entry[edge.side] = block->edge_count;
    f->edges.items[block->first_edge + block->edge_count++] = edge;
}

static void note_dominators(Function *f, BlockId id) {
    Builder *b = f->builder;
    uint32_t known = b->dominators.count;
    while (b->dominators.count <= ir_block(f, id)->depth)
        VECTOR_PUSH(f->arena, b->dominators, 0);
    b->dominators.count = ir_block(f, id)->depth + 1;
    for (; id; id = ir_block(f, id)->dominator) {
        uint32_t depth = ir_block(f, id)->depth;
        if (depth < known && b->dominators.items[depth] == id)
            break;
        b->dominators.items[depth] = id;
    }
}

BlockId builder_block(Function *f, const Edge *edges, uint32_t count, bool is_header) {
    BlockId id = f->blocks.count;
    Block block = {.first_edge = f->edges.count};
    for (uint32_t i = 0; i < count; i++)
        block.dominator = i ? common_dominator(f, block.dominator, edges[i].from) : edges[i].from;
    block.depth = count ? ir_block(f, block.dominator)->depth + 1 : 0;
    VECTOR_PUSH(f->arena, f->blocks, block);
    for (uint32_t i = 0; i < count + is_header; i++)
        VECTOR_PUSH(f->arena, f->edges, (Edge){0});
    for (uint32_t i = 0; i < count; i++)
        connect(f, id, edges[i]);
    note_dominators(f, id);
    f->builder->block = id;
    if (is_header)
        ir_forget_memory(f);
    else if (count == 1)
        ir_learn_from_edge(f, edges[0]);
    return id;
}

void builder_close_loop(Function *f, BlockId header, Edge back) {
    connect(f, header, back);
}

bool builder_dominates(const Function *f, BlockId block) {
    const Builder *b = f->builder;
    uint32_t depth = ir_block(f, block)->depth;
    return !block || (depth < b->dominators.count && b->dominators.items[depth] == block);
}

Value ir_emit(Function *f, Inst inst) {
    Builder *b = f->builder;
    if (!b->block)
        return ir_const(f, 0);
    inst.origin = b->origin;
    if (!inst.facts.max && !inst.facts.zeros)
        inst.facts = facts_between(0, 255);
    Value value = ir_add(f, inst);
    ir_insert(f, value, b->block, ir_block(f, b->block)->last);
    return value;
}

Value ir_const(Function *f, unsigned number) {
    uint8_t byte = (uint8_t)number;
    Value *known = &f->builder->constants[byte];
    if (!*known)
        *known = ir_add(
            f, (Inst){.op = OP_CONST, .number = byte, .facts = {byte, byte, (uint8_t)~byte, byte}});
    return *known;
}

static uint32_t hash_of(const Function *f, const Inst *inst) {
    uint32_t hash = inst->op + (uint32_t)inst->number * 64 + inst->object * 4099;
    hash = (hash * 31 + ir_root(f, inst->in[0])) * 131 + ir_root(f, inst->in[1]);
    return hash * 2654435761U >> 8;
}

static bool chain_matches(const Function *f, Value value, const Inst *chain, uint32_t count) {
    for (; count && value; value = ir_inst(f, value)->carry)
        if (!ir_alike(f, ir_inst(f, value), &chain[--count]))
            return false;
    return !count && !value;
}

// The entry for a chain: empty, or its latest copy, which may not be usable from here.
static Value *table_entry(const Function *f, const Inst *chain, uint32_t count) {
    const Builder *b = f->builder;
    for (uint32_t at = hash_of(f, &chain[count - 1]);; at++) {
        Value *entry = &b->table[at & (b->table_size - 1)];
        if (!*entry || chain_matches(f, *entry, chain, count))
            return entry;
    }
}

static void table_put(Function *f, Value *entry, Value value) {
    Builder *b = f->builder;
    b->table_count += !*entry;
    *entry = value;
    if (b->table_count * 2 < b->table_size)
        return;
    const Value *old = b->table;
    uint32_t old_size = b->table_size;
    b->table_size *= 4;
    b->table = ARENA_ARRAY(f->arena, Value, b->table_size);
    for (uint32_t i = 0; i < old_size; i++) {
        if (!old[i])
            continue;
        uint32_t at = hash_of(f, ir_inst(f, old[i]));
        while (b->table[at & (b->table_size - 1)])
            at++;
        b->table[at & (b->table_size - 1)] = old[i];
    }
}

Value ir_address(Function *f, Op half, ObjectId object, int32_t offset) {
    Inst inst = {.op = (uint8_t)half, .object = object, .number = offset, .facts = {0, 255}};
    Value *entry = table_entry(f, &inst, 1);
    Value value = *entry ? *entry : ir_add(f, inst);
    table_put(f, entry, value);
    return value;
}

// A short step costs less than keeping the result for later.
static bool is_cheap(const Function *f, const Inst *inst) {
    int step = inst->op == OP_ADD ? ir_constant(f, inst->in[1]) : -1;
    return step > 0 && (step < 128 ? step : 256 - step) <= f->cpu->longest_step;
}

// An entry of the table, if that can be used here; else 0.
static Value reusable(const Function *f, Value value) {
    BlockId block = ir_inst(f, value)->block;
    bool is_near = f->builder->optimizes && f->builder->block - block <= FURTHEST_REUSE;
    return value && is_near && builder_dominates(f, block) ? value : 0;
}

Value ir_chain(Function *f, const Inst *chain, uint32_t count) {
    Value *entry = table_entry(f, chain, count), earlier = reusable(f, *entry);
    if (earlier && (count > 1 || !is_cheap(f, chain)))
        return earlier;
    Value value = 0;
    for (uint32_t i = 0; i < count; i++) {
        Inst inst = chain[i];
        inst.carry = value;
        inst.root = ir_root(f, earlier);
        if (op_is_arithmetic(inst.op))
            ir_deduce(f, &inst);
        if (count == 1 && inst.facts.max == inst.facts.min && op_is_arithmetic(inst.op))
            return ir_const(f, inst.facts.min);
        value = ir_emit(f, inst);
    }
    if (!earlier)
        table_put(f, entry, value);
    return value;
}

void ir_forget_memory(Function *f) {
    for (uint32_t i = 0; i < REMEMBERED_ACCESSES; i++)
        f->builder->accesses[i] = 0;
}

static void remember(Builder *b, Value access) {
    uint32_t at = 0;
    while (at < REMEMBERED_ACCESSES && b->accesses[at])
        at++;
    if (b->optimizes)
        b->accesses[at < REMEMBERED_ACCESSES ? at : b->access_count++ % REMEMBERED_ACCESSES] =
            access;
}

// A load that repeats a known value stays, with that value as its root: loading again is cheaper
// than keeping a copy, and free if a register still has it.
Value ir_load(Function *f, Inst access) {
    Builder *b = f->builder;
    access.op = OP_LOAD;
    if (access.flags & INST_SHARED)
        return ir_emit(f, access);
    for (uint32_t i = 0; i < REMEMBERED_ACCESSES; i++) {
        const Inst *earlier = ir_inst(f, b->accesses[i]);
        if (!b->accesses[i] || !ir_same_address(f, earlier, &access))
            continue;
        Value known = earlier->op == OP_STORE ? earlier->in[0] : b->accesses[i];
        access.root = ir_root(f, known);
        if (op_is_immediate(ir_inst(f, access.root)->op))
            return access.root;
        if (earlier->flags & INST_MULTIPLE) // it is bound for a register, and may stay there
            return known;
        access.facts = ir_facts(f, known);
        return ir_emit(f, access);
    }
    // What ROM holds is never forgotten.
    bool is_constant = access.flags & INST_READ_ONLY && !ir_has_pointer(&access);
    Value *entry = is_constant ? table_entry(f, &access, 1) : NULL;
    access.root = entry ? ir_root(f, reusable(f, *entry)) : 0;
    Value value = ir_emit(f, access);
    if (entry && !access.root && b->block)
        table_put(f, entry, value);
    remember(b, value);
    return value;
}

// Only where the index is a counter or an argument, and so likely to be in a register still.
Value ir_load_again(Function *f, Value value) {
    const Inst *load = ir_inst(f, value), *index = ir_inst(f, load->in[IN_INDEX]);
    if (load->op != OP_LOAD || ir_has_pointer(load) || index->cell ||
        (index->op && index->op != OP_PHI && index->op != OP_PARAMETER))
        return value;
    for (uint32_t i = 0; i < REMEMBERED_ACCESSES; i++) {
        if (f->builder->accesses[i] == value) {
            Inst again = *load;
            again.flags &= (uint16_t)~INST_NAMED;
            return ir_emit(f, again);
        }
    }
    return value;
}

void ir_store(Function *f, Inst access, Value value) {
    Builder *b = f->builder;
    access.op = OP_STORE;
    access.in[0] = value;
    for (uint32_t i = 0; i < REMEMBERED_ACCESSES; i++)
        if (b->accesses[i] && ir_may_overlap(f, ir_inst(f, b->accesses[i]), &access))
            b->accesses[i] = 0;
    Value store = ir_emit(f, access);
    if (!(access.flags & INST_SHARED))
        remember(b, store);
}
