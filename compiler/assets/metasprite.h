// metasprite.h: animations in the JSON that PNG2CHR Studio exports.
#pragma once
#include "compiler/assets/art.h"

enum { MOST_METASPRITE_FRAMES = 256, MOST_FRAME_PARTS = 64 };

typedef struct {
    int8_t x, y;
    uint8_t tile, attributes;
} MetaspritePart;

typedef struct {
    uint16_t first_part;
    uint8_t part_count, duration;
    int8_t box_x, box_y;
    uint8_t box_width, box_height; // 0 if the frame has no box
} MetaspriteFrame;

typedef struct {
    uint32_t name; // an offset in `names`
    uint16_t first_frame;
    uint8_t frame_count;
    bool loops;
} MetaspriteAnimation;

typedef struct {
    const char *file;
    const char *names; // the asset's own, then its animations', each with a terminator
    const MetaspriteAnimation *animations;
    const MetaspriteFrame *frames;
    const MetaspritePart *parts;
    uint32_t animation_count, frame_count, part_count;
} MetaspriteAsset;

// Reads the request's file `name`, through the cache.
const MetaspriteAsset *asset_read_metasprite(Converter *converter, const char *name);
