/* Finds the distance to every cell of a random maze, breadth first, and walks back. */
#define PASSES 100
#include "../kernel.h"

#define WIDTH 16
#define HEIGHT 15
#define WALL 255
#define UNSEEN 254

static u8 distance[WIDTH * HEIGHT], queue[256];

ZERO_PAGE_FROM_HERE

static u8 head, tail, cell, steps;

static void make_maze(void) {
    u8 x, y;
    cell = 0;
    for (y = 0; y < HEIGHT; ++y) {
        for (x = 0; x < WIDTH; ++x) {
            if (x == 0 || y == 0 || x == WIDTH - 1 || y == HEIGHT - 1 || roll() < 56)
                distance[cell] = WALL;
            else
                distance[cell] = UNSEEN;
            ++cell;
        }
    }
}

#define VISIT(where)                                                                               \
    next = (where);                                                                                \
    if (distance[next] == UNSEEN) {                                                                \
        distance[next] = steps;                                                                    \
        queue[tail] = next;                                                                        \
        ++tail;                                                                                    \
    }

static void flood(void) {
    u8 next;
    head = tail = steps = 0;
    distance[7 * WIDTH + 8] = UNSEEN;
    VISIT(7 * WIDTH + 8)
    while (head != tail) {
        cell = queue[head];
        ++head;
        steps = distance[cell] + 1;
        VISIT(cell - 1)
        VISIT(cell + 1)
        VISIT(cell - WIDTH)
        VISIT(cell + WIDTH)
    }
}

static void walk_back(void) {
    while (distance[cell]) {
        steps = distance[cell] - 1;
        if ((distance - 1)[cell] == steps)
            --cell;
        else if ((distance + 1)[cell] == steps)
            ++cell;
        else if ((distance - WIDTH)[cell] == steps)
            cell -= WIDTH;
        else
            cell += WIDTH;
        MIX(cell);
    }
}

static void play(void) {
    make_maze();
    flood();
    MIX(tail);
    cell = (queue - 1)[tail];
    walk_back();
}
