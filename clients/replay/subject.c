// subject.c: builds or loads the program that a command runs.
#include "clients/replay/subject.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_ROM_SIZE = 16 << 20 };

static bool is_rom(const char *path) {
    if (text_ends_with(path, ".nes"))
        return true;
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rb") : NULL;
    char magic[4];
    bool found = file && fread(magic, sizeof magic, 1, file) && memcmp(magic, "NES\x1A", 4) == 0;
    if (file)
        fclose(file);
    return found;
}

static bool read_options(const Invocation *invocation, ReplayOptions *options) {
    uint32_t seed = 0;
    *options = (ReplayOptions){
        .max_dropped = NO_LIMIT, .max_lag = NO_LIMIT, .races = command_has(invocation, "races")};
    bool ok = command_number(invocation, "seed", 0, UINT32_MAX, &seed) &&
              command_number(invocation, "max-dropped", 0, NO_LIMIT - 1, &options->max_dropped) &&
              command_number(invocation, "max-lag", 0, NO_LIMIT - 1, &options->max_lag);
    options->seed = seed;
    return ok;
}

// `--screenshot main.nsp`, with the picture's name forgotten, must not replace the source.
static bool spares_inputs(const Invocation *invocation) {
    static const char *const outputs[] = {"screenshot", "record", "svg", "junit"};
    static const char *const inputs[] = {".nsp", ".lua", ".nes", ".fm2"};
    for (size_t i = 0; i < COUNT_OF(outputs); i++) {
        const char *path = command_value(invocation, outputs[i]);
        for (size_t kind = 0; path && kind < COUNT_OF(inputs); kind++) {
            if (text_ends_with(path, inputs[kind])) {
                command_fail(STATUS_USAGE,
                             "--%s takes the file to write, and %s looks like an input", outputs[i],
                             path);
                return false;
            }
        }
    }
    return true;
}

static Status load(Invocation *invocation, const char *path, Subject *subject, Bytes *rom) {
    static const char *const need_source[] = {"races", "max-dropped", "max-lag"};
    for (size_t i = 0; i < COUNT_OF(need_source); i++)
        if (command_has(invocation, need_source[i]))
            return command_fail(STATUS_USAGE, "--%s needs the program's source, and %s is a ROM",
                                need_source[i], path);
    subject->name = path;
    return command_read(invocation, path, NAMED_BY_USER, MAX_ROM_SIZE, rom);
}

static Status build(Invocation *invocation, const char *path, Subject *subject, Bytes *rom) {
    BuiltProgram program;
    Status status = command_build(invocation, path, &program);
    if (status)
        return status;
    *rom = program.rom;
    subject->name = program.entry;
    subject->root = program.root;
    subject->debug = debug_read(command_arena(invocation), program.debug);
    if (!subject->debug)
        return command_fail(STATUS_UNAVAILABLE,
                            "the build's debug information cannot be read; use a client and a "
                            "server of the same version");
    return STATUS_DONE;
}

Status subject_open(Invocation *invocation, const char *path, Subject *subject) {
    *subject = (Subject){0};
    if (!read_options(invocation, &subject->options) || !spares_inputs(invocation))
        return STATUS_USAGE;
    Bytes rom = {0};
    Status status = (path && is_rom(path) ? load : build)(invocation, path, subject, &rom);
    if (status)
        return status;
    const char *error;
    subject->emulator = emulator_open(rom.data, rom.size, &error);
    return error ? command_fail(STATUS_USAGE, "cannot run %s: %s", subject->name, error)
                 : STATUS_DONE;
}
