// compile.h: runs the compiler with the stack, the memory and the cache that it needs.
#pragma once
#include "daemon/store.h"

#define DEFAULT_BUILD_MEMORY ((size_t)512 << 20)

// Calls `function` with a stack that is large enough for the compiler. False if there is none.
bool run_on_large_stack(void (*function)(void *context), void *context);

// The caller provides the stack. `near` and `far` may be NULL.
CompileResult compile_with_cache(Arena *arena, CompileRequest request, size_t memory, Cache *near,
                                 const FarCache *far);
bool fail_out_of_memory(Arena *arena, size_t memory, ServiceError *error);
