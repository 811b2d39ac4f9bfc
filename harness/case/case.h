/* A case on the GPU: what the runners of all its variants share. */
#pragma once

#include "case/state.h"
#include "kernel/workload.h"

struct device_case {
    struct arena *arena;
    const struct workload *workload;
    struct case_resources resources;
    struct state state;
    bool repeatable; /* a second run on the first one's output does just the same */
    const struct observation *last_probe; /* NULL once its output has left the memory */
};
