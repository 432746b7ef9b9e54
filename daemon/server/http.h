// http.h: the routes, on libmicrohttpd.
#pragma once
#include "daemon/server/listener.h"
#include "daemon/server/server.h"

typedef struct HttpServer HttpServer;

// Returns NULL after saying why it cannot serve.
HttpServer *http_server_open(Server *server, Listener *listener);
// Takes in what has already arrived, and closes the listener.
void http_server_stop_listening(HttpServer *http);
// No exchange may be open. NULL is allowed.
void http_server_close(HttpServer *http);
