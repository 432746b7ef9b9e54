// tiles.c: codes into tiles, without duplicates.
#include "compiler/assets/pictures/picture.h"
#include "compiler/base/table.h"

#include <string.h>

enum { QUARTERS = 4 };

Tile tile_of_codes(const uint8_t *codes, size_t stride, const uint8_t *values) {
    // Multiplying by this gathers bit 0 of each of eight bytes into the top one.
    const uint64_t low_bits = 0x0101010101010101, gather = 0x0102040810204080;
    Tile tile;
    for (int y = 0; y < TILE_SIDE; y++, codes += stride) {
        uint64_t row = values[*codes] * low_bits;
        if (!codes_are_plain(codes))
            for (int x = 1; x < TILE_SIDE; x++)
                row = row << 8 | values[codes[x]];
        tile.planes[y] = (uint8_t)((row & low_bits) * gather >> 56);
        tile.planes[y + TILE_SIDE] = (uint8_t)((row >> 1 & low_bits) * gather >> 56);
    }
    return tile;
}

// The slot that has the tile, or else the free one where it belongs.
static size_t slot_of(const TileIndex *index, const Tile *tile) {
    size_t slot = tile_hash(tile) >> 54;
    while (index->slots[slot] && !tile_equals(&index->tiles->items[index->slots[slot] - 1], tile))
        slot = (slot + 1) % COUNT_OF(index->slots);
    return slot;
}

uint32_t tile_find(const TileIndex *index, const Tile *tile) {
    uint32_t found = index->slots[slot_of(index, tile)];
    return found ? found - 1 : TABLE_TILES;
}

uint32_t tile_add(TileIndex *index, const Tile *tile) {
    uint16_t *slot = &index->slots[slot_of(index, tile)];
    Tiles *tiles = index->tiles;
    if (!*slot && tiles->count < TABLE_TILES) {
        tiles->items[tiles->count++] = *tile;
        *slot = (uint16_t)tiles->count;
    }
    return *slot ? *slot - 1U : TABLE_TILES;
}

typedef struct {
    Tile tiles[QUARTERS];
    uint8_t sub_palette;
} Area;

// Of the sub-palettes that hold the area's colours, takes the one that makes the fewest new tiles.
static Area cut_area(const Picture *p, const TileIndex *index, size_t area) {
    const uint8_t *codes = picture_area(p, area);
    Area best = {0};
    uint32_t fewest = QUARTERS + 1;
    for (uint8_t sub = 0; sub < SUB_PALETTES && fewest; sub++) {
        if (p->area_codes[area] & ~p->coloring.holds[sub])
            continue;
        Area trial = {.sub_palette = sub};
        uint32_t added = 0;
        for (size_t i = 0; i < QUARTERS; i++) {
            trial.tiles[i] = tile_of_codes(codes + (i / 2 * p->stride + i % 2) * TILE_SIDE,
                                           p->stride, p->coloring.values[sub]);
            added += tile_find(index, &trial.tiles[i]) == TABLE_TILES;
        }
        if (added < fewest) {
            fewest = added;
            best = trial;
        }
    }
    return best;
}

static void count_excess(Arena *arena, Table *excess, const Tile *tile) {
    if (!table_get(excess, 0, (Bytes){tile->planes, TILE_BYTES}))
        table_put(arena, excess, 0, (Bytes){arena_copy(arena, tile, TILE_BYTES), TILE_BYTES}, 1);
}

Metatile *picture_cut(Picture *p, TileIndex *index) {
    Arena *scratch = p->c->scratch;
    size_t count = picture_area_count(p);
    Metatile *metatiles = ARENA_ARRAY(scratch, Metatile, count);
    bool *fails = ARENA_ARRAY(scratch, bool, count);
    Table excess = {0};
    for (size_t i = 0; i < count; i++) {
        Area area = cut_area(p, index, i);
        metatiles[i] = (Metatile){.sub_palette = area.sub_palette, .is_defined = true};
        for (size_t quarter = 0; quarter < QUARTERS; quarter++) {
            uint32_t number = tile_add(index, &area.tiles[quarter]);
            metatiles[i].tiles[quarter] = (uint8_t)number;
            fails[i] |= number == TABLE_TILES;
            if (number == TABLE_TILES)
                count_excess(scratch, &excess, &area.tiles[quarter]);
        }
    }
    if (!excess.count)
        return metatiles;
    uint32_t first;
    const char *place = picture_place(p, fails, &first);
    const char *hint =
        "repeat more of the picture, in steps of 8 pixels, or leave more of it plain";
    conversion_fail(
        p->c, E_ASSET_TILES, picture_mark(p, fails, hint),
        "it has %u different tiles of 8x8 pixels, and the limit is %d; the first one too "
        "many is in %s",
        TABLE_TILES + excess.count, TABLE_TILES, place);
    return NULL;
}
