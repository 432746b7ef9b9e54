// metasprite.c: checks a metasprite file, and flattens it into one block that the cache can keep.
//
// The arena may not run out while Jansson holds memory, so all room is taken beforehand, and only
// the first fault is noted, in a fixed buffer. After a fault the readers give harmless values.
#include "compiler/assets/metasprite.h"

#include "compiler/assets/conversion.h"
#include "compiler/base/plaintext.h"

#include <ctype.h>
#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum {
    MOST_JSON_VALUES = 400000, // three times those of the largest asset; each costs Jansson memory
    MOST_PARTS = MOST_METASPRITE_FRAMES * MOST_FRAME_PARTS,
    PALETTE_MASK = 3,
};

// Opens a flat block. The animations, frames, parts and names follow, in this order.
typedef struct {
    uint32_t animations, frames, parts, name_bytes;
} Counts;

typedef struct {
    Counts counts;
    char *names; // with room for the whole file
    int tile_count;
    const char *section;        // the root's object that is being read, if any
    int animation, frame, part; // likewise, from 1
    DiagCode fault;
    char message[320];
    MetaspriteAnimation animations[MOST_METASPRITE_FRAMES];
    MetaspriteFrame frames[MOST_METASPRITE_FRAMES];
    MetaspritePart parts[MOST_PARTS];
} Reader;

static void describe_place(const Reader *r, char *place, size_t size) {
    if (r->part)
        snprintf(place, size, "animations[%d].frames[%d].sprites[%d]: ", r->animation - 1,
                 r->frame - 1, r->part - 1);
    else if (r->frame)
        snprintf(place, size, "animations[%d].frames[%d]%s%s: ", r->animation - 1, r->frame - 1,
                 r->section ? "." : "", r->section ? r->section : "");
    else if (r->animation)
        snprintf(place, size, "animations[%d]: ", r->animation - 1);
    else
        snprintf(place, size, "%s%s", r->section ? r->section : "", r->section ? ": " : "");
}

PRINTF_LIKE(3, 4) static void fail(Reader *r, DiagCode code, const char *format, ...) {
    if (r->fault)
        return;
    r->fault = code;
    describe_place(r, r->message, sizeof r->message);
    size_t used = strlen(r->message);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(r->message + used, sizeof r->message - used, format, arguments);
    va_end(arguments);
}

static int read_ranged(Reader *r, json_t *object, const char *key, int low, int high,
                       DiagCode out_of_range) {
    json_t *field = json_object_get(object, key);
    double value = json_number_value(field); // some writers of JSON give 8 as 8.0
    if (!json_is_number(field) || value != floor(value))
        fail(r, E_METASPRITE_INVALID, "\"%s\" %s", key, field ? "is no integer" : "is missing");
    else if (low == high && value != low)
        fail(r, out_of_range, "\"%s\" is %.15g, not %d", key, value, low);
    else if (value < low || value > high)
        fail(r, out_of_range, "\"%s\" is %.15g, outside %d..%d", key, value, low, high);
    return r->fault ? low : (int)value;
}

static int read_integer(Reader *r, json_t *object, const char *key, int low, int high) {
    return read_ranged(r, object, key, low, high, E_METASPRITE_INVALID);
}

static int read_duration(Reader *r, json_t *object, const char *key, int otherwise) {
    return json_object_get(object, key) ? read_integer(r, object, key, 1, 255) : otherwise;
}

static bool read_boolean(Reader *r, json_t *object, const char *key) {
    json_t *field = json_object_get(object, key);
    if (!json_is_boolean(field))
        fail(r, E_METASPRITE_INVALID, "\"%s\" must be true or false", key);
    return json_is_true(field);
}

static json_t *read_list(Reader *r, json_t *object, const char *key, size_t least, size_t most,
                         DiagCode too_many) {
    json_t *list = json_object_get(object, key);
    if (!json_is_array(list))
        fail(r, E_METASPRITE_INVALID, "\"%s\" %s", key, list ? "is no array" : "is missing");
    else if (json_array_size(list) < least)
        fail(r, E_METASPRITE_INVALID, "\"%s\" is empty", key);
    else if (json_array_size(list) > most)
        fail(r, too_many, "\"%s\" has over %zu items", key, most);
    return r->fault ? NULL : list;
}

