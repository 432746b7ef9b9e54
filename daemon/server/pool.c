// pool.c: `--workers` builds run at once. A few more processes than that stay alive, so that a
// tenant who comes back finds its own worker warm, and one who is new finds a spare.
#include "daemon/server/pool.h"
#include "daemon/compile.h"
#include "daemon/server/channel.h"
#include "daemon/server/log.h"
#include "daemon/server/queue.h"
#include "daemon/server/template.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    RESTING_WORKERS = 10,
    MAX_ATTEMPTS = 2,
    // A worker that is never ready, as when the template dies, is not the job's fault.
    MAX_STARTS = 4,
    LONG_TURN = 20 * MILLISECOND, // some ten times the cost of a new worker
    // A worker saves its entries once it has rested this long, so a stream of builds saves once.
    SAVE_DELAY = 10 * MILLISECOND,
    SAVE_PATIENCE = SECOND,
    // Builds like these are sent ahead. They all fit in a socket's buffer.
    QUICK_BUILD = 3 * MILLISECOND,
    SMALL_JOB = 32 << 10,
    MOST_AHEAD = 3,
    AHEAD_PATIENCE = 100 * MILLISECOND,
};

typedef struct {
    Watch watch;
    Pool *pool;
    bool is_alive, is_ready;
    bool is_stale;  // it ends with its job
    Tenant *tenant; // NULL for a spare
    Job *job;
    List ahead; // jobs that have been sent, and follow that one
    int64_t job_began;
    bool is_saving;
    uint64_t puts_seen; // of its tenant's
    uint64_t last_turn;
    int64_t started; // for its tenant
    Inbox inbox;
    Frame frame; // on its way out, with `payload`
    Blob *payload;
    size_t unsent;
} Worker;

struct Pool {
    Server *server;
    Template template;
    Worker *workers;
    size_t slot_count;
    Queue queue;
    List unstarted; // jobs that got no worker, and whose waiters `alarm` will tell
    Watch alarm;
    size_t alive, running, sent_ahead; // workers, and builds
    uint64_t turns;
};

static void finish_job(Pool *pool, Job *job, JobOutcome outcome) {
    queue_forget(&pool->queue, job);
    for (Link *link = job->waiters.first, *next; link; link = next) {
        next = link->next;
        LINKED(Waiter, link)->finished(LINKED(Waiter, link), &outcome);
        outcome.counts = NULL;
    }
    blob_release(job->message);
    tenants_release(&pool->server->tenants, job->tenant);
    free(job);
}

// A worker that has gone shows when it is next read from.
static void send_more(Worker *worker) {
    size_t size = worker->frame.size, payload_left = worker->unsent < size ? worker->unsent : size;
    size_t frame_left = worker->unsent - payload_left;
    struct iovec parts[] = {
        {(char *)(&worker->frame + 1) - frame_left, frame_left},
        {size ? worker->payload->data + size - payload_left : NULL, payload_left}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = COUNT_OF(parts)};
    ssize_t sent = sendmsg(worker->watch.descriptor, &message, MSG_NOSIGNAL);
    worker->unsent -= sent >= 0 ? (size_t)sent : errno == EAGAIN ? 0 : worker->unsent;
    worker->watch.events = worker->unsent ? POLLIN | POLLOUT : POLLIN;
    if (worker->unsent == 0) {
        blob_release(worker->payload);
        worker->payload = NULL;
    }
}

// Consumes `payload`, which may be NULL.
static void send_frame(Worker *worker, Frame frame, Blob *payload) {
    worker->frame = frame;
    worker->frame.size = payload ? (uint32_t)payload->size : 0;
    worker->payload = payload;
    worker->unsent = sizeof(Frame) + worker->frame.size;
    send_more(worker);
}

static void retire(Worker *worker) {
    Pool *pool = worker->pool;
    loop_remove(&pool->server->loop, &worker->watch);
    close(worker->watch.descriptor);
    template_end_worker(&pool->template, (unsigned)(worker - pool->workers));
    tenants_release(&pool->server->tenants, worker->tenant);
    blob_release(worker->payload);
    inbox_free(&worker->inbox);
    *worker = (Worker){0};
    pool->alive--;
}

static void on_worker(void *context, short events);

