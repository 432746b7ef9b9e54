// queue.h: the builds that wait or run, and whose turn is next.
#pragma once
#include "daemon/server/tenants.h"

typedef struct {
    Link link;
    CacheKey key;
    Tenant *tenant;
    Blob *message;
    List waiters;
    bool is_cacheable;
    int attempts;
} Job;

// A zeroed one is empty.
typedef struct {
    void *index;  // a search tree of the keys of the jobs that wait or run
    List tenants; // that have jobs waiting
    size_t waiting, waiting_bytes;
    uint64_t turns;
} Queue;

Job *queue_find(const Queue *queue, const CacheKey *key);
// The job waits, and holds references to `tenant` and `message`.
Job *queue_add(Queue *queue, const CacheKey *key, Tenant *tenant, Blob *message);
// Some job must be waiting.
Tenant *queue_next_tenant(const Queue *queue);
// The tenant's oldest job stops waiting. It can be found until it is forgotten.
Job *queue_take(Queue *queue, Tenant *tenant);
// It is its tenant's oldest again.
void queue_put_back(Queue *queue, Job *job);
void queue_forget(Queue *queue, Job *job);
// Whether each tenant who waits has many jobs waiting, and so is not waiting for one answer.
bool queue_is_all_backlog(const Queue *queue);
