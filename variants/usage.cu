// The real fetch, watched for the axes along which it is ever off a texel's centre. A change may
// then be made fast for the others.
#include "operands.cuh"
#include "sampler/axis.cuh"

template <int axis> TC_INLINE tc::u32 blends_along(tc::u32 size)
{
    const tc::Axis whole = {size, tc::Address::wrap, TC_RECORD(normalized) != 0, 21};
    return tc::is_centre(whole, __uint_as_float(tc::input<axis>())) ? 0 : 1 << axis;
}

TC_BODY
{
    const tc::u32 axes = blends_along<0>(TC_RECORD(width)) | blends_along<1>(TC_RECORD(height)) |
                         blends_along<2>(TC_RECORD(depth));
    tc::u32 *seen = tc::counter(TC_USAGE);
    if (axes & ~*seen)
        atomicOr(seen, axes);
    tc::hardware();
}
