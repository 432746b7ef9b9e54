// debug.c: reads the debug information, and checks every index and size in it once.
#include "clients/replay/debug.h"

#include "clients/replay/emulator/console.h"

#include <jansson.h>
#include <string.h>
#include <strings.h>

enum { ADDRESSES = 0x10000, MAX_DEPTH = 300 };

typedef struct {
    Arena *arena;
    const json_t *root;
    DebugInfo *debug;
    DebugType *types;
    const char **files;
    Origin *definitions; // each as an origin without a line
    size_t type_count, file_count, definition_count;
    bool malformed;
} Reader;

static const char *optional_string(Reader *reader, const json_t *value) {
    const char *text = json_string_value(value);
    return text ? arena_string(reader->arena, text, strlen(text)) : NULL;
}

static const char *string(Reader *reader, const json_t *value) {
    reader->malformed |= !json_is_string(value);
    return json_is_string(value) ? optional_string(reader, value) : "";
}

// A number from 0 to before `limit`. Every table has a spare item, so 0 is always safe to use.
static uint32_t below(Reader *reader, const json_t *value, size_t limit) {
    json_int_t number = json_integer_value(value);
    bool fits = json_is_integer(value) && number >= 0 && (size_t)number < limit;
    reader->malformed |= !fits;
    return fits ? (uint32_t)number : 0;
}

static uint32_t field_below(Reader *reader, const json_t *object, const char *key, size_t limit) {
    return below(reader, json_object_get(object, key), limit);
}

static bool flag(const json_t *object, const char *key) {
    return json_is_true(json_object_get(object, key));
}

static const DebugType *type_field(Reader *reader, const json_t *object, const char *key) {
    return &reader->types[field_below(reader, object, key, reader->type_count)];
}

static DebugKind kind_named(const char *name) {
    static const struct {
        const char *name;
        DebugKind kind;
    } kinds[] = {{"integer", DEBUG_INTEGER},      {"handle", DEBUG_INTEGER},
                 {"boolean", DEBUG_BOOLEAN},      {"enumeration", DEBUG_ENUMERATION},
                 {"record", DEBUG_RECORD},        {"array", DEBUG_ARRAY},
                 {"open_array", DEBUG_OPEN_ARRAY}};
    for (size_t i = 0; name && i < COUNT_OF(kinds); i++)
        if (strcmp(kinds[i].name, name) == 0)
            return kinds[i].kind;
    return DEBUG_OPAQUE;
}

static void read_type(Reader *reader, const json_t *object, DebugType *type) {
    type->kind = kind_named(json_string_value(json_object_get(object, "kind")));
    type->name = optional_string(reader, json_object_get(object, "name"));
    type->size = (uint32_t)json_integer_value(json_object_get(object, "size"));
    type->low = (int32_t)json_integer_value(json_object_get(object, "low"));
    type->high = (int32_t)json_integer_value(json_object_get(object, "high"));
    if (type->kind == DEBUG_ARRAY || type->kind == DEBUG_OPEN_ARRAY)
        type->element = type_field(reader, object, "element");
    if (json_is_integer(json_object_get(object, "index")))
        type->index = type_field(reader, object, "index");

    const json_t *members =
        json_object_get(object, type->kind == DEBUG_RECORD ? "fields" : "members");
    type->member_count = json_array_size(members);
    type->members = ARENA_ARRAY(reader->arena, DebugMember, type->member_count);
    for (size_t i = 0; i < type->member_count; i++) {
        const json_t *member = json_array_get(members, i);
        if (type->kind == DEBUG_RECORD)
            type->members[i] = (DebugMember){string(reader, json_object_get(member, "name")),
                                             type_field(reader, member, "type"),
                                             field_below(reader, member, "offset", ADDRESSES)};
        else
            type->members[i].name = string(reader, member);
    }
}

