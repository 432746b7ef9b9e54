// client_fuzz.c: any bytes as nescd.json, and as a source line with a diagnostic in it.
#include "clients/cli/manifest.h"
#include "clients/cli/report.h"

#include <assert.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 4)
        return 0;
    Arena arena = {0};
    Manifest manifest = {0};
    if (!manifest_parse(&arena, (Bytes){data, size}, &manifest) && manifest.output)
        assert(manifest.output[0] != '/' && text_ends_with(manifest.output, ".nes"));

    const char *text = arena_string(&arena, (const char *)data, size);
    Diagnostic diagnostic = {true,         text,    text,         text,   text,
                             data[0] % 4U, data[1], data[2] % 4U, data[3]};
    Text shown = {.arena = &arena};
    Bytes line = report_line(&(Quoter){.finder.arena = &arena},
                             &(InputFile){.content = {data, size}}, diagnostic.line);
    report_diagnostic(&shown, &diagnostic, text, line, false);
    for (size_t i = 0; i < shown.size; i++)
        assert((uint8_t)shown.data[i] >= ' ' || shown.data[i] == '\n' || shown.data[i] == '\t');
    arena_free(&arena);
    return 0;
}
