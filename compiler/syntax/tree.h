// tree.h: a parsed file. Nodes and names refer to each other by index and to the text by offset, so
// the cache stores a module as it is.
#pragma once
#include "compiler/base/build.h"
#include "compiler/syntax/lexer.h"

typedef uint32_t SyntaxId; // 0 is none

enum {
    LARGEST_SOURCE = 1 << 20,
    DEEPEST_NESTING = 256,
    LONGEST_CHAIN = 1000, // of operators, or of statements with their `else if` branches
};

// Each row: the kind, then what `a`, `b` and `c` hold: a Child list, a Name, a Value, or nothing.
// `at` is a declaration's name, a statement's first token, and an expression's operator.
#define SYNTAX_KINDS(X)                                                                            \
    X(ERROR, "---")       /* text that could not be parsed */                                      \
    X(NUMBER, "VV-")      /* its low and high 32 bits; op: it is hexadecimal */                    \
    X(TEXT, "---")        /* quoted */                                                             \
    X(BOOLEAN, "V--")     /* true or false */                                                      \
    X(NAME, "N--")        /* also as a type, a member or a used unit */                            \
    X(FIELD, "CN-")       /* a.b */                                                                \
    X(INDEX, "CC-")       /* a[b] */                                                               \
    X(CALL, "CC-")        /* a(b) */                                                               \
    X(UNARY, "C--")       /* op: the token */                                                      \
    X(BINARY, "CC-")      /* op: the token */                                                      \
    X(GROUP, "C--")       /* (a); in a constant's value, maybe a list */                           \
    X(FIELD_VALUE, "NC-") /* a: b in such a list */                                                \
    X(FILE, "C--")        /* file a */                                                             \
    X(RANGE, "CC-")       /* a..b */                                                               \
    X(ASSIGN, "CC-")      /* a := b */                                                             \
    X(PERFORM, "CV-")     /* a as a statement; b: where the next token starts */                   \
    X(UPDATE, "CC-")      /* inc(a, b) or dec(a, b), by op */                                      \
    X(BLOCK, "CV-")       /* begin a end; b: where the `end` starts */                             \
    X(IF, "CCC")          /* if a then b else c */                                                 \
    X(WHILE, "CC-")       /* while a do b */                                                       \
    X(REPEAT, "CC-")      /* repeat b until a */                                                   \
    X(FOR, "CCC")         /* for a := the range b do c; op: `to` or `downto` */                    \
    X(CASE, "CCC")        /* case a of b else c */                                                 \
    X(ARM, "CC-")         /* a: b */                                                               \
    X(JUMP, "---")        /* op: `break` or `continue` */                                          \
    X(ASM, "VV-")         /* the text from a up to b */                                            \
    X(ARRAY, "CC-")       /* array[a] of b; an open one has no a */                                \
    X(ENUMERATION, "C--") /* (a) */                                                                \
    X(RECORD, "C--")      /* a: VAR nodes */                                                       \
    X(TYPE, "NCV")        /* a = b; c: where its section starts */                                 \
    X(CONST, "NCC")       /* a: b = c */                                                           \
    X(VAR, "NCC")         /* a: b, which the names of one list share; op: VarSuffix, with c */     \
    X(PARAMETER, "NC-")   /* a: b; op: `var`, `const` or 0 */                                      \
    X(HEADING, "CC-")     /* (a): b; op: HeadingFlag */                                            \
    X(BODY, "CC-")        /* declarations and a statement */                                       \
    X(ROUTINE, "NCC")     /* name, heading and body; an interface's has no body */

typedef enum {
#define X(kind, operands) SYNTAX_##kind,
    SYNTAX_KINDS(X)
#undef X
} SyntaxKind;

typedef enum { VAR_PLAIN, VAR_INITIAL, VAR_ABSOLUTE, VAR_ALIGNED } VarSuffix;

typedef enum {
    HEADING_INLINE = 1 << 0,
    HEADING_NO_INLINE = 1 << 1,
    HEADING_INTERRUPT = 1 << 2,
    HEADING_WAITS = 1 << 3,
    HEADING_REGISTERS = 1 << 4,
    HEADING_RARE = 1 << 5,
    HEADING_DAMAGED = 1 << 6, // parameters may be missing
} HeadingFlag;

typedef struct {
    uint8_t kind, op;
    uint16_t height; // of an expression
    uint32_t at;
    uint32_t a, b, c;
    SyntaxId next;
} SyntaxNode;

// The parts of a file. A program has only the private ones.
typedef struct {
    uint32_t is_unit;
    SyntaxId name;
    SyntaxId public_uses, public_declarations;
    SyntaxId private_uses, private_declarations;
    uint32_t private_at; // where `implementation` stands
    SyntaxId main;
} Outline;

typedef struct {
    Outline outline;
    const SyntaxNode *nodes;
    uint32_t node_count;
    NameTable names;
    bool has_errors;
    bool is_abandoned; // so much is missing that it cannot be checked
} Module;

// Reports the file's errors. Unless its `tree` is given, a user's file goes through the cache.
Module syntax_parse(Build *build, FileId file, const void *tree);

// Reports nothing. `tree` becomes the module as one block, or has no data if the text has errors.
Module syntax_parse_alone(Arena *arena, Bytes text, bool is_runtime, Bytes *tree);

// `assets` become the texts, with their `#` parts, that may name assets.
FileReferences syntax_references(Arena *arena, Bytes content, Names *assets);

// Adds the tree to the build's dump.
void syntax_print(Build *build, const Module *module);

#define FOR_EACH_SYNTAX(id, nodes, first) for (SyntaxId id = (first); (id); (id) = (nodes)[id].next)
