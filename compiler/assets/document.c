// document.c: makes the tree, through expat or Jansson.
#include "compiler/assets/document.h"

#include "compiler/assets/levels/levels.h"
#include "compiler/base/plaintext.h"

#include <expat.h>
#include <jansson.h>
#include <string.h>

enum { DEEPEST_ELEMENT = 100, MOST_JSON_VALUES = 2000000 };

typedef struct {
    Arena *arena;
    XML_Parser parser;
    Element *path[DEEPEST_ELEMENT + 1]; // item 0 holds the root
    uint32_t depth, count;
    Text characters; // since the latest tag
    const char *fault;
    bool is_exhausted;
} Builder;

static const char too_many[] = "it has over 500,000 elements and attributes, or 2,000,000 numbers";
static const char too_deep[] = "it is nested over 100 deep";

static const char *copy(Builder *b, const char *text) {
    return arena_string(b->arena, text, strlen(text));
}

// Running out of memory must not jump past a library, so it waits until that has been left.
static void run_step(Builder *b, void (*step)(Builder *b, const void *input), const void *input) {
    if (b->fault || b->is_exhausted)
        return;
    jmp_buf here, *outer = b->arena->exhausted;
    b->arena->exhausted = outer ? &here : NULL;
    if (setjmp(here))
        b->is_exhausted = true;
    else
        step(b, input);
    b->arena->exhausted = outer;
    if (b->parser && (b->fault || b->is_exhausted))
        XML_StopParser(b->parser, XML_FALSE);
}

typedef struct {
    const char *name, **attributes;
} Tag;

static void open_tag(Builder *b, const void *input) {
    const Tag *tag = input;
    if (b->depth == DEEPEST_ELEMENT) {
        b->fault = too_deep;
        return;
    }
    Element *element = element_add(b->arena, b->path[b->depth], copy(b, tag->name), "");
    b->path[++b->depth] = element;
    b->characters.size = 0;
    b->count++;
    for (const char **at = tag->attributes; *at && b->count++ <= MOST_ELEMENTS; at += 2)
        element_add(b->arena, element, copy(b, at[0]), copy(b, at[1]));
    if (b->count > MOST_ELEMENTS)
        b->fault = too_many;
}

static void close_tag(Builder *b, const void *input) {
    (void)input;
    Element *element = b->path[b->depth--];
    if (b->characters.size) {
        element->text = arena_string(b->arena, b->characters.data, b->characters.size);
        element->size = (uint32_t)b->characters.size;
    }
    b->characters.size = 0;
}

static void add_characters(Builder *b, const void *input) {
    const Bytes *characters = input;
    text_append(&b->characters, characters->data, characters->size);
}

static void refuse_entity(Builder *b, const void *input) {
    (void)input;
    b->fault = "it declares entities or attributes of its own, which no map editor does";
}

static void on_start(void *builder, const char *name, const char **attributes) {
    run_step(builder, open_tag, &(Tag){name, attributes});
}

static void on_end(void *builder, const char *name) {
    run_step(builder, close_tag, name);
}

static void on_characters(void *builder, const char *characters, int size) {
    run_step(builder, add_characters, &(Bytes){(const uint8_t *)characters, (size_t)size});
}

// Old maps name an external DTD, which expat never reads.
static void on_doctype(void *builder, const char *name, const char *system, const char *public,
                       int has_declarations) {
    (void)system;
    (void)public;
    if (has_declarations)
        run_step(builder, refuse_entity, name);
}

// Without an `encoding`, it is the one that the text declares.
static void read_xml(Builder *b, Bytes text, const char *encoding, unsigned long lines_before) {
    b->parser = XML_ParserCreate(encoding);
    b->is_exhausted = !b->parser;
    if (!b->parser)
        return;
    XML_SetUserData(b->parser, b);
    XML_SetElementHandler(b->parser, on_start, on_end);
    XML_SetCharacterDataHandler(b->parser, on_characters);
    XML_SetStartDoctypeDeclHandler(b->parser, on_doctype);
    // Expat would ask the system for one, which a confined worker may not do.
    XML_SetHashSalt(b->parser, (unsigned long)(uintptr_t)b->parser);
    bool is_read = XML_Parse(b->parser, (const char *)text.data, (int)text.size, XML_TRUE);
    const char *error = XML_ErrorString(XML_GetErrorCode(b->parser));
    unsigned long line = XML_GetCurrentLineNumber(b->parser) + lines_before;
    XML_ParserFree(b->parser);
    if (!is_read && !b->fault && !b->is_exhausted)
        b->fault = text_format(
            b->arena, "its XML is damaged, cut short or not UTF-8 in line %lu: %s", line, error);
}

