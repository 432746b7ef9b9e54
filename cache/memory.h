// memory.h: the most recently used entries, up to a number of bytes.
#pragma once
#include "cache/cache.h"
#include "cache/support.h"

enum { ENTRY_OVERHEAD = 160 }; // the bookkeeping and the allocator's share

// What the file has been told of an entry. It belongs to cache.c, and starts as zero.
typedef struct {
    struct Change *change; // in the queue, while that is still gathering `batch`
    uint64_t batch, puts;
    int64_t time;
} Notice;

typedef struct Entry {
    Link link;
    struct Entry *next; // in its bucket
    CacheKey key;
    Blob *value;
    Notice notice;
} Entry;

// Zero it, and set `limit`.
typedef struct {
    size_t limit, size;
    List entries; // least recently used first
    Entry **buckets;
    unsigned bucket_bits;
} Memory;

// Counts as a use.
Entry *memory_find(Memory *memory, const CacheKey *key);
// Returns NULL if the value is too large. An entry that is replaced keeps its notice.
Entry *memory_put(Memory *memory, const CacheKey *key, Blob *value);
void memory_clear(Memory *memory);
