// variables.c: the program's variables as Lua values. A scalar is read at once; a record or array
// is a view, whose parts are read and written when the script names them.
#include "clients/replay/script/game.h"

#include <string.h>
#include <strings.h>

#define VIEW_TYPE "view"

// Byte j of the value is at `address` + j * `stride`. docs/debug-info.md explains columns.
typedef struct {
    const DebugType *type;
    const DebugVariable *variable;
    uint32_t address, stride;
    uint32_t column_height; // in a row of nested arrays, the elements of the whole; else 0
    bool in_columns;
} View;

static Emulator *emulator_of(lua_State *lua) {
    return game_of(lua)->replay->emulator;
}

static uint32_t element_count(const DebugType *array) {
    return (uint32_t)((int64_t)array->high - array->low + 1);
}

static uint32_t innermost_elements(const DebugType *type) {
    return type->kind == DEBUG_ARRAY ? element_count(type) * innermost_elements(type->element) : 1;
}

static bool is_array(const View *view) {
    return view->type->kind == DEBUG_ARRAY || view->type->kind == DEBUG_OPEN_ARRAY;
}

static uint32_t read_bytes(lua_State *lua, const View *view, uint32_t first, uint32_t count) {
    uint32_t value = 0;
    for (uint32_t byte = 0; byte < count; byte++)
        value |=
            (uint32_t)emulator_peek(emulator_of(lua), view->address + (first + byte) * view->stride)
            << byte * 8;
    return value;
}

static uint32_t part_count(lua_State *lua, const View *view) {
    if (view->type->kind == DEBUG_OPEN_ARRAY)
        return read_bytes(lua, view, 2, 2);
    return is_array(view) ? element_count(view->type) : (uint32_t)view->type->member_count;
}

// An array's element or a record's field, counted from 0.
static View part_of(lua_State *lua, const View *whole, uint32_t number) {
    View part = {whole->type->element, whole->variable, whole->address, whole->stride, 0,
                 whole->in_columns};
    if (whole->type->kind == DEBUG_RECORD) {
        part.type = whole->type->members[number].type;
        part.address += whole->type->members[number].offset * whole->stride;
    } else if (whole->type->kind == DEBUG_OPEN_ARRAY) {
        part.address = read_bytes(lua, whole, 0, 2) + number * part.type->size;
        part.stride = 1;
        part.in_columns = false;
    } else if (!whole->in_columns) {
        part.address += number * part.type->size;
    } else {
        uint32_t height =
            whole->column_height ? whole->column_height : innermost_elements(whole->type);
        part.address += number * innermost_elements(part.type) * whole->stride;
        if (part.type->kind == DEBUG_ARRAY)
            part.column_height = height;
        else
            part.stride *= height;
    }
    return part;
}

static void push_member(lua_State *lua, const DebugType *enumeration, lua_Integer value) {
    if (value >= 0 && (size_t)value < enumeration->member_count)
        lua_pushstring(lua, enumeration->members[value].name);
    else
        lua_pushinteger(lua, value);
}

static void push_value(lua_State *lua, const View *view) {
    const DebugType *type = view->type;
    if (type->kind == DEBUG_RECORD || is_array(view)) {
        *(View *)lua_newuserdatauv(lua, sizeof *view, 0) = *view;
        luaL_setmetatable(lua, VIEW_TYPE);
        return;
    }
    if (type->kind == DEBUG_OPAQUE)
        luaL_error(lua, "%s has a type that a test cannot read", view->variable->name);
    lua_Integer value = read_bytes(lua, view, 0, type->size);
    if (type->low < 0 && value > type->high)
        value -= (lua_Integer)1 << type->size * 8;
    if (type->kind == DEBUG_BOOLEAN)
        lua_pushboolean(lua, value != 0);
    else
        push_member(lua, type, value);
}

// The number of the field or member that the string at `index` names, in any letter case.
static uint32_t check_member(lua_State *lua, int index, const DebugType *type) {
    const char *name = luaL_tolstring(lua, index, NULL);
    for (size_t i = 0; i < type->member_count; i++) {
        if (strcasecmp(type->members[i].name, name) == 0) {
            lua_pop(lua, 1);
            return (uint32_t)i;
        }
    }
    lua_pushliteral(lua, "");
    for (size_t i = 0; i < type->member_count; i++)
        add_to_list(lua, type->members[i].name);
    return luaL_error(lua, "%s has no `%s`; it has %s", type->name ? type->name : "the type", name,
                      lua_tostring(lua, -1));
}

static lua_Integer first_index(const View *view) {
    return view->type->kind == DEBUG_ARRAY ? view->type->low : 0;
}

