// statements.c: reads statements.
#include "tests/reference/model.h"

static Node *read_condition(Program *p) {
    Node *condition = ref_expression(p);
    ref_convert(p, condition, &ref_scalars[KIND_BOOLEAN]);
    return condition;
}

static Node *read_target(Program *p) {
    Node *target = ref_operand(p);
    if (!ref_is_place(target) || target->is_constant)
        ref_refuse(p, "expected a variable");
    return target;
}

static Node *read_list(Program *p) {
    Node *block = ref_node(p, NODE_BLOCK, NULL, p->at), **last = &block->body;
    uint32_t first = p->at;
    for (bool more = true; more; last = &(*last)->next) {
        *last = ref_statement(p);
        more = ref_accept(p, ";");
        if (more)
            (*last)->end_with_semicolon = ref_span_from(p, first).end;
    }
    block->span = ref_span_from(p, first);
    return block;
}

static void read_block(Program *p, Node *node) {
    node->body = read_list(p);
    ref_expect(p, "end");
}

static void read_if(Program *p, Node *node) {
    node->left = read_condition(p);
    ref_expect(p, "then");
    node->body = ref_statement(p);
    uint32_t first = p->at;
    if (ref_accept(p, "else")) {
        node->other = ref_statement(p);
        ref_offer_edit(p, ref_span_from(p, first), "", NULL);
    }
}

static void read_while(Program *p, Node *node) {
    node->left = read_condition(p);
    ref_expect(p, "do");
    node->body = ref_statement(p);
}

static void read_repeat(Program *p, Node *node) {
    node->body = read_list(p);
    ref_expect(p, "until");
    node->left = read_condition(p);
}

static void read_for(Program *p, Node *node) {
    node->left = read_target(p);
    ref_expect(p, ":=");
    node->right = ref_expression(p);
    ref_convert(p, node->right, node->left->type);
    node->value = ref_accept(p, "downto") ? -1 : 1;
    if (node->value > 0)
        ref_expect(p, "to");
    node->other = ref_expression(p);
    ref_convert(p, node->other, node->left->type);
    ref_expect(p, "do");
    node->body = ref_statement(p);
}

static Node *read_arm(Program *p, const Type *type) {
    uint32_t first = p->at;
    Node *arm = ref_node(p, NODE_ARM, NULL, first), **last = &arm->left;
    do {
        uint32_t label = p->at;
        *last = ref_constant(p, type);
        (*last)->right = ref_accept(p, "..") ? ref_constant(p, type) : *last;
        ref_offer_to_drop(p, label, NULL);
        last = &(*last)->next;
    } while (ref_accept(p, ","));
    ref_expect(p, ":");
    arm->body = ref_statement(p);
    ref_accept(p, ";");
    ref_offer_edit(p, ref_span_from(p, first), "", NULL);
    return arm;
}

static void read_case(Program *p, Node *node) {
    node->left = ref_expression(p);
    const Type *type = ref_is_integer(node->left)
                           ? ref_settle(p, node->left, NULL, NULL, MUST_CONVERT)
                           : node->left->type;
    ref_expect(p, "of");
    Node **last = &node->body;
    do {
        *last = read_arm(p, type);
        last = &(*last)->next;
    } while (!ref_is(ref_peek(p, 0), "else") && !ref_is(ref_peek(p, 0), "end"));
    uint32_t first = p->at;
    if (ref_accept(p, "else")) {
        node->other = read_list(p);
        ref_offer_edit(p, ref_span_from(p, first), "", NULL);
    }
    ref_expect(p, "end");
}

static void read_inc(Program *p, Node *node) {
    node->value = ref_is(&p->tokens.items[p->at - 1], "inc") ? 1 : -1;
    ref_expect(p, "(");
    node->left = read_target(p);
    const Type *type = node->left->type;
    if (!ref_is_integer(node->left))
        ref_refuse(p, "expected an integer");
    if (ref_accept(p, ",")) {
        node->right = ref_expression(p);
        if (ref_settle(p, node->right, NULL, type, IF_OPERANDS_CONVERT)->bytes > type->bytes)
            ref_doubt(p, "an amount that is too wide");
    }
    ref_expect(p, ")");
}

