// encoding.c: base64 and digests.
#include "compiler/base/sha256.h"
#include "daemon/internal.h"

#include <nettle/base16.h>
#include <nettle/base64.h>
#include <string.h>

// Most of a ROM is filler, and a piece that is like the last need not be decoded again.
enum { PIECE = 768 };

void text_add_base64(Text *text, Bytes bytes) {
    size_t size = BASE64_ENCODE_RAW_LENGTH(bytes.size);
    text_reserve(text, size);
    base64_encode_raw(text->data + text->size, bytes.size, bytes.data);
    text->data[text->size += size] = '\0';
}

bool bytes_from_base64(Arena *arena, Bytes text, Bytes *bytes) {
    enum { ENCODED = BASE64_ENCODE_RAW_LENGTH(PIECE) };
    struct base64_decode_ctx context;
    uint8_t *decoded = arena_take(arena, BASE64_DECODE_LENGTH(text.size) + 1), *to = decoded;
    bool was_plain = false; // the last piece had no space or padding, and nor had any before
    base64_decode_init(&context);
    for (size_t done = 0, size, made; done < text.size; done += size, to += made) {
        const char *piece = (const char *)text.data + done;
        size = text.size - done < ENCODED ? text.size - done : ENCODED;
        if (was_plain && size == ENCODED && memcmp(piece, piece - ENCODED, ENCODED) == 0)
            memcpy(to, to - PIECE, made = PIECE);
        else if (!base64_decode_update(&context, &made, to, size, piece))
            return false;
        was_plain = made == PIECE && (was_plain || done == 0);
    }
    *bytes = (Bytes){decoded, (size_t)(to - decoded)};
    return base64_decode_final(&context);
}

Digest digest_of(Bytes bytes) {
    Digest digest;
    sha256_of(bytes, digest.bytes);
    return digest;
}

HexDigest digest_hex(const Digest *digest) {
    HexDigest hex = {0};
    base16_encode_update(hex.text, DIGEST_SIZE, digest->bytes);
    return hex;
}

bool digest_from_hex(const char *text, Digest *digest) {
    struct base16_decode_ctx context;
    size_t size = 0, length = sizeof(HexDigest) - 1;
    base16_decode_init(&context);
    return strlen(text) == length &&
           base16_decode_update(&context, &size, digest->bytes, length, text) &&
           size == DIGEST_SIZE;
}

Hash hash_start(const char *purpose) {
    Hash hash;
    sha256_init(&hash);
    hash_add(&hash, string_bytes(compiler_digest));
    hash_add(&hash, string_bytes(purpose));
    return hash;
}

void hash_add(Hash *hash, Bytes field) {
    uint8_t size[] = {field.size, field.size >> 8, field.size >> 16, field.size >> 24};
    sha256_update(hash, sizeof size, size);
    if (field.size)
        sha256_update(hash, field.size, field.data);
}

Digest hash_finish(Hash *hash) {
    Digest digest;
    sha256_digest(hash, DIGEST_SIZE, digest.bytes);
    return digest;
}

Digest cache_digest(const char *purpose, Bytes key) {
    Hash hash = hash_start(purpose);
    hash_add(&hash, string_bytes(service_digest));
    hash_add(&hash, key);
    return hash_finish(&hash);
}
