// sources_test.c: sources as people save them, at the limits of their size, and through the cache.
#include "tests/harness/builds.h"

#include <ctype.h>
#include <string.h>

#include <cmocka.h>

static Arena arena;

#define START "nes.set_background_color($0F); nes.run "

static const char sample[] = "program Sample; // a comment\n"
                             "var Total: word; { another\n"
                             "  one }\n"
                             "begin\n"
                             "    Total := $1f0; (* and a third *)\n"
                             "    asm\n"
                             "        inc Total ; it does not end here\n"
                             "        bne @done\n"
                             "        inc Total+1\n"
                             "    @done:\n"
                             "    end;\n"
                             "    " START "\n"
                             "end.\n";

static Bytes bytes_of(const char *text) {
    return (Bytes){(const uint8_t *)text, strlen(text)};
}

static CompileResult build_file(const char *name, Bytes content) {
    InputFile file = {name, .content = content};
    return compiler_build(&arena,
                          &(CompileRequest){.entry = name, .files = &file, .file_count = 1});
}

static CompileResult build(const char *source) {
    return harness_build(&arena, source, (CompileOptions){0});
}

static void assert_builds(CompileResult result) {
    const Diagnostic *error = harness_first_error(&result);
    if (error)
        fail_msg("%s:%u: %s %s", error->file, error->line, error->code, error->message);
    assert_true(result.ok);
}

static const Diagnostic *assert_only_error(CompileResult result, const char *code) {
    uint32_t errors = 0;
    for (uint32_t i = 0; i < result.diagnostics.count; i++)
        errors += result.diagnostics.items[i].is_error;
    assert_int_equal(errors, 1);
    assert_string_equal(harness_first_error(&result)->code, code);
    return harness_first_error(&result);
}

static void assert_same_rom(CompileResult a, CompileResult b) {
    assert_builds(b);
    assert_int_equal(a.rom.size, b.rom.size);
    assert_memory_equal(a.rom.data, b.rom.data, a.rom.size);
}

static const char *replaced(const char *text, const char *old, const char *new) {
    Text out = {.arena = &arena};
    for (const char *at; (at = strstr(text, old)) != NULL; text = at + strlen(old))
        text_printf(&out, "%.*s%s", (int)(at - text), text, new);
    text_add(&out, text);
    return out.data;
}

static const char *repeated(const char *text, int count) {
    Text out = {.arena = &arena};
    for (int i = 0; i < count; i++)
        text_add(&out, text);
    return text_string(&out);
}

static void any_way_of_saving_gives_the_same_rom(void **state) {
    (void)state;
    char *upper = arena_string(&arena, sample, sizeof sample - 1);
    for (char *at = upper; *at; at++)
        *at = (char)toupper(*at);
    const char *const variants[] = {
        replaced(sample, "\n", "\r\n"),
        replaced(sample, "\n", "\r"),
        replaced(sample, "\n", " \n\n"),
        replaced(sample, "    ", "\t"),
        replaced(sample, " := ", "\xC2\xA0:=\xC2\xA0"),
        replaced(sample, "end.\n", "end."),
        replaced(sample, "end.\n", "end. // no line end"),
        replaced(replaced(sample, "comment", "\xE9\xFF\x01'{"), "another", "\xC3\xA9\x80 // '"),
        text_format(&arena, "\xEF\xBB\xBF%s", sample),
        upper,
    };
    CompileResult clean = build(sample);
    assert_builds(clean);
    for (size_t i = 0; i < COUNT_OF(variants); i++)
        assert_same_rom(clean, build_file("mon jeu/\xC3\xA9t\xC3\xA9.nsp", bytes_of(variants[i])));
    char *with_zero = arena_string(&arena, sample, sizeof sample - 1);
    *strstr(with_zero, "third") = '\0';
    assert_same_rom(clean,
                    build_file("main.nsp", (Bytes){(uint8_t *)with_zero, sizeof sample - 1}));
}

