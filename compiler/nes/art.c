// art.c: the program's asset constants.
#include "compiler/nes/rules.h"

#include <string.h>

enum { MOST_ASSETS = 256 };

static bool is_same_name(const AssetName *a, const AssetName *b) {
    return a->file == b->file &&
           strcmp(a->selector ? a->selector : "", b->selector ? b->selector : "") == 0;
}

int32_t art_read_constant(Checker *checker, TypeId type, const AssetName *name) {
    Nes *nes = nes_of(checker);
    ArtKind kind = type - TYPE_BACKGROUND;
    uint32_t count = nes->art.assets[kind].count;
    for (uint32_t i = 0; i < count; i++)
        if (is_same_name(&nes->art.assets[kind].items[i].name, name))
            return (int32_t)i;
    if (count == MOST_ASSETS) {
        Diag *d = diag_error(nes->build, E_ASSET_LIMIT, name->span, "there are over %d of `%s`",
                             MOST_ASSETS, checker->program->types.items[type].name);
        diag_hint(nes->build, d, "remove those that are not used");
        return 0;
    }
    VECTOR_PUSH(nes->build->arena, nes->art.assets[kind], (ArtAsset){.name = *name});
    return (int32_t)count;
}

static void note_use(Nes *nes, TypeId type, int32_t value) {
    ArtKind kind = type - TYPE_BACKGROUND;
    if (kind < ASSET_KIND_COUNT && (uint32_t)value < nes->art.assets[kind].count)
        nes->art.assets[kind].items[value].is_used = true;
}

static void note_uses_in_data(Nes *nes, TypeId id, const uint8_t *data) {
    const Type *types = nes->checker->program->types.items, *type = &types[id];
    if (type->kind == KIND_HANDLE)
        note_use(nes, id, *data);
    for (uint32_t i = 0; i < type->fields.count; i++)
        note_uses_in_data(nes, type->fields.items[i].type, data + type->fields.items[i].offset);
    if (type->kind != KIND_ARRAY || types[type->element].kind == KIND_INTEGER ||
        !types[type->element].size)
        return;
    for (uint32_t at = 0; at < type->size; at += types[type->element].size)
        note_uses_in_data(nes, type->element, data + at);
}

// A value can only come from a constant, or be the zero that a variable starts as.
void art_note_uses(Nes *nes) {
    const Program *program = nes->checker->program;
    for (NodeId id = 1; id < program->nodes.count; id++)
        if (program->nodes.items[id].kind == NODE_CONSTANT)
            note_use(nes, program->nodes.items[id].type, program->nodes.items[id].value);
    for (SymbolId id = 1; id < program->symbols.count; id++) {
        const Symbol *symbol = &program->symbols.items[id];
        if (symbol->storage == STORAGE_ROM)
            note_uses_in_data(nes, symbol->type, symbol->data);
        else if (symbol->storage == STORAGE_GLOBAL)
            note_use(nes, symbol->type, 0);
    }
}

void art_keep_tileset(Checker *checker, CallSite *call) {
    Nes *nes = nes_of(checker);
    int32_t value;
    if (call->has_errors || !placement_require_top_level(nes, call))
        return;
    if (check_is_constant(checker, call->arguments[0].node, &value)) {
        if ((uint32_t)value < nes->art.assets[ART_TILESET].count)
            nes->art.assets[ART_TILESET].items[value].is_kept = true;
        return;
    }
    Diag *d = diag_error(nes->build, E_NOT_CONSTANT, call->arguments[0].span,
                         "the tileset to keep must be known at compile time");
    diag_hint(nes->build, d, "name its constant; `nes.load_tileset` takes any value");
}

static bool convert(Art *art, ArtKind kind, ArtAsset *asset) {
    Converter *converter = &art->converter;
    switch (kind) {
    case ART_BACKGROUND: return (asset->background = art_background(converter, &asset->name));
    case ART_TILESET: return (asset->tileset = art_tileset(converter, &asset->name));
    case ART_SPRITES: return (asset->sheet = art_sheet(converter, &asset->name));
    default: return (asset->level = art_level(converter, &asset->name, art->changes_metatiles));
    }
}

static bool combine_sheets(Nes *nes) {
    Art *art = &nes->art;
    VECTOR(NamedSheet) sheets = {0};
    FOR_EACH_USED_ASSET (asset, art, ART_SPRITES)
        VECTOR_PUSH(nes->build->arena, sheets, (NamedSheet){&asset->name, asset->sheet});
    art->sprite_tiles = ARENA_NEW(nes->build->arena, Tiles);
    return art_combine_sheets(&art->converter, sheets.items, sheets.count, &art->sprite_palette,
                              art->sprite_tiles);
}

// Text is in colour 3, so that is white unless the art has its own.
static void complete_palette(const Nes *nes, Palette *palette) {
    uint8_t *colors = (uint8_t *)palette;
    for (size_t i = 0; i < sizeof *palette; i++)
        if (colors[i] == COLOR_NONE)
            colors[i] = i % SUB_PALETTE_COLORS == 3 && nes_calls(nes, PRINT_ROLES) ? COLOR_WHITE
                                                                                   : COLOR_BLACK;
}

void art_settle(Nes *nes) {
    Art *art = &nes->art;
    bool has_any = false, is_converted = true;
    for (ArtKind kind = 0; kind < ART_KIND_COUNT; kind++) {
        for (uint32_t i = 0; i < art->assets[kind].count; i++) {
            is_converted &= convert(art, kind, &art->assets[kind].items[i]);
            has_any = true;
        }
    }
    if (!has_any || !is_converted)
        return;
    art_note_uses(nes);
    for (ArtKind kind = 0; kind < ART_KIND_COUNT; kind++)
        art->has_tiles |= art_uses(art, kind);
    FOR_EACH_USED_ASSET (asset, art, ART_BACKGROUND)
        complete_palette(nes, &asset->background->palette);
    FOR_EACH_USED_ASSET (asset, art, ART_TILESET)
        complete_palette(nes, &asset->tileset->palette);
    FOR_EACH_USED_ASSET (asset, art, ART_LEVEL)
        complete_palette(nes, &asset->level->palette);
    art->has_tiles = art->has_tiles && combine_sheets(nes);
}
