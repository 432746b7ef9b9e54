// labels.c: identifiers for objects, and the label files of Mesen (.mlb) and FCEUX (.nl).
#include "compiler/link/labels.h"

#include <string.h>

enum { FCEUX_BANK_SIZE = 0x4000 };

typedef struct {
    const char **slots;
    uint32_t count;
} NameSet;

static bool add_if_new(NameSet *set, const char *name) {
    uint32_t slot = 0;
    for (const char *c = name; *c; c++)
        slot = (slot ^ (uint8_t)*c) * 16777619;
    for (slot %= set->count; set->slots[slot]; slot = (slot + 1) % set->count)
        if (strcmp(set->slots[slot], name) == 0)
            return false;
    set->slots[slot] = name;
    return true;
}

static Text plain_label(const Linker *l, ObjectId id) {
    const Object *object = &l->objects[id];
    Text label = {.arena = l->scratch};
    if (object->kind == OBJECT_FRAME)
        text_printf(&label, "%s_%s", object_name(l, object->owner),
                    object->name ? object->name : "locals");
    else
        text_add(&label, object->name ? object->name : "constant");
    for (char *c = label.data; *c; c++)
        if ((uint8_t)((*c | 0x20) - 'a') >= 26 && (*c < '0' || *c > '9' || c == label.data))
            *c = '_';
    // ca65 keeps single letters for registers and address sizes.
    Mnemonic mnemonic;
    if (label.size <= 1 || mnemonic_find(label.data, label.size, &mnemonic))
        text_add(&label, "_");
    return label;
}

const char *const *labels_make(const Linker *l) {
    const char **labels = ARENA_ARRAY(l->scratch, const char *, l->image->objects.count);
    NameSet taken = {.count = 2 * l->linked.count + 1};
    taken.slots = ARENA_ARRAY(l->scratch, const char *, taken.count);
    // Variables and the main thread's routines come first, and so keep their names.
    for (int round = 0; round < 2; round++) {
        FOR_EACH_OBJECT (id, l->linked) {
            const Object *object = &l->objects[id];
            bool is_copy = object->kind == OBJECT_CODE && object->code->thread == THREAD_INTERRUPT;
            if (round != (is_copy || !object_symbol_kind(l, id)))
                continue;
            Text label = plain_label(l, id);
            while (!add_if_new(&taken, label.data))
                text_printf(&label, "_%04X", l->placed[id].address);
            labels[id] = label.data;
        }
    }
    return labels;
}

static void emit(const Linker *l, const char *suffix, const Text *text) {
    VECTOR_PUSH(l->build->arena, l->build->result->emitted,
                (EmittedFile){suffix, text_string(text)});
}

// Frames share addresses, and a debugger shows one name for each, so they get none.
static bool has_label(const Linker *l, ObjectId id) {
    return l->objects[id].kind != OBJECT_FRAME && l->placed[id].size;
}

static bool is_run(const Linker *l, ObjectId id) {
    return l->objects[id].kind != OBJECT_CODE && l->placed[id].size > 1;
}

// P is an offset in PRG ROM, R one in the console's RAM, and G any other address.
static void emit_mesen(const Linker *l, const char *const *labels) {
    Text text = {.arena = l->build->arena};
    FOR_EACH_OBJECT (id, l->linked) {
        uint32_t address = l->placed[id].address;
        if (!has_label(l, id))
            continue;
        bool in_rom = address >= rom_start(l);
        uint32_t offset = in_rom ? address - rom_start(l) : address;
        text_printf(&text, "%c:%04X", in_rom ? 'P' : address < ram_end(l) ? 'R' : 'G', offset);
        if (is_run(l, id))
            text_printf(&text, "-%04X", offset + l->placed[id].size - 1);
        text_printf(&text, ":%s\n", labels[id]);
    }
    emit(l, ".mlb", &text);
}

static void emit_fceux(const Linker *l, const char *const *labels) {
    static const char *const suffixes[] = {".nes.ram.nl", ".nes.0.nl", ".nes.1.nl"};
    Text texts[COUNT_OF(suffixes)];
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        texts[i] = (Text){.arena = l->build->arena};
    FOR_EACH_OBJECT (id, l->linked) {
        uint32_t address = l->placed[id].address;
        if (!has_label(l, id))
            continue;
        Text *text =
            &texts[address < rom_start(l) ? 0 : 1 + (address - rom_start(l)) / FCEUX_BANK_SIZE];
        text_printf(text, "$%04X", address);
        if (is_run(l, id))
            text_printf(text, "/%02X", l->placed[id].size);
        text_printf(text, "#%s#\n", labels[id]);
    }
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        emit(l, suffixes[i], &texts[i]);
}

void labels_emit(const Linker *l) {
    Names wanted = l->build->request->options.emit;
    if (names_contain(wanted, "mlb"))
        emit_mesen(l, labels_make(l));
    if (names_contain(wanted, "nl"))
        emit_fceux(l, labels_make(l));
}
