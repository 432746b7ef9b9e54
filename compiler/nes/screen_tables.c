// screen_tables.c: backgrounds and tilesets as the unit Pictures reads them.
//
// A nametable is stored as runs:
//     stream = { $01..$7F bytes[that many] | $81..$FF byte, repeated that many times less $80 } $00
// which costs at most 10 bytes more than the plain one, and saves most of a usual screen.
#include "compiler/nes/rules.h"

#include <string.h>

enum { LONGEST_RUN = 0x7F, REPEATS = 0x80, SHORTEST_REPEAT = 3, LARGEST_TABLE = 0x8000 };

static void add_byte(Text *text, size_t value) {
    text_append(text, &(uint8_t){(uint8_t)value}, 1);
}

static size_t count_repeats(const uint8_t *bytes, size_t left) {
    size_t count = 1;
    while (count < left && count < LONGEST_RUN && bytes[count] == bytes[0])
        count++;
    return count;
}

static void add_runs(Text *stream, const uint8_t *bytes, size_t size) {
    for (size_t at = 0, count; at < size; at += count) {
        count = count_repeats(bytes + at, size - at);
        bool repeats = count >= SHORTEST_REPEAT;
        while (!repeats && at + count < size && count < LONGEST_RUN &&
               count_repeats(bytes + at + count, size - at - count) < SHORTEST_REPEAT)
            count++;
        add_byte(stream, repeats ? REPEATS + count : count);
        text_append(stream, bytes + at, repeats ? 1 : count);
    }
    add_byte(stream, 0);
}

static void define_text(const Nes *nes, const char *name, Text text) {
    define_bytes(nes, name, (const uint8_t *)text.data, (uint32_t)text.size);
}

// An asset that is not used has the values of the first that is.
void screen_tables_define_looks(const Nes *nes, ArtKind kind, const char *palettes_name,
                                const char *places_name, const char *banks_name) {
    Arena *arena = nes->build->arena;
    uint32_t count = nes->art.assets[kind].count;
    uint8_t *places = arena_zeroed(arena, count), *banks = arena_zeroed(arena, count);
    Text palettes = {.arena = arena};
    FOR_EACH_USED_ASSET (asset, &nes->art, kind) {
        size_t value = (size_t)(asset - nes->art.assets[kind].items);
        places[value] = (uint8_t)(palettes.size / sizeof(Palette));
        banks[value] = asset->bank;
        text_append(&palettes,
                    kind == ART_TILESET ? &asset->tileset->palette
                    : kind == ART_LEVEL ? &asset->level->palette
                                        : &asset->background->palette,
                    sizeof(Palette));
    }
    define_text(nes, palettes_name, palettes);
    define_bytes(nes, places_name, places, count);
    define_bytes(nes, banks_name, banks, count);
}

static void define_screens(const Nes *nes) {
    Arena *arena = nes->build->arena;
    uint32_t count = nes->art.assets[ART_BACKGROUND].count;
    uint8_t *starts = arena_zeroed(arena, 2 * (size_t)count);
    Text streams = {.arena = arena};
    FOR_EACH_USED_ASSET (asset, &nes->art, ART_BACKGROUND) {
        uint8_t *start = starts + 2 * (asset - nes->art.assets[ART_BACKGROUND].items);
        start[0] = (uint8_t)streams.size;
        start[1] = (uint8_t)(streams.size >> 8);
        uint8_t nametable[NAMETABLE_BYTES];
        memcpy(nametable, asset->background->cells, NAMETABLE_TILES);
        memcpy(nametable + NAMETABLE_TILES, asset->background->attributes, ATTRIBUTE_BYTES);
        add_runs(&streams, nametable, sizeof nametable);
        if (streams.size <= LARGEST_TABLE)
            continue;
        Diag *d = diag_error(nes->build, E_ROM_FULL, asset->name.span,
                             "%s: with it the backgrounds take %zu bytes, and ROM has %d",
                             asset->name.file->name, streams.size, LARGEST_TABLE);
        diag_hint(nes->build, d, "remove some, or leave more of them plain");
        return;
    }
    define_text(nes, "Screens", streams);
    check_define_table(nes->checker, "ScreenStarts", TYPE_WORD, starts, count);
}

void screen_tables_define(const Nes *nes) {
    static const uint8_t bank_numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    define_number(nes, "TableBits", nes->art.table_bits);
    define_flag(nes, "HasBanks", nes->art.bank_count > 1);
    if (nes->art.bank_count > 1)
        define_bytes(nes, "BankNumbers", bank_numbers, nes->art.bank_count);
    if (nes_calls(nes, ROLES(ROLE_LOAD_TILESET)))
        screen_tables_define_looks(nes, ART_TILESET, "TilesetPalettes", "TilesetPlaces",
                                   "TilesetBanks");
    if (!nes_calls(nes, ROLES(ROLE_SHOW)))
        return;
    screen_tables_define_looks(nes, ART_BACKGROUND, "ScreenPalettes", "ScreenPlaces",
                               "ScreenBanks");
    define_screens(nes);
}
