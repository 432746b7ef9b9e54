// assembler_tokens.c: the tokens of an `asm` block, its labels' names, and its errors.
#include "compiler/m6502/assembler_state.h"

#include <string.h>

static uint8_t folded(uint8_t c) {
    return c >= 'A' && c <= 'Z' ? c | 0x20 : c;
}

static bool is_letter(uint8_t c) {
    return (uint8_t)((c | 0x20) - 'a') < 26 || c == '_';
}

static bool is_digit(uint8_t c) {
    return c >= '0' && c <= '9';
}

static uint8_t peek(const Assembler *a, uint32_t at) {
    return at < a->block->text.end ? a->text[at] : '\n';
}

static bool ends_line(uint8_t c) {
    return c == '\n' || c == '\r';
}

static uint32_t skip_past(const Assembler *a, uint32_t at, const char *closing) {
    size_t length = strlen(closing);
    const uint8_t *found = memmem(a->text + at, a->block->text.end - at, closing, length);
    return found ? (uint32_t)(found + length - a->text) : a->block->text.end;
}

// Pascal's comments are as good here as anywhere.
static uint32_t skip_blanks(const Assembler *a, uint32_t at) {
    for (;;) {
        uint8_t c = peek(a, at);
        if (c == ' ' || c == '\t' || c == '\f') {
            at++;
        } else if (c == ';' || (c == '/' && peek(a, at + 1) == '/')) {
            while (!ends_line(peek(a, at)))
                at++;
        } else if (c == '{') {
            at = skip_past(a, at + 1, "}");
        } else if (c == '(' && peek(a, at + 1) == '*') {
            at = skip_past(a, at + 2, "*)");
        } else {
            return at;
        }
    }
}

static uint32_t word_end(const Assembler *a, uint32_t at) {
    while (is_letter(peek(a, at)) || is_digit(peek(a, at)))
        at++;
    return at;
}

static AsmToken read_name(const Assembler *a, uint32_t start) {
    uint32_t end = word_end(a, start);
    while (peek(a, end) == '.' && is_letter(peek(a, end + 1)))
        end = word_end(a, end + 1);
    return (AsmToken){ASM_NAME, start, end, 0};
}

static AsmToken read_number(const Assembler *a, uint32_t start, unsigned radix) {
    uint32_t digits = start + (radix != 10);
    AsmToken token = {ASM_BAD, start, word_end(a, digits), 0};
    int64_t value = 0;
    for (uint32_t at = digits; at < token.end; at++) {
        uint8_t c = folded(a->text[at]);
        unsigned digit = is_digit(c) ? (unsigned)c - '0' : c >= 'a' ? c - 'a' + 10U : radix;
        value = value * radix + digit;
        if (digit >= radix || value > INT32_MAX)
            return token;
    }
    return token.end > digits ? (AsmToken){ASM_NUMBER, start, token.end, (int32_t)value} : token;
}

static AsmToken read_quoted(const Assembler *a, uint32_t start) {
    uint32_t at = start + 1;
    while (!ends_line(peek(a, at)) && a->text[at] != a->text[start])
        at++;
    if (ends_line(peek(a, at)))
        return (AsmToken){ASM_BAD, start, at, 0};
    if (a->text[start] == '\'' && at == start + 2)
        return (AsmToken){ASM_NUMBER, start, at + 1, a->text[start + 1]};
    return (AsmToken){ASM_STRING, start, at + 1, 0};
}

// The colon of `a:-1` or `@here:` follows a name at once, and starts no unnamed label.
static AsmToken read_colon(const Assembler *a, uint32_t start) {
    uint8_t sign = peek(a, start + 1);
    bool is_prefix = a->token.kind == ASM_NAME && a->token.start + 1 == start;
    if ((sign != '+' && sign != '-') || is_prefix)
        return (AsmToken){':', start, start + 1, 0};
    AsmToken token = {ASM_UNNAMED, start, start + 1, 0};
    for (; peek(a, token.end) == sign; token.end++)
        token.value += sign == '+' ? 1 : -1;
    return token;
}