// `sound` remembers the types already checked, so that shared parts are visited once.
static bool is_sound(const Reader *reader, const DebugType *type, bool *sound, unsigned depth) {
    if (sound[type - reader->types])
        return true;
    bool ok = depth < MAX_DEPTH && type->size < ADDRESSES;
    if (type->kind >= DEBUG_INTEGER && type->kind <= DEBUG_ENUMERATION)
        ok = ok && type->size >= 1 && type->size <= 2;
    if (type->element)
        ok = ok && is_sound(reader, type->element, sound, depth + 1);
    if (ok && type->element && type->kind == DEBUG_ARRAY) {
        int64_t count = (int64_t)type->high - type->low + 1;
        ok = count >= 0 && count < ADDRESSES && count * type->element->size == type->size;
    }
    for (size_t i = 0; ok && type->kind == DEBUG_RECORD && i < type->member_count; i++) {
        const DebugMember *field = &type->members[i];
        ok = is_sound(reader, field->type, sound, depth + 1) &&
             field->offset + field->type->size <= type->size;
    }
    return sound[type - reader->types] = ok;
}

static void read_variables(Reader *reader) {
    const json_t *types = json_object_get(reader->root, "types");
    reader->type_count = json_array_size(types);
    reader->types = ARENA_ARRAY(reader->arena, DebugType, reader->type_count + 1);
    for (size_t i = 0; i < reader->type_count; i++)
        read_type(reader, json_array_get(types, i), &reader->types[i]);

    DebugInfo *debug = reader->debug;
    const json_t *variables = json_object_get(reader->root, "variables");
    bool *sound = ARENA_ARRAY(reader->arena, bool, reader->type_count + 1);
    debug->variable_count = json_array_size(variables);
    debug->variables = ARENA_ARRAY(reader->arena, DebugVariable, debug->variable_count);
    for (size_t i = 0; i < debug->variable_count && !reader->malformed; i++) {
        const json_t *object = json_array_get(variables, i);
        debug->variables[i] = (DebugVariable){
            .name = string(reader, json_object_get(object, "name")),
            .type = type_field(reader, object, "type"),
            .address = field_below(reader, object, "address", ADDRESSES),
            .in_rom = strcmp(string(reader, json_object_get(object, "storage")), "rom") == 0,
            .in_columns = flag(object, "columns"),
            .is_runtime = flag(object, "runtime")};
        reader->malformed |= !is_sound(reader, debug->variables[i].type, sound, 0);
    }
}

static int32_t argument_byte(Reader *reader, const json_t *place) {
    const char *name = json_string_value(place);
    if (name)
        return name[0] == 'a' ? IN_A : name[0] == 'x' ? IN_X : IN_Y;
    return json_is_integer(place) ? (int32_t)below(reader, place, ADDRESSES) : NOT_PASSED;
}

static void read_definitions(Reader *reader) {
    const json_t *files = json_object_get(reader->root, "files");
    reader->file_count = json_array_size(files);
    reader->files = ARENA_ARRAY(reader->arena, const char *, reader->file_count + 1);
    for (size_t i = 0; i < reader->file_count; i++)
        reader->files[i] = string(reader, json_array_get(files, i));

    const json_t *definitions = json_object_get(reader->root, "definitions");
    reader->definition_count = json_array_size(definitions);
    reader->definitions = ARENA_ARRAY(reader->arena, Origin, reader->definition_count + 1);
    for (size_t i = 0; i < reader->definition_count; i++) {
        const json_t *object = json_array_get(definitions, i);
        reader->definitions[i] =
            (Origin){.routine = string(reader, json_object_get(object, "name")),
                     .file = reader->files[field_below(reader, object, "file", reader->file_count)],
                     .builtin = optional_string(reader, json_object_get(object, "builtin")),
                     .is_runtime = flag(object, "runtime"),
                     .waits = flag(object, "waits")};
    }
}

static const Origin *definition(Reader *reader, const json_t *number) {
    return &reader->definitions[below(reader, number, reader->definition_count)];
}

