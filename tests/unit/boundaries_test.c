// boundaries_test.c: loops, copies and indexes of every size at which a byte or its sign runs out,
// compared with the reference. A program with routines is also built with no call inlined.
#include "tests/random/trial.h"

#include <cmocka.h>
#include <string.h>

enum { STEP_LIMIT = 5000000 };

static const int LENGTHS[] = {1,   2,   4,   5,   16,  17,  64,  65,  127, 128, 129,
                              130, 131, 254, 255, 256, 257, 258, 511, 512, 513};

// Gate holds 0, which the compiler cannot know.
static void check(Arena *arena, const char *declarations, const char *statements) {
    static const char *const INLINE[] = {"inline"};
    const char *source = text_format(
        arena,
        "program Boundaries;\nvar Port: byte absolute $6000; Gate: byte absolute $6001;\n"
        "Sum: word = 0; W: word; B: byte;\n%s\n"
        "begin\nGate := 0;\n%s\nnes.set_background_color($0F); nes.run\nend.\n",
        declarations, statements);
    for (size_t disabled = 0; disabled <= (strstr(source, "procedure") != NULL); disabled++) {
        TrialOptions options = {
            disabled << BUILD_UNOPTIMIZED, {INLINE, disabled}, .step_limit = STEP_LIMIT};
        Verdict verdict = trial_run(source, &options);
        if (verdict.kind != VERDICT_AGREES)
            fail_msg("%s%s", source, trial_describe(arena, &verdict));
    }
}

static void add_loops(Text *text, const char *type, int from, const char *way, int to) {
    static const char *const BODIES[] = {"inc(Sum)", "Sum := Sum * 3 + lo(I) + hi(I)"};
    const char *known_from = text_format(text->arena, "%d", from);
    const char *known_to = text_format(text->arena, "%d", to);
    for (unsigned form = 0; form < 4 * COUNT_OF(BODIES); form++) {
        const char *first = text_format(text->arena, "%s(%d + Gate)", type, from);
        const char *last = text_format(text->arena, "%s(%d + Gate)", type, to);
        text_printf(text, "for I := %s %s %s do %s;\n", form & 1 ? first : known_from, way,
                    form & 2 ? last : known_to, BODIES[form / 4]);
        text_add(text, "Port := lo(Sum); Port := lo(I); Port := hi(I);\n");
    }
}

static void loops_between_all_edges(void **state) {
    (void)state;
    static const struct {
        const char *type;
        int edges[6];
    } RANGES[] = {
        {"byte", {0, 1, 127, 128, 129, 255}},
        {"byte", {0, 2, 130, 131, 254, 255}},
        {"shortint", {-128, -127, -1, 0, 1, 127}},
        {"word", {0, 1, 255, 256, 257, 511}},
        {"word", {65023, 65024, 65279, 65280, 65534, 65535}},
        {"word", {32511, 32766, 32767, 32768, 32769, 33024}},
        {"integer", {-257, -256, -1, 0, 255, 256}},
        {"integer", {-32768, -32767, -32640, -32513, -32512, -32511}},
        {"integer", {32255, 32510, 32511, 32512, 32766, 32767}},
    };
    for (size_t i = 0; i < COUNT_OF(RANGES); i++)
        for (size_t from = 0; from < COUNT_OF(RANGES[i].edges); from++) {
            Arena arena = {0};
            Text text = {.arena = &arena};
            for (size_t to = 0; to < 2 * COUNT_OF(RANGES[i].edges); to++)
                add_loops(&text, RANGES[i].type, RANGES[i].edges[from], to % 2 ? "downto" : "to",
                          RANGES[i].edges[to / 2]);
            check(&arena, text_format(&arena, "I: %s;", RANGES[i].type), text.data);
            arena_free(&arena);
        }
}

static void arrays_of_every_awkward_length(void **state) {
    (void)state;
    for (size_t i = 0; i < 2 * COUNT_OF(LENGTHS); i++) {
        int last = LENGTHS[i / 2] - 1;
        bool is_wide = i % 2;
        if (is_wide && last > 300)
            continue;
        Arena arena = {0};
        const char *type = is_wide ? "word" : "byte", *at = last > 255 ? "W" : "B";
        const char *loop = text_format(&arena, "for %s := 0 to %d do", at, last);
        const char *declarations = text_format(
            &arena,
            "type Row = array[0..%d] of %s;\nvar One, Two: Row;\n"
            "procedure Send(const Items: array of %s); var At: word;\n"
            "begin for At := 0 to high(Items) do Port := lo(Items[At]) xor hi(Items[At]) end;\n"
            "procedure Copy(var Target: Row; const Source: Row); begin Target := Source end;",
            last, type, type);
        check(&arena, declarations,
              text_format(&arena,
                          "%s One[%s] := %s(%s * 131 + Gate);\nTwo := One; Send(Two);\n"
                          "%s Two[%s] := One[%s] + 1;\nSend(Two);\n"
                          "%s One[%s] := Port;\n%s Port := lo(Two[%s]);\n"
                          "Copy(One, Two); Send(One); One[0] := 9; Copy(Two, One); Send(Two);",
                          loop, at, type, at, loop, at, at, loop, at, loop, at));
        arena_free(&arena);
    }
}

// More targets than are worth a copy of the routine each, so that it takes a pointer.
static void fields_far_behind_a_pointer(void **state) {
    (void)state;
    for (int padding = 240; padding <= 260; padding++) {
        Arena arena = {0};
        Text text = {.arena = &arena};
        for (int i = 0; i < 5; i++)
            text_printf(&text, "Poke(R%d, Gate + %d); Poke(R%d, 7 - Gate); Port := hi(R%d.Last);\n",
                        i, i, i, i);
        check(&arena,
              text_format(
                  &arena,
                  "type Long = record Pad: array[1..%d] of byte;\n"
                  "Items: array[0..7] of word; Last: word; end;\nvar R0, R1, R2, R3, R4: Long;\n"
                  "procedure Poke(var R: Long; At: byte); var I: byte; begin\n"
                  "R.Items[At] := R.Last + At * 300; inc(R.Last, R.Items[At] + 257);\n"
                  "for I := 0 to 7 do Port := lo(R.Items[I]) + hi(R.Items[I]);\n"
                  "Port := R.Pad[At + 1] end;",
                  padding),
              text.data);
        arena_free(&arena);
    }
}

// What one access reveals of an index must not be overstated for the next, whose sum wraps.
static void indexes_that_wrap_after_others_that_do_not(void **state) {
    (void)state;
    for (int length = 8; length <= 256; length *= 2)
        for (int offset = 255 - length; offset <= 258 - length; offset++) {
            Arena arena = {0};
            check(&arena,
                  text_format(&arena,
                              "Short: array[0..%d] of byte; Page: array[0..255] of byte;\n"
                              "procedure Look(const Items: array of byte; At, Step: byte); begin\n"
                              "Port := Items[At + Step]; Port := Page[At + %d];\n"
                              "Port := Short[At]; Port := Page[At + %d] end;",
                              length - 1, offset & 255, offset & 255),
                  text_format(&arena,
                              "for B := 0 to 255 do Page[B] := B xor 90;\n"
                              "for B := 0 to %d do Look(Short, B + Gate, Gate);",
                              length - 1));
            arena_free(&arena);
        }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loops_between_all_edges),
        cmocka_unit_test(arrays_of_every_awkward_length),
        cmocka_unit_test(fields_far_behind_a_pointer),
        cmocka_unit_test(indexes_that_wrap_after_others_that_do_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
