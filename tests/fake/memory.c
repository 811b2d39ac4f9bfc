/* Device memory, which is the host's. */
#include "fake.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static size_t bytes_in_use;

CUresult cuMemGetInfo(size_t *free, size_t *total)
{
    *total = (size_t)fake_setting("FAKE_GPU_MIB", 1024) << 20;
    *free = *total > bytes_in_use ? *total - bytes_in_use : 0;
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *dptr, size_t bytesize)
{
    void *memory = NULL;
    bool is_full = bytes_in_use + bytesize > (size_t)fake_setting("FAKE_GPU_MIB", 1024) << 20;
    if ((is_full && !fake_setting("FAKE_GPU_SPILLS", 0)) ||
        posix_memalign(&memory, 512, bytesize) != 0)
        return CUDA_ERROR_OUT_OF_MEMORY;
    bytes_in_use += malloc_usable_size(memory);
    fake_log_usage("memory", (double)malloc_usable_size(memory));
    *dptr = (CUdeviceptr)memory;
    fake_add_range((struct fake_range){*dptr, bytesize, *dptr, bytesize});
    return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr dptr)
{
    bytes_in_use -= malloc_usable_size((void *)dptr);
    fake_log_usage("memory", -(double)malloc_usable_size((void *)dptr));
    fake_remove_range(dptr);
    free((void *)dptr);
    return CUDA_SUCCESS;
}

static CUresult copy(void *to, const void *from, size_t bytes)
{
    if (bytes)
        memcpy(to, from, bytes);
    return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoD(CUdeviceptr dstDevice, const void *srcHost, size_t ByteCount)
{
    const char *path = getenv("FAKE_GPU_UPLOAD_LOG");
    FILE *log = path ? fopen(path, "a") : NULL;
    if (log) {
        fprintf(log, "%zu\n", ByteCount);
        fclose(log);
    }
    return copy((void *)dstDevice, srcHost, ByteCount);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr dstDevice, const void *srcHost, size_t ByteCount,
                           CUstream hStream)
{
    return copy((void *)dstDevice, srcHost, ByteCount);
}

CUresult cuMemcpyDtoH(void *dstHost, CUdeviceptr srcDevice, size_t ByteCount)
{
    copy(dstHost, (void *)srcDevice, ByteCount);
    return cuCtxSynchronize();
}

CUresult cuMemHostRegister(void *p, size_t bytesize, unsigned Flags)
{
    if (fake_setting("FAKE_GPU_UNPINNED", 0))
        return CUDA_ERROR_OUT_OF_MEMORY;
    fake_log_usage("pinned", 1);
    return CUDA_SUCCESS;
}

CUresult cuMemHostUnregister(void *p)
{
    fake_log_usage("pinned", -1);
    return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr dstDevice, CUdeviceptr srcDevice, size_t ByteCount,
                           CUstream hStream)
{
    fake_count_traffic(ByteCount);
    return copy((void *)dstDevice, (void *)srcDevice, ByteCount);
}

CUresult cuMemcpy2DUnaligned(const CUDA_MEMCPY2D *pCopy)
{
    for (size_t row = 0; row < pCopy->Height; row++)
        copy((char *)pCopy->dstHost + row * pCopy->dstPitch,
             (char *)pCopy->srcDevice + row * pCopy->srcPitch, pCopy->WidthInBytes);
    return CUDA_SUCCESS;
}

CUresult cuMemsetD8Async(CUdeviceptr dstDevice, unsigned char uc, size_t N, CUstream hStream)
{
    memset((void *)dstDevice, uc, N);
    return CUDA_SUCCESS;
}
