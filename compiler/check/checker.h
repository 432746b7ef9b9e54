// checker.h: the state and the steps that the parts of the checker share.
//
// A file's declarations are first only entered by name. Each is resolved when something asks for
// it: the user's all in order, the runtime's as far as they are reached. What has an error gets
// TYPE_ERROR, which is accepted everywhere, so that one mistake gives one message.
#pragma once
#include "compiler/base/table.h"
#include "compiler/check/hooks.h"
#include "compiler/syntax/tree.h"

typedef struct Unit Unit;

typedef enum {
    ENTITY_TYPE,
    ENTITY_CONSTANT,
    ENTITY_VARIABLE,
    ENTITY_ROUTINE,
    ENTITY_INTRINSIC, // such as `lo` and `exit`
} EntityKind;

typedef enum { UNRESOLVED, RESOLVING, RESOLVED } Resolution;

// What a name stands for.
typedef struct Entity {
    uint8_t kind, resolution;
    bool is_public, is_used;
    bool is_character;     // a constant that also passes as text
    bool is_ambiguous;     // its name is declared twice
    uint32_t visible_from; // an offset in its file
    Unit *unit;            // NULL if no source declares it
    RoutineId owner;       // of a local name
    SyntaxId syntax;       // its declaration
    SyntaxId definition;   // of a routine: the declaration that has the body
    TypeId type;           // of a routine, its result; TYPE_NONE for an untyped constant
    uint32_t id; // a SymbolId, a RoutineId, or an intrinsic's word; 0 for a scalar constant
    int64_t value;
    struct Entity *enumeration; // of a member
} Entity;

// What one name of a file means there.
typedef struct {
    Entity *global, *local;
    Entity *outer;       // from a used unit, or predefined
    uint32_t unit;       // the unit that it names, as an index into `Check.units`
    uint16_t builtin;    // 1 + the row that it names after the console's name
    bool is_outer_known; // `outer` has been looked for
} Binding;

typedef struct {
    Unit *unit;
    uint32_t at;
} Use;

// A source file: the program, a unit of the user's or a unit of the runtime.
struct Unit {
    const char *name;
    uint32_t index;
    FileId file;
    uint32_t runtime_file; // its number, if it is the runtime's
    Module module;
    Binding *bindings; // by NameId
    VECTOR(Use) uses;
    VECTOR(Entity *)
    declarations, routines; // of a user's file; the routines in the order of their bodies
    bool is_runtime;
    bool is_loading;   // the units of its interface
    bool has_imports;  // `Binding.outer` has all that the used units give
    bool lacks_a_unit; // so an unknown name is no new error
};

typedef struct {
    uint16_t depth;
    bool has_open_array, has_wide_scalar;
} TypeInfo;

typedef struct {
    uint16_t bit;     // 1 + its place in the sets of definite assignment; 0 if it is exempt
    bool is_counting; // the body of its `for` loop is being checked
    bool is_excused;  // from definite assignment, since code with an error might assign it
} SymbolInfo;

typedef struct {
    Entity *entity;           // NULL until a runtime routine's file is read
    const char *runtime_name; // "Unit.Routine"
    uint32_t first_call, call_count;
    uint16_t local_bits, call_depth;
    uint8_t visit;
    bool is_wanted;         // the user's program reaches this runtime routine
    bool names_wide_global; // one with a two-byte scalar in it
    const uint64_t *needs, *gives;
} RoutineInfo;

// Where the text being checked stands.
typedef struct {
    Unit *unit;
    RoutineId routine; // 0 outside routines
    bool in_constant;
} Scope;

typedef struct {
    NodeId first, last;
} NodeList;

typedef struct {
    RoutineId callback;
    NodeId at;
    Span blame;
} CallbackRead;

typedef enum { DEFINES_CONSTANT, DEFINES_TABLE, DEFINES_PROCEDURE } DefinitionKind;

