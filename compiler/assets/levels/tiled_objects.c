// tiled_objects.c: the objects of a map's object layers.
#include "compiler/assets/levels/tiled.h"

#include <math.h>
#include <string.h>

static const char *objects_name(const TiledMap *map) {
    return tiled_is_xml(map->root) ? "object" : "objects";
}

bool tiled_refuse_templates(TiledMap *map) {
    for (uint32_t i = 0; i < map->object_layers.count; i++)
        FOR_EACH_CHILD (object, map->object_layers.items[i].source, objects_name(map))
            if (element_child(object, "template"))
                return conversion_fail(
                    map->c, E_ASSET_FEATURE,
                    "select the objects in Tiled, and choose Detach in their menu",
                    "the object at pixel %s, %s is made from the template `%s`",
                    element_text(object, "x", "0"), element_text(object, "y", "0"),
                    element_text(object, "template", ""));
    return true;
}

static bool round_down(double number, int32_t *result) {
    bool fits = fabs(number) < INT32_MAX;
    *result = fits ? (int32_t)floor(number) : 0;
    return fits;
}

static bool refuse_object(TiledMap *map, const Element *source, const char *fault) {
    return conversion_fail(map->c, E_ASSET_FORMAT, tiled_save_again, "the object with id %s %s",
                           element_text(source, "id", "0"), fault);
}

static void inherit(LevelObject *object, const TileFacts *facts) {
    if (!facts)
        return;
    object->class_name = *object->class_name ? object->class_name : facts->class_name;
    object->inherited = facts->fields;
}

typedef struct {
    double x, y;
} Anchor;

// The point of an object that its position names, in parts of its size. A tile's is its bottom
// left, unless the tileset says `center`, `top`, `bottomright` or the like.
static Anchor anchor_of(const TiledSet *set) {
    const char *name =
        set ? element_text(set->source, "objectalignment", "unspecified") : "topleft";
    if (strcmp(name, "unspecified") == 0)
        return (Anchor){0, 1};
    return (Anchor){strstr(name, "left")    ? 0
                    : strstr(name, "right") ? 1
                                            : 0.5,
                    strstr(name, "top")      ? 0
                    : strstr(name, "bottom") ? 1
                                             : 0.5};
}

static bool read_object(TiledMap *map, const Layer *layer, const Element *source,
                        LevelObject *object) {
    *object = (LevelObject){tiled_class(source), .name = element_text(source, "name", "")};
    uint32_t gid = 0;
    bool is_gid = element_integer(source, "gid", 0, UINT32_MAX, &gid);
    TiledSet *set = tiled_set_of(map, gid);
    if (!is_gid || (gid && !set))
        return refuse_object(map, source, "has a tile of no tileset");
    if (set && !tiled_set_open(map, set))
        return false;
    if (set)
        inherit(object, tiled_facts(set, gid));
    // Old maps leave out a size that is the tile's own.
    double width = element_number(source, "width", set ? set->tile_width : 0);
    double height = element_number(source, "height", set ? set->tile_height : 0);
    ObjectField size[] = {{.name = "width"}, {.name = "height"}};
    Anchor anchor = anchor_of(set);
    double left = element_number(source, "x", 0) - anchor.x * width;
    double top = element_number(source, "y", 0) - anchor.y * height;
    if (!round_down(left + layer->offset_x, &object->x) ||
        !round_down(top + layer->offset_y, &object->y) || !round_down(width, &size[0].value) ||
        !round_down(height, &size[1].value))
        return refuse_object(map, source, "has a position or size that is no number");
    for (size_t i = 0; i < COUNT_OF(size); i++)
        VECTOR_PUSH(map->c->build->arena, object->fields, size[i]);
    return tiled_read_fields(map->c, source, &object->fields);
}

bool tiled_objects(Conversion *c, const Element *root, LevelObjects *objects) {
    TiledMap map;
    if (!tiled_open(c, root, &map) || !tiled_refuse_templates(&map))
        return false;
    for (uint32_t i = 0; i < map.object_layers.count; i++) {
        const Layer *layer = &map.object_layers.items[i];
        FOR_EACH_CHILD (source, layer->source, objects_name(&map)) {
            LevelObject object;
            if (!read_object(&map, layer, source, &object))
                return false;
            VECTOR_PUSH(c->build->arena, *objects, object);
        }
    }
    return true;
}
