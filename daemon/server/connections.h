// connections.h: what libmicrohttpd leaves to us: total deadlines, room for newcomers, and a close
// that lets a client read its refusal.
#pragma once
#include "daemon/server/exchange.h"

#include <netinet/in.h>

typedef enum {
    PHASE_IDLE, // between requests
    PHASE_HEADERS,
    PHASE_BODY,
    PHASE_WORKING,
    PHASE_REPLY,
    PHASE_DROPPED,
} Phase;

typedef struct {
    Link link;
    struct MHD_Connection *handle;
    Watch *watch; // that runs libmicrohttpd
    int socket;
    char peer[INET6_ADDRSTRLEN];
    Phase phase;
    int64_t since; // the phase began
    bool has_exchange;
    Exchange exchange;
} Connection;

Connections *connections_open(Server *server, size_t limit);
void connections_close(Connections *connections);

Connection *connections_add(Connections *connections, int socket);
void connections_remove(Connections *connections, Connection *connection);
void connection_enter(Connections *connections, Connection *connection, Phase phase);

// Goes on reading and dropping what the client sends once the connection is closed. Otherwise the
// system would answer with a reset, which can overtake the reply.
void connections_linger(Connections *connections, const Connection *connection);

// Refuses an unfinished upload, or drops an unread reply, of the tenant that holds the most, if
// that is more than `held`. Returns whether it did.
bool connections_shed(Connections *connections, size_t held);
