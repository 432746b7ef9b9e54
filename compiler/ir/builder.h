// builder.h: appends instructions to a Function. It folds constants, keeps the range and known
// bits of each value, narrowed by the tests on the way, and reuses what is already computed.
#pragma once
#include "compiler/ir/ir.h"

enum { REMEMBERED_ACCESSES = 16 };

// What holds for a value in the blocks that `block` dominates.
typedef struct {
    BlockId block;
    uint8_t min, max;
    bool is_presumed; // only because an index would otherwise be out of range
    uint32_t next;
} Refinement;

struct Builder {
    bool optimizes;
    BlockId block; // being appended to; with none, what is emitted is dropped
    uint32_t origin;
    Value constants[256];
    Value *table; // of instructions that can be reused, by hash
    uint32_t table_size, table_count;
    VECTOR(BlockId) dominators; // of `block`, by depth
    VECTOR(Refinement) refinements;
    VECTOR(uint32_t) refinement_of; // by value
    Value accesses[REMEMBERED_ACCESSES];
    uint32_t access_count;
};

// A test to branch on, or with `op` OP_NONE one whose outcome is false before any negation.
typedef struct {
    Op op;
    Value a, b, carry;
    bool is_negated;
} Test;

void builder_start(Function *f, Arena *arena, const Processor *cpu, bool optimizes);
// Lets a pass append to a block that ends with no test. Nothing is reused from then on.
void builder_resume(Function *f, BlockId block, uint32_t origin);
// Starts a block that the edges lead to, with room for a back edge if it heads a loop.
BlockId builder_block(Function *f, const Edge *edges, uint32_t count, bool is_header);
void builder_close_loop(Function *f, BlockId header, Edge back);
bool builder_dominates(const Function *f, BlockId block);

// Appends `inst` as it is.
Value ir_emit(Function *f, Inst inst);
// Appends pure instructions, each giving its carry to the next, or finds them already there.
// Returns the last.
Value ir_chain(Function *f, const Inst *chain, uint32_t count);
Value ir_const(Function *f, unsigned number);
Value ir_address(Function *f, Op half, ObjectId object, int32_t offset);
Value ir_load(Function *f, Inst access);
// `value`, or a new load of it if that is how it came and memory still has it.
Value ir_load_again(Function *f, Value value);
void ir_store(Function *f, Inst access, Value value);
void ir_forget_memory(Function *f);

// facts.c
static inline Facts facts_between(unsigned min, unsigned max) {
    return (Facts){.min = (uint8_t)min, .max = (uint8_t)max};
}
Facts facts_tighten(Facts facts);
Facts facts_join(Facts a, Facts b);
// What is known in the current block.
Facts ir_facts(const Function *f, Value value);
unsigned ir_presumed_max(const Function *f, Value value);
void ir_refine(Function *f, Value value, unsigned min, unsigned max, bool is_presumed);
void ir_learn_from_edge(Function *f, Edge edge);
// Fills in an arithmetic instruction's facts and carry.
void ir_deduce(const Function *f, Inst *inst);

// fold.c
// Whether `value` is `op` of something and a constant, and no variable holds it.
bool ir_has_constant(const Function *f, Value value, Op op, Value *rest, unsigned *constant);
Value ir_binary(Function *f, Op op, Value a, Value b);
Value ir_shift(Function *f, Op op, Value a, unsigned count);
Value ir_sign(Function *f, Value a);
// What `to` is always greater by, modulo 256; or -1.
int ir_offset(const Function *f, Value from, Value to);
Test ir_equal(Function *f, Value a, Value b);
Test ir_at_least(Function *f, Value a, Value b);

static inline Test test_not(Test test) {
    test.is_negated = !test.is_negated;
    return test;
}

static inline Test test_known(bool outcome) {
    return (Test){.is_negated = outcome};
}
