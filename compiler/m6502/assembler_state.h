// assembler_state.h: what the assembler's tokens, expressions and statements share.
#pragma once
#include "compiler/base/table.h"
#include "compiler/m6502/assembler.h"

// Any other token of one character is that character.
typedef enum {
    ASM_END = 256, // of the block
    ASM_NAME,      // it may have dots inside
    ASM_DIRECTIVE, // .name
    ASM_LABEL,     // @name
    ASM_UNNAMED,   // :+ or :--; its value is the signed count
    ASM_NUMBER,
    ASM_STRING,
    ASM_BAD, // a number or text that is not well formed
    ASM_SHIFT_LEFT,
    ASM_SHIFT_RIGHT,
    ASM_NOT_EQUAL,
    ASM_LESS_EQUAL,
    ASM_GREATER_EQUAL,
    ASM_AND,
    ASM_OR,
} AsmTokenKind;

typedef struct {
    int kind;
    uint32_t start, end;
    int32_t value;
} AsmToken;

// An operand as Instruction has it. `part` is MODE_LOW or MODE_HIGH after `<` or `>` on an address.
typedef struct {
    Base base;
    Mode part;
    uint32_t target;
    int64_t offset;
} AsmValue;

// A token that a `.repeat` will read again, and what a name was found to mean.
typedef struct {
    AsmToken token;
    bool is_resolved;
    AsmValue meaning;
} AsmTaped;

typedef struct {
    AsmToken first_mention;
    bool is_defined;
} AsmLabel;

// An open `.if` or `.repeat`.
typedef struct {
    AsmToken opening;
    bool is_repeat;
    bool is_live;    // its statements are being assembled
    bool is_settled; // no later arm can be live
    bool has_else;
    AsmToken counter; // of kind ASM_NAME, if the `.repeat` has one
    int32_t turn, turns;
    uint32_t body; // its first token on the tape
} AsmNest;

enum { ASM_DEEPEST_NEST = 32 };

typedef struct {
    Build *build;
    const AsmBlock *block;
    const uint8_t *text; // of the whole file
    AsmToken token;
    VECTOR(AsmTaped) tape; // since the start of the line, or of the outermost `.repeat`
    uint32_t cursor;       // where `token` is on it
    uint32_t expression_depth;
    bool line_failed, failed;

    VECTOR(Instruction) instructions;
    VECTOR(AsmLabel) labels;
    Table label_positions;    // by name: an index plus one
    VECTOR(uint32_t) unnamed; // their labels, in order, with those only mentioned so far
    uint32_t unnamed_defined;

    AsmNest *nests;
    uint32_t nest_count;
    uint32_t repeat_depth;
    size_t repeated_tokens;
    AsmToken bound_at, meter_at; // a `.bound` that awaits its label; an open `.metered`
    int32_t bound;
} Assembler;

// Adds the token after the current one to the tape.
void asm_read_token(Assembler *a);

static inline void asm_seek(Assembler *a, uint32_t cursor) {
    a->cursor = cursor;
    a->token = a->tape.items[cursor].token;
}

static inline void asm_advance(Assembler *a) {
    if (a->cursor + 1 == a->tape.count)
        asm_read_token(a);
    asm_seek(a, a->cursor + 1);
}

static inline bool asm_accept(Assembler *a, int kind) {
    if (a->token.kind != kind)
        return false;
    asm_advance(a);
    return true;
}

// Whether the token is `word`, which is in lower case.
bool asm_token_is(const Assembler *a, AsmToken token, const char *word);
bool asm_tokens_match(const Assembler *a, AsmToken first, AsmToken second);

// Does nothing if the line has an error already. `hint` may be NULL.
void asm_error(Assembler *a, AsmToken at, const char *hint, const char *format, ...)
    PRINTF_LIKE(4, 5);
void asm_expected(Assembler *a, const char *what);

// Both make the label if it is new. Unnamed labels count from 0.
uint32_t asm_named_label(Assembler *a, AsmToken name);
uint32_t asm_unnamed_label(Assembler *a, uint32_t ordinal, AsmToken mention);

// After an error these give any value.
AsmValue asm_expression(Assembler *a);
// The rest of an expression whose first term has been read.
AsmValue asm_expression_after(Assembler *a, AsmValue first);
int32_t asm_constant(Assembler *a, int32_t least, int32_t most);
// The low or high byte of `value`.
AsmValue asm_byte_of(Assembler *a, AsmValue value, Mode part, AsmToken at);
