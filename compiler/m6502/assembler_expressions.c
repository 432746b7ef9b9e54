// assembler_expressions.c: operands, with ca65's operators and precedence. Constants fold here; an
// address stays a base and an offset, so all that it takes is `+`, `-`, `<` and `>`.
#include "compiler/m6502/assembler_state.h"

enum { DEEPEST_EXPRESSION = 256 };
enum { LEVEL_OR = 1, LEVEL_AND, LEVEL_COMPARE, LEVEL_SUM, LEVEL_PRODUCT };

static AsmValue read_binary(Assembler *a, AsmValue left, int least_level);
static AsmValue read_term(Assembler *a);

static AsmValue number(int64_t value) {
    return (AsmValue){.offset = value};
}

static int word_operator_kind(const Assembler *a) {
    static const struct {
        const char *word;
        int kind;
    } words[] = {{".mod", '%'},    {".and", ASM_AND},        {".or", ASM_OR},
                 {".not", '!'},    {".shl", ASM_SHIFT_LEFT}, {".shr", ASM_SHIFT_RIGHT},
                 {".bitand", '&'}, {".bitor", '|'},          {".bitxor", '^'},
                 {".bitnot", '~'}, {".lobyte", '<'},         {".hibyte", '>'}};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (asm_token_is(a, a->token, words[i].word))
            return words[i].kind;
    return ASM_DIRECTIVE;
}

static int operator_kind(const Assembler *a) {
    return a->token.kind == ASM_DIRECTIVE ? word_operator_kind(a) : a->token.kind;
}

static int level_of(int kind) {
    switch (kind) {
    case ASM_OR: return LEVEL_OR;
    case ASM_AND: return LEVEL_AND;
    case '=':
    case '<':
    case '>':
    case ASM_NOT_EQUAL:
    case ASM_LESS_EQUAL:
    case ASM_GREATER_EQUAL: return LEVEL_COMPARE;
    case '+':
    case '-':
    case '|': return LEVEL_SUM;
    case '*':
    case '/':
    case '%':
    case '&':
    case '^':
    case ASM_SHIFT_LEFT:
    case ASM_SHIFT_RIGHT: return LEVEL_PRODUCT;
    default: return 0;
    }
}

static int64_t fold(int kind, int64_t left, int64_t right) {
    int64_t shift = right < 0 || right > 31 ? 31 : right;
    switch (kind) {
    case ASM_OR: return left || right;
    case ASM_AND: return left && right;
    case '=': return left == right;
    case '<': return left < right;
    case '>': return left > right;
    case ASM_NOT_EQUAL: return left != right;
    case ASM_LESS_EQUAL: return left <= right;
    case ASM_GREATER_EQUAL: return left >= right;
    case '+': return left + right;
    case '-': return left - right;
    case '|': return left | right;
    case '*': return left * right;
    case '/': return left / right;
    case '%': return left % right;
    case '&': return left & right;
    case '^': return left ^ right;
    case ASM_SHIFT_LEFT: return left * ((int64_t)1 << shift);
    default: return left >> shift;
    }
}

static AsmValue refuse_address(Assembler *a, AsmToken at) {
    asm_error(a, at, "add or subtract a constant, or take a byte of it with `<` or `>`",
              "an address is not known until the program is linked, so this cannot be computed");
    return number(0);
}

static AsmValue combine(Assembler *a, int kind, AsmValue left, AsmValue right, AsmToken at) {
    if (kind == '+' && right.base && !left.base)
        return combine(a, kind, right, left, at);
    if (right.base)
        return refuse_address(a, at);
    if ((kind == '/' || kind == '%') && right.offset == 0) {
        asm_error(a, at, "give it a divisor other than 0", "this divides by zero");
        return number(0);
    }
    bool is_divided = left.base == BASE_SHARE && left.target != 1;
    if (!left.base)
        left.offset = fold(kind, left.offset, right.offset);
    else if ((kind == '+' || kind == '-') && !is_divided)
        left.offset = fold(kind, left.offset, right.offset * (left.part == MODE_HIGH ? 256 : 1));
    else if (kind == '/' && left.base == BASE_SHARE && !is_divided && right.offset > 0)
        left.target = (uint32_t)right.offset;
    else
        return refuse_address(a, at);
    if (left.offset >= -INT32_MAX && left.offset <= INT32_MAX)
        return left;
    asm_error(a, at, "keep every step within 32 bits", "this value is too large");
    return number(0);
}

AsmValue asm_byte_of(Assembler *a, AsmValue value, Mode part, AsmToken at) {
    if (!value.base)
        return number((value.offset >> (part == MODE_HIGH ? 8 : 0)) & 0xFF);
    if (value.part)
        return refuse_address(a, at);
    value.part = part;
    return value;
}

