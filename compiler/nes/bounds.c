// bounds.c: every loop that the VBlank callback reaches must have a constant bound.
//
// That is a `for` between constants whose variable only the loop itself changes. Deciding it here
// keeps the answer independent of any optimization. The linker sees to loops in `asm`.
#include "compiler/nes/rules.h"

typedef struct {
    const Nes *nes;
    const Program *program;
    RoutineId routine;
    bool *is_exposed;   // by symbol: a `var` argument or an `asm` block of the NMI can change it
    RoutineId *changer; // by symbol: the only routine of the NMI that assigns it, or SEVERAL
    uint32_t *searched; // by routine: the latest search that went through it
    uint32_t search;
} Bounds;

static const RoutineId SEVERAL = UINT32_MAX;

static const Node *node_at(const Bounds *b, NodeId id) {
    return &b->program->nodes.items[id];
}

// The variable that is the whole of the place `id`, or 0.
static SymbolId variable_of(const Bounds *b, NodeId id) {
    return node_at(b, id)->kind == NODE_VARIABLE ? (SymbolId)node_at(b, id)->value : 0;
}

static SymbolId assigned_by(const Bounds *b, const Node *node) {
    bool assigns = node->kind == NODE_ASSIGN || node->kind == NODE_UPDATE || node->kind == NODE_FOR;
    return assigns ? variable_of(b, node->a) : 0;
}

// Calls `visit` on the list that starts at `first`, and on all below it.
static void walk(Bounds *b, NodeId first, void (*visit)(Bounds *, const Node *, void *),
                 void *context) {
    FOR_EACH_NODE (id, b->program, first) {
        const Node *node = node_at(b, id);
        visit(b, node, context);
        const NodeId children[] = {node->a, node->b, node->c, node->d};
        for (size_t i = 0; i < COUNT_OF(children); i++)
            walk(b, children[i], visit, context);
    }
}

static void note_exposed_arguments(Bounds *b, const Node *call) {
    const Routine *callee = &b->program->routines.items[call->value];
    uint32_t position = 0;
    FOR_EACH_NODE (id, b->program, call->a) {
        if (position == callee->parameter_count)
            break;
        const Symbol *parameter = &b->program->symbols.items[callee->first_parameter + position++];
        if (parameter->storage == STORAGE_REFERENCE && !parameter->is_read_only)
            b->is_exposed[variable_of(b, id)] = true;
    }
}

static void note_changes(Bounds *b, const Node *node, void *context) {
    (void)context;
    if (node->kind == NODE_CALL)
        note_exposed_arguments(b, node);
    if (node->kind == NODE_ASM)
        FOR_EACH_NODE (id, b->program, node->a)
            b->is_exposed[variable_of(b, id)] = true;
    RoutineId *changer = &b->changer[assigned_by(b, node)];
    *changer = !*changer || *changer == b->routine ? b->routine : SEVERAL;
}

typedef struct {
    SymbolId variable;
    VECTOR(RoutineId) pending;
    bool is_changed;
} Search;

static void search_node(Bounds *b, const Node *node, void *context) {
    Search *search = context;
    search->is_changed |= assigned_by(b, node) == search->variable;
    if (node->kind == NODE_CALL && b->searched[node->value] != b->search) {
        b->searched[node->value] = b->search;
        VECTOR_PUSH(b->nes->build->scratch, search->pending, (RoutineId)node->value);
    }
}

static bool body_changes(Bounds *b, NodeId body, SymbolId variable) {
    ArenaMark mark = arena_mark(b->nes->build->scratch);
    Search search = {.variable = variable};
    b->search++;
    walk(b, body, search_node, &search);
    while (search.pending.count && !search.is_changed) {
        RoutineId callee = search.pending.items[--search.pending.count];
        walk(b, b->program->routines.items[callee].body, search_node, &search);
    }
    arena_release(b->nes->build->scratch, mark);
    return search.is_changed;
}

static bool is_variable_bound(const Bounds *b, NodeId id) {
    return id && node_at(b, id)->kind != NODE_CONSTANT && node_at(b, id)->type != TYPE_ERROR;
}

// Why the loop has no constant bound; NULL if it has one.
static const char *unbounded_reason(Bounds *b, const Node *loop) {
    if (loop->kind != NODE_FOR)
        return "only a for loop has a constant bound";
    if (is_variable_bound(b, loop->b) || is_variable_bound(b, loop->c))
        return "its limits are not constant";
    SymbolId variable = variable_of(b, loop->a);
    if (!variable)
        return NULL;
    Storage storage = b->program->symbols.items[variable].storage;
    if (storage == STORAGE_REFERENCE || storage == STORAGE_ABSOLUTE || b->is_exposed[variable])
        return "its variable can change under another name, or in asm";
    if (b->changer[variable] == SEVERAL && body_changes(b, loop->d, variable))
        return "a routine that it calls changes its variable";
    return NULL;
}

static void check_loop(Bounds *b, const Node *node, void *context) {
    (void)context;
    if (node->kind != NODE_FOR && node->kind != NODE_WHILE && node->kind != NODE_REPEAT)
        return;
    const char *reason = unbounded_reason(b, node);
    if (!reason)
        return;
    const Routine *routines = b->program->routines.items;
    uint32_t word_size = node->kind == NODE_FOR ? 3 : node->kind == NODE_WHILE ? 5 : 6;
    Span span = {routines[b->routine].span.file, node->at, node->at + word_size};
    Diag *d = diag_error(b->nes->build, E_VBLANK_UNSAFE, span,
                         "the VBlank callback `%s` reaches a loop that may outlast the 2,273 "
                         "cycles of VBlank: %s",
                         routines[b->nes->vblank.routine].name, reason);
    diag_hint(b->nes->build, d,
              "count a local variable between two constants, and leave early with break");
}

static void walk_routines(Bounds *b, void (*visit)(Bounds *, const Node *, void *)) {
    for (b->routine = 1; b->routine < b->program->routines.count; b->routine++)
        if (b->nes->reached[THREAD_INTERRUPT][b->routine])
            walk(b, b->program->routines.items[b->routine].body, visit, NULL);
}

void bounds_check(const Nes *nes) {
    if (!nes->vblank.routine)
        return;
    Arena *scratch = nes->build->scratch;
    ArenaMark mark = arena_mark(scratch);
    const Program *program = nes->checker->program;
    Bounds b = {.nes = nes,
                .program = program,
                .is_exposed = ARENA_ARRAY(scratch, bool, program->symbols.count),
                .changer = ARENA_ARRAY(scratch, RoutineId, program->symbols.count),
                .searched = ARENA_ARRAY(scratch, uint32_t, program->routines.count)};
    walk_routines(&b, note_changes);
    walk_routines(&b, check_loop);
    arena_release(scratch, mark);
}
