// sheets.c: cuts a sprite sheet into frames, and those into cells.
#include "compiler/assets/pictures/converters.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_FRAME_SIDE = 256, MOST_CELLS_A_FRAME = 64, CELL_PIXELS = TILE_SIDE * TILE_SIDE };

typedef struct {
    uint32_t width, height;
} FrameSize;

// 0 for anything but a side that a frame can have in a sheet of `whole` pixels.
static uint32_t read_side(const char **text, uint32_t whole) {
    char *end;
    unsigned long side = strtoul(*text, &end, 10);
    *text = end + strspn(end, " ");
    return side && side <= whole && side % TILE_SIDE == 0 && whole % side == 0 ? (uint32_t)side : 0;
}

static bool read_frame_size(Conversion *c, const Image *image, FrameSize *size) {
    const char *text = c->name->selector;
    *size = (FrameSize){image->width, image->height};
    if (text) {
        size->width = read_side(&text, image->width);
        bool has_cross = *text == 'x' || *text == 'X';
        text += has_cross;
        size->height = read_side(&text, image->height);
        if (!size->width || !has_cross || !size->height || *text)
            return conversion_fail(
                c, E_ASSET_PART,
                "write the size as in `#16x24`, in multiples of 8 that divide the sheet",
                "frames of `%s` do not cut up its %ux%u pixels", c->name->selector, image->width,
                image->height);
    }
    if (size->width <= LARGEST_FRAME_SIDE && size->height <= LARGEST_FRAME_SIDE)
        return true;
    return conversion_fail(
        c, E_ASSET_SIZE, "give the size of one frame after the name, as in `#16x24`",
        "a frame of %ux%u pixels is larger than the screen", size->width, size->height);
}

// Shades become their colours, so that they can share a sub-palette with other sheets.
static uint8_t sheet_code(const Picture *p, uint8_t code) {
    if (p->rule != RULE_SHADES)
        return code;
    return code ? p->palette.colors[0][code] : CODE_CLEAR;
}

ColorSet sheet_cell_codes(const SheetCell *cell) {
    ColorSet codes = 0;
    for (int i = 0; i < CELL_PIXELS; i++)
        codes |= COLOR_BIT(cell->pixels[i]);
    return codes & ~COLOR_BIT(CODE_CLEAR);
}

static bool has_pixels(const Picture *p, size_t area) {
    return p->area_codes[area] & ~(p->rule == RULE_SHADES ? COLOR_BIT(0) : 0);
}

static void add_cell(const Picture *p, SpriteSheet *sheet, uint32_t x, uint32_t y, uint32_t frame) {
    SheetCell *cell = &sheet->cells[sheet->cell_count++];
    cell->x = x;
    cell->y = y;
    cell->frame = (uint8_t)frame;
    for (size_t i = 0; i < CELL_PIXELS; i++)
        cell->pixels[i] =
            sheet_code(p, p->codes[(y + i / TILE_SIDE) * p->stride + x + i % TILE_SIDE]);
    sheet->used |= sheet_cell_codes(cell);
}

static bool cut_frame(const Picture *p, SpriteSheet *sheet, uint32_t frame) {
    uint32_t across = p->image->width / sheet->frame_width, count = 0;
    uint32_t left = frame % across * sheet->frame_width, top = frame / across * sheet->frame_height;
    for (uint32_t y = top; y < top + sheet->frame_height; y += TILE_SIDE)
        for (uint32_t x = left; x < left + sheet->frame_width; x += TILE_SIDE)
            if (has_pixels(p, (size_t)y / TILE_SIDE * p->columns + x / TILE_SIDE) &&
                count++ < MOST_CELLS_A_FRAME && frame < MOST_FRAMES)
                add_cell(p, sheet, x, y, frame);
    if (count && frame >= MOST_FRAMES)
        return conversion_fail(p->c, E_ASSET_SIZE, "split the sheet, or cut it into larger frames",
                               "frame %u, at pixel %u, %u, is past the last that can be drawn, %d",
                               frame, left, top, MOST_FRAMES - 1);
    if (count > MOST_CELLS_A_FRAME)
        return conversion_fail(
            p->c, E_ASSET_SIZE,
            "give the size of one frame after the name, as in `#16x24`, or draw less",
            "frame %u, at pixel %u, %u, needs %u sprites of 8x8 pixels, and the "
            "console has %d",
            frame, left, top, count, MOST_CELLS_A_FRAME);
    return true;
}

Bytes sheet_convert(Conversion *c) {
    Image image;
    FrameSize size;
    Picture p = {c, &image, .purpose = FOR_SHEET};
    if (!image_open(c, &image) || !image_has_whole_tiles(c, &image) ||
        !read_frame_size(c, &image, &size) || !image_decode(c, &image) || !picture_read(&p))
        return (Bytes){0};
    size_t room = 0;
    for (size_t area = 0; area < picture_area_count(&p); area++)
        room += has_pixels(&p, area) && room < (size_t)MOST_FRAMES * MOST_CELLS_A_FRAME;
    size_t bytes = sizeof(SpriteSheet) + room * sizeof(SheetCell);
    SpriteSheet *sheet = arena_zeroed(c->scratch, bytes);
    sheet->is_indexed = p.rule == RULE_INDEXES;
    sheet->is_shaded = p.rule == RULE_SHADES;
    sheet->palette = p.palette;
    sheet->frame_width = size.width;
    sheet->frame_height = size.height;
    assert(size.width && size.height);
    sheet->frame_count = image.width / size.width * (image.height / size.height);
    for (uint32_t frame = 0; frame < sheet->frame_count; frame++)
        if (!cut_frame(&p, sheet, frame))
            return (Bytes){0};
    return (Bytes){(const uint8_t *)sheet, bytes};
}
