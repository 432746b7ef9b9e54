// edits.c: ways to make a program simpler, for shrinking. Declarations and list items are offered
// while they are read; statements and expressions are offered here, from the finished tree.
#include "tests/reference/model.h"

void ref_offer_edit(Program *p, SourceSpan span, const char *replacement, const void *group) {
    VECTOR_PUSH(p->arena, p->edits, ((SourceEdit){span, replacement, group}));
}

static bool is_separator(const Token *token) {
    return ref_is(token, ",") || ref_is(token, ";");
}

void ref_offer_to_drop(Program *p, uint32_t first_token, const void *group) {
    SourceSpan span = ref_span_from(p, first_token);
    const Token *before = &p->tokens.items[first_token - 1];
    if (is_separator(ref_peek(p, 0)))
        span.end = ref_peek(p, 1)->span.start;
    else if (is_separator(before))
        span.start = before->span.start;
    ref_offer_edit(p, span, "", group);
}

static void offer_part(Program *p, const Node *whole, const Node *part) {
    if (!part || part->span.end - part->span.start >= whole->span.end - whole->span.start)
        return;
    uint32_t length = part->span.end - part->span.start;
    while (length && p->source[part->span.start + length - 1] == ';')
        length--;
    ref_offer_edit(p, whole->span, arena_string(p->arena, p->source + part->span.start, length),
                   NULL);
}

static void offer_statement(Program *p, const Node *node) {
    ref_offer_edit(p, (SourceSpan){node->span.start, node->end_with_semicolon}, "", NULL);
    if (node->kind == NODE_CASE) {
        for (const Node *arm = node->body; arm; arm = arm->next)
            offer_part(p, node, arm->body);
    } else {
        offer_part(p, node, node->body);
    }
    if (node->kind != NODE_FOR)
        offer_part(p, node, node->other);
}

// Offers to drop the rest of a long list, and its start, which is quicker than one by one.
static void offer_runs(Program *p, const Node *list) {
    uint32_t count = 0;
    for (const Node *item = list->body; item; item = item->next)
        if (++count % 4 == 0) {
            ref_offer_edit(p, (SourceSpan){list->span.start, item->end_with_semicolon}, "", NULL);
            ref_offer_edit(p, (SourceSpan){item->span.start, list->span.end}, "", NULL);
        }
}

static void offer_expression(Program *p, const Node *node) {
    if (node->type->kind == KIND_BOOLEAN && node->kind != NODE_NUMBER) {
        ref_offer_edit(p, node->span, "true", NULL);
        ref_offer_edit(p, node->span, "false", NULL);
    } else if (ref_is_integer(node)) {
        ref_offer_edit(p, node->span, "0", NULL);
        ref_offer_edit(p, node->span, "1", NULL);
        if (node->last_value != UNDEFINED)
            ref_offer_edit(p, node->span, text_format(p->arena, "%d", node->last_value), NULL);
    }
    if (node->kind == NODE_NUMBER)
        return;
    offer_part(p, node, node->right);
    if (node->kind == NODE_CALL) {
        for (const Node *argument = node->left; argument; argument = argument->next)
            offer_part(p, node, argument);
    } else if (!ref_is_place(node)) {
        offer_part(p, node, node->left);
    }
}

SourceEdit *reference_edits(const Prediction *prediction, uint32_t *count) {
    Program *p = prediction->program;
    for (uint32_t i = 0; i < p->nodes.count; i++) {
        const Node *node = p->nodes.items[i];
        if (node->is_statement)
            offer_statement(p, node);
        else if (node->kind == NODE_BLOCK)
            offer_runs(p, node);
        else if (node->type && ref_is_scalar(node->type))
            offer_expression(p, node);
    }
    *count = p->edits.count;
    return p->edits.items;
}
