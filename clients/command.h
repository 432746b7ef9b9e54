// command.h: what a command of nescd-client is, and what the client does for it.
//
// clients/cli implements the functions and lists the commands, so that clients/replay needs no
// knowledge of projects, servers or terminals.
#pragma once
#include "compiler/base/text.h"

#include <stdbool.h>

typedef enum {
    STATUS_DONE,
    STATUS_FAILED,     // the program has errors, or a test failed
    STATUS_USAGE,      // also a file that cannot be read or written
    STATUS_UNAVAILABLE // the service could not be reached, or refused
} Status;

// A table of options ends with a zeroed row.
typedef struct {
    const char *name;  // without the dashes
    const char *value; // what --help calls its value; NULL for a switch
    const char *help;
    char letter; // the short form, if any
} Option;

// One run of the client: its parsed command line, its project and its connection.
typedef struct Invocation Invocation;

typedef struct {
    const char *name;
    const char *operands; // for the usage line, such as "[SOURCE or ROM]"
    int min_operands, max_operands;
    const char *summary; // one line, for the list of commands
    const char *details; // closes the command's --help; may be NULL
    const Option *options;
    bool builds; // also takes the options that say what to build and where, and --json
    Status (*run)(Invocation *invocation);
} Command;

extern const Command replay_command, test_command;

// Lives until the process ends, as does all that the functions below return.
Arena *command_arena(Invocation *invocation);

// The operand at `index`, or NULL past the last.
const char *command_operand(const Invocation *invocation, size_t index);
bool command_has(const Invocation *invocation, const char *option);
// The last value given, or NULL.
const char *command_value(const Invocation *invocation, const char *option);
// Leaves `*number` alone if the option is absent. False, after a message, if its value is bad.
bool command_number(const Invocation *invocation, const char *option, uint32_t min, uint32_t max,
                    uint32_t *number);

// Prints "nescd-client: error: MESSAGE" on standard error, without control characters other than
// line breaks, and returns `status`.
Status command_fail(Status status, const char *format, ...) PRINTF_LIKE(2, 3);
// `text` as valid UTF-8 in which no control character but the line break and tab is left.
const char *command_printable(Arena *arena, const char *text);
// Whether output to this file descriptor should be coloured.
bool command_colours(int descriptor);

typedef struct {
    Bytes rom;
    const char *debug; // JSON text, described in docs/debug-info.md
    const char *root;  // the project's folder, to which the file names in `debug` are relative
    const char *entry; // the program's source, relative to `root`
} BuiltProgram;

// Builds `source`, or the nearest project if that is NULL, locally or on the server, with debug
// information. It writes no file and nothing on standard output, and prints the diagnostics or
// whatever else went wrong on standard error.
Status command_build(Invocation *invocation, const char *source, BuiltProgram *program);

// Who named a path. What the project itself supplies (tests/*.lua, reference pictures) must
// resolve inside its root or an --allow folder; such a path needs `command_build` first.
typedef enum { NAMED_BY_USER, NAMED_BY_PROJECT } PathOrigin;

// Whether the project may name `path`. Ask before looking at it, so that no message tells what
// exists outside.
bool command_allows(Invocation *invocation, const char *path);

// Paths are absolute or relative to the working folder. Both print why they fail. Reading takes
// at most `limit` bytes, and adds a zero byte after them. Writing goes by rename, and makes
// missing folders.
Status command_read(Invocation *invocation, const char *path, PathOrigin origin, size_t limit,
                    Bytes *content);
Status command_write(Invocation *invocation, const char *path, PathOrigin origin, Bytes content);