static void read_exit(Program *p, Node *node) {
    if (!ref_accept(p, "("))
        return;
    if (!p->routine->type)
        ref_refuse(p, "a result in a procedure");
    node->symbol = p->routine;
    node->left = ref_expression(p);
    ref_convert(p, node->left, p->routine->type);
    ref_expect(p, ")");
}

static void read_asm(Program *p, Node *node) {
    node->value = p->at;
    node->symbol = p->routine;
    while (!ref_accept(p, "end")) {
        bool is_operand = ref_peek(p, 0)->line == p->tokens.items[p->at - 1].line &&
                          !ref_is(&p->tokens.items[p->at - 1], "@") &&
                          !ref_is(ref_peek(p, 0), "x") && !ref_is(ref_peek(p, 0), "y") &&
                          !ref_is(ref_peek(p, 0), "a");
        if (!is_operand || ref_peek(p, 0)->kind != TOKEN_WORD)
            p->at++;
        else if (!ref_read_symbol(p))
            ref_refuse(p, "an unknown name in asm");
    }
}

static void read_builtin(Program *p, Node *node) {
    ref_expect(p, ".");
    const Token *name = ref_name(p);
    bool has_list = ref_accept(p, "(");
    if (ref_is(name, "run"))
        node->kind = NODE_RUN;
    else if (ref_is(name, "wait_frame"))
        node->kind = NODE_WAIT_FRAME;
    else if (ref_is(name, "on_vblank"))
        p->callback = ref_read_symbol(p);
    else if (ref_is(name, "set_background_color"))
        ref_constant(p, &ref_scalars[KIND_COLOR]);
    else
        ref_refuse(p, "an unknown builtin");
    if (ref_is(name, "on_vblank") && (!p->callback || p->callback->kind != IS_ROUTINE))
        ref_refuse(p, "an unknown callback");
    if (has_list)
        ref_expect(p, ")");
}

static void read_nothing(Program *p, Node *node) {
    (void)p;
    (void)node;
}

static const struct {
    const char *word;
    NodeKind kind;
    void (*read)(Program *, Node *);
} STATEMENTS[] = {
    {"begin", NODE_BLOCK, read_block},   {"if", NODE_IF, read_if},
    {"while", NODE_WHILE, read_while},   {"repeat", NODE_REPEAT, read_repeat},
    {"for", NODE_FOR, read_for},         {"case", NODE_CASE, read_case},
    {"inc", NODE_INC, read_inc},         {"dec", NODE_INC, read_inc},
    {"exit", NODE_EXIT, read_exit},      {"asm", NODE_ASM, read_asm},
    {"break", NODE_BREAK, read_nothing}, {"continue", NODE_CONTINUE, read_nothing},
    {"nes", NODE_NOTHING, read_builtin},
};

static void read_call_or_assignment(Program *p, Node *node) {
    uint32_t first = p->at;
    Symbol *symbol = ref_read_symbol(p);
    if (!symbol)
        return;
    if (symbol->kind == IS_ROUTINE && !symbol->type) {
        node->kind = NODE_CALL;
        node->symbol = symbol;
        node->left = ref_call(p, symbol, first)->left;
        return;
    }
    p->at = first;
    node->kind = NODE_ASSIGN;
    node->left = read_target(p);
    ref_expect(p, ":=");
    node->right = ref_expression(p);
    ref_convert(p, node->right, node->left->type);
}

Node *ref_statement(Program *p) {
    uint32_t first = p->at;
    Node *node = ref_node(p, NODE_NOTHING, NULL, first), *outer = p->statement;
    node->is_statement = true;
    p->statement = node;
    size_t row = 0;
    while (row < COUNT_OF(STATEMENTS) && !ref_accept(p, STATEMENTS[row].word))
        row++;
    if (row < COUNT_OF(STATEMENTS)) {
        node->kind = STATEMENTS[row].kind;
        STATEMENTS[row].read(p, node);
    } else {
        read_call_or_assignment(p, node);
    }
    node->span = ref_span_from(p, first);
    node->end_with_semicolon = node->span.end;
    p->statement = outer;
    return node;
}
