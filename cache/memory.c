// memory.c: a chained hash table beside a list in order of use.
#include "cache/memory.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_BUCKET_BITS = 6 };

// A digest is its own hash. The table's address, which differs from run to run, is mixed in so that
// nobody can search for files that share a bucket.
static Entry **bucket_of(const Memory *memory, const CacheKey *key) {
    uint64_t hash;
    memcpy(&hash, &key->digest, sizeof hash);
    hash = (hash ^ key->tenant ^ (uintptr_t)memory->buckets) * 0x9E3779B97F4A7C15U;
    return &memory->buckets[hash >> (64 - memory->bucket_bits)];
}

static Entry **find_link(const Memory *memory, const CacheKey *key) {
    Entry **link = bucket_of(memory, key);
    while (*link && memcmp(&(*link)->key, key, sizeof *key) != 0)
        link = &(*link)->next;
    return link;
}

static void add_to_bucket(Memory *memory, Entry *entry) {
    Entry **bucket = bucket_of(memory, &entry->key);
    entry->next = *bucket;
    *bucket = entry;
}

static void grow(Memory *memory) {
    memory->bucket_bits = memory->buckets ? memory->bucket_bits + 1 : FIRST_BUCKET_BITS;
    free(memory->buckets);
    memory->buckets = allocated(calloc((size_t)1 << memory->bucket_bits, sizeof(Entry *)));
    for (Link *link = memory->entries.first; link; link = link->next)
        add_to_bucket(memory, LINKED(Entry, link));
}

static void forget(Memory *memory, Entry *entry) {
    *find_link(memory, &entry->key) = entry->next;
    list_remove(&memory->entries, &entry->link);
    memory->size -= entry->value->size + ENTRY_OVERHEAD;
    blob_release(entry->value);
    free(entry);
}

static void trim(Memory *memory, size_t size) {
    while (memory->size > size)
        forget(memory, LINKED(Entry, memory->entries.first));
}

Entry *memory_find(Memory *memory, const CacheKey *key) {
    Entry *entry = memory->buckets ? *find_link(memory, key) : NULL;
    if (entry) {
        list_remove(&memory->entries, &entry->link);
        list_append(&memory->entries, &entry->link);
    }
    return entry;
}

Entry *memory_put(Memory *memory, const CacheKey *key, Blob *value) {
    Entry *old = memory_find(memory, key);
    Entry fresh = {.key = *key, .value = blob_retain(value)};
    if (old) {
        fresh.notice = old->notice;
        forget(memory, old);
    }
    size_t size = value->size + ENTRY_OVERHEAD;
    if (size > memory->limit) {
        blob_release(value);
        return NULL;
    }
    trim(memory, memory->limit - size);
    if (!memory->buckets || memory->entries.count >> (memory->bucket_bits - 1))
        grow(memory);
    Entry *entry = HEAP_NEW(Entry);
    *entry = fresh;
    add_to_bucket(memory, entry);
    list_append(&memory->entries, &entry->link);
    memory->size += size;
    return entry;
}

void memory_clear(Memory *memory) {
    trim(memory, 0);
    free(memory->buckets);
    memory->buckets = NULL;
}
