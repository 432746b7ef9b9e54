// reach.c: what the user's program reaches of the runtime, and what that reaches in turn.
//
// To the user's program a runtime routine is at first only a name, and a walk from the main block
// and the callbacks lists those that are wanted. The same walk, in the runtime's own checker, reads
// each routine's file, checks its body, and goes on to what that calls. Then the calls that were
// made from a builtin's row are fitted to the routine's real heading.
#include "compiler/check/runtime.h"

#include <string.h>

typedef struct {
    NodeId node;
    Span span;
} LooseCall;

typedef struct {
    Check *c;
    bool is_within_runtime;
    RoutineId routine; // whose nodes are being read
    Edges *edges;
    Needs needs;
    VECTOR(LooseCall) loose_calls; // each before those in its arguments
} Reach;

RoutineId runtime_routine(Check *c, const char *name) {
    RoutineId id = table_get(&c->names, NAMES_OF_RUNTIME_ROUTINES, string_bytes(name));
    if (id)
        return id;
    const char *dot = strchr(name, '.');
    const char *listed = runtime_name(c, string_bytes(dot ? dot + 1 : name));
    id = add_routine(c, (Routine){.name = listed, .flags = ROUTINE_RUNTIME});
    name = arena_string(c->arena, name, strlen(name));
    c->routine_info.items[id].runtime_name = name;
    table_put(c->arena, &c->names, NAMES_OF_RUNTIME_ROUTINES, string_bytes(name), id);
    return id;
}

// Whether the routine's heading is known, after reading its file if need be.
static bool find_heading(Check *c, RoutineId id, Span blame) {
    const char *name = c->routine_info.items[id].runtime_name;
    if (c->routine_info.items[id].entity)
        return true;
    size_t dot = strcspn(name, ".");
    Unit *unit = name[dot] ? load_runtime_unit(c, (Bytes){(const uint8_t *)name, dot}) : NULL;
    Entity *entity = unit ? find_in_unit(unit, string_bytes(name + dot + 1)) : NULL;
    if (entity && entity->kind == ENTITY_ROUTINE) {
        resolve_entity(c, entity);
        return true;
    }
    if (!c->is_incomplete) {
        Diag *diag =
            diag_error(c->build, E_UNKNOWN_PROCEDURE, blame, "the runtime has no routine %s", name);
        diag_hint(c->build, diag, "add it to its unit in %s", c->console->runtime_folder);
    }
    return false;
}

// Changes the type of the value at `id`, which keeps its place in its parent.
static void convert_in_place(Check *c, NodeId id, TypeId type) {
    Node value = *node_at(c, id);
    if (value.type == type)
        return;
    NodeId next = value.next;
    value.next = 0;
    NodeId converted = convert(c, node_add(c, value), type);
    *node_at(c, id) = *node_at(c, converted);
    node_at(c, id)->next = next;
}

static bool fit_argument(Check *c, NodeId argument, const Symbol *parameter) {
    const Type *wanted = type_at(c, parameter->type),
               *given = type_at(c, node_at(c, argument)->type);
    bool is_copy = parameter->storage == STORAGE_VALUE || parameter->is_read_only;
    if (type_is_scalar(wanted) && type_is_scalar(given) && is_copy) {
        convert_in_place(c, argument, parameter->type);
        return true;
    }
    return wanted == given ||
           (wanted->kind == KIND_OPEN_ARRAY && wanted->element == given->element);
}

static void fit_call(Check *c, NodeId id, Span span) {
    Routine callee = *routine_at(c, (RoutineId)node_at(c, id)->value);
    TypeId wanted = node_at(c, id)->type, result = symbol_at(c, callee.result)->type;
    uint32_t count = 0;
    bool fits = !wanted == !result;
    FOR_EACH_NODE (argument, c->program, node_at(c, id)->a) {
        fits = fits && count < callee.parameter_count &&
               fit_argument(c, argument, symbol_at(c, callee.first_parameter + count));
        count++;
    }
    node_at(c, id)->op = 0;
    if (!fits || count != callee.parameter_count) {
        Diag *diag = diag_error(c->build, E_PROCEDURE_ARGUMENT_COUNT, span,
                                "this call does not fit the heading of %s", callee.name);
        diag_hint(c->build, diag, "make the runtime's routine and its builtin's row agree");
        return;
    }
    node_at(c, id)->type = result;
    convert_in_place(c, id, wanted);
}

static NodeId scan_list(Reach *reach, NodeId first);

