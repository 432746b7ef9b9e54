// trace.h: prints each frame's cycles and queue events, as the replay runs.
#pragma once
#include "clients/replay/checks/replay.h"

typedef struct {
    Replay *replay;            // with `keeps_events`
    bool as_json;              // the items of a list, with commas between
    VECTOR(FrameCost) waiting; // frames whose events may not all be known yet
    uint32_t next_frame;
} Trace;

// Call it after frame 0 and each further frame, and `trace_flush` after `replay_finish`.
void trace_end_frame(Trace *trace);
void trace_flush(Trace *trace);
