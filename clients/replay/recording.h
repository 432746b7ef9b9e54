// recording.h: an animated PNG that plays at the console's speed, and loops.
#pragma once
#include "clients/replay/picture.h"

typedef struct Recording Recording;

Recording *recording_start(Arena *arena);
void recording_add(Recording *recording, const Picture *picture);
// Needs at least one picture.
Bytes recording_finish(Recording *recording);
