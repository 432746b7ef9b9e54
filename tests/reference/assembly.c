// assembly.c: interprets the plainer instructions of an `asm` block, straight from its tokens.
// Memory is the program's variables; the flags are carry and zero.
#include "tests/reference/model.h"

#include <string.h>

typedef struct {
    Program *p;
    const Node *block;
    uint8_t a, x, y;
    bool carry, zero;
} Processor;

typedef struct {
    const Symbol *variable; // NULL for an immediate or the accumulator
    int64_t number;         // the immediate, or the offset in bytes
} Operand;

static uint8_t *register_named(Processor *cpu, char letter) {
    return letter == 'x' ? &cpu->x : letter == 'y' ? &cpu->y : &cpu->a;
}

static Operand read_operand(Processor *cpu) {
    Program *p = cpu->p;
    if (ref_accept(p, "#")) {
        const Symbol *constant = ref_read_symbol(p);
        return (Operand){NULL, constant ? constant->value : p->tokens.items[p->at++].value};
    }
    if (ref_accept(p, "a"))
        return (Operand){NULL, cpu->a};
    bool is_indirect = ref_accept(p, "(");
    Operand operand = {ref_read_symbol(p), 0};
    if (!operand.variable || operand.variable->kind != IS_VARIABLE ||
        operand.variable->by_reference != is_indirect)
        ref_refuse(p, "an unknown operand in asm");
    if (is_indirect)
        ref_expect(p, ")");
    if (ref_accept(p, "+"))
        operand.number = p->tokens.items[p->at++].value;
    if (ref_accept(p, ","))
        operand.number += *register_named(cpu, ref_name(p)->text[0]);
    return operand;
}

// The cell that holds the operand's byte, with that cell's type and the byte's shift within it.
static uint32_t locate(Processor *cpu, Operand operand, const Type **type, unsigned *shift) {
    const Type *scalar = operand.variable->type;
    while (scalar->kind == KIND_ARRAY)
        scalar = scalar->element;
    if (scalar->kind > KIND_INTEGER || operand.number >= operand.variable->type->bytes)
        ref_refuse(cpu->p, "asm reaches outside a variable's integers");
    *type = scalar;
    *shift = operand.number % scalar->bytes * 8;
    uint32_t cell = operand.variable->cell;
    if (operand.variable->by_reference)
        cell = (uint32_t)cpu->p->cells.items[cell];
    if (cpu->p->observable_at[cell] && operand.variable->by_reference)
        ref_refuse(cpu->p, "an indexed access, which may add a stray read");
    return cell + operand.number / scalar->bytes;
}

static uint8_t load(Processor *cpu, Operand operand) {
    if (!operand.variable)
        return (uint8_t)operand.number;
    const Type *type;
    unsigned shift;
    uint32_t cell = locate(cpu, operand, &type, &shift);
    return (uint8_t)(ref_load(cpu->p, cell) >> shift);
}

static void store(Processor *cpu, Operand operand, uint8_t value) {
    if (!operand.variable) {
        cpu->a = value;
        return;
    }
    const Type *type;
    unsigned shift;
    uint32_t cell = locate(cpu, operand, &type, &shift);
    uint32_t kept = type->bytes == 2 ? (uint32_t)ref_load(cpu->p, cell) & ~(0xFFU << shift) : 0;
    ref_store(cpu->p, cell, ref_wrap(type, kept | (uint32_t)value << shift));
}

static uint8_t set_zero(Processor *cpu, unsigned value) {
    cpu->zero = !(value & 0xFF);
    return (uint8_t)value;
}

static uint8_t set_carry_and_zero(Processor *cpu, unsigned value) {
    cpu->carry = value > 0xFF;
    return set_zero(cpu, value);
}

static bool is_among(const char *mnemonic, const char *list) {
    return strlen(mnemonic) == 3 && strstr(list, mnemonic);
}

