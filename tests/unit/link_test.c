// link_test.c: where the linker puts things, and each memory at its limit and one byte past it.
#include "tests/unit/link_fixture.h"

#include <cmocka.h>

static int open_fixture(void **state) {
    static Fixture fixture;
    fixture_open(&fixture);
    *state = &fixture;
    return 0;
}

static int close_fixture(void **state) {
    fixture_close(*state);
    return 0;
}

static void reopen(Fixture *f) {
    fixture_close(f);
    fixture_open(f);
}

static void assert_refused(Fixture *f, const char *code, const char *words) {
    assert_false(fixture_link(f));
    assert_int_equal(f->result.diagnostics.count, 1);
    assert_string_equal(f->result.diagnostics.items[0].code, code);
    if (!strstr(f->result.diagnostics.items[0].message, words))
        fail_msg("%s", f->result.diagnostics.items[0].message);
}

static void only_what_is_reached_is_linked(void **state) {
    Fixture *f = *state;
    fixture_add(f, (Object){.kind = OBJECT_VARIABLE, .name = "Unused", .size = 9});
    ObjectId text = fixture_add(
        f, (Object){.kind = OBJECT_DATA, .name = "Text", .size = 2, .data = (const uint8_t *)"hi"});
    const Relocation relocations[] = {{0, text, .high = false}, {1, text, .high = true}};
    fixture_add(f, (Object){.kind = OBJECT_DATA,
                            .name = "List",
                            .size = 2,
                            .data = (const uint8_t *)"..",
                            .relocations = relocations,
                            .relocation_count = 2});
    fixture_routine(f, "Dead", THREAD_MAIN, "lda Unused");
    fixture_routine(f, "Main", THREAD_MAIN, "lda List");
    fixture_routine(f, "Nmi", THREAD_INTERRUPT, "rti");
    assert_true(fixture_link(f));
    assert_int_equal(f->result.symbols.count, 4);
    assert_int_equal(fixture_usage(f, "prg")->used, 2 + 2 + 3 + 1 + 6);
    const uint8_t *list = fixture_bytes(f, "List"), *vectors = f->result.rom.data + 16 + 0x7FFA;
    assert_int_equal(list[0] | list[1] << 8, fixture_address(f, "Text"));
    assert_int_equal(vectors[0] | vectors[1] << 8, fixture_address(f, "Nmi"));
    assert_int_equal(vectors[2] | vectors[3] << 8, fixture_address(f, "Main"));
    assert_int_equal(f->result.rom.size, 40976);
}

static void ram_is_used_to_its_last_byte(void **state) {
    Fixture *f = *state;
    // The stack takes 2, and only one way of dealing these out fills both sides of it.
    for (uint32_t extra = 0; extra < 2; extra++, reopen(f)) {
        fixture_variable(f, "Big", 1236 + extra);
        fixture_variable(f, "Middle", 300);
        fixture_variable(f, "First", 255);
        fixture_variable(f, "Second", 255);
        fixture_routine(f, "Leaf", THREAD_MAIN, "rts");
        fixture_routine(f, "Main", THREAD_MAIN, "jsr Leaf\ninc First\ninc Middle");
        if (extra) {
            assert_refused(
                f, "E5003",
                "1 more than the 2046 there are; the largest are Big (1237), Middle (300)");
        } else {
            assert_true(fixture_link(f));
            assert_int_equal(fixture_usage(f, "ram")->used, 2046);
        }
    }
}

static void zero_page_is_used_to_its_last_byte(void **state) {
    Fixture *f = *state;
    for (uint32_t extra = 0; extra < 2; extra++, reopen(f)) {
        fixture_variable(f, "Pointers", 200);
        fixture_variable(f, "Bytes", 56 + extra);
        fixture_variable(f, "Hot", 1);
        fixture_routine(f, "Main", THREAD_MAIN, "lda (Pointers,x)\nstx Bytes,y\ninc Hot\ninc Hot");
        if (extra)
            assert_refused(
                f, "E5005",
                "1 more than the 256 there are; the largest are Pointers (200), Bytes (57)");
        else
            assert_true(fixture_link(f) && fixture_address(f, "Hot") >= 0x100);
    }
}

