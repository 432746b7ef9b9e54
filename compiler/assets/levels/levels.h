// levels.h: maps into levels and their objects.
//
// A level is made in the scratch arena, and objects in the build's. After an error, NULL or false.
#pragma once
#include "compiler/assets/conversion.h"

// levels.c

// More than any file may have that is not refused.
enum { MOST_REFERENCES = 1200 };

// The paths in a map, a tileset or a MapFab project. A tileset's picture is the first.
Names level_references(Arena *arena, const Element *root);
// Reads decimal, `$hex`, `%binary`, `true`, `false` or nothing, which is 0.
bool level_parse_value(const char *text, int32_t *value);
// Whether a map of that many metatiles is allowed, which is an error otherwise.
bool level_fits(Conversion *c, uint32_t columns, uint32_t rows);
// With room for the map and its padding, and all else zero.
Level *level_create(Conversion *c, uint32_t columns, uint32_t rows);
void level_define(Level *level, uint32_t number, Metatile metatile);

// mapfab_binary.c

bool mapfab_is_binary(Bytes content);
// The same tree as the JSON form gives.
Document mapfab_read_binary(Arena *arena, Bytes content);

// mapfab.c

bool mapfab_is_project(const Element *root);
Level *mapfab_level(Conversion *c, const Element *root, bool with_spares);
bool mapfab_objects(Conversion *c, const Element *root, LevelObjects *objects);

// tiled_level.c and tiled_objects.c

Level *tiled_level(Conversion *c, const Element *root, bool with_spares);
bool tiled_objects(Conversion *c, const Element *root, LevelObjects *objects);
