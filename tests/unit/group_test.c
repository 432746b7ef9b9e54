// group_test.c: programs that take turns at one group, each time read back from a model cache.
#include "daemon/group.h"

#include <setjmp.h>
#include <stdlib.h>

#include <cmocka.h>

enum { ROWS = 4096, ROUTINES = 200, ROUTINE_SIZE = 1000, SPARE = 1 << 20 };

typedef struct {
    Digest keys[ROWS];
    Blob *values[ROWS];
    size_t count, read, written;
} Model;

static size_t find_row(const Model *model, const Digest *key) {
    size_t row = 0;
    while (row < model->count && memcmp(&model->keys[row], key, DIGEST_SIZE) != 0)
        row++;
    return row;
}

static void get(void *context, const Digest *keys, size_t count, Blob **values) {
    Model *model = context;
    for (size_t i = 0; i < count; i++) {
        Blob *value = model->values[find_row(model, &keys[i])];
        values[i] = value ? blob_retain(value) : NULL;
        model->read += value ? value->size : 0;
    }
}

static void put(void *context, const Digest *key, Blob *value) {
    Model *model = context;
    size_t row = find_row(model, key);
    model->count += row == model->count;
    model->keys[row] = *key;
    blob_release(model->values[row]);
    model->values[row] = blob_retain(value);
    model->written += value->size;
}

// As a local client does. Returns its misses. A routine's number is its key and gives its value.
static unsigned build(Model *model, const uint32_t *routines, size_t count) {
    Backing backing = {model, get, put};
    Group *group = group_new("main.nsp");
    Digest key = group_key(group);
    Blob *saved;
    model->read = model->written = 0;
    get(model, &key, 1, &saved);
    if (saved)
        group_read(group, saved);
    blob_release(saved);
    unsigned misses = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t code[ROUTINE_SIZE / sizeof(uint32_t)] = {routines[i], [99] = ~routines[i]};
        Bytes made = {(const uint8_t *)code, sizeof code}, found;
        Digest digest = digest_of(made);
        if (group_get(group, backing, &digest, &found)) {
            assert_int_equal(found.size, made.size);
            assert_memory_equal(found.data, made.data, made.size);
        } else {
            group_put(group, &digest, made);
            misses++;
        }
    }
    group_trim(group, SPARE);
    group_save(group, backing);
    group_free(group);
    return misses;
}

static uint32_t program[ROUTINES];

static int start(void **state) {
    for (uint32_t i = 0; i < ROUTINES; i++)
        program[i] = i;
    *state = HEAP_NEW(Model);
    return build(*state, program, ROUTINES) != ROUTINES;
}

static int stop(void **state) {
    Model *model = *state;
    for (size_t row = 0; row < model->count; row++)
        blob_release(model->values[row]);
    free(model);
    return 0;
}

static void a_small_program_does_not_pay_for_a_large_one(void **state) {
    Model *model = *state;
    assert_int_equal(build(model, (uint32_t[]){5000, 5001}, 2), 2);
    assert_in_range(model->read + model->written, 0, ROUTINES * ROUTINE_SIZE / 8);
    assert_int_equal(build(model, program, ROUTINES), 0);
}

// Each routine in turn is edited many times, so that its last version lies among dead ones.
static void a_long_history_keeps_reads_and_writes_small(void **state) {
    Model *model = *state;
    size_t written = 0, edits = 600;
    for (uint32_t edit = 0; edit < edits; edit++) {
        program[edit / 10] = ROUTINES + edit;
        assert_int_equal(build(model, program, ROUTINES), 1);
        assert_in_range(model->read, 0, 7 * ROUTINES * ROUTINE_SIZE / 2);
        written += model->written;
    }
    assert_in_range(written / edits, 0, ROUTINES * ROUTINE_SIZE / 2);
}

static void a_lost_pack_is_made_again(void **state) {
    Model *model = *state;
    assert_int_equal(model->count, 2);
    blob_release(model->values[0]);
    model->values[0] = NULL;
    assert_int_equal(build(model, program, ROUTINES), ROUTINES);
    assert_int_equal(build(model, program, ROUTINES), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_small_program_does_not_pay_for_a_large_one, start, stop),
        cmocka_unit_test_setup_teardown(a_long_history_keeps_reads_and_writes_small, start, stop),
        cmocka_unit_test_setup_teardown(a_lost_pack_is_made_again, start, stop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