static void rom_is_used_to_its_last_byte(void **state) {
    Fixture *f = *state;
    for (uint32_t extra = 0; extra < 2; extra++, reopen(f)) {
        fixture_table(f, "Level", 32768 - 6 - 6 - 400 + extra);
        fixture_table(f, "Sine", 200);
        fixture_table(f, "Cosine", 200);
        fixture_routine(f, "Main", THREAD_MAIN, "lda Sine,x\nlda Cosine,x");
        if (extra) {
            uint32_t excess = 0;
            assert_int_equal(link_image(&f->build, &f->image, &excess), LINK_ROM_FULL);
            assert_int_equal(excess, 1);
            assert_int_equal(f->build.error_count, 0);
            assert_refused(f, "E5006",
                           "1 more than the 32768 there are; the largest are Level (32357)");
        } else {
            assert_true(fixture_link(f));
            assert_int_equal(fixture_usage(f, "prg")->used, 32768);
        }
    }
}

static void stack_is_used_to_its_last_byte(void **state) {
    Fixture *f = *state;
    for (uint32_t extra = 0; extra < 2; extra++, reopen(f)) {
        fixture_routine(f, "Link", THREAD_MAIN, extra ? "php\nplp\nrts" : "rts");
        for (int i = 0; i < 125; i++) {
            fixture_routine(f, "Link", THREAD_MAIN, "jmp Link");
            fixture_routine(f, "Link", THREAD_MAIN, "jsr Link\nrts");
        }
        fixture_routine(f, "Nmi", THREAD_INTERRUPT, "pha\njsr @own\npla\nrti\n@own: rts");
        if (extra) {
            assert_refused(f, "E5007",
                           "1 more than the 256 there are; the deepest calls are Link (251)");
        } else {
            assert_true(fixture_link(f));
            assert_int_equal(fixture_usage(f, "stack")->used, 256);
        }
    }
}

static void stack_depth_follows_the_flow(void **state) {
    Fixture *f = *state;
    static const struct {
        const char *text;
        uint32_t depth;
    } cases[] = {
        {"pha\npla\npha\npla\njsr Leaf", 2},
        {"pha\nbcc @skip\npha\njsr Leaf\npla\n@skip: pla", 4},
        {"@loop: pha\npla\nbne @loop", 1},
        {"lda @high,x\npha\nlda @low,x\npha\nrts\n@high: .hibytes @arm-1\n@low: .lobytes "
         "@arm-1\n@arm: pha\njsr Leaf",
         3},
        {"@loop: pha\ndex\nbne @loop", 256},
        {"@again: jsr @again", 256},
        {"txs", 256},
        {"jmp ($10)", 256},
        {"pha\njmp ($10)\n.word Deep", 3},
        {"jsr $6000", 256},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++, reopen(f)) {
        fixture_routine(f, "Leaf", THREAD_MAIN, "rts");
        fixture_routine(f, "Deep", THREAD_MAIN, "jsr Leaf\nrts");
        fixture_routine(f, "Main", THREAD_MAIN, cases[i].text);
        assert_true(fixture_link(f));
        assert_int_equal(fixture_usage(f, "stack")->used, cases[i].depth);
    }
    fixture_routine(f, "Main", THREAD_MAIN, ".repeat 9000\nbcc :+\nbcs :++\n: pha\n:\n.endrepeat");
    assert_refused(f, "E5007", "the stack is full");
}

static void a_routines_address_cannot_be_handed_on(void **state) {
    Fixture *f = *state;
    fixture_routine(f, "Leaf", THREAD_MAIN, "rts");
    fixture_routine(f, "Main", THREAD_MAIN, "lda #<Leaf\nsta $10");
    assert_refused(f, "E2110", "may take the address of `Leaf`");
}

