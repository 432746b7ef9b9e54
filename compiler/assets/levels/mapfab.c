// mapfab.c: a level of a MapFab project. Its metatiles, sub-palettes and numbers are the editor's.
#include "compiler/assets/levels/levels.h"
#include "compiler/assets/pictures/converters.h"

enum { PALETTE_BYTES = 25, PALETTE_COUNT = 256, BACKDROP_AT = 24, SET_COLUMNS = 32 };

static const char save_again[] = "open the project in MapFab, and save it again";
static const char choose_another[] = "choose another for the level in MapFab, and save";

typedef struct {
    Conversion *c;
    const Element *root, *source;
    const char *name;
    uint32_t columns, rows;
    uint32_t *cells;
    uint32_t set_size, *set_tiles, *attributes, *collisions;
    Tiles chr;
    Level *level;
    TileIndex index;
} Reader;

bool mapfab_is_project(const Element *root) {
    return !*root->name &&
           (element_child(root, "metatile_sets") || element_child(root, "palettes"));
}

static size_t count_children(const Element *parent) {
    size_t count = 0;
    for (const Element *child = parent->first; child; child = child->next)
        count++;
    return count;
}

// The binary form cannot have more, and within these bounds every search is short.
static bool has_usual_shape(Conversion *c, const Element *root) {
    enum { MOST_ITEMS = 1100, MOST_IN_A_CLASS = 260 };
    bool is_usual = count_children(root) <= MOST_ITEMS;
    FOR_EACH_CHILD (class, root, "object_classes")
        is_usual &= count_children(class) <= MOST_IN_A_CLASS;
    return is_usual ||
           conversion_fail(c, E_ASSET_FORMAT, save_again,
                           "it has more levels, sets, classes or fields than MapFab allows");
}

static const Element *choose_level(Conversion *c, const Element *root) {
    if (!has_usual_shape(c, root))
        return NULL;
    if (!(element_number(root, "version", 1) <= 1)) {
        conversion_fail(c, E_ASSET_FORMAT, "save it from a release of MapFab that writes version 1",
                        "it has version %s of MapFab's format, and only 1 is known",
                        element_text(root, "version", ""));
        return NULL;
    }
    VECTOR(const char *) names = {0};
    FOR_EACH_CHILD (level, root, "levels")
        VECTOR_PUSH(c->scratch, names, element_text(level, "name", ""));
    uint32_t position = asset_choose(c->scratch, c->name->selector, names.items, names.count);
    FOR_EACH_CHILD (level, root, "levels")
        if (!position--)
            return level;
    if (names.count)
        conversion_refuse_part(c, "level", names.items, names.count);
    else
        conversion_fail(c, E_ASSET_FORMAT, save_again, "it has no level");
    return NULL;
}

// The item of the project's `list` that the level names by `key`.
static const Element *find_named(Reader *r, const char *list, const char *key, const char *noun) {
    const char *name = element_text(r->source, key, "");
    const Element *item = element_called(r->root, list, name);
    if (!item)
        conversion_fail(r->c, E_ASSET_FORMAT, choose_another,
                        "level `%s` names the %s `%s`, which does not exist", r->name, noun, name);
    return item;
}

static uint32_t *read_bytes(Reader *r, const Element *parent, const char *name, size_t count) {
    uint32_t *bytes = ARENA_ARRAY(r->c->scratch, uint32_t, count);
    bool is_sound = element_numbers(element_child(parent, name), bytes, count) == count;
    for (size_t i = 0; i < count; i++)
        is_sound &= bytes[i] <= UINT8_MAX;
    if (is_sound)
        return bytes;
    conversion_fail(r->c, E_ASSET_FORMAT, save_again,
                    "for level `%s`, `%s` in `%s` is not %zu bytes", r->name, name,
                    parent ? parent->name : "palettes", count);
    return NULL;
}

static bool read_cells(Reader *r) {
    if (!element_integer(r->source, "width", 1, UINT32_MAX, &r->columns) ||
        !element_integer(r->source, "height", 1, UINT32_MAX, &r->rows))
        return conversion_fail(r->c, E_ASSET_FORMAT, save_again,
                               "level `%s` has no width or height", r->name);
    if (!level_fits(r->c, r->columns, r->rows))
        return false;
    r->level = level_create(r->c, r->columns, r->rows);
    r->index.tiles = &r->level->tiles;
    r->cells = read_bytes(r, r->source, "tiles", (size_t)r->columns * r->rows);
    return r->cells;
}

