// lines.h: `--stdio`: a message per line, each answered before the next is read.
#pragma once
#include "daemon/server/server.h"

typedef struct Lines Lines;

// The end of the input, or of the output, sets `is_draining`.
Lines *lines_open(Server *server);
// Drops a line that has only begun.
void lines_stop_reading(Lines *lines);
void lines_close(Lines *lines); // NULL is allowed
