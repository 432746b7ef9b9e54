// trial.h: compiles a program, runs it on the emulator, and compares with the reference.
#pragma once
#include "compiler/compiler.h"

typedef enum {
    VERDICT_AGREES,
    VERDICT_UNDEFINED, // the reference does not accept the program
    VERDICT_TOO_LARGE, // for the console's memory or its VBlank
    VERDICT_REFUSED,
    VERDICT_CRASHES,
    VERDICT_WRONG,
} VerdictKind;

typedef enum { BUILD_UNOPTIMIZED, BUILD_DEFAULT, BUILD_FOR_SIZE, BUILD_KIND_COUNT } BuildKind;

typedef struct {
    VerdictKind kind;
    BuildKind build; // that failed
    char cause[160]; // an error code or a failed assertion, by which failures can be told apart
    char detail[240];
} Verdict;

typedef struct {
    unsigned skipped_builds; // a bit for each BuildKind
    Names disable;
    uint32_t step_limit;
    const struct Console *console; // NULL for the NES
} TrialOptions;

// `source` is as `reference_predict` takes it. Compares every global with a fixed layout at each
// wait and at the end, and each access to an absolute or a shared byte. If the threads share no
// work, NMIs land at random instructions.
Verdict trial_run(const char *source, const TrialOptions *options);
// The same in a child process, so that a crash or a hang of the compiler is a verdict.
Verdict trial_run_isolated(const char *source, const TrialOptions *options);
const char *trial_describe(Arena *arena, const Verdict *verdict);

// The shortest program found that fails as `source` did. `verdict` becomes that program's.
const char *trial_shrink(Arena *arena, const char *source, TrialOptions options, Verdict *verdict);
