/* Interprets event scripts for six actors, with a stack, story flags and jumps. */
#define PASSES 40
#include "../kernel.h"

enum { PUSH, ADD, DROP, TWIN, CHANCE, RAISE, LOWER, UNLESS, JUMP, WALK, SAY, REST };

static const u8 code[] = {4, 3,  5, 0, 3, 1, 3, 7, 14, 0,  2, 9, 8,  17, 0, 254, 9, 3,
                          10, 4, 6, 0, 9, 1, 7, 28, 11, 2, 11, 1, 4, 2,  8, 0};
static const u8 bits[8] = {1, 2, 4, 8, 16, 32, 64, 128};
static u8 ats[6], sleeps[6], xs[6], flags[8], stack[16];

ZERO_PAGE_FROM_HERE

static u8 who, at, depth, value, mask;

#define FETCH() (value = code[at], ++at)
#define PUT() (stack[depth] = value, ++depth)
#define TAKE() (--depth, value = stack[depth])
#define TAKE_FLAG() (TAKE(), mask = value & 7, mask = bits[mask], value &= 63, value >>= 3)

static void run(void) {
    depth = 0;
    at = ats[who];
    while (!sleeps[who]) {
        FETCH();
        switch (value) {
        case PUSH:
            FETCH();
            PUT();
            break;
        case ADD:
            TAKE();
            --depth;
            value += stack[depth];
            PUT();
            break;
        case DROP: --depth; break;
        case TWIN:
            value = (stack - 1)[depth];
            PUT();
            break;
        case CHANCE:
            value = roll() & 63;
            PUT();
            break;
        case RAISE:
            TAKE_FLAG();
            mask |= flags[value];
            flags[value] = mask;
            break;
        case LOWER:
            TAKE_FLAG();
            mask ^= 255;
            mask &= flags[value];
            flags[value] = mask;
            break;
        case UNLESS:
            TAKE_FLAG();
            mask &= flags[value];
            FETCH();
            if (!mask)
                at = value;
            break;
        case JUMP: at = code[at]; break;
        case WALK:
            TAKE();
            value += xs[who];
            xs[who] = value;
            break;
        case SAY:
            TAKE();
            MIX(value);
            break;
        case REST:
            FETCH();
            sleeps[who] = value;
            break;
        }
    }
    ats[who] = at;
}

static void play(void) {
    u8 frame;
    for (frame = 0; frame < 60; ++frame) {
        for (who = 0; who < 6; ++who) {
            run();
            value = sleeps[who];
            --value;
            sleeps[who] = value;
        }
    }
    for (who = 0; who < 6; ++who)
        MIX(xs[who]);
}
