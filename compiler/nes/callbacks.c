// callbacks.c: the procedures that the runtime calls: the two callbacks, and those of scenes.
#include "compiler/nes/rules.h"

enum { MOST_SCENES = 256 };

static const Routine *routine_of(const Nes *nes, RoutineId id) {
    return &nes->checker->program->routines.items[id];
}

static bool has_scenes(const Nes *nes) {
    return nes->run && role_of(nes->run) == ROLE_RUN_SCENE;
}

static Callback read_callback(Checker *checker, SyntaxId name) {
    return (Callback){check_argument_routine(checker, name, E_CALLBACK_NOT_PROCEDURE),
                      check_argument_span(checker, name)};
}

void callbacks_register(Checker *checker, CallSite *call) {
    Nes *nes = nes_of(checker);
    bool is_update = role_of(call) == ROLE_ON_UPDATE;
    Callback *slot = is_update ? &nes->update : &nes->vblank;
    Callback callback = read_callback(checker, call->arguments[0].syntax);
    if (!slot->routine) {
        *slot = callback;
    } else if (callback.routine && placement_is_top_level(nes, call)) {
        Diag *d = diag_error(nes->build, is_update ? E_SECOND_UPDATE : E_SECOND_VBLANK, call->span,
                             "`%s` is already the %s callback",
                             routine_of(nes, slot->routine)->name, is_update ? "update" : "VBlank");
        diag_hint(nes->build, d, "register one procedure that calls both");
    }
}

int32_t callbacks_read_scene(Checker *checker, SyntaxId value) {
    static const char *const fields[] = {"Init", "Update", NULL};
    Nes *nes = nes_of(checker);
    SyntaxId names[2];
    if (!check_argument_fields(checker, value, fields, names))
        return 0;
    Span span = check_argument_span(checker, value);
    if (!names[1]) {
        Diag *d = diag_error(nes->build, E_CALLBACK_NOT_PROCEDURE, span, "the scene has no Update");
        diag_hint(nes->build, d, "add `Update: Name`, with the procedure to run once a frame");
        return 0;
    }
    if (nes->scenes.count == MOST_SCENES) {
        Diag *d = diag_error(nes->build, E_SCENES, span, "there are over %d scenes", MOST_SCENES);
        diag_hint(nes->build, d, "let one scene serve several levels, told apart by a variable");
        return 0;
    }
    Scene scene = {.init = names[0] ? read_callback(checker, names[0]) : (Callback){0}};
    scene.update = read_callback(checker, names[1]);
    VECTOR_PUSH(nes->build->arena, nes->scenes, scene);
    return (int32_t)nes->scenes.count - 1;
}

// Forgets a callback that the runtime cannot call.
static void check_heading(const Nes *nes, Callback *callback) {
    const Routine *routine = routine_of(nes, callback->routine);
    if (!callback->routine || (!routine->result && !routine->parameter_count))
        return;
    Diag *d =
        diag_error(nes->build, routine->result ? E_CALLBACK_NOT_PROCEDURE : E_CALLBACK_PARAMETERS,
                   callback->span, "`%s` %s", routine->name,
                   routine->result ? "is a function" : "has parameters");
    diag_hint(nes->build, d, "name a procedure without parameters that calls it");
    callback->routine = 0;
}

// Whether `routine` runs once a frame on the main thread.
static bool is_update(const Nes *nes, RoutineId routine) {
    for (uint32_t i = 0; i < nes->scenes.count; i++)
        if (nes->scenes.items[i].update.routine == routine)
            return true;
    return nes->update.routine == routine;
}

static void check_registrations(Nes *nes) {
    check_heading(nes, &nes->update);
    check_heading(nes, &nes->vblank);
    for (uint32_t i = 0; i < nes->scenes.count; i++) {
        check_heading(nes, &nes->scenes.items[i].init);
        check_heading(nes, &nes->scenes.items[i].update);
    }
    if (nes->vblank.routine && is_update(nes, nes->vblank.routine)) {
        Diag *d = diag_error(nes->build, E_CALLBACK_TWICE, nes->vblank.span,
                             "`%s` is both the update and the VBlank callback",
                             routine_of(nes, nes->vblank.routine)->name);
        diag_hint(nes->build, d, "give each callback a procedure of its own");
        nes->vblank.routine = 0;
    }
    if (nes->update.routine && has_scenes(nes)) {
        Diag *d = diag_error(nes->build, E_SECOND_UPDATE, nes->update.span,
                             "under `nes.run_scene`, the scene's Update is the update callback");
        diag_hint(nes->build, d, "remove `nes.on_update`, and call `%s` from the scenes",
                  routine_of(nes, nes->update.routine)->name);
        nes->update.routine = 0;
    }
}

