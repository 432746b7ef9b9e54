// log.c: only whole lines are written, so those of threads and processes never mix. A log
// that nobody reads is no reason to stop building: lines wait in a backlog, and past that are lost.
#include "daemon/server/log.h"

#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { LONGEST_LINE = 1024, STAMP_SIZE = sizeof "2000-01-01T00:00:00Z " - 1 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; // guards the backlog
static struct {
    size_t start, end, lost;
    char lines[1 << 20];
} backlog;

static size_t format_line(char *line, const char *format, va_list arguments) PRINTF_LIKE(2, 0);

static size_t format_line(char *line, const char *format, va_list arguments) {
    static _Thread_local char stamp[STAMP_SIZE + 1];
    static _Thread_local time_t stamped;
    time_t now = time(NULL);
    struct tm parts;
    if (now != stamped)
        strftime(stamp, sizeof stamp, "%FT%TZ ", gmtime_r(&now, &parts));
    stamped = now;
    memcpy(line, stamp, STAMP_SIZE);
    // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): the caller started it
    vsnprintf(line + STAMP_SIZE, LONGEST_LINE - STAMP_SIZE, format, arguments);
    size_t size = STAMP_SIZE;
    for (; line[size]; size++)
        if ((unsigned char)line[size] < ' ' || line[size] == 0x7F)
            line[size] = '?';
    line[size] = '\n';
    return size + 1;
}

// A pipe that has room takes PIPE_BUF bytes at once. A confined worker cannot ask, and just writes.
static bool write_some(int milliseconds) {
    if (poll(&(struct pollfd){STDERR_FILENO, POLLOUT, 0}, 1, milliseconds) == 0)
        return false;
    const char *first = backlog.lines + backlog.start;
    size_t size = backlog.end - backlog.start;
    size = (size_t)((char *)memrchr(first, '\n', size < PIPE_BUF ? size : PIPE_BUF) + 1 - first);
    ssize_t written = write(STDERR_FILENO, first, size);
    backlog.start += written > 0 ? (size_t)written : size;
    if (backlog.start == backlog.end)
        backlog.start = backlog.end = 0;
    return true;
}

static void add_line(const char *format, va_list arguments) PRINTF_LIKE(1, 0);

static void add_line(const char *format, va_list arguments) {
    pthread_mutex_lock(&lock);
    if (backlog.end + LONGEST_LINE > sizeof backlog.lines)
        backlog.lost++;
    else
        backlog.end += format_line(backlog.lines + backlog.end, format, arguments);
    pthread_mutex_unlock(&lock);
}

void log_event(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_line(format, arguments);
    va_end(arguments);
    log_flush(0);
}

void log_request(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_line(format, arguments);
    va_end(arguments);
}

bool log_flush(int milliseconds) {
    pthread_mutex_lock(&lock);
    while (backlog.end && write_some(milliseconds)) {
    }
    bool is_empty = !backlog.end;
    size_t lost = is_empty ? backlog.lost : 0;
    backlog.lost -= lost;
    pthread_mutex_unlock(&lock);
    if (!lost)
        return is_empty;
    log_request("the log was not read; lines lost: %zu", lost);
    return log_flush(milliseconds);
}

bool log_refusal(const char *format, ...) {
    char line[LONGEST_LINE];
    va_list arguments;
    va_start(arguments, format);
    size_t size = format_line(line, format, arguments);
    va_end(arguments);
    fprintf(stderr, "nescd: %.*s", (int)(size - STAMP_SIZE), line + STAMP_SIZE);
    return false;
}
