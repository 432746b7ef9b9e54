// tiled_map.c: a map's settings and layers, and the encodings of its cells.
#include "compiler/assets/levels/tiled.h"

#include <nettle/base64.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#define ZLIB_CONST
#include <zlib.h>

enum { MOST_TILE_LAYERS = 64, MOST_TILESETS = 256, GID_BYTES = 4 };

const char tiled_save_again[] = "open it in Tiled, and save it again";

bool tiled_color(const char *text, Rgba *color) {
    text += *text == '#';
    size_t digits = strspn(text, "0123456789ABCDEFabcdef");
    unsigned long value = strtoul(text, NULL, 16);
    *color = (Rgba){(uint8_t)(value >> 16), (uint8_t)(value >> 8), (uint8_t)value, 0xFF};
    return !text[digits] && (digits == 6 || digits == 8);
}

static bool check_kind(TiledMap *map) {
    Conversion *c = map->c;
    const char *orientation = element_text(map->root, "orientation", NULL);
    if (tiled_is_xml(map->root) ? strcmp(map->root->name, "map") != 0 : !orientation)
        return conversion_fail(c, E_ASSET_FORMAT, "name the map itself, and not its tileset",
                               "it is neither a Tiled map nor a MapFab project");
    if (c->name->selector && strcmp(c->name->selector, "1") != 0)
        return conversion_fail(c, E_ASSET_PART, "remove the `#` and what follows it",
                               "a Tiled map is one level, and has no part `%s`", c->name->selector);
    if (orientation && strcmp(orientation, "orthogonal") != 0)
        return conversion_fail(
            c, E_ASSET_FEATURE, "make a map whose Orientation is Orthogonal",
            "the map is %.40s, and only an orthogonal one fits the console's grid", orientation);
    if (element_number(map->root, "infinite", 0) != 0)
        return conversion_fail(c, E_ASSET_FEATURE, "in Map > Map Properties, turn off Infinite",
                               "the map is infinite, and a level needs a fixed size");
    return true;
}

static bool read_size(TiledMap *map) {
    uint32_t tile_height = 0;
    if (!element_integer(map->root, "tilewidth", 1, INT32_MAX, &map->tile_side) ||
        !element_integer(map->root, "tileheight", 1, INT32_MAX, &tile_height) ||
        !element_integer(map->root, "width", 1, INT32_MAX, &map->width) ||
        !element_integer(map->root, "height", 1, INT32_MAX, &map->height))
        return conversion_fail(
            map->c, E_ASSET_FORMAT, tiled_save_again,
            "the map's `width`, `height`, `tilewidth` or `tileheight` is missing "
            "or out of range");
    if (map->tile_side != tile_height || (tile_height != TILE_SIDE && tile_height != METATILE_SIDE))
        return conversion_fail(
            map->c, E_ASSET_FEATURE,
            "set the tile size of the map and its tilesets to 16x16 or 8x8; if the "
            "art is enlarged, scale it back to the console's pixels",
            "the map's tile size is %ux%u, and must be 8x8 or 16x16", map->tile_side, tile_height);
    uint32_t across = METATILE_SIDE / map->tile_side;
    map->columns = (map->width + across - 1) / across;
    map->rows = (map->height + across - 1) / across;
    return level_fits(map->c, map->columns, map->rows);
}

static bool is_layer(const Element *element, const char *tag, const char *type) {
    if (strcmp(element->name, "layers") == 0)
        return strcmp(element_text(element, "type", ""), type) == 0;
    return strcmp(element->name, tag) == 0;
}

static void gather_layers(TiledMap *map, const Layer *group, bool is_visible) {
    for (const Element *child = group->source->first; child; child = child->next) {
        const char *name = element_text(child, "name", "");
        Layer layer = {child, name, group->offset_x + element_number(child, "offsetx", 0),
                       group->offset_y + element_number(child, "offsety", 0),
                       strcasecmp(name, "collision") == 0};
        bool shows = is_visible && element_number(child, "visible", 1) != 0;
        if (is_layer(child, "group", "group"))
            gather_layers(map, &layer, shows);
        else if (is_layer(child, "objectgroup", "objectgroup"))
            VECTOR_PUSH(map->c->scratch, map->object_layers, layer);
        else if (is_layer(child, "layer", "tilelayer") && (shows || layer.is_collision))
            VECTOR_PUSH(map->c->scratch, map->tile_layers, layer);
    }
}

// XML says how the cells are stored on `<data>`, and JSON on the layer.
static const char *data_setting(const TiledMap *map, const Layer *layer, const char *name) {
    const Element *data = element_child(layer->source, "data");
    return element_text(tiled_is_xml(map->root) ? data : layer->source, name, "");
}

static bool check_tile_layers(TiledMap *map) {
    const Layer *layers = map->tile_layers.items;
    if (map->tile_layers.count > MOST_TILE_LAYERS)
        return conversion_fail(map->c, E_ASSET_FEATURE, "merge or hide some",
                               "it has %u tile layers, and the limit is %d", map->tile_layers.count,
                               MOST_TILE_LAYERS);
    for (uint32_t i = 0; i < map->tile_layers.count; i++)
        if (strcmp(data_setting(map, &layers[i], "compression"), "zstd") == 0)
            return conversion_fail(map->c, E_ASSET_FEATURE,
                                   "in Map > Map Properties, set Tile Layer Format to CSV or zlib",
                                   "layer `%s` is compressed with zstd", layers[i].name);
    for (uint32_t i = 0; i < map->tile_layers.count; i++)
        if (layers[i].offset_x != 0 || layers[i].offset_y != 0)
            return conversion_fail(
                map->c, E_ASSET_FEATURE,
                "set the offsets of the layer and its groups to 0, and move its tiles instead",
                "the tile layer `%s` has an offset of %g, %g", layers[i].name, layers[i].offset_x,
                layers[i].offset_y);
    return true;
}

