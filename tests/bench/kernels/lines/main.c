/* Draws lines into a 64x64 picture of one-bit tiles, by Bresenham's method. */
#define PASSES 24
#include "../kernel.h"

static const u8 bit[8] = {128, 64, 32, 16, 8, 4, 2, 1};
static u8 picture[512];
static u8 *const columns[8] = {picture,       picture + 64,  picture + 128, picture + 192,
                               picture + 256, picture + 320, picture + 384, picture + 448};

ZERO_PAGE_FROM_HERE

static u8 x, y, end_x, end_y;
static u8 *column;

static void line(void) {
    s16 dx, dy, error, twice;
    u8 step_x, step_y, at, old;
    if (x < end_x) {
        dx = (u8)(end_x - x);
        step_x = 1;
    } else {
        dx = (u8)(x - end_x);
        step_x = 255;
    }
    if (y < end_y) {
        dy = -(s16)(u8)(end_y - y);
        step_y = 1;
    } else {
        dy = -(s16)(u8)(y - end_y);
        step_y = 255;
    }
    error = dx + dy;
    for (;;) {
        at = x >> 3;
        column = columns[at];
        at = x & 7;
        at = bit[at];
        old = column[y];
        at ^= old;
        column[y] = at;
        if (x == end_x && y == end_y)
            break;
        twice = error << 1;
        if (twice >= dy) {
            error += dy;
            x += step_x;
        }
        if (dx - twice >= 0) {
            error += dx;
            y += step_y;
        }
    }
}

static void play(void) {
    u8 n;
    for (n = 0; n < 24; ++n) {
        x = roll() & 63;
        y = roll() & 63;
        end_x = roll() & 63;
        end_y = roll() & 63;
        line();
    }
    n = 0;
    do {
        MIX(picture[n]);
    } while (++n);
    do {
        MIX((picture + 256)[n]);
    } while (++n);
}
