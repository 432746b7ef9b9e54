// render.c: the PPU's work along a line: fetching tiles, scrolling, sprite 0 and the pixels.
//
// Tiles are fetched only for a line that is drawn, or on which sprite 0 may still hit. On any
// other line the address is merely advanced.
#include "clients/replay/emulator/chips.h"

#include <endian.h>
#include <string.h>

enum { HORIZONTAL_BITS = 0x041F, SPRITES = 64, SPRITES_PER_LINE = 8 };
enum { SPRITE_Y, SPRITE_TILE, SPRITE_ATTRIBUTES, SPRITE_X };
enum { BEHIND = 0x20, FLIP_HORIZONTAL = 0x40, FLIP_VERTICAL = 0x80 };

#define EACH_BYTE 0x0101010101010101ULL

uint16_t render_next_columns(uint16_t address, unsigned count) {
    unsigned column = (address & 31) + count;
    return ((address & ~31U) ^ (column & 32) << 5) | (column & 31);
}

uint16_t render_next_row(uint16_t address) {
    if ((address & 0x7000) != 0x7000)
        return address + 0x1000;
    unsigned row = address >> 5 & 31;
    address &= 0x0C1F;
    return row == 29 ? address ^ 0x0800 : address | ((row + 1) & 31) << 5;
}

// The hardware's faulty search after the eighth sprite is not imitated.
uint16_t render_overflow_line(const Ppu *ppu) {
    uint8_t counts[256 + 16] = {0};
    unsigned first = UINT16_MAX, height = ppu_sprite_height(ppu);
    for (size_t sprite = 0; sprite < SPRITES; sprite++) {
        unsigned top = ppu->oam[sprite * 4];
        for (unsigned line = top; line < top + height && line < SCREEN_HEIGHT; line++)
            if (++counts[line] > SPRITES_PER_LINE && line < first)
                first = line;
    }
    return (uint16_t)first;
}

// A byte for each bit, the highest bit in the lowest byte.
static uint64_t spread(uint8_t bits) {
    return (bits * 0x8040201008040201ULL) >> 7 & EACH_BYTE;
}

// Eight indexes into the palette, the leftmost in the lowest byte; 0 where transparent.
static uint64_t row_pixels(TileRow row) {
    uint64_t low = spread(row.low), high = spread(row.high);
    return low | high << 1 | (low | high) * (row.palette << 2);
}

static unsigned sprite_row_number(const uint8_t *sprite, unsigned line) {
    return line - 1 - sprite[SPRITE_Y];
}

static uint64_t sprite_pixels(const Emulator *emulator, const uint8_t *sprite) {
    const Ppu *ppu = &emulator->console.ppu;
    unsigned row = sprite_row_number(sprite, ppu->line), tile = sprite[SPRITE_TILE];
    uint8_t attributes = sprite[SPRITE_ATTRIBUTES];
    if (attributes & FLIP_VERTICAL)
        row = ppu_sprite_height(ppu) - 1 - row;
    if (ppu->control & CONTROL_TALL_SPRITES)
        tile = (tile & 1) << 8 | (tile & 0xFE) | row >> 3;
    else if (ppu->control & CONTROL_SPRITE_TABLE)
        tile += 256;
    const uint8_t *pattern = pattern_at(emulator, tile * 16 + (row & 7));
    uint64_t pixels = row_pixels((TileRow){pattern[0], pattern[8], 4 | (attributes & 3)});
    return attributes & FLIP_HORIZONTAL ? __builtin_bswap64(pixels) : pixels;
}

static bool sprite_zero_may_hit(const Ppu *ppu, unsigned line) {
    return sprite_row_number(ppu->oam, line) < ppu_sprite_height(ppu) &&
           !(ppu->status & STATUS_SPRITE_ZERO);
}