static void read_routines(Reader *reader) {
    DebugInfo *debug = reader->debug;
    const json_t *routines = json_object_get(reader->root, "routines");
    debug->routine_count = json_array_size(routines);
    debug->routines = ARENA_ARRAY(reader->arena, DebugRoutine, debug->routine_count);
    for (size_t i = 0; i < debug->routine_count; i++) {
        const json_t *object = json_array_get(routines, i);
        DebugRoutine *routine = &debug->routines[i];
        const Origin *source = definition(reader, json_object_get(object, "definition"));
        *routine = (DebugRoutine){.name = string(reader, json_object_get(object, "name")),
                                  .builtin = source->builtin,
                                  .address = field_below(reader, object, "address", ADDRESSES),
                                  .in_nmi = flag(object, "nmi"),
                                  .is_runtime = source->is_runtime,
                                  .waits = source->waits};
        const json_t *arguments = json_object_get(object, "arguments");
        for (size_t at = 0; at < MAX_ARGUMENTS && at < json_array_size(arguments); at++) {
            const json_t *argument = json_array_get(arguments, routine->argument_count++);
            for (size_t byte = 0; byte < MAX_ARGUMENT_BYTES; byte++)
                routine->arguments[at][byte] =
                    argument_byte(reader, json_array_get(json_object_get(argument, "bytes"), byte));
        }
    }
}

static void read_origins(Reader *reader) {
    DebugInfo *debug = reader->debug;
    const json_t *origins = json_object_get(reader->root, "origins");
    debug->origin_count = json_array_size(origins);
    debug->origins = ARENA_ARRAY(reader->arena, Origin, debug->origin_count + 1);
    for (size_t i = 0; i < debug->origin_count; i++) {
        const json_t *tuple = json_array_get(origins, i), *caller = json_array_get(tuple, 2);
        Origin *origin = &debug->origins[i];
        *origin = *definition(reader, json_array_get(tuple, 0));
        origin->line = below(reader, json_array_get(tuple, 1), UINT32_MAX);
        if (caller) // an earlier one, so they form no cycle
            origin->caller = &debug->origins[below(reader, caller, i)];
    }
}

static void read_lines(Reader *reader) {
    DebugInfo *debug = reader->debug;
    const json_t *lines = json_object_get(reader->root, "lines");
    debug->origin_numbers = ARENA_ARRAY(reader->arena, uint32_t, ROM_SIZE);
    uint32_t address = ROM_START, number = 0;
    for (size_t i = 0; i < json_array_size(lines); i++) {
        const json_t *pair = json_array_get(lines, i), *origin = json_array_get(pair, 1);
        for (uint32_t end = below(reader, json_array_get(pair, 0), ADDRESSES + 1); address < end;)
            debug->origin_numbers[address++ - ROM_START] = number;
        number = origin ? below(reader, origin, debug->origin_count) + 1 : 0;
    }
}

const DebugInfo *debug_read(Arena *arena, const char *json) {
    json_t *root = json ? json_loads(json, 0, NULL) : NULL;
    Reader reader = {.arena = arena, .root = root, .debug = ARENA_NEW(arena, DebugInfo)};
    read_definitions(&reader);
    read_variables(&reader);
    read_routines(&reader);
    read_origins(&reader);
    read_lines(&reader);
    reader.debug->stack_low = field_below(&reader, json_object_get(root, "stack"), "low", 0x201);
    const json_t *vblank = json_object_get(root, "vblank");
    reader.debug->vblank_cycles = field_below(&reader, vblank, "cycles", FRAME_CYCLES);
    reader.debug->largest_transfer =
        (uint32_t)json_integer_value(json_object_get(vblank, "largest_transfer"));
    json_decref(root);
    return reader.malformed ? NULL : reader.debug;
}

const Origin *debug_origin(const DebugInfo *debug, uint16_t address) {
    uint32_t number =
        debug && address >= ROM_START ? debug->origin_numbers[address - ROM_START] : 0;
    return number ? &debug->origins[number - 1] : NULL;
}

const Origin *debug_user_origin(const DebugInfo *debug, uint16_t address) {
    const Origin *innermost = debug_origin(debug, address);
    for (const Origin *origin = innermost; origin; origin = origin->caller)
        if (!origin->is_runtime)
            return origin;
    return innermost;
}

const DebugVariable *debug_variable(const DebugInfo *debug, const char *name) {
    for (size_t i = 0; debug && i < debug->variable_count; i++)
        if (strcasecmp(debug->variables[i].name, name) == 0)
            return &debug->variables[i];
    return NULL;
}

const char *debug_place(Arena *arena, const DebugInfo *debug, uint16_t address) {
    const Origin *origin = debug_user_origin(debug, address);
    if (!origin)
        return text_format(arena, "$%04X", address);
    return text_format(arena, "%s (%s:%u)", origin->routine, origin->file, origin->line);
}
