// debug.c: the JSON of docs/debug-info.md. The table of lines has an entry for nearly every
// statement, so the text is written as it goes, with no tree in between.
#include "compiler/base/source.h"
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
    source_show(&shown, (Bytes){(const uint8_t *)string, strlen(string)});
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

static void add_place(const Linker *l, Text *text, const Routine *routine, uint32_t line) {
    text_printf(text, ",\"file\":%u,\"line\":%u,\"runtime\":%s,\"waits\":%s,\"builtin\":",
                routine->span.file, line, boolean(routine->flags & ROUTINE_RUNTIME),
                boolean(routine->flags & ROUTINE_WAITS));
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
        add_place(l, text, routine, line_of(l, routine->span));
        text_add(text, ",\"arguments\":[");
        for (uint32_t i = 0; i < routine->parameter_count; i++)
            add_argument(l, text, code, routine->first_parameter + i);
        text_add(text, "]}");
    }
}

typedef struct {
    const Linker *l;
    Text *origins, *lines;
    uint32_t count;    // of origins written
    uint32_t *numbers; // of the routine's origins, plus one; 0 if not yet written
} LineTable;

static uint32_t origin_number(LineTable *table, const Code *code, uint32_t index) {
    if (table->numbers[index])
        return table->numbers[index] - 1;
    const Linker *l = table->l;
    const Origin *origin = &code->origins[index];
    uint32_t caller = origin->caller ? origin_number(table, code, origin->caller) : 0;
    const Routine *routine = &l->program->routines.items[origin->routine];
    open_item(l, table->origins, "routine", routine->name);
    add_place(l, table->origins, routine, line_of(l, origin_span(l, code, index)));
    text_add(table->origins, origin->caller ? ",\"caller\":" : ",\"caller\":null");
    if (origin->caller)
        print_number(table->origins, caller, 0);
    text_add(table->origins, "}");
    table->numbers[index] = ++table->count;
    return table->count - 1;
}

static bool on_same_line(const Linker *l, const Code *code, uint32_t a, uint32_t b) {
    return a == b || (code->origins[a].routine == code->origins[b].routine &&
                      code->origins[a].caller == code->origins[b].caller &&
                      line_of(l, origin_span(l, code, a)) == line_of(l, origin_span(l, code, b)));
}

static void add_routine_lines(LineTable *table, ObjectId id) {
    const Code *code = table->l->objects[id].code;
    const Placed *placed = &table->l->placed[id];
    table->numbers = ARENA_ARRAY(table->l->scratch, uint32_t, code->origin_count);
    uint32_t previous = 0;
    for (uint32_t i = 0; i < code->count; i++) {
        uint32_t origin = code->instructions[i].origin, offset = placed->offsets[i];
        if (offset == placed->offsets[i + 1] ||
            (offset && on_same_line(table->l, code, origin, previous)))
            continue;
        previous = origin;
        separate(table->lines);
        text_printf(table->lines, "[%u,%u]", placed->address + offset,
                    origin_number(table, code, origin));
    }
}

static void add_lines(const Linker *l, Text *text) {
    Text lines = {.arena = l->scratch};
    text_add(&lines, "],\"lines\":[");
    LineTable table = {.l = l, .origins = text, .lines = &lines};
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
