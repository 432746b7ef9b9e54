// parse_declarations.c: types, sections, routines, and the outline of a program or unit.
#include "compiler/syntax/parser.h"

typedef enum { IN_PROGRAM, IN_INTERFACE, IN_IMPLEMENTATION, IN_ROUTINE } Region;

static uint8_t soft_word(TokenKind word) {
    return word == TOKEN_CASE ? SOFT_CASE : word == TOKEN_ASM ? SOFT_ASM : 0;
}

// Turns the next name into a declaration of `kind`. Returns 0 after failing.
static SyntaxId parse_declared(Parser *p, SyntaxKind kind) {
    TokenKind word = p->token.word;
    SyntaxId name = parser_name(p);
    if (!name)
        return 0;
    p->nodes.items[name].kind = kind;
    p->soft_declared |= soft_word(word);
    return name;
}

static SyntaxList parse_declared_list(Parser *p, SyntaxKind kind) {
    SyntaxList names = {0};
    do
        parser_append(p, &names, parse_declared(p, kind));
    while (parser_accept(p, TOKEN_COMMA));
    return names;
}

static void mark_damaged(Parser *p, SyntaxId names) {
    FOR_EACH_SYNTAX (id, p->nodes.items, names)
        p->lexer.names.items[p->nodes.items[id].a].is_damaged = true;
}

static void join(Parser *p, SyntaxList *list, SyntaxList more) {
    parser_append(p, list, more.first);
    list->last = more.last ? more.last : list->last;
}

static bool at_implementation(Parser *p) {
    if (p->token.word != TOKEN_IMPLEMENTATION || !p->outline.is_unit || p->outline.private_at)
        return false;
    TokenKind next = parser_peek(p).kind;
    return next != TOKEN_COLON && next != TOKEN_COMMA && next != TOKEN_EQUAL;
}

static bool starts_part(TokenKind kind) {
    return kind == TOKEN_TYPE || kind == TOKEN_CONST || kind == TOKEN_VAR ||
           kind == TOKEN_PROCEDURE || kind == TOKEN_FUNCTION || kind == TOKEN_BEGIN ||
           kind == TOKEN_END_OF_FILE;
}

// Goes past the `;` that ends a declaration or a field, if need be by skipping to it.
static void finish_declaration(Parser *p, uint32_t open_parentheses) {
    bool was_sound = !p->failed;
    if (parser_expect(p, TOKEN_SEMICOLON))
        return;
    bool lacks_only_that = was_sound && p->token.kind == TOKEN_NAME && parser_on_new_line(p);
    uint32_t open_records = 0;
    while (!lacks_only_that && !at_implementation(p)) {
        TokenKind kind = p->token.kind;
        bool is_mode = open_parentheses && (kind == TOKEN_VAR || kind == TOKEN_CONST);
        if ((starts_part(kind) && !is_mode) || (kind == TOKEN_END && !open_records) ||
            (kind == TOKEN_SEMICOLON && !open_parentheses && !open_records))
            break;
        open_parentheses += (kind == TOKEN_OPEN) - (kind == TOKEN_CLOSE && open_parentheses);
        open_records += (kind == TOKEN_RECORD) - (kind == TOKEN_END);
        parser_skip_damaged(p);
    }
    parser_resume(p);
    parser_accept(p, TOKEN_SEMICOLON);
}

// How many parentheses have been opened since `start`, and not closed.
static uint32_t count_open_parentheses(Parser *p, uint32_t start) {
    uint32_t open = 0, resume_at = p->lexer.at;
    Token token = {0};
    p->lexer.at = start;
    for (lexer_next(&p->lexer, &token); token.at < p->token.at; lexer_next(&p->lexer, &token))
        open += (token.kind == TOKEN_OPEN) - (token.kind == TOKEN_CLOSE && open);
    p->lexer.at = resume_at;
    return open;
}

