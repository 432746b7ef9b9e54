// pattern_tables.c: gives every asset's tiles their numbers and their bank.
//
// A bank has two pattern tables. Backgrounds take the first and sheets the second, or with --chr
// both take the second. What every bank has is placed first. Then each tileset, background and
// level goes into the first bank with room for the tiles that the bank lacks.
#include "compiler/nes/rules.h"

#include <string.h>

enum { MOST_BANKS = 16, TABLE_BYTES = TABLE_TILES * TILE_BYTES };
enum { SPRITES_FROM_SECOND = 0x08, BACKGROUND_FROM_SECOND = 0x10 }; // PPUCTRL

#define RAW_SPRITE_ROLES (OAM_ROLES & ~ROLES(ROLE_DRAW))
#define RAW_BACKGROUND_ROLES                                                                       \
    (PRINT_ROLES | ROLES(ROLE_QUEUE_TILE) | ROLES(ROLE_LOAD_BACKGROUND) | ROLES(ROLE_COPY) |       \
     ROLES(ROLE_COPY_COLUMN) | ROLES(ROLE_FILL))

typedef struct {
    Tile tiles[TABLE_TILES];
    uint8_t tags[TABLE_TILES];            // a short hash of each tile; 0 if its number is not taken
    bool is_promised[TABLE_TILES];        // to a tileset that is yet to get its bank
    const AssetName *owners[TABLE_TILES]; // the tileset that has each number
    const char *holder;                   // what its tiles are there for, for errors
} PatternTable;

typedef struct {
    Nes *nes;
    Art *art;
    const Tile *given; // the first table as it is without assets
    bool has_chr;
    PatternTable background, sprites; // what every bank has
    bool is_shared;                   // sprites use the background's table
    VECTOR(PatternTable *) banks;
} Packer;

static uint8_t tag_of(const Tile *tile) {
    return (uint8_t)(tile_hash(tile) >> 56) | 1;
}

static uint32_t find_tile(const PatternTable *table, const Tile *tile) {
    const uint8_t tag = tag_of(tile), *end = table->tags + TABLE_TILES;
    for (const uint8_t *at = table->tags; (at = memchr(at, tag, (size_t)(end - at))); at++)
        if (tile_equals(&table->tiles[at - table->tags], tile))
            return (uint32_t)(at - table->tags);
    return TABLE_TILES;
}

static void set_tile(PatternTable *table, uint32_t number, const Tile *tile) {
    table->tiles[number] = *tile;
    table->tags[number] = tag_of(tile);
}

static bool is_free(const PatternTable *table, uint32_t number) {
    return !table->tags[number] && !table->is_promised[number];
}

static uint32_t count_free(const PatternTable *table) {
    uint32_t count = 0;
    for (uint32_t number = 0; number < TABLE_TILES; number++)
        count += is_free(table, number);
    return count;
}

static uint32_t count_lacking(const PatternTable *table, const Tiles *tiles) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < tiles->count; i++)
        count += find_tile(table, &tiles->items[i]) == TABLE_TILES;
    return count;
}

static bool has_room(const PatternTable *table, const Tiles *tiles) {
    uint32_t room = count_free(table);
    return tiles->count <= room || count_lacking(table, tiles) <= room;
}

// Cleared nametables show tile 0, so that stays blank for as long as there is room.
static uint8_t add_tile(PatternTable *table, const Tile *tile) {
    uint32_t number = find_tile(table, tile);
    if (number < TABLE_TILES)
        return (uint8_t)number;
    number = !tile_is_blank(tile);
    while (!is_free(table, number))
        number = (number + 1) % TABLE_TILES;
    set_tile(table, number, tile);
    return (uint8_t)number;
}

static void add_tiles(PatternTable *table, const Tiles *tiles, uint8_t *numbers) {
    for (uint32_t i = 0; i < tiles->count; i++)
        numbers[i] = add_tile(table, &tiles->items[i]);
}

