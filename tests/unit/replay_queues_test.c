// Random sequences of queue calls, with random delays, agree with the plain model: with the NMI
// where it falls, and with one tried at every instruction of every call.
#include "tests/harness/replays.h"

#include <cmocka.h>
#include <stdio.h>
#include <stdlib.h>

enum { USES_SHADOW = 1, USES_TRANSFERS = 2, USES_SCENE = 4, USES_SPRITES = 8, FEATURE_MIXES = 16 };

typedef struct {
    Text text;
    uint64_t state;
    unsigned features;
} Writer;

static unsigned below(Writer *writer, unsigned limit) {
    writer->state = writer->state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (unsigned)(writer->state >> 33) % limit;
}

// Mostly a few cells, so that writes collide; sometimes out of range.
static void write_tile_call(Writer *writer) {
    unsigned choice = below(writer, 12), x = below(writer, 5), value = below(writer, 256);
    if (choice < 7)
        text_printf(&writer->text, "nes.set_tile(Zero + %u, Zero + %u, N + %u);\n",
                    x == 4 ? 31 + value % 2 : x, choice == 0 ? 29 + value / 2 % 2 : choice % 2,
                    value);
    else if (choice < 9)
        text_printf(&writer->text, "nes.set_attribute(Zero + %u, 7, N + %u);\n", x * 2, value);
    else if (choice == 9)
        text_add(&writer->text, "nes.clear_background_updates();\n");
    else if (choice == 10)
        text_add(&writer->text, "nes.clear_background_update_overflow();\n");
    else
        text_add(&writer->text, "if nes.background_updates_overflowed() then inc(Seen);\n");
}

static void write_transfer_call(Writer *writer, unsigned longest) {
    static const unsigned addresses[] = {0x2000, 0x2001, 0x23B0, 0x27F0, 0x2800, 0x2FF8, 0x1FFF};
    unsigned address = addresses[below(writer, COUNT_OF(addresses))];
    unsigned count = below(writer, below(writer, 3) ? 12 : longest), value = below(writer, 256);
    const char *data = below(writer, 2) ? "Row" : "Table";
    Text *text = &writer->text;
    switch (below(writer, 10)) {
    case 0:
    case 1:
        text_printf(text, "nes.vram_copy(Zero + %u, %s, Zero + %u); inc(Row[1]);\n", address, data,
                    count);
        break;
    case 2:
        text_printf(text, "nes.vram_copy_column(Zero + %u, %s, Zero + %u);\n", address, data,
                    count);
        break;
    case 3:
    case 4: text_printf(text, "nes.vram_fill(Zero + %u, N, Zero + %u);\n", address, count); break;
    case 5:
        text_printf(text, "Name[N and 7] := N + 90; nes.print(Zero + %u, 1, %s);\n", value % 34,
                    count % 3   ? "Name"
                    : count % 2 ? "Row"
                                : "'Some Text'");
        break;
    case 6:
        text_printf(text, "nes.print_number(Zero + %u, 0, N * %u, %u);\n", value % 33, value,
                    1 + count % 6);
        break;
    case 7: text_add(text, value % 3 ? "nes.clear_vram_dropped;\n" : "nes.vram_clear;\n"); break;
    case 8:
        text_printf(text, "if nes.vram_fits(%u) then inc(Seen, nes.vram_pending());\n", value);
        break;
    default: text_add(text, value % 4 ? "inc(Seen, nes.vram_dropped());\n" : "nes.vram_flush;\n");
    }
}

static void write_step(Writer *writer, unsigned longest) {
    unsigned choice = below(writer, 20);
    if (choice < 3)
        text_printf(&writer->text, "Delay(%u + N);\n", below(writer, choice ? 100 : 900));
    else if (choice == 3)
        text_add(&writer->text, "nes.wait_frame;\n");
    else if (choice == 4 && writer->features & USES_SHADOW)
        text_printf(&writer->text, "inc(Seen, nes.get_tile(%u, 0));\n", below(writer, 4));
    else if (choice == 5 && writer->features & USES_SPRITES)
        text_add(&writer->text,
                 "nes.sprite_set_position(1, N, Seen); nes.set_background_color($21);\n");
    else if (choice == 6 && writer->features & USES_TRANSFERS && below(writer, 3) == 0)
        text_add(&writer->text, below(writer, 3) ? "nes.screen_on;\n" : "nes.screen_off;\n");
    else if (choice > 11 && writer->features & USES_TRANSFERS)
        write_transfer_call(writer, longest);
    else
        write_tile_call(writer);
}

static const char *random_program(Arena *arena, unsigned seed, unsigned longest) {
    Writer writer = {{.arena = arena}, seed, seed % FEATURE_MIXES};
    text_add(&writer.text,
             "program Random;\n"
             "const Table: array[0..8] of byte = (1, 2, 3, 4, 5, 6, 7, 8, 9);\n"
             "var N: byte = 0; Seen: byte = 0; Zero: byte = 0; Row: array[0..199] of byte;\n"
             "    Port: byte absolute $4011; Name: array[0..7] of byte;\n"
             "procedure Delay(Count: word); var I: word;\n"
             "begin for I := 0 to Count do Port := lo(I) end;\n"
             "procedure Update; begin inc(N);\n");
    for (unsigned steps = 10 + below(&writer, 30); steps; steps--)
        write_step(&writer, longest);
    text_add(&writer.text, writer.features & USES_TRANSFERS ? "nes.screen_on end;\n" : "end;\n");
    if (writer.features & USES_SCENE)
        text_add(&writer.text,
                 "const Only: nes_scene = (Update: Update);\nbegin nes.run_scene(Only) end.\n");
    else
        text_add(&writer.text,
                 "begin nes.on_update(Update); nes.set_background_color($0F); nes.run end.\n");
    return text_string(&writer.text);
}

static void try_programs(unsigned count, uint32_t frames, bool races) {
    const char *scale = getenv("QUEUE_PROGRAMS");
    count = scale ? (unsigned)strtoul(scale, NULL, 10) : count;
    uint64_t events[QUEUE_UPLOADED + 1] = {0}, lag_frames = 0;
    for (unsigned seed = 0; seed < count; seed++) {
        Arena arena = {0};
        ReplayOptions options = DEFAULT_CHECKS;
        options.races = races;
        const char *source = random_program(&arena, seed, races ? 120 : 250);
        Replay *replay = harness_replay(&arena, source, NULL, options, frames);
        if (!replay_passed(replay)) {
            fputs(source, stderr);
            fail_msg("seed %u: %s", seed, harness_failures(replay));
        }
        for (size_t kind = 0; kind < COUNT_OF(events); kind++)
            events[kind] += replay->totals.queue_events[kind];
        lag_frames += replay->totals.lag_frames;
        emulator_close(replay->emulator);
        arena_free(&arena);
    }
    for (size_t kind = 0; kind < COUNT_OF(events); kind++)
        assert_true(events[kind] > count);
    assert_true(lag_frames > 0);
}

static void nmis_where_they_fall(void **state) {
    (void)state;
    try_programs(4 * FEATURE_MIXES, 200, false);
}

static void nmis_at_every_instruction(void **state) {
    (void)state;
    try_programs(FEATURE_MIXES, 8, true);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(nmis_where_they_fall),
                                       cmocka_unit_test(nmis_at_every_instruction)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
