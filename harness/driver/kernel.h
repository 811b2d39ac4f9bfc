/* Machine code on the GPU, and launching it. */
#pragma once

#include "driver/gpu.h"

struct gpu_module;
struct gpu_kernel;

struct gpu_shape {
    unsigned grid[3], block[3];
    unsigned shared_bytes;
};

#define GPU_ONE_THREAD ((struct gpu_shape){{1, 1, 1}, {1, 1, 1}, 0})

struct gpu_module *gpu_load(struct arena *arena, struct gpu *gpu, struct span cubin,
                            struct error *err);

/* Ready for launches with up to `shared_bytes` of dynamic shared memory. */
struct gpu_kernel *gpu_find_kernel(struct gpu *gpu, struct gpu_module *module, struct span symbol,
                                   unsigned shared_bytes, struct error *err);

/* 0 if the machine code has no such variable. */
gpu_address gpu_find_global(struct gpu *gpu, struct gpu_module *module, struct span symbol);

/* `params` points at the value of each parameter. */
bool gpu_launch(struct gpu *gpu, struct gpu_kernel *kernel, const struct gpu_shape *shape,
                void **params, struct error *err);

/* How many of a launch's blocks one multiprocessor can hold. */
int gpu_resident_blocks(struct gpu *gpu, struct gpu_kernel *kernel, const struct gpu_shape *shape);

unsigned gpu_block_threads(const struct gpu_shape *shape);
