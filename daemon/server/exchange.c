// exchange.c: the limits on bytes, the reply and the log line.
#include "daemon/server/exchange.h"
#include "daemon/server/connections.h"
#include "daemon/server/intake.h"
#include "daemon/server/log.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { SMALL_BODY = 4 << 10 }; // worth reading even if its builds could not be queued

static const char too_large[] = "the request is larger than this server's --max-body";

void exchange_begin(Exchange *exchange) {
    exchange->began = clock_now();
    exchange->server->open_exchanges++;
}

static void set_held(Exchange *exchange, size_t size) {
    exchange->server->held += size - exchange->held;
    if (exchange->tenant)
        exchange->tenant->held += size - exchange->held;
    exchange->held = size;
}

static void drop_body(Exchange *exchange) {
    free(exchange->body);
    exchange->body = NULL;
    exchange->body_capacity = 0;
}

bool exchange_refuse(Exchange *exchange, unsigned status, const char *message,
                     unsigned retry_after) {
    if (!exchange->refusal.status)
        exchange->refusal = (Refusal){status, message, retry_after};
    drop_body(exchange);
    set_held(exchange, 0);
    return false;
}

bool exchange_hold(Exchange *exchange, size_t size) {
    Server *server = exchange->server;
    while (size > exchange->held &&
           server->held - exchange->held + size > server->settings.max_held)
        if (!server->connections ||
            !connections_shed(server->connections, exchange->tenant->held - exchange->held + size))
            return exchange_refuse(exchange, 503, "the server holds too many bytes; try again", 1);
    set_held(exchange, size);
    return true;
}

static bool reserve(Exchange *exchange, uint64_t size) {
    if (size > exchange->server->settings.max_body)
        return exchange_refuse(exchange, 413, too_large, 0);
    return size <= exchange->held || exchange_hold(exchange, size);
}

bool exchange_admit(Exchange *exchange, uint64_t size) {
    const Settings *settings = &exchange->server->settings;
    Tenant *tenant = exchange->tenant;
    tenant->activity.requests++;
    unsigned wait = settings->rate > 0 ? tenant_spend(tenant, settings->rate) : 0;
    if (wait)
        return exchange_refuse(exchange, 429, "too many requests; slow down", wait);
    if (!tenant->held && !tenant->activity.running && !tenant->activity.waiting)
        tenants_note_guest(&exchange->server->tenants, tenant, exchange->began);
    if (size > SMALL_BODY && size <= settings->max_body &&
        tenant->activity.waiting >= settings->max_waiting)
        return exchange_refuse(exchange, 429, "too many of your builds are waiting", 1);
    return reserve(exchange, size);
}

bool exchange_append(Exchange *exchange, const void *bytes, size_t size) {
    size_t used = exchange->body_size;
    exchange->body_size += size;
    if (exchange->refusal.status || !reserve(exchange, exchange->body_size))
        return false;
    if (exchange->body_size > exchange->body_capacity) {
        // Pages that are never written cost nothing, so room is cheaper than copying.
        exchange->body_capacity = exchange->held + (exchange->body ? exchange->held : 0);
        exchange->body = allocated(realloc(exchange->body, exchange->body_capacity));
    }
    if (size)
        memcpy(exchange->body + used, bytes, size);
    return true;
}

static void free_calls(Exchange *exchange) {
    for (Call *call = exchange->calls; exchange->call_count; exchange->call_count--, call++) {
        free(call->id);
        blob_release(call->job);
        blob_release(call->answer);
        free((char *)call->error.message);
        free((char *)call->error.data);
    }
    free(exchange->calls);
    exchange->calls = NULL;
    arena_free(&exchange->arena);
}

// Returns whether the reply can be made. An exchange that must wait keeps as little as it can.
static bool advance(Exchange *exchange) {
    if (!exchange->refusal.status) {
        if (!exchange->calls && !dispatch_repeat(exchange))
            exchange->protocol->read(exchange);
        drop_body(exchange);
        if (!exchange->reply)
            dispatch_calls(exchange);
    }
    if (exchange->refusal.retry_after) {
        free_calls(exchange);
        intake_delay_refusal(exchange->server->intake, exchange);
        return false;
    }
    if (exchange->pending)
        arena_free(&exchange->arena);
    return exchange->pending == 0;
}

bool exchange_start(Exchange *exchange) {
    return (exchange->refusal.status || !intake_defers(exchange->server->intake, exchange)) &&
           advance(exchange);
}

