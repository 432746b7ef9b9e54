// parse_statements.c: statements. A simple one with an error becomes an error node. A structured
// one keeps its shape, so that what it holds is still checked.
#include "compiler/syntax/parser.h"

static SyntaxId parse_statement(Parser *p);

static bool at_closing_word(const Parser *p) {
    TokenKind kind = p->token.kind;
    return kind == TOKEN_END || (kind == TOKEN_UNTIL && p->open_repeats) ||
           kind == TOKEN_END_OF_FILE || kind == TOKEN_PROCEDURE || kind == TOKEN_FUNCTION;
}

// Whether `case` or `asm` starts its statement here.
static bool at_soft_word(Parser *p, TokenKind word, SoftWord soft) {
    if (p->token.word != word || p->soft_declared & soft)
        return false;
    // A variable of that name may come from a unit.
    Bytes text = p->text;
    uint32_t next = p->token.end;
    while (next < text.size && text.data[next] == ' ')
        next++;
    if (next + 1 < text.size && text.data[next] == ':' && text.data[next + 1] == '=')
        return false;
    p->soft_used |= soft;
    return true;
}

bool parser_at_assembly(Parser *p) {
    return at_soft_word(p, TOKEN_ASM, SOFT_ASM);
}

static bool at_structured_statement(Parser *p) {
    TokenKind kind = p->token.kind;
    return kind == TOKEN_BEGIN || kind == TOKEN_IF || kind == TOKEN_WHILE || kind == TOKEN_FOR ||
           kind == TOKEN_REPEAT || at_soft_word(p, TOKEN_CASE, SOFT_CASE) || parser_at_assembly(p);
}

// Skips to `wanted`, or to where a statement surely starts or ends.
static void recover(Parser *p, TokenKind wanted) {
    bool in_declaration = false;
    while (p->token.kind != wanted && p->token.kind != TOKEN_SEMICOLON &&
           p->token.kind != TOKEN_ELSE && !at_closing_word(p) && !at_structured_statement(p)) {
        in_declaration |= p->token.kind == TOKEN_VAR || p->token.kind == TOKEN_CONST;
        (in_declaration ? parser_skip_damaged : parser_advance)(p);
    }
    parser_resume(p);
}

// Ends the head of a structured statement with `word`. Returns `head`, or an error node.
static SyntaxId finish_head(Parser *p, SyntaxId head, TokenKind word) {
    if (parser_expect(p, word))
        return head;
    recover(p, word);
    parser_accept(p, word);
    return parser_error_node(p);
}

static bool is_simple(const Parser *p, SyntaxId statement) {
    SyntaxKind kind = p->nodes.items[statement].kind;
    return kind == SYNTAX_ASSIGN || kind == SYNTAX_PERFORM || kind == SYNTAX_UPDATE;
}

// Goes past the `;` after a statement. Returns whether more may follow.
static bool finish_statement(Parser *p, bool else_closes) {
    if (parser_accept(p, TOKEN_SEMICOLON))
        return true;
    if (at_closing_word(p) || (else_closes && p->token.kind == TOKEN_ELSE))
        return false;
    if (p->token.kind == TOKEN_ELSE) {
        // Its `if` may have been skipped after an error.
        p->failed |= p->errors.count && p->previous_kind != TOKEN_SEMICOLON;
        parser_fail(p, "a statement",
                    p->previous_kind == TOKEN_SEMICOLON
                        ? "remove the `;` before `else`; to run several statements first, put "
                          "them between `begin` and `end`"
                        : "this `else` has no `if`");
        parser_advance(p);
        parser_resume(p);
        return true;
    }
    bool is_new_line = parser_on_new_line(p);
    parser_fail_for(p, TOKEN_SEMICOLON);
    if (is_new_line && (p->token.kind == TOKEN_NAME || p->token.kind == TOKEN_NUMBER))
        parser_resume(p);
    else
        recover(p, TOKEN_SEMICOLON);
    return !p->is_abandoned;
}

static SyntaxId parse_statements(Parser *p) {
    SyntaxList list = {0};
    do
        parser_append(p, &list, parse_statement(p));
    while (finish_statement(p, false));
    return list.first;
}

// Without its closing word, the statement that is open around this one may still find its own.
static void close_with(Parser *p, TokenKind word) {
    if (!parser_expect(p, word)) {
        parser_resume(p);
        p->is_lost = true;
    }
}

// block = "begin" statement {";" statement} "end"
static SyntaxId parse_block(Parser *p) {
    SyntaxNode node = {SYNTAX_BLOCK, .at = p->token.at};
    parser_advance(p);
    node.a = parse_statements(p);
    node.b = p->token.at;
    close_with(p, TOKEN_END);
    return parser_add(p, node);
}

