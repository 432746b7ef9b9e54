// lower.h: from the checked tree straight to SSA, in one walk that also inlines and unrolls.
//
// The walk carries the current value of each variable. Where control splits, each *path* takes a
// copy; where paths meet, phis are made for what differs. Paths meet only when something has to
// be emitted, so a test of a flag that each path has just set goes straight to its outcome.
#pragma once
#include "compiler/ir/split.h"
#include "compiler/ir/unit.h"

// The bytes of a variable that can be kept in slots or cells.
enum { LARGEST_IN_VALUES = 16 };

// Paths share the pages of slots that have not changed between them.
enum { PAGE_SLOTS = 32 };
typedef const Value *Page;

// A way out of a block that leads nowhere yet.
typedef struct Path {
    Edge edge;
    Page *pages;
    Value *states;
    uint32_t slot_count, state_count;
    Value accesses[REMEMBERED_ACCESSES];
    struct Path *next;
} Path;

// Paths that are to meet, newest first. A zeroed one has none.
typedef struct {
    Path *paths;
} Label;

// A variable or a part of one: either slots, which have no memory, or a region.
typedef struct {
    uint32_t slot; // the first of them; 0 for a region
    Region region;
    uint32_t bias; // the constant part of the index
    Number index, pointer;
    Number length; // of an open array behind a pointer
} Place;

// One run of a routine's body: the instance's own, or an inlined one.
typedef struct {
    RoutineId routine;
    uint32_t caller;    // an origin
    Place *places;      // by SymbolPlan.index
    ObjectId *pointers; // likewise: where `asm` finds a reference's address
    Label exits, *breaks, *continues;
} Activation;

// An object whose bytes are cells.
typedef struct CellGroup {
    ObjectId object;
    CellId first;
    struct CellGroup *next;
} CellGroup;

// A call that is already emitted, which may change cells that are made only later.
typedef struct {
    const Effects *effects;
    Value end; // the last of its instructions
} PastCall;

enum { CELL_BUCKETS = 32 };

// A call of the runtime's arithmetic, whose result can be used again.
typedef struct {
    Helper helper;
    Value operands[4]; // roots
    Number result;
} Computed;

// A word that is a byte times a constant.
typedef struct {
    Number product;
    Value operand;
    uint32_t factor;
    BlockId block; // that holds in the blocks that this dominates
} Multiple;

enum { REMEMBERED_MULTIPLES = 4 };

typedef VECTOR(SymbolId) Symbols;

// What a loop's statements may change.
typedef struct {
    Symbols named, written;
    Symbols carried; // as `written`, but for writes on the way out of the loop
    // Sets of globals, in one array: those that such calls write, and those that any call uses.
    uint64_t *inlined, *called, *used;
    bool waits, reads_shared;
    bool is_inner;    // so that `break` is no way out
    uint32_t leaving; // the lists around the walk's place that lead out
} Changes;

typedef struct {
    Unit *unit;
    const Plan *plan;
    const Instance *instance;
    Function *f;
    Activation *activation;
    Label pending;        // where control is while no block is open; if empty, nowhere
    VECTOR(Value) slots;  // the bytes of locals; 0 is undefined
    VECTOR(Page) pages;   // copies of those that are still true; else NULL
    VECTOR(Value) states; // by cell; 0 if only memory has it
    // By cell: the block of its latest OP_CLOBBER, if it has had no state since.
    VECTOR(BlockId) clobbered_in;
    CellGroup *groups[CELL_BUCKETS];
    VECTOR(PastCall) calls;
    Computed computed; // the latest
    Multiple multiples[REMEMBERED_MULTIPLES];
    uint32_t multiple_count;
    VECTOR(Changes) summaries; // of inner loops
    Table summary_of;          // by node: its place among those, from 1
    BlockId latch;             // of the loop that was closed last
    bool makes_cells;
    float runs; // an estimate for the code here, in each run of the instance
} Lowerer;

static inline const Node *node_at(const Lowerer *l, NodeId id) {
    return plan_node(l->plan, id);
}

static inline const Type *type_of(const Lowerer *l, NodeId id) {
    return plan_type(l->plan, node_at(l, id)->type);
}

static inline bool is_reachable(const Lowerer *l) {
    return l->f->builder->block || l->pending.paths;
}

// Whether `cycles` saved each time that control gets here are worth `bytes`.
static inline bool lower_pays(const Lowerer *l, float cycles, uint32_t bytes) {
    return l->plan->goal == GOAL_SPEED && unit_pays(l->unit, cycles * l->runs, (float)bytes);
}

// paths.c
// Opens a block where the pending paths meet. False if control cannot get here.
bool flow_settle(Lowerer *l);
void flow_jump(Lowerer *l, Label *to);
// Adds the label's paths to those that get here.
void flow_arrive(Lowerer *l, Label *label);
void flow_branch(Lowerer *l, Test test, Label *yes, Label *no);
// Sends on each pending path on which a boolean's slot or cell is constant.
void flow_thread(Lowerer *l, uint32_t slot, CellId cell, Label *yes, Label *no);
// Slots are a stack: drop them by lowering `slots.count`.
uint32_t slots_add(Lowerer *l, uint32_t count);
Number slots_get(const Lowerer *l, uint32_t slot, uint32_t size);
void slots_set(Lowerer *l, uint32_t slot, Number value);
// Gives the slot a value on each of the label's paths.
void slots_set_on(Lowerer *l, const Label *label, uint32_t slot, Value value);
// Starts a loop's header, gives it a phi for what changes, and makes the back edge from here.
LoopId loop_open(Lowerer *l, uint32_t trips, uint32_t bound);
void loop_carry_slots(Lowerer *l, uint32_t slot, uint32_t count);
void loop_carry_cell(Lowerer *l, CellId cell);
void loop_close(Lowerer *l, LoopId loop);

