/* Arrays, which hold their texels in rows, and copies to and from them. */
#include "fake.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_LEVELS = 32 };

struct CUarray_st {
    CUDA_ARRAY3D_DESCRIPTOR shape;
    size_t row_bytes, rows, slices;
    char *texels;
};

struct CUmipmappedArray_st {
    unsigned count;
    CUarray levels[MOST_LEVELS];
};

/* Compressed and packed formats get more room than they need. */
static size_t texel_bytes(const CUDA_ARRAY3D_DESCRIPTOR *shape)
{
    switch (shape->Format) {
    case CU_AD_FORMAT_UNSIGNED_INT8:
    case CU_AD_FORMAT_SIGNED_INT8:
        return shape->NumChannels;
    case CU_AD_FORMAT_UNSIGNED_INT16:
    case CU_AD_FORMAT_SIGNED_INT16:
    case CU_AD_FORMAT_HALF:
        return (size_t)2 * shape->NumChannels;
    case CU_AD_FORMAT_UNSIGNED_INT32:
    case CU_AD_FORMAT_SIGNED_INT32:
    case CU_AD_FORMAT_FLOAT:
        return (size_t)4 * shape->NumChannels;
    default:
        return 16;
    }
}

static size_t bytes_of(const struct CUarray_st *array)
{
    return array->row_bytes * array->rows * array->slices;
}

static bool is_flat(const struct CUarray_st *array)
{
    static const char ZEROS[4];
    size_t word = sizeof ZEROS;
    return bytes_of(array) >= word && memcmp(array->texels, ZEROS, word) != 0 &&
           memcmp(array->texels, array->texels + word, bytes_of(array) - word) == 0;
}

CUresult cuArray3DCreate(CUarray *pHandle, const CUDA_ARRAY3D_DESCRIPTOR *shape)
{
    struct CUarray_st array = {.shape = *shape,
                               .row_bytes = shape->Width * texel_bytes(shape),
                               .rows = shape->Height ? shape->Height : 1,
                               .slices = shape->Depth ? shape->Depth : 1};
    *pHandle = calloc(1, sizeof array + bytes_of(&array));
    if (!*pHandle)
        return CUDA_ERROR_OUT_OF_MEMORY;
    array.texels = (char *)(*pHandle + 1);
    **pHandle = array;
    fake_log_usage("memory", (double)bytes_of(&array));
    if (shape->Flags & CUDA_ARRAY3D_TEXTURE_GATHER)
        fake_log_usage("gather", (double)bytes_of(&array));
    return CUDA_SUCCESS;
}

CUresult cuArrayDestroy(CUarray hArray)
{
    if (hArray && is_flat(hArray))
        fake_log_usage("flat", (double)bytes_of(hArray));
    fake_log_usage("memory", hArray ? -(double)bytes_of(hArray) : 0);
    free(hArray);
    return CUDA_SUCCESS;
}

CUresult cuArray3DGetDescriptor(CUDA_ARRAY3D_DESCRIPTOR *pArrayDescriptor, CUarray hArray)
{
    *pArrayDescriptor = hArray->shape;
    return CUDA_SUCCESS;
}

static size_t halve(size_t extent)
{
    return extent > 1 ? extent / 2 : extent;
}

CUresult cuMipmappedArrayCreate(CUmipmappedArray *pHandle, const CUDA_ARRAY3D_DESCRIPTOR *first,
                                unsigned levels)
{
    CUDA_ARRAY3D_DESCRIPTOR shape = *first;
    CUmipmappedArray made = *pHandle = calloc(1, sizeof *made);
    if (!made)
        return CUDA_ERROR_OUT_OF_MEMORY;
    CUresult result = CUDA_SUCCESS;
    while (result == CUDA_SUCCESS && made->count < levels && made->count < MOST_LEVELS) {
        result = cuArray3DCreate(&made->levels[made->count++], &shape);
        shape.Width = halve(shape.Width);
        shape.Height = halve(shape.Height);
        if (!(shape.Flags & (CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_CUBEMAP)))
            shape.Depth = halve(shape.Depth);
    }
    return result;
}

CUresult cuMipmappedArrayGetLevel(CUarray *pLevelArray, CUmipmappedArray array, unsigned level)
{
    if (level >= array->count)
        return CUDA_ERROR_INVALID_VALUE;
    *pLevelArray = array->levels[level];
    return CUDA_SUCCESS;
}

CUresult cuMipmappedArrayDestroy(CUmipmappedArray array)
{
    for (unsigned level = 0; level < array->count; level++)
        cuArrayDestroy(array->levels[level]);
    free(array);
    return CUDA_SUCCESS;
}

/* One side of a copy. */
struct side {
    CUmemorytype memory;
    const void *host;
    CUdeviceptr device;
    CUarray array;
    size_t x, y, z, pitch, height;
};

#define SIDE(copy, end)                                                                            \
    (struct side)                                                                                  \
    {                                                                                              \
        (copy)->end##MemoryType, (copy)->end##Host, (copy)->end##Device, (copy)->end##Array,       \
            (copy)->end##XInBytes, (copy)->end##Y, (copy)->end##Z, (copy)->end##Pitch,             \
            (copy)->end##Height                                                                    \
    }

/* NULL if it lies outside an array. */
static char *row_of(struct side side, size_t bytes, size_t y, size_t z)
{
    y += side.y;
    z += side.z;
    if (side.memory != CU_MEMORYTYPE_ARRAY)
        return (side.memory == CU_MEMORYTYPE_HOST ? (char *)side.host : (char *)side.device) +
               (z * side.height + y) * side.pitch + side.x;
    CUarray array = side.array;
    if (side.x + bytes > array->row_bytes || y >= array->rows || z >= array->slices)
        return NULL;
    return array->texels + (z * array->rows + y) * array->row_bytes + side.x;
}

CUresult cuMemcpy3DAsync(const CUDA_MEMCPY3D *pCopy, CUstream hStream)
{
    if (pCopy->srcMemoryType == CU_MEMORYTYPE_DEVICE && pCopy->dstMemoryType == CU_MEMORYTYPE_ARRAY)
        fake_keep_handle();
    for (size_t z = 0; z < pCopy->Depth; z++) {
        for (size_t y = 0; y < pCopy->Height; y++) {
            char *to = row_of(SIDE(pCopy, dst), pCopy->WidthInBytes, y, z);
            const char *from = row_of(SIDE(pCopy, src), pCopy->WidthInBytes, y, z);
            if (!to || !from)
                return CUDA_ERROR_INVALID_VALUE;
            memcpy(to, from, pCopy->WidthInBytes);
        }
    }
    return CUDA_SUCCESS;
}

CUresult cuMemcpy3D(const CUDA_MEMCPY3D *pCopy)
{
    return cuMemcpy3DAsync(pCopy, NULL);
}
