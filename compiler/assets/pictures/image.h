// image.h: PNG files, as indexes or as colours.
#pragma once
#include "compiler/assets/conversion.h"

typedef struct {
    uint8_t red, green, blue, alpha;
} Rgba;

typedef struct {
    uint32_t width, height;
    bool is_indexed, has_alpha_channel;
    uint8_t *indexes; // one of these two has the pixels, row by row
    Rgba *colors;
    uint32_t entry_count;
    Rgba entries[256];
} Image;

static inline bool rgba_is_opaque(Rgba color) {
    return color.alpha >= 128;
}

static inline Rgba image_color(const Image *image, size_t pixel) {
    return image->is_indexed ? image->entries[image->indexes[pixel]] : image->colors[pixel];
}

bool image_is_png(Bytes content);

// Both read `c->blamed`. The first gives only the size, so that a wrong one costs no decoding.
bool image_open(Conversion *c, Image *image);
bool image_decode(Conversion *c, Image *image);
// Whether both sides are multiples of 8, which is an error otherwise.
bool image_has_whole_tiles(Conversion *c, const Image *image);

// A PNG file of these colours; it has no data if libpng fails.
Bytes image_encode(Arena *arena, const Rgba *colors, uint32_t width, uint32_t height);
