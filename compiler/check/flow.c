// flow.c: definite assignment. The assigned set has a bit for each scalar global, then one for each
// of the routine's own scalars. Callees come first, and leave their needs and gives as such sets.
// Past an `exit` the set holds everything, so that only the paths that go on count where they join.
#include "compiler/check/checker.h"

#include <string.h>

typedef uint64_t Bits;

typedef struct {
    Check *c;
    RoutineId routine;
    uint32_t global_words, words;
    Bits *assigned, *needs, *at_exits;
    Bits *excused;     // globals about which all is said
    SymbolId *globals; // by bit
} Flow;

static Bits *new_set(Arena *arena, uint32_t words, int fill) {
    return memset(arena_take(arena, words * sizeof(Bits)), fill, words * sizeof(Bits));
}

static Bits *save(const Flow *flow) {
    return arena_copy(flow->c->build->scratch, flow->assigned, flow->words * sizeof(Bits));
}

static void restore(Flow *flow, const Bits *saved) {
    memcpy(flow->assigned, saved, flow->words * sizeof(Bits));
}

static void intersect(Bits *into, const Bits *other, uint32_t words) {
    for (uint32_t i = 0; i < words; i++)
        into[i] &= other[i];
}

static bool has(const Bits *set, uint32_t bit) {
    return set[bit / 64] >> bit % 64 & 1;
}

static void put(Bits *set, uint32_t bit) {
    set[bit / 64] |= (Bits)1 << bit % 64;
}

static bool find_bit(const Flow *flow, SymbolId symbol, uint32_t *bit) {
    SymbolInfo info = flow->c->symbol_info.items[symbol];
    *bit = info.bit - 1U + (symbol_at(flow->c, symbol)->owner ? 64 * flow->global_words : 0);
    return info.bit && !info.is_excused;
}

static void assign(Flow *flow, NodeId place) {
    const Node *node = node_at(flow->c, place);
    uint32_t bit = 0;
    if (node->kind == NODE_VARIABLE && find_bit(flow, (SymbolId)node->value, &bit))
        put(flow->assigned, bit);
}

static Span span_at(const Flow *flow, uint32_t at) {
    return span_of_token(flow->c, routine_at(flow->c, flow->routine)->span.file, at);
}

static void hint_initial_value(Check *c, Diag *diag, const Symbol *symbol) {
    const Type *type = type_at(c, symbol->type);
    const ConsoleType *handle = console_type(c, symbol->type);
    const char *dot = strrchr(symbol->name, '.');
    const char *zero = type->kind == KIND_BOOLEAN       ? "false"
                       : type->kind == KIND_ENUMERATION ? type->members.items[0]
                                                        : "0";
    if (handle && !handle->takes_numbers)
        diag_hint(c->build, diag, "assign it on every path before this");
    else
        diag_hint(c->build, diag,
                  "assign it on every path before this, or declare it as `%s: %s = %s;`",
                  dot ? dot + 1 : symbol->name, type->name, zero);
}

static void report_read(Flow *flow, SymbolId id, uint32_t at) {
    Check *c = flow->c;
    const Symbol *symbol = symbol_at(c, id);
    bool is_result = id == routine_at(c, flow->routine)->result;
    Diag *diag = diag_error(c->build, is_result ? E_RESULT_UNASSIGNED : E_UNASSIGNED,
                            span_at(flow, at), "%s`%s` may be read before it is assigned",
                            is_result ? "the result of " : "", symbol->name);
    if (is_result)
        diag_hint(c->build, diag,
                  "inside the function its bare name is its result: assign it first");
    else
        hint_initial_value(c, diag, symbol);
    c->symbol_info.items[id].is_excused = true;
}

static bool in_main(const Flow *flow) {
    return flow->routine == flow->c->program->main;
}

static void read_variable(Flow *flow, const Node *node) {
    SymbolId symbol = (SymbolId)node->value;
    uint32_t bit = 0;
    if (!find_bit(flow, symbol, &bit) || has(flow->assigned, bit))
        return;
    bool is_global = bit < 64 * flow->global_words;
    if (is_global && !in_main(flow))
        put(flow->needs, bit);
    else if (!is_global || !has(flow->excused, bit))
        report_read(flow, symbol, node->at);
}

static void report_need(Flow *flow, RoutineId callee, SymbolId id, Span span) {
    Check *c = flow->c;
    if (c->symbol_info.items[id].is_excused)
        return;
    Diag *diag =
        diag_error(c->build, E_UNASSIGNED, span, "`%s` may read `%s` before it is assigned",
                   routine_at(c, callee)->name, symbol_at(c, id)->name);
    hint_initial_value(c, diag, symbol_at(c, id));
    c->symbol_info.items[id].is_excused = true;
}

