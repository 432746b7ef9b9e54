// dispatch.c: answers an exchange's calls from the cache, or hands them to the pool.
//
// A batch is admitted or refused as a whole, so all of its builds are looked up and made into jobs
// before any call takes effect.
#include "daemon/body.h"
#include "daemon/server/channel.h"
#include "daemon/server/exchange.h"

#include <string.h>

typedef struct {
    size_t jobs, job_bytes;
    size_t bytes; // of all that the batch has drawn from the cache
} Demand;

static const ServiceError batch_too_large = {
    .code = ERROR_BUILD_LIMIT, .message = "the batch is too large; send this call alone"};

static CacheKey key_of(const Call *call) {
    return (CacheKey){call->exchange->tenant->id, call->request->result_key};
}

static bool is_build(const Call *call) {
    return call->method && !call->method->run;
}

// A body counts as what it will grow into. NULL is allowed.
static size_t reply_size(const Blob *body) {
    return body ? body_reply_size(body_open(body)) : 0;
}

static bool is_under_way(const Call *call) {
    CacheKey key = key_of(call);
    for (const Call *earlier = call->exchange->calls; earlier < call; earlier++)
        if (earlier->job && memcmp(&earlier->request->result_key, &key.digest, DIGEST_SIZE) == 0)
            return true;
    return pool_has(call->exchange->server->pool, &key);
}

static void make_job(Call *call, Demand *demand) {
    Exchange *exchange = call->exchange;
    ArenaMark mark = arena_mark(&exchange->arena);
    BuildRequest request = *call->request;
    ServiceError error;
    if (request_fetch_files(exchange->server->cache, exchange->tenant->id, &exchange->arena,
                            &request, &error)) {
        call->job = job_encode(&exchange->arena, &request);
        demand->jobs++;
        demand->job_bytes += call->job->size;
    } else {
        call_fail(call, &error);
    }
    for (size_t i = 0; i < request.compile.file_count; i++)
        demand->bytes += request.compile.files[i].content.size;
    arena_release(&exchange->arena, mark);
}

static void look_up(Call *call, Demand *demand) {
    Server *server = call->exchange->server;
    CacheKey key = key_of(call);
    if (demand->bytes > server->settings.max_held / 4) {
        call_fail(call, &batch_too_large);
        return;
    }
    request_store_files(server->cache, key.tenant, call->request);
    if ((call->answer = cache_get(server->cache, &key))) {
        call->outcome = BUILD_CACHED;
        demand->bytes += reply_size(call->answer);
    } else if (!is_under_way(call)) {
        make_job(call, demand);
    }
}

// Queues may fill half of `--max-held`. Past that, only a tenant with none may start one.
static bool admit(Exchange *exchange, const Demand *demand) {
    const Settings *settings = &exchange->server->settings;
    PoolLoad load = pool_load(exchange->server->pool);
    size_t waiting = exchange->tenant->activity.waiting, held = demand->job_bytes;
    if (waiting + demand->jobs > settings->max_waiting + (settings->workers - load.running) ||
        (waiting && demand->jobs && load.waiting_bytes + held > settings->max_held / 2))
        return exchange_refuse(exchange, 429, "too many of your builds are waiting", 1);
    for (const Call *call = exchange->calls; call < exchange->calls + exchange->call_count; call++)
        held += (call->id ? strlen(call->id) : 0) + reply_size(call->answer);
    if (settings->rate > 0)
        exchange->tenant->allowance -= (double)(exchange->call_count - 1);
    return exchange_hold(exchange, held);
}

static void add_to_activity(Activity *activity, const Call *call) {
    activity->builds[call->outcome]++;
    for (int kind = 0; kind < CACHED_KIND_COUNT; kind++) {
        activity->hits[kind] += call->counts[kind].hits;
        activity->misses[kind] += call->counts[kind].misses;
    }
}

static void count_build(const Call *call) {
    add_to_activity(&call->exchange->tenant->activity, call);
    add_to_activity(&call->exchange->server->metrics.activity, call);
}

// Until a batch's last build ends, the results of its others stay in memory.
static bool may_keep(Exchange *exchange, const Blob *result) {
    size_t held = exchange->held + reply_size(result);
    return !exchange->is_batch || (held <= exchange->server->settings.max_held / 2 &&
                                   !exchange->refusal.status && exchange_hold(exchange, held));
}

static void on_built(Waiter *waiter, const JobOutcome *outcome) {
    Call *call = (Call *)waiter;
    Exchange *exchange = call->exchange;
    if (!outcome->body) {
        call_fail(call, &outcome->error);
    } else if (!may_keep(exchange, outcome->body)) {
        call_fail(call, &batch_too_large);
    } else {
        call->answer = blob_retain(outcome->body);
        call->outcome = outcome->counts ? BUILD_COMPILED : BUILD_JOINED;
        if (outcome->counts)
            memcpy(call->counts, outcome->counts, sizeof call->counts);
    }
    count_build(call);
    if (--exchange->pending == 0)
        exchange->finished(exchange);
}

static void start_build(Call *call) {
    Exchange *exchange = call->exchange;
    if (call->answer || call->error.code) {
        count_build(call);
        return;
    }
    CacheKey key = key_of(call);
    call->waiter.finished = on_built;
    exchange->pending++;
    pool_submit(exchange->server->pool, exchange->tenant, &key, call->job,
                !call->request->compile.options.time, &call->waiter);
    blob_release(call->job);
    call->job = NULL;
}

static void run_method(Call *call) {
    Exchange *exchange = call->exchange;
    const Tenant *tenant = exchange->tenant;
    Caller caller = {exchange->server->cache, tenant->name, tenant->id, &tenant->activity,
                     .is_administrator = exchange->is_administrator};
    ServiceError error;
    const char *result = call->method->run(&caller, &exchange->arena, call->argument, &error);
    if (result)
        call->answer = blob_new(result, strlen(result));
    else
        call_fail(call, &error);
    if (caller.cleared_cache) {
        pool_forget(exchange->server->pool);
        repeats_clear(&exchange->server->repeats);
    }
}

bool dispatch_repeat(Exchange *exchange) {
    // A form's boundary differs each time.
    exchange->may_repeat =
        exchange->protocol == &rpc_protocol &&
        repeat_key(exchange->tenant->id, (Bytes){exchange->body, exchange->body_size},
                   &exchange->repeat_key);
    if (!exchange->may_repeat)
        return false;
    exchange->reply =
        repeats_find(&exchange->server->repeats, &exchange->repeat_key, exchange->began);
    if (!exchange->reply)
        return false;
    exchange_make_calls(exchange, 1);
    exchange->calls->method = method_find(NULL, "build", NULL);
    exchange->calls->outcome = BUILD_CACHED;
    count_build(exchange->calls);
    return true;
}

void dispatch_keep_for_repeats(Exchange *exchange) {
    const Call *call = exchange->calls;
    if (exchange->may_repeat && !exchange->refusal.status && !exchange->is_batch && call->id &&
        call->is_plain && is_build(call) && !call->method->check_only &&
        call->outcome == BUILD_CACHED)
        repeats_add(&exchange->server->repeats, &exchange->repeat_key, call->id, exchange->reply);
}

void dispatch_calls(Exchange *exchange) {
    Call *end = exchange->calls + exchange->call_count;
    Demand demand = {0};
    for (Call *call = exchange->calls; call < end; call++)
        if (is_build(call) && !call->error.code)
            look_up(call, &demand);
    if (!admit(exchange, &demand))
        return;
    for (Call *call = exchange->calls; call < end; call++)
        if (is_build(call))
            start_build(call);
        else if (!call->error.code)
            run_method(call);
}
