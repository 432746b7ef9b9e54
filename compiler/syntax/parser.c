// parser.c: moving through the tokens, and saying what is wrong with one.
#include "compiler/syntax/parser.h"

#include "compiler/base/plaintext.h"

#include <string.h>

enum { MOST_ERRORS = 150, LONGEST_QUOTE = 40 };

__attribute__((cold, noinline)) static void dump_token(Parser *p) {
    const Token *token = &p->token;
    const char *kind = token->kind == TOKEN_NAME         ? "name"
                       : token->kind == TOKEN_NUMBER     ? "number"
                       : token->kind == TOKEN_TEXT       ? "text"
                       : token->kind == TOKEN_ERROR      ? "error"
                       : token->kind >= TOKEN_FIRST_WORD ? "word"
                                                         : "symbol";
    text_printf(p->token_dump, "%6u %-6s ", token->at, kind);
    for (uint32_t at = token->at; at < token->end; at++) {
        uint8_t byte = p->text.data[at];
        text_printf(p->token_dump, byte >= ' ' && byte < 0x7F ? "%c" : "\\x%02X", byte);
    }
    text_add(p->token_dump, "\n");
}

void parser_advance(Parser *p) {
    p->previous_end = p->token.end;
    p->previous_kind = p->token.kind;
    lexer_next(&p->lexer, &p->token);
    if (p->token_dump && p->token.kind != TOKEN_END_OF_FILE)
        dump_token(p);
}

Token parser_peek(Parser *p) {
    Token next = {0};
    uint32_t at = p->lexer.at;
    lexer_next(&p->lexer, &next);
    p->lexer.at = at;
    return next;
}

bool parser_on_new_line(const Parser *p) {
    for (uint32_t at = p->previous_end; at < p->token.at; at++)
        if (p->text.data[at] == '\n' || p->text.data[at] == '\r')
            return true;
    return false;
}

void parser_abandon(Parser *p) {
    p->is_abandoned = p->failed = true;
    p->lexer.at = p->lexer.size;
    lexer_next(&p->lexer, &p->token);
}

static void report(Parser *p, DiagCode code, const char *message, const char *hint) {
    SyntaxError error = {code, p->token.at, p->token.end, message, hint};
    VECTOR_PUSH(p->arena, p->errors, error);
    if (p->errors.count == MOST_ERRORS)
        parser_abandon(p);
}

static const char *quote_token(Parser *p) {
    if (p->token.kind == TOKEN_END_OF_FILE)
        return "the end of the file";
    uint32_t length = p->token.end - p->token.at;
    return text_format(p->arena, "`%.*s%s`", length > LONGEST_QUOTE ? LONGEST_QUOTE : (int)length,
                       p->text.data + p->token.at, length > LONGEST_QUOTE ? "..." : "");
}

static const char *stray_hint(uint8_t byte) {
    switch (byte) {
    case '/': return "write `div` to divide, or `//` to start a comment";
    case '%': return "write `mod` for a remainder, or binary digits directly after `%`";
    case '"': return "write text between single quotes: 'TEXT'";
    case '!': return "write `not`, or `<>` for \"is not equal\"";
    case '&': return "write `and`";
    case '|': return "write `or`";
    case '^': return "write `xor`";
    case '~': return "write `not`";
    case '#': return "write a number without `#`; comments start with `//`";
    case '}': return "comments do not nest: the first `}` ends one";
    default:
        return byte < 0x80 ? "remove it"
                           : "outside comments and quotes, write only ASCII letters and symbols";
    }
}

static bool is_at_start_of_utf16(const Parser *p) {
    Bytes text = p->text;
    return p->token.at < 2 &&
           (plaintext_has_utf16_mark(text) || (text.size >= 2 && !text.data[0] != !text.data[1]));
}

static void report_bad_token(Parser *p) {
    uint8_t first = p->text.data[p->token.at];
    if (is_at_start_of_utf16(p)) {
        report(p, E_STRAY_CHARACTER, "this file seems to be UTF-16, damaged or without its mark",
               "save it as UTF-8");
        parser_abandon(p);
    } else if (first == '{' || first == '(') {
        p->token.end = p->token.at + (first == '{' ? 1 : 2);
        report(p, E_STRAY_CHARACTER, "this comment never ends",
               first == '{' ? "close it with `}`" : "close it with `*)`");
        parser_abandon(p);
    } else if (first == '$') {
        report(p, E_MISSING_DIGIT, "`$` has no digit after it",
               "write hexadecimal digits directly after it, as in `$0F`");
    } else if (first == '\'' && p->token.end - p->token.at == 2 &&
               p->text.data[p->token.at + 1] == '\'') {
        report(p, E_STRAY_CHARACTER, "text cannot be empty",
               "write at least one character; a quote alone is ''''");
    } else if (first == '\'') {
        report(p, E_STRAY_CHARACTER, "this text has no closing quote",
               "close it with `'` on the same line");
    } else {
        bool is_shown = first > ' ' && (first < 0x7F || p->token.end - p->token.at > 1);
        const char *what =
            is_shown ? quote_token(p) : text_format(p->arena, "the byte $%02X", first);
        report(p, E_STRAY_CHARACTER, text_format(p->arena, "%s starts no token", what),
               stray_hint(first));
    }
}

