// raw.c: CHR, NAM and PAL files.
#include "compiler/assets/pictures/converters.h"
#include "compiler/base/source.h"

#include <string.h>

enum { EXTENSION_LENGTH = 4 };

RawKind raw_kind(const char *name) {
    return text_ends_with(name, ".chr")   ? RAW_CHR
           : text_ends_with(name, ".nam") ? RAW_NAM
                                          : RAW_NONE;
}

Companions art_companions(Arena *arena, AssetText text) {
    RawKind kind = raw_kind(text.path);
    if (kind == RAW_NONE)
        return (Companions){0};
    const char *stem = arena_string(arena, text.path, strlen(text.path) - EXTENSION_LENGTH);
    if (kind == RAW_NAM && text.selector)
        stem = asset_path(arena, text.path, text.selector);
    return (Companions){kind == RAW_NAM ? text_format(arena, "%s.chr", stem) : NULL,
                        text_format(arena, "%s.pal", stem)};
}

static Companions companions_of(Conversion *c) {
    return art_companions(c->scratch, (AssetText){c->name->file->name, c->name->selector});
}

static bool refuse_size(Conversion *c, const char *sizes) {
    return conversion_fail(c, E_ASSET_SIZE, "export it raw, without a header or compression",
                           "it has %zu bytes, but such a file has %s", c->blamed->content.size,
                           sizes);
}

bool raw_read_chr(Conversion *c, Tiles *tiles) {
    Bytes file = c->blamed->content;
    if (!file.size || file.size % TILE_BYTES)
        return refuse_size(c, "16 for each tile");
    tiles->count = file.size < sizeof tiles->items ? (uint32_t)file.size / TILE_BYTES : TABLE_TILES;
    memcpy(tiles->items, file.data, (size_t)tiles->count * TILE_BYTES);
    return true;
}

static bool read_pal(Conversion *c, Palette *palette) {
    const InputFile *file = source_find(c->build, companions_of(c).pal);
    if (!file) {
        palette_set_shades(palette);
        return true;
    }
    c->blamed = file;
    if (file->content.size != sizeof *palette && file->content.size != 2 * sizeof *palette)
        return refuse_size(c, "16 or 32 colour numbers");
    for (size_t i = 0; i < sizeof *palette; i++)
        palette->colors[i / SUB_PALETTE_COLORS][i % SUB_PALETTE_COLORS] =
            file->content.data[i % SUB_PALETTE_COLORS ? i : 0] % COLOR_COUNT;
    c->blamed = c->name->file;
    return true;
}

bool raw_read_tileset(Conversion *c, Tileset *tileset) {
    return raw_read_chr(c, &tileset->tiles) && read_pal(c, &tileset->palette);
}

bool raw_read_background(Conversion *c, Background *background) {
    Bytes nam = c->blamed->content;
    if (nam.size != NAMETABLE_TILES && nam.size != NAMETABLE_BYTES)
        return refuse_size(c, "960 or 1,024");
    const char *chr_name = companions_of(c).chr;
    const InputFile *chr_file = source_find(c->build, chr_name);
    if (!chr_file) {
        asset_report_missing(c->build, c->name->span, chr_name, c->name->file->name);
        return false;
    }
    c->blamed = chr_file;
    Tiles *chr = ARENA_NEW(c->scratch, Tiles);
    if (!raw_read_chr(c, chr))
        return false;
    TileIndex index = {.tiles = &background->tiles};
    for (size_t i = 0; i < NAMETABLE_TILES; i++)
        background->cells[i] = (uint8_t)tile_add(&index, &chr->items[nam.data[i]]);
    memcpy(background->attributes, nam.data + NAMETABLE_TILES, nam.size - NAMETABLE_TILES);
    return read_pal(c, &background->palette);
}
