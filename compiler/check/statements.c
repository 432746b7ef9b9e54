// statements.c: statements. Each tells whether control can reach its end, for the warning about
// code that is never run.
#include "compiler/check/checker.h"

#include <stdlib.h>

typedef struct {
    NodeId first;
    bool continues; // control can reach its end
} Branch;

static bool check_statement(Check *c, SyntaxId id, NodeList *list);

static bool check_statements(Check *c, SyntaxId first, NodeList *list) {
    bool continues = true,
         has_warned = c->scope.unit->is_runtime || c->scope.unit->module.has_errors;
    FOR_EACH_ITEM (id, c, first) {
        if (!continues && !has_warned) {
            Span span = span_of_token(c, c->scope.unit->file, syntax_at(c, id)->at);
            Diag *diag =
                diag_warning(c->build, W_UNREACHABLE, span, "this statement is never reached");
            diag_hint(c->build, diag,
                      "the one before it never ends here: remove this, or move it up");
            has_warned = true;
        }
        continues &= check_statement(c, id, list);
    }
    return continues;
}

static Branch check_branch(Check *c, SyntaxId first) {
    NodeList list = {0};
    c->conditional_depth++;
    bool continues = check_statements(c, first, &list);
    c->conditional_depth--;
    return (Branch){list.first, continues};
}

// For a loop's body, `continues` tells whether it has a `break`.
static Branch check_loop_body(Check *c, SyntaxId first) {
    bool outer_breaks = c->loop_breaks;
    NodeList list = {0};
    c->loop_breaks = false;
    c->loop_depth++;
    check_statements(c, first, &list);
    c->loop_depth--;
    Branch body = {list.first, c->loop_breaks};
    c->loop_breaks = outer_breaks;
    return body;
}

static NodeId check_loop_condition(Check *c, SyntaxId id) {
    c->loop_depth++;
    NodeId condition = check_value(c, id, TYPE_BOOLEAN);
    c->loop_depth--;
    return condition;
}

static bool is_always(const Check *c, NodeId condition, bool truth) {
    return node_at(c, condition)->kind == NODE_CONSTANT && node_at(c, condition)->value == truth;
}

static void add(Check *c, NodeList *list, SyntaxId id, Node node) {
    node.at = syntax_at(c, id)->at;
    node_append(c, list, node_add(c, node));
}

static NodeId check_whole_value(Check *c, Operand target, SyntaxId id) {
    Operand value = as_array(c, check_operand(c, id, TYPE_NONE));
    const Type *type = type_at(c, target.type);
    if (value.type == TYPE_ERROR || (value.type == target.type && type->kind != KIND_OPEN_ARRAY))
        return value.node;
    bool is_record = type->kind == KIND_RECORD;
    Diag *diag = error_at(c, is_record ? E_WHOLE_RECORD : E_WHOLE_ARRAY, target.syntax,
                          "a whole `%s` cannot be assigned %s", type->name, describe(c, value));
    if (is_record)
        diag_hint(c->build, diag, "assign a record of the same type, or a field such as `.%s`",
                  type->fields.items[0].name);
    else if (type->kind == KIND_ARRAY)
        diag_hint(c->build, diag,
                  "assign an array of the same bounds and elements, or one element");
    else
        diag_hint(c->build, diag, "copy the elements of an open array in a loop");
    return node_error(c, value.node);
}

static void check_assignment(Check *c, SyntaxId id, NodeList *list) {
    const SyntaxNode *syntax = syntax_at(c, id);
    Operand target = check_target(c, syntax->a);
    NodeId value = type_is_scalar(type_at(c, target.type))
                       ? check_value(c, syntax->b, target.type)
                       : check_whole_value(c, target, syntax->b);
    add(c, list, id, (Node){NODE_ASSIGN, .a = target.node, .b = value});
}

static NodeId check_amount(Check *c, SyntaxId id, TypeId type, const char *verb) {
    Operand amount = require_integer(c, check_operand(c, id, TYPE_NONE), verb);
    if (type == TYPE_ERROR || amount.type == TYPE_ERROR)
        return node_error(c, amount.node);
    TypeId working = amount.fits & type_bit(type) ? type : first_type(amount.fits);
    if (!working || type_at(c, working)->size > type_at(c, type)->size)
        return coerce(c, amount, type, E_INCOMPATIBLE_TYPES); // which says why it does not fit
    return convert(c, close_tree(c, amount, type_bit(working)).node, type);
}

