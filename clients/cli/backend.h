// backend.h: the service, on the named server or else in this process.
#pragma once
#include "clients/cli/invocation.h"
#include "daemon/service.h"

// Both print why they fail. A program with errors is a result, not a failure.
Status backend_build(Invocation *invocation, const CompileRequest *request, BuildResult *result);
// `params` is JSON text or NULL. The caller owns `*result`.
Status backend_call(Invocation *invocation, const char *method, const char *params,
                    json_t **result);
