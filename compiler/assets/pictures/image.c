// image.c: libpng, with limits. All memory of ours is taken before the library is entered.
#include "compiler/assets/pictures/image.h"

#include <png.h>
#include <stdio.h>
#include <string.h>

enum { SIGNATURE_BYTES = 8, WIDTH_AT = 16, HEIGHT_AT = 20, COLOR_TYPE_AT = 25, HEADER_BYTES = 33 };
enum { MOST_PIXELS = 4096 * 4096, MOST_PIXELS_IN_ALL = 2 * MOST_PIXELS };

static const char export_again[] = "export the picture again, as PNG";

typedef struct {
    Bytes rest;
    char fault[100];
} Decoder;

bool image_is_png(Bytes content) {
    return content.size >= SIGNATURE_BYTES && png_sig_cmp(content.data, 0, SIGNATURE_BYTES) == 0;
}

// Files that are often found under a PNG's name.
static bool refuse_other_kind(Conversion *c, Bytes file) {
    static const struct {
        const char *start, *kind, *hint;
    } kinds[] = {
        {"BM", "a BMP", export_again},
        {"\xFF\xD8\xFF", "a JPEG", "export the original as PNG; JPEG blurs its colours"},
        {"GIF8", "a GIF", export_again},
        {"RIFF", "a WebP", export_again},
        {"8BPS", "a Photoshop file", export_again},
        {"gimp xcf", "a GIMP file", export_again},
        {"version https://git-lfs", "Git LFS's pointer to one", "run `git lfs pull`"},
        {"\x89PNG", "one whose line ends were converted",
         "copy it again as binary; for Git, add `*.png binary` to .gitattributes"},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        size_t size = strlen(kinds[i].start);
        if (file.size > size && memcmp(file.data, kinds[i].start, size) == 0)
            return conversion_fail(c, E_ASSET_FORMAT, kinds[i].hint,
                                   "it is not a PNG picture, but %s", kinds[i].kind);
    }
    return conversion_fail(c, E_ASSET_FORMAT, export_again, "it is not a PNG picture");
}

bool image_open(Conversion *c, Image *image) {
    Bytes file = c->blamed->content;
    if (!image_is_png(file))
        return refuse_other_kind(c, file);
    if (file.size < HEADER_BYTES || memcmp(file.data + WIDTH_AT - 4, "IHDR", 4) != 0)
        return conversion_fail(c, E_ASSET_FORMAT, export_again,
                               "its header is damaged or cut short");
    *image = (Image){.width = png_get_uint_32(file.data + WIDTH_AT),
                     .height = png_get_uint_32(file.data + HEIGHT_AT),
                     .is_indexed = file.data[COLOR_TYPE_AT] == PNG_COLOR_TYPE_PALETTE,
                     .has_alpha_channel = file.data[COLOR_TYPE_AT] & PNG_COLOR_MASK_ALPHA};
    uint64_t pixels = (uint64_t)image->width * image->height;
    if (!pixels || pixels > MOST_PIXELS)
        return conversion_fail(
            c, E_ASSET_SIZE, "crop it to the part that the game uses",
            "it is %ux%u pixels, and a picture has from 1 to as many as 4096x4096", image->width,
            image->height);
    return true;
}

bool image_has_whole_tiles(Conversion *c, const Image *image) {
    if (image->width % TILE_SIDE == 0 && image->height % TILE_SIDE == 0)
        return true;
    return conversion_fail(c, E_ASSET_SIZE, "crop it, or enlarge its canvas, to whole tiles of 8x8",
                           "it is %ux%u pixels, but both sides must be multiples of 8",
                           image->width, image->height);
}

static void on_error(png_structp png, const char *message) {
    Decoder *decoder = png_get_error_ptr(png);
    snprintf(decoder->fault, sizeof decoder->fault, "%s", message);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, const char *message) {
    (void)png;
    (void)message;
}