static SyntaxId parse_assembly(Parser *p) {
    SyntaxNode node = {SYNTAX_ASM, .at = p->token.at, .a = p->token.end};
    lexer_skip_assembly(&p->lexer);
    node.b = p->lexer.at;
    parser_advance(p);
    if (p->token.kind != TOKEN_END)
        node.kind = SYNTAX_ERROR;
    close_with(p, TOKEN_END);
    return parser_add(p, node);
}

SyntaxId parse_body(Parser *p) {
    return p->token.kind == TOKEN_BEGIN ? parse_block(p) : parse_assembly(p);
}

// A block that is another statement's body is no further level of nesting.
static SyntaxId parse_inner(Parser *p) {
    return p->token.kind == TOKEN_BEGIN ? parse_block(p) : parse_statement(p);
}

// if = "if" expr "then" statement ["else" statement]
static void parse_if(Parser *p, SyntaxNode *node) {
    node->a = finish_head(p, parse_expression(p), TOKEN_THEN);
    node->b = parse_inner(p);
    if (!parser_accept(p, TOKEN_ELSE))
        return;
    bool is_chained = p->token.kind == TOKEN_IF;
    p->statement_depth -= is_chained;
    node->c = parse_inner(p);
    p->statement_depth += is_chained;
}

// while = "while" expr "do" statement
static void parse_while(Parser *p, SyntaxNode *node) {
    node->a = finish_head(p, parse_expression(p), TOKEN_DO);
    node->b = parse_inner(p);
}

// repeat = "repeat" statement {";" statement} "until" expr
static void parse_repeat(Parser *p, SyntaxNode *node) {
    p->open_repeats++;
    node->b = parse_statements(p);
    p->open_repeats--;
    bool has_condition = p->token.kind == TOKEN_UNTIL;
    close_with(p, TOKEN_UNTIL);
    node->a = has_condition ? parse_expression(p) : parser_error_node(p);
    if (p->failed) {
        recover(p, TOKEN_SEMICOLON);
        node->a = parser_error_node(p);
    }
}

// for = "for" name ":=" expr ("to" | "downto") expr "do" statement
static void parse_for(Parser *p, SyntaxNode *node) {
    node->a = parser_name(p);
    if (parser_accept(p, TOKEN_DOT)) {
        Token name = p->token;
        parser_name(p);
        node->a = parser_add(p, (SyntaxNode){SYNTAX_FIELD, .at = name.at, node->a, name.name});
    }
    parser_expect(p, TOKEN_ASSIGN);
    SyntaxNode range = {SYNTAX_RANGE, .a = parse_expression(p)};
    range.at = p->token.at;
    node->op = p->token.kind;
    if (!parser_accept(p, TOKEN_TO) && !parser_accept(p, TOKEN_DOWNTO))
        parser_fail(p, "`to` or `downto`", "write `for I := First to Last do`");
    range.b = parse_expression(p);
    node->b = finish_head(p, parser_add(p, range), TOKEN_DO);
    if (p->nodes.items[node->b].kind == SYNTAX_ERROR)
        node->a = 0;
    node->c = parse_inner(p);
}

// arm = range {"," range} ":" statement
static SyntaxId parse_arm(Parser *p) {
    SyntaxNode arm = {SYNTAX_ARM, .at = p->token.at};
    SyntaxList labels = {0};
    do
        parser_append(p, &labels, parse_range(p));
    while (parser_accept(p, TOKEN_COMMA));
    if (p->token.kind != TOKEN_COLON)
        parser_fail(p, "`:`",
                    "an arm is `Value: Statement`; put several statements between "
                    "`begin` and `end`");
    arm.a = finish_head(p, labels.first, TOKEN_COLON);
    arm.b = parse_inner(p);
    return parser_add(p, arm);
}

// case = "case" expr "of" arm {";" arm} [";"] ["else" statement {";" statement}] "end"
static void parse_case(Parser *p, SyntaxNode *node) {
    node->a = finish_head(p, parse_expression(p), TOKEN_OF);
    SyntaxList arms = {0};
    do {
        if (arms.first && (p->token.kind == TOKEN_ELSE || at_closing_word(p)))
            break;
        if (!arms.first || p->token.kind != TOKEN_SEMICOLON)
            parser_append(p, &arms, parse_arm(p));
    } while (finish_statement(p, true));
    node->b = arms.first;
    if (parser_accept(p, TOKEN_ELSE))
        node->c = parse_statements(p);
    close_with(p, TOKEN_END);
}

