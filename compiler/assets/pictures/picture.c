// picture.c: the three rules that give pixels their values.
#include "compiler/assets/pictures/picture.h"

#include <string.h>

enum { INDEX_COUNT = SUB_PALETTES * SUB_PALETTE_COLORS, MEMO_SLOTS = 1024 };

static const ColorSet backdrop_indexes = 0x1111;

void palette_clear(Palette *palette) {
    memset(palette, COLOR_NONE, sizeof *palette);
}

void palette_set_shades(Palette *palette) {
    static const uint8_t shades[SUB_PALETTE_COLORS] = {COLOR_BLACK, 0x00, 0x10, COLOR_WHITE};
    for (int sub = 0; sub < SUB_PALETTES; sub++)
        memcpy(palette->colors[sub], shades, sizeof shades);
}

Coloring coloring_of_indexes(void) {
    Coloring coloring = {0};
    for (int sub = 0; sub < SUB_PALETTES; sub++) {
        coloring.holds[sub] = backdrop_indexes | (ColorSet)0xF << sub * SUB_PALETTE_COLORS;
        for (int index = 0; index < INDEX_COUNT; index++)
            coloring.values[sub][index] = (uint8_t)(index % SUB_PALETTE_COLORS);
    }
    return coloring;
}

Coloring coloring_of_colors(const Palette *palette) {
    Coloring coloring = {0};
    for (int sub = 0; sub < SUB_PALETTES; sub++) {
        for (int value = SUB_PALETTE_COLORS; value--;) {
            uint8_t color = palette->colors[sub][value];
            if (color == COLOR_NONE)
                continue;
            coloring.holds[sub] |= COLOR_BIT(color);
            coloring.values[sub][color] = (uint8_t)value;
        }
    }
    return coloring;
}

uint8_t coloring_choose(const Coloring *coloring, ColorSet codes) {
    uint8_t sub = 0;
    while (sub < SUB_PALETTES && codes & ~coloring->holds[sub])
        sub++;
    return sub;
}

static ColorSet codes_in_row(const uint8_t *codes) {
    ColorSet found = COLOR_BIT(codes[0]);
    if (!codes_are_plain(codes))
        for (size_t x = 1; x < TILE_SIDE; x++)
            found |= COLOR_BIT(codes[x]);
    return found;
}

static void gather_area_codes(Picture *p) {
    for (size_t area = 0; area < picture_area_count(p); area++) {
        const uint8_t *codes = picture_area(p, area);
        size_t side = p->side, stride = p->stride;
        ColorSet found = 0;
        for (size_t y = 0; y < side; y++, codes += stride)
            found |= codes_in_row(codes) | (side > TILE_SIDE ? codes_in_row(codes + TILE_SIDE) : 0);
        p->area_codes[area] = found & ~COLOR_BIT(CODE_CLEAR);
    }
}

static uint8_t color_code(const Picture *p, Rgba color) {
    if (rgba_is_opaque(color))
        return color_match(color);
    return p->purpose == FOR_SHEET || p->purpose == FOR_LEVEL ? CODE_CLEAR : COLOR_BLACK;
}

static uint8_t shade_code(const Picture *p, Rgba color) {
    (void)p;
    return rgba_is_opaque(color) ? color.red / 64 : CODE_CLEAR;
}

static void translate_indexes(Picture *p, const uint8_t *code_of_index) {
    const uint8_t *index = p->image->indexes;
    uint32_t width = p->image->width;
    for (uint32_t y = 0; y < p->image->height; y++) {
        uint8_t *codes = p->codes + (size_t)y * p->stride;
        for (uint32_t x = 0; x < width; x++)
            codes[x] = code_of_index[*index++];
    }
}

// Art has few colours, so each is looked at about once.
typedef struct {
    const Picture *picture;
    uint8_t (*code_of)(const Picture *p, Rgba color);
    uint32_t colors[MEMO_SLOTS];
    uint8_t codes[MEMO_SLOTS];
} ColorMemo;

