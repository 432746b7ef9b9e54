// remote.c: writes requests, waits out a busy server, and uploads the files that it lacks.
#include "clients/cli/remote.h"
#include "clients/cli/invocation.h"
#include "clients/cli/terminal.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    INLINE_BYTES = 512,           // a smaller file is not worth the risk of a second round trip
    NEW_INLINE_BYTES = 256 << 10, // a larger one is worth it, since it may only have been touched
    DEFAULT_TIMEOUT_SECONDS = 40,
    FIRST_PAUSE_MS = 100,
    LONGEST_PAUSE_MS = 4000,
    BLIND_RETRIES = 3, // of a failure that does not ask to be tried again
    UPLOAD_ROUNDS = 3,
};

static bool has_prefix(const char *text, const char *prefix) {
    return strncasecmp(text, prefix, strlen(prefix)) == 0;
}

// A value pasted into a CI secret often ends with a line break.
static const char *trimmed(Arena *arena, const char *text) {
    if (!text)
        return NULL;
    text += strspn(text, " \t\r\n");
    size_t size = strlen(text);
    while (size && isspace((unsigned char)text[size - 1]))
        size--;
    return size ? arena_string(arena, text, size) : NULL;
}

static Status parse_address(Remote *remote) {
    const char *address = remote->address;
    if (has_prefix(address, "unix:")) {
        remote->target.unix_socket = address + (has_prefix(address, "unix:///") ? 7 : 5);
        remote->target.url = "http://localhost/rpc";
        return STATUS_DONE;
    }
    const char *separator = strstr(address, "://"), *host = separator ? separator + 3 : address;
    if (memchr(host, '@', strcspn(host, "/")))
        return command_fail(STATUS_USAGE, "the server's address holds a user name or password\n"
                                          "Put the token in $NESCD_TOKEN instead.");
    if ((separator && !has_prefix(address, "http://") && !has_prefix(address, "https://")) ||
        !*host || *host == '/' || strpbrk(host, "?# "))
        return command_fail(STATUS_USAGE,
                            "'%s' is no server address\nWrite http://HOST:PORT, "
                            "https://HOST or unix:PATH.",
                            address);
    int size = (int)strlen(address);
    while (address[size - 1] == '/')
        size--;
    const char *base =
        text_format(remote->arena, "%s%.*s", separator ? "" : "http://", size, address);
    bool names_route = strchr(host, '/') && text_ends_with(base, "/rpc");
    remote->target.url = names_route ? base : text_format(remote->arena, "%s/rpc", base);
    return STATUS_DONE;
}

Status remote_open(Invocation *invocation, Remote *remote) {
    Arena *arena = invocation->arena;
    *remote = (Remote){
        .arena = arena,
        .address = trimmed(arena, command_setting(invocation, "server", "NESCD_SERVER")),
        .target.token = trimmed(arena, getenv("NESCD_TOKEN")),
        .target.certificates = command_setting(invocation, "cacert", "SSL_CERT_FILE"),
        .target.timeout_seconds = DEFAULT_TIMEOUT_SECONDS,
    };
    if (!command_number(invocation, "server-timeout", 1, 86400, &remote->target.timeout_seconds))
        return STATUS_USAGE;
    if (!remote->address)
        return STATUS_DONE;
    for (const char *at = remote->target.token; at && *at; at++)
        if ((unsigned char)*at <= ' ' || *at == 0x7F)
            return command_fail(STATUS_USAGE, "$NESCD_TOKEN holds a space or a control character\n"
                                              "Give the token alone, without the tenant's name.");
    return parse_address(remote);
}

void remote_close(Remote *remote) {
    http_close(remote->http);
    remote->http = NULL;
}

static bool fail(Remote *remote, bool is_unreachable, const char *reason) {
    remote->is_unreachable = is_unreachable;
    remote->failure = text_format(remote->arena, "%s: %s", remote->address, reason);
    return false;
}

