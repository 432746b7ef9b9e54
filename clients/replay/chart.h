// chart.h: a replay's frames as a picture.
#pragma once
#include "clients/replay/checks/replay.h"

// An SVG of each frame's cycles against the frame's length, and of its VBlank cycles against
// `promise`. The first frame has the number 1.
const char *chart_draw(Arena *arena, const FrameCost *frames, size_t count, uint32_t promise);
