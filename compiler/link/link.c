// link.c: the linker's steps, in order.
#include "compiler/link/linker.h"

static void write_outputs(const Linker *l) {
    const CompileOptions *options = &l->build->request->options;
    CompileResult *result = l->build->result;
    result->rom = rom_encode(l);
    report_fill(l);
    blocks_list(l);
    result->map = map_write(l);
    if (names_contain(options->emit, "asm")) {
        EmittedFile listing = {".asm", listing_write(l, result->rom)};
        VECTOR_PUSH(l->build->arena, result->emitted, listing);
    }
    labels_emit(l);
    if (options->debug)
        result->debug = debug_write(l);
}

static LinkOutcome run_steps(Linker *l, uint32_t *excess) {
    uint32_t errors_before = l->build->error_count;
    reach_objects(l);
    if (!stack_measure(l) || !ram_place(l) || l->build->error_count > errors_before)
        return LINK_FAILED;
    rom_size_code(l);
    if (!rom_place(l)) {
        uint32_t room = ADDRESS_END - rom_start(l);
        if (excess) {
            *excess = l->rom_used > room ? l->rom_used - room : 0;
            return LINK_ROM_FULL;
        }
        overflow_rom(l);
        return LINK_FAILED;
    }
    bool fits = budget_prove(l);
    listing_dump(l);
    map_dump_frames(l);
    if (!fits)
        return LINK_FAILED;
    if (!l->build->request->options.check_only)
        write_outputs(l);
    return LINK_DONE;
}

LinkOutcome link_image(Build *build, const Image *image, uint32_t *excess) {
    ArenaMark mark = arena_mark(build->scratch);
    Linker linker = {.build = build,
                     .scratch = build->scratch,
                     .image = image,
                     .program = image->program,
                     .objects = image->objects.items,
                     .placed = ARENA_ARRAY(build->scratch, Placed, image->objects.count)};
    LinkOutcome outcome = run_steps(&linker, excess);
    arena_release(build->scratch, mark);
    return outcome;
}
