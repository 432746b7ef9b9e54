// terminal.h: text from users, files and servers on its way to a terminal or a log.
#pragma once
#include "clients/command.h"

typedef struct {
    Bytes shown;     // the character itself, or U+FFFD if it is unsafe or not UTF-8
    uint32_t size;   // bytes read
    uint32_t number; // of `shown`, in Unicode
} Glyph;

// Reads one character before `end`. Control characters and those that reorder text are unsafe.
Glyph terminal_glyph(const uint8_t *at, const uint8_t *end);

// Like `command_printable`, but line breaks and tabs are replaced too.
const char *terminal_line(Arena *arena, const char *text);

// Prints "nescd-client: MESSAGE" on standard error.
void terminal_note(const char *format, ...) PRINTF_LIKE(1, 2);
