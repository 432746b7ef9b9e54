// request.c: file names are keys and nothing more. No path is ever opened here.
#include "daemon/request.h"
#include "compiler/base/source.h"
#include "compiler/base/table.h"
#include "daemon/options.h"

#include <stdlib.h>
#include <string.h>

static bool normalise(Arena *arena, const char **name, ServiceError *error) {
    size_t length = strlen(*name);
    if (length > MAX_NAME)
        return service_fail(arena, error, ERROR_PARAMS, "a file name is longer than %d bytes",
                            MAX_NAME);
    for (const uint8_t *at = (const uint8_t *)*name; *at; at++)
        if (*at < ' ' || *at == 0x7F || (*at == 0xC2 && at[1] >= 0x80 && at[1] < 0xA0))
            return service_fail(arena, error, ERROR_PARAMS,
                                "the file name \"%.*s...\" holds a control character",
                                (int)((const char *)at - *name), *name);
    *name = source_path(arena, NULL, *name);
    return true;
}

static bool normalise_options(Arena *arena, CompileOptions *options, ServiceError *error) {
    for (const Option *option = option_table; option < option_table + option_count; option++) {
        Names values = option_values(option, options);
        if (option->path == NAMES_NO_PATH || values.count == 0)
            continue;
        const char **items = arena_copy(arena, values.items, values.count * sizeof *items);
        for (size_t i = 0; i < values.count; i++)
            if (!normalise(arena, &items[i], error))
                return false;
        option_set(option, options, (Names){items, values.count});
    }
    return true;
}

// For arrays of InputFile and of SentFile.
static int compare_names(const void *a, const void *b) {
    return strcmp(((const InputFile *)a)->name, ((const InputFile *)b)->name);
}

static bool sort_files(Arena *arena, BuildRequest *request, SentFile *sent, ServiceError *error) {
    size_t count = request->compile.file_count;
    InputFile *files = ARENA_ARRAY(arena, InputFile, count);
    for (size_t i = 0; i < count; i++) {
        InputFile *file = sent ? &sent[i].file : &files[i];
        if (!sent)
            *file = request->compile.files[i];
        if (!normalise(arena, &file->name, error))
            return false;
        if (!*file->name)
            return service_fail(arena, error, ERROR_PARAMS, "a file has no name");
    }
    if (sent) {
        qsort(sent, count, sizeof *sent, compare_names);
        request->digests = ARENA_ARRAY(arena, Digest, count);
        for (size_t i = 0; i < count; i++) {
            files[i] = sent[i].file;
            request->digests[i] = sent[i].digest;
        }
    } else {
        qsort(files, count, sizeof *files, compare_names);
    }
    request->compile.files = files;
    for (size_t i = 1; i < count; i++)
        if (compare_names(&files[i - 1], &files[i]) == 0)
            return service_fail(arena, error, ERROR_PARAMS, "two files are named \"%s\"",
                                files[i].name);
    return true;
}

static bool check_file_count(Arena *arena, size_t count, ServiceError *error) {
    return count <= MAX_FILES ||
           service_fail(arena, error, ERROR_PARAMS, "a build takes at most %d files, not %zu",
                        MAX_FILES, count);
}

bool request_prepare(Arena *arena, BuildRequest *request, SentFile *sent, ServiceError *error) {
    CompileRequest *compile = &request->compile;
    if (!check_file_count(arena, compile->file_count, error) ||
        !normalise(arena, &compile->entry, error) || !sort_files(arena, request, sent, error) ||
        !normalise_options(arena, &compile->options, error))
        return false;
    const InputFile *entry =
        source_find(&(Build){.arena = arena, .request = compile}, compile->entry);
    if (!entry) {
        service_fail(arena, error, ERROR_PARAMS, "the entry \"%s\" is not among the files",
                     compile->entry);
        error->missing_name = compile->entry;
        return false;
    }
    compile->entry = entry->name;
    return true;
}

// Narrows `length`, a prefix of `entry` that ends after a slash, until `name` lies in it too.
static size_t shared_folder(const char *entry, size_t length, const char *name, bool is_folder) {
    size_t same = 0;
    while (same < length && entry[same] == name[same])
        same++;
    if (is_folder && same < length && !name[same] && entry[same] == '/')
        return same + 1;
    while (same > 0 && entry[same - 1] != '/')
        same--;
    return same;
}

