// server.h: the front process's state. Only the main thread touches it.
#pragma once
#include "daemon/server/loop.h"
#include "daemon/server/metrics.h"
#include "daemon/server/repeats.h"
#include "daemon/server/settings.h"
#include "daemon/server/tokens.h"

typedef struct Pool Pool;
typedef struct Intake Intake;
typedef struct Connections Connections;

typedef struct Server {
    Settings settings;
    Loop loop;
    Cache *cache;
    Repeats repeats;
    Tenants tenants;
    Tokens tokens;
    Pool *pool;
    Intake *intake;
    Connections *connections; // NULL with --stdio
    Metrics metrics;
    size_t held;           // bytes of requests and replies
    size_t open_exchanges; // accepted, and not yet answered in full
    bool is_draining;
} Server;
