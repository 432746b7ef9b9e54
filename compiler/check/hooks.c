// hooks.c: the checker's services to a console.
#include "compiler/check/checker.h"

static Check *check_of(const Checker *checker) {
    return (Check *)checker;
}

NodeId check_argument(Checker *checker, SyntaxId argument, TypeId type, DiagCode wrong_type) {
    Check *c = check_of(checker);
    return coerce(c, check_operand(c, argument, type), type,
                  wrong_type ? wrong_type : E_INCOMPATIBLE_TYPES);
}

bool check_argument_name(Checker *checker, SyntaxId argument, const char **qualifier,
                         const char **name) {
    Check *c = check_of(checker);
    argument = without_parentheses(c, argument);
    const SyntaxNode *node = syntax_at(c, argument);
    bool is_pair = node->kind == SYNTAX_FIELD && syntax_at(c, node->a)->kind == SYNTAX_NAME;
    if (!is_pair && node->kind != SYNTAX_NAME)
        return false;
    Bytes last = word_at(c, is_pair ? node->b : node->a, node->at).spelling;
    *qualifier = is_pair ? spelling_of(c, node->a) : NULL;
    *name = arena_string(c->arena, (const char *)last.data, last.size);
    return true;
}

RoutineId check_argument_routine(Checker *checker, SyntaxId argument, DiagCode code) {
    Check *c = check_of(checker);
    Reference reference = refer_to(c, without_parentheses(c, argument), true);
    const Entity *entity = reference.entity ? reference.entity : reference.ambiguous;
    if (entity && entity->kind == ENTITY_ROUTINE)
        return entity->id;
    if (entity || reference.builtin || reference.is_selection)
        diag_hint(c->build, error_at(c, code, argument, "this is not the name of a procedure"),
                  "write a declared procedure's name, without parentheses");
    else
        report_unknown(c, code, reference, "procedure", 1 << ENTITY_ROUTINE);
    return 0;
}

static void refuse_field(Check *c, DiagCode code, SyntaxId id, const char *const *names,
                         const char *problem) {
    Text fields = {.arena = c->arena};
    for (size_t i = 0; names[i]; i++)
        text_printf(&fields, "%s%s: ...", i ? "; " : "", names[i]);
    diag_hint(c->build, error_at(c, code, id, "%s", problem), "write `(%s)`", text_string(&fields));
}

bool check_argument_fields(Checker *checker, SyntaxId argument, const char *const *names,
                           SyntaxId *values) {
    Check *c = check_of(checker);
    const SyntaxNode *list = syntax_at(c, argument);
    if (list->kind != SYNTAX_GROUP || syntax_at(c, list->a)->kind != SYNTAX_FIELD_VALUE) {
        refuse_field(c, E_INCOMPATIBLE_TYPES, argument, names, "expected a list of fields");
        return false;
    }
    uint32_t errors = c->build->error_count;
    for (size_t i = 0; names[i]; i++)
        values[i] = 0;
    FOR_EACH_ITEM (id, c, list->a) {
        const SyntaxNode *field = syntax_at(c, id);
        size_t i = 0;
        while (names[i] && !spells(word_at(c, field->a, field->at).spelling, names[i]))
            i++;
        if (!names[i])
            refuse_field(c, E_UNKNOWN_FIELD, id, names, "there is no such field");
        else if (values[i])
            refuse_field(c, E_DUPLICATE_FIELD, id, names, "this field has two values");
        else
            values[i] = field->b;
    }
    return c->build->error_count == errors;
}

Span check_argument_span(Checker *checker, SyntaxId argument) {
    return span_of(check_of(checker), argument);
}

NodeId check_add_node(Checker *checker, Node node) {
    return node_add(check_of(checker), node);
}

NodeId check_add_constant(Checker *checker, TypeId type, int32_t value, uint32_t at) {
    return node_constant(check_of(checker), type, value, at);
}

NodeId check_add_call(Checker *checker, RoutineId callee, TypeId result, const NodeId *arguments,
                      uint32_t count, uint32_t at) {
    Check *c = check_of(checker);
    NodeList list = {0};
    for (uint32_t i = 0; i < count; i++) {
        node_at(c, arguments[i])->next = 0;
        node_append(c, &list, arguments[i]);
    }
    return node_add(c, (Node){NODE_CALL, CALL_NOT_FITTED, result, list.first,
                              .value = (int32_t)callee, .at = at});
}

void check_replace(Checker *checker, NodeId node, NodeId with) {
    Check *c = check_of(checker);
    Node replacement = *node_at(c, with);
    replacement.next = node_at(c, node)->next;
    *node_at(c, node) = replacement;
}

