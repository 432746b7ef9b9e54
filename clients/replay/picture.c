// picture.c: colours, still PNG files, and the comparison of two images.
#include "clients/replay/picture.h"

#include "compiler/base/console_colors.h"

#include <assert.h>
#include <png.h>
#include <string.h>

// Emphasis of one channel dims the two others.
static uint8_t channel(uint32_t value, unsigned other_emphasis) {
    return (uint8_t)(other_emphasis ? (value & 0xFF) * 13 / 16 : value);
}

Rgb picture_color(unsigned color, unsigned emphasis) {
    uint32_t rgb = console_colors[color];
    return (Rgb){channel(rgb >> 16, emphasis & 6), channel(rgb >> 8, emphasis & 5),
                 channel(rgb, emphasis & 3)};
}

void picture_to_image(const Picture *picture, Image *image) {
    for (unsigned y = 0; y < SCREEN_HEIGHT; y++)
        for (unsigned x = 0; x < SCREEN_WIDTH; x++)
            image->pixels[y][x] = picture_color(picture->colors[y][x], picture->emphasis[y]);
}

Bytes image_to_png(Arena *arena, const Image *image) {
    png_image png = {.version = PNG_IMAGE_VERSION,
                     .width = SCREEN_WIDTH,
                     .height = SCREEN_HEIGHT,
                     .format = PNG_FORMAT_RGB};
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
    uint8_t *data = arena_take(arena, size);
    bool written = png_image_write_to_memory(&png, data, &size, false, image->pixels, 0, NULL);
    assert(written);
    return (Bytes){data, written ? size : 0};
}

const char *image_from_png(Arena *arena, Bytes file, Image *image) {
    png_image png = {.version = PNG_IMAGE_VERSION};
    if (png_image_begin_read_from_memory(&png, file.data, file.size)) {
        if (png.width != SCREEN_WIDTH || png.height != SCREEN_HEIGHT) {
            png_image_free(&png);
            return text_format(arena, "it is %ux%u, not 256x240", png.width, png.height);
        }
        png.format = PNG_FORMAT_RGB;
        if (png_image_finish_read(&png, &(png_color){0}, image->pixels, 0, NULL))
            return NULL;
    }
    return text_format(arena, "it is not a readable PNG: %s", png.message);
}

static void include(Difference *difference, unsigned x, unsigned y) {
    if (difference->count++ == 0)
        *difference = (Difference){1, x, y, x, y};
    difference->left = x < difference->left ? x : difference->left;
    difference->right = x > difference->right ? x : difference->right;
    difference->bottom = y;
}

Difference image_compare(const Image *expected, const Image *actual, Image *marked) {
    Difference difference = {0};
    for (unsigned y = 0; y < SCREEN_HEIGHT; y++) {
        for (unsigned x = 0; x < SCREEN_WIDTH; x++) {
            Rgb pixel = actual->pixels[y][x];
            uint8_t faded = 170 + (pixel.red + pixel.green + pixel.blue) / 9;
            marked->pixels[y][x] = (Rgb){faded, faded, faded};
            if (memcmp(&pixel, &expected->pixels[y][x], sizeof pixel) != 0) {
                marked->pixels[y][x] = (Rgb){255, 0, 0};
                include(&difference, x, y);
            }
        }
    }
    return difference;
}
