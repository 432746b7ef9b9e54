// idioms.h: the 6502's ways of writing IR. compiler/ir/idioms.h has their contracts.
#pragma once
#include "compiler/ir/idioms.h"

void m6502_reach(Lowerer *l, Inst *access, Place place);
Number m6502_shift(Function *f, Op op, Number a, uint32_t count, bool is_signed);
void m6502_test_shifted_bits(Function *f);
void m6502_share_differences(Function *f);
