// watch.c: polls, because inotify misses changes made across a network or a container's border.
// Where inotify does work, it cuts the wait short as soon as a file is saved.
#include "clients/cli/watch.h"

#include <limits.h>
#include <poll.h>
#include <stdalign.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

// An editor saves in several steps. They are over once it has closed or renamed one of our files,
// and all but over after any other.
enum {
    POLL_MS = 80,
    SETTLE_MS = 30,
    SETTLE_AFTER_SAVE_MS = 4,
    SETTLE_AFTER_OWN_SAVE_MS = 1, // for a tool that writes several
    MOST_SETTLING_MS = 300,
};

static bool is_same(const Stamp *a, const Stamp *b) {
    return a->inode == b->inode && a->size == b->size && a->changed == b->changed;
}

static bool has_changed(Sandbox *sandbox) {
    bool changed = false;
    for (uint32_t i = 0; i < sandbox->stamps.count; i++) {
        Stamp *stamp = &sandbox->stamps.items[i], now = stamp_of(stamp->path);
        changed |= !is_same(stamp, &now);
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
            S_ISDIR(stamp->mode) ? stamp->path : path_folder(sandbox->arena, stamp->path);
        if (strcmp(folder, last) != 0)
            inotify_add_watch(watcher.events, folder, IN_CLOSE_WRITE | IN_MOVED_TO);
        last = folder;
    }
}

static bool has_file_named(const Sandbox *sandbox, const char *name) {
    for (uint32_t i = 0; i < sandbox->stamps.count; i++)
        if (strcmp(path_name(sandbox->stamps.items[i].path), name) == 0)
            return true;
    return false;
}

// Waits that long at most for a file to be saved in those folders, unless one has been since the
// last call. Returns how long things should then keep still.
static int await_save(Watcher watcher, const Sandbox *sandbox, int milliseconds) {
    alignas(struct inotify_event) char events[16 * (sizeof(struct inotify_event) + NAME_MAX + 1)];
    if (poll(&(struct pollfd){watcher.events, .events = POLLIN}, 1, milliseconds) <= 0)
        return SETTLE_MS;
    bool is_own = false;
    for (ssize_t size; (size = read(watcher.events, events, sizeof events)) > 0;)
        for (const char *at = events; at < events + size && !is_own;) {
            const struct inotify_event *event = (const struct inotify_event *)at;
            is_own = event->len && has_file_named(sandbox, event->name);
            at = event->name + event->len;
        }
    return is_own ? SETTLE_AFTER_OWN_SAVE_MS : SETTLE_AFTER_SAVE_MS;
}

void watch_wait(Watcher watcher, Sandbox *sandbox) {
    subscribe(watcher, sandbox);
    int pause = await_save(watcher, sandbox, 0);
    while (!has_changed(sandbox)) {
        if (pause < SETTLE_MS) // so that a busy neighbour does not keep this process busy too
            poll(NULL, 0, pause);
        pause = await_save(watcher, sandbox, POLL_MS);
    }
    // A folder that is never still must not stop builds.
    for (int waited = 0; waited < MOST_SETTLING_MS;) {
        poll(NULL, 0, pause);
        waited += pause;
        if (!has_changed(sandbox))
            return;
        pause = await_save(watcher, sandbox, 0);
    }
}