static size_t root_length(const CompileRequest *compile) {
    size_t length = strlen(compile->entry);
    for (size_t i = 0; i < compile->file_count; i++)
        length = shared_folder(compile->entry, length, compile->files[i].name, false);
    for (const Option *option = option_table; option < option_table + option_count; option++) {
        Names values = option_values(option, &compile->options);
        for (size_t i = 0; option->path != NAMES_NO_PATH && i < values.count; i++)
            length = shared_folder(compile->entry, length, values.items[i],
                                   option->path == NAMES_FOLDER);
    }
    return length;
}

static void hash_name(Hash *hash, const char *name, size_t root) {
    hash_add(hash, string_bytes(name + strnlen(name, root)));
}

static void hash_options(Hash *hash, const CompileOptions *options, size_t root) {
    for (const Option *option = option_table; option < option_table + option_count; option++) {
        Names values = option_values(option, options);
        for (size_t i = 0; i < values.count; i++) {
            hash_add(hash, string_bytes(option->name));
            hash_name(hash, values.items[i], option->path == NAMES_NO_PATH ? 0 : root);
        }
    }
}

void request_identify(Arena *arena, BuildRequest *request) {
    const CompileRequest *compile = &request->compile;
    if (!request->digests) {
        request->digests = ARENA_ARRAY(arena, Digest, compile->file_count);
        for (size_t i = 0; i < compile->file_count; i++)
            request->digests[i] = digest_of(compile->files[i].content);
    }
    size_t root = root_length(compile);
    Hash hash = hash_start("build");
    hash_name(&hash, compile->entry, root);
    hash_options(&hash, &compile->options, root);
    for (size_t i = 0; i < compile->file_count; i++) {
        hash_add(&hash, string_bytes("file"));
        hash_name(&hash, compile->files[i].name, root);
        hash_add(&hash, digest_bytes(&request->digests[i]));
    }
    for (size_t i = 0; i < compile->runtime_override_count; i++) {
        hash_add(&hash, string_bytes("runtime"));
        hash_add(&hash, string_bytes(compile->runtime_overrides[i].name));
        hash_add(&hash, compile->runtime_overrides[i].content);
    }
    Digest id = hash_finish(&hash);
    request->id = digest_hex(&id);
    Text key = {.arena = arena};
    text_append(&key, id.bytes, DIGEST_SIZE);
    text_append(&key, compile->entry, root);
    request->result_key = cache_digest("result", text_bytes(&key));
}

static Bytes json_bytes(const json_t *string) {
    return (Bytes){(const uint8_t *)json_string_value(string), json_string_length(string)};
}

// Returns what is wrong with it, or NULL.
static const char *read_file(Arena *arena, const json_t *value, SentFile *sent) {
    Bytes text = json_bytes(json_object_get(value, "text"));
    Bytes base64 = json_bytes(json_object_get(value, "base64"));
    const char *sha256 = json_string_value(json_object_get(value, "sha256"));
    size_t given = !!text.data + !!base64.data + !!sha256;
    if (given == 0 || given != json_object_size(value) || (text.data && base64.data))
        return "must be an object with one string: text, base64 or sha256";
    if (sha256 && !digest_from_hex(sha256, &sent->digest))
        return "has a sha256 that is not 64 hexadecimal digits";
    if (base64.data && !bytes_from_base64(arena, base64, &sent->file.content))
        return "is not valid base64";
    if (text.data)
        sent->file.content = (Bytes){arena_copy(arena, text.data, text.size), text.size};
    if (!sent->file.content.data)
        return NULL;
    Digest claimed = sent->digest;
    sent->digest = digest_of(sent->file.content);
    return sha256 && memcmp(&claimed, &sent->digest, DIGEST_SIZE) != 0 ? "does not match its sha256"
                                                                       : NULL;
}

static SentFile *read_files(Arena *arena, json_t *files, ServiceError *error) {
    if (!check_file_count(arena, json_object_size(files), error))
        return NULL;
    SentFile *sent = ARENA_ARRAY(arena, SentFile, json_object_size(files)), *next = sent;
    const char *name;
    json_t *value;
    json_object_foreach (files, name, value) {
        next->file.name = name;
        const char *problem = read_file(arena, value, next++);
        if (problem) {
            service_fail(arena, error, ERROR_PARAMS, "the file \"%.200s\" %s", name, problem);
            return NULL;
        }
    }
    return sent;
}

