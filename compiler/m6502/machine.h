// machine.h: from one routine's IR to its instructions.
//
// Each byte has a *home* in memory, shared with its copies where that is safe. Registers cache
// values, and a value is stored only when its register is wanted while it is still needed.
#pragma once
#include "compiler/ir/unit.h"
#include "compiler/m6502/code.h"

// The first entries of a routine's table of objects: its own frames.
enum { OBJECT_SCRATCH, OBJECT_POINTERS, OWN_OBJECTS, NO_OBJECT = INT32_MAX };

// Operands that exist only until a routine is finished.
enum {
    BASE_HOME = 200, // `target` is the home
    BASE_SKIP,       // a branch over the next instruction
};

// A routine tells its callers the registers that it changes, and whether N and Z describe the byte
// that it returns.
enum { ALL_REGISTERS = (1 << REGISTER_COUNT) - 1, RETURNS_FLAGS = 1 << REGISTER_COUNT };

typedef uint32_t HomeId; // 0 is none

// The positions `from` up to `to`. A value's last use is at the end of its range.
typedef struct {
    uint32_t from, to;
} Range;

typedef VECTOR(Range) Ranges;

typedef struct {
    CellId cell;
    HomeId partner; // the other half, if it is one of a pointer's
    bool is_high, is_read;
    Range hull;
    uint32_t object, offset; // once placed
} Home;

typedef struct {
    uint32_t position, uses;
    Ranges ranges;
    HomeId home;
    bool suits_index; // it is an index, or steps like one
} ValueInfo;

typedef struct {
    const Instruction *items;
    uint32_t count;
} Instructions;

typedef struct {
    Range span;
    Instructions code, edges[2];
    uint8_t branch;   // taken to go to the first successor
    bool is_early[2]; // that edge's code may as well run before the branch
} BlockInfo;

// An `asm` block, with this routine's numbers for its objects, labels and origins.
typedef struct {
    Instructions code;
    unsigned changes;
} Written;

typedef struct {
    Function *f;
    Arena *arena;
    Goal goal;
    bool is_interrupt; // it is the handler
    VECTOR(ObjectId) objects;
    Written *written; // as `Function.assemblies`
    uint32_t label_count;
    ValueInfo *values;
    BlockInfo *blocks;
    uint32_t position_count;
    unsigned changes; // registers
    VECTOR(Home) homes;
    VECTOR(HomeId) spares; // for shuffling values on an edge
} Machine;

// A finished routine, as the cache keeps it: this, its ArgumentBytes, then its Instructions.
typedef struct {
    uint32_t count, label_count, changes;
    uint32_t sizes[OWN_OBJECTS];
} Finished;

// Decides where arguments arrive and numbers the objects. From here on nothing of the rest of the
// program is read.
void machine_prepare(Machine *m, Function *f, const Unit *unit, const Instance *instance,
                     uint32_t *numbers);

// The steps, in order.
void machine_schedule(Machine *m);
void machine_find_homes(Machine *m);
void machine_select(Machine *m);
Bytes machine_finish(Machine *m);

// liveness.c
void machine_find_ranges(Machine *m);

// The first range that ends after `position`, or their count.
static inline uint32_t ranges_find(const Ranges *ranges, uint32_t position) {
    uint32_t low = 0, high = ranges->count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (ranges->items[middle].to <= position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static inline bool is_live_after(const Machine *m, Value value, uint32_t position) {
    const Ranges *ranges = &m->values[value].ranges;
    if (ranges->count == 1)
        return ranges->items->from <= position && position < ranges->items->to;
    uint32_t at = ranges_find(ranges, position);
    return at < ranges->count && ranges->items[at].from <= position;
}

// order.c: appends the blocks in a good order, with the branches between them.
typedef VECTOR(Instruction) Listing;
void machine_order_blocks(Machine *m, Listing *out);

// As the `number` of a sum or a difference: it starts with the carry set, or with a borrow.
enum { OTHER_CARRY = 1 };

// So many steps of an index register take no longer than a sum by way of A.
enum { LONGEST_STEP = 4 };

// The step of an addition that a register or memory can take by itself; else 0.
static inline int machine_step(const Function *f, const Inst *inst) {
    int constant = inst->op == OP_ADD && !inst->carry ? ir_constant(f, inst->in[1]) : 0;
    return constant >= 1 && constant <= LONGEST_STEP ? constant
           : constant >= 256 - LONGEST_STEP          ? constant - 256
                                                     : 0;
}

// The registers that a call or an `asm` block changes.
static inline unsigned machine_changes(const Machine *m, const Inst *inst) {
    unsigned changes =
        inst->op == OP_ASM ? m->written[inst->number].changes : (unsigned)inst->number;
    return changes & ALL_REGISTERS;
}

static inline bool is_folded(const Function *f, Value value) {
    return ir_inst(f, value)->flags & INST_FOLDED;
}
