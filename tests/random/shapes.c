// shapes.c: random types, literals and constants. Sizes and values gather where a byte runs out.
#include "tests/random/draft.h"

const Shape draft_scalars[] = {
    {FORM_BYTE, 0, 255, .bytes = 1, .name = "byte"},
    {FORM_SHORTINT, -128, 127, .bytes = 1, .name = "shortint"},
    {FORM_WORD, 0, 65535, .bytes = 2, .name = "word"},
    {FORM_INTEGER, -32768, 32767, .bytes = 2, .name = "integer"},
    {FORM_BOOLEAN, 0, 1, .bytes = 1, .name = "boolean"},
};

const Shape *draft_integer_shape(Draft *d) {
    bool is_wide = draft_likes(d, TASTE_WIDE, 40);
    return &draft_scalars[is_wide * 2 + draft_likes(d, TASTE_SIGNED, 35)];
}

// NULL if a few tries find none.
static const Shape *declared_shape(Draft *d, Form first, Form last, int max_bytes) {
    for (int try = 0; d->shapes.count && try < 6; try++) {
        const Shape *shape = d->shapes.items[draft_below(d, (int)d->shapes.count)];
        if (shape->form >= first && shape->form <= last && shape->bytes <= max_bytes)
            return shape;
    }
    return NULL;
}

const Shape *draft_scalar_shape(Draft *d) {
    if (draft_chance(d, 84))
        return draft_integer_shape(d);
    const Shape *enumeration =
        draft_chance(d, 45) ? declared_shape(d, FORM_ENUMERATION, FORM_ENUMERATION, 1) : NULL;
    return enumeration ? enumeration : &draft_scalars[FORM_BOOLEAN];
}

const Shape *draft_any_shape(Draft *d, int max_bytes) {
    const Shape *shape = declared_shape(d, FORM_RECORD, FORM_ARRAY, max_bytes);
    return shape ? shape : draft_scalar_shape(d);
}

static Shape *new_shape(Draft *d, Shape contents) {
    return arena_copy(d->arena, &contents, sizeof contents);
}

const Shape *draft_open_shape(Draft *d, const Shape *element) {
    return new_shape(d, (Shape){FORM_OPEN_ARRAY,
                                .name = text_format(d->arena, "array of %s", element->name),
                                .element = element});
}

static const char *define_enumeration(Draft *d, Shape *shape) {
    Text text = {.arena = d->arena};
    shape->form = FORM_ENUMERATION;
    shape->high = draft_between(d, 1, draft_chance(d, 25) ? 15 : 4);
    shape->bytes = 1;
    for (int i = 0; i <= shape->high; i++)
        text_printf(&text, "%s%s", i ? ", " : "(", draft_number(d, shape, i));
    text_add(&text, ")");
    return text.data;
}

static const char *define_record(Draft *d, Shape *shape) {
    Text text = {.arena = d->arena};
    int largest = draft_likes(d, TASTE_LONG_ARRAYS, 40) ? 300 : 24;
    shape->form = FORM_RECORD;
    shape->field_count = draft_between(d, 1, DRAFT_MAX_FIELDS);
    for (int i = 0; i < shape->field_count; i++) {
        shape->fields[i] = draft_chance(d, largest > 24 ? 50 : 20) ? draft_any_shape(d, largest)
                                                                   : draft_scalar_shape(d);
        shape->bytes += shape->fields[i]->bytes;
        largest = shape->bytes > 200 ? 24 : largest;
        text_printf(&text, "F%d: %s; ", i, shape->fields[i]->name);
    }
    return text_format(d->arena, "record %send", text_string(&text));
}

static int array_length(Draft *d, int element_bytes) {
    static const int SHORT[] = {1, 2, 3, 4, 4, 5, 8, 8, 8, 9, 10, 12, 16, 16, 17, 24, 32};
    static const int LONG_BYTES[] = {127, 128, 129, 130, 200, 255, 256,
                                     256, 257, 258, 300, 384, 512, 520};
    int length = DRAFT_PICK(d, SHORT);
    if (draft_likes(d, TASTE_LONG_ARRAYS, 30) || length * element_bytes > 400)
        length = (DRAFT_PICK(d, LONG_BYTES) + element_bytes - 1) / element_bytes;
    return length;
}

static const char *define_array(Draft *d, Shape *shape) {
    static const int LOWS[] = {1, 1, 2, 10, 100, 120, 224, 250, 256, 1000, -1, -4, -100};
    shape->form = FORM_ARRAY;
    shape->element = draft_chance(d, 40) ? draft_any_shape(d, 40) : draft_scalar_shape(d);
    if (draft_likes(d, TASTE_SWEEPS, 15)) {
        int last = draft_between(d, 2, 15);
        const Shape *cell = draft_scalar_shape(d);
        const char *name = draft_name(d, "T");
        DRAFT_LINE(d, "type %s = array[0..%d] of %s;", name, last, cell->name);
        shape->element = new_shape(
            d, (Shape){FORM_ARRAY, 0, last, (last + 1) * cell->bytes, name, .element = cell});
    }
    int length = array_length(d, shape->element->bytes);
    shape->index =
        draft_chance(d, 10) ? declared_shape(d, FORM_ENUMERATION, FORM_ENUMERATION, 1) : NULL;
    if (shape->index)
        length = shape->index->high + 1;
    else if (draft_chance(d, 22))
        shape->low = DRAFT_PICK(d, LOWS);
    if (shape->low < 0 && length > 128)
        shape->low = 1;
    shape->high = shape->low + length - 1;
    shape->bytes = length * shape->element->bytes;
    const char *bounds = shape->index ? shape->index->name
                                      : text_format(d->arena, "%d..%d", shape->low, shape->high);
    const Shape *row = shape->element;
    if (row->form == FORM_ARRAY && !row->index && draft_chance(d, 60))
        return text_format(d->arena, "array[%s, %d..%d] of %s", bounds, row->low, row->high,
                           row->element->name);
    return text_format(d->arena, "array[%s] of %s", bounds, row->name);
}

