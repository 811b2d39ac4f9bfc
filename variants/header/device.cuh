// What the code of a change calls, besides sampler/axis.cuh. A header gets a copy of the
// definitions that it uses (lua/texcost/tune/code/library.lua), so each must stand alone.
#pragma once

#include "header/table.h"
#include "sampler/axis.cuh"

namespace tc
{

// Whether a texture is sampled as one of this description is, whatever their sizes.
TC_PLANNER bool samples_as(const tc_description &t, const tc_description &other)
{
    const bool is_small_integer = t.kind != FLOAT_TEXELS && t.bits < 32;
    bool same = t.kind == other.kind && t.bits == other.bits && t.channels == other.channels &&
                t.memory == other.memory && t.is_layered == other.is_layered &&
                !t.height == !other.height && !t.depth == !other.depth &&
                (!is_small_integer || t.reads_normalized == other.reads_normalized);
    if (t.memory == IN_LINEAR_MEMORY) // which has no modes
        return same;
    const int rank = t.depth && !t.is_layered ? 3 : (t.height ? 2 : 1);
    for (int axis = 0; axis < rank; axis++) {
        const bool repeats = t.address[axis] == WRAPS || t.address[axis] == MIRRORS;
        same =
            same && other.address[axis] == (repeats && !t.normalized ? +CLAMPS : t.address[axis]);
    }
    // A 1D array is filtered as a 2D one at y = 0, so a border along y is blended in.
    const bool blends_border = !t.height && !t.depth && t.filters && t.address[1] == HAS_BORDER;
    return same && t.filters == other.filters && t.normalized == other.normalized && !blends_border;
}

TC_INLINE u32 slot_of(cudaTextureObject_t texture)
{
    return u32(texture) % TABLE_SLOTS;
}

// The bits of four channels, as the texture unit returns them.
struct Words {
    u32 bits[4];
};

// One channel of a fetch's type: float for float4, and for float.
template <class T, class = void> struct Channel {
    using Type = T;
};
template <class T> struct Channel<T, decltype(void(T::x))> {
    using Type = decltype(T::x);
};

// As in CUDA's own functions, the type converts nothing: it takes the low bits of each channel.
template <class T> TC_INLINE T value_of(Words words)
{
    constexpr unsigned BYTES = sizeof(typename Channel<T>::Type);
    T value;
    for (unsigned i = 0; i < sizeof(T) / BYTES; i++)
        memcpy(reinterpret_cast<char *>(&value) + i * BYTES, &words.bits[i], BYTES);
    return value;
}

// Exactly a at weight 0 and b at weight 1, however far apart they are.
TC_INLINE float blend(float a, float b, float weight)
{
    return fmaf(weight, b, fmaf(-weight, a, a));
}

TC_INLINE u32 index_of(Tap tap)
{
    return tap.anchor + tap.step;
}

template <class Texel> TC_INLINE const Texel *rows_below(const Texel *top, u32 rows, u32 row_bytes)
{
    return reinterpret_cast<const Texel *>(reinterpret_cast<const char *>(top) +
                                           u64(rows) * row_bytes);
}

// Texels lie in tiles of 4x4, so that neighbours share cache lines.
TC_INLINE u32 place_in_tiles(const tc_entry &e, u32 i, u32 j, u32 k)
{
    const u32 row = (e.width + 3) / 4 * 16;
    return (i / 4 * 16 + i % 4) + (j / 4 * row + j % 4 * 4) + k * ((e.height + 3) / 4 * row);
}

// Texels lie in bricks of 4x4x4, each of eight cubes, so that neighbours share cache lines.
TC_INLINE u32 place_in_bricks(const tc_entry &e, u32 i, u32 j, u32 k)
{
    const u32 row = (e.width + 3) / 4 * 64, slab = (e.height + 3) / 4 * row;
    return (i / 4 * 64 + (i & 2) * 4 + (i & 1)) + (j / 4 * row + (j & 2) * 8 + (j & 1) * 2) +
           (k / 4 * slab + (k & 2) * 16 + (k & 1) * 4);
}

// Quicker than a conversion, for a number of up to 22 bits.
TC_INLINE float code_to_float(int code)
{
    return as_float(u32(0x4b400000 + code)) - 12582912.0f;
}

// False for NaN.
TC_INLINE bool is_below(float value, float limit)
{
    return (as_bits(value) & 0x7fffffff) < as_bits(limit);
}

// True in so many of every eight warps. Each block starts at another, so that small ones share too.
TC_INLINE bool is_among_warps(u32 eighths)
{
    const u32 thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
    return (thread / 32 + blockIdx.x + blockIdx.y) % 8 < eighths;
}

// True in so many eighths of the blocks. The golden ratio spreads them over the multiprocessors.
TC_INLINE bool is_among_blocks(u32 eighths)
{
    const u32 block = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
    return block * 0x9e3779b9U >> 29 < eighths;
}

TC_INLINE bool is_first_thread()
{
    return blockIdx.x == 0 && threadIdx.x == 0;
}

// Shares out a box of texels among the threads of `fill`, a tile of one slice at a time.
template <class Visit> TC_INLINE void for_each_texel(u32 width, u32 height, u32 depth, Visit visit)
{
    const u32 wide = height > 1 ? 32 : +FILL_THREADS, high = FILL_THREADS / wide;
    const u32 across = (width - 1) / wide + 1, down = (height - 1) / high + 1;
    for (u32 tile = blockIdx.x; tile < across * down * depth; tile += gridDim.x) {
        const u32 u = tile % across * wide + threadIdx.x % wide;
        const u32 v = tile / across % down * high + threadIdx.x / wide;
        if (u < width && v < height)
            visit(u, v, tile / across / down);
    }
}

// Floats of one sign are in the order of their bits, reversed if they are negative.
TC_INLINE void widen_range(tc_work *work, float least, float most)
{
    if (least < work->least && as_bits(least) >> 31)
        atomicMax(reinterpret_cast<u32 *>(&work->least), as_bits(least));
    else if (least < work->least)
        atomicMin(reinterpret_cast<int *>(&work->least), int(as_bits(least)));
    if (most > work->most && as_bits(most) >> 31)
        atomicMin(reinterpret_cast<u32 *>(&work->most), as_bits(most));
    else if (most > work->most)
        atomicMax(reinterpret_cast<int *>(&work->most), int(as_bits(most)));
}

// The power of two that brings the texels' largest magnitude near the largest half.
TC_INLINE float scale_for_halves(const tc_work &work)
{
    const float largest = fmaxf(fmaxf(-work.least, work.most), 1e-30f);
    return as_float(as_bits(largest) & 0x7f800000) / 16384;
}

} // namespace tc
