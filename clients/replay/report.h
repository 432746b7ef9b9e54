// report.h: a replay's result, as text and as JSON.
#pragma once
#include "clients/replay/checks/replay.h"

#include <jansson.h>

// Prints text that may hold a user's words on standard output.
void report_print(Arena *arena, const char *text);
// Prints an object's members without its braces, and frees it. So a caller can print members of its
// own beside them.
void report_print_members(json_t *object);
// The same, and then the closing brace.
void report_end_json(json_t *object);
// Adds the routine, file and line of the instruction at `pc`.
void report_add_place(json_t *object, const DebugInfo *debug, uint16_t pc);
// The failures, and a summary.
const char *report_text(const Replay *replay);
json_t *report_json(const Replay *replay);
json_t *report_failure_json(const Replay *replay, const Failure *failure);
// "1 frame", "2 frames"
const char *report_count(Arena *arena, uint64_t count, const char *noun);
