// The emulator on small ROMs in machine code. `make accuracy` and the comparison with Nestopia
// cover the instructions and the picture.
#include "clients/replay/emulator/emulator.h"
#include "compiler/base/text.h"

#include <cmocka.h>
#include <stdlib.h>
#include <string.h>

enum { HEADER = 16, PRG_BANK = 0x4000, CHR_BANK = 0x2000 };

typedef struct {
    uint8_t bytes[HEADER + 4 * PRG_BANK + 4 * CHR_BANK];
    size_t size;
} Rom;

// Every byte of a bank is its number. In the last, `code` is at $C000, and the NMI counts in $00.
static const Rom *make_rom(unsigned mapper, size_t prg_banks, size_t chr_banks, const char *code,
                           size_t size) {
    static Rom rom;
    memset(&rom, 0, sizeof rom);
    memcpy(rom.bytes, (uint8_t[]){'N', 'E', 'S', 0x1A, prg_banks, chr_banks, mapper << 4}, 7);
    uint8_t *at = rom.bytes + HEADER;
    for (size_t bank = 0; bank < prg_banks; bank++, at += PRG_BANK)
        memset(at, (int)bank, PRG_BANK);
    memcpy(at - PRG_BANK, code, size);
    memcpy(at - 9, (uint8_t[]){0xE6, 0x00, 0x40, 0xF7, 0xFF, 0x00, 0xC0, 0xF9, 0xFF}, 9);
    for (size_t bank = 0; bank < chr_banks; bank++, at += CHR_BANK)
        memset(at, (int)bank, CHR_BANK);
    rom.size = (size_t)(at - rom.bytes);
    return &rom;
}

static Emulator *open_rom(const Rom *rom) {
    const char *error;
    Emulator *emulator = emulator_open(rom->bytes, rom->size, &error);
    assert_non_null(emulator);
    return emulator;
}

#define OPEN(mapper, prg, chr, code) open_rom(make_rom(mapper, prg, chr, code, sizeof(code) - 1))
#define AWAIT_VBLANK "\x2C\x02\x20\x10\xFB"
#define START(mask)                                                                                \
    AWAIT_VBLANK AWAIT_VBLANK "\xA9\x00\x85\x00\xA9" mask "\x8D\x01\x20\xA9\x80\x8D\x00\x20"
// lda $00; wait: cmp $00; beq wait; inc $01; bra to the start
#define COUNT_FRAMES "\xA5\x00\xC5\x00\xF0\xFC\xE6\x01\x18\x90\xF5"

static uint64_t dots_in_two_frames(Emulator *emulator) {
    assert_true(emulator_boot(emulator, 10));
    uint64_t start = emulator->console.ppu.vblank_clock;
    emulator_run_frames(emulator, 2);
    uint64_t dots = emulator->console.ppu.vblank_clock - start;
    emulator_close(emulator);
    return dots;
}

static void every_other_frame_is_a_dot_short_while_rendering(void **state) {
    (void)state;
    assert_int_equal(dots_in_two_frames(OPEN(0, 1, 1, START("\x00") COUNT_FRAMES)), 2 * 262 * 341);
    assert_int_equal(dots_in_two_frames(OPEN(0, 1, 1, START("\x1E") COUNT_FRAMES)),
                     2 * 262 * 341 - 1);
}

static void skipping_idle_loops_changes_nothing(void **state) {
    (void)state;
    Emulator *fast = OPEN(0, 1, 1, START("\x1E") COUNT_FRAMES),
             *slow = OPEN(0, 1, 1, START("\x1E") COUNT_FRAMES);
    slow->traced = true;
    for (unsigned frame = 0; frame < 50; frame++) {
        emulator_run_frames(fast, 1);
        emulator_run_frames(slow, 1);
        assert_int_equal(fast->console.cpu.cycle, slow->console.cpu.cycle);
        assert_int_equal(fast->console.cpu.pc, slow->console.cpu.pc);
        assert_memory_equal(fast->console.ram, slow->console.ram, RAM_SIZE);
    }
    assert_in_range(fast->console.ram[0], 47, 48);
    emulator_close(fast);
    emulator_close(slow);
}

static uint32_t next_random(uint32_t *seed) {
    return (*seed = *seed * 1664525 + 1013904223) >> 16;
}

// Lines are skipped only while nothing is drawn. At random times, the program reads PPUSTATUS
// and writes a random value to a register.
static void skipping_lines_changes_nothing(void **state) {
    (void)state;
    static Picture picture;
    static const uint8_t registers[] = {0, 1, 1, 3, 4, 5, 6};
    char code[16 * 256];
    for (uint32_t seed = 1, i = 0; i < 256; i++) {
        uint8_t delay = next_random(&seed) % 12 + 1, value = (uint8_t)next_random(&seed);
        uint8_t address = registers[next_random(&seed) % sizeof registers];
        // ldy #delay; wait: dex; bne wait; dey; bne wait; bit $2002; lda #value; sta register
        memcpy(code + 16 * (size_t)i,
               (uint8_t[]){0xA0, delay, 0xCA, 0xD0, 0xFD, 0x88, 0xD0, 0xFA, 0x2C, 0x02, 0x20, 0xA9,
                           value, 0x8D, address, 0x20},
               16);
    }
    const Rom *rom = make_rom(3, 1, 4, code, sizeof code);
    Emulator *fast = open_rom(rom), *slow = open_rom(rom);
    slow->picture = &picture;
    // Bank 3 has opaque pixels for sprite 0 to hit.
    fast->console.mapper.chr_offset[0] = slow->console.mapper.chr_offset[0] = 3 * CHR_BANK;
    uint8_t flags_seen = 0;
    for (size_t end = 0xC010; end < 0xC000 + sizeof code; end += 16) {
        assert_true(emulator_run_to(fast, end, FRAME_CYCLES) &&
                    emulator_run_to(slow, end, FRAME_CYCLES));
        const Ppu *skipped = &fast->console.ppu, *drawn = &slow->console.ppu;
        assert_memory_equal(skipped, drawn, offsetof(Ppu, fetched));
        flags_seen |= drawn->status;
    }
    assert_true(flags_seen & STATUS_SPRITE_ZERO && flags_seen & STATUS_OVERFLOW);
    emulator_close(fast);
    emulator_close(slow);
}