static void expect_object(Reader *r, json_t *value) {
    if (!json_is_object(value))
        fail(r, E_METASPRITE_INVALID, value ? "an object is expected" : "it is missing");
}

static json_t *enter_section(Reader *r, json_t *object, const char *key) {
    json_t *section = json_object_get(object, key);
    r->section = key;
    expect_object(r, section);
    return section;
}

static void refuse_other_fields(Reader *r, json_t *object, Names known) {
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value)
        if (!names_contain(known, key))
            fail(r, E_METASPRITE_INVALID, "\"%.64s\" is no known field", key);
}

static bool is_name(const char *text) {
    for (const char *at = text; *at; at++) {
        bool is_letter = (*at | 0x20) >= 'a' && (*at | 0x20) <= 'z';
        if (!is_letter && (at == text || !(isdigit((unsigned char)*at) || *at == '_')))
            return false;
    }
    return *text;
}

// Gives the offset of the name's copy.
static uint32_t read_name(Reader *r, json_t *object) {
    const char *name = json_string_value(json_object_get(object, "name"));
    if (!name || !is_name(name)) {
        fail(r, E_METASPRITE_INVALID, "\"name\" must be a letter, then letters, digits or _");
        name = "";
    }
    uint32_t offset = r->counts.name_bytes;
    size_t size = strlen(name) + 1;
    memcpy(r->names + offset, name, size);
    r->counts.name_bytes += (uint32_t)size;
    return offset;
}

static MetaspritePart read_part(Reader *r, json_t *object) {
    expect_object(r, object);
    MetaspritePart part;
    part.x = (int8_t)read_integer(r, object, "x", INT8_MIN, 128 - TILE_SIDE);
    part.y = (int8_t)read_integer(r, object, "y", INT8_MIN, 128 - TILE_SIDE);
    part.tile = (uint8_t)read_ranged(r, object, "tile", 0, r->tile_count - 1, E_METASPRITE_CHR);
    part.attributes = (uint8_t)read_integer(r, object, "attributes", 0, 255);
    if (read_integer(r, object, "palette", 0, PALETTE_MASK) != (part.attributes & PALETTE_MASK))
        fail(r, E_METASPRITE_INVALID, "\"palette\" disagrees with \"attributes\"");
    if (read_boolean(r, object, "horizontal_flip") != !!(part.attributes & FLIP_HORIZONTAL))
        fail(r, E_METASPRITE_INVALID, "\"horizontal_flip\" disagrees with \"attributes\"");
    if (read_boolean(r, object, "vertical_flip") != !!(part.attributes & FLIP_VERTICAL))
        fail(r, E_METASPRITE_INVALID, "\"vertical_flip\" disagrees with \"attributes\"");
    return part;
}

// A box along one axis.
typedef struct {
    int start, size;
} Stretch;

static Stretch stretch_around(const MetaspritePart *parts, int count, bool is_vertical) {
    int low = INT8_MAX, high = INT8_MIN;
    for (int i = 0; i < count; i++) {
        int offset = is_vertical ? parts[i].y : parts[i].x;
        low = offset < low ? offset : low;
        high = offset > high ? offset : high;
    }
    return count ? (Stretch){low, high + TILE_SIDE - low} : (Stretch){0};
}

static Stretch read_stretch(Reader *r, json_t *box, const char *start_key, const char *size_key) {
    int start = read_integer(r, box, start_key, INT8_MIN, INT8_MAX);
    return (Stretch){start, read_integer(r, box, size_key, 1, 255)};
}

static bool stretch_fits(Stretch stretch) {
    int flipped = -stretch.start - stretch.size;
    return stretch.size <= 255 && flipped >= INT8_MIN && flipped <= INT8_MAX;
}

