// asset_name.c: the file and the part that a constant's text names.
#include "compiler/base/asset_name.h"

#include "compiler/base/plaintext.h"
#include "compiler/base/source.h"
#include "compiler/diagnostics/diagnostics.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_EXTENSION = 8, LONGEST_POSITION = 9 };

static Bytes without_outer_spaces(const char *text) {
    text += strspn(text, " ");
    size_t length = strlen(text);
    while (length && text[length - 1] == ' ')
        length--;
    return (Bytes){(const uint8_t *)text, length};
}

bool asset_has_extension(const char *path, size_t length) {
    size_t start = length;
    while (start && length - start < LONGEST_EXTENSION && isalnum((uint8_t)path[start - 1]))
        start--;
    return start > 1 && start < length && path[start - 1] == '.';
}

AssetText asset_split(Arena *arena, const char *text) {
    const char *mark = strchr(text, '#');
    while (mark && !asset_has_extension(text, (size_t)(mark - text)))
        mark = strchr(mark + 1, '#');
    if (!mark && !asset_has_extension(text, strlen(text)))
        mark = strchr(text, '#');
    if (!mark)
        return (AssetText){text, NULL};
    Bytes part = without_outer_spaces(mark + 1);
    return (AssetText){arena_string(arena, text, (size_t)(mark - text)),
                       part.size ? arena_string(arena, (const char *)part.data, part.size) : NULL};
}

uint32_t asset_choose(Arena *arena, const char *selector, const char *const *names,
                      uint32_t count) {
    if (!selector)
        return 0;
    uint32_t alike = count, alike_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        Bytes bare = without_outer_spaces(names[i]);
        const char *name = arena_string(arena, (const char *)bare.data, bare.size);
        if (strcmp(name, selector) == 0)
            return i;
        if (plaintext_alike(name, selector) && !alike_count++)
            alike = i;
    }
    size_t length = strlen(selector);
    if (length > LONGEST_POSITION || strspn(selector, "0123456789") != length)
        return alike_count == 1 ? alike : count;
    unsigned long position = strtoul(selector, NULL, 10);
    return position >= 1 && position <= count ? (uint32_t)position - 1 : count;
}

static bool has_drive(const char *path) {
    return isalpha((uint8_t)*path) && path[1] == ':' && (path[2] == '/' || path[2] == '\\');
}

const char *asset_path(Arena *arena, const char *from, const char *path) {
    return source_path(arena, has_drive(path) ? NULL : from, path);
}

void asset_report_missing(Build *build, Span span, const char *path, const char *from) {
    const char *by = from ? text_format(build->arena, ", which %s names", from) : "";
    if (*path == '/' || has_drive(path)) {
        Diag *diag = diag_error(build, E_FILE_MISSING, span, "the path %s%s%s is absolute", path,
                                by, from ? "," : "");
        diag_hint(build, diag, "move the file into the project, and name it by a relative path");
        return;
    }
    Diag *diag = diag_error(build, E_FILE_MISSING, span, "there is no file %s%s", path, by);
    if (!plaintext_is_utf8(path))
        diag_hint(build, diag, "its accents are not UTF-8; save the file that names it as UTF-8");
    else if (from && strncmp(path, "../", 3) == 0)
        diag_hint(build, diag,
                  "nothing outside the project is looked for: copy it in or, if you trust the "
                  "project, pass --allow with its folder");
    else
        diag_hint(build, diag,
                  "a path is relative to %s; with curl, send it as -F 'file=@%s;filename=%s'",
                  from ? "the file that names it" : "its source file", path, path);
}
