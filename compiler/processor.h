// processor.h: the part of a console's description that planning and optimizing read. Its figures
// are estimates that guide choices: no program's meaning depends on them.
#pragma once
#include "compiler/check/program.h"

// Cycles of the operations on a byte.
typedef struct {
    float per_code_byte;                   // on average, where nothing better is known
    uint8_t move;                          // from one register to another, or a step by one
    uint8_t load;                          // of a local; also a store, or a logic operation with it
    uint8_t add;                           // of a local, without a carry
    uint8_t shift;                         // by one bit
    uint8_t look_up;                       // in a table
    uint8_t multiply, multiply_by_squares; // by the runtime, and by a table
    uint8_t divide;                        // by the runtime
    uint8_t call, argument;
    // To go round a loop that counts down, one that counts up to a limit, and one that counts a
    // word.
    uint8_t round, rising_round, long_round;
    uint8_t page_saving; // in each round, if a word's high byte is counted by an outer loop
} Cycles;

// Bytes of code.
typedef struct {
    uint8_t nodes[NODE_ASM + 1]; // without their children; for a scalar, for each of its bytes
    uint8_t constant_product, product; // likewise; also quotients
    uint8_t multiply_by_squares;
    uint8_t call, argument;
    uint8_t loop, page_loop;
    uint8_t copy; // of a byte from one array to another
} Sizes;

typedef struct Idioms Idioms; // see ir/idioms.h

typedef struct {
    const Idioms *idioms;
    uint32_t index_reach; // the bytes of a variable that an index reaches without a pointer
    uint8_t index_registers;
    uint8_t longest_step;  // that a register takes for less than keeping a sum would cost
    uint8_t kept_pointers; // that one loop may set up beforehand
    bool prefers_columns;  // as it cannot scale an index; see plan/layout.h
    Cycles cycles;
    Sizes sizes;
} Processor;