// A name of the unit `Build`.
typedef struct {
    const char *name;
    DefinitionKind kind;
    uint32_t id; // a SymbolId or a RoutineId
    TypeId type; // of a constant, as is the next
    int32_t value;
} Definition;

// The user's program has one, and the runtime another: see runtime.h.
typedef struct {
    Checker hooks; // first, so that a hook's argument leads here
    Build *build;
    Arena *arena;
    const Console *console;
    Program *program;

    VECTOR(Unit *) units;      // item 0 is unused
    VECTOR(Unit *) user_units; // in the order of checking; the program is the last

    VECTOR(Definition) definitions; // the unit `Build`, as the user's program gives it,
    Entity *generated;              // and as the runtime sees it
    VECTOR(TypeInfo) type_info;
    VECTOR(SymbolInfo) symbol_info;
    VECTOR(RoutineInfo) routine_info;
    Table names;  // by NameScope, or a record's fields by NAMES_OF_RECORD + its TypeId
    Table shapes; // array types and texts

    Scope scope;
    uint32_t resolve_depth;
    VECTOR(Entity *) locals;
    uint32_t loop_depth, conditional_depth;
    bool loop_breaks; // the innermost loop has a `break` so far
    struct {
        const Unit *unit;
        SyntaxId syntax;
        TypeId type;
    } last_type; // which the next name of a list shares

    NodeList initial_values, local_values; // assignments that start the main block, or a routine
    VECTOR(const Entity *) unused;
    VECTOR(CallbackRead) callback_reads;
    uint32_t table_bytes; // of all constants so far
    uint16_t global_bits;
    bool is_incomplete;   // some of the user's text is missing or could not be parsed
    bool shares_words;    // the interrupt's callback reaches a two-byte global
    bool has_empty_list;  // from a file
    bool has_failed_call; // which might have assigned any global
} Check;

typedef enum {
    NAMES_OF_USER_UNITS,
    NAMES_OF_RUNTIME_UNITS,
    NAMES_OF_RUNTIME_ROUTINES,
    NAMES_GENERATED,
    NAMES_OF_RECORD,
} NameScope;

enum { MOST_TRACKED = 4096 }; // scalars, for definite assignment; far more than fit in memory

// An expression that is checked, but has not met its destination. Integer operators leave their
// tree open: its type, and that of its inner nodes, is TYPE_NONE until the working type is known.
// An exact number has no node either.
typedef struct {
    TypeId type;
    NodeId node;
    int64_t value; // of an exact number
    SyntaxId syntax;
    uint8_t fits;      // the integer types to which all its operands convert, a bit each
    bool is_hex_byte;  // made only of hex numbers up to $FF, `+` and `-`
    bool is_character; // so it also passes as text
    bool is_lone;      // a literal or a constant's name
    bool is_place, is_read_only;
} Operand;

// A name as it stands in the text. `id` is 0 if only an `asm` block has it.
typedef struct {
    Bytes spelling;
    NameId id;
    uint32_t at;
} Word;

// What `Name` or `Qualifier.Name` stands for. If none of the first three is set, it is unknown.
typedef struct {
    Entity *entity; // resolved
    const Builtin *builtin;
    bool is_selection; // the first name is no qualifier, so the second would be a field
    Entity *ambiguous; // in place of `entity`, if an error has been reported about its declaration
    TypeId expected;   // for the hint, if it is unknown
    enum { BY_NOTHING, BY_CONSOLE, BY_UNIT } qualified;
    Unit *unit; // BY_UNIT; NULL for `Build` and for a missing unit
    Word name;  // the last one
} Reference;

static inline const SyntaxNode *syntax_at(const Check *c, SyntaxId id) {
    return &c->scope.unit->module.nodes[id];
}

// These four point into vectors, which move as they grow.
static inline Node *node_at(const Check *c, NodeId id) {
    return &c->program->nodes.items[id];
}

static inline Type *type_at(const Check *c, TypeId id) {
    return &c->program->types.items[id];
}

static inline Symbol *symbol_at(const Check *c, SymbolId id) {
    return &c->program->symbols.items[id];
}

