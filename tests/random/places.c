// places.c: variables, elements and fields, and indexes that stay within their bounds.
#include "tests/random/draft.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { RECENT = 8 };

Variable *draft_find(Draft *d, VariableTest *test, const Shape *shape) {
    int count = (int)d->scope.count;
    int start = count ? draft_below(d, count) : 0;
    for (int try = -12; count && try < count; try++) {
        int reach = try < -7 && count > RECENT && start % 3 ? RECENT : count;
        int at = try < 0 ? count - 1 - draft_below(d, reach) : (start + try) % count;
        Variable *variable = &d->scope.items[at];
        if ((at >= (int)d->floor || variable->is_constant) && test(variable, shape))
            return variable;
    }
    return NULL;
}

static bool matches(const Shape *shape, const Shape *wanted) {
    return shape == wanted ||
           (wanted->form == FORM_OPEN_ARRAY && shape->element == wanted->element);
}

static bool holds(const Shape *shape, const Shape *wanted) {
    for (int i = 0; i < shape->field_count; i++)
        if (holds(shape->fields[i], wanted))
            return true;
    return matches(shape, wanted) || (shape->element && holds(shape->element, wanted));
}

static bool can_read(const Variable *variable, const Shape *wanted) {
    return holds(variable->shape, wanted);
}

static bool can_write(const Variable *variable, const Shape *wanted) {
    return variable->is_writable && !variable->is_ranged && holds(variable->shape, wanted);
}

static bool fits_range(const Variable *variable, const Shape *range) {
    return variable->is_ranged && variable->shape->form <= FORM_INTEGER &&
           variable->high - variable->low <= range->high - range->low;
}

static const char *shifted(Draft *d, const char *value, int offset) {
    if (!offset)
        return value;
    return text_format(d->arena, "%s %c %d", value, offset < 0 ? '-' : '+', abs(offset));
}

// An affine function of a variable with a known range, such as `I * 2 + 1` or `7 - I`.
static const char *from_variable(Draft *d, const Variable *v, const Shape *range, bool is_index) {
    int room = range->high - range->low, span = v->high - v->low;
    int scale = draft_chance(d, 25) ? draft_between(d, 2, 8) : 1;
    if (span * scale > room || abs(v->high) * scale > 16000 || abs(v->low) * scale > 16000)
        scale = 1;
    int first = range->low + draft_below(d, room - span * scale + 1);
    if (scale == 1 && v->low >= range->low && v->high <= range->high && draft_chance(d, 55))
        first = v->low;
    const char *term = scale > 1 ? text_format(d->arena, "%s * %d", v->name, scale) : v->name;
    int offset = first - v->low * scale;
    bool is_bare = is_index && v->shape->low <= range->low && range->high <= 255;
    const char *text = shifted(d, term, offset);
    if (v->shape->form == FORM_BYTE && range->form == FORM_BYTE && offset % 256 &&
        draft_chance(d, 30))
        text = shifted(d, term, offset < 0 ? offset % 256 + 256 : offset % 256 - 256);
    else if (first + v->high * scale <= v->shape->high && first + v->high * scale >= 0 &&
             draft_chance(d, 15))
        text = text_format(d->arena, "%d - %s", first + v->high * scale, term);
    is_bare |= text == v->name && v->shape->form == range->form;
    is_bare |= is_index && range->form == FORM_WORD && v->shape->low == 0;
    if (abs(offset) > 255 && v->shape->bytes == 1)
        is_bare &= range->form == FORM_WORD;
    return is_bare ? text : text_format(d->arena, "%s(%s)", range->name, text);
}

// Any value, forced into 0 to `room`.
static const char *confined(Draft *d, int room) {
    const char *any = room > 255 || draft_likes(d, TASTE_WIDE, 8) ? "word(?w)" : "byte(?b)";
    int bits = 31 - __builtin_clz(room + 1), width = *any == 'w' ? 16 : 8;
    const char *text;
    if (room >= 255 && draft_chance(d, 30))
        return draft_fill(d, "byte(?b)");
    if (room > 255 && draft_chance(d, 30))
        return draft_fill(d, "((?w and %d) + (?b and %d))", (1 << (bits - 1)) - 1,
                          bits > 8 ? 255 : 127);
    if (room > 263 && draft_chance(d, 15))
        return draft_fill(d, "(256 + (?b and 7))");
    if (room != 255 && draft_likes(d, TASTE_PRODUCTS, 20))
        text = draft_fill(d, "(%s mod %d)", any, room + 1);
    else if (draft_likes(d, TASTE_SHIFTS, 20))
        text = draft_fill(d, "(%s shr %d)", any, width - bits);
    else if (draft_likes(d, TASTE_INTRINSICS, 20))
        text = draft_fill(d, "min(%s, %d)", any, room);
    else
        text = draft_fill(d, "(%s and %d)", *any == 'w' ? "?w" : "?b", (1 << bits) - 1);
    return room <= 255 && *any == 'w' ? text_format(d->arena, "byte(%s)", text) : text;
}

