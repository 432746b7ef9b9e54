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

static const char ok_start[] = "{\"ok\":true";

// Inline, so that a key is copied as a constant.
static inline void add_key(Text *text, const char *key) {
    if (text->data[text->size - 1] != '{')
        text_add(text, ",");
    text_add(text, "\"");
    text_add(text, key);
    text_add(text, "\":");
}

static inline void add_string(Text *text, const char *key, const char *value) {
    add_key(text, key);
    text_add_json(text, value ? value : "");
}

// A result holds thousands of numbers, and printf would be most of its cost.
static inline void add_number(Text *text, const char *key, uint32_t value) {
    char digits[10], *first = digits + sizeof digits;
    do
        *--first = (char)('0' + value % 10);
    while (value /= 10);
    add_key(text, key);
    text_append(text, first, (size_t)(digits + sizeof digits - first));
}

typedef void WriteFields(Text *text, const void *item);

static void add_objects(Text *text, const char *key, const void *items, size_t count, size_t size,
                        WriteFields *write) {
    add_key(text, key);
    text_add(text, "[");
    for (size_t i = 0; i < count; i++) {
        text_add(text, i ? ",{" : "{");
        write(text, (const char *)items + i * size);
        text_add(text, "}");
    }
    text_add(text, "]");
}

#define ADD_VECTOR(text, key, vector, write)                                                       \
    add_objects(text, key, (vector).items, (vector).count, sizeof *(vector).items, write)

static void write_diagnostic(Text *text, const void *item) {
    const Diagnostic *diagnostic = item;
    add_string(text, "severity", diagnostic->is_error ? "error" : "warning");
    add_string(text, "code", diagnostic->code);
    add_string(text, "file", diagnostic->file);
    add_number(text, "line", diagnostic->line);
    add_number(text, "column", diagnostic->column);
    add_number(text, "end_line", diagnostic->end_line);
    add_number(text, "end_column", diagnostic->end_column);
    add_string(text, "message", diagnostic->message);
    add_string(text, "hint", diagnostic->hint);
}

static void write_symbol(Text *text, const void *item) {
    const ResultSymbol *symbol = item;
    add_string(text, "name", symbol->name);
    add_string(text, "kind", symbol->kind);
    add_number(text, "address", symbol->address);
    add_number(text, "size", symbol->size);
}

static void write_block(Text *text, const void *item) {
    const ResultBlock *block = item;
    add_string(text, "name", block->name);
    add_number(text, "rom_bytes", block->rom_bytes);
    add_number(text, "ram_bytes", block->ram_bytes);
    add_string(text, "needed_by", block->needed_by);
}

static void write_usage_item(Text *text, const void *item);

static void write_usage(Text *text, const Usage *usage) {
    add_number(text, "used", usage->used);
    add_number(text, "limit", usage->limit);
    if (usage->item_count)
        add_objects(text, "items", usage->items, usage->item_count, sizeof *usage,
                    write_usage_item);
}

static void write_usage_item(Text *text, const void *item) {
    add_string(text, "name", ((const Usage *)item)->name);
    write_usage(text, item);
}

static void write_emitted(Text *text, const void *item) {
    add_string(text, "suffix", ((const EmittedFile *)item)->suffix);
    add_string(text, "text", ((const EmittedFile *)item)->text);
}

static void write_time(Text *text, const void *item) {
    add_string(text, "stage", ((const StageTime *)item)->stage);
    add_number(text, "microseconds", ((const StageTime *)item)->microseconds);
}

static void add_rom(Text *text, Bytes rom, bool with_rom) {
    Digest digest = digest_of(rom);
    add_string(text, "rom_sha256", digest_hex(&digest).text);
    if (with_rom) {
        text_add(text, ",\"rom\":\"");
        text_add_base64(text, rom);
        text_add(text, "\"");
    }
}

// In JSON a raw line break is only ever space, and `--stdio` needs a reply on one line.
static void add_debug(Text *text, const char *json) {
    add_key(text, "debug");
    size_t start = text->size;
    text_add(text, json);
    for (char *at = text->data + start; (at = strchr(at, '\n'));)
        *at = ' ';
}

void result_write_body(Text *text, const BuildResult *result, const char *build_id, bool with_rom) {
    const CompileResult *compiled = &result->compiled;
    // The lists say about as much as the map. With room for all, no text is moved.
    text_reserve(text, 2 * compiled->rom.size + (compiled->map ? 3 * strlen(compiled->map) : 0));
    text_add(text, compiled->ok ? ok_start : "{\"ok\":false");
    add_string(text, "compiler", result->compiler ? result->compiler : compiler_digest);
    add_string(text, "build_id", build_id);
    if (compiled->rom.size)
        add_rom(text, compiled->rom, with_rom);
    if (compiled->map)
        add_string(text, "map", compiled->map);
    ADD_VECTOR(text, "diagnostics", compiled->diagnostics, write_diagnostic);
    ADD_VECTOR(text, "symbols", compiled->symbols, write_symbol);
    ADD_VECTOR(text, "blocks", compiled->blocks, write_block);
    text_add(text, ",\"usage\":{");
    for (uint32_t i = 0; i < compiled->usage.count; i++) {
        text_add(text, i ? "," : "");
        text_add_json(text, compiled->usage.items[i].name);
        text_add(text, ":{");
        write_usage(text, &compiled->usage.items[i]);
        text_add(text, "}");
    }
    text_add(text, "}");
    if (compiled->debug)
        add_debug(text, compiled->debug);
    if (compiled->dump)
        add_string(text, "dump", compiled->dump);
    if (compiled->emitted.count)
        ADD_VECTOR(text, "emitted", compiled->emitted, write_emitted);
    if (compiled->times.count)
        ADD_VECTOR(text, "times", compiled->times, write_time);
}

static void write_counts(Text *text, const CacheCounts *counts) {
    for (int kind = 0; kind < CACHED_KIND_COUNT; kind++) {
        add_key(text, cached_kind_names[kind]);
        text_add(text, "{");
        add_number(text, "hits", counts ? counts[kind].hits : 0);
        add_number(text, "misses", counts ? counts[kind].misses : 0);
        text_add(text, "}");
    }
}

void result_write_end(Text *text, const CacheCounts *counts) {
    text_add(text, counts ? ",\"cache\":{\"result\":\"miss\"" : ",\"cache\":{\"result\":\"hit\"");
    write_counts(text, counts);
    text_add(text, "}}");
}

bool result_body_is_ok(Bytes body) {
    return body.size >= strlen(ok_start) && memcmp(body.data, ok_start, strlen(ok_start)) == 0;
}

const char *result_to_json(Arena *arena, const BuildResult *result, bool with_rom) {
    BuildRequest request = {0};
    if (!result->build_id && result->request) {
        request.compile = *result->request;
        request_identify(arena, &request);
    }
    Text text = {.arena = arena};
    result_write_body(&text, result, result->build_id ? result->build_id : request.id.text,
                      with_rom);
    result_write_end(&text, result->from_cache ? NULL : result->compiled.cache);
    return text.data;
}
