/* Fires a spiral of bullets in 8.8 fixed point, and counts those that graze a ship. */
#define PASSES 20
#include "../kernel.h"

#define MOST 32

static const u8 sine_low[16] = {0, 245, 197, 79,  128, 79,  197, 245,
                                0, 11,  59,  177, 128, 177, 59,  11};
static const u8 sine_high[16] = {0, 0, 1, 2, 2, 2, 1, 0, 0, 255, 254, 253, 253, 253, 254, 255};
static u8 x_low[MOST], x_high[MOST], y_low[MOST], y_high[MOST];
static u8 dx_low[MOST], dx_high[MOST], dy_low[MOST], dy_high[MOST];

ZERO_PAGE_FROM_HERE

static u8 count, angle, ship_x, ship_y, i, x, y, moved;
static u16 score;
static union {
    s16 whole;
    struct {
        u8 low, high;
    } bytes;
} sum, speed;

#define GET(to, column) (to.bytes.low = column##_low[i], to.bytes.high = column##_high[i])
#define PUT(column, from) (column##_low[i] = from.bytes.low, column##_high[i] = from.bytes.high)
#define COPY(to, from) (moved = from, to = moved)
#define TAKE_LAST(column)                                                                          \
    (COPY(column##_low[i], column##_low[count]), COPY(column##_high[i], column##_high[count]))

static void fire(void) {
    if (count == MOST)
        return;
    x_low[count] = 0;
    x_high[count] = x;
    y_low[count] = 0;
    y_high[count] = y;
    i = angle & 15;
    COPY(dx_low[count], sine_low[i]);
    COPY(dx_high[count], sine_high[i]);
    i += 4;
    i &= 15;
    COPY(dy_low[count], sine_low[i]);
    COPY(dy_high[count], sine_high[i]);
    ++count;
    angle += 3;
}

static void move_all(void) {
    i = 0;
    while (i < count) {
        GET(sum, x);
        GET(speed, dx);
        sum.whole += speed.whole;
        PUT(x, sum);
        x = sum.bytes.high;
        GET(sum, y);
        GET(speed, dy);
        sum.whole += speed.whole;
        PUT(y, sum);
        y = sum.bytes.high;
        if (speed.whole < 700) {
            speed.whole += 12;
            PUT(dy, speed);
        }
        if (x < 16 || x >= 240 || y < 16 || y >= 224) {
            --count;
            TAKE_LAST(x);
            TAKE_LAST(y);
            TAKE_LAST(dx);
            TAKE_LAST(dy);
            continue;
        }
        ++i;
        if (ship_x < x)
            x -= ship_x;
        else
            x = ship_x - x;
        if (x >= 20)
            continue;
        if (ship_y < y)
            y -= ship_y;
        else
            y = ship_y - y;
        if (y < 20)
            score += 5;
    }
}

static void play(void) {
    u8 frame;
    ship_x = (roll() & 127) + 64;
    ship_y = (roll() & 63) + 128;
    for (frame = 0; frame < 64; ++frame) {
        if (!(frame & 1)) {
            x = roll() & 31;
            x += 112;
            y = 80;
            fire();
        }
        move_all();
        MIX(count);
    }
    MIX((u8)score + (u8)(score >> 8));
}
