/* Files and folders, where Lua's own library falls short. */
#pragma once

#include <lua.h>

/* Adds this module's functions to the table on top of the stack. */
void bind_files(lua_State *L);