static bool read_palette(Reader *r) {
    const Element *palettes = element_child(r->root, "palettes");
    const uint32_t *data = read_bytes(r, palettes, "data", (size_t)PALETTE_BYTES * PALETTE_COUNT);
    uint32_t count = PALETTE_COUNT, chosen = 0;
    if (!data)
        return false;
    if (!element_integer(palettes, "num", 1, PALETTE_COUNT, &count) ||
        !element_integer(r->source, "palette", 0, count - 1, &chosen))
        return conversion_fail(r->c, E_ASSET_FORMAT, choose_another,
                               "level `%s` names the palette %s, which does not exist", r->name,
                               element_text(r->source, "palette", "0"));
    data += (size_t)chosen * PALETTE_BYTES;
    for (int sub = 0; sub < SUB_PALETTES; sub++)
        for (int value = 0; value < SUB_PALETTE_COLORS; value++)
            r->level->palette.colors[sub][value] =
                data[value ? sub * OWN_COLORS + value - 1 : BACKDROP_AT] % COLOR_COUNT;
    return true;
}

static bool read_set(Reader *r) {
    const Element *set = find_named(r, "metatile_sets", "metatile_set", "metatile set");
    if (set && !element_integer(set, "num", 0, MOST_METATILES, &r->set_size))
        return conversion_fail(r->c, E_ASSET_FORMAT, save_again,
                               "the metatile set of level `%s` has no size up to 256", r->name);
    r->set_tiles = set ? read_bytes(r, set, "tiles", (size_t)SET_COLUMNS * SET_COLUMNS) : NULL;
    r->attributes = r->set_tiles ? read_bytes(r, set, "attributes", MOST_METATILES) : NULL;
    r->collisions = r->attributes ? read_bytes(r, set, "collisions", MOST_METATILES) : NULL;
    return r->collisions;
}

static uint8_t pixel_value(const Image *image, size_t pixel) {
    if (image->is_indexed)
        return image->indexes[pixel] % SUB_PALETTE_COLORS;
    Rgba color = image->colors[pixel];
    return (uint8_t)(color.red * ((image->has_alpha_channel ? color.alpha : 0xFF) + 1) / 16384);
}

static bool read_chr_picture(Conversion *c, Tiles *chr) {
    static const uint8_t same[SUB_PALETTE_COLORS] = {0, 1, 2, 3};
    Image image;
    if (!image_open(c, &image) || !image_has_whole_tiles(c, &image) || !image_decode(c, &image))
        return false;
    size_t columns = image.width / TILE_SIDE, count = columns * (image.height / TILE_SIDE);
    for (size_t tile = 0; tile < count && tile < TABLE_TILES; tile++) {
        size_t corner = (tile / columns * image.width + tile % columns) * TILE_SIDE;
        uint8_t values[TILE_SIDE * TILE_SIDE];
        for (size_t i = 0; i < sizeof values; i++)
            values[i] = pixel_value(&image, corner + i / TILE_SIDE * image.width + i % TILE_SIDE);
        chr->items[tile] = tile_of_codes(values, TILE_SIDE, same);
    }
    return true;
}

static bool read_chr(Reader *r) {
    Conversion *c = r->c;
    const Element *chr = find_named(r, "chr", "chr", "CHR");
    const char *path = element_text(chr, "path", "");
    if (chr && !*path)
        return conversion_fail(c, E_ASSET_FORMAT, "choose a picture in MapFab's CHR tab, and save",
                               "the CHR of level `%s` has no file", r->name);
    const InputFile *file = chr ? conversion_find(c, c->name->file, path) : NULL;
    if (!file)
        return false;
    c->blamed = file;
    bool is_picture = image_is_png(file->content) || text_ends_with(file->name, ".png") ||
                      text_ends_with(file->name, ".bmp");
    bool is_read = (is_picture ? read_chr_picture : raw_read_chr)(c, &r->chr);
    c->blamed = c->name->file;
    return is_read;
}

static void define_metatile(Reader *r, uint32_t number) {
    if (r->level->metatiles[number].is_defined)
        return;
    size_t corner = 2 * SET_COLUMNS * (number / 16) + 2 * (number % 16);
    Metatile metatile = {.sub_palette = r->attributes[number] % SUB_PALETTES,
                         .collision = (uint8_t)r->collisions[number]};
    for (size_t i = 0; i < COUNT_OF(metatile.tiles); i++) {
        uint32_t tile = r->set_tiles[corner + i / 2 * SET_COLUMNS + i % 2];
        metatile.tiles[i] = (uint8_t)tile_add(&r->index, &r->chr.items[tile]);
    }
    level_define(r->level, number, metatile);
}

