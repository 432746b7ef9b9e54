// paths.c: control flow, and the phis that it needs.
#include "compiler/ir/lower/lower.h"

#include <string.h>

// More unwritten cells than this are written out at a join, which bounds the values alive at once.
enum { MOST_UNWRITTEN = 32 };

static void add_path(Label *label, Path *path) {
    path->next = label->paths;
    label->paths = path;
}

static uint32_t pages_for(uint32_t slots) {
    return (slots + PAGE_SLOTS - 1) / PAGE_SLOTS;
}

// The bytes that `count` slots take of one page.
static size_t page_size(uint32_t count, uint32_t page) {
    uint32_t rest = count - page * PAGE_SLOTS;
    return sizeof(Value) * (rest < PAGE_SLOTS ? rest : PAGE_SLOTS);
}

static void put_slot(Lowerer *l, uint32_t slot, Value value) {
    l->slots.items[slot] = value;
    l->pages.items[slot / PAGE_SLOTS] = NULL;
}

static Page *save_slots(Lowerer *l) {
    uint32_t count = pages_for(l->slots.count);
    for (uint32_t page = 0; page < count; page++)
        if (!l->pages.items[page])
            l->pages.items[page] =
                arena_copy(l->f->arena, &l->slots.items[(size_t)page * PAGE_SLOTS],
                           page_size(l->slots.count, page));
    return arena_copy(l->f->arena, l->pages.items, sizeof(Page) * count);
}

static Path *leave_block(Lowerer *l) {
    Arena *arena = l->f->arena;
    Path *path = arena_take(arena, sizeof *path);
    *path = (Path){
        .edge = {l->f->builder->block, 0},
        .pages = save_slots(l),
        .states = arena_copy(arena, l->states.items, sizeof(Value) * l->states.count),
        .slot_count = l->slots.count,
        .state_count = l->states.count,
    };
    memcpy(path->accesses, l->f->builder->accesses, sizeof path->accesses);
    l->f->builder->block = 0;
    return path;
}

static void move_paths(Label *from, Label *to) {
    if (!from->paths)
        return;
    Path *last = from->paths;
    while (to->paths && last->next)
        last = last->next;
    if (to->paths)
        last->next = to->paths;
    to->paths = from->paths;
    from->paths = NULL;
}

void flow_jump(Lowerer *l, Label *to) {
    if (l->f->builder->block)
        add_path(to, leave_block(l));
    else
        move_paths(&l->pending, to);
}

void flow_arrive(Lowerer *l, Label *label) {
    if (label->paths && l->f->builder->block)
        add_path(&l->pending, leave_block(l));
    move_paths(label, &l->pending);
}

void flow_branch(Lowerer *l, Test test, Label *yes, Label *no) {
    Label *holds = test.is_negated ? no : yes, *fails = test.is_negated ? yes : no;
    if (!test.op || !l->f->builder->block) {
        flow_jump(l, fails);
        return;
    }
    ir_emit(l->f, (Inst){.op = (uint8_t)test.op, .in = {test.a, test.b}, .carry = test.carry});
    Path *first = leave_block(l), *second = arena_copy(l->f->arena, first, sizeof *first);
    second->edge.side = 1;
    add_path(holds, first);
    add_path(fails, second);
}

static Value value_on(const Path *path, uint32_t slot, CellId cell) {
    if (cell)
        return cell < path->state_count ? path->states[cell] : 0;
    return slot < path->slot_count ? path->pages[slot / PAGE_SLOTS][slot % PAGE_SLOTS] : 0;
}

void flow_thread(Lowerer *l, uint32_t slot, CellId cell, Label *yes, Label *no) {
    Path *path = l->pending.paths;
    l->pending.paths = NULL;
    while (path) {
        Path *next = path->next;
        int known = ir_constant(l->f, value_on(path, slot, cell));
        add_path(known < 0 ? &l->pending : known ? yes : no, path);
        path = next;
    }
}

