/* The readers of data files: bytes, PNG, TIFF, and arrays in Fortran order. */
#pragma once

#include <lua.h>

/* Adds its functions to the table on top of the stack. */
void bind_readers(lua_State *L);
