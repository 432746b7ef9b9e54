// build.c: the commands `build` and `check`, and the same build for the commands that replay it.
#include "clients/cli/backend.h"
#include "clients/cli/gather.h"
#include "clients/cli/outputs.h"
#include "clients/cli/report.h"
#include "clients/cli/terminal.h"
#include "clients/cli/watch.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { WATCH_CACHE_BYTES = 16 << 20 };

typedef struct {
    Project project;
    Gathered gathered;
    Cache *cache; // that outlasts the job; may be NULL
    BuildResult result;
} Job;

static Status prepare(Invocation *invocation, const char *source, Job *job) {
    Status status = project_load(invocation, source, &job->project);
    job->project.options.check_only = invocation->command == &check_command;
    if (invocation->command != &build_command)
        job->project.options.emit = (Names){0};
    return status ? status : gather_program(&job->project, &job->gathered);
}

// Quotes only files that were sent. A name from a server is never opened.
static void add_diagnostic(Text *output, const Job *job, Quoter *quoter,
                           const Diagnostic *diagnostic, bool coloured) {
    const CompileRequest *request = &job->gathered.request;
    for (size_t i = 0; i < request->file_count; i++) {
        if (strcmp(request->files[i].name, diagnostic->file) == 0) {
            report_diagnostic(output, diagnostic, project_path(&job->project, diagnostic->file),
                              report_line(quoter, &request->files[i], diagnostic->line), coloured);
            return;
        }
    }
    report_diagnostic(output, diagnostic, diagnostic->file, (Bytes){0}, coloured);
}

static void print_diagnostics(Arena *arena, const Job *job) {
    const CompileResult *compiled = &job->result.compiled;
    if (compiled->ok && !compiled->diagnostics.count)
        return;
    Text output = {.arena = arena};
    Quoter quoter = {.finder.arena = arena};
    bool coloured = command_colours(STDERR_FILENO);
    const char *first_code = NULL;
    uint32_t errors = 0;
    for (uint32_t i = 0; i < compiled->diagnostics.count; i++) {
        const Diagnostic *diagnostic = &compiled->diagnostics.items[i];
        add_diagnostic(&output, job, &quoter, diagnostic, coloured);
        if (diagnostic->is_error && errors++ == 0)
            first_code = diagnostic->code;
    }
    fputs(text_string(&output), stderr);
    if (errors)
        terminal_note("%u error%s; for more, try 'nescd-client explain %s'", errors,
                      errors == 1 ? "" : "s", first_code);
    else if (!compiled->ok)
        terminal_note("the build failed%s", compiled->diagnostics.count ? " on its warnings" : "");
}

// A file that changed after the last ROM was written is taken to be new to a server.
static const bool *guess_new_files(Arena *arena, const Job *job) {
    Stamp rom = stamp_of(job->project.output);
    bool *is_new = ARENA_ARRAY(arena, bool, job->gathered.stamps.count);
    for (uint32_t i = 0; rom.mode && i < job->gathered.stamps.count; i++)
        is_new[i] = job->gathered.stamps.items[i].changed > rom.changed;
    return is_new;
}

static Status compile(Invocation *invocation, Job *job) {
    const Gathered *gathered = &job->gathered;
    job->gathered.request.is_brief = !command_has(invocation, "json");
    job->result = (BuildResult){.request = &gathered->request};
    for (uint32_t i = 0; i < gathered->refusals.count; i++)
        VECTOR_PUSH(invocation->arena, job->result.compiled.diagnostics,
                    gathered->refusals.items[i]);
    if (gathered->refusals.count == 0) {
        Order order = {&gathered->request, job->cache, guess_new_files(invocation->arena, job)};
        Status status = backend_build(invocation, &order, &job->result);
        if (status)
            return status;
    }
    print_diagnostics(invocation->arena, job);
    return job->result.compiled.ok ? STATUS_DONE : STATUS_FAILED;
}

static void print_times(Arena *arena, const CompileResult *compiled) {
    uint64_t total = 0;
    for (uint32_t i = 0; i < compiled->times.count; i++) {
        const StageTime *time = &compiled->times.items[i];
        fprintf(stderr, "%-12s %8u us\n", terminal_line(arena, time->stage), time->microseconds);
        total += time->microseconds;
    }
    if (compiled->times.count)
        fprintf(stderr, "%-12s %8llu us\n", "total", (unsigned long long)total);
}

static void print_summary(Arena *arena, const Job *job) {
    const CompileResult *compiled = &job->result.compiled;
    printf("%s", terminal_line(arena, job->project.output));
    for (uint32_t i = 0; i < compiled->usage.count; i++) {
        const Usage *usage = &compiled->usage.items[i];
        printf("%s %s %u/%u", i ? "," : ":", terminal_line(arena, usage->name), usage->used,
               usage->limit);
    }
    putchar('\n');
}

static Status finish(Invocation *invocation, Job *job) {
    Arena *arena = invocation->arena;
    const CompileResult *compiled = &job->result.compiled;
    Status status = compile(invocation, job);
    bool writes = status == STATUS_DONE && invocation->command == &build_command;
    bool has_marked = status == STATUS_FAILED && compiled->emitted.count;
    Status written =
        writes || has_marked ? outputs_write(&job->project, &job->gathered, compiled) : STATUS_DONE;
    status = written ? written : status;
    if (status != STATUS_DONE && status != STATUS_FAILED)
        return status;
    if (command_has(invocation, "json")) {
        puts(result_to_json(arena, &job->result, false));
        return status;
    }
    print_times(arena, compiled);
    if (compiled->dump && *compiled->dump)
        fputs(command_printable(arena, compiled->dump), stdout);
    else if (writes && !command_has(invocation, "quiet") && !path_is_stream(job->project.output))
        print_summary(arena, job);
    return status;
}

