// parser.h: the state and the steps that the parts of the recursive-descent parser share.
//
// An error sets `failed`, which silences further ones until the statement or declaration around it
// has skipped to a token that it can go on from.
#pragma once
#include "compiler/diagnostics/diagnostics.h"
#include "compiler/syntax/tree.h"

typedef struct {
    DiagCode code;
    uint32_t start, end;
    const char *message, *hint;
} SyntaxError;

// The words that start a statement unless the file declares them.
typedef enum { SOFT_CASE = 1 << 0, SOFT_ASM = 1 << 1 } SoftWord;

typedef struct {
    Arena *arena;
    Bytes text;
    bool is_runtime;
    Text *token_dump; // may be NULL

    Lexer lexer;
    Token token;
    uint32_t previous_end;
    uint8_t previous_kind;

    VECTOR(SyntaxNode) nodes;
    Outline outline;
    uint32_t expression_depth, statement_depth, chain, open_repeats;
    bool in_value; // of a constant, where parentheses may hold a list
    uint8_t soft_declared, soft_used;

    VECTOR(SyntaxError) errors;
    bool failed;
    bool is_lost; // blocks no longer pair up, so all is suspect until the next routine
    bool is_abandoned;
    uint32_t quiet_until; // recovery stopped at the token before this offset
} Parser;

typedef struct {
    SyntaxId first, last;
} SyntaxList;

// Fills in the nodes, names, outline and errors of a parser whose first four fields are set.
void parse_file(Parser *p);

SyntaxId parse_expression(Parser *p);
SyntaxId parse_designator(Parser *p);
// A constant's or variable's value.
SyntaxId parse_value(Parser *p);
// An expression, or a range of two.
SyntaxId parse_range(Parser *p);
// `begin ... end`, or `asm ... end`.
SyntaxId parse_body(Parser *p);
bool parser_at_assembly(Parser *p);

void parser_advance(Parser *p);
Token parser_peek(Parser *p);
bool parser_on_new_line(const Parser *p);

// Fails at the current token, which is not `wanted`. `hint` may be NULL.
void parser_fail(Parser *p, const char *wanted, const char *hint);
void parser_fail_for(Parser *p, TokenKind wanted);
// Ends a failure at the current token.
void parser_resume(Parser *p);
// Skips a token that might have declared its name.
void parser_skip_damaged(Parser *p);
// Gives up on the file, after an error that makes the rest meaningless.
void parser_abandon(Parser *p);
// Gives up because `what` goes past `limit`.
void parser_too_deep(Parser *p, const char *what, uint32_t limit);

static inline bool parser_accept(Parser *p, TokenKind word) {
    if (p->token.word != word || p->failed)
        return false;
    parser_advance(p);
    return true;
}

static inline bool parser_expect(Parser *p, TokenKind word) {
    if (parser_accept(p, word))
        return true;
    parser_fail_for(p, word);
    return false;
}

// A SYNTAX_NAME; or 0, after failing.
SyntaxId parser_name(Parser *p);

static inline SyntaxId parser_add(Parser *p, SyntaxNode node) {
    VECTOR_PUSH(p->arena, p->nodes, node);
    return p->nodes.count - 1;
}

static inline SyntaxId parser_error_node(Parser *p) {
    return parser_add(p, (SyntaxNode){SYNTAX_ERROR, .at = p->token.at});
}

static inline void parser_append(Parser *p, SyntaxList *list, SyntaxId item) {
    if (!item)
        return;
    *(list->last ? &p->nodes.items[list->last].next : &list->first) = item;
    list->last = item;
}