static void named_addresses_are_left_alone(void **state) {
    Fixture *f = *state;
    fixture_add(f,
                (Object){.kind = OBJECT_FIXED, .name = "Mirrored", .address = 0x0801, .size = 2});
    fixture_variable(f, "Pair", 2);
    fixture_routine(f, "Main", THREAD_MAIN, "inc Pair\nsta $04");
    assert_true(fixture_link(f));
    assert_int_equal(fixture_address(f, "Pair"), 5);

    reopen(f);
    fixture_add(f, (Object){.kind = OBJECT_FIXED, .name = "High", .address = 0x01FE, .size = 1});
    fixture_routine(f, "Main", THREAD_MAIN, "pha\npha\nnop");
    assert_refused(f, "E5007", "1 more than the 1 there");
}

static void zero_page_goes_to_the_hottest(void **state) {
    Fixture *f = *state;
    fixture_variable(f, "Cold", 150);
    fixture_variable(f, "Hot", 200);
    fixture_variable(f, "Warm", 50);
    fixture_variable(f, "Shared", 10);
    fixture_routine(f, "Main", THREAD_MAIN,
                    "sta Cold,x\n.repeat 9\nsta Hot,x\nsta Warm,x\n.endrepeat");
    fixture_routine(f, "Nmi", THREAD_INTERRUPT, "inc Shared\nrti");
    assert_true(fixture_link(f));
    assert_in_range(fixture_address(f, "Shared"), 0, 246);
    assert_in_range(fixture_address(f, "Warm"), 0, 206);
}

static void hot_tables_and_loops_stay_within_a_page(void **state) {
    Fixture *f = *state;
    for (uint32_t size = 200; size < 460; size += 7, reopen(f)) {
        fixture_table(f, "Filler", size);
        fixture_table(f, "Table", 100);
        fixture_variable(f, "Bulk", 300 + size);
        fixture_variable(f, "Array", 250);
        fixture_variable(f, "Hot", 100);
        fixture_routine(f, "Main", THREAD_MAIN,
                        "@l: .repeat 10\nlda Table,x\nlda Array,y\ninc Hot\n.endrepeat\nbne @l");
        assert_true(fixture_link(f));
        assert_in_range(fixture_address(f, "Table") % 256, 0, 156);
        assert_in_range(fixture_address(f, "Array") % 256, 0, 6);
        assert_in_range(fixture_address(f, "Main") % 256, 0, 255 - 82);
    }
}

enum { ROUTINES = 40 };

typedef struct {
    uint32_t size, address;
    Thread thread;
    uint64_t reaches;
} Called;

static void add_random_routine(Fixture *f, Called *all, uint32_t index, uint64_t *seed) {
    Called *own = &all[index];
    *own = (Called){.size = 1 + fixture_random(seed, 40),
                    .thread = index < 8 ? THREAD_INTERRUPT : THREAD_MAIN};
    ObjectId frame =
        fixture_add(f, (Object){.kind = OBJECT_FRAME, .name = "Frame", .size = own->size});
    Text text = {.arena = &f->arena};
    text_printf(&text, ".word Frame\n.repeat %u\nsta Frame\n.endrepeat\n%s\n",
                fixture_random(seed, 20), own->size < 8 ? "lda (Frame),y" : "");
    for (uint32_t callee = 0; callee < index; callee++) {
        if (all[callee].thread == own->thread &&
            (index == 7 || index == ROUTINES - 1 || !fixture_random(seed, 5))) {
            text_printf(&text, "jsr R%u\n", callee);
            own->reaches |= all[callee].reaches | (uint64_t)1 << callee;
        }
    }
    ObjectId owner =
        fixture_routine(f, text_format(&f->arena, "R%u", index), own->thread, text.data);
    f->image.objects.items[frame].owner = owner;
}

