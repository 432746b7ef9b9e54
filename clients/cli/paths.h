// paths.h: paths as text. Results live in `arena`, or point into an argument.
#pragma once
#include "compiler/base/text.h"

const char *path_join(Arena *arena, const char *folder, const char *name);
// All before the last name; "." if there is nothing.
const char *path_folder(Arena *arena, const char *path);
const char *path_name(const char *path);
// With all links followed. NULL, with errno set, if it does not exist.
const char *path_real(Arena *arena, const char *path);
// These two take absolute paths without `.` or `..`.
bool path_is_inside(const char *path, const char *folder);
const char *path_relative(Arena *arena, const char *path, const char *folder);

// Whether it is a device or a pipe, which is written to and never replaced.
bool path_is_stream(const char *path);
