// nes.h: the Nintendo Entertainment System, NTSC.
#pragma once
#include "compiler/console.h"

extern const Console nes_console;
