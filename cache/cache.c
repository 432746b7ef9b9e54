// cache.c: the most recently used entries in memory, and a queue of changes on their way to disk.
//
// The writing thread lets changes gather for a moment, so that many builds share one commit.
#include "cache/cache.h"
#include "cache/disk.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    MEMORY_LIMIT = 32 << 20,
    QUEUE_LIMIT = 48 << 20,
    ENTRY_OVERHEAD = 160, // the bookkeeping and the allocator's share
    GATHERING_TIME = 50 * MILLISECOND,
};

typedef struct {
    Link link;
    CacheKey key;
    Blob *value;
    uint64_t puts_seen; // when its last use was queued
    int64_t noted;
} Entry;

struct Cache {
    CacheSettings settings;
    void *index;  // a search tree of the entries' keys
    List entries; // least recently used first
    size_t memory_size, memory_limit;
    uint64_t puts;
    int64_t last_use;
    Disk *disk;

    pthread_t writer;
    pthread_mutex_t lock; // guards all below
    pthread_cond_t changed;
    List queue;
    size_t queue_size;
    bool dirty, writing, urgent, closing, overflowed;
};

static int compare_keys(const void *a, const void *b) {
    return memcmp(a, b, sizeof(CacheKey));
}

static Entry *find(Cache *cache, const CacheKey *key) {
    char **node = tfind(key, &cache->index, compare_keys);
    return node ? (Entry *)(*node - offsetof(Entry, key)) : NULL;
}

static void forget(Cache *cache, Entry *entry) {
    tdelete(&entry->key, &cache->index, compare_keys);
    list_remove(&cache->entries, &entry->link);
    cache->memory_size -= entry->value->size + ENTRY_OVERHEAD;
    blob_release(entry->value);
    free(entry);
}

static void trim(Cache *cache, size_t size) {
    while (cache->memory_size > size)
        forget(cache, LINKED(Entry, cache->entries.first));
}

static void remember(Cache *cache, const CacheKey *key, Blob *value) {
    size_t size = value->size + ENTRY_OVERHEAD;
    if (size > cache->memory_limit)
        return;
    trim(cache, cache->memory_limit - size);
    Entry *entry = HEAP_NEW(Entry);
    *entry = (Entry){
        .key = *key, .value = blob_retain(value), .puts_seen = cache->puts, .noted = clock_now()};
    allocated(tsearch(&entry->key, &cache->index, compare_keys));
    list_append(&cache->entries, &entry->link);
    cache->memory_size += size;
}

// By the calendar, to order uses across processes and restarts, and never the same twice.
static int64_t time_of_use(Cache *cache) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t time = (int64_t)now.tv_sec * SECOND + now.tv_nsec / 1000;
    return cache->last_use = time > cache->last_use ? time : cache->last_use + 1;
}

static void free_changes(List *changes) {
    for (Link *link = changes->first, *next; link; link = next) {
        next = link->next;
        blob_release(LINKED(Change, link)->value);
        free(link);
    }
    *changes = (List){0};
}

static void mark_dirty(Cache *cache) {
    if (!cache->dirty)
        pthread_cond_broadcast(&cache->changed);
    cache->dirty = true;
}

static void enqueue(Cache *cache, const CacheKey *key, Blob *value) {
    if (!cache->disk)
        return;
    size_t size = ENTRY_OVERHEAD + (value ? value->size : 0);
    pthread_mutex_lock(&cache->lock);
    if (cache->queue_size + size <= QUEUE_LIMIT) {
        Change *change = HEAP_NEW(Change);
        *change = (Change){
            .key = *key, .value = value ? blob_retain(value) : NULL, .used = time_of_use(cache)};
        list_append(&cache->queue, &change->link);
        cache->queue_size += size;
        mark_dirty(cache);
    } else {
        cache->overflowed = true;
    }
    pthread_mutex_unlock(&cache->lock);
}

// Called and returns with the lock held.
static void write_queue(Cache *cache) {
    List changes = cache->queue;
    size_t size = cache->queue_size;
    bool overflowed = cache->overflowed;
    cache->queue = (List){0};
    cache->dirty = cache->urgent = cache->overflowed = false;
    cache->writing = true;
    pthread_mutex_unlock(&cache->lock);
    if (overflowed && cache->settings.log)
        cache->settings.log("cache: the disk is too slow; some entries were not stored");
    disk_write(cache->disk, &changes);
    free_changes(&changes);
    pthread_mutex_lock(&cache->lock);
    cache->queue_size -= size;
    cache->writing = false;
    pthread_cond_broadcast(&cache->changed);
}

