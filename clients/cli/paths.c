// paths.c: joins paths and takes them apart.
#include "clients/cli/paths.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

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
