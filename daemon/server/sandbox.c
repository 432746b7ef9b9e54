// sandbox.c: a worker decodes strangers' files, so one that is taken over must find nothing.
#include "daemon/server/worker.h"

#include "compiler/base/arena.h"

#include <errno.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

// Sanitizers reserve terabytes, and open files to report a finding.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SANITIZED true
#elif defined(__has_feature)
#define SANITIZED (__has_feature(address_sanitizer) || __has_feature(thread_sanitizer))
#else
#define SANITIZED false
#endif

// Beside the compiler's arena: the stack, the job, hot entries and the result's text.
enum { OTHER_MEMORY = 256 << 20 };

typedef struct {
    int call;
    struct scmp_arg_cmp condition; // none if it is left zero
} Rule;

#define ONLY_ON(descriptor) .arg = 0, SCMP_CMP_EQ, descriptor, 0
#define NEVER_EXECUTABLE .arg = 2, SCMP_CMP_MASKED_EQ, PROT_EXEC, 0

static const Rule rules[] = {
    {SCMP_SYS(read), {ONLY_ON(CHANNEL_DESCRIPTOR)}},
    {SCMP_SYS(writev), {ONLY_ON(CHANNEL_DESCRIPTOR)}},
    {SCMP_SYS(write), {ONLY_ON(STDERR_FILENO)}},
    {SCMP_SYS(mmap), {NEVER_EXECUTABLE}},
    {SCMP_SYS(mmap2), {NEVER_EXECUTABLE}},
    {SCMP_SYS(mprotect), {NEVER_EXECUTABLE}},
    {.call = SCMP_SYS(brk)},
    {.call = SCMP_SYS(mremap)},
    {.call = SCMP_SYS(munmap)},
    {.call = SCMP_SYS(madvise)},
    {.call = SCMP_SYS(futex)},
    {.call = SCMP_SYS(clock_gettime)},
    {.call = SCMP_SYS(getrandom)}, // seeds for expat's hash tables
    {.call = SCMP_SYS(sysinfo)},   // qsort asks how much memory there is
    {.call = SCMP_SYS(restart_syscall)},
    {.call = SCMP_SYS(exit_group)},
};

static void lower_limit(int resource, rlim_t value) {
    struct rlimit limit;
    if (getrlimit(resource, &limit) == 0 && limit.rlim_cur > value)
        setrlimit(resource, &(struct rlimit){value, value});
}

static bool filter_system_calls(void) {
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
    bool is_loaded = filter && seccomp_attr_set(filter, SCMP_FLTATR_CTL_TSYNC, 1) == 0;
    for (const Rule *rule = rules; is_loaded && rule < rules + COUNT_OF(rules); rule++)
        is_loaded = seccomp_rule_add_array(filter, SCMP_ACT_ALLOW, rule->call,
                                           rule->condition.op != 0, &rule->condition) == 0;
    is_loaded = is_loaded && seccomp_load(filter) == 0;
    seccomp_release(filter);
    return is_loaded;
}

bool sandbox_enter(WorkerLimits limits) {
    if (SANITIZED)
        return true;
    lower_limit(RLIMIT_DATA, limits.memory + OTHER_MEMORY);
    lower_limit(RLIMIT_CORE, 0);
    lower_limit(RLIMIT_NOFILE, 0);
    lower_limit(RLIMIT_NPROC, 0);
    return !limits.is_sandboxed || filter_system_calls();
}
