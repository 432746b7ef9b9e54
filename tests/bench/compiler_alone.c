// compiler_alone.c: `compiler_alone SECONDS NAME SOURCE...` prints how many builds it made in
// that time, with no cache, JSON or process start. The first file is the entry.
// Each build has its number in place of every `@`.
#include "cache/support.h"
#include "daemon/service.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static Bytes numbered(Arena *arena, const char *pattern, unsigned number) {
    Text source = {.arena = arena};
    for (const char *mark; (mark = strchr(pattern, '@')); pattern = mark + 1)
        text_printf(&source, "%.*s%u", (int)(mark - pattern), pattern, number % 65536);
    text_add(&source, pattern);
    return (Bytes){(const uint8_t *)source.data, source.size};
}

static bool build(char **pairs, size_t count, unsigned number) {
    Arena arena = {0};
    InputFile *files = ARENA_ARRAY(&arena, InputFile, count);
    for (size_t i = 0; i < count; i++)
        files[i] = (InputFile){pairs[2 * i], .content = numbered(&arena, pairs[2 * i + 1], number)};
    CompileRequest request = {.entry = pairs[0], .files = files, .file_count = count};
    BuildResult result;
    bool ok =
        service_build(NULL, &arena, &request, &result, &(ServiceError){0}) && result.compiled.ok;
    arena_free(&arena);
    return ok;
}

int main(int count, char **arguments) {
    if (count < 4 || count % 2)
        return EXIT_FAILURE;
    // Like a worker, it keeps its memory from one build to the next.
    mallopt(M_MMAP_THRESHOLD, 8 << 20);
    mallopt(M_TRIM_THRESHOLD, 8 << 20);
    int64_t end = clock_now() + (int64_t)(strtod(arguments[1], NULL) * SECOND);
    unsigned builds = 0;
    while (clock_now() < end)
        if (!build(arguments + 2, (size_t)count / 2 - 1, builds++))
            return EXIT_FAILURE;
    printf("%u\n", builds);
    return EXIT_SUCCESS;
}
