// result.c: writes a result. Local builds and workers both come here, so their text is the same.
#include "daemon/result.h"
#include "daemon/request.h"

#include <string.h>

const char *const cached_kind_names[CACHED_KIND_COUNT] = {
    [CACHED_MODULE] = "modules",
    [CACHED_RUNTIME_BLOCK] = "runtime_blocks",
    [CACHED_ROUTINE] = "routines",
    [CACHED_ASSET] = "assets",
};

static const char ok_start[] = "{\"ok\":true,";

// Every value is followed by a comma. Closing an object or a list takes the last one back.
#define ADD_KEY(text, key) text_add(text, "\"" key "\":")
#define ADD_STRING(text, key, value) (ADD_KEY(text, key), add_string(text, value))
#define ADD_NUMBER(text, key, value) (ADD_KEY(text, key), add_number(text, value))

static void drop_comma(Text *text) {
    if (text->data[text->size - 1] == ',')
        text->data[--text->size] = '\0';
}

static void close_with(Text *text, char bracket) {
    drop_comma(text);
    text_append(text, (char[]){bracket, ','}, 2);
}

static void add_string(Text *text, const char *value) {
    text_add_json(text, value ? value : "");
    text_add(text, ",");
}

// A result holds thousands of numbers, and printf would be most of its cost.
static void add_number(Text *text, uint32_t value) {
    enum { LONGEST = sizeof "4294967295," - 1 };
    char digits[2 * LONGEST] = {[LONGEST - 1] = ','}, *first = digits + LONGEST - 1;
    do
        *--first = (char)('0' + value % 10);
    while (value /= 10);
    // A copy of fixed size needs no call.
    text_append(text, first, LONGEST);
    text->size -= (size_t)(first - digits);
}

typedef void WriteFields(Text *text, const void *item);

static void add_objects(Text *text, const void *items, size_t count, size_t size,
                        WriteFields *write) {
    text_add(text, "[");
    for (size_t i = 0; i < count; i++) {
        text_add(text, "{");
        write(text, (const char *)items + i * size);
        close_with(text, '}');
    }
    close_with(text, ']');
}

#define ADD_VECTOR(text, key, vector, write)                                                       \
    (ADD_KEY(text, key),                                                                           \
     add_objects(text, (vector).items, (vector).count, sizeof *(vector).items, write))

static void write_diagnostic(Text *text, const void *item) {
    const Diagnostic *diagnostic = item;
    ADD_STRING(text, "severity", diagnostic->is_error ? "error" : "warning");
    ADD_STRING(text, "code", diagnostic->code);
    ADD_STRING(text, "file", diagnostic->file);
    ADD_NUMBER(text, "line", diagnostic->line);
    ADD_NUMBER(text, "column", diagnostic->column);
    ADD_NUMBER(text, "end_line", diagnostic->end_line);
    ADD_NUMBER(text, "end_column", diagnostic->end_column);
    ADD_STRING(text, "message", diagnostic->message);
    ADD_STRING(text, "hint", diagnostic->hint);
}

static void write_symbol(Text *text, const void *item) {
    const ResultSymbol *symbol = item;
    ADD_STRING(text, "name", symbol->name);
    ADD_STRING(text, "kind", symbol->kind);
    ADD_NUMBER(text, "address", symbol->address);
    ADD_NUMBER(text, "size", symbol->size);
}

static void write_block(Text *text, const void *item) {
    const ResultBlock *block = item;
    ADD_STRING(text, "name", block->name);
    ADD_NUMBER(text, "rom_bytes", block->rom_bytes);
    ADD_NUMBER(text, "ram_bytes", block->ram_bytes);
    ADD_STRING(text, "needed_by", block->needed_by);
}

static void write_usage_item(Text *text, const void *item);

static void write_usage(Text *text, const Usage *usage) {
    ADD_NUMBER(text, "used", usage->used);
    ADD_NUMBER(text, "limit", usage->limit);
    if (usage->item_count) {
        ADD_KEY(text, "items");
        add_objects(text, usage->items, usage->item_count, sizeof *usage, write_usage_item);
    }
}

static void write_usage_item(Text *text, const void *item) {
    ADD_STRING(text, "name", ((const Usage *)item)->name);
    write_usage(text, item);
}

