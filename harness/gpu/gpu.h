/* One GPU and its memory. All work goes down one stream, in order. What is created here belongs
 * to the arena that was passed, which must end before the GPU's own. */
#pragma once

#include "base/error.h"
#include "base/span.h"

#include <stdint.h>

typedef uint64_t gpu_address;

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
    LIST(struct gpu_limit) limits;
};

struct gpu;

/* Finds the device, without creating a context yet. Failures are ERROR_NO_GPU. */
struct gpu *gpu_open(struct arena *arena, int ordinal, struct error *err);

/* Creates the context and starts the timer. `cupti` is that library's path. */
bool gpu_start(struct gpu *gpu, const char *cupti, struct error *err);

const struct gpu_info *gpu_info(const struct gpu *gpu);

/* Waits for all work, and so hears of its faults. */
bool gpu_finish(struct gpu *gpu, struct error *err);

bool gpu_alloc(struct arena *arena, struct gpu *gpu, size_t bytes, gpu_address *address,
               struct error *err);
bool gpu_clear(struct gpu *gpu, gpu_address to, size_t bytes, struct error *err);
bool gpu_copy(struct gpu *gpu, gpu_address to, gpu_address from, size_t bytes, struct error *err);
bool gpu_upload(struct gpu *gpu, gpu_address to, const void *from, size_t bytes, struct error *err);
bool gpu_download(struct gpu *gpu, void *to, gpu_address from, size_t bytes, struct error *err);

/* Downloads `count` items of `bytes` each that lie `stride` apart, and packs them. */
bool gpu_gather(struct gpu *gpu, void *to, gpu_address from, size_t bytes, size_t stride,
                size_t count, struct error *err);
