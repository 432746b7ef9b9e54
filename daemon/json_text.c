// json_text.c: reads and writes long strings, which Jansson takes a byte at a time.
//
// Jansson parses a text in which they are left empty, and they are then put into its tree, whose
// order is the text's. Anything unusual, and every mistake, is left to Jansson.
#include "daemon/json_text.h"
#include "compiler/base/plaintext.h"

#include <endian.h>
#include <string.h>

enum { LONG_STRING = 48 };

static const char escape_letters[] = "nt\"\\r/", escaped_bytes[] = "\n\t\"\\\r/";

typedef struct {
    Bytes inside;   // between its quotes
    size_t ordinal; // among the strings that are values
} LongString;

typedef struct {
    Arena arena;
    VECTOR(LongString) strings;
    size_t ordinal, next;
} Lifted;

// Skips ASCII that stands for itself in a string, eight bytes at a time.
static inline const uint8_t *skip_plain(const uint8_t *at, const uint8_t *end) {
    const uint64_t ones = UINT64_MAX / 255;
    for (uint64_t word; end - at >= (ptrdiff_t)sizeof word; at += sizeof word) {
        memcpy(&word, at, sizeof word);
        word = le64toh(word); // so that a borrow can only mark a later byte
        uint64_t below_space = word - ' ' * ones, from_delete = word | (word + ones);
        uint64_t quotes = (word ^ '"' * ones) - ones, backslashes = (word ^ '\\' * ones) - ones;
        uint64_t marks = (below_space | from_delete | quotes | backslashes) & 0x80 * ones;
        if (marks)
            return at + __builtin_ctzll(marks) / 8;
    }
    while (at < end && *at >= ' ' && *at < 0x7F && *at != '"' && *at != '\\')
        at++;
    return at;
}

static void add_escape(Text *text, uint8_t byte) {
    const char *known = byte ? strchr(escaped_bytes, byte) : NULL;
    if (known)
        text_append(text, (char[]){'\\', escape_letters[known - escaped_bytes]}, 2);
    else
        text_printf(text, "\\u%04X", byte < 0x80 ? byte : 0xFFFD);
}

void text_add_json(Text *text, const char *string) {
    const uint8_t *at = (const uint8_t *)string, *end = at + strlen(string), *run = at;
    text_append(text, "\"", 1);
    while ((at = skip_plain(at, end)) < end) {
        uint32_t size = *at >= 0x80 ? plaintext_character_size(at, end) : 0;
        if (size == 0) {
            text_append(text, run, (size_t)(at - run));
            add_escape(text, *at);
            run = ++at;
        }
        at += size;
    }
    text_append(text, run, (size_t)(at - run));
    text_append(text, "\"", 1);
}

// Returns the closing quote of the string that starts at `at`, or `end`.
static const uint8_t *find_close(const uint8_t *at, const uint8_t *end, bool *is_usual) {
    *is_usual = true;
    while ((at = skip_plain(at, end)) < end && *at != '"') {
        uint32_t size = *at >= 0x80 ? plaintext_character_size(at, end) : 0;
        if (*at == '\\' && end - at > 1) {
            *is_usual &= at[1] && strchr(escape_letters, at[1]);
            size = 2;
        }
        *is_usual &= size > 0;
        at += size ? size : 1;
    }
    return at;
}

size_t json_text_count_values(Bytes text) {
    size_t count = 0;
    for (const uint8_t *at = text.data, *end = at + text.size; at < end; at += at < end) {
        count += *at == ',' || *at == '{' || *at == '[';
        if (*at == '"')
            at = find_close(at + 1, end, &(bool){0});
    }
    return count;
}

static bool is_key(const uint8_t *after, const uint8_t *end) {
    while (after < end && *after <= ' ')
        after++;
    return after < end && *after == ':';
}

// Returns the text without its long strings.
static Bytes lift(Lifted *lifted, Bytes text) {
    const uint8_t *end = text.data + text.size, *copied = text.data;
    Text rest = {.arena = &lifted->arena};
    size_t ordinal = 0;
    for (const uint8_t *at = text.data; (at = memchr(at, '"', (size_t)(end - at))); at++) {
        bool is_usual;
        const uint8_t *start = at + 1;
        if ((at = find_close(start, end, &is_usual)) == end)
            break;
        if (is_key(at + 1, end))
            continue;
        if (is_usual && at - start >= LONG_STRING) {
            VECTOR_PUSH(&lifted->arena, lifted->strings,
                        (LongString){{start, (size_t)(at - start)}, ordinal});
            text_append(&rest, copied, (size_t)(start - copied));
            copied = at;
        }
        ordinal++;
    }
    if (!lifted->strings.count)
        return text;
    text_append(&rest, copied, (size_t)(end - copied));
    return text_bytes(&rest);
}

static Bytes unescaped(Arena *arena, Bytes inside) {
    const uint8_t *at = inside.data, *end = at + inside.size, *mark = memchr(at, '\\', inside.size);
    if (!mark)
        return inside;
    uint8_t *start = arena_take(arena, inside.size), *to = start;
    for (; mark; mark = memchr(at, '\\', (size_t)(end - at))) {
        to = mempcpy(to, at, (size_t)(mark - at));
        *to++ = (uint8_t)escaped_bytes[strchr(escape_letters, mark[1]) - escape_letters];
        at = mark + 2;
    }
    to = mempcpy(to, at, (size_t)(end - at));
    return (Bytes){start, (size_t)(to - start)};
}

static void put_back(Lifted *lifted, json_t *value) {
    if (lifted->next == lifted->strings.count)
        return;
    if (json_is_string(value) && lifted->ordinal++ == lifted->strings.items[lifted->next].ordinal) {
        ArenaMark mark = arena_mark(&lifted->arena);
        Bytes string = unescaped(&lifted->arena, lifted->strings.items[lifted->next++].inside);
        json_string_setn_nocheck(value, (const char *)string.data, string.size);
        arena_release(&lifted->arena, mark);
    }
    for (size_t i = 0; i < json_array_size(value); i++)
        put_back(lifted, json_array_get(value, i));
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        put_back(lifted, json_object_iter_value(at));
}

json_t *json_text_load(Bytes text, size_t flags, json_error_t *problem) {
    Lifted lifted = {0};
    Bytes rest = text.size ? lift(&lifted, text) : text;
    // A repeated key would drop a value, and spoil the count.
    json_t *root = lifted.strings.count ? json_loadb((const char *)rest.data, rest.size,
                                                     flags | JSON_REJECT_DUPLICATES, NULL)
                                        : NULL;
    if (root)
        put_back(&lifted, root);
    arena_free(&lifted.arena);
    return root ? root : json_loadb((const char *)text.data, text.size, flags, problem);
}
