// words.h: the lines and words of a tracker's text.
#pragma once
#include "compiler/assets/music/tracker.h"

#include <strings.h>

typedef struct {
    const char *at;
    size_t size;
} Word;

// Takes a line from the rest of the file. False at its end.
bool line_take(Line *file, Line *line);

static inline bool is_word_gap(char c) {
    return c == ' ' || c == '\t';
}

// A colon is a word of its own. At the end of the line, the word is empty.
static inline Word word_take(Line *line) {
    const char *at = line->at, *end = line->end;
    while (at < end && is_word_gap(*at))
        at++;
    const char *start = at;
    if (at < end && *at++ != ':')
        while (at < end && !is_word_gap(*at) && *at != ':')
            at++;
    line->at = at;
    return (Word){start, (size_t)(at - start)};
}

// In any letter case.
static inline bool word_is(Word word, const char *text) {
    return word.size == strlen(text) && (*word.at | 0x20) == (*text | 0x20) &&
           (memcmp(word.at, text, word.size) == 0 || strncasecmp(word.at, text, word.size) == 0);
}

static inline bool line_is_empty(Line line) {
    return !word_take(&line).size;
}

// In base 10, which may be negative, or 16.
bool word_to_number(Word word, int base, int32_t *value);

// Reports that `found` stands where `wanted` should, and gives false.
bool line_refuse(Track *t, const Line *line, Word found, const char *wanted);
// Each takes a word, and refuses any other than its name says.
bool line_decimal(Track *t, Line *line, int32_t low, int32_t high, int32_t *value);
bool line_hex_byte(Track *t, Line *line, int32_t *value);
bool line_colon(Track *t, Line *line);
