// form.h: `POST /build`: a multipart form in, and the ROM itself out.
#pragma once
#include "daemon/server/exchange.h"

#include <microhttpd.h>

// Prepares `protocol_state`, or refuses the exchange.
bool form_begin(Exchange *exchange, struct MHD_Connection *connection);
void form_end(Exchange *exchange);