// If what started at `start` has failed, the `;` that ends it is none inside its parentheses.
static void finish_from(Parser *p, uint32_t start) {
    finish_declaration(p, p->failed && !p->is_abandoned ? count_open_parentheses(p, start) : 0);
}

static SyntaxId parse_type(Parser *p);

// dimensions = range {"," range} "]" "of" type
static SyntaxId parse_dimensions(Parser *p, uint32_t at, bool is_open) {
    if (p->statement_depth == DEEPEST_NESTING) {
        parser_too_deep(p, "the nesting of this type", DEEPEST_NESTING);
        return parser_error_node(p);
    }
    SyntaxNode node = {SYNTAX_ARRAY, .at = at, .a = is_open ? 0 : parse_range(p)};
    SyntaxKind bounds = p->nodes.items[node.a].kind;
    if (!is_open && bounds != SYNTAX_RANGE && bounds != SYNTAX_NAME && bounds != SYNTAX_FIELD)
        parser_fail(p, "`..`", "write both bounds, as in `array[0..7] of byte`");
    p->statement_depth++;
    if (!is_open && parser_accept(p, TOKEN_COMMA))
        node.b = parse_dimensions(p, p->token.at, false);
    else if ((is_open || parser_expect(p, TOKEN_CLOSE_BRACKET)) && parser_expect(p, TOKEN_OF))
        node.b = parse_type(p);
    p->statement_depth--;
    return p->failed ? parser_error_node(p) : parser_add(p, node);
}

// type = "array" ("[" dimensions | "of" type) | name ["." name]
static SyntaxId parse_type(Parser *p) {
    uint32_t at = p->token.at;
    if (parser_accept(p, TOKEN_ARRAY)) {
        bool is_open = p->token.kind == TOKEN_OF;
        if (!is_open)
            parser_expect(p, TOKEN_OPEN_BRACKET);
        return parse_dimensions(p, at, is_open);
    }
    if (p->token.kind != TOKEN_NAME) {
        bool is_unnamed = p->token.kind == TOKEN_RECORD || p->token.kind == TOKEN_OPEN;
        parser_fail(p, "a type",
                    is_unnamed ? "declare it in a `type` section, and write its name here"
                               : "write a type's name, such as `byte`");
    }
    SyntaxId type = parser_name(p);
    if (parser_accept(p, TOKEN_DOT)) {
        Token name = p->token;
        parser_name(p);
        type = parser_add(p, (SyntaxNode){SYNTAX_FIELD, .at = name.at, .a = type, .b = name.name});
    }
    return p->failed ? parser_error_node(p) : type;
}

// typed = name {"," name} ":" type
static SyntaxList parse_typed(Parser *p, SyntaxKind kind, uint8_t op) {
    SyntaxList names = parse_declared_list(p, kind);
    if (!parser_expect(p, TOKEN_COLON)) {
        mark_damaged(p, names.first);
        return (SyntaxList){0};
    }
    SyntaxId type = parse_type(p);
    FOR_EACH_SYNTAX (id, p->nodes.items, names.first) {
        p->nodes.items[id].b = type;
        p->nodes.items[id].op = op;
    }
    return names;
}

// Whether a section or a record goes on. A reserved word before `:` was meant as a name.
static bool at_declaration(Parser *p) {
    if (p->token.kind == TOKEN_NAME && p->token.word != TOKEN_ASM)
        return !at_implementation(p);
    if (p->token.kind == TOKEN_ERROR)
        return true;
    if (p->token.word < TOKEN_FIRST_WORD)
        return false;
    TokenKind next = parser_peek(p).kind;
    return next == TOKEN_COLON || next == TOKEN_COMMA || next == TOKEN_EQUAL;
}

