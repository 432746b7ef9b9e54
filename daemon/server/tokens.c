// tokens.c: tokens are looked up by a digest with a secret salt, so that a caller cannot steer
// the search, and the match is confirmed in constant time. No message ever quotes a token.
#include "daemon/server/tokens.h"
#include "compiler/base/plaintext.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <nettle/memops.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGEST_FILE = 64 << 20 };
enum { SAFE_LENGTH = 16, FREE_GUESSES = 64, GUESS_INTERVAL = 10 * SECOND };

static const char spaces[] = " \t";
static const char name_rule[] = "one word of at most 64 bytes of UTF-8, not starting with #";

static Digest salted(const Tokens *tokens, Bytes token) {
    Hash hash;
    sha256_init(&hash);
    sha256_update(&hash, DIGEST_SIZE, tokens->salt.bytes);
    hash_add(&hash, token);
    return hash_finish(&hash);
}

static bool is_tenant_name(const char *name) {
    for (const char *at = name; *at; at++)
        if ((uint8_t)*at <= ' ' || *at == 0x7F)
            return false;
    return *name && *name != '#' && strlen(name) <= MAX_TENANT_NAME && plaintext_is_utf8(name);
}

// Returns what is wrong with the line, or NULL.
static const char *read_line(Tokens *tokens, Tenants *tenants, Arena *arena, char *line,
                             unsigned number) {
    char *words[4] = {0}, *rest;
    size_t count = 0;
    // A token may start with #; any other word that does starts a comment.
    for (char *word = strtok_r(line, spaces, &rest);
         word && count < 4 && (*word != '#' || count == 1); word = strtok_r(NULL, spaces, &rest))
        words[count++] = word;
    if (count == 0)
        return NULL;
    if (count == 1 || count == 4 || (count == 3 && strcasecmp(words[2], "admin") != 0) ||
        strcmp(words[1], "#") == 0)
        return "write TENANT TOKEN, or TENANT TOKEN admin, with no spaces in the name";
    if (!is_tenant_name(words[0]))
        return text_format(arena, "a tenant's name is %s", name_rule);
    for (const char *at = words[1]; *at; at++)
        if (!isgraph((uint8_t)*at))
            return "a token is plain ASCII, without accents or no-break spaces";
    tokens->items = allocated(reallocarray(tokens->items, tokens->count + 1, sizeof(Token)));
    tokens->items[tokens->count++] =
        (Token){salted(tokens, string_bytes(words[1])),
                tenants_get(tenants, TENANT_NAMED, words[0]), count == 3, number};
    return NULL;
}

static const char *read_lines(Tokens *tokens, Tenants *tenants, Arena *arena, FILE *file) {
    Text content = {.arena = arena};
    char block[BUFSIZ];
    for (size_t size; content.size <= LARGEST_FILE && (size = fread(block, 1, sizeof block, file));)
        text_append(&content, block, size);
    if (ferror(file) || content.size > LARGEST_FILE)
        return strerror(ferror(file) ? errno : EFBIG);
    Bytes text = plaintext_decode(arena, text_bytes(&content));
    for (unsigned number = 1; text.size; number++) {
        // Files that were joined may have a byte order mark before any line.
        Bytes taken = plaintext_decode(arena, plaintext_take_line(&text));
        char *line = arena_string(arena, (const char *)taken.data, taken.size);
        const char *problem = strlen(line) == taken.size
                                  ? read_line(tokens, tenants, arena, line, number)
                                  : "this is not UTF-8 text";
        if (problem)
            return text_format(arena, "line %u: %s", number, problem);
    }
    return NULL;
}

static const char *sort_tokens(Tokens *tokens, Arena *arena) {
    if (tokens->count)
        qsort(tokens->items, tokens->count, sizeof(Token), digest_compare);
    for (size_t i = 1; i < tokens->count; i++) {
        const Token *a = &tokens->items[i - 1], *b = &tokens->items[i];
        if (digest_compare(a, b) == 0 &&
            (a->tenant != b->tenant || a->is_administrator != b->is_administrator))
            return text_format(arena, "lines %u and %u have the same token", a->line, b->line);
    }
    return NULL;
}

const char *tokens_read(Tokens *tokens, Tenants *tenants, Arena *arena, const char *path) {
    Tokens fresh = {0};
    FILE *file = getentropy(&fresh.salt, sizeof fresh.salt) == 0 ? fopen(path, "re") : NULL;
    const char *problem = file ? read_lines(&fresh, tenants, arena, file) : strerror(errno);
    if (file)
        fclose(file);
    problem = problem ? problem : sort_tokens(&fresh, arena);
    tokens_free(problem ? &fresh : tokens, tenants);
    if (problem)
        return text_format(arena, "%s: %s", path, problem);
    *tokens = fresh;
    return NULL;
}

