// template.c: both ends of the control socket. An order with a descriptor starts a worker on it,
// and one without ends the slot's worker.
#include "daemon/server/template.h"
#include "daemon/server/log.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    unsigned slot;
    WorkerLimits limits;
} Order;

typedef union {
    struct cmsghdr header;
    char space[CMSG_SPACE(sizeof(int))];
} Attachment;

// Only what the loader and the sanitizers need: the rest may hold secrets.
static void choose_environment(char **chosen, size_t room) {
    for (char **variable = environ; *variable && room > 1; variable++)
        if (strncmp(*variable, "LD_", 3) == 0 || strstr(*variable, "SAN_OPTIONS=")) {
            *chosen++ = *variable;
            room--;
        }
    *chosen = NULL;
}

static bool start_template(Template *template) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    char *environment[32], *arguments[] = {TEMPLATE_NAME, NULL};
    choose_environment(environment, COUNT_OF(environment));
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], CHANNEL_DESCRIPTOR);
    posix_spawn_file_actions_addclosefrom_np(&actions, CHANNEL_DESCRIPTOR + 1);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    // This path leads to the same compiler even after an upgrade has replaced the file.
    pid_t process;
    int error = posix_spawn(&process, "/proc/self/exe", &actions, NULL, arguments, environment);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (error) {
        close(ends[0]);
        log_event("workers cannot be started: %s", strerror(error));
        return false;
    }
    *template = (Template){process, ends[0]};
    return true;
}

static bool send_order(const Template *template, unsigned slot, WorkerLimits limits, int channel) {
    Order order = {slot, limits};
    Attachment attachment = {.header = {.cmsg_len = CMSG_LEN(sizeof channel),
                                        .cmsg_level = SOL_SOCKET,
                                        .cmsg_type = SCM_RIGHTS}};
    memcpy(CMSG_DATA(&attachment.header), &channel, sizeof channel);
    struct msghdr message = {.msg_iov = &(struct iovec){&order, sizeof order},
                             .msg_iovlen = 1,
                             .msg_control = &attachment,
                             .msg_controllen = channel < 0 ? 0 : sizeof attachment};
    return template->process && sendmsg(template->control, &message, MSG_NOSIGNAL) > 0;
}

int template_start_worker(Template *template, unsigned slot, WorkerLimits limits) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return -1;
    bool is_sent = send_order(template, slot, limits, ends[1]);
    if (!is_sent) {
        template_kill(template);
        is_sent = start_template(template) && send_order(template, slot, limits, ends[1]);
    }
    close(ends[1]);
    if (is_sent && fcntl(ends[0], F_SETFL, O_NONBLOCK) == 0)
        return ends[0];
    close(ends[0]);
    return -1;
}

void template_end_worker(Template *template, unsigned slot) {
    send_order(template, slot, (WorkerLimits){0}, -1);
}

void template_kill(Template *template) {
    if (template->process)
        kill(template->process, SIGKILL);
    template_finish(template);
}

void template_finish(Template *template) {
    if (template->process) {
        // Not once it is exiting: that would cancel LeakSanitizer's stop, and hang it.
        kill(template->process, SIGCONT);
        close(template->control);
        waitpid(template->process, NULL, 0);
    }
    *template = (Template){0};
}

static bool receive_order(Order *order, int *channel) {
    Attachment attachment;
    struct msghdr message = {.msg_iov = &(struct iovec){order, sizeof *order},
                             .msg_iovlen = 1,
                             .msg_control = &attachment,
                             .msg_controllen = sizeof attachment};
    if (recvmsg(CHANNEL_DESCRIPTOR, &message, 0) != sizeof *order || order->slot >= MAX_SLOTS)
        return false;
    *channel = -1;
    if (message.msg_controllen)
        memcpy(channel, CMSG_DATA(&attachment.header), sizeof *channel);
    return true;
}

static pid_t fork_worker(int channel, WorkerLimits limits) {
    pid_t parent = getpid(), child = fork();
    if (child != 0) {
        close(channel);
        return child;
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    // `ps` shows one name or the other.
    strncpy(program_invocation_name, "nescd-worker", sizeof TEMPLATE_NAME);
    prctl(PR_SET_NAME, program_invocation_name);
    if (getppid() != parent || dup2(channel, CHANNEL_DESCRIPTOR) < 0)
        _exit(EXIT_FAILURE);
    close(channel);
    worker_run(limits);
}

static void reap(pid_t *worker) {
    int status;
    if (*worker > 0 && kill(*worker, SIGKILL) == 0 && waitpid(*worker, &status, 0) > 0 &&
        WIFSIGNALED(status) && WTERMSIG(status) != SIGKILL)
        log_event("worker %d crashed: %s", *worker, strsignal(WTERMSIG(status)));
    *worker = 0;
}

int template_main(void) {
    static pid_t workers[MAX_SLOTS];
    prctl(PR_SET_NAME, TEMPLATE_NAME);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    // The signals that stop the daemon stay blocked, as inherited: Ctrl-C reaches the whole group,
    // and the builds under way must finish. The seed comes from a file that workers cannot open.
    json_object_seed(0);
    Order order;
    for (int channel; receive_order(&order, &channel);) {
        reap(&workers[order.slot]);
        if (channel >= 0)
            workers[order.slot] = fork_worker(channel, order.limits);
    }
    for (size_t slot = 0; slot < MAX_SLOTS; slot++)
        reap(&workers[slot]);
    return EXIT_SUCCESS;
}