static Value add_phi(Function *f, CellId cell, Facts facts) {
    Inst phi = {OP_PHI, .facts = facts, .cell = cell, .number = (int32_t)f->arguments.count};
    return ir_emit(f, phi);
}

static inline Value merge(Function *f, const Path *paths, uint32_t slot, CellId cell) {
    Value first = value_on(paths, slot, cell);
    const Path *path = paths->next;
    while (path && value_on(path, slot, cell) == first)
        path = path->next;
    if (!path)
        return first;
    bool is_in_cell = cell;
    Facts facts = ir_inst(f, first)->facts;
    for (path = paths; path; path = path->next) {
        const Inst *inst = ir_inst(f, value_on(path, slot, cell));
        is_in_cell &= inst->op == OP_NONE || inst->op == OP_FETCH;
        facts = facts_join(facts, inst->facts);
    }
    if (is_in_cell)
        return 0;
    Value phi = add_phi(f, cell, facts);
    for (path = paths; path; path = path->next)
        VECTOR_PUSH(f->arena, f->arguments, value_on(path, slot, cell));
    return phi;
}

static void restore(Value *values, uint32_t count, const Value *saved, uint32_t saved_count) {
    uint32_t common = count < saved_count ? count : saved_count;
    memcpy(values, saved, sizeof *values * common);
    memset(values + common, 0, sizeof *values * (count - common));
}

// Whether every path has the page that the slots have now.
static bool is_shared_page(const Lowerer *l, const Path *paths, uint32_t page, uint32_t end) {
    while (paths && paths->slot_count >= end && paths->pages[page] == l->pages.items[page])
        paths = paths->next;
    return !paths;
}

static void take_slots(Lowerer *l, const Path *paths) {
    for (uint32_t page = 0, slot = 0; slot < l->slots.count; page++) {
        uint32_t end = slot + PAGE_SLOTS < l->slots.count ? slot + PAGE_SLOTS : l->slots.count;
        if (is_shared_page(l, paths, page, end))
            slot = end;
        for (; slot < end; slot++) {
            Value value = merge(l->f, paths, slot, 0);
            if (value != l->slots.items[slot])
                put_slot(l, slot, value);
        }
    }
}

static void take_values(Lowerer *l, const Path *paths) {
    uint32_t unwritten = 0;
    Value *accesses = memcpy(l->f->builder->accesses, paths->accesses, sizeof paths->accesses);
    for (const Path *path = paths->next; path; path = path->next)
        for (uint32_t i = 0; i < REMEMBERED_ACCESSES; i++)
            accesses[i] = accesses[i] == path->accesses[i] ? accesses[i] : 0;
    take_slots(l, paths);
    restore(l->states.items, l->states.count, paths->states, paths->state_count);
    if (!paths->next)
        return;
    for (CellId cell = 1; cell < l->states.count; cell++) {
        Value state = l->states.items[cell] = merge(l->f, paths, 0, cell);
        unwritten += state && ir_inst(l->f, state)->op != OP_FETCH;
    }
    for (CellId cell = 1;
         unwritten > MOST_UNWRITTEN && l->f->builder->block && cell < l->states.count; cell++)
        cell_sync(l, cell);
}

bool flow_settle(Lowerer *l) {
    Function *f = l->f;
    const Path *paths = l->pending.paths;
    if (!paths)
        return f->builder->block;
    l->pending.paths = NULL;
    BlockId from = paths->edge.from;
    if (!paths->next && from == f->blocks.count - 1 &&
        ir_inst(f, ir_block(f, from)->last)->op < OP_RETURN) {
        f->builder->block = from;
    } else {
        VECTOR(Edge) edges = {0};
        for (const Path *path = paths; path; path = path->next)
            VECTOR_PUSH(f->arena, edges, path->edge);
        builder_block(f, edges.items, edges.count, false);
    }
    take_values(l, paths);
    return true;
}

