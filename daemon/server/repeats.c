// repeats.c: replies are kept for a second, so that the cache still hears of what is in use.
#include "daemon/server/repeats.h"
#include "daemon/internal.h"

#include <ctype.h>
#include <string.h>

enum { LIFETIME = SECOND, MEMORY_LIMIT = 8 << 20, LARGEST_BODY = 32 << 10 };

static Bytes find_id(Bytes body) {
    static const char name[] = "\"id\":";
    const uint8_t *start = memmem(body.data, body.size, name, strlen(name));
    const uint8_t *limit = body.data + body.size;
    if (!start)
        return (Bytes){limit, 0};
    start += strlen(name);
    start += start < limit && *start == ' ';
    size_t size = 0;
    while (start + size < limit && isdigit(start[size]))
        size++;
    bool is_number = size < sizeof((RepeatKey *)0)->id && !(size > 1 && *start == '0');
    return is_number && size ? (Bytes){start, size} : (Bytes){limit, 0};
}

bool repeat_key(uint64_t tenant, Bytes body, RepeatKey *key) {
    if (!body.size || body.size > LARGEST_BODY)
        return false;
    Bytes id = find_id(body);
    size_t before = (size_t)(id.data - body.data);
    Hash hash;
    sha256_init(&hash);
    sha256_update(&hash, 1, &(uint8_t){id.size > 0});
    hash_add(&hash, (Bytes){body.data, before});
    hash_add(&hash, (Bytes){id.data + id.size, body.size - before - id.size});
    *key = (RepeatKey){.key = {tenant, hash_finish(&hash)}};
    memcpy(key->id, id.data, id.size);
    return true;
}

static Blob *with_id(Blob *reply, const char *id) {
    size_t start = strlen(REPLY_START), size = strlen(id);
    const uint8_t *old = reply->data + start, *rest = memchr(old, ',', reply->size - start);
    if (!size || (old + size == rest && memcmp(old, id, size) == 0))
        return blob_retain(reply);
    size_t rest_size = (size_t)(reply->data + reply->size - rest);
    Blob *copy = blob_new(NULL, start + size + rest_size);
    memcpy(mempcpy(mempcpy(copy->data, REPLY_START, start), id, size), rest, rest_size);
    return copy;
}

Blob *repeats_find(Repeats *repeats, const RepeatKey *key, int64_t now) {
    if (now > repeats->expiry) {
        repeats_clear(repeats);
        repeats->expiry = now + LIFETIME;
    }
    const Entry *entry = memory_find(&repeats->replies, &key->key);
    return entry ? with_id(entry->value, key->id) : NULL;
}

void repeats_add(Repeats *repeats, const RepeatKey *key, const char *id, Blob *reply) {
    repeats->replies.limit = MEMORY_LIMIT;
    if (!*key->id || strcmp(key->id, id) == 0)
        memory_put(&repeats->replies, &key->key, reply);
}

void repeats_clear(Repeats *repeats) {
    memory_clear(&repeats->replies);
}
