// assembler.c: the statements of an `asm` block, in one pass. A `.repeat` reads its tokens again
// for each turn, and a dead arm is read only for the directives that nest.
#include "compiler/m6502/assembler_state.h"
#include "compiler/m6502/opcodes.h"

// Far more than a ROM can hold, so that a runaway `.repeat` is refused at once.
enum { MOST_INSTRUCTIONS = 1 << 16, MOST_REPEATED_TOKENS = 1 << 21, MOST_TURNS = 1 << 16 };

static bool at_line_end(const Assembler *a) {
    return a->token.kind == '\n' || a->token.kind == ASM_END;
}

static void skip_line(Assembler *a) {
    while (!at_line_end(a))
        asm_advance(a);
}

static bool is_live(const Assembler *a) {
    return !a->nest_count || a->nests[a->nest_count - 1].is_live;
}

#define TOKEN_TEXT(a, token) (int)((token).end - (token).start), (a)->text + (token).start

static void emit(Assembler *a, Mnemonic mnemonic, Mode mode, AsmValue value, AsmToken at) {
    Instruction instruction = {.mnemonic = mnemonic,
                               .mode = mode,
                               .base = value.base,
                               .flags = INSTRUCTION_WRITTEN,
                               .heat = HEAT_ONCE,
                               .target = value.target,
                               .offset = (int32_t)value.offset,
                               .origin = at.start};
    VECTOR_PUSH(a->build->scratch, a->instructions, instruction);
}

static void emit_byte(Assembler *a, Mnemonic mnemonic, AsmValue value, AsmToken at,
                      AsmToken operand) {
    if (value.base && !value.part)
        asm_error(a, operand, "write `<Name` for its low byte, or `>Name` for its high byte",
                  "an address does not fit in one byte");
    else if (!value.base && (value.offset < -128 || value.offset > 255))
        asm_error(a, operand, "write `<` before it for its low byte, or `>` for its high byte",
                  "%d does not fit in one byte", (int)value.offset);
    if (!value.base)
        value.offset &= 0xFF;
    emit(a, mnemonic, value.part ? value.part : MODE_LOW, value, at);
}

// Instructions

static bool has_mode(Mnemonic mnemonic, Mode mode) {
    return opcode_of(mnemonic, opcode_form(mnemonic, mode, false)).cycles != 0;
}

static void refuse_mode(Assembler *a, Mnemonic mnemonic, Mode mode, AsmToken at) {
    static const char *const samples[] = {[MODE_IMPLIED] = "",
                                          [MODE_LOW] = " #Value",
                                          [MODE_DIRECT] = " Name",
                                          [MODE_X] = " Name,x",
                                          [MODE_Y] = " Name,y",
                                          [MODE_INDIRECT] = " (Pointer)",
                                          [MODE_INDIRECT_X] = " (Pointer,x)",
                                          [MODE_INDIRECT_Y] = " (Pointer),y"};
    Text hint = {.arena = a->build->scratch};
    const char *name = mnemonic_name(mnemonic);
    for (Mode other = MODE_IMPLIED; other <= MODE_INDIRECT_Y; other++)
        if (samples[other] && has_mode(mnemonic, other))
            text_printf(&hint, "%s `%s%s`", hint.size ? " or" : "write", name,
                        mnemonic_has(mnemonic, TRAIT_BRANCH) ? " @label" : samples[other]);
    if (mode == MODE_IMPLIED)
        asm_error(a, at, hint.data, "`%s` needs an operand", name);
    else
        asm_error(a, at, hint.data, "the 6502 has no `%s%s`", name, samples[mode]);
}

static bool accept_word(Assembler *a, const char *word) {
    return a->token.kind == ASM_NAME && asm_token_is(a, a->token, word) && asm_accept(a, ASM_NAME);
}

// Takes the one-letter name `letter` only if a token of kind `follower` comes next.
static bool accept_letter_before(Assembler *a, const char *letter, int follower) {
    uint32_t before = a->cursor;
    if (a->token.end != a->token.start + 1 || !accept_word(a, letter))
        return false;
    if (follower == '\n' ? at_line_end(a) : asm_accept(a, follower))
        return true;
    asm_seek(a, before);
    return false;
}

