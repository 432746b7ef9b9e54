// script.c: loads a test file, and runs one of its tests.
#include "clients/replay/report.h"
#include "clients/replay/script/sandbox.h"
#include "compiler/compiler.h"

#include <time.h>

// The registry's key for the list that prelude.lua returns.
#define TESTS_KEY "tests"

// Where `run_test` keeps these on the stack.
enum { TESTS = 2, TEST };

extern const InputFile embedded_prelude[];

Replay *script_boot(const TestSettings *settings, uint64_t seed) {
    const Subject *subject = settings->subject;
    ReplayOptions options = subject->options;
    options.seed = seed;
    options.keeps_events = options.keeps_picture = true;
    Replay *replay = replay_start(command_arena(settings->invocation), subject->emulator,
                                  subject->debug, options);
    replay_boot(replay);
    return replay;
}

// Of the list on top of the stack.
static void note_test_names(lua_State *lua) {
    Game *game = game_of(lua);
    for (lua_Integer i = 1; lua_geti(lua, -1, i) == LUA_TTABLE; i++) {
        lua_getfield(lua, -1, "name");
        VECTOR_PUSH(game->arena, game->script->test_names,
                    sandbox_printable(game->arena, lua_tostring(lua, -1)));
        lua_pop(lua, 2);
    }
    lua_pop(lua, 1);
}

static int load_file(lua_State *lua) {
    Game *game = game_of(lua);
    sandbox_open_libraries(lua);
    sandbox_seed_random(lua, game->settings->subject->options.seed);
    sandbox_compile(lua, embedded_prelude[0].content, "=prelude");
    lua_pushcfunction(lua, sandbox_current_line);
    lua_call(lua, 1, 1);
    sandbox_compile(lua, game->script->text, "=" SCRIPT_CHUNK);
    lua_call(lua, 0, 0);
    lua_pushboolean(lua, true);
    lua_setfield(lua, -2, "closed");
    // Else a collection that is nearly due would go through the whole script in every test.
    lua_gc(lua, LUA_GCCOLLECT);
    note_test_names(lua);
    lua_setfield(lua, LUA_REGISTRYINDEX, TESTS_KEY);
    return 0;
}

static lua_Integer test_option(lua_State *lua, const char *name, lua_Integer otherwise) {
    lua_getfield(lua, TEST, name);
    lua_Integer value = luaL_optinteger(lua, -1, otherwise);
    lua_pop(lua, 1);
    return value;
}

static int run_test(lua_State *lua) {
    Game *game = game_of(lua);
    const TestSettings *settings = game->settings;
    lua_getfield(lua, LUA_REGISTRYINDEX, TESTS_KEY);
    lua_geti(lua, TESTS, lua_tointeger(lua, 1) + 1);
    uint64_t seed = test_option(lua, "seed", (lua_Integer)settings->booted->options.seed);
    lua_Integer frames = test_option(lua, "frames", settings->frame_limit);
    game->frame_limit = frames < MAX_FRAMES ? (uint32_t)frames : MAX_FRAMES;
    sandbox_seed_random(lua, seed);
    lua_getfield(lua, TEST, "body");
    game_start(lua, seed);
    lua_call(lua, 1, 0);

    lua_getfield(lua, TESTS, "unfinished");
    lua_pushnil(lua);
    if (lua_next(lua, -2))
        luaL_error(lua,
                   SCRIPT_CHUNK
                   ":%d: expect(...) checks nothing by itself; add :equals(...) or the like",
                   (int)lua_tointeger(lua, -1));
    return 0;
}

static void record_replay(Game *game) {
    Replay *replay = game->replay;
    replay_finish(replay);
    json_object_set_new(game->result, "frames", json_integer(replay->now.frame));
    if (replay_passed(replay))
        return;
    Text text = {.arena = game->arena};
    json_t *checks = json_array();
    for (uint32_t i = 0; i < replay->failures.count; i++) {
        const Failure *failure = &replay->failures.items[i];
        if (replay_enforces(replay, failure->check)) {
            text_printf(&text, "%s%s", text.size ? "\n" : "", replay_describe(replay, failure));
            json_array_append_new(checks, report_failure_json(replay, failure));
        }
    }
    json_object_set_new(game->result, "checks", checks);
    sandbox_record_error(game, text_string(&text));
}

static json_t *call(lua_State *lua, lua_CFunction function, lua_Integer argument) {
    Game *game = game_of(lua);
    clock_t start = clock();
    game->result = json_pack("{s[]}", "updated");
    sandbox_call(lua, function, argument);
    if (game->replay)
        record_replay(game);
    if (game->output.size)
        json_object_set_new(
            game->result, "output",
            json_string(sandbox_printable(game->arena, text_string(&game->output))));
    json_object_set_new(game->result, "seconds",
                        json_real((double)(clock() - start) / CLOCKS_PER_SEC));
    return game->result;
}

json_t *script_load(const TestSettings *settings, Script *script) {
    Arena *arena = command_arena(settings->invocation);
    Game *game = ARENA_NEW(arena, Game);
    *game =
        (Game){.settings = settings, .script = script, .arena = arena, .output = {.arena = arena}};
    script->lua = sandbox_create(game);
    return call(script->lua, load_file, 0);
}

size_t script_memory(const Script *script) {
    return script->lua ? game_of(script->lua)->memory : 0;
}

void script_close(Script *script) {
    if (script->lua)
        sandbox_close(script->lua);
    script->lua = NULL;
}

json_t *script_run(const TestSettings *settings, const TestJob *job) {
    if (job->index != TRIAL_LOAD)
        return call(job->script->lua, run_test, job->index);
    json_t *result = script_load(settings, job->script);
    if (!json_object_get(result, "error"))
        script_close(job->script);
    return result;
}
