// methods.c: the methods that answer at once.
#include "daemon/methods.h"
#include "daemon/options.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

extern const InputFile embedded_openrpc[];

const char *const build_outcome_names[BUILD_OUTCOME_COUNT] = {
    [BUILD_COMPILED] = "compiled",
    [BUILD_CACHED] = "cached",
    [BUILD_JOINED] = "joined",
    [BUILD_FAULTED] = "faulted",
};

// Consumes `value`.
static const char *finish(Arena *arena, json_t *value) {
    size_t size = json_dumpb(value, NULL, 0, JSON_COMPACT);
    char *text = arena_zeroed(arena, size + 1);
    json_dumpb(value, text, size, JSON_COMPACT);
    json_decref(value);
    return text;
}

static const char *run_explain(Caller *caller, Arena *arena, const char *code,
                               ServiceError *error) {
    (void)caller;
    size_t count;
    const Explanation *rows = compiler_explanations(&count);
    for (size_t i = 0; code && i < count; i++)
        if (strcasecmp(rows[i].code, code) == 0)
            return finish(arena, json_pack("{s:s, s:s, s:s}", "code", rows[i].code, "title",
                                           rows[i].title, "explanation", rows[i].explanation));
    if (code)
        service_fail(arena, error, ERROR_PARAMS, "there is no diagnostic \"%.40s\"", code);
    else
        service_fail(arena, error, ERROR_PARAMS, "explain needs a code, as in {\"code\": \"%s\"}",
                     rows[0].code);
    return NULL;
}

static const char *run_version(Caller *caller, Arena *arena, const char *none,
                               ServiceError *error) {
    (void)caller, (void)none, (void)error;
    return text_format(arena, "{\"name\":\"nescd\",\"version\":\"%s\",\"compiler\":\"%s\"}",
                       NESCD_VERSION, compiler_digest);
}

static const char *run_stats(Caller *caller, Arena *arena, const char *none, ServiceError *error) {
    (void)none, (void)error;
    const Activity *activity = caller->activity;
    CacheUsage usage =
        caller->cache ? cache_usage(caller->cache, &caller->tenant) : (CacheUsage){0};
    Text text = {.arena = arena};
    text_add(&text, "{\"tenant\":");
    text_add_json(&text, caller->name);
    text_printf(&text, ",\"requests\":%" PRIu64 ",\"builds\":{", activity->requests);
    for (int i = 0; i < BUILD_OUTCOME_COUNT; i++)
        text_printf(&text, "\"%s\":%" PRIu64 ",", build_outcome_names[i], activity->builds[i]);
    text_printf(&text, "\"waiting\":%zu,\"running\":%zu}", activity->waiting, activity->running);
    text_printf(&text, ",\"cache\":{\"entries\":%" PRIu64 ",\"bytes\":%" PRIu64, usage.entries,
                usage.bytes);
    for (int i = 0; i < CACHED_KIND_COUNT; i++)
        text_printf(&text, ",\"%s\":{\"hits\":%" PRIu64 ",\"misses\":%" PRIu64 "}",
                    cached_kind_names[i], activity->hits[i], activity->misses[i]);
    text_add(&text, "}}");
    return text.data;
}

static const char *run_clear(Caller *caller, Arena *arena, const char *none, ServiceError *error) {
    (void)none;
    if (!caller->is_administrator) {
        service_fail(arena, error, ERROR_FORBIDDEN, "only an administrator may clear the cache");
        return NULL;
    }
    if (caller->cache)
        cache_clear(caller->cache);
    caller->cleared_cache = true;
    return "{\"cleared\":true}";
}

static json_t *describe_options(void) {
    static const char *const types[] = {
        [OPTION_FLAG] = "boolean", [OPTION_STRING] = "string", [OPTION_LIST] = "array"};
    json_t *properties = json_object();
    for (const Option *option = option_table; option < option_table + option_count; option++) {
        json_t *items = option->type == OPTION_LIST ? json_pack("{s:s}", "type", "string") : NULL;
        json_object_set_new(properties, option->name,
                            json_pack("{s:s, s:s, s:o*}", "description", option->description,
                                      "type", types[option->type], "items", items));
    }
    return properties;
}

static const char *run_discover(Caller *caller, Arena *arena, const char *none,
                                ServiceError *error) {
    (void)caller, (void)none, (void)error;
    Bytes text = embedded_openrpc[0].content;
    json_t *document = json_loadb((const char *)text.data, text.size, 0, NULL);
    json_t *schemas = json_object_get(json_object_get(document, "components"), "schemas");
    json_object_set_new(json_object_get(document, "info"), "version", json_string(NESCD_VERSION));
    json_object_set_new(json_object_get(schemas, "Options"), "properties", describe_options());
    return finish(arena, document);
}

static const Method methods[] = {
    {.name = "build"},
    {.name = "check", .check_only = true},
    {.name = "explain", .run = run_explain, .parameter = "code"},
    {.name = "stats", .run = run_stats},
    {.name = "version", .run = run_version},
    {.name = "cache.clear", .run = run_clear},
    {.name = "rpc.discover", .run = run_discover},
};

const Method *method_find(Arena *arena, const char *name, ServiceError *error) {
    for (size_t i = 0; i < COUNT_OF(methods); i++)
        if (strcmp(methods[i].name, name) == 0)
            return &methods[i];
    service_fail(arena, error, ERROR_METHOD,
                 "there is no method \"%.80s\"; rpc.discover lists them", name);
    return NULL;
}

bool method_read_params(Arena *arena, const Method *method, const json_t *params,
                        const char **argument, ServiceError *error) {
    size_t count = json_array_size(params) + json_object_size(params);
    *argument = NULL;
    if (count == 0)
        return true;
    if (!method->parameter)
        return service_fail(arena, error, ERROR_PARAMS, "%s takes no params", method->name);
    const char *value =
        json_string_value(json_is_array(params) ? json_array_get(params, 0)
                                                : json_object_get(params, method->parameter));
    if (count > 1 || !value)
        return service_fail(arena, error, ERROR_PARAMS, "%s takes one string, named %s",
                            method->name, method->parameter);
    *argument = arena_string(arena, value, strlen(value));
    return true;
}
