#include "bind/start.h"

#include "base/embedded.h"
#include "bind/capture.h"
#include "bind/children.h"
#include "bind/data.h"
#include "bind/device.h"
#include "bind/files.h"
#include "bind/plain.h"
#include "bind/program.h"
#include "bind/system.h"
#include "bind/values.h"

#include <lualib.h>
#include <stdio.h>

static int open_core(lua_State *L)
{
    lua_newtable(L);
    bind_capture(L);
    bind_children(L);
    bind_data(L);
    bind_plain(L);
    bind_device(L);
    bind_files(L);
    bind_program(L);
    bind_system(L);
    return 1;
}

static int find_embedded(lua_State *L)
{
    const char *stem = luaL_gsub(L, luaL_checkstring(L, 1), ".", "/");
    const struct embedded_file *file = embedded_find(lua_pushfstring(L, "lua/%s.lua", stem));
    if (!file)
        file = embedded_find(lua_pushfstring(L, "lua/%s/init.lua", stem));
    if (!file)
        return 0;
    if (luaL_loadbufferx(L, file->bytes, file->size, lua_pushfstring(L, "@%s", file->name), "t"))
        return lua_error(L);
    return 1;
}

/* Before any file on disk, so that nothing in the user's folders can stand in for our modules. */
static void search_embedded_first(lua_State *L)
{
    lua_getglobal(L, "package");
    lua_getfield(L, -1, "searchers");
    for (lua_Integer i = luaL_len(L, -1); i >= 2; i--) {
        lua_rawgeti(L, -1, i);
        lua_rawseti(L, -2, i + 1);
    }
    lua_pushcfunction(L, find_embedded);
    lua_rawseti(L, -2, 2);
    lua_pop(L, 2);
}

static int run(lua_State *L)
{
    char **argv = lua_touserdata(L, 1);
    luaL_openlibs(L);
    luaL_requiref(L, "texcost.core", open_core, 0);
    search_embedded_first(L);
    lua_getglobal(L, "require");
    lua_pushliteral(L, "texcost.cli");
    lua_call(L, 1, 1);
    lua_getfield(L, -1, "main");
    lua_newtable(L);
    for (char **argument = argv + 1; *argument; argument++) {
        lua_pushstring(L, *argument);
        bind_append(L);
    }
    lua_call(L, 1, 1);
    return 1;
}

int bind_main(int argc, char **argv)
{
    lua_State *L = argc > 0 ? luaL_newstate() : NULL;
    if (!L)
        return 1;
    lua_pushcfunction(L, run);
    lua_pushlightuserdata(L, argv);
    int status = 1;
    if (lua_pcall(L, 1, 1, 0) == LUA_OK)
        status = (int)lua_tointeger(L, -1);
    else
        (void)fprintf(stderr, "texcost: %s\n", luaL_tolstring(L, -1, NULL));
    lua_close(L);
    return status;
}