static AsmToken read_sign(const Assembler *a, uint32_t start) {
    static const struct {
        uint8_t first, second;
        AsmTokenKind kind;
    } pairs[] = {{'<', '<', ASM_SHIFT_LEFT}, {'>', '>', ASM_SHIFT_RIGHT},
                 {'<', '>', ASM_NOT_EQUAL},  {'<', '=', ASM_LESS_EQUAL},
                 {'&', '&', ASM_AND},        {'>', '=', ASM_GREATER_EQUAL},
                 {'|', '|', ASM_OR}};
    uint8_t second = peek(a, start + 1);
    bool may_pair = second == '&' || second == '|' || (second >= '<' && second <= '>');
    for (size_t i = 0; may_pair && i < COUNT_OF(pairs); i++)
        if (a->text[start] == pairs[i].first && second == pairs[i].second)
            return (AsmToken){(int)pairs[i].kind, start, start + 2, 0};
    return (AsmToken){a->text[start], start, start + 1, 0};
}

static AsmToken read_token(const Assembler *a, uint32_t start) {
    if (start >= a->block->text.end)
        return (AsmToken){ASM_END, start, start, 0};
    uint8_t c = a->text[start];
    if (is_letter(c))
        return read_name(a, start);
    if (is_digit(c))
        return read_number(a, start, 10);
    switch (c) {
    case '\r':
    case '\n': return (AsmToken){'\n', start, start + 1, 0};
    case '$': return read_number(a, start, 16);
    case '%': return read_number(a, start, 2);
    case '\'':
    case '"': return read_quoted(a, start);
    case ':': return read_colon(a, start);
    case '.':
    case '@': {
        uint32_t end = word_end(a, start + 1);
        return (AsmToken){end == start + 1 ? c
                          : c == '.'       ? ASM_DIRECTIVE
                                           : ASM_LABEL,
                          start, end, 0};
    }
    default: return read_sign(a, start);
    }
}

void asm_read_token(Assembler *a) {
    AsmTaped taped = {.token = read_token(a, skip_blanks(a, a->token.end))};
    VECTOR_PUSH(a->build->scratch, a->tape, taped);
}

bool asm_token_is(const Assembler *a, AsmToken token, const char *word) {
    for (uint32_t at = token.start; at < token.end; at++)
        if (folded(a->text[at]) != (uint8_t)*word++)
            return false;
    return !*word;
}

bool asm_tokens_match(const Assembler *a, AsmToken first, AsmToken second) {
    uint32_t length = first.end - first.start;
    if (second.end - second.start != length)
        return false;
    for (uint32_t i = 0; i < length; i++)
        if (folded(a->text[first.start + i]) != folded(a->text[second.start + i]))
            return false;
    return true;
}

void asm_error(Assembler *a, AsmToken at, const char *hint, const char *format, ...) {
    if (a->line_failed)
        return;
    a->line_failed = a->failed = true;
    Span span = {a->block->text.file, at.start, at.kind == '\n' ? at.start : at.end};
    va_list arguments;
    va_start(arguments, format);
    Diag *diag = diag_verror(a->build, E_ASSEMBLY, span, format, arguments);
    va_end(arguments);
    if (hint)
        diag_hint(a->build, diag, "%s", hint);
}

void asm_expected(Assembler *a, const char *what) {
    AsmToken token = a->token;
    const char *text = (const char *)a->text + token.start;
    if (token.kind == ASM_BAD && (*text == '\'' || *text == '"'))
        asm_error(a, token, "close it on the same line", "this text has no closing quote");
    else if (token.kind == ASM_BAD)
        asm_error(a, token, "write numbers as 123, $7B or %01111011", "`%.*s` is not a number",
                  (int)(token.end - token.start), text);
    else if (token.kind == '\n' || token.kind == ASM_END)
        asm_error(a, token, "an instruction and its operand stand on one line",
                  "expected %s before the end of the line", what);
    else
        asm_error(a, token, "write one instruction a line, as in `lda Table+1,x ; comment`",
                  "expected %s here", what);
}

static uint32_t add_label(Assembler *a, AsmToken mention) {
    VECTOR_PUSH(a->build->scratch, a->labels, (AsmLabel){mention, false});
    return a->labels.count - 1;
}

uint32_t asm_named_label(Assembler *a, AsmToken name) {
    Bytes spelling = {a->text + name.start, name.end - name.start};
    uint32_t position = table_get(&a->label_positions, 0, spelling);
    if (position)
        return position - 1;
    table_put(a->build->scratch, &a->label_positions, 0, spelling, a->labels.count + 1);
    return add_label(a, name);
}

uint32_t asm_unnamed_label(Assembler *a, uint32_t ordinal, AsmToken mention) {
    while (a->unnamed.count <= ordinal)
        VECTOR_PUSH(a->build->scratch, a->unnamed, add_label(a, mention));
    return a->unnamed.items[ordinal];
}