// record = "record" {typed ";"} [typed] "end"
static SyntaxId parse_record(Parser *p, uint32_t at) {
    uint8_t soft_declared = p->soft_declared; // fields hide nothing
    uint32_t errors = p->errors.count;
    SyntaxList fields = {0};
    while (at_declaration(p)) {
        join(p, &fields, parse_typed(p, SYNTAX_VAR, VAR_PLAIN));
        if (p->failed || p->token.kind != TOKEN_END)
            finish_declaration(p, 0);
    }
    p->soft_declared = soft_declared;
    if (!parser_expect(p, TOKEN_END) || (!fields.first && p->errors.count > errors))
        return parser_error_node(p);
    return parser_add(p, (SyntaxNode){SYNTAX_RECORD, .at = at, .a = fields.first});
}

static SyntaxId parse_type_definition(Parser *p) {
    uint32_t at = p->token.at;
    if (parser_accept(p, TOKEN_RECORD))
        return parse_record(p, at);
    if (parser_accept(p, TOKEN_OPEN)) {
        SyntaxId members = parse_declared_list(p, SYNTAX_NAME).first;
        if (parser_expect(p, TOKEN_CLOSE))
            return parser_add(p, (SyntaxNode){SYNTAX_ENUMERATION, .at = at, .a = members});
        mark_damaged(p, members);
        return parser_error_node(p);
    }
    if (p->token.kind != TOKEN_ARRAY)
        parser_fail(p, "`record`, `array` or `(`",
                    "a declared type is a record, an array or an enumeration; for a number, use "
                    "`byte`, `shortint`, `word` or `integer` itself");
    return parse_type(p);
}

// typedecl = name "=" ("(" name {"," name} ")" | record | type)
static SyntaxList parse_type_declaration(Parser *p, uint32_t section) {
    SyntaxId id = parse_declared(p, SYNTAX_TYPE);
    if (!parser_expect(p, TOKEN_EQUAL)) {
        mark_damaged(p, id);
        return (SyntaxList){0};
    }
    SyntaxId type = parse_type_definition(p);
    p->nodes.items[id].b = type;
    p->nodes.items[id].c = section;
    return (SyntaxList){id, id};
}

// constdecl = name [":" type] "=" value
static SyntaxList parse_constant(Parser *p) {
    SyntaxId id = parse_declared(p, SYNTAX_CONST);
    SyntaxId type = parser_accept(p, TOKEN_COLON) ? parse_type(p) : 0;
    SyntaxId value = parser_expect(p, TOKEN_EQUAL) ? parse_value(p) : 0;
    if (p->failed) {
        mark_damaged(p, id);
        return (SyntaxList){0};
    }
    p->nodes.items[id].b = type;
    p->nodes.items[id].c = value;
    return (SyntaxList){id, id};
}

// vardecl = typed ["=" value | "absolute" expr | "align" expr]
static SyntaxList parse_variables(Parser *p) {
    SyntaxList names = parse_typed(p, SYNTAX_VAR, VAR_PLAIN);
    TokenKind word = p->token.word;
    VarSuffix suffix = word == TOKEN_EQUAL                    ? VAR_INITIAL
                       : word == TOKEN_ABSOLUTE               ? VAR_ABSOLUTE
                       : word == TOKEN_ALIGN && p->is_runtime ? VAR_ALIGNED
                                                              : VAR_PLAIN;
    if (word == TOKEN_ASSIGN)
        parser_fail_for(p, TOKEN_EQUAL);
    if (suffix != VAR_PLAIN && names.first != names.last)
        parser_fail(p, "`;`", "a value or an address belongs to one name: declare each by itself");
    if (suffix == VAR_PLAIN || !parser_accept(p, word))
        return names;
    SyntaxId value = suffix == VAR_INITIAL ? parse_value(p) : parse_expression(p);
    value = p->failed ? parser_error_node(p) : value;
    p->nodes.items[names.first].op = suffix;
    p->nodes.items[names.first].c = value;
    return names;
}

