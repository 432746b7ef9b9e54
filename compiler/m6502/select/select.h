// select.h: chooses instructions and registers together.
//
// A rule turns one IR instruction into 6502 code, given what the registers hold. It is written
// straight through and calls `choose` where there are several ways; the search runs it once for
// each, and keeps the best few states. A look ahead, the *wishes*, says what a state is worth.
#pragma once
#include "compiler/m6502/machine.h"

#include <stdlib.h>

enum { ANY_INDEX = 1 << REGISTER_X | 1 << REGISTER_Y, NO_REGISTER = REGISTER_COUNT };

// Every live value is in its home, or dirty in a register, or both.
typedef struct {
    Value holds[REGISTER_COUNT];
    Value flags;    // the root that N and Z describe, or the test whose comparison set them and C
    uint8_t dirty;  // a mask of registers
    uint8_t carry;  // Carry
    uint8_t branch; // after a test: what to branch by if it holds
    uint8_t is_stored : 1;              // the last value went straight to the next store's address
    uint8_t carry_is_zero : 1;          // a word's low byte was incremented: it carries if Z is set
    uint8_t leftovers : REGISTER_COUNT; // at a join: registers that no edge has to fill
    int32_t cost;
    uint32_t last; // in `Selector.steps`
} State;

// As in an Instruction. The mnemonic is filled in when it is emitted.
typedef struct {
    uint8_t mode, base, mnemonic;
    uint32_t target;
    int32_t offset;
} Operand;

// An instruction, and the one before it.
typedef struct {
    Operand made;
    uint32_t origin, previous;
} Step;

// What having a root in each register would save later.
typedef struct {
    Value root;
    uint8_t gain[REGISTER_COUNT];
    bool outlives; // it is needed beyond the uses that the gains are for
} Wish;

enum { WISH_COUNT = 4, MOST_CHOICES = 12 };

typedef struct {
    Wish items[WISH_COUNT];
} Wishes;

// Costs, in the units of `State.cost` when optimizing for speed.
enum { LOAD_COST = 25, TRANSFER_COST = 16, JUMP_COST = 27 };

typedef struct {
    State entry;
    unsigned changes; // registers
} LoopChoice;

typedef struct {
    Machine *m;
    const Function *f;
    const Value *roots; // by value: a compact copy, as the search asks for little else
    VECTOR(Step) steps;
    int cycle_cost, byte_cost;
    Wishes *wishes;         // by position: those just after it
    State *entries, *exits; // by block
    LoopChoice *loops;
    unsigned changes; // the registers that chosen code has changed

    // The rule that is running.
    State state;
    Value value;
    uint32_t position, origin;
    unsigned locked; // registers that hold its operands
    uint8_t choices[MOST_CHOICES], options[MOST_CHOICES];
    uint32_t choice_count;
} Selector;

// registers.c
// A number below `options`; each is tried in turn.
unsigned choose(Selector *s, unsigned options);
Register choose_register(Selector *s, unsigned mask);
// The same, but of two idle index registers only the one that suits `value` is tried.
Register choose_register_for(Selector *s, unsigned mask, Value value);
void emit(Selector *s, Mnemonic mnemonic, Operand operand);
// The latest instruction of the block, if it always runs; else a label.
Operand last_instruction(const Selector *s);
// Removes that instruction, and leaves the rest of the state as it is.
void take_back(Selector *s);
void emit_implied(Selector *s, Mnemonic mnemonic);
void emit_skip(Selector *s, Mnemonic branch);
void emit_transfer(Selector *s, Register from, Register to);
void emit_load(Selector *s, Register reg, Value value, Operand operand);
void emit_store(Selector *s, Register reg, Operand operand);
void set_carry(Selector *s, Carry carry);
Operand immediate(int number);
Operand immediate_of(const Selector *s, Value value);
Operand home_operand(HomeId home);

