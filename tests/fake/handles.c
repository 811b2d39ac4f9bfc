/* Texture and surface objects, which share one series of numbers. The latest to be freed is the
 * next to be given. */
#include "fake.h"

enum { MOST_OBJECTS = 1 << 16 };

static uint64_t freed[MOST_OBJECTS], highest;
static size_t freed_count;

static CUresult take(unsigned long long *handle)
{
    if (!freed_count && highest + 1 >= MOST_OBJECTS)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *handle = freed_count ? freed[--freed_count] : ++highest;
    if (*handle == (uint64_t)fake_setting("FAKE_GPU_HELD", 0))
        *handle = ++highest;
    return CUDA_SUCCESS;
}

void fake_keep_handle(void)
{
    static unsigned long long kept;
    if (!kept)
        take(&kept);
}

static CUresult give_back(uint64_t handle)
{
    if (handle)
        freed[freed_count++] = handle;
    return CUDA_SUCCESS;
}

CUresult cuTexObjectCreate(CUtexObject *pTexObject, const CUDA_RESOURCE_DESC *pResDesc,
                           const CUDA_TEXTURE_DESC *pTexDesc,
                           const CUDA_RESOURCE_VIEW_DESC *pResViewDesc)
{
    return take(pTexObject);
}

CUresult cuSurfObjectCreate(CUsurfObject *pSurfObject, const CUDA_RESOURCE_DESC *pResDesc)
{
    return take(pSurfObject);
}

CUresult cuTexObjectDestroy(CUtexObject texObject)
{
    return give_back(texObject);
}

CUresult cuSurfObjectDestroy(CUsurfObject surfObject)
{
    return give_back(surfObject);
}
