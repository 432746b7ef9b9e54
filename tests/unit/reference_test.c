// reference_test.c: the reference gives the conformance cases' values, and refuses what is
// undefined.
#include "tests/harness/builds.h"
#include "tests/reference/reference.h"

#include <cmocka.h>
#include <glob.h>
#include <jansson.h>
#include <string.h>

enum { STEP_LIMIT = 1000000 };

static void expect_variable(const Prediction *prediction, const char *name, const json_t *wanted) {
    const uint8_t *bytes = prediction->snapshots.items[prediction->snapshots.count - 1];
    for (uint32_t i = 0; i < prediction->observables.count; i++) {
        const Observable *global = &prediction->observables.items[i];
        if (strcasecmp(global->name, name) != 0) {
            bytes += global->size;
            continue;
        }
        if (json_is_integer(wanted))
            assert_int_equal(bytes[0] | (global->size == 2 ? bytes[1] << 8 : 0),
                             json_integer_value(wanted));
        for (size_t at = 0; at < json_array_size(wanted); at++)
            assert_int_equal(bytes[at], json_integer_value(json_array_get(wanted, at)));
        return;
    }
    fail_msg("no global %s", name);
}

// False for a case that is about errors, units, or more than the reference knows.
static bool check_case(const char *path) {
    Arena arena = {0};
    json_t *expected = json_load_file(path, 0, NULL), *checks = json_object_get(expected, "checks");
    Bytes source =
        harness_read_file(&arena, text_format(&arena, "%.*snsp", (int)strlen(path) - 4, path));
    const char *text = checks && source.data ? (const char *)source.data : "";
    Prediction prediction = reference_predict(&arena, text, STEP_LIMIT);
    json_t *variables =
        json_object_get(json_array_get(checks, json_array_size(checks) - 1), "vars");
    const char *name;
    json_t *wanted;
    json_object_foreach (prediction.refusal ? NULL : variables, name, wanted)
        expect_variable(&prediction, name, wanted);
    json_decref(expected);
    arena_free(&arena);
    return !prediction.refusal;
}

static void the_conformance_cases_get_their_values(void **state) {
    (void)state;
    glob_t found;
    assert_int_equal(
        glob("tests/conformance/{language,extensions}/*.json", GLOB_BRACE, NULL, &found), 0);
    unsigned checked = 0;
    for (size_t i = 0; i < found.gl_pathc; i++)
        checked += check_case(found.gl_pathv[i]);
    globfree(&found);
    assert_true(checked >= 73);
}

static void undefined_runs_are_refused(void **state) {
    (void)state;
    static const char *const CASES[][2] = {
        {"A[B + 1] := 0", "an index out of bounds"},
        {"B := B div (B - 3)", "a division by zero"},
        {"B := Unset", "a read of an undefined variable"},
        {"E := Side(B)", "a value outside its type"},
        {"B := B + 256", "a value that does not convert"},
        {"while B > 0 do", "too many steps"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Arena arena = {0};
        const char *source = text_format(
            &arena,
            "program P; type Side = (Left, Right); var A: array[0..3] of byte; B: byte = 3; E: "
            "Side;"
            "function Unset: byte; var L: byte; begin Unset := L end; begin %s; nes.run end.",
            CASES[i][0]);
        Prediction prediction = reference_predict(&arena, source, STEP_LIMIT);
        assert_non_null(prediction.refusal);
        assert_string_equal(prediction.refusal, CASES[i][1]);
        assert_int_equal(prediction.faults.count, 1);
        arena_free(&arena);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_conformance_cases_get_their_values),
        cmocka_unit_test(undefined_runs_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