static void fetch_tiles(Emulator *emulator, unsigned line, unsigned first, unsigned end) {
    ConsoleState *console = &emulator->console;
    Ppu *ppu = &console->ppu;
    if (!emulator->picture && !sprite_zero_may_hit(ppu, line)) {
        ppu->address = render_next_columns(ppu->address, end - first);
        return;
    }
    unsigned table = ppu->control & CONTROL_BACKGROUND_TABLE ? 0x1000 : 0, address = ppu->address;
    const uint8_t *patterns = pattern_at(emulator, table + (address >> 12));
    for (unsigned slot = first; slot < end; slot++) {
        const uint8_t *nametable = &console->nametables[nametable_index(console, address & 0x0C00)];
        const uint8_t *pattern = patterns + (size_t)nametable[address & 0x3FF] * 16;
        uint8_t attribute = nametable[0x3C0 | (address >> 4 & 0x38) | (address >> 2 & 7)];
        unsigned shift = (address >> 4 & 4) | (address & 2);
        ppu->fetched[slot] = (TileRow){pattern[0], pattern[8], attribute >> shift & 3};
        address = render_next_columns(address, 1);
    }
    ppu->address = address;
}

static unsigned first_shown(const Ppu *ppu, uint8_t layer, uint8_t left_edge) {
    if (!(ppu->mask & layer))
        return SCREEN_WIDTH;
    return ppu->mask & left_edge ? 0 : 8;
}

static unsigned larger(unsigned a, unsigned b) {
    return a > b ? a : b;
}

static unsigned smaller(unsigned a, unsigned b) {
    return a < b ? a : b;
}

static void find_sprite_zero_hit(Emulator *emulator, unsigned left, unsigned right) {
    Ppu *ppu = &emulator->console.ppu;
    unsigned sprite_x = ppu->oam[SPRITE_X];
    left = larger(larger(left, sprite_x),
                  larger(first_shown(ppu, MASK_BACKGROUND, MASK_LEFT_BACKGROUND),
                         first_shown(ppu, MASK_SPRITES, MASK_LEFT_SPRITES)));
    right = smaller(smaller(right, sprite_x + 8), SCREEN_WIDTH - 1);
    for (unsigned x = left; x < right; x++) {
        unsigned column = x + ppu->fine_x;
        TileRow row = ppu->fetched[column / 8];
        if ((row.low | row.high) << column % 8 & 0x80 &&
            sprite_pixels(emulator, ppu->oam) >> (x - sprite_x) * 8 & 0xFF)
            ppu->status |= STATUS_SPRITE_ZERO;
    }
}

// The first opaque sprite decides a pixel, even one that is behind the background.
static void draw_sprites(const Emulator *emulator, uint8_t *line, unsigned left, unsigned right) {
    const Ppu *ppu = &emulator->console.ppu;
    bool taken[SCREEN_WIDTH] = {0};
    unsigned found = 0, height = ppu_sprite_height(ppu);
    for (size_t i = 0; i < SPRITES && found < SPRITES_PER_LINE; i++) {
        const uint8_t *sprite = &ppu->oam[i * 4];
        if (sprite_row_number(sprite, ppu->line) >= height)
            continue;
        found++;
        uint64_t pixels = sprite_pixels(emulator, sprite);
        for (unsigned x = sprite[SPRITE_X]; pixels && x < right; x++, pixels >>= 8) {
            if (x < left || !(pixels & 0xFF) || taken[x])
                continue;
            taken[x] = true;
            if (!line[x] || !(sprite[SPRITE_ATTRIBUTES] & BEHIND))
                line[x] = (uint8_t)pixels;
        }
    }
}

