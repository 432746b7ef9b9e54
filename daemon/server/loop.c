// loop.c: poll will do, since all HTTP connections hide behind libmicrohttpd's one descriptor.
#include "daemon/server/loop.h"

#include <stdlib.h>

enum { LONGEST_WAIT = 60 * SECOND };

void loop_add(Loop *loop, Watch *watch) {
    watch->happened = 0;
    list_append(&loop->watches, &watch->link);
}

void loop_remove(Loop *loop, Watch *watch) {
    if (loop->next == &watch->link)
        loop->next = watch->link.next;
    list_remove(&loop->watches, &watch->link);
}

static void wait_for_events(Loop *loop) {
    if (loop->capacity < loop->watches.count) {
        loop->capacity = 2 * loop->watches.count;
        loop->polled = allocated(realloc(loop->polled, loop->capacity * sizeof *loop->polled));
    }
    int64_t now = clock_now(), wait = LONGEST_WAIT;
    size_t count = 0;
    for (Link *link = loop->watches.first; link; link = link->next) {
        const Watch *watch = LINKED(Watch, link);
        loop->polled[count++] =
            (struct pollfd){watch->events ? watch->descriptor : -1, watch->events, 0};
        if (watch->deadline && watch->deadline - now < wait)
            wait = watch->deadline > now ? watch->deadline - now : 0;
    }
    poll(loop->polled, count, (int)((wait + MILLISECOND - 1) / MILLISECOND));
    count = 0;
    for (Link *link = loop->watches.first; link; link = link->next)
        LINKED(Watch, link)->happened = loop->polled[count++].revents;
}

void loop_turn(Loop *loop) {
    wait_for_events(loop);
    loop->turns++;
    int64_t now = clock_now();
    for (Link *link = loop->watches.first; link; link = loop->next) {
        Watch *watch = LINKED(Watch, link);
        loop->next = link->next;
        if (watch->happened || (watch->deadline && watch->deadline <= now))
            watch->ready(watch->context, watch->happened);
    }
}

void loop_free(Loop *loop) {
    free(loop->polled);
}