bool request_from_params(Arena *arena, const json_t *params, bool check_only, BuildRequest *request,
                         ServiceError *error) {
    json_t *files, *options = NULL;
    const char *pinned = NULL;
    json_error_t problem;
    *request = (BuildRequest){0};
    CompileRequest *compile = &request->compile;
    if (!json_is_object(params))
        return service_fail(arena, error, ERROR_PARAMS,
                            "params must be an object with an entry and files");
    if (json_unpack_ex((json_t *)params, &problem, JSON_STRICT, "{s:s, s:o, s?o, s?s}", "entry",
                       &compile->entry, "files", &files, "options", &options, "compiler", &pinned))
        return service_fail(arena, error, ERROR_PARAMS,
                            "params are entry and files, and may be options and compiler: %s",
                            problem.text);
    if (!json_is_object(files))
        return service_fail(arena, error, ERROR_PARAMS, "files must be an object, keyed by name");
    if ((pinned && !service_check_compiler(arena, pinned, error)) ||
        !options_from_json(arena, options, &compile->options, error))
        return false;
    compile->options.check_only |= check_only;
    compile->file_count = json_object_size(files);
    SentFile *sent = read_files(arena, files, error);
    if (!sent || !request_prepare(arena, request, sent, error))
        return false;
    request_identify(arena, request);
    return true;
}

static CacheKey file_key(uint64_t tenant, const Digest *digest) {
    return (CacheKey){tenant, cache_digest("file", digest_bytes(digest))};
}

void request_store_files(Cache *cache, uint64_t tenant, const BuildRequest *request) {
    for (size_t i = 0; i < request->compile.file_count; i++) {
        Bytes content = request->compile.files[i].content;
        if (!content.data)
            continue;
        CacheKey key = file_key(tenant, &request->digests[i]);
        Blob *stored = cache_get_from_memory(cache, &key);
        if (!stored) {
            stored = blob_new(content.data, content.size);
            cache_put(cache, &key, stored);
        }
        blob_release(stored);
    }
}

static Bytes fetch_file(Cache *cache, uint64_t tenant, Arena *arena, const Digest *digest) {
    CacheKey key = file_key(tenant, digest);
    Blob *stored = cache ? cache_get(cache, &key) : NULL;
    if (!stored)
        return (Bytes){0};
    Bytes content = {arena_copy(arena, stored->data, stored->size), stored->size};
    blob_release(stored);
    return content;
}

// Positions from 1, by digest. A file that is too large for the cache may still be among these.
static Table index_whole_files(Arena *arena, const BuildRequest *request) {
    Table positions = {0};
    for (uint32_t i = 0; i < request->compile.file_count; i++) {
        Bytes digest = digest_bytes(&request->digests[i]);
        if (request->compile.files[i].content.data && !table_get(&positions, 0, digest))
            table_put(arena, &positions, 0, digest, i + 1);
    }
    return positions;
}

bool request_fetch_files(Cache *cache, uint64_t tenant, Arena *arena, BuildRequest *request,
                         ServiceError *error) {
    size_t count = request->compile.file_count, total = 0;
    InputFile *files = arena_copy(arena, request->compile.files, count * sizeof *files);
    Table settled = index_whole_files(arena, request);
    Text missing = {.arena = arena};
    request->compile.files = files;
    for (uint32_t i = 0; i < count; i++) {
        const Digest *digest = &request->digests[i];
        uint32_t same = table_get(&settled, 0, digest_bytes(digest));
        files[i].content =
            same ? files[same - 1].content : fetch_file(cache, tenant, arena, digest);
        if (!same)
            table_put(arena, &settled, 0, digest_bytes(digest), i + 1);
        if (!same && !files[i].content.data)
            text_printf(&missing, "%s\"%s\"", missing.size ? "," : "", digest_hex(digest).text);
        if ((total += files[i].content.size) > MAX_BUILD_INPUT)
            return service_fail(arena, error, ERROR_PARAMS,
                                "the files of one build may total at most %d MiB",
                                MAX_BUILD_INPUT >> 20);
    }
    if (missing.size == 0)
        return true;
    service_fail(arena, error, ERROR_MISSING_FILES, "some files are not in the cache; send them");
    error->data = text_format(arena, "{\"missing\":[%s]}", missing.data);
    return false;
}