// In an empty slot, or else in that of the worker that has rested longest.
static Worker *start_worker(Pool *pool) {
    Worker *worker = pool->workers;
    for (Worker *other = worker; other < pool->workers + pool->slot_count; other++)
        if (worker->job || (!other->job && other->last_turn < worker->last_turn))
            worker = other;
    if (worker->is_alive)
        retire(worker);
    const Settings *settings = &pool->server->settings;
    int channel =
        template_start_worker(&pool->template, (unsigned)(worker - pool->workers),
                              (WorkerLimits){settings->build_memory, !settings->no_sandbox});
    if (channel < 0)
        return NULL;
    *worker = (Worker){
        .watch = {.descriptor = channel, .events = POLLIN, .ready = on_worker, .context = worker},
        .pool = pool,
        .is_alive = true,
        .last_turn = ++pool->turns};
    loop_add(&pool->server->loop, &worker->watch);
    pool->alive++;
    pool->server->metrics.worker_starts++;
    return worker;
}

static Worker *find_resting(Pool *pool, const Tenant *tenant) {
    Worker *best = NULL;
    for (Worker *worker = pool->workers; worker < pool->workers + pool->slot_count; worker++)
        if (worker->is_alive && !worker->job && worker->tenant == tenant &&
            (!best || worker->last_turn > best->last_turn))
            best = worker;
    return best;
}

static void send_job(Worker *worker, Job *job) {
    send_frame(worker,
               (Frame){FRAME_JOB, .is_behind = worker->puts_seen != job->tenant->puts,
                       .has_backlog = job->tenant->jobs.count > 0},
               blob_retain(job->message));
    worker->puts_seen = job->tenant->puts;
}

static void set_job_deadline(Worker *worker) {
    int64_t limit = (int64_t)(worker->pool->server->settings.build_seconds * SECOND);
    worker->watch.deadline =
        worker->job_began +
        (worker->ahead.first && AHEAD_PATIENCE < limit ? AHEAD_PATIENCE : limit);
}

static void begin_job(Worker *worker, Job *job) {
    Pool *pool = worker->pool;
    worker->job = job;
    worker->job_began = clock_now();
    worker->last_turn = ++pool->turns;
    set_job_deadline(worker);
    job->attempts++;
    job->tenant->activity.running++;
    pool->running++;
}

static void run(Pool *pool, Job *job) {
    // A second attempt takes no resting worker: whatever killed the first may have killed it too.
    Worker *worker = job->attempts ? NULL : find_resting(pool, job->tenant);
    bool is_new = !worker;
    worker = worker || job->attempts ? worker : find_resting(pool, NULL);
    worker = worker ? worker : start_worker(pool);
    if (!worker) {
        list_append(&pool->unstarted, &job->link);
        pool->alarm.deadline = clock_now();
        return;
    }
    worker->tenant = is_new ? tenant_retain(job->tenant) : worker->tenant;
    worker->started = is_new ? clock_now() : worker->started;
    begin_job(worker, job);
    send_job(worker, job);
    if (is_new && !find_resting(pool, NULL))
        start_worker(pool);
}

// A tenant with a backlog leaves the last worker to a guest.
static bool has_room(const Pool *pool, const Tenant *tenant) {
    size_t workers = pool->server->settings.workers;
    bool would_take_all = pool->running && tenant->activity.running + 1 == workers;
    return pool->running < workers && !(would_take_all && tenant->jobs.count > 1 &&
                                        tenants_have_guest(&pool->server->tenants, tenant));
}

static void schedule(Pool *pool) {
    while (pool->queue.waiting && pool->running < pool->server->settings.workers) {
        Tenant *tenant = queue_next_tenant(&pool->queue);
        if (!has_room(pool, tenant)) {
            // The builds under way may outlast the guest.
            pool->alarm.deadline = pool->unstarted.first ? clock_now() : clock_now() + LONG_TURN;
            return;
        }
        run(pool, queue_take(&pool->queue, tenant));
    }
}

// With more busy tenants than processes, turns of one build would each need a fork. So a new worker
// goes on for a moment, as long as all who wait have a backlog and none is waiting for one answer.
static bool keeps_turn(const Pool *pool, const Worker *worker) {
    return worker->tenant->jobs.count && has_room(pool, worker->tenant) &&
           clock_now() - worker->started <= LONG_TURN && queue_is_all_backlog(&pool->queue);
}

// While one tenant has the server to itself, its workers need not idle between two builds.
static bool may_send_ahead(const Worker *worker) {
    const Pool *pool = worker->pool;
    const Tenant *tenant = worker->tenant;
    return worker->job && !worker->unsent && !worker->is_stale &&
           worker->ahead.count < MOST_AHEAD && tenant->jobs.count == pool->queue.waiting &&
           tenant->jobs.count >= pool->running && worker->job->message->size <= SMALL_JOB &&
           LINKED(Job, tenant->jobs.first)->message->size <= SMALL_JOB &&
           !tenants_have_guest(&pool->server->tenants, tenant);
}

