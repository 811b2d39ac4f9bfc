#include "driver/driver.h"

/* Older toolkits' headers lack these two. */
enum { ERROR_CONTAINED = 226, ERROR_TENSOR_MEMORY_LEAK = 721 };

/* After one of these the context is ruined, and only a new process can go on. */
static bool is_fault(CUresult result)
{
    return result == CUDA_ERROR_ILLEGAL_ADDRESS || result == CUDA_ERROR_LAUNCH_TIMEOUT ||
           result == CUDA_ERROR_ASSERT || result == CUDA_ERROR_ECC_UNCORRECTABLE ||
           result == CUDA_ERROR_UNKNOWN || (int)result == ERROR_CONTAINED ||
           (int)result == ERROR_TENSOR_MEMORY_LEAK ||
           (result >= CUDA_ERROR_HARDWARE_STACK_ERROR && result <= CUDA_ERROR_LAUNCH_FAILED);
}

bool driver_check(const struct gpu *gpu, CUresult result, const char *doing, struct error *err)
{
    if (result == CUDA_SUCCESS)
        return true;
    const char *name = NULL, *meaning = NULL;
    gpu->driver.cuGetErrorName(result, &name);
    gpu->driver.cuGetErrorString(result, &meaning);
    name = name ? name : "an unknown code";
    meaning = meaning ? meaning : "failed";
    if (is_fault(result))
        return error_set(err, ERROR_FAULT, "%s (%s)", meaning, name);
    return error_set(err, ERROR_SYSTEM, "cannot %s: %s (%s)", doing, meaning, name);
}

bool driver_check_allocation(const struct gpu *gpu, CUresult result, size_t bytes,
                             struct error *err)
{
    if (result == CUDA_ERROR_OUT_OF_MEMORY)
        return error_set(err, ERROR_SYSTEM,
                         "the GPU is out of memory: %.1f MiB more could not be had. Measuring "
                         "takes about three times the size of the data, so make it smaller, or "
                         "free the GPU",
                         (double)bytes / (1 << 20));
    return driver_check(gpu, result, "allocate device memory", err);
}

bool driver_check_room(const struct gpu *gpu, size_t bytes, struct error *err)
{
    size_t free_bytes = 0, total_bytes = 0;
    bool is_full = gpu->is_under_windows &&
                   gpu->driver.cuMemGetInfo(&free_bytes, &total_bytes) == CUDA_SUCCESS &&
                   bytes > free_bytes;
    return !is_full || driver_check_allocation(gpu, CUDA_ERROR_OUT_OF_MEMORY, bytes, err);
}

struct owned {
    struct gpu *gpu;
    void (*release)(struct gpu *, uint64_t);
    uint64_t handle;
};

static void release_owned(void *resource)
{
    struct owned *owned = resource;
    owned->release(owned->gpu, owned->handle);
}

void driver_defer(struct arena *arena, struct gpu *gpu, void (*release)(struct gpu *, uint64_t),
                  uint64_t handle)
{
    struct owned *owned = ARENA_NEW(arena, struct owned, 1);
    *owned = (struct owned){gpu, release, handle};
    arena_defer(arena, release_owned, owned);
}
