// rules.h: what the files of the NES description share while a program is checked.
#pragma once
#include "compiler/assets/metasprite.h"
#include "compiler/check/hooks.h"
#include "compiler/nes/art.h"

enum {
    TYPE_COLOR = TYPE_FIRST_OF_CONSOLE,
    TYPE_SPRITE,
    TYPE_METASPRITE,
    TYPE_RECT,
    TYPE_SCENE,
    TYPE_BACKGROUND, // these six are in the order of ArtKind
    TYPE_TILESET,
    TYPE_SPRITES,
    TYPE_LEVEL,
    TYPE_MUSIC,
    TYPE_SOUND,
};

enum { OAM_ENTRIES = 64, OAM_ENTRY_BYTES = 4 };

// A builtin's `tag`. Calls that the rules and the runtime need not tell apart share one.
typedef enum {
    ROLE_NONE,
    ROLE_RUN,
    ROLE_RUN_SCENE,
    ROLE_ON_UPDATE,
    ROLE_ON_VBLANK,
    ROLE_PAD,
    ROLE_BACKDROP,
    ROLE_COLOR,
    ROLE_WHOLE_PALETTE,
    ROLE_SCROLL,
    ROLE_LOAD_BACKGROUND,
    ROLE_QUEUE_TILE,
    ROLE_GET_TILE,
    ROLE_CANCEL_TILES,
    ROLE_READ_OVERFLOW,
    ROLE_SPRITE,
    ROLE_SPRITE_ZERO,
    ROLE_CREATE_SPRITE,
    ROLE_IMPORT,
    ROLE_CREATE_METASPRITE,
    ROLE_METASPRITE,
    ROLE_FLIP_HORIZONTAL,
    ROLE_FLIP_VERTICAL,
    ROLE_ANIMATE,
    ROLE_COLLISION_MAP,
    ROLE_COPY,
    ROLE_COPY_COLUMN,
    ROLE_FILL,
    ROLE_PRINT,
    ROLE_PRINT_NUMBER,
    ROLE_TRANSFER_STATE,
    ROLE_CHANGE_SCENE,
    ROLE_FRAME_COUNT,
    ROLE_SWITCH_SCREEN,
    ROLE_FADE,
    ROLE_RANDOM,
    ROLE_PLAY_MUSIC,
    ROLE_PLAY_SOUND,
    ROLE_TONE,
    ROLE_SHOW,
    ROLE_LOAD_TILESET,
    ROLE_LOAD_LEVEL,
    ROLE_LEVEL,
    ROLE_CAMERA,
    ROLE_LOOP_LEVEL,
    ROLE_SET_METATILE,
    ROLE_REDRAW_LEVEL,
    ROLE_STATUS_BAR,
    ROLE_DRAW,
    ROLE_COUNT
} Role;

// A builtin's `flags`.
enum {
    IN_VBLANK = 1 << 0, // the VBlank callback may call it
    NEEDS_NMI = 1 << 1, // it waits for an NMI, so none may come before nes.run
};

// A set of roles.
typedef uint64_t Roles;
#define ROLES(role) ((Roles)1 << (role))
_Static_assert(ROLE_COUNT <= 64, "Roles has a bit for each role");

#define METASPRITE_ROLES                                                                           \
    (ROLES(ROLE_METASPRITE) | ROLES(ROLE_FLIP_HORIZONTAL) | ROLES(ROLE_FLIP_VERTICAL) |            \
     ROLES(ROLE_ANIMATE))
#define AUDIO_ROLES (ROLES(ROLE_PLAY_MUSIC) | ROLES(ROLE_PLAY_SOUND) | ROLES(ROLE_TONE))
#define OAM_ROLES                                                                                  \
    (METASPRITE_ROLES | ROLES(ROLE_SPRITE) | ROLES(ROLE_SPRITE_ZERO) | ROLES(ROLE_DRAW) |          \
     ROLES(ROLE_STATUS_BAR))
