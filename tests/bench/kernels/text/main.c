/* Wraps dialogue at word ends into boxes of random width, and centres each line. */
#define PASSES 100
#include "../kernel.h"

#define COLUMNS 32
#define ROWS 8

static const u8 gate[] = "The old gate is shut. Find the 3 keys that the wizard hid beneath the "
                         "lake, and come back by night.";
static const u8 shop[] =
    "Welcome to my shop! A potion costs 25 coins, and a map of the caves costs 120.";
static const u8 tower[] =
    "It is said that no one who climbed the north tower has ever been seen again.";
static u8 box[ROWS * COLUMNS];

ZERO_PAGE_FROM_HERE

static const u8 *text;
static u8 length;

static void show(void) {
    u8 width, start, count, row, at, from, letter;
    width = (roll() & 15) + 14;
    at = 0;
    do {
        box[at] = 63;
    } while (++at);
    start = row = 0;
    while (start < length && row < ROWS) {
        count = length - start;
        if (count > width) {
            from = start + width;
            while (text[from] != ' ')
                --from;
            count = from - start;
        }
        at = (u8)(COLUMNS - count) >> 1;
        at += (u8)(row << 5);
        do {
            letter = text[start];
            if (letter >= 'a' && letter <= 'z')
                letter -= 'a' - 10;
            else if (letter >= 'A' && letter <= 'Z')
                letter -= 'A' - 10;
            else if (letter >= '0' && letter <= '9')
                letter -= '0';
            else if (letter == '.')
                letter = 36;
            else if (letter == ',')
                letter = 37;
            else if (letter == '!')
                letter = 38;
            else
                letter = 63;
            box[at] = letter;
            ++at;
            ++start;
        } while (--count);
        ++start;
        ++row;
    }
    MIX(row);
    row = 0;
    do {
        at = (roll() & 31) + row;
        MIX(box[at]);
    } while (row += COLUMNS);
}

#define SHOW(string) (text = (string), length = sizeof(string) - 1, show())

static void play(void) {
    SHOW(gate);
    SHOW(shop);
    SHOW(tower);
}
