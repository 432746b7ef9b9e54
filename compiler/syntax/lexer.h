// lexer.h: text to tokens, one at a time. Each name is entered into its file's table of names, so
// that all later work compares numbers.
#pragma once
#include "compiler/base/text.h"

#include <stdbool.h>

// clang-format off
#define SYMBOLS(X) \
    X(SEMICOLON, ";") X(DOT, ".") X(DOT_DOT, "..") X(COMMA, ",") X(COLON, ":") X(ASSIGN, ":=") \
    X(OPEN, "(") X(CLOSE, ")") X(OPEN_BRACKET, "[") X(CLOSE_BRACKET, "]") X(EQUAL, "=") \
    X(NOT_EQUAL, "<>") X(LESS, "<") X(LESS_EQUAL, "<=") X(GREATER, ">") X(GREATER_EQUAL, ">=") \
    X(PLUS, "+") X(MINUS, "-") X(STAR, "*")

// In alphabetical order. R marks a reserved word, and N a name that is special in some position.
#define WORDS(R, N) \
    N(ABS, "abs") N(ABSOLUTE, "absolute") N(ALIGN, "align") R(AND, "and") R(ARRAY, "array") \
    N(ASM, "asm") R(BEGIN, "begin") N(BOOLEAN, "boolean") R(BREAK, "break") N(BYTE, "byte") \
    N(CASE, "case") R(CONST, "const") R(CONTINUE, "continue") R(DEC, "dec") N(DIV, "div") \
    R(DO, "do") R(DOWNTO, "downto") R(ELSE, "else") R(END, "end") N(EXIT, "exit") \
    R(FALSE, "false") N(FILE, "file") R(FOR, "for") R(FUNCTION, "function") N(HI, "hi") \
    N(HIGH, "high") R(IF, "if") N(IMPLEMENTATION, "implementation") R(INC, "inc") \
    N(INLINE, "inline") N(INTEGER, "integer") N(INTERFACE, "interface") \
    N(INTERRUPT, "interrupt") N(LENGTH, "length") N(LO, "lo") N(LOW, "low") N(MAX, "max") \
    N(MIN, "min") N(MOD, "mod") N(NOINLINE, "noinline") R(NOT, "not") R(OF, "of") R(OR, "or") \
    N(ORD, "ord") N(PRED, "pred") R(PROCEDURE, "procedure") R(PROGRAM, "program") \
    N(RARE, "rare") R(RECORD, "record") N(REGISTERS, "registers") R(REPEAT, "repeat") \
    N(SHL, "shl") N(SHORTINT, "shortint") N(SHR, "shr") \
    N(SIZEOF, "sizeof") N(SUCC, "succ") R(THEN, "then") R(TO, "to") R(TRUE, "true") \
    R(TYPE, "type") N(UNIT, "unit") R(UNTIL, "until") N(USES, "uses") R(VAR, "var") \
    N(WAITS, "waits") R(WHILE, "while") N(WORD, "word") N(XOR, "xor")

typedef enum {
    TOKEN_END_OF_FILE,
    TOKEN_ERROR, // text that is no token
    TOKEN_NAME,
    TOKEN_NUMBER,
    TOKEN_TEXT,
#define X(name, text) TOKEN_##name,
    SYMBOLS(X)
    WORDS(X, X)
#undef X
    TOKEN_KIND_COUNT,
    TOKEN_FIRST_WORD = TOKEN_ABS,
} TokenKind;
// clang-format on

typedef uint32_t NameId; // within one file; 0 is none

typedef struct {
    uint32_t at, length; // of its first occurrence
    uint32_t hash;
    uint8_t kind, word; // of its tokens
    // It stood in a declaration that could not be parsed, so not finding it is no new error.
    uint16_t is_damaged;
} Name;

// An open-addressed set of the names of `text`, which ignores letter case.
typedef struct {
    const uint8_t *text;
    Name *items;
    NameId *slots;
    uint32_t count, slot_count;
} NameTable;

typedef struct {
    uint8_t kind; // TOKEN_NAME for every word that is not reserved
    uint8_t word; // as `kind`, but it tells the special names apart
    uint32_t at, end;
    NameId name;
    int64_t value; // of a number; INT64_MAX stands for any larger one
} Token;

typedef struct {
    Arena *arena;
    NameTable names;
    uint32_t size, at;
} Lexer;

Lexer lexer_start(Arena *arena, Bytes text);
void lexer_next(Lexer *lexer, Token *token);
// Moves to the `end` of an `asm` block, or to the end of the file.
void lexer_skip_assembly(Lexer *lexer);

// Where the token that starts at `at` ends.
uint32_t lexer_token_end(Bytes text, uint32_t at);
// The bytes that the quoted text at `at` stands for, with a terminator after them.
Bytes lexer_text_value(Arena *arena, Bytes text, uint32_t at);
// How a symbol or word is written.
const char *token_spelling(TokenKind kind);

uint32_t name_hash(Bytes spelling);
NameId name_find(const NameTable *names, Bytes spelling, uint32_t hash);
bool continues_name(uint8_t byte);

static inline Bytes name_spelling(const NameTable *names, NameId name) {
    return (Bytes){names->text + names->items[name].at, names->items[name].length};
}
