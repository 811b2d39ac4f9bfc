/* The storage that a change reads. It is planned and filled by the change's own kernels, as it is
 * by `update` in a header (variants/header/host.cuh). */
#pragma once

#include "case/runner.h"

struct copies {
    size_t bytes;      /* of new memory */
    double prepare_us; /* to fill it all once */
};

/* Makes the copies, and enters them in the tables of the change's two runners. `setups` has a
 * finished job for each part of the change, or NULL for a user's variant. */
bool copies_create(struct runner *timed, struct runner *shadow, struct job *const *setups,
                   struct copies *copies, struct error *err);
