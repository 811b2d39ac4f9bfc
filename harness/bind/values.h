/* Moving plain values between C and Lua. */
#pragma once

#include "base/error.h"
#include "base/span.h"

#include <lauxlib.h>
#include <lua.h>

/* Lua's words for enum scalar_kind. Ends with NULL. */
extern const char *const BIND_SCALAR_KINDS[];

/* Raises a texcost.Failure. It never returns; the result allows `return bind_raise(...)`. */
int bind_raise(lua_State *L, const struct error *err);
void bind_push_failure(lua_State *L, const struct error *err);

/* Pushes a userdata that owns a new arena, so that a Lua error cannot leak it. */
struct arena *bind_push_arena(lua_State *L);
/* The same, for an arena that ends as the running function does. */
struct arena *bind_push_scratch(lua_State *L);
/* Replaces the arena on top of the stack with a userdata that points at `object` and keeps it. */
void bind_push_object(lua_State *L, const char *class_name, const void *object);

/* Each sets a field of the table on top of the stack. A NULL string or a NaN sets nothing. */
void bind_set_string(lua_State *L, const char *key, const char *value);
void bind_set_integer(lua_State *L, const char *key, lua_Integer value);
void bind_set_number(lua_State *L, const char *key, double value);
void bind_set_boolean(lua_State *L, const char *key, bool value);
/* Pops a value, and appends it to the list under it. */
void bind_append(lua_State *L);

/* The string at `index`, which is not copied. Raises if it is none. */
struct span bind_check_bytes(lua_State *L, int index);

/* Each reads a field of the table on top of the stack. An absent number is 0, and an absent string
 * NULL. Strings are copied into the arena. */
lua_Integer bind_get_integer(lua_State *L, const char *key);
bool bind_get_boolean(lua_State *L, const char *key);
struct span bind_get_bytes(lua_State *L, struct arena *arena, const char *key);
string_list bind_get_strings(lua_State *L, struct arena *arena, const char *key);
/* The place of the field's value among `names`, which end with NULL. */
int bind_get_choice(lua_State *L, const char *key, const char *const *names);

/* Runs its body with each item of the list `key` on top of the stack. Do not leave it early. */
#define BIND_EACH(L, key)                                                                          \
    for (lua_Integer place_ = (lua_getfield(L, -1, key), 1); bind_next_item(L, place_);            \
         lua_pop(L, 1), place_++)
bool bind_next_item(lua_State *L, lua_Integer place);

/* Calls the function under its arguments. A Lua error becomes *err. */
bool bind_call(lua_State *L, int arguments, int results, struct error *err);

/* Makes the metatable of a kind of userdata, which is its own __index. */
void bind_define_class(lua_State *L, const char *name, const luaL_Reg *methods);
