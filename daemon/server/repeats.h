// repeats.h: a farm's jobs ask for one build in bursts. Such a request is known by its bytes, and
// answered without being parsed.
#pragma once
#include "cache/memory.h"
#include "compiler/base/text.h"

// How every reply to a single call starts. Its id follows.
#define REPLY_START "{\"jsonrpc\":\"2.0\",\"id\":"

// A zeroed one is empty.
typedef struct {
    Memory replies;
    int64_t expiry;
} Repeats;

typedef struct {
    CacheKey key; // of the body less that id
    char id[16];  // the first whole number that follows `"id":`, or else empty
} RepeatKey;

// False if the body is too large to be worth one.
bool repeat_key(uint64_t tenant, Bytes body, RepeatKey *key);
// A new reference to the whole reply, or NULL.
Blob *repeats_find(Repeats *repeats, const RepeatKey *key, int64_t now);
// `reply` is to a single call with this `id`, whose text holds no other number outside strings.
void repeats_add(Repeats *repeats, const RepeatKey *key, const char *id, Blob *reply);
void repeats_clear(Repeats *repeats);
