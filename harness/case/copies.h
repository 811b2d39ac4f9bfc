/* The storage that a change reads. It is planned and filled by the change's own kernels, as it is
 * by `update` in a header (variants/header/host.cuh). */
#pragma once

#include "case/runner.h"

struct copies {
    size_t bytes;      /* of new memory */
    double prepare_us; /* to fill it all once more, as a later `update` does; NaN if not timed */
};

struct copy_request {
    const struct build *timed;       /* the change's build for the race */
    const struct job *const *setups; /* finished, for each copy of each part in turn */
    bool is_timed;
};

/* Makes the copies, and enters them in the tables of a runner of the change. */
bool copies_create(struct runner *runner, struct copy_request request, struct copies *copies,
                   struct error *err);
