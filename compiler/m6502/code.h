// code.h: symbolic 6502 code, as the selector and the inline assembler hand it to the linker.
// It holds no address and no choice of zero page, so the cache can store it as it is.
#pragma once
#include "compiler/ir/image.h"

// clang-format off
#define MNEMONICS(X) \
    X(ADC) X(AND) X(ASL) X(BCC) X(BCS) X(BEQ) X(BIT) X(BMI) X(BNE) X(BPL) X(BRK) X(BVC) X(BVS) \
    X(CLC) X(CLD) X(CLI) X(CLV) X(CMP) X(CPX) X(CPY) X(DEC) X(DEX) X(DEY) X(EOR) X(INC) X(INX) \
    X(INY) X(JMP) X(JSR) X(LDA) X(LDX) X(LDY) X(LSR) X(NOP) X(ORA) X(PHA) X(PHP) X(PLA) X(PLP) \
    X(ROL) X(ROR) X(RTI) X(RTS) X(SBC) X(SEC) X(SED) X(SEI) X(STA) X(STX) X(STY) X(TAX) X(TAY) \
    X(TSX) X(TXA) X(TXS) X(TYA)

typedef enum {
#define X(name) M_##name,
    MNEMONICS(X)
#undef X
    M_LABEL, // defines label `target`; on a loop's head `offset` bounds its runs, 0 if unknown
    M_BYTE,  // one byte of data, given as an immediate operand
    M_MARK,  // takes no room, and tells the linker the Mark `target`, with the value `offset`
} Mnemonic;
// clang-format on

typedef enum {
    MODE_IMPLIED, // also the accumulator
    MODE_LOW,     // #<operand, and so any plain immediate
    MODE_HIGH,    // #>operand
    MODE_DIRECT,  // zero page or absolute, as the linker finds; also branches, jmp and jsr
    MODE_X,
    MODE_Y,
    MODE_INDIRECT,
    MODE_INDIRECT_X,
    MODE_INDIRECT_Y,
} Mode;

// The operand is `offset` plus the address of this.
typedef enum {
    BASE_NONE,
    BASE_OBJECT, // `target` indexes the routine's table of objects
    BASE_LABEL,  // `target` is a label of this routine
    // Immediates that the linker works out from the VBlank budget, each held within 0..255.
    BASE_SHARE,   // (the metered code's cycles + `offset`) / `target`
    BASE_LARGEST, // the bytes of its largest command + `offset`
} Base;

// Metered code counts its own cycles, and gets what the rest of the interrupt leaves.
typedef enum {
    MARK_METER_FIXED,    // the cycles of a lone command of no bytes
    MARK_METER_PER_BYTE, // and those that each byte adds
    MARK_METER_START,    // the most bytes that a command can have
    MARK_METER_END,
} Mark;

typedef enum {
    // The indexed address may leave its object, or the index has been offset, so `zp,x` would
    // wrap where the absolute form does not.
    INSTRUCTION_NO_WRAP = 1 << 0,
    INSTRUCTION_WRITTEN = 1 << 1,   // from an `asm` block: never changed or removed
    INSTRUCTION_ZERO_PAGE = 1 << 2, // its object must lie in zero page
} InstructionFlag;

struct Instruction {
    uint8_t mnemonic, mode, base;
    uint8_t flags : 3;
    uint8_t heat : 5; // it runs about 2^(heat - HEAT_ONCE) times for each call of its routine
    uint32_t target;
    int32_t offset;
    uint32_t origin; // indexes the routine's table of origins
};

enum { HEAT_ONCE = 8 };

// For each call of its routine.
static inline float instruction_runs(const Instruction *instruction) {
    return (float)(1U << instruction->heat) * (1.0F / (1 << HEAT_ONCE));
}

typedef enum { REGISTER_A, REGISTER_X, REGISTER_Y, REGISTER_COUNT } Register;
_Static_assert((int)REGISTER_COUNT <= (int)IN_MEMORY, "each register can carry an argument");

// An `asm` block. Here a BASE_OBJECT `target` is a position, from 0, in the NODE_ASM's list, labels
// count from 0, and `origin` is an offset in the source file.
struct Assembly {
    uint32_t count;
    uint32_t label_count;
    Instruction instructions[];
};
