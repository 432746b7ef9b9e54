// rpc.c: JSON-RPC 2.0. Replies are joined from ready text, and never pass through Jansson.
#include "compiler/base/plaintext.h"
#include "daemon/json_text.h"
#include "daemon/result.h"
#include "daemon/server/exchange.h"

#include <stdlib.h>
#include <string.h>

// A value of three bytes can take Jansson 240, so the size of a body does not bound its memory.
enum { MAX_BATCH = 256, MAX_VALUES = 1 << 18 };

static void fail_without_id(Call *call, int code, const char *message) {
    call->id = call->id ? call->id : allocated(strdup("null"));
    call_fail(call, &(ServiceError){.code = code, .message = message});
}

static const char *find_fault(const json_t *object, const json_t *params) {
    const char *version = json_string_value(json_object_get(object, "jsonrpc"));
    if (!json_is_object(object))
        return "a request must be an object";
    if (!version || strcmp(version, "2.0") != 0)
        return "jsonrpc must be \"2.0\"";
    if (!json_is_string(json_object_get(object, "method")))
        return "method must be a string";
    if (params && !json_is_object(params) && !json_is_array(params))
        return "params must be an object or an array";
    return NULL;
}

static void read_call(Arena *arena, const json_t *object, Call *call) {
    const json_t *id = json_object_get(object, "id"), *params = json_object_get(object, "params");
    const char *fault = find_fault(object, params);
    if (json_is_string(id) || json_is_number(id) || json_is_null(id))
        call->id = allocated(json_dumps(id, JSON_ENCODE_ANY));
    else if (id)
        fault = "id must be a string, a number or null";
    if (fault) {
        fail_without_id(call, ERROR_REQUEST, fault);
        return;
    }
    call->is_plain = json_object_size(object) == 4;
    ServiceError error;
    const Method *method = call->method =
        method_find(arena, json_string_value(json_object_get(object, "method")), &error);
    if (method && !method->run)
        call->request = ARENA_NEW(arena, BuildRequest);
    if (!method ||
        !(method->run
              ? method_read_params(arena, method, params, &call->argument, &error)
              : request_from_params(arena, params, method->check_only, call->request, &error)))
        call_fail(call, &error);
}

static void fail_whole(Exchange *exchange, int code, const char *message) {
    exchange_make_calls(exchange, 1);
    fail_without_id(exchange->calls, code, message);
}

static void read_body(Exchange *exchange) {
    Bytes body = exchange->body ? (Bytes){exchange->body, exchange->body_size} : string_bytes("");
    body = plaintext_decode(&exchange->arena, body);
    if (body.size > MAX_VALUES && json_text_count_values(body) > MAX_VALUES) {
        fail_whole(exchange, ERROR_PARAMS, "the request has more than 262,144 JSON values");
        return;
    }
    json_error_t problem;
    json_t *root = json_text_load(body, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, &problem);
    size_t count = json_is_array(root) ? json_array_size(root) : 1;
    if (!root) {
        bool has_nul = json_error_code(&problem) == json_error_null_character;
        fail_whole(exchange, ERROR_PARSE,
                   text_format(
                       &exchange->arena, "line %d, column %d: %s", problem.line, problem.column,
                       has_nul ? "a string holds \\u0000; send the file as base64" : problem.text));
    } else if (count == 0) {
        fail_whole(exchange, ERROR_REQUEST, "the batch is empty");
    } else if (count > MAX_BATCH) {
        fail_whole(exchange, ERROR_PARAMS, "a batch takes at most 256 calls");
    } else {
        exchange->is_batch = json_is_array(root);
        exchange_make_calls(exchange, count);
        for (size_t i = 0; i < count; i++)
            read_call(&exchange->arena, exchange->is_batch ? json_array_get(root, i) : root,
                      &exchange->calls[i]);
    }
    json_decref(root);
}

static void add_text(Exchange *exchange, Reply *reply, const char *text) {
    reply_add(exchange, reply, string_bytes(text));
}

static void add_body(Exchange *exchange, Reply *reply, Body body) {
    reply_add(exchange, reply, body.json);
    if (!body.rom_size)
        return;
    add_text(exchange, reply, RESULT_ROM_START);
    for (Run run; body_take_run(&body, &run);) {
        Text encoded = {.arena = &exchange->arena};
        text_add_base64(&encoded, run.piece);
        for (unsigned i = 0; i < run.count; i++)
            reply_add(exchange, reply, text_bytes(&encoded));
    }
    add_text(exchange, reply, "\"");
}

static void write_call(Exchange *exchange, Reply *reply, const Call *call) {
    Text end = {.arena = &exchange->arena};
    add_text(exchange, reply, REPLY_START);
    add_text(exchange, reply, call->id);
    if (call->error.code) {
        text_printf(&end, ",\"error\":{\"code\":%d,\"message\":", call->error.code);
        text_add_json(&end, call->error.message);
        if (call->error.data)
            text_printf(&end, ",\"data\":%s", call->error.data);
        text_add(&end, "}");
    } else if (call->method->run) {
        text_add(&end, ",\"result\":");
        text_append(&end, call->answer->data, call->answer->size);
    } else {
        add_text(exchange, reply, ",\"result\":");
        add_body(exchange, reply, body_open(call->answer));
        result_write_end(&end, call->outcome == BUILD_COMPILED ? call->counts : NULL);
    }
    text_add(&end, "}");
    add_text(exchange, reply, end.data);
}

static void write_reply(Exchange *exchange, Reply *reply) {
    for (const Call *call = exchange->calls; call < exchange->calls + exchange->call_count;
         call++) {
        if (!call->id)
            continue;
        if (exchange->is_batch)
            add_text(exchange, reply, reply->pieces.count ? "," : "[");
        write_call(exchange, reply, call);
    }
    if (reply->pieces.count == 0) {
        reply->status = 204;
        return;
    }
    add_text(exchange, reply, exchange->is_batch ? "]\n" : "\n");
    reply->content_type = JSON_TYPE;
}

static void write_refusal(Exchange *exchange, Reply *reply) {
    const Refusal *refusal = &exchange->refusal;
    ServiceError error = {.code = refusal->status == 413 ? ERROR_PARAMS : ERROR_REFUSED,
                          .message = refusal->message};
    write_call(exchange, reply, &(Call){.id = "null", .error = error});
    add_text(exchange, reply, "\n");
    reply->content_type = JSON_TYPE;
}

const Protocol rpc_protocol = {read_body, write_reply, write_refusal};
