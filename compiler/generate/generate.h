// generate.h: takes each routine that is asked for through the IR and the selector, callees first.
#pragma once
#include "compiler/ir/unit.h"

// Fills `unit->image` with all that the program's roots reach.
void generate_program(Unit *unit, const Plan *plan);
