// files.h: the client's only way to the disk, where the rules for a stranger's project hold.
#pragma once
#include "clients/cli/paths.h"
#include "clients/command.h"
#include "compiler/compiler.h"

#include <limits.h>
#include <sys/stat.h>

typedef VECTOR(const char *) NameList;

// What a path looked like when it was consulted. All else is zero if it was missing.
typedef struct {
    const char *path;
    dev_t device;
    ino_t inode;
    off_t size;
    int64_t changed; // in nanoseconds
    mode_t mode;
} Stamp;

typedef struct {
    Arena *arena;
    NameList folders; // real paths, inside which the project may name files
    bool keeps_stamps;
    VECTOR(Stamp) stamps; // of every path that was read, listed or looked for
    Stamp last_read;
    char last_folder[PATH_MAX], last_real[PATH_MAX]; // the latest that was resolved
} Sandbox;

// The functions that return `int` return 0, an errno value, or one of these.
enum { FILE_OUTSIDE = -1, FILE_NOT_REGULAR = -2 };

const char *file_error_text(int error);

int sandbox_allow(Sandbox *sandbox, const char *folder);
// Whether `path` resolves inside the sandbox, or would if it were made.
int sandbox_check(Sandbox *sandbox, const char *path);
void sandbox_stamp(Sandbox *sandbox, const char *path);
Stamp stamp_of(const char *path);

// Both add a zero byte after the content, and give EFBIG for more than `limit` bytes.
int file_read_descriptor(Arena *arena, int file, size_t expected, size_t limit, Bytes *content);
int sandbox_read(Sandbox *sandbox, const char *path, PathOrigin origin, size_t limit,
                 Bytes *content);
// The names in a folder, sorted. None if it cannot be read.
Names sandbox_list(Sandbox *sandbox, const char *folder);

typedef struct {
    const char *path;
    Bytes content;
} OutputFile;

// Writes all the files beside their places, and only then renames them, making folders as needed.
// A link in a file's place is replaced, not followed. Prints why it fails.
Status sandbox_write(Sandbox *sandbox, const OutputFile *files, size_t count, PathOrigin origin);
