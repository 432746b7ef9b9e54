// http.c: libmicrohttpd runs inside our loop, and a request that needs a worker is suspended.
//
// It calls `on_request` once with the headers, once for each piece of the body, and once at the
// end. A reply is possible only at the first and the last of these.
#include "daemon/server/http.h"
#include "daemon/server/access.h"
#include "daemon/server/connections.h"
#include "daemon/server/form.h"
#include "daemon/server/log.h"
#include "daemon/server/page.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum {
    SHORT_BODY = 64 << 10,        // read even if refused for now, so that the connection can stay
    CONNECTION_MEMORY = 16 << 10, // bounds the headers, and is cleared after each request
    SPARE_CONNECTIONS = 32,       // for newcomers, while those that they displace are closed
    OTHER_DESCRIPTORS = 128,      // besides connections and workers
    MAX_BACKLOG_ROUNDS = 1000,    // each accepts about ten
};

struct HttpServer {
    Server *server;
    Listener *listener;
    struct MHD_Daemon *daemon;
    Watch watch;
    char *certificate, *key;
    uint64_t accepted;
};

typedef struct {
    const char *method, *allow;
    const Protocol *protocol;
    bool is_public;
} Route;

static void write_health(Exchange *exchange, Reply *reply) {
    reply->content_type = "text/plain; charset=utf-8";
    reply_add(exchange, reply, string_bytes("ok\n"));
}

static void write_metrics(Exchange *exchange, Reply *reply) {
    Text text = {.arena = &exchange->arena};
    metrics_write(&text, exchange->server);
    reply->content_type = "text/plain; version=0.0.4; charset=utf-8";
    reply_add(exchange, reply, string_bytes(text.data));
}

// `make_response` supplies the file, without a copy.
static void write_page(Exchange *exchange, Reply *reply) {
    (void)exchange, (void)reply;
}

static const Protocol page_protocol = {NULL, write_page, reply_refusal_as_text};
static const Protocol health_protocol = {NULL, write_health, reply_refusal_as_text};
static const Protocol metrics_protocol = {NULL, write_metrics, reply_refusal_as_text};

static const Route routes[ROUTE_COUNT] = {
    [ROUTE_RPC] = {"POST", "POST", &rpc_protocol, false},
    [ROUTE_BUILD] = {"POST", "POST", &form_protocol, false},
    [ROUTE_HEALTH] = {"GET", "GET, HEAD", &health_protocol, true},
    [ROUTE_METRICS] = {"GET", "GET, HEAD", &metrics_protocol, false},
    [ROUTE_PAGE] = {"GET", "GET, HEAD", &page_protocol, true},
    [ROUTE_OTHER] = {NULL, NULL, &health_protocol, false},
};

static RouteId find_route(const char *url) {
    for (RouteId id = 0; id < ROUTE_COUNT; id++)
        if (routes[id].method && strcmp(route_names[id], url) == 0)
            return id;
    return page_find(url) ? ROUTE_PAGE : ROUTE_OTHER;
}