// Whether the declaration from `start`, which has failed, looks as if a word like `var` or `begin`
// were missing above it, so that all that follows would fail too.
static bool is_in_other_part(const Parser *p, TokenKind section, uint32_t start) {
    TokenKind kind = p->token.kind;
    if (p->previous_kind != TOKEN_NAME)
        return false;
    if (p->previous_end != lexer_token_end(p->text, start))
        return section == TOKEN_CONST && kind == TOKEN_SEMICOLON;
    if (section != TOKEN_VAR)
        return kind == TOKEN_COLON || kind == TOKEN_COMMA;
    return kind == TOKEN_ASSIGN || kind == TOKEN_DOT || kind == TOKEN_OPEN || kind == TOKEN_EQUAL ||
           kind == TOKEN_OPEN_BRACKET || kind == TOKEN_SEMICOLON || parser_on_new_line(p);
}

static void parse_section(Parser *p, SyntaxList *list) {
    Token word = p->token;
    parser_advance(p);
    do {
        uint32_t start = p->token.at;
        join(p, list,
             word.kind == TOKEN_TYPE    ? parse_type_declaration(p, word.at)
             : word.kind == TOKEN_CONST ? parse_constant(p)
                                        : parse_variables(p));
        p->is_lost |= p->failed && is_in_other_part(p, word.kind, start);
        finish_from(p, start);
    } while (at_declaration(p));
}

// params = "(" group {";" group} ")"; group = ["var" | "const"] typed
static SyntaxId parse_parameters(Parser *p) {
    SyntaxList parameters = {0};
    if (p->token.kind == TOKEN_CLOSE)
        parser_fail(p, "a parameter", "a routine without parameters is declared without `()`");
    do {
        TokenKind mode = p->token.kind;
        bool has_mode = parser_accept(p, TOKEN_VAR) || parser_accept(p, TOKEN_CONST);
        join(p, &parameters, parse_typed(p, SYNTAX_PARAMETER, has_mode ? mode : 0));
    } while (parser_accept(p, TOKEN_SEMICOLON));
    if (p->token.kind == TOKEN_COMMA)
        parser_fail(p, "`;` or `)`", "write `;` after a parameter's type: (A: byte; B: word)");
    parser_expect(p, TOKEN_CLOSE);
    return parameters.first;
}

static uint8_t parse_directives(Parser *p) {
    static const uint8_t flags[TOKEN_KIND_COUNT] = {
        [TOKEN_INLINE] = HEADING_INLINE,       [TOKEN_NOINLINE] = HEADING_NO_INLINE,
        [TOKEN_INTERRUPT] = HEADING_INTERRUPT, [TOKEN_WAITS] = HEADING_WAITS,
        [TOKEN_RARE] = HEADING_RARE,           [TOKEN_REGISTERS] = HEADING_REGISTERS};
    uint8_t found = 0;
    while (p->is_runtime && flags[p->token.word]) {
        found |= flags[p->token.word];
        parser_advance(p);
        finish_declaration(p, 0);
    }
    return found;
}

// heading = [params] [":" type] ";" {directive ";"}
static SyntaxId parse_heading(Parser *p, Token word) {
    SyntaxNode heading = {SYNTAX_HEADING, .at = word.at};
    if (parser_accept(p, TOKEN_OPEN))
        heading.a = parse_parameters(p);
    if (word.kind == TOKEN_FUNCTION)
        heading.b = parser_expect(p, TOKEN_COLON) ? parse_type(p) : parser_error_node(p);
    else if (p->token.kind == TOKEN_COLON)
        parser_fail(p, "`;`", "a routine with a result is declared with `function`");
    heading.op = p->failed ? HEADING_DAMAGED : 0;
    finish_from(p, word.at);
    heading.op |= parse_directives(p);
    return parser_add(p, heading);
}

static void parse_declarations(Parser *p, SyntaxList *list, Region region);

