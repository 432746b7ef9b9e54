// placement.c: where the calls that set a program up may stand, and what may come before nes.run.
#include "compiler/nes/rules.h"

bool placement_is_top_level(const Nes *nes, const CallSite *call) {
    return call->caller == nes->checker->program->main && !call->in_loop && !call->in_conditional;
}

bool placement_require_top_level(const Nes *nes, const CallSite *call) {
    if (placement_is_top_level(nes, call))
        return true;
    bool in_routine = call->caller != nes->checker->program->main;
    DiagCode code = in_routine ? E_IN_ROUTINE : call->in_loop ? E_IN_LOOP : E_IN_CONDITIONAL;
    const char *place = in_routine ? "a routine" : call->in_loop ? "a loop" : "a conditional";
    Diag *d = diag_error(nes->build, code, call->span, "`nes.%s` cannot stand in %s",
                         call->builtin->name, place);
    diag_hint(nes->build, d, "move it directly into the main block");
    return false;
}

static void find_run(Nes *nes) {
    bool is_written = false;
    nes->run_index = nes->checker->calls.count;
    FOR_EACH_CALL (call, nes) {
        if (role_of(call) != ROLE_RUN && role_of(call) != ROLE_RUN_SCENE)
            continue;
        is_written = true;
        if (!placement_require_top_level(nes, call))
            continue;
        if (nes->run) {
            Diag *d = diag_error(nes->build, E_SECOND_RUN, call->span,
                                 "the program is already running, since `nes.%s`",
                                 nes->run->builtin->name);
            diag_hint(nes->build, d, "remove this call");
        } else {
            nes->run = call;
            nes->run_index = call_index;
        }
    }
    if (!is_written) {
        Diag *d = diag_error(nes->build, E_NO_RUN, nes->checker->last_end,
                             "the program never turns the screen on");
        diag_hint(nes->build, d, "add `nes.run` to the main block, after the set-up");
    }
}

static void check_backdrop(const Nes *nes) {
    bool is_set = false;
    FOR_EACH_CALL (call, nes) {
        if (role_of(call) != ROLE_BACKDROP || call_index > nes->run_index ||
            !placement_is_top_level(nes, call))
            continue;
        if (is_set) {
            Diag *d = diag_error(nes->build, E_BACKGROUND_COLOR_COUNT, call->span,
                                 "the first background colour is set twice");
            diag_hint(nes->build, d, "keep one of the calls before `nes.%s`",
                      nes->run->builtin->name);
        }
        is_set = true;
    }
    if (!is_set && role_of(nes->run) == ROLE_RUN) {
        Diag *d = diag_error(nes->build, E_BACKGROUND_COLOR_COUNT, nes->checker->last_end,
                             "no background colour is set before `nes.run`");
        diag_hint(nes->build, d,
                  "add `nes.set_background_color($0F)` before it, directly in the main block");
    }
}

static void check_load_background(const Nes *nes) {
    bool is_loaded = false;
    FOR_EACH_CALL (call, nes) {
        if (role_of(call) != ROLE_LOAD_BACKGROUND || !placement_require_top_level(nes, call))
            continue;
        if (call_index > nes->run_index) {
            Diag *d = diag_error(nes->build, E_LOAD_BACKGROUND_AFTER_RUN, call->span,
                                 "the background cannot be loaded while the screen is on");
            diag_hint(nes->build, d, "move the call before `nes.%s`", nes->run->builtin->name);
        } else if (is_loaded) {
            Diag *d = diag_error(nes->build, E_SECOND_LOAD_BACKGROUND, call->span,
                                 "the background is already loaded");
            diag_hint(nes->build, d, "remove this call");
        }
        is_loaded = true;
    }
}

// Registrations and imports act at compile time, so they may not seem to depend on anything.
static void check_declarations(const Nes *nes) {
    FOR_EACH_CALL (call, nes) {
        Role role = role_of(call);
        if (role != ROLE_ON_UPDATE && role != ROLE_ON_VBLANK && role != ROLE_IMPORT)
            continue;
        if (placement_is_top_level(nes, call) && call_index < nes->run_index)
            continue;
        Diag *d = diag_error(nes->build, role == ROLE_IMPORT ? E_IMPORT : E_CALLBACK_PLACE,
                             call->span, "`nes.%s` cannot stand here", call->builtin->name);
        diag_hint(nes->build, d, "move it directly into the main block, before `nes.run`");
    }
}

static bool needs_nmi(const CallSite *call) {
    return call->builtin && call->builtin->flags & NEEDS_NMI;
}

// For each routine, a builtin that it reaches and that waits for an NMI, or NULL. The answer
// spreads from those builtins to their callers.
static const Builtin **find_waits(const Nes *nes) {
    Arena *scratch = nes->build->scratch;
    const Checker *checker = nes->checker;
    uint32_t routine_count = checker->program->routines.count, pending_count = 0;
    const Builtin **waits = ARENA_ARRAY(scratch, const Builtin *, routine_count);
    RoutineId *pending = ARENA_ARRAY(scratch, RoutineId, routine_count);
    // Lists of the calls of each routine, as indexes plus 1.
    uint32_t *first_call = ARENA_ARRAY(scratch, uint32_t, routine_count);
    uint32_t *next_call = ARENA_ARRAY(scratch, uint32_t, checker->calls.count);
    FOR_EACH_CALL (call, nes) {
        if (!call->builtin) {
            next_call[call_index] = first_call[call->callee];
            first_call[call->callee] = call_index + 1;
        } else if (needs_nmi(call) && !waits[call->caller]) {
            waits[call->caller] = call->builtin;
            pending[pending_count++] = call->caller;
        }
    }
    while (pending_count) {
        RoutineId callee = pending[--pending_count];
        for (uint32_t i = first_call[callee]; i; i = next_call[i - 1]) {
            RoutineId caller = checker->calls.items[i - 1]->caller;
            if (!waits[caller]) {
                waits[caller] = waits[callee];
                pending[pending_count++] = caller;
            }
        }
    }
    return waits;
}

// A scene in the argument of nes.run_scene is worked out before it runs.
static bool runs_before_run(const Nes *nes, const CallSite *call, uint32_t index) {
    return call->caller == nes->checker->program->main &&
           (index < nes->run_index || (index > nes->run_index && nes->run->argument_count &&
                                       call->span.start <= nes->run->arguments[0].span.start));
}

static void check_early_waits(const Nes *nes) {
    ArenaMark mark = arena_mark(nes->build->scratch);
    const Builtin **waits = find_waits(nes);
    const Routine *routines = nes->checker->program->routines.items;
    FOR_EACH_CALL (call, nes) {
        if (!runs_before_run(nes, call, call_index))
            continue;
        Diag *d = NULL;
        if (needs_nmi(call))
            d = diag_error(nes->build, E_WAIT_BEFORE_RUN, call->span,
                           "`nes.%s` waits for a frame, but none comes yet", call->builtin->name);
        else if (!call->builtin && call->callee && waits[call->callee])
            d = diag_error(nes->build, E_WAIT_BEFORE_RUN, call->span,
                           "`%s` reaches `nes.%s`, but no frame comes yet",
                           routines[call->callee].name, waits[call->callee]->name);
        diag_hint(nes->build, d, "move the call %s",
                  role_of(nes->run) == ROLE_RUN ? "after `nes.run`"
                                                : "into the first scene's Init");
    }
    arena_release(nes->build->scratch, mark);
}

void placement_check(Nes *nes) {
    find_run(nes);
    check_load_background(nes);
    check_declarations(nes);
    if (nes->run) {
        check_backdrop(nes);
        check_early_waits(nes);
    }
}
