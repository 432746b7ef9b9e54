// listener.c: TCP, Unix sockets, and systemd's two small protocols.
#include "daemon/server/listener.h"
#include "daemon/server/log.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum { FIRST_PASSED_SOCKET = 3, STREAM = SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK };

typedef union {
    struct sockaddr any;
    struct sockaddr_in ip4;
    struct sockaddr_in6 ip6;
    struct sockaddr_un local;
} Address;

void address_to_text(const struct sockaddr *address, char *text) {
    const struct in6_addr *ip6 = &((const struct sockaddr_in6 *)address)->sin6_addr;
    if (address->sa_family == AF_INET)
        inet_ntop(AF_INET, &((const struct sockaddr_in *)address)->sin_addr, text,
                  INET6_ADDRSTRLEN);
    else if (IN6_IS_ADDR_V4MAPPED(ip6))
        inet_ntop(AF_INET, &ip6->s6_addr[12], text, INET6_ADDRSTRLEN);
    else
        inet_ntop(AF_INET6, ip6, text, INET6_ADDRSTRLEN);
}

bool host_is_loopback(const char *host) {
    struct in_addr ip4;
    struct in6_addr ip6;
    if (inet_pton(AF_INET, host, &ip4) == 1)
        return ntohl(ip4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    if (inet_pton(AF_INET6, host, &ip6) == 1)
        return IN6_IS_ADDR_LOOPBACK(&ip6);
    return strcasecmp(host, "localhost") == 0;
}

static bool set_path(struct sockaddr_un *address, const char *path) {
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    size_t room = sizeof address->sun_path;
    return *path && (size_t)snprintf(address->sun_path, room, "%s", path) < room;
}

// Left by a daemon that was killed. Anything else at the path stays.
static bool is_stale_socket(const Address *address) {
    struct stat status;
    int probe = socket(AF_UNIX, STREAM, 0);
    bool is_stale =
        probe >= 0 && lstat(address->local.sun_path, &status) == 0 && S_ISSOCK(status.st_mode) &&
        connect(probe, &address->any, sizeof address->local) != 0 && errno == ECONNREFUSED;
    if (probe >= 0)
        close(probe);
    return is_stale;
}

// These return why they failed, or NULL.
static const char *bind_unix(Listener *listener, const char *path) {
    Address address;
    if (!set_path(&address.local, path))
        return "a socket's path takes 1 to 107 bytes";
    if (is_stale_socket(&address))
        unlink(path);
    listener->socket = socket(AF_UNIX, STREAM, 0);
    mode_t mask = umask(S_IXUSR | S_IRWXG | S_IRWXO);
    if (listener->socket >= 0 && bind(listener->socket, &address.any, sizeof address.local) == 0)
        listener->path = path;
    umask(mask);
    return listener->path ? NULL : strerror(errno);
}

static const char *bind_tcp(Listener *listener, const char *address) {
    const char *colon = strrchr(address, ':');
    char host[NI_MAXHOST], *end = NULL;
    if (!colon || strtoul(colon + 1, &end, 10) > UINT16_MAX || *end || end == colon + 1)
        return "write HOST:PORT or unix:PATH";
    int brackets = address[0] == '[' && colon[-1] == ']';
    snprintf(host, sizeof host, "%.*s", (int)(colon - address) - 2 * brackets, address + brackets);
    struct addrinfo hints = {.ai_flags = AI_PASSIVE, .ai_socktype = SOCK_STREAM}, *found;
    int status = getaddrinfo(*host ? host : NULL, colon + 1, &hints, &found);
    if (status != 0)
        return gai_strerror(status);
    // Of a name's addresses, IPv4 is the one that all clients try.
    const struct addrinfo *chosen = found;
    while (chosen->ai_family != AF_INET && chosen->ai_next)
        chosen = chosen->ai_next;
    listener->socket = socket(chosen->ai_family, STREAM, 0);
    bool is_bound =
        listener->socket >= 0 &&
        setsockopt(listener->socket, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(listener->socket, chosen->ai_addr, chosen->ai_addrlen) == 0;
    const char *problem = is_bound ? NULL : strerror(errno);
    freeaddrinfo(found);
    return problem;
}

static bool has_passed_socket(void) {
    const char *process = getenv("LISTEN_PID");
    return process && getenv("LISTEN_FDS") && strtol(process, NULL, 10) == getpid();
}

static const char *take_passed_socket(Listener *listener) {
    const char *count = getenv("LISTEN_FDS");
    if (!count || strcmp(count, "1") != 0)
        return "pass exactly one";
    listener->socket = FIRST_PASSED_SOCKET;
    return fcntl(listener->socket, F_SETFL, O_NONBLOCK) == 0 ? NULL : strerror(errno);
}

static const char *describe(Listener *listener) {
    Address address = {0};
    char host[INET6_ADDRSTRLEN];
    if (getsockname(listener->socket, &address.any, &(socklen_t){sizeof address}) != 0)
        return strerror(errno);
    listener->is_unix = address.any.sa_family == AF_UNIX;
    if (listener->is_unix) {
        snprintf(listener->address, sizeof listener->address, "unix:%.107s",
                 address.local.sun_path);
        return NULL;
    }
    address_to_text(&address.any, host);
    listener->is_loopback = host_is_loopback(host);
    bool is_ip6 = strchr(host, ':');
    snprintf(
        listener->address, sizeof listener->address, "%s%s%s:%u", is_ip6 ? "[" : "", host,
        is_ip6 ? "]" : "",
        ntohs(address.any.sa_family == AF_INET ? address.ip4.sin_port : address.ip6.sin6_port));
    return NULL;
}

bool listener_open(Listener *listener, const char *address, bool only_loopback) {
    *listener = (Listener){.socket = -1};
    bool is_passed = has_passed_socket();
    const char *problem = is_passed                           ? take_passed_socket(listener)
                          : strncmp(address, "unix:", 5) == 0 ? bind_unix(listener, address + 5)
                                                              : bind_tcp(listener, address);
    problem = problem ? problem : describe(listener);
    if (!problem && only_loopback && !listener->is_loopback && !listener->is_unix)
        problem = "other machines could use it; give --tokens FILE, or --anonymous to allow anyone";
    if (!problem && !is_passed && listen(listener->socket, SOMAXCONN) != 0)
        problem = strerror(errno);
    if (!problem)
        return true;
    log_refusal("cannot listen on %s: %s", is_passed ? "the socket from systemd" : address,
                problem);
    listener_close(listener);
    return false;
}

void listener_close(Listener *listener) {
    if (listener->path)
        unlink(listener->path);
    if (listener->socket >= 0)
        close(listener->socket);
    listener->path = NULL;
    listener->socket = -1;
}

void notify_supervisor(const char *state) {
    const char *path = getenv("NOTIFY_SOCKET");
    Address address;
    if (!path || !set_path(&address.local, path))
        return;
    if (*path == '@')
        address.local.sun_path[0] = '\0';
    int sender = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (sender < 0)
        return;
    sendto(sender, state, strlen(state), MSG_NOSIGNAL, &address.any,
           (socklen_t)(offsetof(struct sockaddr_un, sun_path) + strlen(path)));
    close(sender);
}
