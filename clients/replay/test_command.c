// test_command.c: `nescd-client test`.
#include "clients/replay/report.h"
#include "clients/replay/script/script.h"
#include "compiler/base/plaintext.h"

#include <dirent.h>
#include <errno.h>
#include <libgen.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { DEFAULT_FRAMES = 3600, DEFAULT_SECONDS = 5, MAX_WORKERS = 256, MAX_SCRIPT_SIZE = 16 << 20 };
enum { SCRIPTS_PER_WORKER = 8, BATCH_MEMORY = 16 << 20 };

typedef struct {
    TestSettings settings;
    Arena *arena;
    uint32_t workers;
    VECTOR(Script) scripts;
    VECTOR(TestJob) jobs;
} Run;

static const Option options[] = {
    {"filter", "TEXT", "run only the tests whose name or file contains TEXT", 'k'},
    {"update", NULL, "write the reference pictures that are missing or differ", 'u'},
    {"junit", "FILE.xml", "also write the results as JUnit XML", 0},
    {"jobs", "N", "run N tests at a time (default: one for each processor)", 'j'},
    {"frames", "N", "the most frames that a test may run (default 3600)", 0},
    {"timeout", "SECONDS", "the CPU time that a test's own Lua code may take (default 5)", 0},
    CHECK_OPTIONS,
    {0}};

static bool read_options(Run *run) {
    TestSettings *settings = &run->settings;
    cpu_set_t processors;
    int count = sched_getaffinity(0, sizeof processors, &processors) ? 1 : CPU_COUNT(&processors);
    run->workers = count < MAX_WORKERS ? count : MAX_WORKERS;
    settings->frame_limit = DEFAULT_FRAMES;
    settings->seconds = DEFAULT_SECONDS;
    settings->update = command_has(settings->invocation, "update");
    return command_number(settings->invocation, "jobs", 1, MAX_WORKERS, &run->workers) &&
           command_number(settings->invocation, "frames", 0, MAX_FRAMES, &settings->frame_limit) &&
           command_number(settings->invocation, "timeout", 1, 86400, &settings->seconds);
}

static char *folder_of(Arena *arena, const char *path) {
    return dirname(arena_string(arena, path, strlen(path)));
}

// A script in PROJECT/tests is about that project, wherever the command is given.
static const char *project_of(Arena *arena, const char *script) {
    const char *folder = folder_of(arena, script), *slash = strrchr(folder, '/');
    return slash && strcmp(slash, "/tests") == 0 ? folder_of(arena, folder) : NULL;
}

// Sorts the operands into scripts and at most one program.
static Status read_operands(Run *run, const char **source) {
    const char *operand;
    for (size_t i = 0; (operand = command_operand(run->settings.invocation, i)); i++) {
        if (text_ends_with(operand, ".lua"))
            VECTOR_PUSH(run->arena, run->scripts,
                        (Script){.path = operand, .origin = NAMED_BY_USER});
        else if (*source)
            return command_fail(STATUS_USAGE,
                                "%s and %s: name one program, and scripts that end in .lua",
                                *source, operand);
        else
            *source = operand;
    }
    if (*source || !run->scripts.count)
        return STATUS_DONE;
    *source = project_of(run->arena, run->scripts.items[0].path);
    for (uint32_t i = 1; i < run->scripts.count && *source; i++) {
        const char *other = project_of(run->arena, run->scripts.items[i].path);
        if (other && strcmp(other, *source) != 0)
            return command_fail(STATUS_USAGE,
                                "the scripts belong to %s and to %s; test one project at a time",
                                *source, other);
    }
    return STATUS_DONE;
}

static int is_script(const struct dirent *entry) {
    return entry->d_name[0] != '.' && text_ends_with(entry->d_name, ".lua");
}

static const char *tests_folder(const Run *run) {
    const char *root = run->settings.subject->root;
    if (!root || strcmp(root, ".") == 0)
        return "tests";
    size_t length = strlen(root);
    bool ends_in_dot = length > 2 && strcmp(root + length - 2, "/.") == 0;
    return text_format(run->arena, "%.*s/tests", (int)(ends_in_dot ? length - 2 : length), root);
}