static Digest fingerprint(Arena *arena, const Job *job) {
    const CompileRequest *request = &job->gathered.request;
    Text all = {.arena = arena};
    text_printf(&all, "%s\n%s\n%u\n", job->project.output,
                options_to_json(arena, &request->options), job->gathered.refusals.count);
    for (size_t i = 0; i < request->file_count; i++) {
        Digest digest = digest_of(request->files[i].content);
        text_append(&all, request->files[i].name, strlen(request->files[i].name) + 1);
        text_append(&all, &digest, sizeof digest);
    }
    return digest_of(text_bytes(&all));
}

// Builds unless the inputs are those of `*last`, since writing the ROM itself changes a folder.
static Status build_if_changed(Invocation *invocation, Job *job, Digest *last) {
    Status status = prepare(invocation, command_operand(invocation, 0), job);
    Digest inputs = status ? (Digest){0} : fingerprint(invocation->arena, job);
    if (!status && memcmp(&inputs, last, sizeof inputs) != 0) {
        status = finish(invocation, job);
        terminal_note("watching for changes; Ctrl-C stops");
    }
    *last = status == STATUS_UNAVAILABLE ? (Digest){0} : inputs;
    return status;
}

static Status watch(Invocation *invocation) {
    Digest last = {0};
    Watcher watcher = watch_start();
    Cache *cache = cache_open(&(CacheSettings){.size = WATCH_CACHE_BYTES});
    for (bool is_first = true;; is_first = false) {
        ArenaMark mark = arena_mark(invocation->arena);
        Job job = {.project.sandbox.keeps_stamps = true, .cache = cache};
        if (build_if_changed(invocation, &job, &last) == STATUS_USAGE && is_first) {
            cache_close(cache);
            return STATUS_USAGE;
        }
        watch_wait(watcher, &job.project.sandbox);
        arena_release(invocation->arena, mark);
    }
}

static Status run_build(Invocation *invocation) {
    if (command_has(invocation, "watch"))
        return watch(invocation);
    Job job = {0};
    Status status = prepare(invocation, command_operand(invocation, 0), &job);
    return status ? status : finish(invocation, &job);
}

Status command_build(Invocation *invocation, const char *source, BuiltProgram *program) {
    Job job = {0};
    Status status = prepare(invocation, source, &job);
    if (status)
        return status;
    invocation->sandbox = job.project.sandbox;
    job.gathered.request.options.debug = true;
    status = compile(invocation, &job);
    if (status == STATUS_DONE && !job.result.compiled.debug)
        return command_fail(STATUS_UNAVAILABLE, "the build gave no debug information");
    *program = (BuiltProgram){job.result.compiled.rom, job.result.compiled.debug,
                              project_path(&job.project, "."), job.gathered.request.entry};
    return status;
}

// `check` takes those from WATCH_OPTION on.
enum { WATCH_OPTION = 3 };
static const Option build_options[] = {
    {"output", "ROM", "default: as nescd.json says, or the source's name with .nes", 'o'},
    {"emit", EMITTED_KINDS, "also write a ca65 listing, Mesen or FCEUX labels, or marked art", 0},
    {"quiet", NULL, "print no summary", 'q'},
    [WATCH_OPTION] = {"watch", NULL, "run again whenever an input changes", 'w'},
    {"dump", "STAGES", "print " DUMPED_STAGES, 0},
    {"dump-routine", "NAME", "narrow --dump to one routine", 0},
    {"time", NULL, "print each stage's microseconds", 0},
    {0},
};

#define FINDING_THE_PROGRAM                                                                        \
    "SOURCE is a program or a project's folder. Without it, the nearest nescd.json names the\n"    \
    "program, or else it is the only one in the working folder. Units and assets are found by\n"   \
    "following the source.\n\n"                                                                    \
    "Environment:\n"                                                                               \
    "  NESCD_SERVER   the server; without one, the compiler runs in this process\n"                \
    "  NESCD_TOKEN    the token to show the server\n"                                              \
    "  NESCD_CACHE    a cache file for local builds; without one, none is used\n"

const Command build_command = {
    .name = "build",
    .operands = "[SOURCE]",
    .max_operands = 1,
    .summary = "compile a program into a ROM and its map",
    .details =
        FINDING_THE_PROGRAM "\nExamples:\n"
                            "  nescd-client build --watch\n"
                            "  nescd-client build game.nsp --chr tiles.chr -o out/game.nes\n"
                            "  nescd-client build --server https://nescd.example.org --fallback\n",
    .options = build_options,
    .builds = true,
    .run = run_build,
};

const Command check_command = {
    .name = "check",
    .operands = "[SOURCE]",
    .max_operands = 1,
    .summary = "report a program's errors and warnings, and write nothing",
    .details = FINDING_THE_PROGRAM,
    .options = build_options + WATCH_OPTION,
    .builds = true,
    .run = run_build,
};
