// diagnostics_test.c: the table of codes and its manual page, and what becomes of a build's
// messages.
#include "compiler/base/source.h"
#include "compiler/diagnostics/diagnostics.h"
#include "tests/harness/builds.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

typedef struct {
    Arena arena;
    CompileRequest request;
    CompileResult result;
    Build build;
} Fixture;

static int set_up(void **state) {
    Fixture *f = *state = calloc(1, sizeof *f);
    if (!f)
        return -1;
    f->request.entry = "main.nsp";
    f->build = (Build){.arena = &f->arena, .request = &f->request, .result = &f->result};
    return 0;
}

static int tear_down(void **state) {
    Fixture *f = *state;
    arena_free(&f->arena);
    free(f);
    return 0;
}

static FileId add_file(Fixture *f, const char *name, const char *text) {
    return source_add(&f->build, name, (Bytes){(const uint8_t *)text, strlen(text)}, false);
}

static void codes_are_in_order_and_explained(void **state) {
    (void)state;
    size_t count = 0;
    const Explanation *rows = compiler_explanations(&count);
    for (size_t i = 0; i < count; i++) {
        if (i && strcmp(rows[i - 1].code, rows[i].code) >= 0)
            fail_msg("%s stands after %s", rows[i].code, rows[i - 1].code);
        assert_int_equal(strlen(rows[i].code), 5);
        assert_true(rows[i].title[0] && strchr(rows[i].explanation, '.'));
    }
}

static void the_manual_lists_the_table(void **state) {
    static const char path[] = "docs/diagnostics.md",
                      table[] = "| code | meaning |\n| --- | --- |\n";
    Fixture *f = *state;
    const char *manual = (const char *)harness_read_file(&f->arena, path).data;
    assert_non_null(manual);
    const char *start = strstr(manual, table);
    assert_non_null(start);
    Text wanted = {.arena = &f->arena};
    text_printf(&wanted, "%.*s%s", (int)(start - manual), manual, table);
    size_t count = 0;
    const Explanation *rows = compiler_explanations(&count);
    for (size_t i = 0; i < count; i++)
        text_printf(&wanted, "| %s | **%s.** %s |\n", rows[i].code, rows[i].title,
                    rows[i].explanation);
    const char *update = getenv("UPDATE");
    if (update && *update) {
        FILE *file = fopen(path, "wb");
        assert_true(file && fputs(wanted.data, file) >= 0 && fclose(file) == 0);
    } else if (strcmp(manual, wanted.data) != 0) {
        fail_msg("%s is out of date: run `make test T=diagnostics UPDATE=1`", path);
    }
}

static void places_count_characters_on_any_line_ends(void **state) {
    Fixture *f = *state;
    FileId file = add_file(f, "a", "\xEF\xBB\xBFx\r\ny\rz\n{ \xC3\xA9\xE2\x82\xAC } w");
    static const struct {
        uint32_t offset, line, column;
    } places[] = {{0, 1, 1}, {1, 1, 2}, {3, 2, 1}, {5, 3, 1}, {17, 4, 8}, {99, 4, 9}};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        Position position = source_position(&f->build, file, places[i].offset);
        assert_int_equal(position.line, places[i].line);
        assert_int_equal(position.column, places[i].column);
    }
    Bytes line = source_line(&f->build, file, 1);
    assert_true(line.size == 1 && line.data[0] == 'x');
}

