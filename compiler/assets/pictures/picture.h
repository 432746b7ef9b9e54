// picture.h: an image on its way to tiles.
//
// Each pixel becomes a code below 64: its index, its shade or its colour, by the first of the three
// rules that fits. The picture is a grid of areas, each of which gets one sub-palette.
#pragma once
#include "compiler/assets/pictures/colors.h"

typedef enum { FOR_BACKGROUND, FOR_TILESET, FOR_SHEET, FOR_LEVEL } Purpose;
typedef enum { RULE_INDEXES, RULE_SHADES, RULE_COLORS } Rule;

// The code of what has value 0 in any sub-palette: padding, and a sprite's transparent pixels. It
// is one of the console's repeated blacks, which no colour matches.
enum { CODE_CLEAR = 0x3F };

// Whether a tile's row of codes has only one. Much of any art is like that, and takes a short cut.
static inline bool codes_are_plain(const uint8_t *codes) {
    uint64_t row;
    memcpy(&row, codes, sizeof row);
    return row == (row << 8 | row >> 56);
}

// The value of each code in each sub-palette that holds it.
typedef struct {
    ColorSet holds[SUB_PALETTES];
    uint8_t values[SUB_PALETTES][COLOR_COUNT];
} Coloring;

enum { NO_AREA = 0xFFFF };

// A level's image is a column of its different metatiles. This says which of them each cell shows.
typedef struct {
    const uint16_t *areas; // or NO_AREA
    uint32_t columns, rows;
    uint32_t cells_a_side; // of the map's own, in one metatile
} Layout;

typedef struct {
    Conversion *c;
    const Image *image;
    Purpose purpose;
    const Layout *layout; // of a level

    Rule rule;
    uint32_t side, columns, rows; // of areas
    uint32_t stride;
    uint8_t *codes;       // padded to whole areas
    ColorSet *area_codes; // without CODE_CLEAR
    Palette palette;
    Coloring coloring;
} Picture;

// Fills in all that follows `layout`. The image is made of whole tiles.
bool picture_read(Picture *picture);

static inline size_t picture_area_count(const Picture *p) {
    return (size_t)p->columns * p->rows;
}

// The code of an area's top left pixel.
static inline const uint8_t *picture_area(const Picture *p, size_t area) {
    return p->codes + (area / p->columns * p->stride + area % p->columns) * p->side;
}

void palette_clear(Palette *palette);
void palette_set_shades(Palette *palette);
Coloring coloring_of_indexes(void);
Coloring coloring_of_colors(const Palette *palette);
// The first sub-palette that holds all of `codes`.
uint8_t coloring_choose(const Coloring *coloring, ColorSet codes);

// tiles.c

Tile tile_of_codes(const uint8_t *codes, size_t stride, const uint8_t *values);

// Tiles without duplicates. Start it zeroed but for `tiles`.
typedef struct {
    Tiles *tiles;
    uint16_t slots[4 * TABLE_TILES]; // a tile's number plus 1
} TileIndex;

// Both give TABLE_TILES for a tile that is absent, or that finds no room.
uint32_t tile_find(const TileIndex *index, const Tile *tile);
uint32_t tile_add(TileIndex *index, const Tile *tile);

// The four tiles and the sub-palette of each 16x16 area. Reports too many.
Metatile *picture_cut(Picture *picture, TileIndex *index);

// palette.c: fills `palette` and `coloring` from the codes, which are colours.
bool picture_choose_palette(Picture *picture);

// faults.c

// Where the first of the areas that `fails` marks is, as in "the 16x16 area at 128, 192". `first`
// becomes that area.
const char *picture_place(const Picture *picture, const bool *fails, uint32_t *first);
// Emits a marked copy of the picture if the request wants one. Gives `hint`, with a word on that.
const char *picture_mark(const Picture *picture, const bool *fails, const char *hint);
