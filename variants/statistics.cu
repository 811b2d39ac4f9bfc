// Kernels that sum up a texture's values, or the difference of two outputs, for `texcost tune`
// (harness/driver/statistics.c).
#include "statistics.h"

#define EACH_INDEX(i, count)                                                                       \
    for (tc_u64 i = (tc_u64)blockIdx.x * blockDim.x + threadIdx.x; i < (count);                    \
         i += (tc_u64)gridDim.x * blockDim.x)

template <class Signed, class Unsigned> __device__ double integer(tc_u64 address, bool is_signed)
{
    return is_signed ? double(*(const Signed *)address) : double(*(const Unsigned *)address);
}

__device__ double load(const tc_scalars &scalars, tc_u64 index)
{
    // Dividing is slow, and only rows with padding need it.
    const tc_u64 padding = scalars.row_bytes - scalars.per_row * scalars.bytes;
    tc_u64 at = scalars.address + index * scalars.bytes;
    if (padding)
        at += index / scalars.per_row * padding;
    if (scalars.is_float && scalars.bytes == 2) {
        float value;
        asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(*(const unsigned short *)at));
        return value;
    }
    if (scalars.is_float)
        return scalars.bytes == 4 ? *(const float *)at : *(const double *)at;
    if (scalars.bytes == 1)
        return integer<signed char, unsigned char>(at, scalars.is_signed);
    if (scalars.bytes == 2)
        return integer<short, unsigned short>(at, scalars.is_signed);
    return scalars.bytes == 4 ? integer<int, unsigned>(at, scalars.is_signed)
                              : integer<long long, tc_u64>(at, scalars.is_signed);
}

// Each warp leaves one part, and the host joins them.
template <class Part> __device__ void leave(Part part, Part *parts, Part (*join)(Part, Part))
{
    for (int distance = warpSize / 2; distance > 0; distance /= 2) {
        Part other;
        for (int word = 0; word < sizeof(Part) / sizeof(double); word++)
            ((double *)&other)[word] = __shfl_down_sync(~0u, ((double *)&part)[word], distance);
        part = join(part, other);
    }
    if (threadIdx.x % warpSize == 0)
        parts[(blockIdx.x * blockDim.x + threadIdx.x) / warpSize] = part;
}

extern "C" __global__ void texcost_range(tc_scalars scalars, tc_range *parts)
{
    tc_range range = TC_EMPTY_RANGE;
    EACH_INDEX (i, scalars.count) {
        const double value = load(scalars, i);
        range =
            tc_join_ranges(range, isfinite(value) ? tc_range{value, value, 0} : tc_range{0, 0, 1});
    }
    leave(range, parts, tc_join_ranges);
}

// `all` starts as zeros.
extern "C" __global__ void texcost_magnitudes(tc_scalars scalars, tc_magnitudes *all)
{
    __shared__ tc_u32 count[TC_EXPONENTS];
    __shared__ tc_u64 most[TC_EXPONENTS], inverted_least[TC_EXPONENTS];
    for (int bin = threadIdx.x; bin < TC_EXPONENTS; bin += blockDim.x)
        count[bin] = most[bin] = inverted_least[bin] = 0;
    __syncthreads();
    EACH_INDEX (i, scalars.count) {
        const double value = fabs(load(scalars, i));
        const tc_u64 bits = __double_as_longlong(value), bin = bits >> 52;
        if (value == 0 || !isfinite(value))
            continue;
        atomicAdd(&count[bin], 1);
        if (bits > most[bin])
            atomicMax(&most[bin], bits);
        if (~bits > inverted_least[bin])
            atomicMax(&inverted_least[bin], ~bits);
    }
    __syncthreads();
    for (int bin = threadIdx.x; bin < TC_EXPONENTS; bin += blockDim.x) {
        if (!count[bin])
            continue;
        atomicAdd(&all->count[bin], count[bin]);
        atomicMax(&all->most[bin], most[bin]);
        atomicMax(&all->inverted_least[bin], inverted_least[bin]);
    }
}

extern "C" __global__ void texcost_difference(tc_scalars expected, tc_scalars found, double scale,
                                              tc_difference *parts)
{
    tc_difference difference = {};
    EACH_INDEX (i, expected.count) {
        const double wanted = load(expected, i), got = load(found, i);
        if (wanted != got)
            difference = tc_join_differences(difference, tc_difference_of(wanted, got, scale));
    }
    leave(difference, parts, tc_join_differences);
}
