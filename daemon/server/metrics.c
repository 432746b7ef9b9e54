// metrics.c: each request and each build is counted once, in one series, so the series add up.
#include "daemon/server/pool.h"

#include <inttypes.h>
#include <search.h>

const char *const route_names[ROUTE_COUNT] = {
    [ROUTE_RPC] = "/rpc",         [ROUTE_BUILD] = "/build", [ROUTE_HEALTH] = "/health",
    [ROUTE_METRICS] = "/metrics", [ROUTE_PAGE] = "/",       [ROUTE_STDIO] = "stdio",
    [ROUTE_OTHER] = "other",
};

const char *const worker_failure_names[FAILURE_COUNT] = {
    [FAILURE_DEATH] = "died", [FAILURE_TIME] = "time", [FAILURE_MEMORY] = "memory"};

// In microseconds.
static const int64_t bucket_ends[DURATION_BUCKETS] = {
    100, 250, 1000, 2500, 5000, 10000, 25000, 100000, 250000, 1000000, 2500000, 10000000};

void metrics_count_request(Metrics *metrics, RouteId route, unsigned status, int64_t microseconds) {
    size_t bucket = 0;
    while (bucket < DURATION_BUCKETS && microseconds > bucket_ends[bucket])
        bucket++;
    metrics->requests[route][status]++;
    metrics->durations[bucket]++;
    metrics->duration_sum += (uint64_t)microseconds;
}

static void describe(Text *text, const char *name, const char *type, const char *help) {
    text_printf(text, "# HELP nescd_%s %s\n# TYPE nescd_%s %s\n", name, help, name, type);
}

static void write_one(Text *text, const char *name, const char *type, const char *help,
                      uint64_t value) {
    describe(text, name, type, help);
    text_printf(text, "nescd_%s %" PRIu64 "\n", name, value);
}

static void write_labelled(Text *text, const char *name, const char *help, const char *label,
                           const char *const *values, const uint64_t *counts, size_t count) {
    describe(text, name, "counter", help);
    for (size_t i = 0; i < count; i++)
        text_printf(text, "nescd_%s{%s=\"%s\"} %" PRIu64 "\n", name, label, values[i], counts[i]);
}

static void write_requests(Text *text, const Metrics *metrics) {
    describe(text, "requests_total", "counter", "Requests; status 499 means the client left.");
    for (int route = 0; route < ROUTE_COUNT; route++)
        for (int status = 0; status < STATUS_LIMIT; status++)
            if (metrics->requests[route][status] || (route == ROUTE_RPC && status == 200))
                text_printf(text, "nescd_requests_total{route=\"%s\",status=\"%d\"} %" PRIu64 "\n",
                            route_names[route], status, metrics->requests[route][status]);
    describe(text, "request_seconds", "histogram", "From a request's headers to its reply.");
    uint64_t total = 0;
    for (size_t i = 0; i <= DURATION_BUCKETS; i++) {
        const char *end = i < DURATION_BUCKETS
                              ? text_format(text->arena, "%g", (double)bucket_ends[i] / SECOND)
                              : "+Inf";
        total += metrics->durations[i];
        text_printf(text, "nescd_request_seconds_bucket{le=\"%s\"} %" PRIu64 "\n", end, total);
    }
    text_printf(text, "nescd_request_seconds_sum %.6f\nnescd_request_seconds_count %" PRIu64 "\n",
                (double)metrics->duration_sum / SECOND, total);
}

// A tenant's name has no control characters, so JSON's quoting is also that of a label.
static void write_tenant(const void *node, VISIT visit, void *context) {
    const Tenant *tenant = *(Tenant *const *)node;
    uint64_t total = 0;
    for (int i = 0; i < BUILD_OUTCOME_COUNT; i++)
        total += tenant->activity.builds[i];
    if (total == 0 || (visit != postorder && visit != leaf))
        return;
    text_add(context, "nescd_tenant_builds_total{tenant=");
    text_add_json(context, tenant->name);
    text_printf(context, "} %" PRIu64 "\n", total);
}

static void write_gauges(Text *text, const Server *server) {
    PoolLoad load = pool_load(server->pool);
    CacheUsage usage = cache_usage(server->cache, NULL);
    write_one(text, "builds_waiting", "gauge", "Builds that wait for a worker.", load.waiting);
    write_one(text, "builds_running", "gauge", "Builds at the workers.", load.running);
    write_one(text, "workers", "gauge", "Worker processes, resting ones too.", load.workers);
    write_one(text, "connections", "gauge", "Open connections.", server->metrics.connections);
    write_one(text, "held_bytes", "gauge", "Requests and replies in memory.", server->held);
    write_one(text, "cache_entries", "gauge", "Entries in the cache file.", usage.entries);
    write_one(text, "cache_bytes", "gauge", "Their size, packed.", usage.bytes);
}

void metrics_write(Text *text, const Server *server) {
    const Metrics *metrics = &server->metrics;
    describe(text, "info", "gauge", "The version, and the compiler's digest.");
    text_printf(text, "nescd_info{version=\"%s\",compiler=\"%s\"} 1\n", NESCD_VERSION,
                compiler_digest);
    write_requests(text, metrics);
    write_labelled(text, "builds_total", "Calls of build and check.", "outcome",
                   build_outcome_names, metrics->activity.builds, BUILD_OUTCOME_COUNT);
    // Without tokens anyone may read this, and the tenants would be other people's addresses.
    if (server->settings.tokens) {
        describe(text, "tenant_builds_total", "counter", "The same calls, by tenant.");
        twalk_r(server->tenants.index, write_tenant, text);
    }
    write_labelled(text, "cache_hits_total", "Parts of builds that were reused.", "kind",
                   cached_kind_names, metrics->activity.hits, CACHED_KIND_COUNT);
    write_labelled(text, "cache_misses_total", "Parts of builds that were made.", "kind",
                   cached_kind_names, metrics->activity.misses, CACHED_KIND_COUNT);
    write_one(text, "worker_starts_total", "counter", "Workers forked.", metrics->worker_starts);
    write_labelled(text, "worker_failures_total", "Workers lost.", "cause", worker_failure_names,
                   metrics->worker_failures, FAILURE_COUNT);
    write_gauges(text, server);
}
