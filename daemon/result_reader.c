// result_reader.c: JSON back to a result. The text may come from any server, so all is checked.
#include "daemon/json_text.h"
#include "daemon/result.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_USAGE_DEPTH = 8 };

typedef struct {
    Arena *arena;
    bool failed;
} Reader;

static const char *optional_string(Reader *reader, const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    if (!json_is_string(value)) {
        reader->failed |= value && !json_is_null(value);
        return NULL;
    }
    return arena_string(reader->arena, json_string_value(value), json_string_length(value));
}

static const char *string(Reader *reader, const json_t *object, const char *key) {
    const char *text = optional_string(reader, object, key);
    reader->failed |= !text;
    return text ? text : "";
}

static uint32_t number(Reader *reader, const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    json_int_t integer = json_integer_value(value);
    reader->failed |= !json_is_integer(value) || integer < 0 || integer > UINT32_MAX;
    return (uint32_t)integer;
}

static const char *dumped(Reader *reader, const json_t *value) {
    char *text = value ? json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY) : NULL;
    const char *copy = text ? arena_string(reader->arena, text, strlen(text)) : NULL;
    free(text);
    return copy;
}

static Diagnostic read_diagnostic(Reader *reader, const json_t *item) {
    return (Diagnostic){.is_error = strcmp(string(reader, item, "severity"), "error") == 0,
                        .code = string(reader, item, "code"),
                        .file = string(reader, item, "file"),
                        .message = string(reader, item, "message"),
                        .hint = string(reader, item, "hint"),
                        .line = number(reader, item, "line"),
                        .column = number(reader, item, "column"),
                        .end_line = number(reader, item, "end_line"),
                        .end_column = number(reader, item, "end_column")};
}

static ResultSymbol read_symbol(Reader *reader, const json_t *item) {
    return (ResultSymbol){string(reader, item, "name"), string(reader, item, "kind"),
                          number(reader, item, "address"), number(reader, item, "size")};
}

static ResultBlock read_block(Reader *reader, const json_t *item) {
    return (ResultBlock){string(reader, item, "name"), string(reader, item, "needed_by"),
                         number(reader, item, "rom_bytes"), number(reader, item, "ram_bytes")};
}

static EmittedFile read_emitted(Reader *reader, const json_t *item) {
    EmittedFile file = {string(reader, item, "suffix"), string(reader, item, "text")};
    // It becomes part of a path on the client's disk.
    reader->failed |= file.suffix[0] != '.' || strpbrk(file.suffix, "/\\");
    return file;
}

static StageTime read_time(Reader *reader, const json_t *item) {
    return (StageTime){string(reader, item, "stage"), number(reader, item, "microseconds")};
}

static Usage read_usage(Reader *reader, const char *name, const json_t *object, int depth) {
    const json_t *parts = json_object_get(object, "items");
    size_t count = depth < MAX_USAGE_DEPTH ? json_array_size(parts) : 0;
    Usage *items = ARENA_ARRAY(reader->arena, Usage, count);
    for (size_t i = 0; i < count; i++) {
        const json_t *part = json_array_get(parts, i);
        items[i] = read_usage(reader, string(reader, part, "name"), part, depth + 1);
    }
    return (Usage){name, number(reader, object, "used"), number(reader, object, "limit"), items,
                   count};
}

static void read_lists(Reader *reader, const json_t *object, CompileResult *compiled) {
    Arena *arena = reader->arena;
    size_t i;
    json_t *item;
    const char *name;
    json_array_foreach (json_object_get(object, "diagnostics"), i, item)
        VECTOR_PUSH(arena, compiled->diagnostics, read_diagnostic(reader, item));
    json_array_foreach (json_object_get(object, "symbols"), i, item)
        VECTOR_PUSH(arena, compiled->symbols, read_symbol(reader, item));
    json_array_foreach (json_object_get(object, "blocks"), i, item)
        VECTOR_PUSH(arena, compiled->blocks, read_block(reader, item));
    json_array_foreach (json_object_get(object, "emitted"), i, item)
        VECTOR_PUSH(arena, compiled->emitted, read_emitted(reader, item));
    json_array_foreach (json_object_get(object, "times"), i, item)
        VECTOR_PUSH(arena, compiled->times, read_time(reader, item));
    json_object_foreach (json_object_get(object, "usage"), name, item)
        VECTOR_PUSH(arena, compiled->usage,
                    read_usage(reader, arena_string(arena, name, strlen(name)), item, 0));
}

