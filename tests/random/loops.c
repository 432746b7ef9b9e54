// loops.c: random loops. Their counters join the scope with a known range, and a sweep over an
// array adds the elements at and beside the counter, as a game's loop over its actors would.
#include "tests/random/draft.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_REPEATS = 400, MAX_PURE_REPEATS = 3 };

#define BYTE (&draft_scalars[FORM_BYTE])
#define WORD (&draft_scalars[FORM_WORD])

// A counter, and what must be put back when its loop ends.
typedef struct {
    Variable counter;
    uint32_t scope;
    int borrowed; // the place in the scope of a variable that counts, or -1
} Loop;

const char *draft_new_local(Draft *d, const Shape *shape) {
    const char *name = draft_name(d, "I");
    text_printf(d->locals, "var %s: %s;\n", name, shape->name);
    return name;
}

bool draft_can_count(const Variable *variable, const Shape *shape) {
    return variable->shape == shape && (variable->is_plain || variable->is_reference) &&
           variable->is_writable && !variable->is_ranged && !variable->is_watched &&
           !strchr(variable->name, '.');
}

static Loop open_loop(Draft *d, const Shape *shape, int low, int high) {
    Variable *borrowed = draft_chance(d, 35) ? draft_find(d, draft_can_count, shape) : NULL;
    if (borrowed && d->is_pure && (borrowed->is_reference || d->tastes[TASTE_ASM]))
        borrowed = NULL; // a counter with another name leaves the callback's loop without a bound
    const char *name = borrowed ? borrowed->name : draft_new_local(d, shape);
    if (borrowed)
        borrowed->is_writable = false;
    return (Loop){{name, shape, .is_ranged = true, .low = low, .high = high},
                  d->scope.count,
                  borrowed ? (int)(borrowed - d->scope.items) : -1};
}

static void body(Draft *d, const Loop *loop, int rounds, const char *closing) {
    int repeats = d->repeats, outer = d->loop;
    d->repeats *= rounds > 1 ? rounds : 1;
    d->loop = ++d->names;
    d->loops++;
    for (int copies = 0; copies < 2; copies++)
        VECTOR_PUSH(d->arena, d->scope, loop->counter);
    draft_block(d, closing);
    d->loops--;
    d->loop = outer;
    d->repeats = repeats;
}

static void close_loop(Draft *d, const Loop *loop) {
    d->scope.count = loop->scope;
    d->loop = ++d->names;
    if (loop->borrowed < 0)
        return;
    d->scope.items[loop->borrowed].is_writable = true;
    if (draft_chance(d, 50))
        draft_report(d, loop->counter.name, loop->counter.shape);
}

static int most_rounds(const Draft *d) {
    int most = (d->is_pure ? MAX_PURE_REPEATS : MAX_REPEATS) / d->repeats;
    return most > 1 ? most : 1;
}

static void for_heading(Draft *d, const char *counter, const char *low, const char *high) {
    if (draft_chance(d, 70))
        DRAFT_LINE(d, "for %s := %s to %s do", counter, low, high);
    else
        DRAFT_LINE(d, "for %s := %s downto %s do", counter, high, low);
}

// Sets the range of a loop: often at an end of its type, or across a carry. It may be empty.
static void pick_range(Draft *d, const Shape *shape, int *low, int *high) {
    static const int ROUNDS[] = {0, 1, 2,  2,  3,  3,  4,   4,   5,   6,   7,
                                 8, 8, 10, 16, 20, 33, 129, 130, 200, 256, 257};
    int rounds = DRAFT_PICK(d, ROUNDS);
    while (rounds > most_rounds(d) || rounds > shape->high - shape->low + 1)
        rounds /= 2;
    *low = draft_chance(d, 55)   ? draft_below(d, 2)
           : draft_chance(d, 30) ? shape->high
                                 : draft_edge_value(d, shape);
    *low -= *low > 1 ? draft_below(d, rounds + 1) : 0;
    if (*low + rounds - 1 > shape->high)
        *low = shape->high - rounds + 1;
    if (*low < shape->low + !rounds)
        *low = shape->low + !rounds;
    *high = *low + rounds - 1;
}

