// invocation.c: parses a command line by its option tables, and prints --help from the same.
#include "clients/cli/invocation.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_LONG_OPTION = 256, HELP_COLUMN = 30, MAX_GROUPS = 4 };

typedef struct {
    const char *title;
    const Option *options;
} OptionGroup;

typedef VECTOR(const Option *) OptionList;

static const Option help_options[] = {{"help", NULL, "print this help", 'h'}, {0}};

static size_t list_groups(const CommandRow *row, OptionGroup groups[MAX_GROUPS]) {
    size_t count = 0;
    groups[count++] = (OptionGroup){"Options", help_options};
    if (row->command->options)
        groups[count++] = (OptionGroup){NULL, row->command->options};
    if (row->command->builds)
        groups[count++] = (OptionGroup){"What to build", project_options};
    if (row->command->builds || row->calls_service)
        groups[count++] = (OptionGroup){"Server", server_options};
    return count;
}

static void print_option(Arena *arena, const Option *option) {
    const char *letter = option->letter ? text_format(arena, "-%c,", option->letter) : "";
    int width = printf("  %-3s --%s %s", letter, option->name, option->value ? option->value : "");
    if (width >= HELP_COLUMN)
        printf("\n%*s%s\n", HELP_COLUMN, "", option->help);
    else
        printf("%*s%s\n", HELP_COLUMN - width, "", option->help);
}

void invocation_print_help(Arena *arena, const CommandRow *row) {
    const Command *command = row->command;
    const char *operands = command->operands ? command->operands : "";
    printf("Usage: nescd-client %s %s%s[OPTION...]\n\n%s\n", command->name, operands,
           *operands ? " " : "", command->summary);
    OptionGroup groups[MAX_GROUPS];
    for (size_t i = 0, count = list_groups(row, groups); i < count; i++) {
        if (groups[i].title)
            printf("\n%s:\n", groups[i].title);
        for (const Option *option = groups[i].options; option->name; option++)
            print_option(arena, option);
    }
    if (command->details && *command->details)
        printf("\n%s%s", command->details, strchr(command->details, 0)[-1] == '\n' ? "" : "\n");
}

static OptionList list_options(Arena *arena, const CommandRow *row) {
    OptionList list = {0};
    OptionGroup groups[MAX_GROUPS];
    for (size_t i = 0, count = list_groups(row, groups); i < count; i++)
        for (const Option *option = groups[i].options; option->name; option++)
            VECTOR_PUSH(arena, list, option);
    return list;
}

// `code` is what getopt_long returned.
static const Option *find_option(OptionList list, int code) {
    for (uint32_t i = 0; i < list.count; i++)
        if (code == FIRST_LONG_OPTION + (int)i || (code && code == list.items[i]->letter))
            return list.items[i];
    return NULL;
}

static Status wrong_usage(const Invocation *invocation, const char *problem) {
    return command_fail(STATUS_USAGE, "%s\nSee 'nescd-client %s --help'.", problem,
                        invocation->command->name);
}

static const char *describe_refusal(Arena *arena, OptionList list, const char *argument) {
    const Option *option = find_option(list, optopt);
    if (option && option->value)
        return text_format(arena, "--%s needs a value: %s", option->name, option->value);
    if (option)
        return text_format(arena, "--%s takes no value", option->name);
    if (optopt)
        return text_format(arena, "unknown option '-%c'", optopt);
    return text_format(arena, "unknown or ambiguous option '%s'", argument);
}

static Status read_options(Invocation *invocation, OptionList list, int argc, char **argv) {
    Arena *arena = invocation->arena;
    struct option *names = ARENA_ARRAY(arena, struct option, list.count + 1);
    Text letters = {.arena = arena};
    text_add(&letters, ":");
    for (uint32_t i = 0; i < list.count; i++) {
        const Option *option = list.items[i];
        names[i] = (struct option){option->name, option->value ? required_argument : no_argument,
                                   NULL, FIRST_LONG_OPTION + (int)i};
        if (option->letter) {
            text_append(&letters, &option->letter, 1);
            text_add(&letters, option->value ? ":" : "");
        }
    }
    for (int code; (code = getopt_long(argc, argv, letters.data, names, NULL)) != -1;) {
        const Option *option = find_option(list, code);
        if (!option)
            return wrong_usage(invocation, describe_refusal(arena, list, argv[optind - 1]));
        VECTOR_PUSH(arena, invocation->given, (GivenOption){option, option->value ? optarg : ""});
    }
    invocation->operands = (Names){(const char *const *)argv + optind, (size_t)(argc - optind)};
    return STATUS_DONE;
}