static void frames_overlap_only_if_never_active_together(void **state) {
    Fixture *f = *state;
    for (uint64_t round = 0, seed = 1; round < 100; round++, reopen(f)) {
        Called all[ROUTINES];
        uint32_t total = 100;
        fixture_variable(f, "Global", 100);
        for (uint32_t i = 0; i < ROUTINES; i++)
            add_random_routine(f, all, i, &seed);
        assert_true(fixture_link(f));
        uint32_t global = fixture_address(f, "Global"),
                 stack = 0x200 - fixture_usage(f, "stack")->used;
        for (uint32_t i = 0; i < ROUTINES; i++) {
            const uint8_t *bytes = fixture_bytes(f, text_format(&f->arena, "R%u", i));
            uint32_t start = all[i].address = bytes[0] | bytes[1] << 8, end = start + all[i].size;
            total += all[i].size;
            assert_true(end <= global || start >= global + 100);
            assert_true(end <= stack || start >= 0x200);
            assert_true(all[i].size >= 8 || end <= 0x100);
            for (uint32_t j = 0; j < i; j++)
                if (all[i].thread != all[j].thread || all[i].reaches >> j & 1)
                    assert_true(end <= all[j].address || start >= all[j].address + all[j].size);
        }
        assert_in_range(fixture_usage(f, "ram")->used, 100, total - 100);
    }
}

// Each branch is pushed out of range by the lengthening of the one after it.
static void a_chain_of_far_branches_settles(void **state) {
    Fixture *f = *state;
    fixture_routine(f, "Main", THREAD_MAIN,
                    "bne :++\n.repeat 63\nnop\n.endrepeat\n:\n"
                    ".repeat 100\nbne :++\n.repeat 62\nnop\n.endrepeat\n:\n.endrepeat\n"
                    ".repeat 66\nnop\n.endrepeat\n:");
    assert_true(fixture_link(f));
    const uint8_t *code = fixture_bytes(f, "Main");
    assert_memory_equal(code, "\xF0\x03\x4C", 3);
    assert_int_equal(code[3] | code[4] << 8, fixture_address(f, "Main") + 5 + 63 + 5 + 62);
    assert_int_equal(fixture_usage(f, "prg")->used, 6 + 101 * 5 + 63 + 100 * 62 + 66);
}

static void users_text_stays_text(void **state) {
    Fixture *f = *state;
    static const char *const listing[] = {"asm"};
    f->request.options.emit = (Names){listing, 1};
    f->request.options.debug = true;
    ObjectId variable = fixture_variable(f, "Score", 1);
    fixture_routine(f, "Main", THREAD_MAIN, "inc Score ; \x1B[2J\xE9");
    f->build.sources.items[1].name = "a\n\"b.nsp";
    f->image.objects.items[variable].needed_at = (Span){.file = 1};
    assert_true(fixture_link(f));
    assert_non_null(strstr(f->result.map, "a\uFFFD\"b.nsp:1\n"));
    assert_non_null(strstr(f->result.emitted.items[0].text, "inc Score ; \uFFFD[2J\uFFFD\n"));
    assert_non_null(strstr(f->result.debug, "\"a\uFFFD\\\"b.nsp\""));
}

#define LINK_TEST(name) cmocka_unit_test_setup_teardown(name, open_fixture, close_fixture)

int main(void) {
    const struct CMUnitTest tests[] = {
        LINK_TEST(only_what_is_reached_is_linked),
        LINK_TEST(ram_is_used_to_its_last_byte),
        LINK_TEST(zero_page_is_used_to_its_last_byte),
        LINK_TEST(rom_is_used_to_its_last_byte),
        LINK_TEST(stack_is_used_to_its_last_byte),
        LINK_TEST(stack_depth_follows_the_flow),
        LINK_TEST(a_routines_address_cannot_be_handed_on),
        LINK_TEST(named_addresses_are_left_alone),
        LINK_TEST(zero_page_goes_to_the_hottest),
        LINK_TEST(hot_tables_and_loops_stay_within_a_page),
        LINK_TEST(frames_overlap_only_if_never_active_together),
        LINK_TEST(a_chain_of_far_branches_settles),
        LINK_TEST(users_text_stays_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
