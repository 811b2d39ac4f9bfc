/* What a kernel's PTX needs from outside its own module. */
#pragma once

#include "ptx/module.h"

struct needs {
    struct span function, variable; /* one of each that is declared and not defined, or empty */
    bool calls_pointer;
    bool has_weak; /* another object may have the definition that counts */
};

struct needs needs_find(const struct module *module, struct reach reach);

/* Whether the driver itself supplies this function to any module. None of those fetches. */
bool needs_is_system_call(struct span name);