static void branch(Processor *cpu, const char *mnemonic) {
    Program *p = cpu->p;
    ref_expect(p, "@");
    const Token *label = ref_name(p);
    bool flag = mnemonic[1] == 'c' ? cpu->carry : cpu->zero;
    if (flag != is_among(mnemonic, "bcs beq"))
        return;
    p->at = cpu->block->value;
    while (!ref_is(ref_peek(p, 0), label->text) || !ref_is(ref_peek(p, 1), ":"))
        if (p->tokens.items[p->at++].kind == TOKEN_END)
            ref_refuse(p, "an unknown label");
    p->at += 2;
}

static uint8_t modified(Processor *cpu, const char *mnemonic, unsigned value) {
    if (is_among(mnemonic, "inc dec"))
        return set_zero(cpu, mnemonic[0] == 'i' ? value + 1 : value - 1);
    unsigned carry = mnemonic[0] == 'r' && cpu->carry;
    if (is_among(mnemonic, "asl rol"))
        return set_carry_and_zero(cpu, value << 1 | carry);
    return set_carry_and_zero(cpu, value >> 1 | carry << 7 | (value & 1) << 8);
}

static void run_with_operand(Processor *cpu, const char *mnemonic) {
    Operand operand = read_operand(cpu);
    uint8_t *named = register_named(cpu, mnemonic[2]);
    if (is_among(mnemonic, "sta stx sty")) {
        store(cpu, operand, *named);
        return;
    }
    unsigned value = load(cpu, operand);
    if (is_among(mnemonic, "lda ldx ldy"))
        *named = set_zero(cpu, value);
    else if (is_among(mnemonic, "cmp cpx cpy"))
        set_carry_and_zero(cpu, *named + (value ^ 0xFF) + 1);
    else if (is_among(mnemonic, "adc sbc"))
        cpu->a = set_carry_and_zero(cpu, cpu->a + (value ^ (*mnemonic == 's') * 0xFF) + cpu->carry);
    else if (is_among(mnemonic, "and ora eor"))
        cpu->a = set_zero(cpu, *mnemonic == 'a'   ? cpu->a & value
                               : *mnemonic == 'o' ? cpu->a | value
                                                  : cpu->a ^ value);
    else if (is_among(mnemonic, "inc dec asl lsr rol ror"))
        store(cpu, operand, modified(cpu, mnemonic, value));
    else
        ref_refuse(cpu->p, "an unknown instruction");
}

static void call_procedure(Program *p) {
    const Symbol *procedure = ref_read_symbol(p);
    if (!procedure || procedure->kind != IS_ROUTINE || procedure->parameters)
        ref_refuse(p, "asm calls no plain procedure");
    ref_enter(p, procedure);
}

static void run_instruction(Processor *cpu, const char *mnemonic) {
    if (is_among(mnemonic, "clc sec")) {
        cpu->carry = mnemonic[0] == 's';
    } else if (is_among(mnemonic, "tax tay txa tya")) {
        *register_named(cpu, mnemonic[2]) = set_zero(cpu, *register_named(cpu, mnemonic[1]));
    } else if (is_among(mnemonic, "inx iny dex dey")) {
        uint8_t *index = register_named(cpu, mnemonic[2]);
        *index = set_zero(cpu, mnemonic[0] == 'i' ? *index + 1U : *index - 1U);
    } else if (is_among(mnemonic, "bcc bcs beq bne")) {
        branch(cpu, mnemonic);
    } else if (is_among(mnemonic, "jsr")) {
        call_procedure(cpu->p);
    } else {
        run_with_operand(cpu, mnemonic);
    }
}

void ref_run_assembly(Program *p, const Node *block) {
    uint32_t outer_at = p->at;
    Symbol *outer = p->routine;
    Processor cpu = {.p = p, .block = block};
    p->at = block->value;
    for (;;) {
        p->routine = block->symbol;
        p->unit = block->symbol->unit;
        ref_count_step(p);
        if (ref_accept(p, "end"))
            break;
        if (ref_accept(p, "@"))
            p->at += 2;
        else
            run_instruction(&cpu, ref_name(p)->text);
    }
    p->at = outer_at;
    p->routine = outer;
}
