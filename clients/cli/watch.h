// watch.h: waits for a change to what a build has consulted.
#pragma once
#include "clients/cli/files.h"

// Returns once a stamped path has changed, and all have then kept still for a moment.
void watch_wait(Sandbox *sandbox);
