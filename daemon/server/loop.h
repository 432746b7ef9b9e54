// loop.h: waits for descriptors and deadlines. All of the server's state belongs to its thread.
#pragma once
#include "cache/support.h"

#include <poll.h>

// A descriptor to wait on, a time to wake at, or both. The owner changes either at will.
typedef struct Watch {
    Link link;
    int descriptor;
    short events;                               // 0: the descriptor is ignored
    int64_t deadline;                           // by `clock_now`; 0: none
    void (*ready)(void *context, short events); // with no events, the deadline has passed
    void *context;
    short happened;
} Watch;

// A zeroed Loop is empty.
typedef struct {
    List watches;
    Link *next; // while calling them
    uint64_t turns;
    struct pollfd *polled;
    size_t capacity;
} Loop;

void loop_add(Loop *loop, Watch *watch);
// May be called from any watch's `ready`.
void loop_remove(Loop *loop, Watch *watch);
// Waits once, and calls all that are ready.
void loop_turn(Loop *loop);
void loop_free(Loop *loop);
