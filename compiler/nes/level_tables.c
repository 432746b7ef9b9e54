// level_tables.c: levels as the unit Level reads them, and the rules of the status bar.
//
// A column is 16 metatile numbers from the top down. Where it saves room, equal columns are stored
// once and each level lists its columns' numbers, which keeps any cell two lookups away. Levels
// with equal metatiles share those tables too.
#include "compiler/nes/rules.h"

#include <string.h>
#include <strings.h>

enum { COLUMN_BYTES = MOST_LEVEL_ROWS, LARGEST_TABLE = 0x8000, ALL_FOUR_CORNERS = 0x55 };

// The tables of metatiles: the four corners first.
enum { PART_COLORS = 4, PART_COLLISION, PART_COUNT };
static const char *const part_names[PART_COUNT] = {"MetatileTopLefts",    "MetatileTopRights",
                                                   "MetatileBottomLefts", "MetatileBottomRights",
                                                   "MetatileColors",      "MetatileCollisions"};

typedef struct {
    Text all, distinct;
    VECTOR(uint32_t) numbers; // of each of `all` in `distinct`
    uint32_t *table;          // numbers plus 1, by hash
    uint32_t table_mask;
} Columns;

static uint32_t number_of(Columns *columns, const uint8_t *column) {
    uint32_t hash = 0;
    for (size_t row = 0; row < COLUMN_BYTES; row++)
        hash = (hash ^ column[row]) * 2654435761U + (hash >> 15);
    for (hash ^= hash >> 16;; hash++) {
        uint32_t *entry = &columns->table[hash & columns->table_mask];
        if (!*entry) {
            text_append(&columns->distinct, column, COLUMN_BYTES);
            *entry = (uint32_t)(columns->distinct.size / COLUMN_BYTES);
        }
        if (memcmp(columns->distinct.data + (size_t)(*entry - 1) * COLUMN_BYTES, column,
                   COLUMN_BYTES) == 0)
            return *entry - 1;
    }
}

static void add_columns(Columns *columns, const Level *level) {
    for (uint32_t x = 0; x < level->width; x++) {
        uint8_t column[COLUMN_BYTES] = {0};
        for (uint32_t y = 0; y < level->height; y++)
            column[y] = level->cells[y * level->width + x];
        text_append(&columns->all, column, sizeof column);
        VECTOR_PUSH(columns->all.arena, columns->numbers, number_of(columns, column));
    }
}

// As bytes if all fit.
static void define_numbers(const Nes *nes, const char *name, const uint32_t *numbers,
                           uint32_t count) {
    uint32_t size = 1;
    for (uint32_t i = 0; i < count; i++)
        size = numbers[i] > UINT8_MAX ? 2 : size;
    uint8_t *bytes = arena_take(nes->build->arena, (size_t)count * size);
    for (uint32_t i = 0; i < count * size; i++)
        bytes[i] = (uint8_t)(numbers[i / size] >> 8 * (i % size));
    check_define_table(nes->checker, name, size == 1 ? TYPE_BYTE : TYPE_WORD, bytes, count);
}

static void define_cells(const Nes *nes, const Columns *columns) {
    size_t number_size = columns->distinct.size > (size_t)256 * COLUMN_BYTES ? 2 : 1;
    size_t shared_size = columns->distinct.size + number_size * columns->numbers.count;
    bool shares = shared_size < columns->all.size;
    const Text *cells = shares ? &columns->distinct : &columns->all;
    size_t size = shares ? shared_size : cells->size;
    if (size > LARGEST_TABLE) {
        const ArtAsset *last =
            &nes->art.assets[ART_LEVEL].items[nes->art.assets[ART_LEVEL].count - 1];
        Diag *d = diag_error(nes->build, E_ROM_FULL, last->name.span,
                             "the levels take %zu bytes, and ROM has %d", size, LARGEST_TABLE);
        diag_hint(nes->build, d, "shorten them, or repeat whole columns: each costs 16 bytes once");
        return;
    }
    define_flag(nes, "SharesColumns", shares);
    define_bytes(nes, "LevelCells", (const uint8_t *)cells->data, (uint32_t)cells->size);
    if (shares)
        define_numbers(nes, "LevelColumnNumbers", columns->numbers.items, columns->numbers.count);
}

// Returns where the level's metatiles start.
static uint32_t add_metatiles(Text *parts, const Level *level) {
    uint32_t count = level->metatile_count, known = (uint32_t)parts[0].size;
    uint8_t own[PART_COUNT][MOST_METATILES];
    for (uint32_t i = 0; i < count; i++) {
        const Metatile *metatile = &level->metatiles[i];
        for (size_t corner = 0; corner < sizeof metatile->tiles; corner++)
            own[corner][i] = metatile->tiles[corner];
        own[PART_COLORS][i] = (uint8_t)(metatile->sub_palette * ALL_FOUR_CORNERS);
        own[PART_COLLISION][i] = metatile->collision;
    }
    for (uint32_t first = 0; first + count <= known; first++) {
        int part = 0;
        while (part < PART_COUNT && memcmp(parts[part].data + first, own[part], count) == 0)
            part++;
        if (part == PART_COUNT)
            return first;
    }
    for (int part = 0; part < PART_COUNT; part++)
        text_append(&parts[part], own[part], count);
    return known;
}

