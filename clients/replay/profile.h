// profile.h: where a replay's cycles go, by routine, source line and frame. Waiting is left out.
#pragma once
#include "clients/replay/checks/replay.h"

#include <jansson.h>

typedef struct Profile Profile;

// Counts all that `replay` runs from now on.
Profile *profile_start(Replay *replay);
void profile_end_frame(Profile *profile);

// These need at least one frame.
const char *profile_text(const Profile *profile);
json_t *profile_json(const Profile *profile);
const char *profile_chart(const Profile *profile);
