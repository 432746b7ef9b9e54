// calls.c: calls of routines, and the part of a builtin's call that its row describes.
#include "compiler/check/checker.h"

// What an argument must be.
typedef struct {
    TypeId type;
    Passing passing; // PASS_VALUE, PASS_CONST or PASS_VAR
    DiagCode wrong_type;
} Slot;

CallSite *add_call_site(Check *c, Span span) {
    CallSite *site = ARENA_NEW(c->arena, CallSite);
    *site = (CallSite){.caller = c->scope.routine,
                       .span = span,
                       .in_loop = c->loop_depth > 0,
                       .in_conditional = c->conditional_depth > 0};
    if (!c->scope.unit->is_runtime)
        VECTOR_PUSH(c->arena, c->hooks.calls, site);
    return site;
}

NodeId check_lost_arguments(Check *c, SyntaxId arguments) {
    FOR_EACH_ITEM (id, c, arguments) {
        // Without its parameter, a name might be right as a routine, an asset or a `var` argument.
        const SyntaxNode *node = syntax_at(c, id);
        bool is_pair = node->kind == SYNTAX_FIELD && syntax_at(c, node->a)->kind == SYNTAX_NAME;
        if (node->kind != SYNTAX_NAME && !is_pair) {
            check_operand(c, id, TYPE_NONE);
            continue;
        }
        const Entity *entity = refer_to(c, id, false).entity;
        if (entity && entity->kind == ENTITY_VARIABLE)
            c->symbol_info.items[entity->id].is_excused = true;
    }
    return node_error(c, 0);
}

static bool takes(const Check *c, TypeId parameter, TypeId argument) {
    const Type *wanted = type_at(c, parameter);
    return parameter == argument ||
           (wanted->kind == KIND_OPEN_ARRAY && wanted->element == type_at(c, argument)->element);
}

static NodeId refuse_reference_type(Check *c, Operand operand, Slot slot) {
    const Type *wanted = type_at(c, slot.type);
    Diag *diag = error_at(c, slot.wrong_type, operand.syntax, "expected `%s`, found %s",
                          wanted->name, describe(c, operand));
    if (wanted->kind == KIND_ARRAY && wanted->element == type_at(c, operand.type)->element)
        diag_hint(c->build, diag, "a parameter of type `array of %s` takes any bounds",
                  type_at(c, wanted->element)->name);
    else
        diag_hint(c->build, diag,
                  "it is passed by reference, so give a variable of exactly this type");
    return node_error(c, 0);
}

static NodeId pass_reference(Check *c, Operand operand, Slot slot) {
    if (type_at(c, slot.type)->element)
        operand = as_array(c, operand);
    bool may_convert = !operand.is_place && type_is_scalar(type_at(c, slot.type));
    if (operand.type != TYPE_ERROR && (may_convert || takes(c, slot.type, operand.type)) &&
        (slot.passing != PASS_VAR || require_writable(c, operand)))
        return operand.node;
    c->symbol_info.items[root_symbol(c, operand.node)].is_excused = true;
    if (operand.type == TYPE_ERROR || may_convert || takes(c, slot.type, operand.type))
        return node_error(c, 0);
    return refuse_reference_type(c, operand, slot);
}

static NodeId pass(Check *c, Operand operand, Slot slot) {
    if (slot.type == TYPE_ERROR)
        c->symbol_info.items[root_symbol(c, operand.node)].is_excused = true;
    else if (slot.passing == PASS_VAR || !type_is_scalar(type_at(c, slot.type)))
        return pass_reference(c, operand, slot);
    NodeId node = coerce(c, operand, slot.type, slot.wrong_type);
    // A value such as `byte(X)` must not turn into a reference to X.
    if (slot.passing == PASS_CONST && !operand.is_place && root_symbol(c, node))
        return node_add(
            c, (Node){NODE_CONVERT, .type = slot.type, .a = node, .at = node_at(c, node)->at});
    return node;
}

static const char *plural(uint32_t count) {
    return count == 1 ? "" : "s";
}