static void note_call(Reach *reach, NodeId id) {
    Check *c = reach->c;
    const Node *call = node_at(c, id);
    Edge edge = {(RoutineId)call->value,
                 {routine_at(c, reach->routine)->span.file, call->at, call->at}};
    if (call->op == CALL_NOT_FITTED)
        VECTOR_PUSH(c->arena, reach->loose_calls, (LooseCall){id, edge.span});
    RoutineInfo *callee = &c->routine_info.items[edge.callee];
    if (reach->is_within_runtime || !callee->runtime_name) {
        VECTOR_PUSH(c->arena, *reach->edges, edge);
    } else if (!callee->is_wanted) {
        callee->is_wanted = true;
        VECTOR_PUSH(c->arena, reach->needs.wanted, edge);
    }
}

static void scan(Reach *reach, NodeId id) {
    Check *c = reach->c;
    Node node = *node_at(c, id);
    if (node.kind == NODE_CALL) {
        note_call(reach, id);
    } else if (node.kind == NODE_BINARY) {
        reach->needs.needs_arithmetic |= node.op >= OPERATOR_MULTIPLY && node.op <= OPERATOR_MODULO;
    }
    node.a = node.a ? scan_list(reach, node.a) : 0;
    node.b = node.b ? scan_list(reach, node.b) : 0;
    node.c = node.c ? scan_list(reach, node.c) : 0;
    node.d = node.d ? scan_list(reach, node.d) : 0;
    *node_at(c, id) = node;
}

// Returns the list without the statements that do nothing.
static NodeId scan_list(Reach *reach, NodeId first) {
    Check *c = reach->c;
    NodeId previous = 0;
    FOR_EACH_NODE (id, c->program, first) {
        NodeKind kind = node_at(c, id)->kind;
        if (kind == NODE_NONE) {
            *(previous ? &node_at(c, previous)->next : &first) = node_at(c, id)->next;
            continue;
        }
        if (kind != NODE_CONSTANT && kind != NODE_VARIABLE)
            scan(reach, id);
        previous = id;
    }
    return first;
}

static void add_edges(void *context, RoutineId routine, Edges *edges) {
    Reach *reach = context;
    Check *c = reach->c;
    uint32_t errors = c->build->error_count;
    if (c->routine_info.items[routine].runtime_name)
        check_routine(c, routine);
    if (c->build->error_count > errors || c->is_incomplete)
        return;
    reach->routine = routine;
    reach->edges = edges;
    NodeId body = scan_list(reach, routine_at(c, routine)->body);
    routine_at(c, routine)->body = body;
}

static RoutineId reach_root(Check *c, CallWalk *walk, const char *name) {
    RoutineId root = runtime_routine(c, name);
    if (find_heading(c, root, c->hooks.last_end))
        walk_calls(c, walk, root);
    return root;
}

static void reach_helpers(Check *c, CallWalk *walk, const char *unit) {
    static const struct {
        const char *unit, *name;
    } helpers[HELPER_COUNT] = {
#define X(name, unit, routine) {unit, unit "." routine},
        HELPERS(X)
#undef X
    };
    for (Helper helper = 0; helper < HELPER_COUNT; helper++)
        if (strcmp(helpers[helper].unit, unit) == 0)
            c->program->helpers[helper] = reach_root(c, walk, helpers[helper].name);
}

void reach_within_runtime(Check *c, const Needs *needs) {
    Reach reach = {c, true, .needs.needs_arithmetic = needs->needs_arithmetic};
    CallWalk walk = {&reach, .add_edges = add_edges};
    for (Thread thread = 0; thread < THREAD_COUNT; thread++)
        if (c->console->roots[thread])
            c->program->roots[thread] = reach_root(c, &walk, c->console->roots[thread]);
    for (uint32_t i = 0; i < needs->wanted.count; i++)
        if (find_heading(c, needs->wanted.items[i].callee, needs->wanted.items[i].span))
            walk_calls(c, &walk, needs->wanted.items[i].callee);
    if (c->shares_words)
        reach_helpers(c, &walk, "Shared");
    if (reach.needs.needs_arithmetic)
        reach_helpers(c, &walk, "Arithmetic");
}

void reach_runtime(Check *c) {
    Reach reach = {.c = c};
    CallWalk walk = {&reach, .add_edges = add_edges};
    reset_walks(c);
    for (uint32_t i = 0; i < c->definitions.count; i++)
        if (c->definitions.items[i].kind == DEFINES_PROCEDURE)
            walk_calls(c, &walk, c->definitions.items[i].id);
    add_runtime(c, &reach.needs);
    // Fitting a call may move its arguments, so those come first.
    for (uint32_t i = reach.loose_calls.count; i-- && !c->build->error_count;)
        fit_call(c, reach.loose_calls.items[i].node, reach.loose_calls.items[i].span);
}
