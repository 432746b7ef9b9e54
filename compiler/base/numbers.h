// numbers.h: rows of numbers and strings as bytes. A number has seven bits to each, low bits first.
#pragma once
#include "compiler/base/text.h"

#include <string.h>

static inline void put_number(Text *text, uint32_t number) {
    enum { LONGEST = 5 };
    if (text->capacity - text->size <= LONGEST)
        text_reserve(text, LONGEST);
    uint8_t *start = (uint8_t *)text->data, *at = start + text->size;
    for (; number >= 0x80; number >>= 7)
        *at++ = (uint8_t)(number | 0x80);
    *at++ = (uint8_t)number;
    text->size = (size_t)(at - start);
}

static inline uint32_t take_number(const uint8_t **at) {
    uint32_t number = 0;
    for (unsigned shift = 0;; shift += 7) {
        uint8_t byte = *(*at)++;
        number |= (uint32_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return number;
    }
}

static inline void put_string(Text *text, const char *string) {
    text_append(text, string, strlen(string) + 1);
}

static inline const char *take_string(const uint8_t **at) {
    const char *string = (const char *)*at;
    *at += strlen(string) + 1;
    return string;
}

static inline void take_bytes(const uint8_t **at, void *bytes, size_t size) {
    memcpy(bytes, *at, size);
    *at += size;
}
