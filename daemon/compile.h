// compile.h: runs the compiler with the stack and the memory that it needs.
#pragma once
#include "daemon/internal.h"

#define DEFAULT_BUILD_MEMORY ((size_t)512 << 20)

// Calls `function` with a stack that is large enough for the compiler. False if there is none.
bool run_on_large_stack(void (*function)(void *context), void *context);

// The caller provides the stack.
CompileResult compile_within(Arena *arena, const CompileRequest *request, size_t memory);
bool fail_out_of_memory(Arena *arena, size_t memory, ServiceError *error);
