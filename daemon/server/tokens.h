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
    int64_t guesses_paid_at;    // when time will have made up for them all
} Tokens;

// If the file is wrong, returns why in `arena`, and leaves `tokens` as they were. Otherwise NULL.
const char *tokens_read(Tokens *tokens, Tenants *tenants, Arena *arena, const char *path);
void tokens_free(Tokens *tokens, Tenants *tenants);

// The time that this takes says nothing about any token. A short one could be guessed, so after
// many wrong guesses none is even looked for, until some time has passed.
const Token *tokens_find(Tokens *tokens, Bytes presented);
// Whether that is so now, and holds for a token of this size.
bool tokens_bar(const Tokens *tokens, size_t size);

// Appends a random token for each name, and prints the new lines. Returns NULL or what went wrong.
const char *tokens_add(Arena *arena, const char *path, Names names, bool is_administrator);