static void read_box(Reader *r, json_t *object, MetaspriteFrame *frame) {
    static const char *const fields[] = {"x", "y", "width", "height"};
    const MetaspritePart *parts = r->parts + frame->first_part;
    Stretch across = stretch_around(parts, frame->part_count, false);
    Stretch down = stretch_around(parts, frame->part_count, true);
    if (json_object_get(object, "collision_box")) {
        json_t *box = enter_section(r, object, "collision_box");
        refuse_other_fields(r, box, (Names){fields, COUNT_OF(fields)});
        across = read_stretch(r, box, "x", "width");
        down = read_stretch(r, box, "y", "height");
    }
    if (!stretch_fits(across) || !stretch_fits(down))
        fail(r, E_METASPRITE_INVALID,
             "the collision box is over 255 pixels long, or flipped starts outside -128..127");
    r->section = NULL;
    frame->box_x = (int8_t)across.start;
    frame->box_y = (int8_t)down.start;
    frame->box_width = (uint8_t)across.size;
    frame->box_height = (uint8_t)down.size;
}

static void read_frame(Reader *r, json_t *object, int duration) {
    if (r->counts.frames == MOST_METASPRITE_FRAMES) {
        fail(r, E_METASPRITE_LIMIT, "there are over %d frames", MOST_METASPRITE_FRAMES);
        return;
    }
    expect_object(r, object);
    read_integer(r, object, "width", 1, 255);
    read_integer(r, object, "height", 1, 255);
    MetaspriteFrame frame = {.first_part = (uint16_t)r->counts.parts};
    frame.duration = (uint8_t)read_duration(r, object, "duration", duration);
    json_t *parts = read_list(r, object, "sprites", 0, MOST_FRAME_PARTS, E_METASPRITE_INVALID);
    frame.part_count = (uint8_t)json_array_size(parts);
    for (r->part = 1; r->part <= frame.part_count; r->part++)
        r->parts[r->counts.parts++] = read_part(r, json_array_get(parts, (size_t)r->part - 1));
    r->part = 0;
    read_box(r, object, &frame);
    r->frames[r->counts.frames++] = frame;
}

static void read_animation(Reader *r, json_t *object) {
    static const char *const fields[] = {"name",
                                         "frames",
                                         "loop",
                                         "default_frame_duration",
                                         "type",
                                         "direction",
                                         "generated_by_horizontal_flip",
                                         "width",
                                         "height",
                                         "width_tiles",
                                         "height_tiles"};
    expect_object(r, object);
    refuse_other_fields(r, object, (Names){fields, COUNT_OF(fields)});
    MetaspriteAnimation animation = {.name = read_name(r, object)};
    const char *name = r->names + animation.name;
    for (uint32_t i = 0; i < r->counts.animations; i++)
        if (strcasecmp(name, r->names + r->animations[i].name) == 0)
            fail(r, E_METASPRITE_INVALID, "the name \"%.64s\" is taken", name);
    animation.loops = !json_object_get(object, "loop") || read_boolean(r, object, "loop");
    int duration = read_duration(r, object, "default_frame_duration", 1);
    json_t *frames = read_list(r, object, "frames", 1, 255, E_METASPRITE_INVALID);
    animation.first_frame = (uint16_t)r->counts.frames;
    animation.frame_count = (uint8_t)json_array_size(frames);
    for (r->frame = 1; r->frame <= animation.frame_count && !r->fault; r->frame++)
        read_frame(r, json_array_get(frames, (size_t)r->frame - 1), duration);
    r->frame = 0;
    r->animations[r->counts.animations++] = animation;
}

static void read_sections(Reader *r, json_t *root) {
    json_t *source = enter_section(r, root, "source");
    read_integer(r, source, "tile_width", TILE_SIDE, TILE_SIDE);
    read_integer(r, source, "tile_height", TILE_SIDE, TILE_SIDE);
    json_t *chr = enter_section(r, root, "chr");
    read_ranged(r, chr, "capacity_tiles", 256, 256, E_METASPRITE_CHR);
    read_ranged(r, chr, "final_size_bytes", CHR_BYTES, CHR_BYTES, E_METASPRITE_CHR);
    r->tile_count = read_ranged(r, chr, "final_tile_count", 0, 256, E_METASPRITE_CHR);
    json_t *flags = enter_section(r, root, "attribute_flags");
    read_integer(r, flags, "flip_horizontal", FLIP_HORIZONTAL, FLIP_HORIZONTAL);
    read_integer(r, flags, "flip_vertical", FLIP_VERTICAL, FLIP_VERTICAL);
    read_integer(r, flags, "palette_mask", PALETTE_MASK, PALETTE_MASK);
    json_t *origin = enter_section(r, root, "origin");
    read_integer(r, origin, "x", INT32_MIN, INT32_MAX);
    read_integer(r, origin, "y", INT32_MIN, INT32_MAX);
    r->section = NULL;
}

