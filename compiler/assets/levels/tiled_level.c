// tiled_level.c: a map's tile layers into metatiles.
//
// A metatile's content is the list of the tiles in it, from the lowest layer up. Only the different
// contents are drawn, one below the other, and that image is converted as a picture is.
#include "compiler/assets/levels/tiled.h"
#include "compiler/assets/pictures/picture.h"
#include "compiler/base/table.h"

#include <string.h>

enum { METATILE_PIXELS = METATILE_SIDE * METATILE_SIDE, UNNUMBERED = MOST_METATILES };

typedef enum { PIECE_DRAWN, PIECE_COLLISION, PIECE_OUTSIDE } PieceKind;

// A tile within a metatile. It has no padding, so that lists of them compare as bytes.
typedef struct {
    uint32_t gid;
    uint16_t quarter, kind;
} Piece;

typedef struct {
    const Piece *pieces;
    uint32_t count;
    uint32_t column, row; // of its first use, in metatiles
    uint32_t number;
    uint8_t collision;
} Content;

typedef struct {
    TiledMap map;
    Conversion *c;
    uint32_t across; // cells along a metatile's side
    VECTOR(uint32_t *) layers;
    VECTOR(Content) contents;
    Table known; // a content's position plus 1, by its pieces
    uint16_t *areas;
    Layout layout;
    Rgba background;
    Image image;
    Level *level;
} Reader;

static uint32_t add_content(Reader *r, const Piece *pieces, uint32_t count, uint32_t column,
                            uint32_t row) {
    Bytes key = {(const uint8_t *)pieces, count * sizeof *pieces};
    uint32_t found = table_get(&r->known, 0, key);
    if (found)
        return found - 1;
    const Piece *kept = arena_copy(r->c->scratch, pieces, key.size);
    VECTOR_PUSH(r->c->scratch, r->contents,
                (Content){kept, count, column, row, .number = UNNUMBERED});
    table_put(r->c->scratch, &r->known, 0, (Bytes){(const uint8_t *)kept, key.size},
              r->contents.count);
    return r->contents.count - 1;
}

static uint32_t list_pieces(const Reader *r, uint32_t column, uint32_t row, Piece *pieces) {
    const TiledMap *map = &r->map;
    uint32_t count = 0;
    for (uint16_t quarter = 0; quarter < r->across * r->across; quarter++) {
        uint32_t x = column * r->across + quarter % 2, y = row * r->across + quarter / 2;
        if (x >= map->width || y >= map->height) {
            pieces[count++] = (Piece){0, quarter, PIECE_OUTSIDE};
            continue;
        }
        for (uint32_t i = 0; i < r->layers.count; i++) {
            uint32_t gid = r->layers.items[i][y * map->width + x];
            gid &= GID_TILE | GID_SWAP | GID_MIRROR_X | GID_MIRROR_Y;
            if (gid & GID_TILE)
                pieces[count++] =
                    (Piece){gid, quarter,
                            map->tile_layers.items[i].is_collision ? PIECE_COLLISION : PIECE_DRAWN};
        }
    }
    return count;
}

static bool find_contents(Reader *r) {
    TiledMap *map = &r->map;
    Arena *scratch = r->c->scratch;
    for (uint32_t i = 0; i < map->tile_layers.count; i++) {
        uint32_t *cells = tiled_cells(map, &map->tile_layers.items[i]);
        if (!cells)
            return false;
        VECTOR_PUSH(scratch, r->layers, cells);
    }
    Level *level = r->level = level_create(r->c, map->columns, map->rows);
    r->areas = ARENA_ARRAY(scratch, uint16_t, (size_t)level->width * level->height);
    r->layout = (Layout){r->areas, level->width, level->height, r->across};
    Piece *pieces = ARENA_ARRAY(scratch, Piece, 4 * ((size_t)r->layers.count + 1));
    for (uint32_t row = 0; row < level->height; row++)
        for (uint32_t column = 0; column < level->width; column++)
            r->areas[row * level->width + column] =
                column < map->columns && row < map->rows
                    ? (uint16_t)add_content(r, pieces, list_pieces(r, column, row, pieces), column,
                                            row)
                    : NO_AREA;
    return true;
}

// The tiles with a class, if the first tileset is one that the map could be painted from.
static bool add_spares(Reader *r) {
    TiledSet *set = r->map.sets.items;
    if (!r->map.sets.count || r->across != 1)
        return true;
    if (!tiled_set_open(&r->map, set))
        return false;
    if (!*tiled_image_path(set->source) || set->tile_width != METATILE_SIDE)
        return true;
    for (uint32_t i = 0; i < set->facts.count && set->facts.items[i].id < MOST_METATILES; i++) {
        Piece piece = {set->first_gid + set->facts.items[i].id, 0, PIECE_DRAWN};
        if (*set->facts.items[i].class_name && tiled_set_of(&r->map, piece.gid) == set)
            add_content(r, &piece, 1, 0, 0);
    }
    return true;
}