static bool refuse_tiles(const Packer *p, const AssetName *name, const char *what,
                         const PatternTable *table, const Tiles *tiles) {
    Build *build = p->nes->build;
    Diag *d = diag_error(build, E_ASSET_TILES, name->span,
                         "%s: %s %u tiles beside the %u of %s, and a pattern table has %d",
                         name->file->name, what, count_lacking(table, tiles),
                         TABLE_TILES - count_free(table),
                         table->holder ? table->holder : "the runtime", TABLE_TILES);
    diag_hint(build, d, "repeat more of the art in steps of 8 pixels, or keep fewer other tiles");
    return false;
}

// The first number that `table` has for another tile; TABLE_TILES if there is none.
static uint32_t find_clash(const PatternTable *table, const Tileset *tileset) {
    for (uint32_t i = 0; i < tileset->tiles.count; i++) {
        uint32_t number = tileset->first + i;
        const Tile *tile = &tileset->tiles.items[i];
        if (table->tags[number] && !tile_equals(&table->tiles[number], tile))
            return number;
    }
    return TABLE_TILES;
}

// A blank tile gives way to one that is kept, so that a tileset may leave a gap for a font.
static bool add_tileset(const Packer *p, PatternTable *table, const ArtAsset *asset) {
    const Tileset *tileset = asset->tileset;
    for (uint32_t i = 0; i < tileset->tiles.count; i++) {
        uint32_t number = tileset->first + i;
        const Tile *tile = &tileset->tiles.items[i];
        const AssetName *owner = table->owners[number];
        if (owner && tile_is_blank(tile))
            continue;
        if (owner && !tile_equals(&table->tiles[number], tile) &&
            !(asset->is_kept && tile_is_blank(&table->tiles[number]))) {
            Diag *d = diag_error(p->nes->build, E_ASSET_TILES, asset->name.span,
                                 "%s: its tile %u is another in %s, which `nes.use_tileset` keeps",
                                 asset->name.file->name, number, owner->file->name);
            diag_hint(p->nes->build, d, "start one of them at another number, as in `#128`");
            return false;
        }
        set_tile(table, number, tile);
        table->owners[number] = &asset->name;
    }
    return true;
}

// Takes the numbers that the program may name by itself.
static void keep_given(const Packer *p, PatternTable *table) {
    bool has_font = cartridge_has_font(p->nes);
    for (uint32_t number = 0; number < TABLE_TILES; number++) {
        bool is_space = number == ' ' && (has_font || nes_calls(p->nes, PRINT_ROLES));
        if (tile_is_blank(&p->given[number]) && !is_space && !(p->has_chr && number == 0))
            continue;
        set_tile(table, number, &p->given[number]);
        table->holder = p->has_chr ? "`--chr`, which the program names by number"
                        : has_font ? "the built-in font"
                                   : "the built-in figures";
    }
}

static bool keep_tilesets(Packer *p) {
    FOR_EACH_USED_ASSET (asset, p->art, ART_TILESET) {
        if (asset->is_kept && !add_tileset(p, &p->background, asset))
            return false;
        p->background.holder = asset->is_kept ? "`nes.use_tileset`" : p->background.holder;
        for (uint32_t i = 0; i < asset->tileset->tiles.count; i++)
            p->background.is_promised[asset->tileset->first + i] = true;
    }
    return true;
}

static const AssetName *last_used(const Art *art, ArtKind kind) {
    const AssetName *name = NULL;
    FOR_EACH_USED_ASSET (asset, art, kind)
        name = &asset->name;
    return name;
}

static bool add_marker(const Packer *p, PatternTable *table, RuntimeTile *marker) {
    if (!marker->is_wanted || !art_uses(p->art, ART_LEVEL))
        return true;
    Tiles *one = ARENA_NEW(p->nes->build->arena, Tiles);
    one->items[one->count++] = marker->tile;
    if (!has_room(table, one))
        return refuse_tiles(p, last_used(p->art, ART_LEVEL), "the status bar needs", table, one);
    marker->number = add_tile(table, &marker->tile);
    return true;
}

