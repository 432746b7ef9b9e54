/* Drives six cars round a track of bends, and ranks them by how far they have come. */
#define PASSES 10
#include "../../kernels/kernel.h"

#define LAP_LENGTH 4096

static const u8 bends[16] = {0, 0, 1, 3, 2, 0, -2, -4, -1, 0, 0, 4, 4, -3, 0, 0};
static u16 distances[6];
static u8 speeds[6], lanes[6], tops[6], laps[6], order[6];

ZERO_PAGE_FROM_HERE

static u8 i, value, bend, limit, speed, lane, ahead, behind;
static u16 distance;

static void drive(void) {
    distance = distances[i];
    value = distance >> 8;
    value = bend = bends[value];
    if (value & 128)
        value = -value;
    value <<= 3;
    limit = tops[i];
    limit -= value;
    lane = lanes[i];
    if (lane < 32 || lane > 224)
        limit >>= 1;
    speed = speeds[i];
    if (speed < limit)
        speed += 2;
    else
        speed -= 3;
    speeds[i] = speed;
    if (speed > 32)
        lane -= bend;
    if (lane < 120)
        ++lane;
    else if (lane > 136)
        --lane;
    lanes[i] = lane;
    distance += speed;
    if (distance >= LAP_LENGTH) {
        distance -= LAP_LENGTH;
        value = laps[i];
        ++value;
        laps[i] = value;
    }
    distances[i] = distance;
}

static void rank(void) {
    for (i = 1; i < 6; ++i) {
        ahead = (order - 1)[i];
        behind = order[i];
        value = laps[behind];
        if (value < laps[ahead])
            continue;
        if (value == laps[ahead]) {
            distance = distances[behind];
            if (distances[ahead] >= distance)
                continue;
        }
        (order - 1)[i] = behind;
        order[i] = ahead;
        MIX(behind);
    }
}

static void play(void) {
    u8 frame;
    for (i = 0; i < 6; ++i) {
        distance = (u8)(i << 5);
        distances[i] = distance;
        speeds[i] = 0;
        value = (roll() & 127) + 64;
        lanes[i] = value;
        value = (roll() & 15) + 70;
        tops[i] = value;
        laps[i] = 0;
        order[i] = i;
    }
    for (frame = 0; frame < 200; ++frame) {
        for (i = 0; i < 6; ++i)
            drive();
        rank();
    }
    for (i = 0; i < 6; ++i) {
        value = order[i];
        MIX(lanes[value]);
    }
}
