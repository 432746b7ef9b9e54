// colors.c: matching, and the search.
//
// Four sub-palettes have only 28 subsets with a colour in them, so more different sets than that
// fail at once. The rest are tried in each bin in turn, largest first. A step that branches adds a
// colour, and there is room for 12, so the search is short although it is complete.
#include "compiler/assets/pictures/colors.h"

#include "compiler/base/console_colors.h"

#include <string.h>

enum { MOST_SETS = SUB_PALETTES * 7, MOST_REFUSALS_TRIED = 256 };

// clang-format off
const uint32_t console_colors[COLOR_COUNT] = {
    0x666666, 0x002A88, 0x1412A7, 0x3B00A4, 0x5C007E, 0x6E0040, 0x6C0600, 0x561D00,
    0x333500, 0x0B4800, 0x005200, 0x004F08, 0x00404D, 0x000000, 0x000000, 0x000000,
    0xADADAD, 0x155FD9, 0x4240FF, 0x7527FE, 0xA01ACC, 0xB71E7B, 0xB53120, 0x994E00,
    0x6B6D00, 0x388700, 0x0C9300, 0x008F32, 0x007C8D, 0x000000, 0x000000, 0x000000,
    0xFFFEFF, 0x64B0FF, 0x9290FF, 0xC676FF, 0xF36AFF, 0xFE6ECC, 0xFE8170, 0xEA9E22,
    0xBCBE00, 0x88D800, 0x5CE430, 0x45E082, 0x48CDDE, 0x4F4F4F, 0x000000, 0x000000,
    0xFFFEFF, 0xC0DFFF, 0xD3D2FF, 0xE8C8FF, 0xFBC2FF, 0xFEC4EA, 0xFECCC5, 0xF7D8A5,
    0xE4E594, 0xCFEF96, 0xBDF4AB, 0xB3F3CC, 0xB5EBF2, 0xB8B8B8, 0x000000, 0x000000,
};
// clang-format on

static Rgba rgba_of(uint32_t color) {
    uint32_t value = console_colors[color];
    return (Rgba){(uint8_t)(value >> 16), (uint8_t)(value >> 8), (uint8_t)value, 0xFF};
}

static int distance(Rgba a, Rgba b) {
    int red = a.red - b.red, green = a.green - b.green, blue = a.blue - b.blue;
    return red * red + green * green + blue * blue;
}

uint8_t color_match(Rgba color) {
    static const ColorSet greys = COLOR_BIT(COLOR_BLACK) | COLOR_BIT(0x2D) | COLOR_BIT(0x00) |
                                  COLOR_BIT(0x10) | COLOR_BIT(0x3D) | COLOR_BIT(COLOR_WHITE);
    uint32_t best = 0;
    int least = INT32_MAX;
    for (ColorSet left = color_is_grey(color) ? greys : ~(ColorSet)0; left; left &= left - 1) {
        uint32_t candidate = (uint32_t)__builtin_ctzll(left);
        int found = distance(color, rgba_of(candidate));
        best = found < least ? candidate : best;
        least = found < least ? found : least;
    }
    if (console_colors[best] == console_colors[COLOR_BLACK])
        return COLOR_BLACK;
    return console_colors[best] == console_colors[COLOR_WHITE] ? COLOR_WHITE : (uint8_t)best;
}

const char *color_set_names(Arena *arena, ColorSet set) {
    Text names = {.arena = arena};
    for (; set; set &= set - 1)
        text_printf(&names, "%s$%02X", names.size ? " " : "", __builtin_ctzll(set));
    return text_string(&names);
}

Bins bins_empty(void) {
    return (Bins){.room = {OWN_COLORS, OWN_COLORS, OWN_COLORS, OWN_COLORS}};
}