static const char *bound(Draft *d, const Shape *shape, int value, int low, int high) {
    if (d->is_pure || shape->form == FORM_ENUMERATION || high <= low || draft_chance(d, 60))
        return draft_number(d, shape, value);
    if (low >= 0 && high <= 255 && shape->form != FORM_SHORTINT)
        return draft_ranged(d, low, high);
    return text_format(d->arena, "%s(%d + %s)", shape->name, low,
                       draft_ranged(d, 0, high - low > 255 ? 255 : high - low));
}

void draft_for(Draft *d) {
    const Shape *shape = draft_scalar_shape(d);
    shape = shape->form == FORM_BOOLEAN ? BYTE : shape;
    int low, high;
    pick_range(d, shape, &low, &high);
    const char *first = bound(d, shape, low, low, high), *last = bound(d, shape, high, low, high);
    Loop loop = open_loop(d, shape, low, high < low ? low : high);
    for_heading(d, loop.counter.name, first, last);
    body(d, &loop, high - low + 1, "end;");
    close_loop(d, &loop);
}

// Bounds that the compiler knows nothing of, and that may wrap or have effects.
void draft_wild_for(Draft *d) {
    const Shape *shape = draft_integer_shape(d);
    const char *base = draft_place(d, shape, false);
    if (!base || d->is_pure || most_rounds(d) < 8)
        return;
    bool is_free = shape->bytes == 1 && most_rounds(d) >= 256 && draft_chance(d, 40);
    d->working = shape;
    const char *first = is_free               ? draft_value(d, shape)
                        : draft_chance(d, 30) ? text_format(d->arena, "%s - 1", base)
                                              : base;
    const char *last = is_free               ? draft_value(d, shape)
                       : draft_chance(d, 65) ? draft_fill(d, "%s + ?n", base)
                                             : draft_fill(d, "%s + (?t and 7) - 1", base);
    Loop loop = open_loop(d, shape, 0, 0);
    loop.counter.is_ranged = false;
    for_heading(d, loop.counter.name, first, last);
    body(d, &loop, is_free ? 100 : 6, "end;");
    close_loop(d, &loop);
}

static bool is_array(const Variable *variable, const Shape *unused) {
    (void)unused;
    return variable->shape->element && !strchr(variable->name, '(');
}

static bool covers(const Variable *variable, const Shape *range) {
    const Shape *shape = variable->shape;
    return shape->form == FORM_ARRAY && shape->index == range->index && shape->low <= range->low &&
           shape->high >= range->high;
}

static void add_element(Draft *d, const Variable *array, const char *index) {
    Variable element = {text_format(d->arena, "%s[%s]", array->name, index), array->shape->element,
                        .is_writable = array->is_writable};
    VECTOR_PUSH(d->arena, d->scope, element);
}

static void sweep_open_array(Draft *d, const Variable *array) {
    bool is_narrow = draft_chance(d, 40);
    Loop loop = open_loop(d, is_narrow ? BYTE : WORD, 0, 0);
    loop.counter.is_ranged = false;
    loop.counter.indexes = array->name;
    for_heading(d, loop.counter.name, "0",
                text_format(d->arena, is_narrow ? "byte(high(%s))" : "high(%s)", array->name));
    add_element(d, array, loop.counter.name);
    add_element(d, array, loop.counter.name);
    body(d, &loop, 24, "end;");
    close_loop(d, &loop);
}

static const Shape *counter_shape(Draft *d, const Shape *array) {
    const Shape *shape = array->index ? array->index : draft_chance(d, 75) ? BYTE : NULL;
    while (!shape || shape->low > array->low || shape->high < array->high)
        shape = &draft_scalars[draft_below(d, FORM_INTEGER + 1)];
    return shape;
}

