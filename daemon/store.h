// store.h: the cache as the compiler sees it, for the length of one build.
#pragma once
#include "daemon/internal.h"

// A cache that is slow to reach: the front process, to a worker.
typedef struct {
    void *context;
    Blob *(*get)(void *context, const Digest *key);
    void (*put)(void *context, const Digest *key, Blob *value);
    bool (*lacks)(void *context, Bytes key); // true if it is known not to be worth asking
} FarCache;

typedef struct Store Store;

// `far` may be NULL.
Store *store_open(Cache *near, const FarCache *far);
const CompilerCache *store_interface(Store *store);
// Puts the groups that have changed.
void store_close(Store *store);
