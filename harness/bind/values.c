#include "bind/values.h"

#include "data/scalar.h"

#include <math.h>

static const char ARENA_TYPE[] = "texcost.arena";
static const char *const ERROR_KINDS[] = {
    [ERROR_INPUT] = "input", [ERROR_SYSTEM] = "system", [ERROR_NO_GPU] = "no-gpu",
    [ERROR_FAULT] = "fault", [ERROR_TAKEN] = "taken",   NULL};

const char *const BIND_SCALAR_KINDS[] = {
    [SCALAR_UNSIGNED] = "unsigned", [SCALAR_SIGNED] = "signed", [SCALAR_FLOAT] = "float", NULL};

void bind_push_failure(lua_State *L, const struct error *err)
{
    lua_newtable(L);
    bind_set_string(L, "kind", ERROR_KINDS[err->kind]);
    bind_set_string(L, "message", err->text);
}

int bind_raise(lua_State *L, const struct error *err)
{
    bind_push_failure(L, err);
    return lua_error(L);
}

bool bind_call(lua_State *L, int arguments, int results, struct error *err)
{
    if (lua_pcall(L, arguments, results, 0) == LUA_OK)
        return true;
    int top = lua_gettop(L);
    enum error_kind kind = ERROR_SYSTEM;
    if (lua_istable(L, -1)) {
        kind = (enum error_kind)bind_get_choice(L, "kind", ERROR_KINDS);
        lua_getfield(L, -1, "message");
    }
    error_set(err, kind, "%s", luaL_tolstring(L, -1, NULL));
    lua_settop(L, top - 1);
    return false;
}

static int close_arena(lua_State *L)
{
    struct arena **slot = luaL_checkudata(L, 1, ARENA_TYPE);
    arena_destroy(*slot);
    *slot = NULL;
    return 0;
}

void bind_define_class(lua_State *L, const char *name, const luaL_Reg *methods)
{
    if (luaL_newmetatable(L, name)) {
        luaL_setfuncs(L, methods, 0);
        lua_pushvalue(L, -1);
        lua_setfield(L, -2, "__index");
    }
    lua_pop(L, 1);
}

struct arena *bind_push_arena(lua_State *L)
{
    static const luaL_Reg METHODS[] = {{"__gc", close_arena}, {"__close", close_arena}, {0}};
    bind_define_class(L, ARENA_TYPE, METHODS);
    struct arena **slot = lua_newuserdatauv(L, sizeof(void *), 0);
    *slot = NULL;
    luaL_setmetatable(L, ARENA_TYPE);
    return *slot = arena_create();
}

struct arena *bind_push_scratch(lua_State *L)
{
    struct arena *arena = bind_push_arena(L);
    lua_toclose(L, -1);
    return arena;
}

void bind_push_object(lua_State *L, const char *class_name, const void *object)
{
    const void **slot = lua_newuserdatauv(L, sizeof object, 1);
    *slot = object;
    luaL_setmetatable(L, class_name);
    lua_insert(L, -2);
    lua_setiuservalue(L, -2, 1);
}

void bind_set_string(lua_State *L, const char *key, const char *value)
{
    lua_pushstring(L, value);
    lua_setfield(L, -2, key);
}

void bind_set_integer(lua_State *L, const char *key, lua_Integer value)
{
    lua_pushinteger(L, value);
    lua_setfield(L, -2, key);
}

void bind_set_number(lua_State *L, const char *key, double value)
{
    if (isnan(value))
        return;
    lua_pushnumber(L, value);
    lua_setfield(L, -2, key);
}

void bind_set_boolean(lua_State *L, const char *key, bool value)
{
    lua_pushboolean(L, value);
    lua_setfield(L, -2, key);
}

void bind_append(lua_State *L)
{
    lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
}

struct span bind_check_bytes(lua_State *L, int index)
{
    struct span bytes;
    bytes.at = luaL_checklstring(L, index, &bytes.length);
    return bytes;
}

lua_Integer bind_get_integer(lua_State *L, const char *key)
{
    lua_getfield(L, -1, key);
    lua_Integer value = lua_tointeger(L, -1);
    lua_pop(L, 1);
    return value;
}

bool bind_get_boolean(lua_State *L, const char *key)
{
    lua_getfield(L, -1, key);
    bool value = lua_toboolean(L, -1);
    lua_pop(L, 1);
    return value;
}

struct span bind_get_bytes(lua_State *L, struct arena *arena, const char *key)
{
    lua_getfield(L, -1, key);
    struct span bytes = {0};
    bytes.at = lua_tolstring(L, -1, &bytes.length);
    if (bytes.at)
        bytes.at = span_copy(arena, bytes);
    lua_pop(L, 1);
    return bytes;
}

string_list bind_get_strings(lua_State *L, struct arena *arena, const char *key)
{
    string_list strings = {0};
    BIND_EACH (L, key)
        LIST_PUSH(arena, &strings, span_copy(arena, span_of(luaL_checkstring(L, -1))));
    return strings;
}

int bind_get_choice(lua_State *L, const char *key, const char *const *names)
{
    lua_getfield(L, -1, key);
    int choice = luaL_checkoption(L, -1, names[0], names);
    lua_pop(L, 1);
    return choice;
}

bool bind_next_item(lua_State *L, lua_Integer place)
{
    if (lua_istable(L, -1) && place <= (lua_Integer)lua_rawlen(L, -1)) {
        lua_rawgeti(L, -1, place);
        return true;
    }
    lua_pop(L, 1);
    return false;
}
