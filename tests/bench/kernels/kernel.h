/* What the kernels' C twins share. They are written for cc65, with -Oirs -Cl, as its manual
 * advises: a column per field, byte indexes, scalars in zero page, and few parameters. Even arrays
 * of signed bytes are unsigned, since cc65 reads a signed element through a subroutine. */
#include <cc65.h>
#include <string.h>

typedef unsigned char u8;
typedef signed char s8;
typedef unsigned short u16;
typedef short s16;

#define ZERO_PAGE_FROM_HERE _Pragma("bss-name(\"ZEROPAGE\")")
#define ORDINARY_RAM_FROM_HERE _Pragma("bss-name(\"BSS\")")

ZERO_PAGE_FROM_HERE
static u8 seed_a, seed_b, seed_c, sum_a, sum_b, pass;
ORDINARY_RAM_FROM_HERE

#define BITS(variable) (*(u8 *)&(variable))
#define MIX(sample) (sum_a += (u8)(sample), sum_b += sum_a)

static u8 roll(void) {
    ++seed_c;
    seed_a += seed_b;
    seed_b += seed_a;
    if (seed_a < 128)
        seed_b += seed_c;
    return seed_b;
}

static void play(void);

/* start.s calls this, and publishes the result. */
u16 kernel(void) {
    seed_a = 1;
    seed_b = 42;
    for (pass = 0; pass < PASSES; ++pass)
        play();
    return sum_b << 8 | sum_a;
}