static bool gather_sets(TiledMap *map) {
    const char *name = tiled_list_name(map->root, "tileset", "tilesets");
    FOR_EACH_CHILD (mention, map->root, name) {
        TiledSet set = {.mention = mention};
        if (!element_integer(mention, "firstgid", 1, GID_TILE, &set.first_gid))
            return conversion_fail(map->c, E_ASSET_FORMAT, tiled_save_again,
                                   "tileset %u has no `firstgid`", map->sets.count + 1);
        if (map->sets.count == MOST_TILESETS)
            return conversion_fail(map->c, E_ASSET_FEATURE,
                                   "remove those that the map does not use",
                                   "it has over %d tilesets", MOST_TILESETS);
        VECTOR_PUSH(map->c->scratch, map->sets, set);
    }
    return true;
}

bool tiled_open(Conversion *c, const Element *root, TiledMap *map) {
    *map = (TiledMap){.c = c, .root = root};
    if (!check_kind(map) || !read_size(map))
        return false;
    gather_layers(map, &(Layer){.source = root}, true);
    return check_tile_layers(map) && gather_sets(map);
}

// The readers of cells give how many there are, or SIZE_MAX for data that is damaged.

static size_t read_tile_elements(const Element *data, uint32_t *cells, size_t room) {
    size_t count = 0;
    FOR_EACH_CHILD (tile, data, "tile") {
        uint32_t gid = 0;
        if (!element_integer(tile, "gid", 0, UINT32_MAX, &gid))
            return SIZE_MAX;
        if (count < room)
            cells[count] = gid;
        count++;
    }
    return count;
}

// Stops at `room`, so a bomb costs nothing. The header says whether it is zlib or gzip.
static Bytes inflate_within(Arena *arena, Bytes packed, size_t room) {
    enum { EITHER_HEADER = 32 };
    uint8_t *plain = arena_take(arena, room);
    z_stream stream = {.next_in = packed.data,
                       .avail_in = (uInt)packed.size,
                       .next_out = plain,
                       .avail_out = (uInt)room};
    if (inflateInit2(&stream, MAX_WBITS + EITHER_HEADER) != Z_OK)
        return (Bytes){0};
    int status = inflate(&stream, Z_FINISH);
    inflateEnd(&stream);
    return status == Z_STREAM_END || !stream.avail_out ? (Bytes){plain, stream.total_out}
                                                       : (Bytes){0};
}

static size_t read_base64(Arena *arena, const Element *data, bool is_packed, uint32_t *cells,
                          size_t room) {
    uint8_t *decoded = arena_take(arena, BASE64_DECODE_LENGTH(data->size) + 1);
    Bytes bytes = {decoded, 0};
    struct base64_decode_ctx decoder;
    base64_decode_init(&decoder);
    if (!base64_decode_update(&decoder, &bytes.size, decoded, data->size, data->text) ||
        !base64_decode_final(&decoder))
        return SIZE_MAX;
    if (is_packed)
        bytes = inflate_within(arena, bytes, (room + 1) * GID_BYTES);
    if (!bytes.data || bytes.size % GID_BYTES)
        return SIZE_MAX;
    for (size_t i = 0; i < bytes.size && i < room * GID_BYTES; i++)
        cells[i / GID_BYTES] |= (uint32_t)bytes.data[i] << i % GID_BYTES * 8;
    return bytes.size / GID_BYTES;
}

static size_t read_cells(TiledMap *map, const Layer *layer, uint32_t *cells, size_t room) {
    const Element *data = element_child(layer->source, "data");
    const char *encoding = data_setting(map, layer, "encoding");
    const char *compression = data_setting(map, layer, "compression");
    if (!data)
        return 0;
    if (!*encoding && tiled_is_xml(map->root))
        return read_tile_elements(data, cells, room);
    if (!*encoding || strcmp(encoding, "csv") == 0)
        return element_numbers(data, cells, room);
    bool is_packed = strcmp(compression, "zlib") == 0 || strcmp(compression, "gzip") == 0;
    if (strcmp(encoding, "base64") != 0 || (*compression && !is_packed))
        return SIZE_MAX;
    return read_base64(map->c->scratch, data, is_packed, cells, room);
}

uint32_t *tiled_cells(TiledMap *map, const Layer *layer) {
    size_t wanted = (size_t)map->width * map->height;
    uint32_t *cells = ARENA_ARRAY(map->c->scratch, uint32_t, wanted);
    size_t count = read_cells(map, layer, cells, wanted);
    if (count == wanted)
        return cells;
    if (count == SIZE_MAX)
        conversion_fail(map->c, E_ASSET_FORMAT, tiled_save_again,
                        "the cells of layer `%s` are damaged, or in an unknown encoding",
                        layer->name);
    else
        conversion_fail(map->c, E_ASSET_FORMAT, tiled_save_again,
                        "layer `%s` has %s cells than the map's %ux%u", layer->name,
                        count < wanted ? "fewer" : "more", map->width, map->height);
    return NULL;
}