static void check_update(Check *c, SyntaxId id, NodeList *list) {
    const SyntaxNode *syntax = syntax_at(c, id);
    const char *verb = token_spelling(syntax->op);
    Operand target = require_integer(c, check_target(c, syntax->a), verb);
    NodeId amount = syntax->b ? check_amount(c, syntax->b, target.type, verb)
                              : node_constant(c, target.type, 1, syntax->at);
    Operator op = syntax->op == TOKEN_INC ? OPERATOR_ADD : OPERATOR_SUBTRACT;
    add(c, list, id, (Node){NODE_UPDATE, op, .a = target.node, .b = amount});
}

static void check_exit(Check *c, SyntaxId id, NodeList *list) {
    const SyntaxNode *syntax = syntax_at(c, id);
    SyntaxId value = syntax->kind == SYNTAX_CALL ? syntax->b : 0;
    SymbolId result = routine_at(c, c->scope.routine)->result;
    if (value && (!result || syntax_at(c, value)->next)) {
        Diag *diag = error_at(c, E_PROCEDURE_ARGUMENT_COUNT, id, "`exit` takes %s here",
                              result ? "one value at most" : "no value");
        diag_hint(c->build, diag, "%s",
                  result ? "write `exit(Value)`" : "only a function has a result");
        check_lost_arguments(c, value);
        c->symbol_info.items[result].is_excused = true;
    } else if (value) {
        TypeId type = symbol_at(c, result)->type;
        NodeId source = check_value(c, value, type);
        NodeId target = node_add(c, variable_node(c, result, syntax->at));
        add(c, list, id, (Node){NODE_ASSIGN, .a = target, .b = source});
    }
    add(c, list, id, (Node){.kind = NODE_EXIT});
    // All the rest of the main block now depends on a condition.
    c->conditional_depth += c->scope.routine == c->program->main;
}

// `Variable.Field` is not a call of an unknown unit's procedure, but half an assignment.
static bool lacks_assignment(Check *c, const SyntaxNode *statement) {
    const SyntaxNode *place = syntax_at(c, statement->a);
    const Entity *first = place->kind == SYNTAX_FIELD ? refer_to(c, place->a, false).entity : NULL;
    if (!first || first->kind != ENTITY_VARIABLE)
        return false;
    Diag *diag = diag_error(c->build, E_SYNTAX, span_of_token(c, c->scope.unit->file, statement->b),
                            "expected `:=` after `%s`", spelling_of(c, statement->a));
    diag_hint(c->build, diag, "assign it a value, or remove it");
    return true;
}

static bool check_perform(Check *c, SyntaxId id, NodeList *list) {
    const SyntaxNode *syntax = syntax_at(c, id), *call = syntax_at(c, syntax->a);
    Reference callee = refer_to(c, call->kind == SYNTAX_CALL ? call->a : syntax->a, true);
    if (callee.entity && callee.entity->kind == ENTITY_INTRINSIC &&
        callee.entity->id == TOKEN_EXIT) {
        check_exit(c, syntax->a, list);
        return false;
    }
    if (!callee.is_selection || !lacks_assignment(c, syntax))
        node_append(c, list, check_call(c, syntax->a, callee, true));
    return true;
}

static bool check_if(Check *c, SyntaxId id, NodeList *list) {
    const SyntaxNode *syntax = syntax_at(c, id);
    NodeId condition = check_value(c, syntax->a, TYPE_BOOLEAN);
    // The runtime's dead branches may name what this program lacks, and files that it need not
    // read.
    if (c->scope.unit->is_runtime && node_at(c, condition)->kind == NODE_CONSTANT)
        return check_statements(c, is_always(c, condition, true) ? syntax->b : syntax->c, list);
    Branch then = check_branch(c, syntax->b), otherwise = check_branch(c, syntax->c);
    add(c, list, id, (Node){NODE_IF, .a = condition, .b = then.first, .c = otherwise.first});
    return then.continues || otherwise.continues;
}

