// listing.c: the program as ca65 source, with the lines that each part came from. The `asm` dump
// is its routines alone, with each instruction's heat.
#include "compiler/base/plaintext.h"
#include "compiler/base/source.h"
#include "compiler/link/cycles.h"
#include "compiler/link/labels.h"
#include "compiler/link/print.h"

#include <string.h>

enum { COMMENT_COLUMN = 44, BYTES_IN_ROW = 16, LONGEST_QUOTE = 160 };

typedef struct {
    const Linker *l;
    Text *text;
    const char *const *labels;
    bool is_dump;
    FileId file; // of the line quoted last
    uint32_t line;
} Lister;

static void quote_source(Lister *lister, Span span) {
    Build *build = lister->l->build;
    uint32_t line = span.file ? source_position(build, span.file, span.start).line : 0;
    if (!line || (span.file == lister->file && line == lister->line))
        return;
    lister->file = span.file;
    lister->line = line;
    Bytes quote = source_line(build, span.file, line);
    for (; quote.size && (*quote.data == ' ' || *quote.data == '\t'); quote.size--)
        quote.data++;
    quote.size = quote.size < LONGEST_QUOTE ? quote.size : LONGEST_QUOTE;
    const char *name = build->sources.items[span.file].name;
    text_add(lister->text, "    ; ");
    plaintext_show(lister->text, string_bytes(name));
    text_printf(lister->text, ":%u  ", line);
    plaintext_show(lister->text, quote);
    text_add(lister->text, "\n");
}

// Returns false, and adds nothing, if the operand is best given as a number.
static bool add_symbolic(const Lister *lister, ObjectId id, const Instruction *instruction,
                         const char *before, const char *after) {
    const Linker *l = lister->l;
    ObjectId target = operand_object(l->objects[id].code, instruction);
    int64_t address =
        (int64_t)instruction->offset + (target ? l->placed[target].address : l->placed[id].address);
    if ((!target && instruction->base != BASE_LABEL) || address < 0 || address >= ADDRESS_END)
        return false;
    text_add(lister->text, instruction->offset ? before : "");
    if (target)
        text_add(lister->text, lister->labels[target]);
    else
        text_printf(lister->text, "@L%u", instruction->target);
    if (instruction->offset)
        text_printf(lister->text, "%+d%s", instruction->offset, after);
    return true;
}

static void add_byte_operand(const Lister *lister, ObjectId id, const Instruction *instruction) {
    bool is_high = instruction->mode == MODE_HIGH;
    if (instruction->base == BASE_OBJECT || instruction->base == BASE_LABEL) {
        text_add(lister->text, is_high ? ">" : "<");
        if (!add_symbolic(lister, id, instruction, "(", ")"))
            text_printf(lister->text, "$%04X", operand_value(lister->l, id, instruction));
        return;
    }
    text_add(lister->text, "$");
    print_hex(lister->text,
              (uint32_t)operand_value(lister->l, id, instruction) >> (is_high ? 8 : 0), 2);
}

static void add_operand(const Lister *lister, ObjectId id, const Instruction *instruction,
                        Form form) {
    static const char *const endings[] = {
        [MODE_DIRECT] = "",    [MODE_X] = ",x",           [MODE_Y] = ",y",
        [MODE_INDIRECT] = ")", [MODE_INDIRECT_X] = ",x)", [MODE_INDIRECT_Y] = "),y"};
    Text *text = lister->text;
    if (form == FORM_IMPLIED) {
        text_add(text, mnemonic_has(instruction->mnemonic, TRAIT_STORES) ? " a" : "");
        return;
    }
    if (form == FORM_IMMEDIATE) {
        text_add(text, instruction->mnemonic == M_BYTE ? " " : " #");
        add_byte_operand(lister, id, instruction);
        return;
    }
    int32_t address = operand_value(lister->l, id, instruction);
    // ca65 sizes an operand by its symbol as well as by its value.
    ObjectId target = operand_object(lister->l->objects[id].code, instruction);
    bool looks_near =
        address < PAGE_SIZE || (target && lister->l->placed[target].address < PAGE_SIZE);
    bool has_near = form != opcode_form(instruction->mnemonic, instruction->mode, true);
    text_add(text, instruction->mode >= MODE_INDIRECT ? " ("
                   : looks_near && has_near && !mnemonic_has(instruction->mnemonic, TRAIT_BRANCH)
                       ? " a:"
                       : " ");
    if (!add_symbolic(lister, id, instruction, "", "")) {
        text_add(text, "$");
        print_hex(text, (uint32_t)address, form_sizes[form] == 3 ? 4 : 2);
    }
    text_add(text, endings[instruction->mode]);
}

