// report.h: a replay's trace and result, as text and as JSON.
#pragma once
#include "clients/replay/checks/replay.h"

#include <jansson.h>

// Prints each frame's cycles and queue events. The replay needs `keeps_events`.
typedef struct {
    Replay *replay;
    bool as_json;              // the items of a list, with commas between
    VECTOR(FrameCost) waiting; // frames whose events may not all be known yet
    uint32_t next_frame;
} Trace;

// Call it after frame 0 and each further frame, and `trace_flush` after `replay_finish`.
void trace_end_frame(Trace *trace);
void trace_flush(Trace *trace);

// Prints text that may hold a user's words on standard output.
void report_print(Arena *arena, const char *text);
// Prints an object's members and the closing brace, and frees it. The caller prints the opening
// one, and so may print members of its own first.
void report_end_json(json_t *object);
// The failures, and a summary.
const char *report_text(const Replay *replay);
json_t *report_json(const Replay *replay);
json_t *report_failure_json(const Replay *replay, const Failure *failure);
// "1 frame", "2 frames"
const char *report_count(Arena *arena, uint64_t count, const char *noun);