Bins bins_of(const Palette *palette) {
    Bins bins = {0};
    for (int bin = 0; bin < SUB_PALETTES; bin++) {
        for (int entry = 1; entry < SUB_PALETTE_COLORS; entry++) {
            uint8_t color = palette->colors[bin][entry];
            bins.room[bin] += color == COLOR_NONE;
            bins.held[bin] |= color == COLOR_NONE ? 0 : COLOR_BIT(color);
        }
    }
    return bins;
}

static bool bins_hold(const Bins *bins, ColorSet set) {
    for (int bin = 0; bin < SUB_PALETTES; bin++)
        if (!(set & ~bins->held[bin]))
            return true;
    return false;
}

// `sets` ends with 0. Empty bins are alike, so only the first is tried.
static bool place(Bins *bins, const ColorSet *sets, uint32_t may_begin) {
    while (*sets && bins_hold(bins, *sets))
        sets++;
    if (!*sets)
        return true;
    bool tried_empty = !may_begin;
    for (int bin = 0; bin < SUB_PALETTES; bin++) {
        bool is_empty = !bins->held[bin];
        uint32_t added = color_set_size(*sets & ~bins->held[bin]);
        if (added > bins->room[bin] || (is_empty && tried_empty))
            continue;
        tried_empty |= is_empty;
        Bins trial = *bins;
        trial.held[bin] |= *sets;
        trial.room[bin] -= (uint8_t)added;
        if (place(&trial, sets + 1, may_begin - is_empty)) {
            *bins = trial;
            return true;
        }
    }
    return false;
}

static bool is_among(ColorSet set, const ColorSet *sets, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (sets[i] == set)
            return true;
    return false;
}

bool bins_fill(Bins *bins, const ColorSet *sets, size_t count) {
    ColorSet different[MOST_SETS + 1] = {0}, all = 0;
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        if (!sets[i] || is_among(sets[i], different, found))
            continue;
        if (found == MOST_SETS)
            return false;
        size_t at = found++;
        for (; at && color_set_size(different[at - 1]) < color_set_size(sets[i]); at--)
            different[at] = different[at - 1];
        different[at] = sets[i];
        all |= sets[i];
    }
    if (color_set_size(all) > SUB_PALETTES * OWN_COLORS)
        return false;
    for (uint32_t may_begin = 0; may_begin <= SUB_PALETTES; may_begin++)
        if (place(bins, different, may_begin))
            return true;
    return false;
}

void bins_blame(Bins bins, const ColorSet *sets, size_t count, bool *fails) {
    ColorSet accepted[MOST_SETS + 1], refused[MOST_REFUSALS_TRIED];
    size_t accepted_count = 0, refused_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!sets[i] || is_among(sets[i], accepted, accepted_count))
            continue;
        fails[i] = true;
        if (refused_count == MOST_REFUSALS_TRIED || is_among(sets[i], refused, refused_count))
            continue;
        Bins trial = bins;
        accepted[accepted_count] = sets[i];
        fails[i] = !bins_fill(&trial, accepted, accepted_count + 1);
        if (fails[i])
            refused[refused_count++] = sets[i];
        else
            accepted_count++;
    }
}

static uint8_t darkest(ColorSet set) {
    uint8_t best = 0;
    for (int least = INT32_MAX; set; set &= set - 1) {
        uint8_t color = (uint8_t)__builtin_ctzll(set);
        Rgba rgba = rgba_of(color);
        int luma = 299 * rgba.red + 587 * rgba.green + 114 * rgba.blue;
        best = luma < least ? color : best;
        least = luma < least ? luma : least;
    }
    return best;
}

void bins_write(const Bins *bins, Palette *palette) {
    Bins present = bins_of(palette);
    for (int bin = 0; bin < SUB_PALETTES; bin++) {
        ColorSet lacking = bins->held[bin] & ~present.held[bin];
        for (int entry = 1; entry < SUB_PALETTE_COLORS && lacking; entry++) {
            uint8_t *color = &palette->colors[bin][entry];
            if (*color != COLOR_NONE)
                continue;
            *color = darkest(lacking);
            lacking &= ~COLOR_BIT(*color);
        }
    }
}
