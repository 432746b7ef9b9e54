// compiler.c: the stages, in order.
#include "compiler/compiler.h"

CompileResult compiler_build(Arena *arena, const CompileRequest *request) {
    (void)arena;
    (void)request;
    return (CompileResult){0};
}
