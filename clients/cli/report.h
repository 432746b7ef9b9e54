// report.h: diagnostics as people read them: place, message, source line, caret and hint.
#pragma once
#include "compiler/base/build.h"

// Keeps the lines of the file that was quoted last. Start it zeroed but for `finder.arena`.
typedef struct {
    Build finder;
    const InputFile *file;
    FileId id;
} Quoter;

// A line's text; none if the file is binary.
Bytes report_line(Quoter *quoter, const InputFile *file, uint32_t number);

// `path` is what to call the file. `line` is the diagnostic's, or empty if that is not at hand.
void report_diagnostic(Text *output, const Diagnostic *diagnostic, const char *path, Bytes line,
                       bool coloured);
