// sheet_tables.c: the rules of nes.draw, and the tables that the unit Drawing reads.
//
// A frame's parts lie side by side in five tables, and end with a part whose Y is 0. No frame
// crosses from one page of 256 parts to the next, so that one register indexes them all.
#include "compiler/nes/rules.h"

#include <string.h>

enum { PAGE = 256, SCREEN_WIDTH = 256, SCREEN_HEIGHT = 240, MOST_PAGES = 24 };

typedef enum { PART_Y, PART_TILE, PART_ATTRIBUTES, PART_X, PART_FLIPPED_X, PART_FIELDS } PartField;

typedef struct {
    uint8_t fields[PART_FIELDS];
} Part;

typedef VECTOR(uint8_t) Column;

typedef struct {
    const Nes *nes;
    Arena *arena;
    VECTOR(Part) parts;
    Column starts, pages, sizes;                           // by frame
    Column first_frames, frame_counts, x_limits, y_limits; // by sheet
    Column wide_first_frames, wide_frame_counts, widths, heights;
} Tables;

void sheets_complete_draw(Checker *checker, CallSite *call) {
    if (call->has_errors || call->argument_count == MOST_BUILTIN_PARAMETERS)
        return;
    NodeId none = check_add_constant(checker, TYPE_BYTE, 0, call->span.start);
    call->arguments[call->argument_count++] = (Argument){.node = none, .span = call->span};
}

static uint32_t free_count(const Nes *nes) {
    return (uint32_t)__builtin_popcountll(nes->art.free_entries);
}

static uint32_t frame_size(const SpriteSheet *sheet, uint32_t first_cell, uint32_t frame) {
    uint32_t end = first_cell;
    while (end < sheet->cell_count && sheet->cells[end].frame == frame)
        end++;
    return end - first_cell;
}

static void check_room(const Nes *nes, const ArtAsset *asset) {
    const SpriteSheet *sheet = asset->sheet;
    for (uint32_t cell = 0, size; cell < sheet->cell_count; cell += size) {
        size = frame_size(sheet, cell, sheet->cells[cell].frame);
        if (size <= free_count(nes))
            continue;
        Diag *d = diag_error(nes->build, E_OAM_FULL, asset->name.span,
                             "%s: frame %u needs %u of the %d OAM entries, but %u have no owner",
                             asset->name.file->name, sheet->cells[cell].frame, size, OAM_ENTRIES,
                             free_count(nes));
        diag_hint(nes->build, d, "create fewer sprites and metasprites, or draw less in the frame");
        return;
    }
}

void sheets_check(const Nes *nes) {
    if (!nes_calls(nes, ROLES(ROLE_DRAW)))
        return;
    FOR_EACH_USED_ASSET (asset, &nes->art, ART_SPRITES)
        check_room(nes, asset);
    if (nes->written & ROLES(ROLE_RUN_SCENE))
        return;
    FOR_EACH_CALL (call, nes) {
        if (role_of(call) != ROLE_DRAW || !nes_reaches(nes, call->caller))
            continue;
        Diag *d = diag_error(nes->build, E_SCENES, call->span, "`nes.%s` needs `nes.run_scene`",
                             call->builtin->name);
        diag_hint(nes->build, d,
                  "declare a `nes_scene` whose Update draws, and run it with `nes.run_scene`");
        return;
    }
}

static void add(Tables *t, Column *column, uint32_t value) {
    VECTOR_PUSH(t->arena, *column, (uint8_t)value);
}

static void add_word(Tables *t, Column *column, uint32_t value) {
    add(t, column, value);
    add(t, column, value >> 8);
}

// Where an equal frame is stored; the count of parts if none is.
static uint32_t find_parts(const Tables *t, const Part *parts, uint32_t count) {
    for (uint32_t frame = 0; frame < t->sizes.count; frame++) {
        uint32_t at = t->pages.items[frame] * PAGE + t->starts.items[frame];
        if (t->sizes.items[frame] == count - 1 &&
            memcmp(&t->parts.items[at], parts, count * sizeof *parts) == 0)
            return at;
    }
    return t->parts.count;
}

static void add_frame(Tables *t, const SpriteSheet *sheet, const SheetCell *cells, uint32_t count) {
    Part parts[OAM_ENTRIES + 1] = {0};
    for (uint32_t i = 0; i < count; i++) {
        uint32_t x = cells[i].x % sheet->frame_width, y = cells[i].y % sheet->frame_height;
        parts[i] = (Part){{(uint8_t)(y + 1), cells[i].tile, cells[i].attributes, (uint8_t)x,
                           (uint8_t)(sheet->frame_width - TILE_SIDE - x)}};
    }
    uint32_t at = count ? find_parts(t, parts, count) : 0;
    if (count && at == t->parts.count) {
        for (; at % PAGE + count >= PAGE; at++)
            VECTOR_PUSH(t->arena, t->parts, (Part){0});
        for (uint32_t i = 0; i <= count; i++)
            VECTOR_PUSH(t->arena, t->parts, parts[i]);
    }
    add(t, &t->starts, at % PAGE);
    add(t, &t->pages, at / PAGE);
    add(t, &t->sizes, count - 1);
}

