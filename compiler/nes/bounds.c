// bounds.c: every loop that the VBlank callback reaches must have a constant bound.
//
// That is a `for` between constants whose variable only the loop itself changes. Deciding it here
// keeps the answer independent of any optimization. The linker sees to loops in `asm`.
#include "compiler/m6502/opcodes.h"
#include "compiler/nes/rules.h"

// The ways to change a variable.
typedef enum { USE_ASSIGNED = 1, USE_PASSED = 2, USE_STORED_IN_ASM = 4, USE_ADDRESSED = 8 } Use;

typedef struct {
    const Nes *nes;
    const Program *program;
    RoutineId routine;
    uint8_t *uses;      // by symbol: each Use that the NMI makes of it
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

static bool is_reference(const Symbol *symbol) {
    return symbol->storage == STORAGE_REFERENCE && !symbol->is_read_only;
}

typedef void Note(Bounds *b, SymbolId variable, Use use, void *context);

static void list_passed(Bounds *b, const Node *call, Note *note, void *context) {
    const Routine *callee = &b->program->routines.items[call->value];
    uint32_t position = 0;
    FOR_EACH_NODE (id, b->program, call->a) {
        if (position == callee->parameter_count)
            break;
        if (is_reference(&b->program->symbols.items[callee->first_parameter + position++]))
            note(b, variable_of(b, id), USE_PASSED, context);
    }
}

static void list_in_assembly(Bounds *b, const Node *block, Note *note, void *context) {
    const Assembly *assembly = b->program->assemblies.items[block->value];
    VECTOR(SymbolId) named = {0};
    FOR_EACH_NODE (id, b->program, block->a)
        VECTOR_PUSH(b->nes->build->scratch, named, variable_of(b, id));
    for (uint32_t i = 0; assembly && i < assembly->count; i++) {
        const Instruction *instruction = &assembly->instructions[i];
        if (instruction->base != BASE_OBJECT || instruction->target >= named.count)
            continue;
        SymbolId variable = named.items[instruction->target];
        if (instruction->mode == MODE_LOW || instruction->mode == MODE_HIGH)
            note(b, variable, USE_ADDRESSED, context);
        else if (mnemonic_has(instruction->mnemonic, TRAIT_STORES) ||
                 is_reference(&b->program->symbols.items[variable]))
            note(b, variable, USE_STORED_IN_ASM, context);
    }
}

// Calls `note` for each variable that the node itself may change.
static void list_changes(Bounds *b, const Node *node, Note *note, void *context) {
    if (node->kind == NODE_ASSIGN || node->kind == NODE_UPDATE || node->kind == NODE_FOR)
        note(b, variable_of(b, node->a), USE_ASSIGNED, context);
    else if (node->kind == NODE_CALL)
        list_passed(b, node, note, context);
    else if (node->kind == NODE_ASM)
        list_in_assembly(b, node, note, context);
}

static void note_use(Bounds *b, SymbolId variable, Use use, void *context) {
    (void)context;
    RoutineId *changer = &b->changer[variable];
    *changer = !*changer || *changer == b->routine ? b->routine : SEVERAL;
    b->uses[variable] |= use;
}

static void note_uses(Bounds *b, const Node *node, void *context) {
    list_changes(b, node, note_use, context);
}

typedef struct {
    SymbolId variable;
    VECTOR(RoutineId) pending;
    bool is_changed;
} Search;

// A global that is passed anywhere may be what a `var` parameter of the loop's own routine names.
// A callee's parameter can name it only if the body passes one of the two on.
static void search_change(Bounds *b, SymbolId changed, Use use, void *context) {
    (void)use;
    Search *search = context;
    const Symbol *symbols = b->program->symbols.items;
    const Routine *own = &b->program->routines.items[b->routine];
    search->is_changed |=
        changed == search->variable ||
        (changed - own->first_parameter < own->parameter_count && is_reference(&symbols[changed]) &&
         symbols[search->variable].storage == STORAGE_GLOBAL &&
         (b->uses[search->variable] & USE_PASSED));
}

static void search_node(Bounds *b, const Node *node, void *context) {
    Search *search = context;
    list_changes(b, node, search_change, search);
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
    if (storage == STORAGE_REFERENCE || storage == STORAGE_ABSOLUTE ||
        (b->uses[variable] & USE_ADDRESSED))
        return "its variable can change under another name, or through its address";
    // A plain assignment in the body itself is another error.
    bool is_plain = b->changer[variable] != SEVERAL && b->uses[variable] == USE_ASSIGNED;
    if (!is_plain && body_changes(b, loop->d, variable))
        return "a call, a `var` parameter or `asm` in its body can change its variable";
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
                .uses = ARENA_ARRAY(scratch, uint8_t, program->symbols.count),
                .changer = ARENA_ARRAY(scratch, RoutineId, program->symbols.count),
                .searched = ARENA_ARRAY(scratch, uint32_t, program->routines.count)};
    walk_routines(&b, note_uses);
    walk_routines(&b, check_loop);
    arena_release(scratch, mark);
}
