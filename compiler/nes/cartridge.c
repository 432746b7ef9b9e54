// cartridge.c: the ROM file's header and tiles, the first palette, and the assets that the options
// name.
#include "compiler/assets/font.h"
#include "compiler/nes/rules.h"

#include <string.h>
#include <strings.h>

enum { HEADER_BYTES = 16, HEADER_BANKS = 5, HEADER_FLAGS = 6, MAPPER_CNROM = 0x30 };
enum {
    PALETTE_BYTES = 32,
    PALETTE_COLORS = 4,
    FIRST_SPRITE_COLOR = 17,
    BLACK = 0x0F,
    WHITE = 0x30
};

bool cartridge_has_font(const Nes *nes) {
    return nes_calls(nes, PRINT_ROLES) && !asset_is_given(nes->build->request->options.chr) &&
           !art_uses(&nes->art, ART_TILESET);
}

static bool has_sprite_zero(const Nes *nes) {
    return nes->written & ROLES(ROLE_SPRITE_ZERO);
}

static const CallSite *first_call(const Nes *nes, Role role) {
    FOR_EACH_CALL (call, nes)
        if (role_of(call) == role)
            return call;
    return NULL;
}

static void define_header(const Nes *nes) {
    static const uint8_t nrom[HEADER_BYTES] = {'N', 'E', 'S', 0x1A, 2, 1};
    const char *mirroring = nes->build->request->options.mirroring;
    bool is_vertical =
        asset_is_given(mirroring) ? strcasecmp(mirroring, "vertical") == 0 : nes->art.has_tiles;
    if (asset_is_given(mirroring) && !is_vertical && strcasecmp(mirroring, "horizontal") != 0) {
        Diag *d = diag_error(nes->build, E_MIRRORING, (Span){0}, "`%s` is no mirroring", mirroring);
        diag_hint(nes->build, d, "write horizontal or vertical");
    }
    uint8_t *header = arena_copy(nes->build->arena, nrom, sizeof nrom);
    header[HEADER_BANKS] = (uint8_t)nes->art.bank_count;
    header[HEADER_FLAGS] = is_vertical | (nes->art.bank_count > 1 ? MAPPER_CNROM : 0);
    nes->checker->program->header = (Bytes){header, sizeof nrom};
    // In an address's high byte, the bit that leads away from nametable 0 and its mirror.
    define_number(nes, "OtherNametableBit", is_vertical ? 0x04 : 0x08);
}

static const uint8_t *read_tiles(const Nes *nes) {
    const char *name = nes->build->request->options.chr;
    if (asset_is_given(name))
        return asset_read_chr(nes->build, name);
    uint8_t *tiles = arena_zeroed(nes->build->arena, CHR_BYTES);
    if (has_sprite_zero(nes))
        font_draw_figures(tiles);
    if (cartridge_has_font(nes))
        font_draw_text(tiles);
    return tiles;
}

static void define_palette(const Nes *nes) {
    static const uint8_t figure_colors[] = {0x16, 0x27, WHITE};
    uint8_t *palette = arena_take(nes->build->arena, PALETTE_BYTES);
    bool has_font = cartridge_has_font(nes);
    for (int i = 0; i < PALETTE_BYTES; i++)
        palette[i] = has_font && i % PALETTE_COLORS == 3 ? WHITE : BLACK;
    if (has_sprite_zero(nes))
        memcpy(palette + FIRST_SPRITE_COLOR, figure_colors, sizeof figure_colors);
    const uint8_t *of_sheets = (const uint8_t *)&nes->art.sprite_palette;
    for (size_t i = 0; nes->art.has_tiles && i < sizeof(Palette); i++)
        if (of_sheets[i] != COLOR_NONE)
            palette[sizeof(Palette) + i] = of_sheets[i];
    define_bytes(nes, "InitialPalette", palette, PALETTE_BYTES);
}

static void define_nametable(const Nes *nes) {
    const CallSite *call = first_call(nes, ROLE_LOAD_BACKGROUND);
    if (asset_has_nametable(&nes->build->request->options)) {
        const uint8_t *nametable = asset_read_nametable(nes->build);
        if (nametable && call) {
            define_bytes(nes, "Nametable", nametable, NAMETABLE_BYTES);
        } else if (nametable) {
            Diag *d = diag_error(nes->build, E_NAMETABLE_OPTIONS, nes->checker->last_end,
                                 "a nametable is given, but never loaded");
            diag_hint(nes->build, d, "add `nes.load_background()` before `nes.run`");
        }
    } else if (call && !nes->build->error_count) {
        Diag *d = diag_error(nes->build, E_NO_NAMETABLE, call->span, "no nametable is given");
        diag_hint(nes->build, d,
                  "give --nametable, or --nametable-tiles and --nametable-attributes");
    }
}

static void define_collision_map(const Nes *nes) {
    const char *name = nes->build->request->options.collision_map;
    const CallSite *call = first_call(nes, ROLE_COLLISION_MAP);
    if (asset_is_given(name)) {
        const uint8_t *map = asset_read_collision_map(nes->build, name);
        if (map && call) {
            define_bytes(nes, "CollisionMap", map, COLLISION_MAP_BYTES);
        } else if (map) {
            Diag *d = diag_error(nes->build, E_COLLISION_UNPAIRED, nes->checker->last_end,
                                 "the collision map `%s` is never asked about", name);
            diag_hint(nes->build, d, "call `nes.background_collision`, or leave the map out");
        }
    } else if (call && !call->has_errors) {
        Diag *d =
            diag_error(nes->build, E_COLLISION_UNPAIRED, call->span, "no collision map is given");
        diag_hint(nes->build, d, "give one by --collision-map");
    }
}

void cartridge_define(Nes *nes) {
    define_nametable(nes);
    define_collision_map(nes);
    nes->checker->program->graphics = pattern_tables_pack(nes, read_tiles(nes));
    define_header(nes);
    define_palette(nes);
}
