/* Shared libraries that are loaded at run time, so that texcost starts without them. */
#pragma once

#include "base/error.h"

#include <stddef.h>

/* List the calls once, as `#define CALLS(X) X(first) X(second)`. The library's own header then
 * supplies each one's type and, through its macros, its versioned name. */
#define LIBRARY_MEMBER(name) __typeof__(name) *(name);
#define LIBRARY_QUOTE(name) #name
#define LIBRARY_NAME(name) LIBRARY_QUOTE(name),

/* Fills `members`, a struct of LIBRARY_MEMBERs, in the order of `names`. Libraries stay loaded. */
bool library_load(const char *path, const char *const *names, size_t count, void *members,
                  struct error *err);
