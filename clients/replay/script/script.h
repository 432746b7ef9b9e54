// script.h: Lua test files, each test in a process of its own.
#pragma once
#include "clients/replay/subject.h"

#include <jansson.h>

typedef struct {
    const char *path;
    PathOrigin origin; // also of its pictures
    Bytes text;
} Script;

typedef struct {
    Invocation *invocation;
    const Subject *subject;
    uint32_t frame_limit;
    uint32_t seconds; // of CPU time that the Lua code of one test may take
    bool update;      // write the reference pictures that are missing or differ
} TestSettings;

enum { LIST_TESTS = -1 };

typedef struct {
    const Script *script;
    int index;        // of a test in the script, or LIST_TESTS
    const char *name; // of the test
    // An object with any of:
    //   tests    their names, for LIST_TESTS
    //   error    why it failed; `lines` are the script's lines that led there, innermost first
    //   checks   the failures of the checks, as `replay --json` has them
    //   frames, seconds, output, updated (the paths of pictures written)
    json_t *result;
} TestJob;

// Runs the job in this process, which must then end: it may leave a timer and memory behind.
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
