// request_fuzz.c: bytes from a client, through HTTP, JSON-RPC or the form, to a worker's job and
// back. The pool is a stand-in that answers each job with an empty result.
//
// An input that starts with a capital letter is sent as it is, one that starts with `-` is the body
// of a form, and any other is the body of a call, whose reply must be JSON.
#include "daemon/result.h"
#include "daemon/server/channel.h"
#include "daemon/server/http.h"
#include "daemon/server/intake.h"
#include "daemon/server/log.h"

#include <assert.h>
#include <ctype.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

enum { LARGEST_INPUT = 16 << 10, QUIET_TURNS = 4 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static Server server;
static struct sockaddr_un address;
static socklen_t address_size = sizeof address;
static List waiters;

void log_event(const char *format, ...) {
    (void)format;
}

void log_request(const char *format, ...) {
    (void)format;
}

bool log_refusal(const char *format, ...) {
    (void)format;
    abort();
}

bool pool_has(const Pool *pool, const CacheKey *key) {
    (void)pool, (void)key;
    return false;
}

PoolLoad pool_load(const Pool *pool) {
    (void)pool;
    return (PoolLoad){0};
}

void pool_forget(Pool *pool) {
    (void)pool;
}

// The worker must see the very build that the key stands for.
void pool_submit(Pool *pool, Tenant *tenant, const CacheKey *key, Blob *job, bool is_cacheable,
                 Waiter *waiter) {
    (void)pool, (void)tenant, (void)is_cacheable;
    list_append(&waiters, &waiter->link);
    if (!job)
        return;
    Arena arena = {0};
    BuildRequest request = job_decode(&arena, (Bytes){job->data, job->size});
    HexDigest id = request.id;
    request_identify(&arena, &request);
    assert(strcmp(request.id.text, id.text) == 0);
    assert(memcmp(&request.result_key, &key->digest, DIGEST_SIZE) == 0);
    arena_free(&arena);
}

static void finish_jobs(void *context, short events) {
    (void)context, (void)events;
    while (waiters.first) {
        Arena arena = {0};
        Bytes bytes = body_make(
            &arena, &(BuildResult){.compiled.rom = string_bytes("NES"), .build_id = "id"});
        Blob *body = blob_new(bytes.data, bytes.size);
        Waiter *waiter = LINKED(Waiter, waiters.first);
        list_remove(&waiters, &waiter->link);
        waiter->finished(waiter, &(JobOutcome){.body = body});
        blob_release(body);
        arena_free(&arena);
    }
}

static void start(void) {
    static Watch always = {.deadline = 1, .ready = finish_jobs};
    static Listener listener = {.is_unix = true};
    char *arguments[] = {"nescd", "--max-body=8K", NULL};
    signal(SIGPIPE, SIG_IGN);
    // Binding no name gives a fresh one that is no file.
    address.sun_family = AF_UNIX;
    listener.socket = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
    if (!settings_read(&server.settings, 2, arguments) ||
        bind(listener.socket, (struct sockaddr *)&address, sizeof(sa_family_t)) != 0 ||
        getsockname(listener.socket, (struct sockaddr *)&address, &address_size) != 0 ||
        listen(listener.socket, 1) != 0)
        abort();
    server.cache = cache_open(&(CacheSettings){.size = 1 << 20});
    server.intake = intake_open(&server);
    http_server_open(&server, &listener);
    loop_add(&server.loop, &always);
}

static void receive(int client, Text *reply) {
    char piece[16 << 10];
    for (int quiet = 0; quiet < QUIET_TURNS; quiet++) {
        loop_turn(&server.loop);
        for (ssize_t size; (size = read(client, piece, sizeof piece)) > 0; quiet = 0)
            text_append(reply, piece, (size_t)size);
    }
}

static void check_json(const char *reply) {
    if (strncmp(reply, "HTTP/1.1 204", 12) == 0)
        return;
    const char *body = strstr(reply, "\r\n\r\n");
    json_t *parsed = body ? json_loads(body, 0, NULL) : NULL;
    assert(parsed);
    json_decref(parsed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!server.cache)
        start();
    if (size == 0 || size > LARGEST_INPUT)
        return 0;
    Arena arena = {0};
    Text request = {.arena = &arena}, reply = {.arena = &arena};
    bool is_raw = isupper(data[0]), is_form = data[0] == '-';
    if (!is_raw)
        text_printf(&request,
                    "POST /%s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %zu\r\n"
                    "Content-Type: multipart/form-data; boundary=xx\r\n\r\n",
                    is_form ? "build" : "rpc", size);
    text_append(&request, data, size);
    int client = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
    if (connect(client, (struct sockaddr *)&address, address_size) != 0 ||
        write(client, request.data, request.size) != (ssize_t)request.size)
        abort();
    receive(client, &reply);
    while (!is_raw && reply.size == 0)
        receive(client, &reply);
    if (!is_raw && !is_form)
        check_json(text_string(&reply));
    close(client);
    while (server.metrics.connections)
        loop_turn(&server.loop);
    assert(server.held == 0 && server.open_exchanges == 0);
    arena_free(&arena);
    return 0;
}
