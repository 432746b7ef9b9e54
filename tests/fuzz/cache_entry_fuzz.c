// cache_entry_fuzz.c: the same bytes as each thing that is read back from the cache: a record, a
// group of routines and a result. The last reader also reads a server's replies for the client.
#include "cache/record.h"
#include "daemon/result.h"
#include "daemon/store.h"

#include <assert.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void try_record(Blob *input) {
    CacheKey key = {.tenant = 1}, other = {.tenant = 2};
    Blob *record = record_pack(&key, input);
    Blob *value = record_unpack(&key, record->data, record->size);
    assert(value && value->size == input->size && !memcmp(value->data, input->data, input->size));
    assert(!record_unpack(&other, record->data, record->size));
    record->data[input->size * 31 % record->size] ^= 1;
    assert(!record_unpack(&key, record->data, record->size));
    blob_release(value);
    blob_release(record);
    // With a good checksum, so that what lies behind it is reached.
    record = blob_new(input->data, input->size);
    if (record->size >= RECORD_HEADER) {
        record->data[RECORD_HEADER - 1] &= 0x80; // large sizes only slow the fuzzer down
        record->data[RECORD_HEADER - 2] = 0;
        record_seal(&key, record->data, record->size);
    }
    blob_release(record_unpack(&key, record->data, record->size));
    blob_release(record);
}

static void get_input(void *input, const Digest *keys, size_t count, Blob **values) {
    (void)keys;
    for (size_t i = 0; i < count; i++)
        values[i] = blob_retain(input);
}

static void put_nowhere(void *input, const Digest *key, Blob *value) {
    (void)input, (void)key, (void)value;
}

// Whatever else the group held, what is put into it must come back.
static void try_group(Blob *input) {
    Store *store = store_open((Backing){input, get_input, put_nowhere});
    CompileRequest request = {.files = &(InputFile){.name = "unit"}, .file_count = 1};
    Bytes key = string_bytes("routine"), value;
    for (int round = 0; round < 2; round++) {
        const CompilerCache *cache = store_begin(store, &request, true);
        if (!cache->get(cache->context, CACHED_ROUTINE, "unit", key, &value)) {
            assert(round == 0);
            cache->put(cache->context, CACHED_ROUTINE, "unit", key, key);
        }
        store_end(store);
        store_save(store);
    }
    store_close(store);
}

// What was read must be written as JSON that reads the same.
static void check_result(Arena *arena, const BuildResult *result) {
    const char *text = result_to_json(arena, result, true);
    BuildResult again;
    ServiceError error;
    bool is_read = result_from_reply(
        arena, string_bytes(text_format(arena, "{\"result\":%s}", text)), false, &again, &error);
    assert(is_read && strcmp(text, result_to_json(arena, &again, true)) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Blob *input = blob_new(data, size);
    try_record(input);
    try_group(input);
    Arena arena = {0};
    BuildResult result;
    ServiceError error;
    if (result_read_body(&arena, body_open(input), size % 2, &result))
        check_result(&arena, &result);
    if (result_from_reply(&arena, (Bytes){input->data, size}, size % 2, &result, &error))
        check_result(&arena, &result);
    arena_free(&arena);
    blob_release(input);
    return 0;
}
