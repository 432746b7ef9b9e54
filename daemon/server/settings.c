// settings.c: one table gives the parser, the defaults and the help.
#include "daemon/server/settings.h"

#include <ctype.h>
#include <getopt.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef enum { VALUE_NONE, VALUE_TEXT, VALUE_SIZE, VALUE_COUNT, VALUE_NUMBER } ValueType;

typedef struct {
    const char *name, *placeholder;
    ValueType type;
    size_t offset;
    const char *preset, *help;
} Flag;

enum { MAX_WORKERS = 512, FIRST_FLAG = 256 };

#define AT(field) offsetof(Settings, field)

static const Flag flags[] = {
    {"listen", "ADDRESS", VALUE_TEXT, AT(listen), "127.0.0.1:6502", "HOST:PORT or unix:PATH"},
    {"stdio", "", VALUE_NONE, AT(stdio), NULL, "no socket: a message per line on standard input"},
    {"cache", "FILE", VALUE_TEXT, AT(cache), NULL, "instead of $XDG_CACHE_HOME/nescd/cache.db"},
    {"cache-size", "SIZE", VALUE_SIZE, AT(cache_size), "1G", "limit on the cache's files"},
    {"workers", "N", VALUE_COUNT, AT(workers), NULL, "builds at once (one per processor)"},
    {"tokens", "FILE", VALUE_TEXT, AT(tokens), NULL, "lines of TENANT TOKEN [admin]"},
    {"anonymous", "", VALUE_NONE, AT(anonymous), NULL, "listen beyond loopback without tokens"},
    {"new-token", "", VALUE_NONE, AT(new_token), NULL, "add and print a token for each NAME"},
    {"admin", "", VALUE_NONE, AT(admin), NULL, "make the new tokens administrators'"},
    {"origin", "URL", VALUE_TEXT, AT(origin), NULL, "the public address behind a proxy"},
    {"tls-cert", "FILE", VALUE_TEXT, AT(tls_cert), NULL, "serve HTTPS with this PEM chain"},
    {"tls-key", "FILE", VALUE_TEXT, AT(tls_key), NULL, "and this key"},
    {"rate", "N", VALUE_NUMBER, AT(rate), NULL, "requests a second per tenant (no limit)"},
    {"max-waiting", "N", VALUE_COUNT, AT(max_waiting), "256", "waiting builds per tenant"},
    {"max-body", "SIZE", VALUE_SIZE, AT(max_body), "16M", "limit on one request"},
    {"max-held", "SIZE", VALUE_SIZE, AT(max_held), "128M", "limit on all requests at once"},
    {"max-connections", "N", VALUE_COUNT, AT(max_connections), "4096", "open at once"},
    {"build-seconds", "N", VALUE_NUMBER, AT(build_seconds), "10", "limit on one build's time"},
    {"build-memory", "SIZE", VALUE_SIZE, AT(build_memory), "512M", "and on its memory"},
    {"client-seconds", "N", VALUE_NUMBER, AT(client_seconds), "30", "wait for a slow client"},
    {"no-sandbox", "", VALUE_NONE, AT(no_sandbox), NULL, "for systems that lack seccomp"},
    {"version", "", VALUE_NONE, AT(version), NULL, "print the version and the compiler's digest"},
    {"help", "", VALUE_NONE, AT(help), NULL, "print this"},
};

// Takes K, M, G or T, in either case, and then B or iB. All are powers of 1,024.
static double scale_of(const char *unit) {
    static const char prefixes[] = "KMGT";
    unit += *unit == ' ';
    const char *prefix = *unit ? strchr(prefixes, toupper((unsigned char)*unit)) : NULL;
    unit += prefix != NULL;
    if (*unit && strcasecmp(unit, "B") != 0 && !(prefix && strcasecmp(unit, "iB") == 0))
        return 0;
    return prefix ? (double)((uint64_t)1 << 10 * (prefix - prefixes + 1)) : 1;
}

