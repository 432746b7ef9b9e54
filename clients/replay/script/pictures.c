// pictures.c: a test's screenshots, and the reference pictures in `screenshots/` beside its file.
#include "clients/replay/picture.h"
#include "clients/replay/report.h"
#include "clients/replay/script/game.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum { MAX_PNG_SIZE = 16 << 20, MAX_NAME = 100 };

struct Pictures {
    Picture picture;
    uint64_t cycle; // at which `picture` was drawn
    Image actual, expected, marked;
};

static Pictures *draw(Game *game) {
    if (!game->pictures)
        game->pictures = ARENA_NEW(game->arena, Pictures);
    uint64_t cycle = game->replay->emulator->console.cpu.cycle;
    if (game->pictures->cycle != cycle)
        replay_picture(game->replay, &game->pictures->picture);
    game->pictures->cycle = cycle;
    return game->pictures;
}

int pictures_pixel(lua_State *lua) {
    Game *game = check_game(lua);
    lua_Integer x = check_range(lua, 2, "x", 0, SCREEN_WIDTH - 1);
    lua_Integer y = check_range(lua, 3, "y", 0, SCREEN_HEIGHT - 1);
    lua_pushinteger(lua, draw(game)->picture.colors[y][x]);
    return 1;
}

// The picture's path without ".png".
static const char *check_stem(lua_State *lua) {
    size_t length;
    const char *name = luaL_checklstring(lua, 2, &length), *script = game_of(lua)->script->path;
    bool is_plain = length && length <= MAX_NAME && name[0] != '.';
    for (size_t i = 0; i < length; i++)
        is_plain &= (uint8_t)name[i] >= ' ' && name[i] != '/' && name[i] != '\\';
    if (!is_plain)
        luaL_error(lua, "a screenshot takes a plain name, such as \"title\", not a path");
    if (text_ends_with(name, ".png"))
        length -= strlen(".png");
    const char *slash = strrchr(script, '/');
    return text_format(game_of(lua)->arena, "%.*sscreenshots/%.*s",
                       slash ? (int)(slash + 1 - script) : 0, script, (int)length, name);
}

static void save(lua_State *lua, const char *path, const Image *image) {
    Game *game = game_of(lua);
    ArenaMark mark = arena_mark(game->arena);
    Status status = command_write(game->settings->invocation, path, game->script->origin,
                                  image_to_png(game->arena, image));
    arena_release(game->arena, mark);
    if (status)
        luaL_error(lua, "%s could not be written", path);
}

// Says why there is no usable reference, or gives NULL.
static const char *read_reference(Game *game, const char *path) {
    Bytes file;
    bool may_look =
        game->script->origin == NAMED_BY_USER || command_allows(game->settings->invocation, path);
    if (may_look && access(path, F_OK) != 0 && errno == ENOENT)
        return "it does not exist";
    if (command_read(game->settings->invocation, path, game->script->origin, MAX_PNG_SIZE, &file))
        return "it cannot be read";
    return image_from_png(game->arena, file, &game->pictures->expected);
}

int pictures_screenshot(lua_State *lua) {
    Game *game = check_game(lua);
    const char *stem = check_stem(lua), *path = text_format(game->arena, "%s.png", stem);
    const char *actual_path = text_format(game->arena, "%s.actual.png", stem);
    const char *marked_path = text_format(game->arena, "%s.diff.png", stem);
    Pictures *pictures = draw(game);
    picture_to_image(&pictures->picture, &pictures->actual);
    const char *problem = read_reference(game, path);
    Difference difference = {0};
    if (!problem)
        difference = image_compare(&pictures->expected, &pictures->actual, &pictures->marked);

    if (game->settings->update && (problem || difference.count)) {
        save(lua, path, &pictures->actual);
        json_array_append_new(json_object_get(game->result, "updated"),
                              json_string(command_printable(game->arena, path)));
    } else if (problem) {
        return luaL_error(lua, "no reference picture %s: %s\nrun with --update to make it", path,
                          problem);
    } else if (difference.count) {
        save(lua, actual_path, &pictures->actual);
        save(lua, marked_path, &pictures->marked);
        return luaL_error(lua,
                          "the screen differs from %s in %s, from (%d, %d) to (%d, %d)\n"
                          "see %s and %s; --update accepts the new picture",
                          path, report_count(game->arena, difference.count, "pixel"),
                          difference.left, difference.top, difference.right, difference.bottom,
                          actual_path, marked_path);
    }
    unlink(actual_path); // left by an earlier failure
    unlink(marked_path);
    return 0;
}
