// Operations whose rounding the sampler relies on: one instruction each on the device, and the
// same results on the host for the tests.
#pragma once

#ifdef __CUDACC__
#define TC_UNROLL _Pragma("unroll")
#define TC_KEEP_LOOP _Pragma("unroll 1")
#else
#include <cfenv>
#include <cmath>
#include <cstring>
#define TC_UNROLL
#define TC_KEEP_LOOP
#endif

namespace tc
{

#ifdef __CUDACC__

TC_INLINE float as_float(u32 bits)
{
    return __uint_as_float(bits);
}

TC_INLINE u32 as_bits(float x)
{
    return __float_as_uint(x);
}

// Conversions saturate, turn NaN into 0 and, like the texture unit, take a subnormal for zero.
TC_INLINE int floor_signed(float x)
{
    int result;
    asm("cvt.rmi.ftz.s32.f32 %0, %1;" : "=r"(result) : "f"(x));
    return result;
}

// Past 2^24 it gives some larger number. It reads the bits of a subnormal product, which is quicker
// than a conversion.
TC_INLINE u32 floor_unsigned(float x)
{
    float product;
    asm("mul.rz.sat.f32 %0, %1, 0f00000001;" : "=f"(product) : "f"(x));
    return __float_as_uint(product);
}

TC_INLINE float floor_float(float x)
{
    float result;
    asm("cvt.rmi.ftz.f32.f32 %0, %1;" : "=f"(result) : "f"(x));
    return result;
}

// Rounding down never carries a value over a texel boundary.
TC_INLINE float add_down(float a, float b)
{
    float result;
    asm("add.rm.ftz.f32 %0, %1, %2;" : "=f"(result) : "f"(a), "f"(b));
    return result;
}

TC_INLINE float fma_down(float a, float b, float c)
{
    float result;
    asm("fma.rm.ftz.f32 %0, %1, %2, %3;" : "=f"(result) : "f"(a), "f"(b), "f"(c));
    return result;
}

// Limits to [0, 1]; NaN gives 0.
TC_INLINE float saturated(float x)
{
    return __saturatef(x);
}

TC_INLINE float reciprocal(float x)
{
    float result;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x));
    return result;
}

TC_INLINE float rough_log2(float x)
{
    float result;
    asm("lg2.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x));
    return result;
}

TC_INLINE float half_to_float(u32 bits)
{
    float result;
    asm("cvt.f32.f16 %0, %1;" : "=f"(result) : "h"(static_cast<unsigned short>(bits)));
    return result;
}

TC_INLINE unsigned short float_to_half(float x)
{
    unsigned short bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
    return bits;
}

// Each nibble of the selector picks one of the eight bytes of high:low.
TC_INLINE u32 pick_bytes(u32 low, u32 high, u32 selector)
{
    return __byte_perm(low, high, selector);
}

// Spelt out, so that the compiler keeps a row's address as a value that fetches can share.
// ptxas makes one instruction of this pair, and four of a mad.wide by a power of two.
TC_INLINE u64 advance(u64 address, u32 count, u32 stride)
{
    u64 result;
    asm("{ .reg .s64 offset; mul.wide.s32 offset, %1, %2; add.s64 %0, %3, offset; }"
        : "=l"(result)
        : "r"(count), "r"(stride), "l"(address));
    return result;
}

#else

inline float as_float(u32 bits)
{
    float x = 0;
    std::memcpy(&x, &bits, sizeof x);
    return x;
}

inline u32 as_bits(float x)
{
    u32 bits = 0;
    std::memcpy(&bits, &x, sizeof bits);
    return bits;
}

inline float flushed(float x)
{
    return std::fpclassify(x) == FP_SUBNORMAL ? std::copysign(0.0f, x) : x;
}

inline float floor_float(float x)
{
    return std::floor(flushed(x));
}

inline int floor_signed(float x)
{
    const double whole = floor_float(x);
    return std::isnan(x) ? 0 : static_cast<int>(std::fmin(std::fmax(whole, -0x1p31), 0x1p31 - 1));
}

inline u32 floor_unsigned(float x)
{
    const double whole = floor_float(x);
    return static_cast<u32>(std::fmin(std::fmax(whole, 0.0), 0x1p32 - 1));
}

inline float fma_down(float a, float b, float c)
{
    // Volatile keeps the operation between the two changes of mode.
    const volatile float factor = flushed(a);
    std::fesetround(FE_DOWNWARD);
    const volatile float result = std::fma(factor, flushed(b), flushed(c));
    std::fesetround(FE_TONEAREST);
    return flushed(result);
}

inline float add_down(float a, float b)
{
    return fma_down(a, 1.0f, b);
}

inline float saturated(float x)
{
    return x > 0.0f ? std::fmin(x, 1.0f) : 0.0f;
}

inline float reciprocal(float x)
{
    return flushed(1.0f / flushed(x));
}

inline float rough_log2(float x)
{
    return std::log2(flushed(x));
}

inline float half_to_float(u32 bits)
{
    const int exponent = static_cast<int>(bits >> 10 & 31);
    const u32 fraction = bits & 1023;
    if (exponent == 31 && fraction != 0)
        return as_float(0x7fffffff);
    const u32 significand = exponent == 0 ? 2 * fraction : 1024 + fraction;
    const float magnitude =
        exponent == 31 ? INFINITY : std::ldexp(static_cast<float>(significand), exponent - 25);
    return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

inline u32 pick_bytes(u32 low, u32 high, u32 selector)
{
    const u64 bytes = static_cast<u64>(high) << 32 | low;
    u32 result = 0;
    for (u32 i = 0; i < 4; i++)
        result |= static_cast<u32>(bytes >> 8 * (selector >> 4 * i & 7) & 255) << 8 * i;
    return result;
}

inline u64 advance(u64 address, u32 count, u32 stride)
{
    return address + static_cast<u64>(static_cast<long long>(static_cast<int>(count)) * stride);
}

#endif

TC_INLINE u32 smaller(u32 a, u32 b)
{
    return a < b ? a : b;
}

TC_INLINE u32 larger(u32 a, u32 b)
{
    return a > b ? a : b;
}

// ptxas 13.0 takes `fabsf(x) >= 0` to be true even of NaN, so that is no way to write this.
TC_INLINE bool is_nan(float x)
{
    return !(fabsf(x) <= as_float(0x7f800000));
}

// This form needs both texels at once, so ptxas issues their loads side by side. They share a
// sector, which scattered fetches can otherwise evict in between.
TC_INLINE float mix(float a, float b, float weight)
{
    return fmaf(weight, b - a, a);
}

} // namespace tc
