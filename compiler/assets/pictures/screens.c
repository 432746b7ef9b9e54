// screens.c: backgrounds and tilesets.
#include "compiler/assets/pictures/converters.h"

#include <stdlib.h>
#include <string.h>

enum { SCREEN_WIDTH = SCREEN_COLUMNS * TILE_SIDE, SCREEN_HEIGHT = SCREEN_ROWS * TILE_SIDE };

static bool is_raw(const Conversion *c, RawKind kind) {
    return raw_kind(c->blamed->name) == kind && !image_is_png(c->blamed->content);
}

static void place_area(Background *background, size_t column, size_t row, Metatile area) {
    for (size_t i = 0; i < COUNT_OF(area.tiles); i++)
        background->cells[(2 * row + i / 2) * SCREEN_COLUMNS + 2 * column + i % 2] = area.tiles[i];
    background->attributes[row / 2 * 8 + column / 2] |=
        (uint8_t)(area.sub_palette << (row % 2 * 4 + column % 2 * 2));
}

static bool read_background(Conversion *c, Background *background) {
    Image image;
    if (!image_open(c, &image))
        return false;
    if (c->name->selector)
        return conversion_fail(c, E_ASSET_PART, "remove the `#` and what follows it",
                               "a background is the whole picture, and has no part `%s`",
                               c->name->selector);
    if (image.width > SCREEN_WIDTH || image.height > SCREEN_HEIGHT)
        return conversion_fail(c, E_ASSET_SIZE,
                               "crop it or export it unscaled; what scrolls is a `nes_level`",
                               "it is %ux%u pixels, and a background is at most %dx%d", image.width,
                               image.height, SCREEN_WIDTH, SCREEN_HEIGHT);
    Picture picture = {c, &image, .purpose = FOR_BACKGROUND};
    if (!image_has_whole_tiles(c, &image) || !image_decode(c, &image) || !picture_read(&picture))
        return false;
    TileIndex index = {.tiles = &background->tiles};
    // This makes it tile 0, which the cells that the picture leaves out have.
    if (image.width < SCREEN_WIDTH || image.height < SCREEN_HEIGHT)
        tile_add(&index, &(Tile){0});
    const Metatile *areas = picture_cut(&picture, &index);
    for (size_t i = 0; areas && i < picture_area_count(&picture); i++)
        place_area(background, i % picture.columns, i / picture.columns, areas[i]);
    background->palette = picture.palette;
    return areas;
}

Bytes background_convert(Conversion *c) {
    Background *background = ARENA_NEW(c->scratch, Background);
    bool is_read = (is_raw(c, RAW_NAM) ? raw_read_background : read_background)(c, background);
    return is_read ? (Bytes){(const uint8_t *)background, sizeof *background} : (Bytes){0};
}

static bool read_first_number(Conversion *c, uint32_t *first) {
    const char *text = c->name->selector ? c->name->selector : "0";
    unsigned long number = strtoul(text, NULL, 10);
    *first = (uint32_t)number;
    if (!text[strspn(text, "0123456789")] && number < TABLE_TILES)
        return true;
    return conversion_fail(c, E_ASSET_PART,
                           "write for example `#32` for a font that starts at the space",
                           "`%s` is no number from 0 to 255 for its first tile", text);
}

static bool has_room(Conversion *c, uint32_t first, uint32_t count) {
    if (first + count <= TABLE_TILES)
        return true;
    return conversion_fail(
        c, E_ASSET_TILES,
        "crop it; for a picture whose repeated tiles count once, write `nes_background`",
        "it has %u tiles of 8x8 pixels, and from number %u on there is room for %u", count, first,
        TABLE_TILES - first);
}

static bool read_tileset(Conversion *c, Tileset *tileset) {
    Image image;
    if (!image_open(c, &image) || !image_has_whole_tiles(c, &image))
        return false;
    uint32_t count = image.width / TILE_SIDE * (image.height / TILE_SIDE);
    Picture p = {c, &image, .purpose = FOR_TILESET};
    if (!has_room(c, tileset->first, count) || !image_decode(c, &image) || !picture_read(&p))
        return false;
    for (size_t i = 0; i < count; i++) {
        uint8_t sub = coloring_choose(&p.coloring, p.area_codes[i]);
        tileset->tiles.items[i] =
            tile_of_codes(picture_area(&p, i), p.stride, p.coloring.values[sub]);
        tileset->sub_palettes[i] = sub;
    }
    tileset->tiles.count = count;
    tileset->palette = p.palette;
    return true;
}

// A raw file is often padded to 4 KiB, so blank tiles past the last number do not count.
static bool read_raw_tileset(Conversion *c, Tileset *tileset) {
    Tiles *tiles = &tileset->tiles;
    if (!raw_read_tileset(c, tileset))
        return false;
    while (tileset->first + tiles->count > TABLE_TILES &&
           tile_is_blank(&tiles->items[tiles->count - 1]))
        tiles->count--;
    return has_room(c, tileset->first, tiles->count);
}

Bytes tileset_convert(Conversion *c) {
    Tileset *tileset = ARENA_NEW(c->scratch, Tileset);
    bool is_read = read_first_number(c, &tileset->first) &&
                   (is_raw(c, RAW_CHR) ? read_raw_tileset : read_tileset)(c, tileset);
    return is_read ? (Bytes){(const uint8_t *)tileset, sizeof *tileset} : (Bytes){0};
}
