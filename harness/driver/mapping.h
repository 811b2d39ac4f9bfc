/* Device memory at addresses of the caller's choosing. */
#pragma once

#include "driver/gpu.h"

struct address_range {
    gpu_address start;
    size_t bytes;
};

typedef LIST(struct address_range) address_range_list;

/* Maps zeros over all the ranges, for as long as the arena lasts. They may share pages.
 * Fails with ERROR_TAKEN if this process has something else there. */
bool gpu_map_ranges(struct arena *arena, struct gpu *gpu, address_range_list ranges,
                    struct error *err);
