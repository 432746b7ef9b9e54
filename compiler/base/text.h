// text.h: runs of bytes, and text that grows in an arena.
#pragma once
#include "compiler/base/arena.h"

#include <stdarg.h>
#include <stdbool.h>
#include <string.h>

typedef struct {
    const uint8_t *data;
    size_t size;
} Bytes;

static inline Bytes string_bytes(const char *string) {
    return (Bytes){(const uint8_t *)string, strlen(string)};
}

// Start one as `(Text){.arena = arena}`. Once anything is added, `data` ends with a zero byte.
typedef struct {
    Arena *arena;
    char *data;
    size_t size, capacity;
} Text;

#define PRINTF_LIKE(format_at, arguments_at)                                                       \
    __attribute__((format(printf, format_at, arguments_at)))

// Makes room for `extra` more bytes at once.
void text_reserve(Text *text, size_t extra);

// These two are inline so that a literal costs no call.
static inline void text_append(Text *text, const void *bytes, size_t size) {
    if (!text->data || text->size + size >= text->capacity)
        text_reserve(text, size);
    if (size)
        memcpy(text->data + text->size, bytes, size);
    text->size += size;
    text->data[text->size] = '\0';
}

static inline void text_add(Text *text, const char *string) {
    text_append(text, string, strlen(string));
}

void text_printf(Text *text, const char *format, ...) PRINTF_LIKE(2, 3);
void text_vprintf(Text *text, const char *format, va_list arguments) PRINTF_LIKE(2, 0);
// The text so far; "" if there is none.
const char *text_string(const Text *text);

static inline Bytes text_bytes(const Text *text) {
    return (Bytes){(const uint8_t *)text->data, text->size};
}

const char *text_format(Arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);

// In any letter case.
bool text_ends_with(const char *string, const char *suffix);