static bool check_while(Check *c, SyntaxId id, NodeList *list) {
    NodeId condition = check_loop_condition(c, syntax_at(c, id)->a);
    Branch body = check_loop_body(c, syntax_at(c, id)->b);
    add(c, list, id, (Node){NODE_WHILE, .a = condition, .b = body.first});
    return body.continues || !is_always(c, condition, true);
}

static bool check_repeat(Check *c, SyntaxId id, NodeList *list) {
    Branch body = check_loop_body(c, syntax_at(c, id)->b);
    NodeId condition = check_loop_condition(c, syntax_at(c, id)->a);
    add(c, list, id, (Node){NODE_REPEAT, .a = condition, .b = body.first});
    return body.continues || !is_always(c, condition, false);
}

static Operand require_countable(Check *c, Operand operand, const char *user) {
    operand = require_scalar(c, operand);
    TypeKind kind = type_at(c, operand.type)->kind;
    if (is_integer(operand) || kind == KIND_ENUMERATION || operand.type == TYPE_ERROR)
        return operand;
    Diag *diag =
        error_at(c, E_INCOMPATIBLE_TYPES, operand.syntax,
                 "`%s` takes an integer or an enumeration, not %s", user, describe(c, operand));
    diag_hint(c->build, diag, "use a `byte`; `%s(...)` gives this value's number",
              kind == KIND_BOOLEAN ? "ord" : "byte");
    c->symbol_info.items[root_symbol(c, operand.node)].is_excused = true;
    return error_operand(c, operand.syntax);
}

static void check_for(Check *c, SyntaxId id, NodeList *list) {
    const SyntaxNode *syntax = syntax_at(c, id), *range = syntax_at(c, syntax->b);
    Operand counter = require_countable(c, check_target(c, syntax->a), "for");
    if (node_at(c, counter.node)->kind == NODE_FIELD) {
        Diag *diag = error_at(c, E_SYNTAX, syntax->a, "a field cannot count a loop");
        diag_hint(c->build, diag, "count with a variable of its own");
    }
    Node node = {NODE_FOR, syntax->op == TOKEN_TO ? OPERATOR_ADD : OPERATOR_SUBTRACT,
                 .a = counter.node};
    NodeId condition = 0;
    bool rises = node.op == OPERATOR_ADD;
    node.b = rises ? check_value(c, range->a, counter.type)
                   : check_last_bound(c, range->a, counter.type, &condition);
    node.c = rises ? check_last_bound(c, range->b, counter.type, &condition)
                   : check_value(c, range->b, counter.type);
    SymbolId symbol = root_symbol(c, counter.node);
    bool was_counting = c->symbol_info.items[symbol].is_counting;
    c->symbol_info.items[symbol].is_counting = true;
    node.d = check_loop_body(c, syntax->c).first;
    c->symbol_info.items[symbol].is_counting = was_counting;
    node.at = syntax->at;
    add(c, list, id, condition ? (Node){NODE_IF, .a = condition, .b = node_add(c, node)} : node);
}

typedef struct {
    int32_t low, high;
    SyntaxId syntax;
} Label;

typedef VECTOR(Label) Labels;

// A label need only fit the selector's type, whatever its own is.
static bool check_label_value(Check *c, SyntaxId id, TypeId type, int32_t *value) {
    const Entity *named = refer_to(c, id, false).entity;
    if (!is_integer_type(type) || !named || named->kind != ENTITY_CONSTANT ||
        !is_integer_type(named->type))
        return check_constant(c, id, type, value);
    *value = (int32_t)named->value;
    return number_fits(c, exact_operand(named->value, id), type);
}

static NodeId check_labels(Check *c, SyntaxId first, TypeId type, Labels *labels) {
    NodeList list = {0};
    FOR_EACH_ITEM (id, c, type == TYPE_ERROR ? 0 : first) {
        const SyntaxNode *syntax = syntax_at(c, id);
        bool is_range = syntax->kind == SYNTAX_RANGE;
        Label label = {.syntax = is_range ? syntax->a : id};
        bool is_sound = check_label_value(c, label.syntax, type, &label.low);
        label.high = label.low;
        if ((is_range && !check_label_value(c, syntax->b, type, &label.high)) || !is_sound)
            continue;
        if (label.high < label.low) {
            Diag *diag = error_at(c, E_BOUNDS, syntax->b, "this range is empty");
            diag_hint(c->build, diag, "write the lower value first");
            continue;
        }
        VECTOR_PUSH(c->arena, *labels, label);
        NodeId low = node_constant(c, type, label.low, syntax->at);
        NodeId high = node_constant(c, type, label.high, syntax->at);
        add(c, &list, id, (Node){NODE_LABEL, .a = low, .b = high});
    }
    return list.first;
}

