// draft.c: the generator's random numbers, names and patterns.
#include "tests/random/draft.h"

#include <string.h>

int draft_below(Draft *d, int bound) {
    // SplitMix64
    uint64_t mixed = d->state += 0x9E3779B97F4A7C15;
    mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9;
    mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EB;
    return (int)(((mixed ^ mixed >> 31) >> 32) * (uint64_t)bound >> 32);
}

int draft_between(Draft *d, int low, int high) {
    return low + draft_below(d, high - low + 1);
}

bool draft_chance(Draft *d, int percent) {
    return draft_below(d, 100) < percent;
}

bool draft_likes(Draft *d, Taste taste, int percent) {
    return draft_chance(d, percent * d->tastes[taste] / 2);
}

const char *draft_name(Draft *d, const char *prefix) {
    return text_format(d->arena, "%s%d", prefix, ++d->names);
}

static const char *expand(Draft *d, char code) {
    static const char *const RELATIONS[] = {"=", "<>", "<", "<=", ">", ">=", "<", ">="};
    static const char *const OPERATORS[] = {"+", "-", "+", "-", "and", "or", "xor"};
    const char *place;
    switch (code) {
    case 'b': return draft_operand(d, &draft_scalars[FORM_BYTE]);
    case 's': return draft_operand(d, &draft_scalars[FORM_SHORTINT]);
    case 'w': return draft_operand(d, &draft_scalars[FORM_WORD]);
    case 'i': return draft_operand(d, &draft_scalars[FORM_INTEGER]);
    case 't': return draft_operand(d, d->working);
    case 'k': return draft_literal(d, d->working);
    case 'c': return draft_condition(d);
    case 'n': return text_format(d->arena, "%d", draft_between(d, 1, 7));
    case 'r': return DRAFT_PICK(d, RELATIONS);
    case 'o': return DRAFT_PICK(d, OPERATORS);
    default:
        place = draft_place(d, d->working, false);
        return place ? place : draft_operand(d, d->working);
    }
}

const char *draft_fill(Draft *d, const char *format, ...) {
    Text pattern = {.arena = d->arena}, text = {.arena = d->arena};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&pattern, format, arguments);
    va_end(arguments);
    const Shape *working = d->working;
    const char *at = text_string(&pattern);
    d->cost += d->repeats;
    for (const char *mark; (mark = strchr(at, '?')); at = mark + 2) {
        text_append(&text, at, mark - at);
        text_add(&text, expand(d, mark[1]));
        d->working = working;
    }
    text_add(&text, at);
    return text.data;
}
