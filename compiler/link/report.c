// report.c: the symbols, blocks and usage of the build's result.
#include "compiler/base/source.h"
#include "compiler/link/linker.h"
#include "compiler/link/print.h"

#include <string.h>

enum { TILE_SIZE = 16 };

static void add_symbols(const Linker *l) {
    Build *build = l->build;
    // Scripts take the first of a name, which should not be the interrupt's copy of a routine.
    for (Thread thread = 0; thread < THREAD_COUNT; thread++) {
        FOR_EACH_OBJECT (id, l->linked) {
            const Object *object = &l->objects[id];
            ResultSymbol symbol = {object->name, object_symbol_kind(l, id), l->placed[id].address,
                                   l->placed[id].size};
            if (symbol.kind &&
                thread == (object->kind == OBJECT_CODE ? object->code->thread : THREAD_MAIN))
                VECTOR_PUSH(build->arena, build->result->symbols, symbol);
        }
    }
}

static const char *reason_for(const Linker *l, ObjectId id) {
    const Object *object = &l->objects[id];
    if (id == l->image->roots[THREAD_MAIN])
        return "the reset vector";
    if (id == l->image->roots[THREAD_INTERRUPT])
        return "the NMI vector";
    const char *name =
        l->placed[id].named_by ? object_name(l, l->placed[id].named_by) : "its declaration";
    if (!object->needed_at.file)
        return name;
    const Routine *through = &l->program->routines.items[object->needed_through];
    Text text = {.arena = l->build->arena};
    text_add(&text, !object->needed_through ? name
                    : through->builtin      ? through->builtin
                                            : through->name);
    text_add(&text, " at ");
    const char *file = l->build->sources.items[object->needed_at.file].name;
    source_show(&text, (Bytes){(const uint8_t *)file, strlen(file)});
    text_add(&text, ":");
    print_number(
        &text, source_position(l->build, object->needed_at.file, object->needed_at.start).line, 0);
    return text.data;
}

// A routine's RAM is its frame, which it shares with routines that are never active with it.
static void add_blocks(const Linker *l) {
    uint32_t *frame_bytes = ARENA_ARRAY(l->scratch, uint32_t, l->image->objects.count);
    FOR_EACH_OBJECT (id, l->linked)
        if (l->objects[id].kind == OBJECT_FRAME)
            frame_bytes[l->objects[id].owner] += l->placed[id].size;
    FOR_EACH_OBJECT (id, l->linked) {
        const Object *object = &l->objects[id];
        if (object->kind == OBJECT_FRAME || object->kind == OBJECT_FIXED)
            continue;
        uint32_t size = l->placed[id].size;
        ResultBlock block = {.name = object_name(l, id),
                             .needed_by = reason_for(l, id),
                             .rom_bytes = object_in_rom(object) ? size : 0,
                             .ram_bytes = object_in_rom(object) ? frame_bytes[id] : size};
        VECTOR_PUSH(l->build->arena, l->build->result->blocks, block);
    }
}

static uint32_t drawn_bytes(Bytes graphics) {
    static const uint8_t blank[TILE_SIZE];
    uint32_t bytes = 0;
    for (size_t at = 0; at + TILE_SIZE <= graphics.size; at += TILE_SIZE)
        bytes += memcmp(graphics.data + at, blank, TILE_SIZE) ? TILE_SIZE : 0;
    return bytes;
}

void report_fill(const Linker *l) {
    add_symbols(l);
    add_blocks(l);
    const Budget *budget = &l->budget;
    Bytes graphics = l->program->graphics;
    const Usage usage[] = {
        {.name = "prg", .used = l->rom_used, .limit = ADDRESS_END - rom_start(l)},
        {.name = "chr", .used = drawn_bytes(graphics), .limit = (uint32_t)graphics.size},
        {.name = "ram", .used = l->ram_used, .limit = ram_end(l)},
        {.name = "zero_page", .used = l->zero_page_used, .limit = PAGE_SIZE},
        {.name = "stack",
         .used = l->stack.end - l->stack.start,
         .limit = l->build->console->memory.stack.size},
        {"vblank_cycles", budget->cycles, budget->limit, budget->items.items, budget->items.count},
    };
    for (size_t i = 0; i < COUNT_OF(usage); i++)
        VECTOR_PUSH(l->build->arena, l->build->result->usage, usage[i]);
}
