// How far a replacement's value may be from the hardware's. docs/variants.md states the bound.
#pragma once

#include "sampler/memory.cuh"

namespace tc
{

// The texels that can contribute to a fetch, by channel.
struct Footprint {
    float low[4], high[4]; // a NaN texel makes these infinite
    float slack;           // how unsure the position is, in texels, summed over the axes
    u32 holds[2];          // a bit per channel: some texel has the hardware's, the software's value
};

// The hardware keeps 21 fraction bits of a normalised coordinate, a float filter rounds it to 24,
// and a cubemap's comes from an approximate reciprocal.
TC_INLINE float position_slack(const Fetch &f, const Axis &axis)
{
    if (is_cube(f.form))
        return float(axis.size) * 0x1p-20f;
    return axis.normalized && blends_texels(f) ? float(axis.size) * 0x1.4p-21f : 0.0f;
}

// The three taps that cover every position within the slack.
TC_INLINE Tap footprint_tap(const Fetch &f, const Axis &axis, float x, int which)
{
    const float slack = position_slack(f, axis);
    const float nudge = which == 2 ? slack : -slack;
    if (!blends_texels(f))
        return nearest_tap(axis, x, nudge);
    const Span span = linear_span(axis, x, nudge);
    return which == 0 ? span.low : span.high;
}

TC_INLINE void include_texel(Footprint &footprint, const Format &format, const Texel &texel,
                             const Value &hardware, const Value &software)
{
    const float infinity = as_float(0x7f800000);
    TC_UNROLL
    for (int i = 0; i < 4; i++) {
        const u32 bits = channel_value(format, texel, i);
        const float value = as_float(bits);
        footprint.low[i] = fminf(footprint.low[i], value);
        footprint.high[i] = fmaxf(footprint.high[i], fabsf(value) < infinity ? value : infinity);
        footprint.holds[0] |= u32(bits == hardware.bits[i]) << i;
        footprint.holds[1] |= u32(bits == software.bits[i]) << i;
    }
}

// One rolled loop over levels and taps, because its code is assembled for every probe.
TC_INLINE Footprint survey(const Fetch &f, const Value &hardware, const Value &software)
{
    const float most = as_float(0x7f7fffff);
    Footprint footprint = {{most, most, most, most}, {-most, -most, -most, -most}, 0.0f, {0, 0}};
    const Levels levels = choose_levels(f);
    const int rank = image_rank(f);
    const int taps = rank == 1 ? 3 : (rank == 2 ? 9 : 27);
    TC_KEEP_LOOP
    for (int n = 0; n < (blends_levels(f) ? 2 * taps : taps); n++) {
        const Image image = choose_image(f, n < taps ? levels.fine : levels.coarse);
        Tap tap[3] = {only_tap(0), only_tap(0), only_tap(image.slice)};
        float slack = 0.0f;
        TC_UNROLL
        for (int i = 0, digits = n; i < 3; i++, digits /= 3) {
            if (i >= rank)
                continue;
            tap[i] = footprint_tap(f, image.axis[i], image.coordinate[i], digits % 3);
            slack += position_slack(f, image.axis[i]);
        }
        footprint.slack = fmaxf(footprint.slack, slack);
        const Texel texel =
            read_taps(f, RowMajor{}, image, tap[0], tap[1], tap[2], border_texel(f.format));
        include_texel(footprint, f.format, texel, hardware, software);
    }
    return footprint;
}

// The share of the texels' range that the hardware's 8-bit weights can move a result by.
TC_INLINE float weight_error(const Fetch &f)
{
    const int rank = blends_texels(f) ? image_rank(f) : 0;
    const float within_level = rank == 3 ? 4.5f : (rank == 2 ? 2.0f : 0.5f * float(rank));
    return (blends_levels(f) ? 2.0f * within_level + 1.0f : within_level) / 256.0f;
}

// The hardware rounds a filtered result to a half, to 16 bits or to a float without subnormals.
TC_INLINE float rounding_error(const Format &format, float magnitude)
{
    const float arithmetic = magnitude * 0x1p-20f + 0x1p-125f;
    if (is_scaled(format)) {
        const bool is_signed = format.kind == Kind::signed_integer;
        return arithmetic + (is_signed ? (format.bits == 8 ? 3.0f : 0.5f) / 32767 : 0.5f / 65535);
    }
    return format.bits == 16 ? magnitude * 0x1.4p-11f + 0x1p-25f : arithmetic;
}

// What a difference counts as where none is allowed.
constexpr float GROSS_DISAGREEMENT = 1e30f;

TC_INLINE float as_number(const Format &format, u32 bits)
{
    if (returns_floats(format))
        return as_float(bits);
    return format.kind == Kind::signed_integer ? float(static_cast<int>(bits)) : float(bits);
}

TC_INLINE float error_ratio(float error, float bound)
{
    const float ratio = error / bound;
    return ratio < GROSS_DISAGREEMENT ? ratio : GROSS_DISAGREEMENT;
}

TC_INLINE float unfiltered_disagreement(const Fetch &f, u32 hardware, u32 software, float tolerance)
{
    const float expected = as_number(f.format, hardware);
    const float found = as_number(f.format, software);
    const bool both_nan = !(fabsf(expected) >= 0.0f) && !(fabsf(found) >= 0.0f);
    if (both_nan || (returns_floats(f.format) && expected == found))
        return 0.0f;
    float bound = tolerance * fabsf(expected);
    // Gather passes texels through the filter's number formats.
    if (f.form.gather >= 0 && returns_floats(f.format)) {
        const bool snorm8 = f.format.kind == Kind::signed_integer && f.format.bits == 8;
        bound += snorm8 ? rounding_error(f.format, 1.0f) : 0x1p-126f;
    }
    return error_ratio(fabsf(expected - found), bound);
}

// The error as a multiple of the filter's precision, so at most 1 is a match. `tolerance` allows
// that share of the texels' magnitude on top.
TC_INLINE float disagreement(const Fetch &f, Value hardware, Value software, float tolerance)
{
    const bool filtered = blends_texels(f) || blends_levels(f);
    const Footprint footprint =
        filtered || is_cube(f.form) ? survey(f, hardware, software) : Footprint{};
    float worst = 0.0f;
    TC_UNROLL
    for (int i = 0; i < 4; i++) {
        if (hardware.bits[i] == software.bits[i])
            continue;
        if (!filtered) {
            // On a texel boundary of a cubemap, either neighbour is right.
            if ((footprint.holds[0] & footprint.holds[1] & 1U << i) == 0)
                worst = fmaxf(worst, unfiltered_disagreement(f, hardware.bits[i], software.bits[i],
                                                             tolerance));
            continue;
        }
        // Next to NaN or infinity, the result hangs on whether a weight rounds to zero.
        if (footprint.high[i] > as_float(0x7f7fffff))
            continue;
        const float magnitude = fmaxf(fabsf(footprint.low[i]), fabsf(footprint.high[i]));
        const float share = weight_error(f) + footprint.slack;
        const float bound = (share * footprint.high[i] - share * footprint.low[i]) +
                            rounding_error(f.format, magnitude) + tolerance * magnitude;
        const float error = fabsf(as_float(hardware.bits[i]) - as_float(software.bits[i]));
        worst = fmaxf(worst, error_ratio(error, bound));
    }
    return worst;
}

} // namespace tc
