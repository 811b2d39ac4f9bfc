/* Which addresses are device memory. */
#include "fake.h"

#include <pthread.h>
#include <stdlib.h>

static struct link {
    struct fake_range range;
    struct link *next;
} * ranges;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* Where the link to its range is, or else the list's end. */
static struct link **locate(CUdeviceptr address)
{
    struct link **at = &ranges;
    while (*at && address - (*at)->range.start >= (*at)->range.bytes)
        at = &(*at)->next;
    return at;
}

void fake_add_range(struct fake_range range)
{
    struct link *link = malloc(sizeof *link);
    if (!link)
        abort();
    pthread_mutex_lock(&lock);
    *link = (struct link){range, ranges};
    ranges = link;
    pthread_mutex_unlock(&lock);
}

void fake_remove_range(CUdeviceptr start)
{
    pthread_mutex_lock(&lock);
    struct link **at = locate(start), *link = *at;
    if (link)
        *at = link->next;
    pthread_mutex_unlock(&lock);
    free(link);
}

/* All zeros if there is none. */
static struct fake_range range_of(CUdeviceptr address)
{
    pthread_mutex_lock(&lock);
    const struct link *link = *locate(address);
    struct fake_range range = link ? link->range : (struct fake_range){0};
    pthread_mutex_unlock(&lock);
    return range;
}

CUresult cuMemGetAddressRange(CUdeviceptr *pbase, size_t *psize, CUdeviceptr dptr)
{
    struct fake_range range = range_of(dptr);
    if (!range.bytes)
        return CUDA_ERROR_NOT_FOUND;
    *pbase = range.start;
    *psize = range.bytes;
    return CUDA_SUCCESS;
}

CUresult cuPointerGetAttribute(void *data, CUpointer_attribute attribute, CUdeviceptr ptr)
{
    struct fake_range range = range_of(ptr);
    if (!range.bytes)
        return CUDA_ERROR_INVALID_VALUE;
    switch (attribute) {
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
        *(CUdeviceptr *)data = range.reserved_start;
        return CUDA_SUCCESS;
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
        *(size_t *)data = range.reserved_bytes;
        return CUDA_SUCCESS;
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        *(unsigned *)data =
            fake_setting("FAKE_GPU_PINNED", 0) ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
        return CUDA_SUCCESS;
    default:
        return CUDA_ERROR_INVALID_VALUE;
    }
}
