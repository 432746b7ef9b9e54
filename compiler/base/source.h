// source.h: the files of a build: finding them by name, and places in them.
#pragma once
#include "compiler/base/build.h"

// Both count from 1. Columns count characters.
typedef struct {
    uint32_t line, column;
} Position;

// `name` and `content` must outlive the build. The source holds the decoded text, in which all
// offsets count.
FileId source_add(Build *build, const char *name, Bytes content, bool is_runtime);

// `path` as seen from the file `from`, or from the root if that is NULL, with `\` as `/` and
// without `.`, empty and resolved `..` parts. An absolute path keeps its first `/`.
const char *source_path(Arena *arena, const char *from, const char *path);

// The request's file of this name, once normalised, or else the only one whose name is alike.
// NULL if there is none.
const InputFile *source_find(Build *build, const char *name);

// The first call for a file reads it through; later ones take logarithmic time.
Position source_position(Build *build, FileId file, uint32_t offset);

// The text of a line, without its end.
Bytes source_line(Build *build, FileId file, uint32_t line);
