/* Hardware counters, through CUPTI's range profiler. It replays the work over several passes, so
 * it is kept apart from the timing. */
#pragma once

#include "driver/gpu.h"

/* NaN where there is no value. */
struct counter_values {
    double l1_hit_rate, l2_hit_rate, dram_bytes, float_instructions;
};

struct counted_work {
    bool (*prepare)(void *context, struct error *err); /* before each pass, and not counted */
    bool (*run)(void *context, struct error *err);
    void *context;
};

/* A refusal is ERROR_SYSTEM, with one line on how to allow counters. */
bool counters_read(struct gpu *gpu, const struct counted_work *work, struct counter_values *values,
                   struct error *err);
