// access.h: what a request's headers say, and whether it may come in.
#pragma once
#include "daemon/server/exchange.h"
#include "daemon/server/listener.h"

typedef enum {
    HEADER_HOST,
    HEADER_ORIGIN,
    HEADER_AUTHORIZATION,
    HEADER_CONTENT_LENGTH,
    HEADER_TRANSFER_ENCODING,
    HEADER_EXPECT,
    HEADER_COUNT
} HeaderId;

// A zeroed one has none.
typedef struct {
    const char *values[HEADER_COUNT];
    bool is_ambiguous; // a proxy might read them otherwise than we do
} Headers;

void headers_add(Headers *headers, const char *name, const char *value);

// These refuse the exchange if they return false.
// Keeps out web pages other than our own.
bool access_check_site(Exchange *exchange, const Listener *listener, const Headers *headers);
// Fills `tenant` and `is_administrator`.
bool access_identify(Exchange *exchange, const Listener *listener, const Headers *headers);
