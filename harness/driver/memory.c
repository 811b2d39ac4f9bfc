#include "driver/memory.h"

#include "driver/driver.h"

static void release_memory(struct gpu *gpu, uint64_t address)
{
    gpu->driver.cuMemFree(address);
}

bool gpu_alloc(struct arena *arena, struct gpu *gpu, size_t bytes, gpu_address *address,
               struct error *err)
{
    CUdeviceptr pointer = 0;
    if (!driver_check_room(gpu, bytes, err))
        return false;
    /* Whole 16-byte words, so that the tools' kernels need no tail. */
    CUresult result =
        gpu->driver.cuMemAlloc(&pointer, bytes / 16 * 16 + 16 * (bytes % 16 || !bytes));
    if (!driver_check_allocation(gpu, result, bytes, err))
        return false;
    driver_defer(arena, gpu, release_memory, pointer);
    *address = pointer;
    return true;
}

bool gpu_clear(struct gpu *gpu, gpu_address to, size_t bytes, struct error *err)
{
    return DRIVER_TRY(gpu, "clear device memory", err, cuMemsetD8Async(to, 0, bytes, NULL));
}

bool gpu_copy(struct gpu *gpu, gpu_address to, gpu_address from, size_t bytes, struct error *err)
{
    return DRIVER_TRY(gpu, "copy device memory", err, cuMemcpyDtoDAsync(to, from, bytes, NULL));
}

bool gpu_upload(struct gpu *gpu, gpu_address to, const void *from, size_t bytes, struct error *err)
{
    return DRIVER_TRY(gpu, "copy to the GPU", err, cuMemcpyHtoD(to, from, bytes));
}

bool gpu_download(struct gpu *gpu, void *to, gpu_address from, size_t bytes, struct error *err)
{
    return DRIVER_TRY(gpu, "copy from the GPU", err, cuMemcpyDtoH(to, from, bytes));
}

static void unpin(struct gpu *gpu, uint64_t memory)
{
    gpu->driver.cuMemHostUnregister((void *)memory);
}

void gpu_pin(struct arena *arena, struct gpu *gpu, void *memory, size_t bytes)
{
    if (gpu->driver.cuMemHostRegister(memory, bytes, 0) == CUDA_SUCCESS)
        driver_defer(arena, gpu, unpin, (uintptr_t)memory);
}

bool gpu_gather(struct gpu *gpu, void *to, gpu_address from, size_t bytes, size_t stride,
                size_t count, struct error *err)
{
    CUDA_MEMCPY2D copy = {.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                          .srcDevice = from,
                          .srcPitch = stride,
                          .dstMemoryType = CU_MEMORYTYPE_HOST,
                          .dstHost = to,
                          .dstPitch = bytes,
                          .WidthInBytes = bytes,
                          .Height = count};
    return DRIVER_TRY(gpu, "copy from the GPU", err, cuMemcpy2DUnaligned(&copy));
}
