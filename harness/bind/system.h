/* The executable itself, the machine that it runs on, and the toolkit. */
#pragma once

#include "compile/toolkit.h"

#include <lua.h>

/* Adds this module's functions to the table on top of the stack. */
void bind_system(lua_State *L);

/* Found on first use. Raises if there is none. */
struct toolkit *bind_toolkit(lua_State *L);
