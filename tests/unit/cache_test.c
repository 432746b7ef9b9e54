// cache_test.c: eviction order and the size limit, where a daemon's timing would blur them.
#include "cache/cache.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

enum { KIB = 1 << 10, MIB = 1 << 20 };

static const char *const suffixes[] = {"", "-wal", "-shm", "-lock"};
static char folder[] = "/tmp/nescd-cache-XXXXXX", path[64];

static const char *file_name(size_t which) {
    static char name[80];
    snprintf(name, sizeof name, "%s%s", path, suffixes[which]);
    return name;
}

static int remove_files(void **state) {
    (void)state;
    for (size_t i = 0; i < sizeof suffixes / sizeof *suffixes; i++)
        unlink(file_name(i));
    return 0;
}

static size_t size_on_disk(void) {
    size_t total = 0;
    struct stat status;
    for (size_t i = 0; i < sizeof suffixes / sizeof *suffixes; i++)
        total += stat(file_name(i), &status) == 0 ? (size_t)status.st_size : 0;
    return total;
}

static void fail_on_log(const char *message) {
    fail_msg("%s", message);
}

static Cache *open_cache(uint64_t size) {
    return cache_open(&(CacheSettings){.path = path, .size = size, .log = fail_on_log});
}

static CacheKey key_for(uint64_t tenant, uint32_t number) {
    CacheKey key = {.tenant = tenant};
    uint32_t scattered = number * 2654435761U;
    memcpy(key.digest.bytes, &scattered, sizeof scattered);
    return key;
}

// Noise, so that packing does not shrink it.
static Blob *value_for(uint32_t number, size_t size) {
    Blob *value = blob_new(NULL, size);
    uint64_t state = number + 1;
    for (size_t i = 0; i < size; i++)
        value->data[i] = (uint8_t)((state = state * 6364136223846793005U + 1) >> 56);
    return value;
}

static void put(Cache *cache, uint64_t tenant, uint32_t number, size_t size) {
    CacheKey key = key_for(tenant, number);
    Blob *value = value_for(number, size);
    cache_put(cache, &key, value);
    blob_release(value);
}

static bool has(Cache *cache, uint64_t tenant, uint32_t number) {
    CacheKey key = key_for(tenant, number);
    Blob *value = cache_get(cache, &key);
    if (!value)
        return false;
    Blob *expected = value_for(number, value->size);
    assert_memory_equal(value->data, expected->data, value->size);
    blob_release(expected);
    blob_release(value);
    return true;
}

static void the_least_recently_used_go_first(void **state) {
    (void)state;
    Cache *cache = open_cache(MIB);
    for (uint32_t number = 0; number < 200; number++) {
        put(cache, 1, number, (size_t)10 * KIB);
        assert_true(has(cache, 1, 0));
    }
    cache_close(cache);
    cache = open_cache(MIB);
    assert_true(has(cache, 1, 0));
    assert_false(has(cache, 2, 0));
    for (uint32_t number = 1; number < 100; number++)
        assert_false(has(cache, 1, number));
    for (uint32_t number = 160; number < 200; number++)
        assert_true(has(cache, 1, number));
    cache_close(cache);
}

static void a_value_is_replaced_and_counted_once(void **state) {
    (void)state;
    Cache *cache = open_cache(0);
    put(cache, 1, 7, 5000);
    put(cache, 1, 7, 0);
    put(cache, UINT64_MAX, 7, 100);
    cache_close(cache);
    cache = open_cache(0);
    assert_true(has(cache, 1, 7));
    assert_int_equal(cache_usage(cache, &(uint64_t){1}).entries, 1);
    assert_in_range(cache_usage(cache, &(uint64_t){1}).bytes, 1, 100);
    assert_int_equal(cache_usage(cache, &(uint64_t){UINT64_MAX}).entries, 1);
    assert_int_equal(cache_usage(cache, NULL).entries, 2);
    cache_close(cache);
}

static void the_journal_never_passes_its_share(void **state) {
    (void)state;
    Cache *cache = open_cache((uint64_t)3 * MIB);
    unsigned seed = 1;
    for (uint32_t number = 0; number < 3000; number++) {
        size_t size = (size_t)rand_r(&seed) % (number % 100 ? 2000 : 500 * KIB);
        put(cache, number % 5, (uint32_t)rand_r(&seed) % 2000, size);
        has(cache, number % 5, (uint32_t)rand_r(&seed) % 2000);
        if (rand_r(&seed) % 8)
            continue;
        struct stat journal;
        cache_flush(cache);
        assert_int_equal(stat(file_name(1), &journal), 0);
        assert_in_range(journal.st_size, 0, 3 * MIB / 8);
        assert_in_range(size_on_disk(), 0, 3 * MIB);
    }
    assert_in_range(cache_usage(cache, NULL).bytes, MIB, 3 * MIB);
    cache_close(cache);
}

static void a_lower_limit_shrinks_the_file(void **state) {
    (void)state;
    Cache *cache = open_cache(0);
    for (uint32_t number = 0; number < 200; number++)
        put(cache, 1, number, (size_t)20 * KIB);
    cache_close(cache);
    cache = cache_open(&(CacheSettings){path, MIB, true, .log = fail_on_log});
    cache_flush(cache);
    assert_in_range(size_on_disk(), MIB / 2, MIB);
    assert_true(has(cache, 1, 199));
    cache_close(cache);
}

static void another_process_may_clear_it(void **state) {
    (void)state;
    Cache *first = open_cache(0), *second = open_cache(0);
    put(first, 1, 1, 100);
    cache_flush(first);
    assert_true(has(second, 1, 1));
    cache_clear(second);
    assert_false(has(second, 1, 1));
    cache_flush(second);
    put(first, 1, 2, 100);
    cache_close(first);
    assert_true(has(second, 1, 2));
    assert_false(has(second, 1, 1));
    cache_close(second);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(the_least_recently_used_go_first, remove_files),
        cmocka_unit_test_teardown(a_value_is_replaced_and_counted_once, remove_files),
        cmocka_unit_test_teardown(the_journal_never_passes_its_share, remove_files),
        cmocka_unit_test_teardown(a_lower_limit_shrinks_the_file, remove_files),
        cmocka_unit_test_teardown(another_process_may_clear_it, remove_files),
    };
    if (!mkdtemp(folder))
        return EXIT_FAILURE;
    snprintf(path, sizeof path, "%s/cache.db", folder);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    rmdir(folder);
    return failures;
}
