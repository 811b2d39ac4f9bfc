// From a texel's stored bits to the values that a fetch returns.
#pragma once

#include "sampler/arithmetic.cuh"
#include "sampler/request.cuh"

namespace tc
{

// One texel as the format stores it: its channels packed from the low bits of word 0 upwards.
struct Texel {
    u32 word[4];
};

TC_INLINE u32 texel_bytes(const KnownFormat &format)
{
    return static_cast<u32>(format.bits / 8 * format.channels);
}

TC_INLINE int magnitude_bits(const KnownFormat &format)
{
    return format.bits - (format.kind == Kind::signed_integer ? 1 : 0);
}

// The code that a normalised read turns into 1.
TC_INLINE u32 full_scale(const KnownFormat &format)
{
    return (1U << magnitude_bits(format)) - 1;
}

// A channel's bits, extended to 32 by the format's sign.
TC_INLINE u32 channel_code(const KnownFormat &format, const Texel &texel, int channel)
{
    const int first = channel * format.bits;
    const int spare = 32 - format.bits;
    const u32 raised = texel.word[first / 32] << (spare - first % 32);
    return format.kind == Kind::signed_integer ? static_cast<u32>(static_cast<int>(raised) >> spare)
                                               : raised >> spare;
}

// Integers become floats by a byte move into the significand of 2^23, at four times the rate of a
// conversion. That leaves this offset on them, which cancels in the filter's differences.
TC_INLINE float code_offset(const KnownFormat &format)
{
    return 0x1p23f + (format.kind == Kind::signed_integer ? float(full_scale(format) + 1) : 0.0f);
}

TC_INLINE float offset_code(const KnownFormat &format, const Texel &texel, int channel)
{
    const int first = channel * format.bits;
    const u32 byte = static_cast<u32>(first % 32 / 8);
    const u32 signs = format.bits == 8 ? 0x80808080 : 0x80008000;
    const u32 word = texel.word[first / 32] ^ (format.kind == Kind::signed_integer ? signs : 0);
    const u32 selector = format.bits == 8 ? 0x7440 + byte : 0x7410 + 0x11 * byte;
    return as_float(pick_bytes(word, 0x4b000000, selector));
}

TC_INLINE float channel_float(const KnownFormat &format, const Texel &texel, int channel)
{
    const u32 code = channel_code(format, texel, channel);
    return format.bits == 16 ? half_to_float(code) : as_float(code);
}

// The most negative code reads -1, like the one above it.
TC_INLINE float limit_scaled(const KnownFormat &format, float value)
{
    return format.kind == Kind::signed_integer ? fmaxf(value, -1.0f) : value;
}

// The correctly rounded code / full_scale, through a reciprocal in two parts.
TC_INLINE float scale_exactly(const KnownFormat &format, float code)
{
    const double inverse = 1.0 / full_scale(format);
    const auto high = static_cast<float>(inverse);
    const auto low = static_cast<float>(inverse - high);
    return limit_scaled(format, fmaf(code, high, code * low));
}

// What point sampling returns for a channel.
TC_INLINE u32 channel_value(const KnownFormat &format, const Texel &texel, int channel)
{
    if (channel >= format.channels)
        return 0;
    if (TC_IS_SCALED(format))
        return as_bits(
            scale_exactly(format, offset_code(format, texel, channel) - code_offset(format)));
    if (format.kind == Kind::floating)
        return as_bits(channel_float(format, texel, channel));
    return channel_code(format, texel, channel);
}

// Rounds toward zero, as the hardware does with a border colour.
TC_INLINE u32 truncate_to_half(u32 bits)
{
    const u32 sign = bits >> 16 & 0x8000;
    const u32 magnitude = bits & 0x7fffffff;
    if (magnitude >= 0x7f800000)
        return sign | (magnitude > 0x7f800000 ? 0x7fff : 0x7c00);
    if (magnitude < 0x38800000)
        return sign | static_cast<u32>(as_float(magnitude) * 0x1p24f);
    return sign | smaller((magnitude - 0x38000000) >> 13, 0x7bff);
}

// The hardware keeps four bits more than the code has, then rounds halves down.
TC_INLINE u32 quantize_border(const KnownFormat &format, float colour)
{
    const bool negative = colour < 0.0f && format.kind == Kind::signed_integer;
    const float magnitude = negative ? -colour : colour;
    const float limited = magnitude > 0.0f ? fminf(magnitude, 1.0f) : 0.0f;
    const int kept = magnitude_bits(format) + 4;
    const u64 fixed = static_cast<u32>(limited * float(1U << kept));
    const auto code =
        static_cast<u32>((fixed * full_scale(format) + (1U << (kept - 1)) - 1) >> kept);
    return negative ? 0 - code : code;
}

// The border colour in the texture's own format. It folds to a constant.
TC_INLINE Texel border_texel(const KnownFormat &format)
{
    Texel texel = {};
    TC_UNROLL
    for (int channel = 0; channel < 4; channel++) {
        u32 code = format.border[channel];
        if (TC_IS_SCALED(format))
            code = quantize_border(format, as_float(code));
        else if (format.kind == Kind::floating && format.bits == 16)
            code = truncate_to_half(code);
        const int first = channel * format.bits;
        if (channel < format.channels)
            texel.word[first / 32] |= (code & ~0U >> (32 - format.bits)) << first % 32;
    }
    return texel;
}

} // namespace tc