static bool add_sheets(Packer *p, PatternTable *table) {
    const Tiles *tiles = p->art->sprite_tiles;
    if (!has_room(table, tiles))
        return refuse_tiles(p, last_used(p->art, ART_SPRITES), "the sheets have", table, tiles);
    uint8_t numbers[TABLE_TILES];
    add_tiles(table, tiles, numbers);
    FOR_EACH_USED_ASSET (asset, p->art, ART_SPRITES)
        for (uint32_t i = 0; i < asset->sheet->cell_count; i++)
            asset->sheet->cells[i].tile = numbers[asset->sheet->cells[i].tile];
    if (tiles->count)
        table->holder = table->holder ? "the sheets and the tiles that are kept" : "the sheets";
    return add_marker(p, table, &p->art->sprite_marker);
}

static bool has_background_art(const Art *art) {
    return art_uses(art, ART_BACKGROUND) || art_uses(art, ART_TILESET) || art_uses(art, ART_LEVEL);
}

static bool has_sprite_art(const Art *art) {
    return art_uses(art, ART_SPRITES) || art->sprite_marker.is_wanted;
}

static bool place_common_beside_chr(Packer *p) {
    Art *art = p->art;
    p->is_shared = true;
    art->table_bits = (has_background_art(art) ? BACKGROUND_FROM_SECOND : 0) |
                      (has_sprite_art(art) ? SPRITES_FROM_SECOND : 0);
    Roles moved =
        (has_background_art(art) && !art_uses(art, ART_TILESET) ? RAW_BACKGROUND_ROLES : 0) |
        (has_sprite_art(art) ? RAW_SPRITE_ROLES : 0);
    if (nes_calls(p->nes, moved))
        keep_given(p, &p->background);
    return keep_tilesets(p) && add_sheets(p, &p->background);
}

// Sprites that the program numbers by itself see the tiles that are kept, room permitting.
static bool place_common(Packer *p) {
    Art *art = p->art;
    bool has_raw_sprites = nes_calls(p->nes, RAW_SPRITE_ROLES);
    p->is_shared = !art_uses(art, ART_SPRITES) && (has_raw_sprites || !has_sprite_art(art));
    art->table_bits = p->is_shared ? 0 : SPRITES_FROM_SECOND;
    if (!art_uses(art, ART_TILESET))
        keep_given(p, &p->background);
    if (!keep_tilesets(p))
        return false;
    if (p->is_shared)
        return add_sheets(p, &p->background);
    if (has_raw_sprites) {
        p->sprites = p->background;
        memset(p->sprites.is_promised, 0, sizeof p->sprites.is_promised);
        if (count_free(&p->sprites) < art->sprite_tiles->count + art->sprite_marker.is_wanted)
            memset(&p->sprites, 0, sizeof p->sprites);
    }
    return add_sheets(p, &p->sprites);
}

static PatternTable *add_bank(Packer *p) {
    Arena *arena = p->nes->build->arena;
    PatternTable *bank = arena_copy(arena, &p->background, sizeof *bank);
    VECTOR_PUSH(arena, p->banks, bank);
    return bank;
}

static bool may_add_bank(const Packer *p, const ArtAsset *asset) {
    if (p->banks.count < MOST_BANKS)
        return true;
    Diag *d = diag_error(p->nes->build, E_ASSET_LIMIT, asset->name.span,
                         "%s: its tiles fit in none of the cartridge's %d banks",
                         asset->name.file->name, MOST_BANKS);
    diag_hint(p->nes->build, d, "let screens and levels share more of their tiles, or remove one");
    return false;
}

