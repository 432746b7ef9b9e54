// compiler.c: the stages, in order.
#include "compiler/compiler.h"

#include "compiler/diagnostics/diagnostics.h"
#include "compiler/generate/generate.h"
#include "compiler/generate/shrink.h"
#include "compiler/link/link.h"
#include "compiler/nes/nes.h"

#include <time.h>

// Notes the time since the stage before. Only `--time` makes the compiler read a clock.
static void end_stage(Build *build, const char *stage, struct timespec *since) {
    if (!build->request->options.time)
        return;
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    long elapsed = (now.tv_sec - since->tv_sec) * 1000000 + (now.tv_nsec - since->tv_nsec) / 1000;
    if (stage)
        VECTOR_PUSH(build->arena, build->result->times, (StageTime){stage, (uint32_t)elapsed});
    *since = now;
}

static LinkOutcome translate(Build *build, const Program *program, Goal goal,
                             struct timespec *clock) {
    const Plan *plan = plan_program(build, program, goal);
    end_stage(build, "plan", clock);
    if (!plan)
        return LINK_FAILED;
    Unit unit;
    generate_program(&unit, plan);
    LinkOutcome outcome;
    uint32_t excess = 0;
    do {
        end_stage(build, "generate", clock);
        outcome = link_image(build, &unit.image, goal == GOAL_SPEED ? &excess : NULL);
        end_stage(build, "link", clock);
    } while (outcome == LINK_ROM_FULL && shrink_program(&unit, excess));
    return outcome;
}

// It may run again, which counts and reports nothing twice.
static const Program *check(Build *build, Goal goal, struct timespec *clock) {
    build->sources.count = build->diagnostics.count = build->warning_count = 0;
    memset(build->result->cache, 0, sizeof build->result->cache);
    build->dump = (Text){.arena = build->arena};
    build->saves_bytes = goal == GOAL_SIZE;
    const Program *program = check_program(build);
    end_stage(build, "check", clock);
    return program;
}

static void run_stages(Build *build) {
    struct timespec clock = {0};
    end_stage(build, NULL, &clock);
    const CompileOptions *options = &build->request->options;
    Goal goal = options->unoptimized                       ? GOAL_PLAIN
                : names_contain(options->disable, "speed") ? GOAL_SIZE
                                                           : GOAL_SPEED;
    const Program *program = check(build, goal, &clock);
    if (program && !diagnostics_failed(build) &&
        translate(build, program, goal, &clock) == LINK_ROM_FULL) {
        if (program->buys_speed)
            program = check(build, GOAL_SIZE, &clock);
        if (program)
            translate(build, program, GOAL_SIZE, &clock);
    }
    diagnostics_finish(build);
    CompileResult *result = build->result;
    result->ok = !build->error_count;
    result->rom = result->ok ? result->rom : (Bytes){0};
    result->dump = build->dump.data;
}

// False if an arena ran out.
static bool run_guarded(Build *build, jmp_buf *exhausted) {
    if (setjmp(*exhausted))
        return false;
    run_stages(build);
    return true;
}

CompileResult compiler_build(Arena *arena, const CompileRequest *request) {
    CompileResult result = {0};
    jmp_buf exhausted, *outer = arena->exhausted;
    Arena scratch = {.limit = arena->limit, .exhausted = &exhausted};
    const Console *console = request->console ? request->console : &nes_console;
    Build build = {arena, &scratch, request, console, .result = &result};
    arena->exhausted = &exhausted;
    if (!run_guarded(&build, &exhausted))
        result = (CompileResult){.out_of_memory = true};
    arena->exhausted = outer;
    arena_free(&scratch);
    return result;
}
