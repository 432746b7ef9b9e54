// backend.c: chooses between the server and this process, and falls back from one to the other.
#include "clients/cli/backend.h"
#include "clients/cli/terminal.h"

#include <stdlib.h>

const Option server_options[] = {
    {"server", "URL", "http://HOST:PORT, https://HOST or unix:PATH; default $NESCD_SERVER", 0},
    {"fallback", NULL, "work locally if the server cannot be reached", 0},
    {"compiler", "DIGEST", "refuse any compiler but this one; see nescd-client --version", 0},
    {"cacert", "FILE", "trust the certificates in this PEM file; default $SSL_CERT_FILE", 0},
    {"server-timeout", "SECONDS", "how long to wait for a silent or busy server; default 40", 0},
    {0},
};

static void log_cache(const char *message) {
    terminal_note("%s", message);
}

static Cache *open_cache(void) {
    const char *path = getenv("NESCD_CACHE");
    // Noting a use costs a commit, which takes longer than many a build.
    CacheSettings settings = {.path = path, .log = log_cache, .use_precision = 600L * 1000 * 1000};
    return path && *path ? cache_open(&settings) : NULL;
}

static Status status_of(int code) {
    return code == ERROR_PARAMS || code == ERROR_METHOD ? STATUS_USAGE : STATUS_UNAVAILABLE;
}

static Status fail_locally(const ServiceError *error) {
    return command_fail(status_of(error->code), "%s", error->message);
}

// Returns STATUS_DONE if the work is to be done locally instead.
static Status handle_failure(const Invocation *invocation, const Remote *remote) {
    if (!remote->is_unreachable || !command_has(invocation, "fallback"))
        return command_fail(status_of(remote->code), "%s", remote->failure);
    terminal_note("note: working locally, since the server cannot be reached\n%s", remote->failure);
    return STATUS_DONE;
}

static Status check_local_compiler(const Invocation *invocation) {
    const char *pinned = command_value(invocation, "compiler");
    ServiceError error;
    if (pinned && !service_check_compiler(invocation->arena, pinned, &error))
        return fail_locally(&error);
    return STATUS_DONE;
}

Status backend_build(Invocation *invocation, const Order *order, BuildResult *result) {
    Remote remote;
    Status status = remote_open(invocation, &remote);
    if (!status && remote.address) {
        bool built = remote_build(&remote, order->request, order->is_new,
                                  command_value(invocation, "compiler"), result);
        remote_close(&remote);
        if (built)
            return STATUS_DONE;
        status = handle_failure(invocation, &remote);
    }
    if (status || (status = check_local_compiler(invocation)))
        return status;
    Cache *cache = open_cache();
    ServiceError error;
    bool built = service_build(cache ? cache : order->cache, invocation->arena, order->request,
                               result, &error);
    cache_close(cache);
    return built ? STATUS_DONE : fail_locally(&error);
}

static Status call_locally(Arena *arena, const char *method, const char *params, json_t **result) {
    Cache *cache = open_cache();
    json_t *parsed = params ? json_loads(params, 0, NULL) : NULL;
    ServiceError error;
    const char *text = service_call(cache, arena, method, parsed, &error);
    json_decref(parsed);
    cache_close(cache);
    if (!text)
        return fail_locally(&error);
    *result = json_loads(text, JSON_DECODE_ANY, NULL);
    return STATUS_DONE;
}

Status backend_call(Invocation *invocation, const char *method, const char *params,
                    json_t **result) {
    Remote remote;
    Status status = remote_open(invocation, &remote);
    if (!status && remote.address) {
        *result = remote_call(&remote, method, params);
        remote_close(&remote);
        if (*result)
            return STATUS_DONE;
        status = handle_failure(invocation, &remote);
    }
    if (status || (status = check_local_compiler(invocation)))
        return status;
    return call_locally(invocation->arena, method, params, result);
}
