// access.c: tokens, and the checks of Origin and Host.
//
// Any web page can make a browser post to 127.0.0.1, and then Origin gives it away. A page can also
// point its own name at our address, so that Origin agrees with Host, and then the name does.
#include "daemon/server/access.h"

#include <arpa/inet.h>
#include <limits.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

// The parts of `scheme://host:port`.
typedef struct {
    bool is_https;
    char host[256];
    const char *port;
    size_t port_length;
} Site;

void headers_add(Headers *headers, const char *name, const char *value) {
    static const char *const names[HEADER_COUNT] = {
        "Host", "Origin", "Authorization", "Content-Length", "Transfer-Encoding", "Expect"};
    headers->is_ambiguous |= strpbrk(name, " \t") != NULL;
    for (int id = 0; id < HEADER_COUNT; id++) {
        if (strcasecmp(name, names[id]) != 0)
            continue;
        headers->is_ambiguous |= headers->values[id] != NULL;
        headers->values[id] = value;
    }
    const char *encoding = headers->values[HEADER_TRANSFER_ENCODING];
    headers->is_ambiguous |= encoding && (headers->values[HEADER_CONTENT_LENGTH] ||
                                          strcasecmp(encoding, "chunked") != 0);
}

static Site parse_authority(const char *text, bool is_https) {
    Site site = {.is_https = is_https, .port = is_https ? "443" : "80"};
    bool is_bracketed = *text == '[';
    text += is_bracketed;
    size_t length = strcspn(text, is_bracketed ? "]" : ":/");
    memcpy(site.host, text, length < sizeof site.host ? length : sizeof site.host - 1);
    text += length + (text[length] == ']');
    site.port = *text == ':' ? text + 1 : site.port;
    site.port_length = strcspn(site.port, "/");
    return site;
}

// Anything but an HTTP or HTTPS address, such as "null", has an empty host.
static Site parse_url(const char *url) {
    bool is_https = strncasecmp(url, "https://", 8) == 0;
    bool is_web = is_https || strncasecmp(url, "http://", 7) == 0;
    return parse_authority(is_web ? url + 7 + is_https : "", is_https);
}

static bool is_same_site(const Site *a, const Site *b) {
    return a->host[0] && a->is_https == b->is_https && strcasecmp(a->host, b->host) == 0 &&
           a->port_length == b->port_length && memcmp(a->port, b->port, a->port_length) == 0;
}

// Whether no stranger's DNS can have made this name lead to us.
static bool is_own_name(const char *host) {
    struct in6_addr address;
    char own[HOST_NAME_MAX + 1] = "";
    gethostname(own, sizeof own);
    size_t length = strlen(own);
    return host_is_loopback(host) || inet_pton(AF_INET, host, &address) == 1 ||
           inet_pton(AF_INET6, host, &address) == 1 ||
           (strncasecmp(host, own, length) == 0 &&
            (!host[length] || strcasecmp(host + length, ".local") == 0));
}

bool access_check_site(Exchange *exchange, const Listener *listener, const Headers *headers) {
    const Settings *settings = &exchange->server->settings;
    const char *host = headers->values[HEADER_HOST], *origin = headers->values[HEADER_ORIGIN];
    Site asked = parse_authority(host ? host : "", settings->tls_cert);
    if (host && listener->is_loopback && !host_is_loopback(asked.host) &&
        !(settings->origin && strcasecmp(asked.host, parse_url(settings->origin).host) == 0))
        return exchange_refuse(
            exchange, 403, "this Host is not ours; behind a proxy, start nescd with --origin", 0);
    if (!origin)
        return true;
    Site page = parse_url(origin), public = parse_url(settings->origin ? settings->origin : "");
    if (is_same_site(&page, &public) ||
        (is_same_site(&page, &asked) && (settings->tokens || is_own_name(page.host))))
        return true;
    return exchange_refuse(exchange, 403,
                           "this web Origin is not ours; nescd's --origin names one that is", 0);
}

// Empty if there is none.
static Bytes bearer_token(const char *authorization) {
    static const char scheme[] = "Bearer ";
    if (!authorization || strncasecmp(authorization, scheme, strlen(scheme)) != 0)
        return string_bytes("");
    const char *start = authorization + strlen(scheme);
    Bytes token = string_bytes(start + strspn(start, " \t"));
    while (token.size && strchr(" \t", token.data[token.size - 1]))
        token.size--;
    return token;
}

bool access_identify(Exchange *exchange, const Listener *listener, const Headers *headers) {
    Server *server = exchange->server;
    if (!server->settings.tokens) {
        exchange->is_administrator = listener->is_unix;
        exchange->tenant = tenants_get(
            &server->tenants, listener->is_unix ? TENANT_LOCAL : TENANT_ADDRESS, exchange->peer);
        return true;
    }
    Bytes presented = bearer_token(headers->values[HEADER_AUTHORIZATION]);
    unsigned delay = presented.size ? tokens_delay(&server->tokens, exchange->peer, presented) : 0;
    if (delay)
        return exchange_refuse(exchange, 429,
                               "too many wrong tokens came from your address, so short ones must "
                               "wait; nescd --new-token makes a longer one",
                               delay);
    const Token *token =
        presented.size ? tokens_find(&server->tokens, exchange->peer, presented) : NULL;
    if (!token)
        return exchange_refuse(
            exchange, 401, "this server needs a valid token, as Authorization: Bearer TOKEN", 0);
    exchange->tenant = tenant_retain(token->tenant);
    exchange->is_administrator = token->is_administrator;
    return true;
}
