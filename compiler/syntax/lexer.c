// lexer.c: a hand-written scanner. A word is looked up among the special ones only when its file
// first uses it; after that, the table of names knows.
#include "compiler/syntax/lexer.h"

#include "compiler/base/plaintext.h"

#include <endian.h>
#include <string.h>

enum { LONGEST_WORD = 15, FIRST_SLOT_COUNT = 256 };

static const char spellings[TOKEN_KIND_COUNT][LONGEST_WORD + 1] = {
#define X(name, text) [TOKEN_##name] = text, // NOLINT(bugprone-macro-parentheses)
    SYMBOLS(X) WORDS(X, X)
#undef X
};

static const bool is_reserved[TOKEN_KIND_COUNT] = {
#define RESERVED(name, text) [TOKEN_##name] = true,
#define PLAIN(name, text)
    WORDS(RESERVED, PLAIN)
#undef RESERVED
#undef PLAIN
};

// For a byte that may stand in a name, itself in lower case; for any other, a space or 0.
static const char folded[256] = "                                "
                                "                0123456789      "
                                " abcdefghijklmnopqrstuvwxyz    _"
                                " abcdefghijklmnopqrstuvwxyz     ";

bool continues_name(uint8_t byte) {
    return folded[byte] > ' ';
}

static inline uint32_t name_end(Bytes text, size_t at) {
    while (at < text.size && continues_name(text.data[at]))
        at++;
    return (uint32_t)at;
}

const char *token_spelling(TokenKind kind) {
    return spellings[kind];
}

// FNV-1a.
static const uint32_t FIRST_HASH = 2166136261U;

static uint32_t hash_step(uint32_t hash, uint8_t byte) {
    return (hash ^ (uint8_t)folded[byte]) * 16777619U;
}

uint32_t name_hash(Bytes spelling) {
    uint32_t hash = FIRST_HASH;
    for (size_t i = 0; i < spelling.size; i++)
        hash = hash_step(hash, spelling.data[i]);
    return hash;
}

static bool same_letters(const uint8_t *a, const uint8_t *b, size_t size) {
    for (size_t i = 0; i < size; i++)
        if ((a[i] ^ b[i]) & ~0x20)
            return false;
    return true;
}

static inline NameId *find_slot(const NameTable *names, Bytes spelling, uint32_t hash) {
    for (uint32_t probe = hash ^ hash >> 15;; probe++) {
        NameId *slot = &names->slots[probe & (names->slot_count - 1)];
        const Name *name = &names->items[*slot];
        if (!*slot || (name->hash == hash && name->length == spelling.size &&
                       same_letters(names->text + name->at, spelling.data, spelling.size)))
            return slot;
    }
}

NameId name_find(const NameTable *names, Bytes spelling, uint32_t hash) {
    return *find_slot(names, spelling, hash);
}

// The first eight letters, as a number that sorts as they do. No two words share them.
static uint64_t sort_key(const char *letters) {
    uint64_t key;
    memcpy(&key, letters, sizeof key);
    return be64toh(key);
}

static TokenKind name_word(Bytes spelling) {
    if (spelling.size > LONGEST_WORD)
        return TOKEN_NAME;
    char letters[LONGEST_WORD + 1] = {0};
    for (size_t i = 0; i < spelling.size; i++)
        letters[i] = folded[spelling.data[i]];
    uint64_t wanted = sort_key(letters);
    uint32_t word = TOKEN_FIRST_WORD;
    for (uint32_t count = TOKEN_KIND_COUNT - word; count > 1; count -= count / 2)
        word += sort_key(spellings[word + count / 2]) <= wanted ? count / 2 : 0;
    return memcmp(spellings[word], letters, sizeof letters) == 0 ? word : TOKEN_NAME;
}

// Makes room for half as many names as slots.
static void resize(Arena *arena, NameTable *names, uint32_t slot_count) {
    Name *items = arena_take(arena, sizeof(Name) * (slot_count / 2));
    memcpy(items, names->items, sizeof(Name) * names->count);
    names->items = items;
    names->slots = ARENA_ARRAY(arena, NameId, slot_count);
    names->slot_count = slot_count;
    for (NameId name = 1; name < names->count; name++)
        *find_slot(names, name_spelling(names, name), items[name].hash) = name;
}

Lexer lexer_start(Arena *arena, Bytes text) {
    Lexer lexer = {arena, {text.data, &(Name){0}, NULL, 1, 0}, (uint32_t)text.size, 0};
    resize(arena, &lexer.names, FIRST_SLOT_COUNT);
    return lexer;
}