static void report_routine_count(Check *c, SyntaxId id, const Entity *entity, uint32_t count) {
    Routine routine = *routine_at(c, entity->id);
    const char *name = spelling_of(c, id);
    Diag *diag = error_at(c, entity->type ? E_FUNCTION_ARGUMENT_COUNT : E_PROCEDURE_ARGUMENT_COUNT,
                          id, "`%s` takes %u argument%s, not %u", name, routine.parameter_count,
                          plural(routine.parameter_count), count);
    Text list = {.arena = c->arena};
    for (uint32_t i = 0; diag && i < routine.parameter_count; i++)
        text_printf(&list, "%s%s", i ? ", " : "", symbol_at(c, routine.first_parameter + i)->name);
    diag_hint(c->build, diag, "write `%s(%s)`", name, text_string(&list));
}

static NodeId check_routine_arguments(Check *c, SyntaxId first, SymbolId parameter) {
    NodeList list = {0};
    FOR_EACH_ITEM (id, c, first) {
        const Symbol *symbol = symbol_at(c, parameter++);
        Passing by_reference = symbol->is_read_only ? PASS_CONST : PASS_VAR;
        Slot slot = {symbol->type, symbol->storage == STORAGE_VALUE ? PASS_VALUE : by_reference,
                     E_INCOMPATIBLE_TYPES};
        node_append(c, &list, pass(c, check_operand(c, id, slot.type), slot));
    }
    return list.first;
}

static void report_misplaced(Check *c, DiagCode code, SyntaxId id, bool is_statement) {
    const char *name = spelling_of(c, id);
    if (is_statement)
        diag_hint(c->build, error_at(c, code, id, "the result of `%s` is not used", name),
                  "assign it, as in `Value := %s(...)`", name);
    else
        diag_hint(c->build, error_at(c, code, id, "`%s` gives no value", name),
                  "call it as a statement of its own");
}

static NodeId check_routine_call(Check *c, SyntaxId id, SyntaxId arguments, const Entity *entity,
                                 bool is_statement) {
    CallSite *site = add_call_site(c, span_of(c, id));
    uint32_t errors = c->build->error_count, count = count_items(c, arguments);
    Node node = {NODE_CALL, .type = entity->type, .value = (int32_t)entity->id,
                 .at = site->span.start};
    site->callee = entity->id;
    if (is_statement == (entity->type != TYPE_NONE)) {
        report_misplaced(c, is_statement ? E_FUNCTION_AS_STATEMENT : E_PROCEDURE_AS_VALUE, id,
                         is_statement);
        node.type = TYPE_ERROR;
        check_lost_arguments(c, arguments);
    } else if (count != routine_at(c, entity->id)->parameter_count) {
        report_routine_count(c, id, entity, count);
        check_lost_arguments(c, arguments);
    } else {
        node.a = check_routine_arguments(c, arguments, routine_at(c, entity->id)->first_parameter);
    }
    site->has_errors = c->build->error_count > errors;
    return site->node = node_add(c, node);
}

static uint32_t count_parameters(const Builtin *row) {
    uint32_t count = 0;
    while (count < MOST_BUILTIN_PARAMETERS && row->params[count].name)
        count++;
    return count;
}

static void report_builtin_count(Check *c, SyntaxId id, const Builtin *row, uint32_t count) {
    uint32_t most = count_parameters(row), fewest = most - row->optional_count;
    uint32_t nearest = count < fewest ? fewest : most;
    Diag *diag = error_at(c, row->wrong_count ? row->wrong_count : E_BUILTIN_ARGUMENT_COUNT, id,
                          "`%s.%s` takes %u argument%s, not %u", c->console->name, row->name,
                          nearest, plural(nearest), count);
    Text list = {.arena = c->arena};
    for (uint32_t i = 0; i < nearest; i++)
        text_printf(&list, "%s%s", i ? ", " : "", row->params[i].name);
    diag_hint(c->build, diag, "write `%s.%s(%s)`", c->console->name, row->name, text_string(&list));
}

