/* The `texcost.core` module: the only folder that knows Lua. lua/meta/core.lua documents it. */
#pragma once

#include "base/error.h"
#include "compile/layout.h"

#include <lauxlib.h>
#include <lua.h>

/* Runs the command line, and returns the exit status. */
int bind_main(int argc, char **argv);

/* Each adds its functions to the table on top of the stack. */
void bind_data(lua_State *L);
void bind_device(lua_State *L);
void bind_program(lua_State *L);
void bind_system(lua_State *L);

/* Pushes a texcost.Type. */
void bind_push_type(lua_State *L, const struct type *type);

/* Raises a texcost.Failure; a function returns its result only to read well. */
int bind_raise(lua_State *L, const struct error *err);

/* Pushes a userdata that owns a new arena, so that a Lua error cannot leak it. */
struct arena *bind_push_arena(lua_State *L);

/* Each sets a field of the table on top of the stack. A NULL string or a NaN sets nothing. */
void bind_set_string(lua_State *L, const char *key, const char *value);
void bind_set_integer(lua_State *L, const char *key, lua_Integer value);
void bind_set_number(lua_State *L, const char *key, double value);
void bind_set_boolean(lua_State *L, const char *key, bool value);
/* Pops a value, and appends it to the list under it. */
void bind_append(lua_State *L);
