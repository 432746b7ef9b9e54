// expressions.c: random values, conditions and calls.
#include "tests/random/draft.h"

#include <string.h>

enum { CALL_BUDGET = 4000, PURE_CALL_BUDGET = 60 };

typedef struct {
    Taste taste; // TASTE_COUNT for all programs
    const char *pattern;
} Pattern;

// `%` stands for the name of the working type.
static const Pattern INTEGER_PATTERNS[] = {
    {TASTE_COUNT, "(?t + ?t)"},
    {TASTE_COUNT, "(?t - ?t)"},
    {TASTE_COUNT, "(?t + ?k)"},
    {TASTE_COUNT, "(?t - ?k)"},
    {TASTE_COUNT, "(?k - ?t)"},
    {TASTE_COUNT, "(?t + ?n)"},
    {TASTE_COUNT, "(?t - 1)"},
    {TASTE_COUNT, "(?t + ?t - ?t + ?k)"},
    {TASTE_COUNT, "(-?t)"},
    {TASTE_COUNT, "%(?b)"},
    {TASTE_COUNT, "%(ord(?c))"},
    {TASTE_COUNT, "(?t + (?n * ?n - ?n div 8))"},
    {TASTE_SIGNED, "%(?s)"},
    {TASTE_SIGNED, "%(?i)"},
    {TASTE_WIDE, "%(?w)"},
    {TASTE_WIDE, "%((word(?b) shl 8) or ?b)"},
    {TASTE_WIDE, "%(hi(?w + ?b))"},
    {TASTE_WIDE, "%(hi(?w))"},
    {TASTE_WIDE, "%(lo(?w))"},
    {TASTE_WIDE, "%(hi(?i))"},
    {TASTE_WIDE, "%(word(?b) * 256 + ?b)"},
    {TASTE_BITS, "(?t and ?t)"},
    {TASTE_BITS, "(?t or ?t)"},
    {TASTE_BITS, "(?t xor ?t)"},
    {TASTE_BITS, "(?t and ?k)"},
    {TASTE_BITS, "(?t and ?n)"},
    {TASTE_BITS, "(?k or ?t)"},
    {TASTE_BITS, "(?t xor ?k)"},
    {TASTE_BITS, "(not ?t)"},
    {TASTE_BITS, "(?t and not ?k)"},
    {TASTE_SHIFTS, "(?t shl ?n)"},
    {TASTE_SHIFTS, "(?t shr ?n)"},
    {TASTE_SHIFTS, "(?t shr 1)"},
    {TASTE_SHIFTS, "(?t shl (?n + ?n))"},
    {TASTE_SHIFTS, "(?t shr (?n + 7))"},
    {TASTE_SHIFTS, "(?t shl (?b and 15))"},
    {TASTE_SHIFTS, "(?t shr (?b and 7))"},
    {TASTE_SHIFTS, "(?t shr ?b)"},
    {TASTE_SHIFTS, "(%(1) shl ?b)"},
    {TASTE_SHIFTS, "((?t shr ?n) shl ?n)"},
    {TASTE_PRODUCTS, "(?t * ?t)"},
    {TASTE_PRODUCTS, "(?t * ?k)"},
    {TASTE_PRODUCTS, "%(word(byte(?b)) * byte(?b))"},
    {TASTE_PRODUCTS, "%(word(?w) div byte(?b or 1))"},
    {TASTE_PRODUCTS, "((?t and ?n) * (?t and 31))"},
    {TASTE_PRODUCTS, "(?n * ?t + ?t)"},
    {TASTE_PRODUCTS, "(?t div ?k)"},
    {TASTE_PRODUCTS, "(?t mod ?k)"},
    {TASTE_PRODUCTS, "(?t div (?n + ?n))"},
    {TASTE_PRODUCTS, "(?t * ?n div ?n)"},
    {TASTE_PRODUCTS, "(?t mod ?n)"},
    {TASTE_PRODUCTS, "(?t div (?t or 1))"},
    {TASTE_PRODUCTS, "(?t mod (?t or ?n))"},
    {TASTE_INTRINSICS, "min(%(?t), ?t)"},
    {TASTE_INTRINSICS, "max(?v, ?t)"},
    {TASTE_INTRINSICS, "min(?v, ?k)"},
    {TASTE_INTRINSICS, "max(?k, %(?t))"},
    {TASTE_INTRINSICS, "abs(%(?t))"},
    {TASTE_INTRINSICS, "%(abs(?i))"},
    {TASTE_WIDE, "%((word(byte(?b)) + byte(?b)) shr ?n)"},
    {TASTE_SIGNED, "%(integer(shortint(?s)) div ?n)"},
    {TASTE_SIGNED, "%(integer(shortint(?s)) shr ?n)"},
    {TASTE_PRODUCTS, "%(byte(byte(?b) + 1) mod (?n + 2))"},
    {TASTE_SHIFTS, "%((word(?w) shr (?n div 2)) and ((255 shr (?n div 3)) - ?n))"},
    {TASTE_INTRINSICS, "%(abs(integer(byte(?b)) - byte(?b)))"},
    {TASTE_INTRINSICS, "%(abs(integer(shortint(?s))))"},
    {TASTE_INTRINSICS, "succ(?v)"},
    {TASTE_INTRINSICS, "pred(%(?t))"},
};