static inline uint8_t recall_code(ColorMemo *memo, Rgba color) {
    uint32_t bits;
    memcpy(&bits, &color, sizeof bits);
    uint32_t slot = bits * 0x9E3779B1U >> 22;
    if (memo->colors[slot] != bits) {
        memo->colors[slot] = bits;
        memo->codes[slot] = memo->code_of(memo->picture, color);
    }
    return memo->codes[slot];
}

static bool colors_are_plain(const Rgba *colors) {
    uint64_t pairs[TILE_SIDE / 2];
    memcpy(pairs, colors, sizeof pairs);
    uint64_t swapped = pairs[0] << 32 | pairs[0] >> 32;
    return !((pairs[0] ^ swapped) | (pairs[0] ^ pairs[1]) | (pairs[0] ^ pairs[2]) |
             (pairs[0] ^ pairs[3]));
}

static void translate_colors(Picture *p, uint8_t (*code_of)(const Picture *p, Rgba color)) {
    ColorMemo memo = {p, .code_of = code_of};
    memset(memo.codes, code_of(p, (Rgba){0}), sizeof memo.codes);
    const Rgba *colors = p->image->colors;
    for (uint32_t y = 0; y < p->image->height; y++) {
        uint8_t *codes = p->codes + (size_t)y * p->stride, *end = codes + p->image->width;
        for (; codes < end; codes += TILE_SIDE, colors += TILE_SIDE) {
            if (colors_are_plain(colors))
                memset(codes, recall_code(&memo, *colors), TILE_SIDE);
            else
                for (size_t x = 0; x < TILE_SIDE; x++)
                    codes[x] = recall_code(&memo, colors[x]);
        }
    }
}

static void translate(Picture *p, const bool *is_used,
                      uint8_t (*code_of)(const Picture *p, Rgba color)) {
    uint8_t code_of_index[256] = {0};
    if (!p->image->is_indexed) {
        translate_colors(p, code_of);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(code_of_index); i++)
        if (is_used[i])
            code_of_index[i] = code_of(p, p->image->entries[i]);
    translate_indexes(p, code_of_index);
}

static bool index_fits(const Picture *p, size_t index) {
    const Rgba *entries = p->image->entries;
    if (index >= INDEX_COUNT)
        return false;
    if (index % SUB_PALETTE_COLORS)
        return rgba_is_opaque(entries[index]);
    return color_code(p, entries[index]) == color_code(p, entries[0]) ||
           (p->purpose == FOR_SHEET && color_match(entries[index]) == color_match(entries[0]));
}

// Whether a sheet paints with one of the indexes 0, 4, 8 and 12, as a cell shows that has it both
// opaque and transparent. Editors store transparency as black, the colour of most outlines.
static bool paints_with_clear_index(const Image *image, const bool *is_used) {
    enum { OPAQUE = 1, CLEAR = 2 };
    uint8_t kinds[COUNT_OF(image->entries)] = {0}, used = 0;
    for (size_t i = 0; i < INDEX_COUNT; i += SUB_PALETTE_COLORS)
        if (is_used[i])
            used |= kinds[i] = rgba_is_opaque(image->entries[i]) ? OPAQUE : CLEAR;
    size_t columns = image->width / TILE_SIDE, cells = columns * (image->height / TILE_SIDE);
    for (size_t cell = 0; used == (OPAQUE | CLEAR) && cell < cells; cell++) {
        const uint8_t *corner =
            image->indexes + (cell / columns * image->width + cell % columns) * TILE_SIDE;
        uint8_t seen = 0;
        for (size_t i = 0; i < (size_t)TILE_SIDE * TILE_SIDE; i++)
            seen |= kinds[corner[i / TILE_SIDE * image->width + i % TILE_SIDE]];
        if (seen == used)
            return true;
    }
    return false;
}

