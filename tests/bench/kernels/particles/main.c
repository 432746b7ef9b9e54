/* Bursts of sparks from a pool of 48, which fall, slow down, bounce and die. */
#define PASSES 40
#include "../kernel.h"

#define COUNT 48
#define GROUND 200

static const u8 spread[8] = {-4, -3, -2, -1, 1, 2, 3, 4};
static u8 alive[COUNT], xs[COUNT], ys[COUNT], lives[COUNT];
static u8 dxs[COUNT], dys[COUNT];

ZERO_PAGE_FROM_HERE

static u8 i, x, y, value;
static s8 speed;

static void burst(void) {
    u8 wanted = 7;
    for (i = 0; i < COUNT; ++i) {
        if (alive[i])
            continue;
        alive[i] = 1;
        xs[i] = x;
        ys[i] = y;
        value = roll() & 7;
        BITS(speed) = spread[value];
        dxs[i] = speed;
        value = roll() & 7;
        BITS(speed) = spread[value] - 3;
        dys[i] = speed;
        value = (roll() & 15) + 20;
        lives[i] = value;
        if (!--wanted)
            return;
    }
}

static void step_all(void) {
    u8 living = 0, life;
    for (i = 0; i < COUNT; ++i) {
        if (!alive[i])
            continue;
        ++living;
        life = lives[i] - 1;
        lives[i] = life;
        value = dxs[i];
        value += xs[i];
        xs[i] = value;
        if (!life || value < 8 || value >= 248) {
            alive[i] = 0;
            MIX(ys[i]);
            continue;
        }
        BITS(speed) = dys[i];
        if (speed < 6)
            ++speed;
        value = ys[i];
        value += (u8)speed;
        if (value >= GROUND) {
            value = GROUND - 1;
            speed = -(speed >> 1) - 2;
        }
        ys[i] = value;
        dys[i] = speed;
        if (!(life & 7)) {
            BITS(speed) = dxs[i];
            if (speed < 0)
                ++speed;
            speed >>= 1;
            dxs[i] = speed;
        }
    }
    MIX(living);
}

static void play(void) {
    u8 tick;
    for (tick = 0; tick < 16; ++tick) {
        if (!(tick & 3)) {
            x = roll();
            y = (roll() & 63) + 120;
            burst();
        }
        step_all();
    }
}
