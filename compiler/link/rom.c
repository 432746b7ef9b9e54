// rom.c: each instruction's form and size, the place of all code and data, and the ROM file.
#include "compiler/link/linker.h"

#include <assert.h>
#include <string.h>

enum {
    FAR_BRANCH_SIZE = 5,
    EXACT_ROUNDS = 4, // of lengthening branches, before any that is still in doubt is lengthened
    UNUSED_BYTE = 0xFF,
};

// Sizes

static Form form_of(const Linker *l, const Code *code, const Instruction *instruction) {
    Mnemonic mnemonic = instruction->mnemonic;
    if (instruction->mode < MODE_DIRECT)
        return instruction->mode == MODE_IMPLIED ? FORM_IMPLIED : FORM_IMMEDIATE;
    if (mnemonic_has(mnemonic, TRAIT_BRANCH))
        return instruction->base == BASE_LABEL ? FORM_RELATIVE : FORM_ABSOLUTE;
    const Placed *target = &l->placed[operand_object(code, instruction)];
    bool is_near =
        instruction->base != BASE_LABEL && !(instruction->flags & INSTRUCTION_NO_WRAP) &&
        target->address + (uint32_t)instruction->offset < PAGE_SIZE &&
        (instruction->mode == MODE_DIRECT || target->address + target->size <= PAGE_SIZE);
    return opcode_form(mnemonic, instruction->mode, is_near);
}

static uint32_t size_of(Mnemonic mnemonic, Form form) {
    if (mnemonic >= M_LABEL)
        return mnemonic == M_BYTE;
    return form == FORM_ABSOLUTE && mnemonic_has(mnemonic, TRAIT_BRANCH) ? FAR_BRANCH_SIZE
                                                                         : form_sizes[form];
}

// With `all_far`, as if every branch were long.
static void measure(const Code *code, const Placed *placed, bool all_far) {
    uint32_t offset = 0;
    for (uint32_t i = 0; i < code->count; i++) {
        Form form = all_far && placed->forms[i] == FORM_RELATIVE ? FORM_ABSOLUTE : placed->forms[i];
        placed->offsets[i] = offset;
        offset += size_of(code->instructions[i].mnemonic, form);
    }
    placed->offsets[code->count] = offset;
}

static int32_t branch_distance(const Code *code, const Placed *placed, uint32_t i) {
    uint32_t target = placed->labels[code->instructions[i].target];
    return (int32_t)(placed->offsets[target] - placed->offsets[i + 1]);
}

// The first short branch from `i` on, or the count if there is none.
static uint32_t next_branch(const Code *code, const Placed *placed, uint32_t i) {
    const uint8_t *found = memchr(placed->forms + i, FORM_RELATIVE, code->count - i);
    return found ? (uint32_t)(found - placed->forms) : code->count;
}

static bool lengthen_branches(const Code *code, const Placed *placed) {
    bool changed = false;
    for (uint32_t i = 0; (i = next_branch(code, placed, i)) < code->count; i++) {
        int32_t distance = branch_distance(code, placed, i);
        if (distance < INT8_MIN || distance > INT8_MAX) {
            placed->forms[i] = FORM_ABSOLUTE;
            changed = true;
        }
    }
    return changed;
}

static void size_routine(Linker *l, ObjectId id) {
    const Code *code = l->objects[id].code;
    Placed *placed = &l->placed[id];
    uint32_t count = code->count, offset = 0;
    uint8_t *forms = placed->forms = arena_take(l->scratch, count);
    uint32_t *offsets = placed->offsets = arena_take(l->scratch, (count + 1) * sizeof(uint32_t));
    for (uint32_t i = 0; i < count; i++) {
        Form form = form_of(l, code, &code->instructions[i]);
        offsets[i] = offset;
        offset += size_of(code->instructions[i].mnemonic, form);
        forms[i] = form;
    }
    offsets[count] = offset;
    for (int round = 1; offset > INT8_MAX && lengthen_branches(code, placed); round++) {
        if (round == EXACT_ROUNDS) {
            measure(code, placed, true);
            lengthen_branches(code, placed);
        }
        measure(code, placed, false);
    }
    placed->size = offsets[count];
}

void rom_size_code(Linker *l) {
    uint64_t used = VECTORS_SIZE;
    FOR_EACH_OBJECT (id, l->linked) {
        if (l->objects[id].kind == OBJECT_CODE)
            size_routine(l, id);
        if (object_in_rom(&l->objects[id]))
            used += l->placed[id].size;
    }
    l->rom_used = used < UINT32_MAX ? (uint32_t)used : UINT32_MAX;
}

// Places

// A taken branch costs a cycle more if it ends in another page than the next instruction.
static void wish_near_branches(const Code *code, const Placed *placed, Wish *wish) {
    for (uint32_t i = 0; (i = next_branch(code, placed, i)) < code->count; i++) {
        const Instruction *branch = &code->instructions[i];
        uint32_t from = placed->offsets[i + 1], to = from + branch_distance(code, placed, i);
        if (to > from && branch->heat <= HEAT_ONCE && code->frequency <= 1)
            continue;
        // A branch back is nearly always taken.
        float weight = instruction_weight(code, branch) * (to < from ? 1 : 0.25F);
        wish_add_span(wish, to < from ? (HotSpan){to, from, weight} : (HotSpan){from, to, weight});
    }
}

