// http.c: libcurl behind dlopen. Loading it takes longer than a whole local build.
#include "clients/cli/http.h"
#include "daemon/service.h"

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_REPLY_BYTES = 32 << 20, CONNECT_SECONDS = 10 };

#define CURL_FUNCTIONS(X)                                                                          \
    X(easy_init)                                                                                   \
    X(easy_setopt)                                                                                 \
    X(easy_perform)                                                                                \
    X(easy_getinfo) X(easy_strerror) X(easy_cleanup) X(slist_append) X(slist_free_all)

struct Http {
#define DECLARE(name) __typeof__(&curl_##name) name; // NOLINT(bugprone-macro-parentheses)
    CURL_FUNCTIONS(DECLARE)
    Arena *arena;
    CURL *handle;
    struct curl_slist *headers;
    char error[CURL_ERROR_SIZE];
};

static bool load_curl(Http *http) {
    // GnuTLS comes along for protocols that we never use. A libcurl that needs it starts it itself.
    setenv("GNUTLS_NO_IMPLICIT_INIT", "1", false);
    void *library = dlopen("libcurl.so.4", RTLD_LAZY);
    bool loaded = library != NULL;
#define LOAD(name) loaded = loaded && (*(void **)&http->name = dlsym(library, "curl_" #name));
    CURL_FUNCTIONS(LOAD)
    return loaded;
}

static size_t receive(char *bytes, size_t size, size_t count, void *context) {
    Text *body = context;
    if (body->size + size * count > MAX_REPLY_BYTES)
        return 0;
    text_append(body, bytes, size * count);
    return size * count;
}

static void set_headers(Http *http, const char *token) {
    http->headers = http->slist_append(NULL, "Content-Type: application/json");
    if (token)
        http->headers = http->slist_append(
            http->headers, text_format(http->arena, "Authorization: Bearer %s", token));
    http->easy_setopt(http->handle, CURLOPT_HTTPHEADER, http->headers);
    http->easy_setopt(http->handle, CURLOPT_USERAGENT, "nescd-client/" NESCD_VERSION);
}

// Sources and tokens for this machine do not go by way of a proxy.
static void bypass_proxy(Http *http) {
    const char *listed = getenv("no_proxy") ? getenv("no_proxy") : getenv("NO_PROXY");
    if (!listed || strcmp(listed, "*") != 0)
        http->easy_setopt(
            http->handle, CURLOPT_NOPROXY,
            text_format(http->arena, "localhost,127.0.0.0/8,::1,%s", listed ? listed : ""));
}

Http *http_open(Arena *arena, const HttpTarget *target, const char **failure) {
    Http *http = ARENA_NEW(arena, Http);
    http->arena = arena;
    if (!load_curl(http) || !(http->handle = http->easy_init())) {
        const char *reason = dlerror();
        *failure =
            text_format(arena, "libcurl is needed: %s", reason ? reason : "it did not start");
        return NULL;
    }
    CURL *handle = http->handle;
    http->easy_setopt(handle, CURLOPT_URL, target->url);
    http->easy_setopt(handle, CURLOPT_UNIX_SOCKET_PATH, target->unix_socket);
    http->easy_setopt(handle, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
    if (target->certificates)
        http->easy_setopt(handle, CURLOPT_CAINFO, target->certificates);
    http->easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    http->easy_setopt(handle, CURLOPT_TIMEOUT, (long)target->timeout_seconds);
    http->easy_setopt(handle, CURLOPT_ERRORBUFFER, http->error);
    http->easy_setopt(handle, CURLOPT_WRITEFUNCTION, receive);
    set_headers(http, target->token);
    bypass_proxy(http);
    return http;
}

static void describe_failure(Http *http, CURLcode code, HttpReply *reply) {
    const char *detail = *http->error ? http->error : http->easy_strerror(code);
    reply->was_cut = code == CURLE_GOT_NOTHING || code == CURLE_PARTIAL_FILE ||
                     code == CURLE_SEND_ERROR || code == CURLE_RECV_ERROR;
    if (reply->was_cut)
        reply->failure = text_format(http->arena, "the reply was cut off: %s", detail);
    else if (code == CURLE_WRITE_ERROR)
        reply->failure = "the reply is larger than 32 MiB";
    else if (code == CURLE_UNSUPPORTED_PROTOCOL || code == CURLE_WEIRD_SERVER_REPLY)
        reply->failure = "the reply is not HTTP";
    else if (code == CURLE_PEER_FAILED_VERIFICATION)
        reply->failure =
            text_format(http->arena, "%s\nTo trust a private certificate, pass --cacert.", detail);
    else
        reply->failure = text_format(http->arena, "%s", detail);
}

HttpReply http_post(Http *http, const Text *json) {
    Text body = {.arena = http->arena};
    http->easy_setopt(http->handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)json->size);
    http->easy_setopt(http->handle, CURLOPT_POSTFIELDS, json->data);
    http->easy_setopt(http->handle, CURLOPT_WRITEDATA, &body);
    CURLcode code = http->easy_perform(http->handle);
    HttpReply reply = {.body = {(const uint8_t *)text_string(&body), body.size}};
    curl_off_t wait = 0;
    http->easy_getinfo(http->handle, CURLINFO_RESPONSE_CODE, &reply.status);
    http->easy_getinfo(http->handle, CURLINFO_RETRY_AFTER, &wait);
    reply.retry_after = wait < 0 ? 0 : wait > INT32_MAX ? INT32_MAX : (uint32_t)wait;
    // A server that refuses may hang up before it has read the request. Its status still counts.
    if (code != CURLE_OK && reply.status < 400)
        describe_failure(http, code, &reply);
    return reply;
}

void http_close(Http *http) {
    if (!http)
        return;
    http->easy_cleanup(http->handle);
    http->slist_free_all(http->headers);
}
