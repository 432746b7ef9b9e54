// new.c: the command `new`, which copies the embedded template/ folder.
#include "clients/cli/invocation.h"
#include "clients/cli/terminal.h"

#include <stdio.h>
#include <string.h>

#define TEMPLATE_FOLDER "clients/cli/template/"

extern const InputFile embedded_template[];
extern const size_t embedded_template_count;

static const char *shell_word(Arena *arena, const char *path) {
    if (!path[strspn(path, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._/-")])
        return path;
    Text word = {.arena = arena};
    for (const char *at = path; *at; at++)
        text_append(&word, *at == '\'' ? "'\\''" : at, *at == '\'' ? 4 : 1);
    return text_format(arena, "'%s'", word.data);
}

static Status run_new(Invocation *invocation) {
    Arena *arena = invocation->arena;
    const char *folder = command_operand(invocation, 0);
    folder = folder && *folder ? folder : ".";
    VECTOR(OutputFile) files = {0};
    for (size_t i = 0; i < embedded_template_count; i++) {
        const char *name = embedded_template[i].name + strlen(TEMPLATE_FOLDER);
        const char *path = path_join(arena, folder, name);
        struct stat status;
        if (lstat(path, &status) != 0)
            VECTOR_PUSH(arena, files, (OutputFile){path, embedded_template[i].content});
        else if (name[0] != '.') // a repository's own .gitignore stays
            return command_fail(STATUS_USAGE, "%s exists already\nName a new or empty folder.",
                                path);
    }
    Status status = sandbox_write(&invocation->sandbox, files.items, files.count, NAMED_BY_USER);
    if (status)
        return status;
    printf("Made a game in %s. Next:\n", terminal_line(arena, folder));
    if (strcmp(folder, ".") != 0)
        printf("  cd %s\n", terminal_line(arena, shell_word(arena, folder)));
    puts("  nescd-client build    # writes game.nes, for any NES emulator\n"
         "  nescd-client test     # plays it by the scripts in tests/");
    return STATUS_DONE;
}

const Command new_command = {
    .name = "new",
    .operands = "[FOLDER]",
    .max_operands = 1,
    .summary = "start a small game, with a test, ready to build",
    .details =
        "FOLDER is made if need be, and defaults to the working folder. No file is replaced.\n"
        "The files are yours to use, and owe no notice (MIT-0).\n",
    .run = run_new,
};