#define LOAD_ROLES (ROLES(ROLE_SHOW) | ROLES(ROLE_LOAD_TILESET) | ROLES(ROLE_LOAD_LEVEL))
#define LEVEL_ROLES                                                                                \
    (ROLES(ROLE_LOAD_LEVEL) | ROLES(ROLE_LEVEL) | ROLES(ROLE_CAMERA) | ROLES(ROLE_LOOP_LEVEL) |    \
     ROLES(ROLE_SET_METATILE) | ROLES(ROLE_REDRAW_LEVEL) | ROLES(ROLE_STATUS_BAR))
#define PRINT_ROLES (ROLES(ROLE_PRINT) | ROLES(ROLE_PRINT_NUMBER))

typedef struct {
    RoutineId routine;
    Span span; // of its name, where it is registered
} Callback;

typedef struct {
    Callback init, update;
} Scene;

typedef struct {
    const MetaspriteAsset *data;
    uint32_t first_frame; // among those of all assets
    uint32_t most_parts;
    bool is_imported;
} SpriteAsset;

// A call of nes.sprite_create or nes.metasprite_create.
typedef struct {
    const CallSite *call;
    NodeId handle; // the constant that the call stands for
    uint32_t asset, frame;
    uint8_t first_entry;
} Creation;

typedef struct {
    Checker *checker;
    Build *build;

    // Gathered while the user's routines are checked.
    VECTOR(SpriteAsset) assets;
    bool lacks_assets; // some could not be read, so names that seem unknown may be theirs
    VECTOR(Creation) sprites, instances;
    VECTOR(Scene) scenes;
    Callback update, vblank;
    Art art;

    // Settled for the whole program.
    const CallSite *run; // the well-placed nes.run or nes.run_scene, if there is one
    uint32_t run_index;  // in `checker->calls`; their count if there is none
    bool *reached[THREAD_COUNT];
    Roles written;                   // anywhere in the source
    Roles called[THREAD_COUNT];      // where that thread reaches
    Roles called_running;            // reached, but not in the main block before nes.run
    uint8_t next_entry[OAM_ENTRIES]; // a metasprite's entry after this one
} Nes;

static inline Nes *nes_of(const Checker *checker) {
    return checker->console_state;
}

static inline Role role_of(const CallSite *call) {
    return call->builtin ? (Role)call->builtin->tag : ROLE_NONE;
}

// Whether either thread reaches a call in one of `roles`.
static inline bool nes_calls(const Nes *nes, Roles roles) {
    return (nes->called[THREAD_MAIN] | nes->called[THREAD_INTERRUPT]) & roles;
}

static inline bool nes_reaches(const Nes *nes, RoutineId routine) {
    return nes->reached[THREAD_MAIN][routine] || nes->reached[THREAD_INTERRUPT][routine];
}

// The constant array or text that is the whole of `argument`; NULL if there is none.
static inline const Symbol *constant_of(const Nes *nes, const Argument *argument) {
    const Program *program = nes->checker->program;
    const Node *node = &program->nodes.items[argument->node];
    if (node->kind != NODE_VARIABLE)
        return NULL;
    const Symbol *symbol = &program->symbols.items[node->value];
    return symbol->storage == STORAGE_ROM && !symbol->links.count ? symbol : NULL;
}

static inline void define_flag(const Nes *nes, const char *name, bool value) {
    check_define_constant(nes->checker, name, TYPE_BOOLEAN, value);
}

static inline void define_number(const Nes *nes, const char *name, uint32_t value) {
    check_define_constant(nes->checker, name, TYPE_NONE, (int32_t)value);
}

static inline SymbolId define_bytes(const Nes *nes, const char *name, const uint8_t *data,
                                    uint32_t count) {
    return check_define_table(nes->checker, name, TYPE_BYTE, data, count);
}

