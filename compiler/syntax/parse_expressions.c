// parse_expressions.c: expressions by precedence climbing, and the values of constants.
#include "compiler/syntax/parser.h"

enum { LEVEL_OR = 1, LEVEL_AND, LEVEL_COMPARISON, LEVEL_SUM, LEVEL_PRODUCT };

static const uint8_t levels[TOKEN_KIND_COUNT] = {
    [TOKEN_OR] = LEVEL_OR,
    [TOKEN_XOR] = LEVEL_OR,
    [TOKEN_AND] = LEVEL_AND,
    [TOKEN_EQUAL] = LEVEL_COMPARISON,
    [TOKEN_NOT_EQUAL] = LEVEL_COMPARISON,
    [TOKEN_LESS] = LEVEL_COMPARISON,
    [TOKEN_LESS_EQUAL] = LEVEL_COMPARISON,
    [TOKEN_GREATER] = LEVEL_COMPARISON,
    [TOKEN_GREATER_EQUAL] = LEVEL_COMPARISON,
    [TOKEN_PLUS] = LEVEL_SUM,
    [TOKEN_MINUS] = LEVEL_SUM,
    [TOKEN_STAR] = LEVEL_PRODUCT,
    [TOKEN_DIV] = LEVEL_PRODUCT,
    [TOKEN_MOD] = LEVEL_PRODUCT,
    [TOKEN_SHL] = LEVEL_PRODUCT,
    [TOKEN_SHR] = LEVEL_PRODUCT,
};

// Adds a node above `child` and the list `children`. Its height bounds all later recursion.
static SyntaxId add_above(Parser *p, SyntaxNode node, SyntaxId child, SyntaxId children) {
    const SyntaxNode *nodes = p->nodes.items;
    uint16_t height = nodes[child].height;
    FOR_EACH_SYNTAX (id, nodes, children)
        height = nodes[id].height > height ? nodes[id].height : height;
    node.height = height + 1;
    if (height >= LONGEST_CHAIN)
        parser_too_deep(p, "this chain of operators", LONGEST_CHAIN);
    return parser_add(p, node);
}

static SyntaxId parse_nested(Parser *p, SyntaxId (*parse)(Parser *)) {
    if (p->expression_depth == DEEPEST_NESTING) {
        parser_too_deep(p, "the nesting of this expression", DEEPEST_NESTING);
        return parser_error_node(p);
    }
    p->expression_depth++;
    SyntaxId inner = parse(p);
    p->expression_depth--;
    return inner;
}

// exprs = expr {"," expr}
static SyntaxId parse_list(Parser *p) {
    SyntaxList list = {0};
    do
        parser_append(p, &list, parse_expression(p));
    while (parser_accept(p, TOKEN_COMMA));
    return list.first;
}

// fields = name ":" expr {";" name ":" expr} [";"]
static SyntaxId parse_field_values(Parser *p) {
    SyntaxList list = {0};
    do {
        Token name = p->token;
        if (!parser_name(p) || !parser_expect(p, TOKEN_COLON))
            break;
        SyntaxId value = parse_expression(p);
        SyntaxNode node = {SYNTAX_FIELD_VALUE, .at = name.at, .a = name.name, .b = value};
        parser_append(p, &list, add_above(p, node, value, 0));
    } while (parser_accept(p, TOKEN_SEMICOLON) && p->token.kind != TOKEN_CLOSE);
    if (p->token.kind == TOKEN_COMMA)
        parser_fail(p, "`;`", "the fields of a record stand apart by `;`: (X: 1; Y: 2)");
    return list.first;
}

static SyntaxId parse_group(Parser *p) {
    uint32_t at = p->token.at;
    parser_advance(p);
    bool has_fields =
        p->in_value && p->token.kind == TOKEN_NAME && parser_peek(p).kind == TOKEN_COLON;
    SyntaxId inner = parse_nested(p, has_fields    ? parse_field_values
                                     : p->in_value ? parse_list
                                                   : parse_expression);
    parser_expect(p, TOKEN_CLOSE);
    return add_above(p, (SyntaxNode){SYNTAX_GROUP, .at = at, .a = inner}, 0, inner);
}

static SyntaxId parse_indexes(Parser *p, SyntaxId place) {
    do {
        uint32_t at = p->token.at;
        SyntaxId index = parse_nested(p, parse_expression);
        SyntaxNode node = {SYNTAX_INDEX, .at = at, .a = place, .b = index};
        place = add_above(p, node, place, index);
    } while (parser_accept(p, TOKEN_COMMA));
    parser_expect(p, TOKEN_CLOSE_BRACKET);
    return place;
}

