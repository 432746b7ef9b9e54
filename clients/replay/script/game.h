// game.h: what a Lua test sees of the console. Only the files of this folder use it.
#pragma once
#include "clients/replay/script/script.h"

#include <lua5.4/lauxlib.h>
#include <signal.h>

typedef struct Pictures Pictures;

typedef struct {
    const TestSettings *settings;
    Script *script;
    Arena *arena;
    Replay *replay; // NULL until the test starts
    uint32_t frame_limit;
    Pictures *pictures; // NULL until one is asked for
    json_t *result;
    Text output;
    char *slab; // see sandbox.c
    size_t slab_used;
    size_t memory;                      // that Lua holds
    volatile sig_atomic_t is_emulating; // the script's clock stands still
} Game;

static inline Game *game_of(lua_State *lua) {
    return *(Game **)lua_getextraspace(lua);
}

// Takes a console at the end of frame 0, and pushes the `game` object.
void game_start(lua_State *lua, uint64_t seed);
extern const luaL_Reg game_queries[];
// Pushes `game.var`.
void variables_push(lua_State *lua);
// copy(value): a view of a record or array as plain tables; any other value as it is.
int variables_copy(lua_State *lua);
// game:screenshot(name) and game:pixel(x, y).
int pictures_screenshot(lua_State *lua);
int pictures_pixel(lua_State *lua);

// Raises an error that names the argument, unless it is an integer from `low` to `high`.
lua_Integer check_range(lua_State *lua, int index, const char *name, lua_Integer low,
                        lua_Integer high);
// Adds `name` to the list, with commas, that is the string on top of the stack.
void add_to_list(lua_State *lua, const char *name);
// Both raise an error if a method was called with a dot.
Game *check_game(lua_State *lua);
ConsoleState *check_console(lua_State *lua);