static View check_part(lua_State *lua, const View *whole, int index) {
    const DebugType *type = whole->type;
    if (type->kind == DEBUG_RECORD)
        return part_of(lua, whole, check_member(lua, index, type));
    lua_Integer low = first_index(whole), high = low + part_count(lua, whole) - 1;
    if (type->index && lua_type(lua, index) == LUA_TSTRING) {
        lua_pushinteger(lua, check_member(lua, index, type->index));
        lua_replace(lua, index);
    }
    const char *name = lua_pushfstring(lua, "the index of %s", whole->variable->name);
    lua_Integer position = check_range(lua, index, name, low, high);
    lua_pop(lua, 1);
    return part_of(lua, whole, (uint32_t)(position - low));
}

static void push_copy(lua_State *lua, const View *view) {
    if (view->type->kind != DEBUG_RECORD && !is_array(view)) {
        push_value(lua, view);
        return;
    }
    luaL_checkstack(lua, 2, NULL);
    lua_newtable(lua);
    for (uint32_t i = 0, count = part_count(lua, view); i < count; i++) {
        View part = part_of(lua, view, i);
        push_copy(lua, &part);
        if (is_array(view))
            lua_seti(lua, -2, i + 1);
        else
            lua_setfield(lua, -2, view->type->members[i].name);
    }
}

int variables_copy(lua_State *lua) {
    lua_settop(lua, 1);
    const View *view = luaL_testudata(lua, 1, VIEW_TYPE);
    if (view)
        push_copy(lua, view);
    return 1;
}

static lua_Integer check_scalar(lua_State *lua, const View *view, int index) {
    const DebugType *type = view->type;
    if (type->kind == DEBUG_BOOLEAN && !lua_isboolean(lua, index))
        luaL_error(lua, "%s takes true or false, not %s", view->variable->name,
                   luaL_tolstring(lua, index, NULL));
    if (type->kind == DEBUG_BOOLEAN)
        return lua_toboolean(lua, index);
    if (type->kind == DEBUG_ENUMERATION && lua_type(lua, index) == LUA_TSTRING)
        return check_member(lua, index, type);
    return check_range(lua, index, view->variable->name, type->low, type->high);
}

// Assigns the value on top of the stack, and pops it. A record takes the fields that are given.
static void assign(lua_State *lua, const View *view) {
    const char *name = view->variable->name;
    const View *source = luaL_testudata(lua, -1, VIEW_TYPE);
    luaL_checkstack(lua, LUA_MINSTACK, NULL);
    if (source) {
        push_copy(lua, source);
        lua_remove(lua, -2);
    }
    int value = lua_gettop(lua);
    if (view->variable->in_rom || view->type->kind == DEBUG_OPAQUE) {
        luaL_error(lua, "%s is a constant", name);
    } else if (view->type->kind == DEBUG_RECORD) {
        if (!lua_istable(lua, value))
            luaL_error(lua, "a record in %s takes a table of its fields", name);
        for (lua_pushnil(lua); lua_next(lua, value);) {
            View field = check_part(lua, view, value + 1);
            assign(lua, &field);
        }
    } else if (is_array(view)) {
        uint32_t count = part_count(lua, view);
        if (!lua_istable(lua, value) || lua_rawlen(lua, value) != count)
            luaL_error(lua, "an array in %s takes a list of its %d elements", name, (int)count);
        for (uint32_t i = 0; i < count; i++) {
            View element = part_of(lua, view, i);
            lua_geti(lua, value, i + 1);
            assign(lua, &element);
        }
    } else {
        uint64_t bits = (uint64_t)check_scalar(lua, view, value);
        for (uint32_t byte = 0; byte < view->type->size; byte++)
            if (!emulator_poke(emulator_of(lua), view->address + byte * view->stride,
                               (uint8_t)(bits >> byte * 8)))
                luaL_error(lua, "%s is not in RAM", name);
    }
    lua_pop(lua, 1);
}

static int view_get(lua_State *lua) {
    View part = check_part(lua, luaL_checkudata(lua, 1, VIEW_TYPE), 2);
    push_value(lua, &part);
    return 1;
}

static int view_set(lua_State *lua) {
    lua_settop(lua, 3);
    View part = check_part(lua, luaL_checkudata(lua, 1, VIEW_TYPE), 2);
    assign(lua, &part);
    return 0;
}

static int view_length(lua_State *lua) {
    lua_pushinteger(lua, part_count(lua, luaL_checkudata(lua, 1, VIEW_TYPE)));
    return 1;
}

