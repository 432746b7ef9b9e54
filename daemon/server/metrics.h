// metrics.h: counters of the whole daemon, and their text for Prometheus.
#pragma once
#include "daemon/methods.h"

typedef enum {
    ROUTE_RPC,
    ROUTE_BUILD,
    ROUTE_HEALTH,
    ROUTE_METRICS,
    ROUTE_PAGE,
    ROUTE_STDIO,
    ROUTE_OTHER,
    ROUTE_COUNT
} RouteId;

typedef enum { FAILURE_DEATH, FAILURE_TIME, FAILURE_MEMORY, FAILURE_COUNT } WorkerFailure;

extern const char *const route_names[ROUTE_COUNT];
extern const char *const worker_failure_names[FAILURE_COUNT];

enum { STATUS_LIMIT = 600, DURATION_BUCKETS = 12 };

typedef struct {
    uint64_t requests[ROUTE_COUNT][STATUS_LIMIT];
    uint64_t durations[DURATION_BUCKETS + 1], duration_sum;
    Activity activity; // of all tenants
    uint64_t worker_starts, worker_failures[FAILURE_COUNT];
    size_t connections;
} Metrics;

struct Server;

void metrics_count_request(Metrics *metrics, RouteId route, unsigned status, int64_t microseconds);
void metrics_write(Text *text, const struct Server *server);
