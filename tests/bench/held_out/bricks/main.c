/* Bounces three balls between the walls, a paddle and a wall of bricks. */
#define PASSES 12
#include "../../kernels/kernel.h"

static const u8 worth[6] = {50, 40, 30, 20, 10, 5};
static u8 bricks[96], xs[3], ys[3], dxs[3], dys[3];

ZERO_PAGE_FROM_HERE

static u8 who, x, y, value, paddle, misses;
static u16 score;

static void serve(void) {
    value = roll() & 127;
    value += 64;
    xs[who] = value;
    ys[who] = 120;
    if (roll() < 128)
        dxs[who] = 2;
    else
        dxs[who] = 255;
    dys[who] = 253;
}

static u8 strikes(void) {
    u8 row, at;
    if (y < 32 || y >= 80)
        return 0;
    row = y;
    row -= 32;
    row >>= 3;
    at = row << 4;
    at += x >> 4;
    value = bricks[at];
    if (!value)
        return 0;
    --value;
    bricks[at] = value;
    score += worth[row];
    return 1;
}

static void move(void) {
    x = xs[who];
    x += dxs[who];
    y = ys[who];
    if (x < 8 || x > 247 || strikes()) {
        value = -dxs[who];
        dxs[who] = value;
        x = xs[who];
    } else {
        xs[who] = x;
    }
    y += dys[who];
    if (y < 8 || strikes()) {
        value = -dys[who];
        dys[who] = value;
    } else if (y < 200) {
        ys[who] = y;
    } else if ((u8)(x - paddle) < 48) {
        dys[who] = 253;
    } else {
        ++misses;
        serve();
    }
}

static void play(void) {
    u8 frame, lowest;
    for (who = 0; who < 96; ++who) {
        value = roll() & 3;
        bricks[who] = value;
    }
    for (who = 0; who < 3; ++who)
        serve();
    paddle = 100;
    for (frame = 0; frame < 250; ++frame) {
        lowest = 0;
        for (who = 0; who < 3; ++who) {
            move();
            value = ys[who];
            if (ys[lowest] < value)
                lowest = who;
        }
        value = paddle + 24;
        if (value < xs[lowest]) {
            paddle += 2;
            if (paddle > 200)
                paddle = 200;
        } else if (paddle > 8) {
            paddle -= 2;
        }
    }
    MIX(score);
    MIX(score >> 8);
    MIX(misses);
}
