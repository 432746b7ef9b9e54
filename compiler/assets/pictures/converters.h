// converters.h: pictures and raw files into backgrounds, tilesets and sheets.
//
// Each converts the constant's file into the scratch arena, and gives no data after an error.
#pragma once
#include "compiler/assets/pictures/picture.h"

Bytes background_convert(Conversion *c);
Bytes tileset_convert(Conversion *c);
Bytes sheet_convert(Conversion *c);
// Those of its pixels that are not transparent.
ColorSet sheet_cell_codes(const SheetCell *cell);

// raw.c: files without a header, which their extensions tell apart.

typedef enum { RAW_NONE, RAW_CHR, RAW_NAM } RawKind;

RawKind raw_kind(const char *name);
// The first 256 tiles of `c->blamed`. Missing ones are left as they are.
bool raw_read_chr(Conversion *c, Tiles *tiles);
bool raw_read_background(Conversion *c, Background *background);
bool raw_read_tileset(Conversion *c, Tileset *tileset);