static NameId add_name(Lexer *lexer, NameId *slot, Name name) {
    NameTable *names = &lexer->names;
    NameId id = *slot = names->count++;
    name.word = name_word((Bytes){names->text + name.at, name.length});
    name.kind = is_reserved[name.word] ? name.word : TOKEN_NAME;
    names->items[id] = name;
    if (names->count == names->slot_count / 2)
        resize(lexer->arena, names, names->slot_count * 2);
    return id;
}

static void scan_name(Lexer *lexer, Token *token) {
    const uint8_t *text = lexer->names.text;
    uint32_t at = token->at, end = at, size = lexer->size, hash = FIRST_HASH;
    for (; end < size && continues_name(text[end]); end++)
        hash = hash_step(hash, text[end]);
    NameId *slot = find_slot(&lexer->names, (Bytes){text + at, end - at}, hash);
    NameId name = *slot ? *slot : add_name(lexer, slot, (Name){at, end - at, hash, 0, 0, 0});
    token->name = name;
    token->kind = lexer->names.items[name].kind;
    token->word = lexer->names.items[name].word;
    token->end = end;
}

static TokenKind scan_number(Bytes text, uint32_t first_digit, int base, Token *token) {
    int64_t value = 0;
    uint32_t end = first_digit;
    for (; end < text.size; end++) {
        char letter = folded[text.data[end]];
        int digit = letter >= 'a' ? letter - 'a' + 10 : letter - '0';
        if (digit < 0 || digit >= base)
            break;
        if (__builtin_mul_overflow(value, base, &value) ||
            __builtin_add_overflow(value, digit, &value))
            value = INT64_MAX;
    }
    token->value = value;
    token->end = end;
    return end > first_digit ? TOKEN_NUMBER : TOKEN_ERROR;
}

static bool ends_line(uint8_t byte) {
    return byte == '\n' || byte == '\r';
}

static TokenKind scan_text(Bytes text, Token *token) {
    uint32_t at = token->at + 1;
    for (; at < text.size && !ends_line(text.data[at]); at++) {
        if (text.data[at] != '\'')
            continue;
        if (++at == text.size || text.data[at] != '\'') {
            token->end = at;
            return at - token->at > 2 ? TOKEN_TEXT : TOKEN_ERROR;
        }
    }
    token->end = at;
    return TOKEN_ERROR;
}

Bytes lexer_text_value(Arena *arena, Bytes text, uint32_t at) {
    uint32_t end = lexer_token_end(text, at) - 1;
    uint8_t *value = arena_take(arena, end - at);
    size_t size = 0;
    for (at++; at < end; at += text.data[at] == '\'' ? 2 : 1)
        value[size++] = text.data[at];
    value[size] = '\0';
    return (Bytes){value, size};
}

static uint8_t byte_at(Bytes text, uint32_t at) {
    return at < text.size ? text.data[at] : 0;
}

// The end of the comment that starts at `at`; `at` itself if none does, or if it never ends.
static uint32_t comment_end(Bytes text, uint32_t at) {
    const uint8_t *start = text.data + at, *close = NULL;
    if (*start == '/' && byte_at(text, at + 1) == '/')
        return (uint32_t)plaintext_line_end(text, at);
    if (*start == '{' && (close = memchr(start, '}', text.size - at)) != NULL)
        return (uint32_t)(close - text.data) + 1;
    if (*start == '(' && byte_at(text, at + 1) == '*' &&
        (close = memmem(start + 2, text.size - at - 2, "*)", 2)) != NULL)
        return (uint32_t)(close - text.data) + 2;
    return at;
}

static inline uint32_t skip_blank(Bytes text, size_t at) {
    enum { SPACE = 1, MAY_OPEN_COMMENT };
    static const uint8_t classes[256] = {
        [' '] = SPACE,           ['\t'] = SPACE, ['\n'] = SPACE,           ['\v'] = SPACE,
        ['\f'] = SPACE,          ['\r'] = SPACE, ['/'] = MAY_OPEN_COMMENT, ['{'] = MAY_OPEN_COMMENT,
        ['('] = MAY_OPEN_COMMENT};
    for (;;) {
        while (at < text.size && classes[text.data[at]] == SPACE)
            at++;
        if (at == text.size || (text.data[at] < 0x80 && !classes[text.data[at]]))
            return (uint32_t)at;
        size_t end = text.data[at] < 0x80
                         ? comment_end(text, at)
                         : at + plaintext_space_size(text.data + at, text.data + text.size);
        if (end == at)
            return (uint32_t)at;
        at = end;
    }
}

