// stamps.c: turns a nes.vram_copy of a constant into code that stores those very bytes.
//
// A store takes 4 cycles, and loading a register 2 more. A and Y hold the two values that are
// wanted soonest, so runs and patterns of two tiles need no loads. The uploader keeps X.
#include "compiler/m6502/opcodes.h"
#include "compiler/nes/rules.h"

enum {
    LEAST_BYTES = 48,       // below this, calling the code eats up what it saves
    MOST_CODE_BYTES = 2048, // in the whole program
    CODE_PER_BYTE = 5,
    PPU_DATA = 0x2007,
    UNIT_CYCLES = 8,
    NO_VALUE = -1,
};

// Gives the instruction's cycles.
static uint32_t emit(const Nes *nes, Stamps *stamps, Mnemonic mnemonic, Form form,
                     uint16_t operand) {
    Opcode opcode = opcode_of(mnemonic, form);
    const uint8_t bytes[] = {opcode.code, (uint8_t)operand, (uint8_t)(operand >> 8)};
    for (size_t i = 0; i < form_sizes[form] && i < sizeof bytes; i++)
        VECTOR_PUSH(nes->build->arena, stamps->code, bytes[i]);
    return opcode.cycles;
}

static uint32_t next_use(const uint8_t *data, uint32_t from, uint32_t count, int value) {
    while (from < count && data[from] != value)
        from++;
    return from;
}

// Gives the cycles of the loads and stores.
static uint32_t emit_stamp(const Nes *nes, Stamps *stamps, const uint8_t *data, uint32_t count) {
    static const Mnemonic loads[] = {M_LDA, M_LDY}, stores[] = {M_STA, M_STY};
    int held[] = {NO_VALUE, NO_VALUE};
    uint32_t cycles = 0;
    for (uint32_t i = 0; i < count; i++) {
        bool slot = held[1] == data[i];
        if (held[slot] != data[i]) {
            slot = next_use(data, i, count, held[1]) > next_use(data, i, count, held[0]);
            held[slot] = data[i];
            cycles += emit(nes, stamps, loads[slot], FORM_IMMEDIATE, data[i]);
        }
        cycles += emit(nes, stamps, stores[slot], FORM_ABSOLUTE, PPU_DATA);
    }
    emit(nes, stamps, M_RTS, FORM_IMPLIED, 0);
    return cycles;
}

bool stamps_try(const Nes *nes, Stamps *stamps, const CallSite *call, uint32_t count) {
    const Symbol *constant = constant_of(nes, &call->arguments[1]);
    uint32_t start = stamps->code.count;
    // The tile shadow is updated from the bytes in the buffer, and a stamp puts none there.
    if (!constant || count < LEAST_BYTES || start + count * CODE_PER_BYTE >= MOST_CODE_BYTES ||
        nes_calls(nes, ROLES(ROLE_GET_TILE)))
        return false;
    Arena *arena = nes->build->arena;
    uint32_t cycles = emit_stamp(nes, stamps, constant->data, count);
    NodeId arguments[] = {call->arguments[0].node, call->arguments[1].node,
                          transfers_constant(nes, call, TYPE_BYTE, count),
                          transfers_constant(nes, call, TYPE_BYTE, stamps->costs.count)};
    transfers_redirect(nes, call, "TransferCopies.VramStamp", arguments, COUNT_OF(arguments));
    VECTOR_PUSH(arena, stamps->starts_low, (uint8_t)start);
    VECTOR_PUSH(arena, stamps->starts_high, (uint8_t)(start >> 8));
    VECTOR_PUSH(arena, stamps->costs, (uint8_t)((cycles + UNIT_CYCLES - 1) / UNIT_CYCLES));
    return true;
}

void stamps_define(const Nes *nes, const Stamps *stamps) {
    uint32_t count = stamps->costs.count;
    define_flag(nes, "HasStamps", count);
    if (!count)
        return;
    define_bytes(nes, "Stamps", stamps->code.items, stamps->code.count);
    define_bytes(nes, "StampLow", stamps->starts_low.items, count);
    define_bytes(nes, "StampHigh", stamps->starts_high.items, count);
    define_bytes(nes, "StampCost", stamps->costs.items, count);
}