static void add_integer(Text *text, const json_t *value) {
    double real = json_number_value(value);
    uint32_t number = real >= 0 && real <= UINT32_MAX ? (uint32_t)real : 0;
    char digits[24], *at = digits + sizeof digits;
    *--at = ',';
    if (!json_is_number(value) || number != real)
        *--at = '?';
    else
        do
            *--at = (char)('0' + number % 10);
        while (number /= 10);
    text_append(text, at, (size_t)(digits + sizeof digits - at));
}

static const char *json_text(Builder *b, const json_t *value) {
    if (json_is_string(value))
        return copy(b, json_string_value(value));
    if (json_is_number(value))
        return text_format(b->arena, "%.17g", json_number_value(value));
    if (json_is_boolean(value))
        return json_is_true(value) ? "true" : "false";
    Text numbers = {.arena = b->arena};
    for (size_t i = 0; i < json_array_size(value); i++)
        add_integer(&numbers, json_array_get(value, i));
    return text_string(&numbers);
}

static void add_json(Builder *b, Element *parent, const char *name, json_t *value, uint32_t depth) {
    if (depth > DEEPEST_ELEMENT)
        b->fault = too_deep;
    if (b->fault || json_is_null(value))
        return;
    if (json_is_array(value) && !json_is_number(json_array_get(value, 0))) {
        for (size_t i = 0; i < json_array_size(value); i++)
            if (json_is_object(json_array_get(value, i)))
                add_json(b, parent, name, json_array_get(value, i), depth + 1);
        return;
    }
    Element *element = element_add(b->arena, parent, name, json_text(b, value));
    const char *key;
    json_t *member;
    json_object_foreach (value, key, member)
        add_json(b, element, copy(b, key), member, depth + 1);
}

static void add_json_root(Builder *b, const void *root) {
    add_json(b, b->path[0], "", (json_t *)root, 0);
}

static size_t count_any(Bytes text, const char *characters) {
    size_t count = 0;
    for (; *characters; characters++)
        for (size_t i = 0; i < text.size; i++)
            count += text.data[i] == (uint8_t)*characters;
    return count;
}

bool document_json_exceeds(Bytes text, size_t most_values) {
    return text.size > most_values && count_any(text, ",[{") >= most_values;
}

static bool is_json_too_large(Bytes text) {
    return document_json_exceeds(text, MOST_JSON_VALUES) ||
           (text.size > MOST_ELEMENTS && count_any(text, "[{:") > MOST_ELEMENTS);
}

static void read_json(Builder *b, Bytes text, unsigned long lines_before) {
    if (is_json_too_large(text)) {
        b->fault = too_many;
        return;
    }
    json_error_t error;
    json_t *root = json_loadb((const char *)text.data, text.size, JSON_REJECT_DUPLICATES, &error);
    if (!root) {
        b->fault =
            text_format(b->arena, "its JSON is damaged, cut short or not UTF-8 in line %lu: %s",
                        (unsigned long)error.line + lines_before, error.text);
        return;
    }
    run_step(b, add_json_root, root);
    json_decref(root);
}

Document document_read(Arena *arena, Bytes content) {
    if (mapfab_is_binary(content))
        return mapfab_read_binary(arena, content);
    const char *encoding = plaintext_has_utf16_mark(content) ? "UTF-8" : NULL;
    content = plaintext_decode(arena, content);
    size_t start = 0;
    unsigned long lines = 0;
    for (; start < content.size && element_is_space((char)content.data[start]); start++)
        lines += content.data[start] == '\n';
    if (start == content.size)
        return (Document){.fault = "it is empty"};
    Bytes text = {content.data + start, content.size - start};
    Element top = {0};
    Builder b = {arena, .path = {&top}, .characters = {.arena = arena}};
    if (*text.data == '<')
        read_xml(&b, text, encoding, lines);
    else if (*text.data == '{')
        read_json(&b, text, lines);
    else
        b.fault = "it is neither a Tiled file nor a MapFab project";
    if (b.is_exhausted && arena->exhausted)
        longjmp(*arena->exhausted, 1);
    if (b.is_exhausted)
        b.fault = "there is no memory left to read it";
    return (Document){b.fault ? NULL : top.first, b.fault};
}
