// model.h: the reference's picture of a program. Every scalar lives in one cell of one array, and
// since nothing recurses, each variable has its cells for good.
#pragma once
#include "tests/reference/reference.h"

enum { UNDEFINED = INT32_MIN, NAME_CHAINS = 256 };

// The integers come first, in the order in which a working type is sought.
typedef enum {
    KIND_BYTE,
    KIND_SHORTINT,
    KIND_WORD,
    KIND_INTEGER,
    KIND_BOOLEAN,
    KIND_COLOR,
    KIND_SPRITE,
    KIND_ENUMERATION,
    KIND_RECORD,
    KIND_ARRAY,
    KIND_OPEN_ARRAY, // two cells: the first cell of an array, and its length
} Kind;

typedef struct Symbol Symbol;
typedef struct Node Node;

typedef struct Type {
    Kind kind;
    int32_t low, high; // of a scalar's values, or of an array's index
    uint32_t cells, bytes;
    const struct Type *element;
    const struct Type *index; // an enumeration, or NULL
    Symbol *fields;
} Type;

extern const Type ref_scalars[KIND_SPRITE + 1];

typedef enum { TOKEN_END, TOKEN_WORD, TOKEN_NUMBER, TOKEN_TEXT, TOKEN_MARK } TokenKind;

typedef struct {
    const char *text; // words are in lower case, and text is without its quotes
    int64_t value;
    TokenKind kind;
    uint32_t hash, line;
    bool is_hex;
    SourceSpan span;
} Token;

typedef enum { IS_TYPE, IS_CONSTANT, IS_VARIABLE, IS_ROUTINE, IS_UNIT } SymbolKind;

struct Symbol {
    SymbolKind kind;
    const Token *name;
    const Type *type; // NULL for an untyped constant and a procedure
    int64_t value;    // of a scalar constant
    uint32_t cell;    // of a variable or a result; a field's offset
    int32_t absolute; // or -1
    bool by_reference, read_only, is_private, is_shared;
    Symbol *unit, *routine;      // that declare it
    Symbol *next, *same_hash;    // among fields, parameters or locals; in the table of names
    Symbol *parameters, *locals; // of a routine
    uint32_t body_token;
    Node *body;
    VECTOR(Symbol *) mentions;
};

typedef enum {
    // The operators of a tree.
    NODE_ADD,
    NODE_SUBTRACT,
    NODE_MULTIPLY,
    NODE_DIV,
    NODE_MOD,
    NODE_AND,
    NODE_OR,
    NODE_XOR,
    NODE_SHL,
    NODE_SHR,
    NODE_NEGATE,
    NODE_NOT,
    // Other expressions.
    NODE_EQUAL,
    NODE_UNEQUAL,
    NODE_LESS,
    NODE_LESS_OR_EQUAL,
    NODE_GREATER,
    NODE_GREATER_OR_EQUAL,
    NODE_NUMBER,
    NODE_CAST,
    NODE_HI,
    NODE_ABS,
    NODE_MIN,
    NODE_MAX,
    NODE_STEP,   // left + value
    NODE_LENGTH, // of the open array `left`, plus value
    NODE_CALL,   // symbol(left, left->next, ...)
    // Places.
    NODE_VARIABLE,
    NODE_FIELD,
    NODE_ELEMENT,
    // Statements.
    NODE_BLOCK,
    NODE_ASSIGN,
    NODE_INC, // left by right, times value
    NODE_IF,
    NODE_WHILE,
    NODE_REPEAT,
    NODE_FOR,  // left from right to other, in steps of value
    NODE_CASE, // on left; the arms are in body
    NODE_ARM,  // labels in left, each from value to its right's
    NODE_BREAK,
    NODE_CONTINUE,
    NODE_EXIT,
    NODE_ASM, // tokens from value on
    NODE_RUN,
    NODE_WAIT_FRAME,
    NODE_NOTHING,
} NodeKind;

