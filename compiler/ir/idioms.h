// idioms.h: what a processor does in its own way while IR is built. Each has a plain form, which is
// right for any processor and is taken where its member is NULL or declines.
#pragma once
#include "compiler/ir/lower/lower.h"

struct Idioms {
    // Completes an access to a place that has a pointer, or an index of two bytes. The plain form
    // works out the whole address.
    void (*reach)(Lowerer *l, Inst *access, Place place);
    // Shifts a word, or a signed byte, by 1 to 7 bits; `op` is OP_SHL or OP_SHR. It declines with
    // no value. The plain form shifts each byte by the whole count.
    Number (*shift)(Function *f, Op op, Number a, uint32_t count, bool is_signed);
    // A pass that lets branches test the carries which arithmetic leaves anyway.
    void (*test_carries)(Function *f);
};
