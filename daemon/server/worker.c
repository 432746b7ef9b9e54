// worker.c: one build after another, for one tenant. Hot entries stay here between builds; new ones
// go to the front process in the same write as the result.
#include "daemon/server/worker.h"
#include "daemon/compile.h"
#include "daemon/result.h"
#include "daemon/server/channel.h"
#include "daemon/server/log.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

enum { HOT_SIZE = 4 << 20, KEPT_MEMORY = 8 << 20, OUTBOX_SIZE = 256 << 10 };

typedef struct {
    WorkerLimits limits;
    Cache *hot;
    Arena arena;
    BuildRequest request;
    Inbox inbox;
    size_t outbox_size;
    uint8_t outbox[OUTBOX_SIZE]; // frames that can wait for the next that cannot
} Worker;

static void send_frame(Worker *worker, Frame frame, const void *payload) {
    struct iovec parts[] = {{worker->outbox, worker->outbox_size},
                            {&frame, sizeof frame},
                            {(void *)payload, frame.size}};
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
    worker->outbox_size = 0;
}

static Frame receive_frame(Worker *worker, Bytes *payload) {
    Frame frame;
    while (!inbox_take(&worker->inbox, &frame, payload))
        if (!inbox_fill(&worker->inbox, CHANNEL_DESCRIPTOR))
            _exit(EXIT_SUCCESS);
    return frame;
}

static Blob *get_from_front(void *context, const Digest *key) {
    Bytes value;
    send_frame(context, (Frame){.type = FRAME_GET, .key = *key}, NULL);
    return receive_frame(context, &value).type == FRAME_VALUE ? blob_new(value.data, value.size)
                                                              : NULL;
}

static void put_to_front(void *context, const Digest *key, Blob *value) {
    Worker *worker = context;
    Frame frame = {.type = FRAME_PUT, .size = (uint32_t)value->size, .key = *key};
    if (worker->outbox_size + sizeof frame + value->size <= OUTBOX_SIZE) {
        memcpy(mempcpy(worker->outbox + worker->outbox_size, &frame, sizeof frame), value->data,
               value->size);
        worker->outbox_size += sizeof frame + value->size;
    } else if (value->size <= MAX_FRAME) {
        send_frame(worker, frame, value->data);
    }
}

// A module's key is its file's content.
static bool is_new_file(void *context, Bytes key) {
    const BuildRequest *request = &((Worker *)context)->request;
    for (size_t i = 0; i < request->compile.file_count; i++)
        if (request->compile.files[i].content.data == key.data)
            return request->is_new[i];
    return false;
}

static void build(Worker *worker, Bytes job) {
    Arena *arena = &worker->arena;
    job.data = arena_copy(arena, job.data, job.size);
    worker->request = job_decode(arena, job);
    FarCache front = {worker, get_from_front, put_to_front, is_new_file};
    BuildResult result = {.compiled =
                              compile_with_cache(arena, worker->request.compile,
                                                 worker->limits.memory, worker->hot, &front)};
    Text body = {.arena = arena};
    if (!result.compiled.out_of_memory)
        result_write_body(&body, &result, worker->request.id.text, true);
    Frame frame = {.type = FRAME_RESULT, .size = (uint32_t)body.size};
    memcpy(frame.counts, result.compiled.cache, sizeof frame.counts);
    if (result.compiled.out_of_memory || body.size > MAX_FRAME)
        frame = (Frame){.type = FRAME_OVER_LIMIT};
    send_frame(worker, frame, body.data);
}

static void serve(void *context) {
    Worker *worker = context;
    if (!sandbox_enter(worker->limits)) {
        log_event("a worker cannot enter its sandbox; --no-sandbox runs without one");
        return;
    }
    send_frame(worker, (Frame){.type = FRAME_READY}, NULL);
    for (;;) {
        Bytes job;
        receive_frame(worker, &job);
        build(worker, job);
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
    worker.hot = cache_open(&(CacheSettings){.size = HOT_SIZE});
    run_on_large_stack(serve, &worker);
    _exit(EXIT_FAILURE);
}
