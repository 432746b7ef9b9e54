/* Clears runs of three equal gems from an 8x8 board, lets the rest fall, and refills. */
#define PASSES 60
#include "../kernel.h"

static u8 gems[64], matched[64];

ZERO_PAGE_FROM_HERE

static u16 points;
static u8 at, gem, worth;

static u8 find_runs(void) {
    u8 found = 0, column;
    for (at = 0; at < 64; at += 2) {
        for (column = 6; column; --column) {
            gem = gems[at];
            if ((gems + 1)[at] == gem && (gems + 2)[at] == gem) {
                matched[at] = 1;
                (matched + 1)[at] = 1;
                (matched + 2)[at] = 1;
                found = 1;
            }
            ++at;
        }
    }
    for (at = 0; at < 48; ++at) {
        gem = gems[at];
        if ((gems + 8)[at] == gem && (gems + 16)[at] == gem) {
            matched[at] = 1;
            (matched + 8)[at] = 1;
            (matched + 16)[at] = 1;
            found = 1;
        }
    }
    return found;
}

static void fall(void) {
    u8 x, free;
    for (x = 56; x < 64; ++x) {
        free = x;
        for (at = x; at < 64; at -= 8) {
            if (matched[at]) {
                matched[at] = 0;
                points += worth;
            } else {
                gem = gems[at];
                gems[free] = gem;
                free -= 8;
            }
        }
        for (; free < 64; free -= 8) {
            gem = roll() >> 6;
            gems[free] = gem;
        }
    }
}

static void play(void) {
    u8 chain = 0;
    for (at = 0; at < 64; ++at) {
        gem = roll() >> 6;
        gems[at] = gem;
    }
    worth = 0;
    while (chain < 12 && find_runs()) {
        ++chain;
        worth += 10;
        fall();
    }
    MIX(chain);
    MIX((u8)points + (u8)(points >> 8));
}
