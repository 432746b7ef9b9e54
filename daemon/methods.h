// methods.h: the table of methods, and all of them but the two that compile.
#pragma once
#include "daemon/internal.h"

// How a call of `build` or `check` was answered.
typedef enum {
    BUILD_COMPILED,
    BUILD_CACHED,
    BUILD_JOINED,  // shared an identical build that was under way
    BUILD_FAULTED, // a JSON-RPC error; a program with errors is one of the above
    BUILD_OUTCOME_COUNT
} BuildOutcome;

extern const char *const build_outcome_names[BUILD_OUTCOME_COUNT];

// What a tenant has done since the daemon started.
typedef struct {
    uint64_t requests, builds[BUILD_OUTCOME_COUNT];
    uint64_t hits[CACHED_KIND_COUNT], misses[CACHED_KIND_COUNT];
    size_t waiting, running;
} Activity;

typedef struct {
    Cache *cache; // may be NULL
    const char *name;
    uint64_t tenant;
    const Activity *activity;
    bool is_administrator;
    bool cleared_cache; // set by the method that did
} Caller;

typedef struct {
    const char *name;
    // Returns JSON text, or NULL and an error. Is NULL for a method that compiles.
    const char *(*run)(Caller *caller, Arena *arena, const char *argument, ServiceError *error);
    const char *parameter; // the one optional string that `run` takes
    bool check_only;
} Method;

const Method *method_find(Arena *arena, const char *name, ServiceError *error);
// Takes the argument of a method that has `run`, by name or by position.
bool method_read_params(Arena *arena, const Method *method, const json_t *params,
                        const char **argument, ServiceError *error);
