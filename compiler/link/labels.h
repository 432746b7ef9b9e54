// labels.h: objects' names as assemblers and debuggers take them.
#pragma once
#include "compiler/link/linker.h"

// A distinct identifier for each linked object, indexed by ObjectId.
const char *const *labels_make(const Linker *l);
