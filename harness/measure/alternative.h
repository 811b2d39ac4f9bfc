/* An alternative on the GPU: another way to fetch, such as gmem, cached or a user's variant. */
#pragma once

#include "builds/planner.h"
#include "measure/measurement.h"

struct alternative {
    const struct alternative_plan *plan;
    const struct timing *timing; /* NULL if it is not in the race; a finding then says why */
};

typedef LIST(struct alternative) alternative_list;

/* Once its builds are made: loads and checks it, and enters it in the race. */
bool alternative_enter(struct measurement *measurement, struct alternative *alternative,
                       struct error *err);