static SyntaxId parse_routine_body(Parser *p) {
    SyntaxList locals = {0};
    uint32_t at = p->token.at;
    parse_declarations(p, &locals, IN_ROUTINE);
    SyntaxId statement = 0;
    if (p->token.kind == TOKEN_BEGIN || parser_at_assembly(p)) {
        bool was_lost = p->is_lost;
        statement = parse_body(p);
        statement = was_lost ? 0 : statement;
        finish_declaration(p, 0);
    } else {
        bool is_nested = p->token.kind == TOKEN_PROCEDURE || p->token.kind == TOKEN_FUNCTION;
        parser_fail(p, "`begin`",
                    is_nested ? "routines do not nest, and need no forward declaration" : NULL);
        parser_resume(p);
        p->is_lost = true;
        // What follows a nested routine would be taken for the main block.
        if (is_nested)
            parser_abandon(p);
    }
    return parser_add(p, (SyntaxNode){SYNTAX_BODY, .at = at, .a = locals.first, .b = statement});
}

// routine = ("procedure" | "function") name heading [{section} (block | asm) ";"]
static SyntaxId parse_routine(Parser *p, Region region) {
    Token word = p->token;
    p->is_lost = false;
    parser_advance(p);
    SyntaxId id = parse_declared(p, SYNTAX_ROUTINE);
    SyntaxId heading = parse_heading(p, word);
    SyntaxId body = region == IN_INTERFACE ? 0 : parse_routine_body(p);
    if (id) {
        p->nodes.items[id].b = heading;
        p->nodes.items[id].c = body;
    }
    return id;
}

static void parse_declarations(Parser *p, SyntaxList *list, Region region) {
    for (;;) {
        TokenKind kind = p->token.kind;
        if (kind == TOKEN_TYPE || kind == TOKEN_CONST || kind == TOKEN_VAR)
            parse_section(p, list);
        else if ((kind == TOKEN_PROCEDURE || kind == TOKEN_FUNCTION) && region != IN_ROUTINE)
            parser_append(p, list, parse_routine(p, region));
        else
            return;
    }
}

// Fails where `wanted` or a declaration should stand, and skips to the next part of the file.
static void skip_stray(Parser *p, const char *wanted, const char *hint) {
    bool loses_units = p->token.word == TOKEN_USES;
    if (loses_units)
        hint = "`uses` stands directly after the `program` line, `interface` or `implementation`";
    parser_fail(p, wanted, hint);
    if (loses_units)
        parser_abandon(p);
    p->is_lost = true;
    do
        parser_skip_damaged(p);
    while (!starts_part(p->token.kind) && !at_implementation(p));
    parser_resume(p);
}

// uses = "uses" name {"," name} ";"
static SyntaxId parse_uses(Parser *p) {
    if (!parser_accept(p, TOKEN_USES))
        return 0;
    SyntaxList units = {0};
    do
        parser_append(p, &units, parser_name(p));
    while (parser_accept(p, TOKEN_COMMA));
    // With a unit missing, any name might be unknown.
    bool is_whole = !p->failed && (p->token.kind != TOKEN_NAME || parser_on_new_line(p));
    finish_declaration(p, 0);
    if (!is_whole)
        parser_abandon(p);
    return units.first;
}

static void parse_end_of_file(Parser *p) {
    if (parser_expect(p, TOKEN_DOT) && p->token.kind != TOKEN_END_OF_FILE)
        parser_fail(p, "nothing after the last `end.`", "remove it, or move it above `begin`");
}

// program = "program" name ";" [uses] {section | routine} block "."
static void parse_program(Parser *p) {
    SyntaxList list = {0};
    p->outline.private_uses = parse_uses(p);
    while (!p->is_abandoned) {
        parse_declarations(p, &list, IN_PROGRAM);
        if (p->token.kind == TOKEN_BEGIN) {
            bool was_lost = p->is_lost;
            SyntaxId block = parse_body(p);
            p->outline.main = was_lost ? 0 : block;
            if (p->token.kind == TOKEN_DOT)
                break;
            // After an error, this may well be the body of a routine whose heading was lost.
            p->is_lost |= p->errors.count > 0;
            parser_fail(p, "`.`", "the main block ends with `end.`; is there an `end` too many?");
            if (parser_peek(p).kind != TOKEN_END_OF_FILE)
                p->outline.main = 0;
            parser_resume(p);
            p->is_lost = true;
        } else if (p->token.kind == TOKEN_END_OF_FILE) {
            parser_fail(p, "the main block", "end the program with `begin ... end.`");
            break;
        } else {
            skip_stray(p, "a declaration or `begin`",
                       "start a section with `var`, `const` or `type`, or a block with `begin`");
        }
    }
    p->outline.private_declarations = list.first;
    parse_end_of_file(p);
}

