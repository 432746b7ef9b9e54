// document.h: XML, JSON and MapFab's binary form, read into one kind of tree.
//
// An attribute or a key is a child like any other. A JSON list of objects becomes as many children
// with the list's name, and a list of numbers becomes their text, with commas.
#pragma once
#include "compiler/assets/element.h"

typedef struct {
    const Element *root;
    const char *fault; // if there is no root
} Document;

enum { MOST_ELEMENTS = 500000 };

Document document_read(Arena *arena, Bytes content);

// Whether JSON may hold more values than that. Jansson's tree can be eighty times the size of its
// text, so ask before parsing.
bool document_json_exceeds(Bytes text, size_t most_values);
