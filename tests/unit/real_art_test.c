// real_art_test.c: other people's maps and pictures, against what expected.json says of each. They
// are not part of the project: the test looks for them in $NESCD_DATA or ../shared/data, and is
// skipped if they are not there.
#include "compiler/assets/art.h"
#include "tests/harness/builds.h"

#include <ftw.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include <cmocka.h>

static Arena arena, scratch;
static const char *folder;
static VECTOR(InputFile) files;

typedef struct {
    uint32_t width, height;
    uint8_t *colors;
} Canvas;

static int add_file(const char *path, const struct stat *status, int kind) {
    (void)status;
    if (kind == FTW_F) {
        InputFile file = {text_format(&arena, "%s", path + strlen(folder) + 1),
                          .content = harness_read_file(&arena, path)};
        VECTOR_PUSH(&arena, files, file);
    }
    return 0;
}

static const char *crc_of(const uint8_t *bytes, size_t size) {
    return text_format(&arena, "%08lx", crc32(0, bytes, (uInt)size));
}

static void expect_text(const json_t *wanted, const char *key, const char *found) {
    if (json_object_get(wanted, key))
        assert_string_equal(found, json_string_value(json_object_get(wanted, key)));
}

static void expect_number(const json_t *wanted, const char *key, json_int_t found) {
    if (json_object_get(wanted, key))
        assert_int_equal(found, json_integer_value(json_object_get(wanted, key)));
}

static json_int_t item(const json_t *list, size_t index) {
    return json_integer_value(json_array_get(list, index));
}

static Canvas make_canvas(uint32_t width, uint32_t height) {
    size_t size = (size_t)width * height;
    return (Canvas){width, height, memset(arena_take(&arena, size), COLOR_NONE, size)};
}

static void paint(Canvas *canvas, size_t left, size_t top, const Tile *tile, const uint8_t *colors,
                  uint8_t flips) {
    for (size_t y = 0; y < TILE_SIDE; y++) {
        for (size_t x = 0; x < TILE_SIDE; x++) {
            size_t row = flips & FLIP_VERTICAL ? 7 - y : y,
                   bit = flips & FLIP_HORIZONTAL ? x : 7 - x;
            int value = (tile->planes[row] >> bit & 1) | (tile->planes[row + 8] >> bit & 1) << 1;
            canvas->colors[(top + y) * canvas->width + left + x] = colors[value];
        }
    }
}

static const char *hex_list(const uint8_t *bytes, size_t count) {
    Text text = {.arena = &arena};
    for (size_t i = 0; i < count; i++)
        text_printf(&text, "%s%02X", i ? " " : "", bytes[i]);
    return text_string(&text);
}

static void expect_picture(const json_t *wanted, const Canvas *canvas, const Palette *palette,
                           uint32_t subs) {
    size_t size = (size_t)canvas->width * canvas->height, count = 0;
    uint8_t present[64];
    for (int color = 0; color < 64; color++)
        if (memchr(canvas->colors, color, size))
            present[count++] = (uint8_t)color;
    expect_text(wanted, "colours", hex_list(present, count));
    expect_text(wanted, "backdrop", hex_list(palette->colors[0], 1));
    expect_text(wanted, "palette", hex_list((const uint8_t *)palette, sizeof *palette));
    expect_text(wanted, "picture_crc32", crc_of(canvas->colors, size));
    expect_number(wanted, "sub_palettes", __builtin_popcount(subs));
}

static bool check_background(Converter *converter, const AssetName *name, const json_t *wanted) {
    const Background *found = art_background(converter, name);
    if (!found)
        return false;
    Canvas canvas = make_canvas(256, 240);
    uint32_t subs = 0;
    for (size_t i = 0; i < NAMETABLE_TILES; i++) {
        size_t x = i % SCREEN_COLUMNS, y = i / SCREEN_COLUMNS;
        int sub = found->attributes[y / 4 * 8 + x / 4] >> (y / 2 % 2 * 4 + x / 2 % 2 * 2) & 3;
        subs |= 1U << sub;
        paint(&canvas, x * 8, y * 8, &found->tiles.items[found->cells[i]],
              found->palette.colors[sub], 0);
    }
    expect_picture(wanted, &canvas, &found->palette, subs);
    expect_number(wanted, "unique_tiles", found->tiles.count);
    assert_true(found->tiles.count >=
                json_integer_value(json_object_get(wanted, "unique_tiles_at_least")));
    return true;
}

