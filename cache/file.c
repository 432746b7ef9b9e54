// file.c: a file is ours if it is empty or has our application id. No other is ever written.
#include "cache/file.h"
#include "cache/support.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

enum { APPLICATION_ID_AT = 68, PRIVATE = S_IRUSR | S_IWUSR };

typedef struct {
    char text[PATH_MAX + 16];
} Path;

static Path companion(const char *path, const char *suffix) {
    Path result;
    snprintf(result.text, sizeof result.text, "%s%s", path, suffix);
    return result;
}

static void make_folders(const char *path) {
    Path folder = companion(path, "");
    for (char *slash = folder.text; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(folder.text, S_IRWXU);
        *slash = '/';
    }
}

static bool is_ours(int descriptor, const struct stat *status) {
    uint32_t id;
    if (!S_ISREG(status->st_mode))
        return false;
    return status->st_size == 0 ||
           (pread(descriptor, &id, sizeof id, APPLICATION_ID_AT) == sizeof id &&
            ntohl(id) == CACHE_APPLICATION_ID);
}

const char *cache_file_open(CacheFile *file, const char *path) {
    const int flags = O_CLOEXEC | O_NONBLOCK | O_NOCTTY;
    file->lock = -1;
    int descriptor = open(path, flags | O_RDONLY);
    if (descriptor < 0 && errno == ENOENT) {
        make_folders(path);
        descriptor = open(path, flags | O_RDONLY | O_CREAT, PRIVATE);
    }
    if (descriptor < 0)
        return strerror(errno);
    const char *problem = NULL;
    if (fstat(descriptor, &file->opened) != 0 || !realpath(path, file->path))
        problem = strerror(errno);
    else if (!is_ours(descriptor, &file->opened))
        problem = "it is not a nescd cache, and is left alone";
    else if (file->opened.st_mode & (S_IRWXG | S_IRWXO))
        fchmod(descriptor, file->opened.st_mode & PRIVATE);
    close(descriptor);
    if (!problem && access(file->path, W_OK) == 0)
        file->lock = open(companion(file->path, "-lock").text,
                          flags | O_RDWR | O_CREAT | O_NOFOLLOW, PRIVATE);
    return problem;
}

void cache_file_close(CacheFile *file) {
    if (file->lock >= 0)
        close(file->lock);
    file->lock = -1;
}

bool cache_file_lock(const CacheFile *file) {
    int64_t deadline = clock_now() + SECOND;
    while (flock(file->lock, LOCK_EX | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK || clock_now() > deadline)
            return false;
        usleep(MILLISECOND);
    }
    return true;
}

void cache_file_unlock(const CacheFile *file) {
    flock(file->lock, LOCK_UN);
}

bool cache_file_is_current(const CacheFile *file) {
    struct stat now;
    return stat(file->path, &now) == 0 && now.st_ino == file->opened.st_ino &&
           now.st_dev == file->opened.st_dev;
}

bool cache_file_remove(const CacheFile *file) {
    if (!cache_file_is_current(file))
        return true;
    unlink(companion(file->path, "-wal").text);
    unlink(companion(file->path, "-shm").text);
    unlink(companion(file->path, "-journal").text);
    return unlink(file->path) == 0;
}

uint64_t cache_file_journal_size(const CacheFile *file) {
    struct stat status;
    return stat(companion(file->path, "-wal").text, &status) == 0 ? (uint64_t)status.st_size : 0;
}
