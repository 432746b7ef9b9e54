// assets.h: users' files, turned into constant data.
//
// Each reader reports its own errors, which name the file, and then gives NULL.
#pragma once
#include "compiler/diagnostics/diagnostics.h"

enum {
    TILE_BYTES = 16,
    CHR_BYTES = 8192,
    SCREEN_COLUMNS = 32,
    SCREEN_ROWS = 30,
    NAMETABLE_TILES = SCREEN_COLUMNS * SCREEN_ROWS,
    NAMETABLE_BYTES = 1024,
    ATTRIBUTE_BYTES = NAMETABLE_BYTES - NAMETABLE_TILES,
    COLLISION_MAP_BYTES = 128,
};

// Whether an option names a file.
static inline bool asset_is_given(const char *name) {
    return name && *name;
}

// The request's file `name`. `what` says what it is for, as in "CHR file".
const InputFile *asset_find(Build *build, const char *name, const char *what, DiagCode missing);

// CHR_BYTES of tiles.
const uint8_t *asset_read_chr(Build *build, const char *name);

// Whether any of the request's nametable options is given.
bool asset_has_nametable(const CompileOptions *options);
// NAMETABLE_BYTES, from the one file or the pair that the request names.
const uint8_t *asset_read_nametable(Build *build);

// COLLISION_MAP_BYTES: a bit for each cell, row by row and lowest first, and two open rows.
const uint8_t *asset_read_collision_map(Build *build, const char *name);
