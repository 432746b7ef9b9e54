// plaintext.h: text and names in the forms in which editors and systems save them.
#pragma once
#include "compiler/base/text.h"

#include <stdbool.h>

// `content` as UTF-8 without a byte order mark. Only a mark says that it is UTF-16: nothing is
// guessed, and all else, damaged UTF-16 included, is given back as it is.
Bytes plaintext_decode(Arena *arena, Bytes content);

bool plaintext_has_utf16_mark(Bytes content);
bool plaintext_is_utf8(const char *text);

// The size of the UTF-8 character at `at`, or 0 if the bytes before `end` form none.
uint32_t plaintext_character_size(const uint8_t *at, const uint8_t *end);
// The same, but 0 unless it is one of Unicode's spaces, which come with text copied from a page.
uint32_t plaintext_space_size(const uint8_t *at, const uint8_t *end);

// Whether the character of `size` bytes at `at` is a control character, or with 0 is none at all.
bool plaintext_is_unprintable(const uint8_t *at, uint32_t size);

// Appends users' bytes as text that is safe on one line of any output: valid UTF-8, with a space
// for a tab and U+FFFD for any other control character.
void plaintext_show(Text *text, Bytes bytes);

// Takes the first line off `text`, with its LF, CR LF or CR, and gives it without outer blanks.
Bytes plaintext_take_line(Bytes *text);

// Whether two names differ at most in letter case and in how their accents are composed, which
// Windows and macOS do not count.
bool plaintext_alike(const char *left, const char *right);

// Where the first CR or LF from `at` on is; the size if there is none.
size_t plaintext_line_end(Bytes text, size_t at);