static Mode read_index(Assembler *a) {
    if (!asm_accept(a, ','))
        return MODE_DIRECT;
    if (accept_word(a, "x"))
        return MODE_X;
    if (!accept_word(a, "y"))
        asm_expected(a, "`x` or `y`");
    return MODE_Y;
}

static Mode read_address(Assembler *a, AsmValue *value) {
    if (!asm_accept(a, '(')) {
        *value = asm_expression(a);
        return read_index(a);
    }
    *value = asm_expression(a);
    Mode inside = read_index(a);
    if (inside == MODE_Y)
        asm_error(a, a->token, "write `(Pointer),y` or `(Pointer,x)`",
                  "`y` cannot stand inside the parentheses");
    if (!asm_accept(a, ')'))
        asm_expected(a, "`)`");
    if (inside == MODE_X)
        return MODE_INDIRECT_X;
    if (at_line_end(a))
        return MODE_INDIRECT;
    if (a->token.kind != ',') { // the parentheses only began an expression
        *value = asm_expression_after(a, *value);
        return read_index(a);
    }
    AsmToken comma = a->token;
    if (read_index(a) != MODE_Y)
        asm_error(a, comma, "write `(Pointer,x)` or `(Pointer),y`",
                  "`x` cannot follow the parentheses");
    return MODE_INDIRECT_Y;
}

static void check_address(Assembler *a, const Instruction *instruction, AsmValue value,
                          AsmToken at) {
    Mnemonic mnemonic = instruction->mnemonic;
    bool is_branch = mnemonic_has(mnemonic, TRAIT_BRANCH);
    bool is_jump =
        instruction->mode == MODE_DIRECT && (is_branch || mnemonic == M_JMP || mnemonic == M_JSR);
    bool is_short = form_sizes[opcode_form(mnemonic, instruction->mode, false)] == 2 ||
                    (instruction->flags & INSTRUCTION_ZERO_PAGE);
    if (value.part)
        asm_error(a, at, "put `#` before it to use it as a value",
                  "this is a byte, not an address");
    else if (is_branch && value.base != BASE_LABEL)
        asm_error(a, at, "write `@name:` where it should go, and name that",
                  "a branch must go to a label of its own block");
    else if (is_jump && value.base && value.offset)
        asm_error(a, at, "put a label where it should go",
                  "a jump cannot have an offset, since the linker chooses each instruction's size");
    else if (!is_jump && value.base == BASE_LABEL &&
             (is_short || instruction->mode == MODE_INDIRECT))
        asm_error(a, at, "copy the address into a `word` variable, and use that",
                  "this operand must be in zero page, and a label is in ROM");
    else if (!value.base && (value.offset < 0 || value.offset > (is_short ? 0xFF : 0xFFFF)))
        asm_error(a, at,
                  is_short ? "use a variable, or an address up to $FF" : "addresses end at $FFFF",
                  "%d is not an address%s", (int)value.offset, is_short ? " in zero page" : "");
}

static void read_operand(Assembler *a, Mnemonic mnemonic, AsmToken at) {
    AsmToken operand = a->token;
    bool is_shift = mnemonic_has(mnemonic, TRAIT_STORES) && has_mode(mnemonic, MODE_IMPLIED);
    Mode mode = MODE_IMPLIED;
    AsmValue value = {0};
    unsigned flags = 0;
    if (asm_accept(a, '#')) {
        mode = MODE_LOW;
        operand = a->token;
        value = asm_expression(a);
    } else if (!at_line_end(a) && !(is_shift && accept_letter_before(a, "a", '\n'))) {
        flags = accept_letter_before(a, "a", ':')   ? INSTRUCTION_NO_WRAP
                : accept_letter_before(a, "z", ':') ? INSTRUCTION_ZERO_PAGE
                                                    : 0;
        mode = read_address(a, &value);
    }
    if (!has_mode(mnemonic, mode))
        refuse_mode(a, mnemonic, mode, at);
    if (mode == MODE_LOW) {
        emit_byte(a, mnemonic, value, at, operand);
        return;
    }
    emit(a, mnemonic, mode, value, at);
    Instruction *instruction = &a->instructions.items[a->instructions.count - 1];
    instruction->flags |= flags;
    if (mode != MODE_IMPLIED)
        check_address(a, instruction, value, operand);
}

