// debug.c: the JSON of docs/debug-info.md. It has entries for nearly every statement, so it is
// written as it goes, with no tree in between, and kept short, since every replay parses it.
#include "compiler/base/plaintext.h"
#include "compiler/base/source.h"
#include "compiler/base/table.h"
#include "compiler/link/linker.h"
#include "compiler/link/print.h"

#include <string.h>

// An origin as it is written.
typedef struct {
    RoutineId routine;
    uint32_t line;
    uint32_t caller; // its number, plus one
} Place;

// The lists that grow side by side while the code is gone through.
typedef struct {
    const Linker *l;
    Text definitions, routines, origins, lines;
    uint32_t definition_count, origin_count;
    uint32_t *definition_numbers; // by RoutineId: the number, plus one
    Table places;    // those of instructions, which share one if they can: its number, plus one
    uint32_t *calls; // for the routine's origins that are inlined calls: the number, plus one
} CodeLists;

// Adds the comma that the next item of an array needs.
static void separate(Text *text) {
    if (text->data[text->size - 1] != '[')
        text_add(text, ",");
}

static void add_string(const Linker *l, Text *text, const char *string) {
    Text shown = {.arena = l->scratch};
    plaintext_show(&shown, string_bytes(string));
    text_add(text, "\"");
    for (const char *at = text_string(&shown); *at;) {
        size_t plain = strcspn(at, "\"\\");
        text_append(text, at, plain);
        at += plain;
        if (*at)
            text_printf(text, "\\%c", *at++);
    }
    text_add(text, "\"");
}

// Opens an object, as an item of an array, with a string as its first field.
static void open_item(const Linker *l, Text *text, const char *key, const char *string) {
    separate(text);
    text_printf(text, "{\"%s\":", key);
    add_string(l, text, string);
}

static void add_optional(const Linker *l, Text *text, const char *key, const char *string) {
    if (!string)
        return;
    text_printf(text, ",\"%s\":", key);
    add_string(l, text, string);
}

static void add_flag(Text *text, const char *key, bool is_set) {
    if (is_set)
        text_printf(text, ",\"%s\":true", key);
}

static void add_tuple(Text *text, const uint32_t *numbers, size_t count) {
    separate(text);
    for (size_t i = 0; i < count; i++) {
        text_append(text, i ? "," : "[", 1);
        print_number(text, numbers[i], 0);
    }
    text_add(text, "]");
}

static uint32_t line_of(const Linker *l, Span span) {
    return span.file ? source_position(l->build, span.file, span.start).line : 0;
}

static void add_argument_byte(const Linker *l, Text *text, const Code *code, SymbolId parameter,
                              uint32_t byte) {
    separate(text);
    for (const ArgumentByte *at = code->arguments;
         at && at < code->arguments + code->argument_count; at++) {
        if (at->parameter != parameter || at->byte != byte)
            continue;
        if (at->place < REGISTER_COUNT)
            text_printf(text, "\"%c\"", "axy"[at->place]);
        else if (l->placed[at->object].is_linked)
            print_number(text, l->placed[at->object].address + at->offset, 0);
        else
            break;
        return;
    }
    text_add(text, "null");
}

static void add_argument(const Linker *l, Text *text, const Code *code, SymbolId parameter) {
    const Symbol *symbol = &l->program->symbols.items[parameter];
    const Type *type = &l->program->types.items[symbol->type];
    bool is_reference = symbol->storage == STORAGE_REFERENCE;
    uint32_t size = type->kind == KIND_OPEN_ARRAY ? 4 : is_reference ? 2 : type->size;
    open_item(l, text, "name", symbol->name);
    add_flag(text, "reference", is_reference);
    text_printf(text, ",\"type\":%u,\"bytes\":[", symbol->type);
    for (uint32_t byte = 0; byte < size; byte++)
        add_argument_byte(l, text, code, parameter, byte);
    text_add(text, "]}");
}

