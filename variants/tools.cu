// The harness's own small kernels (harness/driver/tools.c). None is ever timed as a variant.

using u32 = unsigned int;
using u64 = unsigned long long;

#define EACH_INDEX(i, count)                                                                       \
    for (u64 i = (u64)blockIdx.x * blockDim.x + threadIdx.x; i < (count);                          \
         i += (u64)gridDim.x * blockDim.x)

// As in harness/driver/tools.h.
enum : u32 { DIFFERS = 1, DIFFERS_BEYOND_ROUNDING = 2, DIFFERS_IN_NUMBERS = 4 };

__device__ float as_float(u32 bits, u32 float_bytes)
{
    if (float_bytes == 4)
        return __uint_as_float(bits);
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"((unsigned short)bits));
    return value;
}

// The compiler may fuse a multiply and an add in one build and not in another.
__device__ u32 judge(double before, double after, double tolerance)
{
    const double gap = fabs(before - after);
    const bool close = (isfinite(gap) && gap <= tolerance * fmax(fabs(before), fabs(after))) ||
                       (before != before && after != after);
    return DIFFERS | (close ? 0 : DIFFERS_BEYOND_ROUNDING) |
           (after == after ? DIFFERS_IN_NUMBERS : 0);
}

template <class T>
__device__ u32 compare(const void *before, const void *after, u64 bytes, u32 float_bytes)
{
    u32 found = 0;
    EACH_INDEX (i, bytes / sizeof(T)) {
        const T a = ((const T *)before)[i], b = ((const T *)after)[i];
        if (a == b)
            continue;
        if (float_bytes == 8)
            found |= judge(__longlong_as_double(a), __longlong_as_double(b), 1e-9);
        else if (float_bytes)
            found |= judge(as_float(a, float_bytes), as_float(b, float_bytes), 2e-3);
        else
            found |= DIFFERS | DIFFERS_BEYOND_ROUNDING | DIFFERS_IN_NUMBERS;
    }
    return found;
}

extern "C" __global__ void texcost_compare(const void *before, const void *after, u64 bytes,
                                           u32 float_bytes, u32 *result)
{
    const bool words = ((u64)before | (u64)after | bytes) % 4 == 0;
    u32 found;
    if (float_bytes == 8)
        found = compare<u64>(before, after, bytes, 8);
    else if (float_bytes == 2)
        found = compare<unsigned short>(before, after, bytes, 2);
    else if (words)
        found = compare<u32>(before, after, bytes, float_bytes);
    else
        found = compare<unsigned char>(before, after, bytes, 0);
    if (found & ~*(volatile u32 *)result)
        atomicOr(result, found);
}

extern "C" __global__ void texcost_fill(uint4 *memory, u64 count, uint4 pattern)
{
    EACH_INDEX (i, count)
        memory[i] = pattern;
}

// The first texel of each of `count` runs of `step` texels, in a texture's first row.
extern "C" __global__ void texcost_decode(u64 texture, u32 step, u64 count, float4 *values)
{
    EACH_INDEX (i, count)
        values[i] = tex2D<float4>(texture, float(i * step) + 0.5f, 0.5f);
}

// The next three take a `struct chunk_map` of harness/driver/tools.h.
struct ChunkMap {
    const uint4 *start;
    uint4 *memory;
    u64 words, chunk_words, chunks;
    unsigned char *marks;
};

__device__ bool differ(uint4 a, uint4 b)
{
    return (a.x ^ b.x) | (a.y ^ b.y) | (a.z ^ b.z) | (a.w ^ b.w);
}

extern "C" __global__ void texcost_mark_chunks(ChunkMap map)
{
    EACH_INDEX (i, map.words)
        if (differ(map.start[i], map.memory[i]))
            map.marks[i / map.chunk_words] = 1;
}

extern "C" __global__ void texcost_restore_all(ChunkMap map)
{
    EACH_INDEX (i, map.words) {
        const uint4 word = map.start[i];
        if (!differ(word, map.memory[i]))
            continue;
        map.memory[i] = word;
        if (!map.marks[i / map.chunk_words])
            map.marks[map.chunks] = 1;
    }
}

// A warp copies each chunk.
extern "C" __global__ void texcost_restore_marked(ChunkMap map)
{
    const bool all = map.marks[map.chunks];
    EACH_INDEX (thread, map.chunks * warpSize) {
        const u64 chunk = thread / warpSize, end = min((chunk + 1) * map.chunk_words, map.words);
        if (all || map.marks[chunk])
            for (u64 i = chunk * map.chunk_words + thread % warpSize; i < end; i += warpSize)
                map.memory[i] = map.start[i];
    }
}

// Reading leaves clean lines behind; writing would leave the timed kernel their write-back.
extern "C" __global__ void texcost_evict(const uint4 *zeros, u64 count, u32 *never_written)
{
    u32 any = 0;
    EACH_INDEX (i, count)
        any |= zeros[i].x;
    if (any)
        *never_written = any;
}

extern "C" __global__ void texcost_spin(long long cycles)
{
    const long long start = clock64();
    while (clock64() - start < cycles)
        continue;
}

extern "C" __global__ void texcost_empty()
{
}

extern "C" __global__ void texcost_stamp(u64 *started_ns)
{
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(*started_ns));
}
