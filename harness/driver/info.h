/* What the driver reports about a GPU. */
#pragma once

#include "base/span.h"

/* Extents in texels, x first, then layers. */
struct gpu_limit {
    const char *name;
    long long extents[3];
    size_t count;
    bool is_list; /* of extents, and not one plain number */
};

struct gpu_info {
    char name[256];
    char arch[32];
    int driver_version; /* 13000 for CUDA 13.0 */
    int multiprocessors, threads_per_multiprocessor;
    size_t l2_bytes;
    double clock_mhz, memory_clock_mhz;
    double watchdog_s; /* how long a launch may run on a GPU that drives a display; else INFINITY */
    LIST(struct gpu_limit) limits;
};