static void find_scripts(Run *run) {
    struct dirent **entries = NULL;
    int count = scandir(tests_folder(run), &entries, is_script, alphasort);
    for (int i = 0; i < count; i++) {
        const char *path = text_format(run->arena, "%s/%s", tests_folder(run), entries[i]->d_name);
        VECTOR_PUSH(run->arena, run->scripts, (Script){.path = path, .origin = NAMED_BY_PROJECT});
        free(entries[i]);
    }
    free((void *)entries);
}

// A script that lies in the project is the project's, and so may not reach outside it through a
// link in place of its pictures, whoever names it.
static bool lies_in_project(const Run *run, const char *path) {
    char *root = realpath(run->settings.subject->root, NULL), *file = realpath(path, NULL);
    size_t length = root ? strlen(root) : 0;
    bool inside = root && file && strncmp(root, file, length) == 0 && file[length] == '/';
    free(root);
    free(file);
    return inside;
}

static Status read_scripts(Run *run) {
    const char *root = run->settings.subject->root;
    if (!run->scripts.count && !root)
        return command_fail(STATUS_USAGE, "a ROM belongs to no project; name the scripts too");
    if (!run->scripts.count && !command_allows(run->settings.invocation, tests_folder(run)))
        return command_fail(STATUS_USAGE, "cannot read %s: it lies outside the project",
                            tests_folder(run));
    if (!run->scripts.count)
        find_scripts(run);
    for (uint32_t i = 0; i < run->scripts.count; i++) {
        Script *script = &run->scripts.items[i];
        if (root && lies_in_project(run, script->path))
            script->origin = NAMED_BY_PROJECT;
        Status status = command_read(run->settings.invocation, script->path, script->origin,
                                     MAX_SCRIPT_SIZE, &script->text);
        if (status)
            return status;
        script->text = plaintext_decode(run->arena, script->text);
    }
    return STATUS_DONE;
}

static void add_tests(Run *run, Script *script) {
    const char *filter = command_value(run->settings.invocation, "filter");
    for (uint32_t i = 0; i < script->test_names.count; i++) {
        const char *name = script->test_names.items[i];
        if (!filter || strcasestr(name, filter) || strcasestr(script->path, filter))
            VECTOR_PUSH(run->arena, run->jobs, (TestJob){script, (int)i, name, NULL});
    }
}

// A script that does not load counts as a failed test, whatever the filter.
static void load_script(Run *run, TestJob *trial) {
    if (job_passed(trial)) {
        json_decref(trial->result);
        trial->result = script_load(&run->settings, trial->script);
    }
    if (job_passed(trial)) {
        json_decref(trial->result);
        add_tests(run, trial->script);
    } else {
        VECTOR_PUSH(run->arena, run->jobs, *trial);
    }
}

static void print_label(bool passed, const char *label) {
    if (command_colours(STDOUT_FILENO))
        printf("\033[%sm%s\033[0m", passed ? "32" : "1;31", label);
    else
        fputs(label, stdout);
}

static void print_job(const TestSettings *settings, const TestJob *job) {
    static const char indent[] = "        ";
    Arena *arena = command_arena(settings->invocation);
    print_label(job_passed(job), job_passed(job) ? "ok  " : "FAIL");
    report_print(arena, text_format(arena, "  %s: %s\n", job->script->path, job->name));
    if (!job_passed(job))
        report_print(arena, job_describe_failure(arena, job, indent));
    report_print(arena, job_output(arena, job, "        > "));
    const json_t *updated = json_object_get(job->result, "updated");
    for (size_t i = 0; i < json_array_size(updated); i++)
        printf("%swrote %s\n", indent, json_string_value(json_array_get(updated, i)));
    fflush(stdout);
}

