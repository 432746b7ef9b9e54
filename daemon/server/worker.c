// worker.c: one build after another, for one tenant. Its entries stay here between builds, and go
// to the front process when that asks for them.
#include "daemon/server/worker.h"
#include "cache/support.h"
#include "daemon/body.h"
#include "daemon/compile.h"
#include "daemon/server/channel.h"
#include "daemon/server/log.h"
#include "daemon/store.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

enum { KEPT_MEMORY = 8 << 20 };

// A job that came while the worker waited for values.
typedef struct {
    Link link;
    Frame frame;
    uint8_t payload[];
} EarlyJob;

typedef struct {
    WorkerLimits limits;
    Store *store;
    Arena arena;
    Inbox inbox;
    List early_jobs;
    bool has_built;
    unsigned fruitless_builds; // in a row, with few routines from the cache
} Worker;

static void send_frame(Frame frame, const void *payload) {
    struct iovec parts[] = {{&frame, sizeof frame}, {(void *)payload, frame.size}};
    for (struct iovec *part = parts, *end = parts + COUNT_OF(parts); part < end;) {
        ssize_t written = writev(CHANNEL_DESCRIPTOR, part, (int)(end - part));
        if (written < 0 && errno != EINTR)
            _exit(EXIT_SUCCESS);
        size_t done = written < 0 ? 0 : (size_t)written;
        for (; part < end && done >= part->iov_len; part++)
            done -= part->iov_len;
        if (part < end)
            *part = (struct iovec){(char *)part->iov_base + done, part->iov_len - done};
    }
}

static Frame receive_frame(Worker *worker, Bytes *payload) {
    Frame frame;
    while (!inbox_take(&worker->inbox, &frame, payload))
        if (!inbox_fill(&worker->inbox, CHANNEL_DESCRIPTOR))
            _exit(EXIT_SUCCESS);
    return frame;
}

// Returns for how many of the keys it got an answer.
static size_t get_some(Worker *worker, const Digest *keys, size_t count, Blob **values) {
    Bytes payload;
    send_frame((Frame){.type = FRAME_GET, .size = (uint32_t)(count * sizeof *keys)}, keys);
    for (Frame frame; (frame = receive_frame(worker, &payload)).type == FRAME_JOB;) {
        EarlyJob *job = allocated(malloc(sizeof *job + payload.size));
        job->frame = frame;
        memcpy(job->payload, payload.data, payload.size);
        list_append(&worker->early_jobs, &job->link);
    }
    return values_decode(payload, values);
}

static void get_from_front(void *worker, const Digest *keys, size_t count, Blob **values) {
    for (size_t done = 0; done < count;)
        done += get_some(worker, keys + done, count - done, values + done);
}

static void put_to_front(void *worker, const Digest *key, Blob *value) {
    (void)worker;
    if (value->size <= MAX_FRAME)
        send_frame((Frame){FRAME_PUT, (uint32_t)value->size, .key = *key}, value->data);
}

// Keeping a routine adds a tenth to its cost, and that is lost on a backlog of programs that have
// next to nothing in common. Two builds in a row now and then show whether that has changed.
static bool skips_sources(const Worker *worker, const Frame *job) {
    enum { PATIENCE = 8, PERIOD = 32 };
    return job->has_backlog && worker->fruitless_builds >= PATIENCE &&
           worker->fruitless_builds % PERIOD >= 2;
}

static void count_fruit(Worker *worker, const CacheCounts *counts) {
    CacheCounts routines = counts[CACHED_ROUTINE];
    bool has_paid = counts[CACHED_MODULE].hits || routines.hits > routines.misses / 8;
    worker->fruitless_builds = has_paid ? 0 : worker->fruitless_builds + 1;
}

static void build(Worker *worker, const Frame *order, Bytes job) {
    Arena *arena = &worker->arena;
    BuildRequest request = job_decode(arena, job);
    CompilerCache cache = *store_begin(worker->store, &request.compile, order->is_behind);
    cache.skips_sources = skips_sources(worker, order);
    request.compile.cache = &cache;
    BuildResult result = {.compiled =
                              compile_within(arena, &request.compile, worker->limits.memory),
                          .build_id = request.id.text};
    store_end(worker->store);
    count_fruit(worker, result.compiled.cache);
    // The tenant's other workers would have to make all that a first build does. If none is
    // about to, the reply waits only for what any program needs.
    if (!worker->has_built && order->has_backlog)
        store_save(worker->store);
    else if (!worker->has_built)
        store_save_runtime(worker->store);
    worker->has_built = true;
    Bytes body = result.compiled.out_of_memory ? (Bytes){0} : body_make(arena, &result);
    Frame frame = {FRAME_RESULT, (uint32_t)body.size,
                   .has_changes = store_has_changes(worker->store)};
    memcpy(frame.counts, result.compiled.cache, sizeof frame.counts);
    if (result.compiled.out_of_memory || body.size > MAX_FRAME)
        frame = (Frame){.type = FRAME_OVER_LIMIT};
    send_frame(frame, body.data);
}

// The payload is in the arena, since the inbox moves when values come.
static Frame next_order(Worker *worker, Bytes *payload) {
    EarlyJob *early = LINKED(EarlyJob, worker->early_jobs.first);
    Frame frame = early ? early->frame : receive_frame(worker, payload);
    *payload = (Bytes){
        arena_copy(&worker->arena, early ? early->payload : payload->data, frame.size), frame.size};
    if (early)
        list_remove(&worker->early_jobs, &early->link);
    free(early);
    return frame;
}

static void serve(void *context) {
    Worker *worker = context;
    if (!sandbox_enter(worker->limits)) {
        log_event("a worker cannot enter its sandbox; --no-sandbox runs without one");
        return;
    }
    send_frame((Frame){.type = FRAME_READY}, NULL);
    for (;;) {
        Bytes job;
        Frame frame = next_order(worker, &job);
        if (frame.type == FRAME_SAVE) {
            store_save(worker->store);
            send_frame((Frame){.type = FRAME_SAVED}, NULL);
            continue;
        }
        build(worker, &frame, job);
        inbox_shrink(&worker->inbox);
        // Chunks left from another build would count against this one's limit.
        bool was_large = worker->arena.held > KEPT_MEMORY;
        arena_free(&worker->arena);
        if (was_large)
            malloc_trim(0);
    }
}

void worker_run(WorkerLimits limits) {
    static Worker worker;
    // Memory that is given back after each build is faulted in again by the next.
    mallopt(M_MMAP_THRESHOLD, KEPT_MEMORY);
    mallopt(M_TRIM_THRESHOLD, KEPT_MEMORY);
    worker.limits = limits;
    worker.store = store_open((Backing){&worker, get_from_front, put_to_front});
    run_on_large_stack(serve, &worker);
    _exit(EXIT_FAILURE);
}
