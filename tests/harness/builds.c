// builds.c: compiling text, and looking at the result on the emulator.
#include "tests/harness/builds.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>

Bytes harness_read_file(Arena *arena, const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file)
        return (Bytes){0};
    Text text = {.arena = arena};
    char block[4096];
    for (size_t size; (size = fread(block, 1, sizeof block, file));)
        text_append(&text, block, size);
    bool failed = ferror(file);
    fclose(file);
    return failed ? (Bytes){0} : (Bytes){(const uint8_t *)text_string(&text), text.size};
}

static const char *name_of_file_at(Arena *arena, const char *line) {
    if (!strncmp(line, "unit ", 5))
        return text_format(arena, "%.*s.nsp", (int)strcspn(line + 5, ";"), line + 5);
    return strncmp(line, "program ", 8) ? NULL : "main.nsp";
}

InputFile *harness_split(Arena *arena, const char *source, size_t *count) {
    VECTOR(InputFile) files = {0};
    for (const char *line = source, *start = source; *line;) {
        const char *name = name_of_file_at(arena, line);
        if (name && files.count)
            start = line;
        if (name)
            VECTOR_PUSH(arena, files, ((InputFile){name, .content = {(const uint8_t *)start, 0}}));
        line += strcspn(line, "\n");
        line += *line == '\n';
        if (files.count)
            files.items[files.count - 1].content.size = line - start;
    }
    *count = files.count;
    return files.items;
}

CompileResult harness_build(Arena *arena, const char *source, CompileOptions options) {
    return harness_build_for(NULL, arena, source, options);
}

CompileResult harness_build_for(const struct Console *console, Arena *arena, const char *source,
                                CompileOptions options) {
    CompileRequest request = {.entry = "main.nsp", .options = options, .console = console};
    request.files = harness_split(arena, source, &request.file_count);
    return compiler_build(arena, &request);
}

const ResultSymbol *harness_symbol(const CompileResult *result, const char *name) {
    const ResultSymbol *in_unit = NULL;
    for (uint32_t i = 0; i < result->symbols.count; i++) {
        const ResultSymbol *symbol = &result->symbols.items[i];
        const char *dot = strchr(symbol->name, '.');
        if (!strcasecmp(symbol->name, name))
            return symbol;
        if (dot && !strcasecmp(dot + 1, name))
            in_unit = symbol;
    }
    return in_unit;
}

const Diagnostic *harness_first_error(const CompileResult *result) {
    for (uint32_t i = 0; i < result->diagnostics.count; i++)
        if (result->diagnostics.items[i].is_error)
            return &result->diagnostics.items[i];
    return NULL;
}

uint32_t harness_used(const CompileResult *result, const char *resource) {
    for (uint32_t i = 0; i < result->usage.count; i++)
        if (!strcmp(result->usage.items[i].name, resource))
            return result->usage.items[i].used;
    return 0;
}

Emulator *harness_power_on(const CompileResult *result) {
    const char *error;
    Emulator *emulator = emulator_open(result->rom.data, result->rom.size, &error);
    assert(emulator);
    return emulator;
}

unsigned harness_scalar(const Emulator *emulator, const CompileResult *result, const char *name) {
    const ResultSymbol *symbol = harness_symbol(result, name);
    assert(symbol && symbol->size <= 2);
    unsigned high = symbol->size == 2 ? emulator_peek(emulator, symbol->address + 1) : 0;
    return high << 8 | emulator_peek(emulator, symbol->address);
}
