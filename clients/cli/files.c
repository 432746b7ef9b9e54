// files.c: where a path really leads, and reading inside the sandbox.
#include "clients/cli/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_LINKS = 40 };

const char *file_error_text(int error) {
    switch (error) {
    case FILE_OUTSIDE: return "it lies outside the project";
    case FILE_NOT_REGULAR: return "it is not a regular file";
    default: return strerror(error);
    }
}

int sandbox_allow(Sandbox *sandbox, const char *folder) {
    const char *real = path_real(sandbox->arena, path_join(sandbox->arena, folder, "."));
    if (!real)
        return errno;
    VECTOR_PUSH(sandbox->arena, sandbox->folders, real);
    return 0;
}

static bool holds(const Sandbox *sandbox, const char *real) {
    for (uint32_t i = 0; i < sandbox->folders.count; i++)
        if (path_is_inside(real, sandbox->folders.items[i]))
            return true;
    return false;
}

// Whether `real` is in the sandbox or above it, and so known to exist.
static bool is_on_the_way(const Sandbox *sandbox, const char *real) {
    for (uint32_t i = 0; i < sandbox->folders.count; i++)
        if (path_is_inside(sandbox->folders.items[i], real))
            return true;
    return holds(sandbox, real);
}

// Where `path` leads from the real folder `at`, whether or not anything is there. Unlike realpath,
// it gives up on a link that passes through a foreign folder and climbs back, since that would tell
// whether the folder exists.
static const char *follow(Sandbox *sandbox, const char *at, const char *path, unsigned *links) {
    Arena *arena = sandbox->arena;
    bool is_link = *links > 0, is_missing = false;
    at = *path == '/' ? "/" : at;
    char *rest = arena_string(arena, path, strlen(path)), target[PATH_MAX];
    for (const char *part; at && (part = strsep(&rest, "/"));) {
        if (strcmp(part, "..") == 0) {
            if (is_missing || (is_link && !is_on_the_way(sandbox, at)))
                return NULL;
            at = path_folder(arena, at);
        } else if (*part && strcmp(part, ".") != 0) {
            const char *next = path_join(arena, at, part);
            ssize_t size = readlink(next, target, sizeof target);
            is_missing = size < 0 && errno != EINVAL;
            // A path too long to examine could still be opened by a shorter spelling.
            if (strlen(next) >= PATH_MAX || (size >= 0 && ++*links > MOST_LINKS))
                return NULL;
            at = size < 0 ? next
                          : follow(sandbox, at, arena_string(arena, target, (size_t)size), links);
        }
    }
    return at;
}

static const char *resolve(Sandbox *sandbox, const char *path) {
    const char *working = *path == '/' ? "/" : path_real(sandbox->arena, ".");
    return follow(sandbox, working, path, &(unsigned){0});
}

// Most files lie beside the one before.
static const char *resolve_folder(Sandbox *sandbox, const char *folder) {
    if (strcmp(folder, sandbox->last_folder) == 0)
        return sandbox->last_real;
    const char *real = resolve(sandbox, folder);
    if (real && strlen(folder) < PATH_MAX) {
        stpcpy(sandbox->last_folder, folder);
        stpcpy(sandbox->last_real, real);
    }
    return real;
}

// `is_plain` says that the path is known to end in a regular file, and so in no link.
static int check(Sandbox *sandbox, const char *path, bool is_plain) {
    ArenaMark mark = arena_mark(sandbox->arena);
    const char *name = path_name(path), *folder = path_folder(sandbox->arena, path);
    bool climbs = strcmp(name, "..") == 0;
    const char *real = climbs ? resolve(sandbox, path) : resolve_folder(sandbox, folder);
    if (!climbs && !is_plain)
        real = follow(sandbox, real, name, &(unsigned){0});
    int error = real && holds(sandbox, real) ? 0 : FILE_OUTSIDE;
    arena_release(sandbox->arena, mark);
    return error;
}

int sandbox_check(Sandbox *sandbox, const char *path) {
    return check(sandbox, path, false);
}

static Stamp stamp_from(const char *path, const struct stat *status) {
    return (Stamp){path,
                   status->st_dev,
                   status->st_ino,
                   status->st_size,
                   status->st_ctim.tv_sec * INT64_C(1000000000) + status->st_ctim.tv_nsec,
                   status->st_mode};
}

Stamp stamp_of(const char *path) {
    struct stat status;
    return stat(path, &status) ? (Stamp){.path = path} : stamp_from(path, &status);
}

void sandbox_stamp(Sandbox *sandbox, const char *path) {
    if (sandbox->keeps_stamps)
        VECTOR_PUSH(sandbox->arena, sandbox->stamps, stamp_of(path));
}

int file_read_descriptor(Arena *arena, int file, size_t expected, size_t limit, Bytes *content) {
    size_t capacity = expected + 2, size = 0;
    uint8_t *data = arena_take(arena, capacity);
    for (ssize_t count; (count = read(file, data + size, capacity - size - 1));) {
        if (count < 0)
            return errno;
        size += (size_t)count;
        if (size > limit)
            return EFBIG;
        if (size == expected) // though there was room for more
            break;
        if (size + 1 == capacity) {
            capacity = capacity * 2 + BUFSIZ;
            data = memcpy(arena_take(arena, capacity), data, size);
        }
    }
    data[size] = 0;
    *content = (Bytes){data, size};
    return 0;
}

// Done before opening, which can block on a pipe or act on a device.
static int examine(Sandbox *sandbox, const char *path, PathOrigin origin, Stamp *stamp) {
    struct stat status;
    bool is_plain = lstat(path, &status) == 0 && S_ISREG(status.st_mode);
    int error = is_plain || stat(path, &status) == 0 ? 0 : errno;
    *stamp = error ? (Stamp){.path = path} : stamp_from(path, &status);
    if (sandbox->keeps_stamps)
        VECTOR_PUSH(sandbox->arena, sandbox->stamps, *stamp);
    // This answer comes first, so that none tells what exists outside.
    if (origin == NAMED_BY_PROJECT && check(sandbox, path, is_plain))
        return FILE_OUTSIDE;
    bool is_readable = origin == NAMED_BY_PROJECT ? S_ISREG(stamp->mode) : !S_ISDIR(stamp->mode);
    return error || is_readable ? error : FILE_NOT_REGULAR;
}

int sandbox_read(Sandbox *sandbox, const char *path, PathOrigin origin, size_t limit,
                 Bytes *content) {
    const Stamp *stamp = &sandbox->last_read;
    int error = examine(sandbox, path, origin, &sandbox->last_read);
    if (error)
        return error;
    if ((uint64_t)stamp->size > limit)
        return EFBIG;
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (file < 0)
        return errno;
    error = file_read_descriptor(sandbox->arena, file, (size_t)stamp->size, limit, content);
    close(file);
    return error;
}

static int compare_names(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

Names sandbox_list(Sandbox *sandbox, const char *folder) {
    Arena *arena = sandbox->arena;
    sandbox_stamp(sandbox, folder);
    NameList names = {0};
    DIR *stream = opendir(folder);
    if (!stream)
        return (Names){0};
    for (const struct dirent *entry; (entry = readdir(stream));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            VECTOR_PUSH(arena, names, arena_string(arena, entry->d_name, strlen(entry->d_name)));
    closedir(stream);
    if (names.count)
        qsort(names.items, names.count, sizeof *names.items, compare_names);
    return (Names){names.items, names.count};
}
