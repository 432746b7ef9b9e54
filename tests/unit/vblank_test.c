// vblank_test.c: the map's promise against the emulator, on random mixes of features and callbacks.
#include "tests/harness/builds.h"

#include <string.h>

#include <cmocka.h>

enum { FRAMES = 24 };

typedef struct {
    Text text;
    uint64_t seed;
    bool is_worst; // every frame takes the NMI's longest path
} Writer;

static uint32_t pick(Writer *w, size_t limit) {
    w->seed = w->seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((w->seed >> 33) % limit);
}

static const char *const STEADY[] = {
    "inc(A)",      "B := A + B",    "Row[A and 15] := B", "B := Row[B and 15] xor A",
    "Copy := Row", "B := Twice(A)", "A := A shr 1 + 77",  "Wide[A and 7] := Wide[B and 7]",
};

static const char *const VARYING[] = {
    "B := A * B",
    "A := B div (A or 1)",
    "Sum := Sum + A",
    "B := A shl (B and 7)",
    "Sum := Sum * Sum",
    "Sum := Sum mod (A or 3)",
    "B := max(A, B)",
    "B := Long[word(A) + (B and 3)]",
    "if A = 3 then exit",
    "nes.set_scroll(A, B and 127)",
    "nes.set_background_palette_color(1, 2, $16)",
};

static void write_statement(Writer *w, uint32_t depth) {
    uint32_t kind = pick(w, depth >= 2 ? 2 : w->is_worst ? 4 : 7), turns = 1 + pick(w, 9);
    if (kind == 0 || (kind == 1 && w->is_worst)) {
        text_add(&w->text, STEADY[pick(w, COUNT_OF(STEADY))]);
    } else if (kind == 1) {
        text_add(&w->text, VARYING[pick(w, COUNT_OF(VARYING))]);
    } else if (kind <= 4) {
        uint32_t first = (uint32_t[]){0, 3, 256 - turns}[pick(w, 3)], last = first + turns - 1;
        bool rises = pick(w, 2);
        text_printf(&w->text, "for I%u := %u %s %u do begin B := B xor I%u; ", depth,
                    rises ? first : last, rises ? "to" : "downto", rises ? last : first, depth);
        if (kind == 4)
            text_add(&w->text, pick(w, 2) ? "if B < 9 then break; " : "if B > 99 then continue; ");
        write_statement(w, depth + 1);
        text_add(&w->text, " end");
    } else {
        text_printf(&w->text, "case A and %u of ", kind == 5 ? 1 : 15);
        for (uint32_t arm = 0; arm < (kind == 5 ? 1 : 12); arm++) {
            text_printf(&w->text, "%u: begin ", arm);
            write_statement(w, depth + 1 + (kind == 6));
            text_add(&w->text, " end; ");
        }
        text_add(&w->text, "else dec(B) end");
    }
}

static const char *const FEATURES[] = {
    "nes.sprite_set_position(1, Tick, Tick and 127)",
    "nes.sprite_set_x(2, Tick); nes.set_sprite_zero(Tick, 9, 1, 0)",
    "for N := 0 to 3 do nes.set_tile(N, 29, Tick)",
    "for N := 4 to 7 do nes.set_tile(N, 29, Tick); Seen := nes.get_tile(Tick and 31, 29)",
    "nes.set_scroll(Tick, 0)",
    "while not nes.vram_fits(Most) do dec(Most); nes.vram_copy($2040, Long, Most)",
    // The longest path is that of an NMI that lands inside this call.
    "N := Nmis; repeat nes.set_sprite_palette(1, $0F, $01, $02, $03) until Nmis <> N",
};

static const char *write_program(Writer *w) {
    text_add(&w->text,
             "program Mix;\n"
             "var A: byte = 1; B: byte = 2; Tick: byte = 0; Seen: byte = 0; Sum: word = 9;\n"
             "  Nmis: byte = 0; Most: byte = 220;\n"
             "  Row, Copy: array[0..15] of byte; Wide: array[0..7] of word;\n"
             "  Long: array[0..259] of byte;\n"
             "function Twice(V: byte): byte; begin Twice := V + V end;\n"
             "procedure Callback; var I0, I1: byte; begin inc(Nmis);\n");
    for (uint32_t count = 1 + pick(w, 3); count-- > 0;) {
        write_statement(w, 0);
        text_add(&w->text, ";\n");
    }
    text_add(&w->text,
             "end;\nprocedure Update; var N: byte; begin\ninc(Tick); A := A * 5 + Tick;\n");
    // The figure for the interrupted instruction is a large part of a very short NMI.
    uint32_t features = pick(w, 1 << COUNT_OF(FEATURES)) | w->is_worst;
    for (size_t i = 0; i < COUNT_OF(FEATURES); i++)
        if (features >> i & 1)
            text_printf(&w->text, "%s;\n", FEATURES[i]);
    text_add(&w->text, "end;\nbegin nes.set_background_color($0F); nes.on_vblank(Callback);\n"
                       "nes.on_update(Update); nes.run end.\n");
    return w->text.data;
}