static int compare_labels(const void *left, const void *right) {
    const Label *a = left, *b = right;
    return a->low != b->low ? (a->low > b->low) - (a->low < b->low)
                            : (a->syntax > b->syntax) - (a->syntax < b->syntax);
}

static void refuse_overlaps(Check *c, Labels labels, TypeId type) {
    if (labels.count < 2)
        return;
    qsort(labels.items, labels.count, sizeof(Label), compare_labels);
    Label furthest = labels.items[0];
    for (uint32_t i = 1; i < labels.count; i++) {
        Label label = labels.items[i];
        if (label.low <= furthest.high) {
            const Type *selector = type_at(c, type);
            const char *value = selector->kind == KIND_ENUMERATION
                                    ? selector->members.items[label.low]
                                    : text_format(c->arena, "%d", label.low);
            SyntaxId later = label.syntax > furthest.syntax ? label.syntax : furthest.syntax;
            Diag *diag = error_at(c, E_OVERLAPPING_LABELS, later, "%s already has a label", value);
            diag_hint(c->build, diag, "keep each value in one arm only");
        }
        furthest = label.high > furthest.high ? label : furthest;
    }
}

static bool check_case(Check *c, SyntaxId id, NodeList *list) {
    const SyntaxNode *syntax = syntax_at(c, id);
    Operand selector = require_countable(c, check_operand(c, syntax->a, TYPE_NONE), "case");
    selector = close_tree(c, selector, selector.fits);
    Labels labels = {0};
    NodeList arms = {0};
    bool continues = false;
    FOR_EACH_ITEM (arm, c, syntax->b) {
        NodeId first_label = check_labels(c, syntax_at(c, arm)->a, selector.type, &labels);
        Branch body = check_branch(c, syntax_at(c, arm)->b);
        add(c, &arms, arm, (Node){NODE_ARM, .a = first_label, .b = body.first});
        continues |= body.continues;
    }
    refuse_overlaps(c, labels, selector.type);
    Branch otherwise = check_branch(c, syntax->c);
    add(c, list, id, (Node){NODE_CASE, .a = selector.node, .b = arms.first, .c = otherwise.first});
    return continues || otherwise.continues;
}

static bool check_jump(Check *c, SyntaxId id, NodeList *list) {
    TokenKind word = syntax_at(c, id)->op;
    if (c->loop_depth) {
        c->loop_breaks |= word == TOKEN_BREAK;
        add(c, list, id, (Node){.kind = word == TOKEN_BREAK ? NODE_BREAK : NODE_CONTINUE});
    } else if (!c->scope.unit->module.has_errors) {
        Diag *diag =
            error_at(c, E_OUTSIDE_LOOP, id, "`%s` stands in no loop", token_spelling(word));
        diag_hint(c->build, diag, "to leave a routine, write `exit`");
    }
    return !c->loop_depth;
}

static bool check_statement(Check *c, SyntaxId id, NodeList *list) {
    switch (syntax_at(c, id)->kind) {
    case SYNTAX_ASSIGN: check_assignment(c, id, list); return true;
    case SYNTAX_UPDATE: check_update(c, id, list); return true;
    case SYNTAX_FOR: check_for(c, id, list); return true;
    case SYNTAX_ASM: node_append(c, list, check_assembly(c, id)); return true;
    case SYNTAX_PERFORM: return check_perform(c, id, list);
    case SYNTAX_BLOCK: return check_statements(c, syntax_at(c, id)->a, list);
    case SYNTAX_IF: return check_if(c, id, list);
    case SYNTAX_WHILE: return check_while(c, id, list);
    case SYNTAX_REPEAT: return check_repeat(c, id, list);
    case SYNTAX_CASE: return check_case(c, id, list);
    case SYNTAX_JUMP: return check_jump(c, id, list);
    default: return true;
    }
}

NodeId check_body(Check *c, SyntaxId body, NodeList start) {
    c->conditional_depth = 0;
    check_statements(c, body, &start);
    return start.first;
}