static Status count_operands(const Invocation *invocation) {
    const Command *command = invocation->command;
    int count = (int)invocation->operands.count;
    if (count < command->min_operands)
        return wrong_usage(invocation, text_format(invocation->arena, "%s needs %s", command->name,
                                                   command->operands));
    if (command->max_operands >= 0 && count > command->max_operands)
        return wrong_usage(invocation,
                           text_format(invocation->arena, "unexpected argument '%s'",
                                       invocation->operands.items[command->max_operands]));
    return STATUS_DONE;
}

bool invocation_parse(Invocation *invocation, const CommandRow *row, int argc, char **argv,
                      Status *status) {
    invocation->command = row->command;
    *status = read_options(invocation, list_options(invocation->arena, row), argc, argv);
    if (*status)
        return false;
    if (command_has(invocation, "help")) {
        invocation_print_help(invocation->arena, row);
        return false;
    }
    *status = count_operands(invocation);
    return *status == STATUS_DONE;
}

Arena *command_arena(Invocation *invocation) {
    return invocation->arena;
}

const char *command_operand(const Invocation *invocation, size_t index) {
    return index < invocation->operands.count ? invocation->operands.items[index] : NULL;
}

const char *command_value(const Invocation *invocation, const char *option) {
    for (uint32_t i = invocation->given.count; i-- > 0;)
        if (strcmp(invocation->given.items[i].option->name, option) == 0)
            return invocation->given.items[i].value;
    return NULL;
}

bool command_has(const Invocation *invocation, const char *option) {
    return command_value(invocation, option) != NULL;
}

const char *command_setting(const Invocation *invocation, const char *option,
                            const char *variable) {
    const char *value = command_value(invocation, option);
    value = value ? value : getenv(variable);
    return value && *value ? value : NULL;
}

Names command_values(const Invocation *invocation, const char *option) {
    NameList values = {0};
    for (uint32_t i = 0; i < invocation->given.count; i++)
        if (strcmp(invocation->given.items[i].option->name, option) == 0)
            VECTOR_PUSH(invocation->arena, values, invocation->given.items[i].value);
    return (Names){values.items, values.count};
}

Names command_list(const Invocation *invocation, const char *option) {
    Arena *arena = invocation->arena;
    Names values = command_values(invocation, option);
    NameList words = {0};
    for (size_t i = 0; i < values.count; i++) {
        char *rest = arena_string(arena, values.items[i], strlen(values.items[i]));
        for (char *word; (word = strsep(&rest, ", "));)
            if (*word)
                VECTOR_PUSH(arena, words, word);
    }
    return (Names){words.items, words.count};
}

bool command_number(const Invocation *invocation, const char *option, uint32_t min, uint32_t max,
                    uint32_t *number) {
    const char *text = command_value(invocation, option);
    if (!text)
        return true;
    char *end;
    errno = 0;
    long long value = strtoll(text, &end, 10);
    if (errno || end == text || *end || value < min || value > max) {
        wrong_usage(invocation,
                    text_format(invocation->arena, "--%s takes a number from %u to %u, not '%s'",
                                option, min, max, text));
        return false;
    }
    *number = (uint32_t)value;
    return true;
}

bool command_allows(Invocation *invocation, const char *path) {
    return sandbox_check(&invocation->sandbox, path) == 0;
}

Status command_read(Invocation *invocation, const char *path, PathOrigin origin, size_t limit,
                    Bytes *content) {
    int error = sandbox_read(&invocation->sandbox, path, origin, limit, content);
    return error ? command_fail(STATUS_USAGE, "cannot read %s: %s", path, file_error_text(error))
                 : STATUS_DONE;
}

Status command_write(Invocation *invocation, const char *path, PathOrigin origin, Bytes content) {
    return sandbox_write(&invocation->sandbox, &(OutputFile){path, content}, 1, origin);
}
