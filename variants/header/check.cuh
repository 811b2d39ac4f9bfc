// What every header has for -DTEXCOST_CHECK: it holds each fetch to the texture unit's.
#pragma once

#include "header/device.cuh"

namespace tc
{

// How far a fetch may be from the texture unit's.
struct Precision {
    int rank;       // the axes that the filter blends along; 0 if values must be equal
    float relative; // rounding, as a share of the texels' magnitude
    float absolute; // 0 for integers
};

// The centre of the texel that lies `step` texels from a coordinate's.
TC_INLINE float centre_near(const Axis &axis, float x, int step)
{
    const float centre = floor_float(zero_if_nan(exact_position(axis, x))) + float(step) + 0.5f;
    return axis.normalized ? centre / float(axis.size) : centre;
}

// The hardware's weights have 8 bits, so its blend may be off by a share of the texels' range.
// `hardware(x, y, z)` is the real fetch.
template <class Hardware>
TC_INLINE bool agrees(Words ours, Hardware hardware, const Axis *axes, const float *at,
                      Precision precision)
{
    const Words theirs = hardware(at[0], at[1], at[2]);
    float share = 5.0f / 256;
    int neighbours = 1;
    for (int axis = 0; axis < precision.rank; axis++) {
        share += axes[axis].normalized ? float(axes[axis].size) * 6e-7f : 0.0f;
        neighbours *= 3;
    }
    for (int channel = 0; channel < 4; channel++) {
        if (ours.bits[channel] == theirs.bits[channel])
            continue;
        const float found = as_float(ours.bits[channel]), wanted = as_float(theirs.bits[channel]);
        float low = wanted, high = wanted;
        for (int n = 0; n < neighbours && precision.rank > 0; n++) {
            float centre[3] = {at[0], at[1], at[2]};
            for (int axis = 0, digits = n; axis < precision.rank; axis++, digits /= 3)
                centre[axis] = centre_near(axes[axis], at[axis], digits % 3 - 1);
            const float value = as_float(hardware(centre[0], centre[1], centre[2]).bits[channel]);
            low = fminf(low, value), high = fmaxf(high, value);
        }
        const float bound = share * high - share * low + precision.relative * fmaxf(-low, high) +
                            precision.absolute;
        const bool are_floats = precision.absolute > 0;
        if (!are_floats || !((is_nan(found) && is_nan(wanted)) || fabsf(found - wanted) <= bound))
            return false;
    }
    return true;
}

static __device__ u32 has_noted, has_failed;

// That is no fault, but the program then gains nothing.
TC_INLINE void note_no_copy(const char *name, cudaTextureObject_t texture)
{
    if (!has_noted && !atomicExch(&has_noted, 1))
        printf("%s: texture %llu is fetched as before. It has had no update, or does not suit.\n",
               name, texture);
}

// What `assert` calls, which is there even with NDEBUG.
extern "C" __device__ void __assertfail(const char *, const char *, unsigned, const char *, size_t);

// A failed assertion stops the kernel. Unlike a trap, it lets what was printed through.
TC_INLINE void stop_for_difference(const char *name, cudaTextureObject_t texture, const float *at)
{
    if (atomicExch(&has_failed, 1))
        return;
    printf("%s: a fetch differs from texture %llu at (%g, %g, %g). Call update whenever the texels "
           "change. If you do, run texcost tune again on the kernel as it now is.\n",
           name, texture, at[0], at[1], at[2]);
    __assertfail("TEXCOST_CHECK", __FILE__, __LINE__, name, sizeof(char));
}

} // namespace tc
