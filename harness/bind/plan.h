/* Converts the plan of a case from Lua to C. */
#pragma once

#include "kernel/plan.h"

#include <lua.h>

/* Reads the texcost.Plan on top of the stack, which must outlast the result. */
const struct plan *bind_read_plan(lua_State *L, struct arena *arena);
