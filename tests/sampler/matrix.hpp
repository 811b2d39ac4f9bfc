// The descriptor matrix: textures, texels and coordinates, all from a case's number. The recorder
// and the test share it, so a recording holds only the hardware's answers. Any change to what this
// generates needs a new recording.
#pragma once

#include "fetch.cuh"

#include <vector>

#ifdef __CUDACC__
#define MATRIX_INLINE __host__ __device__ inline
#else
#define MATRIX_INLINE inline
#endif

namespace matrix
{

using tc::u32;
using tc::u64;

enum class Content { noise, nearly_flat, wide_range, with_specials };

struct Case {
    u32 number;
    tc::Form form;
    tc::Format format;
    tc::Texture texture; // without its pointers
    Content content;
};

struct Query {
    float x, y, z;
    int index;
    u32 layer;
    float level;
};

// A recording is this, then for each case and query the words that recorded_words() counts.
struct Header {
    u32 cases, queries;
    char device[56];
};

Case make_case(u32 number);
Query make_query(const Case &c, u32 number);

// Texels by level: the first of each, then the total.
std::vector<u64> level_starts(const Case &c);
u32 slices(const Case &c, u32 level);

// The first queries of a case record all four words; the rest leave out missing channels.
int recorded_words(const Case &c, u32 query);

// The finaliser of SplitMix64.
MATRIX_INLINE u64 scramble(u64 x)
{
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
}

MATRIX_INLINE u32 floating_channel(const Case &c, u64 random)
{
    const int fraction_bits = c.format.bits == 16 ? 10 : 23;
    const u32 top = c.format.bits == 16 ? 31 : 255;
    const u32 sign = static_cast<u32>(random >> 63) << (c.format.bits - 1);
    const u32 fraction = static_cast<u32>(random) & ((1U << fraction_bits) - 1);
    const u32 choice = static_cast<u32>(random >> 32) & 0xffff;
    if (c.content == Content::nearly_flat)
        return (top / 2 + 10) << fraction_bits | (fraction & 7);
    if (c.content == Content::wide_range)
        return sign | (c.number % 2 == 0 ? choice % top : choice % 3) << fraction_bits | fraction;
    // Zero, subnormal, infinity and NaN.
    if (c.content == Content::with_specials && choice % 8 == 0)
        return sign | ((choice & 8) != 0 ? top << fraction_bits : 0) |
               ((choice & 16) != 0 ? fraction : 0);
    return sign | (top / 2 - choice % 3) << fraction_bits | fraction;
}

MATRIX_INLINE u32 integer_channel(const Case &c, u64 random)
{
    const auto noise = static_cast<u32>(random);
    if (c.content == Content::nearly_flat)
        return static_cast<u32>(scramble(c.number)) + noise % 2;
    // Around zero and the middle of the range, where signed and unsigned codes have their ends.
    if (c.content == Content::with_specials)
        return (static_cast<u32>(random >> 63) << (c.format.bits - 1)) + noise % 4 - 2;
    return noise;
}

// Channel `index` of the texture's data, in the low bits. No one has to store a large texture.
MATRIX_INLINE u32 channel_at(const Case &c, u64 index)
{
    const u64 random = scramble(scramble(c.number + 1) + index * 0x9e3779b97f4a7c15);
    return c.format.kind == tc::Kind::floating ? floating_channel(c, random)
                                               : integer_channel(c, random);
}

MATRIX_INLINE unsigned char byte_at(const Case &c, u64 offset)
{
    const auto bytes = static_cast<u32>(c.format.bits / 8);
    return static_cast<unsigned char>(channel_at(c, offset / bytes) >> 8 * (offset % bytes));
}

} // namespace matrix