static bool fail_with_error(Remote *remote, int code, const char *message) {
    remote->code = code;
    return fail(remote, false, text_format(remote->arena, "%.500s (error %d)", message, code));
}

static bool fail_with_nonsense(Remote *remote, Bytes body) {
    const char *text = (const char *)body.data;
    text += strspn(text, " \t\r\n");
    const char *what = *text == '<' ? "it is a web page"
                       : body.size  ? "it is incomplete or damaged"
                                    : "it is empty";
    return fail(remote, true,
                text_format(remote->arena,
                            "the reply is not nescd's: %s\n"
                            "Is that the server's address?",
                            what));
}

static bool is_gateway_failure(long status) {
    return status >= 502 && status <= 504;
}

static const char *explain_status(const Remote *remote, long status) {
    if (status >= 300 && status < 400)
        return "it redirects, and the client follows no redirect\nName the final address.";
    switch (status) {
    case 401:
        return remote->target.token ? "it does not accept the token in $NESCD_TOKEN"
                                    : "it needs a token\nSet $NESCD_TOKEN.";
    case 403: return "it refuses the request";
    case 404:
    case 405: return "there is no nescd at this address";
    case 413: return "the request is larger than it accepts";
    case 429: return "it stayed too busy\nTry again later, or wait longer with --server-timeout.";
    default: return is_gateway_failure(status) ? "it is unavailable" : "it failed";
    }
}

static bool fail_with_status(Remote *remote, const HttpReply *reply) {
    Text reason = {.arena = remote->arena};
    text_printf(&reason, "HTTP %ld: %s", reply->status, explain_status(remote, reply->status));
    json_t *body = json_loadb((const char *)reply->body.data, reply->body.size, 0, NULL);
    const char *message;
    if (json_unpack(body, "{s:{s:s}}", "error", "message", &message) == 0)
        text_printf(&reason, "\nIt says: %.500s", message);
    json_decref(body);
    return fail(remote, is_gateway_failure(reply->status), reason.data);
}

static uint64_t now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

// Never less than the server asks. The jitter keeps a farm's clients from returning together.
static uint64_t pause_ms(const HttpReply *reply, unsigned attempt) {
    uint64_t pause = attempt < 6 ? (uint64_t)FIRST_PAUSE_MS << attempt : LONGEST_PAUSE_MS;
    uint64_t asked = (uint64_t)reply->retry_after * 1000;
    return (asked > pause ? asked : pause) + arc4random_uniform((uint32_t)pause);
}

static bool is_worth_retrying(const HttpReply *reply, unsigned attempt) {
    if (reply->status == 429 || (reply->status == 503 && reply->retry_after))
        return true;
    return attempt < BLIND_RETRIES && (reply->was_cut || is_gateway_failure(reply->status));
}

// Every method may safely run twice.
static bool post(Remote *remote, const Text *request, Bytes *body) {
    const char *failure;
    if (!remote->http && !(remote->http = http_open(remote->arena, &remote->target, &failure)))
        return fail(remote, true, failure);
    uint64_t deadline = now_ms() + (uint64_t)remote->target.timeout_seconds * 1000;
    HttpReply reply = http_post(remote->http, request);
    for (unsigned attempt = 0; is_worth_retrying(&reply, attempt); attempt++) {
        uint64_t pause = pause_ms(&reply, attempt);
        if (now_ms() + pause > deadline)
            break;
        if (pause >= 1000)
            terminal_note("the server is busy; trying again in %.1f s", (double)pause / 1000);
        nanosleep(&(struct timespec){(time_t)(pause / 1000), (long)(pause % 1000) * 1000000}, NULL);
        reply = http_post(remote->http, request);
    }
    *body = reply.body;
    if (reply.failure)
        return fail(remote, true, reply.failure);
    return reply.status == 200 || fail_with_status(remote, &reply);
}

