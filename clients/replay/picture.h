// picture.h: the emulator's pictures as colours and as PNG files.
#pragma once
#include "clients/replay/emulator/emulator.h"
#include "compiler/base/text.h"

typedef struct {
    uint8_t red, green, blue;
} Rgb;

typedef struct {
    Rgb pixels[SCREEN_HEIGHT][SCREEN_WIDTH];
} Image;

Rgb picture_color(unsigned color, unsigned emphasis);
void picture_to_image(const Picture *picture, Image *image);

Bytes image_to_png(Arena *arena, const Image *image);
// Returns what is wrong with the file, or NULL.
const char *image_from_png(Arena *arena, Bytes png, Image *image);

typedef struct {
    uint32_t count;
    unsigned left, top, right, bottom; // of the pixels that differ, all included
} Difference;

// Draws `marked` as a faded copy of `actual`, with the pixels that differ in red.
Difference image_compare(const Image *expected, const Image *actual, Image *marked);
