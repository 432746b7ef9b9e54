// request.h: a build as it was asked for: checked, put in one form, and given its identity.
#pragma once
#include "daemon/internal.h"

enum { MAX_NAME = 1024, MAX_BUILD_INPUT = 32 << 20 };

// A file as it arrived. `file.content.data` is NULL if only its digest did.
typedef struct {
    InputFile file;
    Digest digest;
} SentFile;

typedef struct {
    CompileRequest compile;
    Digest *digests;   // of `compile.files`
    HexDigest id;      // the result's `build_id`
    Digest result_key; // which unlike `id` depends on the folder that all names share
} BuildRequest;

// Normalises the names and sorts the files, after which their order and spelling are forgotten.
// `sent`, if not NULL, takes the place of the request's files.
bool request_prepare(Arena *arena, BuildRequest *request, SentFile *sent, ServiceError *error);
// Hashes the files, unless they came with digests, and fills `id` and `result_key`.
void request_identify(Arena *arena, BuildRequest *request);

// Both of the above, from the params of `build`. Nothing in the request points into `params`.
bool request_from_params(Arena *arena, const json_t *params, bool check_only, BuildRequest *request,
                         ServiceError *error);

// Keeps the files that came whole, so that later requests can name them by digest.
void request_store_files(Cache *cache, uint64_t tenant, const BuildRequest *request);
// Fills in those that did not. `cache` may be NULL.
bool request_fetch_files(Cache *cache, uint64_t tenant, Arena *arena, BuildRequest *request,
                         ServiceError *error);
