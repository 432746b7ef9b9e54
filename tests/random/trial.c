// trial.c: runs a ROM against the reference's prediction.
//
// The beam is moved by hand. Waits for the PPU end at once, and an NMI comes only when one is
// wanted: at a random cycle, or when the program has gone idle.
#include "tests/random/trial.h"

#include "tests/harness/builds.h"
#include "tests/reference/reference.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    BOOT_CYCLES = 200000,
    MAX_CYCLES_PER_STEP = 1500,
    POLLING_SLICE = 300,
    RUNNING_SLICE = 20000,      // less than the time from the top of the picture to VBlank
    HANG_MICROSECONDS = 250000, // of CPU time; and one more for each step that is allowed
};

typedef struct {
    const Prediction *prediction;
    Emulator *emulator;
    Verdict *verdict;
    int32_t *addresses;       // by observable; -1 if the result lacks it
    uint16_t watched[0x8000]; // by address: an observable, counted from 1
    uint32_t accesses, snapshots, interrupts_left, failed_polls;
    bool in_nmi;
    Event last;
    uint64_t random;
} Run;

static void PRINTF_LIKE(2, 3) wrong(Run *run, const char *format, ...) {
    if (run->verdict->kind == VERDICT_WRONG)
        return;
    va_list arguments;
    va_start(arguments, format);
    run->verdict->kind = VERDICT_WRONG;
    vsnprintf(run->verdict->detail, sizeof run->verdict->detail, format, arguments);
    va_end(arguments);
}

static bool is_running(const Run *run) {
    return run->emulator->console.ppu.control & CONTROL_NMI;
}

static void compare_access(Run *run, const Event *event, uint32_t observable) {
    const Prediction *prediction = run->prediction;
    const char *name = prediction->observables.items[observable].name;
    const char *verb = event->kind == EVENT_WRITE ? "writes" : "reads";
    if (run->accesses == prediction->accesses.count) {
        wrong(run, "$%04X %s %s after the last expected access", event->pc, verb, name);
        return;
    }
    ObservedAccess wanted = prediction->accesses.items[run->accesses++];
    if (wanted.observable != observable || wanted.value != event->value ||
        wanted.is_write != (event->kind == EVENT_WRITE))
        wrong(run, "access %u: $%04X %s %s = %u; expected a %s of %s = %u", run->accesses,
              event->pc, verb, name, event->value, wanted.is_write ? "write" : "read",
              prediction->observables.items[wanted.observable].name, wanted.value);
}

// INC, DEC and the shifts first write back what they have read, which only hardware notices.
static bool is_write_back(const Run *run, const Event *event) {
    const Event *last = &run->last;
    return event->kind == EVENT_WRITE && last->kind == EVENT_READ && last->pc == event->pc &&
           last->address == event->address && last->cycle + 1 == event->cycle;
}

static void observe(void *context, const Event *event) {
    Run *run = context;
    if (event->kind == EVENT_UNOFFICIAL_OPCODE || event->kind == EVENT_STACK_ESCAPE)
        wrong(run, "$%04X: an unofficial opcode, or a stack out of bounds", event->pc);
    if (event->kind != EVENT_READ && event->kind != EVENT_WRITE)
        return;
    if (event->address >= COUNT_OF(run->watched)) {
        if (event->kind == EVENT_WRITE)
            wrong(run, "$%04X writes to ROM", event->pc);
        return;
    }
    if (event->address == PPUSTATUS)
        run->failed_polls = event->value & STATUS_VBLANK ? 0 : run->failed_polls + 1;
    uint32_t watched = run->watched[event->address];
    if (!watched || run->in_nmi)
        return;
    bool is_shared = run->prediction->observables.items[watched - 1].is_shared;
    if (!is_shared || (is_running(run) && !is_write_back(run, event)))
        compare_access(run, event, watched - 1);
    run->last = *event;
}

static void compare_snapshot(Run *run) {
    const Prediction *prediction = run->prediction;
    const uint8_t *bytes = prediction->snapshots.items[run->snapshots++];
    for (uint32_t i = 0; i < prediction->observables.count; i++) {
        const Observable *global = &prediction->observables.items[i];
        for (uint32_t at = 0; global->absolute < 0 && at < global->size; at++) {
            int32_t address = run->addresses[i];
            unsigned seen = address < 0 ? 0 : emulator_peek(run->emulator, address + at);
            if (seen != bytes[at])
                wrong(run, "at wait %u of %u, byte %u of %s is %u; expected %u%s", run->snapshots,
                      prediction->snapshots.count, at, global->name, seen, bytes[at],
                      address < 0 ? " (it has no symbol)" : "");
        }
        bytes += global->size;
    }
}

