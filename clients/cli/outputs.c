// outputs.c: names the output files, and refuses names that would destroy something.
#include "clients/cli/outputs.h"
#include "compiler/base/build.h"
#include "daemon/service.h"

#include <string.h>

// What each kind of --emit may write. The result's suffixes may come from a server.
static const struct {
    const char *kind, *ending;
} endings[] = {
    {"asm", ".asm"}, {"asm", ".cfg"}, {"mlb", ".mlb"}, {"nl", ".nl"}, {"marked", ".png"}};

static bool was_asked_for(const CompileOptions *options, const char *suffix) {
    if (suffix[0] != '.' || suffix[strspn(suffix, ".0123456789ABCDEFabcdefghijklmnopqrstuvwxyz")])
        return false;
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (names_contain(options->emit, endings[i].kind) &&
            text_ends_with(suffix, endings[i].ending))
            return true;
    return false;
}

static Bytes content_of(Arena *arena, const char *suffix, const char *text) {
    Bytes content = string_bytes(text);
    if (!text_ends_with(suffix, ".png"))
        return content;
    return bytes_from_base64(arena, content, &content) ? content : string_bytes("");
}

static OutputFile beside(Arena *arena, const char *rom, const char *suffix, const char *text) {
    size_t stem = strlen(rom) - (text_ends_with(rom, ".nes") ? strlen(".nes") : 0);
    return (OutputFile){text_format(arena, "%.*s%s", (int)stem, rom, suffix),
                        content_of(arena, suffix, text)};
}

static bool is_input(const Gathered *gathered, const char *path) {
    Stamp output = stamp_of(path);
    for (uint32_t i = 0; S_ISREG(output.mode) && i < gathered->stamps.count; i++) {
        const Stamp *input = &gathered->stamps.items[i];
        if (input->device == output.device && input->inode == output.inode)
            return true;
    }
    return false;
}

Status outputs_write(Project *project, const Gathered *gathered, const CompileResult *compiled) {
    Arena *arena = project->sandbox.arena;
    const char *rom = project->output;
    if (!*path_name(rom) || text_ends_with(rom, ".nsp"))
        return command_fail(STATUS_USAGE, "'%s' is no name for a ROM\nTry -o game.nes.", rom);
    VECTOR(OutputFile) files = {0};
    if (compiled->ok)
        VECTOR_PUSH(arena, files, (OutputFile){rom, compiled->rom});
    if (compiled->ok && compiled->map)
        VECTOR_PUSH(arena, files, beside(arena, rom, ".map", compiled->map));
    for (uint32_t i = 0; i < compiled->emitted.count; i++) {
        const EmittedFile *file = &compiled->emitted.items[i];
        if (!was_asked_for(&project->options, file->suffix))
            return command_fail(STATUS_UNAVAILABLE,
                                "the result holds a file that was not asked for: %.80s",
                                file->suffix);
        if (compiled->ok || text_ends_with(file->suffix, ".png"))
            VECTOR_PUSH(arena, files, beside(arena, rom, file->suffix, file->text));
    }
    // Nothing lies beside /dev/stdout.
    if (path_is_stream(rom))
        files.count = compiled->ok;
    for (uint32_t i = 0; i < files.count; i++)
        if (is_input(gathered, files.items[i].path))
            return command_fail(STATUS_USAGE,
                                "writing %s would replace one of the program's own files\n"
                                "Give the ROM another name with -o.",
                                files.items[i].path);
    return sandbox_write(&project->sandbox, files.items, files.count, project->output_origin);
}
