// budget_test.c: the linker's count of cycles against the emulator's, on random flow graphs.
#include "tests/unit/link_fixture.h"

#include "clients/replay/emulator/emulator.h"

#include <cmocka.h>

enum { OVERHEAD = 9 + 7 }; // the interrupted instruction, and the entry

static void note_write(void *context, const Event *event) {
    if (event->kind == EVENT_REGISTER_WRITE && event->address == PPUMASK)
        *(uint64_t *)context = event->cycle;
}

// The most cycles from the handler's first instruction to the end of its last write to PPUMASK.
static uint32_t measure(Bytes rom, uint64_t *seed) {
    const char *error;
    Emulator *emulator = emulator_open(rom.data, rom.size, &error);
    uint64_t written = 0, longest = 0;
    emulator->observer = note_write;
    emulator->context = &written;
    const uint8_t *vector = rom.data + 16 + 0x7FFA;
    for (int run = 0; run < 40; run++) {
        Cpu *cpu = &emulator->console.cpu;
        for (size_t i = 0; i < RAM_SIZE; i++)
            emulator->console.ram[i] = (uint8_t)(run < 2 ? -run : (int)fixture_random(seed, 256));
        cpu->pc = vector[0] | vector[1] << 8;
        cpu->sp = 0xFC;
        cpu->flags = FLAG_INTERRUPT;
        uint64_t start = cpu->cycle;
        while (emulator_run(emulator, NEVER) != STOP_RTI)
            assert_true(cpu->cycle < start + FRAME_CYCLES);
        longest = written - start > longest ? written - start : longest;
    }
    emulator_close(emulator);
    return (uint32_t)longest;
}

typedef struct {
    Text text;
    uint64_t *seed;
    uint32_t labels, routines;
    bool is_straight; // its path does not depend on the data, so the count is exact
} Writer;

static void write_block(Writer *w, uint32_t depth);

static void write_loop(Writer *w, uint32_t depth, uint32_t n) {
    uint32_t turns = 1 + fixture_random(w->seed, 4),
             shape = fixture_random(w->seed, w->is_straight ? 4 : 6);
    const char *const counter = text_format(w->text.arena, "Counters+%u", w->routines * 4 + depth);
    text_printf(&w->text, "lda #%u\nsta %s\n", turns + (shape == 1 || shape == 2), counter);
    if (shape == 2 || shape == 3) // entered at its test, or at its body
        text_printf(&w->text, "jmp @middle%u\n", n);
    if (shape == 4) // a second way in
        text_printf(&w->text, "bit Data+%u\nbmi @middle%u\n", n % 16, n);
    text_printf(&w->text, ".bound %u\n@head%u:\n", turns + (shape == 1) - (shape == 3 && turns > 1),
                n);
    if (shape == 1)
        text_printf(&w->text, "dec %s\nbeq @out%u\n", counter, n);
    if (shape == 3)
        text_printf(&w->text, "nop\n@middle%u:\n", n);
    write_block(w, depth + 1);
    if (shape == 5) // a break
        text_printf(&w->text, "bit Data+%u\nbvs @out%u\n", n % 16, n);
    if (shape == 2 || shape == 4)
        text_printf(&w->text, "@middle%u:\n", n);
    if (shape == 1)
        text_printf(&w->text, "jmp @head%u\n@out%u:\n", n, n);
    else
        text_printf(&w->text, "dec %s\nbne @head%u\n@out%u:\n", counter, n, n);
    w->is_straight &= shape != 3 || turns > 1;
}

static void write_choice(Writer *w, uint32_t depth, uint32_t n, bool by_table) {
    if (by_table)
        text_printf(&w->text,
                    "lda Data+%u\nand #1\ntax\nlda @high%u,x\npha\nlda @low%u,x\npha\nrts\n"
                    "@low%u: .lobytes @then%u-1, @else%u-1\n@high%u: .hibytes @then%u-1, "
                    "@else%u-1\n@then%u:\n",
                    n % 16, n, n, n, n, n, n, n, n, n);
    else
        text_printf(&w->text, "bit Data+%u\nbmi @else%u\n", n % 16, n);
    write_block(w, depth + 1);
    text_printf(&w->text, "jmp @done%u\n@else%u:\n", n, n);
    write_block(w, depth + 1);
    text_printf(&w->text, "@done%u:\n", n);
}

static void write_block(Writer *w, uint32_t depth) {
    for (uint32_t count = 1 + fixture_random(w->seed, 2); count-- > 0;) {
        uint32_t n = w->labels++, kind = fixture_random(w->seed, depth >= 3       ? 3
                                                                 : w->is_straight ? 6
                                                                                  : 9);
        if (kind == 0 && w->routines && depth < 2)
            text_printf(&w->text, "jsr R%u\n", fixture_random(w->seed, w->routines));
        else if (kind == 1)
            text_printf(&w->text, ".repeat %u\nsta Large+200\n.endrepeat\n", n % 7 ? 1 : 44);
        else if (kind <= 2)
            text_add(&w->text, w->is_straight ? "ldx #255\nlda Large+1,x\n"
                                              : "ldx Data\nlda Large+1,x\nsta $2001\n");
        else if (kind <= 5)
            write_loop(w, depth, n);
        else
            write_choice(w, depth, n, kind == 8);
    }
}

