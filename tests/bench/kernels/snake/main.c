/* Steers a snake to its food over a field of 32 by 24 cells, around its own body. */
#define PASSES 40
#include "../kernel.h"

enum { NORTH, EAST, SOUTH, WEST };
#define COLUMNS 32
#define ROWS 24
#define FOUR_ROWS(n) taken + n * 128, taken + n * 128 + 32, taken + n * 128 + 64, taken + n * 128 + 96

static u8 taken[ROWS * COLUMNS], body_x[64], body_y[64];
static u8 *const rows[ROWS] = {FOUR_ROWS(0), FOUR_ROWS(1), FOUR_ROWS(2),
                               FOUR_ROWS(3), FOUR_ROWS(4), FOUR_ROWS(5)};

ZERO_PAGE_FROM_HERE

static u8 head_x, head_y, food_x, food_y, front, size, x, y, towards;
static u8 *row;

#define ADVANCE(heading) (towards = heading, advance())

static u8 advance(void) {
    x = head_x;
    y = head_y;
    switch (towards) {
    case NORTH: --y; break;
    case EAST: ++x; break;
    case SOUTH: ++y; break;
    case WEST: --x; break;
    }
    if (x >= COLUMNS || y >= ROWS)
        return 0;
    row = rows[y];
    if (row[x])
        return 0;
    row[x] = 1;
    head_x = x;
    head_y = y;
    ++front;
    front &= 63;
    body_x[front] = x;
    body_y[front] = y;
    return 1;
}

static void place_food(void) {
    food_x = roll() & 31;
    food_y = roll() & 15;
    food_y += 4;
}

static void play(void) {
    u8 turn, tail;
    memset(taken, 0, sizeof taken);
    body_x[0] = head_x = 16;
    body_y[0] = head_y = 12;
    front = 0;
    size = 1;
    place_food();
    for (turn = 0; turn < 250; ++turn) {
        if (!((head_x < food_x && ADVANCE(EAST)) || (food_x < head_x && ADVANCE(WEST)) ||
              (head_y < food_y && ADVANCE(SOUTH)) || ADVANCE(NORTH) || ADVANCE(EAST) ||
              ADVANCE(SOUTH) || ADVANCE(WEST)))
            break;
        if (head_x == food_x && head_y == food_y && size < 60) {
            ++size;
            place_food();
        } else {
            tail = front;
            tail -= size;
            tail &= 63;
            x = body_x[tail];
            y = body_y[tail];
            row = rows[y];
            row[x] = 0;
        }
        x = head_x;
        x ^= head_y;
        MIX(x);
    }
    MIX(size);
}