static uint32_t definition_of(CodeLists *lists, RoutineId id) {
    if (!lists->definition_numbers[id]) {
        const Linker *l = lists->l;
        const Routine *routine = &l->program->routines.items[id];
        Text *text = &lists->definitions;
        open_item(l, text, "name", routine->name);
        text_printf(text, ",\"file\":%u,\"line\":%u", routine->span.file,
                    line_of(l, routine->span));
        add_flag(text, "runtime", routine->flags & ROUTINE_RUNTIME);
        add_flag(text, "waits", routine->flags & ROUTINE_WAITS);
        add_optional(l, text, "builtin", routine->builtin);
        text_add(text, "}");
        lists->definition_numbers[id] = ++lists->definition_count;
    }
    return lists->definition_numbers[id] - 1;
}

static void add_routine(CodeLists *lists, ObjectId id) {
    const Linker *l = lists->l;
    const Code *code = l->objects[id].code;
    const Routine *routine = &l->program->routines.items[code->routine];
    Text *text = &lists->routines;
    open_item(l, text, "name", object_name(l, id));
    text_printf(text, ",\"definition\":%u,\"address\":%u,\"size\":%u",
                definition_of(lists, code->routine), l->placed[id].address, l->placed[id].size);
    add_flag(text, "nmi", code->thread != THREAD_MAIN);
    text_add(text, ",\"arguments\":[");
    for (uint32_t i = 0; i < routine->parameter_count; i++)
        add_argument(l, text, code, routine->first_parameter + i);
    text_add(text, "]}");
}

static uint32_t add_origin(CodeLists *lists, Place place) {
    uint32_t numbers[] = {definition_of(lists, place.routine), place.line, place.caller - 1};
    add_tuple(&lists->origins, numbers, place.caller ? 3 : 2);
    return ++lists->origin_count;
}

static Place place_of(CodeLists *lists, const Code *code, uint32_t index) {
    const Origin *origin = &code->origins[index];
    if (origin->caller && !lists->calls[origin->caller])
        lists->calls[origin->caller] = add_origin(lists, place_of(lists, code, origin->caller));
    return (Place){origin->routine, line_of(lists->l, origin_span(lists->l, code, index)),
                   lists->calls[origin->caller]};
}

static uint32_t number_of(CodeLists *lists, Place place) {
    Bytes key = {(const uint8_t *)&place, sizeof place};
    uint32_t number = table_get(&lists->places, 0, key);
    if (!number) {
        key.data = arena_copy(lists->l->scratch, &place, sizeof place);
        table_put(lists->l->scratch, &lists->places, 0, key, number = add_origin(lists, place));
    }
    return number - 1;
}

static void add_lines(CodeLists *lists, ObjectId id) {
    const Code *code = lists->l->objects[id].code;
    const Placed *placed = &lists->l->placed[id];
    lists->calls = ARENA_ARRAY(lists->l->scratch, uint32_t, code->origin_count);
    uint32_t origin = UINT32_MAX, number = UINT32_MAX;
    for (uint32_t i = 0; i < code->count; i++) {
        if (placed->offsets[i] == placed->offsets[i + 1] || code->instructions[i].origin == origin)
            continue;
        uint32_t previous = number;
        origin = code->instructions[i].origin;
        number = number_of(lists, place_of(lists, code, origin));
        if (number != previous)
            add_tuple(&lists->lines, (uint32_t[]){placed->address + placed->offsets[i], number}, 2);
    }
}

static Text start_list(const Linker *l, const char *key) {
    Text list = {.arena = l->scratch};
    text_printf(&list, "],\"%s\":[", key);
    return list;
}

