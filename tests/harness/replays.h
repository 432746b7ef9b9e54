// replays.h: replays of programs under the checks, on the real runtime or on a changed one.
#pragma once
#include "clients/replay/checks/replay.h"

// A change to a file of runtime/nes. A list of them ends with a zeroed one.
typedef struct {
    const char *file;
    const char *routine; // where to look; NULL for the whole file
    const char *text;    // what to replace; NULL for the routine's whole definition
    const char *replacement;
} RuntimeEdit;

#define DEFAULT_CHECKS ((ReplayOptions){.max_dropped = NO_LIMIT, .max_lag = NO_LIMIT})

// Builds `source` as main.nsp and runs it to `frames`. `edits` may be NULL. It aborts, with the
// reason, if an edit no longer applies or the build fails. Close the replay's emulator when done.
Replay *harness_replay(Arena *arena, const char *source, const RuntimeEdit *edits,
                       ReplayOptions options, uint32_t frames);
// All its failures, a line each.
const char *harness_failures(const Replay *replay);
