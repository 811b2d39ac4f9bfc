// Each fetch becomes loads from global memory, with addressing and float filtering in software.
#include "sampler/sampler.cuh"

TC_INLINE tc::Value tc_fetch(const tc::Fetch &f)
{
    return tc::sample(f);
}
