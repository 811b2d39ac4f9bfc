/* The CUDA driver, loaded at run time. Private to this folder. */
#pragma once

#include "base/library.h"
#include "driver/info.h"

#include <cuda.h>
#include <stdint.h>

#define DRIVER_LIBRARY "libcuda.so.1"

#define DRIVER_CALLS(X)                                                                            \
    X(cuInit)                                                                                      \
    X(cuDriverGetVersion)                                                                          \
    X(cuGetErrorName)                                                                              \
    X(cuGetErrorString)                                                                            \
    X(cuDeviceGetCount)                                                                            \
    X(cuDeviceGet)                                                                                 \
    X(cuDeviceGetName)                                                                             \
    X(cuDeviceGetAttribute)                                                                        \
    X(cuDeviceGetTexture1DLinearMaxWidth)                                                          \
    X(cuDevicePrimaryCtxRetain)                                                                    \
    X(cuCtxSetCurrent)                                                                             \
    X(cuCtxSynchronize)                                                                            \
    X(cuMemGetInfo)                                                                                \
    X(cuMemAlloc)                                                                                  \
    X(cuMemGetAllocationGranularity)                                                               \
    X(cuMemAddressReserve)                                                                         \
    X(cuMemAddressFree)                                                                            \
    X(cuMemCreate)                                                                                 \
    X(cuMemRelease)                                                                                \
    X(cuMemMap)                                                                                    \
    X(cuMemUnmap)                                                                                  \
    X(cuMemSetAccess)                                                                              \
    X(cuMemFree)                                                                                   \
    X(cuMemHostRegister)                                                                           \
    X(cuMemHostUnregister)                                                                         \
    X(cuMemcpyHtoD)                                                                                \
    X(cuMemcpyDtoH)                                                                                \
    X(cuMemcpyDtoDAsync)                                                                           \
    X(cuMemcpy2DUnaligned)                                                                         \
    X(cuMemcpy3DAsync)                                                                             \
    X(cuMemsetD8Async)                                                                             \
    X(cuArray3DCreate)                                                                             \
    X(cuArrayDestroy)                                                                              \
    X(cuMipmappedArrayCreate)                                                                      \
    X(cuMipmappedArrayGetLevel)                                                                    \
    X(cuMipmappedArrayDestroy)                                                                     \
    X(cuTexObjectCreate)                                                                           \
    X(cuTexObjectDestroy)                                                                          \
    X(cuSurfObjectCreate)                                                                          \
    X(cuSurfObjectDestroy)                                                                         \
    X(cuModuleLoadData)                                                                            \
    X(cuModuleUnload)                                                                              \
    X(cuModuleGetFunction)                                                                         \
    X(cuModuleGetGlobal)                                                                           \
    X(cuFuncSetAttribute)                                                                          \
    X(cuOccupancyMaxActiveBlocksPerMultiprocessor)                                                 \
    X(cuEventCreate)                                                                               \
    X(cuEventRecord)                                                                               \
    X(cuEventDestroy)                                                                              \
    X(cuLaunchKernel)

struct driver {
    DRIVER_CALLS(LIBRARY_MEMBER)
};

struct gpu {
    struct arena *arena;
    struct driver driver;
    int ordinal;
    CUdevice device;
    CUcontext context;
    struct gpu_info info;
    bool is_under_windows; /* in WSL 2 */
    const char *cupti;     /* the library's path */
    size_t launches;       /* since the timer was last read */
    struct timer *timer;
    struct tools *tools;
    struct counters *counters;
    struct upload_cache *upload_cache;
};

/* True on success. Otherwise sets *err to what was being done and the driver's reason. */
bool driver_check(const struct gpu *gpu, CUresult result, const char *doing, struct error *err);

/* The same for an allocation, with advice if the device is full. */
bool driver_check_allocation(const struct gpu *gpu, CUresult result, size_t bytes,
                             struct error *err);

/* To be called before any allocation. Windows does not refuse one that the GPU has no room for: it
 * moves memory to the host, and kernels would then be timed over PCIe. */
bool driver_check_room(const struct gpu *gpu, size_t bytes, struct error *err);

#define DRIVER_TRY(gpu, doing, err, call) driver_check(gpu, (gpu)->driver.call, doing, err)

/* Has the arena call release(gpu, handle) when it ends. */
void driver_defer(struct arena *arena, struct gpu *gpu, void (*release)(struct gpu *, uint64_t),
                  uint64_t handle);