static Connection *connection_of(struct MHD_Connection *handle) {
    return MHD_get_connection_info(handle, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

static void add_headers(struct MHD_Response *response, const Exchange *exchange,
                        const Reply *reply) {
    if (reply->content_type)
        MHD_add_response_header(response, "Content-Type", reply->content_type);
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    if (exchange->server->is_draining)
        MHD_add_response_header(response, "Connection", "close");
    if (reply->status == MHD_HTTP_UNAUTHORIZED)
        MHD_add_response_header(response, "WWW-Authenticate", "Bearer");
    if (reply->status == MHD_HTTP_METHOD_NOT_ALLOWED)
        MHD_add_response_header(response, "Allow", routes[exchange->route].allow);
    if (exchange->refusal.retry_after) {
        char seconds[16];
        snprintf(seconds, sizeof seconds, "%u", exchange->refusal.retry_after);
        MHD_add_response_header(response, "Retry-After", seconds);
    }
}

static void release_body(void *body) {
    blob_release(body);
}

static struct MHD_Response *make_response(Exchange *exchange) {
    if (exchange->page_file && !exchange->refusal.status)
        return page_response(exchange->page_file);
    Blob *body = exchange->reply;
    exchange->reply = NULL;
    return MHD_create_response_from_buffer_with_free_callback_cls(body->size, body->data,
                                                                  release_body, body);
}

static enum MHD_Result send_reply(HttpServer *http, Connection *connection) {
    Exchange *exchange = &connection->exchange;
    // So that making room for the reply does not shed this very exchange.
    connection_enter(http->server->connections, connection, PHASE_WORKING);
    Reply reply = exchange_reply(exchange);
    struct MHD_Response *response = allocated(make_response(exchange));
    add_headers(response, exchange, &reply);
    enum MHD_Result result = MHD_queue_response(connection->handle, reply.status, response);
    MHD_destroy_response(response);
    connection_enter(http->server->connections, connection, PHASE_REPLY);
    return result;
}

static void on_finished(Exchange *exchange) {
    Connection *connection = (Connection *)((char *)exchange - offsetof(Connection, exchange));
    MHD_resume_connection(connection->handle);
    // Without a thread of its own, libmicrohttpd does not wake for this.
    connection->watch->deadline = clock_now();
}

static enum MHD_Result on_header(void *headers, enum MHD_ValueKind kind, const char *name,
                                 const char *value) {
    (void)kind;
    headers_add(headers, name, value ? value : "");
    return MHD_YES;
}

static bool admit(HttpServer *http, Connection *connection, const char *method,
                  const Headers *headers, uint64_t size) {
    Exchange *exchange = &connection->exchange;
    const Route *route = &routes[exchange->route];
    if (headers->is_ambiguous)
        return exchange_refuse(exchange, 400, "headers are repeated, or disagree on the body", 0);
    if (!access_check_site(exchange, http->listener, headers) ||
        (!route->is_public && !access_identify(exchange, http->listener, headers)))
        return false;
    if (!route->method)
        return exchange_refuse(exchange, 404,
                               "the routes are /, /rpc, /build, /health and /metrics", 0);
    if (strcmp(strcmp(method, "HEAD") == 0 ? "GET" : method, route->method) != 0)
        return exchange_refuse(exchange, 405, "this route takes another HTTP method", 0);
    if (http->server->is_draining)
        return exchange_refuse(exchange, 503, "the server is stopping", 1);
    if (exchange->route == ROUTE_METRICS && http->server->settings.tokens &&
        !exchange->is_administrator)
        return exchange_refuse(exchange, 403, "the metrics need an administrator's token", 0);
    if (!route->protocol->read)
        return (size == 0 && !headers->values[HEADER_TRANSFER_ENCODING]) ||
               exchange_refuse(exchange, 400, "this route takes no body", 0);
    return exchange_admit(exchange, size) &&
           (exchange->route != ROUTE_BUILD || form_begin(exchange, connection->handle));
}

static enum MHD_Result on_headers(HttpServer *http, Connection *connection, const char *url,
                                  const char *method) {
    Exchange *exchange = &connection->exchange;
    RouteId route = find_route(url);
    *exchange = (Exchange){.server = http->server,
                           .route = route,
                           .page_file = route == ROUTE_PAGE ? page_find(url) : NULL,
                           .peer = connection->peer,
                           .protocol = routes[route].protocol,
                           .finished = on_finished};
    exchange_begin(exchange);
    connection->has_exchange = true;
    connection_enter(http->server->connections, connection, PHASE_BODY);
    Headers headers = {0};
    MHD_get_connection_values(connection->handle, MHD_HEADER_KIND, on_header, &headers);
    const char *length = headers.values[HEADER_CONTENT_LENGTH];
    uint64_t size = length ? strtoull(length, NULL, 10) : 0;
    if (admit(http, connection, method, &headers, size))
        return MHD_YES;
    bool is_plain = !headers.is_ambiguous && !headers.values[HEADER_TRANSFER_ENCODING] &&
                    !headers.values[HEADER_EXPECT];
    if (is_plain && size <= (exchange->refusal.retry_after ? SHORT_BODY : 0))
        return MHD_YES;
    connections_linger(http->server->connections, connection);
    return send_reply(http, connection);
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *handle, const char *url,
                                  const char *method, const char *version, const char *data,
                                  size_t *size, void **state) {
    (void)version;
    HttpServer *http = context;
    Connection *connection = *state = connection_of(handle);
    Exchange *exchange = &connection->exchange;
    if (connection->phase == PHASE_DROPPED)
        return MHD_NO;
    if (!connection->has_exchange)
        return on_headers(http, connection, url, method);
    if (*size) {
        exchange_append(exchange, data, *size);
        *size = 0;
        // A chunked body can be refused only at its end, and need never have one.
        if (exchange->body_size <= 2 * http->server->settings.max_body + SHORT_BODY)
            return MHD_YES;
        exchange_log(exchange, exchange->refusal.status);
        return MHD_NO;
    }
    if (connection->phase == PHASE_BODY && exchange->protocol->read) {
        connection_enter(http->server->connections, connection, PHASE_WORKING);
        if (!exchange_start(exchange)) {
            MHD_suspend_connection(handle);
            return MHD_YES;
        }
    }
    return send_reply(http, connection);
}

static void *on_request_line(void *context, const char *uri, struct MHD_Connection *handle) {
    (void)uri;
    HttpServer *http = context;
    connection_enter(http->server->connections, connection_of(handle), PHASE_HEADERS);
    return NULL;
}

static void on_completed(void *context, struct MHD_Connection *handle, void **state,
                         enum MHD_RequestTerminationCode reason) {
    (void)state, (void)reason;
    HttpServer *http = context;
    Connection *connection = connection_of(handle);
    if (!connection->has_exchange)
        return;
    exchange_log(&connection->exchange, 499);
    if (connection->exchange.route == ROUTE_BUILD)
        form_end(&connection->exchange);
    exchange_end(&connection->exchange);
    connection->has_exchange = false;
    connection_enter(http->server->connections, connection, PHASE_IDLE);
}

static void on_connection(void *context, struct MHD_Connection *handle, void **state,
                          enum MHD_ConnectionNotificationCode code) {
    HttpServer *http = context;
    if (code == MHD_CONNECTION_NOTIFY_CLOSED) {
        on_completed(http, handle, NULL, MHD_REQUEST_TERMINATED_WITH_ERROR);
        connections_remove(http->server->connections, *state);
        return;
    }
    int socket = MHD_get_connection_info(handle, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    Connection *connection = *state = connections_add(http->server->connections, socket);
    connection->handle = handle;
    connection->watch = &http->watch;
    http->accepted++;
    if (http->listener->is_unix)
        memcpy(connection->peer, "local", sizeof "local");
    else
        address_to_text(
            MHD_get_connection_info(handle, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr,
            connection->peer);
}

static void run(void *context, short events) {
    (void)events;
    HttpServer *http = context;
    MHD_UNSIGNED_LONG_LONG wait;
    MHD_run(http->daemon);
    // It has no timeouts of its own, so any deadline is for work that it has left.
    http->watch.deadline = MHD_get_timeout(http->daemon, &wait) == MHD_YES ? clock_now() : 0;
}

static bool read_pem(const char *path, char **text) {
    FILE *file = fopen(path, "re");
    errno = file ? 0 : errno;
    bool is_read = file && getdelim(text, &(size_t){0}, '\0', file) > 0;
    if (!is_read)
        log_refusal("%s: %s", path, errno ? strerror(errno) : "it is empty");
    if (file)
        fclose(file);
    return is_read;
}

static unsigned connection_limit(const Settings *settings) {
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    rlim_t others = OTHER_DESCRIPTORS + SPARE_CONNECTIONS + settings->workers;
    if (files.rlim_max >= settings->max_connections + others)
        return (unsigned)settings->max_connections;
    unsigned limit = files.rlim_max > others ? (unsigned)(files.rlim_max - others) : 1;
    log_event("the limit on open files allows only %u connections", limit);
    return limit;
}

static struct MHD_Daemon *start(HttpServer *http, unsigned limit) {
    struct MHD_OptionItem tls[] = {
        {MHD_OPTION_HTTPS_MEM_CERT, 0, http->certificate},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, http->key},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"},
        {MHD_OPTION_END, 0, NULL}};
    return MHD_start_daemon(
        MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME | (http->key ? MHD_USE_TLS : 0), 0, NULL, NULL,
        on_request, http, MHD_OPTION_LISTEN_SOCKET, http->listener->socket,
        MHD_OPTION_CONNECTION_LIMIT, limit + SPARE_CONNECTIONS, MHD_OPTION_NOTIFY_CONNECTION,
        on_connection, http, MHD_OPTION_NOTIFY_COMPLETED, on_completed, http,
        MHD_OPTION_URI_LOG_CALLBACK, on_request_line, http, MHD_OPTION_SIGPIPE_HANDLED_BY_APP, 1,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_MEMORY, MHD_OPTION_ARRAY,
        http->key ? tls : &tls[COUNT_OF(tls) - 1], MHD_OPTION_END);
}

HttpServer *http_server_open(Server *server, Listener *listener) {
    const Settings *settings = &server->settings;
    HttpServer *http = HEAP_NEW(HttpServer);
    *http = (HttpServer){.server = server, .listener = listener};
    unsigned limit = connection_limit(settings);
    server->connections = connections_open(server, limit);
    if (!settings->tls_cert || (read_pem(settings->tls_cert, &http->certificate) &&
                                read_pem(settings->tls_key, &http->key))) {
        http->daemon = start(http, limit);
        if (!http->daemon)
            log_refusal("%s", http->key
                                  ? "the certificate and key must be PEM, unencrypted, and a pair"
                                  : "libmicrohttpd cannot start");
    }
    if (!http->daemon) {
        http_server_close(http);
        return NULL;
    }
    http->watch =
        (Watch){.descriptor = MHD_get_daemon_info(http->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd,
                .events = POLLIN,
                .deadline = clock_now(),
                .ready = run,
                .context = http};
    loop_add(&server->loop, &http->watch);
    return http;
}

void http_server_stop_listening(HttpServer *http) {
    for (int round = 0, quiet = 0; round < MAX_BACKLOG_ROUNDS && quiet < 2; round++) {
        uint64_t accepted = http->accepted;
        run(http, 0);
        quiet = http->accepted == accepted ? quiet + 1 : 0;
    }
    MHD_quiesce_daemon(http->daemon);
    listener_close(http->listener);
}

void http_server_close(HttpServer *http) {
    if (!http)
        return;
    if (http->daemon) {
        loop_remove(&http->server->loop, &http->watch);
        // Or stopping would close the listener's socket, which is not its own.
        MHD_quiesce_daemon(http->daemon);
        MHD_stop_daemon(http->daemon);
    }
    connections_close(http->server->connections);
    http->server->connections = NULL;
    free(http->certificate);
    free(http->key);
    free(http);
}