static bool place_all(Linker *l, ObjectList rom, bool may_pad) {
    Space space = space_new(l->scratch, (Range){rom_start(l), VECTORS_START});
    FOR_EACH_OBJECT (id, rom) {
        const Object *object = &l->objects[id];
        Placed *placed = &l->placed[id];
        Wish wish = {
            .size = placed->size, .alignment = object->alignment, .within = {0, ADDRESS_END}};
        if (may_pad && object->kind == OBJECT_CODE)
            wish_near_branches(object->code, placed, &wish);
        else if (may_pad)
            wish_whole_columns(l, id, &wish);
        if (placed->size && !space_take(&space, &wish, &placed->address))
            return false;
    }
    return true;
}

bool rom_place(Linker *l) {
    if (l->rom_used > ADDRESS_END - rom_start(l))
        return false;
    // The aligned come first and then the largest, so that the small ones fill the padding.
    float *rank = ARENA_ARRAY(l->scratch, float, l->image->objects.count);
    ObjectList rom = {0};
    FOR_EACH_OBJECT (id, l->linked) {
        if (!object_in_rom(&l->objects[id]))
            continue;
        rank[id] =
            (float)l->placed[id].size + (l->objects[id].alignment > 1 ? (float)ADDRESS_END : 0);
        VECTOR_PUSH(l->scratch, rom, id);
    }
    objects_sort(l, &rom, rank);
    if (!place_all(l, rom, true) && !place_all(l, rom, false))
        return false;
    FOR_EACH_OBJECT (id, l->linked)
        rank[id] = -(float)l->placed[id].address;
    objects_sort(l, &l->linked, rank);
    return true;
}

// Bytes

static uint8_t *put_word(uint8_t *out, uint32_t value) {
    out[0] = (uint8_t)value;
    out[1] = (uint8_t)(value >> 8);
    return out + 2;
}

static void encode_routine(const Linker *l, ObjectId id, uint8_t *out) {
    const Code *code = l->objects[id].code;
    const Placed *placed = &l->placed[id];
    for (uint32_t i = 0; i < code->count; i++) {
        const Instruction *instruction = &code->instructions[i];
        Mnemonic mnemonic = instruction->mnemonic;
        Form form = placed->forms[i];
        if (mnemonic == M_LABEL || mnemonic == M_MARK)
            continue;
        if (form == FORM_ABSOLUTE && mnemonic_has(mnemonic, TRAIT_BRANCH)) {
            *out++ = opcode_of(mnemonic_opposite(mnemonic), FORM_RELATIVE).code;
            *out++ = form_sizes[FORM_ABSOLUTE];
            mnemonic = M_JMP;
        }
        if (mnemonic != M_BYTE) {
            assert(opcode_of(mnemonic, form).cycles);
            *out++ = opcode_of(mnemonic, form).code;
        }
        if (form == FORM_RELATIVE)
            *out++ = (uint8_t)branch_distance(code, placed, i);
        else if (form_sizes[form] == 3)
            out = put_word(out, operand_value(l, id, instruction));
        else if (form != FORM_IMPLIED)
            *out++ = (uint8_t)(operand_value(l, id, instruction) >>
                               (instruction->mode == MODE_HIGH ? 8 : 0));
    }
}

static void encode_data(const Linker *l, const Object *object, uint8_t *out) {
    if (object->size)
        memcpy(out, object->data, object->size);
    for (uint32_t i = 0; i < object->relocation_count; i++) {
        const Relocation *relocation = &object->relocations[i];
        uint32_t address = l->placed[relocation->target].address + relocation->addend;
        out[relocation->offset] = (uint8_t)(address >> (relocation->high ? 8 : 0));
    }
}

Bytes rom_encode(const Linker *l) {
    Bytes header = l->program->header, graphics = l->program->graphics;
    size_t code_size = ADDRESS_END - rom_start(l), size = header.size + code_size + graphics.size;
    uint8_t *file = arena_take(l->build->arena, size), *code = file + header.size;
    if (header.size)
        memcpy(file, header.data, header.size);
    memset(code, UNUSED_BYTE, code_size);
    if (graphics.size)
        memcpy(code + code_size, graphics.data, graphics.size);
    FOR_EACH_OBJECT (id, l->linked) {
        if (l->objects[id].kind == OBJECT_CODE)
            encode_routine(l, id, code + (l->placed[id].address - rom_start(l)));
        else if (l->objects[id].kind == OBJECT_DATA)
            encode_data(l, &l->objects[id], code + (l->placed[id].address - rom_start(l)));
    }
    // No IRQ is enabled, so only a stray `brk` takes the last vector, and it restarts the game.
    const ObjectId *roots = l->image->roots;
    uint32_t reset = l->placed[roots[THREAD_MAIN]].address;
    uint32_t interrupt =
        roots[THREAD_INTERRUPT] ? l->placed[roots[THREAD_INTERRUPT]].address : reset;
    put_word(put_word(put_word(code + code_size - VECTORS_SIZE, interrupt), reset), reset);
    return (Bytes){file, size};
}
