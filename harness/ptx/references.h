/* Legacy texture and surface references, which CUDA 12 can no longer bind. */
#pragma once

#include "ptx/module.h"

bool references_is(const struct variable *variable);

/* The module's text with each reference turned into a constant that holds an object's handle, as
 * the old drivers did behind the scenes. Lines keep their numbers. */
struct span references_lower(struct arena *arena, const struct module *module);