// Its upvalues are the view and the number of the next part.
static int view_next(lua_State *lua) {
    const View *view = lua_touserdata(lua, lua_upvalueindex(1));
    uint32_t number = (uint32_t)lua_tointeger(lua, lua_upvalueindex(2));
    if (number >= part_count(lua, view))
        return 0;
    lua_pushinteger(lua, number + 1);
    lua_replace(lua, lua_upvalueindex(2));
    const DebugType *names = view->type->index ? view->type->index : view->type;
    push_member(lua, names, first_index(view) + number);
    View part = part_of(lua, view, number);
    push_value(lua, &part);
    return 2;
}

static int view_pairs(lua_State *lua) {
    luaL_checkudata(lua, 1, VIEW_TYPE);
    lua_settop(lua, 1);
    lua_pushinteger(lua, 0);
    lua_pushcclosure(lua, view_next, 2);
    return 1;
}

static const DebugInfo *check_debug(lua_State *lua) {
    const DebugInfo *debug = game_of(lua)->replay->debug;
    if (debug)
        return debug;
    luaL_error(lua, "a ROM has no variables; test the program's source");
    __builtin_unreachable();
}

static const char *without_unit(const char *name) {
    const char *dot = strchr(name, '.');
    return dot ? dot + 1 : name;
}

// A unit's variable may go without its unit's name, if no other has the same.
static const DebugVariable *find_variable(lua_State *lua, const char *name) {
    const DebugInfo *debug = check_debug(lua);
    const DebugVariable *found = debug_variable(debug, name);
    if (found)
        return found;
    for (size_t i = 0; i < debug->variable_count; i++) {
        const DebugVariable *variable = &debug->variables[i];
        if (strcasecmp(without_unit(variable->name), name) != 0)
            continue;
        if (found)
            luaL_error(lua, "`%s` may be %s or %s; write game.var.%s", name, found->name,
                       variable->name, found->name);
        found = variable;
    }
    return found;
}

static bool is_unit(lua_State *lua, const char *name) {
    const DebugInfo *debug = check_debug(lua);
    size_t length = strlen(name);
    for (size_t i = 0; i < debug->variable_count; i++)
        if (strncasecmp(debug->variables[i].name, name, length) == 0 &&
            debug->variables[i].name[length] == '.')
            return true;
    return false;
}

static View check_variable(lua_State *lua, const char *name) {
    enum { MOST_LISTED = 30 };
    const DebugVariable *variable = find_variable(lua, name);
    if (variable)
        return (View){variable->type, variable, variable->address, 1, 0, variable->in_columns};
    const DebugInfo *debug = check_debug(lua);
    lua_pushliteral(lua, "");
    for (size_t i = 0, listed = 0; i < debug->variable_count && listed <= MOST_LISTED; i++)
        if (!debug->variables[i].is_runtime)
            add_to_list(lua, listed++ < MOST_LISTED ? debug->variables[i].name : "...");
    luaL_error(lua, "the program uses no global `%s`; it has %s", name,
               lua_rawlen(lua, -1) ? lua_tostring(lua, -1) : "none");
    __builtin_unreachable();
}

// The upvalue of a scope's functions is its prefix: nothing, or a unit's name and a dot.
static const char *push_full_name(lua_State *lua) {
    return lua_pushfstring(lua, "%s%s", lua_tostring(lua, lua_upvalueindex(1)),
                           luaL_checkstring(lua, 2));
}

static void push_scope(lua_State *lua, const char *prefix);

static int scope_get(lua_State *lua) {
    const char *name = push_full_name(lua);
    if (!debug_variable(check_debug(lua), name) && is_unit(lua, name)) {
        push_scope(lua, lua_pushfstring(lua, "%s.", name));
        return 1;
    }
    View view = check_variable(lua, name);
    push_value(lua, &view);
    return 1;
}

static int scope_set(lua_State *lua) {
    View view = check_variable(lua, push_full_name(lua));
    lua_settop(lua, 3);
    assign(lua, &view);
    return 0;
}

static void push_scope(lua_State *lua, const char *prefix) {
    static const luaL_Reg functions[] = {
        {"__index", scope_get}, {"__newindex", scope_set}, {NULL, NULL}};
    lua_newuserdatauv(lua, 0, 0);
    lua_newtable(lua);
    lua_pushstring(lua, prefix);
    luaL_setfuncs(lua, functions, 1);
    lua_setmetatable(lua, -2);
}

void variables_push(lua_State *lua) {
    static const luaL_Reg functions[] = {{"__index", view_get},
                                         {"__newindex", view_set},
                                         {"__len", view_length},
                                         {"__pairs", view_pairs},
                                         {NULL, NULL}};
    luaL_newmetatable(lua, VIEW_TYPE);
    luaL_setfuncs(lua, functions, 0);
    lua_pop(lua, 1);
    push_scope(lua, "");
}
