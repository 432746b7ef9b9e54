// watch.c: polls, because inotify misses changes made across a network or a container's border.
#include "clients/cli/watch.h"

#include <time.h>

enum { POLL_MS = 80, SETTLE_MS = 30 };

static bool is_same(const struct stat *a, const struct stat *b) {
    return a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

static bool changes_within(Sandbox *sandbox, long milliseconds) {
    nanosleep(&(struct timespec){.tv_nsec = milliseconds * 1000000}, NULL);
    bool changed = false;
    for (uint32_t i = 0; i < sandbox->stamps.count; i++) {
        Stamp *stamp = &sandbox->stamps.items[i], now = stamp_of(stamp->path);
        changed |= !is_same(&stamp->status, &now.status);
        *stamp = now;
    }
    return changed;
}

void watch_wait(Sandbox *sandbox) {
    while (!changes_within(sandbox, POLL_MS))
        continue;
    // An editor saves in several steps. But a folder that is never still must not stop builds.
    for (int round = 0; round < 10 && changes_within(sandbox, SETTLE_MS); round++)
        continue;
}
