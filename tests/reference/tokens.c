// tokens.c: the reference's tokens, and its ways of refusing a program.
#include "tests/reference/model.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static void note_refusal(Program *p, const char *why) {
    if (!p->prediction->refusal)
        p->prediction->refusal = why;
}

void ref_refuse(Program *p, const char *why) {
    note_refusal(p, why);
    longjmp(p->refused, 1);
}

void ref_doubt(Program *p, const char *why) {
    if (!p->statement || p->uses)
        ref_refuse(p, why);
    note_refusal(p, why);
    VECTOR_PUSH(p->arena, p->doubted, p->statement);
}

static const char *past(const char *at, const char *closer) {
    const char *found = strstr(at, closer);
    return found ? found + strlen(closer) : at + strlen(at);
}

static const char *skip_space(const char *at) {
    for (;;) {
        if (isspace((unsigned char)*at))
            at++;
        else if (*at == '{')
            at = past(at, "}");
        else if (at[0] == '(' && at[1] == '*')
            at = past(at + 2, "*)");
        else if (at[0] == '/' && at[1] == '/')
            at = past(at, "\n");
        else
            return at;
    }
}

static const char *scan_word(Program *p, const char *at, Token *token) {
    size_t length = 0;
    while (isalnum((unsigned char)at[length]) || at[length] == '_')
        length++;
    char *word = arena_string(p->arena, at, length);
    for (char *letter = word; *letter; letter++) {
        *letter = (char)tolower((unsigned char)*letter);
        token->hash = token->hash * 31 + (unsigned char)*letter;
    }
    token->kind = TOKEN_WORD;
    token->text = word;
    return at + length;
}

static const char *scan_number(const char *at, Token *token) {
    int base = *at == '$' ? 16 : *at == '%' ? 2 : 10;
    char *end;
    token->kind = TOKEN_NUMBER;
    token->value = strtoll(at + (base != 10), &end, base);
    token->is_hex = base == 16;
    return end;
}

static const char *scan_text(Program *p, const char *at, Token *token) {
    Text text = {.arena = p->arena};
    for (at++; *at != '\'' || *++at == '\''; at++) {
        if (!*at)
            ref_refuse(p, "text without an end");
        text_append(&text, at, 1);
    }
    token->kind = TOKEN_TEXT;
    token->text = text_string(&text);
    return at;
}

static const char *scan_mark(Program *p, const char *at, Token *token) {
    bool is_pair =
        (at[1] == '=' && strchr(":<>", *at)) || !strncmp(at, "<>", 2) || !strncmp(at, "..", 2);
    token->kind = TOKEN_MARK;
    token->text = arena_string(p->arena, at, 1 + is_pair);
    return at + 1 + is_pair;
}

void ref_split_tokens(Program *p) {
    uint32_t line = 1;
    for (const char *at = p->source;;) {
        const char *start = skip_space(at);
        for (; at < start; at++)
            line += *at == '\n';
        Token token = {.text = "", .line = line};
        if (isalpha((unsigned char)*at) || *at == '_')
            at = scan_word(p, at, &token);
        else if (isdigit((unsigned char)*at) || *at == '$' || *at == '%')
            at = scan_number(at, &token);
        else if (*at == '\'')
            at = scan_text(p, at, &token);
        else if (*at)
            at = scan_mark(p, at, &token);
        token.span = (SourceSpan){start - p->source, at - p->source};
        VECTOR_PUSH(p->arena, p->tokens, token);
        if (token.kind == TOKEN_END)
            return;
    }
}

const Token *ref_peek(const Program *p, uint32_t ahead) {
    uint32_t at = p->at + ahead;
    return &p->tokens.items[at < p->tokens.count ? at : p->tokens.count - 1];
}

bool ref_is(const Token *token, const char *text) {
    return token->text[0] == text[0] && token->kind != TOKEN_TEXT && !strcmp(token->text, text);
}

bool ref_accept(Program *p, const char *text) {
    bool found = ref_is(ref_peek(p, 0), text);
    p->at += found;
    return found;
}

void ref_expect(Program *p, const char *text) {
    if (!ref_accept(p, text))
        ref_refuse(p, text_format(p->arena, "expected %s on line %u", text, ref_peek(p, 0)->line));
}

const Token *ref_name(Program *p) {
    const Token *name = ref_peek(p, 0);
    if (name->kind != TOKEN_WORD)
        ref_refuse(p, text_format(p->arena, "expected a name on line %u", name->line));
    p->at++;
    return name;
}

SourceSpan ref_span_from(const Program *p, uint32_t first_token) {
    uint32_t start = p->tokens.items[first_token].span.start;
    return (SourceSpan){start, p->at > first_token ? p->tokens.items[p->at - 1].span.end : start};
}
