// cycles.h: the longest paths through placed code.
#pragma once
#include "compiler/link/linker.h"

// Part of a path: `cycles` are spent in the instruction at `position`, with all that it calls, or
// in the further turns of the loop that starts there.
typedef struct {
    uint32_t position;
    double cycles;
} Stretch;

// Cycles from a routine's entry: INFINITY if there is no bound, -INFINITY if there is no path.
typedef struct {
    double to_return;           // to the end of its `rts`
    double to_write;            // to the end of a write to the PPU
    VECTOR(Stretch) write_path; // from that write backwards
    Span unbounded;             // if either is INFINITY: the first cause,
    bool is_unbounded_jump;     // which is a loop, or else a jump to somewhere unknown
    const Instruction *meter;   // the first mark of the metered code that it reaches
} Timing;

// Times the code of the interrupt, or with `both_threads` all code. Indexed by ObjectId.
const Timing *cycles_measure(const Linker *l, bool both_threads);

// The most that one instruction takes; for a branch, when it is or is not `taken`.
uint32_t cycles_of(const Linker *l, ObjectId id, uint32_t position, bool taken);

// The runtime splits the screen through the last mirror of the PPU's registers. Those writes come
// after VBlank on purpose, so the budget ends before them.
bool is_split_port(const Linker *l, ObjectId id);
