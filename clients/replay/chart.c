// chart.c: the cycles of each frame as an SVG. Where frames outnumber the columns, a column shows
// the worst of its frames, so that no spike is lost.
#include "clients/replay/chart.h"

enum { WIDTH = 920, HEIGHT = 470, LEFT = 64, PLOT_WIDTH = 840, MOST_COLUMNS = 840 };

#define MAIN_COLOR "#4477aa"
#define NMI_COLOR "#e6a23c"
#define ALARM_COLOR "#cc3311"

typedef struct {
    Text *svg;
    unsigned top, height;
    uint32_t scale; // the cycles at its top edge
} Panel;

static double y_of(const Panel *panel, uint32_t cycles) {
    return panel->top + panel->height * (1 - (double)cycles / panel->scale);
}

static void draw_text(Text *svg, double x, double y, const char *attributes, const char *text) {
    text_printf(svg, "<text x='%.1f' y='%.1f' %s>%s</text>\n", x, y, attributes, text);
}

static void draw_rule(const Panel *panel, uint32_t cycles, const char *attributes) {
    text_printf(panel->svg, "<path d='M%d %.1fh%d' %s/>\n", LEFT, y_of(panel, cycles), PLOT_WIDTH,
                attributes);
}

static void draw_grid(const Panel *panel, const char *title, uint32_t step) {
    draw_text(panel->svg, LEFT, panel->top - 10, "font-size='14' font-weight='bold'", title);
    for (uint32_t cycles = 0; cycles <= panel->scale; cycles += step) {
        draw_rule(panel, cycles, "stroke='#ddd'");
        draw_text(panel->svg, LEFT - 8, y_of(panel, cycles) + 4, "text-anchor='end'",
                  text_format(panel->svg->arena, "%u", cycles));
    }
}

static void draw_limit(const Panel *panel, uint32_t cycles, const char *label, bool on_left) {
    draw_rule(panel, cycles, "stroke='#222' stroke-dasharray='6 4'");
    draw_text(panel->svg, on_left ? LEFT + 4 : LEFT + PLOT_WIDTH - 4, y_of(panel, cycles) - 5,
              on_left ? "" : "text-anchor='end'",
              text_format(panel->svg->arena, "%s: %u", label, cycles));
}

static void draw_bar(const Panel *panel, double x, double width, uint32_t from, uint32_t to,
                     const char *color) {
    to = to < panel->scale ? to : panel->scale;
    if (from < to)
        text_printf(panel->svg, "<rect x='%.2f' y='%.1f' width='%.2f' height='%.1f' fill='%s'/>\n",
                    x, y_of(panel, to), width, y_of(panel, from) - y_of(panel, to), color);
}

static FrameCost worst_of(const FrameCost *frames, size_t from, size_t to) {
    FrameCost worst = frames[from];
    for (size_t i = from + 1; i < to; i++) {
        if (frame_work(frames[i]) > frame_work(worst)) {
            worst.busy_cycles = frames[i].busy_cycles;
            worst.nmi_cycles = frames[i].nmi_cycles;
        }
        if (frames[i].vblank_cycles > worst.vblank_cycles)
            worst.vblank_cycles = frames[i].vblank_cycles;
        worst.overran |= frames[i].overran;
    }
    return worst;
}

static void draw_frame_axis(Text *svg, size_t count) {
    size_t step = 1;
    for (unsigned turn = 0; count / step > 12; turn++)
        step = turn % 3 == 1 ? step * 5 / 2 : step * 2; // 1, 2, 5, 10, ...
    for (size_t frame = step; frame <= count; frame += step)
        draw_text(svg, LEFT + PLOT_WIDTH * ((double)frame - 0.5) / (double)count, HEIGHT - 28,
                  "text-anchor='middle'", text_format(svg->arena, "%zu", frame));
    draw_text(svg, LEFT + PLOT_WIDTH / 2.0, HEIGHT - 10, "text-anchor='middle'", "frame");
}

static void draw_legend(Text *svg) {
    static const char *const entries[][2] = {
        {NMI_COLOR, "NMI"}, {MAIN_COLOR, "main thread"}, {ALARM_COLOR, "over budget"}};
    for (unsigned i = 0; i < COUNT_OF(entries); i++) {
        unsigned x = WIDTH - 330 + 110 * i;
        text_printf(svg, "<rect x='%u' y='16' width='10' height='10' fill='%s'/>\n", x,
                    entries[i][0]);
        draw_text(svg, x + 15, 25, "", entries[i][1]);
    }
}

const char *chart_draw(Arena *arena, const FrameCost *frames, size_t count, uint32_t promise) {
    Text svg = {.arena = arena};
    Panel whole = {&svg, 36, 230, 33000}, vblank = {&svg, 310, 114, 2750};
    text_printf(
        &svg,
        "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %d %d' "
        "font-family='sans-serif' font-size='12' fill='#222' shape-rendering='crispEdges'>\n"
        "<rect width='100%%' height='100%%' fill='#fff'/>\n",
        WIDTH, HEIGHT, WIDTH, HEIGHT);
    draw_grid(&whole, "Cycles in each frame", 5000);
    draw_grid(&vblank, "Cycles from the start of VBlank to the last PPU write", 500);
    size_t columns = count < MOST_COLUMNS ? count : MOST_COLUMNS;
    double width = (double)PLOT_WIDTH / (double)columns, bar = width > 6 ? width - 1 : width;
    for (size_t i = 0; i < columns; i++) {
        FrameCost frame = worst_of(frames, i * count / columns, (i + 1) * count / columns);
        double x = LEFT + width * (double)i;
        draw_bar(&whole, x, bar, 0, frame.nmi_cycles, NMI_COLOR);
        draw_bar(&whole, x, bar, frame.nmi_cycles, frame_work(frame),
                 frame.overran ? ALARM_COLOR : MAIN_COLOR);
        draw_bar(&vblank, x, bar, 0, frame.vblank_cycles,
                 frame.vblank_cycles > promise ? ALARM_COLOR : NMI_COLOR);
    }
    draw_limit(&whole, FRAME_CYCLES, "one frame", false);
    draw_limit(&vblank, VBLANK_CYCLES, "VBlank", false);
    if (promise < VBLANK_CYCLES)
        draw_limit(&vblank, promise, "promised by the map", true);
    draw_frame_axis(&svg, count);
    draw_legend(&svg);
    text_add(&svg, "</svg>\n");
    return text_string(&svg);
}
