// How far a replacement's value may be from the hardware's. docs/reference/variants.md states the
// bound.
#pragma once

#include "sampler/srgb.cuh"

namespace tc
{

// Such fetches return single texels, but in the filter's number formats.
TC_INLINE bool passes_through_filter(const Request &f)
{
    return TC_RETURNS_FLOATS(f.format) &&
           (f.form.gather >= 0 || (f.format.mipmapped && f.format.mip_linear));
}

// A direction that is zero, not finite or past the reciprocal's range points at no face. Between
// two components that differ by a last bit, the reciprocal's own last bit decides.
TC_INLINE bool face_is_open(const Request &f)
{
    const float x = fabsf(f.x), y = fabsf(f.y), z = fabsf(f.z);
    const float longest = longest_component(f);
    const float nearly = longest * (1.0f - 0x1p-22f);
    return !(longest >= 0x1p-126f && x <= 0x1p126f && y <= 0x1p126f && z <= 0x1p126f) ||
           (x >= nearly && x < longest) || (y >= nearly && y < longest) ||
           (z >= nearly && z < longest);
}

// The texels that can contribute to a fetch, by channel.
struct Footprint {
    float low[4], high[4]; // a NaN texel makes these infinite
    float slack;           // how unsure the position is, in texels, summed over the axes
    float srgb_step[4];    // the most that the hardware cuts off an sRGB value before it blends
    u32 holds[2];          // a bit per channel: some texel has the hardware's, the software's value
};

// Whether a point sample on a texel boundary may fall either way. Besides cubemaps, that is
// normalised coordinates at sizes where the recordings leave the number of fraction bits open.
TC_INLINE bool boundaries_are_open(const Request &f)
{
    const Texture &t = f.texture;
    const bool vast =
        t.depth > 2048 || (larger(t.width, t.height) > 16384 && smaller(t.width, t.height) > 128);
    return TC_IS_CUBE(f.form) ||
           (vast && f.form.gather < 0 && (f.format.normalized || f.format.mipmapped));
}

// How far the hardware's level from gradients may be from the sampler's. It cuts the gradients and
// their lengths to 10 bits, and has a logarithm of 8.
TC_INLINE float level_slack(const Request &f)
{
    return TC_CHOOSES_LEVEL(f) && f.form.level_mode == LevelMode::gradient ? 5.0f / 256 : 0.0f;
}

// Whether the nearest level may be either of two.
TC_INLINE bool level_is_open(const Request &f)
{
    return !TC_BLENDS_LEVELS(f) &&
           choose_levels(f, -level_slack(f)).fine != choose_levels(f, level_slack(f)).fine;
}

// Eight codes share the exponent of the last, and a blend keeps 8 bits under the largest exponent.
TC_INLINE float srgb_step(const Request &f, u32 code)
{
    return as_float(as_bits(decode_srgb(f, code | 7)) & 0x7f800000) * 0x1p-7f;
}

// The hardware keeps at least 21 fraction bits of a normalised coordinate, a float filter rounds it
// to 24, and a cubemap's comes from an approximate reciprocal.
TC_INLINE float position_slack(const Request &f, const Axis &axis)
{
    if (TC_IS_CUBE(f.form))
        return float(axis.size) * 0x1p-20f;
    return axis.normalized && (TC_BLENDS_TEXELS(f) || boundaries_are_open(f))
               ? float(axis.size) * 0x1.4p-21f
               : 0.0f;
}

// The three taps that cover every position within the slack.
TC_INLINE Tap footprint_tap(const Request &f, const Axis &axis, float x, int which)
{
    const float slack = position_slack(f, axis);
    const float nudge = which == 2 ? slack : -slack;
    if (!TC_BLENDS_TEXELS(f))
        return nearest_tap(axis, boundaries_are_open(f) ? x + nudge / float(axis.size) : x);
    const Span span = linear_span(axis, x, nudge);
    return which == 0 ? span.low : span.high;
}

TC_INLINE void include_texel(Footprint &footprint, const Request &f, const Texel &texel,
                             const Value &hardware, const Value &software)
{
    const float infinity = as_float(0x7f800000);
    TC_UNROLL
    for (int i = 0; i < 4; i++) {
        const u32 bits = decoded_channel(f, texel, i);
        const float value = as_float(bits);
        footprint.low[i] = fminf(footprint.low[i], value);
        footprint.high[i] = fmaxf(footprint.high[i], fabsf(value) < infinity ? value : infinity);
        if (is_srgb(f.format, i))
            footprint.srgb_step[i] =
                fmaxf(footprint.srgb_step[i], srgb_step(f, channel_code(f.format, texel, i)));
        footprint.holds[0] |= u32(bits == hardware.bits[i]) << i;
        footprint.holds[1] |= u32(bits == software.bits[i]) << i;
    }
}

// Whether a position's slack reaches another texel than the filter's own.
TC_INLINE bool reaches_further(const Request &f, const Axis &axis, float x)
{
    if (!TC_NORMALIZES(f)) // there is no slack, and NVRTC can leave the rest out
        return false;
    const Tap near = footprint_tap(f, axis, x, 1), far = footprint_tap(f, axis, x, 2);
    return near.anchor + near.step != far.anchor + far.step || near.inside != far.inside;
}

// The loops stay rolled, because their code is assembled for every probe.
TC_INLINE void survey_level(Footprint &footprint, const Request &f, const Image &image,
                            const Value &hardware, const Value &software)
{
    const int rank = image_rank(f);
    float slack = 0.0f;
    bool is_wide = false;
    TC_UNROLL
    for (int i = 0; i < 3; i++) {
        if (i >= rank)
            continue;
        const bool reaches = reaches_further(f, image.axis[i], image.coordinate[i]);
        is_wide |= reaches;
        // Without a filter, crossing a boundary swaps one texel for another outright.
        slack = reaches && !TC_BLENDS_TEXELS(f) ? 1.0f : slack + position_slack(f, image.axis[i]);
    }
    footprint.slack = fmaxf(footprint.slack, slack);
    const int taps = !is_wide ? 1 << rank : (rank == 1 ? 3 : (rank == 2 ? 9 : 27));
    TC_KEEP_LOOP
    for (int n = 0; n < taps; n++) {
        Tap tap[3] = {only_tap(0), only_tap(0), only_tap(image.slice)};
        TC_UNROLL
        for (int i = 0, digits = n; i < 3; i++, digits /= 3)
            if (i < rank)
                tap[i] = footprint_tap(f, image.axis[i], image.coordinate[i],
                                       is_wide ? digits % 3 : n >> i & 1);
        const Texel texel =
            read_taps(f, RowMajor{}, image, tap[0], tap[1], tap[2], border_texel(f.format));
        include_texel(footprint, f, texel, hardware, software);
    }
}

TC_INLINE Footprint survey(const Request &f, const Value &hardware, const Value &software)
{
    const float most = as_float(0x7f7fffff);
    Footprint footprint = {{most, most, most, most},
                           {-most, -most, -most, -most},
                           level_is_open(f) ? 1.0f : 0.0f,
                           {},
                           {0, 0}};
    const Levels most_coarse = choose_levels(f, level_slack(f));
    const u32 coarsest = TC_BLENDS_LEVELS(f) ? most_coarse.coarse : most_coarse.fine;
    TC_KEEP_LOOP
    for (u32 level = choose_levels(f, -level_slack(f)).fine; level <= coarsest; level++)
        survey_level(footprint, f, choose_image(f, level), hardware, software);
    return footprint;
}

// The share of the texels' range that the hardware's 8-bit weights can move a result by.
TC_INLINE float weight_error(const Request &f)
{
    const int rank = TC_BLENDS_TEXELS(f) ? image_rank(f) : 0;
    const float within_level = rank == 3 ? 4.5f : (rank == 2 ? 2.0f : 0.5f * float(rank));
    return (TC_BLENDS_LEVELS(f) ? 2.0f * within_level + 1.0f : within_level) / 256.0f;
}

TC_INLINE float half_rounding(float magnitude)
{
    return magnitude * 0x1.4p-11f + 0x1p-25f;
}

// The hardware rounds a filtered result to a half, to 16 bits or to a float without subnormals.
TC_INLINE float rounding_error(const KnownFormat &format, float magnitude)
{
    const float arithmetic = magnitude * 0x1p-20f + 0x1p-125f;
    if (TC_IS_SCALED(format)) {
        const bool is_signed = format.kind == Kind::signed_integer;
        return arithmetic + (is_signed ? (format.bits == 8 ? 3.0f : 0.5f) / 32767 : 0.5f / 65535);
    }
    return format.bits == 16 ? half_rounding(magnitude) : arithmetic;
}

// A blend of sRGB values is rounded to a half.
TC_INLINE float blend_error(const Request &f, const Footprint &footprint, int channel,
                            float magnitude)
{
    return is_srgb(f.format, channel) ? footprint.srgb_step[channel] + half_rounding(magnitude)
                                      : rounding_error(f.format, magnitude);
}

// What a difference counts as where none is allowed.
constexpr float GROSS_DISAGREEMENT = 1e30f;

TC_INLINE float as_number(const KnownFormat &format, u32 bits)
{
    if (TC_RETURNS_FLOATS(format))
        return as_float(bits);
    return format.kind == Kind::signed_integer ? float(static_cast<int>(bits)) : float(bits);
}

TC_INLINE float error_ratio(float error, float bound)
{
    const float ratio = error / bound;
    return ratio < GROSS_DISAGREEMENT ? ratio : GROSS_DISAGREEMENT;
}

TC_INLINE float unfiltered_disagreement(const Request &f, u32 hardware, u32 software,
                                        float tolerance)
{
    const float expected = as_number(f.format, hardware);
    const float found = as_number(f.format, software);
    const bool both_nan = is_nan(expected) && is_nan(found);
    if (both_nan || (TC_RETURNS_FLOATS(f.format) && expected == found))
        return 0.0f;
    float bound = tolerance * fabsf(expected);
    if (passes_through_filter(f)) {
        const bool snorm8 = f.format.kind == Kind::signed_integer && f.format.bits == 8;
        bound += snorm8 ? rounding_error(f.format, 1.0f) : 0x1p-126f;
    }
    return error_ratio(fabsf(expected - found), bound);
}

// The error as a multiple of the filter's precision, so at most 1 is a match. `tolerance` allows
// that share of the texels' magnitude on top.
TC_INLINE float disagreement(const Request &f, Value hardware, Value software, float tolerance)
{
    if (TC_IS_CUBE(f.form) && face_is_open(f))
        return 0.0f;
    const bool filtered = TC_BLENDS_TEXELS(f) || TC_BLENDS_LEVELS(f) ||
                          (boundaries_are_open(f) && passes_through_filter(f));
    const Footprint footprint = filtered || boundaries_are_open(f) || level_is_open(f)
                                    ? survey(f, hardware, software)
                                    : Footprint{};
    float worst = 0.0f;
    TC_UNROLL
    for (int i = 0; i < 4; i++) {
        if (hardware.bits[i] == software.bits[i])
            continue;
        if (!filtered) {
            // On an open boundary, either neighbour is right.
            if ((footprint.holds[0] & footprint.holds[1] & 1U << i) == 0)
                worst = fmaxf(worst, unfiltered_disagreement(f, hardware.bits[i], software.bits[i],
                                                             tolerance));
            continue;
        }
        // Next to NaN or infinity, the result hangs on whether a weight rounds to zero.
        // Next to the very largest floats, a float filter's differences overflow.
        const float magnitude = fmaxf(fabsf(footprint.low[i]), fabsf(footprint.high[i]));
        if (magnitude >= 0x1p127f)
            continue;
        const float share =
            weight_error(f) + footprint.slack + (TC_BLENDS_LEVELS(f) ? level_slack(f) : 0.0f);
        const float bound = (share * footprint.high[i] - share * footprint.low[i]) +
                            blend_error(f, footprint, i, magnitude) + tolerance * magnitude;
        const float error = fabsf(as_float(hardware.bits[i]) - as_float(software.bits[i]));
        worst = fmaxf(worst, error_ratio(error, bound));
    }
    return worst;
}

} // namespace tc
