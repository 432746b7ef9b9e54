// print.c: each piece is made in a small buffer and appended once.
#include "compiler/link/print.h"

#include <assert.h>

void print_hex(Text *text, uint32_t value, int digits) {
    char buffer[8];
    assert(digits <= (int)sizeof buffer);
    for (int i = digits; i-- > 0; value >>= 4)
        buffer[i] = "0123456789ABCDEF"[value & 15];
    text_append(text, buffer, (size_t)digits);
}

void print_number(Text *text, uint32_t value, int width) {
    char buffer[16], *end = buffer + sizeof buffer, *at = end;
    assert(width <= (int)sizeof buffer);
    do
        *--at = (char)('0' + value % 10);
    while (value /= 10);
    while (end - at < width)
        *--at = ' ';
    text_append(text, at, (size_t)(end - at));
}

void print_padding(Text *text, size_t start, size_t width) {
    static const char spaces[] = "                                                ";
    assert(width < sizeof spaces);
    size_t used = text->size - start;
    text_append(text, spaces, used < width ? width - used : 1);
}
