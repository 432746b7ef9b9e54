// embed_runtime.c: a tool of the build. `embed-runtime FILE...` prints C that holds the runtime's
// files with their parsed trees, so that no build of a program has to parse them.
#include "compiler/syntax/tree.h"

#include <stdio.h>
#include <stdlib.h>

enum { BYTES_A_LINE = 32 };

static Bytes read_file(Arena *arena, const char *path) {
    FILE *stream = fopen(path, "rb");
    uint8_t *data = arena_take(arena, LARGEST_SOURCE);
    size_t size = stream ? fread(data, 1, LARGEST_SOURCE, stream) : 0;
    if (!stream || !feof(stream) || fclose(stream)) {
        perror(path);
        exit(EXIT_FAILURE);
    }
    return (Bytes){data, size};
}

static void print_array(const char *name, int number, Bytes bytes) {
    printf("static const _Alignas(uint32_t) uint8_t %s%d[] = \"", name, number);
    for (size_t i = 0; i < bytes.size; i++)
        printf("%s\\%o", i % BYTES_A_LINE ? "" : "\"\n\"", bytes.data[i]);
    puts("\";");
}

int main(int count, char **paths) {
    Arena arena = {0};
    Text table = {.arena = &arena};
    puts("#include \"compiler/base/build.h\"");
    for (int i = 1; i < count; i++) {
        Bytes text = read_file(&arena, paths[i]), parsed;
        syntax_parse_alone(&arena, text, true, &parsed);
        print_array("text", i, text);
        text_printf(&table, "{\"%s\", .content = {text%d, %zu}", paths[i], i, text.size);
        // A file with errors is left for a build to report.
        if (parsed.data) {
            print_array("parsed", i, parsed);
            text_printf(&table, ", .parsed.tree = parsed%d", i);
        }
        text_add(&table, "},\n");
    }
    printf("const InputFile embedded_runtime[] = {\n%s};\n", text_string(&table));
    printf("const size_t embedded_runtime_count = %d;\n", count - 1);
    arena_free(&arena);
    return fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}
