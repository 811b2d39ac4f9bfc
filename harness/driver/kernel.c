#include "driver/kernel.h"

#include "driver/driver.h"

#include <stdlib.h>
#include <string.h>

static void release_module(struct gpu *gpu, uint64_t module)
{
    gpu->driver.cuModuleUnload((CUmodule)module);
}

struct gpu_module *gpu_load(struct arena *arena, struct gpu *gpu, struct span cubin,
                            struct error *err)
{
    CUmodule module = NULL;
    /* The driver reads the image in place, so it must be aligned, and stay. */
    const char *image = span_copy(arena, cubin);
    if (!DRIVER_TRY(gpu, "load the machine code", err, cuModuleLoadData(&module, image)))
        return NULL;
    driver_defer(arena, gpu, release_module, (uint64_t)module);
    return (struct gpu_module *)module;
}

struct gpu_kernel *gpu_find_kernel(struct gpu *gpu, struct gpu_module *module, struct span symbol,
                                   unsigned shared_bytes, struct error *err)
{
    CUfunction function = NULL;
    char *name = strndup(symbol.at, symbol.length);
    bool found = DRIVER_TRY(gpu, "find the kernel", err,
                            cuModuleGetFunction(&function, (CUmodule)module, name));
    free(name);
    if (!found)
        return NULL;
    if (shared_bytes &&
        !DRIVER_TRY(gpu, "give the kernel that much shared memory", err,
                    cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                       (int)shared_bytes)))
        return NULL;
    return (struct gpu_kernel *)function;
}

gpu_address gpu_find_global(struct gpu *gpu, struct gpu_module *module, struct span symbol)
{
    CUdeviceptr address = 0;
    size_t bytes = 0;
    char *name = strndup(symbol.at, symbol.length);
    CUresult result = gpu->driver.cuModuleGetGlobal(&address, &bytes, (CUmodule)module, name);
    free(name);
    return result == CUDA_SUCCESS ? address : 0;
}

bool gpu_launch(struct gpu *gpu, struct gpu_kernel *kernel, const struct gpu_shape *shape,
                void **params, struct error *err)
{
    CUresult result = gpu->driver.cuLaunchKernel(
        (CUfunction)kernel, shape->grid[0], shape->grid[1], shape->grid[2], shape->block[0],
        shape->block[1], shape->block[2], shape->shared_bytes, NULL, params, NULL);
    if (result == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES)
        return error_set(err, ERROR_SYSTEM,
                         "the launch asks for too many resources: a block of %u threads needs more "
                         "registers or memory than this GPU has. Use a smaller block",
                         gpu_block_threads(shape));
    gpu->launches += result == CUDA_SUCCESS;
    return driver_check(gpu, result, "launch the kernel", err);
}

int gpu_resident_blocks(struct gpu *gpu, struct gpu_kernel *kernel, const struct gpu_shape *shape)
{
    int blocks = 0;
    gpu->driver.cuOccupancyMaxActiveBlocksPerMultiprocessor(
        &blocks, (CUfunction)kernel, (int)gpu_block_threads(shape), shape->shared_bytes);
    return blocks;
}

unsigned gpu_block_threads(const struct gpu_shape *shape)
{
    return shape->block[0] * shape->block[1] * shape->block[2];
}
