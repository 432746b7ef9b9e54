// replays.c: changed runtimes are made from the real one's text, so that they follow it.
#include "tests/harness/replays.h"

#include "tests/harness/builds.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_EDITED_FILES = 4 };

static void require(bool condition, const char *problem, const char *subject) {
    if (!condition) {
        fprintf(stderr, "%s: %s\n", problem, subject);
        abort();
    }
}

static const char *find_definition(Arena *arena, const char *text, const char *routine) {
    const char *heading = text_format(arena, "\nprocedure %s", routine);
    const char *at = strstr(text, "\nimplementation");
    while (at && (at = strstr(at + 1, heading)) && !strchr("(;", at[strlen(heading)])) {
    }
    return at ? at + 1 : NULL;
}

static void apply(Arena *arena, InputFile *file, const RuntimeEdit *edit) {
    static const char closing[] = "\nend;\n";
    const char *text = (const char *)file->content.data;
    const char *start = edit->routine ? find_definition(arena, text, edit->routine) : text;
    require(start, "the runtime no longer has", edit->routine);
    start = edit->text ? strstr(start, edit->text) : start;
    require(start, "the runtime no longer has", edit->text);
    const char *rest =
        edit->text ? start + strlen(edit->text) : strstr(start, closing) + strlen(closing);
    text = text_format(arena, "%.*s%s%s", (int)(start - text), text, edit->replacement, rest);
    file->content = (Bytes){(const uint8_t *)text, strlen(text)};
}

static size_t edit_runtime(Arena *arena, const RuntimeEdit *edits, InputFile *files) {
    size_t count = 0;
    for (const RuntimeEdit *edit = edits; edit && edit->file; edit++) {
        const char *name = text_format(arena, "runtime/nes/%s", edit->file);
        size_t at = 0;
        while (at < count && strcmp(files[at].name, name) != 0)
            at++;
        require(at < MAX_EDITED_FILES, "too many files are edited", name);
        if (at == count)
            files[count++] = (InputFile){name, .content = harness_read_file(arena, name)};
        require(files[at].content.data, "cannot read", name);
        apply(arena, &files[at], edit);
    }
    return count;
}

Replay *harness_replay(Arena *arena, const char *source, const RuntimeEdit *edits,
                       ReplayOptions options, uint32_t frames) {
    InputFile overrides[MAX_EDITED_FILES];
    InputFile program = {"main.nsp", .content = {(const uint8_t *)source, strlen(source)}};
    CompileRequest request = {.entry = program.name,
                              .files = &program,
                              .file_count = 1,
                              .options.debug = true,
                              .runtime_overrides = overrides,
                              .runtime_override_count = edit_runtime(arena, edits, overrides)};
    CompileResult result = compiler_build(arena, &request);
    const Diagnostic *error = harness_first_error(&result);
    require(result.ok, "the build failed",
            error ? text_format(arena, "%s:%u: %s", error->file, error->line, error->message) : "");
    const DebugInfo *debug = debug_read(arena, result.debug);
    require(debug, "malformed debug information", result.debug);

    Replay *replay = replay_start(arena, harness_power_on(&result), debug, options);
    replay_boot(replay);
    while (replay->now.frame < frames)
        replay_run_frame(replay);
    replay_finish(replay);
    return replay;
}

const char *harness_failures(const Replay *replay) {
    Text text = {.arena = replay->arena};
    for (uint32_t i = 0; i < replay->failures.count; i++)
        text_printf(&text, "%s\n", replay_describe(replay, &replay->failures.items[i]));
    return text_string(&text);
}
