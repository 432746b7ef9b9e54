// debug.c: the JSON of docs/debug-info.md. The table of lines has an entry for nearly every
// statement, so the text is written as it goes, with no tree in between.
#include "compiler/base/plaintext.h"
#include "compiler/base/source.h"
#include "compiler/base/table.h"
#include "compiler/link/linker.h"
#include "compiler/link/print.h"

#include <string.h>

static const char *boolean(bool value) {
    return value ? "true" : "false";
}

// Adds the comma that the next item of an array needs.
static void separate(Text *text) {
    if (text->data[text->size - 1] != '[')
        text_add(text, ",");
}

static void add_string(const Linker *l, Text *text, const char *string) {
    if (!string) {
        text_add(text, "null");
        return;
    }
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

static void add_traits(const Linker *l, Text *text, const Routine *routine) {
    text_printf(text, ",\"file\":%u,\"runtime\":%s,\"waits\":%s,\"builtin\":", routine->span.file,
                boolean(routine->flags & ROUTINE_RUNTIME), boolean(routine->flags & ROUTINE_WAITS));
    add_string(l, text, routine->builtin);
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
    text_printf(text, ",\"type\":%u,\"reference\":%s,\"bytes\":[", symbol->type,
                boolean(is_reference));
    for (uint32_t byte = 0; byte < size; byte++)
        add_argument_byte(l, text, code, parameter, byte);
    text_add(text, "]}");
}

static void add_routines(const Linker *l, Text *text) {
    FOR_EACH_OBJECT (id, l->linked) {
        if (l->objects[id].kind != OBJECT_CODE)
            continue;
        const Code *code = l->objects[id].code;
        const Routine *routine = &l->program->routines.items[code->routine];
        open_item(l, text, "name", object_name(l, id));
        text_printf(text, ",\"address\":%u,\"size\":%u,\"thread\":\"%s\"", l->placed[id].address,
                    l->placed[id].size, code->thread == THREAD_MAIN ? "main" : "nmi");
        add_traits(l, text, routine);
        text_printf(text, ",\"line\":%u,\"arguments\":[", line_of(l, routine->span));
        for (uint32_t i = 0; i < routine->parameter_count; i++)
            add_argument(l, text, code, routine->first_parameter + i);
        text_add(text, "]}");
    }
}

// An origin as it is written.
typedef struct {
    RoutineId routine;
    uint32_t line;
    uint32_t caller; // its number, plus one
} Place;

typedef struct {
    const Linker *l;
    Text *origins, *lines;
    Text *openings;  // by RoutineId: the fields that all of its origins share
    Table places;    // those of instructions, which share one if they can: its number, plus one
    uint32_t count;  // of origins written
    uint32_t *calls; // for the routine's origins that are inlined calls: the number, plus one
} LineTable;

static uint32_t write_place(LineTable *table, Place place) {
    const Linker *l = table->l;
    Text *opening = &table->openings[place.routine], *text = table->origins;
    if (!opening->data) {
        const Routine *routine = &l->program->routines.items[place.routine];
        opening->arena = l->scratch;
        text_add(opening, "{\"routine\":");
        add_string(l, opening, routine->name);
        add_traits(l, opening, routine);
        text_add(opening, ",\"line\":");
    }
    separate(text);
    text_append(text, opening->data, opening->size);
    print_number(text, place.line, 0);
    text_add(text, place.caller ? ",\"caller\":" : ",\"caller\":null");
    if (place.caller)
        print_number(text, place.caller - 1, 0);
    text_add(text, "}");
    return ++table->count;
}

static Place place_of(LineTable *table, const Code *code, uint32_t index) {
    const Origin *origin = &code->origins[index];
    if (origin->caller && !table->calls[origin->caller])
        table->calls[origin->caller] = write_place(table, place_of(table, code, origin->caller));
    return (Place){origin->routine, line_of(table->l, origin_span(table->l, code, index)),
                   table->calls[origin->caller]};
}

static uint32_t number_of(LineTable *table, Place place) {
    Bytes key = {(const uint8_t *)&place, sizeof place};
    uint32_t number = table_get(&table->places, 0, key);
    if (!number) {
        key.data = arena_copy(table->l->scratch, &place, sizeof place);
        table_put(table->l->scratch, &table->places, 0, key, number = write_place(table, place));
    }
    return number - 1;
}

static void add_routine_lines(LineTable *table, ObjectId id) {
    const Code *code = table->l->objects[id].code;
    const Placed *placed = &table->l->placed[id];
    table->calls = ARENA_ARRAY(table->l->scratch, uint32_t, code->origin_count);
    uint32_t origin = UINT32_MAX, number = UINT32_MAX;
    for (uint32_t i = 0; i < code->count; i++) {
        if (placed->offsets[i] == placed->offsets[i + 1] || code->instructions[i].origin == origin)
            continue;
        uint32_t previous = number;
        origin = code->instructions[i].origin;
        number = number_of(table, place_of(table, code, origin));
        if (number == previous)
            continue;
        separate(table->lines);
        text_add(table->lines, "[");
        print_number(table->lines, placed->address + placed->offsets[i], 0);
        text_add(table->lines, ",");
        print_number(table->lines, number, 0);
        text_add(table->lines, "]");
    }
}

static void add_lines(const Linker *l, Text *text) {
    Text lines = {.arena = l->scratch};
    text_add(&lines, "],\"lines\":[");
    LineTable table = {.l = l,
                       .origins = text,
                       .lines = &lines,
                       .openings = ARENA_ARRAY(l->scratch, Text, l->program->routines.count)};
    uint32_t end = 0;
    FOR_EACH_OBJECT (id, l->linked) {
        if (l->objects[id].kind != OBJECT_CODE || !l->placed[id].size)
            continue;
        if (end && end != l->placed[id].address)
            text_printf(&lines, ",[%u,null]", end);
        add_routine_lines(&table, id);
        end = l->placed[id].address + l->placed[id].size;
    }
    if (end)
        text_printf(&lines, ",[%u,null]", end);
    text_append(text, lines.data, lines.size);
}

static void add_type(const Linker *l, Text *text, const Type *type) {
    static const char *const kinds[] = {
        [KIND_ERROR] = "none",      [KIND_INTEGER] = "integer",
        [KIND_BOOLEAN] = "boolean", [KIND_HANDLE] = "handle",
        [KIND_RECORD] = "record",   [KIND_ENUMERATION] = "enumeration",
        [KIND_ARRAY] = "array",     [KIND_OPEN_ARRAY] = "open_array"};
    open_item(l, text, "name", type->name);
    text_printf(text, ",\"kind\":\"%s\",\"size\":%u", kinds[type->kind], type->size);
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
        text_printf(text,
                    ",\"type\":%u,\"address\":%u,\"size\":%u,\"storage\":\"%s\",\"columns\":%s,"
                    "\"runtime\":%s}",
                    symbol->type, l->placed[id].address, object->size,
                    object_in_ram(object)   ? "ram"
                    : object_in_rom(object) ? "rom"
                                            : "absolute",
                    boolean(object->in_columns), boolean(symbol->is_runtime));
    }
}

const char *debug_write(const Linker *l) {
    Text text = {.arena = l->build->arena};
    text_add(&text, "{\"files\":[\"\"");
    for (FileId file = 1; file < l->build->sources.count; file++) {
        separate(&text);
        add_string(l, &text, l->build->sources.items[file].name);
    }
    text_add(&text, "],\"routines\":[");
    add_routines(l, &text);
    text_add(&text, "],\"origins\":[");
    add_lines(l, &text);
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
