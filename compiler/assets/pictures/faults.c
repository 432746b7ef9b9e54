// faults.c: shows an artist where a picture breaks a rule: in words, and on request in a copy in
// which the offending areas are framed and all else is dimmed.
#include "compiler/assets/pictures/picture.h"

#include <nettle/base64.h>

enum { MOST_MARKED = 8, MOST_MARKED_PIXELS = 16384 * 256 };

// The areas as the artist sees them.
typedef struct {
    const Picture *picture;
    const bool *fails;
    uint32_t columns, rows;
} View;

static View view_of(const Picture *p, const bool *fails) {
    return p->layout ? (View){p, fails, p->layout->columns, p->layout->rows}
                     : (View){p, fails, p->columns, p->rows};
}

static bool cell_fails(const View *view, uint32_t column, uint32_t row) {
    if (column >= view->columns || row >= view->rows)
        return false;
    const Layout *layout = view->picture->layout;
    size_t cell = (size_t)row * view->columns + column;
    return layout ? layout->areas[cell] != NO_AREA && view->fails[layout->areas[cell]]
                  : view->fails[cell];
}

const char *picture_place(const Picture *p, const bool *fails, uint32_t *first) {
    View view = view_of(p, fails);
    for (uint32_t cell = 0; cell < view.columns * view.rows; cell++) {
        uint32_t column = cell % view.columns, row = cell / view.columns;
        if (!cell_fails(&view, column, row))
            continue;
        *first = p->layout ? p->layout->areas[cell] : cell;
        const char *area = text_format(p->c->scratch, "the %ux%u area at pixel %u, %u", p->side,
                                       p->side, column * p->side, row * p->side);
        if (!p->layout)
            return area;
        return text_format(p->c->scratch, "%s (cell %u, %u)", area,
                           column * p->layout->cells_a_side, row * p->layout->cells_a_side);
    }
    for (*first = 0; !fails[*first];)
        ++*first;
    return "a tile that has a class, and that nes.set_metatile could so place,";
}

static Rgba original_at(const View *view, uint32_t x, uint32_t y) {
    const Picture *p = view->picture;
    if (!p->layout)
        return image_color(p->image, (size_t)y * p->image->width + x);
    size_t area = p->layout->areas[y / p->side * view->columns + x / p->side];
    if (area == NO_AREA)
        return (Rgba){0};
    return image_color(p->image, (area * p->side + y % p->side) * p->side + x % p->side);
}

// The frame lies on the pixels around the area, unless the picture ends there.
static Rgba marked_at(const View *view, uint32_t x, uint32_t y, uint32_t width, uint32_t height) {
    static const Rgba frame = {0xFF, 0x00, 0xFF, 0xFF};
    uint32_t side = view->picture->side;
    Rgba color = original_at(view, x, y);
    if (cell_fails(view, x / side, y / side))
        return !x || !y || x == width - 1 || y == height - 1 ? frame : color;
    for (uint32_t corner = 0; corner < 4; corner++)
        if (cell_fails(view, (x - 1 + corner % 2 * 2) / side, (y - 1 + corner / 2 * 2) / side))
            return frame;
    return (Rgba){color.red / 3, color.green / 3, color.blue / 3, color.alpha};
}

static Bytes draw_marked(const View *view) {
    const Picture *p = view->picture;
    uint32_t width = p->layout ? view->columns * p->side : p->image->width;
    uint32_t height = p->layout ? view->rows * p->side : p->image->height;
    if ((size_t)width * height > MOST_MARKED_PIXELS)
        return (Bytes){0};
    Rgba *colors = arena_take(p->c->scratch, (size_t)width * height * sizeof *colors);
    for (uint32_t y = 0; y < height; y++)
        for (uint32_t x = 0; x < width; x++)
            colors[(size_t)y * width + x] = marked_at(view, x, y, width, height);
    return image_encode(p->c->scratch, colors, width, height);
}

const char *picture_mark(const Picture *p, const bool *fails, const char *hint) {
    Conversion *c = p->c;
    if (!names_contain(c->build->request->options.emit, "marked"))
        return text_format(c->scratch, "%s; `--emit marked` shows every such area", hint);
    View view = view_of(p, fails);
    Bytes file = c->converter->marked_count < MOST_MARKED ? draw_marked(&view) : (Bytes){0};
    if (!file.data)
        return hint;
    Arena *arena = c->build->arena;
    char *text = arena_zeroed(arena, BASE64_ENCODE_RAW_LENGTH(file.size) + 1);
    base64_encode_raw(text, file.size, file.data);
    const char *suffix = text_format(arena, ".marked%u.png", ++c->converter->marked_count);
    VECTOR_PUSH(arena, c->build->result->emitted, (EmittedFile){suffix, text});
    return text_format(c->scratch, "%s; see the copy whose name ends in `%s`", hint, suffix);
}
