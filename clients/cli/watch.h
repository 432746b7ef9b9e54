// watch.h: waits for a change to what a build has consulted.
#pragma once
#include "clients/cli/files.h"

typedef struct {
    int events; // of inotify; negative if there is none
} Watcher;

// It lasts as long as the process.
Watcher watch_start(void);

// Returns once a stamped path has changed, and all have then kept still for a moment.
void watch_wait(Watcher watcher, Sandbox *sandbox);
