// ir.h: one routine in SSA form, over bytes and carries.
//
// A scalar global is a *cell*: its successive states are SSA values pinned to its memory, so it
// is written only when an OP_SYNC needs it or its register is wanted for something else.
// Blocks stand in an order in which only a loop's one back edge goes backwards.
#pragma once
#include "compiler/ir/image.h"
#include "compiler/processor.h"

typedef uint32_t Value, BlockId, LoopId, CellId; // 0 is none

// clang-format off
#define OPS(X) \
    X(NONE) X(ALIAS)   /* removed; replaced by in[0] */ \
    X(CONST) X(ADDRESS_LOW) X(ADDRESS_HIGH) /* in no block: `number`, plus `object`'s address */ \
    X(PHI)             /* its arguments start at `number` in `Function.arguments` */ \
    X(PARAMETER)       /* byte `number` of the routine's arguments */ \
    X(RESULT)          /* byte `number` of the call just before */ \
    X(FETCH)           /* what its cell's memory holds */ \
    X(COPY) X(POINTER_LOW) X(POINTER_HIGH) /* a chain; they lie side by side in memory */ \
    X(ADD) X(SUB)      /* with `carry`, if any */ \
    X(AND) X(OR) X(XOR) \
    X(SHL) X(SHR)      /* by `number` */ \
    X(ROL) X(ROR)      /* by one, shifting in `carry` */ \
    X(SIGN)            /* 255 if bit 7 is set, else 0 */ \
    X(REDUCE)          /* less `number` if it is at least that, which is its carry */ \
    X(LOAD) X(STORE)   /* at `object` or the pointer, plus `number`, plus the index */ \
    X(SYNC)            /* in[0] must now be in its cell */ \
    X(CLOBBER)         /* the call before may have written `cell` */ \
    X(CALL)            /* of `object`, with the register arguments; `number`: what it changes */ \
    X(ASM)             /* `number` indexes `Function.assemblies` */ \
    X(RETURN) \
    /* Tests end a block, and choose its first successor if they hold. */ \
    X(EQUAL) X(AT_LEAST) X(AT_LEAST_SIGNED) X(CARRY_SET)

typedef enum {
#define X(name) OP_##name,
    OPS(X)
#undef X
} Op;
// clang-format on

enum { IN_INDEX = 1, IN_POINTER_LOW, IN_POINTER_HIGH, IN_COUNT }; // a store's value is in[0]

_Static_assert((int)IN_COUNT == (int)IN_MEMORY, "a call has an operand for each register");

typedef enum {
    INST_SHARED = 1 << 0,    // an access that keeps its order and is never merged or dropped
    INST_HARDWARE = 1 << 1,  // one that must also be a single bus access
    INST_ADDRESSED = 1 << 2, // an access to what a pointer may reach
    INST_READ_ONLY = 1 << 3, // a load from ROM; a call that writes none of the program's data
    INST_NAMED = 1 << 4,     // a variable holds it, so its operands are best let go
    INST_LIVE = 1 << 5,
    INST_GIVES_CARRY = 1 << 6,
    INST_FOLDED = 1 << 7,    // a load that its one user performs
    INST_FUSED = 1 << 8,     // changes a loaded byte, which the next instruction stores back
    INST_IS_SUM = 1 << 9,    // an OP_OR of values that have no bit in common
    INST_MULTIPLE = 1 << 10, // a load from a table of the multiples of `factor`
    INST_FOLLOWS = 1 << 11,  // a copy of a counter into its variable, which readers pass over
} InstFlag;

typedef enum { CARRY_UNKNOWN, CARRY_CLEAR, CARRY_SET } Carry;

typedef struct {
    uint8_t min, max;
    uint8_t zeros, ones; // bits that are known
} Facts;

typedef struct {
    uint8_t op;
    uint8_t carry_out; // Carry
    uint16_t flags;
    Facts facts;
    Value in[IN_COUNT];
    Value carry; // what gives it its carry; nothing between the two changes that
    Value root;  // the earliest value known to equal it
    CellId cell; // where it is pinned
    ObjectId object;
    int32_t number;
    union {
        struct {
            uint16_t first, last; // the bytes of `object` that an access to RAM can touch
        };
        uint32_t factor;
    };
    BlockId block;
    Value previous, next;
    uint32_t origin;
} Inst;

typedef struct {
    BlockId from;
    uint32_t side; // which of its successors
} Edge;

typedef struct {
    Value first, last;
    BlockId next[2];
    uint32_t entry[2];               // its place among each successor's edges
    uint32_t first_edge, edge_count; // in `Function.edges`
    BlockId dominator;
    uint32_t depth;   // in the tree of dominators
    LoopId loop;      // the innermost that it can go round
    float frequency;  // estimated runs for each call
    float leaving[2]; // the same, by successor
} Block;

// How much searching a loop's code is worth.
typedef enum { EFFORT_LITTLE, EFFORT_SOME, EFFORT_FULL } Effort;