void flush(Selector *s, Value value);
// Saves what `reg` holds, if it is needed once this instruction is done.
void vacate(Selector *s, Register reg);
// Brings `value` into `reg`, and locks that.
void fetch(Selector *s, Value value, Register reg);
// Loads the index of an access into one of the registers in `mask`.
Operand address_of(Selector *s, const Inst *access, unsigned mask);
// `value` as an instruction's operand: an immediate, its home, or a folded load's address.
Operand as_operand(Selector *s, Value value, unsigned index_mask);
// Brings `first` into `reg`, and returns `second` as an operand. The second's index is loaded
// before the first, unless that could take a register that the first needs.
Operand fetch_pair(Selector *s, Value first, Value second, Register reg, bool first_goes_first);
// Notes that `reg` has been given the running instruction's value.
void define(Selector *s, Register reg);
void forget(Selector *s, unsigned mask);

static inline bool is_immediate(const Selector *s, Value value) {
    return op_is_immediate(ir_inst(s->f, ir_root(s->f, value))->op);
}

static inline bool holds(const Selector *s, Register reg, Value value) {
    return s->roots[s->state.holds[reg]] == s->roots[value];
}

// The registers that hold the same as `value`.
static inline unsigned holders(const Selector *s, Value value) {
    const Value *held = s->state.holds, root = s->roots[value];
    return (s->roots[held[0]] == root) | (s->roots[held[1]] == root) << 1 |
           (s->roots[held[2]] == root) << 2;
}

// The registers that hold it while its home does not.
static inline unsigned dirty_holders(const State *state, Value value) {
    return state->dirty & ((state->holds[0] == value) | (state->holds[1] == value) << 1 |
                           (state->holds[2] == value) << 2);
}

// Whether it is a step that is best taken in an index register: a short one, or one of an index.
static inline bool is_index_step(const Machine *m, Value value) {
    int step = machine_step(m->f, ir_inst(m->f, value));
    return step && (abs(step) <= 2 || m->values[value].suits_index);
}

// Whether N or Z alone decides a test.
static inline bool is_flag_test(const Function *f, const Inst *inst) {
    return (inst->op == OP_EQUAL || (inst->op == OP_AT_LEAST && !inst->carry)) &&
           ir_constant(f, inst->in[1]) == (inst->op == OP_EQUAL ? 0 : 128);
}

static inline HomeId home_of(const Selector *s, Value value) {
    return s->m->values[value].home;
}

// rules.c, tests.c
void apply_rule(Selector *s, const Inst *inst);
void select_sum(Selector *s, const Inst *inst);
void select_test(Selector *s, const Inst *inst);
// The registers that are worth trying for `value`, besides A.
unsigned useful_registers(const Selector *s, Value value);
// The state in which a block's successor is reached.
State state_on_edge(const Selector *s, Edge edge);

// shuffle.c
typedef struct {
    HomeId home;
    Value value;
} Move;

// Makes all the moves and fills the registers at once. A register that is not wanted changes
// only if a move's value is in none.
void shuffle(Selector *s, const Move *moves, uint32_t count, const Value *wanted);

// wishes.c
void find_wishes(Selector *s, BlockId first, BlockId last);
int wish_for(const Selector *s, uint32_t position, Value value, Register reg);
// What the registers' contents will save or cost from `position` on.
int state_worth(const Selector *s, const State *state, uint32_t position);

// joins.c
// What a value at the start of `block` is on its edge number `entry`.
Value value_on_edge(const Selector *s, BlockId block, uint32_t entry, Value value);
// The reverse: what the register's content is called in `block`, or 0 if it is not needed there.
Value value_after_edge(const Selector *s, BlockId block, uint32_t entry, Value held);
State choose_join(Selector *s, BlockId block);
// Emits, from a new list of steps, what leads to the successor's entry state.
void cross_edge(Selector *s, Edge edge);

// search.c: selects the blocks from `first` to `last`, given the first one's entry, and returns
// their cost, weighted by frequency. With `to_beat` it is only a trial of a loop, which stops once
// it costs that much.
float select_blocks(Selector *s, BlockId first, BlockId last, float to_beat);
// residents.c
void choose_residents(Selector *s, LoopId loop);
