/* A case on the GPU: what the runners of all its variants share. */
#pragma once

#include "case/state.h"
#include "kernel/workload.h"

struct device_case {
    struct arena *arena;
    const struct workload *workload;
    struct case_resources resources;
    struct state state;
    bool repeatable;   /* a second run on the first one's output does just the same */
    bool fills_cache;  /* so nearly that it takes several runs to settle what stays there */
    bool trusts_marks; /* for now, a run is taken to change only what runs were seen to change */
    double longest_launch_us;             /* of the user's kernel; NaN if that is not known */
    const struct observation *last_probe; /* NULL once its output has left the memory */
};
