// service.c: builds and calls in the caller's own process, as its only tenant.
#include "daemon/compile.h"
#include "daemon/methods.h"
#include "daemon/request.h"
#include "daemon/result.h"
#include "daemon/store.h"

#include <string.h>
#include <strings.h>

enum { LOCAL_TENANT = 0, SHORTEST_PIN = 8, MANY_SYMBOLS = 256 };

typedef struct {
    Cache *cache;
    Arena *arena;
    BuildResult *result;
} LocalBuild;

static void get_locally(void *cache, const Digest *keys, size_t count, Blob **values) {
    for (size_t i = 0; i < count; i++)
        values[i] = cache_get(cache, &(CacheKey){LOCAL_TENANT, keys[i]});
}

static void put_locally(void *cache, const Digest *key, Blob *value) {
    cache_put(cache, &(CacheKey){LOCAL_TENANT, *key}, value);
}

static void compile_locally(void *context) {
    LocalBuild *build = context;
    CompileRequest request = *build->result->request;
    Store *store =
        build->cache ? store_open((Backing){build->cache, get_locally, put_locally}) : NULL;
    request.cache = store ? store_begin(store, &request, false) : NULL;
    build->result->compiled = compile_within(build->arena, &request, DEFAULT_BUILD_MEMORY);
    if (store) {
        store_end(store);
        store_save(store);
        store_close(store);
    }
}

// A result without its symbols and blocks has a key of its own.
static CacheKey key_of(const BuildRequest *request, bool is_brief) {
    Bytes whole = digest_bytes(&request->result_key);
    return (CacheKey){LOCAL_TENANT, is_brief ? cache_digest("brief", whole) : request->result_key};
}

static bool find_result(Cache *cache, Arena *arena, const BuildRequest *request,
                        BuildResult *result) {
    bool is_brief = request->compile.is_brief;
    CacheKey whole = key_of(request, false), brief = key_of(request, true);
    Blob *body = is_brief ? cache_get(cache, &brief) : NULL;
    body = body ? body : cache_get(cache, &whole);
    bool is_found = body && result_read_body(arena, body_open(body), is_brief, result);
    blob_release(body);
    return is_found;
}

// Long lists that nobody asked for would cost more to store than an edit gains.
static void keep_result(Cache *cache, Arena *arena, const BuildRequest *request,
                        BuildResult result) {
    bool is_brief = request->compile.is_brief && result.compiled.symbols.count > MANY_SYMBOLS;
    if (is_brief)
        result.compiled.symbols.count = result.compiled.blocks.count = 0;
    Bytes bytes = body_make(arena, &result);
    Blob *body = blob_new(bytes.data, bytes.size);
    CacheKey key = key_of(request, is_brief);
    cache_put(cache, &key, body);
    blob_release(body);
}

static bool build(Cache *cache, Arena *arena, BuildRequest *request, BuildResult *result,
                  ServiceError *error) {
    bool is_cacheable = cache && !request->compile.options.time;
    if (is_cacheable && find_result(cache, arena, request, result))
        return true;
    *result = (BuildResult){.compiler = compiler_digest,
                            .build_id = request->digests ? request->id.text : NULL,
                            .request = &request->compile};
    if (!run_on_large_stack(compile_locally, &(LocalBuild){cache, arena, result}) ||
        result->compiled.out_of_memory)
        return fail_out_of_memory(arena, DEFAULT_BUILD_MEMORY, error);
    if (is_cacheable)
        keep_result(cache, arena, request, *result);
    return true;
}

bool service_build(Cache *cache, Arena *arena, const CompileRequest *request, BuildResult *result,
                   ServiceError *error) {
    BuildRequest *prepared = ARENA_NEW(arena, BuildRequest);
    prepared->compile = *request;
    if (!request_prepare(arena, prepared, NULL, error))
        return false;
    if (cache)
        request_identify(arena, prepared);
    return build(cache, arena, prepared, result, error);
}

const char *service_call(Cache *cache, Arena *arena, const char *name, const json_t *params,
                         ServiceError *error) {
    const Method *method = method_find(arena, name, error);
    if (!method)
        return NULL;
    if (method->run) {
        Caller caller = {cache, "local", LOCAL_TENANT, &(Activity){0}, .is_administrator = true};
        const char *argument;
        return method_read_params(arena, method, params, &argument, error)
                   ? method->run(&caller, arena, argument, error)
                   : NULL;
    }
    BuildRequest request;
    BuildResult result;
    if (!request_from_params(arena, params, method->check_only, &request, error))
        return NULL;
    if (cache)
        request_store_files(cache, LOCAL_TENANT, &request);
    return request_fetch_files(cache, LOCAL_TENANT, arena, &request, error) &&
                   build(cache, arena, &request, &result, error)
               ? result_to_json(arena, &result, true)
               : NULL;
}

bool service_check_compiler(Arena *arena, const char *pinned, ServiceError *error) {
    size_t length = strlen(pinned);
    if (length >= SHORTEST_PIN && strncasecmp(pinned, compiler_digest, length) == 0)
        return true;
    service_fail(arena, error, ERROR_OTHER_COMPILER,
                 "the compiler here is %s, not the pinned %.80s", compiler_digest, pinned);
    error->data = text_format(arena, "{\"compiler\":\"%s\"}", compiler_digest);
    return false;
}

bool service_fail(Arena *arena, ServiceError *error, int code, const char *format, ...) {
    Text message = {.arena = arena};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&message, format, arguments);
    va_end(arguments);
    *error = (ServiceError){.code = code, .message = text_string(&message)};
    return false;
}
