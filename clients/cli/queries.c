// queries.c: the commands `explain`, `stats` and `call`.
#include "clients/cli/backend.h"
#include "clients/cli/terminal.h"
#include "compiler/base/plaintext.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PAGE_COLUMNS = 80, MAX_PARAMS_BYTES = 16 << 20 };

static void print_wrapped(const char *text) {
    while (*text) {
        size_t size = strcspn(text, "\n");
        const char *space = size > PAGE_COLUMNS ? memrchr(text, ' ', PAGE_COLUMNS + 1) : NULL;
        size = space && *text != ' ' ? (size_t)(space - text) : size;
        printf("%.*s\n", (int)size, text);
        text += size + (text[size] != '\0');
    }
}

static Status run_explain(Invocation *invocation) {
    const char *wanted = command_operand(invocation, 0);
    size_t count;
    const Explanation *rows = compiler_explanations(&count);
    const Explanation *found = NULL;
    for (size_t i = 0; i < count; i++) {
        if (!wanted)
            printf("%s  %s\n", rows[i].code, rows[i].title);
        else if (!strcasecmp(rows[i].code, wanted) || (!found && !strcmp(rows[i].code + 1, wanted)))
            found = &rows[i];
    }
    if (wanted && !found)
        return command_fail(STATUS_USAGE,
                            "no diagnostic has the code '%s'\n"
                            "'nescd-client explain' lists them.",
                            wanted);
    if (found) {
        printf("%s: %s\n\n", found->code, found->title);
        print_wrapped(found->explanation);
    }
    return STATUS_DONE;
}

// In ASCII, so that no character in it can act on a terminal.
static void print_json(const json_t *value) {
    json_dumpf(value, stdout,
               JSON_INDENT(2) | JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
    putchar('\n');
}

static Status print_call(Invocation *invocation, const char *method, const char *params) {
    json_t *result = NULL;
    Status status = backend_call(invocation, method, params, &result);
    if (status)
        return status;
    print_json(result);
    status = json_is_false(json_object_get(result, "ok")) ? STATUS_FAILED : STATUS_DONE;
    json_decref(result);
    return status;
}

static Status run_stats(Invocation *invocation) {
    if (!command_setting(invocation, "server", "NESCD_SERVER") && !getenv("NESCD_CACHE"))
        terminal_note("note: there is nothing to count without --server or $NESCD_CACHE");
    return print_call(invocation, "stats", NULL);
}

static Status run_call(Invocation *invocation) {
    const char *params = command_operand(invocation, 1);
    if (params && strcmp(params, "-") == 0) {
        Bytes input;
        int error =
            file_read_descriptor(invocation->arena, STDIN_FILENO, 0, MAX_PARAMS_BYTES, &input);
        if (error)
            return command_fail(STATUS_USAGE, "cannot read the input: %s", file_error_text(error));
        input = plaintext_decode(invocation->arena, input);
        params = arena_string(invocation->arena, (const char *)input.data, input.size);
    }
    if (params) {
        json_error_t error;
        json_t *parsed = json_loads(params, JSON_REJECT_DUPLICATES, &error);
        if (!parsed)
            return command_fail(STATUS_USAGE, "the parameters are not a JSON object or array: %s",
                                error.text);
        json_decref(parsed);
    }
    return print_call(invocation, command_operand(invocation, 0), params);
}

const Command explain_command = {
    .name = "explain",
    .operands = "[CODE]",
    .max_operands = 1,
    .summary = "explain a diagnostic, or list them all",
    .details = "Example:\n  nescd-client explain E3042\n",
    .run = run_explain,
};

const Command stats_command = {
    .name = "stats",
    .summary = "print the figures of a server, or of the local cache, as JSON",
    .details = "A server shows the tenant of $NESCD_TOKEN alone. With no server, the figures are\n"
               "those of the cache file that $NESCD_CACHE names.\n",
    .options =
        (const Option[]){{"json", NULL, "the default; accepted as by other commands", 0}, {0}},
    .run = run_stats,
};

const Command call_command = {
    .name = "call",
    .operands = "METHOD [JSON]",
    .min_operands = 1,
    .max_operands = 2,
    .summary = "call a JSON-RPC method and print its result",
    .details = "JSON gives the parameters; - reads them from standard input. With no server, the\n"
               "method runs in this process. A result with \"ok\": false gives exit status 1.\n\n"
               "Examples:\n"
               "  nescd-client call rpc.discover\n"
               "  nescd-client call explain '{\"code\": \"E3042\"}'\n",
    .run = run_call,
};
