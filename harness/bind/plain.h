/* The functions of texcost.core for large files that hold plain bytes. */
#pragma once

#include "data/plain.h"
#include "driver/gpu.h"

#include <lua.h>

void bind_plain(lua_State *L);

/* Reads the list `parts` of the table on top of the stack. */
plain_part_list bind_get_parts(lua_State *L, struct arena *arena);

/* The body of a texcost.Compare, for device memory with at least the bytes that are expected. */
int bind_compare_parts(lua_State *L, struct gpu *gpu, gpu_address address, size_t most_bytes);
