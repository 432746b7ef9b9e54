/* Drops pieces into a well of 10 by 20 cells, and clears the rows that fill. */
#define PASSES 30
#include "../kernel.h"

#define WIDTH 10
#define DEPTH 20

static const u8 part_x[16] = {0, 1, 2, 3, 0, 1, 0, 1, 0, 0, 1, 2, 0, 0, 0, 0};
static const u8 part_y[16] = {0, 0, 0, 0, 0, 0, 1, 1, 0, 1, 1, 1, 0, 1, 2, 3};
static const u8 widths[4] = {4, 2, 3, 1};
static const u8 rows[DEPTH] = {0,   10,  20,  30,  40,  50,  60,  70,  80,  90,
                               100, 110, 120, 130, 140, 150, 160, 170, 180, 190};
static u8 well[WIDTH * DEPTH];

ZERO_PAGE_FROM_HERE

static u8 cleared, first, end, x, y, at, i;

static u8 fits(void) {
    for (i = first; i != end; ++i) {
        at = part_y[i];
        at += y;
        if (at >= DEPTH)
            return 0;
        at = rows[at];
        at += x;
        at += part_x[i];
        if (well[at])
            return 0;
    }
    return 1;
}

static void land(void) {
    y = 1;
    while (fits())
        ++y;
    --y;
}

static void clear_rows(void) {
    u8 filled, moved;
    at = 0;
    for (y = 0; y < DEPTH; ++y) {
        filled = 0;
        x = WIDTH;
        do {
            if (well[at])
                ++filled;
            ++at;
        } while (--x);
        if (filled >= WIDTH - 1) {
            for (i = rows[y]; i;) {
                --i;
                moved = well[i];
                (well + WIDTH)[i] = moved;
            }
            for (i = 0; i < WIDTH; ++i)
                well[i] = 0;
            ++cleared;
        }
    }
}

static void play(void) {
    u8 turn, shape, most, column, other, row;
    memset(well, 0, sizeof well);
    for (turn = 0; turn < 24; ++turn) {
        shape = roll();
        shape >>= 6;
        first = shape << 2;
        end = first + 4;
        most = WIDTH;
        most -= widths[shape];
        column = roll() & 15;
        if (column >= most)
            column = most;
        other = roll() & 7;
        if (other >= most)
            other = most;
        x = column;
        land();
        row = y;
        x = other;
        land();
        if (row < y) {
            column = other;
            row = y;
        }
        ++shape;
        for (i = first; i != end; ++i) {
            at = part_y[i];
            at += row;
            at = rows[at];
            at += column;
            at += part_x[i];
            well[at] = shape;
        }
        clear_rows();
        MIX(row);
    }
    MIX(cleared);
}
