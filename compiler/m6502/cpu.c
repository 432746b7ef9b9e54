// cpu.c: the 6502, as the stages before selection see it.
#include "compiler/m6502/cpu.h"

#include "compiler/m6502/idioms/idioms.h"

static void test_carries(Function *f) {
    m6502_test_shifted_bits(f);
    m6502_share_differences(f);
}

static const Idioms IDIOMS = {m6502_reach, m6502_shift, test_carries};

const Processor m6502_cpu = {
    .idioms = &IDIOMS,
    .index_reach = 256,
    .index_registers = 2,
    .longest_step = 2,
    .kept_pointers = 4, // each takes two bytes of zero page
    .prefers_columns = true,
    .cycles = {.per_code_byte = 1.25F,
               .move = 2,
               .load = 3,
               .add = 5,
               .shift = 2,
               .look_up = 4,
               .multiply = 135,
               .multiply_by_squares = 50,
               .divide = 130,
               .call = 14,
               .argument = 4,
               .round = 5,
               .rising_round = 7,
               .long_round = 10,
               .page_saving = 8},
    .sizes = {.nodes = {[NODE_VARIABLE] = 2,
                        [NODE_CONSTANT] = 1,
                        [NODE_UNARY] = 4,
                        [NODE_BINARY] = 1,
                        [NODE_COMPARE] = 3,
                        [NODE_CALL] = 3,
                        [NODE_UPDATE] = 1,
                        [NODE_WHILE] = 3,
                        [NODE_FOR] = 3,
                        [NODE_LABEL] = 2,
                        [NODE_ARM] = 3,
                        [NODE_BREAK] = 1,
                        [NODE_EXIT] = 1,
                        [NODE_LENGTH] = 1,
                        [NODE_ASM] = 16},
              .constant_product = 6,
              .product = 16,
              .multiply_by_squares = 24,
              .call = 3,
              .argument = 3,
              .loop = 7,
              .page_loop = 10,
              .copy = 6},
};
