// gather.h: reads the files that a program needs, and no others.
#pragma once
#include "clients/cli/project.h"

typedef struct {
    CompileRequest request;
    VECTOR(Stamp) stamps; // of each of the request's files
    // Files that exist but may not or cannot be read. With any, the request is not to be built.
    VECTOR(Diagnostic) refusals;
} Gathered;

// A missing file is left for the compiler to report, at the place that names it. Fails, with a
// message, only if the entry cannot be read.
Status gather_program(Project *project, Gathered *gathered);