static TokenKind longer(Token *token, uint32_t end, TokenKind kind) {
    token->end = end;
    return kind;
}

// The core language lets space stand between the two dots of a range.
static TokenKind scan_dot(Bytes text, Token *token) {
    uint32_t next = skip_blank(text, token->end);
    return byte_at(text, next) == '.' ? longer(token, next + 1, TOKEN_DOT_DOT) : TOKEN_DOT;
}

static TokenKind scan_stray(Bytes text, Token *token) {
    uint32_t size = plaintext_character_size(text.data + token->at, text.data + text.size);
    return longer(token, token->at + (size ? size : 1), TOKEN_ERROR);
}

// Any token but a name.
static inline TokenKind scan_other(Bytes text, Token *token) {
    uint32_t at = token->at, size = (uint32_t)text.size;
    uint8_t first = text.data[at], second = byte_at(text, at + 1);
    token->end = at + 1;
    switch (first) {
    case ';': return TOKEN_SEMICOLON;
    case ',': return TOKEN_COMMA;
    case ')': return TOKEN_CLOSE;
    case '[': return TOKEN_OPEN_BRACKET;
    case ']': return TOKEN_CLOSE_BRACKET;
    case '=': return TOKEN_EQUAL;
    case '+': return TOKEN_PLUS;
    case '-': return TOKEN_MINUS;
    case '*': return TOKEN_STAR;
    case '.': return scan_dot(text, token);
    case ':': return second == '=' ? longer(token, at + 2, TOKEN_ASSIGN) : TOKEN_COLON;
    case '>': return second == '=' ? longer(token, at + 2, TOKEN_GREATER_EQUAL) : TOKEN_GREATER;
    case '<':
        if (second == '=' || second == '>')
            return longer(token, at + 2, second == '=' ? TOKEN_LESS_EQUAL : TOKEN_NOT_EQUAL);
        return TOKEN_LESS;
    // A comment that is met here has no end.
    case '(': return second == '*' ? longer(token, size, TOKEN_ERROR) : TOKEN_OPEN;
    case '{': return longer(token, size, TOKEN_ERROR);
    case '\'': return scan_text(text, token);
    case '$': return scan_number(text, at + 1, 16, token);
    case '%': return scan_number(text, at + 1, 2, token);
    default:
        return first >= '0' && first <= '9' ? scan_number(text, at, 10, token)
                                            : scan_stray(text, token);
    }
}

static bool starts_name(uint8_t byte) {
    return folded[byte] > '9';
}

void lexer_next(Lexer *lexer, Token *token) {
    Bytes text = {lexer->names.text, lexer->size};
    uint32_t at = token->at = token->end = skip_blank(text, lexer->at);
    token->name = 0;
    if (at == text.size)
        token->word = token->kind = TOKEN_END_OF_FILE;
    else if (starts_name(text.data[at]))
        scan_name(lexer, token);
    else
        token->word = token->kind = scan_other(text, token);
    lexer->at = token->end;
}

uint32_t lexer_token_end(Bytes text, uint32_t at) {
    if (at >= text.size || starts_name(text.data[at]))
        return name_end(text, at);
    Token token = {.at = at};
    scan_other(text, &token);
    return token.end;
}

// The end of the quoted text, comment or word of assembly at `at`, or else of its first byte.
static uint32_t assembly_item_end(Bytes text, uint32_t at) {
    uint8_t byte = text.data[at];
    if (byte == ';')
        return (uint32_t)plaintext_line_end(text, at);
    if (byte == '@' || byte == '.' || byte == '$' || continues_name(byte))
        return name_end(text, at + 1);
    if (byte == '\'' && byte_at(text, at + 2) == '\'')
        return at + 3;
    if (byte == '"') {
        do
            at++;
        while (at < text.size && text.data[at] != '"' && !ends_line(text.data[at]));
        return at + (at < text.size);
    }
    bool opens_comment = byte == '{' || (byte == '(' && byte_at(text, at + 1) == '*');
    return opens_comment ? (uint32_t)text.size : at + 1;
}

void lexer_skip_assembly(Lexer *lexer) {
    Bytes text = {lexer->names.text, lexer->size};
    uint32_t at = skip_blank(text, lexer->at);
    while (at < text.size) {
        uint32_t end = assembly_item_end(text, at);
        if (end - at == 3 && same_letters(text.data + at, (const uint8_t *)"end", 3))
            break;
        at = skip_blank(text, end);
    }
    lexer->at = at;
}
