// art.h: artists' files, converted to the console's tiles and colours.
//
// A conversion depends on its files alone. It numbers its tiles from 0, and nes/pattern_tables.c
// gives them their places in the cartridge. Each function reports its own errors at the constant,
// and then gives NULL. Results live in the build's arena, and go through the cache.
#pragma once
#include "compiler/assets/assets.h"
#include "compiler/base/asset_name.h"

enum {
    TILE_SIDE = 8,
    TABLE_TILES = 256, // in one pattern table
    SUB_PALETTES = 4,
    SUB_PALETTE_COLORS = 4,
    COLOR_BLACK = 0x0F,
    COLOR_WHITE = 0x30,
    COLOR_NONE = 0xFF, // a transparent pixel, or an entry of a palette that nothing sets
};

typedef struct {
    uint8_t planes[TILE_BYTES]; // eight rows of the low bit, then eight of the high bit
} Tile;

typedef struct {
    uint32_t count;
    Tile items[TABLE_TILES];
} Tiles;

// Entry 0 of each sub-palette is the backdrop.
typedef struct {
    uint8_t colors[SUB_PALETTES][SUB_PALETTE_COLORS];
} Palette;

typedef struct {
    Palette palette;
    Tiles tiles; // all different
    uint8_t cells[NAMETABLE_TILES], attributes[ATTRIBUTE_BYTES];
} Background;

typedef struct {
    Palette palette;
    Tiles tiles;    // in reading order, duplicates kept
    uint32_t first; // the number of the first
    uint8_t sub_palettes[TABLE_TILES];
} Tileset;

enum {
    METATILE_SIDE = 16,
    MOST_METATILES = 256,
    FEWEST_LEVEL_COLUMNS = 16,
    FEWEST_LEVEL_ROWS = 15,
    MOST_LEVEL_COLUMNS = 1024,
    MOST_LEVEL_ROWS = 16,
};

typedef struct {
    uint8_t tiles[4]; // top left, top right, bottom left, bottom right
    uint8_t sub_palette, collision;
    bool is_defined; // all else is zero if not
} Metatile;

typedef struct {
    Palette palette;
    Tiles tiles;                        // all different
    Metatile metatiles[MOST_METATILES]; // by the numbers that the program sees
    uint32_t metatile_count;            // one more than the highest that is defined
    // The padding: backdrop, collision 0. It is defined unless all 256 numbers are taken.
    uint8_t empty_metatile;
    uint32_t width, height; // in metatiles, with the padding
    uint8_t cells[];        // metatile numbers, row by row
} Level;

static inline size_t level_size(const Level *level) {
    return sizeof *level + (size_t)level->width * level->height;
}

typedef struct {
    const char *name;
    int32_t value;
} ObjectField;

typedef struct {
    const char *class_name, *name; // "" for none
    int32_t x, y;
    VECTOR(ObjectField) fields;
} LevelObject;

typedef VECTOR(LevelObject) LevelObjects;

const Background *art_background(Build *build, const AssetName *name);
const Tileset *art_tileset(Build *build, const AssetName *name);
// `with_spares` also defines the metatiles that only nes.set_metatile could place.
const Level *art_level(Build *build, const AssetName *name, bool with_spares);
// In file order.
const LevelObjects *art_objects(Build *build, const AssetName *name);
