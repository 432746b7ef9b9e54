// log.h: lines on standard error, each with its time.
#pragma once
#include "compiler/base/text.h"

#include <stdbool.h>

// From any thread, and written at once. Control characters become `?`.
void log_event(const char *format, ...) PRINTF_LIKE(1, 2);
// Held until `log_flush`, so that a burst of requests costs one write.
void log_request(const char *format, ...) PRINTF_LIKE(1, 2);
// Waits at most so long for each write. Returns false if lines are left.
bool log_flush(int milliseconds);
// For a program that is about to stop, or has not started: "nescd: ...". Returns false.
bool log_refusal(const char *format, ...) PRINTF_LIKE(1, 2);
