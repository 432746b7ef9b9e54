// opcodes.c: the one table of the 151 official opcodes. Most come in families that differ by a
// constant from the family's zero page opcode.
#include "compiler/m6502/opcodes.h"

#include <assert.h>

// clang-format off
#define IMPLIED(code, cycles) [FORM_IMPLIED] = {code, cycles}
#define IMMEDIATE(code) [FORM_IMMEDIATE] = {code, 2}
#define DIRECT(zero, cycles) \
    [FORM_ZERO] = {zero, cycles}, [FORM_ABSOLUTE] = {(zero) + 0x08, (cycles) + 1}
#define BY_X(zero, short_cycles, long_cycles) \
    [FORM_ZERO_X] = {(zero) + 0x10, short_cycles}, [FORM_ABSOLUTE_X] = {(zero) + 0x18, long_cycles}
#define ANY_ADDRESS(zero, fixup) \
    DIRECT(zero, 3), BY_X(zero, 4, 4 + (fixup)), [FORM_ABSOLUTE_Y] = {(zero) + 0x14, 4 + (fixup)}, \
    [FORM_INDIRECT_X] = {(zero) - 0x04, 6}, [FORM_INDIRECT_Y] = {(zero) + 0x0C, 5 + (fixup)}
#define ARITHMETIC(zero) IMMEDIATE((zero) + 0x04), ANY_ADDRESS(zero, 0)
#define MODIFY(zero) DIRECT(zero, 5), BY_X(zero, 6, 7)
#define SHIFT(zero) IMPLIED((zero) + 0x04, 2), MODIFY(zero)
#define RELATIVE(code) [FORM_RELATIVE] = {code, 2}

const MnemonicRow mnemonic_rows[M_MARK + 1] = {
    [M_ADC] = {"adc", TRAIT_LOADS | TRAIT_WRITES_A, {ARITHMETIC(0x65)}},
    [M_AND] = {"and", TRAIT_LOADS | TRAIT_WRITES_A, {ARITHMETIC(0x25)}},
    [M_ASL] = {"asl", TRAIT_LOADS | TRAIT_STORES, {SHIFT(0x06)}},
    [M_BCC] = {"bcc", TRAIT_BRANCH, {RELATIVE(0x90)}},
    [M_BCS] = {"bcs", TRAIT_BRANCH, {RELATIVE(0xB0)}},
    [M_BEQ] = {"beq", TRAIT_BRANCH, {RELATIVE(0xF0)}},
    [M_BIT] = {"bit", TRAIT_LOADS, {DIRECT(0x24, 3)}},
    [M_BMI] = {"bmi", TRAIT_BRANCH, {RELATIVE(0x30)}},
    [M_BNE] = {"bne", TRAIT_BRANCH, {RELATIVE(0xD0)}},
    [M_BPL] = {"bpl", TRAIT_BRANCH, {RELATIVE(0x10)}},
    [M_BRK] = {"brk", 0, {IMPLIED(0x00, 7)}},
    [M_BVC] = {"bvc", TRAIT_BRANCH, {RELATIVE(0x50)}},
    [M_BVS] = {"bvs", TRAIT_BRANCH, {RELATIVE(0x70)}},
    [M_CLC] = {"clc", 0, {IMPLIED(0x18, 2)}},
    [M_CLD] = {"cld", 0, {IMPLIED(0xD8, 2)}},
    [M_CLI] = {"cli", 0, {IMPLIED(0x58, 2)}},
    [M_CLV] = {"clv", 0, {IMPLIED(0xB8, 2)}},
    [M_CMP] = {"cmp", TRAIT_LOADS, {ARITHMETIC(0xC5)}},
    [M_CPX] = {"cpx", TRAIT_LOADS, {IMMEDIATE(0xE0), DIRECT(0xE4, 3)}},
    [M_CPY] = {"cpy", TRAIT_LOADS, {IMMEDIATE(0xC0), DIRECT(0xC4, 3)}},
    [M_DEC] = {"dec", TRAIT_LOADS | TRAIT_STORES, {MODIFY(0xC6)}},
    [M_DEX] = {"dex", TRAIT_WRITES_X, {IMPLIED(0xCA, 2)}},
    [M_DEY] = {"dey", TRAIT_WRITES_Y, {IMPLIED(0x88, 2)}},
    [M_EOR] = {"eor", TRAIT_LOADS | TRAIT_WRITES_A, {ARITHMETIC(0x45)}},
    [M_INC] = {"inc", TRAIT_LOADS | TRAIT_STORES, {MODIFY(0xE6)}},
    [M_INX] = {"inx", TRAIT_WRITES_X, {IMPLIED(0xE8, 2)}},
    [M_INY] = {"iny", TRAIT_WRITES_Y, {IMPLIED(0xC8, 2)}},
    [M_JMP] = {"jmp", TRAIT_LEAVES, {[FORM_ABSOLUTE] = {0x4C, 3}, [FORM_INDIRECT] = {0x6C, 5}}},
    [M_JSR] = {"jsr", 0, {[FORM_ABSOLUTE] = {0x20, 6}}},
    [M_LDA] = {"lda", TRAIT_LOADS | TRAIT_WRITES_A, {ARITHMETIC(0xA5)}},
    [M_LDX] = {"ldx", TRAIT_LOADS | TRAIT_WRITES_X,
               {IMMEDIATE(0xA2), DIRECT(0xA6, 3), [FORM_ZERO_Y] = {0xB6, 4},
                [FORM_ABSOLUTE_Y] = {0xBE, 4}}},
    [M_LDY] = {"ldy", TRAIT_LOADS | TRAIT_WRITES_Y,
               {IMMEDIATE(0xA0), DIRECT(0xA4, 3), BY_X(0xA4, 4, 4)}},
    [M_LSR] = {"lsr", TRAIT_LOADS | TRAIT_STORES, {SHIFT(0x46)}},
    [M_NOP] = {"nop", 0, {IMPLIED(0xEA, 2)}},
    [M_ORA] = {"ora", TRAIT_LOADS | TRAIT_WRITES_A, {ARITHMETIC(0x05)}},
    [M_PHA] = {"pha", 0, {IMPLIED(0x48, 3)}},
    [M_PHP] = {"php", 0, {IMPLIED(0x08, 3)}},
    [M_PLA] = {"pla", TRAIT_WRITES_A, {IMPLIED(0x68, 4)}},
    [M_PLP] = {"plp", 0, {IMPLIED(0x28, 4)}},
    [M_ROL] = {"rol", TRAIT_LOADS | TRAIT_STORES, {SHIFT(0x26)}},
    [M_ROR] = {"ror", TRAIT_LOADS | TRAIT_STORES, {SHIFT(0x66)}},
    [M_RTI] = {"rti", TRAIT_LEAVES, {IMPLIED(0x40, 6)}},
    [M_RTS] = {"rts", TRAIT_LEAVES, {IMPLIED(0x60, 6)}},
    [M_SBC] = {"sbc", TRAIT_LOADS | TRAIT_WRITES_A, {ARITHMETIC(0xE5)}},
    [M_SEC] = {"sec", 0, {IMPLIED(0x38, 2)}},
    [M_SED] = {"sed", 0, {IMPLIED(0xF8, 2)}},
    [M_SEI] = {"sei", 0, {IMPLIED(0x78, 2)}},
    [M_STA] = {"sta", TRAIT_STORES, {ANY_ADDRESS(0x85, 1)}},
    [M_STX] = {"stx", TRAIT_STORES, {DIRECT(0x86, 3), [FORM_ZERO_Y] = {0x96, 4}}},
    [M_STY] = {"sty", TRAIT_STORES, {DIRECT(0x84, 3), [FORM_ZERO_X] = {0x94, 4}}},
    [M_TAX] = {"tax", TRAIT_WRITES_X, {IMPLIED(0xAA, 2)}},
    [M_TAY] = {"tay", TRAIT_WRITES_Y, {IMPLIED(0xA8, 2)}},
    [M_TSX] = {"tsx", TRAIT_WRITES_X, {IMPLIED(0xBA, 2)}},
    [M_TXA] = {"txa", TRAIT_WRITES_A, {IMPLIED(0x8A, 2)}},
    [M_TXS] = {"txs", 0, {IMPLIED(0x9A, 2)}},
    [M_TYA] = {"tya", TRAIT_WRITES_A, {IMPLIED(0x98, 2)}},
    [M_LABEL] = {.name = "label"},
    [M_BYTE] = {.name = ".byte"},
    [M_MARK] = {.name = "mark"},
};

