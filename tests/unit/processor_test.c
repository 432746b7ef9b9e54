// processor_test.c: planning and lowering follow the description of the processor. A changed one
// gives other IR, which the 6502's back end can still turn into a program that is right.
#include "compiler/ir/idioms.h"
#include "compiler/nes/nes.h"
#include "tests/harness/builds.h"
#include "tests/random/generator.h"
#include "tests/random/trial.h"

#include <cmocka.h>
#include <string.h>

enum { PROGRAMS = 60 };

static const Idioms NO_IDIOMS = {0};

typedef struct {
    void (*change)(Processor *cpu);
    const char *statement;
    const char *only_before, *only_after; // in the IR; one of them may be NULL
} Case;

static void drop_idioms(Processor *cpu) {
    cpu->idioms = &NO_IDIOMS;
}

static void add_multiplier(Processor *cpu) {
    cpu->cycles.multiply = cpu->cycles.divide = 12;
}

static void widen_index(Processor *cpu) {
    cpu->index_reach = 65536;
}

static void scale_index(Processor *cpu) {
    cpu->prefers_columns = false;
}

static const Case CASES[] = {
    {drop_idioms, "Wide := Wide shl 2", "= ROL", "= OR"},
    {drop_idioms, "Port := Large[Wide]", "POINTER_LOW #<", NULL},
    {drop_idioms, "if Small >= 128 then Small := (Small shl 1) xor 7 else Small := Small shl 1",
     "CARRY_SET", NULL},
    {add_multiplier, "Wide := Wide * 11", NULL, "multiply16_by8"},
    {add_multiplier, "Small := Small div 7", "REDUCE", "divide8"},
    {widen_index, "for I := 0 to 22 do for J := 0 to 22 do Grid[I, J] := 1", "loop 2", NULL},
    {scale_index, "Wide := Words[Small]", "Words+50", "= SHL"},
};

static const char *ir_of(Arena *arena, const Processor *cpu, const char *statement) {
    const char *source = text_format(
        arena,
        "program Sample;\nvar Port: byte absolute $6000; Small: byte; Wide: word;\n"
        "Large: array[0..599] of byte; Words: array[0..49] of word;\n"
        "Grid: array[0..22, 0..22] of byte;\n"
        "procedure Work;\nvar I, J: byte;\nbegin %s end;\n"
        "begin Small := Port; Wide := Port; Work; nes.set_background_color($0F); nes.run end.\n",
        statement);
    static const char *const stages[] = {"opt"}, *const passes[] = {"inline"};
    Console console = nes_console;
    console.cpu = cpu;
    CompileOptions options = {.dump = {stages, 1}, .dump_routine = "Work", .disable = {passes, 1}};
    CompileResult result = harness_build_for(&console, arena, source, options);
    if (!result.ok)
        fail_msg("%s", result.diagnostics.items[0].message);
    return result.dump;
}

static void assert_only_in(const char *text, const char *with, const char *without) {
    if (text && (!strstr(with, text) || strstr(without, text)))
        fail_msg("\"%s\" should be in the first alone:\n%s\n%s", text, with, without);
}

static void each_fact_changes_the_ir(void **state) {
    (void)state;
    Arena arena = {0};
    for (const Case *at = CASES; at < CASES + COUNT_OF(CASES); at++) {
        Processor cpu = *nes_console.cpu;
        const char *before = ir_of(&arena, &cpu, at->statement);
        at->change(&cpu);
        const char *after = ir_of(&arena, &cpu, at->statement);
        assert_only_in(at->only_before, before, after);
        assert_only_in(at->only_after, after, before);
    }
    arena_free(&arena);
}

static void programs_mean_the_same_on_another_processor(void **state) {
    (void)state;
    Processor cpu = *nes_console.cpu;
    for (const Case *at = CASES; at < CASES + COUNT_OF(CASES); at++)
        at->change(&cpu);
    Console console = nes_console;
    console.cpu = &cpu;
    TrialOptions options = {.step_limit = RANDOM_STEP_LIMIT, .console = &console};
    unsigned agreeing = 0;
    for (unsigned seed = 0; seed < PROGRAMS; seed++) {
        Arena arena = {0};
        Verdict verdict = trial_run(random_program(&arena, seed), &options);
        if (verdict.kind != VERDICT_AGREES && verdict.kind != VERDICT_TOO_LARGE)
            fail_msg("seed %u: %s", seed, trial_describe(&arena, &verdict));
        agreeing += verdict.kind == VERDICT_AGREES;
        arena_free(&arena);
    }
    assert_in_range(agreeing, PROGRAMS * 9 / 10, PROGRAMS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_fact_changes_the_ir),
        cmocka_unit_test(programs_mean_the_same_on_another_processor),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
