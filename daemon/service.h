// service.h: the service with no network around it. The client calls it in process.
//
// All that these functions return lives in `arena`. `cache` may be NULL.
#pragma once
#include "cache/cache.h"
#include "compiler/compiler.h"

#include <jansson.h>

#define NESCD_VERSION "0.1.0"

enum { MAX_FILES = 1024 }; // of one build

enum {
    ERROR_PARSE = -32700,
    ERROR_REQUEST = -32600,
    ERROR_METHOD = -32601,
    ERROR_PARAMS = -32602,
    ERROR_INTERNAL = -32603,
    ERROR_MISSING_FILES = -32001,
    ERROR_BUILD_LIMIT = -32002,
    ERROR_OTHER_COMPILER = -32003, // `params.compiler` pins another one
    ERROR_FORBIDDEN = -32004,
    ERROR_REFUSED = -32005, // in the body of an HTTP refusal
};

// A fault of the request or the service. A program with errors is not one.
typedef struct {
    int code;
    const char *message;
    const char *data;         // JSON text, or NULL
    const char *missing_name; // of the entry, if that is what is wrong
} ServiceError;

typedef struct {
    CompileResult compiled;
    bool from_cache;
    const char *compiler, *build_id; // NULL until something needs them
    const CompileRequest *request;   // what `build_id` is then made from
} BuildResult;

// Builds from raw files, on a large stack and within the limit on memory. Names are normalised
// here, and `request->cache` is ignored. With no cache this hashes and encodes nothing.
bool service_build(Cache *cache, Arena *arena, const CompileRequest *request, BuildResult *result,
                   ServiceError *error);

// Runs any method of the protocol. Returns its result as JSON text, or NULL and an error.
const char *service_call(Cache *cache, Arena *arena, const char *method, const json_t *params,
                         ServiceError *error);

// Whether `pinned`, a digest or at least its first 8 digits, names this compiler.
bool service_check_compiler(Arena *arena, const char *pinned, ServiceError *error);

// The protocol's result object, on one line.
const char *result_to_json(Arena *arena, const BuildResult *result, bool with_rom);

// Reads a server's whole JSON-RPC reply to `build` or `check`, and verifies `rom_sha256`. Returns
// false with the server's error, or with ERROR_PARSE if the text is no such reply.
bool result_from_reply(Arena *arena, Bytes reply, bool is_brief, BuildResult *result,
                       ServiceError *error);

// The `options` of a request have the names of CompileOptions' fields, except that `metasprites`
// is "metasprite". Reading changes only those that `object` has, and refuses unknown ones.
bool options_from_json(Arena *arena, const json_t *object, CompileOptions *options,
                       ServiceError *error);
// The first of `words` that `choices`, with commas between them, does not list. NULL if it has all.
const char *options_find_unknown(Names words, const char *choices);
// A JSON object of those that are set.
const char *options_to_json(Arena *arena, const CompileOptions *options);

// Appends a quoted JSON string. Bytes that are not UTF-8 become U+FFFD.
void text_add_json(Text *text, const char *string);
void text_add_base64(Text *text, Bytes bytes);
bool bytes_from_base64(Arena *arena, Bytes text, Bytes *bytes);

typedef struct {
    char text[2 * DIGEST_SIZE + 1];
} HexDigest;

Digest digest_of(Bytes bytes);
HexDigest digest_hex(const Digest *digest);
