// watch.c: polls, because inotify misses changes made across a network or a container's border.
// Where inotify does work, it cuts the wait short as soon as a file is saved.
#include "clients/cli/watch.h"

#include <limits.h>
#include <poll.h>
#include <sys/inotify.h>
#include <unistd.h>

// An editor saves in several steps, which are all but over once it has closed or renamed a file.
enum { POLL_MS = 80, SETTLE_MS = 30, SETTLE_AFTER_SAVE_MS = 4, MOST_SETTLING_MS = 300 };

static bool is_same(const struct stat *a, const struct stat *b) {
    return a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

static bool has_changed(Sandbox *sandbox) {
    bool changed = false;
    for (uint32_t i = 0; i < sandbox->stamps.count; i++) {
        Stamp *stamp = &sandbox->stamps.items[i], now = stamp_of(stamp->path);
        changed |= !is_same(&stamp->status, &now.status);
        *stamp = now;
    }
    return changed;
}

Watcher watch_start(void) {
    return (Watcher){inotify_init1(IN_NONBLOCK | IN_CLOEXEC)};
}

static void subscribe(Watcher watcher, Sandbox *sandbox) {
    const char *last = "";
    for (uint32_t i = 0; i < sandbox->stamps.count; i++) {
        const Stamp *stamp = &sandbox->stamps.items[i];
        const char *folder =
            S_ISDIR(stamp->status.st_mode) ? stamp->path : path_folder(sandbox->arena, stamp->path);
        if (strcmp(folder, last) != 0)
            inotify_add_watch(watcher.events, folder, IN_CLOSE_WRITE | IN_MOVED_TO);
        last = folder;
    }
}

// Whether any file was saved in those folders, since the last call or within that time.
static bool await_save(Watcher watcher, int milliseconds) {
    char events[16 * (sizeof(struct inotify_event) + NAME_MAX + 1)];
    if (poll(&(struct pollfd){watcher.events, .events = POLLIN}, 1, milliseconds) <= 0)
        return false;
    while (read(watcher.events, events, sizeof events) > 0)
        continue;
    return true;
}

void watch_wait(Watcher watcher, Sandbox *sandbox) {
    subscribe(watcher, sandbox);
    bool is_saved = await_save(watcher, 0);
    while (!has_changed(sandbox)) {
        if (is_saved) // so that a busy neighbour does not keep this process busy too
            poll(NULL, 0, SETTLE_AFTER_SAVE_MS);
        is_saved = await_save(watcher, POLL_MS);
    }
    // A folder that is never still must not stop builds.
    for (int waited = 0; waited < MOST_SETTLING_MS;) {
        int pause = is_saved ? SETTLE_AFTER_SAVE_MS : SETTLE_MS;
        poll(NULL, 0, pause);
        waited += pause;
        if (!has_changed(sandbox))
            return;
        is_saved = await_save(watcher, 0);
    }
}
