// tokens.h: the tokens file: lines of `TENANT TOKEN`, with `admin` as an optional third word.
#pragma once
#include "daemon/server/tenants.h"

typedef struct {
    Digest digest; // the token itself is not kept
    Tenant *tenant;
    bool is_administrator;
    unsigned line;
} Token;

// A zeroed one is empty.
typedef struct {
    Token *items;
    size_t count;
    Digest salt;
} Tokens;

// If the file is wrong, returns why in `arena`, and leaves `tokens` as they were. Otherwise NULL.
const char *tokens_read(Tokens *tokens, Tenants *tenants, Arena *arena, const char *path);
void tokens_free(Tokens *tokens, Tenants *tenants);

// The time that this takes says nothing about any token.
const Token *tokens_find(const Tokens *tokens, Bytes presented);

// Appends a random token for each name, and prints the new lines. Returns NULL or what went wrong.
const char *tokens_add(Arena *arena, const char *path, Names names, bool is_administrator);
