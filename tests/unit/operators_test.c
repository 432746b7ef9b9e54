// operators_test.c: every operator, function and cast, on the edge values of every integer type.
//
// Each program sends its results to a port, where they are compared with the reference's. An
// operand is a variable, a literal or a typed constant, on either side.
#include "tests/random/trial.h"

#include <cmocka.h>
#include <string.h>

enum { EDGES = 12, STEP_LIMIT = 20000000 };

typedef struct {
    const char *name;
    int low, high, edges[EDGES];
} Integer;

static const Integer TYPES[] = {
    {"byte", 0, 255, {0, 1, 2, 7, 8, 15, 16, 127, 128, 129, 254, 255}},
    {"shortint", -128, 127, {-128, -127, -64, -3, -2, -1, 0, 1, 2, 64, 126, 127}},
    {"word", 0, 65535, {0, 1, 2, 128, 255, 256, 257, 32767, 32768, 65280, 65534, 65535}},
    {"integer", -32768, 32767, {-32768, -32767, -257, -256, -128, -1, 0, 1, 128, 255, 256, 32767}},
};
#define BYTE (&TYPES[0])

// In a pattern, @ and # stand for the left and the right operand.
typedef struct {
    Arena arena;
    Text body;
    const char *pattern;
    const Integer *left, *right, *result;
} Table;

static bool converts(const Integer *from, const Integer *to) {
    return to->low <= from->low && from->high <= to->high;
}

static void send(Table *t, const char *left, const char *right) {
    bool divides = strstr(t->pattern, " div ") || strstr(t->pattern, " mod ");
    if (divides && (!strcmp(right, "0") || strstr(right, "(0)")))
        return;
    if (divides && !strcmp(right, "R"))
        text_add(&t->body, "if R <> 0 then ");
    text_add(&t->body, "Send(");
    for (const char *at = t->pattern; *at; at++)
        if (*at == '@' || *at == '#')
            text_add(&t->body, *at == '@' ? left : right);
        else
            text_append(&t->body, at, 1);
    text_add(&t->body, ");\n");
}

static const char *edges_of(Table *t, const Integer *type) {
    Text text = {.arena = &t->arena};
    for (int i = 0; i < EDGES; i++)
        text_printf(&text, "%s%d", i ? ", " : "", type->edges[i]);
    return text_format(&t->arena, "array[0..%d] of %s = (%s)", EDGES - 1, type->name, text.data);
}

// Gate holds 0, which the compiler cannot know.
static void check(Table *t) {
    const char *source =
        text_format(&t->arena,
                    "program Edges;\nconst Lefts: %s;\nRights: %s;\n"
                    "var Port: byte absolute $6000; Gate: byte absolute $6001;\n"
                    "I, J: byte; L: %s; R: %s;\n"
                    "procedure Send(Value: %s); begin Port := lo(Value); Port := hi(Value) end;\n"
                    "begin\nGate := 0;\n%snes.set_background_color($0F); nes.run\nend.\n",
                    edges_of(t, t->left), edges_of(t, t->right), t->left->name, t->right->name,
                    t->result->name, t->body.data);
    Verdict verdict = trial_run(source, &(TrialOptions){.step_limit = STEP_LIMIT});
    if (verdict.kind != VERDICT_AGREES)
        print_error("%s%s\n", source, trial_describe(&t->arena, &verdict));
    arena_free(&t->arena);
    assert_int_equal(verdict.kind, VERDICT_AGREES);
}

static const char *constant(Table *t, const Integer *type, int edge, bool is_typed) {
    int value = type->edges[edge];
    return is_typed ? text_format(&t->arena, "%s(%d)", type->name, value)
                    : text_format(&t->arena, "%d", value);
}

static void check_edges(const char *pattern, const Integer *left, const Integer *right,
                        const Integer *result) {
    Table table = {.pattern = pattern, .left = left, .right = right, .result = result}, *t = &table;
    t->body.arena = &t->arena;
    bool is_binary = strchr(pattern, '#'), is_call = strchr(pattern, ',');
    text_printf(&t->body, "for I := 0 to %d do begin\nL := Lefts[I + Gate];\n", EDGES - 1);
    text_printf(&t->body, "for J := 0 to %d do begin\nR := Rights[J + Gate];\n",
                is_binary ? EDGES - 1 : 0);
    send(t, "L", "R");
    text_add(&t->body, "end;\nR := Rights[I + Gate];\n");
    for (int i = 0; is_binary && i < EDGES; i++) {
        send(t, "L", constant(t, right, i, is_call || left != right));
        send(t, constant(t, left, i, is_call || left != right), "R");
    }
    text_add(&t->body, "end;\n");
    for (int i = 0; i < EDGES; i++)
        for (int j = i % 2; j < (is_binary ? EDGES : 2); j += 2)
            send(t, constant(t, left, i, true), constant(t, right, j, true));
    check(t);
}

// NULL for a word with a signed type.
static const Integer *working_type(const Integer *left, const Integer *right) {
    for (const Integer *type = TYPES; type < TYPES + COUNT_OF(TYPES); type++)
        if (converts(left, type) && converts(right, type))
            return type;
    return NULL;
}

#define FOR_EACH_TYPE(type)                                                                        \
    for (const Integer *(type) = TYPES; (type) < TYPES + COUNT_OF(TYPES); (type)++)