static void read_instruction(Assembler *a) {
    AsmToken at = a->token;
    Mnemonic mnemonic;
    asm_advance(a);
    if (mnemonic_find((const char *)a->text + at.start, at.end - at.start, &mnemonic))
        read_operand(a, mnemonic, at);
    else if (a->token.kind == ':')
        asm_error(a, at, text_format(a->build->scratch, "write `@%.*s:`", TOKEN_TEXT(a, at)),
                  "a label's name starts with `@`");
    else
        asm_error(a, at, "only the 56 official instructions are known; is an `end` missing above?",
                  "`%.*s` is not a 6502 instruction", TOKEN_TEXT(a, at));
}

// Labels

static void define_label(Assembler *a, uint32_t label, AsmToken at) {
    if (a->labels.items[label].is_defined)
        asm_error(a, at, "rename one of them; inside `.repeat`, use the unnamed label `:`",
                  "this block already has the label `%.*s`", TOKEN_TEXT(a, at));
    a->labels.items[label].is_defined = true;
    emit(a, M_LABEL, MODE_IMPLIED, (AsmValue){.target = label, .offset = a->bound}, at);
    a->bound = 0;
}

static void read_labels(Assembler *a) {
    while (a->token.kind == ASM_LABEL || a->token.kind == ':') {
        AsmToken at = a->token;
        asm_advance(a);
        if (at.kind == ASM_LABEL && !asm_accept(a, ':') && is_live(a))
            asm_expected(a, "`:` after the label");
        if (is_live(a))
            define_label(a,
                         at.kind == ':' ? asm_unnamed_label(a, a->unnamed_defined++, at)
                                        : asm_named_label(a, at),
                         at);
    }
}

static void refuse_loose_bound(Assembler *a) {
    if (!a->bound)
        return;
    asm_error(a, a->bound_at, "put it on the line before the loop's label",
              "this `.bound` is not followed by a label");
    a->bound = 0;
}

// Directives that make something

static void read_bytes(Assembler *a, AsmToken at) {
    do {
        AsmToken item = a->token;
        if (!asm_accept(a, ASM_STRING)) {
            emit_byte(a, M_BYTE, asm_expression(a), at, item);
            continue;
        }
        for (uint32_t i = item.start + 1; i + 1 < item.end; i++)
            emit(a, M_BYTE, MODE_LOW, (AsmValue){.offset = a->text[i]}, at);
    } while (asm_accept(a, ','));
}

static void read_parts(Assembler *a, AsmToken at, Mode first, Mode last) {
    do {
        AsmToken item = a->token;
        AsmValue value = asm_expression(a);
        if (!value.base && (value.offset < INT16_MIN || value.offset > UINT16_MAX))
            asm_error(a, item, "words end at $FFFF", "%d does not fit in a word",
                      (int)value.offset);
        for (Mode part = first; part <= last; part++)
            emit_byte(a, M_BYTE, asm_byte_of(a, value, part, item), at, item);
    } while (asm_accept(a, ','));
}

static void read_words(Assembler *a, AsmToken at) {
    read_parts(a, at, MODE_LOW, MODE_HIGH);
}

static void read_low_bytes(Assembler *a, AsmToken at) {
    read_parts(a, at, MODE_LOW, MODE_LOW);
}

static void read_high_bytes(Assembler *a, AsmToken at) {
    read_parts(a, at, MODE_HIGH, MODE_HIGH);
}

static void read_bound(Assembler *a, AsmToken at) {
    refuse_loose_bound(a);
    int32_t bound = asm_constant(a, 1, MOST_TURNS);
    a->bound = a->line_failed ? 0 : bound;
    a->bound_at = at;
}

static void emit_mark(Assembler *a, Mark mark, int32_t value, AsmToken at) {
    emit(a, M_MARK, MODE_IMPLIED, (AsmValue){.target = mark, .offset = value}, at);
}

// The linker trusts metered code, so only the runtime may have it.
static void read_metered(Assembler *a, AsmToken at) {
    if (!a->build->sources.items[a->block->text.file].is_runtime || a->meter_at.kind)
        asm_error(a, at, "state each loop's most turns with `.bound`",
                  "`.metered` is for the runtime's uploader alone");
    a->meter_at = at;
    for (Mark mark = MARK_METER_FIXED; mark <= MARK_METER_START; mark++) {
        if (mark != MARK_METER_FIXED && !asm_accept(a, ','))
            asm_expected(a, "`,`");
        emit_mark(a, mark, asm_constant(a, 1, UINT16_MAX), at);
    }
}

