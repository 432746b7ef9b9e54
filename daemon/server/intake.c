// intake.c: a large body is read on a thread of its own. A small one is read at once, unless
// tenants compete and its own has just had a turn. In both queues tenants go round.
#include "daemon/server/intake.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    LARGE_BODY = 32 << 10,
    STACK_SIZE = 4 << 20, // Jansson recurses 2,048 deep
    // Between two looks at the sockets, small bodies get so many microseconds and replies.
    SLICE = 200,
    SLICE_REPLIES = 8,
    GUEST_PAUSE = MILLISECOND, // between slices, so that a guest finds a processor free
    COMPETITION = 10 * SECOND, // lasts this long after two tenants have called
    REFUSAL_DELAY = 100 * MILLISECOND,
};

struct Intake {
    Server *server;
    Watch small_watch, refusal_watch, large_watch;
    List small_lanes, refused;
    uint64_t last_tenant;
    int64_t competition_ends;

    pthread_t thread;
    pthread_mutex_t lock; // guards all below, and the tenants' `large_bodies`
    pthread_cond_t changed;
    List large_lanes, read;
    bool is_closing;
};

static void join_lane(List *lanes, Lane *lane, Exchange *exchange) {
    if (lane->items.count == 0)
        list_append(lanes, &lane->link);
    list_append(&lane->items, &exchange->link);
}

static Exchange *take_next(List *lanes) {
    Lane *lane = LINKED(Lane, lanes->first);
    Link *item = lane->items.first;
    list_remove(&lane->items, item);
    list_remove(lanes, &lane->link);
    if (lane->items.count)
        list_append(lanes, &lane->link);
    return LINKED(Exchange, item);
}

static void *read_large_bodies(void *context) {
    Intake *intake = context;
    pthread_mutex_lock(&intake->lock);
    while (!intake->is_closing) {
        if (!intake->large_lanes.first) {
            pthread_cond_wait(&intake->changed, &intake->lock);
            continue;
        }
        Exchange *exchange = take_next(&intake->large_lanes);
        pthread_mutex_unlock(&intake->lock);
        exchange->protocol->read(exchange);
        pthread_mutex_lock(&intake->lock);
        list_append(&intake->read, &exchange->link);
        eventfd_write(intake->large_watch.descriptor, 1);
    }
    pthread_mutex_unlock(&intake->lock);
    return NULL;
}

static void resume_large(void *context, short events) {
    (void)events;
    Intake *intake = context;
    eventfd_read(intake->large_watch.descriptor, &(eventfd_t){0});
    pthread_mutex_lock(&intake->lock);
    List read = intake->read;
    intake->read = (List){0};
    pthread_mutex_unlock(&intake->lock);
    for (Link *link = read.first, *next; link; link = next) {
        next = link->next;
        exchange_resume(LINKED(Exchange, link));
    }
}

static void resume_small(void *context, short events) {
    (void)events;
    Intake *intake = context;
    int64_t end = clock_now() + SLICE;
    for (int i = 0; i < SLICE_REPLIES && intake->small_lanes.first && clock_now() < end; i++)
        exchange_resume(take_next(&intake->small_lanes));
    const Lane *next = LINKED(const Lane, intake->small_lanes.first);
    if (!next)
        intake->small_watch.deadline = 0;
    else if (tenants_have_guest(&intake->server->tenants,
                                LINKED(Exchange, next->items.first)->tenant))
        intake->small_watch.deadline = clock_now() + GUEST_PAUSE;
}

static void finish_refused(void *context, short events) {
    (void)events;
    Intake *intake = context;
    intake->refusal_watch.deadline = 0;
    while (intake->refused.first) {
        Exchange *exchange = LINKED(Exchange, intake->refused.first);
        if (exchange->began + REFUSAL_DELAY > clock_now()) {
            intake->refusal_watch.deadline = exchange->began + REFUSAL_DELAY;
            return;
        }
        list_remove(&intake->refused, &exchange->link);
        exchange->finished(exchange);
    }
}

Intake *intake_open(Server *server) {
    Intake *intake = HEAP_NEW(Intake);
    intake->server = server;
    intake->small_watch = (Watch){.ready = resume_small, .context = intake};
    intake->refusal_watch = (Watch){.ready = finish_refused, .context = intake};
    intake->large_watch = (Watch){.descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                                  .events = POLLIN,
                                  .ready = resume_large,
                                  .context = intake};
    pthread_mutex_init(&intake->lock, NULL);
    pthread_cond_init(&intake->changed, NULL);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    bool is_started = intake->large_watch.descriptor >= 0 &&
                      pthread_create(&intake->thread, &attributes, read_large_bodies, intake) == 0;
    pthread_attr_destroy(&attributes);
    if (!is_started) {
        free(intake);
        return NULL;
    }
    loop_add(&server->loop, &intake->small_watch);
    loop_add(&server->loop, &intake->refusal_watch);
    loop_add(&server->loop, &intake->large_watch);
    return intake;
}

void intake_close(Intake *intake) {
    if (!intake)
        return;
    pthread_mutex_lock(&intake->lock);
    intake->is_closing = true;
    pthread_cond_signal(&intake->changed);
    pthread_mutex_unlock(&intake->lock);
    pthread_join(intake->thread, NULL);
    loop_remove(&intake->server->loop, &intake->small_watch);
    loop_remove(&intake->server->loop, &intake->refusal_watch);
    loop_remove(&intake->server->loop, &intake->large_watch);
    close(intake->large_watch.descriptor);
    free(intake);
}

bool intake_defers(Intake *intake, Exchange *exchange) {
    Tenant *tenant = exchange->tenant;
    if (intake->last_tenant && intake->last_tenant != tenant->id)
        intake->competition_ends = exchange->began + COMPETITION;
    intake->last_tenant = tenant->id;
    if (exchange->body_size > LARGE_BODY) {
        pthread_mutex_lock(&intake->lock);
        join_lane(&intake->large_lanes, &tenant->large_bodies, exchange);
        pthread_cond_signal(&intake->changed);
        pthread_mutex_unlock(&intake->lock);
        return true;
    }
    uint64_t turn = intake->server->loop.turns;
    if (exchange->began > intake->competition_ends ||
        (tenant->last_read != turn && tenant->small_bodies.items.count == 0)) {
        tenant->last_read = turn;
        return false;
    }
    join_lane(&intake->small_lanes, &tenant->small_bodies, exchange);
    if (!intake->small_watch.deadline)
        intake->small_watch.deadline = exchange->began;
    return true;
}

void intake_delay_refusal(Intake *intake, Exchange *exchange) {
    list_append(&intake->refused, &exchange->link);
    if (!intake->refusal_watch.deadline)
        intake->refusal_watch.deadline = exchange->began + REFUSAL_DELAY;
}
