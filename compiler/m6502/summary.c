// summary.c: one pass over the instructions.
#include "compiler/m6502/summary.h"

#include "compiler/m6502/opcodes.h"

static void weigh_access(Use *use, const Instruction *instruction, uint32_t position) {
    Mnemonic mnemonic = instruction->mnemonic;
    Form far = opcode_form(mnemonic, instruction->mode, false);
    Form near = opcode_form(mnemonic, instruction->mode, true);
    if (form_sizes[far] == 2 || (instruction->flags & INSTRUCTION_ZERO_PAGE)) {
        use->zero_page_at = use->zero_page_at ? use->zero_page_at : position;
        return;
    }
    use->flags |= far == FORM_INDIRECT ? USE_INDIRECT : 0;
    if (opcode_pays_for_crossing(mnemonic, far))
        use->indexed_loads += instruction_runs(instruction);
    if (near == far || (instruction->flags & INSTRUCTION_NO_WRAP))
        return;
    int saved = opcode_of(mnemonic, far).cycles - opcode_of(mnemonic, near).cycles;
    use->shorter_count++;
    use->saved_cycles += (float)saved * instruction_runs(instruction);
    use->flags |= saved ? USE_SAVES_CYCLES : 0;
}

static void note_use(Use *use, const Instruction *instruction, uint32_t position) {
    if (instruction_goes_there(instruction)) {
        use->flags |= instruction->mnemonic == M_JSR ? USE_CALLED : USE_JUMPED_TO;
        return;
    }
    use->named_at = position;
    if (instruction->mode >= MODE_DIRECT)
        weigh_access(use, instruction, position);
}

static void note_other(Summary *summary, const Instruction *instruction) {
    Mnemonic mnemonic = instruction->mnemonic;
    if (instruction_goes_there(instruction))
        summary->moves_stack |= mnemonic == M_JSR || instruction->base != BASE_LABEL;
    else if (instruction->mode >= MODE_DIRECT)
        summary->has_addresses |= instruction->base == BASE_NONE;
    else
        summary->moves_stack |=
            mnemonic == M_PHA || mnemonic == M_PHP || mnemonic == M_TXS || mnemonic == M_BRK;
}

const Summary *summary_make(Arena *arena, const Instruction *instructions, uint32_t count,
                            uint32_t label_count, uint32_t object_count) {
    Summary head = {object_count, label_count, 0, 0};
    Summary *summary = arena_zeroed(arena, summary_size(&head));
    Use **use_of = arena_zeroed(arena, object_count * sizeof(void *));
    uint32_t *labels = ARENA_ARRAY(arena, uint32_t, label_count);
    summary->label_count = label_count;
    for (uint32_t i = 0; i < count; i++) {
        const Instruction *instruction = &instructions[i];
        summary->moves_stack |= instruction->mode == MODE_INDIRECT;
        if (instruction->mnemonic == M_LABEL) {
            labels[instruction->target] = i;
        } else if (instruction->base == BASE_OBJECT) {
            Use **use = &use_of[instruction->target];
            if (!*use)
                (*use = &summary->uses[summary->use_count++])->slot = instruction->target;
            note_use(*use, instruction, i + 1);
        } else {
            note_other(summary, instruction);
        }
    }
    memcpy(summary->uses + summary->use_count, labels, label_count * sizeof *labels);
    return summary;
}
