// sandbox.c: a Lua state that cannot reach files, processes or the network, and whose time and
// memory are limited.
#include "clients/replay/script/sandbox.h"

#include "clients/replay/report.h"

#include <lua5.4/lualib.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

enum { MAX_MEMORY = 256 << 20, MAX_TEXT = 1 << 16, MAX_LINES = 8, TICKS_PER_SECOND = 20 };
enum { SLAB_SIZE = 128 << 10 };

// A signal handler has no other way to them.
static lua_State *volatile timed_state; // NULL while it is being closed
static const Game *timed_game;
static volatile sig_atomic_t ticks_left;

const char *script_timeout_message(Arena *arena, uint32_t seconds) {
    return text_format(
        arena,
        "the script was stopped after computing for %s: it may be in an "
        "endless loop. Frames pass only in game:wait, game:wait_until and game:press",
        report_count(arena, seconds, "second"));
}

// It fires again at each instruction, so pcall cannot hold it off for long.
static void stop_script(lua_State *lua, lua_Debug *activation) {
    (void)activation;
    luaL_error(lua, "out of time");
}

static void tick(int signal_number) {
    (void)signal_number;
    if (timed_game->is_emulating)
        return;
    ticks_left--;
    if (ticks_left == 0 && timed_state)
        // NOLINTNEXTLINE(bugprone-signal-handler): Lua allows this one call
        lua_sethook(timed_state, stop_script, LUA_MASKCOUNT, 1);
    if (ticks_left < -TICKS_PER_SECOND / 4)
        _exit(EXIT_OUT_OF_TIME); // in a coroutine, a finalizer or a long match
}

static void set_timer(const Game *game, lua_State *lua, bool on) {
    timed_game = game;
    timed_state = lua;
    ticks_left = (sig_atomic_t)game->settings->seconds * TICKS_PER_SECOND;
    sigaction(SIGPROF, &(struct sigaction){.sa_handler = tick, .sa_flags = SA_RESTART}, NULL);
    struct timeval period = {.tv_usec = on ? 1000000 / TICKS_PER_SECOND : 0};
    setitimer(ITIMER_PROF, &(struct itimerval){period, period}, NULL);
}

// The first blocks lie side by side in a slab, and are freed with it. Scattered over the holes of
// the heap, they would have each test's process copy a page for nearly every one that it changes.
static void *take(Game *game, size_t size) {
    if (size > SLAB_SIZE - game->slab_used)
        return malloc(size);
    void *block = game->slab + game->slab_used;
    game->slab_used += (size + alignof(max_align_t) - 1) & -alignof(max_align_t);
    return block;
}

static void *resize(Game *game, void *block, size_t old_size, size_t size) {
    bool is_on_heap = block && (uintptr_t)block - (uintptr_t)game->slab >= SLAB_SIZE;
    if (is_on_heap && size)
        return realloc(block, size);
    if (is_on_heap)
        free(block);
    void *moved = size ? take(game, size) : NULL;
    return moved && block ? memcpy(moved, block, old_size < size ? old_size : size) : moved;
}

static void *allocate(void *context, void *block, size_t old_size, size_t size) {
    Game *game = context;
    size_t others = game->memory - (block ? old_size : 0);
    if (size > MAX_MEMORY - others)
        return NULL;
    void *moved = resize(game, block, old_size, size);
    if (moved || !size)
        game->memory = others + size;
    return moved;
}

const char *sandbox_printable(Arena *arena, const char *text) {
    return command_printable(arena, arena_string(arena, text, strnlen(text, MAX_TEXT)));
}

static int print(lua_State *lua) {
    Text *output = &game_of(lua)->output;
    int count = lua_gettop(lua);
    for (int i = 1; i <= count && output->size < MAX_TEXT; i++) {
        text_printf(output, "%s%.*s", i > 1 ? "\t" : "", MAX_TEXT, luaL_tolstring(lua, i, NULL));
        lua_pop(lua, 1);
    }
    if (output->size < MAX_TEXT)
        text_add(output, "\n");
    return 0;
}

// The script's line at the first level from `*level` on that has one, or 0.
static int script_line(lua_State *lua, int *level) {
    lua_Debug frame;
    while (*level < 100 && lua_getstack(lua, (*level)++, &frame))
        if (lua_getinfo(lua, "Sl", &frame) && strcmp(frame.short_src, SCRIPT_CHUNK) == 0)
            return frame.currentline;
    return 0;
}

int sandbox_current_line(lua_State *lua) {
    lua_pushinteger(lua, script_line(lua, &(int){0}));
    return 1;
}

static int note_lines(lua_State *lua) {
    json_t *lines = json_array();
    for (int level = 0, line;
         json_array_size(lines) < MAX_LINES && (line = script_line(lua, &level));)
        if (line != json_integer_value(json_array_get(lines, json_array_size(lines) - 1)))
            json_array_append_new(lines, json_integer(line));
    json_object_set_new(game_of(lua)->result, "lines", lines);
    luaL_tolstring(lua, 1, NULL);
    return 1;
}

