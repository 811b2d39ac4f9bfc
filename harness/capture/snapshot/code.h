/* The captured kernel's PTX. */
#pragma once

#include "capture/snapshot/record.h"

/* Whether it was built with -G. */
bool code_is_debug(const struct module *module);

/* Refuses a kernel that cannot be built again from its module alone. */
bool code_check(struct record *record, const struct module *module, struct reach reach);

/* The module without all that the kernel does not reach, which may not stand on its own. */
struct span code_extract(struct arena *arena, const struct module *module, struct reach reach);
