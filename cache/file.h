// file.h: the cache's file as the system sees it: whose it is, its lock, and its companions.
#pragma once
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#define CACHE_APPLICATION_ID 0x6E657363 // "nesc", in SQLite's header

typedef struct {
    char path[PATH_MAX]; // with links resolved, as SQLite names its journal
    int lock;            // -1 if the file cannot be written
    struct stat opened;
} CacheFile;

// Creates an empty file if there is none. Returns NULL if the file is ours to use, and otherwise
// why it is not. No connection of this process may be open: closing a file drops its POSIX locks.
const char *cache_file_open(CacheFile *file, const char *path);
void cache_file_close(CacheFile *file);

// All writes and checkpoints happen under this lock: before 3.51.3, SQLite can corrupt a file if
// one connection commits while another checkpoints. Gives up after a second.
bool cache_file_lock(const CacheFile *file);
void cache_file_unlock(const CacheFile *file);

// Whether the path still leads to the file that was opened.
bool cache_file_is_current(const CacheFile *file);
// Removes the file and its journal, unless another has already taken its place.
bool cache_file_remove(const CacheFile *file);
uint64_t cache_file_journal_size(const CacheFile *file);
