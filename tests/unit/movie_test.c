// FCEUX movies, as FCEUX writes them and as editors save them.
#include "clients/replay/movie.h"

#include <cmocka.h>
#include <string.h>

#define BYTES(text)                                                                                \
    { (const uint8_t *)(text), sizeof(text) - 1 }
#define PORTS "version 3\nport0 1\nport1 1\nport2 0\n"

static void every_form_gives_the_same_frames(void **state) {
    (void)state;
    static const Bytes forms[] = {
        BYTES(PORTS "|0|R......A|.L......||\n|1|........|....T...||\n"),
        BYTES(
            PORTS
            "comment author A | B\nsubtitle 1 hi\n|0|R      A| L      ||\n|1|        |    T   ||"),
        BYTES("\xEF\xBB\xBFVersion\t3 \r\n\r\nPORT1 1\r\n|0|r......a|.l......|| "
              "\r\n\r\n|1|........|....t...||\r\n"),
        BYTES("version 3\rport1 1\r|0|R......A|.L......||\r|1|........|....T...||\r"),
        BYTES("version 3\nfourscore "
              "1\n|0|R......A|.L......|RLDUTSBA|........||\n|1|........|....T...|........|........|"
              "|\n"),
        BYTES(
            PORTS
            "length 2\n|0|R......A|.L......||\n|1|........|....T...||\nthe TAS Editor's own data"),
        BYTES(PORTS "binary 1\n|\x00\x81\x40\x01\x00\x08"),
        BYTES("version 3\nbinary 1\nfourscore 1\n|\x00\x81\x40\xFF\xFF\x01\x00\x08\x00\x00"),
    };
    static const MovieFrame frames[] = {{0, {0x81, 0x40}}, {MOVIE_RESET, {0x00, 0x08}}};
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        Movie movie;
        const char *error = movie_read(&arena, forms[i], &movie);
        if (error)
            fail_msg("form %zu: %s", i, error);
        assert_int_equal(movie.frames.count, 2);
        assert_memory_equal(movie.frames.items, frames, sizeof frames);
    }
    arena_free(&arena);
}

static void a_broken_movie_is_refused_with_its_line_and_cause(void **state) {
    (void)state;
    static const struct {
        Bytes text;
        const char *error;
    } cases[] = {
        {BYTES(""), "not an FCEUX movie"},
        {BYTES("FCM\x1A"), "not an FCEUX movie"},
        {BYTES("version 2\n|0|........|||"), "version 2"},
        {BYTES(PORTS), "no frames"},
        {BYTES(PORTS "palFlag 1\n"), "line 5: it was recorded on a PAL"},
        {BYTES(PORTS "port1 2\n"), "line 5: it uses a device"},
        {BYTES(PORTS "savestate base64:AAAA\n"), "line 5: it starts from saved state"},
        {BYTES(PORTS "length many\n"), "line 5: `length` must be followed by a number"},
        {BYTES(PORTS "0|........|........||\n"), "line 5: a frame must start with `|`"},
        {BYTES(PORTS "|0|R.....A|........||\n"), "line 5: pad 1 has 7 columns"},
        {BYTES(PORTS "|0|........|........||\r\n|0|...."), "line 6: the frame is cut short"},
        {BYTES(PORTS "|0|........|........||\nwhat\n"), "line 6: expected a frame"},
        {BYTES(PORTS "|4|........|........||\n"), "line 5: the only commands"},
        {BYTES(PORTS "length 2\n|0|........|........||\n"), "declares 2 frames and has 1"},
        {BYTES(PORTS "binary 1\n|\x00\x01"), "cut short"},
    };
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *error = movie_read(&arena, cases[i].text, &(Movie){0});
        if (!error || !strstr(error, cases[i].error))
            fail_msg("expected \"%s\", got \"%s\"", cases[i].error, error ? error : "");
    }
    arena_free(&arena);
}

static void the_checksum_tells_another_rom(void **state) {
    (void)state;
    static const Bytes forms[] = {
        BYTES("version 3\nromChecksum base64:kAFQmDzST7DWlj99KOF/cg==\n|0|........|||"),
        BYTES("version 3\nromChecksum 0x900150983CD24FB0D6963F7D28E17F72\n|0|........|||")};
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        Movie movie;
        assert_null(movie_read(&arena, forms[i], &movie));
        assert_false(movie_is_for_another_rom(&movie, (Bytes)BYTES("abc")));
        assert_true(movie_is_for_another_rom(&movie, (Bytes)BYTES("abd")));
    }
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_gives_the_same_frames),
        cmocka_unit_test(a_broken_movie_is_refused_with_its_line_and_cause),
        cmocka_unit_test(the_checksum_tells_another_rom),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
