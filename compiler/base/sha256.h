// sha256.h: the digest of one run of bytes.
#pragma once
#include "compiler/base/text.h"

#include <nettle/sha2.h>

static inline void sha256_of(Bytes bytes, uint8_t digest[SHA256_DIGEST_SIZE]) {
    struct sha256_ctx hash;
    sha256_init(&hash);
    if (bytes.size)
        sha256_update(&hash, bytes.size, bytes.data);
    sha256_digest(&hash, SHA256_DIGEST_SIZE, digest);
}
