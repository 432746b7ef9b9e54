// generator.h: random programs over the whole language.
#pragma once
#include "tests/reference/reference.h"

enum { RANDOM_STEP_LIMIT = 120000 };

// A valid program with one defined outcome, as `reference_predict` takes it. A seed gives the same
// text on every machine.
const char *random_program(Arena *arena, uint64_t seed);

// Drops blank lines, and indents the rest.
const char *random_lay_out(Arena *arena, const char *source);
