// compile.c: the compiler recurses as deep as a program is long, so it gets a large stack.
#include "daemon/compile.h"

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

enum { LARGE_STACK = 96 << 20 };

typedef struct {
    void (*function)(void *context);
    void *context;
} Task;

static void *run_task(void *task) {
    ((Task *)task)->function(((Task *)task)->context);
    return NULL;
}

// Linux leaves at least 128 MiB below the first thread's stack, which grows up to the limit of the
// moment. Raising that costs a local build far less than starting a thread would.
static bool enlarge_own_stack(void) {
    struct rlimit limit;
    if (gettid() != getpid() || getrlimit(RLIMIT_STACK, &limit) != 0)
        return false;
    if (limit.rlim_cur >= LARGE_STACK)
        return true;
    limit.rlim_cur = LARGE_STACK;
    return setrlimit(RLIMIT_STACK, &limit) == 0;
}

bool run_on_large_stack(void (*function)(void *context), void *context) {
    if (enlarge_own_stack()) {
        function(context);
        return true;
    }
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, LARGE_STACK);
    bool started =
        pthread_create(&thread, &attributes, run_task, &(Task){function, context}) == 0 &&
        pthread_join(thread, NULL) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}

CompileResult compile_within(Arena *arena, const CompileRequest *request, size_t memory) {
    size_t limit = arena->limit;
    arena->limit = memory;
    CompileResult result = compiler_build(arena, request);
    arena->limit = limit;
    return result;
}

bool fail_out_of_memory(Arena *arena, size_t memory, ServiceError *error) {
    return service_fail(arena, error, ERROR_BUILD_LIMIT,
                        "the build needs more than %g MiB of memory", (double)memory / (1 << 20));
}
