// ownership.c: shares out the OAM entries: first those that the source names, then one for each
// nes.sprite_create, then a frame's worth for each nes.metasprite_create.
#include "compiler/nes/rules.h"

typedef uint64_t Entries; // a bit for each

Creation ownership_begin(Checker *checker, CallSite *call) {
    NodeId handle = check_add_constant(checker, TYPE_BYTE, 0, call->span.start);
    // Behind a conversion, so that nothing is folded before the value is known.
    call->node = check_add_node(checker, (Node){.kind = NODE_CONVERT,
                                                .type = call->builtin->result,
                                                .a = handle,
                                                .at = call->span.start});
    return (Creation){.call = call, .handle = handle};
}

void ownership_create_sprite(Checker *checker, CallSite *call) {
    Creation creation = ownership_begin(checker, call);
    VECTOR_PUSH(checker->build->arena, nes_of(checker)->sprites, creation);
}

static Entries named_entries(const Nes *nes) {
    Entries named = nes->written & (ROLES(ROLE_SPRITE_ZERO) | ROLES(ROLE_STATUS_BAR)) ? 1 : 0;
    for (uint32_t i = 0; i < nes->checker->named_handles.count; i++) {
        NamedHandle handle = nes->checker->named_handles.items[i];
        if (handle.type == TYPE_SPRITE && handle.value >= 0 && handle.value < OAM_ENTRIES)
            named |= (Entries)1 << handle.value;
    }
    return named;
}

// Takes the lowest `count` of the `free` entries, and chains them.
static bool take_entries(Nes *nes, Entries *free, Creation *creation, uint32_t count) {
    uint32_t left = (uint32_t)__builtin_popcountll(*free);
    if (left < count) {
        Diag *d = diag_error(nes->build, E_OAM_FULL, creation->call->span,
                             "`nes.%s` needs %u of the %d OAM entries, but %u are left",
                             creation->call->builtin->name, count, OAM_ENTRIES, left);
        diag_hint(nes->build, d,
                  "each create call in the source owns its entries for good: reuse one");
        return false;
    }
    uint8_t *link = &creation->first_entry;
    for (uint32_t i = 0; i < count; i++) {
        *link = (uint8_t)__builtin_ctzll(*free);
        link = &nes->next_entry[*link];
        *free &= *free - 1;
    }
    return true;
}

void ownership_settle(Nes *nes) {
    Node *nodes = nes->checker->program->nodes.items;
    Entries free = nes->art.free_entries = ~named_entries(nes);
    for (uint32_t i = 0; i < nes->sprites.count; i++) {
        Creation *sprite = &nes->sprites.items[i];
        if (!take_entries(nes, &free, sprite, 1))
            return;
        nodes[sprite->handle].value = sprite->first_entry;
    }
    for (uint32_t i = 0; i < nes->instances.count; i++) {
        Creation *instance = &nes->instances.items[i];
        if (!take_entries(nes, &free, instance, nes->assets.items[instance->asset].most_parts))
            return;
        nodes[instance->handle].value = (int32_t)i;
    }
    nes->art.free_entries = free;
}
