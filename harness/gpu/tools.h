/* Housekeeping on the device, by the kernels of variants/tools.cu. */
#pragma once

#include "gpu/gpu.h"

/* Flags, as in variants/tools.cu. */
enum difference {
    DIFFERS = 1,
    DIFFERS_BEYOND_ROUNDING = 2,
    DIFFERS_IN_NUMBERS = 4, /* something that changed is not a NaN now */
};

struct comparison {
    gpu_address before, after;
    size_t bytes;
    unsigned float_bytes; /* the size of a scalar, if they are floating-point numbers */
};

bool tools_loaded(const struct gpu *gpu);
bool tools_load(struct gpu *gpu, struct span cubin, struct error *err);

/* Waits for all work. Gives a set of `enum difference` for each comparison. */
bool tools_compare(struct gpu *gpu, const struct comparison *comparisons, size_t count,
                   uint32_t *differences, struct error *err);

/* Repeats a texel over memory that came from gpu_alloc. */
bool tools_fill(struct gpu *gpu, gpu_address to, size_t bytes, struct span texel,
                struct error *err);

/* Empties the L2 cache of everything that matters. */
bool tools_evict(struct gpu *gpu, struct error *err);

/* The multiprocessors' clock at this moment. It takes a reading of the timer. */
bool tools_measure_clock(struct gpu *gpu, double *clock_mhz, struct error *err);