static const char *cell_name(const Reader *r, const Content *content, Piece piece) {
    return text_format(r->c->scratch, "cell %u, %u",
                       content->column * r->across + piece.quarter % 2,
                       content->row * r->across + piece.quarter / 2);
}

static ObjectField collision_of(const TileFacts *facts, bool is_on_collision_layer) {
    LevelObject tile = {.fields = facts ? facts->fields : (ObjectFields){0}};
    const ObjectField *field = art_object_field(&tile, "collision");
    field = field ? field : art_object_field(&tile, "solid");
    return field ? *field
                 : (ObjectField){.value = is_on_collision_layer || (facts && facts->has_shapes)};
}

static bool check_piece(Reader *r, Content *content, Piece piece) {
    TiledSet *set = tiled_set_of(&r->map, piece.gid);
    bool is_drawn = piece.kind == PIECE_DRAWN;
    if (set && !(is_drawn ? tiled_set_load : tiled_set_open)(&r->map, set))
        return false;
    uint32_t id = set ? (piece.gid & GID_TILE) - set->first_gid : 0;
    if (!set || (is_drawn && id >= set->columns * set->rows))
        return conversion_fail(r->c, E_ASSET_FORMAT,
                               "paint the cell again; the tileset's picture may have shrunk",
                               "%s has the tile number %u, which no tileset has",
                               cell_name(r, content, piece), piece.gid & GID_TILE);
    ObjectField field = collision_of(tiled_facts(set, piece.gid), !is_drawn);
    int32_t collision = field.value;
    if (field.text || collision < 0 || collision > UINT8_MAX)
        return conversion_fail(r->c, E_ASSET_FEATURE, "give the tile a `collision` from 0 to 255",
                               "tile %u, in %s, has the collision %.40s, which is no byte", id,
                               cell_name(r, content, piece),
                               field.text ? field.text
                                          : text_format(r->c->scratch, "%d", collision));
    content->collision = collision > content->collision ? (uint8_t)collision : content->collision;
    return true;
}

static Rgba *corner_of(const Reader *r, Piece piece, Rgba *metatile) {
    return metatile +
           (size_t)(piece.quarter / 2 * METATILE_SIDE + piece.quarter % 2) * r->map.tile_side;
}

static void draw_piece(const Reader *r, Piece piece, Rgba *metatile) {
    const TiledSet *set = tiled_set_of(&r->map, piece.gid);
    size_t side = r->map.tile_side, step = side + set->spacing;
    size_t id = (piece.gid & GID_TILE) - set->first_gid;
    size_t left = set->margin + id % set->columns * step,
           top = set->margin + id / set->columns * step;
    Rgba *corner = corner_of(r, piece, metatile);
    for (size_t y = 0; y < side; y++) {
        for (size_t x = 0; x < side; x++) {
            size_t u = piece.gid & GID_MIRROR_X ? side - 1 - x : x;
            size_t v = piece.gid & GID_MIRROR_Y ? side - 1 - y : y;
            bool swaps = piece.gid & GID_SWAP;
            Rgba color = image_color(set->image, (top + (swaps ? u : v)) * set->image->width +
                                                     left + (swaps ? v : u));
            bool is_opaque = rgba_is_opaque(color);
            color.alpha = 0xFF;
            if (is_opaque && !(set->has_key && memcmp(&color, &set->key, sizeof color) == 0))
                corner[y * METATILE_SIDE + x] = color;
        }
    }
}

static bool draw_content(Reader *r, Content *content, Rgba *metatile) {
    for (size_t i = 0; i < METATILE_PIXELS; i++)
        metatile[i] = r->background;
    for (const Piece *piece = content->pieces; piece < content->pieces + content->count; piece++) {
        if (piece->kind != PIECE_OUTSIDE && !check_piece(r, content, *piece))
            return false;
        if (piece->kind == PIECE_DRAWN)
            draw_piece(r, *piece, metatile);
        for (size_t y = 0; piece->kind == PIECE_OUTSIDE && y < TILE_SIDE; y++)
            memset(corner_of(r, *piece, metatile) + y * METATILE_SIDE, 0, TILE_SIDE * sizeof(Rgba));
    }
    return true;
}

static bool draw_contents(Reader *r) {
    const char *color = element_text(r->map.root, "backgroundcolor", "");
    if (!tiled_color(*color ? color : "000000", &r->background))
        return conversion_fail(r->c, E_ASSET_FORMAT, tiled_save_again,
                               "the background colour `%.20s` is no colour", color);
    size_t count = r->contents.count;
    r->image = (Image){.width = METATILE_SIDE,
                       .height = (uint32_t)count * METATILE_SIDE,
                       .colors = arena_take(r->c->scratch, count * METATILE_PIXELS * sizeof(Rgba))};
    for (size_t i = 0; i < count; i++)
        if (!draw_content(r, &r->contents.items[i], r->image.colors + i * METATILE_PIXELS))
            return false;
    return true;
}

