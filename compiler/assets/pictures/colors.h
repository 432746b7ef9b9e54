// colors.h: the console's 64 colours, and the exact search for sub-palettes.
#pragma once
#include "compiler/assets/pictures/image.h"

enum { COLOR_COUNT = 64, OWN_COLORS = SUB_PALETTE_COLORS - 1 };

typedef uint64_t ColorSet; // a bit for each colour

#define COLOR_BIT(color) ((ColorSet)1 << (color))

static inline uint32_t color_set_size(ColorSet set) {
    return (uint32_t)__builtin_popcountll(set);
}

static inline bool color_is_grey(Rgba color) {
    int low = color.red < color.green ? color.red : color.green;
    int high = color.red + color.green - low;
    return high - low <= 8 && high - color.blue <= 8 && color.blue - low <= 8;
}

// The nearest colour, whatever the alpha.
uint8_t color_match(Rgba color);

// As in "$0F $16 $30".
const char *color_set_names(Arena *arena, ColorSet set);

// Sub-palettes being filled.
typedef struct {
    ColorSet held[SUB_PALETTES];
    uint8_t room[SUB_PALETTES]; // for further colours
} Bins;

Bins bins_empty(void);
// The room that the entries of `palette` leave, which are COLOR_NONE where they are free.
Bins bins_of(const Palette *palette);

// Adds colours so that each of the `sets` lies within one bin, and the fewest empty bins are begun.
// If that cannot be done, it changes nothing.
bool bins_fill(Bins *bins, const ColorSet *sets, size_t count);

// Sets `fails[i]` for each set that cannot join those before it.
void bins_blame(Bins bins, const ColorSet *sets, size_t count, bool *fails);

// Puts the colours that `palette` lacks into its free entries, dark to light.
void bins_write(const Bins *bins, Palette *palette);
