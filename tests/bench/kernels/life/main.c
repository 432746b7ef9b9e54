/* Runs Conway's game of life on a 16x16 board with a dead border. */
#define PASSES 20
#include "../kernel.h"

#define SIZE 16

static u8 cells[SIZE * SIZE], next[SIZE * SIZE];

ZERO_PAGE_FROM_HERE

static u8 x, y, at;

static void generation(void) {
    u8 around, living = 0;
    at = SIZE + 1;
    for (y = SIZE - 2; y; --y) {
        for (x = SIZE - 2; x; --x) {
            around = (cells - SIZE - 1)[at];
            around += (cells - SIZE)[at];
            around += (cells - SIZE + 1)[at];
            around += (cells - 1)[at];
            around += (cells + 1)[at];
            around += (cells + SIZE - 1)[at];
            around += (cells + SIZE)[at];
            around += (cells + SIZE + 1)[at];
            if (around == 3 || (around == 2 && cells[at] == 1)) {
                next[at] = 1;
                ++living;
            } else {
                next[at] = 0;
            }
            ++at;
        }
        at += 2;
    }
    memcpy(cells, next, sizeof cells);
    MIX(living);
}

static void play(void) {
    u8 age;
    at = SIZE + 1;
    for (y = SIZE - 2; y; --y) {
        for (x = SIZE - 2; x; --x) {
            if (roll() < 96)
                cells[at] = 1;
            else
                cells[at] = 0;
            ++at;
        }
        at += 2;
    }
    for (age = 0; age < 8; ++age)
        generation();
}
