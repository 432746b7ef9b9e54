// random_programs.c: tries random programs on the compiler, and shrinks those that fail.
#include "tests/harness/builds.h"
#include "tests/random/generator.h"
#include "tests/random/trial.h"

#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char USAGE[] =
    "usage: random-programs [OPTION...] run FIRST COUNT   try these seeds, and list the failures\n"
    "       random-programs [OPTION...] check PROGRAM     try one\n"
    "       random-programs [OPTION...] shrink PROGRAM    print a minimal one that fails alike\n"
    "       random-programs print PROGRAM                 print its source\n"
    "       random-programs files PROGRAM FOLDER          write it as main.nsp and its units\n"
    "A PROGRAM is a seed, or a file that holds any units and then the program.\n"
    "  --only=default, --only=O0   one build, not also the other and one for size\n"
    "  --disable=PASS              skip a pass of the compiler; may be repeated\n";

enum { FILE_STEP_LIMIT = 100000000, MAX_DISABLED = 32 };

static int run_seeds(uint64_t first, uint64_t count, const TrialOptions *options) {
    uint64_t counts[VERDICT_WRONG + 1] = {0};
    Arena arena = {0};
    for (uint64_t seed = first; seed < first + count; seed++) {
        ArenaMark mark = arena_mark(&arena);
        Verdict verdict = trial_run_isolated(random_program(&arena, seed), options);
        counts[verdict.kind]++;
        if (verdict.kind != VERDICT_AGREES)
            printf("%" PRIu64 ": %s\n", seed, trial_describe(&arena, &verdict));
        arena_release(&arena, mark);
    }
    arena_free(&arena);
    uint64_t failed = count - counts[VERDICT_AGREES] - counts[VERDICT_TOO_LARGE];
    printf("%" PRIu64 " agree, %" PRIu64 " are too large, %" PRIu64 " fail\n",
           counts[VERDICT_AGREES], counts[VERDICT_TOO_LARGE], failed);
    return failed != 0;
}

static int write_files(Arena *arena, const char *source, const char *folder) {
    size_t count;
    const InputFile *files = harness_split(arena, source, &count);
    for (size_t i = 0; i < count; i++) {
        const char *path = text_format(arena, "%s/%s", folder, files[i].name);
        FILE *file = fopen(path, "wb");
        if (!file || !fwrite(files[i].content.data, files[i].content.size, 1, file) ||
            fclose(file)) {
            perror(path);
            return 2;
        }
    }
    return 0;
}

static int judge(Arena *arena, const char *source, bool shrinks, const TrialOptions *options) {
    Verdict verdict = trial_run_isolated(source, options);
    if (shrinks && verdict.kind >= VERDICT_TOO_LARGE)
        fputs(trial_shrink(arena, source, *options, &verdict), stdout);
    printf("// %s\n", verdict.kind ? trial_describe(arena, &verdict) : "agrees");
    return verdict.kind != VERDICT_AGREES;
}

static int dispatch(Arena *arena, int count, char **words, TrialOptions options) {
    if (count == 3 && !strcmp(words[0], "run"))
        return run_seeds(strtoull(words[1], NULL, 10), strtoull(words[2], NULL, 10), &options);
    if (count < 2)
        return -1;
    bool is_seed = !words[1][strspn(words[1], "0123456789")];
    const char *source = is_seed ? random_program(arena, strtoull(words[1], NULL, 10))
                                 : (const char *)harness_read_file(arena, words[1]).data;
    if (!source) {
        perror(words[1]);
        return 2;
    }
    if (count == 3 && !strcmp(words[0], "files"))
        return write_files(arena, source, words[2]);
    if (count == 2 && !strcmp(words[0], "print"))
        return fputs(source, stdout) < 0;
    bool shrinks = !strcmp(words[0], "shrink");
    if (!is_seed && !shrinks)
        options.step_limit = FILE_STEP_LIMIT;
    return count == 2 && (shrinks || !strcmp(words[0], "check"))
               ? judge(arena, source, shrinks, &options)
               : -1;
}

int main(int argc, char **argv) {
    static const struct option OPTIONS[] = {
        {"only", required_argument, NULL, 'o'}, {"disable", required_argument, NULL, 'd'}, {0}};
    const char *disabled[MAX_DISABLED];
    TrialOptions options = {.disable.items = disabled, .step_limit = RANDOM_STEP_LIMIT};
    bool is_valid = true;
    for (int option; (option = getopt_long(argc, argv, "", OPTIONS, NULL)) != -1;) {
        if (option == 'd' && options.disable.count < MAX_DISABLED)
            disabled[options.disable.count++] = optarg;
        else if (option == 'o' && !strcmp(optarg, "default"))
            options.skipped_builds = ~(1U << BUILD_DEFAULT);
        else if (option == 'o' && !strcmp(optarg, "O0"))
            options.skipped_builds = ~(1U << BUILD_UNOPTIMIZED);
        else
            is_valid = false;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    Arena arena = {0};
    int status = is_valid ? dispatch(&arena, argc - optind, argv + optind, options) : -1;
    arena_free(&arena);
    if (status < 0)
        fputs(USAGE, stderr);
    return status < 0 ? 2 : status;
}
