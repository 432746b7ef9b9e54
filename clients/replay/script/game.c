// game.c: the methods of a test's `game`: pads, time, and looks at the console.
#include "clients/replay/script/game.h"

#include <string.h>
#include <strings.h>

#define GAME_TYPE "game"

static const char *const button_names[] = {"a",  "b",    "select", "start",
                                           "up", "down", "left",   "right"};

Game *check_game(lua_State *lua) {
    if (!luaL_testudata(lua, 1, GAME_TYPE))
        luaL_error(lua, "call the game's methods with a colon, as in game:wait(1)");
    return game_of(lua);
}

static ConsoleState *check_console(lua_State *lua) {
    return &check_game(lua)->replay->emulator->console;
}

lua_Integer check_range(lua_State *lua, int index, const char *name, lua_Integer low,
                        lua_Integer high) {
    int is_integer = false;
    lua_Integer value =
        lua_type(lua, index) == LUA_TNUMBER ? lua_tointegerx(lua, index, &is_integer) : 0;
    if (!is_integer || value < low || value > high) {
        const char *format = lua_type(lua, index) == LUA_TSTRING
                                 ? "%s takes a whole number from %I to %I, not \"%s\""
                                 : "%s takes a whole number from %I to %I, not %s";
        luaL_error(lua, format, name, low, high,
                   lua_isnone(lua, index) ? "nil" : luaL_tolstring(lua, index, NULL));
    }
    return value;
}

void add_to_list(lua_State *lua, const char *name) {
    lua_pushfstring(lua, lua_rawlen(lua, -1) ? ", %s" : "%s", name);
    lua_concat(lua, 2);
}

static lua_Integer optional_range(lua_State *lua, int index, const char *name, lua_Integer low,
                                  lua_Integer high, lua_Integer otherwise) {
    return lua_isnoneornil(lua, index) ? otherwise : check_range(lua, index, name, low, high);
}

static void require_checks(lua_State *lua) {
    if (!replay_passed(game_of(lua)->replay))
        luaL_error(lua, "a check has failed"); // the result lists them
}

static void run_frame(lua_State *lua, const char *purpose) {
    Game *game = game_of(lua);
    if (game->replay->now.frame >= game->frame_limit)
        luaL_error(lua, "the test reached its limit of %d frames while waiting %s",
                   (int)game->frame_limit, purpose);
    game->is_emulating = true;
    replay_run_frame(game->replay);
    game->is_emulating = false;
    require_checks(lua);
}

static int wait(lua_State *lua) {
    check_game(lua);
    for (lua_Integer frames = optional_range(lua, 2, "game:wait", 0, MAX_FRAMES, 1); frames;
         frames--)
        run_frame(lua, "in game:wait");
    return 0;
}

static int wait_until(lua_State *lua) {
    check_game(lua);
    luaL_checktype(lua, 2, LUA_TFUNCTION);
    lua_Integer limit = optional_range(lua, 3, "the limit", 0, MAX_FRAMES, MAX_FRAMES);
    for (lua_Integer frames = 0;; frames++) {
        lua_settop(lua, 2);
        lua_pushvalue(lua, 2);
        lua_call(lua, 0, 1);
        if (lua_type(lua, -1) == LUA_TNUMBER) // 0 would count as true
            return luaL_error(lua, "the condition gives a number; compare it, as in `~= 0`");
        if (lua_toboolean(lua, -1)) {
            lua_pushinteger(lua, frames);
            return 1;
        }
        if (frames == limit)
            return luaL_error(lua, "the condition is still false after %I frames", limit);
        run_frame(lua, "for the condition");
    }
}

