// warm_builds_test.c: whatever the cache holds, a build gives what a cold one does. Each random
// program is edited step by step, so that most of its routines are nearly as they were.
// `warm_builds_test COUNT` tries more programs.
#include "daemon/store.h"
#include "tests/harness/builds.h"
#include "tests/random/generator.h"

#include <cmocka.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { EDITS = 40 };

static unsigned program_count = 12;

typedef struct {
    Arena *arena;
    const char *source;
    uint64_t random;
} Editor;

typedef struct {
    size_t start, size;
} Piece;

static size_t below(Editor *e, size_t limit) {
    e->random = e->random * 6364136223846793005ULL + 1442695040888963407ULL;
    return (e->random >> 33) % limit;
}

static int is_word(int character) {
    return isalnum(character) || character == '_';
}

static int is_in_line(int character) {
    return character && character != '\n';
}

static Piece piece_near(const Editor *e, size_t at, int (*belongs)(int)) {
    size_t start = at, end = at;
    while (start && belongs(e->source[start - 1]))
        start--;
    while (belongs(e->source[end]))
        end++;
    return (Piece){start, end - start};
}

// A run of characters that `belongs`, and whose first one `starts`.
static Piece any_piece(Editor *e, int (*belongs)(int), int (*starts)(int)) {
    for (;;) {
        Piece piece = piece_near(e, below(e, strlen(e->source)), belongs);
        if (piece.size && starts(e->source[piece.start]))
            return piece;
    }
}

static const char *text_of(const Editor *e, Piece piece) {
    return arena_string(e->arena, e->source + piece.start, piece.size);
}

static const char *replaced(const Editor *e, Piece piece, const char *by) {
    return text_format(e->arena, "%.*s%s%s", (int)piece.start, e->source, by,
                       e->source + piece.start + piece.size);
}

static const char *swapped_word(Editor *e) {
    static const char *const pairs[][2] = {
        {"byte", "word"}, {"byte", "shortint"}, {"word", "integer"}, {"var", "const"},
        {"(var ", "("},   {" + ", " - "},       {" and ", " or "},   {" to ", " downto "},
        {" < ", " > "},   {"inc(", "dec("},     {" div ", " mod "},  {"lda", "ldx"}};
    const char *const *pair = pairs[below(e, COUNT_OF(pairs))];
    size_t side = below(e, 2);
    const char *found = strstr(e->source + below(e, strlen(e->source)), pair[side]);
    return found
               ? replaced(e, (Piece){(size_t)(found - e->source), strlen(pair[side])}, pair[!side])
               : e->source;
}

static const char *edited(Editor *e) {
    Piece line = any_piece(e, is_in_line, isprint), number = any_piece(e, is_word, isdigit);
    Piece name = any_piece(e, is_word, isupper), before_line = {line.start, 0};
    switch (below(e, 8)) {
    case 0: return replaced(e, line, "");
    case 1: return replaced(e, before_line, "{ moved }\n\n  ");
    case 2:
    case 3: return replaced(e, before_line, text_of(e, any_piece(e, is_in_line, isspace)));
    case 4: return replaced(e, number, text_format(e->arena, "%zu", below(e, 12)));
    case 5: return swapped_word(e);
    default: return replaced(e, name, text_of(e, any_piece(e, is_word, isupper)));
    }
}

static CompileResult build(Arena *arena, const char *source, bool is_plain, Store *store) {
    CompileRequest request = {.entry = "main.nsp",
                              .options = {.debug = true, .unoptimized = is_plain}};
    request.files = harness_split(arena, source, &request.file_count);
    request.cache = store ? store_begin(store, &request, false) : NULL;
    CompileResult result = compiler_build(arena, &request);
    if (store)
        store_end(store);
    return result;
}

static bool are_same(const CompileResult *a, const CompileResult *b) {
    return a->rom.size == b->rom.size && memcmp(a->rom.data, b->rom.data, a->rom.size) == 0 &&
           strcmp(a->map, b->map) == 0 && strcmp(a->debug, b->debug) == 0;
}

// Tries edits until one builds.
static void edit_and_compare(Editor *e, bool is_plain, Store *store, CacheCounts *counts) {
    for (bool is_built = false; !is_built;) {
        const char *source = edited(e);
        Arena arena = {0};
        CompileResult cold = build(&arena, source, is_plain, NULL);
        if ((is_built = cold.ok)) {
            CompileResult warm = build(&arena, source, is_plain, store);
            if (!are_same(&cold, &warm))
                fail_msg("after\n%s\nthis builds differently:\n%s", e->source, source);
            counts->hits += warm.cache[CACHED_ROUTINE].hits;
            counts->misses += warm.cache[CACHED_ROUTINE].misses;
            e->source = source;
        }
        arena_free(&arena);
    }
}

static void get_nothing(void *context, const Digest *keys, size_t count, Blob **values) {
    (void)context, (void)keys, (void)count, (void)values;
}

static void put_nowhere(void *context, const Digest *key, Blob *value) {
    (void)context, (void)key, (void)value;
}

static void edited_programs_build_as_they_do_cold(void **state) {
    (void)state;
    Store *store = store_open((Backing){NULL, get_nothing, put_nowhere});
    CacheCounts counts = {0};
    for (unsigned seed = 0; seed < program_count; seed++) {
        Arena arena = {0};
        Editor editor = {&arena, random_lay_out(&arena, random_program(&arena, seed)), seed};
        bool is_plain = seed % 4 == 3, builds = build(&arena, editor.source, is_plain, store).ok;
        for (unsigned i = 0; builds && i < EDITS; i++)
            edit_and_compare(&editor, is_plain, store, &counts);
        arena_free(&arena);
    }
    store_close(store);
    assert_in_range(counts.misses, program_count * EDITS / 4, counts.hits);
}

int main(int count, char **arguments) {
    if (count > 1)
        program_count = (unsigned)strtoul(arguments[1], NULL, 10);
    const struct CMUnitTest tests[] = {cmocka_unit_test(edited_programs_build_as_they_do_cold)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