static void *run_writer(void *context) {
    Cache *cache = context;
    pthread_mutex_lock(&cache->lock);
    while (!cache->closing) {
        if (!cache->dirty) {
            pthread_cond_wait(&cache->changed, &cache->lock);
            continue;
        }
        int64_t due = clock_now() + GATHERING_TIME;
        struct timespec until = {due / SECOND, due % SECOND * 1000};
        if (!cache->urgent)
            pthread_cond_timedwait(&cache->changed, &cache->lock, &until);
        write_queue(cache);
    }
    pthread_mutex_unlock(&cache->lock);
    return NULL;
}

Cache *cache_open(const CacheSettings *settings) {
    Cache *cache = HEAP_NEW(Cache);
    cache->settings = *settings;
    uint64_t size = cache->settings.size = settings->size ? settings->size : CACHE_DEFAULT_SIZE;
    cache->memory_limit = size < MEMORY_LIMIT ? size : MEMORY_LIMIT;
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&cache->changed, &attributes);
    pthread_mutex_init(&cache->lock, NULL);
    if (settings->path && size >= SMALLEST_CACHE_FILE)
        cache->disk = disk_open(&cache->settings);
    else if (settings->path && settings->log)
        settings->log("cache: a file needs a size of 512K or more; going on in memory");
    // The first write, of nothing, brings the file under its limit.
    cache->dirty = cache->disk && settings->background;
    cache->settings.background =
        cache->dirty && pthread_create(&cache->writer, NULL, run_writer, cache) == 0;
    return cache;
}

void cache_close(Cache *cache) {
    if (!cache)
        return;
    cache_flush(cache);
    if (cache->settings.background) {
        pthread_mutex_lock(&cache->lock);
        cache->closing = true;
        pthread_cond_broadcast(&cache->changed);
        pthread_mutex_unlock(&cache->lock);
        pthread_join(cache->writer, NULL);
    }
    if (cache->disk)
        disk_close(cache->disk);
    trim(cache, 0);
    pthread_cond_destroy(&cache->changed);
    pthread_mutex_destroy(&cache->lock);
    free(cache);
}

static Entry *use(Cache *cache, const CacheKey *key) {
    Entry *entry = find(cache, key);
    if (!entry)
        return NULL;
    list_remove(&cache->entries, &entry->link);
    list_append(&cache->entries, &entry->link);
    // Only puts evict, so while we make none, the file need not hear of every use.
    int64_t now = clock_now();
    if (entry->puts_seen != cache->puts || now - entry->noted > SECOND) {
        entry->puts_seen = cache->puts;
        entry->noted = now;
        enqueue(cache, key, NULL);
    }
    return entry;
}

bool cache_touch(Cache *cache, const CacheKey *key) {
    return use(cache, key) != NULL;
}

Blob *cache_get(Cache *cache, const CacheKey *key) {
    Entry *entry = use(cache, key);
    if (entry)
        return blob_retain(entry->value);
    Blob *value = cache->disk ? disk_read(cache->disk, key) : NULL;
    if (value) {
        remember(cache, key, value);
        enqueue(cache, key, NULL);
    }
    return value;
}

void cache_put(Cache *cache, const CacheKey *key, Blob *value) {
    Entry *old = find(cache, key);
    if (old)
        forget(cache, old);
    cache->puts++;
    remember(cache, key, value);
    enqueue(cache, key, value);
}

void cache_flush(Cache *cache) {
    pthread_mutex_lock(&cache->lock);
    if (cache->dirty && !cache->settings.background)
        write_queue(cache);
    while (cache->dirty || cache->writing) {
        cache->urgent = true;
        pthread_cond_broadcast(&cache->changed);
        pthread_cond_wait(&cache->changed, &cache->lock);
    }
    pthread_mutex_unlock(&cache->lock);
}

void cache_clear(Cache *cache) {
    trim(cache, 0);
    if (!cache->disk)
        return;
    // Whatever is under way goes to the old file, or it would turn up in the new one.
    cache_flush(cache);
    disk_discard(cache->disk);
    pthread_mutex_lock(&cache->lock);
    mark_dirty(cache);
    pthread_mutex_unlock(&cache->lock);
}

CacheUsage cache_usage(Cache *cache, const uint64_t *tenant) {
    return cache->disk ? disk_usage(cache->disk, tenant) : (CacheUsage){0};
}
