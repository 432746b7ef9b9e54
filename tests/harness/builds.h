// builds.h: what the suites that compile and run programs in process have in common.
#pragma once
#include "clients/replay/emulator/emulator.h"
#include "compiler/compiler.h"

// The whole file, followed by a zero byte. `data` is NULL if it cannot be read.
Bytes harness_read_file(Arena *arena, const char *path);

// Cuts `source` into files at each line that starts with `unit` or `program`. The program is
// main.nsp, and a unit is named after itself.
InputFile *harness_split(Arena *arena, const char *source, size_t *count);
// Builds the files of `harness_split`.
CompileResult harness_build(Arena *arena, const char *source, CompileOptions options);
CompileResult harness_build_for(const struct Console *console, Arena *arena, const char *source,
                                CompileOptions options);

// NULL if there is none. A symbol may stand in the result after its unit's name.
const ResultSymbol *harness_symbol(const CompileResult *result, const char *name);
const Diagnostic *harness_first_error(const CompileResult *result);
uint32_t harness_used(const CompileResult *result, const char *resource);

// The result must be ok. Close the emulator when done.
Emulator *harness_power_on(const CompileResult *result);
// A scalar of one or two bytes, unsigned. The symbol must exist.
unsigned harness_scalar(const Emulator *emulator, const CompileResult *result, const char *name);
