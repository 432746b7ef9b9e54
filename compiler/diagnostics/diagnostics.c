// diagnostics.c: keeps diagnostics with their spans, and at the end sorts, cuts and places them.
#include "compiler/diagnostics/diagnostics.h"

#include "compiler/base/plaintext.h"
#include "compiler/base/source.h"

#include <stdlib.h>
#include <string.h>

// More are kept than are reported, because they do not arrive in the order of the source.
enum { MOST_REPORTED = 100, MOST_KEPT = 2000, LONGEST_MESSAGE = 8000 };

struct Diag {
    DiagCode code;
    bool is_error;
    uint32_t sequence;
    Span span;
    const char *file, *message, *hint;
};

static const Explanation explanations[] = {
#define CODE(name, code, title, explanation) {code, title, explanation},
#include "compiler/diagnostics/codes.def"
#undef CODE
};

const Explanation *compiler_explanations(size_t *count) {
    *count = COUNT_OF(explanations);
    return explanations;
}

PRINTF_LIKE(2, 0) static const char *format_text(Build *build, const char *format, va_list values) {
    Text text = {.arena = build->arena};
    text_vprintf(&text, format, values);
    return text_string(&text);
}

static Diag *add(Build *build, DiagCode code, bool is_error, Span span, const char *message) {
    Diag *diag = ARENA_NEW(build->arena, Diag);
    const char *file = span.file ? build->sources.items[span.file].name : build->request->entry;
    *diag = (Diag){code, is_error, build->diagnostics.count, span, file ? file : "", message, ""};
    VECTOR_PUSH(build->arena, build->diagnostics, diag);
    return diag;
}

Diag *diag_verror(Build *build, DiagCode code, Span span, const char *format, va_list arguments) {
    if (++build->error_count > MOST_KEPT)
        return NULL;
    return add(build, code, true, span, format_text(build, format, arguments));
}

Diag *diag_error(Build *build, DiagCode code, Span span, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Diag *diag = diag_verror(build, code, span, format, arguments);
    va_end(arguments);
    return diag;
}

Diag *diag_warning(Build *build, DiagCode code, Span span, const char *format, ...) {
    if (++build->warning_count > MOST_KEPT)
        return NULL;
    va_list arguments;
    va_start(arguments, format);
    const char *message = format_text(build, format, arguments);
    va_end(arguments);
    return add(build, code, build->request->options.deny_warnings, span, message);
}

void diag_hint(Build *build, Diag *diag, const char *format, ...) {
    if (!diag)
        return;
    va_list arguments;
    va_start(arguments, format);
    diag->hint = format_text(build, format, arguments);
    va_end(arguments);
}

bool diagnostics_failed(const Build *build) {
    return build->error_count || (build->warning_count && build->request->options.deny_warnings);
}

// Users' bytes as text that is safe to show: valid UTF-8, with no control character but LF.
static const char *clean(Arena *arena, const char *string) {
    Text text = {.arena = arena};
    size_t length = strnlen(string, LONGEST_MESSAGE);
    for (size_t at = 0; at < length; at++) {
        const char *line_end = memchr(string + at, '\n', length - at);
        size_t end = line_end ? (size_t)(line_end - string) : length;
        plaintext_show(&text, (Bytes){(const uint8_t *)string + at, end - at});
        text_add(&text, line_end ? "\n" : "");
        at = end;
    }
    if (string[length])
        text_add(&text, "...");
    return text_string(&text);
}

static int compare_places(const void *left, const void *right) {
    const Diag *a = *(Diag *const *)left, *b = *(Diag *const *)right;
    int order = strcmp(a->file, b->file);
    if (order)
        return order;
    if (a->span.start != b->span.start)
        return a->span.start < b->span.start ? -1 : 1;
    return a->sequence < b->sequence ? -1 : a->sequence > b->sequence;
}

static bool repeats(const Diag *a, const Diag *b) {
    return a->code == b->code && a->span.file == b->span.file && a->span.start == b->span.start &&
           strcmp(a->message, b->message) == 0;
}

static void publish(Build *build, const Diag *diag) {
    Position start = {1, 1}, end = {1, 1};
    if (diag->span.file) {
        uint32_t last = diag->span.end > diag->span.start ? diag->span.end : diag->span.start;
        start = source_position(build, diag->span.file, diag->span.start);
        end = source_position(build, diag->span.file, last);
    }
    Diagnostic published = {.is_error = diag->is_error,
                            .code = explanations[diag->code - 1].code,
                            .file = clean(build->arena, diag->file),
                            .message = clean(build->arena, diag->message),
                            .hint = clean(build->arena, diag->hint),
                            .line = start.line,
                            .column = start.column,
                            .end_line = end.line,
                            .end_column = end.column};
    VECTOR_PUSH(build->arena, build->result->diagnostics, published);
}

static bool is_unparsed(const Diag *diag) {
    return diag->code == E_STRAY_CHARACTER || diag->code == E_MISSING_DIGIT ||
           diag->code == E_SYNTAX;
}

static bool share_line(Build *build, Span a, Span b) {
    return a.file && a.file == b.file &&
           source_position(build, a.file, a.start).line ==
               source_position(build, b.file, b.start).line;
}

// Of a line that cannot be parsed, all else that is said rests on a guess at what it means.
static void drop_guesses(Build *build) {
    Diag **diags = build->diagnostics.items;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < build->diagnostics.count; i++) {
        Diag *diag = diags[i];
        if (kept && is_unparsed(diags[kept - 1]) &&
            share_line(build, diags[kept - 1]->span, diag->span))
            continue;
        while (kept && is_unparsed(diag) && share_line(build, diags[kept - 1]->span, diag->span))
            kept--;
        diags[kept++] = diag;
    }
    build->diagnostics.count = kept;
}

void diagnostics_finish(Build *build) {
    Diag **diags = build->diagnostics.items;
    uint32_t count = 0, errors = 0;
    if (build->request->options.deny_warnings)
        build->error_count += build->warning_count;
    if (build->diagnostics.count == 0)
        return;
    qsort(diags, build->diagnostics.count, sizeof(Diag *), compare_places);
    drop_guesses(build);
    for (uint32_t i = 0; i < build->diagnostics.count; i++) {
        if (count && repeats(diags[count - 1], diags[i]))
            continue;
        errors += diags[i]->is_error;
        diags[count++] = diags[i];
    }
    // Warnings get only the room that errors leave.
    uint32_t room_for_warnings = errors < MOST_REPORTED ? MOST_REPORTED - errors : 0;
    for (uint32_t i = 0; i < count && build->result->diagnostics.count < MOST_REPORTED; i++) {
        if (!diags[i]->is_error && room_for_warnings == 0)
            continue;
        room_for_warnings -= !diags[i]->is_error;
        publish(build, diags[i]);
    }
    if (count > MOST_REPORTED) {
        Diagnostic *last = &build->result->diagnostics.items[MOST_REPORTED - 1];
        last->message = text_format(build->arena, "%s (more diagnostics were cut)", last->message);
    }
}
