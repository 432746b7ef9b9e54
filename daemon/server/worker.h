// worker.h: the process that compiles, and the sandbox around it.
#pragma once
#include <stdbool.h>
#include <stdint.h>

// The only descriptor that a worker, or the template, has besides standard error.
enum { CHANNEL_DESCRIPTOR = 3 };

typedef struct {
    uint64_t memory;
    bool is_sandboxed;
} WorkerLimits;

// Builds what the front process sends, until it hangs up.
_Noreturn void worker_run(WorkerLimits limits);

// From here on the process can compute, allocate and use its channel, and nothing else.
bool sandbox_enter(WorkerLimits limits);