static uint8_t check_buttons(lua_State *lua, int index) {
    static const char separators[] = "+, ";
    uint8_t buttons = 0;
    for (const char *at = luaL_checkstring(lua, index); *(at += strspn(at, separators));) {
        size_t length = strcspn(at, separators), bit = 0;
        while (bit < COUNT_OF(button_names) && (strlen(button_names[bit]) != length ||
                                                strncasecmp(at, button_names[bit], length) != 0))
            bit++;
        if (bit == COUNT_OF(button_names))
            luaL_error(
                lua, "\"%s\" is no button; they are a, b, select, start, up, down, left and right",
                lua_pushlstring(lua, at, length));
        buttons |= 1 << bit;
        at += length;
    }
    return buttons;
}

static uint8_t *check_pad(lua_State *lua) {
    return &check_console(lua)->pads.held[optional_range(lua, 3, "the pad", 1, 2, 1) - 1];
}

static int hold(lua_State *lua) {
    uint8_t *pad = check_pad(lua);
    *pad |= check_buttons(lua, 2);
    return 0;
}

static int release(lua_State *lua) {
    uint8_t *pad = check_pad(lua);
    if (lua_gettop(lua) == 1)
        memset(check_console(lua)->pads.held, 0, 2);
    *pad &= lua_isnoneornil(lua, 2) ? 0 : ~check_buttons(lua, 2);
    return 0;
}

static void wait_for_reading(lua_State *lua) {
    const Pads *pads = &check_console(lua)->pads;
    for (uint32_t readings = pads->readings; pads->readings == readings;)
        run_frame(lua, "for the program to read the pads");
}

static int press(lua_State *lua) {
    uint8_t *pad = check_pad(lua), buttons = check_buttons(lua, 2);
    *pad |= buttons;
    wait_for_reading(lua);
    *pad &= ~buttons;
    wait_for_reading(lua);
    return 0;
}

static int reset(lua_State *lua) {
    Replay *replay = check_game(lua)->replay;
    replay_restart(replay, false);
    while (!(replay->emulator->console.ppu.control & CONTROL_NMI))
        run_frame(lua, "for the program to start again");
    return 0;
}

static int push_integer(lua_State *lua, uint64_t value) {
    lua_pushinteger(lua, (lua_Integer)value);
    return 1;
}

static void set_integer(lua_State *lua, const char *field, uint64_t value) {
    push_integer(lua, value);
    lua_setfield(lua, -2, field);
}

static void set_boolean(lua_State *lua, const char *field, bool value) {
    lua_pushboolean(lua, value);
    lua_setfield(lua, -2, field);
}

static void set_string(lua_State *lua, const char *field, const char *value) {
    lua_pushstring(lua, value);
    lua_setfield(lua, -2, field);
}

static uint8_t vram(lua_State *lua, lua_Integer address) {
    return emulator_peek_vram(check_game(lua)->replay->emulator, (uint16_t)address);
}

// The four nametables count as one grid, of cells that are `columns` by `rows` to a nametable.
static lua_Integer check_cell(lua_State *lua, lua_Integer columns, lua_Integer rows) {
    check_game(lua);
    lua_Integer x = check_range(lua, 2, "x", 0, 2 * columns - 1),
                y = check_range(lua, 3, "y", 0, 2 * rows - 1);
    return NAMETABLES + x / columns * 0x400 + y / rows * 0x800 + y % rows * columns + x % columns;
}

static int tile(lua_State *lua) {
    return push_integer(lua, vram(lua, check_cell(lua, 32, 30)));
}

static int attribute(lua_State *lua) {
    return push_integer(lua, vram(lua, check_cell(lua, 8, 8) + 960));
}

static int text(lua_State *lua) {
    lua_Integer address = check_cell(lua, 32, 30);
    lua_Integer length = check_range(lua, 4, "the length", 0, 32 - address % 32);
    char characters[32];
    for (lua_Integer i = 0; i < length; i++)
        characters[i] = (char)(vram(lua, address + i) ? vram(lua, address + i) : ' ');
    lua_pushlstring(lua, characters, (size_t)length);
    return 1;
}

