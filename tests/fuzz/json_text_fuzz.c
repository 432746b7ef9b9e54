// json_text_fuzz.c: reading JSON gives what Jansson does, and what we write reads back.
#include "daemon/json_text.h"

#include <assert.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void compare_reading(Bytes text, size_t flags) {
    json_error_t ours, theirs;
    json_t *read = json_text_load(text, flags, &ours);
    json_t *expected = json_loadb((const char *)text.data, text.size, flags, &theirs);
    assert(expected ? json_equal(read, expected) : !read && ours.position == theirs.position);
    assert(json_text_count_values(text) + 1 >= json_array_size(expected));
    json_decref(read);
    json_decref(expected);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    compare_reading((Bytes){data, size}, JSON_DECODE_ANY);
    Arena arena = {0};
    const char *string = arena_string(&arena, (const char *)data, size);
    Text quoted = {.arena = &arena};
    text_add_json(&quoted, string);
    compare_reading(text_bytes(&quoted), JSON_DECODE_ANY);
    json_t *read = json_loads(quoted.data, JSON_DECODE_ANY, NULL), *valid = json_string(string);
    assert(read && (!valid || json_equal(read, valid)));
    json_decref(read);
    json_decref(valid);
    arena_free(&arena);
    return 0;
}
