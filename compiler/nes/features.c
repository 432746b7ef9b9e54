// features.c: the flags of the unit `Build` by which the runtime leaves out what no call needs.
#include "compiler/nes/rules.h"

#include <string.h>

enum { PAGE_BYTES = 256, HIDDEN_SPRITE = 0xFF };

#define PALETTE_ROLES (ROLES(ROLE_BACKDROP) | ROLES(ROLE_COLOR) | ROLES(ROLE_WHOLE_PALETTE))
#define TRANSFER_ROLES                                                                             \
    (PRINT_ROLES | ROLES(ROLE_COPY) | ROLES(ROLE_COPY_COLUMN) | ROLES(ROLE_FILL) |                 \
     ROLES(ROLE_TRANSFER_STATE))

// Each holds if the program reaches a call in one of its roles.
static const struct {
    const char *name;
    Roles roles;
    bool in_callback; // only the VBlank callback's calls count
} flags[] = {
    {"HasPads", .roles = ROLES(ROLE_PAD)},
    {"HasScroll", .roles = ROLES(ROLE_SCROLL)},
    {"HasTileQueue", .roles = ROLES(ROLE_QUEUE_TILE) | ROLES(ROLE_CANCEL_TILES)},
    {"CancelsTiles", .roles = ROLES(ROLE_CANCEL_TILES) | LOAD_ROLES},
    {"HasTileShadow", .roles = ROLES(ROLE_GET_TILE)},
    {"HasOam", .roles = OAM_ROLES},
    {"HasSpriteZero", .roles = ROLES(ROLE_SPRITE_ZERO)},
    {"HasMetasprites", .roles = METASPRITE_ROLES},
    {"FlipsHorizontally", .roles = ROLES(ROLE_FLIP_HORIZONTAL)},
    {"FlipsVertically", .roles = ROLES(ROLE_FLIP_VERTICAL)},
    {"HasAnimations", .roles = ROLES(ROLE_ANIMATE)},
    {"HasTransfers", .roles = TRANSFER_ROLES},
    {"HasScenes", .roles = ROLES(ROLE_RUN_SCENE)},
    {"ChangesScenes", .roles = ROLES(ROLE_CHANGE_SCENE)},
    {"CountsFrames", .roles = ROLES(ROLE_FRAME_COUNT)},
    {"Draws", .roles = ROLES(ROLE_DRAW)},
    {"HasLevels", .roles = LEVEL_ROLES},
    {"LoopsLevels", .roles = ROLES(ROLE_LOOP_LEVEL)},
    {"ChangesMetatiles", .roles = ROLES(ROLE_SET_METATILE)},
    {"HasStatusBar", .roles = ROLES(ROLE_STATUS_BAR)},
    {"TendsLevel",
     .roles = ROLES(ROLE_SET_METATILE) | ROLES(ROLE_REDRAW_LEVEL) | ROLES(ROLE_STATUS_BAR)},
    {"HasFades", .roles = ROLES(ROLE_FADE)},
    {"HasRandom", .roles = ROLES(ROLE_RANDOM)},
    {"CallbackSetsColors", PALETTE_ROLES, true},
    {"CallbackScrolls", ROLES(ROLE_SCROLL), true},
    {"CallbackCountsFrames", ROLES(ROLE_FRAME_COUNT), true},
};

void features_gather(Nes *nes) {
    RoutineId main = nes->checker->program->main;
    FOR_EACH_CALL (call, nes) {
        Roles role = ROLES(role_of(call));
        nes->written |= role;
        for (Thread thread = 0; thread < THREAD_COUNT; thread++)
            if (nes->reached[thread][call->caller])
                nes->called[thread] |= role;
        if (call->caller == main ? call_index > nes->run_index : nes_reaches(nes, call->caller))
            nes->called_running |= role;
    }
}

// A page for OAM DMA that hides every sprite.
static void define_hidden_sprites(const Nes *nes) {
    uint8_t *page = arena_take(nes->build->arena, PAGE_BYTES);
    memset(page, HIDDEN_SPRITE, PAGE_BYTES);
    SymbolId table = define_bytes(nes, "HiddenSprites", page, PAGE_BYTES);
    nes->checker->program->symbols.items[table].alignment = PAGE_BYTES;
}

// Calls that only the NMI reaches need no guard against it, which would cost VBlank cycles.
static const struct {
    const char *guarded, *plain;
} unguarded[] = {
    {"Palettes.SetBackgroundPalette", "Palettes.StoreBackgroundPalette"},
    {"Palettes.SetSpritePalette", "Palettes.StoreSpritePalette"},
    {"Scroll.SetScroll", "Scroll.StoreScroll"},
};

static void drop_guards(const Nes *nes) {
    FOR_EACH_CALL (call, nes) {
        if (!call->builtin || !call->builtin->routine || nes->reached[THREAD_MAIN][call->caller])
            continue;
        for (size_t i = 0; i < COUNT_OF(unguarded); i++) {
            if (strcmp(call->builtin->routine, unguarded[i].guarded) != 0)
                continue;
            RoutineId plain = check_runtime_routine(nes->checker, unguarded[i].plain);
            nes->checker->program->nodes.items[call->node].value = (int32_t)plain;
        }
    }
}

void features_define(const Nes *nes) {
    Roles in_callback = nes->called[THREAD_INTERRUPT];
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        define_flag(nes, flags[i].name,
                    flags[i].in_callback ? (in_callback & flags[i].roles) != 0
                                         : nes_calls(nes, flags[i].roles));
    define_flag(nes, "HasPaletteShadow",
                nes->called_running & (PALETTE_ROLES | ROLES(ROLE_FADE) | LOAD_ROLES));
    bool switches = nes_calls(nes, ROLES(ROLE_SWITCH_SCREEN)) ||
                    nes->called_running & (LOAD_ROLES | ROLES(ROLE_CAMERA));
    define_flag(nes, "SwitchesScreen", switches);
    define_flag(nes, "TracksScreen", switches || nes_calls(nes, TRANSFER_ROLES | LEVEL_ROLES));
    // Under nes.run_scene, an NMI that lands inside a call is a lag frame, and touches nothing.
    bool has_scenes = nes_calls(nes, ROLES(ROLE_RUN_SCENE));
    Roles interrupted = has_scenes ? 0 : nes->called[THREAD_MAIN] & nes->called_running;
    // Without that, how much an NMI uploads would depend on where in a call it lands.
    define_flag(nes, "GrantsSpareTime", has_scenes && nes_calls(nes, TRANSFER_ROLES));
    define_flag(nes, "GuardsPalette", interrupted & ROLES(ROLE_WHOLE_PALETTE));
    define_flag(nes, "CallbackSeesOverflow",
                interrupted & ROLES(ROLE_QUEUE_TILE) && in_callback & ROLES(ROLE_READ_OVERFLOW));
    if (switches && !nes_calls(nes, OAM_ROLES))
        define_hidden_sprites(nes);
    drop_guards(nes);
}
