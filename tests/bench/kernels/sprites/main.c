/* Assembles 12 actors from tables of parts into OAM, with a camera, flips and clipping. */
#define PASSES 36
#include "../kernel.h"

static const u8 dxs[13] = {-8, 0, -8, 0, -12, -4, 4, -12, -4, 4, -4, -8, 0};
static const u8 dys[13] = {-16, -16, -8, -8, -16, -16, -16, -8, -8, -8, -4, 0, 0};
static const u8 tiles[13] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13};
static const u8 palettes[13] = {0, 0, 1, 1, 2, 2, 2, 3, 3, 3, 1, 0, 0};
static const u8 firsts[4] = {0, 4, 10, 11}, counts[4] = {4, 6, 1, 2};
static u16 xs[12];
static u8 ys[12], shapes[12], flips[12], oam[256];

ZERO_PAGE_FROM_HERE

static u16 camera;
static u8 used, who, value;

static void draw(void) {
    u8 i, count, attributes, y;
    s16 left, x;
    s8 offset;
    left = xs[who] - camera;
    y = ys[who];
    value = shapes[who];
    i = firsts[value];
    count = counts[value];
    do {
        attributes = palettes[i];
        BITS(offset) = dxs[i];
        if (flips[who]) {
            x = left - 8;
            x -= offset;
            attributes |= 0x40;
        } else {
            x = left + offset;
        }
        if (!(u8)((u16)x >> 8)) {
            value = dys[i];
            value += y;
            oam[used] = value;
            value = tiles[i];
            (oam + 1)[used] = value;
            (oam + 2)[used] = attributes;
            (oam + 3)[used] = (u8)x;
            used += 4;
        }
        ++i;
    } while (--count);
}

static void play(void) {
    u8 frame, at;
    for (who = 0; who < 12; ++who) {
        value = roll();
        xs[who] = camera + value + (u8)(who << 3);
        value = (roll() & 127) + 40;
        ys[who] = value;
        value = roll() & 3;
        shapes[who] = value;
        value = roll() < 128;
        flips[who] = value;
    }
    for (frame = 0; frame < 16; ++frame) {
        camera += 3;
        used = 0;
        for (who = 0; who < 12; ++who)
            draw();
        at = used;
        do {
            oam[at] = 0xFF;
        } while (at += 4);
        MIX(used);
        at = roll() & 127;
        MIX(oam[at]);
    }
}