static void read_cache(Reader *reader, const json_t *cache, BuildResult *result) {
    result->from_cache = !cache || strcmp(string(reader, cache, "result"), "hit") == 0;
    for (int kind = 0; kind < CACHED_KIND_COUNT; kind++) {
        const json_t *counts = json_object_get(cache, cached_kind_names[kind]);
        if (counts)
            result->compiled.cache[kind] =
                (CacheCounts){number(reader, counts, "hits"), number(reader, counts, "misses")};
    }
}

static bool read_rom(Arena *arena, const json_t *object, Bytes *rom) {
    Reader reader = {.arena = arena};
    const char *encoded = optional_string(&reader, object, "rom");
    const char *expected = optional_string(&reader, object, "rom_sha256");
    if (!encoded && !expected)
        return !reader.failed;
    if (!encoded || !expected || !bytes_from_base64(arena, string_bytes(encoded), rom))
        return false;
    Digest digest = digest_of(*rom);
    return strcmp(digest_hex(&digest).text, expected) == 0;
}

// All but the ROM.
static bool read_result(Arena *arena, const json_t *object, BuildResult *result) {
    Reader reader = {.arena = arena};
    const json_t *ok = json_object_get(object, "ok");
    *result =
        (BuildResult){.compiler = string(&reader, object, "compiler"),
                      .build_id = string(&reader, object, "build_id"),
                      .compiled = {.ok = json_is_true(ok),
                                   .map = optional_string(&reader, object, "map"),
                                   .dump = optional_string(&reader, object, "dump"),
                                   .debug = dumped(&reader, json_object_get(object, "debug"))}};
    read_lists(&reader, object, &result->compiled);
    read_cache(&reader, json_object_get(object, "cache"), result);
    return !reader.failed && json_is_boolean(ok) &&
           json_is_array(json_object_get(object, "diagnostics"));
}

static const uint8_t *find(const uint8_t *from, Bytes json, const char *text) {
    return from ? memmem(from, (size_t)(json.data + json.size - from), text, strlen(text)) : NULL;
}

// The symbols and blocks are most of a result's values. Text with quotes cannot lie in a string.
static json_t *parse(Arena *arena, Bytes json, const char *ending, bool is_brief) {
    const uint8_t *symbols = is_brief ? find(json.data, json, ",\"symbols\":[") : NULL;
    const uint8_t *usage = find(find(symbols, json, "],\"blocks\":["), json, "],\"usage\":{");
    Text text = {.arena = arena};
    text_reserve(&text, json.size + strlen(ending));
    text_append(&text, json.data, usage ? (size_t)(symbols - json.data) : json.size);
    if (usage)
        text_append(&text, usage + 1, (size_t)(json.data + json.size - usage - 1));
    text_add(&text, ending);
    return json_text_load(text_bytes(&text), 0, NULL);
}

bool result_read_body(Arena *arena, Body body, bool is_brief, BuildResult *result) {
    json_t *object = parse(arena, body.json, "}", is_brief);
    bool is_read = read_result(arena, object, result);
    result->compiled.rom = body_rom(arena, body);
    json_decref(object);
    return is_read;
}

bool result_from_reply(Arena *arena, Bytes reply, bool is_brief, BuildResult *result,
                       ServiceError *error) {
    json_t *object = parse(arena, reply, "", is_brief);
    const json_t *fault = json_object_get(object, "error"), *code = json_object_get(fault, "code");
    const json_t *fields = json_object_get(object, "result");
    bool is_read = !fault && read_result(arena, fields, result) &&
                   read_rom(arena, fields, &result->compiled.rom);
    if (json_is_integer(code)) {
        Reader reader = {.arena = arena};
        *error = (ServiceError){.code = (int)json_integer_value(code),
                                .message = string(&reader, fault, "message"),
                                .data = dumped(&reader, json_object_get(fault, "data"))};
    } else if (!is_read) {
        service_fail(arena, error, ERROR_PARSE, "the reply is not a whole nescd result");
    }
    json_decref(object);
    return is_read;
}