static void note_write(void *context, const Event *event) {
    if (event->kind == EVENT_OAM_WRITE ||
        (event->kind == EVENT_REGISTER_WRITE && event->address <= PPUDATA))
        *(uint64_t *)context = event->cycle;
}

static uint32_t longest_nmi(const CompileResult *result) {
    Emulator *emulator = harness_power_on(result);
    assert_true(emulator_boot(emulator, 20));
    uint64_t written = 0, start = 0, longest = 0;
    emulator->observer = note_write;
    emulator->context = &written;
    while (emulator->console.frames < FRAMES) {
        Stop stop = emulator_run(emulator, NEVER);
        if (stop == STOP_NMI)
            start = (emulator->console.ppu.vblank_clock + 1) / DOTS_PER_CYCLE;
        if (stop == STOP_RTI && written > start + longest)
            longest = written - start;
    }
    emulator_close(emulator);
    return (uint32_t)longest;
}

// Returns whether the program fits.
static bool check_mix(uint64_t seed, bool is_worst, bool unoptimized) {
    Arena arena = {0};
    Writer w = {.text = {.arena = &arena}, .seed = seed, .is_worst = is_worst};
    const char *source = write_program(&w);
    CompileResult result =
        harness_build(&arena, source, (CompileOptions){.unoptimized = unoptimized});
    if (result.ok) {
        uint32_t promised = harness_used(&result, "vblank_cycles"), measured = longest_nmi(&result);
        if (measured > promised || promised > VBLANK_CYCLES ||
            (is_worst && promised * 100 > measured * 105))
            fail_msg("seed %u: promised %u, measured %u\n%s", (unsigned)seed, promised, measured,
                     source);
    } else {
        const Diagnostic *error = harness_first_error(&result);
        if (strcmp(error->code, "E5010") != 0 && strcmp(error->code, "E5011") != 0)
            fail_msg("%s at line %u: %s\n%s", error->code, error->line, error->message, source);
    }
    arena_free(&arena);
    return result.ok;
}

static void no_nmi_outlasts_the_promise(void **state) {
    (void)state;
    uint32_t fitted = 0;
    for (uint64_t seed = 0; seed < 240; seed++)
        fitted += check_mix(seed, false, seed % 4 == 0);
    assert_in_range(fitted, 120, 239);
}

static void the_promise_can_be_reached_within_five_percent(void **state) {
    (void)state;
    uint32_t fitted = 0;
    for (uint64_t seed = 1000; seed < 1120; seed++)
        fitted += check_mix(seed, true, false);
    assert_in_range(fitted, 60, 120);
}

static uint32_t promise_with_bound(Arena *arena, unsigned bound) {
    const char *source = text_format(
        arena,
        "program P; var Page: array[0..255] of byte; Out: array[0..15] of byte;\n"
        "G: byte = 0; H: byte = 0; Total: word = 0; Sum: integer = 0;\n"
        "procedure Tick; var A, B, I: byte; S: shortint;\n"
        "begin A := H * 9; B := G; S := shortint(H); for I := 0 to 3 do begin\n"
        "inc(A, B); G := (G + 5) and 15; inc(H, G); if H > 100 then Out[G] := H;\n"
        "if Page[I] + A < %u then begin if H >= Out[I] then break end else inc(G, 37);\n"
        "if Page[I] + A < %u then Sum := Sum + S else begin inc(B, A); Page[A] := A end end;\n"
        "inc(Total, A + B); Sum := Sum + S end;\n"
        "begin nes.on_vblank(Tick); nes.set_background_color($0F); nes.run end.\n",
        bound + 2, bound);
    CompileResult result = harness_build(arena, source, (CompileOptions){0});
    assert_true(result.ok);
    return harness_used(&result, "vblank_cycles");
}

// The main thread's code is laid out for the likely side of a test such as `X + Speed < 4`.
static void an_unlikely_branch_costs_the_callback_nothing(void **state) {
    (void)state;
    Arena arena = {0};
    assert_int_equal(promise_with_bound(&arena, 4), promise_with_bound(&arena, 40));
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_nmi_outlasts_the_promise),
        cmocka_unit_test(the_promise_can_be_reached_within_five_percent),
        cmocka_unit_test(an_unlikely_branch_costs_the_callback_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