static void read_root(Reader *r, json_t *root) {
    static const char format[] = "png2chr-studio-animation";
    expect_object(r, root);
    const char *given = json_string_value(json_object_get(root, "format"));
    if (!given || strcmp(given, format) != 0)
        fail(r, E_METASPRITE_FORMAT, "\"format\" is not \"%s\"", format);
    if (json_number_value(json_object_get(root, "version")) != 2)
        fail(r, E_METASPRITE_VERSION, "\"version\" is not the number 2");
    read_name(r, root);
    read_sections(r, root);
    json_t *animations =
        read_list(r, root, "animations", 1, MOST_METASPRITE_FRAMES, E_METASPRITE_LIMIT);
    for (size_t i = 0; i < json_array_size(animations) && !r->fault; i++) {
        r->animation = (int)i + 1;
        read_animation(r, json_array_get(animations, i));
    }
}

static void read_text(Reader *r, Bytes text) {
    if (document_json_exceeds(text, MOST_JSON_VALUES)) {
        fail(r, E_METASPRITE_LIMIT, "it has over %d JSON values", MOST_JSON_VALUES);
        return;
    }
    json_error_t error;
    json_t *root =
        json_loadb(text.size ? (const char *)text.data : "", text.size, JSON_DECODE_ANY, &error);
    if (root)
        read_root(r, root);
    else
        fail(r, E_METASPRITE_JSON, "it is not JSON in UTF-8: line %d, column %d: %s", error.line,
             error.column, error.text);
    json_decref(root);
}

static Bytes flatten(Arena *arena, const Reader *r) {
    Text block = {.arena = arena};
    text_append(&block, &r->counts, sizeof r->counts);
    text_append(&block, r->animations, r->counts.animations * sizeof *r->animations);
    text_append(&block, r->frames, r->counts.frames * sizeof *r->frames);
    text_append(&block, r->parts, r->counts.parts * sizeof *r->parts);
    text_append(&block, r->names, r->counts.name_bytes);
    return text_bytes(&block);
}

static Bytes convert(Conversion *c) {
    // Its tables are large, and need no zeroing.
    Reader *r = memset(arena_take(c->scratch, sizeof *r), 0, offsetof(Reader, animations));
    Bytes text = plaintext_decode(c->scratch, c->blamed->content);
    r->names = arena_take(c->scratch, text.size + 1);
    read_text(r, text);
    if (!r->fault)
        return flatten(c->scratch, r);
    Diag *d = diag_error(c->build, r->fault, (Span){0}, "the metasprite file `%s`: %s",
                         c->blamed->name, r->message);
    diag_hint(c->build, d, "correct the file, or export it again from PNG2CHR Studio");
    return (Bytes){0};
}

const MetaspriteAsset *asset_read_metasprite(Converter *converter, const char *name) {
    Build *build = converter->build;
    AssetName whole = {.file = asset_find(build, name, "metasprite file", E_METASPRITE_MISSING)};
    const Counts *counts =
        whole.file ? art_convert(converter, &whole, "metasprite", convert) : NULL;
    if (!counts)
        return NULL;
    MetaspriteAsset *asset = ARENA_NEW(build->arena, MetaspriteAsset);
    asset->file = name;
    asset->animation_count = counts->animations;
    asset->frame_count = counts->frames;
    asset->part_count = counts->parts;
    asset->animations = (const MetaspriteAnimation *)(counts + 1);
    asset->frames = (const MetaspriteFrame *)(asset->animations + counts->animations);
    asset->parts = (const MetaspritePart *)(asset->frames + counts->frames);
    asset->names = (const char *)(asset->parts + counts->parts);
    return asset;
}
