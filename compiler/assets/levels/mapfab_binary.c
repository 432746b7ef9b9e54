// mapfab_binary.c: MapFab's own form of a project, read by a table of its layout.
#include "compiler/assets/levels/levels.h"

#include <string.h>

static const char signature[] = "MapFab";

typedef enum {
    END,
    STRING,
    BYTE,
    COUNT, // a byte in which 0 means 256
    WORD,
    BYTES,
    CELLS,        // as many bytes as the two counts before it multiply to
    FIELD_VALUES, // a string for each field of the class named last
    GROUP,
    LIST_BY_COUNT,
    LIST_BY_BYTE,
    LIST_BY_WORD,
} PartKind;

typedef struct Part {
    PartKind kind;
    uint32_t size;
    const char *name;
    const struct Part *parts;
} Part;

// clang-format off
#define PART(kind, id) {(kind), .name = (id)}
#define RUN(id, bytes) {BYTES, (bytes), .name = (id)}
#define NESTED(kind, id, ...) {(kind), .name = (id), .parts = (const Part[]){__VA_ARGS__, {0}}}

static const Part project_parts[] = {
    PART(STRING, "collision_path"),
    NESTED(LIST_BY_COUNT, "chr", PART(STRING, "name"), PART(STRING, "path")),
    NESTED(GROUP, "palettes", PART(COUNT, "num"), RUN("data", 6400)),
    NESTED(LIST_BY_COUNT, "metatile_sets", PART(STRING, "name"), PART(STRING, "chr"),
           PART(BYTE, "palette"), PART(COUNT, "num"),
           RUN("tiles", 1024), RUN("attributes", 256), RUN("collisions", 256)),
    NESTED(LIST_BY_COUNT, "object_classes", PART(STRING, "name"), RUN("color", 3),
           NESTED(LIST_BY_BYTE, "fields", PART(STRING, "name"), PART(STRING, "type"))),
    NESTED(LIST_BY_COUNT, "levels", PART(STRING, "name"), PART(STRING, "macro"),
           PART(STRING, "chr"), PART(BYTE, "palette"), PART(STRING, "metatile_set"),
           PART(COUNT, "width"), PART(COUNT, "height"), PART(CELLS, "tiles"),
           NESTED(LIST_BY_WORD, "objects", PART(STRING, "name"), PART(STRING, "object_class"),
                  PART(WORD, "x"), PART(WORD, "y"), PART(FIELD_VALUES, "fields"))),
    {0},
};
// clang-format on

typedef struct {
    Arena *arena;
    Bytes rest;
    Element *root;
    uint32_t element_count;
    int32_t last_counts[2];
    const char *fault;
} Reader;

bool mapfab_is_binary(Bytes content) {
    return content.size >= sizeof signature &&
           memcmp(content.data, signature, sizeof signature) == 0;
}

// After a fault it gives "".
static const char *take(Reader *r, size_t size, const char *what) {
    if (!r->fault && size > r->rest.size)
        r->fault = text_format(r->arena, "it is cut short, within `%s`", what);
    if (r->fault)
        return "";
    const char *taken = (const char *)r->rest.data;
    r->rest = (Bytes){r->rest.data + size, r->rest.size - size};
    return taken;
}

static const char *take_string(Reader *r, const char *what) {
    return take(r, strnlen((const char *)r->rest.data, r->rest.size) + 1, what);
}

static int32_t take_number(Reader *r, PartKind kind, const char *what) {
    uint8_t low = (uint8_t)*take(r, 1, what);
    if (kind == WORD || kind == LIST_BY_WORD)
        return (int16_t)(low | (uint8_t)*take(r, 1, what) << 8);
    return !low && (kind == COUNT || kind == LIST_BY_COUNT) ? 256 : low;
}

static Element *add(Reader *r, Element *parent, const char *name, const char *text) {
    if (++r->element_count > MOST_ELEMENTS && !r->fault)
        r->fault = "it has over 500,000 names and numbers";
    return element_add(r->arena, parent, name, text);
}

static void read_run(Reader *r, Element *parent, const char *name, uint32_t size) {
    Element *run = add(r, parent, name, "");
    run->text = take(r, size, name);
    run->size = size;
    run->is_raw = true;
}

static void read_field_values(Reader *r, Element *object) {
    const Element *class =
        element_called(r->root, "object_classes", element_text(object, "object_class", ""));
    Element *values = add(r, object, "fields", "");
    FOR_EACH_CHILD (field, class, "fields")
        add(r, values, element_text(field, "name", ""), take_string(r, "fields"));
}

static void read_number(Reader *r, Element *parent, const Part *part) {
    int32_t number = take_number(r, part->kind, part->name);
    r->last_counts[0] = r->last_counts[1];
    r->last_counts[1] = number;
    add(r, parent, part->name, text_format(r->arena, "%d", number));
}

static void read_parts(Reader *r, Element *parent, const Part *part) {
    for (; part->kind != END && !r->fault; part++) {
        switch (part->kind) {
        case STRING: add(r, parent, part->name, take_string(r, part->name)); break;
        case BYTE:
        case COUNT:
        case WORD: read_number(r, parent, part); break;
        case BYTES: read_run(r, parent, part->name, part->size); break;
        case CELLS:
            read_run(r, parent, part->name, (uint32_t)(r->last_counts[0] * r->last_counts[1]));
            break;
        case FIELD_VALUES: read_field_values(r, parent); break;
        case GROUP: read_parts(r, add(r, parent, part->name, ""), part->parts); break;
        default:
            for (int32_t left = take_number(r, part->kind, part->name); left > 0 && !r->fault;
                 left--)
                read_parts(r, add(r, parent, part->name, ""), part->parts);
        }
    }
}

Document mapfab_read_binary(Arena *arena, Bytes content) {
    Reader r = {arena, content, .root = element_add(arena, NULL, "", "")};
    take(&r, sizeof signature, "signature");
    int32_t version = take_number(&r, BYTE, "version");
    if (version > 1)
        r.fault = text_format(arena, "it has version %d of MapFab's format, and only 1 is known",
                              version);
    read_parts(&r, r.root, project_parts);
    return (Document){r.fault ? NULL : r.root, r.fault};
}
