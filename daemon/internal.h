// internal.h: small things that the service's files and the server share.
#pragma once
#include "daemon/service.h"

#include <nettle/sha2.h>

// Of the sources that decide how the cache's values are laid out.
extern const char service_digest[];

bool digest_from_hex(const char *text, Digest *digest);

static inline Bytes digest_bytes(const Digest *digest) {
    return (Bytes){digest->bytes, DIGEST_SIZE};
}

// A digest of the compiler, a purpose and a row of fields, each with its length.
typedef struct sha256_ctx Hash;
Hash hash_start(const char *purpose);
void hash_add(Hash *hash, Bytes field);
Digest hash_finish(Hash *hash);

// The key of a cache entry, less its tenant.
Digest cache_digest(const char *purpose, Bytes key);

// Fills `error`, and returns false.
bool service_fail(Arena *arena, ServiceError *error, int code, const char *format, ...)
    PRINTF_LIKE(4, 5);

// As the result's `cache` field names them.
extern const char *const cached_kind_names[CACHED_KIND_COUNT];
