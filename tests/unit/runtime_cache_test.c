// runtime_cache_test.c: when a checked runtime serves another program, and that the result is then
// what a cold build gives.
#include "tests/harness/builds.h"

#include <cmocka.h>
#include <string.h>

typedef struct {
    Bytes key, value;
} Entry;

typedef struct {
    Arena *arena;
    VECTOR(Entry) entries;
    uint32_t whole_runtimes; // entries that are made from no one file
} Shelf;

static bool get(void *context, CachedKind kind, const char *file, Bytes key, Bytes *value) {
    (void)kind, (void)file;
    const Shelf *shelf = context;
    for (uint32_t i = shelf->entries.count; i--;) {
        Entry entry = shelf->entries.items[i];
        if (entry.key.size == key.size && memcmp(entry.key.data, key.data, key.size) == 0) {
            *value = entry.value;
            return true;
        }
    }
    return false;
}

static void put(void *context, CachedKind kind, const char *file, Bytes key, Bytes value) {
    Shelf *shelf = context;
    shelf->whole_runtimes += kind == CACHED_RUNTIME_BLOCK && text_ends_with(file, "/");
    key.data = arena_copy(shelf->arena, key.data, key.size);
    // At an odd address, as a stored value may be.
    value.data =
        memcpy((char *)arena_take(shelf->arena, value.size + 1) + 1, value.data, value.size);
    VECTOR_PUSH(shelf->arena, shelf->entries, (Entry){key, value});
}

typedef struct {
    const char *declarations, *statements;
} Variant;

static CompileResult build(Arena *arena, Variant variant, Shelf *shelf) {
    const char *source = text_format(arena,
                                     "program P; var A: byte = 1; W: word = 2;\n%s\n"
                                     "procedure Update; begin inc(A); inc(W); %s end;\n"
                                     "begin nes.set_background_color($0F); nes.on_update(Update); "
                                     "nes.run end.\n",
                                     variant.declarations, variant.statements);
    CompilerCache cache = {shelf, get, .put = put};
    CompileRequest request = {.entry = "main.nsp", .cache = shelf ? &cache : NULL};
    request.options.debug = true;
    request.files = harness_split(arena, source, &request.file_count);
    CompileResult result = compiler_build(arena, &request);
    if (!result.ok)
        fail_msg("%s\n%s", source, harness_first_error(&result)->message);
    return result;
}

static const struct {
    Variant first, second;
    bool share;
} pairs[] = {
    {{"", "nes.set_tile(1, 2, A)"}, {"", "nes.set_tile(A, 3, 4); nes.set_tile(1, 1, 1)"}, true},
    {{"", "nes.set_tile(1, 2, A); nes.set_scroll(A, 0)"},
     {"", "nes.set_scroll(A, 0); nes.set_tile(1, 2, A)"},
     true},
    // Every kind of id moves, and the program has some of the runtime's array types already.
    {{"", "nes.set_tile(1, 2, A)"},
     {"type E = (X, Y); R = record F: E; G: word end; var T: array[0..3] of byte; "
      "U: array[E] of R; procedure Q(B: byte); begin T[B] := 1; U[Y].G := W; asm\nnop\nend end;",
      "Q(A and 3); nes.set_tile(1, 2, T[0])"},
     true},
    {{"", "nes.print(1, 2, 'abc')"}, {"", "nes.print(1, 2, 'xyz'); nes.print(1, 3, 'ab')"}, true},
    {{"procedure Q; begin nes.set_scroll(A, 0) end;", ""}, {"", ""}, true},
    {{"", ""}, {"", "nes.set_tile(1, 2, A)"}, false},
    {{"", "nes.set_tile(1, 2, A)"}, {"", "nes.set_tile(1, 2, nes.get_tile(A, 0))"}, false},
    {{"", "W := W + A"}, {"", "W := W * A"}, false},
};

static void a_runtime_serves_programs_that_need_the_same(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        Arena arena = {0};
        Shelf shelf = {.arena = &arena};
        build(&arena, pairs[i].first, &shelf);
        assert_true(shelf.whole_runtimes > 0);
        shelf.whole_runtimes = 0;
        CompileResult warm = build(&arena, pairs[i].second, &shelf);
        CompileResult cold = build(&arena, pairs[i].second, NULL);
        if (!shelf.whole_runtimes != pairs[i].share)
            fail_msg("in row %zu, the runtime is %sshared", i, pairs[i].share ? "not " : "");
        assert_memory_equal(warm.rom.data, cold.rom.data, cold.rom.size);
        assert_string_equal(warm.map, cold.map);
        assert_string_equal(warm.debug, cold.debug);
        arena_free(&arena);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_runtime_serves_programs_that_need_the_same)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
