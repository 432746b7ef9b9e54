// random_test.c: random programs behave as the reference predicts, and the tools that say so work.
#include "tests/random/generator.h"
#include "tests/random/trial.h"

#include <cmocka.h>
#include <string.h>

enum { PROGRAMS = 400 };

static const TrialOptions OPTIONS = {.step_limit = RANDOM_STEP_LIMIT};

static void random_programs_agree_with_the_reference(void **state) {
    (void)state;
    unsigned agreeing = 0, failing = 0;
    for (unsigned seed = 0; seed < PROGRAMS; seed++) {
        Arena arena = {0};
        Verdict verdict = trial_run(random_program(&arena, seed), &OPTIONS);
        agreeing += verdict.kind == VERDICT_AGREES;
        if (verdict.kind != VERDICT_AGREES && verdict.kind != VERDICT_TOO_LARGE) {
            print_error("seed %u: %s\n", seed, trial_describe(&arena, &verdict));
            failing++;
        }
        arena_free(&arena);
    }
    assert_int_equal(failing, 0);
    assert_in_range(agreeing, PROGRAMS * 97 / 100, PROGRAMS);
}

static void a_seed_has_one_program(void **state) {
    (void)state;
    Arena arena = {0};
    assert_string_equal(random_program(&arena, 7), random_program(&arena, 7));
    assert_string_not_equal(random_program(&arena, 7), random_program(&arena, 8));
    arena_free(&arena);
}

// The reference takes the two ports for two variables, and so predicts this program wrongly.
static const char MISPREDICTED[] = "program Twins;\n"
                                   "var One: byte absolute $6000;\n"
                                   "var Two: byte absolute $6000;\n"
                                   "var Bystander, I: byte;\n"
                                   "procedure Poke(Amount: byte; Needless: word);\n"
                                   "begin\n"
                                   "if Amount > 1 then One := Amount * 3 + 1;\n"
                                   "end;\n"
                                   "begin\n"
                                   "Bystander := 5;\n"
                                   "for I := 0 to 3 do Poke(I, 1000);\n"
                                   "nes.set_background_color($0F);\n"
                                   "nes.run;\n"
                                   "end.\n";

static void a_difference_is_found_and_shrunk(void **state) {
    (void)state;
    Arena arena = {0};
    Verdict verdict = trial_run_isolated(MISPREDICTED, &OPTIONS);
    assert_int_equal(verdict.kind, VERDICT_WRONG);
    const char *small = trial_shrink(&arena, MISPREDICTED, OPTIONS, &verdict);
    assert_int_equal(trial_run(small, &OPTIONS).kind, VERDICT_WRONG);
    assert_non_null(strstr(small, "One :="));
    assert_null(strstr(small, "Needless"));
    assert_null(strstr(small, "then"));
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_seed_has_one_program),
        cmocka_unit_test(a_difference_is_found_and_shrunk),
        cmocka_unit_test(random_programs_agree_with_the_reference),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
