// text.c: text that doubles its room as it grows.
#include "compiler/base/text.h"

#include <stdio.h>
#include <string.h>

void text_reserve(Text *text, size_t extra) {
    if (text->data && text->size + extra < text->capacity)
        return;
    text->capacity = 2 * text->size + extra + 64;
    char *grown = arena_take(text->arena, text->capacity);
    if (text->data)
        memcpy(grown, text->data, text->size);
    text->data = grown;
}

void text_vprintf(Text *text, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    text_reserve(text, 0);
    size_t room = text->capacity - text->size;
    // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): the caller started it
    size_t length = (size_t)vsnprintf(text->data + text->size, room, format, arguments);
    if (length >= room) {
        text_reserve(text, length);
        vsnprintf(text->data + text->size, length + 1, format, again);
    }
    va_end(again);
    text->size += length;
}

void text_printf(Text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(text, format, arguments);
    va_end(arguments);
}

const char *text_string(const Text *text) {
    return text->data ? text->data : "";
}

const char *text_format(Arena *arena, const char *format, ...) {
    Text text = {.arena = arena};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&text, format, arguments);
    va_end(arguments);
    return text.data;
}

bool text_ends_with(const char *string, const char *suffix) {
    size_t size = strlen(string), suffix_size = strlen(suffix);
    return size >= suffix_size && strcasecmp(string + size - suffix_size, suffix) == 0;
}
