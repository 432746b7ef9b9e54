// measure_kernel.c: prints the exact cycles, code bytes and checksum of each kernel named.
//
// A kernel is a source file, or a ROM that leaves its checksum at $0100. Its cycles are the longest
// stretch in which it leaves the PPU alone, before it turns the NMI on.
#include "tests/harness/builds.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { MAX_FRAMES = 5000, ROM_CHECKSUM = 0x100 };

static const char EMPTY[] = "program Empty; begin nes.set_background_color($0F); nes.run end.";

typedef struct {
    uint64_t last_access, longest;
} Silence;

static void observe(void *context, const Event *event) {
    Silence *silence = context;
    bool is_access = event->kind == EVENT_READ || event->kind == EVENT_WRITE;
    if (!is_access || event->address < PPUCTRL || event->address > PPUDATA)
        return;
    if (event->cycle - silence->last_access > silence->longest)
        silence->longest = event->cycle - silence->last_access;
    silence->last_access = event->cycle;
}

static const char *run(const char *path, const CompileResult *result, uint32_t bytes) {
    const char *error;
    Emulator *emulator = emulator_open(result->rom.data, result->rom.size, &error);
    if (!emulator)
        return error;
    Silence silence = {0};
    emulator->observer = observe;
    emulator->context = &silence;
    emulator->traced = true;
    bool has_ended = emulator_boot(emulator, MAX_FRAMES);
    const uint8_t *ram = emulator->console.ram;
    unsigned checksum = harness_symbol(result, "Check")
                            ? harness_scalar(emulator, result, "Check")
                            : (unsigned)(ram[ROM_CHECKSUM] | ram[ROM_CHECKSUM + 1] << 8);
    emulator_close(emulator);
    if (has_ended)
        printf("%" PRIu64 " %u %u %s\n", silence.longest, bytes, checksum, path);
    return has_ended ? NULL : "it does not end";
}

// Returns what went wrong, or NULL.
static const char *measure(Arena *arena, const char *path) {
    Bytes content = harness_read_file(arena, path);
    if (!content.data)
        return "cannot read it";
    if (!strncmp((const char *)content.data, "NES\x1A", 4))
        return run(path, &(CompileResult){.rom = content}, 0);
    CompileResult empty = harness_build(arena, EMPTY, (CompileOptions){0});
    CompileResult result = harness_build(arena, (const char *)content.data, (CompileOptions){0});
    if (result.ok)
        return run(path, &result, harness_used(&result, "prg") - harness_used(&empty, "prg"));
    const Diagnostic *error = harness_first_error(&result);
    return error ? text_format(arena, "line %u: %s", error->line, error->message) : "no ROM";
}

int main(int argc, char **argv) {
    int status = argc < 2;
    if (status)
        fputs("usage: measure-kernel FILE...   prints cycles, bytes, checksum and name\n", stderr);
    for (int i = 1; i < argc; i++) {
        Arena arena = {0};
        const char *error = measure(&arena, argv[i]);
        if (error)
            fprintf(stderr, "%s: %s\n", argv[i], error);
        status |= error != NULL;
        arena_free(&arena);
    }
    return status;
}
