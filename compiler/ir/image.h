// image.h: the linker's input: every piece of code and data, with no address yet.
#pragma once
#include "compiler/check/program.h"

// The CPU's back end defines these.
typedef struct Instruction Instruction;
typedef struct Summary Summary;

// The back end chooses which bytes of a routine's arguments travel in registers, and numbers those
// below this.
enum { IN_MEMORY = 4 };

typedef uint32_t ObjectId; // index into `Image.objects`; 0 is none

typedef enum {
    OBJECT_CODE,
    OBJECT_DATA,     // in ROM
    OBJECT_VARIABLE, // in RAM for good
    OBJECT_FRAME,    // in RAM while `owner` or a routine that it called runs
    OBJECT_FIXED,    // at `address`
} ObjectKind;

// Where an instruction came from.
typedef struct {
    RoutineId routine; // whose text it is
    uint32_t at;       // offset in that routine's file
    uint32_t caller;   // the origin of the call that was inlined to bring it here; 0 if none
    NodeId node;       // what `at` lies in; 0 for the heading
} Origin;

// Where a byte of an argument is when its routine is entered.
typedef struct {
    SymbolId parameter;
    uint8_t byte;    // 0 is the lowest; an address comes before an open array's length
    uint8_t place;   // a register's number, or IN_MEMORY
    ObjectId object; // in memory: here, at `offset`
    uint32_t offset;
} ArgumentByte;

// One routine, compiled for one thread. It is entered at its first instruction. Its callees are
// the code objects that its instructions name; a `jmp` to one is a tail call.
typedef struct {
    RoutineId routine;
    Thread thread;
    const Instruction *instructions;
    uint32_t count, label_count;
    const ObjectId *objects;
    const Origin *origins; // item 0 is the routine's heading
    uint32_t origin_count;
    const ArgumentByte *arguments;
    uint32_t argument_count;
    float frequency; // estimated calls, on one scale for the whole program
    const Summary *summary;
    uint32_t object_count;
} Code;

// The low or high byte of `target`'s address plus `addend` belongs at `offset`.
typedef struct {
    uint32_t offset;
    ObjectId target;
    bool high;
    uint16_t addend;
} Relocation;

typedef struct {
    ObjectKind kind;
    const char *name; // NULL if the source has none; not always unique
    SymbolId symbol;  // if it holds one
    uint32_t size;    // but for code
    uint32_t alignment;
    uint32_t address; // OBJECT_FIXED
    bool is_kept;     // linked even if no linked instruction names it
    bool in_columns;  // byte j of element i of an array of n is at j * n + i; see plan/layout.h
    Span needed_at;   // the first place in the user's source that leads to it, if any,
    RoutineId needed_through; // and the routine called there
    ObjectId owner;           // OBJECT_FRAME: a code object
    const Code *code;         // OBJECT_CODE
    const uint8_t *data;      // OBJECT_DATA
    const Relocation *relocations;
    uint32_t relocation_count;
} Object;

typedef struct {
    const Program *program;
    VECTOR(Object) objects;
    ObjectId roots[THREAD_COUNT];
} Image;