static void a_forced_vblank_interrupts_at_once_and_a_snapshot_undoes_it(void **state) {
    (void)state;
    Emulator *emulator = OPEN(0, 1, 1, START("\x1E") COUNT_FRAMES);
    assert_true(emulator_boot(emulator, 10));
    assert_true(emulator_run_to(emulator, 0xC01E, FRAME_CYCLES));
    static ConsoleState snapshot;
    snapshot = emulator->console;
    emulator_force_vblank(emulator);
    assert_int_equal(emulator_run(emulator, NEVER), STOP_FRAME);
    assert_int_equal(emulator_run(emulator, NEVER), STOP_NMI);
    assert_int_equal(emulator_run(emulator, NEVER), STOP_RTI);
    assert_int_equal(emulator->console.cpu.pc, 0xC01E);
    assert_int_equal(emulator->console.cpu.cycle, snapshot.cpu.cycle + 7 + 5 + 6);
    assert_int_equal(emulator->console.ram[0], snapshot.ram[0] + 1);

    emulator->console = snapshot;
    emulator->stop_when_idle = true;
    assert_int_equal(emulator_run(emulator, NEVER), STOP_IDLE);
    assert_int_equal(emulator->console.ram[0], snapshot.ram[0]);
    emulator_close(emulator);
}

static void pads_shift_out_their_buttons(void **state) {
    (void)state;
    // Strobe, then eight times: lda $4016; lsr; ror $10; lda $4017; lsr; ror $11.
    Emulator *emulator =
        OPEN(0, 1, 1,
             "\xA2\x01\x8E\x16\x40\xCA\x8E\x16\x40\xA2\x08"
             "\xAD\x16\x40\x4A\x66\x10\xAD\x17\x40\x4A\x66\x11\xCA\xD0\xF1\xF0\xFE");
    memcpy(emulator->console.pads.held, (uint8_t[]){0x85, 0x4A}, 2);
    emulator_run_frames(emulator, 1);
    assert_int_equal(emulator->console.ram[0x10], 0x85);
    assert_int_equal(emulator->console.ram[0x11], 0x4A);
    assert_int_equal(emulator->console.pads.readings, 1);
    emulator_close(emulator);
}

static void mappers_switch_banks(void **state) {
    (void)state;
    Emulator *cnrom = OPEN(3, 1, 4, "\xA9\x02\x8D\x01\xC0\xD0\xFE");
    emulator_run_frames(cnrom, 1);
    assert_int_equal(emulator_peek_vram(cnrom, 0x1234), 2);
    emulator_close(cnrom);

    // Shift 2 into the PRG register, then keep the byte at $8000 in work RAM.
    Emulator *mmc1 = OPEN(
        1, 4, 0, "\xA9\x02\xA2\x05\x8D\x00\xE0\x4A\xCA\xD0\xF9\xAD\x00\x80\x8D\x00\x60\xD0\xFE");
    assert_int_equal(emulator_peek(mmc1, 0x8000), 0);
    emulator_run_frames(mmc1, 1);
    assert_int_equal(emulator_peek(mmc1, 0x6000), 2);
    emulator_close(mmc1);
}

static void a_jammed_cpu_lets_frames_pass(void **state) {
    (void)state;
    Emulator *emulator = OPEN(0, 1, 1, "\x02");
    assert_int_equal(emulator_run(emulator, NEVER), STOP_JAMMED);
    assert_false(emulator_boot(emulator, 5));
    assert_int_equal(emulator->console.frames, 5);
    emulator_close(emulator);
}

static void wrong_files_are_refused_with_the_cause(void **state) {
    (void)state;
    static const struct {
        size_t size, at;
        uint8_t value;
        const char *cause;
    } cases[] = {{0, 0, 'N', "not an NES ROM"}, {24592, 0, 'P', "not an NES ROM"},
                 {10, 0, 'N', "truncated"},     {24591, 0, 'N', "truncated"},
                 {24592, 6, 0x04, "truncated"}, {24592, 6, 0x40, "mapper"},
                 {24592, 7, 0x10, "mapper"},    {24592, 4, 0, "no PRG"},
                 {24592, 4, 3, "more ROM"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        static Rom rom;
        rom = *make_rom(0, 1, 1, "", 0);
        rom.bytes[cases[i].at] = cases[i].value;
        const char *error;
        assert_null(emulator_open(rom.bytes, cases[i].size, &error));
        assert_non_null(strstr(error, cases[i].cause));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_other_frame_is_a_dot_short_while_rendering),
        cmocka_unit_test(skipping_idle_loops_changes_nothing),
        cmocka_unit_test(skipping_lines_changes_nothing),
        cmocka_unit_test(a_forced_vblank_interrupts_at_once_and_a_snapshot_undoes_it),
        cmocka_unit_test(pads_shift_out_their_buttons),
        cmocka_unit_test(mappers_switch_banks),
        cmocka_unit_test(a_jammed_cpu_lets_frames_pass),
        cmocka_unit_test(wrong_files_are_refused_with_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
