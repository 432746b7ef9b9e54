// compiler_alone.c: `compiler_alone SECONDS SOURCE` prints how many builds it made in that time,
// with no cache, JSON or process start. Each build has its number in place of every `@`.
#include "cache/support.h"
#include "daemon/service.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool build(const char *pattern, unsigned number) {
    Arena arena = {0};
    Text source = {.arena = &arena};
    for (const char *mark; (mark = strchr(pattern, '@')); pattern = mark + 1)
        text_printf(&source, "%.*s%u", (int)(mark - pattern), pattern, number % 65536);
    text_add(&source, pattern);
    InputFile file = {"main.nsp", {(const uint8_t *)source.data, source.size}};
    CompileRequest request = {.entry = file.name, .files = &file, .file_count = 1};
    BuildResult result;
    bool ok =
        service_build(NULL, &arena, &request, &result, &(ServiceError){0}) && result.compiled.ok;
    arena_free(&arena);
    return ok;
}

int main(int count, char **arguments) {
    if (count != 3)
        return EXIT_FAILURE;
    // Like a worker, it keeps its memory from one build to the next.
    mallopt(M_MMAP_THRESHOLD, 8 << 20);
    mallopt(M_TRIM_THRESHOLD, 8 << 20);
    int64_t end = clock_now() + (int64_t)(strtod(arguments[1], NULL) * SECOND);
    unsigned builds = 0;
    while (clock_now() < end)
        if (!build(arguments[2], builds++))
            return EXIT_FAILURE;
    printf("%u\n", builds);
    return EXIT_SUCCESS;
}
