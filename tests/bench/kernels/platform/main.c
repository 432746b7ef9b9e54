/* Walks and jumps 8 actors through a map of 16-pixel tiles, testing their corners. */
#define PASSES 10
#include "../kernel.h"

enum { AIR, WATER, BRICK, SPRING };
#define SIZE 12

static const u8 solid[4] = {0, 0, 1, 1};
static u8 map[240], xs[8], ys[8], standing[8];
static u8 dxs[8], dys[8];

ZERO_PAGE_FROM_HERE

static u8 x, y, at, who;

#define GROUND_AT(x, y) (at = (u8)(x) >> 4, at |= (u8)(y)&0xF0, map[at])
#define RETURN_IF_SOLID(x, y)                                                                      \
    at = GROUND_AT(x, y);                                                                          \
    if (solid[at])                                                                                 \
    return 1

static u8 blocked(void) {
    RETURN_IF_SOLID(x, y);
    RETURN_IF_SOLID(x + SIZE, y);
    RETURN_IF_SOLID(x, y + SIZE);
    RETURN_IF_SOLID(x + SIZE, y + SIZE);
    return 0;
}

static void move(void) {
    s8 speed;
    BITS(speed) = dxs[who];
    x = xs[who];
    x += (u8)speed;
    y = ys[who];
    if (blocked()) {
        speed = -speed;
        dxs[who] = speed;
        x = xs[who];
    } else {
        xs[who] = x;
    }
    BITS(speed) = dys[who];
    ++speed;
    if (standing[who] && roll() < 40) {
        speed = -7;
    } else if (GROUND_AT(x + 6, y + 6) == WATER) {
        if (speed >= 2)
            speed = 1;
    } else if (speed >= 6) {
        speed = 5;
    }
    y += (u8)speed;
    standing[who] = 0;
    if (!blocked()) {
        ys[who] = y;
    } else if (speed < 0) {
        speed = 0;
    } else if (GROUND_AT(x + 6, y + SIZE) == SPRING) {
        speed = -10;
    } else {
        speed = 0;
        standing[who] = 1;
    }
    dys[who] = speed;
}

static void play(void) {
    u8 tick, ground;
    at = 0;
    for (y = 0; y < 15; ++y) {
        for (x = 0; x < 16; ++x) {
            if (x == 0 || x == 15 || y == 0 || y == 14)
                ground = BRICK;
            else if (y >= 3 && roll() < 90)
                ground = roll() & 3;
            else
                ground = AIR;
            map[at] = ground;
            ++at;
        }
    }
    for (who = 0; who < 8; ++who) {
        xs[who] = 20 + who * 26;
        ys[who] = 20;
        dxs[who] = (who & 1) * 3 - 1;
        dys[who] = standing[who] = 0;
    }
    for (tick = 0; tick < 100; ++tick)
        for (who = 0; who < 8; ++who)
            move();
    for (who = 0; who < 8; ++who)
        MIX(xs[who] + ys[who]);
}