// Its header's first edge enters it from a block with no other successor; a second is the back
// edge. All of its blocks lie from the header to the latch.
typedef struct {
    BlockId header, latch;
    LoopId parent;
    uint32_t rank, inner_count; // the loops inside it have the ranks that follow its own
    uint32_t height;            // of the deepest nest inside it
    uint32_t trips;             // estimated
    uint32_t bound;             // on the header's runs; 0 if unknown
    Effort effort;
    bool is_counted; // its latch steps a counter that meets its limit exactly, within its phi's
                     // facts
} Loop;

typedef struct {
    ObjectId object;
    uint32_t offset;
} Cell;

typedef struct {
    const Assembly *assembly;
    const ObjectId *objects; // what it names
    unsigned callees_change; // registers
} AssemblyUse;

typedef struct Builder Builder;

// In `insts`, `blocks`, `loops` and `cells`, item 0 is unused. A phi's argument 0 means that the
// value is undefined or, if the phi is pinned, already in its cell.
typedef struct {
    Arena *arena;
    const Processor *cpu;
    bool is_timed; // it runs in the interrupt, where the longest path counts and not the usual one
    VECTOR(Inst) insts;
    VECTOR(Block) blocks;
    VECTOR(Edge) edges;
    VECTOR(Value) arguments;
    VECTOR(Loop) loops;
    VECTOR(Cell) cells;
    VECTOR(AssemblyUse) assemblies;
    VECTOR(Origin) origins;
    VECTOR(ArgumentByte) parameters;
    Builder *builder;
} Function;

#define FOR_EACH_INSTRUCTION(id, f, block)                                                         \
    for (Value id = (f)->blocks.items[block].first; (id); (id) = (f)->insts.items[id].next)

static inline Inst *ir_inst(const Function *f, Value value) {
    return &f->insts.items[value];
}

static inline Block *ir_block(const Function *f, BlockId block) {
    return &f->blocks.items[block];
}

static inline Edge ir_edge(const Function *f, BlockId block, uint32_t entry) {
    return f->edges.items[ir_block(f, block)->first_edge + entry];
}

static inline Value *ir_argument(const Function *f, Value phi, uint32_t entry) {
    return &f->arguments.items[(uint32_t)ir_inst(f, phi)->number + entry];
}

static inline Value ir_root(const Function *f, Value value) {
    return ir_inst(f, value)->root;
}

static inline bool ir_has_pointer(const Inst *access) {
    return access->in[IN_POINTER_LOW];
}

static inline bool op_is_immediate(Op op) {
    return op >= OP_CONST && op <= OP_ADDRESS_HIGH;
}

static inline bool op_is_arithmetic(Op op) {
    return op >= OP_ADD && op <= OP_REDUCE;
}

static inline bool op_is_logic(Op op) {
    return op >= OP_AND && op <= OP_XOR;
}

static inline bool op_has_value(Op op) {
    return op <= OP_LOAD;
}

static inline bool op_keeps_carry(Op op) {
    return op_is_logic(op) || op == OP_SIGN ||
           (!op_is_arithmetic(op) && op <= OP_CLOBBER && op != OP_POINTER_LOW);
}

// The constant that `value` is, or -1.
static inline int ir_constant(const Function *f, Value value) {
    const Inst *root = ir_inst(f, ir_root(f, value));
    return root->op == OP_CONST ? root->number : -1;
}

// A new instruction in no block. It is its own root unless it names one.
Value ir_add(Function *f, Inst inst);
// `after` 0 puts it first.
void ir_insert(Function *f, Value value, BlockId block, Value after);
void ir_unlink(Function *f, Value value);
// Takes `value` out; `ir_clean` redirects its uses.
void ir_replace(Function *f, Value value, Value by);
// Turns a test into one of the carry that `giver` leaves.
void ir_test_carry(Function *f, Value test, Value giver);
Value ir_follow_aliases(const Function *f, Value value);

static inline Value ir_resolve(const Function *f, Value value) {
    return ir_inst(f, value)->op == OP_ALIAS ? ir_follow_aliases(f, value) : value;
}

// Whether they compute the same from the same operands, carries aside.
bool ir_alike(const Function *f, const Inst *a, const Inst *b);
// Takes a constant term out of `*value`, and returns it.
unsigned ir_take_term(const Function *f, Value *value);
// Whether two accesses can touch the same byte, and whether they must.
bool ir_may_overlap(const Function *f, const Inst *a, const Inst *b);
bool ir_same_address(const Function *f, const Inst *a, const Inst *b);

// Whether `inner` is `outer`, or lies in it.
static inline bool ir_loop_nests(const Function *f, LoopId outer, LoopId inner) {
    const Loop *loops = f->loops.items;
    return loops[inner].rank - loops[outer].rank <= loops[outer].inner_count;
}

static inline bool ir_loop_holds(const Function *f, LoopId loop, BlockId block) {
    return ir_loop_nests(f, loop, ir_block(f, block)->loop);
}

// Passes. `ir_clean` drops redundant phis and dead code.
void ir_clean(Function *f);
void ir_find_loops(Function *f);
void ir_hoist(Function *f);
// Returns whether there is something to clean.
bool ir_step_indexes(Function *f);
void ir_sink(Function *f);

// With `objects`, the function's numbers for objects index that.
void ir_print(const Function *f, const Image *image, const ObjectId *objects, Text *out);
// Asserts the rules above.
void ir_verify(const Function *f);