// The tables with an entry for each level.
enum { WIDTH, HEIGHT, FIRST_COLUMN, FIRST_METATILE, LAST_METATILE, EMPTY_METATILE, FACT_COUNT };
static const char *const fact_names[FACT_COUNT] = {"LevelWidths",        "LevelHeights",
                                                   "LevelFirstColumns",  "LevelFirstMetatiles",
                                                   "LevelLastMetatiles", "LevelEmptyMetatiles"};

static Columns start_columns(const Nes *nes) {
    Arena *arena = nes->build->arena;
    uint32_t total = 0, room = 1;
    FOR_EACH_USED_ASSET (asset, &nes->art, ART_LEVEL)
        total += asset->level->width;
    while (room <= 2 * total)
        room *= 2;
    return (Columns){{.arena = arena},
                     {.arena = arena},
                     .table = ARENA_ARRAY(arena, uint32_t, room),
                     .table_mask = room - 1};
}

void levels_define(const Nes *nes) {
    if (!nes_calls(nes, LEVEL_ROLES))
        return;
    Arena *arena = nes->build->arena;
    uint32_t count = nes->art.assets[ART_LEVEL].count, *facts[FACT_COUNT];
    Text parts[PART_COUNT];
    Columns columns = start_columns(nes);
    for (int fact = 0; fact < FACT_COUNT; fact++)
        facts[fact] = ARENA_ARRAY(arena, uint32_t, count);
    for (int part = 0; part < PART_COUNT; part++)
        parts[part] = (Text){.arena = arena};
    bool spreads_columns = false, spreads_metatiles = false;
    FOR_EACH_USED_ASSET (asset, &nes->art, ART_LEVEL) {
        const Level *level = asset->level;
        facts[WIDTH][asset_index] = level->width;
        facts[HEIGHT][asset_index] = level->height;
        spreads_columns |= (facts[FIRST_COLUMN][asset_index] = columns.numbers.count) != 0;
        spreads_metatiles |=
            (facts[FIRST_METATILE][asset_index] = add_metatiles(parts, level)) != 0;
        facts[LAST_METATILE][asset_index] = level->metatile_count - 1;
        facts[EMPTY_METATILE][asset_index] = level->empty_metatile;
        add_columns(&columns, level);
    }
    define_cells(nes, &columns);
    for (int fact = 0; fact < FACT_COUNT; fact++)
        define_numbers(nes, fact_names[fact], facts[fact], count);
    for (int part = 0; part < PART_COUNT; part++)
        define_bytes(nes, part_names[part], (const uint8_t *)parts[part].data,
                     (uint32_t)parts[part].size);
    define_flag(nes, "SpreadsColumns", spreads_columns);
    define_flag(nes, "SpreadsMetatiles", spreads_metatiles);
    define_number(nes, "BackgroundMarker", nes->art.background_marker.number);
    define_number(nes, "SpriteMarker", nes->art.sprite_marker.number);
    screen_tables_define_looks(nes, ART_LEVEL, "LevelPalettes", "LevelPlaces", "LevelBanks");
}

static void refuse_sprite_zero(const Nes *nes, Span span) {
    Diag *d = diag_error(nes->build, E_SPRITE_ZERO_TAKEN, span, "the status bar needs sprite 0");
    diag_hint(nes->build, d, "use `nes.sprite_create`, or a sprite from 1 up");
}

void levels_check(Nes *nes) {
    const char *mirroring = nes->build->request->options.mirroring;
    bool has_bar = nes->written & ROLES(ROLE_STATUS_BAR), has_complained = false;
    FOR_EACH_CALL (call, nes) {
        if (role_of(call) == ROLE_SPRITE_ZERO && has_bar)
            refuse_sprite_zero(nes, call->span);
        if (role_of(call) != ROLE_LOAD_LEVEL || has_complained || !asset_is_given(mirroring) ||
            strcasecmp(mirroring, "horizontal") != 0)
            continue;
        Diag *d = diag_error(nes->build, E_MIRRORING, call->span,
                             "a level scrolls through two nametables side by side, which "
                             "horizontal mirroring does not have");
        diag_hint(nes->build, d, "leave --mirroring out, or make it vertical");
        has_complained = true;
    }
    for (uint32_t i = 0; has_bar && i < nes->checker->named_handles.count; i++) {
        NamedHandle handle = nes->checker->named_handles.items[i];
        if (handle.type == TYPE_SPRITE && handle.value == 0)
            refuse_sprite_zero(nes, handle.span);
    }
    // One pixel each. The marker tile's is in its seventh row, which is scanline 30.
    bool marks = nes_calls(nes, ROLES(ROLE_STATUS_BAR));
    nes->art.background_marker = (RuntimeTile){marks, .tile.planes[6] = 0x80};
    nes->art.sprite_marker = (RuntimeTile){marks, .tile.planes[0] = 0x80};
    nes->art.changes_metatiles = nes_calls(nes, ROLES(ROLE_SET_METATILE));
}
