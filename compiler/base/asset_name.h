// asset_name.h: how a constant names a file, and a part of it: 'world.mapfab#level1'.
#pragma once
#include "compiler/base/build.h"

typedef struct {
    const InputFile *file;
    const char *selector; // what follows the `#`, without outer spaces; NULL if nothing does
    Span span;            // of the text
} AssetName;

typedef struct {
    const char *path, *selector;
} AssetText;

// A folder's, a file's and a part's name may each hold a `#` of their own: the one that counts is
// the first that follows an extension.
AssetText asset_split(Arena *arena, const char *text);

// Whether `path` ends in a dot and a few letters or digits.
bool asset_has_extension(const char *path, size_t length);

// The position, from 0, of the level or song that `selector` chooses among `count` names: the
// first exact match, outer spaces aside, else its position from 1, else the only name that is
// alike. `count` if there is none.
uint32_t asset_choose(Arena *arena, const char *selector, const char *const *names, uint32_t count);

// Reports that the request lacks the file `path`, which the file `from` names, or with NULL a
// source.
void asset_report_missing(Build *build, Span span, const char *path, const char *from);

// As `source_path`, but a path that starts with a drive's letter is absolute too.
const char *asset_path(Arena *arena, const char *from, const char *path);
