// assets.c: the assets of a fixed size: tiles, nametables and collision maps.
#include "compiler/assets/assets.h"

#include "compiler/base/plaintext.h"
#include "compiler/base/source.h"

#include <string.h>

const InputFile *asset_find(Build *build, const char *name, const char *what, DiagCode missing) {
    const InputFile *file = source_find(build, name);
    if (!file) {
        Diag *d = diag_error(build, missing, (Span){0}, "the %s `%s` does not exist", what, name);
        diag_hint(build, d,
                  "check the path: a flag's is relative to the source's folder, and one in "
                  "nescd.json to that file");
    }
    return file;
}

static const uint8_t *read_sized(Build *build, const char *name, const char *what, size_t size,
                                 DiagCode missing, DiagCode wrong_size) {
    const InputFile *file = asset_find(build, name, what, missing);
    if (!file)
        return NULL;
    if (file->content.size == size)
        return file->content.data;
    Diag *d = diag_error(build, wrong_size, (Span){0}, "the %s `%s` has %zu bytes, not %zu", what,
                         name, file->content.size, size);
    diag_hint(build, d, "export it as %zu raw bytes, without a header or compression", size);
    return NULL;
}

const uint8_t *asset_read_chr(Build *build, const char *name) {
    return read_sized(build, name, "CHR file", CHR_BYTES, E_CHR_MISSING, E_CHR_SIZE);
}

bool asset_has_nametable(const CompileOptions *options) {
    return asset_is_given(options->nametable) || asset_is_given(options->nametable_tiles) ||
           asset_is_given(options->nametable_attributes);
}

static const uint8_t *read_nametable_part(Build *build, const char *name, const char *what,
                                          size_t size) {
    return read_sized(build, name, what, size, E_NAMETABLE_MISSING, E_NAMETABLE_SIZE);
}

static const uint8_t *read_nametable_pair(Build *build, const CompileOptions *options) {
    const uint8_t *tiles =
        read_nametable_part(build, options->nametable_tiles, "tile file", NAMETABLE_TILES);
    const uint8_t *attributes = read_nametable_part(build, options->nametable_attributes,
                                                    "attribute file", ATTRIBUTE_BYTES);
    if (!tiles || !attributes)
        return NULL;
    uint8_t *whole = arena_take(build->arena, NAMETABLE_BYTES);
    memcpy(whole, tiles, NAMETABLE_TILES);
    memcpy(whole + NAMETABLE_TILES, attributes, ATTRIBUTE_BYTES);
    return whole;
}

const uint8_t *asset_read_nametable(Build *build) {
    const CompileOptions *options = &build->request->options;
    bool has_whole = asset_is_given(options->nametable);
    bool has_tiles = asset_is_given(options->nametable_tiles);
    bool has_attributes = asset_is_given(options->nametable_attributes);
    if (has_whole && !has_tiles && !has_attributes)
        return read_nametable_part(build, options->nametable, "nametable", NAMETABLE_BYTES);
    if (!has_whole && has_tiles && has_attributes)
        return read_nametable_pair(build, options);
    Diag *d = diag_error(build, E_NAMETABLE_OPTIONS, (Span){0},
                         has_whole ? "the nametable is given both whole and in part, as `%s`"
                                   : "`%s` is only half of a nametable",
                         has_tiles ? options->nametable_tiles : options->nametable_attributes);
    diag_hint(build, d, "give either --nametable, or --nametable-tiles and --nametable-attributes");
    return NULL;
}

// What is wrong with a row of the collision map; NULL if nothing is.
static const char *read_collision_row(Arena *arena, Bytes line, uint8_t *bits) {
    for (size_t column = 0; column < line.size; column++) {
        if (line.data[column] != '0' && line.data[column] != '1')
            return text_format(arena, "cell %zu is neither 0 nor 1", column + 1);
        if (line.data[column] == '1' && column < SCREEN_COLUMNS)
            bits[column / 8] |= (uint8_t)(1 << column % 8);
    }
    if (line.size != SCREEN_COLUMNS)
        return text_format(arena, "it has %zu cells, not %d", line.size, SCREEN_COLUMNS);
    return NULL;
}

static const char *read_collision_rows(Arena *arena, Bytes text, uint8_t *map) {
    size_t rows = 0;
    for (size_t number = 1; text.size; number++) {
        Bytes line = plaintext_take_line(&text);
        if (!line.size)
            continue;
        const char *fault = rows == SCREEN_ROWS
                                ? "it is one row too many"
                                : read_collision_row(arena, line, map + rows * SCREEN_COLUMNS / 8);
        if (fault)
            return text_format(arena, ", line %zu: %s", number, fault);
        rows++;
    }
    return rows == SCREEN_ROWS ? NULL : text_format(arena, " has only %zu rows", rows);
}

const uint8_t *asset_read_collision_map(Build *build, const char *name) {
    const InputFile *file = asset_find(build, name, "collision map", E_COLLISION_MISSING);
    if (!file)
        return NULL;
    Bytes text = plaintext_decode(build->arena, file->content);
    uint8_t *map = arena_zeroed(build->arena, COLLISION_MAP_BYTES);
    const char *fault = read_collision_rows(build->arena, text, map);
    if (!fault)
        return map;
    Diag *d =
        diag_error(build, E_COLLISION_SHAPE, (Span){0}, "the collision map `%s`%s", name, fault);
    diag_hint(build, d,
              "write %d lines of %d characters, 0 for open and 1 for solid, with nothing between",
              SCREEN_ROWS, SCREEN_COLUMNS);
    return NULL;
}