static void read_end_metered(Assembler *a, AsmToken at) {
    if (!a->meter_at.kind)
        asm_error(a, at, "remove it", "this has no `.metered` before it");
    a->meter_at.kind = 0;
    emit_mark(a, MARK_METER_END, 0, at);
}

// Directives that nest. These also run in dead arms.

// Gives up on the rest of the block.
static void abandon(Assembler *a) {
    a->token = (AsmToken){ASM_END, a->block->text.end, a->block->text.end, 0};
    a->cursor = a->tape.count - 1;
    a->nest_count = a->labels.count = 0;
    a->bound = a->meter_at.kind = 0;
}

static void open_nest(Assembler *a, AsmNest nest) {
    if (a->nest_count < ASM_DEEPEST_NEST) {
        a->nests[a->nest_count++] = nest;
        return;
    }
    asm_error(a, nest.opening, "split the block", "this is nested more than %d deep",
              ASM_DEEPEST_NEST);
    abandon(a);
}

static AsmNest *innermost(Assembler *a, bool is_repeat, AsmToken at) {
    if (a->nest_count && a->nests[a->nest_count - 1].is_repeat == is_repeat)
        return &a->nests[a->nest_count - 1];
    asm_error(a, at, "each `.if` ends with `.endif`, and each `.repeat` with `.endrepeat`",
              "`%.*s` has no `%s` to belong to", TOKEN_TEXT(a, at), is_repeat ? ".repeat" : ".if");
    return NULL;
}

static void read_condition(Assembler *a, AsmNest *nest) {
    nest->is_live = !nest->is_settled && asm_constant(a, -INT32_MAX, INT32_MAX) && !a->line_failed;
    if (nest->is_settled)
        skip_line(a);
    nest->is_settled |= nest->is_live || a->line_failed;
}

static void read_if(Assembler *a, AsmToken at) {
    AsmNest nest = {.opening = at, .is_settled = !is_live(a)};
    read_condition(a, &nest);
    open_nest(a, nest);
}

static AsmNest *next_arm(Assembler *a, AsmToken at) {
    AsmNest *nest = innermost(a, false, at);
    if (nest && nest->has_else)
        asm_error(a, at, "`.else` is the last arm", "this `.if` already has an `.else`");
    return nest;
}

static void read_else_if(Assembler *a, AsmToken at) {
    AsmNest *nest = next_arm(a, at);
    if (nest)
        read_condition(a, nest);
}

static void read_else(Assembler *a, AsmToken at) {
    AsmNest *nest = next_arm(a, at);
    if (!nest)
        return;
    nest->is_live = !nest->is_settled;
    nest->is_settled = nest->has_else = true;
}

static void read_end_if(Assembler *a, AsmToken at) {
    if (innermost(a, false, at))
        a->nest_count--;
}

static void read_repeat(Assembler *a, AsmToken at) {
    AsmNest nest = {.opening = at, .is_repeat = true};
    if (!is_live(a))
        skip_line(a);
    else
        nest.turns = asm_constant(a, 0, MOST_TURNS);
    if (asm_accept(a, ',')) {
        nest.counter = a->token;
        if (!asm_accept(a, ASM_NAME))
            asm_expected(a, "a name for the counter");
    }
    nest.is_live = nest.turns > 0;
    nest.body = a->cursor;
    a->repeat_depth++;
    open_nest(a, nest);
}

static void read_end_repeat(Assembler *a, AsmToken at) {
    AsmNest *nest = innermost(a, true, at);
    if (!nest)
        return;
    // After an error, further turns would only say the same again.
    if (++nest->turn >= nest->turns || a->failed) {
        a->nest_count--;
        a->repeat_depth--;
        return;
    }
    a->repeated_tokens += a->cursor - nest->body;
    if (a->repeated_tokens > MOST_REPEATED_TOKENS || a->instructions.count > MOST_INSTRUCTIONS) {
        asm_error(a, nest->opening, "use a loop", "this repeats more than any ROM can hold");
        abandon(a);
        return;
    }
    asm_seek(a, nest->body);
}

