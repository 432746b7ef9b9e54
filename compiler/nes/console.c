// console.c: the description of the NES: its types, constants and builtins, and the order of its
// rules. A new builtin is a row here and a routine in runtime/nes.
#include "compiler/m6502/assembler.h"
#include "compiler/m6502/cpu.h"
#include "compiler/nes/nes.h"
#include "compiler/nes/rules.h"

#include <strings.h>

static const char *const rect_fields[] = {"X", "Y", "Width", "Height", NULL};

#define TYPE_ROW(type) [(type)-TYPE_FIRST_OF_CONSOLE]
#define ASSET_TYPE(id, reader)                                                                     \
    { (id), .high = 0xFF, .bad_number = E_INCOMPATIBLE_TYPES, .read_asset = (reader) }
static const ConsoleType types[] = {
    TYPE_ROW(TYPE_COLOR) = {"nes_color", .is_reserved = true, .takes_numbers = true, .high = 0x3F,
                            .bad_number = E_COLOR_RANGE},
    TYPE_ROW(TYPE_SPRITE) = {"sprite", .is_reserved = true, .takes_numbers = true,
                             .high = OAM_ENTRIES - 1, .bad_number = E_SPRITE_RANGE},
    TYPE_ROW(TYPE_METASPRITE) = {"metasprite", .is_reserved = true, .high = 0xFF,
                                 .bad_number = E_METASPRITE_NUMBER},
    TYPE_ROW(TYPE_RECT) = {"nes_rect", .is_reserved = true, .fields = rect_fields},
    TYPE_ROW(TYPE_SCENE) = {"nes_scene", .high = 0xFF, .bad_number = E_INCOMPATIBLE_TYPES,
                            .read_constant = callbacks_read_scene},
    TYPE_ROW(TYPE_BACKGROUND) = ASSET_TYPE("nes_background", art_read_constant),
    TYPE_ROW(TYPE_TILESET) = ASSET_TYPE("nes_tileset", art_read_constant),
    TYPE_ROW(TYPE_SPRITES) = ASSET_TYPE("nes_sprites", art_read_constant),
    TYPE_ROW(TYPE_LEVEL) = ASSET_TYPE("nes_level", art_read_constant),
    TYPE_ROW(TYPE_MUSIC) = ASSET_TYPE("nes_music", art_read_constant),
    TYPE_ROW(TYPE_SOUND) = ASSET_TYPE("nes_sound", art_read_constant),
};

static const ConsoleConstant buttons[] = {
    {"button_a", TYPE_BYTE, 0x01},      {"button_b", TYPE_BYTE, 0x02},
    {"button_select", TYPE_BYTE, 0x04}, {"button_start", TYPE_BYTE, 0x08},
    {"button_up", TYPE_BYTE, 0x10},     {"button_down", TYPE_BYTE, 0x20},
    {"button_left", TYPE_BYTE, 0x40},   {"button_right", TYPE_BYTE, 0x80},
};

static bool is_button(const char *name) {
    for (size_t i = 0; i < COUNT_OF(buttons); i++)
        if (strcasecmp(name, buttons[i].name) == 0)
            return true;
    return false;
}

static void check_button(Checker *checker, CallSite *call) {
    Argument *button = &call->arguments[1];
    const char *qualifier, *name;
    bool is_ours = check_argument_name(checker, button->syntax, &qualifier, &name) && qualifier &&
                   strcasecmp(qualifier, nes_console.name) == 0;
    if (!is_ours || is_button(name)) {
        button->node = check_argument(checker, button->syntax, TYPE_BYTE, E_CONTROLLER_TYPE);
        if (is_ours || checker->program->nodes.items[button->node].type == TYPE_ERROR)
            return;
    }
    Diag *d = diag_error(checker->build, E_BUTTON_NAME, button->span,
                         "the button must be one of the eight `nes.button_` names");
    diag_hint(checker->build, d,
              "write `nes.button_` and a, b, select, start, up, down, left or right; or mask "
              "`nes.buttons(Pad)`");
}

