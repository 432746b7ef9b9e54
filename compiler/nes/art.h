// art.h: the program's asset constants, and their places in the cartridge.
//
// The value of a constant is its position among those of its type. In `check_whole`, `art_settle`
// converts them and `cartridge_define` packs their tiles; after that, and unless the build has
// errors, the converted data holds the tile numbers of the pattern table, and no COLOR_NONE.
#pragma once
#include "compiler/assets/art.h"
#include "compiler/check/hooks.h"

typedef enum {
    ART_BACKGROUND,
    ART_TILESET,
    ART_SPRITES,
    ART_LEVEL,
    ART_KIND_COUNT,
    ART_MUSIC = ART_KIND_COUNT,
    ART_SOUND,
    ASSET_KIND_COUNT,
} ArtKind;

typedef struct {
    AssetName name;
    bool is_used; // if not, no routine can have its value: it has no tiles, and needs no ROM
    bool is_kept; // by nes.use_tileset
    uint8_t bank; // of CHR, for `Loading.SelectBank`
    union {
        Background *background;
        Tileset *tileset;
        struct SpriteSheet *sheet;
        Level *level;
        const struct Song *song;
    };
} ArtAsset;

// A tile that the runtime needs in every bank. Its number is filled in by `cartridge_define`.
typedef struct {
    bool is_wanted;
    Tile tile;
    uint8_t number;
} RuntimeTile;

typedef struct {
    Converter converter;
    VECTOR(ArtAsset) assets[ASSET_KIND_COUNT];

    // To be set before `art_settle`.
    bool changes_metatiles; // the program calls nes.set_metatile
    RuntimeTile background_marker, sprite_marker;

    // Settled.
    bool has_tiles; // any asset is used
    uint32_t bank_count;
    uint8_t table_bits;     // of PPUCTRL, which choose the pattern tables
    Palette sprite_palette; // with COLOR_NONE where no sheet has a colour
    Tiles *sprite_tiles;
    uint64_t free_entries; // of OAM, a bit each
} Art;

#define FOR_EACH_USED_ASSET(asset, art, kind)                                                      \
    for (uint32_t asset##_index = 0; asset##_index < (art)->assets[kind].count; asset##_index++)   \
        for (ArtAsset * (asset) = &(art)->assets[kind].items[asset##_index];                       \
             (asset) && (asset)->is_used; (asset) = NULL)

static inline bool art_uses(const Art *art, ArtKind kind) {
    FOR_EACH_USED_ASSET (asset, art, kind)
        return true;
    return false;
}
