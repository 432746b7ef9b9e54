// subject.h: what `replay` and `test` share: the program to run, and the options of the checks.
#pragma once
#include "clients/command.h"
#include "clients/replay/checks/replay.h"

typedef struct {
    const char *name;       // for messages
    const char *root;       // of the project; NULL for a ROM
    const DebugInfo *debug; // likewise
    Emulator *emulator;     // the caller closes it
    ReplayOptions options;
} Subject;

#define CHECK_OPTIONS                                                                              \
    {"races", NULL, "try an NMI at every instruction of every call into the runtime", 0},          \
        {"max-dropped", "N", "fail if more than N queued writes are dropped", 0},                  \
        {"max-lag", "N", "fail if there are more than N lag frames", 0}, {                         \
        "seed", "N", "fill memory at power-on from this seed (default 0)", 0                       \
    }

// Loads `path` if it is a ROM; else builds it, or the nearest project if it is NULL. Prints why it
// fails.
Status subject_open(Invocation *invocation, const char *path, Subject *subject);