static void paths_are_normalised(void **state) {
    Fixture *f = *state;
    static const char *const cases[][3] = {
        {"src/main.nsp", "art\\a.png", "src/art/a.png"},
        {"src/main.nsp", "./../a//b", "a/b"},
        {"main.nsp", "../../a", "../../a"},
        {"src/main.nsp", "/a", "/a"},
        {NULL, "a/./b/..", "a"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(source_path(&f->arena, cases[i][0], cases[i][1]), cases[i][2]);
}

static void letter_case_matters_only_between_two_files(void **state) {
    Fixture *f = *state;
    const InputFile files[] = {
        {.name = "Art/a"}, {.name = "b"}, {.name = "B"}, {.name = "cc"}, {.name = "CC"}};
    f->request.files = files;
    f->request.file_count = COUNT_OF(files);
    assert_ptr_equal(source_find(&f->build, "./art/A"), &files[0]);
    assert_ptr_equal(source_find(&f->build, "B"), &files[2]);
    assert_null(source_find(&f->build, "Cc"));
}

static void messages_are_sorted_and_safe_to_show(void **state) {
    Fixture *f = *state;
    FileId second = add_file(f, "b", "one\ntwo"), first = add_file(f, "a", "one");
    diag_error(&f->build, E_SYNTAX, (Span){second, 4, 7}, "late");
    diag_error(&f->build, E_SYNTAX, (Span){second, 0, 3}, "%s", "\x1B\xFF\xC3\xA9");
    diag_warning(&f->build, W_UNUSED, (Span){first, 1, 2}, "early");
    diag_error(&f->build, E_SYNTAX, (Span){second, 4, 7}, "late");
    diagnostics_finish(&f->build);
    const Diagnostic *found = f->result.diagnostics.items;
    assert_int_equal(f->result.diagnostics.count, 3);
    assert_true(!found[0].is_error && strcmp(found[0].code, "W1001") == 0);
    assert_string_equal(found[1].message, "\xEF\xBF\xBD\xEF\xBF\xBD\xC3\xA9");
    assert_true(found[2].line == 2 && found[2].column == 1 && found[2].end_column == 4);
}

static void a_line_that_cannot_be_parsed_has_one_error(void **state) {
    Fixture *f = *state;
    FileId file = add_file(f, "a", "a b c\nd");
    diag_error(&f->build, E_UNKNOWN_NAME, (Span){file, 0, 1}, "before");
    diag_error(&f->build, E_SYNTAX, (Span){file, 2, 3}, "the cause");
    diag_error(&f->build, E_SYNTAX, (Span){file, 4, 5}, "after");
    diag_error(&f->build, E_UNKNOWN_NAME, (Span){file, 6, 7}, "another line");
    diagnostics_finish(&f->build);
    assert_int_equal(f->result.diagnostics.count, 2);
    assert_string_equal(f->result.diagnostics.items[0].message, "the cause");
}

static void warnings_never_crowd_out_an_error(void **state) {
    Fixture *f = *state;
    FileId file = add_file(f, "a", "text");
    for (int i = 0; i < 5000; i++)
        diag_hint(&f->build, diag_warning(&f->build, W_UNUSED, (Span){file, 0, 1}, "%d", i),
                  "hint");
    diag_error(&f->build, E_UNKNOWN_NAME, (Span){file, 3, 4}, "the error");
    diagnostics_finish(&f->build);
    assert_int_equal(f->result.diagnostics.count, 100);
    assert_true(f->result.diagnostics.items[99].is_error);
    assert_non_null(strstr(f->result.diagnostics.items[99].message, "more diagnostics were cut"));
}

static void denied_warnings_are_errors(void **state) {
    Fixture *f = *state;
    diag_warning(&f->build, W_UNUSED, (Span){0}, "unused");
    assert_false(diagnostics_failed(&f->build));
    const char *source =
        "program P; var Idle: byte; begin nes.set_background_color(0); nes.run end.";
    assert_true(harness_build(&f->arena, source, (CompileOptions){0}).ok);
    CompileResult denied =
        harness_build(&f->arena, source, (CompileOptions){.deny_warnings = true});
    assert_false(denied.ok);
    assert_string_equal(harness_first_error(&denied)->code, "W1001");
}

int main(void) {
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(codes_are_in_order_and_explained),
        TEST(the_manual_lists_the_table),
        TEST(places_count_characters_on_any_line_ends),
        TEST(paths_are_normalised),
        TEST(letter_case_matters_only_between_two_files),
        TEST(messages_are_sorted_and_safe_to_show),
        TEST(a_line_that_cannot_be_parsed_has_one_error),
        TEST(warnings_never_crowd_out_an_error),
        TEST(denied_warnings_are_errors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