static void draw(Emulator *emulator, unsigned left, unsigned right) {
    const Ppu *ppu = &emulator->console.ppu;
    uint64_t tiles[34];
    uint8_t *line = (uint8_t *)tiles + ppu->fine_x;
    for (unsigned slot = left / 8; slot <= (right + 7) / 8; slot++)
        tiles[slot] = htole64(row_pixels(ppu->fetched[slot]));
    memset(line, 0, first_shown(ppu, MASK_BACKGROUND, MASK_LEFT_BACKGROUND));
    if (ppu->mask & MASK_SPRITES)
        draw_sprites(emulator, line,
                     larger(left, first_shown(ppu, MASK_SPRITES, MASK_LEFT_SPRITES)), right);
    // With rendering off, an address that points into the palette shows that colour.
    if (!(ppu->mask & MASK_RENDERING) && (ppu->address & PALETTES) == PALETTES)
        memset(line, (int)palette_index(ppu->address), SCREEN_WIDTH);

    uint8_t colors[32], *out = emulator->picture->colors[ppu->line];
    uint8_t kept_bits = ppu->mask & MASK_GREY ? 0x30 : 0x3F;
    for (unsigned i = 0; i < sizeof colors; i++)
        colors[i] = ppu->palette[i] & kept_bits;
#pragma GCC unroll 8
    for (unsigned x = left; x < right; x++)
        out[x] = colors[line[x]];
    emulator->picture->emphasis[ppu->line] = ppu->mask >> 5;
}

// How many of the dots `first`, `first` + 8, ... come before `dot`, up to `limit`.
static unsigned fetches_before(unsigned dot, unsigned first, unsigned limit) {
    return dot <= first ? 0 : smaller((dot - first + 7) / 8, limit);
}

static void return_to_left_edge(Ppu *ppu) {
    ppu->address = (ppu->address & ~HORIZONTAL_BITS) | (ppu->latch & HORIZONTAL_BITS);
    ppu->oam_address = 0;
}

// Dots 257 to 340: back to the left edge, or the top, and the next line's first two tiles.
static void prepare_next_line(Emulator *emulator, unsigned from, unsigned to) {
    Ppu *ppu = &emulator->console.ppu;
    bool is_prerender = ppu->line == PRERENDER_LINE;
    if (from <= 256)
        ppu->address = render_next_row(ppu->address);
    if (from <= 257 && to > 257)
        return_to_left_edge(ppu);
    if (is_prerender && from <= 304 && to > 280)
        ppu->address = (ppu->address & HORIZONTAL_BITS) | (ppu->latch & ~HORIZONTAL_BITS);
    if (ppu->line == ppu->overflow_line)
        ppu->status |= STATUS_OVERFLOW;
    fetch_tiles(emulator, is_prerender ? 0 : ppu->line + 1U, fetches_before(from, 328, 2),
                fetches_before(to, 328, 2));
}

void render_dots(Emulator *emulator, unsigned from, unsigned to) {
    Ppu *ppu = &emulator->console.ppu;
    bool enabled = ppu->mask & MASK_RENDERING;
    if (enabled && from <= 256)
        fetch_tiles(emulator, ppu->line, 2 + fetches_before(from, 8, 32),
                    2 + fetches_before(to, 8, 32));
    if (ppu->line < SCREEN_HEIGHT && from <= 256 && to > 1) {
        unsigned left = larger(from, 1) - 1, right = smaller(to - 1, SCREEN_WIDTH);
        if (sprite_zero_may_hit(ppu, ppu->line))
            find_sprite_zero_hit(emulator, left, right);
        if (emulator->picture)
            draw(emulator, left, right);
    }
    if (enabled && to > 256)
        prepare_next_line(emulator, from, to);
}

unsigned render_skip_lines(Emulator *emulator, uint64_t most) {
    Ppu *ppu = &emulator->console.ppu;
    unsigned first = ppu->line;
    if (emulator->picture || first >= SCREEN_HEIGHT || sprite_zero_may_hit(ppu, first))
        return 0;
    // Line Y fetches the first tiles for sprite 0's top row.
    unsigned end =
        first <= ppu->oam[SPRITE_Y] ? smaller(ppu->oam[SPRITE_Y], SCREEN_HEIGHT) : SCREEN_HEIGHT;
    unsigned count = most < end - first ? (unsigned)most : end - first;
    if (!count || !(ppu->mask & MASK_RENDERING))
        return count;
    for (unsigned i = 0; i < count; i++)
        ppu->address = render_next_row(ppu->address);
    return_to_left_edge(ppu);
    ppu->address = render_next_columns(ppu->address, 2);
    if (ppu->overflow_line - first < count)
        ppu->status |= STATUS_OVERFLOW;
    return count;
}