static void send_ahead(Worker *worker) {
    Job *job = queue_take(&worker->pool->queue, worker->tenant);
    list_append(&worker->ahead, &job->link);
    job->tenant->activity.waiting++;
    worker->pool->sent_ahead++;
    send_job(worker, job);
    set_job_deadline(worker);
}

static Job *take_ahead(Worker *worker, Link *link) {
    list_remove(&worker->ahead, link);
    worker->tenant->activity.waiting--;
    worker->pool->sent_ahead--;
    return LINKED(Job, link);
}

// The worker cannot be told, so it must not get to them.
static void take_back(Worker *worker) {
    worker->is_stale = true;
    while (worker->ahead.last)
        queue_put_back(&worker->pool->queue, take_ahead(worker, worker->ahead.last));
}

static Job *take_job(Worker *worker) {
    Job *job = worker->job;
    worker->job = NULL;
    worker->watch.deadline = 0;
    job->tenant->activity.running--;
    worker->pool->running--;
    return job;
}

static void on_result(Worker *worker, const Frame *frame, Bytes payload) {
    Pool *pool = worker->pool;
    Job *job = take_job(worker);
    bool was_quick = clock_now() - worker->job_began < QUICK_BUILD;
    Blob *body = blob_new(payload.data, payload.size);
    inbox_shrink(&worker->inbox);
    worker->watch.deadline = frame->has_changes ? clock_now() + SAVE_DELAY : 0;
    if (worker->ahead.first)
        begin_job(worker, take_ahead(worker, worker->ahead.first));
    else if (worker->is_stale)
        retire(worker);
    else if (keeps_turn(pool, worker))
        run(pool, queue_take(&pool->queue, worker->tenant));
    schedule(pool);
    while (was_quick && may_send_ahead(worker))
        send_ahead(worker);
    if (job->is_cacheable)
        cache_put(pool->server->cache, &job->key, body);
    finish_job(pool, job, (JobOutcome){.body = body, .counts = frame->counts});
    blob_release(body);
}

static const ServiceError no_worker = {.code = ERROR_INTERNAL,
                                       .message = "no worker could be started"};

static void fail_job(Pool *pool, Job *job, WorkerFailure failure, bool was_ready) {
    const Settings *settings = &pool->server->settings;
    Arena arena = {0};
    ServiceError error = no_worker;
    if (failure == FAILURE_MEMORY)
        fail_out_of_memory(&arena, settings->build_memory, &error);
    else if (failure == FAILURE_TIME)
        service_fail(&arena, &error, ERROR_BUILD_LIMIT, "the build took more than %g seconds",
                     settings->build_seconds);
    else if (was_ready)
        error.message = "the compiler crashed on this build, twice";
    finish_job(pool, job, (JobOutcome){.error = error});
    arena_free(&arena);
}

static void on_failure(Worker *worker, WorkerFailure failure) {
    Pool *pool = worker->pool;
    bool was_ready = worker->is_ready;
    Job *job = worker->job ? take_job(worker) : NULL;
    take_back(worker);
    if (failure == FAILURE_TIME && !was_ready)
        template_kill(&pool->template);
    retire(worker);
    pool->server->metrics.worker_failures[failure]++;
    log_event("a worker of %s is replaced: cause=%s", job ? job->tenant->name : "no build",
              worker_failure_names[failure]);
    if (job && failure == FAILURE_DEATH && job->attempts < (was_ready ? MAX_ATTEMPTS : MAX_STARTS))
        run(pool, job);
    else if (job)
        fail_job(pool, job, failure, was_ready);
    schedule(pool);
}

// A worker can name no key but its tenant's.
static void on_put(Worker *worker, const Digest *key, Bytes payload) {
    Blob *value = blob_new(payload.data, payload.size);
    if (!worker->is_stale)
        cache_put(worker->pool->server->cache, &(CacheKey){worker->tenant->id, *key}, value);
    blob_release(value);
    worker->puts_seen++;
    worker->tenant->puts++;
}

// A worker is not trusted.
static bool is_expected(const Worker *worker, const Frame *frame) {
    bool is_building = worker->job && !worker->unsent && !worker->is_saving;
    switch (frame->type) {
    case FRAME_READY: return !worker->is_ready;
    case FRAME_GET: return is_building && frame->size <= (MAX_FILES + 1) * sizeof(Digest);
    case FRAME_PUT: return is_building || worker->is_saving;
    case FRAME_SAVED: return worker->is_saving;
    case FRAME_RESULT:
    case FRAME_OVER_LIMIT: return is_building;
    default: return false;
    }
}

