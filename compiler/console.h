// console.h: the one description of a console. It is all that the front stages know of it.
//
// A runtime routine is named as "Unit.Routine". The unit `BackgroundQueue` is the file
// `background_queue.nsp` of the runtime's folder, which is read only if something reaches it.
#pragma once
#include "compiler/base/asset_name.h"
#include "compiler/check/program.h"
#include "compiler/diagnostics/diagnostics.h"
#include "compiler/processor.h"

typedef struct Checker Checker;   // see check/hooks.h
typedef struct CallSite CallSite; // likewise
typedef uint32_t SyntaxId;        // a node of the syntax tree of the file being checked

// `Console.types[i]` has the TypeId TYPE_FIRST_OF_CONSOLE + i.
enum { TYPE_FIRST_OF_CONSOLE = TYPE_BOOLEAN + 1 };

// A one-byte handle, or with `fields` a record of bytes.
typedef struct {
    const char *name;
    const char *const *fields; // ends with NULL
    // Where a type is expected, the name always means this one. For a record, no declaration may
    // repeat the name. Other types of the console are hidden by a declaration.
    bool is_reserved;
    bool takes_numbers; // 0..high, and casts from and to byte
    uint8_t high;
    DiagCode bad_number; // for one that is too large, or for any if it takes none
    // If set, reads the value of a constant of this type, reporting errors.
    int32_t (*read_constant)(Checker *checker, SyntaxId value);
    // If set, text as a constant of this type names a file, which the checker finds. Gives the
    // value.
    int32_t (*read_asset)(Checker *checker, TypeId type, const AssetName *name);
} ConsoleType;

// `nes.button_a` has the name "button_a".
typedef struct {
    const char *name;
    TypeId type;
    int32_t value;
} ConsoleConstant;

typedef enum {
    PASS_VALUE,
    PASS_CAST,  // any integer, as if cast to the type
    PASS_CONST, // a record, by reference
    PASS_VAR,
    PASS_OPEN_ARRAY, // `const array of` the type
    PASS_RAW,        // not checked: the row's hook reads the argument's syntax
} Passing;

typedef struct {
    const char *name;
    TypeId type;
    Passing passing;
    // If `out_of_range` is set, a lone literal or constant name must lie in min..max.
    int32_t min, max;
    DiagCode out_of_range;
    DiagCode not_constant; // if set, the argument must be a constant expression in min..max
    DiagCode wrong_type;   // in place of E_INCOMPATIBLE_TYPES
} BuiltinParameter;

enum { MOST_BUILTIN_PARAMETERS = 6 };

typedef struct {
    const char *name;    // "set_tile"
    const char *routine; // "Queue.SetTile"; with none, and no node from a hook, a call does nothing
    const char *summary; // its line in the reference
    BuiltinParameter params[MOST_BUILTIN_PARAMETERS]; // up to the first without a name
    uint8_t optional_count;                           // of the last parameters
    TypeId result;
    DiagCode wrong_count; // in place of E_BUILTIN_ARGUMENT_COUNT
    // Runs after the arguments have been checked, if their number is right. See CallSite.
    void (*check)(Checker *checker, CallSite *call);
    uint32_t flags, tag; // for the console's own rules, such as which threads may call it
} Builtin;

// What a name in an `asm` block stands for.
typedef struct {
    enum { ASM_NAME_ERROR, ASM_NAME_CONSTANT, ASM_NAME_OBJECT } kind; // an error has been reported
    uint32_t object; // a position, from 0, in the NODE_ASM's list
    int32_t value;   // the constant, or the offset of a field in the object
} AsmName;

typedef struct {
    Span text; // all between `asm` and its `end`, which the lexer finds outside comments and quotes
    void *context;
    // `name` may have dots, as in `Unit.Name`, `Player.X` and `nes.button_a`.
    AsmName (*resolve)(void *context, Span name);
} AsmBlock;

typedef struct {
    uint32_t start, size;
} MemoryRegion;

typedef struct {
    MemoryRegion zero_page, stack, ram, rom;
} MemoryMap;

struct Console {
    const char *name;           // "nes": what builtins and constants are qualified with
    const char *runtime_folder; // "runtime/nes/"
    const ConsoleType *types;
    uint32_t type_count;
    const ConsoleConstant *constants;
    uint32_t constant_count;
    const Builtin *builtins;
    uint32_t builtin_count;
    const char *roots[THREAD_COUNT]; // the routines that reset and the interrupt enter

    // Runs before the user's program is checked. What it returns is `Checker.console_state`.
    void *(*start)(Checker *checker);
    // The rules of the whole program. Runs after the user's routines are checked, even if they have
    // errors, unless some text could not be parsed. It defines the unit `Build` for the runtime,
    // which is checked next, and sets the program's header and graphics.
    void (*check_whole)(Checker *checker);
    // The elements of an `array of` the user's `record` whose value names a file. False after
    // errors.
    bool (*read_records)(Checker *checker, TypeId record, const AssetName *name, Bytes *elements);
    // Reports its errors, and may then return NULL.
    const Assembly *(*assemble)(Build *build, const AsmBlock *block);
    size_t (*assembly_size)(const Assembly *assembly); // it holds no pointer, so it can be copied

    const Processor *cpu;
    MemoryMap memory;
};
