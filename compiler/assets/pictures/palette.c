// palette.c: the backdrop and sub-palettes of a picture in colours, or the reason that it has none.
#include "compiler/assets/pictures/picture.h"

static void count_colors(const Picture *p, uint64_t *counts) {
    const Layout *layout = p->layout;
    uint32_t *uses = layout ? ARENA_ARRAY(p->c->scratch, uint32_t, p->rows) : NULL;
    for (size_t i = 0; layout && i < (size_t)layout->columns * layout->rows; i++)
        if (layout->areas[i] != NO_AREA)
            uses[layout->areas[i]]++;
    // Counting into several tables in turn keeps a run of one colour from waiting on itself.
    uint32_t partial[4][COLOR_COUNT] = {0};
    for (uint32_t y = 0; y < p->image->height; y++) {
        const uint8_t *codes = p->codes + (size_t)y * p->stride;
        uint32_t weight = layout ? uses[y / p->side] : 1;
        for (uint32_t column = 0; column < p->stride / TILE_SIDE; column++, codes += TILE_SIDE) {
            if (codes_are_plain(codes))
                partial[column % 4][*codes] += weight * TILE_SIDE;
            else
                for (size_t x = 0; x < TILE_SIDE; x++)
                    partial[x % 4][codes[x]] += weight;
        }
    }
    for (int color = 0; color < COLOR_COUNT; color++)
        counts[color] =
            partial[0][color] + partial[1][color] + partial[2][color] + partial[3][color];
}

static uint8_t most_frequent(const uint64_t *counts, ColorSet among) {
    uint8_t best = (uint8_t)__builtin_ctzll(among);
    for (; among; among &= among - 1)
        best =
            counts[__builtin_ctzll(among)] > counts[best] ? (uint8_t)__builtin_ctzll(among) : best;
    return best;
}

static bool report_crowded_area(Picture *p, const bool *fails, ColorSet backdrop) {
    uint32_t area;
    const char *place = picture_place(p, fails, &area);
    Arena *scratch = p->c->scratch;
    const char *limit = p->purpose == FOR_SHEET ? "3 besides transparent"
                        : backdrop              ? text_format(scratch, "3 besides the backdrop, %s",
                                                              color_set_names(scratch, backdrop))
                                                : "3 besides the backdrop";
    const char *hint = "repaint it with fewer colours, or move shapes so that they share no area";
    return conversion_fail(p->c, E_ASSET_COLORS, picture_mark(p, fails, hint),
                           "%s has %u colours (%s), but an area can have only %s", place,
                           color_set_size(p->area_codes[area]),
                           color_set_names(scratch, p->area_codes[area]), limit);
}

static bool mark_crowded(const ColorSet *sets, size_t count, uint32_t most, bool *fails) {
    bool any = false;
    for (size_t i = 0; i < count; i++) {
        fails[i] = color_set_size(sets[i]) > most;
        any |= fails[i];
    }
    return any;
}

static void leave_out(const Picture *p, ColorSet backdrop, ColorSet *sets) {
    for (size_t i = 0; i < picture_area_count(p); i++)
        sets[i] = p->area_codes[i] & ~backdrop;
}

// Names the plainest fault: an area that fits no backdrop, one that does not fit the likeliest, or
// the first that needs a fifth sub-palette.
static bool report_colors(Picture *p, ColorSet backdrop, ColorSet *sets) {
    size_t count = picture_area_count(p);
    bool *fails = ARENA_ARRAY(p->c->scratch, bool, count);
    if (backdrop && mark_crowded(p->area_codes, count, SUB_PALETTE_COLORS, fails))
        return report_crowded_area(p, fails, 0);
    leave_out(p, backdrop, sets);
    if (mark_crowded(sets, count, OWN_COLORS, fails))
        return report_crowded_area(p, fails, backdrop);
    bins_blame(bins_empty(), sets, count, fails);
    uint32_t area;
    const char *place = picture_place(p, fails, &area);
    const char *hint = "repaint it with colours that already stand together in another area";
    return conversion_fail(p->c, E_ASSET_COLORS, picture_mark(p, fails, hint),
                           "%s, with the colours %s, needs a fifth sub-palette, and there are only "
                           "4 of 3 colours each",
                           place, color_set_names(p->c->scratch, sets[area]));
}

static bool try_backdrop(Picture *p, uint8_t backdrop, ColorSet *sets) {
    leave_out(p, COLOR_BIT(backdrop), sets);
    Bins bins = bins_empty();
    if (!bins_fill(&bins, sets, picture_area_count(p)))
        return false;
    for (int sub = 0; sub < SUB_PALETTES; sub++)
        p->palette.colors[sub][0] = backdrop == CODE_CLEAR ? COLOR_NONE : backdrop;
    bins_write(&bins, &p->palette);
    p->coloring = coloring_of_colors(&p->palette);
    return true;
}

bool picture_choose_palette(Picture *p) {
    ColorSet *sets = ARENA_ARRAY(p->c->scratch, ColorSet, picture_area_count(p));
    if (p->purpose == FOR_SHEET)
        return try_backdrop(p, CODE_CLEAR, sets) || report_colors(p, 0, sets);
    uint64_t counts[COLOR_COUNT];
    count_colors(p, counts);
    // An area of four colours must have the backdrop among them.
    ColorSet present = 0, possible = ~(ColorSet)0;
    for (size_t i = 0; i < picture_area_count(p); i++) {
        present |= p->area_codes[i];
        possible &= color_set_size(p->area_codes[i]) > OWN_COLORS ? p->area_codes[i] : possible;
    }
    possible &= present;
    for (ColorSet left = possible; left;) {
        uint8_t backdrop = most_frequent(counts, left);
        if (try_backdrop(p, backdrop, sets))
            return true;
        left &= ~COLOR_BIT(backdrop);
    }
    return report_colors(p, COLOR_BIT(most_frequent(counts, possible ? possible : present)), sets);
}
