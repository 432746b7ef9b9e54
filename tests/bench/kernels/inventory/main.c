/* Picks up, stacks, sells and weighs items in a bag of 20 slots. */
#define PASSES 120
#include "../kernel.h"

#define SLOTS 20

static const u8 stacks[8] = {0, 9, 5, 30, 8, 3, 1, 12};
static const u8 weights[8] = {0, 1, 3, 1, 6, 2, 40, 2};
static const u16 prices[8] = {0, 8, 50, 2, 35, 120, 700, 1500};
static u8 items[SLOTS], counts[SLOTS];

ZERO_PAGE_FROM_HERE

static u16 gold;
static u8 item, count, i;

static void add(void) {
    u8 taken;
    for (i = 0; i < SLOTS; ++i) {
        if (!items[i]) {
            items[i] = item;
            counts[i] = 0;
        }
        if (items[i] == item) {
            taken = stacks[item];
            taken -= counts[i];
            if (count < taken)
                taken = count;
            count -= taken;
            taken += counts[i];
            counts[i] = taken;
            if (!count)
                break;
        }
    }
}

static u8 sell(void) {
    u8 moved;
    for (i = 0; i < SLOTS; ++i) {
        if (items[i] != item)
            continue;
        gold += prices[item] * counts[i];
        for (; i < SLOTS - 1; ++i) {
            moved = (items + 1)[i];
            items[i] = moved;
            moved = (counts + 1)[i];
            counts[i] = moved;
        }
        items[SLOTS - 1] = counts[SLOTS - 1] = 0;
        return 1;
    }
    return 0;
}

static u16 load(void) {
    u16 total = 0;
    for (i = 0; i < SLOTS; ++i) {
        item = items[i];
        total += umul8x8r16(weights[item], counts[i]);
    }
    return total;
}

static void play(void) {
    u8 turn;
    for (turn = 0; turn < 24; ++turn) {
        item = roll() & 7;
        if (!item) {
            count = (u8)load();
            MIX(count);
        } else if (roll() < 110) {
            count = (roll() & 3) + 1;
            add();
            MIX(count);
        } else if (sell()) {
            MIX((u8)gold + (u8)(gold >> 8));
        }
    }
}
