// hooks.h: what the checker offers to a console's hooks.
//
// The user's program is checked first: units in the order of `uses`, each after those that it
// uses, and the main block last. The runtime follows, as far as the roots reach it.
#pragma once
#include "compiler/console.h"

typedef struct {
    SyntaxId syntax;
    Span span;    // where an error about it points
    NodeId node;  // of the parameter's type, or of TYPE_ERROR; 0 for PASS_RAW
    bool is_lone; // a literal or a constant's name, and nothing else
} Argument;

// A call in the user's program. A row's hook may change `callee`, `arguments` and their count. The
// call is then made of those arguments that have a node, unless the hook has set `node` itself.
// Arguments and results convert to the types that the runtime routine declares.
struct CallSite {
    RoutineId caller, callee;
    const Builtin *builtin; // NULL if a user's routine is called
    Span span;              // of the name, as in `nes.set_tile`
    NodeId node;            // a NODE_NONE if the call does nothing
    bool in_loop, in_conditional;
    bool has_errors;     // all reported; `arguments` may then be missing
    Argument *arguments; // of a builtin, with room for MOST_BUILTIN_PARAMETERS
    uint32_t argument_count;
};

// A number that became a handle as a constant, an assigned value or an argument, not by a cast.
typedef struct {
    TypeId type;
    int32_t value;
    Span span;
} NamedHandle;

struct Checker {
    Build *build;
    Program *program;
    void *console_state;
    VECTOR(CallSite *)
    calls; // in source order, from item 0; a call precedes those in its arguments
    VECTOR(NamedHandle) named_handles;
    Span last_end; // the word that ends the main block
};

// Arguments. These serve only in a row's or a type's hook, while its file is being checked.

// Checks an expression whose destination is the scalar `type`. A mismatch is `wrong_type`.
NodeId check_argument(Checker *checker, SyntaxId argument, TypeId type, DiagCode wrong_type);
// Whether the argument is just `Name` or `Qualifier.Name`, as written. `qualifier` may become NULL.
bool check_argument_name(Checker *checker, SyntaxId argument, const char **qualifier,
                         const char **name);
// The user's routine that the argument names, which then counts as used; else 0, after `code`.
RoutineId check_argument_routine(Checker *checker, SyntaxId argument, DiagCode code);
// Reads `(Name: Value; ...)` into `values`, with 0 for a field left out. `names` ends with NULL.
// Reports other syntax and unknown or repeated fields, and then gives false.
bool check_argument_fields(Checker *checker, SyntaxId argument, const char *const *names,
                           SyntaxId *values);
Span check_argument_span(Checker *checker, SyntaxId argument);

// Nodes. Making one moves `program->nodes`.

NodeId check_add_node(Checker *checker, Node node);
NodeId check_add_constant(Checker *checker, TypeId type, int32_t value, uint32_t at);
// A call of `callee`, with a `result` type or TYPE_NONE. Each argument is used up.
NodeId check_add_call(Checker *checker, RoutineId callee, TypeId result, const NodeId *arguments,
                      uint32_t count, uint32_t at);
// Puts a copy of `with` in the place of `node`. With 0, the statement `node` does nothing.
void check_replace(Checker *checker, NodeId node, NodeId with);
// Whether `node` is a constant without errors.
bool check_is_constant(const Checker *checker, NodeId node, int32_t *value);

// `array[0..count - 1] of element` in ROM; `data` is kept. An empty one holds one zero element.
SymbolId check_add_table(Checker *checker, const char *name, TypeId element, const uint8_t *data,
                         uint32_t count);

// Routines.

// "Unit.Routine". Its file is read, and its heading filled in, only once a root reaches it.
RoutineId check_runtime_routine(Checker *checker, const char *name);
// Sets `reached[r]` for `root` and all that it calls, directly or not, and was not yet set. A
// builtin's routine is a leaf. `reached` has an item for each routine of the program.
void check_mark_reached(Checker *checker, RoutineId root, bool *reached);
// For definite assignment: what `callback` needs is read at the main block's statement `at`, or
// with 0 at its end. An error points at `blame`.
void check_read_needs(Checker *checker, RoutineId callback, NodeId at, Span blame);
// Whether the interrupt's `callback` reaches a two-byte global. If so, sets HELPER_STORE_SHARED.
bool check_shares_words(Checker *checker, RoutineId callback);

// The unit `Build`, which only the runtime sees. `Build.Main` is there already. Names are kept, not
// copied. Types are predefined ones, and routines are procedures.

// With TYPE_NONE the constant is untyped.
void check_define_constant(Checker *checker, const char *name, TypeId type, int32_t value);
// A table as from `check_add_table`. The runtime cannot read it in a constant expression.
SymbolId check_define_table(Checker *checker, const char *name, TypeId element, const uint8_t *data,
                            uint32_t count);
void check_define_routine(Checker *checker, const char *name, RoutineId routine);
// `procedure Name(Index: byte)`, which calls `targets[Index]` unless that is 0.
void check_define_dispatch(Checker *checker, const char *name, const RoutineId *targets,
                           uint32_t count);

// "Did you mean": offer each candidate, then read `best`, which is NULL if none is close.
typedef struct {
    const char *wanted, *best;
    uint32_t distance;
} Suggestion;

void suggestion_offer(Suggestion *suggestion, const char *candidate);
