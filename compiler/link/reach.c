// reach.c: one walk over all that the roots reach, which notes what each routine asks of the
// objects that it names, and builds the call graph.
#include "compiler/link/linker.h"

// A byte of ROM is worth this many cycles, so that code that hardly runs still has a say.
static const float BYTE_WORTH = 0.01F;

enum { RAM_MIRRORS_END = 0x2000 };

static void link_object(Linker *l, ObjectId id, ObjectId named_by) {
    Placed *placed = &l->placed[id];
    if (!placed->named_by && id != named_by)
        placed->named_by = named_by;
    if (!id || placed->is_linked)
        return;
    const Object *object = &l->objects[id];
    placed->is_linked = true;
    placed->size = object->size;
    placed->address = object->kind == OBJECT_FIXED ? object->address : rom_start(l);
    VECTOR_PUSH(l->scratch, l->linked, id);
}

static inline void add_reference(Linker *l, ObjectId from, ObjectId to) {
    if (!l->placed[to].named_by)
        link_object(l, to, from);
    if (l->placed[to].last_named_by == from)
        return;
    l->placed[to].last_named_by = from;
    if (to != from && (l->objects[to].kind == OBJECT_CODE || l->objects[to].relocation_count))
        VECTOR_PUSH(l->scratch, l->edges, to);
}

static void claim(Linker *l, uint32_t address, uint32_t size) {
    if (address >= RAM_MIRRORS_END)
        return;
    uint32_t start = address % ram_end(l), end = start + size;
    VECTOR_PUSH(l->scratch, l->claimed, (Range){start, end < ram_end(l) ? end : ram_end(l)});
    if (end > ram_end(l) && address + ram_end(l) - start < RAM_MIRRORS_END)
        VECTOR_PUSH(l->scratch, l->claimed, (Range){0, end - ram_end(l)});
}

// The user's `sta $10` must not land on a variable. What an index adds cannot be known.
static void claim_written_address(Linker *l, const Code *code, const Instruction *instruction) {
    if (instruction->base != BASE_NONE || instruction->mode < MODE_DIRECT ||
        instruction_goes_there(instruction))
        return;
    const Routine *writer = &l->program->routines.items[code->origins[instruction->origin].routine];
    bool is_indexed = instruction->mode == MODE_X || instruction->mode == MODE_Y;
    if (!(writer->flags & ROUTINE_RUNTIME) && !is_indexed)
        claim(l, (uint32_t)instruction->offset, instruction->mode == MODE_DIRECT ? 1 : 2);
}

static void refuse_operand(Linker *l, const Code *code, const Instruction *instruction) {
    Diag *diag = diag_error(l->build, E_ZERO_PAGE_FULL, origin_span(l, code, instruction->origin),
                            "this `%s` needs its operand in zero page, where `%s` cannot be",
                            mnemonic_name(instruction->mnemonic),
                            object_name(l, operand_object(code, instruction)));
    diag_hint(l->build, diag, "use an ordinary variable; a pointer is a `word`");
}

static void weigh_use(Linker *l, const Code *code, const Use *use, ObjectId id) {
    Placed *placed = &l->placed[id];
    const Object *object = &l->objects[id];
    // `jmp (p)` works anywhere but across a page boundary, and so always in zero page.
    placed->needs_zero_page |=
        use->zero_page_at || (use->flags & USE_INDIRECT && object_in_ram(object));
    if (use->zero_page_at && !object_in_ram(object) && placed->address + object->size > PAGE_SIZE)
        refuse_operand(l, code, &code->instructions[use->zero_page_at - 1]);
    placed->crossing_cost += use->indexed_loads * code->frequency;
    placed->zero_page_gain +=
        use->saved_cycles * code->frequency + BYTE_WORTH * (float)use->shorter_count;
    placed->speeds_interrupt |= use->flags & USE_SAVES_CYCLES && code->thread == THREAD_INTERRUPT;
}

// Notes what the stack's depth depends on, so that most routines need no second look for it.
static void note_flow(Placed *placed, const Code *code, const Use *use, bool is_routine) {
    const Instruction *named = use->named_at ? &code->instructions[use->named_at - 1] : NULL;
    if (is_routine && named && (!placed->routine_address || named > placed->routine_address))
        placed->routine_address = named;
    placed->moves_stack |=
        is_routine ? named != NULL : (use->flags & (USE_CALLED | USE_JUMPED_TO)) != 0;
}

static void survey_code(Linker *l, ObjectId id) {
    const Code *code = l->objects[id].code;
    const Summary *summary = code->summary;
    Placed *placed = &l->placed[id];
    placed->labels = summary_labels(summary);
    placed->moves_stack = summary->moves_stack;
    for (const Use *use = summary->uses; use < summary->uses + summary->use_count; use++) {
        ObjectId target = code->objects[use->slot];
        note_flow(placed, code, use, target && l->objects[target].kind == OBJECT_CODE);
        if (!target)
            continue;
        add_reference(l, id, target);
        weigh_use(l, code, use, target);
    }
    for (uint32_t i = 0; summary->has_addresses && i < code->count; i++)
        claim_written_address(l, code, &code->instructions[i]);
}

// Depth first, with a stack of our own: a chain of calls may be as long as the program.
static void order_callees_first(Linker *l) {
    uint32_t *visits = ARENA_ARRAY(l->scratch, uint32_t, l->image->objects.count); // edges + 1
    ObjectList path = {0};
    FOR_EACH_OBJECT (start, l->linked) {
        if (visits[start] ||
            (l->objects[start].kind != OBJECT_CODE && !l->placed[start].edge_count))
            continue;
        VECTOR_PUSH(l->scratch, path, start);
        visits[start] = 1;
        while (path.count) {
            ObjectId id = path.items[path.count - 1];
            const Placed *placed = &l->placed[id];
            if (visits[id] > placed->edge_count) {
                VECTOR_PUSH(l->scratch, l->callees_first, id);
                path.count--;
                continue;
            }
            ObjectId next = l->edges.items[placed->first_edge + visits[id]++ - 1];
            if (!visits[next]) {
                visits[next] = 1;
                VECTOR_PUSH(l->scratch, path, next);
            }
        }
    }
}

void reach_objects(Linker *l) {
    for (Thread thread = 0; thread < THREAD_COUNT; thread++)
        link_object(l, l->image->roots[thread], 0);
    for (ObjectId id = 1; id < l->image->objects.count; id++) {
        const Object *object = &l->objects[id];
        if (object->is_kept)
            link_object(l, id, 0);
        if (object->kind == OBJECT_FIXED)
            claim(l, object->address, object->size);
    }
    FOR_EACH_OBJECT (id, l->linked) { // which grows meanwhile
        const Object *object = &l->objects[id];
        l->placed[id].first_edge = l->edges.count;
        if (object->kind == OBJECT_CODE)
            survey_code(l, id);
        for (uint32_t i = 0; i < object->relocation_count; i++)
            add_reference(l, id, object->relocations[i].target);
        l->placed[id].edge_count = l->edges.count - l->placed[id].first_edge;
    }
    order_callees_first(l);
}
