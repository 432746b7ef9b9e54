// plan.h: the whole program at a glance: what each thread reaches, what each routine reads and
// writes, how data is laid out and passed, and what to inline or unroll.
#pragma once
#include "compiler/processor.h"

typedef enum { GOAL_PLAIN, GOAL_SPEED, GOAL_SIZE } Goal;

typedef enum {
    SYMBOL_WRITTEN = 1 << 0,    // a reference parameter that its routine may write through
    SYMBOL_PASSED = 1 << 1,     // an argument for a reference parameter
    SYMBOL_IN_ASM = 1 << 2,     // named by an `asm` block
    SYMBOL_ADDRESSED = 1 << 3,  // a pointer may lead to it, or to what this reference names
    SYMBOL_BY_POINTER = 1 << 4, // a reference that is not worth a copy of its routine per target
    // Both threads use it; for a reference, that may hold for what it names.
    SYMBOL_SHARED = 1 << 5,
    SYMBOL_HARDWARE = 1 << 6, // likewise, for an `absolute` variable
    SYMBOL_INTERRUPT_WRITES = 1 << 7,
    SYMBOL_WHOLE = 1 << 8, // not in columns
    // It may be or hold an open array that is empty, or of more than SHORT_ARRAY bytes.
    SYMBOL_IRREGULAR = 1 << 9,
} SymbolFlag;

// The first call in the user's source that leads to a part of the runtime.
typedef struct {
    Span at;
    RoutineId through;
} Reason;

typedef struct {
    uint16_t flags;
    uint8_t threads; // a bit for each Thread that names it
    uint32_t index;  // a global's bit in `Effects`; a local's place among its routine's
    Reason reason;
    bool reason_reads; // a call that reads it is the truer reason: others only keep it current
} SymbolPlan;

enum { MOST_EFFECT_BITS = 2048, SHORT_ARRAY = UINT8_MAX };

// The globals that a routine and its callees may use. Past the most bits, they share them.
typedef struct {
    uint64_t *uses, *writes;
    bool waits;
} Effects;

// A call or a counted loop. Frequencies are estimated runs for each run of the routine.
typedef struct {
    NodeId node;
    float frequency;
} PlannedCall;

typedef struct {
    NodeId node;
    float frequency; // of entering it
    uint32_t trips, body_size;
    uint32_t first_call, end_call;
} PlannedLoop;

typedef struct {
    SymbolId symbol;
    bool is_write;
} Mention;

// Cycles of the whole run that bytes of code have saved.
typedef struct {
    float cycles, bytes;
} Purchase;

static inline void purchase_add(Purchase *sum, Purchase more) {
    *sum = (Purchase){sum->cycles + more.cycles, sum->bytes + more.bytes};
}

// Sizes are estimates, in bytes of code.
typedef struct {
    bool is_reached, has_asm, has_loop;
    uint8_t threads;
    VECTOR(SymbolId) locals; // with its parameters
    uint32_t local_bytes;    // in arrays and records
    uint32_t size;           // with all that is inlined into it
    uint32_t nesting;        // of nodes, down through its deepest callee
    uint32_t call_count;
    float cycles;       // its own, for each run
    float frequency;    // of its runs, for the whole program
    Purchase unrolling; // with that of all that is inlined into it
    VECTOR(PlannedCall) calls;
    VECTOR(PlannedLoop) loops; // the innermost ones with a constant count
    VECTOR(Mention) mentions;
    Effects effects;
    Reason reason;
} RoutinePlan;

typedef struct {
    Build *build;
    const Program *program;
    const Processor *cpu;
    Goal goal;
    SymbolPlan *symbols;
    RoutinePlan *routines;
    VECTOR(RoutineId) order; // the reached routines, callees first
    uint32_t effect_words;
    VECTOR(SymbolId) globals; // in the order of their bits in `Effects`
    uint8_t *copies;  // by node: 1 for a call to inline; for a loop, copies of its body if over 1
    uint8_t *exits;   // by node: what plan_is_endless has found out about a loop
    float cycles;     // of the whole run, roughly
    float byte_price; // the cycles, over the whole run, that one more byte of code has to save
} Plan;

// Trips assumed for a loop with no constant count, and for one that never ends.
enum { USUAL_TRIPS = 8, ENDLESS_TRIPS = 1000 };

// NULL after a diagnostic.
Plan *plan_program(Build *build, const Program *program, Goal goal);

// The same layouts and inlining, so that code of both plans can be mixed, but with GOAL_SIZE.
const Plan *plan_for_size(const Plan *plan);

// Whether the optimizer is on, and `pass` was not disabled.
bool plan_runs(const Plan *plan, const char *pass);

static inline const Node *plan_node(const Plan *plan, NodeId id) {
    return &plan->program->nodes.items[id];
}

static inline const Type *plan_type(const Plan *plan, TypeId id) {
    return &plan->program->types.items[id];
}

static inline const Symbol *plan_symbol(const Plan *plan, SymbolId id) {
    return &plan->program->symbols.items[id];
}

static inline const Routine *plan_routine(const Plan *plan, RoutineId id) {
    return &plan->program->routines.items[id];
}

static inline bool plan_has(const Plan *plan, const uint64_t *set, SymbolId global) {
    uint32_t bit = plan->symbols[global].index;
    return set[bit / 64] >> bit % 64 & 1;
}

// The variable that a place lies in; 0 if `node` is no place.
SymbolId plan_root(const Plan *plan, NodeId node);
// The bytes of code for a node, without its children.
uint32_t plan_node_size(const Plan *plan, const Node *node);
// Whether a `while` or `repeat` loop has no way out.
bool plan_is_endless(const Plan *plan, const Node *loop);

// The steps of plan_program, in order.
bool plan_survey(Plan *plan);
void plan_copies(Plan *plan);
void plan_references(Plan *plan);