static inline Routine *routine_at(const Check *c, RoutineId id) {
    return &c->program->routines.items[id];
}

static inline NodeId node_add(Check *c, Node node) {
    VECTOR_PUSH(c->arena, c->program->nodes, node);
    return c->program->nodes.count - 1;
}

static inline NodeId node_constant(Check *c, TypeId type, int32_t value, uint32_t at) {
    return node_add(c, (Node){NODE_CONSTANT, .type = type, .value = value, .at = at});
}

// `inner` is kept for definite assignment.
static inline NodeId node_error(Check *c, NodeId inner) {
    return node_add(c, (Node){NODE_NONE, .type = TYPE_ERROR, .a = inner});
}

static inline void node_append(Check *c, NodeList *list, NodeId item) {
    *(list->last ? &node_at(c, list->last)->next : &list->first) = item;
    list->last = item;
}

// The language's and the console's, which come first in every program.
static inline uint32_t predefined_types(const Check *c) {
    return TYPE_FIRST_OF_CONSOLE + c->console->type_count;
}

static inline bool is_integer_type(TypeId type) {
    return type >= TYPE_BYTE && type <= TYPE_INTEGER;
}

static inline bool is_exact(Operand operand) {
    return operand.type == TYPE_NONE && !operand.node;
}

static inline bool is_integer(Operand operand) {
    return operand.type == TYPE_NONE || is_integer_type(operand.type);
}

static inline Word word_at(const Check *c, NameId id, uint32_t at) {
    const NameTable *names = &c->scope.unit->module.names;
    return (Word){{names->text + at, names->items[id].length}, id, at};
}

// For printing with "%.*s".
#define SPELLED(word) (int)(word).spelling.size, (const char *)(word).spelling.data

#define FOR_EACH_ITEM(id, c, first) FOR_EACH_SYNTAX (id, (c)->scope.unit->module.nodes, first)

static inline uint32_t count_items(const Check *c, SyntaxId first) {
    uint32_t count = 0;
    FOR_EACH_ITEM (id, c, first)
        count++;
    return count;
}

// messages.c

SyntaxId without_parentheses(const Check *c, SyntaxId id);
// Where an error about a piece of syntax points.
Span span_of(const Check *c, SyntaxId id);
Span span_of_word(const Check *c, Word word);
Span span_of_token(const Check *c, FileId file, uint32_t at);
Diag *error_at(Check *c, DiagCode code, SyntaxId id, const char *format, ...) PRINTF_LIKE(4, 5);
// The name, or the dotted names, that a place or call starts with.
const char *spelling_of(Check *c, SyntaxId id);
// Reports that a reference names no `noun`, unless an earlier error explains that. `kinds` has a
// bit for each EntityKind that may be suggested, and none for a unit. Returns the builtin that it
// suggests, if any.
const Builtin *report_unknown(Check *c, DiagCode code, Reference reference, const char *noun,
                              uint32_t kinds);
void report_unknown_field(Check *c, TypeId record, Word field);
const char *entity_noun(const Entity *entity);

// program.c

Check *start_check(Build *build);
void reserve_nodes(Check *c);

// units.c

// Loads the entry and its units into `user_units`. False if there is no program to check.
bool load_program(Check *c);
// NULL if the runtime has no such file.
Unit *load_runtime_unit(Check *c, Bytes name);
// The runtime's files are numbered from 0. Of two with one name the first counts.
uint32_t runtime_file_count(const Check *c);
const InputFile *runtime_file(const Check *c, uint32_t number);

// scopes.c

