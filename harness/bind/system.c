#include "bind/system.h"

#include "base/embedded.h"
#include "base/hash.h"
#include "base/process.h"
#include "bind/values.h"
#include "compile/assemble.h"
#include "compile/cache.h"

#include <unistd.h>

static const char TOOLKIT_KEY[] = "texcost.toolkit";

static const double LONG_BUILD_S = 10;

static void tell_of_long_build(const char *compiler, double waited_s)
{
    /* A progress bar may be on the line. */
    (void)fprintf(stderr, "%stexcost: %s has taken %.0f s so far\n",
                  isatty(STDERR_FILENO) ? "\r\33[K" : "", compiler, waited_s);
}

struct toolkit *bind_toolkit(lua_State *L)
{
    if (lua_getfield(L, LUA_REGISTRYINDEX, TOOLKIT_KEY) == LUA_TNIL) {
        lua_pop(L, 1);
        struct arena *arena = bind_push_arena(L);
        struct toolkit *toolkit = ARENA_NEW(arena, struct toolkit, 1);
        struct error err;
        if (!toolkit_find(arena, toolkit, &err))
            bind_raise(L, &err);
        toolkit->patience = ARENA_NEW(arena, struct patience, 1);
        *toolkit->patience = (struct patience){LONG_BUILD_S, tell_of_long_build};
        bind_push_object(L, "texcost.Toolkit", toolkit);
        lua_pushvalue(L, -1);
        lua_setfield(L, LUA_REGISTRYINDEX, TOOLKIT_KEY);
    }
    struct toolkit **slot = lua_touserdata(L, -1);
    lua_pop(L, 1);
    return *slot;
}

static int describe_toolkit(lua_State *L)
{
    const struct toolkit *toolkit = bind_toolkit(L);
    const char *version = NULL;
    struct error err;
    if (!assemble_version(bind_push_scratch(L), toolkit, &version, &err))
        return bind_raise(L, &err);
    lua_newtable(L);
    bind_set_string(L, "cuda", version);
    bind_set_string(L, "root", toolkit->root);
    return 1;
}

static int limit_compilers(lua_State *L)
{
    bind_toolkit(L)->timeout_s = luaL_checknumber(L, 1);
    if (lua_toboolean(L, 2))
        bind_toolkit(L)->patience = NULL;
    return 0;
}

static int trim_cache(lua_State *L)
{
    cache_trim(bind_toolkit(L)->cache, (size_t)luaL_checkinteger(L, 1));
    return 0;
}

static int embedded(lua_State *L)
{
    const struct embedded_file *file = embedded_find(luaL_checkstring(L, 1));
    if (file)
        lua_pushlstring(L, file->bytes, file->size);
    return file != NULL;
}

static int hash(lua_State *L)
{
    struct hash digest = hash_of(bind_check_bytes(L, 1));
    lua_pushstring(L, digest.hex);
    return 1;
}

static int is_terminal(lua_State *L)
{
    static const char *const STREAMS[] = {"stdout", "stderr", NULL};
    lua_pushboolean(L, isatty(STDOUT_FILENO + luaL_checkoption(L, 1, NULL, STREAMS)));
    return 1;
}

static int now(lua_State *L)
{
    lua_pushnumber(L, process_clock_s());
    return 1;
}

static int processors(lua_State *L)
{
    lua_pushinteger(L, (lua_Integer)process_count_processors());
    return 1;
}

void bind_system(lua_State *L)
{
    static const luaL_Reg FUNCTIONS[] = {{"toolkit", describe_toolkit},
                                         {"limit_compilers", limit_compilers},
                                         {"trim_cache", trim_cache},
                                         {"embedded", embedded},
                                         {"hash", hash},
                                         {"is_terminal", is_terminal},
                                         {"now", now},
                                         {"processors", processors},
                                         {0}};
    luaL_setfuncs(L, FUNCTIONS, 0);
    bind_set_string(L, "version", TEXCOST_VERSION);
    const char *executable = process_executable(bind_push_arena(L));
    lua_pushstring(L, executable);
    lua_setfield(L, -3, "executable");
    lua_pop(L, 1);
}
