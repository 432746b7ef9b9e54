// runtime.h: the runtime is checked as a program of its own, from an *order* that says all that it
// may know of the user's. The result is packed, so that the cache can keep it under that order, and
// is then added to the user's program.
#pragma once
#include "compiler/check/checker.h"

// What the user's reachable routines need.
typedef struct {
    Edges wanted; // each runtime routine that they call, with one such call
    bool needs_arithmetic;
} Needs;

// What both programs have. Each lists the user's ids by the runtime's own, which start with these.
typedef struct {
    VECTOR(SymbolId) symbols;   // the tables of `Build`, and its routines' parameters
    VECTOR(RoutineId) routines; // the routines of `Build`, and then the wanted ones
    uint32_t first_wanted;
} Common;

// reach.c: checks all that the roots and `needs` reach, in the runtime's own `c`.
void reach_within_runtime(Check *c, const Needs *needs);

// runtime.c: gives the wanted routines their headings and bodies, and adds all that they reach.
void add_runtime(Check *c, Needs *needs);

// packing.c

// In the scratch arena.
Bytes pack_runtime(const Check *runtime, const Common *common);
// Keeps nothing of `packed`.
void unpack_runtime(Check *c, const Common *common, Bytes packed);
