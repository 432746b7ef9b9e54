// remote.h: JSON-RPC calls to a server, which may be busy, broken or not nescd at all.
#pragma once
#include "clients/cli/http.h"
#include "clients/command.h"
#include "daemon/service.h"

typedef struct {
    Arena *arena;
    const char *address; // as the user gave it; NULL if no server is named
    HttpTarget target;
    Http *http;
    // Set when a call fails.
    const char *failure;
    bool is_unreachable; // as opposed to refusing
    int code;            // of the JSON-RPC error, or 0
} Remote;

// Reads the server's settings, without connecting. Prints why they are wrong.
Status remote_open(Invocation *invocation, Remote *remote);
void remote_close(Remote *remote);

// Files that are new go whole, and the others by digest first. `pinned` is the compiler's digest,
// or NULL.
bool remote_build(Remote *remote, const CompileRequest *request, const bool *is_new,
                  const char *pinned, BuildResult *result);
// `params` is JSON text or NULL. The caller owns the result, which is NULL if the call fails.
json_t *remote_call(Remote *remote, const char *method, const char *params);
