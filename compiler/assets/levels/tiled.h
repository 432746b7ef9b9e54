// tiled.h: a Tiled map, in XML or JSON, as far as its level and its objects both need it.
#pragma once
#include "compiler/assets/levels/levels.h"
#include "compiler/assets/pictures/image.h"

// A cell's number: a tile's, and above it how the tile is turned.
#define GID_TILE 0x0FFFFFFFU
#define GID_SWAP 0x20000000U
#define GID_MIRROR_Y 0x40000000U
#define GID_MIRROR_X 0x80000000U

// What a tileset says of one tile.
typedef struct {
    uint32_t id;
    const char *class_name;
    ObjectFields fields;
    bool has_shapes;
} TileFacts;

typedef struct {
    uint32_t first_gid;
    const Element *mention; // in the map

    // Once it is opened.
    const Element *source;
    const InputFile *file;
    VECTOR(TileFacts) facts; // by rising id
    double tile_width, tile_height;
    bool has_image_for_each;

    // Once it is drawn from.
    Image *image;
    uint32_t margin, spacing, columns, rows;
    bool has_key;
    Rgba key; // the colour that is transparent
} TiledSet;

typedef struct {
    const Element *source;
    const char *name;
    double offset_x, offset_y; // with those of its groups
    bool is_collision;
} Layer;

typedef struct {
    Conversion *c;
    const Element *root;
    uint32_t width, height, tile_side; // in the map's own cells
    uint32_t columns, rows;            // in metatiles
    VECTOR(TiledSet) sets;
    uint32_t fact_count;       // of the open ones
    VECTOR(Layer) tile_layers; // those that count
    VECTOR(Layer) object_layers;
} TiledMap;

static inline bool tiled_is_xml(const Element *root) {
    return *root->name;
}

// XML repeats an element where JSON has a list.
static inline const char *tiled_list_name(const Element *parent, const char *one,
                                          const char *many) {
    return element_child(parent, many) ? many : one;
}

extern const char tiled_save_again[];

// tiled_map.c

bool tiled_open(Conversion *c, const Element *root, TiledMap *map);
// A number for each cell of a tile layer.
uint32_t *tiled_cells(TiledMap *map, const Layer *layer);
// Reads `#RRGGBB` or `#AARRGGBB`, with or without the `#`.
bool tiled_color(const char *text, Rgba *color);

// tiled_sets.c

// "" if the tileset has no picture.
const char *tiled_image_path(const Element *tileset);
// An element's `class` or `type`.
const char *tiled_class(const Element *element);
// Adds its properties, in the build's arena.
bool tiled_read_fields(Conversion *c, const Element *element, ObjectFields *fields);
// The tileset of a tile's number; NULL, and no error, if there is none.
TiledSet *tiled_set_of(const TiledMap *map, uint32_t gid);
// Reads a tileset's file, and for drawing its picture, unless that is done.
bool tiled_set_open(TiledMap *map, TiledSet *set);
bool tiled_set_load(TiledMap *map, TiledSet *set);
// Of an open tileset. NULL if it says nothing of that tile.
const TileFacts *tiled_facts(const TiledSet *set, uint32_t gid);

// tiled_objects.c

bool tiled_refuse_templates(TiledMap *map);
