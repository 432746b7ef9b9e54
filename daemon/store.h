// store.h: the cache as the compiler sees it: entries at hand in this process, from build to build.
#pragma once
#include "daemon/internal.h"

// Where entries come from and go to: the cache itself or, to a worker, the front process.
typedef struct {
    void *context;
    // Fills `values` with new references, and NULL for the keys that it lacks.
    void (*get)(void *context, const Digest *keys, size_t count, Blob **values);
    void (*put)(void *context, const Digest *key, Blob *value);
} Backing;

typedef struct Store Store;

Store *store_open(Backing backing);
// What has not been saved is lost.
void store_close(Store *store);

// Fetches in one go what it lacks for the request's files, or with `is_behind` all that there is.
// Values that lie in packs follow when the compiler asks for them.
const CompilerCache *store_begin(Store *store, const CompileRequest *request, bool is_behind);
// Lets old entries go. It may have to save some.
void store_end(Store *store);

bool store_has_changes(const Store *store);
void store_save(Store *store);
void store_save_runtime(Store *store);
