// cache.h: bytes by key, in memory in front of one SQLite file.
//
// The cache changes speed only, so nothing here fails: trouble with the file is logged, and the
// cache goes on in memory. One thread calls these functions. Processes may share the file.
#pragma once
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { DIGEST_SIZE = 32 };

// A SHA-256 value.
typedef struct {
    uint8_t bytes[DIGEST_SIZE];
} Digest;

// Whose entry it is. Equal digests of different tenants are different keys.
typedef struct {
    uint64_t tenant;
    Digest digest;
} CacheKey;

// Bytes that are shared by counting references, and do not change once shared.
typedef struct {
    atomic_uint references;
    size_t size;
    uint8_t data[];
} Blob;

// With one reference. `data` may be NULL, to fill it later.
Blob *blob_new(const void *data, size_t size);
Blob *blob_retain(Blob *blob);
void blob_release(Blob *blob); // NULL is allowed

#define CACHE_DEFAULT_SIZE ((uint64_t)1 << 30)

typedef struct {
    const char *path; // NULL: memory only
    uint64_t size;    // limit on the file and its journal together; 0: CACHE_DEFAULT_SIZE
    bool background;  // a thread stores new entries; otherwise `cache_flush` and `cache_close` do
    void (*log)(const char *message); // may be NULL; also called from that thread
    int64_t use_precision; // microseconds: the file does not hear of a read this soon after a use
} CacheSettings;

typedef struct {
    uint64_t entries, bytes;
} CacheUsage;

typedef struct Cache Cache;

Cache *cache_open(const CacheSettings *settings);
void cache_close(Cache *cache); // NULL is allowed

// A new reference to what was put, or NULL.
Blob *cache_get(Cache *cache, const CacheKey *key);
// The same without a look at the file, for one who has the value and could just put it.
Blob *cache_get_from_memory(Cache *cache, const CacheKey *key);
// Takes a reference of its own, and replaces any older value.
void cache_put(Cache *cache, const CacheKey *key, Blob *value);
// Returns once all that was put has reached the file, or has failed to.
void cache_flush(Cache *cache);
void cache_clear(Cache *cache);

// What the file holds for `tenant`, or with NULL for all.
CacheUsage cache_usage(Cache *cache, const uint64_t *tenant);
