// map.c: the `.map` text, made from the build's result, and the `frames` dump.
#include "compiler/link/linker.h"
#include "compiler/link/print.h"

static void add_range(Text *text, uint32_t start, uint32_t size) {
    text_add(text, "  $");
    print_hex(text, start, 4);
    text_add(text, "-$");
    print_hex(text, start + size - 1, 4);
    print_number(text, size, 7);
    text_add(text, "  ");
}

static void add_line(Text *text, const char *line) {
    text_add(text, line);
    text_append(text, "\n", 1);
}

static void add_usage(Text *text, const CompileResult *result) {
    add_line(text, "Usage               used   limit");
    for (uint32_t i = 0; i < result->usage.count; i++) {
        const Usage *usage = &result->usage.items[i];
        size_t start = text->size;
        text_add(text, "  ");
        text_add(text, usage->name);
        print_padding(text, start, 16);
        print_number(text, usage->used, 8);
        print_number(text, usage->limit, 8);
        text_add(text, "\n");
    }
}

static const char *role_of(const Linker *l, ObjectId id) {
    const Object *object = &l->objects[id];
    switch (object->kind) {
    case OBJECT_CODE: return "code";
    case OBJECT_DATA: return "constants";
    case OBJECT_VARIABLE: return "variables";
    case OBJECT_FIXED: return "absolute variables";
    default:
        return l->objects[object->owner].code->thread == THREAD_MAIN ? "locals"
                                                                     : "locals of the NMI";
    }
}

typedef struct {
    Range range;
    const char *role;
} Region;

// Prints `*open` unless `next` continues it.
static void add_region(Text *text, Region *open, Region next) {
    if (next.role == open->role && next.range.start <= open->range.end) {
        open->range.end = next.range.end > open->range.end ? next.range.end : open->range.end;
        return;
    }
    if (open->range.end > open->range.start) {
        add_range(text, open->range.start, open->range.end - open->range.start);
        add_line(text, open->role);
    }
    *open = next;
}

static void add_regions(Text *text, const Linker *l) {
    add_line(text, "\nMemory         bytes");
    Region open = {0};
    Region stack = {l->stack,
                    l->stack_is_exact ? "stack" : "stack, of unknown depth because of `asm`"};
    FOR_EACH_OBJECT (id, l->linked) {
        const Placed *placed = &l->placed[id];
        if (stack.role && placed->address >= stack.range.start) {
            add_region(text, &open, stack);
            stack.role = NULL;
        }
        if (placed->size && (l->objects[id].kind != OBJECT_FIXED || placed->address < ram_end(l)))
            add_region(text, &open,
                       (Region){{placed->address, placed->address + placed->size}, role_of(l, id)});
    }
    add_region(text, &open, (Region){{VECTORS_START, ADDRESS_END}, "vectors"});
    add_region(text, &open, (Region){0});
}

static void add_budget(Text *text, const Budget *budget) {
    add_line(text, "\nVBlank budget: the NMI's worst case in cycles, up to its last PPU write");
    for (uint32_t i = 0; i < budget->items.count; i++) {
        print_number(text, budget->items.items[i].used, 7);
        text_add(text, "  ");
        add_line(text, budget->items.items[i].name);
    }
    print_number(text, budget->cycles, 7);
    text_add(text, "  in all, of ");
    print_number(text, budget->limit, 0);
    text_add(text, "\n");
    if (budget->is_metered) {
        text_add(text, "  The transfer queue's largest command is ");
        print_number(text, budget->largest, 0);
        add_line(text, " bytes.");
    }
    if (budget->split_slack) {
        text_add(text, "  The status bar's split holds the CPU for ");
        print_number(text, SPLIT_END_CYCLES, 0);
        text_add(
            text,
            " cycles of each frame, VBlank included.\n  The NMI is waiting for it with at least ");
        print_number(text, budget->split_slack, 0);
        add_line(text, " to spare.");
    }
}

static void add_blocks(Text *text, const CompileResult *result) {
    add_line(text, "\nBlocks\n    ROM    RAM  name                                    needed by");
    for (uint32_t i = 0; i < result->blocks.count; i++) {
        const ResultBlock *block = &result->blocks.items[i];
        print_number(text, block->rom_bytes, 7);
        print_number(text, block->ram_bytes, 7);
        text_add(text, "  ");
        size_t start = text->size;
        text_add(text, block->name);
        print_padding(text, start, 40);
        add_line(text, block->needed_by);
    }
}

static void add_symbols(Text *text, const Linker *l) {
    add_line(text, "\nSymbols  bytes");
    FOR_EACH_OBJECT (id, l->linked) {
        const Object *object = &l->objects[id];
        const char *kind = object_symbol_kind(l, id);
        if (!kind)
            continue;
        text_add(text, "  $");
        print_hex(text, l->placed[id].address, 4);
        print_number(text, l->placed[id].size, 7);
        size_t start = text->size;
        text_add(text, "  ");
        text_add(text, kind);
        print_padding(text, start, 12);
        text_add(text, object->name);
        bool is_interrupts =
            object->kind == OBJECT_CODE && object->code->thread == THREAD_INTERRUPT;
        add_line(text, is_interrupts                                    ? "  (in the NMI)"
                       : object_column_length(l, object) < object->size ? "  (in columns)"
                                                                        : "");
    }
}

const char *map_write(const Linker *l) {
    // Room for the usual case, so that the text is not copied as it grows.
    size_t room = 1024 + 150 * (size_t)l->build->result->blocks.count;
    Text text = {
        .arena = l->build->arena, .data = arena_take(l->build->arena, room), .capacity = room};
    add_usage(&text, l->build->result);
    add_budget(&text, &l->budget);
    add_regions(&text, l);
    add_blocks(&text, l->build->result);
    add_symbols(&text, l);
    return text.data;
}

void map_dump_frames(const Linker *l) {
    if (!build_dumps(l->build, "frames", NULL))
        return;
    Text *dump = &l->build->dump;
    add_line(dump, "; frames: address, bytes, cycles that zero page saves, routine, name");
    FOR_EACH_OBJECT (id, l->linked) {
        const Object *object = &l->objects[id];
        const Placed *placed = &l->placed[id];
        const char *owner =
            object->kind == OBJECT_FRAME ? object_name(l, object->owner) : "(global)";
        if (!object_in_ram(object) || !placed->size || !build_dumps(l->build, "frames", owner))
            continue;
        add_range(dump, placed->address, placed->size);
        text_printf(dump, "%10.1f%c  %s  %s\n", (double)placed->zero_page_gain,
                    placed->needs_zero_page ? '!' : ' ', owner, object->name ? object->name : "-");
    }
}
