// backend.h: the service, on the named server or else in this process.
#pragma once
#include "clients/cli/invocation.h"
#include "clients/cli/remote.h"

typedef struct {
    const CompileRequest *request;
    Cache *cache;       // for a local build, if $NESCD_CACHE names none; may be NULL
    const bool *is_new; // by file: a guess at whether a server has never seen it
} Order;

// Both print why they fail. A program with errors is a result, not a failure.
Status backend_build(Invocation *invocation, const Order *order, BuildResult *result);
// `params` is JSON text or NULL. The caller owns `*result`.
Status backend_call(Invocation *invocation, const char *method, const char *params,
                    json_t **result);