static void what_is_no_source_is_named(void **state) {
    (void)state;
    Bytes utf16 = {(const uint8_t *)"\xFF\xFEp\0r\0o", 7};
    assert_non_null(strstr(assert_only_error(build_file("a", utf16), "E1000")->message, "UTF-16"));
    assert_only_error(build_file("a", (Bytes){0}), "E2102");
    assert_only_error(build_file("a", bytes_of("unit A; interface implementation end.")), "E7003");
    assert_only_error(compiler_build(&arena, &(CompileRequest){.entry = "absent"}), "E7001");
}

static void errors_point_at_the_outermost_operator_or_first_token(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"Flag := (B + 1) * 2", "* 2", "E4004"}, {"Flag := ((Row[B]))", "Row[", "E4004"},
        {"B := 1 + (Flag)", "Flag)", "E4004"},   {"Flag := Flag = B", "= B", "E4004"},
        {"B := Row[2 + 2]", "+ 2", "E4012"},     {"nes.fly", "fly", "E2101"},
        {"Bird.fly", "Bird", "E2101"},           {"B := B and 1 + 2", "and", "E2103"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *source = text_format(&arena,
                                         "program P; var B: byte = 0; Flag: boolean = true; "
                                         "Row: array[0..3] of byte; begin\n%s; " START "end.",
                                         cases[i][0]);
        const Diagnostic *error = assert_only_error(build(source), cases[i][2]);
        assert_int_equal(error->column, strstr(cases[i][0], cases[i][1]) - cases[i][0] + 1);
    }
}

static void hints_say_what_to_write(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"Scroe := 1", "did you mean `Score`?"},
        {"Here.Wdith := 1", "did you mean `Width`?"},
        {"nes.set_tiel(0, 0, 0)", "did you mean `set_tile`?"},
        {"set_tile(0, 0, 0)", "did you mean `nes.set_tile`?"},
        {"nes.on_update(Setp)", "did you mean `Step`?"},
        {"Score := Wide", "write `byte(...)`"},
        {"Score = 1", "write `:=`"},
        {"Score := 1.5", "numbers are whole"},
        {"if Wide and 1 = 0 then", "write `(A and B) = C`"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        CompileResult result =
            build(text_format(&arena,
                              "program P; var Score: byte; Wide: word = 0; Here: nes_rect;"
                              "procedure Step; begin end; begin %s; " START "end.",
                              cases[i][0]));
        assert_non_null(strstr(harness_first_error(&result)->hint, cases[i][1]));
    }
}

static void only_names_that_nothing_uses_are_warned_of(void **state) {
    (void)state;
    CompileResult result = build("unit Tools; interface const Spare = 1; implementation end.\n"
                                 "program P; uses Tools; type Side = (Left, Right);\n"
                                 "var Written, _Kept, Idle: byte;\n"
                                 "procedure Tick(Ignored: byte); begin Written := ord(Left) end;\n"
                                 "begin Tick(0); " START "end.");
    assert_int_equal(result.diagnostics.count, 1);
    assert_non_null(strstr(result.diagnostics.items[0].message, "`Idle`"));
}

static const char *program_with(const char *statement) {
    return text_format(&arena, "program P; var B: byte = 1; begin %s; " START "end.", statement);
}

static const char *nested(const char *before, const char *open, const char *close, int depth) {
    return program_with(
        text_format(&arena, "%s%sB%s", before, repeated(open, depth), repeated(close, depth)));
}

static const char *nested_statements(const char *open, const char *close, int depth) {
    return program_with(
        text_format(&arena, "%sinc(B)%s", repeated(open, depth), repeated(close, depth)));
}