static const char *ranged(Draft *d, int low, int high, bool is_index) {
    Shape range = draft_scalars[low < 0 ? FORM_SHORTINT : high > 255 ? FORM_WORD : FORM_BYTE];
    range.low = low;
    range.high = high;
    const Variable *variable = draft_chance(d, 70) ? draft_find(d, fits_range, &range) : NULL;
    if (variable && (low < 0 || high - low < 6 || draft_chance(d, 80)))
        return from_variable(d, variable, &range, is_index);
    if (variable) {
        int scale = draft_between(d, 1, (high - low + 1) / 2 > 32 ? 32 : (high - low + 1) / 2);
        int rows = scale > 1 ? (high - low + 1) / scale - 1 : (high - low) / 2;
        const char *row = ranged(d, 0, rows, false);
        const char *column = ranged(d, low, high - rows * scale, false);
        return text_format(d->arena, is_index ? "(%s) * %d + %s" : "((%s) * %d + %s)", row, scale,
                           column);
    }
    if (low == high || d->depth > d->max_depth || draft_chance(d, 35))
        return text_format(d->arena, "%d",
                           draft_chance(d, 25) ? high : draft_between(d, low, high));
    d->depth++;
    const char *value = confined(d, high - low);
    d->depth--;
    return shifted(d, low < 0 ? text_format(d->arena, "shortint(%s)", value) : value, low);
}

const char *draft_ranged(Draft *d, int low, int high) {
    return ranged(d, low, high, false);
}

static bool is_open_index(const Variable *variable, const Shape *array) {
    return variable->indexes && !strcmp(variable->indexes, array->name);
}

static const char *index_of(Draft *d, const char *array, const Shape *shape) {
    if (shape->index) {
        d->depth++;
        const char *member = draft_operand(d, shape->index);
        d->depth--;
        return member;
    }
    if (shape->form == FORM_ARRAY)
        return ranged(d, shape->low, shape->high, true);
    const Variable *counter = draft_find(d, is_open_index, &(Shape){.name = array});
    if (counter && draft_chance(d, 80))
        return draft_chance(d, 75) ? counter->name
                                   : text_format(d->arena, "high(%s) - %s", array, counter->name);
    if (draft_chance(d, 50))
        return ranged(d, 0, draft_chance(d, 50) ? 7 : draft_below(d, 4), false);
    if (strchr(array, '(') || d->depth > d->max_depth)
        return "0";
    d->depth++;
    const char *index = draft_chance(d, 40)   ? draft_fill(d, "high(%s)", array)
                        : draft_chance(d, 50) ? draft_fill(d, "min(?b, high(%s))", array)
                                              : draft_fill(d, "?w mod length(%s)", array);
    d->depth--;
    return index;
}

// Moves `place` one step towards a part that holds `wanted`.
static void descend(Draft *d, Variable *place, const Shape *wanted) {
    const Shape *shape = place->shape;
    if (shape->element) {
        const char *index = index_of(d, place->name, shape);
        int length = (int)strlen(place->name);
        bool joins = place->name[length - 1] == ']' && draft_chance(d, 70);
        place->name = text_format(d->arena, "%.*s%s%s]", length - joins, place->name,
                                  joins ? ", " : "[", index);
        place->shape = shape->element;
        return;
    }
    int field = draft_below(d, shape->field_count);
    while (!holds(shape->fields[field], wanted))
        field = (field + 1) % shape->field_count;
    place->name = text_format(d->arena, "%s.F%d", place->name, field);
    place->shape = shape->fields[field];
}

bool draft_mentions(const char *text, const char *letters) {
    while ((text = strpbrk(text, letters)))
        if (isdigit((unsigned char)*++text))
            return true;
    return false;
}

static bool is_global(const char *place) {
    return draft_mentions(place, "G") && !draft_mentions(place, "PLI") && !strstr(place, "Get");
}

// A loop or a test may have come to rely on a variable since it was noted.
static bool is_locked(const Draft *d, const char *name) {
    for (uint32_t i = 0; i < d->scope.count; i++)
        if (!d->scope.items[i].is_writable && !strcmp(d->scope.items[i].name, name))
            return true;
    return false;
}

Variable draft_part(Draft *d, const Variable *root, const Shape *shape, bool writable) {
    Variable whole = {.name = root->name, .shape = root->shape};
    whole.is_writable = root->is_writable && !root->is_ranged && !is_locked(d, root->name);
    if (!holds(whole.shape, shape) || (writable && !whole.is_writable))
        return (Variable){0};
    Variable place = whole;
    while (!matches(place.shape, shape)) {
        descend(d, &place, shape);
        d->cost += d->repeats * 2;
        if (strlen(place.name) < 32 && draft_chance(d, 35))
            VECTOR_PUSH(d->arena, d->scope, place);
    }
    for (int copies = writable ? 3 : 1; copies && is_global(whole.name); copies--)
        VECTOR_PUSH(d->arena, d->touched, is_global(place.name) ? place : whole);
    return place;
}

Variable draft_variable_part(Draft *d, const Shape *shape, bool writable) {
    const Variable *root = draft_find(d, writable ? can_write : can_read, shape);
    return root ? draft_part(d, root, shape, writable) : (Variable){0};
}

const char *draft_place(Draft *d, const Shape *shape, bool writable) {
    return draft_variable_part(d, shape, writable).name;
}

static bool is_anything(const Variable *variable, const Shape *unused) {
    (void)unused;
    return !variable->is_constant;
}

Variable draft_some_scalar(Draft *d, const Variable *root) {
    root = root ? root : draft_find(d, is_anything, NULL);
    if (!root)
        return (Variable){0};
    const Shape *shape = root->shape;
    while (shape->form >= FORM_RECORD)
        shape = shape->element ? shape->element : shape->fields[draft_below(d, shape->field_count)];
    return draft_part(d, root, shape, false);
}

const Variable *draft_touched(Draft *d, const Routine *routine, const Shape *shape) {
    for (int try = 0; routine->touched.count && !d->is_pure && try < 8; try++) {
        const Variable *variable =
            &routine->touched.items[draft_below(d, (int)routine->touched.count)];
        if (!shape || holds(variable->shape, shape))
            return variable;
    }
    return NULL;
}
