// settings.h: nescd's command line.
#pragma once
#include "daemon/internal.h"

enum { EXIT_USAGE = 2 };

typedef struct {
    const char *listen, *cache, *tokens, *origin, *tls_cert, *tls_key;
    bool anonymous, stdio, new_token, admin, no_sandbox, help, version;
    uint64_t cache_size, max_body, max_held, build_memory; // bytes
    uint64_t workers, max_waiting, max_connections;
    double build_seconds, client_seconds, rate; // a rate of 0 is no limit
    Names new_tenants;
} Settings;

// Returns false after saying what is wrong.
bool settings_read(Settings *settings, int count, char **arguments);
void settings_print_help(void);
