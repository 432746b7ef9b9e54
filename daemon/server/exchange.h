// exchange.h: one request's way from its body to its reply, whatever carries the two.
#pragma once
#include "daemon/request.h"
#include "daemon/server/pool.h"

typedef struct Exchange Exchange;

typedef struct {
    Waiter waiter;
    Exchange *exchange;
    // What the protocol read. `argument` and `request` are gone once the call is dispatched.
    char *id;      // JSON text on the heap; NULL for a notification
    bool is_plain; // it has no members but the four that JSON-RPC names
    const Method *method;
    const char *argument;
    BuildRequest *request;

    Blob *job;
    Blob *answer; // JSON text or, for a build, a body
    BuildOutcome outcome;
    CacheCounts counts[CACHED_KIND_COUNT];
    ServiceError error; // on the heap
} Call;

typedef struct {
    unsigned status;
    const char *content_type;
    VECTOR(Bytes) pieces; // in the exchange's arena
} Reply;

typedef struct {
    // Fills `calls` from `body`. It may run on the intake's thread, and touches nothing else.
    void (*read)(Exchange *exchange);
    void (*write)(Exchange *exchange, Reply *reply);
    void (*write_refusal)(Exchange *exchange, Reply *reply);
} Protocol;

#define JSON_TYPE "application/json"

extern const Protocol rpc_protocol, form_protocol;

typedef struct {
    unsigned status; // 0 if there is none
    const char *message;
    unsigned retry_after;
} Refusal;

// Its carrier zeroes it, fills the first group, and calls `exchange_begin`.
struct Exchange {
    Link link; // in the intake
    Server *server;
    RouteId route;
    const InputFile *page_file; // for ROUTE_PAGE
    const char *peer;
    const Protocol *protocol;
    void *protocol_state;
    Tenant *tenant; // a reference, or NULL
    bool is_administrator;
    void (*finished)(Exchange *exchange);

    int64_t began;
    Refusal refusal;
    uint8_t *body;
    size_t body_size, body_capacity, held;
    Arena arena;
    Call *calls;
    size_t call_count, pending;
    bool is_batch, is_logged;
    RepeatKey repeat_key;
    bool may_repeat; // it has that key
    Blob *reply;
    size_t reply_size;
};

void exchange_begin(Exchange *exchange);
// The first refusal stands, and drops the body. `message` is not copied. Returns false.
bool exchange_refuse(Exchange *exchange, unsigned status, const char *message,
                     unsigned retry_after);
// Applies the tenant's limits before a body of this size, or of 0 if it is unknown, is read.
bool exchange_admit(Exchange *exchange, uint64_t size);
bool exchange_append(Exchange *exchange, const void *bytes, size_t size);
// Returns true if the reply can be made at once. Otherwise `finished` will be called.
bool exchange_start(Exchange *exchange);
// Fills `reply` and `reply_size`, logs the request, and lets go of all else.
Reply exchange_reply(Exchange *exchange);
void exchange_log(Exchange *exchange, unsigned status);
void exchange_end(Exchange *exchange);

// For protocols.
void exchange_make_calls(Exchange *exchange, size_t count);
void call_fail(Call *call, const ServiceError *error);
void reply_add(Exchange *exchange, Reply *reply, Bytes piece);
void reply_refusal_as_text(Exchange *exchange, Reply *reply);

// For the intake and the dispatcher.
void exchange_resume(Exchange *exchange);
// Sets the bytes that it counts against `--max-held`, or refuses it.
bool exchange_hold(Exchange *exchange, size_t size);
void dispatch_calls(Exchange *exchange);
// Answers from the replies that were just sent, if it can, with the body unread.
bool dispatch_repeat(Exchange *exchange);
void dispatch_keep_for_repeats(Exchange *exchange);
