// opcodes.h: the official 6502 instructions: their encodings, their cycles and what they change.
#pragma once
#include "compiler/m6502/code.h"

// A Mode once the linker has chosen between zero page and absolute.
typedef enum {
    FORM_IMPLIED,
    FORM_IMMEDIATE,
    FORM_ZERO,
    FORM_ZERO_X,
    FORM_ZERO_Y,
    FORM_ABSOLUTE,
    FORM_ABSOLUTE_X,
    FORM_ABSOLUTE_Y,
    FORM_INDIRECT,
    FORM_INDIRECT_X,
    FORM_INDIRECT_Y,
    FORM_RELATIVE,
    FORM_COUNT
} Form;

typedef struct {
    uint8_t code;
    uint8_t cycles; // without a page crossing or a taken branch; 0 if there is no such instruction
} Opcode;

typedef enum {
    TRAIT_WRITES_A = 1 << REGISTER_A,
    TRAIT_WRITES_X = 1 << REGISTER_X,
    TRAIT_WRITES_Y = 1 << REGISTER_Y,
    TRAIT_LOADS = 1 << 3,  // reads its operand
    TRAIT_STORES = 1 << 4, // writes its operand, which is A if the mode is implied
    TRAIT_BRANCH = 1 << 5, // conditional
    TRAIT_LEAVES = 1 << 6, // never goes on to the next instruction
} Trait;

typedef struct {
    char name[6]; // in lower case
    uint8_t traits;
    Opcode forms[FORM_COUNT];
} MnemonicRow;

extern const MnemonicRow mnemonic_rows[M_MARK + 1];
extern const uint8_t form_sizes[FORM_COUNT]; // bytes, with the opcode

static inline const char *mnemonic_name(Mnemonic mnemonic) {
    return mnemonic_rows[mnemonic].name;
}

static inline bool mnemonic_has(Mnemonic mnemonic, Trait traits) {
    return mnemonic_rows[mnemonic].traits & traits;
}

static inline Opcode opcode_of(Mnemonic mnemonic, Form form) {
    return mnemonic_rows[mnemonic].forms[form];
}

// A mask of `1 << Register`. For a `jsr` it leaves out what the callee changes.
static inline unsigned mnemonic_writes(Mnemonic mnemonic, Mode mode) {
    unsigned traits = mnemonic_rows[mnemonic].traits;
    if ((traits & TRAIT_STORES) && mode == MODE_IMPLIED)
        return TRAIT_WRITES_A;
    return traits & (TRAIT_WRITES_A | TRAIT_WRITES_X | TRAIT_WRITES_Y);
}

// Finds three letters, in any case.
bool mnemonic_find(const char *name, size_t length, Mnemonic *mnemonic);
// The branch that is taken exactly when `branch` is not.
Mnemonic mnemonic_opposite(Mnemonic branch);

// The form for an operand that does or does not lie in zero page; the other one if the CPU has
// only that. If it has neither, the result's opcode has no cycles.
static inline Form opcode_form(Mnemonic mnemonic, Mode mode, bool in_zero_page) {
    static const uint8_t forms[][2] = {
        [MODE_IMPLIED] = {FORM_IMPLIED, FORM_IMPLIED},
        [MODE_LOW] = {FORM_IMMEDIATE, FORM_IMMEDIATE},
        [MODE_HIGH] = {FORM_IMMEDIATE, FORM_IMMEDIATE},
        [MODE_DIRECT] = {FORM_ABSOLUTE, FORM_ZERO},
        [MODE_X] = {FORM_ABSOLUTE_X, FORM_ZERO_X},
        [MODE_Y] = {FORM_ABSOLUTE_Y, FORM_ZERO_Y},
        [MODE_INDIRECT] = {FORM_INDIRECT, FORM_INDIRECT},
        [MODE_INDIRECT_X] = {FORM_INDIRECT_X, FORM_INDIRECT_X},
        [MODE_INDIRECT_Y] = {FORM_INDIRECT_Y, FORM_INDIRECT_Y},
    };
    if (mode == MODE_DIRECT && mnemonic_has(mnemonic, TRAIT_BRANCH))
        return FORM_RELATIVE;
    Form form = (Form)forms[mode][in_zero_page];
    return opcode_of(mnemonic, form).cycles ? form : (Form)forms[mode][!in_zero_page];
}

// Whether its operand is a place to go to, by a branch, a jump or a call.
static inline bool instruction_goes_there(const Instruction *instruction) {
    return instruction->mode == MODE_DIRECT &&
           !mnemonic_has(instruction->mnemonic, TRAIT_LOADS | TRAIT_STORES);
}

// Whether it takes one more cycle when its index carries into the next page.
static inline bool opcode_pays_for_crossing(Mnemonic mnemonic, Form form) {
    return !mnemonic_has(mnemonic, TRAIT_STORES) &&
           (form == FORM_ABSOLUTE_X || form == FORM_ABSOLUTE_Y || form == FORM_INDIRECT_Y);
}
