/* Plays a random score on four channels, with envelopes, slides and vibrato. */
#define PASSES 20
#include "../kernel.h"

static const u16 periods[12] = {1709, 1613, 1523, 1437, 1356, 1280,
                                1208, 1140, 1076, 1016, 959,  905};
static const u8 envelope[8] = {15, 13, 11, 10, 8, 6, 5, 4};
static const u8 vibrato[8] = {0, 2, 3, 2, 0, -2, -3, -2};
static u8 score[256], registers[16];
static u8 ats[4], waits[4], phases[4], volumes[4], lows[4], highs[4];
static u8 slides[4];

ZERO_PAGE_FROM_HERE

static u8 n, value;
static u16 period;

static void read_events(void) {
    u8 event, at = ats[n];
    for (;;) {
        event = score[at];
        ++at;
        if (event < 128)
            break;
        if (event < 192) {
            value = (event & 7) - 4;
            slides[n] = value;
        } else {
            value = event & 15;
            volumes[n] = value;
        }
    }
    ats[n] = at;
    value = event % 12;
    period = periods[value] >> (u8)((event >> 4) & 3);
    phases[n] = 0;
    value = (event & 3) + 2;
    waits[n] = value;
}

static void tick(void) {
    u8 phase, at;
    s8 offset;
    if (!waits[n])
        read_events();
    else
        ((u8 *)&period)[0] = lows[n], ((u8 *)&period)[1] = highs[n];
    --waits[n];
    BITS(offset) = slides[n];
    period += offset;
    lows[n] = (u8)period;
    value = period >> 8;
    highs[n] = value;
    phase = phases[n];
    value = phase & 7;
    BITS(offset) = vibrato[value];
    period += offset;
    ++phases[n];
    if (phase >= 8)
        phase = 7;
    value = (u8)umul8x8r16(envelope[phase], volumes[n]) >> 4 | 0x30;
    at = n << 2;
    registers[at] = value;
    (registers + 2)[at] = (u8)period;
    value = (u8)(period >> 8) & 7;
    (registers + 3)[at] = value;
}

static void play(void) {
    u8 frame;
    n = 0;
    do {
        value = roll();
        score[n] = value;
    } while (++n);
    for (n = 0; n < 4; ++n)
        ats[n] = n << 6;
    for (frame = 0; frame < 128; ++frame) {
        for (n = 0; n < 4; ++n)
            tick();
        value = frame & 15;
        MIX(registers[value]);
    }
}