static void nesting_and_chains_build_up_to_their_limits(void **state) {
    (void)state;
    static const int beyond[] = {1, 20000};
    assert_builds(build(nested("B := ", "(", ")", 256)));
    assert_builds(build(nested("B := ", "B + ", "", 1000)));
    assert_builds(build(nested_statements("if B > 0 then begin ", " end", 256)));
    assert_builds(build(nested_statements("if B = 0 then dec(B) else ", "", 1000)));
    for (size_t i = 0; i < COUNT_OF(beyond); i++) {
        int extra = beyond[i];
        assert_only_error(build(nested("B := ", "(", ")", 256 + extra)), "E2104");
        assert_only_error(build(nested("B := ", "-", "", 256 + extra)), "E2104");
        assert_only_error(build(nested("B := ", "B + ", "", 1000 + extra)), "E2104");
        assert_only_error(build(nested("B := ", "", ".X", 1000 + extra)), "E2104");
        assert_only_error(build(nested_statements("begin ", " end", 256 + extra)), "E2104");
        assert_only_error(build(nested_statements("if B = 0 then dec(B) else ", "", 1000 + extra)),
                          "E2104");
    }
}

static void chains_of_declarations_are_bounded(void **state) {
    (void)state;
    Text calls = {.arena = &arena}, forward = {.arena = &arena}, units = {.arena = &arena};
    text_add(&calls, "program P; procedure P0; begin end;");
    text_add(&forward, "program P; type ");
    for (int i = 1; i <= 3000; i++) {
        text_printf(&calls, "procedure P%d; begin P%d end;", i, i - 1);
        text_printf(&forward, "T%d = record Next: T%d end;", i, i + 1);
    }
    for (int i = 1; i <= 1001; i++)
        text_printf(&units, "unit U%d; interface uses U%d; implementation end.\n", i, i + 1);
    text_add(&calls, "begin P3000; " START "end.");
    text_add(&forward, "T3001 = record X: byte end; begin " START "end.");
    text_add(&units, "program P; uses U1; begin " START "end.");
    assert_only_error(build(calls.data), "E2104");
    assert_only_error(build(units.data), "E2104");
    CompileResult result = build(forward.data);
    assert_string_equal(harness_first_error(&result)->code, "E2104");
}

static void a_file_may_have_one_mebibyte(void **state) {
    (void)state;
    enum { LIMIT = 1 << 20 };
    uint8_t *text = memset(arena_take(&arena, LIMIT + 1), ' ', LIMIT + 1);
    memcpy(text, sample, sizeof sample - 1);
    assert_builds(build_file("a", (Bytes){text, LIMIT}));
    assert_only_error(build_file("a", (Bytes){text, LIMIT + 1}), "E1005");
}

static void references_name_units_and_files(void **state) {
    (void)state;
    InputFile unit = {
        "a", .content = bytes_of("unit A; interface uses B { , C }; const T: array of byte = file "
                                 "'it''s.bin'; implementation uses D; broken ! end.")};
    FileReferences found = compiler_references(&arena, &unit);
    assert_true(!found.is_program && found.units.count == 2 && found.files.count == 1);
    assert_string_equal(found.units.items[1], "D");
    assert_string_equal(found.files.items[0], "it's.bin");
    assert_true(
        compiler_references(&arena, &(InputFile){"b", .content = bytes_of(sample)}).is_program);
}

static void units_are_found_in_the_listed_folders(void **state) {
    (void)state;
    const InputFile files[] = {
        {"src/main.nsp",
         .content = bytes_of("program P; uses Tools; var B: byte = Near; begin " START "end.")},
        {"lib/TOOLS.NSP",
         .content = bytes_of("unit Tools; interface const Near = 1; implementation end.")},
    };
    CompileRequest request = {
        .entry = "src/main.nsp", .files = files, .file_count = COUNT_OF(files)};
    assert_only_error(compiler_build(&arena, &request), "E7001");
    request.options.unit_folders = (Names){(const char *const[]){"other", "lib/"}, 2};
    assert_builds(compiler_build(&arena, &request));
}