// unit = "unit" name ";" "interface" [uses] {section | heading}
//        "implementation" [uses] {section | routine} "end" "."
static void parse_unit(Parser *p) {
    SyntaxList public = {0}, private = {0};
    if (!parser_expect(p, TOKEN_INTERFACE))
        parser_resume(p);
    p->outline.public_uses = parse_uses(p);
    for (parse_declarations(p, &public, IN_INTERFACE);
         p->token.word != TOKEN_IMPLEMENTATION && p->token.kind != TOKEN_END_OF_FILE;
         parse_declarations(p, &public, IN_INTERFACE))
        skip_stray(p, "a declaration or `implementation`",
                   "an interface has only headings: bodies stand below `implementation`");
    p->outline.private_at = p->token.at;
    if (!parser_expect(p, TOKEN_IMPLEMENTATION))
        parser_abandon(p);
    p->outline.private_uses = parse_uses(p);
    for (parse_declarations(p, &private, IN_IMPLEMENTATION);
         p->token.kind != TOKEN_END_OF_FILE && (p->token.kind != TOKEN_END || p->is_lost);
         parse_declarations(p, &private, IN_IMPLEMENTATION))
        skip_stray(p, "a declaration or `end`",
                   "a unit has no block of its own: give variables a value where they are "
                   "declared, or export a procedure");
    p->outline.public_declarations = public.first;
    p->outline.private_declarations = private.first;
    parser_expect(p, TOKEN_END);
    parse_end_of_file(p);
}

static void parse_once(Parser *p) {
    p->lexer = lexer_start(p->arena, p->text);
    // Typical text has a node for every 8 bytes. Pages that stay unused cost nothing.
    p->nodes.capacity = (uint32_t)p->text.size / 6 + 16;
    p->nodes.items = arena_take(p->arena, sizeof(SyntaxNode) * p->nodes.capacity);
    parser_add(p, (SyntaxNode){0});
    parser_advance(p);
    p->outline.is_unit = p->token.word == TOKEN_UNIT;
    if (!parser_accept(p, TOKEN_UNIT) && !parser_accept(p, TOKEN_PROGRAM)) {
        parser_fail(p, "`program` or `unit`", "start the file with a line like `program Game;`");
        parser_abandon(p);
        return;
    }
    p->outline.name = parser_name(p);
    finish_declaration(p, 0);
    (p->outline.is_unit ? parse_unit : parse_program)(p);
}

// Taken for a statement, a call of a routine named `asm` can hide the routine's own heading.
static uint8_t find_soft_routines(Parser *p) {
    uint8_t found = 0;
    Token token = {.kind = TOKEN_ERROR};
    for (p->lexer.at = 0; token.kind != TOKEN_END_OF_FILE;) {
        bool is_heading = token.kind == TOKEN_PROCEDURE || token.kind == TOKEN_FUNCTION;
        lexer_next(&p->lexer, &token);
        found |= is_heading ? soft_word(token.word) : 0;
    }
    return found;
}

// A declaration of `case` or `asm` hides the word even above itself, which takes another pass.
void parse_file(Parser *p) {
    Parser start = *p;
    size_t dumped = p->token_dump ? p->token_dump->size : 0;
    for (;;) {
        parse_once(p);
        if (p->errors.count && p->soft_used)
            p->soft_declared |= find_soft_routines(p);
        if (!(p->soft_used & p->soft_declared))
            return;
        start.soft_declared = p->soft_declared;
        *p = start;
        if (p->token_dump)
            p->token_dump->size = dumped;
    }
}
