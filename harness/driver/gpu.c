#include "driver/gpu.h"

#include "driver/driver.h"
#include "driver/timer.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int attribute(const struct gpu *gpu, CUdevice_attribute which)
{
    int value = 0;
    gpu->driver.cuDeviceGetAttribute(&value, which, gpu->device);
    return value;
}

#define MOST(name) CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE##name

static void read_limits(struct gpu *gpu)
{
    enum { PLAIN_NUMBERS = 3 };
    static const struct {
        const char *name;
        CUdevice_attribute attributes[3];
    } LIMITS[] = {
        {"texture_alignment", {CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT}},
        {"pitch_alignment", {CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT}},
        {"shared_bytes", {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN}},
        {"pitch", {MOST(2D_LINEAR_WIDTH), MOST(2D_LINEAR_HEIGHT), MOST(2D_LINEAR_PITCH)}},
        {"array1", {MOST(1D_WIDTH)}},
        {"array2", {MOST(2D_WIDTH), MOST(2D_HEIGHT)}},
        {"array3", {MOST(3D_WIDTH), MOST(3D_HEIGHT), MOST(3D_DEPTH)}},
        {"array3_alternate",
         {MOST(3D_WIDTH_ALTERNATE), MOST(3D_HEIGHT_ALTERNATE), MOST(3D_DEPTH_ALTERNATE)}},
        {"mipmapped1", {MOST(1D_MIPMAPPED_WIDTH)}},
        {"mipmapped2", {MOST(2D_MIPMAPPED_WIDTH), MOST(2D_MIPMAPPED_HEIGHT)}},
        {"layered1", {MOST(1D_LAYERED_WIDTH), MOST(1D_LAYERED_LAYERS)}},
        {"layered2", {MOST(2D_LAYERED_WIDTH), MOST(2D_LAYERED_HEIGHT), MOST(2D_LAYERED_LAYERS)}},
        {"cube", {MOST(CUBEMAP_WIDTH)}},
        {"layered_cube", {MOST(CUBEMAP_LAYERED_WIDTH), MOST(CUBEMAP_LAYERED_LAYERS)}},
    };
    for (size_t i = 0; i < COUNT_OF(LIMITS); i++) {
        struct gpu_limit limit = {.name = LIMITS[i].name, .is_list = i >= PLAIN_NUMBERS};
        for (; limit.count < 3 && LIMITS[i].attributes[limit.count]; limit.count++)
            limit.extents[limit.count] = attribute(gpu, LIMITS[i].attributes[limit.count]);
        LIST_PUSH(gpu->arena, &gpu->info.limits, limit);
    }
    size_t linear = 0;
    gpu->driver.cuDeviceGetTexture1DLinearMaxWidth(&linear, CU_AD_FORMAT_FLOAT, 1, gpu->device);
    LIST_PUSH(gpu->arena, &gpu->info.limits,
              (struct gpu_limit){"linear", {(long long)linear}, 1, false});
}

/* The driver says only whether there is a limit. These are the defaults of Windows and of X. */
static double read_watchdog_s(const struct gpu *gpu)
{
    if (!attribute(gpu, CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT))
        return INFINITY;
    return gpu->is_under_windows ? 2 : 5;
}

static void read_info(struct gpu *gpu)
{
    struct gpu_info *info = &gpu->info;
    gpu->driver.cuDeviceGetName(info->name, sizeof info->name, gpu->device);
    gpu->driver.cuDriverGetVersion(&info->driver_version);
    (void)snprintf(info->arch, sizeof info->arch, "sm_%d%d",
                   attribute(gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
                   attribute(gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
    info->multiprocessors = attribute(gpu, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    info->threads_per_multiprocessor =
        attribute(gpu, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
    info->l2_bytes = (size_t)attribute(gpu, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
    info->clock_mhz = attribute(gpu, CU_DEVICE_ATTRIBUTE_CLOCK_RATE) / 1e3;
    info->memory_clock_mhz = attribute(gpu, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE) / 1e3;
    gpu->is_under_windows = getenv("WSL_DISTRO_NAME") || access("/dev/dxg", F_OK) == 0;
    info->watchdog_s = read_watchdog_s(gpu);
    read_limits(gpu);
}

static bool find_device(struct gpu *gpu, struct error *err)
{
    static const char *const NAMES[] = {DRIVER_CALLS(LIBRARY_NAME)};
    if (!library_load(DRIVER_LIBRARY, NAMES, COUNT_OF(NAMES), &gpu->driver, err))
        return error_set(err, ERROR_NO_GPU,
                         "no NVIDIA driver was found (%s). Install the driver, or use --dry-run or "
                         "`texcost stats`, which need no GPU",
                         err->text);
    int count = 0;
    if (!DRIVER_TRY(gpu, "start the NVIDIA driver", err, cuInit(0)) ||
        !DRIVER_TRY(gpu, "count the GPUs", err, cuDeviceGetCount(&count)))
        return error_set(err, ERROR_NO_GPU,
                         "no usable GPU: %s. Check nvidia-smi and CUDA_VISIBLE_DEVICES, or use "
                         "--dry-run, which needs no GPU",
                         err->text);
    if (gpu->ordinal >= count)
        return error_set(err, ERROR_NO_GPU, "there is no GPU %d: --device counts %d from 0",
                         gpu->ordinal, count);
    return DRIVER_TRY(gpu, "open the GPU", err, cuDeviceGet(&gpu->device, gpu->ordinal));
}

struct gpu *gpu_open(struct arena *arena, int ordinal, struct error *err)
{
    struct gpu *gpu = ARENA_NEW(arena, struct gpu, 1);
    gpu->arena = arena;
    gpu->ordinal = ordinal;
    /* All our work is in one stream. The driver's seven other queues would take about 0.1 s to set
     * up and tear down. It reads this as it starts. */
    (void)setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", false);
    if (!find_device(gpu, err)) {
        err->kind = ERROR_NO_GPU;
        return NULL;
    }
    read_info(gpu);
    return gpu;
}

bool gpu_start(struct gpu *gpu, const char *cupti, struct error *err)
{
    gpu->cupti = cupti;
    if (!timer_start(gpu, err))
        return false;
    if (DRIVER_TRY(gpu, "use the GPU", err, cuDevicePrimaryCtxRetain(&gpu->context, gpu->device)) &&
        DRIVER_TRY(gpu, "use the GPU", err, cuCtxSetCurrent(gpu->context)))
        return true;
    err->kind = ERROR_NO_GPU;
    return false;
}

const struct gpu_info *gpu_info(const struct gpu *gpu)
{
    return &gpu->info;
}

bool gpu_finish(struct gpu *gpu, struct error *err)
{
    return DRIVER_TRY(gpu, "run the kernel", err, cuCtxSynchronize());
}