// cells.c
// The first cell of an object, or 0 if it has to stay in memory.
CellId cells_of(Lowerer *l, ObjectId object);
Value cell_read(Lowerer *l, CellId cell);
void cell_write(Lowerer *l, CellId cell, Value value);
// Notes that the variable has just been given a value that outlives all reads of it.
void cells_follow(Lowerer *l, const Place *variable, Number value);
// Notes that the call just before may have written it.
void cell_clobber(Lowerer *l, CellId cell);
// Brings memory up to date.
void cell_sync(Lowerer *l, CellId cell);
// The global that a cell is part of, or 0.
SymbolId cell_global(const Lowerer *l, CellId cell);
void cells_sync_globals(Lowerer *l);

// places.c
// The node's variable, if it is one that is no reference, and not shared or hardware; else 0.
SymbolId private_variable(const Lowerer *l, NodeId id);
Place place_of_symbol(Lowerer *l, SymbolId symbol);
Place place_of_object(Lowerer *l, ObjectId object);
// Evaluates the indexes.
Place lower_place(Lowerer *l, NodeId node);
Place place_field(Place record, uint32_t offset);
// `position` counts from 0.
Place place_element(Lowerer *l, Place array, const Type *type, Number position);
// With its bias, in as many bytes as its span needs.
Number place_index(Lowerer *l, const Place *place);
Number place_address(Lowerer *l, const Place *place);
Number place_length(Lowerer *l, const Place *place);

// access.c
// Makes `access` go to `address` plus the byte `index`.
void access_through(Function *f, Inst *access, Number address, Value index);
Number place_load(Lowerer *l, const Place *place, uint32_t size);
void place_store(Lowerer *l, const Place *place, Number value);
void place_copy(Lowerer *l, const Place *to, const Place *from, const Type *type);
// Gives each element of an array of scalars the value. False if that would need a pointer.
bool place_fill(Lowerer *l, const Place *to, const Type *array, Number value);

// values.c
Number lower_value(Lowerer *l, NodeId node);
void lower_condition(Lowerer *l, NodeId node, Label *yes, Label *no);
// Leaves the paths pending.
void lower_boolean_into(Lowerer *l, NodeId node, uint32_t slot);
void branch_on_comparison(Lowerer *l, Operator op, Number a, Number b, bool is_signed, Label *yes,
                          Label *no);

// arithmetic.c
Number lower_operator(Lowerer *l, Operator op, Number a, Number b, bool is_signed);
// `a`, but if bit 7 of `sign` is set, `left` less `right`.
Number subtract_if_negative(Lowerer *l, Number a, Value sign, Number left, Number right);
// If `sum` is the place's word plus a signed byte, may add that in one way for each sign, where the
// high byte is mostly left alone. False if it has stored nothing.
bool store_by_sign(Lowerer *l, const Place *place, Number sum);
// How far apart two bytes are.
Value lower_distance(Lowerer *l, Value a, Value b);

// products.c
Number lower_product(Lowerer *l, Number a, Number b);
// An entry of a table that the unit has made.
Value lower_table_entry(Lowerer *l, ObjectId table, Value index);
// Reads `size` bytes of one of at most 256 entries, from tables in ROM.
Number lower_look_up(Lowerer *l, const uint16_t *entries, uint32_t count, Value index,
                     uint32_t size);
// `a`, which is at most `most`, times a constant: by a table where that pays.
Number lower_scaled(Lowerer *l, Number a, uint32_t factor, uint32_t most);

// calls.c
Number lower_call(Lowerer *l, NodeId node);
void lower_call_as_condition(Lowerer *l, NodeId node, Label *yes, Label *no);
Number call_helper(Lowerer *l, Helper helper, Number a, Number b);
void lower_asm(Lowerer *l, const Node *block);

// changes.c
Changes changes_start(Lowerer *l);
void changes_add(Lowerer *l, Changes *changes, NodeId list);
bool changes_mention(const Lowerer *l, const Changes *changes, SymbolId symbol);
bool changes_touch(Lowerer *l, const Changes *changes, const Place *variable);
// Call in a new header.
void changes_carry(Lowerer *l, const Changes *changes);

// rounds.c: the rounds of a `for` loop.
typedef struct {
    bool are_independent; // they give the same result in any order. If so:
    bool needs_pointer;
    bool computes_with_counter; // it is more than an index, whose address could take a constant
    uint32_t size;
} Rounds;

// `changes` are those of its body.
Rounds rounds_examine(Lowerer *l, const Node *loop, const Changes *changes);

// stepped.c: a variable and its range at the top of each round of a `while` or `repeat` loop.
typedef struct {
    SymbolId variable; // 0 if there is none
    uint32_t size;
    int32_t low, high;
} Narrowed;

// Call before the loop is opened, and the second in its header.
Narrowed stepped_examine(Lowerer *l, const Node *loop, const Changes *changes);
void stepped_narrow(Lowerer *l, Narrowed narrowed);

// statements.c, counted.c, fills.c
void lower_origin(Lowerer *l, const Node *node);
void lower_statements(Lowerer *l, NodeId first);
// A round of a loop; `continue` leads to its end.
void lower_round(Lowerer *l, NodeId body, Label *breaks);
void lower_for(Lowerer *l, NodeId node);
// False if the `for` loop does not just fill a grid.
bool lower_as_fill(Lowerer *l, const Node *loop);
// Into how many equal parts to cut `trips` rounds that can run in any order, so that each round of
// the loop does one of every part. A round takes `size` bytes.
uint32_t choose_parts(const Lowerer *l, uint32_t trips, uint32_t size);
