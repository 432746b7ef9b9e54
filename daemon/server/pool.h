// pool.h: the queue of builds, and the workers that take them in turn from each tenant.
#pragma once
#include "daemon/server/server.h"

typedef struct {
    Blob *body;                // NULL if `error` says why there is none
    const CacheCounts *counts; // NULL for those who joined another's build
    ServiceError error;
} JobOutcome;

typedef struct Waiter {
    Link link;
    // Called once, from the loop and never from the functions below. The outcome is only lent.
    void (*finished)(struct Waiter *waiter, const JobOutcome *outcome);
} Waiter;

typedef struct {
    size_t workers, running, waiting, waiting_bytes;
} PoolLoad;

Pool *pool_open(Server *server);
// No job may be left.
void pool_close(Pool *pool);

// Whether a build with this key is waiting or running.
bool pool_has(const Pool *pool, const CacheKey *key);
// Waits for that build if there is one, and otherwise queues `job`, from `job_encode`.
void pool_submit(Pool *pool, Tenant *tenant, const CacheKey *key, Blob *job, bool is_cacheable,
                 Waiter *waiter);
PoolLoad pool_load(const Pool *pool);
// Whether a resting worker has entries that the cache has yet to get.
bool pool_is_saving(const Pool *pool);
// Replaces the workers, and with them all that they remember.
void pool_forget(Pool *pool);
