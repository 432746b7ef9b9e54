// report_test.c: the caret stands under the span, and nothing unsafe reaches the terminal.
#include "clients/cli/report.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define HEAD(place) "a.nsp:" place ": error E1: wrong\n"
#define REPLACED "\xEF\xBF\xBD"

static Arena arena;

static const char *render(Diagnostic diagnostic, const char *path, const char *source,
                          bool coloured) {
    Text text = {.arena = &arena};
    Bytes line = report_line(&(Quoter){.finder.arena = &arena},
                             &(InputFile){.content = string_bytes(source)}, diagnostic.line);
    report_diagnostic(&text, &diagnostic, path, line, coloured);
    return text.data;
}

static Diagnostic span(uint32_t line, uint32_t column, uint32_t end_line, uint32_t end_column) {
    return (Diagnostic){true, "E1", "a.nsp", "wrong", NULL, line, column, end_line, end_column};
}

static void places_the_caret(void **state) {
    (void)state;
    static const struct {
        const char *source;
        uint32_t line, column, end_line, end_column;
        const char *shown;
    } cases[] = {
        {"a\nX := Yes;\n", 2, 6, 2, 9, HEAD("2:6") "    2 | X := Yes;\n      |      ^^^\n"},
        {"\xEF\xBB\xBFX Y\r\n", 1, 3, 1, 4, HEAD("1:3") "    1 | X Y\n      |   ^\n"},
        {"\ta\tYes", 1, 4, 1, 7, HEAD("1:4") "    1 |     a   Yes\n      |         ^^^\n"},
        {"{日本} '語'", 1, 6, 1, 9, HEAD("1:6") "    1 | {日本} '語'\n      |        ^^^^\n"},
        {"{e\xCC\x81} X", 1, 6, 1, 7, HEAD("1:6") "    1 | {e\xCC\x81} X\n      |     ^\n"},
        {"{\xE9\xA9\033}X", 1, 5, 1, 6,
         HEAD("1:5") "    1 | {" REPLACED REPLACED REPLACED "}X\n      |      ^\n"},
        {"if A\nthen", 1, 4, 2, 3, HEAD("1:4") "    1 | if A\n      |    ^\n"},
        {"end", 1, 4, 1, 4, HEAD("1:4") "    1 | end\n      |    ^\n"},
        {"end", 1, 90, 1, 2, HEAD("1:90") "    1 | end\n      |    ^\n"},
        {"end", 7, 1, 7, 2, HEAD("7:1")},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Diagnostic diagnostic =
            span(cases[i].line, cases[i].column, cases[i].end_line, cases[i].end_column);
        assert_string_equal(render(diagnostic, "a.nsp", cases[i].source, false), cases[i].shown);
    }
}

static void shows_a_window_of_a_long_line(void **state) {
    (void)state;
    const char *source = text_format(&arena, "%05000dX%05000d", 0, 0);
    const char *shown = render(span(1, 5001, 1, 5002), "a.nsp", source, false);
    const char *line = strchr(shown, '\n') + 1, *carets = strchr(line, '\n') + 1;
    assert_in_range(strlen(shown), 100, 400);
    assert_int_equal(strchr(line, 'X') - line, strchr(carets, '^') - carets);
}

static void cleans_names_and_messages(void **state) {
    (void)state;
    Diagnostic diagnostic = span(1, 1, 1, 1);
    diagnostic.message = "one\ntwo\xC2\x9B";
    diagnostic.hint = "three\xE2\x80\xA8";
    assert_string_equal(render(diagnostic, "a\n\033b", "", false),
                        "a" REPLACED REPLACED "b:1:1: error E1: one\n        two" REPLACED
                        "\n      = hint: three" REPLACED "\n");
}

static void colours_only_on_request(void **state) {
    (void)state;
    assert_non_null(strstr(render(span(1, 1, 1, 2), "a.nsp", "X", true), "\033[1;31m^\033[0m"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(places_the_caret),
        cmocka_unit_test(shows_a_window_of_a_long_line),
        cmocka_unit_test(cleans_names_and_messages),
        cmocka_unit_test(colours_only_on_request),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    arena_free(&arena);
    return failed;
}
