// report.c: the symbols and usage of the build's result.
#include "compiler/link/linker.h"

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

static uint32_t drawn_bytes(Bytes graphics) {
    static const uint8_t blank[TILE_SIZE];
    uint32_t bytes = 0;
    for (size_t at = 0; at + TILE_SIZE <= graphics.size; at += TILE_SIZE)
        bytes += memcmp(graphics.data + at, blank, TILE_SIZE) ? TILE_SIZE : 0;
    return bytes;
}

void report_fill(const Linker *l) {
    add_symbols(l);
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