static int push_palette(lua_State *lua, lua_Integer base) {
    check_game(lua);
    lua_Integer address = base + 4 * check_range(lua, 2, "the palette", 0, 3);
    lua_newtable(lua);
    for (int i = 0; i < 4; i++) {
        push_integer(lua, vram(lua, i ? address + i : PALETTES));
        lua_seti(lua, -2, i + 1);
    }
    return 1;
}

static int palette(lua_State *lua) {
    return push_palette(lua, PALETTES);
}

static int sprite_palette(lua_State *lua) {
    return push_palette(lua, PALETTES + 16);
}

static bool is_on_screen(const uint8_t *entry) {
    return entry[0] < SCREEN_HEIGHT - 1;
}

static void push_sprite(lua_State *lua, const Ppu *ppu, size_t index) {
    const uint8_t *entry = &ppu->oam[index * 4];
    lua_newtable(lua);
    set_integer(lua, "index", index);
    set_integer(lua, "y", entry[0]);
    set_integer(lua, "tile", entry[1]);
    set_integer(lua, "attributes", entry[2]);
    set_integer(lua, "x", entry[3]);
    set_integer(lua, "palette", entry[2] & 3);
    set_boolean(lua, "behind", entry[2] & 0x20);
    set_boolean(lua, "flip_horizontal", entry[2] & 0x40);
    set_boolean(lua, "flip_vertical", entry[2] & 0x80);
    set_boolean(lua, "visible", is_on_screen(entry));
}

static int sprite(lua_State *lua) {
    const Ppu *ppu = &check_console(lua)->ppu;
    push_sprite(lua, ppu, (size_t)check_range(lua, 2, "the sprite", 0, 63));
    return 1;
}

static void append(lua_State *lua) {
    lua_seti(lua, -2, (lua_Integer)lua_rawlen(lua, -2) + 1);
}

static int sprites(lua_State *lua) {
    const Ppu *ppu = &check_console(lua)->ppu;
    lua_newtable(lua);
    for (size_t index = 0; index < 64; index++) {
        if (is_on_screen(&ppu->oam[index * 4])) {
            push_sprite(lua, ppu, index);
            append(lua);
        }
    }
    return 1;
}

static int scroll(lua_State *lua) {
    Scroll position = emulator_scroll(check_game(lua)->replay->emulator);
    lua_newtable(lua);
    set_integer(lua, "x", position.x);
    set_integer(lua, "y", position.y);
    return 1;
}

static int screen_is_on(lua_State *lua) {
    lua_pushboolean(lua, check_console(lua)->ppu.mask & MASK_RENDERING);
    return 1;
}

static void append_events(lua_State *lua, const QueueEvent *events, size_t count, int kind) {
    for (size_t i = 0; i < count; i++) {
        const QueueEvent *event = &events[i];
        if (kind >= 0 && event->kind != kind)
            continue;
        const Origin *origin = debug_user_origin(game_of(lua)->replay->debug, event->site);
        lua_newtable(lua);
        set_integer(lua, "frame", event->frame);
        set_string(lua, "kind", queue_event_names[event->kind]);
        set_string(lua, "queue", event->is_transfer ? "transfer" : "tile");
        set_integer(lua, "address", event->address);
        set_integer(lua, "value", event->value);
        set_integer(lua, "count", event->count);
        if (origin) {
            set_string(lua, "routine", origin->routine);
            set_integer(lua, "line", origin->line);
        }
        append(lua);
    }
}

static int events(lua_State *lua) {
    const Replay *replay = check_game(lua)->replay;
    int kind = lua_isnoneornil(lua, 2) ? -1 : luaL_checkoption(lua, 2, NULL, queue_event_names);
    lua_newtable(lua);
    append_events(lua, replay->events.items, replay->events.count, kind);
    append_events(lua, replay->undecided[0].items, replay->undecided[0].count, kind);
    return 1;
}