// Whether a failure at the current token follows from an earlier one.
static bool is_follow_on(const Parser *p) {
    bool is_misused_word =
        p->token.kind >= TOKEN_FIRST_WORD && p->lexer.names.items[p->token.name].is_damaged;
    return p->failed || p->is_abandoned || p->is_lost || p->token.at < p->quiet_until ||
           is_misused_word;
}

void parser_fail(Parser *p, const char *wanted, const char *hint) {
    bool is_quiet = is_follow_on(p) && p->errors.count;
    p->failed = true;
    if (is_quiet)
        return;
    if (p->token.kind == TOKEN_ERROR || is_at_start_of_utf16(p)) {
        report_bad_token(p);
        return;
    }
    bool follows_zero = p->previous_kind == TOKEN_NUMBER && p->previous_end == p->token.at &&
                        p->token.kind == TOKEN_NAME && (p->text.data[p->token.at] | 0x20) == 'x';
    if (p->previous_kind == TOKEN_NUMBER && p->token.kind == TOKEN_DOT)
        hint = "numbers are whole: for fractions, count in 256ths in a `word`";
    if (follows_zero)
        hint = "write a hexadecimal number with `$`, as in `$1F`";
    report(p, E_SYNTAX, text_format(p->arena, "expected %s, found %s", wanted, quote_token(p)),
           hint ? hint : text_format(p->arena, "write %s before it", wanted));
}

static const char *hint_for(const Parser *p, TokenKind wanted) {
    TokenKind found = p->token.kind;
    if (wanted == TOKEN_ASSIGN && found == TOKEN_EQUAL)
        return "write `:=` to assign; `=` compares";
    if (found == TOKEN_ASSIGN && wanted == TOKEN_EQUAL)
        return "a declaration takes its value with `=`";
    if (wanted == TOKEN_EQUAL &&
        (found == TOKEN_COLON || found == TOKEN_COMMA || found == TOKEN_SEMICOLON))
        return "write `=` and a value; for variables, start a section with `var`";
    if (wanted == TOKEN_COLON && (found == TOKEN_ASSIGN || found == TOKEN_DOT))
        return "statements stand after `begin`";
    if (found == TOKEN_ASSIGN && (wanted == TOKEN_THEN || wanted == TOKEN_DO))
        return "write `=` to compare; `:=` assigns";
    if (wanted == TOKEN_SEMICOLON && parser_on_new_line(p))
        return "write `;` at the end of the previous line";
    if (wanted == TOKEN_END)
        return "each `begin`, `case`, `record` and `asm` above needs its own `end`";
    return NULL;
}

void parser_fail_for(Parser *p, TokenKind wanted) {
    if (!p->failed)
        parser_fail(p, text_format(p->arena, "`%s`", token_spelling(wanted)), hint_for(p, wanted));
}

void parser_resume(Parser *p) {
    p->failed = p->is_abandoned;
    p->quiet_until = p->token.at + 1;
}

void parser_skip_damaged(Parser *p) {
    if (p->token.kind == TOKEN_NAME)
        p->lexer.names.items[p->token.name].is_damaged = true;
    parser_advance(p);
}

void parser_too_deep(Parser *p, const char *what, uint32_t limit) {
    if (!p->is_abandoned)
        report(p, E_TOO_DEEP, text_format(p->arena, "%s goes past the limit of %u", what, limit),
               "move a part into a routine or variable of its own");
    parser_abandon(p);
}

SyntaxId parser_name(Parser *p) {
    Token token = p->token;
    if (token.kind == TOKEN_NAME && !p->failed) {
        parser_advance(p);
        return parser_add(p, (SyntaxNode){SYNTAX_NAME, .at = token.at, .a = token.name});
    }
    if (p->failed)
        return 0;
    TokenKind next = parser_peek(p).kind;
    bool is_meant_as_name = token.kind >= TOKEN_FIRST_WORD &&
                            (next == TOKEN_COLON || next == TOKEN_COMMA || next == TOKEN_EQUAL ||
                             next == TOKEN_OPEN || next == TOKEN_CLOSE || next == TOKEN_SEMICOLON);
    parser_fail(p, "a name",
                is_meant_as_name ? "this word is reserved: choose another name" : NULL);
    if (is_meant_as_name && !p->is_abandoned) {
        p->lexer.names.items[token.name].is_damaged = true;
        parser_advance(p);
    }
    return 0;
}
