// sandbox.h: the confined Lua state of one script. Only the files of this folder use it.
#pragma once
#include "clients/replay/script/game.h"

// What Lua's messages call the user's file.
#define SCRIPT_CHUNK "script"

lua_State *sandbox_create(Game *game);
// It runs the script's finalizers, and ends the process if they take too long.
void sandbox_close(lua_State *lua);
// Calls `function` under the limits, and records in the game's result why it failed, if it did.
void sandbox_call(lua_State *lua, lua_CFunction function, lua_Integer argument);
void sandbox_record_error(Game *game, const char *message);
// A script's text, cut to a sane length and safe to print.
const char *sandbox_printable(Arena *arena, const char *text);

// These may raise errors, and so belong inside `sandbox_call`.
void sandbox_open_libraries(lua_State *lua);
void sandbox_seed_random(lua_State *lua, uint64_t seed);
// Pushes `text` as a function.
void sandbox_compile(lua_State *lua, Bytes text, const char *name);
// A Lua function that gives the line of the script that is running.
int sandbox_current_line(lua_State *lua);
