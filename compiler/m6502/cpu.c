// cpu.c: the 6502, as the stages before selection see it.
#include "compiler/m6502/cpu.h"

const Processor m6502_cpu = {
    .index_registers = 2,
    .cycles = {.move = 2,
               .load = 3,
               .add = 5,
               .shift = 2,
               .look_up = 4,
               .multiply = 135,
               .multiply_by_squares = 50,
               .round = 5,
               .long_round = 10},
    .sizes = {.multiply_by_squares = 24, .copy = 6},
};
