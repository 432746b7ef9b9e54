// report.h: diagnostics as people read them: place, message, source line, caret and hint.
#pragma once
#include "compiler/compiler.h"

// `path` is what to call the file, and `source` its text, which is empty if it is not at hand.
void report_diagnostic(Text *output, const Diagnostic *diagnostic, const char *path, Bytes source,
                       bool coloured);