static void add_code(const Linker *l, Text *text) {
    CodeLists lists = {l,
                       start_list(l, "definitions"),
                       start_list(l, "routines"),
                       start_list(l, "origins"),
                       start_list(l, "lines"),
                       .definition_numbers =
                           ARENA_ARRAY(l->scratch, uint32_t, l->program->routines.count)};
    uint32_t end = 0;
    FOR_EACH_OBJECT (id, l->linked) {
        if (l->objects[id].kind != OBJECT_CODE)
            continue;
        add_routine(&lists, id);
        if (!l->placed[id].size)
            continue;
        if (end && end != l->placed[id].address)
            add_tuple(&lists.lines, &end, 1);
        add_lines(&lists, id);
        end = l->placed[id].address + l->placed[id].size;
    }
    if (end)
        add_tuple(&lists.lines, &end, 1);
    text_add(text, lists.definitions.data);
    text_add(text, lists.routines.data);
    text_add(text, lists.origins.data);
    text_add(text, lists.lines.data);
}

static void add_type(const Linker *l, Text *text, const Type *type) {
    static const char *const kinds[] = {
        [KIND_ERROR] = "none",      [KIND_INTEGER] = "integer",
        [KIND_BOOLEAN] = "boolean", [KIND_HANDLE] = "handle",
        [KIND_RECORD] = "record",   [KIND_ENUMERATION] = "enumeration",
        [KIND_ARRAY] = "array",     [KIND_OPEN_ARRAY] = "open_array"};
    open_item(l, text, "kind", kinds[type->kind]);
    add_optional(l, text, "name", type->name);
    text_printf(text, ",\"size\":%u", type->size);
    if (type_is_scalar(type) || type->kind == KIND_ARRAY)
        text_printf(text, ",\"low\":%d,\"high\":%d", type->low, type->high);
    if (type->element)
        text_printf(text, ",\"element\":%u", type->element);
    if (type->index)
        text_printf(text, ",\"index\":%u", type->index);
    if (type->kind == KIND_RECORD) {
        text_add(text, ",\"fields\":[");
        for (uint32_t i = 0; i < type->fields.count; i++) {
            const Field *field = &type->fields.items[i];
            open_item(l, text, "name", field->name);
            text_printf(text, ",\"type\":%u,\"offset\":%u}", field->type, field->offset);
        }
        text_add(text, "]");
    } else if (type->kind == KIND_ENUMERATION) {
        text_add(text, ",\"members\":[");
        for (uint32_t i = 0; i < type->members.count; i++) {
            separate(text);
            add_string(l, text, type->members.items[i]);
        }
        text_add(text, "]");
    }
    text_add(text, "}");
}

static void add_variables(const Linker *l, Text *text) {
    FOR_EACH_OBJECT (id, l->linked) {
        const Object *object = &l->objects[id];
        if (!object->symbol || object->kind == OBJECT_CODE || !object_symbol_kind(l, id))
            continue;
        const Symbol *symbol = &l->program->symbols.items[object->symbol];
        open_item(l, text, "name", object->name);
        text_printf(text, ",\"type\":%u,\"address\":%u,\"size\":%u,\"storage\":\"%s\"",
                    symbol->type, l->placed[id].address, object->size,
                    object_in_ram(object)   ? "ram"
                    : object_in_rom(object) ? "rom"
                                            : "absolute");
        add_flag(text, "columns", object->in_columns);
        add_flag(text, "runtime", symbol->is_runtime);
        text_add(text, "}");
    }
}

const char *debug_write(const Linker *l) {
    Text text = {.arena = l->build->arena};
    text_add(&text, "{\"files\":[\"\"");
    for (FileId file = 1; file < l->build->sources.count; file++) {
        separate(&text);
        add_string(l, &text, l->build->sources.items[file].name);
    }
    add_code(l, &text);
    text_add(&text, "],\"types\":[");
    for (TypeId type = 0; type < l->program->types.count; type++)
        add_type(l, &text, &l->program->types.items[type]);
    text_add(&text, "],\"variables\":[");
    add_variables(l, &text);
    text_printf(&text,
                "],\"stack\":{\"low\":%u,\"high\":%u},\"vblank\":{\"cycles\":%u,\"limit\":%u",
                l->stack.start, l->stack.end - 1, l->budget.cycles, l->budget.limit);
    if (l->budget.is_metered)
        text_printf(&text, ",\"largest_transfer\":%u", l->budget.largest);
    text_add(&text, "}}");
    return text.data;
}
