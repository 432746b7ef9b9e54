// metasprite_tables.c: the ROM tables of the units Metasprites, Animations and Collision, which
// describe their contents. Only those that a linked routine names end up in the ROM.
#include "compiler/nes/rules.h"

#define FRAME_TABLES(X)                                                                            \
    X(FramePartsLow)                                                                               \
    X(FramePartsHigh)                                                                              \
    X(FramePartCount)                                                                              \
    X(FrameDuration)                                                                               \
    X(FrameSequel)                                                                                 \
    X(FrameAsset)                                                                                  \
    X(BoxLeft)                                                                                     \
    X(BoxTop)                                                                                      \
    X(BoxWidth)                                                                                    \
    X(BoxHeight)

typedef struct {
#define X(name) uint8_t name[MOST_METASPRITE_FRAMES];
    FRAME_TABLES(X)
#undef X
} FrameTables;

enum { SEQUEL_NEXT, SEQUEL_FIRST, SEQUEL_NONE };
enum { PART_BIAS = 4, BOX_BIAS = 128 };

static void add_parts(Text *parts, const MetaspriteAsset *data) {
    for (uint32_t i = 0; i < data->part_count; i++) {
        MetaspritePart part = data->parts[i];
        const uint8_t entry[OAM_ENTRY_BYTES] = {(uint8_t)(part.y + PART_BIAS), part.tile,
                                                part.attributes, (uint8_t)(part.x + PART_BIAS)};
        text_append(parts, entry, sizeof entry);
    }
}

static void add_frames(FrameTables *tables, const SpriteAsset *asset, uint32_t asset_index,
                       size_t parts_offset) {
    const MetaspriteAsset *data = asset->data;
    for (uint32_t i = 0; i < data->frame_count; i++) {
        const MetaspriteFrame *frame = &data->frames[i];
        uint32_t at = asset->first_frame + i;
        size_t offset = parts_offset + (size_t)frame->first_part * OAM_ENTRY_BYTES;
        tables->FramePartsLow[at] = (uint8_t)offset;
        tables->FramePartsHigh[at] = (uint8_t)(offset >> 8);
        tables->FramePartCount[at] = frame->part_count;
        tables->FrameDuration[at] = frame->duration;
        tables->FrameAsset[at] = (uint8_t)asset_index;
        tables->BoxLeft[at] = (uint8_t)(frame->box_x + BOX_BIAS);
        tables->BoxTop[at] = (uint8_t)(frame->box_y + BOX_BIAS);
        tables->BoxWidth[at] = frame->box_width;
        tables->BoxHeight[at] = frame->box_height;
    }
    for (uint32_t i = 0; i < data->animation_count; i++) {
        const MetaspriteAnimation *animation = &data->animations[i];
        uint32_t last = asset->first_frame + animation->first_frame + animation->frame_count - 1;
        tables->FrameSequel[last] = animation->loops ? SEQUEL_FIRST : SEQUEL_NONE;
    }
}

static void define_frames(const Nes *nes) {
    FrameTables *tables = ARENA_NEW(nes->build->arena, FrameTables);
    Text parts = {.arena = nes->build->arena};
    uint32_t frame_count = 0;
    bool fills_oam = false;
    for (uint32_t i = 0; i < nes->assets.count; i++) {
        const SpriteAsset *asset = &nes->assets.items[i];
        add_frames(tables, asset, i, parts.size);
        add_parts(&parts, asset->data);
        frame_count += asset->data->frame_count;
        fills_oam |= asset->most_parts == OAM_ENTRIES;
    }
#define X(name) define_bytes(nes, #name, tables->name, frame_count);
    FRAME_TABLES(X)
#undef X
    define_bytes(nes, "Parts", (const uint8_t *)parts.data, (uint32_t)parts.size);
    define_flag(nes, "HasFrameOf64", fills_oam);
    define_flag(nes, "HasSeveralAssets", nes->assets.count > 1);
}

static void define_instances(const Nes *nes) {
    uint32_t count = nes->instances.count;
    uint8_t *frames = arena_take(nes->build->arena, count);
    uint8_t *assets = arena_take(nes->build->arena, count);
    uint8_t *entries = arena_take(nes->build->arena, count);
    uint8_t *entry_counts = arena_take(nes->build->arena, count);
    for (uint32_t i = 0; i < count; i++) {
        const Creation *instance = &nes->instances.items[i];
        frames[i] = (uint8_t)instance->frame;
        assets[i] = (uint8_t)instance->asset;
        entries[i] = (uint8_t)(instance->first_entry * OAM_ENTRY_BYTES);
        entry_counts[i] = (uint8_t)nes->assets.items[instance->asset].most_parts;
    }
    define_number(nes, "LastInstance", count ? count - 1 : 0);
    define_bytes(nes, "InstanceFirstFrame", frames, count);
    define_bytes(nes, "InstanceAsset", assets, count);
    define_bytes(nes, "InstanceEntry", entries, count);
    define_bytes(nes, "InstanceEntryCount", entry_counts, count);
}

// Where an instance's entries lie around others, each one's offset leads to the next one's.
static void define_entry_order(const Nes *nes) {
    enum { OAM_BYTES = OAM_ENTRIES * OAM_ENTRY_BYTES };
    uint8_t *next = arena_zeroed(nes->build->arena, OAM_BYTES);
    bool is_scattered = false;
    for (size_t entry = 0; entry < OAM_ENTRIES; entry++) {
        next[entry * OAM_ENTRY_BYTES] = (uint8_t)(nes->next_entry[entry] * OAM_ENTRY_BYTES);
        is_scattered |= nes->next_entry[entry] > entry + 1;
    }
    define_flag(nes, "EntriesAreScattered", is_scattered);
    define_bytes(nes, "NextEntry", next, OAM_BYTES);
}

void metasprites_define(const Nes *nes) {
    if (!nes_calls(nes, METASPRITE_ROLES))
        return;
    define_frames(nes);
    define_instances(nes);
    define_entry_order(nes);
}
