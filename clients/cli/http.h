// http.h: one POST at a time, through libcurl, which is loaded on first use.
#pragma once
#include "compiler/base/text.h"

#include <stdbool.h>

typedef struct {
    const char *url;
    const char *unix_socket, *token, *certificates; // each may be NULL
    uint32_t timeout_seconds;
} HttpTarget;

typedef struct {
    const char *failure; // why no whole reply came; NULL if one did
    bool was_cut;        // the connection broke once it was made
    long status;
    uint32_t retry_after; // in seconds; 0 if not given
    Bytes body;           // followed by a zero byte
} HttpReply;

typedef struct Http Http;

// NULL, with the reason, if libcurl cannot be loaded.
Http *http_open(Arena *arena, const HttpTarget *target, const char **failure);
// Follows no redirect, and keeps the connection for the next call.
HttpReply http_post(Http *http, const Text *json);
void http_close(Http *http); // NULL is allowed