static void add_instruction(const Lister *lister, ObjectId id, uint32_t position) {
    const Linker *l = lister->l;
    const Instruction *instruction = &l->objects[id].code->instructions[position];
    Mnemonic mnemonic = instruction->mnemonic;
    Form form = l->placed[id].forms[position];
    bool is_branch = mnemonic_has(mnemonic, TRAIT_BRANCH);
    Text *text = lister->text;
    if (is_branch && form != FORM_RELATIVE) {
        text_printf(text, "    %s *+5\n", mnemonic_name(mnemonic_opposite(mnemonic)));
        mnemonic = M_JMP;
    }
    size_t start = text->size;
    text_add(text, "    ");
    text_add(text, mnemonic_name(mnemonic));
    add_operand(lister, id, instruction, form);
    print_padding(text, start, COMMENT_COLUMN);
    text_add(text, "; ");
    uint32_t skipped = mnemonic == instruction->mnemonic ? 0 : form_sizes[FORM_RELATIVE];
    print_hex(text, l->placed[id].address + l->placed[id].offsets[position] + skipped, 4);
    if (mnemonic != M_BYTE)
        print_number(text, cycles_of(l, id, position, false), 4);
    if (is_branch)
        text_printf(text, "/%u", cycles_of(l, id, position, true));
    if (lister->is_dump && instruction->heat != HEAT_ONCE)
        text_printf(text, "  heat %+d", instruction->heat - HEAT_ONCE);
    text_add(text, "\n");
}

static void add_routine(Lister *lister, ObjectId id) {
    const Linker *l = lister->l;
    const Code *code = l->objects[id].code;
    text_printf(lister->text, "\n; %u bytes, %s\n%s:\n", l->placed[id].size,
                code->thread == THREAD_MAIN ? "main thread" : "in the NMI", lister->labels[id]);
    lister->file = 0;
    for (uint32_t i = 0; i < code->count; i++) {
        const Instruction *instruction = &code->instructions[i];
        if (instruction->mnemonic == M_LABEL) {
            text_printf(lister->text, "@L%u:", instruction->target);
            if (instruction->offset > 0)
                text_printf(lister->text, " ; passed at most %d times", instruction->offset);
            text_add(lister->text, "\n");
        } else if (instruction->mnemonic != M_MARK) {
            quote_source(lister, origin_span(l, code, instruction->origin));
            add_instruction(lister, id, i);
        }
    }
}

static void add_bytes(Text *text, const uint8_t *bytes, size_t size) {
    for (size_t at = 0, count; at < size; at += count) {
        for (count = 1; at + count < size && bytes[at + count] == bytes[at];)
            count++;
        if (count >= BYTES_IN_ROW) {
            text_printf(text, "    .res %zu, $%02X\n", count, bytes[at]);
            continue;
        }
        count = size - at < BYTES_IN_ROW ? size - at : BYTES_IN_ROW;
        for (size_t i = 0; i < count; i++) {
            text_add(text, i ? ",$" : "    .byte $");
            print_hex(text, bytes[at + i], 2);
        }
        text_add(text, "\n");
    }
}

static void add_equates(const Lister *lister) {
    const Linker *l = lister->l;
    FOR_EACH_OBJECT (id, l->linked) {
        if (object_in_rom(&l->objects[id]) && l->placed[id].size)
            continue;
        size_t start = lister->text->size;
        text_printf(lister->text, "%s = $%04X", lister->labels[id], l->placed[id].address);
        print_padding(lister->text, start, COMMENT_COLUMN);
        text_printf(lister->text, "; %u byte%s\n", l->placed[id].size,
                    l->placed[id].size == 1 ? "" : "s");
    }
}

const char *listing_write(const Linker *l, Bytes rom) {
    Text text = {.arena = l->build->arena};
    Lister lister = {.l = l, .text = &text, .labels = labels_make(l)};
    text_add(&text,
             "; To make the same ROM again: ca65 game.asm && ld65 -t none -o game.nes game.o\n"
             "; After each instruction stand its address and its cycles at worst.\n\n");
    add_equates(&lister);
    size_t header_size = l->program->header.size;
    text_add(&text, "\n; the file's header\n");
    add_bytes(&text, rom.data, header_size);
    text_printf(&text, "\n    .org $%04X\n", rom_start(l));
    const uint8_t *code = rom.data + header_size;
    uint32_t done = 0;
    FOR_EACH_OBJECT (id, l->linked) {
        if (!object_in_rom(&l->objects[id]) || !l->placed[id].size)
            continue;
        uint32_t start = l->placed[id].address - rom_start(l);
        add_bytes(&text, code + done, start - done);
        if (l->objects[id].kind == OBJECT_CODE) {
            add_routine(&lister, id);
        } else {
            text_printf(&text, "\n%s:\n", lister.labels[id]);
            add_bytes(&text, code + start, l->placed[id].size);
        }
        done = start + l->placed[id].size;
    }
    text_add(&text, "\n; unused\n");
    add_bytes(&text, code + done, VECTORS_START - rom_start(l) - done);
    text_add(&text, "\n; vectors: NMI, reset, IRQ\n");
    add_bytes(&text, code + (VECTORS_START - rom_start(l)), VECTORS_SIZE);
    text_add(&text, "\n; CHR\n    .reloc\n");
    add_bytes(&text, l->program->graphics.data, l->program->graphics.size);
    // As a plain number above $FFFF, it would draw a warning.
    text_add(&text, "\n; room for the whole file in ld65's target `none`\n"
                    "    .import __ZPSTART__\n"
                    "    .export __STACKSTART__: abs = __ZPSTART__ + $FFFF + $FFFF + $FFFF\n");
    return text.data;
}

void listing_dump(const Linker *l) {
    if (!build_dumps(l->build, "asm", NULL))
        return;
    Lister lister = {.l = l, .text = &l->build->dump, .labels = labels_make(l), .is_dump = true};
    FOR_EACH_OBJECT (id, l->linked)
        if (l->objects[id].kind == OBJECT_CODE && build_dumps(l->build, "asm", object_name(l, id)))
            add_routine(&lister, id);
}