static bool place_tileset(Packer *p, ArtAsset *asset) {
    PatternTable *own = arena_copy(p->nes->build->scratch, &p->background, sizeof *own);
    if (asset->is_kept || !add_tileset(p, own, asset))
        return asset->is_kept;
    Tileset *merged = arena_copy(p->nes->build->scratch, asset->tileset, sizeof *merged);
    memcpy(merged->tiles.items, own->tiles + merged->first, merged->tiles.count * sizeof(Tile));
    while (asset->bank < p->banks.count &&
           find_clash(p->banks.items[asset->bank], merged) < TABLE_TILES)
        asset->bank++;
    if (asset->bank == p->banks.count && !may_add_bank(p, asset))
        return false;
    PatternTable *bank = asset->bank < p->banks.count ? p->banks.items[asset->bank] : add_bank(p);
    return add_tileset(p, bank, asset);
}

static bool place_tiles(Packer *p, ArtAsset *asset, const Tiles *tiles, uint8_t *numbers) {
    if (!has_room(&p->background, tiles))
        return refuse_tiles(p, &asset->name, "it has", &p->background, tiles);
    while (asset->bank < p->banks.count && !has_room(p->banks.items[asset->bank], tiles))
        asset->bank++;
    if (asset->bank == p->banks.count && !may_add_bank(p, asset))
        return false;
    add_tiles(asset->bank < p->banks.count ? p->banks.items[asset->bank] : add_bank(p), tiles,
              numbers);
    return true;
}

static void renumber(uint8_t *tiles, size_t count, const uint8_t *numbers) {
    for (size_t i = 0; i < count; i++)
        tiles[i] = numbers[tiles[i]];
}

static void place_assets(Packer *p) {
    uint8_t numbers[TABLE_TILES] = {0};
    FOR_EACH_USED_ASSET (asset, p->art, ART_TILESET)
        place_tileset(p, asset);
    FOR_EACH_USED_ASSET (asset, p->art, ART_LEVEL)
        if (place_tiles(p, asset, &asset->level->tiles, numbers))
            for (Metatile *m = asset->level->metatiles;
                 m < asset->level->metatiles + MOST_METATILES; m++)
                renumber(m->tiles, m->is_defined ? sizeof m->tiles : 0, numbers);
    FOR_EACH_USED_ASSET (asset, p->art, ART_BACKGROUND)
        if (place_tiles(p, asset, &asset->background->tiles, numbers))
            renumber(asset->background->cells, NAMETABLE_TILES, numbers);
}

// The header can only count in powers of two.
static Bytes write_banks(const Packer *p) {
    uint32_t count = 1;
    while (count < p->banks.count)
        count *= 2;
    uint8_t *graphics = arena_zeroed(p->nes->build->arena, (size_t)count * CHR_BYTES);
    for (size_t i = 0; i < p->banks.count; i++) {
        const Tile *own = p->banks.items[i]->tiles;
        memcpy(graphics + i * CHR_BYTES, p->has_chr ? p->given : own, TABLE_BYTES);
        memcpy(graphics + i * CHR_BYTES + TABLE_BYTES, p->has_chr ? own : p->sprites.tiles,
               TABLE_BYTES);
    }
    return (Bytes){graphics, (size_t)count * CHR_BYTES};
}

Bytes pattern_tables_pack(Nes *nes, const uint8_t *given) {
    Art *art = &nes->art;
    art->bank_count = 1;
    if (!art->has_tiles || !given)
        return (Bytes){given, CHR_BYTES};
    ArenaMark mark = arena_mark(nes->build->scratch);
    Packer *p = ARENA_NEW(nes->build->scratch, Packer);
    p->nes = nes;
    p->art = art;
    p->given = (const Tile *)given;
    p->has_chr = asset_is_given(nes->build->request->options.chr);
    if ((p->has_chr ? place_common_beside_chr : place_common)(p) &&
        add_marker(p, &p->background, &art->background_marker)) {
        memset(p->background.is_promised, 0, sizeof p->background.is_promised);
        add_bank(p);
        place_assets(p);
    }
    Bytes graphics = write_banks(p);
    art->bank_count = (uint32_t)(graphics.size / CHR_BYTES);
    arena_release(nes->build->scratch, mark);
    return graphics;
}
