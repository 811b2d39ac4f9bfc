// A variant that is wrong on purpose: it reads one texel too far to the right.
#include "sampler/sampler.cuh"

TC_INLINE tc::Value tc_fetch(const tc::Fetch &f)
{
    tc::Fetch shifted = f;
    shifted.x += 1;
    return tc::sample(
        shifted, [&](tc::Place p) { return tc::source_texel(f.format, f.texture, p.x, p.y, p.z); });
}