// With many units, names are bound in another way than with a few.
static void a_later_unit_hides_an_earlier_one_among_many(void **state) {
    (void)state;
    for (int count = 4; count <= 64; count *= 4) {
        InputFile *files = ARENA_ARRAY(&arena, InputFile, count + 1);
        Text uses = {.arena = &arena};
        for (int i = 1; i <= count; i++) {
            const char *padding = i % 2 ? "" : "A, B, C, D, E, F, G, H, I, J, K, L, M, N, O, P,";
            files[i].name = text_format(&arena, "u%d.nsp", i);
            files[i].content =
                bytes_of(text_format(&arena,
                                     "unit U%d; interface type _T = (%s Z); const %s = %d; Own%d = "
                                     "1; implementation const Hi = 1; end.",
                                     i, padding, i < count ? "Size" : "_Last", i, i));
            text_printf(&uses, "%sU%d", i > 1 ? "," : "", i);
        }
        files[0].name = "main.nsp";
        files[0].content = bytes_of(
            text_format(&arena,
                        "program P; uses %s; const T: array[1..2] of byte = (Own1, Own2); var V: "
                        "array[1..1] of byte; begin V[Size - %d] := hi(T[1]); " START "end.",
                        uses.data, count - 2));
        assert_builds(compiler_build(&arena, &(CompileRequest){.entry = "main.nsp",
                                                               .files = files,
                                                               .file_count = (size_t)count + 1}));
    }
}

typedef VECTOR(Bytes) Shelf; // keys and values, in turn

static bool shelf_get(void *context, CachedKind kind, const char *file, Bytes key, Bytes *value) {
    (void)file;
    const Shelf *shelf = context;
    for (uint32_t i = 0; i < shelf->count && kind == CACHED_MODULE; i += 2) {
        *value = shelf->items[i + 1];
        if (shelf->items[i].size == key.size &&
            memcmp(shelf->items[i].data, key.data, key.size) == 0)
            return true;
    }
    return false;
}

static void shelf_put(void *context, CachedKind kind, const char *file, Bytes key, Bytes value) {
    (void)file;
    Shelf *shelf = context;
    const Bytes pair[] = {key, value};
    for (size_t i = 0; i < 2 && kind == CACHED_MODULE; i++)
        VECTOR_PUSH(&arena, *shelf,
                    ((Bytes){arena_copy(&arena, pair[i].data, pair[i].size), pair[i].size}));
}

static void only_an_edited_module_is_parsed_again(void **state) {
    (void)state;
    const char *source = "unit Tools; interface const Step = 1; implementation end.\n"
                         "program P; uses Tools; var B: byte = Step; begin " START "end.";
    Shelf shelf = {0};
    CompileRequest request = {.entry = "main.nsp",
                              .cache = &(CompilerCache){&shelf, shelf_get, .put = shelf_put}};
    for (uint32_t hits = 0; hits < 3; hits++) {
        const char *text = hits ? replaced(source, "Step = 1", "Step = 2") : source;
        request.files = harness_split(&arena, text, &request.file_count);
        CompileResult result = compiler_build(&arena, &request);
        assert_same_rom(build(text), result);
        assert_int_equal(result.cache[CACHED_MODULE].hits, hits);
        assert_int_equal(result.cache[CACHED_MODULE].misses, 2 - hits);
    }
}

static void the_front_stages_print_themselves(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"tokens", "number $1f0\n"}, {"tree", "b NUMBER 496"}, {"types", "b constant 496: word\n"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        CompileResult result =
            harness_build(&arena, sample, (CompileOptions){.dump = {cases[i], 1}});
        assert_non_null(strstr(result.dump, cases[i][1]));
    }
}

static int free_arena(void **state) {
    (void)state;
    arena_free(&arena);
    return 0;
}

int main(void) {
#define TEST(name) cmocka_unit_test_teardown(name, free_arena)
    const struct CMUnitTest tests[] = {
        TEST(any_way_of_saving_gives_the_same_rom),
        TEST(what_is_no_source_is_named),
        TEST(errors_point_at_the_outermost_operator_or_first_token),
        TEST(hints_say_what_to_write),
        TEST(only_names_that_nothing_uses_are_warned_of),
        TEST(nesting_and_chains_build_up_to_their_limits),
        TEST(chains_of_declarations_are_bounded),
        TEST(a_file_may_have_one_mebibyte),
        TEST(references_name_units_and_files),
        TEST(units_are_found_in_the_listed_folders),
        TEST(a_later_unit_hides_an_earlier_one_among_many),
        TEST(only_an_edited_module_is_parsed_again),
        TEST(the_front_stages_print_themselves),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
