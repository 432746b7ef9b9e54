// blocks.c: what each part of the program costs, and why it is there. Every linked object is a
// block. So is a routine that was inlined into a root, or across the border between the user's
// code and the runtime, so that a feature has its line however it was compiled.
#include "compiler/base/plaintext.h"
#include "compiler/base/source.h"
#include "compiler/link/linker.h"
#include "compiler/link/print.h"

#include <string.h>

typedef struct {
    const Linker *l;
    uint32_t *frame_bytes;   // by ObjectId
    uint32_t *inlined_block; // by RoutineId: its index in the result, plus one
} Lister;

static const Routine *routine_at(const Linker *l, const Code *code, uint32_t origin) {
    return &l->program->routines.items[code->origins[origin].routine];
}

static const char *describe_call(const Linker *l, const char *name, Span at) {
    if (!at.file)
        return name;
    const char *file = l->build->sources.items[at.file].name;
    Text text = {.arena = l->build->arena};
    text_add(&text, name);
    text_add(&text, " at ");
    plaintext_show(&text, string_bytes(file));
    text_add(&text, ":");
    print_number(&text, source_position(l->build, at.file, at.start).line, 0);
    return text.data;
}

static const char *public_name(const Routine *routine) {
    return routine->builtin ? routine->builtin : routine->name;
}

static const char *reason_for(const Linker *l, ObjectId id) {
    const Object *object = &l->objects[id];
    if (id == l->image->roots[THREAD_MAIN])
        return "the reset vector";
    if (id == l->image->roots[THREAD_INTERRUPT])
        return "the NMI vector";
    ObjectId named_by = l->placed[id].named_by;
    const char *name = object->needed_through
                           ? public_name(&l->program->routines.items[object->needed_through])
                       : named_by ? object_name(l, named_by)
                                  : "its declaration";
    return describe_call(l, name, object->needed_at);
}

// The origin, among `index` and its callers, whose routine is the block that it counts for; 0 for
// the routine that holds the code.
static uint32_t block_origin(const Linker *l, const Code *code, bool is_root, uint32_t index) {
    for (uint32_t caller; (caller = code->origins[index].caller); index = caller) {
        bool crosses = (routine_at(l, code, index)->flags ^ routine_at(l, code, caller)->flags) &
                       ROUTINE_RUNTIME;
        if (crosses || (is_root && !code->origins[caller].caller))
            return index;
    }
    return 0;
}

static uint32_t add_block(const Linker *l, ResultBlock block) {
    VECTOR_PUSH(l->build->arena, l->build->result->blocks, block);
    return l->build->result->blocks.count - 1;
}

// What a root runs for a feature was called for by whatever needed that feature's variables.
static const char *feature_reason(const Linker *l, const Code *code,
                                  const Instruction *instruction) {
    ObjectId id = operand_object(code, instruction);
    const Object *object = &l->objects[id];
    bool is_features = object->kind == OBJECT_VARIABLE && object->needed_through &&
                       object->symbol && l->program->symbols.items[object->symbol].is_runtime;
    return is_features ? reason_for(l, id) : NULL;
}

static const char *routine_reason(const Linker *l, ObjectId id) {
    const Code *code = l->objects[id].code;
    const char *reason = NULL;
    if (code->thread == THREAD_INTERRUPT && id != l->image->roots[THREAD_INTERRUPT] &&
        !l->objects[id].needed_through && (routine_at(l, code, 0)->flags & ROUTINE_RUNTIME))
        for (uint32_t i = 0; !reason && i < code->count; i++)
            reason = feature_reason(l, code, &code->instructions[i]);
    return reason ? reason : reason_for(l, id);
}

static uint32_t inlined_block(const Lister *lister, const Code *code, uint32_t origin) {
    const Linker *l = lister->l;
    uint32_t *slot = &lister->inlined_block[code->origins[origin].routine];
    if (*slot)
        return *slot - 1;
    const Routine *routine = routine_at(l, code, origin);
    ResultBlock block = {.name = routine->name};
    uint32_t call = code->origins[origin].caller;
    if (!(routine->flags & ROUTINE_RUNTIME))
        block.needed_by = routine_at(l, code, call)->name;
    else if (!(routine_at(l, code, call)->flags & ROUTINE_RUNTIME))
        block.needed_by = describe_call(l, public_name(routine), origin_span(l, code, call));
    *slot = add_block(l, block) + 1;
    return *slot - 1;
}

// Moves the bytes of inlined blocks out of the block `host`.
static void split_routine(const Lister *lister, ObjectId id, uint32_t host) {
    const Linker *l = lister->l;
    const Code *code = l->objects[id].code;
    const uint32_t *offsets = l->placed[id].offsets;
    bool is_root = id == l->image->roots[code->thread];
    uint32_t first_new = l->build->result->blocks.count;
    for (uint32_t i = 0, origin = 0, owner = 0; i < code->count; i++) {
        const Instruction *instruction = &code->instructions[i];
        if (instruction->origin != origin) {
            origin = instruction->origin;
            owner = block_origin(l, code, is_root, origin);
        }
        if (!owner || offsets[i] == offsets[i + 1])
            continue;
        uint32_t index = inlined_block(lister, code, owner);
        ResultBlock *blocks = l->build->result->blocks.items;
        blocks[index].rom_bytes += offsets[i + 1] - offsets[i];
        blocks[host].rom_bytes -= offsets[i + 1] - offsets[i];
        if (!blocks[index].needed_by)
            blocks[index].needed_by = feature_reason(l, code, instruction);
    }
    for (uint32_t i = first_new; i < l->build->result->blocks.count; i++)
        if (!l->build->result->blocks.items[i].needed_by)
            l->build->result->blocks.items[i].needed_by = object_name(l, id);
}

// A routine's RAM is its frame, which it shares with routines that are never active with it.
void blocks_list(const Linker *l) {
    Lister lister = {l, ARENA_ARRAY(l->scratch, uint32_t, l->image->objects.count),
                     ARENA_ARRAY(l->scratch, uint32_t, l->program->routines.count)};
    FOR_EACH_OBJECT (id, l->linked)
        if (l->objects[id].kind == OBJECT_FRAME)
            lister.frame_bytes[l->objects[id].owner] += l->placed[id].size;
    FOR_EACH_OBJECT (id, l->linked) {
        const Object *object = &l->objects[id];
        if (object->kind == OBJECT_FRAME || object->kind == OBJECT_FIXED)
            continue;
        uint32_t size = l->placed[id].size;
        uint32_t index = add_block(
            l, (ResultBlock){.name = object_name(l, id),
                             .needed_by = object->kind == OBJECT_CODE ? routine_reason(l, id)
                                                                      : reason_for(l, id),
                             .rom_bytes = object_in_rom(object) ? size : 0,
                             .ram_bytes = object_in_rom(object) ? lister.frame_bytes[id] : size});
        if (object->kind == OBJECT_CODE)
            split_routine(&lister, id, index);
    }
}
