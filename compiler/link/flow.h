// flow.h: where control can go within one routine.
#pragma once
#include "compiler/link/linker.h"

typedef VECTOR(uint32_t) Positions; // of instructions

// Whether the instruction at `position` jumps to an address that was computed: `jmp (p)`, or an
// `rts` with `pushed` bytes of the routine's own on the stack.
bool flow_is_computed(const Code *code, uint32_t position, uint32_t pushed);

// Appends the instructions of the same routine that may run after the one at `position`, a taken
// branch's first. A `jsr` goes on to the next instruction.
void flow_successors(const Linker *l, ObjectId id, uint32_t position, uint32_t pushed,
                     Positions *out);