static int apu_writes(lua_State *lua) {
    const Replay *replay = check_game(lua)->replay;
    lua_newtable(lua);
    for (uint32_t i = 0; i < replay->apu_writes.count; i++) {
        lua_newtable(lua);
        set_integer(lua, "frame", replay->apu_writes.items[i].frame);
        set_integer(lua, "address", replay->apu_writes.items[i].address);
        set_integer(lua, "value", replay->apu_writes.items[i].value);
        append(lua);
    }
    return 1;
}

static int cycles(lua_State *lua) {
    const Replay *replay = check_game(lua)->replay;
    lua_newtable(lua);
    set_integer(lua, "main", replay->last_frame.busy_cycles);
    set_integer(lua, "nmi", replay->last_frame.nmi_cycles);
    set_integer(lua, "vblank", replay->last_frame.vblank_cycles);
    set_integer(lua, "total", replay->emulator->console.cpu.cycle);
    return 1;
}

static int frame(lua_State *lua) {
    return push_integer(lua, check_game(lua)->replay->now.frame);
}

static int lag_frames(lua_State *lua) {
    return push_integer(lua, check_game(lua)->replay->totals.lag_frames);
}

static int peek(lua_State *lua) {
    const Emulator *emulator = check_game(lua)->replay->emulator;
    return push_integer(lua,
                        emulator_peek(emulator, check_range(lua, 2, "the address", 0, 0xFFFF)));
}

static int poke(lua_State *lua) {
    Emulator *emulator = check_game(lua)->replay->emulator;
    lua_Integer address = check_range(lua, 2, "the address", 0, 0xFFFF);
    if (!emulator_poke(emulator, address, check_range(lua, 3, "the value", 0, 0xFF)))
        return luaL_error(lua, "that address is not in RAM");
    return 0;
}

static const luaL_Reg methods[] = {{"apu_writes", apu_writes},
                                   {"attribute", attribute},
                                   {"cycles", cycles},
                                   {"events", events},
                                   {"frame", frame},
                                   {"hold", hold},
                                   {"lag_frames", lag_frames},
                                   {"palette", palette},
                                   {"peek", peek},
                                   {"pixel", pictures_pixel},
                                   {"poke", poke},
                                   {"press", press},
                                   {"release", release},
                                   {"reset", reset},
                                   {"screen_is_on", screen_is_on},
                                   {"screenshot", pictures_screenshot},
                                   {"scroll", scroll},
                                   {"sprite", sprite},
                                   {"sprite_palette", sprite_palette},
                                   {"sprites", sprites},
                                   {"text", text},
                                   {"tile", tile},
                                   {"wait", wait},
                                   {"wait_until", wait_until},
                                   {NULL, NULL}};

static int refuse_method(lua_State *lua) {
    const char *name = luaL_tolstring(lua, 2, NULL);
    lua_pushliteral(lua, "var");
    for (const luaL_Reg *method = methods; method->name; method++)
        add_to_list(lua, method->name);
    return luaL_error(lua, "the game has no `%s`; it has %s", name, lua_tostring(lua, -1));
}

void game_start(lua_State *lua, uint64_t seed) {
    Game *game = game_of(lua);
    Replay *booted = game->settings->booted;
    game->is_emulating = true;
    game->replay = seed == booted->options.seed ? booted : script_boot(game->settings, seed);
    game->is_emulating = false;
    require_checks(lua);

    lua_newuserdatauv(lua, 0, 0);
    luaL_newmetatable(lua, GAME_TYPE);
    luaL_newlib(lua, methods);
    variables_push(lua);
    lua_setfield(lua, -2, "var");
    lua_newtable(lua);
    lua_pushcfunction(lua, refuse_method);
    lua_setfield(lua, -2, "__index");
    lua_setmetatable(lua, -2);
    lua_setfield(lua, -2, "__index");
    lua_setmetatable(lua, -2);
}