void draft_declare_type(Draft *d) {
    Shape *shape = new_shape(d, (Shape){.name = draft_name(d, "T")});
    const char *definition = draft_chance(d, 12)                 ? define_enumeration(d, shape)
                             : draft_likes(d, TASTE_RECORDS, 35) ? define_record(d, shape)
                                                                 : define_array(d, shape);
    DRAFT_LINE(d, "type %s = %s;", shape->name, definition);
    VECTOR_PUSH(d->arena, d->shapes, shape);
}

int draft_edge_value(Draft *d, const Shape *shape) {
    static const int EDGES[] = {0,   0,   1,    1,    2,     2,     3,     4,     5,    7,
                                8,   10,  15,   16,   31,    32,    63,    64,    100,  126,
                                127, 128, 129,  192,  240,   254,   255,   255,   256,  257,
                                511, 512, 1000, 4096, 32767, 32768, 65280, 65534, 65535};
    for (;;) {
        int value = DRAFT_PICK(d, EDGES);
        if (draft_chance(d, 20))
            value = draft_between(d, shape->low, shape->high);
        else if (draft_chance(d, 25))
            value = d->last_literal + draft_between(d, -1, 1);
        else if (shape->low < 0 && draft_chance(d, 40))
            value = -value;
        if (value >= shape->low && value <= shape->high)
            return d->last_literal = value;
    }
}

const char *draft_number(Draft *d, const Shape *shape, int value) {
    if (shape->form == FORM_ENUMERATION)
        return text_format(d->arena, "%s_%d", shape->name, value);
    if (shape->form == FORM_BOOLEAN)
        return value ? "true" : "false";
    if (value >= 'A' && value <= 'Z' && draft_chance(d, 30))
        return text_format(d->arena, "'%c'", value);
    return text_format(d->arena, value > 9 && draft_chance(d, 25) ? "$%X" : "%d", value);
}

const char *draft_text(Draft *d) {
    Text text = {.arena = d->arena};
    text_add(&text, "'");
    for (int count = draft_between(d, 2, 12); count; count--)
        text_printf(&text, "%c", draft_between(d, '@', 'z'));
    text_add(&text, "'");
    return text.data;
}

static bool is_constant_array(const Variable *variable, const Shape *open) {
    return variable->is_constant && variable->is_plain && variable->shape->form == FORM_ARRAY &&
           variable->shape->element == open->element;
}

const char *draft_literal(Draft *d, const Shape *shape) {
    if (shape->form < FORM_RECORD)
        return draft_number(d, shape, draft_edge_value(d, shape));
    if (shape->form == FORM_OPEN_ARRAY) {
        const Variable *named =
            draft_chance(d, 40) ? draft_find(d, is_constant_array, shape) : NULL;
        return named ? named->name : draft_text(d);
    }
    Text text = {.arena = d->arena};
    for (int i = 0; i < shape->field_count; i++)
        text_printf(&text, "%sF%d: %s", i ? "; " : "", i, draft_literal(d, shape->fields[i]));
    for (int i = shape->low; shape->element && i <= shape->high; i++)
        text_printf(&text, "%s%s", i > shape->low ? ", " : "", draft_literal(d, shape->element));
    return text_format(d->arena, "(%s)", text_string(&text));
}

// A table of texts and lists, as elements or in records.
static const Shape *table_of_lists(Draft *d) {
    const Shape *element = draft_open_shape(d, &draft_scalars[FORM_BYTE]);
    if (draft_chance(d, 50)) {
        const Shape *other = draft_integer_shape(d);
        element = new_shape(d, (Shape){FORM_RECORD, .name = draft_name(d, "T"),
                                       .fields = {other, element}, .field_count = 2});
        DRAFT_LINE(d, "type %s = record F0: %s; F1: array of byte; end;", element->name,
                   other->name);
    }
    int high = draft_between(d, 1, 7);
    const char *name = text_format(d->arena, "array[0..%d] of %s", high, element->name);
    return new_shape(d, (Shape){FORM_ARRAY, 0, high, .name = name, .element = element});
}

void draft_declare_constant(Draft *d) {
    Variable constant = {draft_name(d, "K"), .is_constant = true, .is_plain = true};
    constant.shape = draft_chance(d, 12)   ? table_of_lists(d)
                     : draft_chance(d, 75) ? draft_any_shape(d, 600)
                                           : draft_scalar_shape(d);
    DRAFT_LINE(d, "const %s: %s = %s;", constant.name, constant.shape->name,
               draft_literal(d, constant.shape));
    VECTOR_PUSH(d->arena, d->scope, constant);
}
