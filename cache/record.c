// record.c: LZ4 and XXH3. Most of a ROM is filler, so packing costs less than writing it would.
#include "cache/record.h"

#include <lz4.h>
#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

enum { SIZE_AT = 8 };

static uint64_t checksum(const CacheKey *key, const uint8_t *record, size_t size) {
    return XXH3_64bits_withSeed(record + SIZE_AT, size - SIZE_AT, XXH3_64bits(key, sizeof *key));
}

void record_seal(const CacheKey *key, uint8_t *record, size_t size) {
    uint64_t sum = checksum(key, record, size);
    memcpy(record, &sum, sizeof sum);
}

Blob *record_pack(const CacheKey *key, const Blob *value) {
    int32_t size = (int32_t)value->size;
    int room = LZ4_compressBound(size);
    Blob *record = blob_new(NULL, RECORD_HEADER + (size_t)room);
    memcpy(record->data + SIZE_AT, &size, sizeof size);
    int packed = LZ4_compress_default((const char *)value->data,
                                      (char *)record->data + RECORD_HEADER, size, room);
    record->size = RECORD_HEADER + (size_t)packed;
    record_seal(key, record->data, record->size);
    return record;
}

Blob *record_unpack(const CacheKey *key, const uint8_t *record, size_t size) {
    uint64_t sum;
    int32_t value_size;
    if (size < RECORD_HEADER)
        return NULL;
    memcpy(&sum, record, sizeof sum);
    memcpy(&value_size, record + SIZE_AT, sizeof value_size);
    if (sum != checksum(key, record, size) || value_size < 0 || value_size > RECORD_MAX_VALUE)
        return NULL;
    Blob *value = blob_new(NULL, (size_t)value_size);
    if (LZ4_decompress_safe((const char *)record + RECORD_HEADER, (char *)value->data,
                            (int)(size - RECORD_HEADER), value_size) == value_size)
        return value;
    blob_release(value);
    return NULL;
}