bool spells(Bytes spelling, const char *name);
void declare_unit(Check *c, Unit *unit);
// Enters one declaration of the current scope, and with an enumeration its members.
Entity *declare(Check *c, SyntaxId declaration);
// Whatever `unit` declares by that name, public or not.
Entity *find_in_unit(const Unit *unit, Bytes spelling);
TypeId find_console_type(const Check *c, Bytes spelling);
const Builtin *find_builtin(const Check *c, Bytes spelling);
Reference refer_to_name(Check *c, Word name);
Reference refer_to_pair(Check *c, Word qualifier, Word name, bool is_call);
// Any syntax that is neither a name nor a pair of names is a selection.
Reference refer_to(Check *c, SyntaxId id, bool is_call);
// Whether the bare name of `entity` is here the result of the function that it names.
bool is_own_result(const Check *c, Reference reference);

// types.c

TypeId add_type(Check *c, Type type, TypeInfo info);
void add_predefined_types(Check *c);
TypeId add_enumeration(Check *c, SyntaxId declaration);
TypeId array_type(Check *c, TypeId element, int32_t low, int32_t high, TypeId index);
TypeId open_array_type(Check *c, TypeId element);
// `type`, or TYPE_ERROR after reporting at `id` that it is too large or too deep.
TypeId within_limits(Check *c, TypeId type, SyntaxId id);
// `name` is that of a record being declared.
TypeId resolve_type(Check *c, SyntaxId id, const char *name);
const Field *find_field(const Check *c, TypeId record, Bytes spelling);
// NULL for any type that is not the console's.
const ConsoleType *console_type(const Check *c, TypeId type);

// declarations.c

void resolve_entity(Check *c, Entity *entity);
SymbolId add_symbol(Check *c, Symbol symbol);
RoutineId add_routine(Check *c, Routine routine);
const char *qualified_name(Check *c, const char *qualifier, Bytes name);
// `runtime_` and the name in snake case.
const char *runtime_name(Check *c, Bytes name);
void check_routine(Check *c, RoutineId routine);
void check_main(Check *c, Unit *program);
void note_if_unused(Check *c, const Entity *entity);

// constants.c

// A constant expression of the scalar `type`; false after an error.
bool check_constant(Check *c, SyntaxId id, TypeId type, int32_t *value);
// A constant expression as it is: an exact number, a NODE_CONSTANT, a ROM symbol, or an error.
Operand check_untyped_constant(Check *c, SyntaxId id);
// The ROM symbol for a value of an array or record type; 0 after an error.
SymbolId check_table(Check *c, SyntaxId id, TypeId type);
SymbolId add_text(Check *c, Bytes text, Span span);

// expressions.c

// `expected` only chooses the error for an unknown name.
Operand check_operand(Check *c, SyntaxId id, TypeId expected);
// A place that may be changed, or an error.
Operand check_target(Check *c, SyntaxId id);
// An expression whose destination is the scalar `type`.
NodeId check_value(Check *c, SyntaxId id, TypeId type);
Operand operand_of(Check *c, NodeId node, SyntaxId syntax);
Operand exact_operand(int64_t value, SyntaxId syntax);
Operand error_operand(Check *c, SyntaxId syntax);
Node variable_node(Check *c, SymbolId symbol, uint32_t at);
// Turns a character into text; anything else stays.
Operand as_array(Check *c, Operand operand);
bool require_writable(Check *c, Operand operand);
// The variable that a place lies in; 0 for any other node.
SymbolId root_symbol(const Check *c, NodeId place);

// conversions.c

uint8_t types_holding(int64_t value);
// The integer types to which `type` converts.
uint8_t types_wider_than(TypeId type);
int32_t wrap_to(const Check *c, TypeId type, int64_t value);
// Keeps the low bits.
NodeId convert(Check *c, NodeId node, TypeId type);
// Reports an array or record, and then returns an error.
Operand require_scalar(Check *c, Operand operand);
// Likewise for anything but an integer, which `user` takes.
Operand require_integer(Check *c, Operand operand, const char *user);
// Closes an integer tree in the first type of `allowed`, which is a subset of what it fits. With
// none, that is an error. Any other operand stays as it is.
Operand close_tree(Check *c, Operand operand, uint8_t allowed);
// In one of the `preferred` types if the operands allow it, and else with no destination.
Operand close_tree_toward(Check *c, Operand operand, uint8_t preferred);
void report_no_working_type(Check *c, SyntaxId blame);
// Converts to the scalar `type` if nothing can be lost, and else reports `code`.
NodeId coerce(Check *c, Operand operand, TypeId type, DiagCode code);
// Whether `type` holds an exact number, which is an error otherwise.
bool number_fits(Check *c, Operand number, TypeId type);
// "a number", or the type's name in backticks.
const char *describe(Check *c, Operand operand);

