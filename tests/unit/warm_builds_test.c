// warm_builds_test.c: whatever the cache holds, a build gives what a cold one does. Programs are
// built after others that are nearly the same. `warm_builds_test COUNT` tries more random ones.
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

typedef enum { LEVEL_DEFAULT, LEVEL_CALLS, LEVEL_MEMORY, LEVEL_PLAIN, LEVEL_COUNT } Level;

static const CompileOptions levels[LEVEL_COUNT] = {
    [LEVEL_CALLS] = {.disable = {(const char *[]){"inline"}, 1}},
    [LEVEL_MEMORY] = {.disable = {(const char *[]){"cells"}, 1}},
    [LEVEL_PLAIN] = {.unoptimized = true}};

static CompileResult build(Arena *arena, const char *source, Level level, Store *store) {
    CompileRequest request = {.entry = "main.nsp", .options = levels[level]};
    request.options.debug = true;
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
static void edit_and_compare(Editor *e, Level level, Store *store, CacheCounts *counts) {
    for (bool is_built = false; !is_built;) {
        const char *source = edited(e);
        Arena arena = {0};
        CompileResult cold = build(&arena, source, level, NULL);
        if ((is_built = cold.ok)) {
            CompileResult warm = build(&arena, source, level, store);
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
        Level level = seed % 2 ? seed / 2 % LEVEL_COUNT : LEVEL_DEFAULT;
        bool builds = build(&arena, editor.source, level, store).ok;
        for (unsigned i = 0; builds && i < EDITS; i++)
            edit_and_compare(&editor, level, store, &counts);
        arena_free(&arena);
    }
    store_close(store);
    assert_in_range(counts.misses, program_count * EDITS / 4, counts.hits);
}

#define TABLE                                                                                      \
    "1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31,32"

// Declarations and the body of a routine that is called twice. `{a|b}` marks the one difference,
// which mostly lies outside that routine.
static const char *const twins[][2] = {
    {"var X: {byte|shortint} = 0; Y: {byte|shortint} = 0;", "if X < Y then Port := 1"},
    {"var X: {word|integer} absolute $6002;", "if X < 5 then Port := 1"},
    {"procedure Q; begin {Port|A} := A + 1; B := 0 end;", "A := 1; Q; Port := A"},
    {"var X: array[{0..7|1..8}] of byte;", "X[A] := B"},
    {"var X: array[0..{7|8}] of word;", "X[A] := W"},
    {"type R = record {P, Q|Q, P}: byte end; var X: R;", "X.P := A"},
    {"type R = record P: byte; Q: {byte|word} end; var X, Y: R;", "X := Y"},
    {"const T: array[0..32] of word = (" TABLE ",{1|2});", "W := T[32] + T[A]"},
    {"var X: byte {= 0|absolute $6001};", "X := 1; X := 2"},
    {"var X: byte absolute {$6001|$10};", "X := X + 1"},
    {"", "asm\n{lda|ldx} A\nend"},
    {"", "asm\nlda A{|,x}\nend"},
    {"", "asm\nlda #{1|2}\nend"},
    {"", "asm\nlda A\nsta B\nsta {A|B}\nend"},
    {"", "asm\nnop{|\n}\nnop\nend"},
    {"procedure Q; begin Port := {A|B}; Port := A - B end;", "A := 1; Q; A := 2; Port := B"},
    {"procedure Q; begin Port := {B|lo(W)}; Port := 0 end;", "B := 1; Q; B := 2"},
    {"procedure Q; begin {A|B} := A + B + Port end;", "A := 1; B := 2; Q; Port := A; Port := B"},
    {"procedure Q; begin {Port|W} := 1 end; var X: array[0..1] of byte;",
     "Port := X[A]; Q; Port := X[A]"},
    {"procedure Q(P, R: byte); begin Port := {P|R}; Port := P + R end;", "Q(A, B); Q(B, 1)"},
    {"procedure Q(P, R, S, T, U: byte); begin Port := P + R + S; Port := {T|U}; Port := T - U end;",
     "Q(1, 2, 3, 4, 5); Q(A, B, 3, 7, 6)"},
    {"procedure Q(P: byte); begin Port := {P|0}; Port := 1 end; procedure F(var V: byte); begin "
     "inc(V) end; procedure G; var L: array[0..3] of byte; begin L[A] := 1; F(L[B]); Q(L[1]) end;",
     "G; G"},
    {"type R = record P, Q: byte end; var X: R; procedure F(var V: byte); begin inc(V, Port) end;",
     "F(X.{P|Q}); F(X.{P|Q})"},
    {"var I: byte; procedure Q; begin W := word(A) * 100 end;",
     "for I := 0 to {0|250} do begin A := Port; Q; Port := hi(W) end; Q"},
};

static const char *twin(Arena *arena, const char *const *parts, bool is_second) {
    Text text = {.arena = arena};
    const char *source =
        text_format(arena,
                    "program P; var A, B: byte; W: word = 0; Port: byte absolute $6000;\n"
                    "%s\nprocedure Step; begin\n%s\nend;\n"
                    "begin A := Port; B := Port; Step; Step;\n"
                    "nes.set_background_color($0F); nes.run end.\n",
                    parts[0], parts[1]);
    bool is_skipped = false;
    for (const char *at = source; *at; at++) {
        if (strchr("{|}", *at))
            is_skipped = *at != '}' && (*at == '{') == is_second;
        else if (!is_skipped)
            text_append(&text, at, 1);
    }
    return text.data;
}

static void one_difference_is_enough(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(twins); i++) {
        Store *store = store_open((Backing){NULL, get_nothing, put_nowhere});
        Arena arena = {0};
        bool differ = false;
        for (Level level = 0; level < LEVEL_COUNT; level++) {
            CompileResult cold[2];
            for (int second = 0; second < 2; second++) {
                const char *source = twin(&arena, twins[i], second);
                cold[second] = build(&arena, source, level, NULL);
                if (!cold[second].ok)
                    fail_msg("%s\n%s", source, harness_first_error(&cold[second])->message);
                CompileResult warm = build(&arena, source, level, store);
                if (!are_same(&cold[second], &warm))
                    fail_msg("at level %d, this builds differently:\n%s", level, source);
            }
            differ |= !are_same(&cold[0], &cold[1]);
        }
        if (!differ)
            fail_msg("the twins of row %zu build alike", i);
        arena_free(&arena);
        store_close(store);
    }
}

int main(int count, char **arguments) {
    if (count > 1)
        program_count = (unsigned)strtoul(arguments[1], NULL, 10);
    const struct CMUnitTest tests[] = {cmocka_unit_test(one_difference_is_enough),
                                       cmocka_unit_test(edited_programs_build_as_they_do_cold)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