static void mark_reached(const Nes *nes, Thread thread, RoutineId root) {
    if (root)
        check_mark_reached(nes->checker, root, nes->reached[thread]);
}

static void find_reached(Nes *nes) {
    const Program *program = nes->checker->program;
    for (Thread thread = 0; thread < THREAD_COUNT; thread++)
        nes->reached[thread] = ARENA_ARRAY(nes->build->arena, bool, program->routines.count);
    mark_reached(nes, THREAD_MAIN, program->main);
    mark_reached(nes, THREAD_MAIN, nes->update.routine);
    for (uint32_t i = 0; has_scenes(nes) && i < nes->scenes.count; i++) {
        mark_reached(nes, THREAD_MAIN, nes->scenes.items[i].init.routine);
        mark_reached(nes, THREAD_MAIN, nes->scenes.items[i].update.routine);
    }
    mark_reached(nes, THREAD_INTERRUPT, nes->vblank.routine);
}

static void check_vblank_call(const Nes *nes, const CallSite *call) {
    const char *callback = routine_of(nes, nes->vblank.routine)->name;
    if (call->builtin && !(call->builtin->flags & IN_VBLANK)) {
        Diag *d =
            diag_error(nes->build, E_VBLANK_UNSAFE, call->span,
                       "`nes.%s` cannot run in the NMI, but the VBlank callback `%s` reaches it",
                       call->builtin->name, callback);
        diag_hint(nes->build, d, "call it from the update callback, on a flag set here");
    } else if (!call->builtin && call->callee && is_update(nes, call->callee)) {
        Diag *d = diag_error(nes->build, E_VBLANK_REACHES_UPDATE, call->span,
                             "the VBlank callback `%s` reaches the update callback `%s`", callback,
                             routine_of(nes, call->callee)->name);
        diag_hint(nes->build, d, "move the work that they share into a third procedure");
    }
}

static void check_calls(const Nes *nes) {
    FOR_EACH_CALL (call, nes) {
        if (nes->reached[THREAD_INTERRUPT][call->caller]) {
            check_vblank_call(nes, call);
        } else if (role_of(call) == ROLE_CHANGE_SCENE && nes->run && !has_scenes(nes) &&
                   nes_reaches(nes, call->caller)) {
            Diag *d = diag_error(nes->build, E_SCENES, call->span, "`nes.%s` needs `nes.run_scene`",
                                 call->builtin->name);
            diag_hint(nes->build, d, "start the first scene with it, in place of `nes.run`");
        }
    }
}

void callbacks_check(Nes *nes) {
    check_registrations(nes);
    find_reached(nes);
    check_calls(nes);
    if (nes->update.routine)
        check_read_needs(nes->checker, nes->update.routine, 0, nes->update.span);
    if (nes->vblank.routine && nes->run)
        check_read_needs(nes->checker, nes->vblank.routine, nes->run->node, nes->vblank.span);
}

static void define_scenes(const Nes *nes) {
    uint32_t count = nes->scenes.count;
    RoutineId *inits = ARENA_ARRAY(nes->build->arena, RoutineId, count);
    RoutineId *updates = ARENA_ARRAY(nes->build->arena, RoutineId, count);
    for (uint32_t i = 0; i < count; i++) {
        inits[i] = nes->scenes.items[i].init.routine;
        updates[i] = nes->scenes.items[i].update.routine;
    }
    check_define_dispatch(nes->checker, "InitScene", inits, count);
    check_define_dispatch(nes->checker, "UpdateScene", updates, count);
}

void callbacks_define(const Nes *nes) {
    RoutineId update = nes->update.routine, vblank = nes->vblank.routine;
    define_flag(nes, "HasUpdate", update);
    define_flag(nes, "HasVblank", vblank);
    define_flag(nes, "SharesWords", vblank && check_shares_words(nes->checker, vblank));
    if (update)
        check_define_routine(nes->checker, "Update", update);
    if (vblank)
        check_define_routine(nes->checker, "Vblank", vblank);
    if (has_scenes(nes))
        define_scenes(nes);
}
