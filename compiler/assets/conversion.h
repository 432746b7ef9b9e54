// conversion.h: one constant's file being converted: its errors, and the files that it names.
#pragma once
#include "compiler/assets/art.h"
#include "compiler/assets/document.h"

typedef struct {
    Converter *converter;
    Build *build;
    Arena *scratch; // released when the conversion ends
    const AssetName *name;
    const InputFile *blamed;    // the file that errors name; at first the constant's own
    const ObjectFiller *filler; // of a level's objects
    uint64_t decoded_pixels;
} Conversion;

Conversion conversion_start(Converter *converter, const AssetName *name);

// Reports "FILE: message" at the constant, and gives false.
bool conversion_fail(Conversion *c, DiagCode code, const char *hint, const char *format, ...)
    PRINTF_LIKE(4, 5);

// Reports that the constant names none of the file's levels or songs, and gives false.
bool conversion_refuse_part(Conversion *c, const char *noun, const char *const *names,
                            uint32_t count);

// Runs a conversion of one file through the cache. `make` works in `c->scratch`, and gives no data
// after an error.
void *art_convert(Converter *converter, const AssetName *name, const char *kind,
                  Bytes (*make)(Conversion *c));

// The file that `from` names as `path`. Reports a missing one.
const InputFile *conversion_find(Conversion *c, const InputFile *from, const char *path);

// The file's tree, which lives as long as the build. Reports a file that has none.
const Element *conversion_document(Conversion *c, const InputFile *file);

// A place where the converter of the constant's file may keep, in the build's arena, what the next
// constant from that file needs too. It starts as NULL.
void **conversion_notes(Conversion *c);

// Adds to a cache key the file's content and, for a map, that of all the files that it leads to.
void conversion_add_to_key(Conversion *c, Text *key, const InputFile *file, bool is_map);