// The first number past the set's that no cell has, or else one of the set's.
static uint32_t choose_empty(const Reader *r) {
    for (uint32_t i = 0; i < MOST_METATILES; i++)
        if (!r->level->metatiles[(r->set_size + i) % MOST_METATILES].is_defined)
            return (r->set_size + i) % MOST_METATILES;
    return MOST_METATILES;
}

static bool place_cells(Reader *r, bool with_spares) {
    Level *level = r->level;
    for (size_t i = 0; i < (size_t)r->columns * r->rows; i++)
        define_metatile(r, r->cells[i]);
    uint32_t empty = choose_empty(r);
    for (uint32_t number = 0; with_spares && number < r->set_size; number++)
        if (number != empty)
            define_metatile(r, number);
    uint32_t blank = empty < MOST_METATILES ? tile_add(&r->index, &(Tile){0}) : TABLE_TILES;
    if (blank < TABLE_TILES)
        level_define(level, empty, (Metatile){.tiles = {blank, blank, blank, blank}});
    else if (level->width > r->columns || level->height > r->rows)
        return conversion_fail(
            r->c, E_ASSET_TILES, "enlarge the level to 16x15, or use less",
            "level `%s` has 256 tiles or metatiles, and its padding needs one more", r->name);
    level->empty_metatile = (uint8_t)empty;
    for (uint32_t y = 0; y < level->height; y++)
        for (uint32_t x = 0; x < level->width; x++)
            level->cells[y * level->width + x] =
                (uint8_t)(x < r->columns && y < r->rows ? r->cells[y * r->columns + x] : empty);
    return true;
}

Level *mapfab_level(Conversion *c, const Element *root, bool with_spares) {
    Reader *r = ARENA_NEW(c->scratch, Reader);
    r->c = c;
    r->root = root;
    r->source = choose_level(c, root);
    r->name = element_text(r->source, "name", "");
    bool is_read = r->source && read_cells(r) && read_palette(r) && read_set(r) && read_chr(r) &&
                   place_cells(r, with_spares);
    return is_read ? r->level : NULL;
}

static void read_fields(Conversion *c, const Element *class, const Element *source,
                        LevelObject *object) {
    const Element *values = element_child(source, "fields");
    if (!class && values && values->first) {
        Diag *diag = diag_warning(c->build, W_OBJECT_FIELD, c->name->span,
                                  "%s: the fields of the object at pixel %d, %d count as 0, since "
                                  "the project has no class `%.60s`",
                                  c->blamed->name, object->x, object->y, object->class_name);
        diag_hint(c->build, diag, "give the object one of the project's classes in MapFab");
    }
    FOR_EACH_CHILD (declared, class, "fields") {
        ObjectField field = {.name = element_text(declared, "name", "")};
        const char *text = element_text(values, field.name, "");
        if (!level_parse_value(text, &field.value)) {
            field.value = 0;
            Diag *diag = diag_warning(
                c->build, W_OBJECT_FIELD, c->name->span,
                "%s: `%s` of the `%s` at pixel %d, %d is `%.60s`, which counts as 0",
                c->blamed->name, field.name, object->class_name, object->x, object->y, text);
            diag_hint(c->build, diag, "write a number, as in 12, $0C or %%1100, or true or false");
        }
        VECTOR_PUSH(c->build->arena, object->fields, field);
    }
}

static bool read_position(const Element *source, const char *name, int32_t *position) {
    double number = element_number(source, name, 0);
    *position = number >= INT32_MIN && number <= INT32_MAX ? (int32_t)number : 0;
    return *position == number;
}

bool mapfab_objects(Conversion *c, const Element *root, LevelObjects *objects) {
    const Element *level = choose_level(c, root);
    if (!level)
        return false;
    size_t field_count = 0;
    FOR_EACH_CHILD (source, level, "objects") {
        LevelObject object = {element_text(source, "object_class", ""),
                              .name = element_text(source, "name", "")};
        if (!read_position(source, "x", &object.x) || !read_position(source, "y", &object.y))
            return conversion_fail(c, E_ASSET_FORMAT, save_again,
                                   "object %u has no whole `x` and `y`", objects->count + 1);
        read_fields(c, element_called(root, "object_classes", object.class_name), source, &object);
        VECTOR_PUSH(c->build->arena, *objects, object);
        if ((field_count += object.fields.count) > MOST_ELEMENTS)
            return conversion_fail(c, E_ASSET_FORMAT, "remove objects or fields",
                                   "the level's objects have over %d fields", MOST_ELEMENTS);
    }
    return true;
}
