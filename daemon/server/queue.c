// queue.c: each tenant has its own line of jobs.
#include "daemon/server/queue.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { BACKLOG = 4 }; // waiting builds

static int compare_keys(const void *a, const void *b) {
    return memcmp(a, b, sizeof(CacheKey));
}

Job *queue_find(const Queue *queue, const CacheKey *key) {
    char **node = tfind(key, &queue->index, compare_keys);
    return node ? (Job *)(*node - offsetof(Job, key)) : NULL;
}

static void count_waiting(Queue *queue, Job *job) {
    if (job->tenant->jobs.count == 1)
        list_append(&queue->tenants, &job->tenant->link);
    job->tenant->activity.waiting++;
    queue->waiting++;
    queue->waiting_bytes += job->message->size;
}

void queue_put_back(Queue *queue, Job *job) {
    list_prepend(&job->tenant->jobs, &job->link);
    count_waiting(queue, job);
}

Job *queue_add(Queue *queue, const CacheKey *key, Tenant *tenant, Blob *message) {
    Job *job = HEAP_NEW(Job);
    *job = (Job){.key = *key, .tenant = tenant_retain(tenant), .message = blob_retain(message)};
    allocated(tsearch(&job->key, &queue->index, compare_keys));
    list_append(&tenant->jobs, &job->link);
    count_waiting(queue, job);
    return job;
}

// The tenant with the fewest builds running goes first, and of those the one that waited longest.
Tenant *queue_next_tenant(const Queue *queue) {
    Tenant *best = LINKED(Tenant, queue->tenants.first);
    for (Link *link = best->link.next; link; link = link->next) {
        Tenant *tenant = LINKED(Tenant, link);
        if (tenant->activity.running < best->activity.running ||
            (tenant->activity.running == best->activity.running &&
             tenant->last_turn < best->last_turn))
            best = tenant;
    }
    return best;
}

Job *queue_take(Queue *queue, Tenant *tenant) {
    Job *job = LINKED(Job, tenant->jobs.first);
    list_remove(&tenant->jobs, &job->link);
    if (tenant->jobs.count == 0)
        list_remove(&queue->tenants, &tenant->link);
    tenant->activity.waiting--;
    tenant->last_turn = ++queue->turns;
    queue->waiting--;
    queue->waiting_bytes -= job->message->size;
    return job;
}

void queue_forget(Queue *queue, Job *job) {
    tdelete(&job->key, &queue->index, compare_keys);
}

bool queue_is_all_backlog(const Queue *queue) {
    for (const Link *link = queue->tenants.first; link; link = link->next)
        if (LINKED(const Tenant, link)->jobs.count < BACKLOG)
            return false;
    return true;
}
