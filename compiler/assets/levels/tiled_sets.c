// tiled_sets.c: a map's tilesets. Each is read only when a cell or an object needs it.
#include "compiler/assets/levels/tiled.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_FIELDS = 256, MOST_FACTS = 100000, LARGEST_GAP = 4096 };

const char *tiled_image_path(const Element *tileset) {
    const Element *image = element_child(tileset, "image");
    return image && image->first ? element_text(image, "source", "")
                                 : element_text(tileset, "image", "");
}

const char *tiled_class(const Element *element) {
    const char *name = element_text(element, "class", "");
    return *name ? name : element_text(element, "type", "");
}

// A new property is a string until its type is changed, so a number may come in any type.
static bool read_property(Conversion *c, const Element *property, ObjectFields *fields) {
    const char *type = element_text(property, "type", "string");
    const char *text = element_text(property, "value", "");
    ObjectField field = {.name = element_text(property, "name", "")};
    if (strcmp(type, "int") == 0 || strcmp(type, "bool") == 0) {
        double value = element_number(property, "value", 0);
        if (!(fabs(value) <= INT32_MAX))
            return conversion_fail(c, E_ASSET_FORMAT, tiled_save_again,
                                   "the %s property `%s` is `%.40s`", type, field.name, text);
        field.value = (int32_t)value;
    } else if (!*text) {
        return true;
    } else if (!level_parse_value(text, &field.value)) {
        field = (ObjectField){field.name, .text = text};
    }
    if (fields->count == MOST_FIELDS)
        return conversion_fail(c, E_ASSET_FEATURE, "remove those that the game does not read",
                               "an object or a tile has over %d properties", MOST_FIELDS);
    VECTOR_PUSH(c->build->arena, *fields, field);
    return true;
}

bool tiled_read_fields(Conversion *c, const Element *element, ObjectFields *fields) {
    // In JSON each is a property itself, and in XML it holds them.
    FOR_EACH_CHILD (item, element, "properties") {
        if (!read_property(c, item, fields))
            return false;
        FOR_EACH_CHILD (property, item, "property")
            if (!read_property(c, property, fields))
                return false;
    }
    return true;
}

TiledSet *tiled_set_of(const TiledMap *map, uint32_t gid) {
    TiledSet *best = NULL;
    for (uint32_t i = 0; i < map->sets.count; i++) {
        TiledSet *set = &map->sets.items[i];
        if (set->first_gid <= (gid & GID_TILE) && (!best || set->first_gid > best->first_gid))
            best = set;
    }
    return best;
}

static int compare_ids(const void *a, const void *b) {
    uint32_t left = ((const TileFacts *)a)->id, right = ((const TileFacts *)b)->id;
    return (left > right) - (left < right);
}

static bool has_shapes(const Element *tile) {
    const Element *group = element_child(tile, "objectgroup");
    return element_child(group, "object") || element_child(group, "objects");
}

static bool read_facts(Conversion *c, TiledSet *set) {
    const char *name = tiled_list_name(set->source, "tile", "tiles");
    FOR_EACH_CHILD (tile, set->source, name) {
        TileFacts facts = {UINT32_MAX, tiled_class(tile), .has_shapes = has_shapes(tile)};
        if (!element_integer(tile, "id", 0, GID_TILE, &facts.id))
            return conversion_fail(c, E_ASSET_FORMAT,
                                   "open it in Tiled 1.2 or later, and save it again",
                                   "a tile has no `id`");
        if (!tiled_read_fields(c, tile, &facts.fields))
            return false;
        set->has_image_for_each |= element_child(tile, "image") != NULL;
        VECTOR_PUSH(c->scratch, set->facts, facts);
    }
    if (set->facts.count)
        qsort(set->facts.items, set->facts.count, sizeof(TileFacts), compare_ids);
    for (uint32_t i = 1; i < set->facts.count; i++)
        if (set->facts.items[i].id == set->facts.items[i - 1].id)
            return conversion_fail(c, E_ASSET_FORMAT, tiled_save_again,
                                   "tile %u is described twice", set->facts.items[i].id);
    return true;
}

