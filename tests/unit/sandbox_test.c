// sandbox_test.c: what a worker can and cannot do, tried in a child process.
#include "daemon/server/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

enum { MIB = 1 << 20 };

static bool is_denied(long result) {
    return result == -1 && errno == EPERM;
}

static long map(size_t size, int protection) {
    return (long)mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

// Returns the number of the first attempt that did not go as it should, or 0.
static int try_all(pid_t self) {
    char byte;
    const bool as_expected[] = {
        is_denied(open("/dev/null", O_RDONLY)),
        is_denied(socket(AF_UNIX, SOCK_STREAM, 0)),
        is_denied(execl("", "", NULL)),
        is_denied(kill(self, 0)),
        is_denied(read(STDERR_FILENO, &byte, 0)),
        is_denied(map(MIB, PROT_READ | PROT_EXEC)),
        map((size_t)64 * MIB, PROT_READ | PROT_WRITE) != -1,
        map((size_t)512 * MIB, PROT_READ | PROT_WRITE) == -1,
    };
    for (size_t i = 0; i < sizeof as_expected; i++)
        if (!as_expected[i])
            return (int)i + 1;
    return 0;
}

static void it_can_only_compute(void **state) {
    (void)state;
    if (getenv("NESCD_SANITIZED"))
        skip();
    pid_t child = fork();
    if (child == 0) {
        pid_t self = getpid();
        _exit(sandbox_enter((WorkerLimits){(uint64_t)64 * MIB, true}) ? try_all(self) : 100);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    assert_int_equal(WEXITSTATUS(status), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(it_can_only_compute)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
