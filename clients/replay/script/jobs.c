// jobs.c: runs tests side by side, each in a forked process that answers with JSON on a pipe. So
// no test can disturb another, and one that cannot be interrupted can still be ended.
#include "clients/replay/script/script.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    TestJob *job; // NULL while the worker is free
    pid_t process;
    Text answer;
} Worker;

static bool start(const TestSettings *settings, TestJob *job, Worker *worker,
                  struct pollfd *watch) {
    int ends[2];
    if (pipe(ends) != 0)
        return false;
    fflush(NULL);
    worker->process = fork();
    if (worker->process == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        FILE *answer = fdopen(ends[1], "w");
        _exit(!answer || json_dumpf(script_run(settings, job), answer, 0) != 0 ||
              fclose(answer) != 0);
    }
    close(ends[1]);
    if (worker->process < 0) {
        close(ends[0]);
        return false;
    }
    worker->job = job;
    worker->answer.size = 0;
    *watch = (struct pollfd){.fd = ends[0], .events = POLLIN};
    return true;
}

static json_t *result_of(const TestSettings *settings, const Worker *worker) {
    int status = 0;
    waitpid(worker->process, &status, 0);
    json_t *result = status ? NULL : json_loadb(worker->answer.data, worker->answer.size, 0, NULL);
    if (result)
        return result;
    Arena *arena = worker->answer.arena;
    if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_OUT_OF_TIME)
        return json_pack("{ss}", "error", script_timeout_message(arena, settings->seconds));
    return json_pack("{ss+}", "error", "the test's process ended without a result: ",
                     WIFSIGNALED(status) ? strsignal(WTERMSIG(status))
                                         : text_format(arena, "status %d", WEXITSTATUS(status)));
}

static void receive(const TestSettings *settings, Worker *worker, struct pollfd *watch) {
    char bytes[1 << 14];
    ssize_t size = read(watch->fd, bytes, sizeof bytes);
    if (size > 0) {
        text_append(&worker->answer, bytes, (size_t)size);
    } else if (size == 0 || errno != EINTR) {
        close(watch->fd);
        watch->fd = -1;
        worker->job->result = result_of(settings, worker);
        worker->job = NULL;
    }
}

bool jobs_run(const TestSettings *settings, TestJob *jobs, size_t count, unsigned worker_count,
              void (*finished)(const TestSettings *settings, const TestJob *job)) {
    Arena *arena = command_arena(settings->invocation);
    Worker *workers = ARENA_ARRAY(arena, Worker, worker_count);
    struct pollfd *watches = ARENA_ARRAY(arena, struct pollfd, worker_count);
    for (unsigned i = 0; i < worker_count; i++) {
        workers[i].answer.arena = arena;
        watches[i].fd = -1;
    }
    for (size_t next = 0, reported = 0; reported < count;) {
        if (jobs[reported].result) {
            if (finished)
                finished(settings, &jobs[reported]);
            reported++;
            continue;
        }
        for (unsigned i = 0; i < worker_count; i++) {
            while (next < count && jobs[next].result)
                next++;
            if (next < count && !workers[i].job &&
                !start(settings, &jobs[next++], &workers[i], &watches[i]))
                return false;
        }
        if (poll(watches, worker_count, -1) < 0 && errno != EINTR)
            return false;
        for (unsigned i = 0; i < worker_count; i++)
            if (workers[i].job && watches[i].revents)
                receive(settings, &workers[i], &watches[i]);
    }
    return true;
}
