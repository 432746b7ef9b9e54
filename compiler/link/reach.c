// reach.c: one walk over all that the roots reach, which notes what each instruction asks of the
// object that it names, and builds the call graph.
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

static void weigh_access(Linker *l, const Code *code, const Instruction *instruction, ObjectId id) {
    Placed *placed = &l->placed[id];
    const Object *object = &l->objects[id];
    Mnemonic mnemonic = instruction->mnemonic;
    Form far = opcode_form(mnemonic, instruction->mode, false);
    Form near = opcode_form(mnemonic, instruction->mode, true);
    // `jmp (p)` works anywhere but across a page boundary, and so always in zero page.
    if (form_sizes[far] == 2 || (instruction->flags & INSTRUCTION_ZERO_PAGE) ||
        (far == FORM_INDIRECT && object_in_ram(object))) {
        placed->needs_zero_page = true;
        if (!object_in_ram(object) && placed->address + object->size > PAGE_SIZE)
            refuse_operand(l, code, instruction);
        return;
    }
    float weight = instruction_weight(code, instruction);
    if (opcode_pays_for_crossing(mnemonic, far))
        placed->crossing_cost += weight;
    if (near == far || (instruction->flags & INSTRUCTION_NO_WRAP))
        return;
    int saved = opcode_of(mnemonic, far).cycles - opcode_of(mnemonic, near).cycles;
    placed->zero_page_gain += (float)saved * weight + BYTE_WORTH;
    placed->speeds_interrupt |= saved && code->thread == THREAD_INTERRUPT;
}

// Notes what the stack's depth depends on, so that most routines need no second look for it.
static void note_jump(Linker *l, Placed *placed, const Instruction *instruction, ObjectId target) {
    bool is_call = instruction->mnemonic == M_JSR;
    if (target && l->objects[target].kind == OBJECT_CODE)
        placed->has_tail_calls |= !is_call;
    else
        placed->moves_stack |=
            is_call || (instruction->base != BASE_LABEL && instruction->mode == MODE_DIRECT);
}

static void survey_operand(Linker *l, ObjectId id, const Code *code,
                           const Instruction *instruction) {
    ObjectId target = operand_object(code, instruction);
    bool is_access = instruction->mode >= MODE_DIRECT;
    bool is_jump = instruction->mode == MODE_DIRECT &&
                   !mnemonic_has(instruction->mnemonic, TRAIT_LOADS | TRAIT_STORES);
    if (target)
        add_reference(l, id, target);
    if (target && !is_jump && l->objects[target].kind == OBJECT_CODE)
        l->placed[id].routine_address = instruction;
    l->placed[id].moves_stack |=
        instruction->mode == MODE_INDIRECT || l->placed[id].routine_address;
    if (is_jump)
        note_jump(l, &l->placed[id], instruction, target);
    else if (is_access && target)
        weigh_access(l, code, instruction, target);
    else if (is_access && instruction->base == BASE_NONE)
        claim_written_address(l, code, instruction);
}

static void survey_code(Linker *l, ObjectId id) {
    const Code *code = l->objects[id].code;
    Placed *placed = &l->placed[id];
    placed->labels = ARENA_ARRAY(l->scratch, uint32_t, code->label_count);
    for (uint32_t i = 0; i < code->count; i++) {
        const Instruction *instruction = &code->instructions[i];
        Mnemonic mnemonic = instruction->mnemonic;
        if (mnemonic == M_LABEL)
            placed->labels[instruction->target] = i;
        else if (instruction->mode >= MODE_DIRECT || instruction->base == BASE_OBJECT)
            survey_operand(l, id, code, instruction);
        else if (mnemonic == M_PHA || mnemonic == M_PHP || mnemonic == M_TXS || mnemonic == M_BRK)
            placed->moves_stack = true;
    }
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