// The current token, a name or label, means the same in every turn unless it is a counter.
static AsmValue name_value(Assembler *a, AsmToken name) {
    AsmTaped *taped = &a->tape.items[a->cursor];
    if (taped->is_resolved)
        return taped->meaning;
    for (uint32_t i = a->nest_count; i-- > 0;)
        if (a->nests[i].counter.kind == ASM_NAME && asm_tokens_match(a, name, a->nests[i].counter))
            return number(a->nests[i].turn);
    taped->is_resolved = true;
    if (name.kind == ASM_LABEL)
        return taped->meaning = (AsmValue){.base = BASE_LABEL, .target = asm_named_label(a, name)};
    const AsmBlock *block = a->block;
    AsmName found = block->resolve(block->context, (Span){block->text.file, name.start, name.end});
    if (found.kind == ASM_NAME_ERROR)
        a->line_failed = a->failed = true;
    taped->meaning = number(found.value);
    if (found.kind == ASM_NAME_OBJECT)
        taped->meaning =
            (AsmValue){.base = BASE_OBJECT, .target = found.object, .offset = found.value};
    return taped->meaning;
}

static AsmValue unnamed_value(Assembler *a, AsmToken token) {
    int64_t ordinal = (int64_t)a->unnamed_defined + token.value - (token.value > 0);
    if (ordinal >= 0)
        return (AsmValue){.base = BASE_LABEL, .target = asm_unnamed_label(a, ordinal, token)};
    asm_error(a, token, "start the line that it should reach with `:`",
              "this block has no such unnamed label above");
    return number(0);
}

static AsmValue read_primary(Assembler *a) {
    AsmToken token = a->token;
    AsmValue value = number(token.value);
    if (token.kind == ASM_NAME || token.kind == ASM_LABEL) {
        value = name_value(a, token);
    } else if (token.kind == ASM_UNNAMED) {
        value = unnamed_value(a, token);
    } else if (token.kind == ASM_DIRECTIVE && asm_token_is(a, token, ".share")) {
        value = (AsmValue){.base = BASE_SHARE, .part = MODE_LOW, .target = 1};
    } else if (token.kind == ASM_DIRECTIVE && asm_token_is(a, token, ".largest")) {
        value = (AsmValue){.base = BASE_LARGEST, .part = MODE_LOW};
    } else if (token.kind == '*') {
        asm_error(a, token, "use a label, as in `bne :+` before a line that starts with `:`",
                  "`*` is not available, since the linker chooses each instruction's size");
    } else if (token.kind != ASM_NUMBER) {
        asm_expected(a, "a number, name or label");
        return value;
    }
    asm_advance(a);
    return value;
}

// In ca65 `!A && B` negates both, which few readers expect, so it has to be spelled out.
static AsmValue read_not(Assembler *a, AsmToken at) {
    AsmValue value = read_binary(a, read_term(a), LEVEL_COMPARE);
    if (level_of(operator_kind(a)))
        asm_error(a, at, "write `(!A) && B` or `!(A && B)`", "it is unclear what this negates");
    return combine(a, '=', value, number(0), at);
}

static AsmValue read_prefixed(Assembler *a) {
    AsmToken at = a->token;
    int kind = operator_kind(a);
    switch (kind) {
    case '+':
    case '-': asm_advance(a); return combine(a, kind, number(0), read_term(a), at);
    case '~': asm_advance(a); return combine(a, '^', number(-1), read_term(a), at);
    case '<': asm_advance(a); return asm_byte_of(a, read_term(a), MODE_LOW, at);
    case '>': asm_advance(a); return asm_byte_of(a, read_term(a), MODE_HIGH, at);
    case '!': asm_advance(a); return read_not(a, at);
    case '(': {
        asm_advance(a);
        AsmValue value = asm_expression(a);
        if (!asm_accept(a, ')'))
            asm_expected(a, "`)`");
        return value;
    }
    default: return read_primary(a);
    }
}

static AsmValue read_term(Assembler *a) {
    if (a->expression_depth == DEEPEST_EXPRESSION)
        asm_error(a, a->token, "name a part of it as a constant",
                  "this expression is nested more than %d deep", DEEPEST_EXPRESSION);
    if (a->line_failed)
        return number(0);
    a->expression_depth++;
    AsmValue value = read_prefixed(a);
    a->expression_depth--;
    return value;
}

static AsmValue read_binary(Assembler *a, AsmValue left, int least_level) {
    for (;;) {
        AsmToken at = a->token;
        int kind = operator_kind(a);
        int level = level_of(kind);
        if (level < least_level || a->line_failed)
            return left;
        asm_advance(a);
        left = combine(a, kind, left, read_binary(a, read_term(a), level + 1), at);
    }
}

AsmValue asm_expression_after(Assembler *a, AsmValue first) {
    return read_binary(a, first, LEVEL_OR);
}

AsmValue asm_expression(Assembler *a) {
    return asm_expression_after(a, read_term(a));
}

int32_t asm_constant(Assembler *a, int32_t least, int32_t most) {
    AsmToken at = a->token;
    AsmValue value = asm_expression(a);
    if (value.base)
        asm_error(a, at, "use numbers and the program's constants", "this must be a constant");
    else if (value.offset < least || value.offset > most)
        asm_error(a, at, "use a value in that range", "%d is not in %d..%d", (int)value.offset,
                  least, most);
    return a->line_failed ? least : (int32_t)value.offset;
}