static const Pattern CONDITION_PATTERNS[] = {
    {TASTE_COUNT, "(?t ?r ?t)"},
    {TASTE_COUNT, "(?t ?r ?t)"},
    {TASTE_COUNT, "(?v ?r ?v)"},
    {TASTE_COUNT, "(?v ?r ?k)"},
    {TASTE_COUNT, "(?t ?r ?k)"},
    {TASTE_COUNT, "(?k ?r ?t)"},
    {TASTE_COUNT, "(?t ?r 0)"},
    {TASTE_COUNT, "(?t - ?t ?r ?n)"},
    {TASTE_BITS, "((?t and ?k) <> 0)"},
    {TASTE_BITS, "((?t and ?n) = 0)"},
    {TASTE_BITS, "((?b and 128) <> 0)"},
    {TASTE_BITS, "((?t and 1) = 1)"},
    {TASTE_WIDE, "((?i or 255) ?r (?i and -256))"},
    {TASTE_SIGNED, "(?s ?r ?b)"},
    {TASTE_SIGNED, "(abs(integer(?i)) ?r ?n)"},
    {TASTE_SIGNED, "(abs(integer(?i) - ?s) ?r 127 + ?n)"},
    {TASTE_SIGNED, "(integer(?i) ?r byte(?b))"},
    {TASTE_SIGNED, "(byte(?b) ?r integer(?i))"},
    {TASTE_SIGNED, "(integer(shortint(?s)) ?r ?s)"},
    {TASTE_COUNT, "(byte(byte(?b) + ?n) ?r ?n)"},
    {TASTE_BRANCHES, "(?c and ?c)"},
    {TASTE_BRANCHES, "(?c or ?c)"},
    {TASTE_BRANCHES, "(?c and ?c or ?c)"},
    {TASTE_BRANCHES, "(not ?c)"},
    {TASTE_BRANCHES, "(?c xor ?c)"},
    {TASTE_BRANCHES, "(?c = ?c)"},
};

static const char *from_patterns(Draft *d, const Pattern *patterns, int count) {
    const Pattern *chosen;
    do
        chosen = &patterns[draft_below(d, count)];
    while (chosen->taste != TASTE_COUNT && !draft_likes(d, chosen->taste, 66));
    const char *name = strchr(chosen->pattern, '%');
    d->depth++;
    const char *text = name ? draft_fill(d, "%.*s%s%s", (int)(name - chosen->pattern),
                                         chosen->pattern, d->working->name, name + 1)
                            : draft_fill(d, "%s", chosen->pattern);
    d->depth--;
    return text;
}

static bool goes_deeper(Draft *d) {
    return d->depth < d->max_depth && draft_chance(d, 72 - d->depth * 14);
}

static const char *some_call(Draft *d, const Shape *result) {
    Routine *routine = draft_callee(d, result);
    return routine ? draft_call(d, routine) : NULL;
}

// A variable, a call or a literal, as a value of exactly `shape`.
static const char *leaf(Draft *d, const Shape *shape) {
    const char *text = NULL;
    if (d->depth <= d->max_depth && draft_likes(d, TASTE_CALLS, 16))
        text = some_call(d, shape);
    if (!text && draft_chance(d, 95))
        text = draft_place(d, shape, false);
    d->cost += d->repeats;
    if (text || shape->form >= FORM_BOOLEAN)
        return text ? text : draft_literal(d, shape);
    const char *other = draft_place(d, draft_integer_shape(d), false);
    return text_format(d->arena, "%s(%s)", shape->name, other ? other : draft_literal(d, shape));
}

static bool is_enumeration(const Variable *variable, const Shape *unused) {
    (void)unused;
    return variable->shape->form == FORM_ENUMERATION;
}

static const char *integer_operand(Draft *d, const Shape *shape) {
    Remembered *known = &DRAFT_PICK(d, d->remembered);
    if (known->shape == shape && (known->loop == d->loop || !draft_mentions(known->text, "I")) &&
        draft_chance(d, 25))
        return known->text;
    if (goes_deeper(d)) {
        d->working = shape;
        const char *text = from_patterns(d, INTEGER_PATTERNS, COUNT_OF(INTEGER_PATTERNS));
        if (strlen(text) < 40 && !strstr(text, "Get"))
            *known = (Remembered){text, shape, d->loop};
        return text;
    }
    const Variable *member = draft_chance(d, 4) ? draft_find(d, is_enumeration, NULL) : NULL;
    if (member && shape->form != FORM_SHORTINT)
        return text_format(d->arena, "ord(%s)", member->name);
    if (shape->bytes == 2 && draft_chance(d, 35)) {
        bool is_signed = shape->low < 0 && draft_chance(d, 50);
        shape = &draft_scalars[is_signed ? FORM_SHORTINT : FORM_BYTE];
    }
    return leaf(d, shape);
}

