// Checks a variant fetch by fetch, since a chaotic kernel would amplify differences in its output.
// It computes both values, keeps the worst error, and goes on with the hardware's.
// The variant's file comes first, with tc_fetch.
#include "operands.cuh"
#include "precision.cuh"

#ifndef TC_TOLERANCE
#define TC_TOLERANCE 0.0f
#endif

// Merged fetches keep values in the kernel's registers, which `judge` cannot see.
#ifdef TC_FIRST_KEPT
constexpr bool IS_MERGED = true;
#else
constexpr bool IS_MERGED = false;
#endif

// One copy for all the instructions of a kernel keeps ptxas quick. Its arguments fit in registers.
__device__ __noinline__ float judge(const tc_record *record, float x, float y, float z,
                                    tc::u32 layer, float level, tc::Gradients gradients,
                                    uint4 fetched, tc::Value software)
{
    const tc::Value hardware = {{fetched.x, fetched.y, fetched.z, fetched.w}};
    const tc::Fetch f = {tc::FORM, tc::FORMAT, tc::texture_of(*record), x,
                         y,        z,          __float_as_int(x),       layer,
                         level,    gradients,  record->handle};
    software = IS_MERGED ? software : tc_fetch(f);
    bool equal = true;
#pragma unroll
    for (int i = 0; i < 4; i++) {
        software.bits[i] = tc::USE.outputs >> i & 1 ? software.bits[i] : 0;
        equal &= software.bits[i] == hardware.bits[i];
    }
    return equal ? 0.0f : tc::disagreement(f, hardware, software, TC_TOLERANCE);
}

TC_BODY
{
    const tc::Fetch f = tc::fetch();
    const tc::Value value = tc::hardware();
    const float error = judge(tc::record(), f.x, f.y, f.z, f.layer, f.level, f.gradients,
                              {value.bits[0], value.bits[1], value.bits[2], value.bits[3]},
                              IS_MERGED ? tc_fetch(f) : tc::Value{});
#ifndef TC_COUNTS_ONLY_MISMATCHES // `tune` needs no more, and atomics at every fetch are slow
    atomicAdd(tc::counter(TC_EXECUTIONS), 1);
    atomicMax(tc::counter(TC_WORST_ERROR), __float_as_uint(error));
#endif
    if (!(error <= 1.0f))
        atomicAdd(tc::counter(TC_MISMATCHES), 1);
}
