// sprites.c: all of a program's sheets share one search for the sub-palettes, and one set of tiles.
#include "compiler/assets/pictures/converters.h"

#include <string.h>

typedef struct {
    Converter *converter;
    const NamedSheet *sheets;
    uint32_t count;
    Palette *palette;
} Combination;

static bool keep_indexes(const Combination *all) {
    const AssetName *owners[SUB_PALETTES * SUB_PALETTE_COLORS] = {0};
    for (const NamedSheet *named = all->sheets; named < all->sheets + all->count; named++) {
        for (ColorSet left = named->sheet->is_indexed ? named->sheet->used : 0; left;
             left &= left - 1) {
            int index = __builtin_ctzll(left);
            int sub = index / SUB_PALETTE_COLORS, value = index % SUB_PALETTE_COLORS;
            uint8_t wanted = named->sheet->palette.colors[sub][value];
            uint8_t *color = &all->palette->colors[sub][value];
            if (owners[index] && *color != wanted) {
                Conversion c = conversion_start(all->converter, named->name);
                return conversion_fail(
                    &c, E_ASSET_COLORS,
                    "give both files the same palette, move one to other indexes, or save it as "
                    "RGB",
                    "its index %d, in sprite sub-palette %d, is $%02X, but in %s it is $%02X",
                    index, sub, wanted, owners[index]->file->name, *color);
            }
            *color = wanted;
            owners[index] = named->name;
        }
    }
    return true;
}

// A shaded sheet asks for all three shades, so that each keeps its value.
static ColorSet colors_needed(const SpriteSheet *sheet, const SheetCell *cell) {
    if (sheet->is_shaded)
        return bins_of(&sheet->palette).held[0];
    return sheet->is_indexed ? 0 : sheet_cell_codes(cell);
}

static const char *other_files(const Combination *all, Arena *arena, const NamedSheet *but) {
    Text names = {.arena = arena};
    for (const NamedSheet *named = all->sheets; named < all->sheets + all->count; named++)
        if (named != but && (named < but || named->sheet->is_indexed))
            text_printf(&names, "%s%s", names.size ? ", " : "", named->name->file->name);
    return text_string(&names);
}

static bool report_colors(const Combination *all, const ColorSet *sets, size_t count) {
    Arena *scratch = all->converter->build->scratch;
    bool *fails = ARENA_ARRAY(scratch, bool, count);
    bins_blame(bins_of(all->palette), sets, count, fails);
    size_t first = 0;
    while (!fails[first])
        first++;
    ColorSet colors = sets[first];
    const NamedSheet *named = all->sheets;
    for (; first >= named->sheet->cell_count; named++)
        first -= named->sheet->cell_count;
    const SheetCell *cell = &named->sheet->cells[first];
    Conversion c = conversion_start(all->converter, named->name);
    return conversion_fail(
        &c, E_ASSET_COLORS, "repaint it with colours that already stand together in another sprite",
        "the 8x8 area at pixel %u, %u, with the colours %s, needs a fifth "
        "sub-palette, but there are only 4, which it shares with %s",
        cell->x, cell->y, color_set_names(scratch, colors), other_files(all, scratch, named));
}

static bool share_colors(const Combination *all) {
    VECTOR(ColorSet) sets = {0};
    for (const NamedSheet *named = all->sheets; named < all->sheets + all->count; named++)
        for (uint32_t i = 0; i < named->sheet->cell_count; i++)
            VECTOR_PUSH(all->converter->build->scratch, sets,
                        colors_needed(named->sheet, &named->sheet->cells[i]));
    Bins bins = bins_of(all->palette);
    if (sets.count && !bins_fill(&bins, sets.items, sets.count))
        return report_colors(all, sets.items, sets.count);
    bins_write(&bins, all->palette);
    return true;
}

// Entries that no pixel has are there for nes.draw to choose, as a recolouring.
static void add_spare_entries(const Combination *all) {
    uint8_t *colors = (uint8_t *)all->palette;
    for (const NamedSheet *named = all->sheets; named < all->sheets + all->count; named++)
        for (size_t i = 0; named->sheet->is_indexed && i < sizeof(Palette); i++)
            if (colors[i] == COLOR_NONE && i % SUB_PALETTE_COLORS)
                colors[i] = ((const uint8_t *)&named->sheet->palette)[i];
}

static Tile mirrored(const Tile *tile, uint32_t flips) {
    uint64_t planes[2];
    memcpy(planes, tile, sizeof planes);
    for (size_t i = 0; i < COUNT_OF(planes); i++) {
        uint64_t rows = flips & FLIP_VERTICAL ? __builtin_bswap64(planes[i]) : planes[i];
        if (flips & FLIP_HORIZONTAL) {
            rows = (rows & 0x0F0F0F0F0F0F0F0F) << 4 | (rows >> 4 & 0x0F0F0F0F0F0F0F0F);
            rows = (rows & 0x3333333333333333) << 2 | (rows >> 2 & 0x3333333333333333);
            rows = (rows & 0x5555555555555555) << 1 | (rows >> 1 & 0x5555555555555555);
        }
        planes[i] = rows;
    }
    Tile result;
    memcpy(&result, planes, sizeof result);
    return result;
}

static bool give_tile(TileIndex *index, const Coloring *coloring, ColorSet codes, SheetCell *cell) {
    uint8_t sub = coloring_choose(coloring, codes);
    Tile tile = tile_of_codes(cell->pixels, TILE_SIDE, coloring->values[sub]);
    uint32_t number = TABLE_TILES, flips = 0;
    for (; flips <= (FLIP_HORIZONTAL | FLIP_VERTICAL); flips += FLIP_HORIZONTAL) {
        Tile other = mirrored(&tile, flips);
        if ((number = tile_find(index, &other)) < TABLE_TILES)
            break;
    }
    cell->attributes = (uint8_t)(sub | (number < TABLE_TILES ? flips : 0));
    number = number < TABLE_TILES ? number : tile_add(index, &tile);
    cell->tile = (uint8_t)number;
    return number < TABLE_TILES;
}

static bool share_tiles(const Combination *all, Tiles *tiles) {
    Coloring by_index = coloring_of_indexes(), by_color = coloring_of_colors(all->palette);
    TileIndex index = {.tiles = tiles};
    for (const NamedSheet *named = all->sheets; named < all->sheets + all->count; named++) {
        SpriteSheet *sheet = named->sheet;
        uint32_t before = tiles->count;
        for (SheetCell *cell = sheet->cells; cell < sheet->cells + sheet->cell_count; cell++) {
            if (give_tile(&index, sheet->is_indexed ? &by_index : &by_color,
                          sheet->is_indexed ? sheet_cell_codes(cell) : colors_needed(sheet, cell),
                          cell))
                continue;
            Conversion c = conversion_start(all->converter, named->name);
            return conversion_fail(
                &c, E_ASSET_TILES,
                "remove frames, or let them share cells; mirrored ones count once",
                "the 8x8 area at pixel %u, %u needs tile 257, and the limit for "
                "all sheets is %d; other sheets have %u of them",
                cell->x, cell->y, TABLE_TILES, before);
        }
    }
    return true;
}

bool art_combine_sheets(Converter *converter, const NamedSheet *sheets, uint32_t count,
                        Palette *palette, Tiles *tiles) {
    Combination all = {converter, sheets, count, palette};
    ArenaMark mark = arena_mark(converter->build->scratch);
    palette_clear(palette);
    bool fits = keep_indexes(&all) && share_colors(&all) && share_tiles(&all, tiles);
    add_spare_entries(&all);
    arena_release(converter->build->scratch, mark);
    return fits;
}
