// template.h: the process that workers are forked from.
//
// It is a fresh run of this program, so its memory has never held a token, a key or a tenant's
// file. It is also the workers' parent, and reaps one only when told, so it kills no stale id.
#pragma once
#include "daemon/server/worker.h"

#include <sys/types.h>

// Its `argv[0]`, and its name in `ps`.
#define TEMPLATE_NAME "nescd-template"

enum { MAX_SLOTS = 1024 };

// A zeroed one is not running.
typedef struct {
    pid_t process;
    int control;
} Template;

// Starts a worker in an empty slot, and first the template if need be. Does not wait for either.
// Returns the worker's channel, which does not block, or -1.
int template_start_worker(Template *template, unsigned slot, WorkerLimits limits);
void template_end_worker(Template *template, unsigned slot);
// Its workers end with it.
void template_kill(Template *template);
// Waits until it has reaped its workers, and gone.
void template_finish(Template *template);

int template_main(void);
