// words.c: numbers in a tracker's text, and the error for a word that is out of place.
#include "compiler/assets/music/words.h"

#include "compiler/base/plaintext.h"

#include <ctype.h>

enum { LONGEST_NUMBER = 6, LONGEST_QUOTE = 20 };

bool line_take(Line *file, Line *line) {
    Bytes rest = {(const uint8_t *)file->at, (size_t)(file->end - file->at)};
    if (!rest.size)
        return false;
    Bytes taken = plaintext_take_line(&rest);
    *line = (Line){(const char *)taken.data, (const char *)taken.data + taken.size, ++file->number};
    file->at = (const char *)rest.data;
    return true;
}

bool word_to_number(Word word, int base, int32_t *value) {
    bool is_negative = base == 10 && word.size && *word.at == '-';
    *value = 0;
    if (word.size == is_negative || word.size > LONGEST_NUMBER)
        return false;
    for (size_t i = is_negative; i < word.size; i++) {
        int c = (uint8_t)word.at[i];
        if (!(base == 10 ? isdigit(c) : isxdigit(c)))
            return false;
        *value = *value * base + (isdigit(c) ? c - '0' : toupper(c) - 'A' + 10);
    }
    *value = is_negative ? -*value : *value;
    return true;
}

bool line_refuse(Track *t, const Line *line, Word found, const char *wanted) {
    const char *hint = "export the file again from the tracker, or correct that line";
    if (!found.size)
        return conversion_fail(t->c, E_ASSET_FORMAT, hint, "line %u ends where %s should be",
                               line->number, wanted);
    return conversion_fail(
        t->c, E_ASSET_FORMAT, hint, "line %u has `%.*s` where %s should be", line->number,
        found.size < LONGEST_QUOTE ? (int)found.size : LONGEST_QUOTE, found.at, wanted);
}

bool line_decimal(Track *t, Line *line, int32_t low, int32_t high, int32_t *value) {
    Word word = word_take(line);
    return (word_to_number(word, 10, value) && *value >= low && *value <= high) ||
           line_refuse(t, line, word,
                       text_format(t->c->scratch, "a number from %d to %d", low, high));
}

bool line_hex_byte(Track *t, Line *line, int32_t *value) {
    Word word = word_take(line);
    return (word_to_number(word, 16, value) && *value < TRACKER_LIMIT) ||
           line_refuse(t, line, word, "a number from 00 to FF");
}

bool line_colon(Track *t, Line *line) {
    Word word = word_take(line);
    return word_is(word, ":") || line_refuse(t, line, word, "a colon");
}
