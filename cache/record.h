// record.h: an entry as the file holds it. SQLite does not notice a flipped bit, so we must.
//
//     record = checksum:8 size:4 lz4-block
//
// The checksum covers the key too, so that a damaged index cannot return another entry's value.
#pragma once
#include "cache/cache.h"

enum { RECORD_HEADER = 12, RECORD_MAX_VALUE = 64 << 20 };

// `value` is at most RECORD_MAX_VALUE bytes.
Blob *record_pack(const CacheKey *key, const Blob *value);
// NULL if the record is damaged.
Blob *record_unpack(const CacheKey *key, const uint8_t *record, size_t size);
// Writes the checksum of a record of at least RECORD_HEADER bytes.
void record_seal(const CacheKey *key, uint8_t *record, size_t size);
