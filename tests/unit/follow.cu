// For follow_test.c. A kernel's name starts with what its fetched values decide. Each parameter of
// eight bytes is taken to point into a buffer of its own.
#include <cstdio>
#include <cuda_pipeline.h>

#define KERNEL(name)                                                                               \
    extern "C" __global__ void name(cudaTextureObject_t image, float *out, int *table, int count)
#define X threadIdx.x
#define FETCH(n) tex2D<float>(image, X, n)

__constant__ float weights[72];

__device__ float loop(int rounds, float value)
{
#pragma unroll 1
    for (int n = 0; n < rounds; n++)
        value = value * value + 1;
    return value;
}

__device__ __noinline__ float doubled(float value)
{
    return 2 * value;
}

KERNEL(nothing_in_a_sum)
{
    float sum = 0;
    for (int n = 0; n < count; n++)
        sum += weights[n] * FETCH(n);
    out[X] += sum;
}

// From sm_100 on, the weights take more uniform registers than nvdisasm's table has.
KERNEL(nothing_with_many_uniform_registers)
{
    float sum = 0;
    for (int row = 0; row < count; row++)
#pragma unroll
        for (int n = 0; n < 72; n++)
            sum += weights[n] * tex2D<float>(image, X + n, row);
    out[X] = sum;
}

// From sm_80 on, this is LDGSTS.
__device__ int copy_to_shared(const int *from)
{
    __shared__ int tile[32];
    __pipeline_memcpy_async(&tile[X], from, sizeof(int));
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
    return tile[X ^ 1];
}

KERNEL(nothing_beside_an_asynchronous_copy)
{
    out[X] = loop(copy_to_shared(&table[X]), FETCH(0));
}

KERNEL(address_of_an_asynchronous_copy)
{
    out[X] = copy_to_shared(&table[int(FETCH(0))]);
}

KERNEL(branch_by_an_asynchronous_copy)
{
    table[X] = FETCH(0);
    __syncthreads();
    out[X] = loop(copy_to_shared(&table[X ^ 2]), 1);
}

KERNEL(nothing_by_selection)
{
    const float value = FETCH(0);
    out[X] = fmaxf(__expf(value), value > 0.5f ? count : 0.1f);
}

// ptxas puts this under a predicate.
KERNEL(any_short_branch)
{
    const float value = FETCH(0);
    out[X] = value > 0.5f ? __expf(value) : 0.1f;
}

KERNEL(nothing_but_coordinates)
{
    out[X] = FETCH(FETCH(0));
}

KERNEL(nothing_once_the_registers_are_reused)
{
    out[blockIdx.x * blockDim.x + X] = FETCH(0) + FETCH(1) + FETCH(2);
    __syncthreads();
    out[table[X]] = loop(table[blockIdx.x * blockDim.x + X], 1);
}

KERNEL(nothing_in_another_call_of_the_function)
{
    out[X] = doubled(FETCH(0));
    out[X + 32] = loop(doubled(X), 1);
}

KERNEL(nothing_in_a_division_of_other_values)
{
    float sum = 0;
    for (int n = 1; n < count; n++)
        sum += FETCH(X / float(n));
    out[X] = sum;
}

KERNEL(nothing_through_shuffles_and_shared_memory)
{
    __shared__ float sums[32];
    sums[X] = __shfl_xor_sync(~0u, FETCH(0), 1);
    __syncthreads();
    atomicAdd(out, sums[X ^ 3]);
}

// So few registers that the loop's counter is spilled beside fetched values.
extern "C" __global__ void __maxnreg__(24)
    nothing_in_spills(cudaTextureObject_t image, float *out, int count)
{
    float sums[40] = {};
#pragma unroll 1
    for (int n = 0; n < count; n++)
#pragma unroll
        for (int k = 0; k < 40; k++)
            sums[k] = sums[k] * sums[(k + 7) % 40] + FETCH(n + k);
#pragma unroll
    for (int k = 0; k < 40; k++)
        out[X + 32 * k] = sums[k];
}

extern "C" __global__ void __maxnreg__(24)
    branch_after_spills(cudaTextureObject_t image, float *out, int count)
{
    const float first = FETCH(-1);
    float sums[40] = {};
#pragma unroll 1
    for (int n = 0; n < count; n++)
#pragma unroll
        for (int k = 0; k < 40; k++)
            sums[k] = sums[k] * sums[(k + 7) % 40] + n;
#pragma unroll
    for (int k = 0; k < 40; k++)
        out[X + 32 * k] = sums[k];
    out[-1] = loop(first, 1);
}

KERNEL(branch_of_a_loop)
{
    out[X] = loop(FETCH(0), 1);
}

