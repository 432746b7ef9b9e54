// element.c: the tree of a document, and questions to it.
#include "compiler/assets/element.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

Element *element_add(Arena *arena, Element *parent, const char *name, const char *text) {
    Element *element = arena_take(arena, sizeof *element);
    *element = (Element){name, text, .size = (uint32_t)strlen(text)};
    if (parent) {
        *(parent->last ? &parent->last->next : &parent->first) = element;
        parent->last = element;
    }
    return element;
}

const Element *element_named(const Element *element, const char *name) {
    while (element && strcmp(element->name, name) != 0)
        element = element->next;
    return element;
}

const Element *element_child(const Element *parent, const char *name) {
    return parent ? element_named(parent->first, name) : NULL;
}

const char *element_text(const Element *parent, const char *name, const char *otherwise) {
    const Element *child = element_child(parent, name);
    return child && !child->is_raw ? child->text : otherwise;
}

const Element *element_called(const Element *parent, const char *list, const char *name) {
    FOR_EACH_CHILD (item, parent, list)
        if (strcmp(element_text(item, "name", ""), name) == 0)
            return item;
    return NULL;
}

double element_number(const Element *parent, const char *name, double otherwise) {
    const char *text = element_text(parent, name, NULL);
    if (!text)
        return otherwise;
    if (strcmp(text, "true") == 0 || strcmp(text, "false") == 0)
        return *text == 't';
    char *end;
    double number = strtod(text, &end);
    while (end != text && element_is_space(*end))
        end++;
    return end != text && !*end && fabs(number) <= UINT32_MAX ? number : NAN;
}

bool element_integer(const Element *parent, const char *name, uint32_t low, uint32_t high,
                     uint32_t *value) {
    double number = element_number(parent, name, *value);
    if (!(number >= low && number <= high) || number != (uint32_t)number)
        return false;
    *value = (uint32_t)number;
    return true;
}

size_t element_numbers(const Element *element, uint32_t *numbers, size_t room) {
    if (!element)
        return 0;
    if (element->is_raw) {
        for (size_t i = 0; i < element->size && i < room; i++)
            numbers[i] = (uint8_t)element->text[i];
        return element->size;
    }
    size_t count = 0;
    for (const char *at = element->text;; count++) {
        while (element_is_space(*at))
            at++;
        if (!*at)
            return count;
        const char *start = at;
        uint64_t number = 0;
        for (; *at >= '0' && *at <= '9' && number <= UINT32_MAX; at++)
            number = number * 10 + (uint64_t)(*at - '0');
        if (at == start || number > UINT32_MAX)
            return SIZE_MAX;
        if (count < room)
            numbers[count] = (uint32_t)number;
        while (element_is_space(*at))
            at++;
        at += *at == ',';
    }
}
