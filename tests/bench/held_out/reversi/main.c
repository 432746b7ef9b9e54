/* Plays reversi against itself, each time taking the move that is worth the most. */
#define PASSES 4
#include "../../kernels/kernel.h"

enum { EMPTY, BLACK, WHITE, BORDER };

static const u8 steps[8] = {-11, -10, -9, -1, 1, 9, 10, 11};
static u8 board[100];

ZERO_PAGE_FROM_HERE

static u8 mover, other, from, at, way, step, count, gain;

static void count_captures(void) {
    step = steps[way];
    count = 0;
    at = from;
    at += step;
    while (board[at] == other) {
        ++count;
        at += step;
    }
    if (board[at] != mover)
        count = 0;
}

static u8 best_move(void) {
    u8 best, most;
    best = most = 0;
    for (from = 11; from < 89; ++from) {
        if (board[from])
            continue;
        gain = 0;
        for (way = 0; way < 8; ++way) {
            count_captures();
            gain += count;
        }
        if (gain) {
            gain += roll() & 3;
            if (most < gain) {
                most = gain;
                best = from;
            }
        }
    }
    return best;
}

static void place(void) {
    for (way = 0; way < 8; ++way) {
        count_captures();
        for (at = from; count; --count) {
            at += step;
            board[at] = mover;
        }
    }
    board[from] = mover;
}

static void play(void) {
    u8 turn;
    memset(board, BORDER, sizeof board);
    for (at = 11; at < 89; at += 2)
        for (count = 8; count; --count, ++at)
            board[at] = EMPTY;
    board[44] = board[55] = other = WHITE;
    board[45] = board[54] = mover = BLACK;
    for (turn = 0; turn < 60; ++turn) {
        from = best_move();
        if (from)
            place();
        MIX(from);
        at = mover;
        mover = other;
        other = at;
    }
}