KERNEL(branch_in_the_next_round)
{
    float sum = 0, last = 0;
#pragma unroll 1
    for (int n = 0; n < count; n++) {
        sum += loop(last, sum);
        last = FETCH(n);
    }
    out[X] = sum;
}

KERNEL(branch_by_the_fourth_channel)
{
    const float4 texel = tex2D<float4>(image, X, 0);
    out[X] = loop(texel.w, texel.x + texel.y + texel.z);
}

KERNEL(branch_by_a_gather)
{
    const float4 texels = tex2Dgather<float4>(image, X, 0);
    out[X] = loop(texels.w, texels.x + texels.y + texels.z);
}

KERNEL(branch_by_a_double)
{
    out[X] = loop(__double2hiint(FETCH(0) * 1.1), 1);
}

KERNEL(branch_by_a_selection)
{
    out[X] = loop(FETCH(0) > 0.5f ? count : 7, 1);
}

KERNEL(branch_by_a_shuffle)
{
    out[X] = loop(__shfl_xor_sync(~0u, FETCH(0), 1), 1);
}

KERNEL(branch_by_a_vote)
{
    out[X] = loop(__ballot_sync(~0u, FETCH(0) > 0.5f), 1);
}

KERNEL(branch_by_a_function)
{
    out[X] = loop(doubled(FETCH(0)), 1);
}

KERNEL(branch_by_shared_memory)
{
    __shared__ volatile float values[32];
    out[X] = loop(values[X ^ 1], 1); // Another warp may have stored it already.
    values[X] = FETCH(0);
}

KERNEL(branch_by_local_memory)
{
    float values[64] = {};
    values[X] = FETCH(0);
    out[X] = loop(values[count], 1);
}

KERNEL(branch_by_global_memory)
{
    out[X] = FETCH(0);
    __syncthreads();
    table[X] = loop(out[X ^ 1], 1);
}

KERNEL(branch_by_a_pointer_from_memory)
{
    reinterpret_cast<float **>(out)[X][0] = FETCH(0);
    __syncthreads();
    out[99] = loop(table[X], 1);
}

KERNEL(branch_by_an_atomic)
{
    out[X] = loop(atomicAdd(table, int(FETCH(0))), 1);
}

KERNEL(branch_by_a_surface)
{
    surf2Dwrite(FETCH(0), cudaSurfaceObject_t(table), 4 * X, 0);
    __syncthreads();
    out[X] = loop(surf2Dread<float>(cudaSurfaceObject_t(table), 0, 0), 1);
}

KERNEL(branch_to_the_exit)
{
    if (FETCH(0) > 0.5f)
        return;
    out[X] = loop(count, 1);
}

KERNEL(slow_division)
{
    out[X] = FETCH(0) / count;
}

KERNEL(slow_root)
{
    out[X] = sqrtf(FETCH(0));
}

KERNEL(predicate_of_a_store)
{
    const float value = FETCH(0);
    asm volatile("{ .reg .pred p; setp.gt.f32 p, %1, 0.5; @p st.global.f32 [%0], %1; }" ::"l"(out),
                 "f"(value));
    table[X] = 1;
}

KERNEL(address_of_a_load)
{
    out[X] = table[int(FETCH(0))];
}

KERNEL(address_of_a_store)
{
    out[int(FETCH(0))] = 1;
}

KERNEL(address_of_an_atomic)
{
    atomicAdd(&table[int(FETCH(0))], 1);
}

KERNEL(address_of_a_constant)
{
    out[X] = weights[int(FETCH(0))];
}

KERNEL(address_in_shared_memory)
{
    __shared__ volatile float values[32];
    values[int(FETCH(0))] = 1;
}

KERNEL(address_in_a_surface)
{
    surf2Dwrite(1.0f, cudaSurfaceObject_t(table), 4 * X, int(FETCH(0)));
}

// Only its upper half is fetched.
KERNEL(address_of_64_bits)
{
    *reinterpret_cast<float *>((unsigned long long)__float_as_uint(FETCH(0)) << 32 | X) = 1;
}

// Some architectures loop over the handles of a warp, and so branch first.
KERNEL(any_handle)
{
    out[X] = tex2D<float>(image + int(FETCH(0)), X, 0);
}

KERNEL(wait_of_a_sleep)
{
    __nanosleep(FETCH(0));
}

KERNEL(unknown_call)
{
    printf("%f", FETCH(0));
}

KERNEL(unknown_clock)
{
    out[X] = FETCH(0) + loop(clock(), 1);
}

// Launched one after the other.
KERNEL(nothing_in_the_writer)
{
    out[X] = FETCH(0);
}

KERNEL(nothing_in_the_reader)
{
    table[X] = loop(__ldg(&out[X]), 1);
}
