// graph.c: a depth-first walk over calls, with a stack of its own, since chains may be long.
#include "compiler/check/checker.h"

enum { LONGEST_CALL_CHAIN = 2000, MOST_SHOWN_IN_CYCLE = 12 };

typedef enum { VISIT_NEW, VISIT_OPEN, VISIT_DONE } Visit;

// A routine on the path. Its edges are those from `first` up to the next frame's.
struct WalkFrame {
    RoutineId routine;
    uint32_t first, next;
};

void reset_walks(Check *c) {
    for (RoutineId id = 0; id < c->routine_info.count; id++) {
        c->routine_info.items[id].visit = VISIT_NEW;
        c->routine_info.items[id].call_depth = 0;
    }
}

static void report_cycle(Check *c, const CallWalk *walk, Edge edge) {
    uint32_t start = walk->path.count - 1;
    while (walk->path.items[start].routine != edge.callee)
        start--;
    Text cycle = {.arena = c->arena};
    for (uint32_t i = start; i < walk->path.count && i <= start + MOST_SHOWN_IN_CYCLE; i++) {
        const char *name = routine_at(c, walk->path.items[i].routine)->name;
        text_printf(&cycle, "%s calls ", i < start + MOST_SHOWN_IN_CYCLE ? name : "...");
    }
    const char *name = routine_at(c, edge.callee)->name;
    Diag *diag = diag_error(c->build, E_RECURSION, edge.span, "`%s` reaches itself: %s%s", name,
                            text_string(&cycle), name);
    diag_hint(c->build, diag, "its variables have fixed addresses, so write a loop instead");
    c->has_failed_call = true;
}

static void enter(Check *c, CallWalk *walk, RoutineId routine) {
    struct WalkFrame frame = {routine, walk->edges.count, walk->edges.count};
    VECTOR_PUSH(c->arena, walk->path, frame);
    c->routine_info.items[routine].visit = VISIT_OPEN;
    walk->add_edges(walk->context, routine, &walk->edges);
}

static void leave(Check *c, CallWalk *walk) {
    struct WalkFrame frame = walk->path.items[--walk->path.count];
    RoutineInfo *infos = c->routine_info.items, *info = &infos[frame.routine];
    for (uint32_t i = frame.first; i < walk->edges.count; i++) {
        Edge edge = walk->edges.items[i];
        uint16_t below = infos[edge.callee].call_depth;
        if (below == LONGEST_CALL_CHAIN && info->call_depth <= below) {
            Diag *diag =
                diag_error(c->build, E_TOO_DEEP, edge.span,
                           "this chain of calls goes past the limit of %d", LONGEST_CALL_CHAIN);
            diag_hint(c->build, diag, "call the routines one after the other");
        }
        // The depth stops rising just past the limit, so one chain is one error.
        below += below <= LONGEST_CALL_CHAIN;
        info->call_depth = below > info->call_depth ? below : info->call_depth;
    }
    info->visit = VISIT_DONE;
    if (walk->leave)
        walk->leave(walk->context, frame.routine);
    walk->edges.count = frame.first;
}

void walk_calls(Check *c, CallWalk *walk, RoutineId root) {
    if (c->routine_info.items[root].visit == VISIT_NEW)
        enter(c, walk, root);
    while (walk->path.count) {
        struct WalkFrame *frame = &walk->path.items[walk->path.count - 1];
        if (frame->next == walk->edges.count) {
            leave(c, walk);
            continue;
        }
        Edge edge = walk->edges.items[frame->next++];
        Visit visit = c->routine_info.items[edge.callee].visit;
        if (visit == VISIT_NEW)
            enter(c, walk, edge.callee);
        else if (visit == VISIT_OPEN)
            report_cycle(c, walk, edge);
    }
}