// Returns whether to read on.
static bool on_frame(Worker *worker, const Frame *frame, Bytes payload) {
    if (!is_expected(worker, frame)) {
        on_failure(worker, FAILURE_DEATH);
        return false;
    }
    switch (frame->type) {
    case FRAME_READY: worker->is_ready = true; return true;
    case FRAME_GET:
        send_frame(worker, (Frame){.type = FRAME_VALUES},
                   values_encode(worker->pool->server->cache, worker->tenant->id, payload));
        return true;
    case FRAME_PUT: on_put(worker, &frame->key, payload); return true;
    case FRAME_SAVED:
        worker->is_saving = false;
        worker->watch.deadline = worker->job ? worker->watch.deadline : 0;
        return true;
    case FRAME_RESULT: on_result(worker, frame, payload); return true;
    default: on_failure(worker, FAILURE_MEMORY); return false;
    }
}

static void on_deadline(Worker *worker) {
    if (worker->ahead.first) {
        take_back(worker);
        set_job_deadline(worker);
        schedule(worker->pool);
    } else if (worker->job || worker->is_saving) {
        on_failure(worker, FAILURE_TIME);
    } else {
        worker->is_saving = true;
        worker->watch.deadline = clock_now() + SAVE_PATIENCE;
        send_frame(worker, (Frame){.type = FRAME_SAVE}, NULL);
    }
}

static void on_worker(void *context, short events) {
    Worker *worker = context;
    if (events & POLLOUT)
        send_more(worker);
    if ((events & ~POLLOUT) && !inbox_fill(&worker->inbox, worker->watch.descriptor)) {
        on_failure(worker, FAILURE_DEATH);
        return;
    }
    Frame frame;
    Bytes payload;
    while (inbox_take(&worker->inbox, &frame, &payload))
        if (!on_frame(worker, &frame, payload))
            return;
    if (worker->watch.deadline && worker->watch.deadline <= clock_now())
        on_deadline(worker);
}

static void on_alarm(void *context, short events) {
    (void)events;
    Pool *pool = context;
    List jobs = pool->unstarted;
    pool->unstarted = (List){0};
    pool->alarm.deadline = 0;
    schedule(pool);
    for (Link *link = jobs.first, *next; link; link = next) {
        next = link->next;
        finish_job(pool, LINKED(Job, link), (JobOutcome){.error = no_worker});
    }
}

Pool *pool_open(Server *server) {
    Pool *pool = HEAP_NEW(Pool);
    pool->server = server;
    pool->slot_count = server->settings.workers + RESTING_WORKERS;
    pool->workers = allocated(calloc(pool->slot_count, sizeof(Worker)));
    pool->alarm = (Watch){.ready = on_alarm, .context = pool};
    loop_add(&server->loop, &pool->alarm);
    start_worker(pool);
    return pool;
}

void pool_close(Pool *pool) {
    pool_forget(pool);
    template_finish(&pool->template);
    loop_remove(&pool->server->loop, &pool->alarm);
    free(pool->workers);
    free(pool);
}

bool pool_has(const Pool *pool, const CacheKey *key) {
    return queue_find(&pool->queue, key) != NULL;
}

void pool_submit(Pool *pool, Tenant *tenant, const CacheKey *key, Blob *message, bool is_cacheable,
                 Waiter *waiter) {
    Job *job = queue_find(&pool->queue, key);
    if (!job) {
        job = queue_add(&pool->queue, key, tenant, message);
        job->is_cacheable = is_cacheable;
    }
    list_append(&job->waiters, &waiter->link);
    schedule(pool);
}

PoolLoad pool_load(const Pool *pool) {
    return (PoolLoad){pool->alive, pool->running, pool->queue.waiting + pool->sent_ahead,
                      pool->queue.waiting_bytes};
}

bool pool_is_saving(const Pool *pool) {
    for (const Worker *worker = pool->workers; worker < pool->workers + pool->slot_count; worker++)
        if (!worker->job && worker->watch.deadline)
            return true;
    return false;
}

void pool_forget(Pool *pool) {
    for (Worker *worker = pool->workers; worker < pool->workers + pool->slot_count; worker++)
        if (worker->job)
            worker->is_stale = true;
        else if (worker->is_alive)
            retire(worker);
}