static const struct {
    const char *name;
    void (*read)(Assembler *a, AsmToken at);
    bool nests;
} directives[] = {
    {".if", read_if, true},
    {".endif", read_end_if, true},
    {".else", read_else, true},
    {".elseif", read_else_if, true},
    {".repeat", read_repeat, true},
    {".endrepeat", read_end_repeat, true},
    {".endrep", read_end_repeat, true},
    {".bound", read_bound, false},
    {".byte", read_bytes, false},
    {".word", read_words, false},
    {".addr", read_words, false},
    {".lobytes", read_low_bytes, false},
    {".hibytes", read_high_bytes, false},
    {".metered", read_metered, false},
    {".endmetered", read_end_metered, false},
};

static void read_directive(Assembler *a) {
    AsmToken at = a->token;
    size_t row = (size_t)at.value; // 0, or as an earlier turn found it
    while (row < COUNT_OF(directives) && !asm_token_is(a, at, directives[row].name))
        row++;
    a->tape.items[a->cursor].token.value = (int32_t)row;
    asm_advance(a);
    if (row < COUNT_OF(directives) && (directives[row].nests || is_live(a))) {
        directives[row].read(a, at);
        return;
    }
    if (is_live(a))
        asm_error(a, at, "use .byte, .word, .lobytes, .hibytes, .if, .repeat or .bound",
                  "`%.*s` is not a directive of `asm` blocks", TOKEN_TEXT(a, at));
    skip_line(a);
}

// The block

static void read_line(Assembler *a) {
    a->line_failed = false;
    read_labels(a);
    if (a->token.kind == ASM_DIRECTIVE) {
        read_directive(a);
    } else if (!is_live(a)) {
        skip_line(a);
    } else if (a->token.kind == ASM_NAME) {
        refuse_loose_bound(a);
        read_instruction(a);
    } else if (!at_line_end(a)) {
        asm_expected(a, "an instruction");
    }
    if (!at_line_end(a))
        asm_expected(a, "the end of the line");
    skip_line(a);
}

static void report_leftovers(Assembler *a) {
    a->line_failed = false;
    if (a->nest_count) {
        const AsmNest *nest = &a->nests[a->nest_count - 1];
        asm_error(a, nest->opening, nest->is_repeat ? "add `.endrepeat`" : "add `.endif`",
                  "this is still open at the block's `end`");
        return;
    }
    if (a->meter_at.kind)
        asm_error(a, a->meter_at, "add `.endmetered`", "this is still open at the block's `end`");
    refuse_loose_bound(a);
    // A line that failed may have been meant to define one.
    for (uint32_t i = 0, count = a->failed ? 0 : a->labels.count; i < count; i++) {
        AsmToken mention = a->labels.items[i].first_mention;
        a->line_failed = false;
        if (!a->labels.items[i].is_defined)
            asm_error(a, mention, "a label belongs to its own `asm` block, and ends with `:`",
                      "this block has no label for `%.*s`", TOKEN_TEXT(a, mention));
    }
}

size_t assembler_size(const Assembly *assembly) {
    return sizeof *assembly + assembly->count * sizeof(Instruction);
}

const Assembly *assembler_read(Build *build, const AsmBlock *block) {
    ArenaMark mark = arena_mark(build->scratch);
    AsmNest nests[ASM_DEEPEST_NEST];
    Assembler a = {.build = build,
                   .block = block,
                   .text = build->sources.items[block->text.file].content.data,
                   .token = {.end = block->text.start},
                   .label_positions.ignores_case = true,
                   .nests = nests};
    VECTOR_PUSH(build->scratch, a.tape, (AsmTaped){0});
    do {
        if (!a.repeat_depth) {
            a.cursor = 0;
            a.tape.count = 1;
        }
        asm_advance(&a);
        read_line(&a);
    } while (a.token.kind != ASM_END);
    report_leftovers(&a);

    Assembly *assembly = NULL;
    if (!a.failed) {
        Assembly head = {a.instructions.count, a.labels.count};
        assembly = arena_take(build->arena, assembler_size(&head));
        *assembly = head;
        if (head.count)
            memcpy(assembly->instructions, a.instructions.items, head.count * sizeof(Instruction));
    }
    arena_release(build->scratch, mark);
    return assembly;
}
