// report.h: a replay's trace and result, as text and as JSON.
#pragma once
#include "clients/replay/checks/replay.h"

#include <jansson.h>

// Lists each frame's cycles and queue events. The replay needs `keeps_events`.
typedef struct {
    Replay *replay;
    json_t *frames;            // if set, they are appended here; else they are printed
    VECTOR(FrameCost) waiting; // frames whose events may not all be known yet
    uint32_t next_frame;
} Trace;

// Call it after frame 0 and each further frame, and `trace_flush` after `replay_finish`.
void trace_end_frame(Trace *trace);
void trace_flush(Trace *trace);

// Prints text that may hold a user's words on standard output.
void report_print(Arena *arena, const char *text);
// Prints it on a line, and frees it.
void report_print_json(json_t *value);
// The failures, and a summary.
const char *report_text(const Replay *replay);
json_t *report_json(const Replay *replay);
json_t *report_failure_json(const Replay *replay, const Failure *failure);
// "1 frame", "2 frames"
const char *report_count(Arena *arena, uint64_t count, const char *noun);
