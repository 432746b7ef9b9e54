// invocation.h: one run of the client, and the commands that clients/cli itself provides.
#pragma once
#include "clients/cli/files.h"
#include "clients/command.h"

typedef struct {
    const Option *option;
    const char *value; // "" for a switch
} GivenOption;

struct Invocation {
    Arena *arena;
    const Command *command;
    VECTOR(GivenOption) given;
    Names operands;
    Sandbox sandbox; // of the project that `command_build` built
};

// A command of the list, with the option tables that it shares with others.
typedef struct {
    const Command *command;
    bool calls_service; // takes `server_options`, even if it builds nothing
} CommandRow;

extern const Command build_command, check_command, new_command, explain_command, stats_command,
    call_command;
extern const Option project_options[], server_options[];

// `argv` starts at the command's name. False if the command is not to run, since its help was
// printed or its usage is wrong; `*status` then says which.
bool invocation_parse(Invocation *invocation, const CommandRow *row, int argc, char **argv,
                      Status *status);
void invocation_print_help(Arena *arena, const CommandRow *row);

// Every value given for `option`, in order.
Names command_values(const Invocation *invocation, const char *option);
// The same, with each value split at its commas.
Names command_list(const Invocation *invocation, const char *option);
// The option's value, or else the environment variable's. NULL if that is absent or empty.
const char *command_setting(const Invocation *invocation, const char *option, const char *variable);
