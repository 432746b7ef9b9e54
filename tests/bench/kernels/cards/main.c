/* Shuffles a deck, deals ten hands of poker, and pays each by its rank. */
#define PASSES 100
#include "../kernel.h"

enum { NOTHING, PAIR, TWO_PAIRS, THREE, STRAIGHT, FLUSH, FULL_HOUSE, FOUR };

static const u16 prizes[8] = {0, 10, 25, 40, 150, 300, 450, 1250};
static u8 deck[52], counts[13];

ZERO_PAGE_FROM_HERE

static u8 i, j, first, kept;
static u16 purse;

static void shuffle(void) {
    u8 other;
    for (i = 0; i < 52; ++i)
        deck[i] = i;
    i = 51;
    do {
        j = roll() & 63;
        while (i < j)
            j >>= 1;
        kept = deck[i];
        other = deck[j];
        deck[i] = other;
        deck[j] = kept;
    } while (--i);
}

static u8 judge(void) {
    u8 pairs, most, run, one_suit, in_row, suit, end;
    for (i = 0; i < 13; ++i)
        counts[i] = 0;
    one_suit = 1;
    suit = deck[first] & 3;
    end = first + 5;
    for (i = first; i != end; ++i) {
        j = deck[i] >> 2;
        kept = counts[j];
        ++kept;
        counts[j] = kept;
        kept = deck[i] & 3;
        if (kept != suit)
            one_suit = 0;
    }
    pairs = most = run = in_row = 0;
    for (i = 0; i < 13; ++i) {
        kept = counts[i];
        if (!kept) {
            run = 0;
            continue;
        }
        ++run;
        if (run == 5)
            in_row = 1;
        if (kept == 2)
            ++pairs;
        if (most < kept)
            most = kept;
    }
    if (most == 4)
        return FOUR;
    if (most == 3 && pairs == 1)
        return FULL_HOUSE;
    if (one_suit)
        return FLUSH;
    if (in_row)
        return STRAIGHT;
    if (most == 3)
        return THREE;
    return pairs;
}

static void play(void) {
    u8 held;
    if (!pass)
        purse = 1000;
    shuffle();
    for (first = 0; first < 50; first += 5) {
        held = judge();
        purse -= 10;
        purse += prizes[held];
        MIX(held);
    }
    MIX((u8)purse + (u8)(purse >> 8));
}
