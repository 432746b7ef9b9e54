// sheets.c: sprite sheets. Each is cut into cells by itself, and then all share one search for the
// sub-palettes and one set of tiles.
#include "compiler/assets/pictures/converters.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_FRAME_SIDE = 256, MOST_CELLS_A_FRAME = 64, CELL_PIXELS = TILE_SIDE * TILE_SIDE };

typedef struct {
    uint32_t width, height;
} FrameSize;

// 0 for anything but a side that a frame can have in a sheet of `whole` pixels.
static uint32_t read_side(const char **text, uint32_t whole) {
    char *end;
    unsigned long side = strtoul(*text, &end, 10);
    *text = end + strspn(end, " ");
    return side && side <= whole && side % TILE_SIDE == 0 && whole % side == 0 ? (uint32_t)side : 0;
}

static bool read_frame_size(Conversion *c, const Image *image, FrameSize *size) {
    const char *text = c->name->selector;
    *size = (FrameSize){image->width, image->height};
    if (text) {
        size->width = read_side(&text, image->width);
        bool has_cross = *text == 'x' || *text == 'X';
        text += has_cross;
        size->height = read_side(&text, image->height);
        if (!size->width || !has_cross || !size->height || *text)
            return conversion_fail(
                c, E_ASSET_PART,
                "write the size as in `#16x24`, in multiples of 8 that divide the sheet",
                "frames of `%s` do not cut up its %ux%u pixels", c->name->selector, image->width,
                image->height);
    }
    if (size->width <= LARGEST_FRAME_SIDE && size->height <= LARGEST_FRAME_SIDE)
        return true;
    return conversion_fail(
        c, E_ASSET_SIZE, "give the size of one frame after the name, as in `#16x24`",
        "a frame of %ux%u pixels is larger than the screen", size->width, size->height);
}

// Shades become their colours, so that they can share a sub-palette with other sheets.
static uint8_t sheet_code(const Picture *p, uint8_t code) {
    if (p->rule != RULE_SHADES)
        return code;
    return code ? p->palette.colors[0][code] : CODE_CLEAR;
}

static ColorSet codes_of(const SheetCell *cell) {
    ColorSet codes = 0;
    for (int i = 0; i < CELL_PIXELS; i++)
        codes |= COLOR_BIT(cell->pixels[i]);
    return codes & ~COLOR_BIT(CODE_CLEAR);
}

static bool has_pixels(const Picture *p, size_t area) {
    return p->area_codes[area] & ~(p->rule == RULE_SHADES ? COLOR_BIT(0) : 0);
}

static void add_cell(const Picture *p, SpriteSheet *sheet, uint32_t x, uint32_t y, uint32_t frame) {
    SheetCell *cell = &sheet->cells[sheet->cell_count++];
    cell->x = x;
    cell->y = y;
    cell->frame = (uint8_t)frame;
    for (size_t i = 0; i < CELL_PIXELS; i++)
        cell->pixels[i] =
            sheet_code(p, p->codes[(y + i / TILE_SIDE) * p->stride + x + i % TILE_SIDE]);
    sheet->used |= codes_of(cell);
}

static bool cut_frame(const Picture *p, SpriteSheet *sheet, uint32_t frame) {
    uint32_t across = p->image->width / sheet->frame_width, count = 0;
    uint32_t left = frame % across * sheet->frame_width, top = frame / across * sheet->frame_height;
    for (uint32_t y = top; y < top + sheet->frame_height; y += TILE_SIDE)
        for (uint32_t x = left; x < left + sheet->frame_width; x += TILE_SIDE)
            if (has_pixels(p, (size_t)y / TILE_SIDE * p->columns + x / TILE_SIDE) &&
                count++ < MOST_CELLS_A_FRAME && frame < MOST_FRAMES)
                add_cell(p, sheet, x, y, frame);
    if (count && frame >= MOST_FRAMES)
        return conversion_fail(p->c, E_ASSET_SIZE, "split the sheet, or cut it into larger frames",
                               "frame %u, at pixel %u, %u, is past the last that can be drawn, %d",
                               frame, left, top, MOST_FRAMES - 1);
    if (count > MOST_CELLS_A_FRAME)
        return conversion_fail(
            p->c, E_ASSET_SIZE,
            "give the size of one frame after the name, as in `#16x24`, or draw less",
            "frame %u, at pixel %u, %u, needs %u sprites of 8x8 pixels, and the "
            "console has %d",
            frame, left, top, count, MOST_CELLS_A_FRAME);
    return true;
}

Bytes sheet_convert(Conversion *c) {
    Image image;
    FrameSize size;
    Picture p = {c, &image, .purpose = FOR_SHEET};
    if (!image_open(c, &image) || !image_has_whole_tiles(c, &image) ||
        !read_frame_size(c, &image, &size) || !image_decode(c, &image) || !picture_read(&p))
        return (Bytes){0};
    size_t room = 0;
    for (size_t area = 0; area < (size_t)p.columns * p.rows; area++)
        room += has_pixels(&p, area) && room < (size_t)MOST_FRAMES * MOST_CELLS_A_FRAME;
    size_t bytes = sizeof(SpriteSheet) + room * sizeof(SheetCell);
    SpriteSheet *sheet = arena_zeroed(c->scratch, bytes);
    sheet->is_indexed = p.rule == RULE_INDEXES;
    sheet->is_shaded = p.rule == RULE_SHADES;
    sheet->palette = p.palette;
    sheet->frame_width = size.width;
    sheet->frame_height = size.height;
    assert(size.width && size.height);
    sheet->frame_count = image.width / size.width * (image.height / size.height);
    for (uint32_t frame = 0; frame < sheet->frame_count; frame++)
        if (!cut_frame(&p, sheet, frame))
            return (Bytes){0};
    return (Bytes){(const uint8_t *)sheet, bytes};
}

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
    return sheet->is_indexed ? 0 : codes_of(cell);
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
                          sheet->is_indexed ? codes_of(cell) : colors_needed(sheet, cell), cell))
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
