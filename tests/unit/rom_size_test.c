// rom_size_test.c: a program whose fast code would overflow the ROM is made smaller, unasked.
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

// Each routine has a loop that pays to unroll, and the first runs most often.
static const char *program_with_loops(Arena *arena, unsigned routines) {
    Text text = {.arena = arena};
    text_add(&text, "program Large;\nvar Cells: array[0..255] of byte; Total, Round: byte;\n");
    for (unsigned i = 0; i < routines; i++)
        text_printf(&text,
                    "procedure Step%u(A, B, C, D: byte);\nvar I: byte;\nbegin\n"
                    "for I := 0 to 7 do Cells[I + %u] := (Cells[I + 100] xor A) + B;\n"
                    "if C > D then inc(Total, Cells[C]) else dec(Total, D);\nend;\n",
                    i, i % 100);
    text_add(&text, "begin\nTotal := 1;\nfor Round := 0 to 19 do Step0(Total, 2, 3, Round);\n");
    for (unsigned i = 0; i < 2 * routines; i++)
        text_printf(&text, "Step%u(Total, %u, Total, 9);\n", i / 2, i % 256);
    text_add(&text, "nes.set_background_color($0F);\nnes.run;\nend.\n");
    return text.data;
}

static void a_small_excess_costs_only_some_routines_their_speed(void **state) {
    (void)state;
    Arena arena = {0};
    CompileOptions options = {0};
    CompileResult sample = harness_build(&arena, program_with_loops(&arena, 4 * SAMPLE), options);
    unsigned routines = 4 * SAMPLE * ROM_BYTES / harness_used(&sample, "prg") * 21 / 20;
    const char *source = program_with_loops(&arena, routines);
    CompileResult result = harness_build(&arena, source, options);
    CompileResult small = harness_build(&arena, source, FOR_SIZE);
    assert_true(result.ok && small.ok);
    assert_in_range(result.cache[CACHED_ROUTINE].misses, routines + 2, routines * 3 / 2);
    assert_true(harness_symbol(&result, "Step0")->size > harness_symbol(&small, "Step0")->size);
    TrialOptions trial = {.skipped_builds = ~(1U << BUILD_DEFAULT), .step_limit = STEP_LIMIT};
    assert_int_equal(trial_run(source, &trial).kind, VERDICT_AGREES);
    arena_free(&arena);
}

// With a warning, and code of its own for each `nes.print` while there is room.
static const char *program_with_text(Arena *arena, unsigned data_bytes) {
    Text text = {.arena = arena};
    text_printf(&text, "program Text;\nconst Data: array[1..%u] of byte = (1", data_bytes);
    for (unsigned i = 1; i < data_bytes; i++)
        text_add(&text, ",2");
    text_add(&text,
             ");\nvar Name, Line: array[0..31] of byte; Idle: byte; Port: word absolute $6000;\n"
             "begin\nName[0] := Data[Port]; nes.set_background_color($0F); nes.run;\n"
             "nes.print(0, lo(Port), Name); nes.print(0, hi(Port), Line)\nend.\n");
    return text.data;
}

static void fast_text_gives_way_too(void **state) {
    (void)state;
    Arena arena = {0};
    enum { SOME_DATA = 1000, SPARE = 64 };
    const char *source = program_with_text(&arena, SOME_DATA);
    CompileResult fast = harness_build(&arena, source, (CompileOptions){0});
    CompileResult small = harness_build(&arena, source, FOR_SIZE);
    uint32_t least = harness_used(&small, "prg");
    assert_true(harness_used(&fast, "prg") > least + 500);
    source = program_with_text(&arena, SOME_DATA + ROM_BYTES - least - SPARE);
    CompileOptions dumping = {.dump = {(const char *[]){"tree"}, 1}};
    CompileResult full = harness_build(&arena, source, dumping);
    assert_true(full.ok);
    assert_null(strstr(full.dump + 1, "== tree"));
    assert_int_equal(full.diagnostics.count, 1);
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
        cmocka_unit_test(a_small_excess_costs_only_some_routines_their_speed),
        cmocka_unit_test(fast_text_gives_way_too),
        cmocka_unit_test(what_never_fits_gets_one_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