static void write_emitted(Text *text, const void *item) {
    ADD_STRING(text, "suffix", ((const EmittedFile *)item)->suffix);
    ADD_STRING(text, "text", ((const EmittedFile *)item)->text);
}

static void write_time(Text *text, const void *item) {
    ADD_STRING(text, "stage", ((const StageTime *)item)->stage);
    ADD_NUMBER(text, "microseconds", ((const StageTime *)item)->microseconds);
}

// The key of an object that is not known until now.
static void open_object(Text *text, const char *key) {
    text_add_json(text, key);
    text_add(text, ":{");
}

static void add_usage(Text *text, const CompileResult *compiled) {
    open_object(text, "usage");
    for (uint32_t i = 0; i < compiled->usage.count; i++) {
        open_object(text, compiled->usage.items[i].name);
        write_usage(text, &compiled->usage.items[i]);
        close_with(text, '}');
    }
    close_with(text, '}');
}

// In JSON a raw line break is only ever space, and `--stdio` needs a reply on one line.
static void add_debug(Text *text, const char *json) {
    ADD_KEY(text, "debug");
    size_t start = text->size;
    text_add(text, json);
    for (char *at = text->data + start; (at = strchr(at, '\n'));)
        *at = ' ';
    text_add(text, ",");
}

// The lists say up to twice as much as the map.
size_t result_usual_size(const CompileResult *compiled) {
    return 1024 + (compiled->map ? 4 * strlen(compiled->map) : 0);
}

void result_write_fields(Text *text, const BuildResult *result) {
    const CompileResult *compiled = &result->compiled;
    text_add(text, compiled->ok ? ok_start : "{\"ok\":false,");
    ADD_STRING(text, "compiler", result->compiler ? result->compiler : compiler_digest);
    ADD_STRING(text, "build_id", result->build_id);
    if (compiled->rom.size) {
        Digest digest = digest_of(compiled->rom);
        ADD_STRING(text, "rom_sha256", digest_hex(&digest).text);
    }
    if (compiled->map)
        ADD_STRING(text, "map", compiled->map);
    ADD_VECTOR(text, "diagnostics", compiled->diagnostics, write_diagnostic);
    ADD_VECTOR(text, "symbols", compiled->symbols, write_symbol);
    ADD_VECTOR(text, "blocks", compiled->blocks, write_block);
    add_usage(text, compiled);
    if (compiled->debug)
        add_debug(text, compiled->debug);
    if (compiled->dump)
        ADD_STRING(text, "dump", compiled->dump);
    if (compiled->emitted.count)
        ADD_VECTOR(text, "emitted", compiled->emitted, write_emitted);
    if (compiled->times.count)
        ADD_VECTOR(text, "times", compiled->times, write_time);
    drop_comma(text);
}

void result_write_end(Text *text, const CacheCounts *counts) {
    text_add(text, ",\"cache\":{");
    ADD_STRING(text, "result", counts ? "miss" : "hit");
    for (int kind = 0; kind < CACHED_KIND_COUNT; kind++) {
        open_object(text, cached_kind_names[kind]);
        ADD_NUMBER(text, "hits", counts ? counts[kind].hits : 0);
        ADD_NUMBER(text, "misses", counts ? counts[kind].misses : 0);
        close_with(text, '}');
    }
    drop_comma(text);
    text_add(text, "}}");
}

bool result_is_ok(Body body) {
    size_t size = strlen(ok_start);
    return body.json.size >= size && memcmp(body.json.data, ok_start, size) == 0;
}

const char *result_to_json(Arena *arena, const BuildResult *result, bool with_rom) {
    BuildResult named = *result;
    BuildRequest request = {0};
    if (!named.build_id && result->request) {
        request.compile = *result->request;
        request_identify(arena, &request);
        named.build_id = request.id.text;
    }
    Text text = {.arena = arena};
    text_reserve(&text, result_usual_size(&result->compiled));
    result_write_fields(&text, &named);
    if (with_rom && result->compiled.rom.size) {
        text_add(&text, RESULT_ROM_START);
        text_add_base64(&text, result->compiled.rom);
        text_add(&text, "\"");
    }
    result_write_end(&text, result->from_cache ? NULL : result->compiled.cache);
    return text.data;
}