// `blame` is NULL for a call at `at`.
static void read_needs(Flow *flow, RoutineId callee, uint32_t at, const Span *blame) {
    const Bits *needs = flow->c->routine_info.items[callee].needs;
    for (uint32_t i = 0; needs && i < flow->global_words; i++) {
        Bits missing = needs[i] & ~flow->assigned[i];
        flow->needs[i] |= missing;
        for (missing &= ~flow->excused[i]; missing && in_main(flow); missing &= missing - 1)
            report_need(flow, callee, flow->globals[64 * i + (uint32_t)__builtin_ctzll(missing)],
                        blame ? *blame : span_at(flow, at));
    }
}

static void add_gives(Flow *flow, RoutineId callee) {
    const Bits *gives = flow->c->routine_info.items[callee].gives;
    for (uint32_t i = 0; gives && i < flow->global_words; i++)
        flow->assigned[i] |= gives[i];
}

static void visit(Flow *flow, NodeId id);

static void visit_list(Flow *flow, NodeId first) {
    FOR_EACH_NODE (id, flow->c->program, first)
        visit(flow, id);
}

// Visits a list that may not run, so that what it assigns does not count.
static void visit_aside(Flow *flow, NodeId first, NodeId then) {
    ArenaMark mark = arena_mark(flow->c->build->scratch);
    const Bits *before = save(flow);
    visit_list(flow, first);
    visit_list(flow, then);
    restore(flow, before);
    arena_release(flow->c->build->scratch, mark);
}

static void visit_indexes(Flow *flow, NodeId place) {
    if (node_at(flow->c, place)->kind != NODE_VARIABLE)
        visit(flow, place);
}

static bool is_var_parameter(const Flow *flow, const Routine *callee, uint32_t position) {
    if (position >= callee->parameter_count)
        return false;
    const Symbol *parameter = symbol_at(flow->c, callee->first_parameter + position);
    return parameter->storage == STORAGE_REFERENCE && !parameter->is_read_only;
}

static void visit_call(Flow *flow, const Node *call) {
    RoutineId callee = (RoutineId)call->value;
    uint32_t position = 0;
    FOR_EACH_NODE (argument, flow->c->program, call->a) {
        if (is_var_parameter(flow, routine_at(flow->c, callee), position++))
            assign(flow, argument);
        visit(flow, argument);
    }
    read_needs(flow, callee, call->at, NULL);
    add_gives(flow, callee);
}

// Keeps what every arm and the `else` assign. An `if` has one arm, which is no NODE_ARM.
static void visit_choice(Flow *flow, const Node *node) {
    visit(flow, node->a);
    Arena *scratch = flow->c->build->scratch;
    ArenaMark mark = arena_mark(scratch);
    const Bits *before = save(flow);
    Bits *common = new_set(scratch, flow->words, 0xFF);
    NodeId arm = node->b;
    do {
        visit_list(flow, node->kind == NODE_IF ? arm : node_at(flow->c, arm)->b);
        intersect(common, flow->assigned, flow->words);
        restore(flow, before);
    } while (node->kind == NODE_CASE && (arm = node_at(flow->c, arm)->next));
    visit_list(flow, node->c);
    intersect(flow->assigned, common, flow->words);
    arena_release(scratch, mark);
}

static void require_result(Flow *flow, uint32_t at, const char *where) {
    Check *c = flow->c;
    SymbolId result = routine_at(c, flow->routine)->result;
    uint32_t bit = 0;
    if (!find_bit(flow, result, &bit) || has(flow->assigned, bit))
        return;
    const char *name = symbol_at(c, result)->name;
    Diag *diag = diag_error(c->build, E_RESULT_UNASSIGNED, span_at(flow, at),
                            "`%s` may %s without a result", name, where);
    diag_hint(c->build, diag, "write `%s := ...` on every path, or `exit(...)`", name);
}

static void visit_exit(Flow *flow, const Node *node) {
    require_result(flow, node->at, "leave here");
    intersect(flow->at_exits, flow->assigned, flow->words);
    memset(flow->assigned, 0xFF, flow->words * sizeof(Bits));
}

// A block may jump past any of its instructions, so it is trusted with all that it names.
static void visit_assembly(Flow *flow, const Node *node) {
    FOR_EACH_NODE (id, flow->c->program, node->a)
        assign(flow, id);
    visit_list(flow, node->a);
}

