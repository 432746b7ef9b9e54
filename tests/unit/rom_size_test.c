// rom_size_test.c: a program whose fast code would overflow the ROM is compiled for size, unasked.
#include "tests/harness/builds.h"
#include "tests/random/trial.h"

#include <cmocka.h>

enum { ROM_BYTES = 32768, SAMPLE = 40, STEP_LIMIT = 1000000 };

static const char *const SPEED[] = {"speed"};
static const CompileOptions FOR_SIZE = {.disable = {SPEED, 1}};

// Products and quotients by constants are long when they are fast.
static const char *program_of(Arena *arena, unsigned routines) {
    Text text = {.arena = arena};
    text_add(&text, "program Large;\nvar Port: byte absolute $6000; Total: word = 1;\n");
    for (unsigned i = 0; i < routines; i++)
        text_printf(&text,
                    "procedure Step%u;\nbegin\nTotal := Total * %u + Port;\n"
                    "Port := hi(Total) div %u + lo(Total) mod 3;\nend;\n",
                    i, 43 + i % 2 * 64, 5 + i % 3);
    text_add(&text, "begin\nPort := 7;\n");
    for (unsigned i = 0; i < routines; i++)
        text_printf(&text, "Step%u;\n", i);
    text_add(&text, "nes.set_background_color($0F);\nnes.run;\nend.\n");
    return text.data;
}

static unsigned bytes_for_each_routine(Arena *arena, CompileOptions options) {
    CompileResult small = harness_build(arena, program_of(arena, SAMPLE), options);
    CompileResult large = harness_build(arena, program_of(arena, 2 * SAMPLE), options);
    assert_true(small.ok && large.ok);
    return (harness_used(&large, "prg") - harness_used(&small, "prg")) / SAMPLE;
}

static void what_fits_only_when_small_is_built_small(void **state) {
    (void)state;
    Arena arena = {0};
    unsigned routines = ROM_BYTES * 5 / 4 / bytes_for_each_routine(&arena, (CompileOptions){0});
    assert_true(routines * bytes_for_each_routine(&arena, FOR_SIZE) < ROM_BYTES * 9 / 10);
    const char *source = program_of(&arena, routines);
    CompileResult result = harness_build(&arena, source, (CompileOptions){0});
    CompileResult small = harness_build(&arena, source, FOR_SIZE);
    assert_true(result.ok && small.ok);
    assert_memory_equal(result.rom.data, small.rom.data, small.rom.size);
    TrialOptions options = {.skipped_builds = ~(1U << BUILD_DEFAULT), .step_limit = STEP_LIMIT};
    assert_int_equal(trial_run(source, &options).kind, VERDICT_AGREES);
    arena_free(&arena);
}

static void what_never_fits_gets_one_error(void **state) {
    (void)state;
    Arena arena = {0};
    unsigned routines = ROM_BYTES * 5 / 4 / bytes_for_each_routine(&arena, FOR_SIZE);
    CompileResult result = harness_build(&arena, program_of(&arena, routines), (CompileOptions){0});
    assert_false(result.ok);
    assert_int_equal(result.diagnostics.count, 1);
    assert_string_equal(result.diagnostics.items[0].code, "E5006");
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_fits_only_when_small_is_built_small),
        cmocka_unit_test(what_never_fits_gets_one_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
