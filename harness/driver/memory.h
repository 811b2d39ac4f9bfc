/* Device memory: allocating it, and copying to, from and within it. */
#pragma once

#include "driver/gpu.h"

/* The memory belongs to the arena, and starts undefined. */
bool gpu_alloc(struct arena *arena, struct gpu *gpu, size_t bytes, gpu_address *address,
               struct error *err);
bool gpu_clear(struct gpu *gpu, gpu_address to, size_t bytes, struct error *err);
bool gpu_copy(struct gpu *gpu, gpu_address to, gpu_address from, size_t bytes, struct error *err);
bool gpu_upload(struct gpu *gpu, gpu_address to, const void *from, size_t bytes, struct error *err);
bool gpu_download(struct gpu *gpu, void *to, gpu_address from, size_t bytes, struct error *err);

/* Pins whole pages of the host until the arena ends, if it can. Copies are faster then. */
void gpu_pin(struct arena *arena, struct gpu *gpu, void *memory, size_t bytes);

/* Downloads `count` items of `bytes` each that lie `stride` apart, and packs them. */
bool gpu_gather(struct gpu *gpu, void *to, gpu_address from, size_t bytes, size_t stride,
                size_t count, struct error *err);