static void interrupt(Run *run) {
    emulator_force_vblank(run->emulator);
    run->in_nmi = true;
}

// Returns false when all has been compared.
static bool when_idle(Run *run) {
    if (run->snapshots + 1 < run->prediction->snapshots.count) {
        compare_snapshot(run);
    } else if (run->interrupts_left) {
        run->interrupts_left--;
    } else {
        compare_snapshot(run);
        if (run->accesses < run->prediction->accesses.count)
            wrong(run, "only %u of %u accesses happen", run->accesses,
                  run->prediction->accesses.count);
        return false;
    }
    interrupt(run);
    return true;
}

static bool may_interrupt(const Run *run) {
    return is_running(run) && !run->in_nmi && run->prediction->threads_commute &&
           run->interrupts_left;
}

static uint64_t next_slice(Run *run) {
    if (!is_running(run))
        return POLLING_SLICE;
    if (!may_interrupt(run))
        return RUNNING_SLICE;
    run->random = run->random * 6364136223846793005ULL + 1442695040888963407ULL;
    return 1 + (run->random >> 40) % (16U << (run->random >> 32 & 0xFF) % 9);
}

static void play(Run *run) {
    Emulator *emulator = run->emulator;
    const uint64_t *cycle = &emulator->console.cpu.cycle;
    uint64_t limit = BOOT_CYCLES + (uint64_t)run->prediction->steps * MAX_CYCLES_PER_STEP;
    emulator->console.ppu.warm = true;
    while (run->verdict->kind == VERDICT_AGREES) {
        bool was_running = is_running(run);
        Stop stop = emulator_run(emulator, *cycle + next_slice(run));
        if (stop == STOP_JAMMED || *cycle > limit) {
            wrong(run, "it never ends; it is at $%04X", emulator->console.cpu.pc);
        } else if (!is_running(run) && run->failed_polls > 4) {
            run->failed_polls = 0;
            emulator_force_vblank(emulator);
        } else if (is_running(run) && (!run->in_nmi || stop == STOP_RTI)) {
            run->in_nmi = false;
            emulator_postpone_vblank(emulator);
            if (stop == STOP_IDLE && !when_idle(run))
                return;
            if (stop == STOP_CYCLE && was_running && may_interrupt(run)) {
                run->interrupts_left--;
                interrupt(run);
            }
        }
    }
}

static void run_rom(Arena *arena, const Prediction *prediction, const CompileResult *result,
                    Verdict *verdict) {
    Run *run = ARENA_NEW(arena, Run);
    run->prediction = prediction;
    run->verdict = verdict;
    run->interrupts_left = REFERENCE_LAST_INTERRUPTS;
    run->addresses = ARENA_ARRAY(arena, int32_t, prediction->observables.count);
    for (uint32_t i = 0; i < prediction->observables.count; i++) {
        const Observable *global = &prediction->observables.items[i];
        const ResultSymbol *symbol = harness_symbol(result, global->name);
        int32_t address = symbol ? (int32_t)symbol->address : global->absolute;
        run->addresses[i] = address;
        if (address >= 0 && (global->absolute >= 0 || global->is_shared))
            run->watched[address % COUNT_OF(run->watched)] = i + 1;
    }
    run->emulator = harness_power_on(result);
    run->emulator->observer = observe;
    run->emulator->context = run;
    run->emulator->traced = run->emulator->stop_when_idle = true;
    play(run);
    emulator_close(run->emulator);
}

static void judge_refusal(const CompileResult *result, Verdict *verdict) {
    const Diagnostic *error = harness_first_error(result);
    // E3023: a callback's loop has no bound if its body may change its counter.
    bool is_limit = error && (!strncmp(error->code, "E5", 2) || !strcmp(error->code, "E3023"));
    verdict->kind = is_limit ? VERDICT_TOO_LARGE : VERDICT_REFUSED;
    if (!error)
        return;
    snprintf(verdict->cause, sizeof verdict->cause, "%s", error->code);
    snprintf(verdict->detail, sizeof verdict->detail, "%s:%u:%u: %s", error->file, error->line,
             error->column, error->message);
}