void draft_sweep(Draft *d) {
    const Variable *found = draft_find(d, is_array, NULL);
    if (!found)
        return;
    Variable array = *found;
    if (array.shape->form == FORM_OPEN_ARRAY) {
        if (most_rounds(d) >= 24)
            sweep_open_array(d, &array);
        return;
    }
    Shape range = *array.shape;
    const Shape *shape = counter_shape(d, &range);
    int margin = !range.index && range.high - range.low > 3 && draft_chance(d, 35);
    range.low += margin;
    range.high -= margin;
    int excess =
        range.high - range.low + 1 - most_rounds(d) * (d->repeats > 1 || d->is_pure ? 1 : 2);
    if (excess > 0) {
        range.low += draft_below(d, excess + 1);
        range.high = range.low + most_rounds(d) - 1;
    }
    const char *last = bound(d, shape, range.high, range.low, range.high);
    Loop loop = open_loop(d, shape, range.low, range.high);
    const char *counter = loop.counter.name;
    for_heading(d, counter, draft_number(d, shape, range.low), last);
    const Variable *other = draft_find(d, covers, &range);
    if (other)
        add_element(d, other, counter);
    for (int side = -margin; side <= 1; side++)
        add_element(d, &array,
                    side && margin ? text_format(d->arena, "%s %c 1", counter, side < 0 ? '-' : '+')
                                   : counter);
    body(d, &loop, range.high - range.low + 1, "end;");
    close_loop(d, &loop);
}

static bool is_vector(const Variable *variable, const Shape *unused) {
    const Shape *shape = variable->shape;
    return is_array(variable, unused) && variable->is_writable && shape->form == FORM_ARRAY &&
           !shape->index && shape->high > shape->low;
}

// A body that sees little but what the loop has added to the scope.
static void plain_body(Draft *d, const Loop *loop, int rounds) {
    uint32_t floor = d->floor;
    Variable outsider = draft_chance(d, 50) ? draft_some_scalar(d, NULL) : (Variable){0};
    if (outsider.name)
        VECTOR_PUSH(d->arena, d->scope, outsider);
    int tastes[TASTE_COUNT];
    memcpy(tastes, d->tastes, sizeof tastes);
    d->tastes[TASTE_CALLS] = d->tastes[TASTE_JUMPS] = d->tastes[TASTE_FOR] = 0;
    d->tastes[TASTE_MEDDLING] = d->tastes[TASTE_SWEEPS] = d->tastes[TASTE_WHILE] = 0;
    d->floor = draft_chance(d, 75) ? loop->scope : floor;
    bool was_silent = d->is_silent;
    d->is_silent = true;
    body(d, loop, rounds, "end;");
    d->is_silent = was_silent;
    d->floor = floor;
    memcpy(d->tastes, tastes, sizeof tastes);
}

// Its rounds are often independent, and nearly so the rest of the time.
void draft_vector_loop(Draft *d) {
    const Variable *found = draft_find(d, is_vector, NULL);
    if (!found || found->shape->high - found->shape->low >= most_rounds(d) * (d->is_pure ? 1 : 2))
        return;
    Variable array = *found;
    Shape range = *array.shape;
    const Shape *shape = counter_shape(d, &range);
    range.low += draft_chance(d, 30);
    const char *last = bound(d, shape, range.high, range.low, range.high);
    Loop loop = open_loop(d, shape, range.low, range.high);
    for_heading(d, loop.counter.name, draft_number(d, shape, range.low), last);
    for (int count = draft_below(d, 3); count; count--)
        add_element(d, draft_find(d, covers, &range), loop.counter.name);
    add_element(d, &array, loop.counter.name);
    if (range.low > array.shape->low && draft_chance(d, 50))
        add_element(d, &array, text_format(d->arena, "%s - 1", loop.counter.name));
    plain_body(d, &loop, range.high - range.low + 1);
    close_loop(d, &loop);
}

// A new local with a value from 0 to `most`, which nothing changes.
static const char *steady_byte(Draft *d, int most) {
    const char *name = draft_new_local(d, BYTE), *value = draft_ranged(d, 0, most);
    DRAFT_LINE(d, "%s := 0;\n%s := %s;", name, name, value); // the second may be struck out
    return name;
}