static Canvas canvas_of_size(const json_t *wanted) {
    const json_t *size = json_object_get(wanted, "size");
    return make_canvas((uint32_t)item(size, 0), (uint32_t)item(size, 1));
}

static bool check_tileset(Converter *converter, const AssetName *name, const json_t *wanted) {
    const Tileset *found = art_tileset(converter, name);
    if (!found)
        return false;
    Canvas canvas = canvas_of_size(wanted);
    uint32_t subs = 0;
    expect_number(wanted, "tiles", found->tiles.count);
    for (size_t i = 0; i < found->tiles.count; i++) {
        subs |= 1U << found->sub_palettes[i];
        paint(&canvas, i * 8 % canvas.width, i * 8 / canvas.width * 8, &found->tiles.items[i],
              found->palette.colors[found->sub_palettes[i]], 0);
    }
    expect_picture(wanted, &canvas, &found->palette, subs);
    expect_text(wanted, "chr_crc32",
                crc_of((const uint8_t *)found->tiles.items, found->tiles.count * sizeof(Tile)));
    return true;
}

static bool check_sheet(Converter *converter, const AssetName *name, const json_t *wanted) {
    NamedSheet named = {name, art_sheet(converter, name)};
    Palette palette;
    Tiles *tiles = ARENA_NEW(&arena, Tiles);
    if (!named.sheet || !art_combine_sheets(converter, &named, 1, &palette, tiles))
        return false;
    Canvas canvas = canvas_of_size(wanted);
    uint32_t subs = 0;
    for (uint32_t i = 0; i < named.sheet->cell_count; i++) {
        const SheetCell *cell = &named.sheet->cells[i];
        subs |= 1U << cell->attributes % 4;
        paint(&canvas, cell->x, cell->y, &tiles->items[cell->tile],
              palette.colors[cell->attributes % 4], cell->attributes);
    }
    expect_picture(wanted, &canvas, &palette, subs);
    expect_number(wanted, "frames", named.sheet->frame_count);
    expect_number(wanted, "cells_with_pixels", named.sheet->cell_count);
    expect_text(wanted, "read_as",
                named.sheet->is_indexed  ? "indexes"
                : named.sheet->is_shaded ? "shades"
                                         : "colours");
    assert_true(tiles->count <= json_integer_value(json_object_get(wanted, "distinct_cells")));
    return true;
}

static void expect_object(const json_t *wanted, const LevelObject *object) {
    expect_text(wanted, "class", object->class_name);
    expect_text(wanted, "name", object->name);
    expect_number(wanted, "x", object->x);
    expect_number(wanted, "y", object->y);
    const char *key;
    json_t *value;
    assert_int_equal(object->fields.count, json_object_size(json_object_get(wanted, "fields")));
    json_object_foreach (json_object_get(wanted, "fields"), key, value)
        assert_int_equal(art_object_field(object, key)->value, json_integer_value(value));
}

static Bytes as_they_are(void *context, const LevelObjects *objects) {
    (void)context;
    return (Bytes){(const uint8_t *)objects, sizeof *objects};
}

static void check_objects(Converter *converter, const AssetName *name, const json_t *wanted) {
    const LevelObjects *objects =
        (const void *)art_objects(converter, name, &(ObjectFiller){.fill = as_they_are}).data;
    assert_non_null(objects);
    expect_number(wanted, "objects", objects->count);
    if (!objects->count)
        return;
    expect_object(json_object_get(wanted, "first_object"), &objects->items[0]);
    expect_object(json_object_get(wanted, "last_object"), &objects->items[objects->count - 1]);
    const char *class_name;
    json_t *count;
    json_object_foreach (json_object_get(wanted, "objects_by_class"), class_name, count) {
        json_int_t left = json_integer_value(count);
        for (uint32_t i = 0; i < objects->count; i++)
            left -= strcmp(objects->items[i].class_name, class_name) == 0;
        assert_int_equal(left, 0);
    }
}

static void check_cells(const Level *level, const json_t *wanted) {
    size_t count = (size_t)level->width * level->height, in_use = 0, index;
    uint8_t *collisions = arena_take(&arena, count);
    for (size_t i = 0; i < count; i++)
        collisions[i] = level->metatiles[level->cells[i]].collision;
    for (int number = 0; number < MOST_METATILES; number++)
        in_use += memchr(level->cells, number, count) != NULL;
    assert_int_equal(level->width, item(json_object_get(wanted, "size"), 0));
    assert_int_equal(level->height, item(json_object_get(wanted, "size"), 1));
    expect_number(wanted, "metatiles_in_use", (json_int_t)in_use);
    json_t *sample;
    json_array_foreach (json_object_get(wanted, "samples"), index, sample) {
        size_t cell = (size_t)(item(sample, 1) / 16 * level->width + item(sample, 0) / 16);
        assert_int_equal(level->cells[cell], item(sample, 2));
        assert_int_equal(collisions[cell], item(sample, 3));
    }
    expect_text(wanted, "metatiles_crc32", crc_of(level->cells, count));
    expect_text(wanted, "collisions_crc32", crc_of(collisions, count));
}

