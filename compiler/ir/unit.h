// unit.h: the whole program while its code is being made: its objects, and the copies of routines
// that have been asked for.
#pragma once
#include "compiler/base/table.h"
#include "compiler/ir/ir.h"
#include "compiler/plan/layout.h"

// Part of a variable. Its address is that of `object` or of a pointer, plus `offset`, plus an
// index of at most `span`.
typedef struct {
    ObjectId object; // 0 behind a pointer
    uint32_t offset, span;
    View view;
    TypeId array;   // for an open array, the one that stands behind it, if that is known
    uint32_t flags; // InstFlag
} Region;

// What a copy of a routine knows of an argument. It is given the rest: a value; a region's index,
// if it has a span; or a pointer, and an open array's length.
typedef struct {
    uint32_t is_value;
    Region region;
} Binding;

// A routine for one thread and one binding of its parameters.
typedef struct Instance {
    RoutineId routine;
    Thread thread;
    const Binding *bindings;
    ObjectId object;
    Code *code;
    const ArgumentByte *arguments; // all that it is given; in memory with no object if unused
    uint32_t argument_count;
    unsigned changes; // a mask of registers
    const Plan *plan; // the unit's, or a variant of it with another goal
    Purchase bought;  // what `unit_pays` has granted it
    // Revisions: that it was last looked at and made in, and that its convention dates from.
    uint8_t seen_in, made_in, agreed_in;
    bool is_outdated; // it is to be made again
    struct Instance *next;
} Instance;

// One byte of the address of each of `count` rows in a global or a constant.
typedef struct {
    SymbolId symbol;
    uint16_t first, step, count;
    bool is_high;
} Rows;

typedef enum {
    ASKED_GLOBAL,
    ASKED_FRAME,
    ASKED_TABLE,
    ASKED_ROWS,
    ASKED_INSTANCE,
    ASKED_PRICE,
    ASKED_SHARE,
    ASKED_HELPER
} Asked;

// One call of a function below, with its answer.
typedef struct {
    Asked kind;
    ObjectId object;
    union {
        struct {
            SymbolId symbol, namesake;
        };
        Rows rows;
        const Instance *callee;
        struct {
            float amount, bytes;
            bool answer;
        };
        struct {
            RoutineId helper, caller;
        };
    };
} Request;

// What one instance asks of the unit while it is made. The cache asks the same again, in place of
// making it.
typedef struct {
    const Instance *instance;
    VECTOR(Request) requests; // in the scratch arena
    // Left by a cached entry that proved stale part of the way, for `unit_frame` to hand out.
    VECTOR(ObjectId) spare_frames;
    uint32_t spare_frames_taken;
} Transcript;

typedef struct Unit Unit;
struct Unit {
    const Plan *plan; // while an instance is made, its own
    Image image;
    uint8_t revision;
    ObjectId *object_of;      // by symbol
    Instance **instances;     // by routine
    Table tables;             // by their bytes; rows by their object and shape
    VECTOR(uint32_t) numbers; // by object: all 0, for a routine to number its own with
    bool *is_marked;          // by symbol: all false, likewise
    Transcript *transcript;   // of the instance that is being made
    void (*compile)(Unit *unit, Instance *instance);
    void *context; // for `compile`
};

void unit_start(Unit *unit, const Plan *plan, void (*compile)(Unit *, Instance *));

static inline Object *unit_object(const Unit *unit, ObjectId id) {
    return &unit->image.objects.items[id];
}

enum { LONGEST_READ_TABLE = 64 };

// The table in ROM of which an indexed load reads a few known bytes; else NULL.
static inline const Object *unit_table_of(const Unit *unit, const Inst *load) {
    const Object *object = unit_object(unit, load->object);
    bool is_known = object->data && !object->relocation_count && load->last < object->size;
    return is_known && load->in[IN_INDEX] && !ir_has_pointer(load) &&
                   load->last - load->first < LONGEST_READ_TABLE
               ? object
               : NULL;
}

// The object of a global, an absolute variable or a constant.
ObjectId unit_global(Unit *unit, SymbolId symbol);
// Memory of the instance that is being made. It holds `symbol`, or else has the name of `namesake`.
// Both may be 0.
ObjectId unit_frame(Unit *unit, SymbolId symbol, SymbolId namesake, uint32_t size);
// A table in ROM, shared with any equal one.
ObjectId unit_table(Unit *unit, const uint8_t *bytes, uint32_t size);
ObjectId unit_rows(Unit *unit, Rows rows);
// Finds that copy, or compiles it now.
const Instance *unit_instance(Unit *unit, RoutineId routine, Thread thread,
                              const Binding *bindings);
// Makes the outdated instances again, and then the callers that no longer suit them.
void unit_revise(Unit *unit);
// Whether `cycles` saved in each run of the instance that is being made are worth `bytes` of code.
// Never so in the runtime, whose blocks must not depend on how much a program uses them.
bool unit_pays(Unit *unit, float cycles, float bytes);
// Whether `cycles` in each of its runs come to more than the whole program's time.
bool unit_matters(Unit *unit, float cycles);
// Notes a call that the plan saw as an operator.
void unit_call_helper(Unit *unit, RoutineId helper, RoutineId caller);

// Turns an instance's checked tree into `f`, whose memory is `arena`'s.
void lower_instance(Function *f, Arena *arena, Unit *unit, const Instance *instance);
// A pass. Returns whether there is something to clean.
bool ir_tabulate(Function *f, Unit *unit);
void optimize_instance(Function *f, Unit *unit, const Instance *instance);
