// log.c: only whole lines are written, so those of threads and processes never mix.
#include "daemon/server/log.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { LONGEST_LINE = 1024, STAMP_SIZE = sizeof "2000-01-01T00:00:00Z " - 1 };

static char held[PIPE_BUF];
static size_t held_size;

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

// A log that cannot be written is no reason to stop building.
static void write_lines(const char *lines, size_t size) {
    ssize_t written = write(STDERR_FILENO, lines, size);
    (void)written;
}

void log_event(const char *format, ...) {
    char line[LONGEST_LINE];
    va_list arguments;
    va_start(arguments, format);
    write_lines(line, format_line(line, format, arguments));
    va_end(arguments);
}

void log_request(const char *format, ...) {
    if (held_size + LONGEST_LINE > sizeof held)
        log_flush();
    va_list arguments;
    va_start(arguments, format);
    held_size += format_line(held + held_size, format, arguments);
    va_end(arguments);
}

void log_flush(void) {
    if (held_size)
        write_lines(held, held_size);
    held_size = 0;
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
