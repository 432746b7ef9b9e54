// main.c: nescd-client picks a command and runs it.
#include "clients/cli/invocation.h"
#include "daemon/service.h"

#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <string.h>

enum { KEPT_BYTES = 8 << 20 };

static const CommandRow commands[] = {
    {&build_command, true}, {&check_command, true}, {&replay_command, true},
    {&test_command, true},  {&new_command, false},  {&explain_command, false},
    {&stats_command, true}, {&call_command, true},
};

static void print_commands(FILE *stream) {
    fputs("Usage: nescd-client COMMAND [ARGUMENT...]\n\n"
          "Builds NES games from Pascal, here or on a nescd server, and tests them.\n\n"
          "Commands:\n",
          stream);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(stream, "  %-9s %s\n", commands[i].command->name, commands[i].command->summary);
    fputs("\nStart with 'nescd-client new my-game'. Each command has a --help of its own, and\n"
          "--version prints the version and the compiler's digest.\n\n"
          "Exit status: 0 done; 1 the program has errors or a test failed; 2 wrong usage;\n"
          "3 the service could not be reached, or refused.\n",
          stream);
}

static const CommandRow *find_command(const char *name) {
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(commands[i].command->name, name) == 0)
            return &commands[i];
    command_fail(STATUS_USAGE, "unknown command '%s'\nSee 'nescd-client --help'.", name);
    return NULL;
}

static Status run(Arena *arena, int argc, char **argv) {
    if (argc < 2) {
        print_commands(stderr);
        return STATUS_USAGE;
    }
    if (strcmp(argv[1], "--version") == 0) {
        printf("nescd-client %s\ncompiler %s\n", NESCD_VERSION, compiler_digest);
        return STATUS_DONE;
    }
    bool wants_help =
        !strcmp(argv[1], "help") || !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h");
    if (wants_help && argc == 2) {
        print_commands(stdout);
        return STATUS_DONE;
    }
    const CommandRow *row = find_command(argv[wants_help ? 2 : 1]);
    if (!row)
        return STATUS_USAGE;
    Invocation invocation = {.arena = arena, .sandbox.arena = arena};
    Status status = STATUS_DONE;
    if (wants_help)
        invocation_print_help(arena, row);
    else if (invocation_parse(&invocation, row, argc - 1, argv + 1, &status))
        status = row->command->run(&invocation);
    return status;
}

int main(int argc, char **argv) {
    // Memory that one stage frees serves the next, without a trip to the kernel.
    mallopt(M_MMAP_THRESHOLD, KEPT_BYTES);
    mallopt(M_TRIM_THRESHOLD, KEPT_BYTES);
    Arena arena = {0};
    Status status = run(&arena, argc, argv);
    if ((fflush(stdout) || ferror(stdout)) && status == STATUS_DONE)
        status = command_fail(STATUS_USAGE, "cannot write the output: %s", strerror(errno));
    arena_free(&arena);
    return (int)status;
}