static int refuse_name(lua_State *lua) {
    static const char *const withheld[] = {"io",     "os",       "require", "package",
                                           "dofile", "loadfile", "load",    "debug"};
    const char *name = lua_type(lua, 2) == LUA_TSTRING ? lua_tostring(lua, 2) : "";
    for (size_t i = 0; i < COUNT_OF(withheld); i++)
        if (strcmp(name, withheld[i]) == 0)
            return luaL_error(
                lua, "`%s` is not available: a test cannot use files, processes or other code",
                name);
    return 0;
}

void sandbox_open_libraries(lua_State *lua) {
    static const luaL_Reg libraries[] = {
        {LUA_GNAME, luaopen_base},       {LUA_STRLIBNAME, luaopen_string},
        {LUA_TABLIBNAME, luaopen_table}, {LUA_MATHLIBNAME, luaopen_math},
        {LUA_UTF8LIBNAME, luaopen_utf8}, {LUA_COLIBNAME, luaopen_coroutine}};
    static const char *const removed[] = {"dofile", "loadfile", "load"};
    for (size_t i = 0; i < COUNT_OF(libraries); i++)
        luaL_requiref(lua, libraries[i].name, libraries[i].func, true);
    for (size_t i = 0; i < COUNT_OF(removed); i++) {
        lua_pushnil(lua);
        lua_setglobal(lua, removed[i]);
    }
    lua_register(lua, "print", print);
    lua_register(lua, "copy", variables_copy);
    lua_pushglobaltable(lua);
    lua_newtable(lua);
    lua_pushcfunction(lua, refuse_name);
    lua_setfield(lua, -2, "__index");
    lua_setmetatable(lua, -2);
    lua_settop(lua, 0);
}

void sandbox_seed_random(lua_State *lua, uint64_t seed) {
    luaL_getsubtable(lua, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
    lua_getfield(lua, -1, LUA_MATHLIBNAME);
    lua_getfield(lua, -1, "randomseed");
    lua_pushinteger(lua, (lua_Integer)seed);
    lua_call(lua, 1, 0);
    lua_pop(lua, 2);
}

void sandbox_compile(lua_State *lua, Bytes text, const char *name) {
    if (luaL_loadbufferx(lua, (const char *)text.data, text.size, name, "t") == LUA_OK)
        return;
    // Lua gives a byte that it cannot print by its number.
    if (strstr(lua_tostring(lua, -1), "near '<\\"))
        lua_pushfstring(lua,
                        "%s: outside strings and comments Lua takes only plain ASCII, and no curly "
                        "quote or no-break space",
                        lua_tostring(lua, -1));
    lua_error(lua);
}

// Lua starts a message with the chunk's name and a line.
void sandbox_record_error(Game *game, const char *message) {
    if (strncmp(message, SCRIPT_CHUNK ":", sizeof SCRIPT_CHUNK) == 0) {
        char *end;
        long line = strtol(message + sizeof SCRIPT_CHUNK, &end, 10);
        if (end[0] == ':' && end[1] == ' ')
            message = end + 2;
        if (json_array_size(json_object_get(game->result, "lines")) == 0)
            json_object_set_new(game->result, "lines", json_pack("[I]", (json_int_t)line));
    }
    json_object_set_new(game->result, "error",
                        json_string(sandbox_printable(game->arena, message)));
}

lua_State *sandbox_create(Game *game) {
    game->slab = malloc(SLAB_SIZE);
    lua_State *lua = game->slab ? lua_newstate(allocate, game) : NULL;
    if (!lua)
        abort();
    *(Game **)lua_getextraspace(lua) = game;
    return lua;
}

void sandbox_close(lua_State *lua) {
    const Game *game = game_of(lua);
    set_timer(game, NULL, true);
    lua_close(lua);
    set_timer(game, NULL, false);
    free(game->slab);
}

void sandbox_call(lua_State *lua, lua_CFunction function, lua_Integer argument) {
    Game *game = game_of(lua);
    lua_pushcfunction(lua, note_lines);
    lua_pushcfunction(lua, function);
    lua_pushinteger(lua, argument);
    set_timer(game, lua, true);
    int status = lua_pcall(lua, 1, 0, 1);
    bool timed_out = ticks_left <= 0;
    set_timer(game, lua, false);

    if (timed_out)
        sandbox_record_error(game, script_timeout_message(game->arena, game->settings->seconds));
    else if (status == LUA_ERRMEM)
        sandbox_record_error(game,
                             text_format(game->arena, "the script needs more than %d MiB of memory",
                                         MAX_MEMORY >> 20));
    else if (status)
        sandbox_record_error(game, lua_isstring(lua, -1) ? lua_tostring(lua, -1)
                                                         : "an error without a message");
    lua_settop(lua, 0);
}