static void check_range(Check *c, const BuiltinParameter *parameter, Argument *argument) {
    const Node *node = node_at(c, argument->node);
    bool is_constant = node->kind == NODE_CONSTANT;
    bool is_bounded = parameter->not_constant || (parameter->out_of_range && argument->is_lone);
    if (node->type == TYPE_ERROR || !is_bounded ||
        (is_constant && node->value >= parameter->min && node->value <= parameter->max))
        return;
    DiagCode out_of_range =
        parameter->out_of_range ? parameter->out_of_range : parameter->not_constant;
    Diag *diag =
        is_constant ? diag_error(c->build, out_of_range, argument->span, "%s is %d, outside %d..%d",
                                 parameter->name, node->value, parameter->min, parameter->max)
                    : diag_error(c->build, parameter->not_constant, argument->span,
                                 "%s must be known at compile time", parameter->name);
    diag_hint(c->build, diag, "write a %s from %d to %d",
              is_constant ? "value" : "number or constant", parameter->min, parameter->max);
    argument->node = node_error(c, argument->node);
}

static Argument check_builtin_argument(Check *c, SyntaxId id, const BuiltinParameter *parameter) {
    Argument argument = {.syntax = id, .span = span_of(c, id)};
    if (parameter->passing == PASS_RAW)
        return argument;
    Slot slot = {parameter->type, parameter->passing,
                 parameter->wrong_type ? parameter->wrong_type : E_INCOMPATIBLE_TYPES};
    if (slot.passing == PASS_OPEN_ARRAY) {
        slot.type = open_array_type(c, slot.type);
        slot.passing = PASS_CONST;
    }
    Operand operand = check_operand(c, id, slot.type);
    argument.is_lone = operand.is_lone;
    bool casts = slot.passing == PASS_CAST && is_integer(operand);
    argument.node = casts ? cast_integer(c, operand, slot.type) : pass(c, operand, slot);
    check_range(c, parameter, &argument);
    return argument;
}

static NodeId make_builtin_call(Check *c, const CallSite *site) {
    const Builtin *row = site->builtin;
    NodeId arguments[MOST_BUILTIN_PARAMETERS];
    uint32_t count = 0;
    for (uint32_t i = 0; i < site->argument_count; i++)
        if (site->arguments[i].node)
            arguments[count++] = site->arguments[i].node;
    NodeId call =
        check_add_call(&c->hooks, site->callee, row->result, arguments, count, site->span.start);
    if (!site->callee)
        node_at(c, call)->kind = NODE_NONE;
    return call;
}

static void check_builtin_arguments(Check *c, CallSite *site, SyntaxId arguments) {
    const Builtin *row = site->builtin;
    uint32_t errors = c->build->error_count;
    site->arguments = ARENA_ARRAY(c->arena, Argument, MOST_BUILTIN_PARAMETERS);
    FOR_EACH_ITEM (id, c, arguments) {
        Argument argument = check_builtin_argument(c, id, &row->params[site->argument_count]);
        site->arguments[site->argument_count++] = argument;
        site->has_errors |= node_at(c, argument.node)->type == TYPE_ERROR;
    }
    site->callee = row->routine ? runtime_routine(c, row->routine) : 0;
    if (row->check)
        row->check(&c->hooks, site);
    site->has_errors |= c->build->error_count > errors;
    Routine *routine = routine_at(c, site->callee);
    if (site->callee && !routine->builtin && routine->flags & ROUTINE_RUNTIME)
        routine->builtin = qualified_name(c, c->console->name, string_bytes(row->name));
    if (!site->node)
        site->node = make_builtin_call(c, site);
}

static NodeId check_builtin_call(Check *c, SyntaxId id, SyntaxId arguments, const Builtin *row,
                                 bool is_statement) {
    CallSite *site = add_call_site(c, span_of(c, id));
    site->builtin = row;
    uint32_t count = count_items(c, arguments), most = count_parameters(row);
    if (is_statement == (row->result != TYPE_NONE)) {
        report_misplaced(c, E_BUILTIN_RESULT, id, is_statement);
    } else if (count > most || count + row->optional_count < most) {
        report_builtin_count(c, id, row, count);
    } else {
        check_builtin_arguments(c, site, arguments);
        return site->node;
    }
    site->has_errors = true;
    return site->node = check_lost_arguments(c, arguments);
}