uint32_t slots_add(Lowerer *l, uint32_t count) {
    flow_settle(l); // a pending path may hold earlier tenants of these slots
    uint32_t first = l->slots.count;
    for (uint32_t i = 0; i < count; i++) {
        VECTOR_PUSH(l->f->arena, l->slots, 0);
        if (l->pages.count < pages_for(l->slots.count))
            VECTOR_PUSH(l->f->arena, l->pages, NULL);
        put_slot(l, first + i, 0);
    }
    return first;
}

Number slots_get(const Lowerer *l, uint32_t slot, uint32_t size) {
    Value bytes[2] = {0};
    for (uint32_t i = 0; i < size; i++)
        bytes[i] = l->slots.items[slot + i] ? l->slots.items[slot + i] : ir_const(l->f, 0);
    return (Number){bytes[0], bytes[1]};
}

void slots_set(Lowerer *l, uint32_t slot, Number value) {
    put_slot(l, slot, value.low);
    if (value.high)
        put_slot(l, slot + 1, value.high);
}

void slots_set_on(Lowerer *l, const Label *label, uint32_t slot, Value value) {
    Arena *arena = l->f->arena;
    uint32_t page = slot / PAGE_SLOTS;
    for (Path *path = label->paths; path; path = path->next) {
        Value *values = arena_copy(arena, path->pages[page], page_size(path->slot_count, page));
        values[slot % PAGE_SLOTS] = value;
        path->pages = arena_copy(arena, path->pages, sizeof(Page) * pages_for(path->slot_count));
        path->pages[page] = values;
    }
}

LoopId loop_open(Lowerer *l, uint32_t trips, uint32_t bound) {
    Function *f = l->f;
    flow_settle(l);
    BlockId header = builder_block(f, &(Edge){f->builder->block, 0}, 1, true);
    VECTOR_PUSH(f->arena, f->loops, (Loop){header, .trips = trips, .bound = bound});
    l->runs *= (float)trips;
    return f->loops.count - 1;
}

// Until the loop is closed, the phi's second argument is its slot.
static Value carry(Function *f, Value current, uint32_t slot, CellId cell) {
    const Inst *inst = ir_inst(f, current);
    if (inst->op == OP_PHI && inst->block == f->builder->block)
        return current;
    Value phi = add_phi(f, cell, facts_between(0, 255));
    VECTOR_PUSH(f->arena, f->arguments, current);
    VECTOR_PUSH(f->arena, f->arguments, slot);
    return phi;
}

void loop_carry_slots(Lowerer *l, uint32_t slot, uint32_t count) {
    for (uint32_t i = slot; i < slot + count; i++)
        put_slot(l, i, carry(l->f, l->slots.items[i], i, 0));
}

void loop_carry_cell(Lowerer *l, CellId cell) {
    l->states.items[cell] = carry(l->f, l->states.items[cell], 0, cell);
}

void loop_close(Lowerer *l, LoopId id) {
    Function *f = l->f;
    l->runs /= (float)f->loops.items[id].trips;
    if (!is_reachable(l))
        return;
    Edge back;
    // The way out of an inner loop may start before that loop's body.
    if (l->pending.paths && !l->pending.paths->next && l->pending.paths->edge.from >= l->latch) {
        back = l->pending.paths->edge;
        take_values(l, l->pending.paths);
        l->pending.paths = NULL;
    } else {
        flow_settle(l);
        back = (Edge){f->builder->block, 0};
        f->builder->block = 0;
    }
    Loop *loop = &f->loops.items[id];
    l->latch = loop->latch = back.from;
    builder_close_loop(f, loop->header, back);
    for (Value phi = ir_block(f, loop->header)->first; ir_inst(f, phi)->op == OP_PHI;
         phi = ir_inst(f, phi)->next) {
        Value *argument = ir_argument(f, phi, 1);
        CellId cell = ir_inst(f, phi)->cell;
        *argument = cell ? l->states.items[cell] : l->slots.items[*argument];
    }
}