static void arithmetic_in_every_working_type(void **state) {
    (void)state;
    static const char *const PATTERNS[] = {"@ + #",     "@ - #",    "@ * #",  "@ div #",
                                           "@ mod #",   "@ and #",  "@ or #", "@ xor #",
                                           "min(@, #)", "max(@, #)"};
    for (size_t i = 0; i < COUNT_OF(PATTERNS); i++)
        FOR_EACH_TYPE (left)
            FOR_EACH_TYPE (right)
                FOR_EACH_TYPE (result)
                    if (converts(left, result) && converts(right, result))
                        check_edges(PATTERNS[i], left, right, result);
}

static void comparisons_of_every_pair_of_types(void **state) {
    (void)state;
    static const char *const PATTERNS[] = {"ord(@ = #)",  "ord(@ <> #)", "ord(@ < #)",
                                           "ord(@ <= #)", "ord(@ > #)",  "ord(@ >= #)"};
    for (size_t i = 0; i < COUNT_OF(PATTERNS); i++)
        FOR_EACH_TYPE (left)
            FOR_EACH_TYPE (right)
                if (working_type(left, right))
                    check_edges(PATTERNS[i], left, right, BYTE);
}

static void shifts_and_unary_operators(void **state) {
    (void)state;
    static const char *const PATTERNS[] = {"@ shl #", "@ shr #", "-@", "not @", "abs(@)"};
    for (size_t i = 0; i < COUNT_OF(PATTERNS); i++)
        FOR_EACH_TYPE (left)
            FOR_EACH_TYPE (result)
                if (converts(left, result))
                    check_edges(PATTERNS[i], left, BYTE, result);
}

static void casts_between_all_types(void **state) {
    (void)state;
    FOR_EACH_TYPE (from) {
        check_edges("lo(@)", from, BYTE, BYTE);
        check_edges("hi(@)", from, BYTE, BYTE);
        FOR_EACH_TYPE (to) {
            Arena arena = {0};
            check_edges(text_format(&arena, "%s(@)", to->name), from, BYTE, to);
            check_edges(text_format(&arena, "word(%s(@))", to->name), from, BYTE, &TYPES[2]);
            check_edges(text_format(&arena, "%s((@ - #) shr 1)", to->name), from, from, to);
            arena_free(&arena);
        }
    }
}

static void inc_and_dec_by_every_type(void **state) {
    (void)state;
    FOR_EACH_TYPE (left)
        FOR_EACH_TYPE (right) {
            if (right->high > 255 && left->high <= 255)
                continue;
            Table table = {.left = left, .right = right, .result = left}, *t = &table;
            t->body.arena = &t->arena;
            text_printf(&t->body, "for I := 0 to %d do begin\n", EDGES - 1);
            for (int i = 0; i < EDGES * 2; i++) {
                const char *verb = i % 2 ? "dec" : "inc";
                text_printf(&t->body, "L := Lefts[I + Gate]; %s(L, %d); Send(L);\n", verb,
                            right->edges[i / 2]);
                text_printf(&t->body, "L := Lefts[I + Gate]; %s(L, Rights[%d + Gate]); Send(L);\n",
                            verb, i / 2);
            }
            text_add(&t->body, "L := Lefts[I + Gate]; Send(succ(L)); Send(pred(L));\n"
                               "inc(L); Send(L); dec(L); dec(L); Send(L);\nend;\n");
            check(t);
        }
}

// Constants get code of their own, so each is tried: on every byte, and on 256 spread-out words.
static void check_constants(const char *pattern, const Integer *type, int first, int count,
                            int step) {
    Table table = {.pattern = pattern, .left = type, .right = type, .result = type}, *t = &table;
    t->body.arena = &t->arena;
    text_printf(&t->body, "for I := 0 to 255 do begin\nL := %s(word(I + Gate) * %d);\n", type->name,
                type->high > 255 ? 257 * 3 + 256 * 8 : 1);
    for (int i = 0; i < count; i++)
        send(t, "L", text_format(&t->arena, "%d", first + i * step));
    text_add(&t->body, "end;\n");
    check(t);
}

static void products_and_quotients_by_constants(void **state) {
    (void)state;
    static const char *const PATTERNS[] = {"@ * #", "@ div #", "@ mod #"};
    for (size_t i = 0; i < COUNT_OF(PATTERNS); i++)
        FOR_EACH_TYPE (type) {
            bool is_wide = type->high > 255;
            for (int first = is_wide ? 1 : type->low; first <= (is_wide ? 1 : type->high);
                 first += 64)
                check_constants(PATTERNS[i], type, first, is_wide ? 40 : 64, 1);
            if (is_wide)
                check_constants(PATTERNS[i], type, type->low ? -1000 : 100, 21, 100);
        }
}

static void shifts_by_constants(void **state) {
    (void)state;
    FOR_EACH_TYPE (type) {
        check_constants("@ shl #", type, 0, 18, 1);
        check_constants("@ shr #", type, 0, 18, 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arithmetic_in_every_working_type),
        cmocka_unit_test(comparisons_of_every_pair_of_types),
        cmocka_unit_test(shifts_and_unary_operators),
        cmocka_unit_test(casts_between_all_types),
        cmocka_unit_test(inc_and_dec_by_every_type),
        cmocka_unit_test(products_and_quotients_by_constants),
        cmocka_unit_test(shifts_by_constants),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