static bool check_level(Converter *converter, const AssetName *name, const json_t *wanted) {
    const Level *level = art_level(converter, name, false);
    if (!level)
        return false;
    Canvas canvas = make_canvas(level->width * 16, level->height * 16),
           screen = make_canvas(256, 240);
    uint32_t subs = 0;
    for (size_t i = 0; i < 4 * (size_t)level->width * level->height; i++) {
        const Metatile *metatile = &level->metatiles[level->cells[i / 4]];
        subs |= 1U << metatile->sub_palette;
        paint(&canvas, i / 4 % level->width * 16 + i % 2 * 8,
              i / 4 / level->width * 16 + i / 2 % 2 * 8,
              &level->tiles.items[metatile->tiles[i % 4]],
              level->palette.colors[metatile->sub_palette], 0);
    }
    expect_picture(wanted, &canvas, &level->palette, subs);
    for (size_t y = 0; y < screen.height; y++)
        memcpy(screen.colors + y * screen.width, canvas.colors + y * canvas.width, screen.width);
    expect_text(wanted, "first_screen_crc32", crc_of(screen.colors, (size_t)256 * 240));
    check_cells(level, wanted);
    check_objects(converter, name, wanted);
    return true;
}

static void expect_refusal(Build *build, const json_t *refusal) {
    diagnostics_finish(build);
    assert_non_null(refusal);
    assert_int_equal(build->result->diagnostics.count, 1);
    const char *message = build->result->diagnostics.items[0].message;
    const json_t *at = json_object_get(refusal, "at"), *size = json_object_get(refusal, "size");
    const char *fact =
        at     ? text_format(&arena, "%lld, %lld has %lld colours", item(at, 0), item(at, 1),
                             json_integer_value(json_object_get(refusal, "colours")))
        : size ? text_format(&arena, "%lldx%lld", item(size, 0), item(size, 1))
               : json_string_value(json_object_get(refusal, "orientation"));
    assert_non_null(strstr(message, fact));
}

static const struct {
    const char *type;
    bool (*check)(Converter *converter, const AssetName *name, const json_t *wanted);
} checks[] = {{"nes_background", check_background},
              {"nes_tileset", check_tileset},
              {"nes_sprites", check_sheet},
              {"nes_level", check_level}};

static void check_asset(const char *text, const json_t *wanted, size_t kind) {
    CompileRequest request = {.entry = "main.nsp", .files = files.items, .file_count = files.count};
    CompileResult result = {0};
    Build build = {&arena, &scratch, &request, .result = &result};
    Converter converter = {.build = &build};
    AssetText parts = asset_split(&arena, text);
    AssetName name = {.selector = parts.selector};
    for (uint32_t i = 0; i < files.count; i++)
        name.file = strcmp(files.items[i].name, parts.path) == 0 ? &files.items[i] : name.file;
    print_message("%s\n", text);
    if (checks[kind].check(&converter, &name, wanted))
        assert_null(json_object_get(wanted, "refused"));
    else
        expect_refusal(&build, json_object_get(wanted, "refused"));
}

static void real_files_give_what_is_expected(void **state) {
    (void)state;
    folder = getenv("NESCD_DATA") ? getenv("NESCD_DATA") : "../shared/data";
    json_t *root = json_load_file(text_format(&arena, "%s/expected.json", folder), 0, NULL),
           *wanted;
    if (!root)
        skip();
    assert_int_equal(ftw(folder, add_file, 8), 0);
    const char *text;
    uint32_t count = 0;
    json_object_foreach (json_object_get(root, "assets"), text, wanted) {
        for (size_t kind = 0; kind < COUNT_OF(checks); kind++) {
            if (strcmp(checks[kind].type, json_string_value(json_object_get(wanted, "type"))) != 0)
                continue;
            check_asset(text, wanted, kind);
            count++;
        }
    }
    assert_true(count > 0);
    json_decref(root);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(real_files_give_what_is_expected)};
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    arena_free(&arena);
    arena_free(&scratch);
    return failed;
}
