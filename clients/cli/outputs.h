// outputs.h: the ROM and the files beside it.
#pragma once
#include "clients/cli/gather.h"

// Writes all or none, and never over an input. Prints why it fails.
Status outputs_write(Project *project, const Gathered *gathered, const CompileResult *compiled);
