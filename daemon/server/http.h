// http.h: the routes, on libmicrohttpd.
#pragma once
#include "daemon/server/listener.h"
#include "daemon/server/server.h"

typedef struct Http Http;

// Returns NULL after saying why it cannot serve.
Http *http_open(Server *server, Listener *listener);
// Takes in what has already arrived, and closes the listener.
void http_stop_listening(Http *http);
// No exchange may be open. NULL is allowed.
void http_close(Http *http);
