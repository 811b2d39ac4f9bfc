/* Where a kernel adds a float to global memory by a load, an add and a store, as `out[i] += sum`
 * does. The thread waits for that load. An atomic add with no result does the same and waits for
 * nothing, so the thread can go on to its next fetches. */
#pragma once

#include "ptx/module.h"

struct accumulation {
    const struct statement *load, *store;
    long long line; /* of the store, which is in the function's own text */
};

typedef LIST(struct accumulation) accumulation_list;

/* Only those whose loaded value and sum are used for nothing else. None without line information.
 */
accumulation_list accumulations_find(struct arena *arena, const struct module *module,
                                     const struct function *function);
