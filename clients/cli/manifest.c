// manifest.c: reads nescd.json. Beside "entry" and "output", its keys are the protocol's options.
#include "clients/cli/manifest.h"
#include "compiler/base/build.h"
#include "compiler/base/plaintext.h"
#include "compiler/base/source.h"
#include "daemon/service.h"

#include <ctype.h>
#include <stddef.h>
#include <string.h>

enum { MAX_MANIFEST_BYTES = 1 << 20 };

const AssetOption asset_options[] = {
    {"chr", offsetof(CompileOptions, chr), "E6003"},
    {"nametable", offsetof(CompileOptions, nametable), "E6007"},
    {"nametable-tiles", offsetof(CompileOptions, nametable_tiles), "E6007"},
    {"nametable-attributes", offsetof(CompileOptions, nametable_attributes), "E6007"},
    {"collision-map", offsetof(CompileOptions, collision_map), "E6020"},
    {0},
};

static const char *const known_keys[] = {
    "entry",
    "output",
    "unit_folders",
    "chr",
    "nametable",
    "nametable_tiles",
    "nametable_attributes",
    "metasprite",
    "collision_map",
    "mirroring",
    "emit",
    "unoptimized",
    "disable",
    "deny_warnings",
};
static const char *const forbidden_keys[] = {"server", "token", "cache", "allow", "cacert"};

#define IS_AMONG(key, keys) names_contain((Names){keys, COUNT_OF(keys)}, key)

const char **asset_option_in(CompileOptions *options, const AssetOption *asset) {
    return (const char **)((char *)options + asset->offset);
}

// A key may be spelled as its flag is, and in any letter case.
static const char *plain_key(Arena *arena, const char *key) {
    char *plain = arena_string(arena, key, strlen(key));
    for (char *at = plain; *at; at++)
        *at = (char)(*at == '-' ? '_' : tolower((unsigned char)*at));
    return plain;
}

static const char *describe_unknown(Arena *arena, const char *key) {
    Text message = {.arena = arena};
    text_printf(&message, "unknown key \"%.80s\"\nThe keys are", key);
    for (size_t i = 0; i < COUNT_OF(known_keys); i++)
        text_printf(&message, " %s%c", known_keys[i], i + 1 < COUNT_OF(known_keys) ? ',' : '.');
    return message.data;
}

static const char *read_key(Arena *arena, const char *written, json_t *value, json_t *options,
                            Manifest *manifest) {
    const char *key = plain_key(arena, written);
    if (IS_AMONG(key, forbidden_keys))
        return text_format(arena,
                           "a project cannot set \"%s\"\nOnly the command line or the "
                           "environment can.",
                           key);
    if (!IS_AMONG(key, known_keys))
        return describe_unknown(arena, written);
    if (json_object_get(options, key))
        return text_format(arena, "\"%s\" is given twice", key);
    json_object_set(options, key, value);
    if (strcmp(key, "entry") != 0 && strcmp(key, "output") != 0)
        return NULL;
    if (!json_string_length(value))
        return text_format(arena, "\"%s\" must be a path in quotes", key);
    *(key[0] == 'e' ? &manifest->entry : &manifest->output) =
        source_path(arena, NULL, json_string_value(value));
    return NULL;
}

static const char *read_object(Arena *arena, json_t *object, Manifest *manifest) {
    json_t *options = json_object(), *value;
    const char *key, *problem = NULL;
    json_object_foreach (object, key, value)
        problem = problem ? problem : read_key(arena, key, value, options, manifest);
    json_object_del(options, "entry");
    json_object_del(options, "output");
    ServiceError error;
    if (!problem && !options_from_json(arena, options, &manifest->options, &error))
        problem = error.message;
    json_decref(options);
    return problem;
}

static const char *normalise(Arena *arena, const char *path, const char **absolute) {
    if (!path || !*path)
        return path;
    path = source_path(arena, NULL, path);
    if (path[0] == '/' || (isalpha((unsigned char)path[0]) && strncmp(path + 1, ":/", 2) == 0))
        *absolute = path;
    return *path ? path : ".";
}

static Names normalise_all(Arena *arena, Names paths, const char **absolute) {
    NameList list = {0};
    for (size_t i = 0; i < paths.count; i++)
        VECTOR_PUSH(arena, list, normalise(arena, paths.items[i], absolute));
    return (Names){list.items, list.count};
}

static const char *check_paths(Arena *arena, Manifest *manifest) {
    CompileOptions *options = &manifest->options;
    const char *absolute = NULL;
    normalise(arena, manifest->entry, &absolute);
    normalise(arena, manifest->output, &absolute);
    for (const AssetOption *asset = asset_options; asset->flag; asset++) {
        const char **path = asset_option_in(options, asset);
        *path = normalise(arena, *path, &absolute);
    }
    options->metasprites = normalise_all(arena, options->metasprites, &absolute);
    options->unit_folders = normalise_all(arena, options->unit_folders, &absolute);
    if (absolute)
        return text_format(arena, "%s is an absolute path\nWrite it relative to this file.",
                           absolute);
    // Any other name could replace a source, a script or a file under .git.
    if (manifest->output && !text_ends_with(manifest->output, ".nes"))
        return "\"output\" must end in .nes";
    return NULL;
}

// JSON would take `"out\new.nes"` for a name with a line break in it. No value has a use for those.
static const char *check_backslashes(Arena *arena, Bytes text) {
    for (unsigned number = 1; text.size; number++) {
        Bytes line = plaintext_take_line(&text);
        for (size_t i = 0; i + 1 < line.size; i++)
            if (line.data[i] == '\\' && !strchr("\\/\"u", line.data[++i]))
                return text_format(
                    arena, "line %u has a lone backslash\nIn a path, write / or \\\\.", number);
    }
    return NULL;
}

const char *manifest_parse(Arena *arena, Bytes text, Manifest *manifest) {
    text = plaintext_decode(arena, text);
    if (memchr(text.data, 0, text.size))
        return "it has a zero byte\nSave it again as UTF-8.";
    const char *problem = check_backslashes(arena, text);
    if (problem)
        return problem;
    json_error_t error;
    json_t *object = json_loadb((const char *)text.data, text.size,
                                JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &error);
    if (!object)
        return text_format(arena,
                           "line %d, column %d: %s\nThe file is strict JSON in UTF-8: no "
                           "comments, and no comma after a last item.",
                           error.line, error.column, error.text);
    problem = json_is_object(object) ? read_object(arena, object, manifest)
                                     : "it must hold an object, such as {\"entry\": \"main.nsp\"}";
    json_decref(object);
    return problem ? problem : check_paths(arena, manifest);
}

Status manifest_read(Sandbox *sandbox, const char *path, Manifest *manifest) {
    Bytes text;
    int error = sandbox_read(sandbox, path, NAMED_BY_PROJECT, MAX_MANIFEST_BYTES, &text);
    const char *problem =
        error ? file_error_text(error) : manifest_parse(sandbox->arena, text, manifest);
    return problem ? command_fail(STATUS_USAGE, "%s: %s", path, problem) : STATUS_DONE;
}
