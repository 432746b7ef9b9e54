// levels.c: what the levels of both editors share.
#include "compiler/assets/levels/tiled.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef VECTOR(const char *) Paths;

static void add_path(Arena *arena, Paths *paths, const char *path) {
    if (*path && paths->count < MOST_REFERENCES)
        VECTOR_PUSH(arena, *paths, path);
}

Names level_references(Arena *arena, const Element *root) {
    Paths paths = {0};
    add_path(arena, &paths, tiled_image_path(root));
    if (mapfab_is_project(root)) {
        FOR_EACH_CHILD (chr, root, "chr")
            add_path(arena, &paths, element_text(chr, "path", ""));
        return (Names){paths.items, paths.count};
    }
    FOR_EACH_CHILD (tileset, root, tiled_list_name(root, "tileset", "tilesets")) {
        const char *source = element_text(tileset, "source", NULL);
        add_path(arena, &paths, source ? source : tiled_image_path(tileset));
    }
    return (Names){paths.items, paths.count};
}

bool level_fits(Conversion *c, uint32_t columns, uint32_t rows) {
    if (columns <= MOST_LEVEL_COLUMNS && rows <= MOST_LEVEL_ROWS)
        return true;
    return conversion_fail(c, E_ASSET_SIZE,
                           "resize the map, or split it: levels scroll only sideways",
                           "the level has %u columns and %u rows of 16x16 metatiles, and the limit "
                           "is 1,024 columns and %d rows",
                           columns, rows, MOST_LEVEL_ROWS);
}

Level *level_create(Conversion *c, uint32_t columns, uint32_t rows) {
    uint32_t width = columns > FEWEST_LEVEL_COLUMNS ? columns : FEWEST_LEVEL_COLUMNS;
    uint32_t height = rows > FEWEST_LEVEL_ROWS ? rows : FEWEST_LEVEL_ROWS;
    Level *level = arena_zeroed(c->scratch, sizeof *level + (size_t)width * height);
    level->width = width;
    level->height = height;
    return level;
}

void level_define(Level *level, uint32_t number, Metatile metatile) {
    metatile.is_defined = true;
    level->metatiles[number] = metatile;
    if (number >= level->metatile_count)
        level->metatile_count = number + 1;
}

// A value beyond 32 bits becomes the nearest within them, which fits no field either.
bool level_parse_value(const char *text, int32_t *value) {
    text += strspn(text, " \t");
    size_t length = strcspn(text, " \t");
    *value = length == 4 && strncasecmp(text, "true", length) == 0;
    if (text[length + strspn(text + length, " \t")])
        return false;
    if (!length || *value || (length == 5 && strncasecmp(text, "false", length) == 0))
        return true;
    const char *digits = text + (*text == '-' || *text == '+');
    int base = *digits == '$' ? 16 : *digits == '%' ? 2 : 10;
    digits += base != 10;
    size_t count = strspn(digits, base == 16  ? "0123456789ABCDEFabcdef"
                                  : base == 2 ? "01"
                                              : "0123456789");
    if (!count || digits + count != text + length)
        return false;
    unsigned long long size = strtoull(digits, NULL, base);
    *value = (size > INT32_MAX ? INT32_MAX : (int32_t)size) * (*text == '-' ? -1 : 1);
    return true;
}

static const ObjectField *last_named(ObjectFields fields, const char *name) {
    for (uint32_t i = fields.count; i--;)
        if (strcasecmp(fields.items[i].name, name) == 0)
            return &fields.items[i];
    return NULL;
}

const ObjectField *art_object_field(const LevelObject *object, const char *name) {
    const ObjectField *own = last_named(object->fields, name);
    return own ? own : last_named(object->inherited, name);
}