const uint8_t form_sizes[FORM_COUNT] = {
    [FORM_IMPLIED] = 1,  [FORM_IMMEDIATE] = 2,  [FORM_RELATIVE] = 2,
    [FORM_ZERO] = 2,     [FORM_ZERO_X] = 2,     [FORM_ZERO_Y] = 2,
    [FORM_ABSOLUTE] = 3, [FORM_ABSOLUTE_X] = 3, [FORM_ABSOLUTE_Y] = 3,
    [FORM_INDIRECT] = 3, [FORM_INDIRECT_X] = 2, [FORM_INDIRECT_Y] = 2,
};
// clang-format on

static uint32_t sort_key(const char *name) {
    return (uint32_t)((uint8_t)name[0] << 16 | (uint8_t)name[1] << 8 | (uint8_t)name[2]) | 0x202020;
}

bool mnemonic_find(const char *name, size_t length, Mnemonic *mnemonic) {
    if (length != 3)
        return false;
    uint32_t wanted = sort_key(name);
    for (unsigned low = 0, high = M_LABEL; low < high;) {
        unsigned middle = (low + high) / 2;
        uint32_t key = sort_key(mnemonic_rows[middle].name);
        if (key == wanted) {
            *mnemonic = (Mnemonic)middle;
            return true;
        }
        if (key < wanted)
            low = middle + 1;
        else
            high = middle;
    }
    return false;
}

Mnemonic mnemonic_opposite(Mnemonic branch) {
    static const uint8_t opposites[] = {
        [M_BCC] = M_BCS, [M_BCS] = M_BCC, [M_BEQ] = M_BNE, [M_BNE] = M_BEQ,
        [M_BMI] = M_BPL, [M_BPL] = M_BMI, [M_BVC] = M_BVS, [M_BVS] = M_BVC,
    };
    assert(mnemonic_has(branch, TRAIT_BRANCH));
    return (Mnemonic)opposites[branch];
}