// clang-format off
#define BYTE(id) {.name = (id), .type = TYPE_BYTE}
#define WORD(id) {.name = (id), .type = TYPE_WORD}
#define BOOLEAN(id) {.name = (id), .type = TYPE_BOOLEAN}
#define RAW(id) {.name = (id), .passing = PASS_RAW}
#define BYTES(id) {.name = (id), .type = TYPE_BYTE, .passing = PASS_OPEN_ARRAY}
#define RECT(id, how) {.name = (id), .type = TYPE_RECT, .passing = (how)}
#define UP_TO(id, most, code) {.name = (id), .type = TYPE_BYTE, .max = (most), .out_of_range = (code)}
#define COLOR(id) {.name = (id), .type = TYPE_COLOR, .wrong_type = E_PALETTE_TYPE}
#define COLORS COLOR("C0"), COLOR("C1"), COLOR("C2"), COLOR("C3")
#define INDEX(id, code) {.name = (id), .type = TYPE_BYTE, .max = 3, .out_of_range = (code), \
                         .not_constant = (code), .wrong_type = E_PALETTE_TYPE}
#define CELL UP_TO("X", SCREEN_COLUMNS - 1, E_TILE_COORDINATE), \
             UP_TO("Y", SCREEN_ROWS - 1, E_TILE_COORDINATE)
#define S {.name = "S", .type = TYPE_SPRITE}
#define M {.name = "M", .type = TYPE_METASPRITE}
#define POSITION(id) {.name = (id), .type = TYPE_INTEGER, .passing = PASS_CAST}
#define SCENE {.name = "Scene", .type = TYPE_SCENE}

// What the rows of one family share.
#define CONTROLLER_QUERY \
    .params = {{.name = "Pad", .type = TYPE_BYTE, .min = 1, .max = 2, .out_of_range = E_PAD_RANGE, \
                .not_constant = E_PAD_NOT_CONSTANT, .wrong_type = E_CONTROLLER_TYPE}, \
               {.name = "Button", .type = TYPE_BYTE, .passing = PASS_RAW}}, \
    .result = TYPE_BOOLEAN, .wrong_count = E_CONTROLLER_ARGUMENT_COUNT, .check = check_button, \
    .tag = ROLE_PAD
#define PALETTE_CALL(role) .wrong_count = E_PALETTE_ARGUMENT_COUNT, .flags = IN_VBLANK, .tag = (role)
#define SPRITE_CALL .wrong_count = E_SPRITE_ARGUMENT_COUNT, .tag = ROLE_SPRITE
#define METASPRITE_CALL(role) .wrong_count = E_METASPRITE_ARGUMENT_COUNT, .tag = (role)

