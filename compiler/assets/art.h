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

static inline bool tile_equals(const Tile *a, const Tile *b) {
    return __builtin_memcmp(a, b, sizeof *a) == 0;
}

// The high bits are the good ones.
static inline uint64_t tile_hash(const Tile *tile) {
    uint64_t halves[2];
    memcpy(halves, tile, sizeof halves);
    return halves[0] * 0x9E3779B97F4A7C15 + halves[1] * 0xC2B2AE3D27D4EB4F;
}

static inline bool tile_is_blank(const Tile *tile) {
    return tile_equals(tile, &(Tile){0});
}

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
    // The padding: backdrop, collision 0. It is undefined if no cell needs it and no number or
    // tile is left for it.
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
    const char *text; // if it is no number
} ObjectField;

typedef VECTOR(ObjectField) ObjectFields;

typedef struct {
    const char *class_name, *name; // "" for none
    int32_t x, y;
    ObjectFields fields, inherited; // its own, and those of its tile
} LevelObject;

typedef VECTOR(LevelObject) LevelObjects;

enum { MOST_FRAMES = 256, FLIP_HORIZONTAL = 0x40, FLIP_VERTICAL = 0x80 };

// A cell of a sheet that has pixels, and so a hardware sprite.
typedef struct {
    uint32_t x, y; // in the sheet
    uint8_t frame;
    uint8_t tile, attributes; // set by `art_combine_sheets`
    uint8_t pixels[TILE_SIDE * TILE_SIDE];
} SheetCell;

typedef struct SpriteSheet {
    // The pixels are indexes into `palette`, of which `used` has a bit each. If not, they are
    // colours.
    bool is_indexed, is_shaded;
    Palette palette;
    uint64_t used;
    uint32_t frame_width, frame_height, frame_count;
    uint32_t cell_count;
    SheetCell cells[]; // frame by frame
} SpriteSheet;

// What one build's conversions share, so that a file is parsed and digested once. Start it zeroed
// but for `build`.
typedef struct {
    Build *build;
    struct FileMemo *memos; // one for each file of the request
    uint32_t marked_count;
} Converter;

Background *art_background(Converter *converter, const AssetName *name);
Tileset *art_tileset(Converter *converter, const AssetName *name);
SpriteSheet *art_sheet(Converter *converter, const AssetName *name);
// `with_spares` also defines the metatiles that only nes.set_metatile could place.
Level *art_level(Converter *converter, const AssetName *name, bool with_spares);

typedef struct {
    Bytes shape; // all that `fill` depends on, besides the objects
    void *context;
    // Gets the objects in file order. It may use the scratch arena, and gives no data on an error.
    Bytes (*fill)(void *context, const LevelObjects *objects);
} ObjectFiller;

// The table that `filler` makes of a level's objects.
Bytes art_objects(Converter *converter, const AssetName *name, const ObjectFiller *filler);

typedef struct {
    const AssetName *name;
    SpriteSheet *sheet;
} NamedSheet;

// Finds one palette and one set of tiles for all sheets, and gives each cell its own.
bool art_combine_sheets(Converter *converter, const NamedSheet *sheets, uint32_t count,
                        Palette *palette, Tiles *tiles);

// Letter case does not count. NULL if the object has no such field.
const ObjectField *art_object_field(const LevelObject *object, const char *name);

// The paths, relative to it, that a map, a tileset or a MapFab project names. False for other
// files.
bool art_references(Arena *arena, Bytes content, FileReferences *found);

// The raw files that go with a `.nam` or `.chr`, relative to the same place as it; NULL for none.
typedef struct {
    const char *chr, *pal;
} Companions;

Companions art_companions(Arena *arena, AssetText text);