static SyntaxId parse_call(Parser *p, SyntaxId callee) {
    SyntaxId arguments = p->token.kind == TOKEN_CLOSE ? 0 : parse_nested(p, parse_list);
    if (!parser_accept(p, TOKEN_CLOSE))
        parser_fail(p, "`,` or `)`", NULL);
    SyntaxNode node = {SYNTAX_CALL, .at = p->nodes.items[callee].at, .a = callee, .b = arguments};
    return add_above(p, node, callee, arguments);
}

// designator = name ["." name] "(" [exprs] ")" | name {"[" exprs "]" | "." name}
SyntaxId parse_designator(Parser *p) {
    SyntaxId place = parser_name(p);
    if (!place)
        return parser_error_node(p);
    for (uint32_t selectors = 0;; selectors++) {
        if (parser_accept(p, TOKEN_DOT)) {
            Token field = p->token;
            if (!parser_name(p))
                return place;
            p->nodes.count--;
            SyntaxNode node = {SYNTAX_FIELD, .at = field.at, .a = place, .b = field.name};
            place = add_above(p, node, place, 0);
        } else if (parser_accept(p, TOKEN_OPEN_BRACKET)) {
            place = parse_indexes(p, place);
            selectors++;
        } else {
            return selectors < 2 && parser_accept(p, TOKEN_OPEN) ? parse_call(p, place) : place;
        }
    }
}

static SyntaxId parse_literal(Parser *p, SyntaxKind kind, uint64_t value) {
    SyntaxNode node = {kind, .op = p->text.data[p->token.at] == '$', .at = p->token.at,
                       .a = (uint32_t)value, .b = (uint32_t)(value >> 32)};
    parser_advance(p);
    return parser_add(p, node);
}

static SyntaxId parse_file_name(Parser *p) {
    uint32_t at = p->token.at;
    parser_advance(p);
    SyntaxId name = parse_literal(p, SYNTAX_TEXT, 0);
    return parser_add(p, (SyntaxNode){SYNTAX_FILE, .at = at, .a = name});
}

// unary = {"not" | "+" | "-"} (literal | designator | "(" expr ")")
static SyntaxId parse_unary(Parser *p) {
    switch (p->failed ? TOKEN_ERROR : p->token.kind) {
    case TOKEN_NAME:
        if (p->token.word == TOKEN_FILE && p->in_value && parser_peek(p).kind == TOKEN_TEXT)
            return parse_file_name(p);
        return parse_designator(p);
    case TOKEN_NUMBER: return parse_literal(p, SYNTAX_NUMBER, (uint64_t)p->token.value);
    case TOKEN_TEXT: return parse_literal(p, SYNTAX_TEXT, 0);
    case TOKEN_TRUE: return parse_literal(p, SYNTAX_BOOLEAN, true);
    case TOKEN_FALSE: return parse_literal(p, SYNTAX_BOOLEAN, false);
    case TOKEN_OPEN: return parse_group(p);
    case TOKEN_NOT:
    case TOKEN_PLUS:
    case TOKEN_MINUS: {
        SyntaxNode node = {SYNTAX_UNARY, p->token.kind, .at = p->token.at};
        parser_advance(p);
        node.a = parse_nested(p, parse_unary);
        return add_above(p, node, node.a, 0);
    }
    default: {
        bool is_doubled = p->token.kind == TOKEN_EQUAL && p->previous_kind == TOKEN_EQUAL;
        parser_fail(p, "a value", is_doubled ? "write one `=` to compare" : NULL);
        return parser_error_node(p);
    }
    }
}

static SyntaxId parse_binary(Parser *p, uint8_t lowest) {
    SyntaxId left = parse_unary(p);
    for (uint8_t level; (level = levels[p->token.word]) >= lowest && !p->failed;) {
        SyntaxNode node = {SYNTAX_BINARY, p->token.word, .at = p->token.at, .a = left};
        parser_advance(p);
        node.b = parse_binary(p, level + 1);
        left = add_above(p, node, left, node.b);
        if (level == LEVEL_COMPARISON && levels[p->token.word] == LEVEL_COMPARISON)
            parser_fail(p, "the end of the comparison",
                        "comparisons do not chain: write `A < B and B < C`");
    }
    return left;
}

SyntaxId parse_expression(Parser *p) {
    return parse_binary(p, LEVEL_OR);
}

SyntaxId parse_value(Parser *p) {
    p->in_value = true;
    SyntaxId value = parse_expression(p);
    p->in_value = false;
    return value;
}

SyntaxId parse_range(Parser *p) {
    SyntaxId low = parse_expression(p);
    uint32_t at = p->token.at;
    if (!parser_accept(p, TOKEN_DOT_DOT))
        return low;
    SyntaxId high = parse_expression(p);
    return parser_add(p, (SyntaxNode){SYNTAX_RANGE, .at = at, .a = low, .b = high});
}
