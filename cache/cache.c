// cache.c: entries in memory, and a queue of changes on their way to disk.
//
// The writing thread lets changes gather for a moment, so that many builds share one commit. In a
// stream it waits longer, since a commit writes each page of the index that any of them touched.
#include "cache/cache.h"
#include "cache/disk.h"
#include "cache/memory.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

enum {
    MEMORY_LIMIT = 32 << 20,
    QUEUE_LIMIT = 48 << 20,
    URGENT_QUEUE = QUEUE_LIMIT / 6,
    GATHERING_TIME = 50 * MILLISECOND,
    STREAM_GATHERING_TIME = 400 * MILLISECOND,
    STREAM = 128, // changes that have gathered by the usual time
};

struct Cache {
    CacheSettings settings;
    Memory memory;
    uint64_t puts;
    int64_t last_use;
    Disk *disk;

    pthread_t writer;
    pthread_mutex_t lock; // guards all below
    pthread_cond_t changed;
    List queue;
    size_t queue_size;
    uint64_t batch; // counts the queues that were taken away to be written
    bool dirty, writing, urgent, closing, overflowed;
};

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

static void hurry(Cache *cache) {
    if (!cache->urgent)
        pthread_cond_broadcast(&cache->changed);
    cache->urgent = true;
}

static void set_value(Cache *cache, Change *change, Blob *value) {
    cache->queue_size += value->size - (change->value ? change->value->size : 0);
    blob_release(change->value);
    change->value = blob_retain(value);
}

// A use or, with a value, a put. However often a key comes, a batch has one change for it.
static void enqueue(Cache *cache, const CacheKey *key, Entry *entry, Blob *value) {
    if (!cache->disk)
        return;
    pthread_mutex_lock(&cache->lock);
    Change *change = entry && entry->notice.batch == cache->batch ? entry->notice.change : NULL;
    if (cache->queue_size + (value ? value->size : 0) > QUEUE_LIMIT) {
        cache->overflowed = true;
        pthread_mutex_unlock(&cache->lock);
        return;
    }
    if (change) {
        list_remove(&cache->queue, &change->link);
    } else {
        change = HEAP_NEW(Change);
        change->key = *key;
        cache->queue_size += ENTRY_OVERHEAD;
    }
    if (value)
        set_value(cache, change, value);
    change->used = time_of_use(cache);
    list_append(&cache->queue, &change->link);
    if (entry)
        entry->notice = (Notice){change, cache->batch, cache->puts, clock_now()};
    mark_dirty(cache);
    if (cache->queue_size > URGENT_QUEUE)
        hurry(cache);
    pthread_mutex_unlock(&cache->lock);
}

// Called and returns with the lock held.
static void write_queue(Cache *cache) {
    List changes = cache->queue;
    size_t size = cache->queue_size;
    bool overflowed = cache->overflowed;
    cache->queue = (List){0};
    cache->batch++;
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

static void gather_until(Cache *cache, int64_t due) {
    struct timespec until = {due / SECOND, due % SECOND * 1000};
    if (!cache->urgent && !cache->closing)
        pthread_cond_timedwait(&cache->changed, &cache->lock, &until);
}

static void *run_writer(void *context) {
    Cache *cache = context;
    pthread_mutex_lock(&cache->lock);
    while (!cache->closing) {
        if (!cache->dirty) {
            pthread_cond_wait(&cache->changed, &cache->lock);
            continue;
        }
        int64_t start = clock_now();
        gather_until(cache, start + GATHERING_TIME);
        if (cache->queue.count >= STREAM)
            gather_until(cache, start + STREAM_GATHERING_TIME);
        write_queue(cache);
    }
    pthread_mutex_unlock(&cache->lock);
    return NULL;
}

Cache *cache_open(const CacheSettings *settings) {
    Cache *cache = HEAP_NEW(Cache);
    cache->settings = *settings;
    uint64_t size = cache->settings.size = settings->size ? settings->size : CACHE_DEFAULT_SIZE;
    cache->memory.limit = size < MEMORY_LIMIT ? size : MEMORY_LIMIT;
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
    memory_clear(&cache->memory);
    pthread_cond_destroy(&cache->changed);
    pthread_mutex_destroy(&cache->lock);
    free(cache);
}

Blob *cache_get_from_memory(Cache *cache, const CacheKey *key) {
    Entry *entry = memory_find(&cache->memory, key);
    if (!entry)
        return NULL;
    // Only puts evict, so while we make none, the file need not hear of every use.
    if (entry->notice.puts != cache->puts || clock_now() - entry->notice.time > SECOND)
        enqueue(cache, key, entry, NULL);
    return blob_retain(entry->value);
}

Blob *cache_get(Cache *cache, const CacheKey *key) {
    Blob *value = cache_get_from_memory(cache, key);
    if (value || !cache->disk)
        return value;
    int64_t last_use = 0;
    value = disk_read(cache->disk, key, &last_use);
    Entry *entry = value ? memory_put(&cache->memory, key, value) : NULL;
    if (value && llabs(time_of_use(cache) - last_use) >= cache->settings.use_precision)
        enqueue(cache, key, entry, NULL);
    return value;
}

void cache_put(Cache *cache, const CacheKey *key, Blob *value) {
    cache->puts++;
    enqueue(cache, key, memory_put(&cache->memory, key, value), value);
}

void cache_flush(Cache *cache) {
    pthread_mutex_lock(&cache->lock);
    if (cache->dirty && !cache->settings.background)
        write_queue(cache);
    while (cache->dirty || cache->writing) {
        hurry(cache);
        pthread_cond_wait(&cache->changed, &cache->lock);
    }
    pthread_mutex_unlock(&cache->lock);
}

void cache_clear(Cache *cache) {
    memory_clear(&cache->memory);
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
