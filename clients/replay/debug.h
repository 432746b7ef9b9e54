// debug.h: what the compiler says of a ROM (docs/debug-info.md), in a form quick to look up.
#pragma once
#include "compiler/base/text.h"

#include <stdbool.h>

typedef struct DebugType DebugType;

typedef enum {
    DEBUG_OPAQUE,
    DEBUG_INTEGER, // also a handle
    DEBUG_BOOLEAN,
    DEBUG_ENUMERATION,
    DEBUG_RECORD,
    DEBUG_ARRAY,
    DEBUG_OPEN_ARRAY,
} DebugKind;

// A record's field, or an enumeration's member, which has only a name.
typedef struct {
    const char *name;
    const DebugType *type;
    uint32_t offset;
} DebugMember;

// Types form no cycle, and an aggregate's parts lie within its size.
struct DebugType {
    DebugKind kind;
    const char *name; // may be NULL
    uint32_t size;
    int32_t low, high;
    const DebugType *element, *index;
    DebugMember *members;
    size_t member_count;
};

typedef struct {
    const char *name;
    const DebugType *type;
    uint16_t address;
    bool in_rom, in_columns, is_runtime;
} DebugVariable;

// Where a byte of an argument is: an address, or one of these.
enum { IN_A = -1, IN_X = -2, IN_Y = -3, NOT_PASSED = -4 };
enum { MAX_ARGUMENTS = 6, MAX_ARGUMENT_BYTES = 4 };

typedef struct {
    const char *name;
    const char *builtin; // or NULL
    uint16_t address;
    bool in_nmi, is_runtime, waits;
    int32_t arguments[MAX_ARGUMENTS][MAX_ARGUMENT_BYTES];
    size_t argument_count;
} DebugRoutine;

typedef struct Origin {
    const char *routine, *file;
    const char *builtin; // or NULL
    uint32_t line;
    bool is_runtime, waits;
    const struct Origin *caller; // if the routine was inlined
} Origin;

typedef struct {
    DebugRoutine *routines;
    Origin *origins;
    DebugVariable *variables;
    size_t routine_count, origin_count, variable_count;
    uint32_t *origin_numbers; // by address in ROM; from 1, and 0 for none
    uint16_t stack_low;
    uint32_t vblank_cycles, largest_transfer;
} DebugInfo;

// NULL if the text is not what the compiler writes; it may come from a server.
const DebugInfo *debug_read(Arena *arena, const char *json);

// These take NULL for a ROM without debug information, and give NULL if there is no such thing.
const Origin *debug_origin(const DebugInfo *debug, uint16_t address);
// The line of the program's own that an inlined builtin stands on, else as `debug_origin`.
const Origin *debug_user_origin(const DebugInfo *debug, uint16_t address);
// Letter case is ignored.
const DebugVariable *debug_variable(const DebugInfo *debug, const char *name);

// "Update (main.nsp:12)", or "$8012" without an origin.
const char *debug_place(Arena *arena, const DebugInfo *debug, uint16_t address);
