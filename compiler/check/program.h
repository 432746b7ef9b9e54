// program.h: the checked program, which is all that later stages know of the source.
//
// Names are resolved, constants folded and conversions explicit, and each builtin has become a
// call of a runtime routine. In every array, item 0 is unused and the index 0 means none.
#pragma once
#include "compiler/base/build.h"

typedef uint32_t TypeId, SymbolId, RoutineId, NodeId;

typedef enum {
    KIND_ERROR,
    KIND_INTEGER,
    KIND_BOOLEAN,
    KIND_ENUMERATION,
    KIND_HANDLE, // a console's own scalar, such as a colour
    KIND_RECORD,
    KIND_ARRAY,      // of one dimension; further ones are arrays of arrays
    KIND_OPEN_ARRAY, // inside a constant it is stored as an address and a length, a word each
} TypeKind;

// The first types of every program.
enum { TYPE_NONE, TYPE_ERROR, TYPE_BYTE, TYPE_SHORTINT, TYPE_WORD, TYPE_INTEGER, TYPE_BOOLEAN };

typedef struct {
    const char *name;
    TypeId type;
    uint32_t offset; // the sum of the sizes of the fields before it
} Field;

typedef struct {
    TypeKind kind;
    const char *name;
    uint32_t size;     // bytes
    int32_t low, high; // a scalar's range, signed if `low` is negative; an array's bounds
    TypeId element;
    TypeId index; // the enumeration that indexes an array, if one does
    VECTOR(Field) fields;
    VECTOR(const char *) members;
} Type;

typedef enum {
    STORAGE_GLOBAL,    // starts as zero; the main block assigns any other initial value
    STORAGE_ABSOLUTE,  // at `address`
    STORAGE_ROM,       // an array, record or text constant, with `data`
    STORAGE_LOCAL,     // also a function's result
    STORAGE_VALUE,     // a parameter that is a copy
    STORAGE_REFERENCE, // a `var` or `const` parameter
} Storage;

// The word at `offset` in a constant's data is the address of the ROM symbol `target`.
typedef struct {
    uint32_t offset;
    SymbolId target;
} DataLink;

// Something that has storage.
typedef struct {
    const char *name; // a global's as the build result lists it; NULL for text and the like
    Span span;
    TypeId type;
    Storage storage;
    RoutineId owner; // of a local or parameter
    bool is_runtime;
    bool is_read_only;  // a `const` parameter or ROM
    uint32_t address;   // STORAGE_ABSOLUTE
    uint32_t alignment; // 0 for none
    // STORAGE_ROM: elements and fields in order, little-endian.
    const uint8_t *data;
    VECTOR(DataLink) links;
} Symbol;

typedef enum {
    ROUTINE_RUNTIME = 1 << 0,
    ROUTINE_INLINE = 1 << 1,    // copied into every caller, also at -O0
    ROUTINE_NO_INLINE = 1 << 2, // always has its own entry, where its arguments can be observed
    ROUTINE_INTERRUPT = 1 << 3, // preserves the registers and returns from an interrupt
    ROUTINE_WAITS = 1 << 4,     // a frame may end inside it, so every global must be current
    // It starts with `asm`, which finds the parameters that it does not name in registers, and an
    // open array without its length.
    ROUTINE_REGISTERS = 1 << 5,
    ROUTINE_RARE = 1 << 6, // it is called far less often than its place suggests
} RoutineFlag;

typedef struct {
    const char *name;    // as the build result lists it
    const char *builtin; // the builtin that it implements, as in "nes.set_tile"; else NULL
    Span span;           // of its name; its nodes lie in the same file
    uint32_t flags;
    SymbolId first_parameter; // parameters have consecutive ids
    uint32_t parameter_count;
    SymbolId result;
    NodeId body;
} Routine;

typedef enum {
    OPERATOR_ADD,
    OPERATOR_SUBTRACT,
    OPERATOR_MULTIPLY,
    OPERATOR_DIVIDE,
    OPERATOR_MODULO,
    OPERATOR_AND,
    OPERATOR_OR,
    OPERATOR_XOR,
    OPERATOR_SHIFT_LEFT,
    OPERATOR_SHIFT_RIGHT,
    OPERATOR_MIN,
    OPERATOR_MAX,
    OPERATOR_NEGATE,
    OPERATOR_COMPLEMENT,
    OPERATOR_ABS,
    OPERATOR_EQUAL,
    OPERATOR_NOT_EQUAL,
    OPERATOR_LESS,
    OPERATOR_LESS_EQUAL,
    OPERATOR_GREATER,
    OPERATOR_GREATER_EQUAL,
} Operator;