static const Builtin builtins[] = {
    {"run", "Frames.Run", "turns on the screen and the NMI", .tag = ROLE_RUN},
    {"wait_frame", "Frames.WaitFrame", "waits for the next NMI, then reads the pads",
     .flags = NEEDS_NMI},
    {"on_update", NULL, "names the procedure that the frame loop calls", {RAW("P")},
     .check = callbacks_register, .tag = ROLE_ON_UPDATE},
    {"on_vblank", NULL, "names the procedure that every NMI calls", {RAW("P")},
     .check = callbacks_register, .tag = ROLE_ON_VBLANK},

    {"controller_down", "Pads.ControllerDown", "whether the button is held", CONTROLLER_QUERY},
    {"controller_pressed", "Pads.ControllerPressed", "whether it went down at the latest reading",
     CONTROLLER_QUERY},
    {"controller_released", "Pads.ControllerReleased", "whether it came up at the latest reading",
     CONTROLLER_QUERY},
    {"buttons", "Pads.Buttons", "the mask of the buttons that are held",
     {BYTE("Pad")}, .result = TYPE_BYTE, .tag = ROLE_PAD},
    {"buttons_pressed", "Pads.ButtonsPressed", "the mask of those that have just gone down",
     {BYTE("Pad")}, .result = TYPE_BYTE, .tag = ROLE_PAD},

    {"set_background_color", "Palettes.SetBackgroundColor", "sets the backdrop",
     {{.name = "C", .type = TYPE_COLOR}}, .flags = IN_VBLANK, .tag = ROLE_BACKDROP},
    {"set_background_palette", "Palettes.SetBackgroundPalette",
     "sets the backdrop and three background colours",
     {INDEX("P", E_BACKGROUND_PALETTE_INDEX), COLORS}, PALETTE_CALL(ROLE_WHOLE_PALETTE)},
    {"set_sprite_palette", "Palettes.SetSpritePalette", "sets the backdrop and three sprite colours",
     {INDEX("P", E_SPRITE_PALETTE_INDEX), COLORS}, PALETTE_CALL(ROLE_WHOLE_PALETTE)},
    {"set_background_palette_color", "Palettes.SetBackgroundPaletteColor",
     "sets one background colour",
     {INDEX("P", E_BACKGROUND_PALETTE_INDEX), INDEX("I", E_COLOR_INDEX), COLOR("C")},
     PALETTE_CALL(ROLE_COLOR)},
    {"set_sprite_palette_color", "Palettes.SetSpritePaletteColor", "sets one sprite colour",
     {INDEX("P", E_SPRITE_PALETTE_INDEX), INDEX("I", E_COLOR_INDEX), COLOR("C")},
     PALETTE_CALL(ROLE_COLOR)},

    {"set_scroll", "Scroll.SetScroll", "scrolls the background from the next NMI on",
     {BYTE("X"), BYTE("Y")},
     .wrong_count = E_SET_SCROLL_ARGUMENT_COUNT, .flags = IN_VBLANK, .tag = ROLE_SCROLL},
    {"load_background", "Background.LoadBackground", "copies the nametable file to the PPU at once",
     .wrong_count = E_LOAD_BACKGROUND_ARGUMENT_COUNT, .tag = ROLE_LOAD_BACKGROUND},

    {"set_tile", "TileQueue.SetTile", "queues a tile", {CELL, BYTE("Tile")},
     .wrong_count = E_SET_TILE_ARGUMENT_COUNT, .tag = ROLE_QUEUE_TILE},
    {"set_attribute", "TileQueue.SetAttribute", "queues the attribute byte of 4x4 tiles",
     {UP_TO("X", 7, E_ATTRIBUTE_COORDINATE), UP_TO("Y", 7, E_ATTRIBUTE_COORDINATE), BYTE("Value")},
     .wrong_count = E_SET_ATTRIBUTE_ARGUMENT_COUNT, .tag = ROLE_QUEUE_TILE},
    {"get_tile", "Background.GetTile", "the tile that the PPU holds", {CELL}, .result = TYPE_BYTE,
     .wrong_count = E_GET_TILE_ARGUMENT_COUNT, .tag = ROLE_GET_TILE},
    {"background_updates_overflowed", "TileQueue.BackgroundUpdatesOverflowed",
     "whether a write has been dropped", .result = TYPE_BOOLEAN,
     .wrong_count = E_OVERFLOWED_ARGUMENT_COUNT, .flags = IN_VBLANK, .tag = ROLE_READ_OVERFLOW},
    {"clear_background_update_overflow", "TileQueue.ClearBackgroundUpdateOverflow",
     "clears that flag", .wrong_count = E_CLEAR_OVERFLOW_ARGUMENT_COUNT},
    {"clear_background_updates", "TileQueue.ClearBackgroundUpdates", "cancels the waiting writes",
     .wrong_count = E_CLEAR_UPDATES_ARGUMENT_COUNT, .tag = ROLE_CANCEL_TILES},

    {"vram_copy", "TransferCopies.VramCopy", "copies bytes to consecutive addresses",
     {WORD("Address"), BYTES("Data"), BYTE("Count")}, .tag = ROLE_COPY},
    {"vram_copy_column", "TransferCopies.VramCopyColumn", "copies bytes to addresses 32 apart",
     {WORD("Address"), BYTES("Data"), BYTE("Count")}, .tag = ROLE_COPY_COLUMN},
    {"vram_fill", "Transfers.VramFill", "repeats one byte",
     {WORD("Address"), BYTE("Value"), BYTE("Count")}, .tag = ROLE_FILL},
    {"print", "Printing.Print", "writes each character's code as a tile", {CELL, BYTES("Text")},
     .tag = ROLE_PRINT},
    {"print_number", "Printing.PrintNumber", "writes a decimal number, padded with zeros",
     {CELL, WORD("Value"), BYTE("Digits")}, .tag = ROLE_PRINT_NUMBER},
    {"vram_fits", "Transfers.VramFits", "whether a command of that many bytes would be accepted",
     {BYTE("Count")}, .result = TYPE_BOOLEAN, .tag = ROLE_TRANSFER_STATE},
    {"vram_pending", "Transfers.VramPending", "the bytes of the buffer that are in use",
     .result = TYPE_BYTE, .tag = ROLE_TRANSFER_STATE},
    {"vram_dropped", "Transfers.DroppedCount", "the number of dropped commands, up to 255",
     .result = TYPE_BYTE},
    {"clear_vram_dropped", "Transfers.ClearVramDropped", .summary = "sets that number to 0"},
    {"vram_clear", "Transfers.VramClear", "cancels the waiting commands",
     .tag = ROLE_TRANSFER_STATE},
    {"vram_flush", "Transfers.VramFlush", "waits until no command is left",
     .tag = ROLE_TRANSFER_STATE},

    {"sprite_create", NULL, "a sprite that nothing else owns", .result = TYPE_SPRITE,
     .wrong_count = E_SPRITE_CREATE_ARGUMENT_COUNT, .check = ownership_create_sprite,
     .flags = IN_VBLANK, .tag = ROLE_CREATE_SPRITE},
    {"sprite_set_position", "Sprites.SpriteSetPosition", "moves the sprite",
     {S, BYTE("X"), BYTE("Y")}, SPRITE_CALL},
    {"sprite_set_x", "Sprites.SpriteSetX", "moves it across", {S, BYTE("X")}, SPRITE_CALL},
    {"sprite_set_y", "Sprites.SpriteSetY", "moves it up or down", {S, BYTE("Y")}, SPRITE_CALL},
    {"sprite_show", "Sprites.SpriteShow", "shows it at its kept Y", {S}, SPRITE_CALL},
    {"sprite_hide", "Sprites.SpriteHide", "hides it, and keeps its Y", {S}, SPRITE_CALL},
    {"sprite_set_tile", "Sprites.SpriteSetTile", "sets its tile", {S, BYTE("Tile")}, SPRITE_CALL},
    {"sprite_set_attributes", "Sprites.SpriteSetAttributes", "sets its whole attribute byte",
     {S, BYTE("Value")}, SPRITE_CALL},
    {"sprite_set_palette", "Sprites.SpriteSetPalette", "chooses its palette, 0..3",
     {S, UP_TO("P", 3, E_SPRITE_PALETTE_VALUE)}, SPRITE_CALL},
    {"sprite_set_behind_background", "Sprites.SpriteSetBehindBackground",
     "puts it behind or before the background", {S, BOOLEAN("B")}, SPRITE_CALL},
    {"sprite_set_flip_horizontal", "Sprites.SpriteSetFlipHorizontal", "mirrors it left to right",
     {S, BOOLEAN("B")}, SPRITE_CALL},
    {"sprite_set_flip_vertical", "Sprites.SpriteSetFlipVertical", "turns it upside down",
     {S, BOOLEAN("B")}, SPRITE_CALL},
    {"set_sprite_zero", "Oam.SetSpriteZero", "has the next NMI replace entry 0",
     {BYTE("X"), BYTE("Y"), BYTE("Tile"), BYTE("Attributes")},
     .wrong_count = E_SPRITE_ZERO_ARGUMENT_COUNT, .tag = ROLE_SPRITE_ZERO},

    {"import_metasprite", NULL, "makes an asset's frames and animations known", {RAW("Name")},
     .check = metasprites_import, .tag = ROLE_IMPORT},
    {"metasprite_create", NULL, "names an instance, which starts hidden on that frame",
     {RAW("Frame")}, .result = TYPE_METASPRITE, .wrong_count = E_METASPRITE_FRAME,
     .check = metasprites_create, .flags = IN_VBLANK, .tag = ROLE_CREATE_METASPRITE},
    {"metasprite_set_position", "Metasprites.MetaspriteSetPosition", "moves the instance",
     {M, BYTE("X"), BYTE("Y")}, METASPRITE_CALL(ROLE_METASPRITE)},
    {"metasprite_show", "Metasprites.MetaspriteShow", "shows it", {M},
     METASPRITE_CALL(ROLE_METASPRITE)},
    {"metasprite_hide", "Metasprites.MetaspriteHide", "hides it", {M},
     METASPRITE_CALL(ROLE_METASPRITE)},
    {"metasprite_set_flip_horizontal", "Metasprites.MetaspriteSetFlipHorizontal",
     "mirrors it around its X", {M, BOOLEAN("B")}, METASPRITE_CALL(ROLE_FLIP_HORIZONTAL)},
    {"metasprite_set_flip_vertical", "Metasprites.MetaspriteSetFlipVertical",
     "mirrors it around its Y", {M, BOOLEAN("B")}, METASPRITE_CALL(ROLE_FLIP_VERTICAL)},
    {"metasprite_set_frame", "Metasprites.MetaspriteSetFrame",
     "selects a frame, and ends any animation", {M, RAW("Frame")},
     .check = metasprites_set_frame, METASPRITE_CALL(ROLE_METASPRITE)},
    {"metasprite_set_animation", "Animations.MetaspriteSetAnimation",
     "starts an animation, unless the instance has it already", {M, RAW("Animation")},
     .check = metasprites_set_animation, METASPRITE_CALL(ROLE_ANIMATE)},
    {"metasprite_restart_animation", "Animations.MetaspriteRestartAnimation",
     "starts its animation again", {M}, METASPRITE_CALL(ROLE_METASPRITE)},
    {"metasprite_animation_finished", "Animations.MetaspriteAnimationFinished",
     "whether an animation that does not loop has ended", {M}, .result = TYPE_BOOLEAN,
     .flags = IN_VBLANK, METASPRITE_CALL(ROLE_METASPRITE)},

    {"point_in_rect", "Collision.PointInRect", "whether the rectangle covers the point",
     {BYTE("X"), BYTE("Y"), RECT("R", PASS_CONST)}, .result = TYPE_BOOLEAN},
    {"collides", "Collision.Collides", "whether two rectangles share a point",
     {RECT("A", PASS_CONST), RECT("B", PASS_CONST)}, .result = TYPE_BOOLEAN},
    {"sprite_bounds", "Collision.SpriteBounds", "assigns a rectangle that follows the sprite",
     {S, BYTE("OffsetX"), BYTE("OffsetY"), BYTE("Width"), BYTE("Height"), RECT("R", PASS_VAR)},
     .tag = ROLE_SPRITE},
    {"metasprite_bounds", "Collision.MetaspriteBounds", "assigns the box of the current frame",
     {M, RECT("R", PASS_VAR)}, .tag = ROLE_METASPRITE},
    {"background_collision", "Collision.BackgroundCollision",
     "whether the collision map is solid at that pixel", {BYTE("X"), BYTE("Y")},
     .result = TYPE_BOOLEAN, .tag = ROLE_COLLISION_MAP},

    {"run_scene", "Scenes.RunScene", "stands in place of nes.run, and runs scenes for ever",
     {SCENE}, .tag = ROLE_RUN_SCENE},
    {"switch_scene", "Scenes.SwitchScene", "replaces the current scene", {SCENE},
     .tag = ROLE_CHANGE_SCENE},
    {"push_scene", "Scenes.PushScene", "pauses the current scene, and starts another", {SCENE},
     .tag = ROLE_CHANGE_SCENE},
    {"pop_scene", "Scenes.PopScene", "ends the current scene, and resumes the one below",
     .tag = ROLE_CHANGE_SCENE},
    {"frame_count", "Counters.FrameCount", "the number of NMIs so far", .result = TYPE_WORD,
     .flags = IN_VBLANK, .tag = ROLE_FRAME_COUNT},
    {"lag_frames", "Counters.LagCount", "how many frames have lagged", .result = TYPE_WORD,
     .flags = IN_VBLANK},

    {"screen_off", "Screen.ScreenOff", "turns the screen off, in VBlank",
     .tag = ROLE_SWITCH_SCREEN},
    {"screen_on", "Screen.ScreenOn", "turns it on again, in VBlank", .flags = NEEDS_NMI,
     .tag = ROLE_SWITCH_SCREEN},
    {"fade_out", "Fades.FadeOut", "darkens all colours to black", {BYTE("Frames")},
     .flags = NEEDS_NMI, .tag = ROLE_FADE},
    {"fade_in", "Fades.FadeIn", "brightens them from black", {BYTE("Frames")}, .flags = NEEDS_NMI,
     .tag = ROLE_FADE},

    {"show", "Pictures.Show", "replaces the tiles, the palette and both nametables with a picture's",
     {{.name = "Background", .type = TYPE_BACKGROUND}}, .tag = ROLE_SHOW},
    {"load_tileset", "Pictures.LoadTileset", "selects a tileset's tiles, and sets its palette",
     {{.name = "Tileset", .type = TYPE_TILESET}}, .tag = ROLE_LOAD_TILESET},
    {"use_tileset", NULL, "keeps a tileset's tiles at their numbers beside all other art",
     {{.name = "Tileset", .type = TYPE_TILESET}}, .check = art_keep_tileset},
    {"draw", "Drawing.Draw", "shows a frame of a sheet from the next wait to the one after it",
     {{.name = "Sheet", .type = TYPE_SPRITES}, BYTE("Frame"), {.name = "X", .type = TYPE_INTEGER},
      {.name = "Y", .type = TYPE_INTEGER}, BOOLEAN("Flip"), BYTE("Attributes")},
     .optional_count = 1, .check = sheets_complete_draw, .tag = ROLE_DRAW},
    {"keep_sprites", "Drawing.KeepSprites", "keeps what is drawn for one more frame",
     .tag = ROLE_DRAW},

    {"load_level", "LevelView.LoadLevel", "loads a level's tiles and palette, and draws its start",
     {{.name = "Level", .type = TYPE_LEVEL}}, .tag = ROLE_LOAD_LEVEL},
    {"set_camera", "LevelView.SetCamera", "moves the view's left edge to that pixel",
     {POSITION("X")}, .tag = ROLE_CAMERA},
    {"camera_x", "LevelView.GetCameraX", "where in the level that edge is", .result = TYPE_INTEGER,
     .tag = ROLE_LEVEL},
    {"loop_level", "Level.LoopLevel", "whether the level repeats without end", {BOOLEAN("B")},
     .tag = ROLE_LOOP_LEVEL},
    {"level_width", "Level.GetLevelWidth", "in pixels", .result = TYPE_INTEGER, .tag = ROLE_LEVEL},
    {"level_metatile", "Level.LevelMetatile", "the metatile at that pixel, or 0 outside the level",
     {POSITION("X"), POSITION("Y")}, .result = TYPE_BYTE, .tag = ROLE_LEVEL},
    {"level_collision", "Level.LevelCollision", "its collision value, or 0 outside the level",
     {POSITION("X"), POSITION("Y")}, .result = TYPE_BYTE, .tag = ROLE_LEVEL},
    {"set_metatile", "LevelView.SetMetatile", "changes the cell at that pixel",
     {POSITION("X"), POSITION("Y"), BYTE("Metatile")}, .tag = ROLE_SET_METATILE},
    {"level_full", "Level.LevelFull", "whether no further cell can differ from the ROM",
     .result = TYPE_BOOLEAN, .tag = ROLE_LEVEL},
    {"empty_metatile", "Level.EmptyMetatile", "the number of the level's padding",
     .result = TYPE_BYTE, .tag = ROLE_LEVEL},
    {"redraw_level", "LevelView.RedrawLevel", "restores the view, a column each frame",
     .tag = ROLE_REDRAW_LEVEL},
    {"status_bar", "LevelBar.StatusBar", "whether the top four rows of tiles hold still",
     {BOOLEAN("B")}, .tag = ROLE_STATUS_BAR},

    {"random_byte", "Random.RandomByte", "a random byte", .result = TYPE_BYTE, .tag = ROLE_RANDOM},
    {"random_range", "Random.RandomRange", "one from Low to High, each as likely",
     {BYTE("Low"), BYTE("High")}, .result = TYPE_BYTE, .tag = ROLE_RANDOM},
    {"seed_random", "Random.SeedRandom", "chooses the sequence", .params = {WORD("Seed")}},

    {"play_music", "Audio.PlayMusic", "plays a song from its start, in place of any other",
     {{.name = "Song", .type = TYPE_MUSIC}}, .tag = ROLE_PLAY_MUSIC},
    {"stop_music", "Audio.StopMusic", .summary = "ends it"},
    {"pause_music", "Audio.PauseMusic", .summary = "silences it, and keeps its place"},
    {"resume_music", "Audio.ResumeMusic", .summary = "goes on from there"},
    {"play_sound", "Audio.PlaySound", "plays a sound once, on the channels where it has notes",
     {{.name = "Effect", .type = TYPE_SOUND}}, .tag = ROLE_PLAY_SOUND},
    {"tone", "Audio.PlayTone", "plays a note, 0..95, on a pulse (0 or 1) or the triangle (2)",
     {UP_TO("Channel", 2, E_TONE_RANGE), UP_TO("Note", 95, E_TONE_RANGE), BYTE("Frames")},
     .tag = ROLE_TONE},
    {"noise", "Audio.PlayNoise", "plays noise, from 0, the lowest, to 15",
     {UP_TO("Pitch", 15, E_TONE_RANGE), BYTE("Frames")}, .tag = ROLE_TONE},
};
// clang-format on

