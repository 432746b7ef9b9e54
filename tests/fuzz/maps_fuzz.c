// maps_fuzz.c: Tiled maps and MapFab projects, in each of their forms. A form feed before `<` or
// `{` ends the map, and begins the file tiles.tsx.
#include "compiler/assets/pictures/image.h"
#include "tests/fuzz/art_fixture.h"

#include <string.h>

enum { SIDE = 64 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// Tiles with few colours at the top, and with too many at the bottom.
static Bytes tiles_png(void) {
    static Arena arena;
    static Bytes file;
    if (file.data)
        return file;
    Rgba *colors = ARENA_ARRAY(&arena, Rgba, (size_t)SIDE * SIDE);
    for (unsigned i = 0; i < SIDE * SIDE; i++) {
        unsigned x = i % SIDE, y = i / SIDE,
                 value = (x * x * 7 + y * y * 3 + x * y) / 5 % (2 + y / 16);
        colors[i] = (Rgba){(uint8_t)(value * 60), (uint8_t)(x / 16 * 70), 20, value ? 0xFF : 0};
    }
    return file = image_encode(&arena, colors, SIDE, SIDE);
}

static void verify(const Level *level) {
    for (size_t i = 0; i < (size_t)level->width * level->height; i++) {
        const Metatile *metatile = &level->metatiles[level->cells[i]];
        assert(metatile->is_defined && level->cells[i] < level->metatile_count);
        for (size_t quarter = 0; quarter < COUNT_OF(metatile->tiles); quarter++)
            assert(metatile->tiles[quarter] < level->tiles.count);
    }
}

static Bytes no_table(void *context, const LevelObjects *objects) {
    (void)context;
    (void)objects;
    return string_bytes("");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    size_t end = 0;
    while (end < size &&
           !(data[end] == '\f' && end + 1 < size && (data[end + 1] == '<' || data[end + 1] == '{')))
        end++;
    ArtFixture f = {0};
    InputFile files[] = {{"map", .content = {arena_copy(&f.arena, data, end), end}},
                         {"tiles.tsx", .content = end < size
                                                      ? (Bytes){data + end + 1, size - end - 1}
                                                      : (Bytes){data, 0}},
                         {"tiles.png", .content = tiles_png()},
                         {"tiles.chr", .content = {data, size / TILE_BYTES * TILE_BYTES}}};
    art_fixture_open(&f, files, COUNT_OF(files), size % 16 == 0);
    AssetName name = {files, .selector = size % 5 ? NULL : "2"};
    const Level *level = art_level(&f.converter, &name, size % 2);
    if (art_fixture_made(&f, level))
        verify(level);
    art_fixture_made(&f, art_objects(&f.converter, &name, &(ObjectFiller){.fill = no_table}).data);
    if (size % 4 == 0)
        compiler_references(&f.arena, files);
    art_fixture_close(&f);
    return 0;
}
