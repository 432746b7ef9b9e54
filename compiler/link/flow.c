// flow.c: the successors of an instruction. Those of a computed jump are the labels in the tables
// that its block loads from, or else all labels whose address the routine takes.
#include "compiler/link/flow.h"

bool flow_is_computed(const Code *code, uint32_t position, uint32_t pushed) {
    const Instruction *instruction = &code->instructions[position];
    return instruction->mode == MODE_INDIRECT || (instruction->mnemonic == M_RTS && pushed >= 2);
}

static void add_if_address(const Linker *l, ObjectId id, const Instruction *instruction,
                           Positions *out) {
    bool is_value = instruction->mode == MODE_LOW || instruction->mode == MODE_HIGH;
    if (is_value && instruction->base == BASE_LABEL)
        VECTOR_PUSH(l->scratch, *out, l->placed[id].labels[instruction->target]);
}

static void add_table(const Linker *l, ObjectId id, uint32_t position, Positions *out) {
    const Code *code = l->objects[id].code;
    while (position < code->count && code->instructions[position].mnemonic == M_LABEL)
        position++;
    for (; position < code->count && code->instructions[position].mnemonic == M_BYTE; position++)
        add_if_address(l, id, &code->instructions[position], out);
}

static void add_computed(const Linker *l, ObjectId id, uint32_t position, Positions *out) {
    const Code *code = l->objects[id].code;
    uint32_t before = out->count;
    while (position-- > 0) {
        const Instruction *instruction = &code->instructions[position];
        Mnemonic mnemonic = instruction->mnemonic;
        if (mnemonic == M_LABEL || mnemonic_has(mnemonic, TRAIT_LEAVES))
            break;
        if (instruction->base == BASE_LABEL && mnemonic_has(mnemonic, TRAIT_LOADS) &&
            instruction->mode >= MODE_DIRECT)
            add_table(l, id, l->placed[id].labels[instruction->target], out);
    }
    if (out->count == before)
        for (uint32_t i = 0; i < code->count; i++)
            add_if_address(l, id, &code->instructions[i], out);
}

void flow_successors(const Linker *l, ObjectId id, uint32_t position, uint32_t pushed,
                     Positions *out) {
    const Code *code = l->objects[id].code;
    const Instruction *instruction = &code->instructions[position];
    Mnemonic mnemonic = instruction->mnemonic;
    if (flow_is_computed(code, position, pushed))
        add_computed(l, id, position, out);
    else if (instruction->base == BASE_LABEL &&
             (mnemonic == M_JMP || mnemonic_has(mnemonic, TRAIT_BRANCH)))
        VECTOR_PUSH(l->scratch, *out, l->placed[id].labels[instruction->target]);
    if (!mnemonic_has(mnemonic, TRAIT_LEAVES) && position + 1 < code->count)
        VECTOR_PUSH(l->scratch, *out, position + 1);
}
