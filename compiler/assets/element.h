// element.h: a node of a document's tree.
#pragma once
#include "compiler/base/text.h"

typedef struct Element {
    const char *name; // "" for the root of JSON and MapFab
    const char *text; // never NULL
    uint32_t size;    // of `text`
    bool is_raw;      // `text` is a run of bytes, each a number
    struct Element *first, *last, *next;
} Element;

// `name` and `text` are kept.
Element *element_add(Arena *arena, Element *parent, const char *name, const char *text);

// The first of that name, from `element` on through its later siblings.
const Element *element_named(const Element *element, const char *name);

// All of these accept a NULL parent, which has no children.
const Element *element_child(const Element *parent, const char *name);
const char *element_text(const Element *parent, const char *name, const char *otherwise);
// The item of `list` whose own `name` is this.
const Element *element_called(const Element *parent, const char *list, const char *name);
// `true` is 1 and `false` 0. What is no number, or beyond 32 bits, gives NaN.
double element_number(const Element *parent, const char *name, double otherwise);
// Whether the child is a whole number within the bounds. If it is absent, `value` has the default.
bool element_integer(const Element *parent, const char *name, uint32_t low, uint32_t high,
                     uint32_t *value);

// Reads numbers of 32 bits, up to `room`, and gives how many there are; SIZE_MAX if it holds
// anything else.
size_t element_numbers(const Element *element, uint32_t *numbers, size_t room);

static inline bool element_is_space(char character) {
    return character == ' ' || character == '\t' || character == '\n' || character == '\r';
}

#define FOR_EACH_CHILD(child, parent, name)                                                        \
    for (const Element *(child) = element_child(parent, name); (child);                            \
         (child) = element_named((child)->next, name))
