// diagnostics.h: users' mistakes, collected in any order while a build runs.
#pragma once
#include "compiler/base/build.h"

typedef enum {
    DIAG_NONE,
#define CODE(name, code, title, explanation) name,
#include "compiler/diagnostics/codes.def"
#undef CODE
} DiagCode;

// A message starts in lower case, has no full stop, and may hold any bytes. With no file in
// `span`, the diagnostic stands at the start of the request's entry. After very many diagnostics
// these only count, and return NULL.
Diag *diag_error(Build *build, DiagCode code, Span span, const char *format, ...) PRINTF_LIKE(4, 5);
Diag *diag_warning(Build *build, DiagCode code, Span span, const char *format, ...)
    PRINTF_LIKE(4, 5);
Diag *diag_verror(Build *build, DiagCode code, Span span, const char *format, va_list arguments)
    PRINTF_LIKE(4, 0);

// Says what to write instead. `diag` may be NULL.
void diag_hint(Build *build, Diag *diag, const char *format, ...) PRINTF_LIKE(3, 4);

// Whether the build has failed so far: it has an error, or a warning that the request denies.
bool diagnostics_failed(const Build *build);

// Fills `build->result->diagnostics`, and counts denied warnings into `build->error_count`.
void diagnostics_finish(Build *build);