static void try_builds(Arena *arena, const char *source, const Prediction *prediction,
                       const TrialOptions *options, Verdict *verdict) {
    const char **disabled = ARENA_ARRAY(arena, const char *, options->disable.count + 1);
    for (size_t i = 0; i < options->disable.count; i++)
        disabled[i] = options->disable.items[i];
    disabled[options->disable.count] = "speed";
    for (BuildKind build = 0; build < BUILD_KIND_COUNT; build++) {
        if (options->skipped_builds >> build & 1)
            continue;
        *verdict = (Verdict){.build = build};
        CompileOptions chosen = {
            .unoptimized = build == BUILD_UNOPTIMIZED,
            .disable = {disabled, options->disable.count + (build == BUILD_FOR_SIZE)}};
        CompileResult result = harness_build_for(options->console, arena, source, chosen);
        if (result.ok)
            run_rom(arena, prediction, &result, verdict);
        else
            judge_refusal(&result, verdict);
        if (verdict->kind >= VERDICT_REFUSED)
            return;
    }
}

// Sets `verdict->build` before each build, so that it outlives a crash.
typedef void Trier(Arena *, const char *, const Prediction *, const TrialOptions *, Verdict *);

static Verdict predict_and_try(const char *source, const TrialOptions *options, Trier *try) {
    Arena arena = {0};
    Verdict verdict = {.kind = VERDICT_UNDEFINED};
    Prediction prediction = reference_predict(&arena, source, options->step_limit);
    if (prediction.refusal)
        snprintf(verdict.detail, sizeof verdict.detail, "%s", prediction.refusal);
    else
        try(&arena, source, &prediction, options, &verdict);
    arena_free(&arena);
    return verdict;
}

Verdict trial_run(const char *source, const TrialOptions *options) {
    return predict_and_try(source, options, try_builds);
}

static void judge_crash(int status, const char *output, Verdict *verdict) {
    const char *cause = strstr(output, "Assertion");
    cause = cause ? cause : strstr(output, "SUMMARY");
    verdict->kind = VERDICT_CRASHES;
    if (cause)
        snprintf(verdict->cause, sizeof verdict->cause, "%.*s", (int)strcspn(cause, "\n"), cause);
    else
        snprintf(verdict->cause, sizeof verdict->cause, "%s",
                 WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "an exit");
    snprintf(verdict->detail, sizeof verdict->detail, "%.*s", (int)strcspn(output, "\n"), output);
}

static void try_in_child(Arena *arena, const char *source, const Prediction *prediction,
                         const TrialOptions *options, Verdict *verdict) {
    Verdict *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    int errors = memfd_create("errors", 0), status = 0;
    pid_t child = shared == MAP_FAILED || errors < 0 ? -1 : fork();
    if (child < 0) {
        perror("cannot start a trial");
        _exit(2);
    }
    if (!child) {
        dup2(errors, STDERR_FILENO);
        long limit = HANG_MICROSECONDS + options->step_limit;
        struct itimerval timer = {.it_value = {limit / 1000000, limit % 1000000}};
        setitimer(ITIMER_VIRTUAL, &timer, NULL);
        try_builds(arena, source, prediction, options, shared);
        _exit(0);
    }
    waitpid(child, &status, 0);
    *verdict = *shared;
    char output[16384] = "";
    if (status && pread(errors, output, sizeof output - 1, 0) >= 0)
        judge_crash(status, output, verdict);
    close(errors);
    munmap(shared, sizeof *shared);
}

Verdict trial_run_isolated(const char *source, const TrialOptions *options) {
    return predict_and_try(source, options, try_in_child);
}

const char *trial_describe(Arena *arena, const Verdict *verdict) {
    static const char *const BUILDS[] = {"at -O0", "by default", "with --disable=speed"};
    static const char *const KINDS[] = {"agrees",  "undefined", "too large",
                                        "refused", "crashes",   "wrong"};
    return text_format(arena, "%s %s: %s%s%s", KINDS[verdict->kind], BUILDS[verdict->build],
                       verdict->cause, *verdict->cause ? ": " : "", verdict->detail);
}
