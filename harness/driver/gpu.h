/* One GPU. All work goes down one stream, in order. What this folder creates on the GPU belongs
 * to the arena that was passed, which must end before the GPU's own. */
#pragma once

#include "base/error.h"
#include "base/span.h"
#include "driver/info.h"

#include <stdint.h>

typedef uint64_t gpu_address;

struct gpu;

/* Finds the device, without creating a context yet. Failures are ERROR_NO_GPU. */
struct gpu *gpu_open(struct arena *arena, int ordinal, struct error *err);

/* Creates the context and starts the timer. `cupti` is that library's path. */
bool gpu_start(struct gpu *gpu, const char *cupti, struct error *err);

const struct gpu_info *gpu_info(const struct gpu *gpu);

/* Waits for all work. A kernel that faulted is reported here. */
bool gpu_finish(struct gpu *gpu, struct error *err);