// An index into `array` that moves evenly as the counter goes from 0 to `last`.
static void add_stepping_element(Draft *d, const Variable *array, const char *counter, int last,
                                 const char *base, int most_base) {
    const Shape *shape = array->shape;
    int room = shape->high - shape->low - most_base;
    if (shape->low < 0 || room < last)
        return;
    int factor = draft_between(d, 1, room / last), term = draft_below(d, room - factor * last + 1);
    add_element(d, array,
                draft_chance(d, 75) ? text_format(d->arena, "%s * %d + %s + %d", counter, factor,
                                                  base, shape->low + term)
                                    : text_format(d->arena, "%d - %s - %s * %d", shape->high - term,
                                                  base, counter, factor));
}

// The body sees the counter only through multiples of it, which may wrap.
void draft_stride_loop(Draft *d) {
    static const int FACTORS[] = {1, 1, 2, 3, 4, 8, 10, 16, 32, 128, 255, 254, 240};
    static const char *const STEPS[] = {"", "", " - 1", " + 2"};
    static const char *const JOINS[] = {"+", "+", "-", "or"};
    int last = draft_between(d, 1, draft_chance(d, 70) ? 9 : 70), most_base = draft_below(d, 8);
    if (last >= most_rounds(d))
        return;
    const char *base = steady_byte(d, most_base);
    const char *first = bound(d, BYTE, 0, 0, last), *end = bound(d, BYTE, last, 0, last);
    Loop loop = open_loop(d, BYTE, 0, last), seen = loop;
    for_heading(d, loop.counter.name, first, end);
    for (int count = draft_below(d, 3); count; count--) {
        const Variable *array = draft_find(d, is_vector, NULL);
        if (array)
            add_stepping_element(d, array, loop.counter.name, last, base, most_base);
    }
    const char *step = DRAFT_PICK(d, STEPS), *join = DRAFT_PICK(d, JOINS);
    int factor = DRAFT_PICK(d, FACTORS);
    if (draft_chance(d, 80))
        seen.counter = (Variable){text_format(d->arena, "byte(((%s%s) * %d) %s %s)",
                                              loop.counter.name, step, factor, join, base),
                                  BYTE, .is_ranged = true, .high = 255};
    body(d, &seen, last + 1, "end;");
    close_loop(d, &loop);
}

static bool is_grid(const Variable *variable, const Shape *unused) {
    const Shape *shape = variable->shape, *row = shape->element;
    return is_vector(variable, unused) && row->form == FORM_ARRAY && !row->index &&
           row->high > row->low;
}

static const char *beside(Draft *d, const Loop *loop, const Shape *range) {
    int step = draft_chance(d, 50) ? 0
                                   : draft_between(d, range->low - loop->counter.low,
                                                   range->high - loop->counter.high);
    if (!step)
        return loop->counter.name;
    return text_format(d->arena, "%s %c %d", loop->counter.name, step < 0 ? '-' : '+', abs(step));
}

// Two loops over an array of arrays, by rows or by columns, with the cells around each.
void draft_grid_loop(Draft *d) {
    const Variable *found = draft_find(d, is_grid, NULL);
    if (!found || d->is_pure || found->shape->bytes > 2 * most_rounds(d))
        return;
    Variable grid = *found;
    const Shape *ranges[] = {grid.shape, grid.shape->element};
    Loop loops[2];
    int outer = draft_chance(d, 30), rounds = 1;
    bool fills = grid.is_writable && ranges[1]->element->form < FORM_RECORD && draft_chance(d, 25);
    for (int i = outer, level = 0; level < 2; i = !i, level++) {
        int margin = ranges[i]->high - ranges[i]->low > 2 && draft_chance(d, fills ? 10 : 50);
        int low = ranges[i]->low + margin, high = ranges[i]->high - margin;
        const Shape *shape = counter_shape(d, ranges[i]);
        loops[i] = open_loop(d, shape, low, high);
        const char *first = draft_number(d, shape, low);
        for_heading(d, loops[i].counter.name, first, draft_number(d, shape, high));
        rounds *= high - low + 1;
    }
    for (int count = draft_between(d, 1, 3); count; count--) {
        const char *row = beside(d, &loops[0], ranges[0]),
                   *column = beside(d, &loops[1], ranges[1]);
        Variable cell = {text_format(d->arena, "%s[%s, %s]", grid.name, row, column),
                         ranges[1]->element, .is_writable = true};
        VECTOR_PUSH(d->arena, d->scope, cell);
    }
    if (fills)
        DRAFT_LINE(d, "%s[%s, %s] := %s;", grid.name, loops[0].counter.name, loops[1].counter.name,
                   draft_literal(d, ranges[1]->element));
    else if (draft_chance(d, 60))
        plain_body(d, &loops[draft_below(d, 2)], rounds);
    else
        body(d, &loops[outer], rounds, "end;");
    close_loop(d, &loops[!outer]);
    close_loop(d, &loops[outer]);
}

