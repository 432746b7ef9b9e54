// cpu.h: the 6502's part of a console's description.
#pragma once
#include "compiler/processor.h"

extern const Processor m6502_cpu;
