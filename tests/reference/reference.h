// reference.h: a second implementation of the language, against which the compiler is judged.
//
// It interprets source text by the rules of the language reference, and shares no code with the
// compiler but the arena. It knows whatever a program can compute, and of the builtins only
// nes.run, nes.wait_frame, nes.on_vblank and nes.set_background_color. It is no full checker, but
// it refuses every run whose result the language leaves open.
#pragma once
#include "compiler/base/text.h"

#include <stdbool.h>

// When the main block has ended, the VBlank callback runs this many more times.
enum { REFERENCE_LAST_INTERRUPTS = 24 };

typedef struct {
    uint32_t start, end;
} SourceSpan;

// A global whose bytes the language defines, or an `absolute` one.
typedef struct {
    const char *name;
    uint32_t size;
    int32_t absolute; // or -1
    bool is_shared;   // one byte that the VBlank callback names
} Observable;

// Of an `absolute` byte, or of a shared one after nes.run; by the main thread.
typedef struct {
    uint32_t observable;
    uint8_t value;
    bool is_write;
} ObservedAccess;

// A way to make the program simpler. The edits of one group only make sense together.
typedef struct {
    SourceSpan span;
    const char *replacement;
    const void *group; // or NULL
} SourceEdit;

typedef struct ReferenceProgram ReferenceProgram;

typedef struct {
    const char *refusal;       // NULL if the program has one defined outcome
    VECTOR(SourceSpan) faults; // the statements to blame for a refusal, where known
    VECTOR(Observable) observables;
    VECTOR(ObservedAccess) accesses;
    // The observables' bytes, end to end: at each nes.wait_frame, and after the last interrupts.
    VECTOR(const uint8_t *) snapshots;
    bool threads_commute; // the last interrupts may as well come at any time after nes.run
    uint32_t steps;
    ReferenceProgram *program;
} Prediction;

// `source` holds the units, each before its users, and then the program.
Prediction reference_predict(Arena *arena, const char *source, uint32_t step_limit);

// Needs a prediction without a refusal. Some edits give invalid programs.
SourceEdit *reference_edits(const Prediction *prediction, uint32_t *count);