static Text start_request(Arena *arena, const char *method) {
    Text request = {.arena = arena};
    text_add(&request, "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":");
    text_add_json(&request, method);
    return request;
}

json_t *remote_call(Remote *remote, const char *method, const char *params) {
    Text request = start_request(remote->arena, method);
    text_printf(&request, "%s%s}", params ? ",\"params\":" : "", params ? params : "");
    Bytes body;
    if (!post(remote, &request, &body))
        return NULL;
    json_t *reply = json_loadb((const char *)body.data, body.size, 0, NULL);
    json_t *result = json_incref(json_object_get(reply, "result"));
    const char *message;
    int code;
    if (!result &&
        !json_unpack(reply, "{s:{s:i,s:s}}", "error", "code", &code, "message", &message))
        fail_with_error(remote, code, message);
    else if (!result)
        fail_with_nonsense(remote, body);
    json_decref(reply);
    return result;
}

typedef struct {
    HexDigest digest;
    bool is_inline;
} Upload;

static Text write_build(Arena *arena, const CompileRequest *request, const Upload *uploads,
                        const char *pinned) {
    Text text = start_request(arena, request->options.check_only ? "check" : "build");
    text_add(&text, ",\"params\":{\"entry\":");
    text_add_json(&text, request->entry);
    if (pinned) {
        text_add(&text, ",\"compiler\":");
        text_add_json(&text, pinned);
    }
    text_printf(&text, ",\"options\":%s,\"files\":{", options_to_json(arena, &request->options));
    for (size_t i = 0; i < request->file_count; i++) {
        text_add(&text, i ? "," : "");
        text_add_json(&text, request->files[i].name);
        text_add(&text, uploads[i].is_inline ? ":{\"base64\":\"" : ":{\"sha256\":\"");
        if (uploads[i].is_inline)
            text_add_base64(&text, request->files[i].content);
        else
            text_add(&text, uploads[i].digest.text);
        text_add(&text, "\"}");
    }
    text_add(&text, "}}}");
    return text;
}

// The server can only choose among the files that the request names. Returns whether it did.
static bool mark_missing(Upload *uploads, size_t count, const char *data, bool all) {
    bool any = false;
    for (size_t i = 0; i < count; i++) {
        if (!uploads[i].is_inline && (all || (data && strstr(data, uploads[i].digest.text))))
            any = uploads[i].is_inline = true;
    }
    return any;
}

bool remote_build(Remote *remote, const CompileRequest *request, const bool *is_new,
                  const char *pinned, BuildResult *result) {
    Upload *uploads = ARENA_ARRAY(remote->arena, Upload, request->file_count);
    for (size_t i = 0; i < request->file_count; i++) {
        Digest digest = digest_of(request->files[i].content);
        size_t worth_sending = is_new[i] ? NEW_INLINE_BYTES : INLINE_BYTES;
        uploads[i] = (Upload){digest_hex(&digest), request->files[i].content.size < worth_sending};
    }
    for (unsigned round = 1;; round++) {
        Text text = write_build(remote->arena, request, uploads, pinned);
        Bytes body;
        ServiceError error;
        if (!post(remote, &text, &body))
            return false;
        if (result_from_reply(remote->arena, body, request->is_brief, result, &error))
            break;
        if (error.code == ERROR_PARSE)
            return fail_with_nonsense(remote, body);
        // Each round may reach another replica, so the last one sends everything.
        if (error.code != ERROR_MISSING_FILES ||
            !mark_missing(uploads, request->file_count, error.data, round + 1 == UPLOAD_ROUNDS))
            return fail_with_error(remote, error.code, error.message);
    }
    const CompileResult *compiled = &result->compiled;
    if (compiled->ok && !request->options.check_only && !compiled->rom.size)
        return fail(remote, true, "the reply holds no ROM");
    if (pinned && !(result->compiler && has_prefix(result->compiler, pinned)))
        return fail(remote, false, "it built with another compiler than --compiler names");
    return true;
}