static SyntaxId parse_structured(Parser *p) {
    static const struct {
        SyntaxKind kind;
        void (*parse)(Parser *, SyntaxNode *);
    } rules[TOKEN_KIND_COUNT] = {
        [TOKEN_IF] = {SYNTAX_IF, parse_if},
        [TOKEN_WHILE] = {SYNTAX_WHILE, parse_while},
        [TOKEN_REPEAT] = {SYNTAX_REPEAT, parse_repeat},
        [TOKEN_FOR] = {SYNTAX_FOR, parse_for},
        [TOKEN_CASE] = {SYNTAX_CASE, parse_case},
    };
    TokenKind word = p->token.word;
    if (!rules[word].parse)
        return parse_body(p);
    SyntaxNode node = {rules[word].kind, .at = p->token.at};
    parser_advance(p);
    rules[word].parse(p, &node);
    return parser_add(p, node);
}

// update = ("inc" | "dec") "(" designator ["," expr] ")"
static SyntaxId parse_update(Parser *p) {
    SyntaxNode node = {SYNTAX_UPDATE, p->token.kind, .at = p->token.at};
    parser_advance(p);
    parser_expect(p, TOKEN_OPEN);
    node.a = parse_designator(p);
    if (parser_accept(p, TOKEN_COMMA))
        node.b = parse_expression(p);
    parser_expect(p, TOKEN_CLOSE);
    return parser_add(p, node);
}

static SyntaxId parse_assignment_or_call(Parser *p) {
    SyntaxNode node = {SYNTAX_ASSIGN, .at = p->token.at};
    node.a = parse_designator(p);
    const SyntaxNode *target = &p->nodes.items[node.a];
    bool is_call = target->kind == SYNTAX_CALL;
    bool may_be_call =
        target->kind == SYNTAX_NAME ||
        (target->kind == SYNTAX_FIELD && p->nodes.items[target->a].kind == SYNTAX_NAME);
    TokenKind next = p->token.kind;
    if (is_call && next == TOKEN_ASSIGN)
        parser_fail(p, "`;`", "an index stands in square brackets: `Name[I] := ...`");
    if (is_call || (may_be_call && next != TOKEN_ASSIGN && next != TOKEN_EQUAL &&
                    next != TOKEN_PLUS && next != TOKEN_MINUS)) {
        node.kind = SYNTAX_PERFORM;
        node.b = p->token.at;
    } else if (next == TOKEN_PLUS || next == TOKEN_MINUS) {
        parser_fail(p, "`:=`", "write `inc(Name, Amount)` or `dec(Name, Amount)`");
    } else if (parser_expect(p, TOKEN_ASSIGN)) {
        node.b = parse_expression(p);
    }
    return parser_add(p, node);
}

static SyntaxId parse_simple(Parser *p) {
    TokenKind kind = p->token.kind;
    if (kind == TOKEN_NAME)
        return parse_assignment_or_call(p);
    if (kind == TOKEN_INC || kind == TOKEN_DEC)
        return parse_update(p);
    if (kind == TOKEN_BREAK || kind == TOKEN_CONTINUE) {
        SyntaxNode jump = {SYNTAX_JUMP, kind, .at = p->token.at};
        parser_advance(p);
        return parser_add(p, jump);
    }
    bool is_section = kind == TOKEN_VAR || kind == TOKEN_CONST || kind == TOKEN_TYPE;
    parser_fail(p, "a statement", is_section ? "declarations stand before `begin`" : "remove it");
    return parser_error_node(p);
}

static bool at_statement_end(const Parser *p) {
    TokenKind kind = p->token.kind;
    return kind == TOKEN_SEMICOLON || kind == TOKEN_ELSE || at_closing_word(p);
}

// Returns 0 for an empty statement.
static SyntaxId parse_statement(Parser *p) {
    if (at_statement_end(p))
        return 0;
    if (at_structured_statement(p)) {
        if (p->statement_depth == DEEPEST_NESTING)
            parser_too_deep(p, "the nesting of these statements", DEEPEST_NESTING);
        else if (p->chain == LONGEST_CHAIN)
            parser_too_deep(p, "this chain of `else if` branches", LONGEST_CHAIN);
        if (p->is_abandoned)
            return 0;
        p->statement_depth++, p->chain++;
        SyntaxId statement = parse_structured(p);
        p->statement_depth--, p->chain--;
        return statement;
    }
    SyntaxId statement = parse_simple(p);
    // What stops short within its line was probably meant as something else.
    if (!at_statement_end(p) && is_simple(p, statement) && !parser_on_new_line(p))
        parser_fail_for(p, TOKEN_SEMICOLON);
    if (!p->failed)
        return statement;
    recover(p, TOKEN_SEMICOLON);
    return parser_error_node(p);
}
