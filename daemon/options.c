// options.c: build options, to and from JSON.
#include "daemon/options.h"

#include <string.h>

enum { MAX_LIST = 256 };

#define FIELD(name) #name, offsetof(CompileOptions, name)

const Option option_table[] = {
    {FIELD(chr), OPTION_STRING, NAMES_FILE, "The pattern tables.", NULL},
    {FIELD(nametable), OPTION_STRING, NAMES_FILE, "The background: tiles, then attributes.", NULL},
    {FIELD(nametable_tiles), OPTION_STRING, NAMES_FILE, "The background's tiles alone.", NULL},
    {FIELD(nametable_attributes), OPTION_STRING, NAMES_FILE, "The background's attributes alone.",
     NULL},
    {FIELD(collision_map), OPTION_STRING, NAMES_FILE, "The background's collision map.", NULL},
    {"metasprite", offsetof(CompileOptions, metasprites), OPTION_LIST, NAMES_FILE,
     "Metasprite descriptions.", NULL},
    {FIELD(mirroring), OPTION_STRING, NAMES_NO_PATH, "horizontal or vertical.", NULL},
    {FIELD(unit_folders), OPTION_LIST, NAMES_FOLDER, "Searched for units after the entry's folder.",
     NULL},
    {FIELD(unoptimized), OPTION_FLAG, NAMES_NO_PATH, "Turns the optimizer off.", NULL},
    {FIELD(deny_warnings), OPTION_FLAG, NAMES_NO_PATH, "Makes warnings fail the build.", NULL},
    {FIELD(check_only), OPTION_FLAG, NAMES_NO_PATH, "Asks for diagnostics only, as check does.",
     NULL},
    {FIELD(debug), OPTION_FLAG, NAMES_NO_PATH, "Adds debug to the result.", NULL},
    {FIELD(time), OPTION_FLAG, NAMES_NO_PATH, "Adds times. Such a result is never cached.", NULL},
    {FIELD(emit), OPTION_LIST, NAMES_NO_PATH, "Further files to make.", EMITTED_KINDS},
    {FIELD(dump), OPTION_LIST, NAMES_NO_PATH, "Stages that print themselves into dump.",
     DUMPED_STAGES},
    {FIELD(dump_routine), OPTION_STRING, NAMES_NO_PATH, "Narrows the dumps to one routine.", NULL},
    {FIELD(disable), OPTION_LIST, NAMES_NO_PATH, "Optimizer passes to skip.", OPTIONAL_PASSES},
};
const size_t option_count = COUNT_OF(option_table);

static const char *const yes = "true";

const Option *option_find(const char *name) {
    for (size_t i = 0; i < option_count; i++)
        if (strcmp(option_table[i].name, name) == 0)
            return &option_table[i];
    return NULL;
}

Names option_values(const Option *option, const CompileOptions *options) {
    const void *field = (const char *)options + option->offset;
    if (option->type == OPTION_FLAG)
        return (Names){&yes, *(const bool *)field};
    if (option->type == OPTION_LIST)
        return *(const Names *)field;
    const char *const *string = field;
    return (Names){string, *string && **string};
}

void option_set(const Option *option, CompileOptions *options, Names values) {
    void *field = (char *)options + option->offset;
    switch (option->type) {
    case OPTION_FLAG: *(bool *)field = values.count > 0; break;
    case OPTION_STRING: *(const char **)field = values.count ? values.items[0] : NULL; break;
    case OPTION_LIST: *(Names *)field = values; break;
    }
}

// Null unsets an option, and one string stands for a list of it.
static bool read_values(Arena *arena, const Option *option, const json_t *value, Names *values) {
    *values = (Names){&yes, json_is_true(value)};
    if (json_is_null(value) || option->type == OPTION_FLAG)
        return json_is_null(value) || json_is_boolean(value);
    bool is_list = option->type == OPTION_LIST && json_is_array(value);
    size_t count = is_list ? json_array_size(value) : 1;
    if (count > MAX_LIST)
        return false;
    const char **items = ARENA_ARRAY(arena, const char *, count);
    for (size_t i = 0; i < count; i++) {
        const char *item = json_string_value(is_list ? json_array_get(value, i) : value);
        if (!item)
            return false;
        items[i] = arena_string(arena, item, strlen(item));
    }
    *values = (Names){items, count};
    return true;
}

static bool is_listed(const char *word, const char *choices) {
    for (size_t size; *choices; choices += size + (choices[size] == ',')) {
        size = strcspn(choices, ",");
        if (size == strlen(word) && memcmp(choices, word, size) == 0)
            return true;
    }
    return false;
}

const char *options_find_unknown(Names words, const char *choices) {
    for (size_t i = 0; i < words.count; i++)
        if (!is_listed(words.items[i], choices))
            return words.items[i];
    return NULL;
}

static bool check_choices(Arena *arena, const Option *option, Names values, ServiceError *error) {
    const char *unknown = option->choices ? options_find_unknown(values, option->choices) : NULL;
    return !unknown ||
           service_fail(arena, error, ERROR_PARAMS, "%s lists some of %s, not \"%.40s\"",
                        option->name, option->choices, unknown);
}

bool options_from_json(Arena *arena, const json_t *object, CompileOptions *options,
                       ServiceError *error) {
    static const char *const expected[] = {[OPTION_FLAG] = "true or false",
                                           [OPTION_STRING] = "a string",
                                           [OPTION_LIST] = "a list of at most 256 strings"};
    if (object && !json_is_object(object) && !json_is_null(object))
        return service_fail(arena, error, ERROR_PARAMS, "options must be an object");
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)object, name, value) {
        const Option *option = option_find(name);
        Names values;
        if (!option)
            return service_fail(arena, error, ERROR_PARAMS, "there is no option \"%.80s\"", name);
        if (!read_values(arena, option, value, &values))
            return service_fail(arena, error, ERROR_PARAMS, "the option %s must be %s", name,
                                expected[option->type]);
        if (!check_choices(arena, option, values, error))
            return false;
        option_set(option, options, values);
    }
    return true;
}

const char *options_to_json(Arena *arena, const CompileOptions *options) {
    Text text = {.arena = arena};
    text_add(&text, "{");
    for (const Option *option = option_table; option < option_table + option_count; option++) {
        Names values = option_values(option, options);
        if (values.count == 0)
            continue;
        text_printf(&text, "%s\"%s\":", text.size > 1 ? "," : "", option->name);
        if (option->type == OPTION_FLAG) {
            text_add(&text, yes);
            continue;
        }
        for (size_t i = 0; i < values.count; i++) {
            text_add(&text, i ? "," : option->type == OPTION_LIST ? "[" : "");
            text_add_json(&text, values.items[i]);
        }
        text_add(&text, option->type == OPTION_LIST ? "]" : "");
    }
    text_add(&text, "}");
    return text.data;
}
