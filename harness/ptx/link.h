/* Joins the PTX of separately compiled objects (-rdc), as nvlink joins their machine code. */
#pragma once

#include "ptx/module.h"

/* A variable that holds the address of each function that is called from another object. No code
 * reads it. Without it, ptxas would fit such a function to its callers, which it could not do in
 * the program: a texture handle that is an argument, for one, then needs no loop over the lanes. */
#define LINK_TABLE "$texcost_linked"

typedef LIST(const struct module *) module_list;

struct link_request {
    module_list objects; /* the first defines the kernel */
    const struct function *kernel;
    bool is_optimised; /* the program was linked with -dlto, so there is no LINK_TABLE */
};

struct linked {
    struct span text; /* terminated */
    size_t objects;   /* that it has something of */
};

/* One module with the kernel and all that it may reach. What no object defines stays declared. A
 * private name that another object also has gets a suffix. Exported names stay as they are. */
struct linked link_kernel(struct arena *arena, const struct link_request *request);