static void *start(Checker *checker) {
    Nes *nes = ARENA_NEW(checker->build->arena, Nes);
    nes->checker = checker;
    nes->build = checker->build;
    nes->art.converter.build = checker->build;
    metasprites_load(nes);
    return nes;
}

static void check_whole(Checker *checker) {
    Nes *nes = nes_of(checker);
    placement_check(nes);
    callbacks_check(nes);
    features_gather(nes);
    bounds_check(nes);
    metasprites_check(nes);
    ownership_settle(nes);
    levels_check(nes);
    sound_settle(nes);
    art_settle(nes);
    sheets_check(nes);

    cartridge_define(nes);
    if (checker->build->error_count)
        return;
    features_define(nes);
    callbacks_define(nes);
    metasprites_define(nes);
    sound_tables_define(nes);
    screen_tables_define(nes);
    levels_define(nes);
    sheet_tables_define(nes);
    transfers_define(nes);
}

const Console nes_console = {
    .name = "nes",
    .runtime_folder = "runtime/nes/",
    .types = types,
    .type_count = COUNT_OF(types),
    .constants = buttons,
    .constant_count = COUNT_OF(buttons),
    .builtins = builtins,
    .builtin_count = COUNT_OF(builtins),
    .roots = {[THREAD_MAIN] = "Startup.Reset", [THREAD_INTERRUPT] = "Vblank.Nmi"},
    .start = start,
    .check_whole = check_whole,
    .read_records = objects_read,
    .assemble = assembler_read,
    .assembly_size = assembler_size,
    .cpu = &m6502_cpu,
    .memory = {.zero_page = {0x0000, 0x100},
               .stack = {0x0100, 0x100},
               .ram = {0x0000, 0x800},
               .rom = {0x8000, 0x8000}},
};
