// script.h: Lua test files. Each test runs in a fork of its loaded file.
#pragma once
#include "clients/replay/subject.h"

#include <jansson.h>

typedef struct {
    const char *path;
    PathOrigin origin; // also of its pictures
    Bytes text;
    // Once it is loaded:
    struct lua_State *lua;
    VECTOR(const char *) test_names;
} Script;

typedef struct {
    Invocation *invocation;
    const Subject *subject;
    Replay *booted; // at the end of frame 0, for the tests that have no seed of their own
    uint32_t frame_limit;
    uint32_t seconds; // of CPU time that the Lua code of one test may take
    bool update;      // write the reference pictures that are missing or differ
} TestSettings;

enum { TRIAL_LOAD = -1 };

typedef struct {
    Script *script;
    int index;        // of a test in the loaded script, or TRIAL_LOAD
    const char *name; // of the test
    // An object with any of:
    //   error    why it failed; `lines` are the script's lines that led there, innermost first
    //   checks   the failures of the checks, as `replay --json` has them
    //   frames, seconds, output, updated (the paths of pictures written)
    json_t *result;
} TestJob;

// A replay of the subject, run to the end of frame 0.
Replay *script_boot(const TestSettings *settings, uint64_t seed);

// Loading runs the file's own statements, and gives a job's result. Either ends the process if the
// script cannot be interrupted, so a TRIAL_LOAD job, which does both, should pass first.
json_t *script_load(const TestSettings *settings, Script *script);
size_t script_memory(const Script *script);
void script_close(Script *script);

// Runs the job in this process, which must then end: it changes the script's state and the console.
json_t *script_run(const TestSettings *settings, const TestJob *job);

// Fills each `result` that is NULL, with at most `workers` processes at a time, and calls any
// `finished` for each job in order. False, with errno, if a process cannot be started.
bool jobs_run(const TestSettings *settings, TestJob *jobs, size_t count, unsigned workers,
              void (*finished)(const TestSettings *settings, const TestJob *job));

// The exit status of a process whose script ran out of time where it could not be interrupted.
enum { EXIT_OUT_OF_TIME = 75 };

const char *script_timeout_message(Arena *arena, uint32_t seconds);

bool job_passed(const TestJob *job);
// What went wrong, over several lines, each starting with `indent`.
const char *job_describe_failure(Arena *arena, const TestJob *job, const char *indent);
// What it printed, likewise.
const char *job_output(Arena *arena, const TestJob *job, const char *indent);
const char *jobs_junit(Arena *arena, const TestJob *jobs, size_t count);
json_t *jobs_json(Arena *arena, const TestJob *jobs, size_t count);