void exchange_resume(Exchange *exchange) {
    if (advance(exchange))
        exchange->finished(exchange);
}

void exchange_make_calls(Exchange *exchange, size_t count) {
    exchange->calls = allocated(calloc(count, sizeof(Call)));
    exchange->call_count = count;
    for (size_t i = 0; i < count; i++)
        exchange->calls[i].exchange = exchange;
}

void call_fail(Call *call, const ServiceError *error) {
    call->outcome = BUILD_FAULTED;
    call->error = (ServiceError){.code = error->code,
                                 .message = allocated(strdup(error->message)),
                                 .data = error->data ? allocated(strdup(error->data)) : NULL};
}

void reply_add(Exchange *exchange, Reply *reply, Bytes piece) {
    VECTOR_PUSH(&exchange->arena, reply->pieces, piece);
}

void reply_refusal_as_text(Exchange *exchange, Reply *reply) {
    reply->content_type = "text/plain; charset=utf-8";
    reply_add(exchange, reply, string_bytes(exchange->refusal.message));
    reply_add(exchange, reply, string_bytes("\n"));
}

static size_t total_size(const Reply *reply) {
    size_t size = 0;
    for (uint32_t i = 0; i < reply->pieces.count; i++)
        size += reply->pieces.items[i].size;
    return size;
}

// libmicrohttpd sends one buffer together with the headers, but several pieces after them. The
// copy costs far less than that second packet.
static Blob *join_pieces(const Reply *reply) {
    Blob *joined = blob_new(NULL, total_size(reply));
    uint8_t *at = joined->data;
    for (uint32_t i = 0; i < reply->pieces.count; i++)
        at = mempcpy(at, reply->pieces.items[i].data, reply->pieces.items[i].size);
    return joined;
}

Reply exchange_reply(Exchange *exchange) {
    Reply reply = {.status = 200, .content_type = JSON_TYPE};
    if (!exchange->reply && !exchange->refusal.status) {
        reply.content_type = NULL;
        exchange->protocol->write(exchange, &reply);
    }
    // A client that does not read its reply keeps it in memory, just as one that stalls a body.
    size_t size = exchange->reply ? exchange->reply->size : total_size(&reply);
    if (exchange->call_count && size > SMALL_BODY)
        exchange_hold(exchange, size);
    else
        set_held(exchange, 0);
    if (exchange->refusal.status) {
        reply = (Reply){.status = exchange->refusal.status};
        exchange->protocol->write_refusal(exchange, &reply);
    }
    if (!exchange->reply || exchange->refusal.status) {
        blob_release(exchange->reply);
        exchange->reply = join_pieces(&reply);
        dispatch_keep_for_repeats(exchange);
    }
    exchange->reply_size = exchange->reply->size;
    exchange_log(exchange, reply.status);
    free_calls(exchange);
    return (Reply){.status = reply.status, .content_type = reply.content_type};
}

static const char *describe_calls(Exchange *exchange) {
    const Call *call = exchange->calls;
    if (!exchange->call_count || exchange->refusal.status)
        return "";
    if (exchange->is_batch)
        return text_format(&exchange->arena, " calls=%zu", exchange->call_count);
    Text text = {.arena = &exchange->arena};
    if (call->method) {
        text_add(&text, " method=");
        text_add(&text, call->method->name);
    }
    if (call->error.code) {
        text_printf(&text, " error=%d", call->error.code);
    } else if (call->method && !call->method->run) {
        text_add(&text, " outcome=");
        text_add(&text, build_outcome_names[call->outcome]);
    }
    return text_string(&text);
}

// Nothing that a client wrote is in the line: names come from our tables and the tokens file.
void exchange_log(Exchange *exchange, unsigned status) {
    if (exchange->is_logged)
        return;
    exchange->is_logged = true;
    int64_t duration = clock_now() - exchange->began;
    metrics_count_request(&exchange->server->metrics, exchange->route, status, duration);
    log_request("status=%u route=%s%s peer=%s tenant=%s in=%zu out=%zu us=%" PRId64, status,
                route_names[exchange->route], describe_calls(exchange), exchange->peer,
                exchange->tenant ? exchange->tenant->name : "-", exchange->body_size,
                exchange->reply_size, duration);
}

void exchange_end(Exchange *exchange) {
    drop_body(exchange);
    free_calls(exchange);
    blob_release(exchange->reply);
    set_held(exchange, 0);
    tenants_release(&exchange->server->tenants, exchange->tenant);
    exchange->server->open_exchanges--;
}
