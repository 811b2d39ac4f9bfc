/* The files built into the executable: lua/, variants/, and the Lua libraries as lua/NAME.lua. */
#pragma once

#include <stddef.h>

struct embedded_file {
    const char *name;  /* the path in the repository */
    const char *bytes; /* followed by a NUL */
    size_t size;
};

/* Ends with a NULL name. */
extern const struct embedded_file EMBEDDED_FILES[];

/* NULL if there is none. */
const struct embedded_file *embedded_find(const char *name);