static inline uint8_t type_bit(TypeId integer_type) {
    return (uint8_t)(1U << (integer_type - TYPE_BYTE));
}

// TYPE_NONE if there is none.
static inline TypeId first_type(uint8_t bits) {
    return bits ? TYPE_BYTE + (TypeId)__builtin_ctz(bits) : TYPE_NONE;
}

// operators.c

Operand check_unary(Check *c, SyntaxId id);
Operand check_binary(Check *c, SyntaxId id);
// Closes two scalars, which have no errors, in one type. False after an error at `blame`.
bool unify(Check *c, Operand *left, Operand *right, SyntaxId blame);

// folding.c

// Computes exactly. False after reporting, at `at`, a zero divisor or a result of over 63 bits.
bool fold_or_report(Check *c, Operator op, int64_t left, int64_t right, uint32_t at,
                    int64_t *result);
// An operator's node, or its result if the operands are constant. `right` is 0 if it has none.
NodeId make_operation(Check *c, Operator op, TypeId type, NodeId left, NodeId right, uint32_t at);
// Gives an exact number a node, as a leaf of an open tree.
NodeId open_node(Check *c, Operand operand);
// Gives all of an open tree the working type.
NodeId settle(Check *c, NodeId node, TypeId working);
// The value of an open tree of constants, in which only `not` works in `working`, if any.
bool evaluate_without_wrapping(Check *c, NodeId node, TypeId working, int64_t *value);

// intrinsics.c

bool can_cast_to(const Check *c, TypeId type);
NodeId cast_integer(Check *c, Operand operand, TypeId type);
Operand check_cast(Check *c, SyntaxId call, TypeId type);
Operand check_intrinsic(Check *c, SyntaxId call, TokenKind word);

// calls.c

// `id` is a call, or the bare name of what `callee` refers to.
NodeId check_call(Check *c, SyntaxId id, Reference callee, bool is_statement);
// For a call that has an error: looks for others in its arguments, and returns an error node.
NodeId check_lost_arguments(Check *c, SyntaxId arguments);
CallSite *add_call_site(Check *c, Span span);

// statements.c

NodeId check_body(Check *c, SyntaxId body, NodeList start);

// empty_lists.c

// The upper end of a `for` loop's range. Sets `condition` if the loop may run only under one.
NodeId check_last_bound(Check *c, SyntaxId id, TypeId counter, NodeId *condition);

// assembly.c

NodeId check_assembly(Check *c, SyntaxId id);

// graph.c

typedef struct {
    RoutineId callee;
    Span span;
} Edge;

typedef VECTOR(Edge) Edges;

typedef struct {
    void *context;
    void (*add_edges)(void *context, RoutineId routine, Edges *edges);
    void (*leave)(void *context, RoutineId routine); // after its callees; may be NULL
    Edges edges;
    VECTOR(struct WalkFrame) path;
} CallWalk;

// Visits, depth first, all that `root` reaches and no walk since the last reset has. Reports
// recursion, and chains that are too long.
void walk_calls(Check *c, CallWalk *walk, RoutineId root);
void reset_walks(Check *c);

// flow.c

// Recursion and definite assignment in the user's routines.
void check_flow(Check *c);

// reach.c

RoutineId runtime_routine(Check *c, const char *name);
// Adds as much of the runtime as the user's program reaches, and fits builtins' calls to its
// routines.
void reach_runtime(Check *c);

enum { CALL_NOT_FITTED = 1 }; // in a NODE_CALL's `op`, until then

// print.c

void print_program(Check *c);