static bool read_indexes(Picture *p, const bool *is_used) {
    const Image *image = p->image;
    if (p->purpose == FOR_SHEET && paints_with_clear_index(image, is_used))
        return false;
    uint8_t same[256];
    for (size_t i = 0; i < COUNT_OF(same); i++) {
        if (is_used[i] && !index_fits(p, i))
            return false;
        same[i] = p->purpose == FOR_SHEET && i % SUB_PALETTE_COLORS == 0 ? CODE_CLEAR : (uint8_t)i;
    }
    translate_indexes(p, same);
    gather_area_codes(p);
    p->coloring = coloring_of_indexes();
    for (size_t area = 0; area < picture_area_count(p); area++)
        if (coloring_choose(&p->coloring, p->area_codes[area]) == SUB_PALETTES)
            return false;
    for (uint32_t i = 0; i < INDEX_COUNT; i++) {
        uint32_t entry = i % SUB_PALETTE_COLORS ? i : 0;
        uint8_t code = color_code(p, image->entries[entry]);
        if ((entry < image->entry_count || is_used[entry]) && code != CODE_CLEAR)
            p->palette.colors[i / SUB_PALETTE_COLORS][i % SUB_PALETTE_COLORS] = code;
    }
    return true;
}

static bool is_shade(const Picture *p, Rgba color) {
    return rgba_is_opaque(color) ? color_is_grey(color) : p->purpose == FOR_LEVEL;
}

static bool read_shades(Picture *p, const bool *is_used) {
    const Image *image = p->image;
    for (size_t i = 0; image->is_indexed && i < COUNT_OF(image->entries); i++)
        if (is_used[i] && !is_shade(p, image->entries[i]))
            return false;
    size_t count = image->is_indexed ? 0 : (size_t)image->width * image->height;
    for (size_t i = 0; i < count; i++) {
        if (!is_shade(p, image->colors[i]))
            return false;
        if (i % TILE_SIDE == 0 && colors_are_plain(&image->colors[i]))
            i += TILE_SIDE - 1;
    }
    translate(p, is_used, shade_code);
    gather_area_codes(p);
    p->coloring = coloring_of_indexes();
    palette_set_shades(&p->palette);
    return true;
}

// A sheet with no transparent pixel has its top left one's colour for that.
static void clear_key_color(Picture *p) {
    size_t size = (size_t)p->stride * p->image->height;
    if (memchr(p->codes, CODE_CLEAR, size))
        return;
    uint8_t key = p->codes[0];
    for (size_t i = 0; i < size; i++)
        p->codes[i] = p->codes[i] == key ? CODE_CLEAR : p->codes[i];
}

bool picture_read(Picture *p) {
    const Image *image = p->image;
    p->side = p->purpose == FOR_BACKGROUND || p->purpose == FOR_LEVEL ? METATILE_SIDE : TILE_SIDE;
    p->columns = (image->width + p->side - 1) / p->side;
    p->rows = (image->height + p->side - 1) / p->side;
    p->stride = p->columns * p->side;
    size_t size = (size_t)p->stride * p->rows * p->side;
    p->codes = memset(arena_take(p->c->scratch, size), CODE_CLEAR, size);
    p->area_codes = arena_take(p->c->scratch, picture_area_count(p) * sizeof(ColorSet));
    palette_clear(&p->palette);

    bool is_used[256] = {0};
    for (size_t i = 0; image->is_indexed && i < (size_t)image->width * image->height; i++)
        is_used[image->indexes[i]] = true;
    p->rule = image->is_indexed && read_indexes(p, is_used) ? RULE_INDEXES
              : read_shades(p, is_used)                     ? RULE_SHADES
                                                            : RULE_COLORS;
    if (p->rule != RULE_COLORS)
        return true;
    translate(p, is_used, color_code);
    if (p->purpose == FOR_SHEET)
        clear_key_color(p);
    gather_area_codes(p);
    return picture_choose_palette(p);
}
