/* The device, and the names of errors. */
#include "fake.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

long fake_setting(const char *name, long otherwise)
{
    const char *value = getenv(name);
    return value ? strtol(value, NULL, 10) : otherwise;
}

#define NAMED(code, meaning)                                                                       \
    {                                                                                              \
        code, #code, meaning                                                                       \
    }

static const struct failure {
    CUresult code;
    const char *name, *meaning;
} FAILURES[] = {
    NAMED(CUDA_ERROR_INVALID_VALUE, "invalid argument"),
    NAMED(CUDA_ERROR_NOT_SUPPORTED, "operation not supported"),
    NAMED(CUDA_ERROR_OUT_OF_MEMORY, "out of memory"),
    NAMED(CUDA_ERROR_NO_DEVICE, "no CUDA-capable device is detected"),
    NAMED(CUDA_ERROR_ILLEGAL_ADDRESS, "an illegal memory access was encountered"),
    NAMED(CUDA_ERROR_ASSERT, "device-side assert triggered"),
    NAMED(CUDA_ERROR_INVALID_IMAGE, "the fake driver needs the ptxas of tests/fake/compiler"),
};

static struct failure failure_of(CUresult code)
{
    for (size_t i = 0; i < COUNT_OF(FAILURES); i++)
        if (FAILURES[i].code == code)
            return FAILURES[i];
    return (struct failure){0};
}

CUresult cuGetErrorName(CUresult error, const char **pStr)
{
    *pStr = failure_of(error).name;
    return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult error, const char **pStr)
{
    *pStr = failure_of(error).meaning;
    return CUDA_SUCCESS;
}

CUresult cuInit(unsigned Flags)
{
    const char *sign = getenv("FAKE_GPU_LOST_WITH");
    bool lost = sign && access(sign, F_OK) == 0;
    fake_inject();
    return fake_setting("FAKE_GPU_COUNT", 1) && !lost ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuDriverGetVersion(int *driverVersion)
{
    *driverVersion = (int)fake_setting("FAKE_GPU_DRIVER", CUDA_VERSION);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count)
{
    *count = (int)fake_setting("FAKE_GPU_COUNT", 1);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    *device = ordinal;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int len, CUdevice dev)
{
    const char *model = getenv("FAKE_GPU_MODEL");
    snprintf(name, (size_t)len, "%s (times are invented)", model ? model : "Fake GPU");
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice dev)
{
    long number = fake_setting("FAKE_GPU_ID", getpid());
    *uuid = (CUuuid){0};
    memcpy(uuid->bytes, &number, sizeof number);
    return CUDA_SUCCESS;
}

static int attribute(CUdevice_attribute which)
{
    switch (which) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
        return (int)fake_setting("FAKE_GPU_ARCH", 90) / 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
        return (int)fake_setting("FAKE_GPU_ARCH", 90) % 10;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
        return 2;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR:
        return 2048;
    case CU_DEVICE_ATTRIBUTE_CLOCK_RATE:
        return FAKE_CLOCK_MHZ * 1000;
    case CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT:
        return 512;
    case CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT:
        return 32;
    case CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT:
        return (int)fake_setting("FAKE_GPU_WATCHDOG", 0);
    default: /* sizes and extents */
        return 1 << 16;
    }
}

CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev)
{
    *pi = attribute(attrib);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetTexture1DLinearMaxWidth(size_t *maxWidthInElements, CUarray_format format,
                                            unsigned numChannels, CUdevice dev)
{
    *maxWidthInElements = 1 << 28;
    return CUDA_SUCCESS;
}

CUcontext fake_context(void)
{
    static char context;
    return (CUcontext)&context;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev)
{
    const char *path = getenv("FAKE_GPU_CONTEXT_LOG");
    FILE *log =
        path && strcmp(program_invocation_short_name, "texcost") == 0 ? fopen(path, "a") : NULL;
    if (log) {
        const char *visible = getenv("CUDA_VISIBLE_DEVICES");
        fprintf(log, "opened %s\n", visible ? visible : "any");
        fclose(log);
    }
    *pctx = fake_context();
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxReset(CUdevice dev)
{
    return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *device)
{
    *device = 0;
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext ctx)
{
    return CUDA_SUCCESS;
}
