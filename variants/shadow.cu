// Checks a variant fetch by fetch, since a chaotic kernel would amplify differences in its output.
// It computes both values, keeps the worst error, and goes on with the hardware's.
// The variant's file comes first, with tc_fetch.
#include "operands.cuh"
#include "precision.cuh"

#ifndef TC_TOLERANCE
#define TC_TOLERANCE 0.0f
#endif

// One copy for all the instructions of a kernel keeps ptxas quick.
__device__ __noinline__ float judge(tc::Fetch f, tc::Value hardware)
{
    f.form = tc::FORM;
    f.format = tc::FORMAT;
    tc::Value software = tc_fetch(f);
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
    const float error = judge(f, tc::hardware());
    atomicAdd(tc::counter(TC_EXECUTIONS), 1);
    atomicMax(tc::counter(TC_WORST_ERROR), __float_as_uint(error));
    if (!(error <= 1.0f))
        atomicAdd(tc::counter(TC_MISMATCHES), 1);
}
