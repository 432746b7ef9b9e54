// connections.c: a connection is dropped by shutting its socket, which libmicrohttpd then notices.
#include "daemon/server/connections.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    SWEEP_INTERVAL = 200 * MILLISECOND,
    SLOWEST_RATE = 32 << 10, // bytes a second: each such piece earns a transfer another second
    IDLE_FACTOR = 4,         // times `--client-seconds`, between requests
    MAX_LINGERING = 64,
    LINGER_TIME = 5 * SECOND,
};

struct Connections {
    Server *server;
    size_t limit;
    List open; // by the time of their last change of phase, and less those that we dropped
    List lingering;
    Watch sweep;
};

typedef struct {
    Link link;
    Watch watch;
    Connections *connections;
} Lingerer;

static void drop(Connections *connections, Connection *connection) {
    shutdown(connection->socket, SHUT_RDWR);
    list_remove(&connections->open, &connection->link);
    connection->phase = PHASE_DROPPED;
    if (connection->has_exchange) {
        exchange_log(&connection->exchange, 408);
        exchange_refuse(&connection->exchange, 408, "the request took too long to arrive", 0);
    }
}

static int64_t deadline_of(const Server *server, const Connection *connection) {
    int64_t allowed = (int64_t)(server->settings.client_seconds * SECOND);
    const Exchange *exchange = &connection->exchange;
    size_t moved = connection->phase == PHASE_BODY    ? exchange->body_size
                   : connection->phase == PHASE_REPLY ? exchange->reply_size
                                                      : 0;
    if (connection->phase == PHASE_IDLE)
        allowed *= IDLE_FACTOR;
    if (!server->is_draining)
        allowed += (int64_t)(moved * SECOND / SLOWEST_RATE);
    return connection->since + allowed;
}

// With epoll, libmicrohttpd misses an end that arrives together with part of a request.
static bool has_vanished(const Connection *connection) {
    struct pollfd end = {connection->socket, POLLRDHUP, 0};
    int unread = 0;
    return (connection->phase == PHASE_HEADERS || connection->phase == PHASE_BODY) &&
           poll(&end, 1, 0) > 0 && ioctl(connection->socket, FIONREAD, &unread) == 0 && !unread;
}

static void sweep(void *context, short events) {
    (void)events;
    Connections *connections = context;
    int64_t now = clock_now();
    for (Link *link = connections->open.first, *next; link; link = next) {
        next = link->next;
        Connection *connection = LINKED(Connection, link);
        bool is_gone = now - connection->since > SWEEP_INTERVAL && has_vanished(connection);
        if (is_gone && connection->has_exchange)
            exchange_log(&connection->exchange, 499);
        if (is_gone || (connection->phase != PHASE_WORKING &&
                        now > deadline_of(connections->server, connection)))
            drop(connections, connection);
    }
    connections->sweep.deadline = connections->open.count ? now + SWEEP_INTERVAL : 0;
}

Connections *connections_open(Server *server, size_t limit) {
    Connections *connections = HEAP_NEW(Connections);
    *connections = (Connections){
        .server = server, .limit = limit, .sweep = {.ready = sweep, .context = connections}};
    loop_add(&server->loop, &connections->sweep);
    return connections;
}

static void stop_lingering(Connections *connections, Lingerer *lingerer) {
    loop_remove(&connections->server->loop, &lingerer->watch);
    list_remove(&connections->lingering, &lingerer->link);
    close(lingerer->watch.descriptor);
    free(lingerer);
}

void connections_close(Connections *connections) {
    while (connections->lingering.first)
        stop_lingering(connections, LINKED(Lingerer, connections->lingering.first));
    loop_remove(&connections->server->loop, &connections->sweep);
    free(connections);
}

// The one that has been quiet longest goes, and if it can be, one with no request under way.
static void make_room(Connections *connections) {
    Connection *slow = NULL;
    for (Link *link = connections->open.first; link; link = link->next) {
        Connection *connection = LINKED(Connection, link);
        if (!slow && connection->phase != PHASE_WORKING)
            slow = connection;
        if (!connection->has_exchange) {
            slow = connection;
            break;
        }
    }
    if (slow)
        drop(connections, slow);
}

Connection *connections_add(Connections *connections, int socket) {
    if (connections->open.count >= connections->limit)
        make_room(connections);
    Connection *connection = HEAP_NEW(Connection);
    connection->socket = socket;
    connection->phase = PHASE_HEADERS;
    connection->since = clock_now();
    list_append(&connections->open, &connection->link);
    connections->server->metrics.connections++;
    if (!connections->sweep.deadline)
        connections->sweep.deadline = connection->since + SWEEP_INTERVAL;
    return connection;
}

void connections_remove(Connections *connections, Connection *connection) {
    if (connection->phase != PHASE_DROPPED)
        list_remove(&connections->open, &connection->link);
    connections->server->metrics.connections--;
    free(connection);
}

void connection_enter(Connections *connections, Connection *connection, Phase phase) {
    if (connection->phase == PHASE_DROPPED || connection->phase == phase)
        return;
    connection->phase = phase;
    connection->since = clock_now();
    list_remove(&connections->open, &connection->link);
    list_append(&connections->open, &connection->link);
}

static void on_lingerer(void *context, short events) {
    Lingerer *lingerer = context;
    char dropped[64 << 10];
    if (!events || clock_now() > lingerer->watch.deadline ||
        read(lingerer->watch.descriptor, dropped, sizeof dropped) <= 0)
        stop_lingering(lingerer->connections, lingerer);
}

void connections_linger(Connections *connections, const Connection *connection) {
    if (connections->lingering.count == MAX_LINGERING)
        stop_lingering(connections, LINKED(Lingerer, connections->lingering.first));
    int copy = fcntl(connection->socket, F_DUPFD_CLOEXEC, 0);
    if (copy < 0)
        return;
    Lingerer *lingerer = HEAP_NEW(Lingerer);
    *lingerer = (Lingerer){.connections = connections,
                           .watch = {.descriptor = copy,
                                     .events = POLLIN,
                                     .deadline = clock_now() + LINGER_TIME,
                                     .ready = on_lingerer,
                                     .context = lingerer}};
    list_append(&connections->lingering, &lingerer->link);
    loop_add(&connections->server->loop, &lingerer->watch);
}

bool connections_shed(Connections *connections, size_t held) {
    Connection *victim = NULL;
    for (Link *link = connections->open.first; link; link = link->next) {
        Connection *connection = LINKED(Connection, link);
        if ((connection->phase == PHASE_BODY || connection->phase == PHASE_REPLY) &&
            connection->exchange.held && connection->exchange.tenant->held > held) {
            victim = connection;
            held = connection->exchange.tenant->held;
        }
    }
    if (victim && victim->phase == PHASE_REPLY)
        drop(connections, victim);
    else if (victim)
        exchange_refuse(&victim->exchange, 503, "others needed the room; try again", 1);
    return victim;
}