// `a`, `b`, `c` and `d` are always nodes or 0, and each starts a list linked by `next`, so one
// walk serves every kind. A node has one parent.
typedef enum {
    NODE_NONE,
    // Places.
    NODE_VARIABLE, // value: the symbol
    NODE_INDEX,    // a[b]; b has any integer or enumeration type, and still counts from `low`
    NODE_FIELD,    // a field of a; value: its offset
    // Values. A scalar place is one too.
    NODE_CONSTANT, // value, within the range of `type`
    NODE_CONVERT,  // a as `type`: keeps the low bits, extends by the sign of a's type
    NODE_UNARY,    // op a
    // a op b, both of `type`, but a shift's count is a byte. b runs first, except in min and max.
    NODE_BINARY,
    NODE_COMPARE,  // a op b, both of one type; b runs first
    NODE_NOT,      // on booleans, as the next two
    NODE_AND_THEN, // a, then b if a is true
    NODE_OR_ELSE,  // a, then b if a is false
    NODE_LENGTH,   // of the open array a, as a word
    // value: the routine; a: the arguments. Also a statement. An argument has its parameter's
    // type, or for an open array any array's. A reference's argument is a place, but for a
    // scalar `const` parameter it may be any value.
    NODE_CALL,
    // Statements.
    NODE_ASSIGN, // a := b, of one type; b is a place if that is an array or record
    NODE_UPDATE, // inc or dec, by op: a's indexes run, then b, then a := a op b; b has a's type
    NODE_IF,     // if a then b else c
    NODE_WHILE,  // while a do b
    NODE_REPEAT, // repeat b until a
    NODE_FOR,    // for a := b to c do d, all of a's type; op is ADD for `to`, SUBTRACT for `downto`
    NODE_CASE,   // case a of the arms b, else c
    NODE_ARM,    // the labels a: b
    NODE_LABEL,  // the constants a..b, both present, of the selector's type
    NODE_BREAK,
    NODE_CONTINUE,
    NODE_EXIT, // `exit(Value)` is an assignment and this
    // value: index into `Program.assemblies`; a: a NODE_VARIABLE for each symbol that it names
    // and a NODE_CALL for each routine, which has no parameters.
    NODE_ASM,
} NodeKind;

typedef struct {
    uint8_t kind; // NodeKind
    uint8_t op;   // Operator
    TypeId type;  // of a value or place
    NodeId a, b, c, d, next;
    int32_t value;
    uint32_t at; // offset in its routine's file
} Node;

// Runtime routines that the compiler calls by itself. The checker finds those of a unit when the
// program needs it: Arithmetic for any `*`, `div` or `mod` at run time, and Shared when the VBlank
// callback reaches a two-byte global.
#define HELPERS(X)                                                                                 \
    X(MULTIPLY_8, "Arithmetic", "Multiply8")                                                       \
    X(MULTIPLY_8_WIDE, "Arithmetic", "Multiply8Wide")                                              \
    X(MULTIPLY_16_BY_8, "Arithmetic", "Multiply16By8")                                             \
    X(MULTIPLY_16, "Arithmetic", "Multiply16")                                                     \
    X(DIVIDE_8, "Arithmetic", "Divide8")                                                           \
    X(DIVIDE_16_BY_8, "Arithmetic", "Divide16By8")                                                 \
    X(MODULO_16_BY_8, "Arithmetic", "Modulo16By8")                                                 \
    X(DIVIDE_16, "Arithmetic", "Divide16")                                                         \
    X(MODULO_16, "Arithmetic", "Modulo16")                                                         \
    X(STORE_SHARED, "Shared", "StoreWord")

typedef enum {
#define X(name, unit, routine) HELPER_##name,
    HELPERS(X)
#undef X
        HELPER_COUNT
} Helper;

typedef struct Assembly Assembly; // the console's assembler defines it

typedef enum { THREAD_MAIN, THREAD_INTERRUPT, THREAD_COUNT } Thread;

// A constant `Count` given to the transfer queue. Only the linker knows whether it can fit.
typedef struct {
    Span span;
    uint32_t count;
} Transfer;

// The part of a program that came from the runtime's files. Equal keys mean equal trees, whose
// nodes lie in the same order.
typedef struct {
    Bytes key;
    VECTOR(RoutineId) routines; // those with a body, in an order that the key gives
} CheckedRuntime;

// Calls form no cycle. Only the runtime routines and symbols that something reaches have bodies
// and references; the rest may be present, and are ignored.
typedef struct {
    VECTOR(Type) types;
    VECTOR(Symbol) symbols;
    VECTOR(Routine) routines;
    VECTOR(Node) nodes;
    VECTOR(const Assembly *) assemblies;
    VECTOR(Transfer) transfers;
    RoutineId main;                // the main block
    RoutineId roots[THREAD_COUNT]; // the runtime's reset and interrupt handlers
    RoutineId helpers[HELPER_COUNT];
    CheckedRuntime runtime;
    bool buys_speed; // under `Build.saves_bytes` it would be smaller
    Bytes header;    // what the ROM file holds before the code,
    Bytes graphics;  // and after it
} Program;

#define FOR_EACH_NODE(id, program, first)                                                          \
    for (NodeId id = (first); (id); (id) = (program)->nodes.items[id].next)

static inline bool type_is_scalar(const Type *type) {
    return type->kind < KIND_RECORD;
}

// Parses and checks the request's entry and all that it reaches. NULL if there were errors.
Program *check_program(Build *build);