static bool set(Settings *settings, const Flag *flag, const char *text) {
    void *field = (char *)settings + flag->offset;
    if (flag->type == VALUE_NONE)
        return *(bool *)field = true;
    if (flag->type == VALUE_TEXT)
        return *(*(const char **)field = text);
    char *unit;
    double number = strtod(text, &unit);
    number *= flag->type == VALUE_SIZE ? scale_of(unit) : !*unit;
    if (!(number > 0 && number < (flag->type == VALUE_SIZE ? 1e13 : 1e9)))
        return false;
    if (flag->type == VALUE_NUMBER) {
        *(double *)field = number;
        return true;
    }
    *(uint64_t *)field = (uint64_t)number;
    return flag->type == VALUE_SIZE ? number >= 1 : number == (double)(uint64_t)number;
}

static const char *find_conflict(const Settings *settings) {
    if (settings->new_token && !(settings->tokens && settings->new_tenants.count))
        return "write nescd --tokens FILE --new-token NAME...";
    if (!settings->new_token && (settings->new_tenants.count || settings->admin))
        return "names and --admin go only with --new-token";
    if (settings->tokens && settings->anonymous)
        return "--tokens and --anonymous exclude each other";
    if (!settings->tls_cert != !settings->tls_key)
        return "--tls-cert and --tls-key go together";
    if (settings->origin && strncasecmp(settings->origin, "http://", 7) != 0 &&
        strncasecmp(settings->origin, "https://", 8) != 0)
        return "--origin must start with http:// or https://";
    if (settings->max_body > settings->max_held)
        return "--max-body cannot be more than --max-held";
    return settings->workers > MAX_WORKERS ? "--workers can be at most 512" : NULL;
}

bool settings_read(Settings *settings, int count, char **arguments) {
    static const char *const expected[] = {[VALUE_TEXT] = "a value",
                                           [VALUE_SIZE] = "a size such as 500M or 2G",
                                           [VALUE_COUNT] = "a whole number above 0",
                                           [VALUE_NUMBER] = "a number above 0"};
    cpu_set_t processors;
    bool is_known = sched_getaffinity(0, sizeof processors, &processors) == 0;
    *settings = (Settings){.workers = is_known ? (uint64_t)CPU_COUNT(&processors) : 1};
    settings->workers = settings->workers > MAX_WORKERS ? MAX_WORKERS : settings->workers;
    struct option options[COUNT_OF(flags) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        options[i] =
            (struct option){flags[i].name, flags[i].type != VALUE_NONE, NULL, FIRST_FLAG + (int)i};
        if (flags[i].preset)
            set(settings, &flags[i], flags[i].preset);
    }
    for (int found; (found = getopt_long(count, arguments, "h", options, NULL)) != -1;) {
        if (found == '?')
            return false;
        const Flag *flag = &flags[found == 'h' ? COUNT_OF(flags) - 1 : (size_t)found - FIRST_FLAG];
        if (!set(settings, flag, optarg)) {
            fprintf(stderr, "nescd: --%s needs %s, not \"%s\"\n", flag->name, expected[flag->type],
                    optarg);
            return false;
        }
    }
    settings->new_tenants =
        (Names){(const char *const *)arguments + optind, (size_t)(count - optind)};
    const char *conflict = settings->help ? NULL : find_conflict(settings);
    if (conflict)
        fprintf(stderr, "nescd: %s\n", conflict);
    return !conflict;
}

void settings_print_help(void) {
    puts("usage: nescd [OPTION]...\n"
         "       nescd --tokens FILE --new-token [--admin] NAME...\n\n"
         "Compiles Pascal programs to NES ROMs for clients that speak JSON-RPC over HTTP.\n");
    for (const Flag *flag = flags; flag < flags + COUNT_OF(flags); flag++) {
        printf("  --%s %-*s %s", flag->name, 18 - (int)strlen(flag->name), flag->placeholder,
               flag->help);
        if (flag->preset)
            printf(" (%s)", flag->preset);
        putchar('\n');
    }
    puts("\nSIGTERM finishes the accepted requests and exits. SIGHUP rereads the tokens.");
}
