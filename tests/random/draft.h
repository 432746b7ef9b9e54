// draft.h: the state of the generator. It writes text that is nearly always valid; the reference
// then names the few statements that are not, and those are struck out.
//
// Two calls that draw random numbers never stand in one argument list, where C leaves their order
// open. Patterns take their place: see `draft_fill`.
#pragma once
#include "tests/random/generator.h"

typedef enum {
    FORM_BYTE,
    FORM_SHORTINT,
    FORM_WORD,
    FORM_INTEGER,
    FORM_BOOLEAN,
    FORM_ENUMERATION,
    FORM_RECORD,
    FORM_ARRAY,
    FORM_OPEN_ARRAY,
} Form;

enum { DRAFT_MAX_FIELDS = 6, DRAFT_MAX_PARAMETERS = 6, DRAFT_REMEMBERED = 8 };

typedef struct Shape {
    Form form;
    int low, high; // of the values, or of the index
    int bytes;
    const char *name;
    const struct Shape *element, *index;
    const struct Shape *fields[DRAFT_MAX_FIELDS]; // named F0, F1, ...
    int field_count;
} Shape;

extern const Shape draft_scalars[FORM_BOOLEAN + 1];

// A variable, a constant, or an element or field that is worth naming again.
typedef struct {
    const char *name;
    const Shape *shape;
    bool is_writable, is_constant;
    bool is_plain; // a name with an address of its own, so that it can count and stand in `asm`
    bool is_reference;
    bool is_watched; // its accesses are compared one by one
    bool is_ranged;  // it is kept within `low` and `high`
    int low, high;
    const char *indexes; // the open array that it is a valid index of, or NULL
} Variable;

typedef VECTOR(Variable) Variables;

// An operand that is worth computing again.
typedef struct {
    const char *text;
    const Shape *shape;
    int loop; // the innermost around it
} Remembered;

typedef struct {
    const char *name;
    const Shape *result;
    Variable parameters[DRAFT_MAX_PARAMETERS];
    const char *modes[DRAFT_MAX_PARAMETERS]; // "", "var " or "const "
    int parameter_count;
    int cost;
    Variables touched; // some of the globals, and parts of them, that it or its callees name
    bool is_pure; // it names no global variable and its loops are bounded, so both threads may call
                  // it
    bool is_called;
} Routine;

// Each program has its own taste for these, often none, so that features also meet undisturbed.
typedef enum {
    TASTE_SIGNED,
    TASTE_WIDE,
    TASTE_PRODUCTS,
    TASTE_SHIFTS,
    TASTE_BITS,
    TASTE_INTRINSICS,
    TASTE_CALLS,
    TASTE_REFERENCES,
    TASTE_RECORDS,
    TASTE_LONG_ARRAYS,
    TASTE_BRANCHES,
    TASTE_CASE,
    TASTE_FOR,
    TASTE_WHILE,
    TASTE_SWEEPS,
    TASTE_JUMPS,
    TASTE_COPIES,
    TASTE_IDIOMS,
    TASTE_MEDDLING,
    TASTE_ASM,
    TASTE_PORTS,
    TASTE_WAITS,
    TASTE_COUNT
} Taste;

typedef struct {
    Arena *arena;
    uint64_t state;
    int tastes[TASTE_COUNT]; // 0 to 3
    int max_depth;           // of expressions
    int names;
    bool is_crowded; // few types and variables, so that statements and calls keep meeting
    VECTOR(const Shape *) shapes;
    Variables scope;
    Variables globals; // that the program's end reports through the port
    VECTOR(Routine) routines;
    int ram;
    bool main_runs_first; // nes.run comes before the work

    // The routine being written.
    Text *out, *locals;
    const Routine *routine; // NULL in the main block
    uint32_t floor;         // only constants are visible below this place in `scope`
    bool is_pure;
    bool is_silent; // nothing is reported
    int depth, nesting, loops, statements_left;
    int repeats, cost; // how often the text being written runs, and the steps so far
    int loop;          // a number for the innermost
    int last_literal;
    const Shape *working;
    const Variable *target; // what a reference argument should name, if it can
    Variables touched;
    Remembered remembered[DRAFT_REMEMBERED];
} Draft;

