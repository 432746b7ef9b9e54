// The tables of docs/runtime.md say what the builtins' rows say. UPDATE=1 rewrites their lines.
#include "compiler/nes/nes.h"

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static const char reference[] = "docs/runtime.md";
static const char row_start[] = "| `nes.";

static const char *type_name(TypeId type) {
    static const char *const names[] = {[TYPE_BYTE] = "byte",
                                        [TYPE_WORD] = "word",
                                        [TYPE_INTEGER] = "integer",
                                        [TYPE_BOOLEAN] = "boolean"};
    return type < TYPE_FIRST_OF_CONSOLE ? names[type]
                                        : nes_console.types[type - TYPE_FIRST_OF_CONSOLE].name;
}

static void add_parameter(Text *line, const BuiltinParameter *parameter, bool shares_type) {
    text_printf(line, "%s%s", parameter->passing == PASS_VAR ? "var " : "", parameter->name);
    if (parameter->passing == PASS_OPEN_ARRAY)
        text_printf(line, ": array of %s", type_name(parameter->type));
    else if (parameter->type && parameter->type != TYPE_BYTE && !shares_type)
        text_printf(line, ": %s", type_name(parameter->type));
}

static void add_row(Text *line, const Builtin *builtin) {
    text_printf(line, "%s%s", row_start, builtin->name);
    const BuiltinParameter *params = builtin->params;
    size_t count = 0;
    while (count < MOST_BUILTIN_PARAMETERS && params[count].name)
        count++;
    for (size_t i = 0; i < count; i++) {
        bool joins_previous =
            i > 0 && params[i].type == params[i - 1].type &&
            (params[i].passing == params[i - 1].passing || params[i].passing == PASS_RAW);
        bool joins_next = i + 1 < count && params[i].type == params[i + 1].type;
        text_add(line, i == 0 ? "(" : joins_previous ? ", " : "; ");
        add_parameter(line, &params[i], joins_next);
    }
    text_add(line, count ? ")" : builtin->result ? "()" : "");
    if (builtin->result)
        text_printf(line, ": %s", type_name(builtin->result));
    text_printf(line, "` | %s |\n", builtin->summary);
}

static const Builtin *builtin_in(const char *line) {
    if (strncmp(line, row_start, strlen(row_start)) != 0)
        return NULL;
    const char *name = line + strlen(row_start);
    size_t length = strcspn(name, "(`");
    for (uint32_t i = 0; i < nes_console.builtin_count; i++)
        if (strncmp(nes_console.builtins[i].name, name, length) == 0 &&
            !nes_console.builtins[i].name[length])
            return &nes_console.builtins[i];
    return NULL;
}

static void every_builtin_has_its_line(void **state) {
    (void)state;
    Arena arena = {0};
    FILE *file = fopen(reference, "r");
    assert_non_null(file);
    unsigned *lines = ARENA_ARRAY(&arena, unsigned, nes_console.builtin_count);
    Text page = {.arena = &arena}, wanted = {.arena = &arena};
    for (char line[1024]; fgets(line, sizeof line, file);) {
        const Builtin *builtin = builtin_in(line);
        text_add(&page, line);
        if (builtin) {
            add_row(&wanted, builtin);
            lines[builtin - nes_console.builtins]++;
        } else {
            text_add(&wanted, line);
        }
    }
    fclose(file);
    for (uint32_t i = 0; i < nes_console.builtin_count; i++)
        if (lines[i] != 1)
            fail_msg("nes.%s has %u lines in %s", nes_console.builtins[i].name, lines[i],
                     reference);
    if (getenv("UPDATE")) {
        file = fopen(reference, "w");
        assert_non_null(file);
        fputs(text_string(&wanted), file);
        assert_int_equal(fclose(file), 0);
    } else if (strcmp(text_string(&page), text_string(&wanted)) != 0) {
        fail_msg("%s is out of date: run make test T=runtime_reference UPDATE=1", reference);
    }
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_builtin_has_its_line)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