static const char *member_operand(Draft *d, const Shape *shape) {
    if (!goes_deeper(d))
        return leaf(d, shape);
    d->depth++;
    const char *text;
    if (draft_chance(d, 70)) {
        text = text_format(d->arena, "%s(%s)", shape->name, draft_ranged(d, 0, shape->high));
    } else {
        d->working = shape;
        text = draft_fill(d, "succ(min(?t, %s))", draft_number(d, shape, shape->high - 1));
    }
    d->depth--;
    return text;
}

const char *draft_condition(Draft *d) {
    const Shape *shape = draft_scalar_shape(d);
    if (d->depth <= d->max_depth && draft_likes(d, TASTE_CALLS, 20)) {
        const char *call = some_call(d, &draft_scalars[FORM_BOOLEAN]);
        if (call)
            return call;
    }
    const char *flag = shape->form == FORM_BOOLEAN ? draft_place(d, shape, false) : NULL;
    if (flag)
        return flag;
    d->working = shape->form == FORM_BOOLEAN ? draft_integer_shape(d) : shape;
    if (shape->form == FORM_ENUMERATION || d->depth > d->max_depth)
        return draft_fill(d, "(?v ?r ?k)");
    return from_patterns(d, CONDITION_PATTERNS, COUNT_OF(CONDITION_PATTERNS));
}

const char *draft_operand(Draft *d, const Shape *shape) {
    if (shape->form == FORM_BOOLEAN)
        return draft_condition(d);
    return shape->form == FORM_ENUMERATION ? member_operand(d, shape) : integer_operand(d, shape);
}

const char *draft_value(Draft *d, const Shape *shape) {
    return draft_chance(d, 14) ? draft_literal(d, shape) : draft_operand(d, shape);
}

// A part of the caller's target, of an earlier argument, or of what the routine itself names.
static Variable alias_for(Draft *d, const Routine *routine, const Variable *arguments, int at) {
    const Shape *shape = routine->parameters[at].shape;
    const Variable *root = d->target && draft_chance(d, 60) ? d->target
                           : at && draft_chance(d, 50)      ? &arguments[draft_below(d, at)]
                           : draft_chance(d, 50)            ? draft_touched(d, routine, shape)
                                                            : NULL;
    return root && root->shape ? draft_part(d, root, shape, *routine->modes[at] == 'v')
                               : (Variable){0};
}

// It has a shape if it is a place.
static Variable argument_for(Draft *d, const Routine *routine, const Variable *arguments, int at) {
    const Variable *parameter = &routine->parameters[at];
    const Shape *shape = parameter->shape;
    char mode = *routine->modes[at];
    Variable alias = mode ? alias_for(d, routine, arguments, at) : (Variable){0};
    if (alias.name)
        return alias;
    if (parameter->is_ranged)
        return (Variable){.name = draft_ranged(d, parameter->low, parameter->high)};
    if (mode != 'v' && shape->form < FORM_RECORD && (!mode || draft_chance(d, 50)))
        return (Variable){.name = draft_chance(d, 25) ? draft_literal(d, shape)
                                                      : draft_value(d, shape)};
    bool is_open = shape->form == FORM_OPEN_ARRAY;
    if (mode == 'c' && is_open && shape->element->form == FORM_BYTE && draft_chance(d, 20))
        return (Variable){.name = draft_text(d)};
    return draft_variable_part(d, shape, mode == 'v' || draft_chance(d, 50));
}

const char *draft_call(Draft *d, Routine *routine) {
    Text text = {.arena = d->arena};
    Variable arguments[DRAFT_MAX_PARAMETERS];
    for (int i = 0; i < routine->parameter_count; i++) {
        d->depth++;
        arguments[i] = argument_for(d, routine, arguments, i);
        d->depth--;
        if (!arguments[i].name)
            return NULL;
        text_printf(&text, "%s%s", i ? ", " : "", arguments[i].name);
    }
    const Variable *inherited = draft_touched(d, routine, NULL);
    if (inherited)
        VECTOR_PUSH(d->arena, d->touched, *inherited);
    routine->is_called = true;
    d->cost += d->repeats * routine->cost;
    if (!text.size && draft_chance(d, 50))
        return routine->name;
    return text_format(d->arena, "%s(%s)", routine->name, text_string(&text));
}

Routine *draft_callee(Draft *d, const Shape *result) {
    int count = (int)d->routines.count, start = count ? draft_below(d, count) : 0;
    for (int i = 0; i < count; i++) {
        Routine *routine = &d->routines.items[(start + i) % count];
        if (routine->result == result && (routine->is_pure || !d->is_pure) &&
            routine->cost * d->repeats <= (d->is_pure ? PURE_CALL_BUDGET : CALL_BUDGET))
            return routine;
    }
    return NULL;
}