bool check_is_constant(const Checker *checker, NodeId node, int32_t *value) {
    const Node *found = node_at(check_of(checker), node);
    if (found->kind != NODE_CONSTANT)
        return false;
    *value = found->value;
    return true;
}

RoutineId check_runtime_routine(Checker *checker, const char *name) {
    return runtime_routine(check_of(checker), name);
}

void check_mark_reached(Checker *checker, RoutineId root, bool *reached) {
    Check *c = check_of(checker);
    if (reached[root])
        return;
    ArenaMark mark = arena_mark(c->build->scratch);
    VECTOR(RoutineId) waiting = {0};
    reached[root] = true;
    VECTOR_PUSH(c->build->scratch, waiting, root);
    while (waiting.count) {
        const RoutineInfo *info = &c->routine_info.items[waiting.items[--waiting.count]];
        for (uint32_t i = 0; i < info->call_count; i++) {
            RoutineId callee = checker->calls.items[info->first_call + i]->callee;
            if (!callee || reached[callee])
                continue;
            reached[callee] = true;
            VECTOR_PUSH(c->build->scratch, waiting, callee);
        }
    }
    arena_release(c->build->scratch, mark);
}

void check_read_needs(Checker *checker, RoutineId callback, NodeId at, Span blame) {
    Check *c = check_of(checker);
    VECTOR_PUSH(c->arena, c->callback_reads, (CallbackRead){callback, at, blame});
}

bool check_shares_words(Checker *checker, RoutineId callback) {
    Check *c = check_of(checker);
    bool *reached = ARENA_ARRAY(c->arena, bool, c->routine_info.count);
    check_mark_reached(checker, callback, reached);
    for (RoutineId id = 1; id < c->routine_info.count; id++)
        c->shares_words |= reached[id] && c->routine_info.items[id].names_wide_global;
    return c->shares_words;
}

static void define(Check *c, Definition definition) {
    VECTOR_PUSH(c->arena, c->definitions, definition);
}

void check_define_constant(Checker *checker, const char *name, TypeId type, int32_t value) {
    define(check_of(checker), (Definition){name, DEFINES_CONSTANT, .type = type, .value = value});
}

SymbolId check_add_table(Checker *checker, const char *name, TypeId element, const uint8_t *data,
                         uint32_t count) {
    Check *c = check_of(checker);
    TypeId type = array_type(c, element, 0, count ? (int32_t)count - 1 : 0, TYPE_NONE);
    Symbol table = {.name = runtime_name(c, string_bytes(name)),
                    .type = type,
                    .storage = STORAGE_ROM,
                    .is_runtime = true,
                    .is_read_only = true,
                    .data = count ? data : arena_zeroed(c->arena, type_at(c, type)->size)};
    return add_symbol(c, table);
}

SymbolId check_define_table(Checker *checker, const char *name, TypeId element, const uint8_t *data,
                            uint32_t count) {
    SymbolId symbol = check_add_table(checker, name, element, data, count);
    define(check_of(checker), (Definition){name, DEFINES_TABLE, .id = symbol});
    return symbol;
}

void check_define_routine(Checker *checker, const char *name, RoutineId routine) {
    define(check_of(checker), (Definition){name, DEFINES_PROCEDURE, .id = routine});
}

void check_define_dispatch(Checker *checker, const char *name, const RoutineId *targets,
                           uint32_t count) {
    Check *c = check_of(checker);
    Span span = checker->last_end;
    RoutineId id = add_routine(c, (Routine){.name = runtime_name(c, string_bytes(name)),
                                            .span = span,
                                            .flags = ROUTINE_RUNTIME,
                                            .parameter_count = 1});
    SymbolId index =
        add_symbol(c, (Symbol){"Index", span, TYPE_BYTE, STORAGE_VALUE, id, .is_runtime = true});
    NodeList arms = {0};
    for (uint32_t i = 0; i < count; i++) {
        if (!targets[i])
            continue;
        NodeId low = node_constant(c, TYPE_BYTE, (int32_t)i, span.start);
        NodeId high = node_constant(c, TYPE_BYTE, (int32_t)i, span.start);
        NodeId label = node_add(c, (Node){NODE_LABEL, .a = low, .b = high, .at = span.start});
        NodeId call = check_add_call(checker, targets[i], TYPE_NONE, NULL, 0, span.start);
        node_append(c, &arms,
                    node_add(c, (Node){NODE_ARM, .a = label, .b = call, .at = span.start}));
    }
    NodeId selector = node_add(c, variable_node(c, index, span.start));
    NodeId body = node_add(c, (Node){NODE_CASE, .a = selector, .b = arms.first, .at = span.start});
    routine_at(c, id)->first_parameter = index;
    routine_at(c, id)->body = arms.first ? body : 0;
    check_define_routine(checker, name, id);
}