static void visit(Flow *flow, NodeId id) {
    const Node *node = node_at(flow->c, id);
    switch ((NodeKind)node->kind) {
    case NODE_CONSTANT: break;
    case NODE_VARIABLE: read_variable(flow, node); break;
    case NODE_CALL: visit_call(flow, node); break;
    case NODE_IF:
    case NODE_CASE: visit_choice(flow, node); break;
    case NODE_EXIT: visit_exit(flow, node); break;
    case NODE_ASM: visit_assembly(flow, node); break;
    case NODE_BINARY:
    case NODE_COMPARE: {
        bool is_call = node->op == OPERATOR_MIN || node->op == OPERATOR_MAX;
        visit(flow, is_call ? node->a : node->b);
        visit(flow, is_call ? node->b : node->a);
        break;
    }
    case NODE_ASSIGN:
        visit_indexes(flow, node->a);
        visit(flow, node->b);
        assign(flow, node->a);
        break;
    case NODE_AND_THEN:
    case NODE_OR_ELSE:
    case NODE_WHILE:
        visit(flow, node->a);
        visit_aside(flow, node->b, 0);
        break;
    case NODE_REPEAT:
        visit_aside(flow, node->b, 0);
        visit(flow, node->a);
        break;
    case NODE_FOR:
        visit(flow, node->b);
        assign(flow, node->a);
        visit_aside(flow, node->c, node->d);
        break;
    default:
        visit_list(flow, node->a);
        visit_list(flow, node->b);
        break;
    }
}

static void read_callbacks(Flow *flow, NodeId statement) {
    for (uint32_t i = 0; i < flow->c->callback_reads.count; i++) {
        const CallbackRead *read = &flow->c->callback_reads.items[i];
        if (read->at == statement)
            read_needs(flow, read->callback, 0, &read->blame);
    }
}

// A set for the routine's info; NULL if it is empty.
static const Bits *keep(const Flow *flow, const Bits *set) {
    for (uint32_t i = 0; i < flow->global_words; i++)
        if (set[i])
            return arena_copy(flow->c->arena, set, flow->global_words * sizeof(Bits));
    return NULL;
}

static void follow_routine(void *context, RoutineId routine) {
    Flow *flow = context;
    Check *c = flow->c;
    Arena *scratch = c->build->scratch;
    ArenaMark mark = arena_mark(scratch);
    RoutineInfo *info = &c->routine_info.items[routine];
    flow->routine = routine;
    flow->words = flow->global_words + (info->local_bits + 63U) / 64;
    flow->assigned = new_set(scratch, flow->words, 0);
    flow->needs = new_set(scratch, flow->words, 0);
    flow->at_exits = new_set(scratch, flow->words, 0xFF);
    FOR_EACH_NODE (statement, c->program, routine_at(c, routine)->body) {
        read_callbacks(flow, statement);
        visit(flow, statement);
    }
    if (info->entity && info->entity->definition) {
        const SyntaxNode *nodes = info->entity->unit->module.nodes;
        require_result(flow, nodes[nodes[info->entity->definition].b].at, "end");
    }
    intersect(flow->assigned, flow->at_exits, flow->words);
    if (in_main(flow))
        read_callbacks(flow, 0);
    info->needs = keep(flow, flow->needs);
    info->gives = keep(flow, flow->assigned);
    arena_release(scratch, mark);
}

static void add_edges(void *context, RoutineId routine, Edges *edges) {
    Check *c = ((Flow *)context)->c;
    const RoutineInfo *info = &c->routine_info.items[routine];
    for (uint32_t i = 0; i < info->call_count; i++) {
        const CallSite *site = c->hooks.calls.items[info->first_call + i];
        if (!site->builtin)
            VECTOR_PUSH(c->arena, *edges, (Edge){site->callee, site->span});
    }
}

// A call with an error may have been meant for any routine.
static void excuse_all_gives(Flow *flow) {
    for (RoutineId id = 1; id < flow->c->routine_info.count; id++) {
        const Bits *gives = flow->c->routine_info.items[id].gives;
        for (uint32_t i = 0; gives && i < flow->global_words; i++)
            flow->excused[i] |= gives[i];
    }
}

void check_flow(Check *c) {
    Flow flow = {c, .global_words = c->global_bits / 64U + 1};
    flow.excused = new_set(c->arena, flow.global_words, 0);
    flow.globals = ARENA_ARRAY(c->arena, SymbolId, c->global_bits);
    for (SymbolId id = 1; id < c->symbol_info.count; id++)
        if (c->symbol_info.items[id].bit && !symbol_at(c, id)->owner)
            flow.globals[c->symbol_info.items[id].bit - 1] = id;
    CallWalk walk = {&flow, .add_edges = add_edges, .leave = follow_routine};
    for (uint32_t i = 0; i < c->user_units.count; i++) {
        const Unit *unit = c->user_units.items[i];
        for (uint32_t j = 0; j < unit->routines.count; j++)
            walk_calls(c, &walk, unit->routines.items[j]->id);
    }
    if (c->has_failed_call)
        excuse_all_gives(&flow);
    walk_calls(c, &walk, c->program->main);
}