// draft.c
int draft_below(Draft *d, int bound);
int draft_between(Draft *d, int low, int high);
bool draft_chance(Draft *d, int percent);
// `percent` for a middling taste.
bool draft_likes(Draft *d, Taste taste, int percent);
const char *draft_name(Draft *d, const char *prefix);
// Formats, and then replaces from left to right:
//   ?b ?s ?w ?i  an operand that converts to byte, shortint, word or integer, and ?t to `working`
//   ?k ?v        a literal, and a variable, of the type `working`
//   ?c           a condition          ?n  1 to 7          ?r  a relation          ?o  an operator
const char *draft_fill(Draft *d, const char *format, ...) PRINTF_LIKE(2, 3);
// Writes that as a line.
#define DRAFT_LINE(d, ...) text_printf((d)->out, "%s\n", draft_fill(d, __VA_ARGS__))
#define DRAFT_PICK(d, array) ((array)[draft_below(d, COUNT_OF(array))])

// shapes.c
const Shape *draft_integer_shape(Draft *d);
const Shape *draft_scalar_shape(Draft *d);
const Shape *draft_any_shape(Draft *d, int max_bytes);
const Shape *draft_open_shape(Draft *d, const Shape *element);
void draft_declare_type(Draft *d);
void draft_declare_constant(Draft *d);
const char *draft_literal(Draft *d, const Shape *shape);
const char *draft_number(Draft *d, const Shape *shape, int value);
int draft_edge_value(Draft *d, const Shape *shape);
const char *draft_text(Draft *d);

// places.c
typedef bool VariableTest(const Variable *variable, const Shape *shape);
// Prefers what was declared or named lately. The pointer holds until `scope` grows. May be NULL.
Variable *draft_find(Draft *d, VariableTest *test, const Shape *shape);
// A place of `shape`; any array of its elements for an open one. NULL if there is none.
const char *draft_place(Draft *d, const Shape *shape, bool writable);
Variable draft_variable_part(Draft *d, const Shape *shape, bool writable);
// The same within `root`. The name is NULL if there is none.
Variable draft_part(Draft *d, const Variable *root, const Shape *shape, bool writable);
// Within `root`, or within any variable if that is NULL.
Variable draft_some_scalar(Draft *d, const Variable *root);
// Something that `routine` names, and that holds a `shape` unless that is NULL. May be NULL.
const Variable *draft_touched(Draft *d, const Routine *routine, const Shape *shape);
// Whether `text` has a name that starts with one of `letters` and a digit.
bool draft_mentions(const char *text, const char *letters);
// A value from `low` to `high`: a shortint if `low` is negative, else a word if `high` needs one.
const char *draft_ranged(Draft *d, int low, int high);

// expressions.c
const char *draft_operand(Draft *d, const Shape *shape);
const char *draft_value(Draft *d, const Shape *shape);
const char *draft_condition(Draft *d);
// NULL if a reference parameter has nothing to refer to.
const char *draft_call(Draft *d, Routine *routine);
// One with that result that is cheap enough to be called here, or NULL.
Routine *draft_callee(Draft *d, const Shape *result);

// statements.c
void draft_statements(Draft *d, int count);
// Statements in a scope of their own, from `begin` to `closing`.
void draft_block(Draft *d, const char *closing);
void draft_call_statement(Draft *d, Routine *routine);
// Makes a scalar count towards the outcome.
void draft_report(Draft *d, const char *value, const Shape *shape);

// meddling.c
void draft_sandwich(Draft *d);
void draft_meddled_for(Draft *d);

// loops.c
bool draft_can_count(const Variable *variable, const Shape *shape);
const char *draft_new_local(Draft *d, const Shape *shape);
void draft_for(Draft *d);
void draft_sweep(Draft *d);
void draft_while(Draft *d);
void draft_wild_for(Draft *d);
void draft_vector_loop(Draft *d);
void draft_stride_loop(Draft *d);
void draft_grid_loop(Draft *d);
typedef void ScalarWriter(Draft *d, const char *place, const Shape *shape);
// Writes loops over all the scalars in `place`.
void draft_each_scalar(Draft *d, const char *place, const Shape *shape, ScalarWriter *write);