// The step stands before the block, where `continue` cannot skip it, or after it.
void draft_while(Draft *d) {
    const Shape *shape = draft_integer_shape(d);
    int low, high, step = draft_chance(d, 70) ? 1 : draft_between(d, 2, 4);
    pick_range(d, shape, &low, &high);
    if (d->is_pure || high < low || high + step > shape->high ||
        low - (step > 1) * step < shape->low)
        return;
    bool rises = draft_chance(d, 55), steps_first = draft_chance(d, 50);
    bool is_repeat = draft_chance(d, 35), is_cut_short = draft_chance(d, 25);
    bool is_endless = draft_chance(d, 15);
    const char *start = rises ? bound(d, shape, low, low, high) : draft_number(d, shape, high);
    Loop loop = open_loop(d, shape, rises ? low : low - step + 1, high + (rises ? step : 0));
    const char *name = loop.counter.name, *goes_on = rises ? "<" : ">";
    const char *advance = text_format(d->arena, "%s(%s, %d);", rises ? "inc" : "dec", name, step);
    int end = rises ? high + 1 : low;
    if (step == 1 && (rises || !is_repeat) && draft_chance(d, 40))
        goes_on = "<>";
    const char *test = text_format(d->arena, "(%s %s %d)", name, goes_on, end);
    DRAFT_LINE(d, "%s := %s;", name,
               draft_chance(d, 50) && loop.borrowed >= 0
                   ? start
                   : draft_number(d, shape, rises ? low : high));
    if (is_repeat || is_endless)
        DRAFT_LINE(d, is_repeat ? "repeat" : "while true do\nbegin");
    else
        DRAFT_LINE(d, "while %s%s do\nbegin", test, is_cut_short ? " and ?c" : "");
    if (is_endless)
        DRAFT_LINE(d, "if not %s then\n%s;", test, d->routine && is_cut_short ? "exit" : "break");
    if (steps_first)
        DRAFT_LINE(d, "%s", advance);
    body(d, &loop, (high - low) / step + 1, "end;");
    if (!steps_first)
        DRAFT_LINE(d, "%s", advance);
    if (is_repeat && !is_endless)
        DRAFT_LINE(d, "until not %s%s;", test, is_cut_short ? " or ?c" : "");
    else
        DRAFT_LINE(d, is_repeat ? "until false;" : "end;");
    close_loop(d, &loop);
}

void draft_each_scalar(Draft *d, const char *place, const Shape *shape, ScalarWriter *write) {
    for (int i = 0; i < shape->field_count; i++)
        draft_each_scalar(d, text_format(d->arena, "%s.F%d", place, i), shape->fields[i], write);
    if (shape->form < FORM_RECORD)
        write(d, place, shape);
    if (shape->form != FORM_ARRAY)
        return;
    const Shape *type = counter_shape(d, shape);
    const char *counter = draft_new_local(d, type), *low = draft_number(d, type, shape->low);
    for_heading(d, counter, low, draft_number(d, type, shape->high));
    DRAFT_LINE(d, "begin");
    int repeats = d->repeats;
    d->repeats *= shape->high - shape->low + 1;
    draft_each_scalar(d, text_format(d->arena, "%s[%s]", place, counter), shape->element, write);
    d->repeats = repeats;
    DRAFT_LINE(d, "end;");
}
