// summary.h: what a routine's instructions ask of each object that they name. It is cached with
// them, so that the linker need not read them to find what is linked, and what zero page is worth.
#pragma once
#include "compiler/m6502/code.h"

typedef enum {
    USE_CALLED = 1 << 0,
    USE_JUMPED_TO = 1 << 1,
    USE_INDIRECT = 1 << 2,     // by `jmp (p)`
    USE_SAVES_CYCLES = 1 << 3, // in zero page
} UseFlag;

// A position here is an instruction's plus one, and 0 for none. Weights count one call.
typedef struct {
    uint32_t slot; // in the routine's table of objects
    uint32_t flags;
    uint32_t named_at;      // the last position that names it, but not to go there
    uint32_t zero_page_at;  // the first that has no form for it outside zero page
    uint32_t shorter_count; // of instructions that zero page would shorten,
    float saved_cycles;     // and what it would save
    float indexed_loads;    // which take a cycle more across a page
} Use;

// Each label's instruction follows the uses, which are in the order of the instructions.
struct Summary {
    uint32_t use_count, label_count;
    uint32_t moves_stack;   // whatever its objects are
    uint32_t has_addresses; // it accesses memory by a number
    Use uses[];
};

const Summary *summary_make(Arena *arena, const Instruction *instructions, uint32_t count,
                            uint32_t label_count, uint32_t object_count);

static inline const uint32_t *summary_labels(const Summary *summary) {
    return (const uint32_t *)(summary->uses + summary->use_count);
}

static inline size_t summary_size(const Summary *summary) {
    return sizeof *summary + summary->use_count * sizeof(Use) +
           summary->label_count * sizeof(uint32_t);
}