static void explain_no_tests(const Run *run) {
    const char *filter = command_value(run->settings.invocation, "filter");
    if (!run->scripts.count)
        command_fail(STATUS_FAILED, "no tests: there is no %s/*.lua", tests_folder(run));
    else if (filter)
        command_fail(STATUS_FAILED, "no test has `%s` in its name or its file's", filter);
    else
        command_fail(STATUS_FAILED,
                     "no tests: write one as test(\"name\", function(game) ... end)");
}

static Status report(Run *run) {
    Invocation *invocation = run->settings.invocation;
    uint32_t count = run->jobs.count, failed = 0;
    for (uint32_t i = 0; i < count; i++)
        failed += !job_passed(&run->jobs.items[i]);
    if (count == 0)
        explain_no_tests(run);
    if (command_has(invocation, "json")) {
        putchar('{');
        report_end_json(jobs_json(run->arena, run->jobs.items, count));
    } else if (count) {
        print_label(!failed,
                    text_format(run->arena, "\n%u passed, %u failed", count - failed, failed));
        putchar('\n');
    }
    Status status = STATUS_DONE;
    if (command_has(invocation, "junit")) {
        const char *xml = jobs_junit(run->arena, run->jobs.items, count);
        status = command_write(invocation, command_value(invocation, "junit"), NAMED_BY_USER,
                               string_bytes(xml));
    }
    return status ? status : failed || !count ? STATUS_FAILED : STATUS_DONE;
}

// Every loaded script takes memory and makes each fork slower, so only some are loaded at a time.
// Returns how many it has run, or 0 if a process could not be started.
static uint32_t run_batch(Run *run, TestJob *trials, uint32_t most) {
    bool prints = !command_has(run->settings.invocation, "json");
    uint32_t first = run->jobs.count, count = 0;
    for (size_t memory = 0; count < most && memory < BATCH_MEMORY; count++) {
        load_script(run, &trials[count]);
        memory += script_memory(trials[count].script);
    }
    bool has_run = first == run->jobs.count ||
                   jobs_run(&run->settings, run->jobs.items + first, run->jobs.count - first,
                            run->workers, prints ? print_job : NULL);
    for (uint32_t i = 0; i < count; i++)
        script_close(trials[i].script);
    return has_run ? count : 0;
}

static bool run_batches(Run *run) {
    uint32_t count = run->scripts.count, most = SCRIPTS_PER_WORKER * run->workers;
    TestJob *trials = ARENA_ARRAY(run->arena, TestJob, count);
    for (uint32_t i = 0; i < count; i++)
        trials[i] = (TestJob){&run->scripts.items[i], TRIAL_LOAD, "(loading the file)", NULL};
    if (!jobs_run(&run->settings, trials, count, run->workers, NULL))
        return false;
    for (uint32_t first = 0, done; first < count; first += done)
        if (!(done = run_batch(run, trials + first, count - first < most ? count - first : most)))
            return false;
    return true;
}

static Status run_scripts(Run *run) {
    run->settings.booted = script_boot(&run->settings, run->settings.subject->options.seed);
    if (!run_batches(run))
        return command_fail(STATUS_USAGE, "cannot start a test: %s", strerror(errno));
    Status status = report(run);
    for (uint32_t i = 0; i < run->jobs.count; i++)
        json_decref(run->jobs.items[i].result);
    return status;
}

static Status run_tests(Invocation *invocation) {
    Subject subject = {0};
    Run run = {.settings = {.invocation = invocation, .subject = &subject},
               .arena = command_arena(invocation)};
    const char *source = NULL;
    Status status = read_options(&run) ? read_operands(&run, &source) : STATUS_USAGE;
    if (!status)
        status = subject_open(invocation, source, &subject);
    if (!status)
        status = read_scripts(&run);
    if (!status)
        status = run_scripts(&run);
    emulator_close(subject.emulator);
    return status;
}

const Command test_command = {
    .name = "test",
    .operands = "[SOURCE or ROM] [FILE.lua...]",
    .max_operands = 1 << 20,
    .summary = "run a project's Lua tests on the emulator",
    .details =
        "Without FILE it runs tests/*.lua of the project. The checks of `replay` are always on.\n"
        "See docs/testing.md.",
    .options = options,
    .builds = true,
    .run = run_tests,
};
