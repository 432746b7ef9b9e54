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
    uint64_t wrong_guesses[64]; // the start of some recent ones' digests
    // By a digest of the peer: when time will have made up for its wrong guesses.
    int64_t guesses_paid_at[256];
} Tokens;

// If the file is wrong, returns why in `arena`, and leaves `tokens` as they were. Otherwise NULL.
const char *tokens_read(Tokens *tokens, Tenants *tenants, Arena *arena, const char *path);
void tokens_free(Tokens *tokens, Tenants *tenants);

// A short token could be guessed, so after many wrong ones its sender must wait. Gives the seconds
// until this one may be looked for, or 0.
unsigned tokens_delay(Tokens *tokens, const char *peer, Bytes presented);
// The time that this takes says nothing about any token.
const Token *tokens_find(Tokens *tokens, const char *peer, Bytes presented);

// Appends a random token for each name, and prints the new lines. Returns NULL or what went wrong.
const char *tokens_add(Arena *arena, const char *path, Names names, bool is_administrator);
