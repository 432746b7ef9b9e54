// tearing_test.c: neither thread sees a two-byte global half written, wherever the NMI lands.
//
// One thread only ever stores Low or High in `Shared`, and the other counts anything else in
// `Torn`. The console is forked before every instruction of the main thread's work, and gets an NMI
// there. Some programs may be refused, if the compiler cannot make them safe; none may tear.
#include "tests/harness/builds.h"

#include <cmocka.h>
#include <string.h>

typedef struct {
    const char *declarations; // of Shared, as `Type`
    const char *place;
    const char *main_does, *callback_does;
    bool must_build;
} Case;

// In these, @ stands for the place.
#define FLIP "if Flag then @ := Low else @ := High; Flag := not Flag"
#define STEP "if Flag then dec(@) else inc(@); Flag := not Flag"
#define LOOK "Copy := @; if (Copy <> Low) and (Copy <> High) then inc(Torn)"
#define SCALAR "var Shared: Number;", "Shared"
#define ELEMENT "var Shared: array[0..3] of Number;", "Shared[Index]"
#define FIELD "type Box = record Pad: byte; Value: Number; end; var Shared: Box;", "Shared.Value"

static const Case CASES[] = {
    {SCALAR, FLIP, LOOK, true},
    {SCALAR, STEP, LOOK, true},
    {SCALAR, "@ := @ xor (Low xor High)", LOOK, true},
    {SCALAR, "inc(@, Index); dec(@, Index)", LOOK, true},
    {SCALAR, "@ := Low + Index; @ := High - Index", LOOK, true},
    {SCALAR, LOOK, FLIP, true},
    {SCALAR, LOOK, STEP, true},
    {SCALAR, "if (@ < Low) or (@ > High) then inc(Torn)", FLIP, true},
    {SCALAR, "if @ = (Low and High) then inc(Torn); if @ = (Low or High) then inc(Torn)", FLIP,
     true},
    {SCALAR, "case @ of Low, High: ; else inc(Torn) end", FLIP, true},
    {SCALAR, "Copy := @ + 1; if (Copy <> High) and (Copy <> High + 1) then inc(Torn)", STEP, true},
    {SCALAR, "Inspect(@)", FLIP, true},
    {SCALAR, "@ := High; " LOOK, "Inspect(@); @ := Low", true},
    {SCALAR, "Put(@, High); Put(@, Low); Put(Copy, 0)", LOOK, false},
    {SCALAR, "InspectInPlace(@); Copy := Low; InspectInPlace(Copy)", FLIP, false},
    {SCALAR, "for @ := Low to High do Flag := not Flag", LOOK, false},
    {ELEMENT, FLIP, LOOK, false},
    {ELEMENT, STEP, LOOK, false},
    {ELEMENT, LOOK, FLIP, false},
    {FIELD, FLIP, LOOK, false},
    {FIELD, LOOK, STEP, false},
    {"type Box = record Value: Number; end; var Shared, Other: Box;", "Shared.Value",
     "Other.Value := High; Shared := Other; Other.Value := Low; Shared := Other", LOOK, false},
    {"type Box = record Value: Number; end; var Shared, Other: Box;", "Shared.Value",
     "Other := Shared; Inspect(Other.Value)", FLIP, false},
};

static const char *with_place(Arena *arena, const char *pattern, const char *place,
                              const char *type) {
    Text text = {.arena = arena};
    for (const char *at = pattern; *at; at++) {
        bool names_type = !strncmp(at, "Number", 6);
        if (*at == '@' || names_type)
            text_add(&text, names_type ? type : place);
        else
            text_append(&text, at, 1);
        at += names_type ? 5 : 0;
    }
    return text.data;
}

static const char *source_of(Arena *arena, const Case *test, const char *type) {
    const char *pattern = text_format(
        arena,
        "program Tearing;\nconst Low = $00FF; High = $0100;\n%s\n"
        "var Port: byte absolute $6000; Torn: byte = 0; Flag: boolean = false; Done: boolean = "
        "false;\n"
        "Index: byte;\n"
        "procedure Put(var Target: Number; Value: Number); begin Target := Value end;\n"
        "procedure Inspect(Value: Number);\n"
        "begin if (Value <> Low) and (Value <> High) then inc(Torn) end;\n"
        "procedure InspectInPlace(var Value: Number); begin Inspect(Value) end;\n"
        "procedure Tick; var Copy: Number; begin Copy := 0; %s end;\n"
        "procedure Work; var Copy: Number; Round: byte;\n"
        "begin Copy := 0; for Round := 1 to 4 do begin %s end end;\n"
        "begin Port := 1; Index := Port; @ := Low; nes.on_vblank(Tick);\n"
        "nes.set_background_color($0F); nes.run; nes.wait_frame; Work; Done := true end.\n",
        test->declarations, test->callback_does, test->main_does);
    return with_place(arena, pattern, test->place, type);
}

static void run_until(Emulator *emulator, Stop wanted) {
    uint64_t limit = emulator->console.cpu.cycle + FRAME_CYCLES / 2;
    for (Stop stop; (stop = emulator_run(emulator, limit)) != wanted;)
        assert_int_not_equal(stop, STOP_CYCLE);
}

static void interrupt(Emulator *emulator) {
    emulator_force_vblank(emulator);
    run_until(emulator, STOP_RTI);
    emulator_postpone_vblank(emulator);
}

// Returns the address of an instruction before which an NMI tears, or 0.
static unsigned find_tear(Emulator *emulator, const CompileResult *result, unsigned *boundaries) {
    static ConsoleState fork;
    for (;; ++*boundaries) {
        fork = emulator->console;
        interrupt(emulator);
        run_until(emulator, STOP_IDLE);
        interrupt(emulator);
        assert_true(harness_scalar(emulator, result, "Done"));
        if (harness_scalar(emulator, result, "Torn"))
            return fork.cpu.pc;
        emulator->console = fork;
        if (harness_scalar(emulator, result, "Done"))
            return 0;
        emulator_run(emulator, fork.cpu.cycle + 1);
    }
}

static void check_case(const Case *test, const char *type, bool unoptimized) {
    Arena arena = {0};
    const char *source = source_of(&arena, test, type);
    CompileResult result =
        harness_build(&arena, source, (CompileOptions){.unoptimized = unoptimized});
    const Diagnostic *error = harness_first_error(&result);
    if (error && (test->must_build || !strstr(error->message, "Shared") || !error->hint))
        fail_msg("%s%s: %s", source, error->code, error->message);
    if (!error) {
        Emulator *emulator = harness_power_on(&result);
        assert_true(emulator_boot(emulator, 10));
        run_until(emulator, STOP_RTI);
        emulator_postpone_vblank(emulator);
        emulator->stop_when_idle = true;
        unsigned boundaries = 0, tear = find_tear(emulator, &result, &boundaries);
        emulator_close(emulator);
        if (tear)
            fail_msg("%stears at $%04X%s", source, tear, unoptimized ? " at -O0" : "");
        assert_true(boundaries > 8);
    }
    arena_free(&arena);
}

static void two_byte_globals_never_tear(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(CASES) * 4; i++)
        check_case(&CASES[i / 4], i & 2 ? "integer" : "word", i & 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(two_byte_globals_never_tear)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
