// report.c: lays a source line out in terminal cells, so that the caret stands under the span
// whatever tabs and wide characters come before it.
#include "clients/cli/report.h"
#include "clients/cli/terminal.h"
#include "compiler/base/plaintext.h"
#include "compiler/base/source.h"

#include <locale.h>
#include <string.h>
#include <wchar.h>

// Of a longer line, only a window around the span's start is shown.
enum { TAB_CELLS = 4, WINDOW_CHARACTERS = 160, LEAD_CHARACTERS = 60 };

typedef struct {
    const char *severity, *bold, *gutter, *plain;
} Style;

typedef struct {
    Text text;
    uint32_t cells;
    uint32_t caret_start, caret_end; // in cells
} Excerpt;

static Style choose_style(const Diagnostic *diagnostic, bool coloured) {
    if (!coloured)
        return (Style){"", "", "", ""};
    return (Style){diagnostic->is_error ? "\033[1;31m" : "\033[1;33m", "\033[1m", "\033[1;34m",
                   "\033[0m"};
}

static void add_ascii(Excerpt *excerpt, const char *text, uint32_t cells) {
    text_append(&excerpt->text, text, cells);
    excerpt->cells += cells;
}

static void add_glyph(Excerpt *excerpt, uint8_t first_byte, Glyph glyph) {
    if (first_byte == '\t') {
        add_ascii(excerpt, "    ", TAB_CELLS - excerpt->cells % TAB_CELLS);
        return;
    }
    int cells = wcwidth((wchar_t)glyph.number);
    text_append(&excerpt->text, glyph.shown.data, glyph.shown.size);
    excerpt->cells += cells < 0 ? 1 : (uint32_t)cells;
}

// The span is from column `first` up to `last`.
static Excerpt lay_out(Arena *arena, Bytes line, uint32_t first, uint32_t last) {
    Excerpt excerpt = {.text = {.arena = arena}};
    bool is_far = first > WINDOW_CHARACTERS - LEAD_CHARACTERS && line.size > WINDOW_CHARACTERS;
    uint32_t from = is_far ? first - LEAD_CHARACTERS : 1, column = 1;
    if (is_far)
        add_ascii(&excerpt, "...", 3);
    const uint8_t *at = line.data, *end = at + line.size;
    for (uint32_t shown = 0; at < end && shown < WINDOW_CHARACTERS;) {
        Glyph glyph = terminal_glyph(at, end);
        if (column >= from) {
            add_glyph(&excerpt, *at, glyph);
            shown++;
        }
        // The compiler counts no column for a stray continuation byte.
        column += (*at & 0xC0) != 0x80;
        at += glyph.size;
        excerpt.caret_start = column <= first ? excerpt.cells : excerpt.caret_start;
        excerpt.caret_end = column <= last ? excerpt.cells : excerpt.caret_end;
    }
    if (at < end)
        add_ascii(&excerpt, "...", 3);
    return excerpt;
}

static bool is_ascii(Bytes line) {
    for (size_t i = 0; i < line.size; i++)
        if (line.data[i] >= 0x80)
            return false;
    return true;
}

// The widths of characters come from a UTF-8 locale, whichever one the user has set. Loading it is
// most of a diagnostic's cost.
static Excerpt excerpt_of(Arena *arena, const Diagnostic *diagnostic, Bytes line) {
    uint32_t last = diagnostic->end_line > diagnostic->line ? UINT32_MAX : diagnostic->end_column;
    if (is_ascii(line))
        return lay_out(arena, line, diagnostic->column, last);
    locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t before = uselocale(unicode);
    Excerpt excerpt = lay_out(arena, line, diagnostic->column, last);
    uselocale(before);
    if (unicode)
        freelocale(unicode);
    return excerpt;
}

static void add_excerpt(Text *output, const Diagnostic *diagnostic, Bytes line, Style style) {
    Arena scratch = {0};
    Excerpt excerpt = excerpt_of(&scratch, diagnostic, line);
    if (excerpt.text.size) {
        text_printf(output, "%s%5u |%s %s\n", style.gutter, diagnostic->line, style.plain,
                    excerpt.text.data);
        int gutter_cells = (int)strlen(text_format(&scratch, "%5u", diagnostic->line));
        text_printf(output, "%s%*s |%s %*s%s^", style.gutter, gutter_cells, "", style.plain,
                    (int)excerpt.caret_start, "", style.severity);
        for (uint32_t cell = excerpt.caret_start + 1; cell < excerpt.caret_end; cell++)
            text_add(output, "^");
        text_printf(output, "%s\n", style.plain);
    }
    arena_free(&scratch);
}

static void add_indented(Text *output, const char *text, const char *line_break) {
    for (const char *at = command_printable(output->arena, text); *at; at++) {
        if (*at != '\n')
            text_append(output, at, 1);
        else if (at[1])
            text_add(output, line_break);
    }
}

Bytes report_line(Quoter *quoter, const InputFile *file, uint32_t number) {
    Bytes source = file->content;
    if (!source.size || (!plaintext_has_utf16_mark(source) &&
                         memchr(source.data, 0, source.size < 16 ? source.size : 16)))
        return (Bytes){0};
    if (quoter->file != file)
        quoter->id = source_add(&quoter->finder, "", source, false);
    quoter->file = file;
    return source_line(&quoter->finder, quoter->id, number);
}

void report_diagnostic(Text *output, const Diagnostic *diagnostic, const char *path, Bytes line,
                       bool coloured) {
    Arena *arena = output->arena;
    Style style = choose_style(diagnostic, coloured);
    text_printf(output, "%s%s:%u:%u:%s %s%s %s:%s %s", style.bold, terminal_line(arena, path),
                diagnostic->line, diagnostic->column, style.plain, style.severity,
                diagnostic->is_error ? "error" : "warning", terminal_line(arena, diagnostic->code),
                style.plain, style.bold);
    add_indented(output, diagnostic->message, "\n        ");
    text_printf(output, "%s\n", style.plain);
    if (line.size)
        add_excerpt(output, diagnostic, line, style);
    if (diagnostic->hint && *diagnostic->hint) {
        text_printf(output, "      %s=%s %shint:%s ", style.gutter, style.plain, style.bold,
                    style.plain);
        add_indented(output, diagnostic->hint, "\n              ");
        text_add(output, "\n");
    }
}
