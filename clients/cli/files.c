// files.c: paths, reading inside a sandbox, and writing by rename.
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

const char *path_join(Arena *arena, const char *folder, const char *name) {
    if (name[0] == '/' || !*folder || strcmp(folder, ".") == 0)
        return name;
    char *joined = arena_take(arena, strlen(folder) + strlen(name) + 2),
         *end = stpcpy(joined, folder);
    stpcpy(end[-1] == '/' ? end : stpcpy(end, "/"), name);
    return joined;
}

const char *path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_folder(Arena *arena, const char *path) {
    size_t size = (size_t)(path_name(path) - path);
    return size == 0 ? "." : arena_string(arena, path, size == 1 ? 1 : size - 1);
}

const char *path_real(Arena *arena, const char *path) {
    char real[PATH_MAX];
    return realpath(path, real) ? arena_string(arena, real, strlen(real)) : NULL;
}

bool path_is_inside(const char *path, const char *folder) {
    size_t size = strlen(folder);
    return size == 1 || (strncmp(path, folder, size) == 0 && (!path[size] || path[size] == '/'));
}

const char *path_relative(Arena *arena, const char *path, const char *folder) {
    Text relative = {.arena = arena};
    for (; !path_is_inside(path, folder); folder = path_folder(arena, folder))
        text_add(&relative, "../");
    path += strlen(folder);
    text_add(&relative, path + (*path == '/'));
    return relative.size ? relative.data : ".";
}

bool path_is_stream(const char *path) {
    struct stat status;
    if (lstat(path, &status) || S_ISREG(status.st_mode) || S_ISDIR(status.st_mode))
        return false;
    // Such as /dev/stdout. No other link is followed, as a project could have planted it.
    return !S_ISLNK(status.st_mode) || strncmp(path, "/dev/std", 8) == 0 ||
           strncmp(path, "/dev/fd/", 8) == 0 || strncmp(path, "/proc/self/fd/", 14) == 0;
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

// Closes `file`, which is what `open` returned.
static int write_all(int file, Bytes content) {
    if (file < 0)
        return errno;
    int error = 0;
    for (size_t done = 0; done < content.size && !error;) {
        ssize_t count = write(file, content.data + done, content.size - done);
        error = count < 0 ? errno : 0;
        done += (size_t)count;
    }
    return close(file) && !error ? errno : error;
}

static void make_folders(Arena *arena, const char *path) {
    for (const char *slash = path; *slash && (slash = strchr(slash + 1, '/'));)
        mkdir(arena_string(arena, path, (size_t)(slash - path)), 0777);
}

// Sets `*temporary` if it made one.
static int write_beside(Arena *arena, const OutputFile *output, size_t number,
                        const char **temporary) {
    struct stat status;
    if (lstat(output->path, &status) == 0 && S_ISDIR(status.st_mode))
        return EISDIR;
    const char *folder = path_folder(arena, output->path);
    for (unsigned attempt = 0;; attempt++) {
        const char *path =
            text_format(arena, "%s/.nescd-%d-%zu-%u", folder, getpid(), number, attempt);
        int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (file < 0 && errno == ENOENT && attempt == 0) {
            make_folders(arena, path);
        } else if (file >= 0 || errno != EEXIST) {
            *temporary = file < 0 ? NULL : path;
            return write_all(file, output->content);
        }
    }
}

static int prepare(Sandbox *sandbox, const OutputFile *output, size_t number, PathOrigin origin,
                   const char **temporary) {
    int error = origin == NAMED_BY_PROJECT ? sandbox_check(sandbox, output->path) : 0;
    // The rename acts in the file's folder, even if the file is a link that leads back inside.
    if (!error && origin == NAMED_BY_PROJECT)
        error = sandbox_check(sandbox, path_folder(sandbox->arena, output->path));
    if (error)
        return error;
    if (!path_is_stream(output->path))
        return write_beside(sandbox->arena, output, number, temporary);
    if (origin == NAMED_BY_PROJECT)
        return FILE_NOT_REGULAR;
    return write_all(open(output->path, O_WRONLY | O_CLOEXEC | O_NOCTTY), output->content);
}

Status sandbox_write(Sandbox *sandbox, const OutputFile *files, size_t count, PathOrigin origin) {
    const char **temporaries = ARENA_ARRAY(sandbox->arena, const char *, count);
    const char *failed = NULL;
    int error = 0;
    for (size_t i = 0; i < count && !error; i++) {
        error = prepare(sandbox, &files[i], i, origin, &temporaries[i]);
        failed = files[i].path;
    }
    // The first file comes last: whoever waits for the ROM finds the others in place.
    for (size_t i = count; i-- > 0;) {
        if (temporaries[i] && !error && rename(temporaries[i], files[i].path)) {
            error = errno;
            failed = files[i].path;
        }
        if (temporaries[i] && error)
            unlink(temporaries[i]);
    }
    if (!error)
        return STATUS_DONE;
    return command_fail(STATUS_USAGE, "cannot write %s: %s%s", failed, file_error_text(error),
                        error == FILE_OUTSIDE ? "\nIf you trust it, --allow its folder." : "");
}
