// queries.c: the methods of a test's `game` that only look: at the screen, the logs and the counts.
#include "clients/replay/script/game.h"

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
    return push_integer(lua, vram(lua, check_cell(lua, TILE_COLUMNS, TILE_ROWS)));
}

static int attribute(lua_State *lua) {
    return push_integer(lua, vram(lua, check_cell(lua, 8, 8) + SCREEN_TILES));
}

static int text(lua_State *lua) {
    lua_Integer address = check_cell(lua, TILE_COLUMNS, TILE_ROWS);
    lua_Integer length =
        check_range(lua, 4, "the length", 0, TILE_COLUMNS - address % TILE_COLUMNS);
    char characters[TILE_COLUMNS];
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

const luaL_Reg game_queries[] = {{"apu_writes", apu_writes},
                                 {"attribute", attribute},
                                 {"cycles", cycles},
                                 {"events", events},
                                 {"frame", frame},
                                 {"lag_frames", lag_frames},
                                 {"palette", palette},
                                 {"peek", peek},
                                 {"pixel", pictures_pixel},
                                 {"screen_is_on", screen_is_on},
                                 {"screenshot", pictures_screenshot},
                                 {"scroll", scroll},
                                 {"sprite", sprite},
                                 {"sprite_palette", sprite_palette},
                                 {"sprites", sprites},
                                 {"text", text},
                                 {"tile", tile},
                                 {NULL, NULL}};
