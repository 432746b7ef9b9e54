// game.c: a test's `game` object, and its methods that act: pads, time and pokes.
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

ConsoleState *check_console(lua_State *lua) {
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

static int poke(lua_State *lua) {
    Emulator *emulator = check_game(lua)->replay->emulator;
    lua_Integer address = check_range(lua, 2, "the address", 0, 0xFFFF);
    if (!emulator_poke(emulator, address, check_range(lua, 3, "the value", 0, 0xFF)))
        return luaL_error(lua, "that address is not in RAM");
    return 0;
}

static const luaL_Reg actions[] = {
    {"hold", hold},   {"poke", poke}, {"press", press},           {"release", release},
    {"reset", reset}, {"wait", wait}, {"wait_until", wait_until}, {NULL, NULL}};

static void add_names(lua_State *lua, const luaL_Reg *methods) {
    for (; methods->name; methods++)
        add_to_list(lua, methods->name);
}

static int refuse_method(lua_State *lua) {
    const char *name = luaL_tolstring(lua, 2, NULL);
    lua_pushliteral(lua, "var");
    add_names(lua, actions);
    add_names(lua, game_queries);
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
    luaL_newlib(lua, actions);
    luaL_setfuncs(lua, game_queries, 0);
    variables_push(lua);
    lua_setfield(lua, -2, "var");
    lua_newtable(lua);
    lua_pushcfunction(lua, refuse_method);
    lua_setfield(lua, -2, "__index");
    lua_setmetatable(lua, -2);
    lua_setfield(lua, -2, "__index");
    lua_setmetatable(lua, -2);
}