bool tiled_set_open(TiledMap *map, TiledSet *set) {
    Conversion *c = map->c;
    if (set->source)
        return true;
    const char *path = element_text(set->mention, "source", NULL);
    set->file = path ? conversion_find(c, c->name->file, path) : c->name->file;
    set->source = !path ? set->mention : set->file ? conversion_document(c, set->file) : NULL;
    if (!set->source)
        return false;
    c->blamed = set->file;
    set->tile_width = element_number(set->source, "tilewidth", 0);
    set->tile_height = element_number(set->source, "tileheight", 0);
    bool is_read = read_facts(c, set);
    c->blamed = c->name->file;
    if (is_read && (map->fact_count += set->facts.count) > MOST_FACTS)
        return conversion_fail(c, E_ASSET_FEATURE, "remove the tiles that the game does not use",
                               "its tilesets describe over %d tiles", MOST_FACTS);
    return is_read;
}

const TileFacts *tiled_facts(const TiledSet *set, uint32_t gid) {
    TileFacts wanted = {.id = (gid & GID_TILE) - set->first_gid};
    return set->facts.count
               ? bsearch(&wanted, set->facts.items, set->facts.count, sizeof wanted, compare_ids)
               : NULL;
}

static bool check_shape(TiledMap *map, TiledSet *set) {
    Conversion *c = map->c;
    const char *name = element_text(set->source, "name", "");
    double width = set->tile_width, height = set->tile_height;
    const Element *offset = element_child(set->source, "tileoffset");
    if (width != map->tile_side || height != map->tile_side)
        return conversion_fail(c, E_ASSET_FEATURE,
                               "paint the tile layers only from tilesets of the map's tile size",
                               "the tileset `%s` has the tile size %gx%g, but the map %ux%u", name,
                               width, height, map->tile_side, map->tile_side);
    if (element_number(offset, "x", 0) != 0 || element_number(offset, "y", 0) != 0)
        return conversion_fail(c, E_ASSET_FEATURE,
                               "in the tileset's properties, set Drawing Offset to 0",
                               "the tileset `%s` has a `tileoffset`", name);
    if (!*tiled_image_path(set->source))
        return conversion_fail(
            c, E_ASSET_FEATURE, "make a tileset of the type Based on Tileset Image, from one PNG",
            "the tileset `%s` has %s", name,
            set->has_image_for_each ? "an image for each tile" : "no image file");
    if (!element_integer(set->source, "margin", 0, LARGEST_GAP, &set->margin) ||
        !element_integer(set->source, "spacing", 0, LARGEST_GAP, &set->spacing))
        return conversion_fail(c, E_ASSET_FORMAT, tiled_save_again,
                               "the margin or spacing of the tileset `%s` is out of range", name);
    const char *key = element_text(element_child(set->source, "image"), "trans",
                                   element_text(set->source, "transparentcolor", ""));
    set->has_key = *key;
    return !*key || tiled_color(key, &set->key) ||
           conversion_fail(c, E_ASSET_FORMAT, tiled_save_again,
                           "the transparent colour `%.20s` of the tileset `%s` is no colour", key,
                           name);
}

static uint32_t tiles_along(const TiledMap *map, const TiledSet *set, uint32_t pixels) {
    return pixels > set->margin
               ? (pixels - set->margin + set->spacing) / (map->tile_side + set->spacing)
               : 0;
}

bool tiled_set_load(TiledMap *map, TiledSet *set) {
    Conversion *c = map->c;
    if (set->image)
        return true;
    if (!tiled_set_open(map, set))
        return false;
    c->blamed = set->file;
    const InputFile *file =
        check_shape(map, set) ? conversion_find(c, set->file, tiled_image_path(set->source)) : NULL;
    if (!file)
        return false;
    c->blamed = file;
    set->image = ARENA_NEW(c->scratch, Image);
    if (!image_open(c, set->image) || !image_decode(c, set->image))
        return false;
    set->columns = tiles_along(map, set, set->image->width);
    set->rows = tiles_along(map, set, set->image->height);
    c->blamed = c->name->file;
    return true;
}
