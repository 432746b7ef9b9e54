// intake.c: tenants take turns here too.
#include "daemon/server/intake.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

// Jansson recurses 2,048 deep.
enum { STACK_SIZE = 4 << 20 };

struct Intake {
    Server *server;
    Watch watch;
    pthread_t thread;
    pthread_mutex_t lock; // guards all below
    pthread_cond_t changed;
    List unread, read;
    uint64_t turns;
    bool is_closing;
};

static Exchange *take_next(Intake *intake) {
    Exchange *best = LINKED(Exchange, intake->unread.first);
    for (Link *link = best->link.next; link; link = link->next)
        if (LINKED(Exchange, link)->tenant->last_read < best->tenant->last_read)
            best = LINKED(Exchange, link);
    list_remove(&intake->unread, &best->link);
    best->tenant->last_read = ++intake->turns;
    return best;
}

static void *run(void *context) {
    Intake *intake = context;
    pthread_mutex_lock(&intake->lock);
    while (!intake->is_closing) {
        if (!intake->unread.first) {
            pthread_cond_wait(&intake->changed, &intake->lock);
            continue;
        }
        Exchange *exchange = take_next(intake);
        pthread_mutex_unlock(&intake->lock);
        exchange->protocol->read(exchange);
        pthread_mutex_lock(&intake->lock);
        list_append(&intake->read, &exchange->link);
        eventfd_write(intake->watch.descriptor, 1);
    }
    pthread_mutex_unlock(&intake->lock);
    return NULL;
}

static void on_read(void *context, short events) {
    (void)events;
    Intake *intake = context;
    eventfd_read(intake->watch.descriptor, &(eventfd_t){0});
    pthread_mutex_lock(&intake->lock);
    List read = intake->read;
    intake->read = (List){0};
    pthread_mutex_unlock(&intake->lock);
    for (Link *link = read.first, *next; link; link = next) {
        next = link->next;
        exchange_resume(LINKED(Exchange, link));
    }
}

Intake *intake_open(Server *server) {
    Intake *intake = HEAP_NEW(Intake);
    intake->server = server;
    intake->watch = (Watch){.descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                            .events = POLLIN,
                            .ready = on_read,
                            .context = intake};
    pthread_mutex_init(&intake->lock, NULL);
    pthread_cond_init(&intake->changed, NULL);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    bool is_started = intake->watch.descriptor >= 0 &&
                      pthread_create(&intake->thread, &attributes, run, intake) == 0;
    pthread_attr_destroy(&attributes);
    if (!is_started) {
        free(intake);
        return NULL;
    }
    loop_add(&server->loop, &intake->watch);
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
    loop_remove(&intake->server->loop, &intake->watch);
    close(intake->watch.descriptor);
    free(intake);
}

void intake_submit(Intake *intake, Exchange *exchange) {
    pthread_mutex_lock(&intake->lock);
    list_append(&intake->unread, &exchange->link);
    pthread_cond_signal(&intake->changed);
    pthread_mutex_unlock(&intake->lock);
}
