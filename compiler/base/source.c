// source.c: file names, and a table of line starts for each file in which a place is asked for.
#include "compiler/base/source.h"

#include "compiler/base/plaintext.h"
#include "compiler/base/table.h"

#include <string.h>

enum { CHECKPOINT_BYTES = 64 };

FileId source_add(Build *build, const char *name, Bytes content, bool is_runtime) {
    if (build->sources.count == 0)
        VECTOR_PUSH(build->arena, build->sources, (Source){.name = ""});
    Source source = {
        .name = name, .content = plaintext_decode(build->arena, content), .is_runtime = is_runtime};
    VECTOR_PUSH(build->arena, build->sources, source);
    return build->sources.count - 1;
}

static bool is_separator(char character) {
    return character == '/' || character == '\\';
}

// Adds one part to a path in which every part so far is followed by `/`. Returns its new size.
static size_t add_part(char *path, size_t size, const char *part, size_t length) {
    if (length == 0 || (length == 1 && part[0] == '.'))
        return size;
    if (length == 2 && memcmp(part, "..", 2) == 0 && size > 1) {
        size_t last = size - 1;
        while (last > 0 && path[last - 1] != '/')
            last--;
        if (size - last != 3 || memcmp(path + last, "..", 2) != 0)
            return last;
    }
    memcpy(path + size, part, length);
    path[size + length] = '/';
    return size + length + 1;
}

const char *source_path(Arena *arena, const char *from, const char *path) {
    bool is_absolute = is_separator(path[0]);
    const char *slash = from && !is_absolute ? strrchr(from, '/') : NULL;
    size_t size = slash ? (size_t)(slash - from) + 1 : 0;
    char *joined = arena_take(arena, size + strlen(path) + 2);
    if (size)
        memcpy(joined, from, size);
    if (is_absolute)
        joined[size++] = '/';
    while (*path) {
        size_t length = strcspn(path, "/\\");
        size = add_part(joined, size, path, length);
        path += length + (path[length] != '\0');
    }
    joined[size > 1 ? size - 1 : size] = '\0';
    return joined;
}

static bool is_ascii(Bytes bytes) {
    uint64_t seen = 0, word;
    size_t at = 0;
    for (; at + sizeof word <= bytes.size; at += sizeof word) {
        memcpy(&word, bytes.data + at, sizeof word);
        seen |= word;
    }
    for (; at < bytes.size; at++)
        seen |= bytes.data[at];
    return !(seen & 0x8080808080808080);
}

// Finds nearly every name. What it cannot settle is left to a search through all files.
struct FileIndex {
    Table positions; // from 1, of the first file with each name, in any letter case
    bool has_doubts; // two names differ only in case, or one is not ASCII
};

static const struct FileIndex *index_of(Build *build) {
    if (build->file_index)
        return build->file_index;
    struct FileIndex *index = ARENA_NEW(build->arena, struct FileIndex);
    index->positions.ignores_case = true;
    for (uint32_t i = 0; i < build->request->file_count; i++) {
        Bytes name = string_bytes(build->request->files[i].name);
        bool is_repeated = table_get(&index->positions, 0, name);
        index->has_doubts |= is_repeated || !is_ascii(name);
        if (!is_repeated)
            table_put(build->arena, &index->positions, 0, name, i + 1);
    }
    return build->file_index = index;
}

const InputFile *source_find(Build *build, const char *name) {
    const CompileRequest *request = build->request;
    const char *wanted = source_path(build->arena, NULL, name);
    const struct FileIndex *index = index_of(build);
    uint32_t found = table_get(&index->positions, 0, string_bytes(wanted));
    if (found && (!index->has_doubts || strcmp(request->files[found - 1].name, wanted) == 0))
        return &request->files[found - 1];
    for (size_t i = 0; i < request->file_count; i++)
        if (strcmp(request->files[i].name, wanted) == 0)
            return &request->files[i];
    const InputFile *alike = NULL;
    for (size_t i = 0; i < request->file_count; i++) {
        if (!plaintext_alike(request->files[i].name, wanted))
            continue;
        if (alike)
            return NULL;
        alike = &request->files[i];
    }
    return alike;
}

static uint32_t count_characters(const uint8_t *bytes, size_t size) {
    uint32_t count = 0;
    for (size_t i = 0; i < size; i++)
        count += (bytes[i] & 0xC0) != 0x80;
    return count;
}

static void add_checkpoints(Arena *arena, Source *source) {
    size_t count = source->content.size / CHECKPOINT_BYTES + 1;
    uint32_t *before = ARENA_ARRAY(arena, uint32_t, count);
    for (size_t i = 1; i < count; i++) {
        const uint8_t *run = source->content.data + (i - 1) * CHECKPOINT_BYTES;
        before[i] = before[i - 1] + count_characters(run, CHECKPOINT_BYTES);
    }
    source->characters_before = before;
}

// The next `byte` from `at` on, or the size if there is none.
static uint32_t find_byte(Bytes bytes, uint32_t at, uint8_t byte) {
    const uint8_t *found = at < bytes.size ? memchr(bytes.data + at, byte, bytes.size - at) : NULL;
    return (uint32_t)(found ? (size_t)(found - bytes.data) : bytes.size);
}

static Source *indexed_source(Build *build, FileId file) {
    Source *source = &build->sources.items[file];
    if (source->line_starts.count)
        return source;
    Bytes content = source->content;
    uint32_t start = 0;
    uint32_t lf = find_byte(content, start, '\n'), cr = find_byte(content, start, '\r');
    VECTOR_PUSH(build->arena, source->line_starts, start);
    while (lf < content.size || cr < content.size) {
        bool is_lone_cr = cr < lf && (cr + 1 < lf || lf == content.size);
        start = (is_lone_cr ? cr : lf) + 1;
        VECTOR_PUSH(build->arena, source->line_starts, start);
        lf = lf < start ? find_byte(content, start, '\n') : lf;
        cr = cr < start ? find_byte(content, start, '\r') : cr;
    }
    if (!is_ascii(content))
        add_checkpoints(build->arena, source);
    return source;
}

static uint32_t characters_before(const Source *source, uint32_t offset) {
    if (!source->characters_before)
        return offset;
    uint32_t rest = offset % CHECKPOINT_BYTES;
    return source->characters_before[offset / CHECKPOINT_BYTES] +
           count_characters(source->content.data + offset - rest, rest);
}

Position source_position(Build *build, FileId file, uint32_t offset) {
    const Source *source = indexed_source(build, file);
    const uint32_t *starts = source->line_starts.items;
    offset = offset > source->content.size ? (uint32_t)source->content.size : offset;
    uint32_t line = 0;
    for (uint32_t count = source->line_starts.count; count > 1; count -= count / 2)
        line += starts[line + count / 2] <= offset ? count / 2 : 0;
    uint32_t column = characters_before(source, offset) - characters_before(source, starts[line]);
    return (Position){line + 1, column + 1};
}

Bytes source_line(Build *build, FileId file, uint32_t line) {
    const Source *source = indexed_source(build, file);
    if (line == 0 || line > source->line_starts.count)
        return (Bytes){(const uint8_t *)"", 0};
    const uint8_t *bytes = source->content.data;
    size_t start = source->line_starts.items[line - 1], end = source->content.size;
    if (line < source->line_starts.count)
        end = source->line_starts.items[line];
    while (end > start && (bytes[end - 1] == '\n' || bytes[end - 1] == '\r'))
        end--;
    return (Bytes){bytes + start, end - start};
}
