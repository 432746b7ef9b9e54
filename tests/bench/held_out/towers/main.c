/* Marches creeps along waypoints, past towers that shoot the nearest one in range. */
#define PASSES 8
#include "../../kernels/kernel.h"

#define NOBODY 255

static const u8 route_x[7] = {8, 60, 60, 20, 20, 100, 100};
static const u8 route_y[7] = {20, 20, 70, 70, 110, 110, 40};
static u8 xs[12], ys[12], goals[12], healths[12], gun_xs[6], gun_ys[6], ranges[6], reloads[6];

ZERO_PAGE_FROM_HERE

static u8 i, gun, value, aim, x, y, distance, least, leaks;
static u16 gold;

static void spawn(void) {
    for (i = 0; i < 12; ++i) {
        if (!healths[i]) {
            xs[i] = 8;
            ys[i] = 20;
            goals[i] = 1;
            value = (roll() & 31) + 20;
            healths[i] = value;
            return;
        }
    }
}

static void march(void) {
    value = goals[i];
    x = xs[i];
    aim = route_x[value];
    if (x != aim) {
        if (x < aim)
            x += 2;
        else
            x -= 2;
        xs[i] = x;
        return;
    }
    y = ys[i];
    aim = route_y[value];
    if (y != aim) {
        if (y < aim)
            y += 2;
        else
            y -= 2;
        ys[i] = y;
    } else if (value < 6) {
        ++value;
        goals[i] = value;
    } else {
        healths[i] = 0;
        ++leaks;
    }
}

static void shoot(void) {
    aim = NOBODY;
    least = ranges[gun];
    x = gun_xs[gun];
    y = gun_ys[gun];
    for (i = 0; i < 12; ++i) {
        if (!healths[i])
            continue;
        value = xs[i];
        if (value < x)
            distance = x - value;
        else
            distance = value - x;
        value = ys[i];
        if (value < y)
            value = y - value;
        else
            value -= y;
        distance += value;
        if (distance < least) {
            least = distance;
            aim = i;
        }
    }
    if (aim == NOBODY)
        return;
    reloads[gun] = 6;
    value = healths[aim];
    if (value > 3) {
        value -= 3;
        healths[aim] = value;
    } else {
        healths[aim] = 0;
        gold += 25;
    }
}

static void play(void) {
    u8 frame;
    for (gun = 0; gun < 6; ++gun) {
        value = roll() & 127;
        gun_xs[gun] = value;
        value = roll() & 127;
        gun_ys[gun] = value;
        value = (roll() & 15) + 30;
        ranges[gun] = value;
    }
    for (frame = 0; frame < 200; ++frame) {
        if (!(frame & 7))
            spawn();
        for (i = 0; i < 12; ++i)
            if (healths[i])
                march();
        for (gun = 0; gun < 6; ++gun) {
            value = reloads[gun];
            if (value) {
                --value;
                reloads[gun] = value;
            } else {
                shoot();
            }
        }
    }
    MIX(gold);
    MIX(gold >> 8);
    MIX(leaks);
}