static void report_other_entity(Check *c, DiagCode code, SyntaxId name, const Entity *entity,
                                const char *wanted) {
    const char *spelling = spelling_of(c, name);
    Diag *diag =
        error_at(c, code, name, "`%s` is a %s, not a %s", spelling, entity_noun(entity), wanted);
    if (type_at(c, entity->type)->element && entity->kind != ENTITY_TYPE)
        diag_hint(c->build, diag, "an index stands in square brackets: `%s[...]`", spelling);
    else if (code == E_UNKNOWN_PROCEDURE && entity->kind == ENTITY_VARIABLE)
        diag_hint(c->build, diag, "to assign it, write `%s := ...`", spelling);
    else if (entity->kind == ENTITY_TYPE && entity->type == TYPE_BOOLEAN)
        diag_hint(c->build, diag, "compare the value instead, as in `... <> 0`");
    else
        diag_hint(c->build, diag, "write the name of a %s", wanted);
}

// Returns the builtin that was probably meant, if any.
static const Builtin *report_not_callable(Check *c, SyntaxId name, Reference callee,
                                          bool is_statement) {
    const SyntaxNode *node = syntax_at(c, name);
    Word last = word_at(c, node->kind == SYNTAX_FIELD ? node->b : node->a, node->at);
    DiagCode code = is_statement ? E_UNKNOWN_PROCEDURE : E_UNKNOWN_FUNCTION;
    const char *wanted = callee.qualified == BY_CONSOLE ? "builtin"
                         : is_statement                 ? "procedure"
                                                        : "function";
    if (callee.qualified == BY_CONSOLE || (is_statement && node->kind == SYNTAX_FIELD))
        code = E_UNKNOWN_BUILTIN;
    uint32_t kinds = callee.is_selection ? 0 : 1 << ENTITY_ROUTINE;
    if (callee.is_selection) {
        name = node->a;
        callee = refer_to(c, name, true);
        wanted = "unit";
    }
    if (callee.entity) {
        report_other_entity(c, code, name, callee.entity, wanted);
        return NULL;
    }
    uint32_t errors = c->build->error_count;
    const Builtin *close = report_unknown(c, code, callee, wanted, kinds);
    return close || c->build->error_count == errors ? close : find_builtin(c, last.spelling);
}

// The rules of the whole program should not miss a builtin's call that is only misspelled.
static NodeId check_failed_call(Check *c, SyntaxId id, Reference callee, bool is_statement) {
    const SyntaxNode *syntax = syntax_at(c, id);
    bool has_arguments = syntax->kind == SYNTAX_CALL;
    const Builtin *meant =
        report_not_callable(c, has_arguments ? syntax->a : id, callee, is_statement);
    if (meant && !c->scope.in_constant) {
        CallSite *site = add_call_site(c, span_of(c, id));
        site->builtin = meant;
        site->has_errors = true;
        site->node = node_error(c, 0);
    }
    c->has_failed_call = true;
    return check_lost_arguments(c, has_arguments ? syntax->b : 0);
}

NodeId check_call(Check *c, SyntaxId id, Reference callee, bool is_statement) {
    const SyntaxNode *syntax = syntax_at(c, id);
    SyntaxId arguments = syntax->kind == SYNTAX_CALL ? syntax->b : 0;
    bool is_routine = callee.entity && callee.entity->kind == ENTITY_ROUTINE;
    if (!is_routine && !callee.builtin)
        return check_failed_call(c, id, callee, is_statement);
    if (c->scope.in_constant) {
        Diag *diag = error_at(c, E_NOT_CONSTANT, id, "`%s` cannot be called at compile time",
                              spelling_of(c, id));
        diag_hint(c->build, diag, "write a constant here, and assign the call's result in a block");
        return node_error(c, 0);
    }
    return is_routine ? check_routine_call(c, id, arguments, callee.entity, is_statement)
                      : check_builtin_call(c, id, arguments, callee.builtin, is_statement);
}
