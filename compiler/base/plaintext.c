// plaintext.c: the one place that knows of encodings. libunistring does the work; iconv would
// load modules, which a confined worker may not do.
#include "compiler/base/plaintext.h"

#include <ctype.h>
#include <string.h>
#include <unicase.h>
#include <unictype.h>
#include <unistd.h>
#include <unistr.h>

enum { BYTE_ORDER_MARK = 0xFEFF, MOST_BYTES_FOR_A_UNIT = 3 };

bool plaintext_has_utf16_mark(Bytes content) {
    return content.size >= 2 &&
           (memcmp(content.data, "\xFF\xFE", 2) == 0 || memcmp(content.data, "\xFE\xFF", 2) == 0);
}

Bytes plaintext_decode(Arena *arena, Bytes content) {
    if (content.size >= 3 && memcmp(content.data, "\xEF\xBB\xBF", 3) == 0)
        return (Bytes){content.data + 3, content.size - 3};
    if (!plaintext_has_utf16_mark(content) || content.size % 2)
        return content;
    uint16_t *units = arena_copy(arena, content.data, content.size);
    if (*units != BYTE_ORDER_MARK)
        swab(content.data, units, (ssize_t)content.size);
    // With room for the worst case, the library allocates nothing.
    size_t count = content.size / 2 - 1, size = count * MOST_BYTES_FOR_A_UNIT + 1;
    const uint8_t *text = u16_to_u8(units + 1, count, arena_take(arena, size), &size);
    return text ? (Bytes){text, size} : content;
}

bool plaintext_is_utf8(const char *text) {
    return !u8_check((const uint8_t *)text, strlen(text));
}

uint32_t plaintext_character_size(const uint8_t *at, const uint8_t *end) {
    ucs4_t number;
    int size = *at < 0x80 ? 1 : u8_mbtoucr(&number, at, (size_t)(end - at));
    return size < 0 ? 0 : (uint32_t)size;
}

uint32_t plaintext_space_size(const uint8_t *at, const uint8_t *end) {
    ucs4_t number;
    int size = u8_mbtoucr(&number, at, (size_t)(end - at));
    return size > 0 && uc_is_property_white_space(number) ? (uint32_t)size : 0;
}

bool plaintext_is_unprintable(const uint8_t *at, uint32_t size) {
    return !size || *at < ' ' || *at == 0x7F || (*at == 0xC2 && at[1] < 0xA0);
}

void plaintext_show(Text *text, Bytes bytes) {
    const uint8_t *plain = bytes.data, *end = bytes.data + bytes.size;
    for (const uint8_t *at = plain; at < end;) {
        uint32_t size = plaintext_character_size(at, end);
        if (plaintext_is_unprintable(at, size)) {
            text_append(text, plain, (size_t)(at - plain));
            text_add(text, *at == '\t' ? " " : "\xEF\xBF\xBD");
            plain = at + (size ? size : 1);
        }
        at += size ? size : 1;
    }
    text_append(text, plain, (size_t)(end - plain));
}

static bool is_blank(uint8_t byte) {
    return byte == ' ' || byte == '\t';
}

// It looks a window at a time, so that a file with only CRs is not searched through for an LF.
size_t plaintext_line_end(Bytes text, size_t at) {
    enum { WINDOW = 128 };
    for (; at < text.size; at += WINDOW) {
        const uint8_t *start = text.data + at;
        size_t size = text.size - at < WINDOW ? text.size - at : WINDOW;
        const uint8_t *feed = memchr(start, '\n', size);
        const uint8_t *carriage = memchr(start, '\r', feed ? (size_t)(feed - start) : size);
        if (feed || carriage)
            return (size_t)((carriage ? carriage : feed) - text.data);
    }
    return text.size;
}

Bytes plaintext_take_line(Bytes *text) {
    const uint8_t *start = text->data, *limit = start + text->size;
    const uint8_t *end = start + plaintext_line_end(*text, 0);
    const uint8_t *next = end + (end < limit && *end == '\r');
    next += next < limit && *next == '\n';
    *text = (Bytes){next, (size_t)(limit - next)};
    while (start < end && is_blank(*start))
        start++;
    while (start < end && is_blank(end[-1]))
        end--;
    return (Bytes){start, (size_t)(end - start)};
}

static bool is_same_ascii(uint8_t a, uint8_t b) {
    return isascii(a | b) && tolower(a) == tolower(b);
}

// The library is slow, so it sees only what lies between the ASCII that both start and end with.
bool plaintext_alike(const char *left, const char *right) {
    const uint8_t *a = (const uint8_t *)left, *b = (const uint8_t *)right;
    for (; *a && is_same_ascii(*a, *b); a++)
        b++;
    if (isascii(*a | *b))
        return *a == *b;
    size_t a_size = u8_strlen(a), b_size = u8_strlen(b);
    for (; a_size && b_size && is_same_ascii(a[a_size - 1], b[b_size - 1]); a_size--)
        b_size--;
    if (!a_size || !b_size || isascii(a[a_size - 1] | b[b_size - 1]))
        return false;
    int order;
    // It would take all bytes that are not UTF-8 for the same character.
    if (u8_check(a, a_size) || u8_check(b, b_size))
        return a_size == b_size && memcmp(a, b, a_size) == 0;
    return u8_casecmp(a, a_size, b, b_size, NULL, UNINORM_NFD, &order) == 0 && order == 0;
}
