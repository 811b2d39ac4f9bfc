// What a variant is given in place of one fetch instruction, and what it gives back.
// Plain C++ with no system headers, so that tests compile the sampler for the host as well.
#pragma once

#include "format.h"

#ifdef __CUDACC__
#define TC_INLINE __device__ __forceinline__
#else
#define TC_INLINE inline
#endif

namespace tc
{

using u32 = unsigned int;
using u64 = unsigned long long;

// The harness writes these as numbers: keep their order with ptx/fetch.h and driver/format.h.
enum class Geometry { d1, d2, d3, layered1, layered2, cube, layered_cube, other };
enum class LevelMode { base, explicit_level, gradient };
enum class Kind { unsigned_integer, signed_integer, floating };
enum class Memory { array, linear, pitch };
enum class Address { wrap, clamp, mirror, border };

// The instruction.
struct Form {
    Geometry geometry;
    LevelMode level_mode;
    bool integer_coordinates; // tex1Dfetch
    int gather;               // the channel that tex2Dgather collects, or -1
    bool sparse;              // also asks whether the texel is resident
    bool exotic;              // offsets, depth comparison or half results, from inline PTX
};

// The texture's texels and modes: the fields of format.h, and two more.
struct Format {
#define TC_MEMBER(name, bounds, c_type, type, ...) type name bounds;
    TC_FORMAT_FIELDS(TC_MEMBER)
#undef TC_MEMBER
    bool mipmapped;
    bool wide; // the data takes 2 GiB or more, so 32-bit byte offsets do not do
};

// The texels in global memory: level by level, then layer and face or z, then y, with x fastest.
// The sizes are compile-time constants unless the instruction reads textures of different sizes.
struct Texture {
    const void *data;         // aligned to 256 bytes
    const void *storage;      // what the variant's own tc_store wrote, if it has one
    u32 width, height, depth; // of level 0; 1 for an axis that is not there
    u32 layers;               // 1 if not layered; a layer of a cubemap has six faces
    u32 levels;
    u32 pitch;              // texels from row to row at level 0; differs from width only if pitched
    const u64 *level_start; // the first texel of each level; in global memory
};

// dPdx and dPdy. They are zero along axes that are not there, and for a fetch without gradients.
struct Gradients {
    float dx[3], dy[3];
};

struct Fetch {
    Form form;     // a compile-time constant, also named tc::FORM
    Format format; // a compile-time constant, also named tc::FORMAT
    Texture texture;
    float x, y, z;
    int index; // in place of x, with integer coordinates
    u32 layer;
    float level;
    Gradients gradients;
    u64 handle; // of the texture itself
};

// The four result registers: float bits, or integers extended to 32 bits.
struct Value {
    u32 bits[4];
};

} // namespace tc
