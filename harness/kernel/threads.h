/* What `tune` must know of a kernel before it gives its threads to other lanes. */
#pragma once

#include "kernel/code.h"
#include "ptx/lanes.h"

struct kernel_threads {
    const char *file; /* that defines it; NULL without line information, or if it is CUDA's */
    int line;
    /* An edit reaches every kernel that is compiled from that place, so these hold for them all. */
    enum lane_use lanes;
    bool has_barrier;
};

struct kernel_threads kernel_threads_of(const struct program *program,
                                        const struct function *kernel);