static void open_with_data(Fixture *f) {
    fixture_open(f);
    fixture_variable(f, "Data", 16);
    fixture_variable(f, "Counters", 16);
    fixture_variable(f, "Large", 300);
    fixture_routine(f, "Main", THREAD_MAIN, ": jmp :-");
}

static void the_promise_is_never_broken_and_can_be_exact(void **state) {
    (void)state;
    uint32_t proved = 0, exact = 0;
    for (uint64_t round = 0, seed = 7; round < 600; round++) {
        Fixture f;
        open_with_data(&f);
        Writer w = {.seed = &seed, .is_straight = round % 2};
        for (; w.routines < 3; w.routines++) {
            w.text = (Text){.arena = &f.arena};
            write_block(&w, 0);
            text_add(&w.text, w.routines < 2 ? "rts" : "sta $2001\n: dex\nbne :-\nrti");
            fixture_routine(&f, text_format(&f.arena, "R%u", w.routines), THREAD_INTERRUPT,
                            w.text.data);
        }
        if (fixture_link(&f)) {
            const Usage *usage = fixture_usage(&f, "vblank_cycles");
            uint32_t measured = OVERHEAD + measure(f.result.rom, &seed), sum = 0;
            assert_in_range(usage->used, measured, w.is_straight ? measured : 2273);
            for (size_t i = 0; i < usage->item_count; i++)
                sum += usage->items[i].used;
            assert_int_equal(sum, usage->used);
            proved++;
            exact += w.is_straight;
        } else {
            assert_string_equal(f.result.diagnostics.items[0].code, "E5010");
        }
        fixture_close(&f);
    }
    assert_true(proved > 300 && exact > 100);
}

static void the_limit_is_exact(void **state) {
    (void)state;
    // 16 + 518 for DMA + 2 + 346 * 5 - 1 + 4 for the write leaves 4.
    for (int over = 0; over < 2; over++) {
        Fixture f;
        open_with_data(&f);
        fixture_routine(
            &f, "Nmi", THREAD_INTERRUPT,
            text_format(&f.arena,
                        "sta $4014\nldx #0\n.bound 346\n: dex\nbne :-\n%s\nsta $2001\nrti",
                        over ? "inc Data" : "nop\nnop"));
        assert_int_equal(fixture_link(&f), !over);
        if (over)
            assert_non_null(strstr(f.result.diagnostics.items[0].message,
                                   "2274 cycles up to its last PPU write, but VBlank has 2,273"));
        else
            assert_int_equal(fixture_usage(&f, "vblank_cycles")->used, 2273);
        fixture_close(&f);
    }
}

static void what_has_no_bound_is_refused_at_its_line(void **state) {
    (void)state;
    static const char *const cases[] = {
        "nop\n@l: dex\nbne @l\nrts",
        "nop\n@outer: ldx #2\n.bound 2\n@inner: dex\nbne @inner\ndey\nbne @outer\nrts",
        "nop\n@l: bcc @round\n.bound 2\n@skipped: nop\n@round: bne @l\nrts",
        "nop\njmp (Data)",
        "jmp @push\n@go: rts\n@push: pha\npha\njmp @go",
        "nop\njsr $6000\nrts",
        "@again: beq @out\njsr @again\n@out: rts",
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Fixture f;
        open_with_data(&f);
        fixture_routine(&f, "Callback", THREAD_INTERRUPT, cases[i]);
        f.is_runtime = true;
        fixture_routine(&f, "Nmi", THREAD_INTERRUPT, "jsr Callback\nsta $2001\nrti");
        assert_false(fixture_link(&f));
        assert_string_equal(f.result.diagnostics.items[0].code, "E3023");
        assert_string_equal(f.result.diagnostics.items[0].file, "Callback");
        assert_int_equal(f.result.diagnostics.items[0].line, 2);
        fixture_close(&f);
    }
}

static void metered_code_gets_what_is_left(void **state) {
    (void)state;
    // 2273 - 16 - 518 - 4 leaves 1735, and (1735 - 35) / 8 is 212.
    for (uint32_t count = 212; count <= 213; count++) {
        Fixture f;
        open_with_data(&f);
        f.is_runtime = true;
        VECTOR_PUSH(&f.arena, f.program.transfers, (Transfer){.count = count});
        fixture_routine(
            &f, "Nmi", THREAD_INTERRUPT,
            ".metered 35, 8, 250\nlda #(.share - 5) / 10\nldx #.largest + 1\nldy #.share\n"
            ": bne :-\n.endmetered\nsta $4014\nsta $2001\nrti");
        assert_int_equal(fixture_link(&f), count == 212);
        if (count == 212) {
            assert_memory_equal(fixture_bytes(&f, "Nmi"), "\xA9\xAD\xA2\xD5\xA0\xFF", 6);
            assert_int_equal(fixture_usage(&f, "vblank_cycles")->used, 2273);
            assert_non_null(strstr(f.result.map, "largest command is 212 bytes"));
        } else {
            assert_string_equal(f.result.diagnostics.items[0].code, "E5011");
        }
        fixture_close(&f);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_promise_is_never_broken_and_can_be_exact),
        cmocka_unit_test(the_limit_is_exact),
        cmocka_unit_test(what_has_no_bound_is_refused_at_its_line),
        cmocka_unit_test(metered_code_gets_what_is_left),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
