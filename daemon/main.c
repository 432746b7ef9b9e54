// main.c: nescd's life: start, serve, drain, stop.
#include "daemon/server/http.h"
#include "daemon/server/intake.h"
#include "daemon/server/lines.h"
#include "daemon/server/log.h"
#include "daemon/server/template.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum { LARGE_ALLOCATION = 1 << 20, KEPT_FREE_MEMORY = 8 << 20 };
enum { LAST_LOG_WAIT = 1000 }; // milliseconds
enum { LOG_GATHERING = 5 * MILLISECOND };

typedef struct {
    Server server;
    Listener listener;
    HttpServer *http;
    Lines *lines;
    Watch signals, log;
    int64_t log_flushed;
    Arena arena;
} Daemon;

static const char *read_tokens(Server *server, Arena *arena) {
    return tokens_read(&server->tokens, &server->tenants, arena, server->settings.tokens);
}

static void reread_tokens(Server *server) {
    Arena arena = {0};
    const char *problem = server->settings.tokens ? read_tokens(server, &arena) : NULL;
    if (problem)
        log_event("%s; the old tokens stay in force", problem);
    else
        log_event("tokens reread: %zu", server->tokens.count);
    arena_free(&arena);
}

static void on_signal(void *context, short events) {
    (void)events;
    Daemon *daemon = context;
    struct signalfd_siginfo signal;
    if (read(daemon->signals.descriptor, &signal, sizeof signal) != sizeof signal)
        return;
    if (signal.ssi_signo == SIGHUP) {
        reread_tokens(&daemon->server);
    } else if (!daemon->server.is_draining) {
        notify_supervisor("STOPPING=1");
        if (daemon->http)
            http_server_stop_listening(daemon->http);
        else
            lines_stop_reading(daemon->lines);
        daemon->server.is_draining = true;
        log_event("stopping; requests left: %zu", daemon->server.open_exchanges);
    } else if (signal.ssi_signo == SIGINT) {
        _exit(128 + SIGINT);
    }
}

// Before any thread starts, so that all of them block these signals.
static bool watch_signals(Daemon *daemon) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGHUP);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    daemon->signals = (Watch){.descriptor = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK),
                              .events = POLLIN,
                              .ready = on_signal,
                              .context = daemon};
    loop_add(&daemon->server.loop, &daemon->signals);
    return daemon->signals.descriptor >= 0 || log_refusal("signalfd: %s", strerror(errno));
}

// While builds wait, the processors are all busy, so lines gather for a moment to share a write.
static void tend_log(Daemon *daemon) {
    int64_t now = clock_now();
    if (pool_load(daemon->server.pool).waiting && now < daemon->log_flushed + LOG_GATHERING) {
        daemon->log.deadline = daemon->log_flushed + LOG_GATHERING;
        return;
    }
    daemon->log_flushed = now;
    daemon->log.deadline = 0;
    daemon->log.events = log_flush(0) ? 0 : POLLOUT;
}

// It only wakes the loop, which tends the log after each turn.
static void on_log_ready(void *context, short events) {
    (void)context, (void)events;
}

static void log_cache(const char *message) {
    log_event("%s", message);
}

static const char *default_cache_path(Arena *arena) {
    const char *folder = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (folder && *folder == '/')
        return text_format(arena, "%s/nescd/cache.db", folder);
    if (home && *home)
        return text_format(arena, "%s/.cache/nescd/cache.db", home);
    log_event("cache: neither $XDG_CACHE_HOME nor $HOME is set; going on in memory");
    return NULL;
}

static void announce(const Daemon *daemon) {
    const Settings *settings = &daemon->server.settings;
    const Listener *listener = &daemon->listener;
    if (settings->tokens && !settings->tls_cert && !listener->is_loopback && !listener->is_unix)
        log_event(
            "without --tls-cert, or a proxy that has one, tokens cross the network in the clear");
    printf("listening on %s%s\n",
           listener->is_unix    ? ""
           : settings->tls_cert ? "https://"
                                : "http://",
           listener->address);
    fflush(stdout);
    notify_supervisor("READY=1");
}

static bool start(Daemon *daemon) {
    Server *server = &daemon->server;
    const Settings *settings = &server->settings;
    const char *problem = settings->tokens ? read_tokens(server, &daemon->arena) : NULL;
    if (problem)
        return log_refusal("%s", problem);
    if (!settings->stdio && !(listener_open(&daemon->listener, settings->listen,
                                            !settings->tokens && !settings->anonymous) &&
                              (daemon->http = http_server_open(server, &daemon->listener))))
        return false;
    if (!watch_signals(daemon))
        return false;
    server->pool = pool_open(server);
    const char *path = settings->cache ? settings->cache : default_cache_path(&daemon->arena);
    server->cache =
        cache_open(&(CacheSettings){path, settings->cache_size, true, .log = log_cache});
    if (!(server->intake = intake_open(server)))
        return log_refusal("a thread cannot be started");
    if (settings->stdio)
        daemon->lines = lines_open(server);
    else
        announce(daemon);
    return true;
}

static void stop(Daemon *daemon) {
    Server *server = &daemon->server;
    lines_close(daemon->lines);
    http_server_close(daemon->http);
    listener_close(&daemon->listener);
    intake_close(server->intake);
    if (server->pool)
        pool_close(server->pool);
    repeats_clear(&server->repeats);
    cache_close(server->cache);
    tokens_free(&server->tokens, &server->tenants);
    tenants_free(&server->tenants);
    loop_free(&server->loop);
    log_flush(LAST_LOG_WAIT);
}

static int serve(Daemon *daemon) {
    Server *server = &daemon->server;
    // A closed standard stream's number would go to a socket, and the log would follow it.
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
            return EXIT_FAILURE;
    // Left to itself, glibc raises both limits after one large body, and then keeps such memory.
    mallopt(M_MMAP_THRESHOLD, LARGE_ALLOCATION);
    mallopt(M_TRIM_THRESHOLD, KEPT_FREE_MEMORY);
    // Fast bins are merged at each large allocation, and every reply is one.
    mallopt(M_MXFAST, 0);
    json_object_seed(0);
    daemon->log = (Watch){.descriptor = STDERR_FILENO, .ready = on_log_ready};
    loop_add(&server->loop, &daemon->log);
    bool is_started = start(daemon);
    while (is_started &&
           (!server->is_draining || server->open_exchanges || pool_is_saving(server->pool))) {
        loop_turn(&server->loop);
        tend_log(daemon);
    }
    stop(daemon);
    return is_started ? EXIT_SUCCESS : EXIT_USAGE;
}

int main(int count, char **arguments) {
    static Daemon daemon = {.listener.socket = -1};
    const Settings *settings = &daemon.server.settings;
    if (count == 1 && strcmp(arguments[0], TEMPLATE_NAME) == 0)
        return template_main();
    if (!settings_read(&daemon.server.settings, count, arguments)) {
        fputs("nescd --help lists the options\n", stderr);
        return EXIT_USAGE;
    }
    const char *problem = NULL;
    if (settings->help)
        settings_print_help();
    else if (settings->version)
        printf("nescd %s\ncompiler %s\n", NESCD_VERSION, compiler_digest);
    else if (settings->new_token)
        problem =
            tokens_add(&daemon.arena, settings->tokens, settings->new_tenants, settings->admin);
    else
        return serve(&daemon);
    return !problem || log_refusal("%s", problem) ? EXIT_SUCCESS : EXIT_USAGE;
}