// The limits are those of a frame that needs no clipping: X is below one, and Y less 2 below the
// other.
static void add_sheet(Tables *t, const ArtAsset *asset) {
    static const SpriteSheet unused = {.frame_width = TILE_SIDE, .frame_height = TILE_SIDE};
    const SpriteSheet *sheet = asset->is_used ? asset->sheet : &unused;
    uint32_t count = sheet->cell_count ? sheet->cells[sheet->cell_count - 1].frame + 1U : 0;
    uint32_t x_limit = SCREEN_WIDTH + TILE_SIDE - sheet->frame_width,
             y_end = SCREEN_HEIGHT + TILE_SIDE - 2;
    add(t, &t->first_frames, t->starts.count);
    add_word(t, &t->wide_first_frames, t->starts.count);
    add(t, &t->frame_counts, count);
    add_word(t, &t->wide_frame_counts, count);
    add(t, &t->x_limits, x_limit < UINT8_MAX ? x_limit : UINT8_MAX);
    add(t, &t->y_limits, sheet->frame_height < y_end ? y_end - sheet->frame_height : 0);
    add(t, &t->widths, sheet->frame_width - TILE_SIDE);
    add(t, &t->heights, sheet->frame_height - TILE_SIDE);
    for (uint32_t frame = 0, cell = 0; frame < count; frame++) {
        uint32_t size = frame_size(sheet, cell, frame);
        add_frame(t, sheet, sheet->cells + cell, size);
        cell += size;
    }
}

// Aligned so that no indexed read crosses a page, which would cost a cycle.
static void define_aligned(const Nes *nes, const char *name, const uint8_t *data, uint32_t count) {
    uint32_t alignment = 1;
    while (alignment < count && alignment < PAGE)
        alignment *= 2;
    SymbolId table = define_bytes(nes, name, data, count);
    nes->checker->program->symbols.items[table].alignment = alignment;
}

static void define_parts(const Tables *t) {
    static const char *const names[] = {"PartYs", "PartTiles", "PartAttributes", "PartXs",
                                        "PartFlippedXs"};
    for (PartField field = 0; field < PART_FIELDS; field++) {
        uint8_t *column = arena_take(t->arena, t->parts.count);
        for (uint32_t i = 0; i < t->parts.count; i++)
            column[i] = t->parts.items[i].fields[field];
        define_aligned(t->nes, names[field], column, t->parts.count);
    }
    define_number(t->nes, "PartPages", t->parts.count ? (t->parts.count + PAGE - 1) / PAGE : 1);
}

static uint32_t common_divisor(uint32_t a, uint32_t b) {
    return b ? common_divisor(b, a % b) : a;
}

// The free entries as a ring, by their offsets in OAM. It advances by about 38% of them a step,
// the golden section, so that moving a set of sprites along it reorders them the most.
static void define_ring(const Nes *nes) {
    uint8_t offsets[OAM_ENTRIES] = {0}, *links = arena_zeroed(nes->build->arena, PAGE);
    uint32_t count = 0;
    for (uint64_t left = nes->art.free_entries; left; left &= left - 1)
        offsets[count++] = (uint8_t)(__builtin_ctzll(left) * OAM_ENTRY_BYTES);
    uint32_t step = (count * 38 + 50) / 100;
    while (common_divisor(count, step) > 1)
        step++;
    for (uint32_t i = 0; i < count; i++) {
        links[offsets[i]] = offsets[(i + step) % count];
        links[offsets[(i + step) % count] + 1] = offsets[i];
    }
    define_aligned(nes, "EntryLinks", links, PAGE);
    define_number(nes, "FreeEntries", count);
    define_number(nes, "FirstFreeEntry", offsets[0]);
}

static void define_columns(const Tables *t) {
    const struct {
        const char *name;
        const Column *column;
        TypeId type;
    } rows[] = {
        {"DrawStarts", &t->starts, TYPE_BYTE},
        {"DrawPages", &t->pages, TYPE_BYTE},
        {"DrawSizes", &t->sizes, TYPE_BYTE},
        {"SheetFirstFrames", t->starts.count < PAGE ? &t->first_frames : &t->wide_first_frames,
         t->starts.count < PAGE ? TYPE_BYTE : TYPE_WORD},
        {"SheetFrameCounts", t->starts.count < PAGE ? &t->frame_counts : &t->wide_frame_counts,
         t->starts.count < PAGE ? TYPE_BYTE : TYPE_WORD},
        {"SheetXLimits", &t->x_limits, TYPE_BYTE},
        {"SheetYLimits", &t->y_limits, TYPE_BYTE},
        {"SheetLastXs", &t->widths, TYPE_BYTE},
        {"SheetLastYs", &t->heights, TYPE_BYTE},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        check_define_table(t->nes->checker, rows[i].name, rows[i].type, rows[i].column->items,
                           rows[i].column->count / (rows[i].type == TYPE_WORD ? 2 : 1));
    define_flag(t->nes, "HasManyFrames", t->starts.count >= PAGE);
}

void sheet_tables_define(const Nes *nes) {
    if (!nes_calls(nes, ROLES(ROLE_DRAW)))
        return;
    Tables t = {.nes = nes, .arena = nes->build->arena};
    for (uint32_t i = 0; i < nes->art.assets[ART_SPRITES].count; i++) {
        const ArtAsset *asset = &nes->art.assets[ART_SPRITES].items[i];
        add_sheet(&t, asset);
        if (t.parts.count <= MOST_PAGES * PAGE && t.starts.count <= MOST_PAGES * PAGE)
            continue;
        Diag *d = diag_error(
            nes->build, E_ROM_FULL, asset->name.span,
            "%s: with it the sheets have %u frames of %u sprites in all, which fill the ROM",
            asset->name.file->name, t.starts.count, t.parts.count);
        diag_hint(nes->build, d, "remove frames: each sprite of each takes %d bytes", PART_FIELDS);
        return;
    }
    define_parts(&t);
    define_columns(&t);
    define_ring(nes);
}