struct Node {
    NodeKind kind;
    const Type *type; // NULL in a tree whose working type is not settled
    Node *left, *right, *other, *body, *next;
    Symbol *symbol;
    int64_t value;
    uint32_t spare_cell; // holds an argument that is passed by reference but is no place
    int32_t last_value;  // that a run saw here
    bool is_hex;         // only hex bytes, + and -
    bool is_constant, in_parentheses, is_statement;
    SourceSpan span;
    uint32_t end_with_semicolon;
};

// How a cell was used after nes.run.
enum { USED_BY_MAIN = 1, USED_BY_CALLBACK = 2, WRITTEN = 4 };

struct ReferenceProgram {
    Arena *arena;
    const char *source;
    Prediction *prediction;
    jmp_buf refused;
    VECTOR(Token) tokens;
    uint32_t at;
    Symbol *names[NAME_CHAINS];
    VECTOR(Symbol *) globals;
    VECTOR(Node *) nodes;
    VECTOR(SourceEdit) edits;
    VECTOR(int32_t) cells;
    Symbol *unit, *routine, *main, *callback;
    bool in_implementation;
    Node *statement;        // being read or run
    VECTOR(Node *) doubted; // statements with a fault that the reading could get past
    // While it runs:
    uint32_t step_limit;
    uint32_t *observable_at; // by cell, counted from 1; only where accesses are observed
    uint8_t *uses;           // by cell
    bool is_running, in_callback;
    Node *loop;
};

typedef ReferenceProgram Program;

// tokens.c
void ref_split_tokens(Program *p);
_Noreturn void ref_refuse(Program *p, const char *why);
// Refuses the program in the end, but goes on to find further statements to blame.
void ref_doubt(Program *p, const char *why);
const Token *ref_peek(const Program *p, uint32_t ahead);
bool ref_is(const Token *token, const char *text);
bool ref_accept(Program *p, const char *text);
void ref_expect(Program *p, const char *text);
const Token *ref_name(Program *p);
SourceSpan ref_span_from(const Program *p, uint32_t first_token);

// declarations.c
void ref_read_program(Program *p);
Symbol *ref_find(const Program *p, const Token *name);
// Reads a declared name, which may follow its unit's. NULL, with nothing read, if there is none.
Symbol *ref_read_symbol(Program *p);
uint32_t ref_new_cells(Program *p, uint32_t count);
Type *ref_array_type(Program *p, const Type *element, int32_t low, int32_t high);

// typing.c
typedef enum { MUST_CONVERT, AS_CAST, IF_OPERANDS_CONVERT } DestinationRule;
bool ref_is_integer(const Node *node);
bool ref_is_scalar(const Type *type);
bool ref_is_place(const Node *node);
bool ref_same_type(const Type *a, const Type *b);
// Settles the working type of the tree made of `a` and, unless NULL, `b`.
const Type *ref_settle(Program *p, Node *a, Node *b, const Type *destination, DestinationRule rule);
// Checks `node` as the value of a variable of `type`.
void ref_convert(Program *p, Node *node, const Type *type);

// expressions.c
Node *ref_node(Program *p, NodeKind kind, const Type *type, uint32_t first_token);
Node *ref_expression(Program *p);
Node *ref_operand(Program *p);
Node *ref_call(Program *p, Symbol *routine, uint32_t first_token);
// Reads a constant of `type`, or of any scalar type if that is NULL.
Node *ref_constant(Program *p, const Type *type);

// statements.c
Node *ref_statement(Program *p);

// evaluate.c
int64_t ref_operate(NodeKind operation, int64_t left, int64_t right);
int32_t ref_wrap(const Type *type, int64_t value);
int32_t ref_value(Program *p, Node *node);
uint32_t ref_place(Program *p, Node *node);
int32_t ref_load(Program *p, uint32_t cell);
void ref_store(Program *p, uint32_t cell, int32_t value);
void ref_count_step(Program *p);

// execute.c
void ref_enter(Program *p, const Symbol *routine);

// assembly.c
void ref_run_assembly(Program *p, const Node *block);

// edits.c
void ref_offer_edit(Program *p, SourceSpan span, const char *replacement, const void *group);
// Offers to drop the list item that was just read, with a separator on one side of it.
void ref_offer_to_drop(Program *p, uint32_t first_token, const void *group);
