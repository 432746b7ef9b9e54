// pictures_fuzz.c: PNG and raw files as backgrounds, tilesets and sheets.
//
// Checksums would stop nearly every changed PNG, so input that is none is wrapped in one: its first
// bytes choose the size and the palette, and the rest are its pixels, repeated as needed.
#include "tests/fuzz/art_fixture.h"

#include <png.h>
#include <string.h>

enum { SETTINGS = 4, ENTRIES = 20, PALETTE_SIZE = 4 * ENTRIES };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static Bytes wrap(Arena *arena, const uint8_t *data, size_t size) {
    const uint8_t *palette = data + SETTINGS, *indexes = palette + PALETTE_SIZE;
    bool is_indexed = data[2] & 1;
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (data[0] % 12 + 1) * 8,
                       .height = (data[1] % 8 + 1) * 8,
                       .format = is_indexed ? PNG_FORMAT_RGBA_COLORMAP : PNG_FORMAT_RGBA,
                       .flags = PNG_IMAGE_FLAG_FAST,
                       .colormap_entries = ENTRIES};
    size_t count = (size_t)image.width * image.height, given = size - SETTINGS - PALETTE_SIZE;
    uint8_t *pixels = arena_take(arena, 4 * count);
    for (size_t i = 0; i < count; i++) {
        size_t x = i % image.width >> data[3] % 4, y = i / image.width >> data[3] / 4 % 4;
        uint8_t index = indexes[(y * (image.width >> data[3] % 4) + x) % given] % ENTRIES;
        memcpy(pixels + (is_indexed ? i : 4 * i), is_indexed ? &index : palette + (size_t)4 * index,
               is_indexed ? 1 : 4);
    }
    png_alloc_size_t bytes = 8 * count + 1000;
    uint8_t *file = arena_take(arena, bytes);
    int is_written = png_image_write_to_memory(&image, file, &bytes, 0, pixels, 0, palette);
    assert(is_written);
    return (Bytes){file, bytes};
}

static void try_sheets(ArtFixture *f, const InputFile *file) {
    AssetName names[] = {{file, .selector = "8x8"}, {file, .selector = NULL}};
    NamedSheet sheets[COUNT_OF(names)];
    uint32_t count = 0;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        sheets[count] = (NamedSheet){&names[i], art_sheet(&f->converter, &names[i])};
        count += art_fixture_made(f, sheets[count].sheet);
    }
    Palette palette;
    // What fits alone fits beside itself.
    bool fits =
        art_combine_sheets(&f->converter, sheets, count, &palette, ARENA_NEW(&f->arena, Tiles));
    assert(fits);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    ArtFixture f = {0};
    Bytes raw = {data, size};
    bool is_wrapped = size > SETTINGS + PALETTE_SIZE && data[0] != 0x89;
    InputFile files[] = {
        {"a.png", .content = is_wrapped ? wrap(&f.arena, data, size) : raw},
        {"a.nam", .content = raw},
        {"a.chr", .content = {data, size % 2 ? size : size / TILE_BYTES * TILE_BYTES}},
        {"a.pal", .content = {data, size < 32 ? size : 32}}};
    art_fixture_open(&f, files, COUNT_OF(files), size % 16 == 0);
    for (size_t i = 0; i < 3; i++) {
        const Background *background =
            art_background(&f.converter, &(AssetName){.file = &files[i]});
        for (size_t cell = 0; background && cell < NAMETABLE_TILES; cell++)
            assert(background->cells[cell] < background->tiles.count);
        art_fixture_made(&f, background);
        art_fixture_made(&f, art_tileset(&f.converter, &(AssetName){&files[i], .selector = "200"}));
    }
    if (is_wrapped)
        try_sheets(&f, &files[0]);
    art_fixture_close(&f);
    return 0;
}