// A lone, unflipped tile of the first tileset keeps its id.
static uint32_t own_number(const Reader *r, const Content *content) {
    const TiledSet *first = r->map.sets.items;
    if (r->across != 1 || content->count != 1 || content->pieces[0].kind != PIECE_DRAWN)
        return UNNUMBERED;
    uint32_t gid = content->pieces[0].gid, id = gid - first->first_gid;
    return id < MOST_METATILES && tiled_set_of(&r->map, gid) == first ? id : UNNUMBERED;
}

// Hands out the numbers that are no tile's own.
typedef struct {
    Level *level;
    bool merges; // contents that look and collide alike share a number
    Table numbers;
    uint32_t next, excess;
} Numbering;

// Equal metatiles of the same `identity` get the same number.
static uint32_t number_for(Arena *arena, Numbering *n, Metatile metatile, uint32_t identity) {
    Bytes key = {(const uint8_t *)&metatile, sizeof metatile};
    uint32_t scope = n->merges ? 0 : identity, found = table_get(&n->numbers, scope, key);
    if (found)
        return found - 1;
    while (n->next < MOST_METATILES && n->level->metatiles[n->next].is_defined)
        n->next++;
    if (n->next < MOST_METATILES)
        level_define(n->level, n->next, metatile);
    else
        n->excess++;
    key.data = arena_copy(arena, key.data, key.size);
    table_put(arena, &n->numbers, scope, key, n->next + 1);
    return n->next;
}

static bool report_metatiles(const Reader *r, const Picture *picture, uint32_t excess) {
    bool *fails = ARENA_ARRAY(r->c->scratch, bool, r->contents.count);
    bool any = false;
    for (uint32_t i = 0; i < r->contents.count; i++)
        any |= fails[i] = r->contents.items[i].number == UNNUMBERED;
    uint32_t first;
    const char *hint = "repeat more of the level in steps of 16 pixels, or split it";
    return conversion_fail(
        r->c, E_ASSET_TILES, any ? picture_mark(picture, fails, hint) : hint,
        "it has %u different metatiles of 16x16 pixels, and the limit is %d; the "
        "first one too many is %s",
        MOST_METATILES + excess, MOST_METATILES,
        any ? picture_place(picture, fails, &first) : "the padding");
}

// Gives how many metatiles found no number. An empty cell that looks like padding is padding.
static uint32_t number_cells(Reader *r, Metatile *drawn, uint32_t blank, bool merges) {
    Arena *scratch = r->c->scratch;
    Level *level = r->level;
    Content *contents = r->contents.items;
    memset(level->metatiles, 0, sizeof level->metatiles);
    level->metatile_count = 0;
    for (uint32_t i = 0; i < r->contents.count; i++) {
        drawn[i].collision = contents[i].collision;
        contents[i].number = own_number(r, &contents[i]);
        if (contents[i].number != UNNUMBERED)
            level_define(level, contents[i].number, drawn[i]);
    }
    Numbering n = {.level = level, .merges = merges};
    Metatile padding = {.tiles = {blank, blank, blank, blank}, .is_defined = true};
    for (size_t i = 0; i < (size_t)level->width * level->height; i++) {
        uint32_t area = r->areas[i];
        Content *content = area == NO_AREA ? NULL : &contents[area];
        if (content && content->number == UNNUMBERED)
            content->number = number_for(scratch, &n, drawn[area], content->count ? area + 1 : 0);
        level->cells[i] =
            (uint8_t)(content ? content->number : number_for(scratch, &n, padding, 0));
    }
    uint32_t excess = n.excess;
    if (blank < TABLE_TILES)
        level->empty_metatile = (uint8_t)number_for(scratch, &n, padding, 0);
    return excess;
}

Level *tiled_level(Conversion *c, const Element *root, bool with_spares) {
    Reader r = {.c = c};
    if (!tiled_open(c, root, &r.map))
        return NULL;
    r.across = METATILE_SIDE / r.map.tile_side;
    Picture picture = {c, &r.image, FOR_LEVEL, .layout = &r.layout};
    if (!find_contents(&r) || (with_spares && !add_spares(&r)) || !draw_contents(&r) ||
        !tiled_refuse_templates(&r.map) || !picture_read(&picture))
        return NULL;
    Level *level = r.level;
    level->palette = picture.palette;
    TileIndex index = {.tiles = &level->tiles};
    if (level->width > r.map.columns || level->height > r.map.rows)
        tile_add(&index, &(Tile){0});
    Metatile *drawn = picture_cut(&picture, &index);
    if (!drawn)
        return NULL;
    uint32_t blank = tile_add(&index, &(Tile){0}), excess = number_cells(&r, drawn, blank, false);
    excess = excess ? number_cells(&r, drawn, blank, true) : 0;
    return !excess || report_metatiles(&r, &picture, excess) ? level : NULL;
}
