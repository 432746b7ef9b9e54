// lines.c: a line goes into its exchange piece by piece, so one that is too long is never held.
#include "daemon/server/lines.h"
#include "daemon/server/exchange.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct Lines {
    Server *server;
    Watch watch;
    Exchange exchange;
    bool has_exchange, is_working;
    size_t start, end;
    char buffer[64 << 10];
};

static void end_exchange(Lines *lines) {
    exchange_end(&lines->exchange);
    lines->has_exchange = lines->is_working = false;
}

static void on_finished(Exchange *exchange) {
    Lines *lines = exchange->protocol_state;
    exchange_reply(exchange);
    size_t written = fwrite(exchange->reply->data, 1, exchange->reply_size, stdout);
    if (written < exchange->reply_size || fflush(stdout) != 0)
        lines->server->is_draining = true;
    end_exchange(lines);
    lines->watch.events = POLLIN;
    lines->watch.deadline = clock_now();
}

static void begin_exchange(Lines *lines) {
    lines->exchange =
        (Exchange){.server = lines->server,
                   .route = ROUTE_STDIO,
                   .peer = "local",
                   .protocol = &rpc_protocol,
                   .protocol_state = lines,
                   .tenant = tenants_get(&lines->server->tenants, TENANT_LOCAL, "local"),
                   .is_administrator = true,
                   .finished = on_finished};
    exchange_begin(&lines->exchange);
    exchange_admit(&lines->exchange, 0);
    lines->has_exchange = true;
}

static void start_exchange(Lines *lines) {
    lines->is_working = true;
    lines->watch.events = 0;
    if (exchange_start(&lines->exchange))
        on_finished(&lines->exchange);
}

// Blank lines are skipped with the space before a message.
static void take_line(Lines *lines) {
    while (!lines->has_exchange && lines->start < lines->end &&
           isspace((unsigned char)lines->buffer[lines->start]))
        lines->start++;
    if (lines->start == lines->end)
        return;
    if (!lines->has_exchange)
        begin_exchange(lines);
    const char *start = lines->buffer + lines->start;
    const char *newline = memchr(start, '\n', lines->end - lines->start);
    size_t size = newline ? (size_t)(newline - start) : lines->end - lines->start;
    exchange_append(&lines->exchange, start, size);
    lines->start += size;
    if (newline)
        start_exchange(lines);
}

static void on_input(void *context, short events) {
    Lines *lines = context;
    lines->watch.deadline = 0;
    if (lines->is_working || lines->server->is_draining) {
        lines->watch.events = 0;
        return;
    }
    if (events && lines->start == lines->end) {
        ssize_t size = read(STDIN_FILENO, lines->buffer, sizeof lines->buffer);
        lines->start = 0;
        lines->end = size > 0 ? (size_t)size : 0;
        if (size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR)) {
            if (lines->has_exchange)
                start_exchange(lines);
            lines->server->is_draining = true;
        }
    }
    take_line(lines);
}

Lines *lines_open(Server *server) {
    Lines *lines = HEAP_NEW(Lines);
    lines->server = server;
    lines->watch =
        (Watch){.descriptor = STDIN_FILENO, .events = POLLIN, .ready = on_input, .context = lines};
    loop_add(&server->loop, &lines->watch);
    return lines;
}

void lines_stop_reading(Lines *lines) {
    if (lines->has_exchange && !lines->is_working)
        end_exchange(lines);
}

void lines_close(Lines *lines) {
    if (lines)
        loop_remove(&lines->server->loop, &lines->watch);
    free(lines);
}
