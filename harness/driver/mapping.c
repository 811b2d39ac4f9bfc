#include "driver/mapping.h"

#include "driver/driver.h"
#include "driver/memory.h"

#include <inttypes.h>

/* The driver takes address space from the system in aligned pieces of this size. */
enum { DRIVER_PIECE_BYTES = 32 << 20 };

static int compare_starts(const void *a, const void *b)
{
    const struct address_range *first = a, *second = b;
    return (first->start > second->start) - (first->start < second->start);
}

/* The fewest ranges of whole, aligned units that cover some ranges. */
static address_range_list cover(struct arena *arena, address_range_list ranges, size_t unit)
{
    address_range_list sorted = {0}, covering = {0};
    LIST_EACH (range, &ranges)
        LIST_PUSH(arena, &sorted, *range);
    LIST_SORT(&sorted, compare_starts);
    LIST_EACH (range, &sorted) {
        gpu_address start = range->start / unit * unit;
        gpu_address end = (range->start + range->bytes + unit - 1) / unit * unit;
        struct address_range *last = covering.count ? &covering.items[covering.count - 1] : NULL;
        if (!last || start > last->start + last->bytes)
            LIST_PUSH(arena, &covering, (struct address_range){start, end - start});
        else if (end > last->start + last->bytes)
            last->bytes = end - last->start;
    }
    return covering;
}

static void release_reservation(struct gpu *gpu, uint64_t owned)
{
    const struct address_range *range = (const struct address_range *)owned;
    gpu->driver.cuMemAddressFree(range->start, range->bytes);
}

static void release_mapping(struct gpu *gpu, uint64_t owned)
{
    const struct address_range *range = (const struct address_range *)owned;
    gpu->driver.cuCtxSynchronize(); /* unlike freeing, unmapping need not wait for the GPU */
    gpu->driver.cuMemUnmap(range->start, range->bytes);
}

/* The driver takes the address as a hint, and answers with another if it cannot give that one. */
static bool reserve(struct arena *arena, struct gpu *gpu, const struct address_range *range)
{
    CUdeviceptr given = 0;
    if (gpu->driver.cuMemAddressReserve(&given, range->bytes, 0, range->start, 0) != CUDA_SUCCESS)
        return false;
    if (given == range->start)
        driver_defer(arena, gpu, release_reservation, (uintptr_t)range);
    else
        gpu->driver.cuMemAddressFree(given, range->bytes);
    return given == range->start;
}

/* A whole piece suits the driver best, but part of it may be in use while the pages are free. */
static bool reserve_pages(struct arena *arena, struct gpu *gpu, address_range_list pages,
                          struct error *err)
{
    address_range_list pieces = cover(arena, pages, DRIVER_PIECE_BYTES);
    LIST_EACH (piece, &pieces) {
        if (reserve(arena, gpu, piece))
            continue;
        LIST_EACH (run, &pages)
            if (run->start - piece->start < piece->bytes && !reserve(arena, gpu, run))
                return error_set(err, ERROR_TAKEN, "the addresses from 0x%" PRIx64 " to 0x%" PRIx64,
                                 run->start, run->start + run->bytes);
    }
    return true;
}

static bool map(struct arena *arena, struct gpu *gpu, const CUmemAllocationProp *kind,
                const struct address_range *run, struct error *err)
{
    static const char DOING[] = "map device memory";
    CUmemGenericAllocationHandle memory = 0;
    if (!driver_check_room(gpu, run->bytes, err) ||
        !driver_check_allocation(gpu, gpu->driver.cuMemCreate(&memory, run->bytes, kind, 0),
                                 run->bytes, err))
        return false;
    bool mapped = DRIVER_TRY(gpu, DOING, err, cuMemMap(run->start, run->bytes, 0, memory, 0));
    gpu->driver.cuMemRelease(memory); /* it lasts until it is unmapped */
    if (!mapped)
        return false;
    driver_defer(arena, gpu, release_mapping, (uintptr_t)run);
    CUmemAccessDesc access = {kind->location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    return DRIVER_TRY(gpu, DOING, err, cuMemSetAccess(run->start, run->bytes, &access, 1)) &&
           gpu_clear(gpu, run->start, run->bytes, err);
}

bool gpu_map_ranges(struct arena *arena, struct gpu *gpu, address_range_list ranges,
                    struct error *err)
{
    if (!ranges.count)
        return true;
    const CUmemAllocationProp kind = {
        .type = CU_MEM_ALLOCATION_TYPE_PINNED,
        .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = gpu->device}};
    size_t page_bytes = 0;
    if (!DRIVER_TRY(
            gpu, "map device memory", err,
            cuMemGetAllocationGranularity(&page_bytes, &kind, CU_MEM_ALLOC_GRANULARITY_MINIMUM)))
        return false;
    address_range_list pages = cover(arena, ranges, page_bytes);
    if (!reserve_pages(arena, gpu, pages, err))
        return false;
    LIST_EACH (run, &pages)
        if (!map(arena, gpu, &kind, run, err))
            return false;
    return true;
}
