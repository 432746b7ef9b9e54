// assembler.h: `asm` blocks, in ca65's notation, to symbolic instructions.
#pragma once
#include "compiler/console.h"
#include "compiler/m6502/code.h"

// Reports at most one error a line, and then returns NULL.
const Assembly *assembler_read(Build *build, const AsmBlock *block);
size_t assembler_size(const Assembly *assembly);
