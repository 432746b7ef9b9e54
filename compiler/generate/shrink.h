// shrink.h: fits a program that is a little too large by giving up the speed that matters least.
#pragma once
#include "compiler/ir/unit.h"

// Makes some of the user's routines again, for size, in the hope of saving `excess` bytes. False if
// that is too much to hope for, or has been tried often enough.
bool shrink_program(Unit *unit, uint32_t excess);