void tokens_free(Tokens *tokens, Tenants *tenants) {
    for (size_t i = 0; i < tokens->count; i++)
        tenants_release(tenants, tokens->items[i].tenant);
    free(tokens->items);
    *tokens = (Tokens){0};
}

// Peers share a fixed number of counts, which bounds all guessing together. One IPv6 caller has a
// whole network of addresses.
static int64_t *debt_of(Tokens *tokens, const char *peer) {
    struct in6_addr address;
    Bytes caller = inet_pton(AF_INET6, peer, &address) == 1
                       ? (Bytes){address.s6_addr, sizeof address / 2}
                       : string_bytes(peer);
    return &tokens->guesses_paid_at[salted(tokens, caller).bytes[0] %
                                    COUNT_OF(tokens->guesses_paid_at)];
}

unsigned tokens_delay(Tokens *tokens, const char *peer, Bytes presented) {
    if (presented.size >= SAFE_LENGTH)
        return 0;
    int64_t excess = *debt_of(tokens, peer) - clock_now() - (int64_t)FREE_GUESSES * GUESS_INTERVAL;
    return excess > 0 ? (unsigned)(excess / SECOND) + 1 : 0;
}

// A client that keeps sending one outdated token is not guessing.
static void count_guess(Tokens *tokens, const char *peer, const Digest *digest) {
    uint64_t guess;
    memcpy(&guess, digest, sizeof guess);
    uint64_t *recent = &tokens->wrong_guesses[guess % COUNT_OF(tokens->wrong_guesses)];
    if (*recent == guess)
        return;
    *recent = guess;
    int64_t now = clock_now(), *paid_at = debt_of(tokens, peer);
    *paid_at = (*paid_at > now ? *paid_at : now) + GUESS_INTERVAL;
}

const Token *tokens_find(Tokens *tokens, const char *peer, Bytes presented) {
    Digest digest = salted(tokens, presented);
    const Token *token = tokens->count ? bsearch(&digest, tokens->items, tokens->count,
                                                 sizeof(Token), digest_compare)
                                       : NULL;
    if (token && memeql_sec(&token->digest, &digest, DIGEST_SIZE))
        return token;
    if (presented.size < SAFE_LENGTH)
        count_guess(tokens, peer, &digest);
    return NULL;
}

// Starts a new line if the file's last is not ended, and leaves nothing of a failed write.
static bool append_lines(int file, const Text *lines) {
    char last = '\n';
    off_t size = flock(file, LOCK_EX) == 0 ? lseek(file, 0, SEEK_END) : -1;
    if (size < 0 || (size > 0 && pread(file, &last, 1, size - 1) != 1))
        return false;
    if (dprintf(file, "%s%s", last == '\n' ? "" : "\n", lines->data) > 0 && fsync(file) == 0)
        return true;
    int cause = errno;
    if (ftruncate(file, size) == 0)
        errno = cause;
    return false;
}

const char *tokens_add(Arena *arena, const char *path, Names names, bool is_administrator) {
    Text lines = {.arena = arena};
    for (size_t i = 0; i < names.count; i++) {
        Digest random;
        if (!is_tenant_name(names.items[i]))
            return text_format(arena, "\"%s\" is no name for a tenant, which is %s", names.items[i],
                               name_rule);
        if (getentropy(&random, sizeof random) != 0)
            return strerror(errno);
        text_printf(&lines, "%s %.40s%s\n", names.items[i], digest_hex(&random).text,
                    is_administrator ? " admin" : "");
    }
    int file = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR);
    // Appending to a file that is not a tokens file would damage it.
    Tenants tenants = {0};
    Tokens existing = {0};
    const char *problem = file < 0 ? NULL : tokens_read(&existing, &tenants, arena, path);
    uint8_t start[2];
    if (!problem && pread(file, start, sizeof start, 0) == sizeof start &&
        plaintext_has_utf16_mark((Bytes){start, sizeof start}))
        problem = text_format(arena, "%s is UTF-16; save it as UTF-8 to add tokens", path);
    if (!problem && (file < 0 || !append_lines(file, &lines)))
        problem = text_format(arena, "%s: %s", path, strerror(errno));
    tokens_free(&existing, &tenants);
    tenants_free(&tenants);
    if (file >= 0)
        close(file);
    if (!problem)
        fputs(text_string(&lines), stdout);
    return problem;
}
