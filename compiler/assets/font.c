// font.c: the built-in tiles, drawn as text. They end up in users' ROMs, so the drawings are under
// the licence of runtime/LICENSE.
#include "compiler/assets/font.h"

#include "compiler/assets/art.h"

enum { FIRST_CHARACTER = ' ', BAND_TILES = 8, GLYPH_ROWS = 7 };

// clang-format off
static const char glyphs[][GLYPH_ROWS][BAND_TILES * TILE_SIDE + 1] = {
    {"           33    33 33   3  3      3    33   3    333      33   ",
     "           33    33 33  333333   33333  33  33   33 33     33   ",
     "           33     3  3   3  3   33 3       33    33 3     33    ",
     "           33            3  3    3333     33      333  3        ",
     "           33            3  3      3 33  33      33 333         ",
     "                        333333  33333   33  33   33  33         ",
     "           33            3  3      3    3   33    333 33        "},
    {"    33    33                                                 33 ",
     "   33      33    33  33    33                               33  ",
     "  33        33    3333     33                               33  ",
     "  33        33   333333  333333          333333            33   ",
     "  33        33    3333     33                             33    ",
     "   33      33    33  33    33      33              33     33    ",
     "    33    33                      33               33    33     "},
    {"  3333     33     3333   33333   33      333333   3333   333333 ",
     " 33  33   333    33  33      33  33  33  33      33          33 ",
     " 33 333    33        33      33  33  33  33333   33          33 ",
     " 333333    33      333     333   333333      33  33333      33  ",
     " 333 33    33     33         33      33      33  33  33    33   ",
     " 33  33    33    33          33      33  33  33  33  33    33   ",
     "  3333    3333   333333  33333       33   3333    3333     33   "},
    {"  3333    3333                      33            33      3333  ",
     " 33  33  33  33    33      33      33              33    33  33 ",
     " 33  33  33  33    33      33     33     333333     33       33 ",
     "  3333    33333                  33                  33    333  ",
     " 33  33      33    33      33     33     333333     33     33   ",
     " 33  33      33    33      33      33              33           ",
     "  3333    3333            33        33            33       33   "},
    {"  3333    3333   33333    33333  3333    333333  333333   33333 ",
     " 33  33  33  33  33  33  33      33 33   33      33      33     ",
     " 33 333  33  33  33  33  33      33  33  33      33      33     ",
     " 33 3 3  333333  33333   33      33  33  3333    3333    33 333 ",
     " 33 333  33  33  33  33  33      33  33  33      33      33  33 ",
     " 33      33  33  33  33  33      33  33  33      33      33  33 ",
     "  33333  33  33  33333    33333  33333   333333  33       33333 "},
    {" 33  33   3333     3333  33  33  33     33   33  33  33   3333  ",
     " 33  33    33        33  33  33  33     333 333  333 33  33  33 ",
     " 33  33    33        33  33 33   33     3333333  333333  33  33 ",
     " 333333    33        33  3333    33     33 3 33  33 333  33  33 ",
     " 33  33    33        33  33 33   33     33   33  33  33  33  33 ",
     " 33  33    33    33  33  33  33  33     33   33  33  33  33  33 ",
     " 33  33   3333    3333   33  33  333333 33   33  33  33   3333  "},
    {" 33333    3333   33333    33333  333333  33  33  33  33 33   33 ",
     " 33  33  33  33  33  33  33        33    33  33  33  33 33   33 ",
     " 33  33  33  33  33  33  33        33    33  33  33  33 33   33 ",
     " 33  33  33  33  33333    3333     33    33  33  33  33 33 3 33 ",
     " 33333   33  33  33 33       33    33    33  33  33  33 3333333 ",
     " 33      33 33   33  33      33    33    33  33   3333  333 333 ",
     " 33       33 33  33  33  33333     33     3333     33   33   33 "},
    {" 33  33  33  33  333333   3333   33       3333     33           ",
     " 33  33  33  33      33   33      33        33    3333          ",
     "  3333   33  33     33    33      33        33   33  33         ",
     "   33     3333     33     33       33       33                  ",
     "  3333     33     33      33        33      33                  ",
     " 33  33    33    33       33        33      33                  ",
     " 33  33    33    333333   3333       33   3333           333333 "},
};

static const char figures[TILE_SIDE][2 * TILE_SIDE + 1] = {
    "  2222     11   ",
    " 222222   1221  ",
    "22322322 123321 ",
    "2232232212333321",
    "2222222212333321",
    "21222212 123321 ",
    " 211112   1221  ",
    "  2222     11   ",
};
// clang-format on

// Draws one line of pixels across consecutive tiles. A digit is a pixel's value.
static void draw_line(uint8_t *chr, size_t first_tile, size_t row, const char *pixels) {
    for (size_t x = 0; pixels[x]; x++) {
        unsigned value = pixels[x] == ' ' ? 0 : (unsigned)(pixels[x] - '0');
        unsigned shift = TILE_SIDE - 1 - x % TILE_SIDE;
        uint8_t *planes = chr + (first_tile + x / TILE_SIDE) * TILE_BYTES + row;
        planes[0] |= (uint8_t)((value & 1) << shift);
        planes[TILE_SIDE] |= (uint8_t)((value >> 1) << shift);
    }
}

void font_draw_text(uint8_t *chr) {
    for (size_t band = 0; band < COUNT_OF(glyphs); band++)
        for (size_t row = 0; row < GLYPH_ROWS; row++)
            draw_line(chr, FIRST_CHARACTER + band * BAND_TILES, row, glyphs[band][row]);
}

void font_draw_figures(uint8_t *chr) {
    for (size_t row = 0; row < TILE_SIDE; row++)
        draw_line(chr, 1, row, figures[row]);
}