static void on_read(png_structp png, uint8_t *to, size_t size) {
    Decoder *decoder = png_get_io_ptr(png);
    if (size > decoder->rest.size)
        png_error(png, "it is cut short");
    memcpy(to, decoder->rest.data, size);
    decoder->rest = (Bytes){decoder->rest.data + size, decoder->rest.size - size};
}

// An index beyond the palette is opaque black, as in browsers.
static void read_entries(png_structp png, png_infop info, Image *image) {
    png_color *entries = NULL;
    uint8_t *alphas = NULL;
    int entry_count = 0, alpha_count = 0;
    png_get_PLTE(png, info, &entries, &entry_count);
    png_get_tRNS(png, info, &alphas, &alpha_count, NULL);
    for (int i = 0; i < (int)COUNT_OF(image->entries); i++) {
        png_color entry = i < entry_count ? entries[i] : (png_color){0};
        image->entries[i] =
            (Rgba){entry.red, entry.green, entry.blue, i < alpha_count ? alphas[i] : 0xFF};
    }
    image->entry_count = (uint32_t)entry_count;
}

static void read_pixels(png_structp png, png_infop info, Image *image) {
    // Skips all chunks but those of the pixels, so that none is inflated for nothing.
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
#ifdef PNG_IGNORE_ADLER32
    // Each chunk has its own checksum, and this second one takes as long as inflating.
    png_set_option(png, PNG_IGNORE_ADLER32, PNG_OPTION_ON);
#endif
    png_read_info(png, info);
    if (image->is_indexed) {
        read_entries(png, info, image);
        png_set_packing(png);
    } else {
        png_set_expand(png);
        png_set_strip_16(png);
        png_set_gray_to_rgb(png);
        png_set_add_alpha(png, 0xFF, PNG_FILLER_AFTER);
    }
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    size_t stride = image->width * (image->is_indexed ? 1 : sizeof(Rgba));
    if (png_get_rowbytes(png, info) != stride || png_get_image_height(png, info) != image->height)
        png_error(png, "its header is inconsistent");
    uint8_t *pixels = image->is_indexed ? image->indexes : (uint8_t *)image->colors;
    for (int pass = 0; pass < passes; pass++)
        for (uint32_t y = 0; y < image->height; y++)
            png_read_row(png, pixels + y * stride, NULL);
    png_read_end(png, NULL);
}

static bool try_reading(png_structp png, png_infop info, Image *image) {
    if (setjmp(png_jmpbuf(png)))
        return false;
    read_pixels(png, info, image);
    return true;
}

bool image_decode(Conversion *c, Image *image) {
    size_t pixels = (size_t)image->width * image->height;
    c->decoded_pixels += pixels;
    if (c->decoded_pixels > MOST_PIXELS_IN_ALL)
        return conversion_fail(c, E_ASSET_SIZE, "crop the tilesets to the tiles that the game uses",
                               "with it, the level's pictures have over %d pixels",
                               MOST_PIXELS_IN_ALL);
    if (image->is_indexed)
        image->indexes = arena_zeroed(c->scratch, pixels);
    else
        image->colors = arena_take(c->scratch, pixels * sizeof(Rgba));
    Decoder decoder = {c->blamed->content, "there is no memory left"};
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &decoder, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    png_set_read_fn(png, &decoder, on_read);
    bool is_read = info && try_reading(png, info, image);
    png_destroy_read_struct(&png, &info, NULL);
    return is_read || conversion_fail(c, E_ASSET_FORMAT, export_again, "the PNG is damaged: %s",
                                      decoder.fault);
}

Bytes image_encode(Arena *arena, const Rgba *colors, uint32_t width, uint32_t height) {
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = width,
                       .height = height,
                       .format = PNG_FORMAT_RGBA,
                       .flags = PNG_IMAGE_FLAG_FAST};
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
    uint8_t *file = arena_take(arena, size);
    bool is_written = png_image_write_to_memory(&image, file, &size, 0, colors, 0, NULL);
    return is_written ? (Bytes){file, size} : (Bytes){0};
}
