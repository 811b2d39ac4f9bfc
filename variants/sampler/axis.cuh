// From one coordinate to the texels along its axis. No axis looks at another, so the assembler
// shares this work between fetches that have a coordinate in common.
#pragma once

#include "sampler/arithmetic.cuh"

namespace tc
{

struct Axis {
    u32 size;
    Address mode; // wrap and mirror only if normalised
    bool normalized;
    int fraction_bits; // that the hardware keeps of a normalised coordinate: 21, 22 or 23
};

// Texel anchor + step. The step is a constant, so it ends up in the load's immediate offset.
struct Tap {
    u32 anchor; // may be -1
    u32 step;
    bool inside; // otherwise the border colour stands in, and nothing is loaded
};

struct Span {
    Tap low, high;
    float weight; // of high
};

TC_INLINE Tap only_tap(u32 index)
{
    return {index, 0, true};
}

TC_INLINE float zero_if_nan(float x)
{
    return is_nan(x) ? 0.0f : x;
}

// In [0, 1), or NaN for NaN and the infinities.
TC_INLINE float fraction(float x)
{
    return add_down(x, -floor_float(x));
}

// The coordinate in texels as the hardware has it, within one period of wrap or mirror.
TC_INLINE float exact_position(const Axis &axis, float x)
{
    if (!axis.normalized)
        return x;
    if (axis.mode == Address::wrap)
        x = fraction(x);
    if (axis.mode == Address::mirror)
        x = 2.0f * fraction(0.5f * x);
    const auto size = float(axis.size);
    // Dropping bits moves no boundary of a small power of two, and a float above 1 has only 23.
    if (((axis.size & (axis.size - 1)) == 0 && axis.size <= 4096) ||
        (axis.fraction_bits == 23 && x >= 1.0f))
        return fma_down(x, size, 0.0f);
    // Adding this drops the other bits of every coordinate that is near enough to matter.
    const float shift =
        float(1 << (23 - axis.fraction_bits)) * (axis.mode == Address::mirror ? 1.0f : 1.25f);
    const float offset = axis.fraction_bits == 23 ? 1.0f : shift;
    return fma_down(add_down(x, offset), size, -offset * size);
}

// Whether a filter reads one texel alone. The hardware rounds a weight to 256ths.
TC_INLINE bool is_centre(const Axis &axis, float x)
{
    return fabsf(fraction(exact_position(axis, x)) - 0.5f) < 1.0f / 512;
}

TC_INLINE Tap nearest_tap(const Axis &axis, float x)
{
    const float position = exact_position(axis, x);
    if (axis.mode == Address::border) {
        const auto index = static_cast<u32>(floor_signed(position));
        return {index, 0, index < axis.size};
    }
    const u32 index = floor_unsigned(position);
    if (axis.mode == Address::mirror)
        return only_tap(smaller(index, 2 * axis.size - 1 - index));
    return only_tap(smaller(index, axis.size - 1));
}

// The coordinate in texels from the first texel's centre. A mirrored texture filters like a
// clamped one at the folded coordinate.
TC_INLINE float filter_position(const Axis &axis, float x, float nudge)
{
    auto scale = axis.normalized ? float(axis.size) : 1.0f;
    if (axis.mode == Address::wrap)
        x = saturated(x - floor_float(x));
    if (axis.mode == Address::border)
        x = zero_if_nan(x);
    if (axis.mode == Address::mirror) {
        x = fabsf(0.5f * x - rintf(0.5f * x));
        scale *= 2.0f;
    }
    return axis.normalized ? fmaf(x, scale, nudge - 0.5f) : x + (nudge - 0.5f);
}

// `nudge` moves the position, in texels, for the precision check.
TC_INLINE Span linear_span(const Axis &axis, float x, float nudge = 0.0f)
{
    const float position = filter_position(axis, x, nudge);
    if (axis.mode == Address::clamp || axis.mode == Address::mirror) {
        // Past an edge the pair stays put and the weight saturates, so the two are always adjacent.
        const u32 step = axis.size > 1 ? 1 : 0;
        const u32 low = smaller(floor_unsigned(position), axis.size - 1 - step);
        return {only_tap(low), {low, step, true}, saturated(position - float(low))};
    }
    const int whole = floor_signed(position);
    const float weight = saturated(position - float(whole));
    const auto low = static_cast<u32>(whole);
    if (axis.mode == Address::border)
        return {{low, 0, low < axis.size}, {low, 1, low + 1 < axis.size}, weight};
    return {only_tap(smaller(low, axis.size - 1)), only_tap(low + 1 < axis.size ? low + 1 : 0),
            weight};
}

// `index` is at most one texel outside the period of wrap or mirror.
TC_INLINE Tap gather_tap(const Axis &axis, u32 index)
{
    const u32 last = axis.size - 1;
    const bool before = static_cast<int>(index) < 0;
    if (axis.mode == Address::border)
        return {index, 0, index <= last};
    if (axis.mode == Address::wrap)
        return only_tap(index == axis.size ? 0 : smaller(index, last));
    if (axis.mode == Address::mirror)
        return only_tap(index > 2 * last ? 0 : smaller(index, 2 * last + 1 - index));
    return only_tap(before ? 0 : smaller(index, last));
}

// The hardware rounds the weight to 8 bits, and a weight of 1 carries into the index.
TC_INLINE Span gather_span(const Axis &axis, float x)
{
    const float position = fminf(zero_if_nan(exact_position(axis, x)), 0x1p30f);
    const auto low = static_cast<u32>(floor_signed(add_down(position, 0x1p-9f - 0.5f)));
    return {gather_tap(axis, low), gather_tap(axis, low + 1), 0.0f};
}

} // namespace tc
