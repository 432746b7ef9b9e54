// listener.h: the socket that the daemon listens on.
#pragma once
#include <stdbool.h>
#include <sys/socket.h>

typedef struct {
    int socket;
    bool is_unix, is_loopback;
    const char *path;  // of a Unix socket that is ours to remove
    char address[128]; // HOST:PORT, or unix:PATH
} Listener;

// Takes the socket that systemd passed, or else binds `address`. Returns false after saying why.
bool listener_open(Listener *listener, const char *address, bool only_loopback);
void listener_close(Listener *listener);

// Numeric, and for an IPv4 client of an IPv6 socket as IPv4. `text` holds INET6_ADDRSTRLEN bytes.
void address_to_text(const struct sockaddr *address, char *text);
bool host_is_loopback(const char *host);

// Tells systemd of a change such as "READY=1", if it has asked to be told.
void notify_supervisor(const char *state);
