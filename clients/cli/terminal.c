// terminal.c: makes text safe to print, and prints the client's own messages.
#include "clients/cli/terminal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <unistr.h>

static bool is_unsafe(uint32_t number) {
    return number < 0x20 || (number >= 0x7F && number <= 0x9F) ||
           (number >= 0x2028 && number <= 0x202E) || (number >= 0x2066 && number <= 0x2069);
}

Glyph terminal_glyph(const uint8_t *at, const uint8_t *end) {
    ucs4_t number;
    int size = u8_mbtoucr(&number, at, (size_t)(end - at));
    if (size < 0 || is_unsafe(number))
        return (Glyph){{(const uint8_t *)"\xEF\xBF\xBD", 3}, size < 0 ? 1 : (uint32_t)size, 0xFFFD};
    return (Glyph){{at, (size_t)size}, (uint32_t)size, number};
}

static const char *clean(Arena *arena, const char *text, const char *kept) {
    Text cleaned = {.arena = arena};
    const uint8_t *at = (const uint8_t *)text, *end = at + strlen(text);
    while (at < end) {
        Glyph glyph = terminal_glyph(at, end);
        Bytes shown = strchr(kept, *at) ? (Bytes){at, 1} : glyph.shown;
        text_append(&cleaned, shown.data, shown.size);
        at += glyph.size;
    }
    return text_string(&cleaned);
}

const char *command_printable(Arena *arena, const char *text) {
    return clean(arena, text, "\n\t");
}

const char *terminal_line(Arena *arena, const char *text) {
    return clean(arena, text, "");
}

static bool is_set(const char *variable) {
    const char *value = getenv(variable);
    return value && *value;
}

bool command_colours(int descriptor) {
    const char *terminal = getenv("TERM");
    if (is_set("NO_COLOR"))
        return false;
    if (is_set("CLICOLOR_FORCE"))
        return true;
    return isatty(descriptor) && !(terminal && strcmp(terminal, "dumb") == 0);
}

// Later lines are indented, so that text inside a message cannot pose as a line of its own.
PRINTF_LIKE(2, 0)
static void print_message(const char *label, const char *format, va_list arguments) {
    Arena arena = {0};
    Text message = {.arena = &arena}, output = {.arena = &arena};
    text_vprintf(&message, format, arguments);
    text_printf(&output, "nescd-client: %s", label);
    for (const char *at = command_printable(&arena, text_string(&message)); *at; at++)
        text_append(&output, *at == '\n' ? "\n  " : at, *at == '\n' ? 3 : 1);
    fflush(stdout);
    fprintf(stderr, "%s\n", output.data);
    arena_free(&arena);
}

Status command_fail(Status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_message(command_colours(STDERR_FILENO) ? "\033[1;31merror:\033[0m " : "error: ", format,
                  arguments);
    va_end(arguments);
    return status;
}

void terminal_note(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_message("", format, arguments);
    va_end(arguments);
}