#define FOR_EACH_CALL(call, nes)                                                                   \
    for (uint32_t call##_index = 0; call##_index < (nes)->checker->calls.count; call##_index++)    \
        for (const CallSite *(call) = (nes)->checker->calls.items[call##_index]; (call);           \
             (call) = NULL)

// placement.c: where the calls that set a program up may stand.
bool placement_is_top_level(const Nes *nes, const CallSite *call);
// Reports a call that is not.
bool placement_require_top_level(const Nes *nes, const CallSite *call);
void placement_check(Nes *nes);

// callbacks.c: the update and VBlank callbacks, and scenes.
void callbacks_register(Checker *checker, CallSite *call);
int32_t callbacks_read_scene(Checker *checker, SyntaxId value);
// Also finds what each thread reaches.
void callbacks_check(Nes *nes);
void callbacks_define(const Nes *nes);

// bounds.c: every loop that the VBlank callback reaches must have a constant bound.
void bounds_check(const Nes *nes);

// ownership.c: which OAM entries belong to whom.
void ownership_create_sprite(Checker *checker, CallSite *call);
// Makes a `create` call stand for a constant that is filled in later.
Creation ownership_begin(Checker *checker, CallSite *call);
void ownership_settle(Nes *nes);

// metasprites.c: the assets, the names of their frames, and their tables.
void metasprites_load(Nes *nes);
void metasprites_import(Checker *checker, CallSite *call);
void metasprites_create(Checker *checker, CallSite *call);
void metasprites_set_frame(Checker *checker, CallSite *call);
void metasprites_set_animation(Checker *checker, CallSite *call);
void metasprites_check(const Nes *nes);
// metasprite_tables.c
void metasprites_define(const Nes *nes);

// stamps.c: copies of constants, as code. Start it zeroed.
typedef struct {
    VECTOR(uint8_t) code;
    VECTOR(uint8_t) starts_low, starts_high, costs;
} Stamps;
// Whether this nes.vram_copy, of `count` bytes each time, has now become a stamp.
bool stamps_try(const Nes *nes, Stamps *stamps, const CallSite *call, uint32_t count);
void stamps_define(const Nes *nes, const Stamps *stamps);

// transfers.c: how long the program's transfers can be.
void transfers_define(const Nes *nes);
NodeId transfers_constant(const Nes *nes, const CallSite *call, TypeId type, uint32_t value);
// Replaces `call` with one of a `routine` that counts as nes.vram_copy.
void transfers_redirect(const Nes *nes, const CallSite *call, const char *routine,
                        const NodeId *arguments, uint32_t count);

// art.c: asset constants.
int32_t art_read_constant(Checker *checker, TypeId type, const AssetName *name);
void art_keep_tileset(Checker *checker, CallSite *call);
void art_settle(Nes *nes);
void art_note_uses(Nes *nes);
// sound_tables.c
void sound_settle(Nes *nes);
void sound_tables_define(const Nes *nes);
// objects.c
bool objects_read(Checker *checker, TypeId record, const AssetName *name, Bytes *elements);
// pattern_tables.c: the banks, given the CHR_BYTES that the program has without its assets.
Bytes pattern_tables_pack(Nes *nes, const uint8_t *given);
// screen_tables.c
void screen_tables_define(const Nes *nes);
// The palettes and banks of one kind of asset.
void screen_tables_define_looks(const Nes *nes, ArtKind kind, const char *palettes_name,
                                const char *places_name, const char *banks_name);
// level_tables.c
void levels_check(Nes *nes);
void levels_define(const Nes *nes);
// sheet_tables.c
void sheets_complete_draw(Checker *checker, CallSite *call);
void sheets_check(const Nes *nes);
void sheet_tables_define(const Nes *nes);

// cartridge.c: the header, the tiles and the other assets of the command line.
bool cartridge_has_font(const Nes *nes);
void cartridge_define(Nes *nes);

// features.c: which parts of the runtime the program needs.
void features_gather(Nes *nes);
void features_define(const Nes *nes);
