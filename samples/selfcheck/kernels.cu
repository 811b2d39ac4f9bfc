// Kernels whose texture cost is known from a reference kernel. In this file, no fetched value
// steers a branch or an address.
#include "steered.cuh"
#include "versions.cuh"

using Texture = cudaTextureObject_t;

// The sizes that experiment.lua gives the textures that are read at random.
constexpr float LARGE = 2048, VOLUME = 128;

// So much arithmetic that the fetches should cost nothing.
__global__ void hidden(Texture image, float *out, int steps)
{
    float2 at = own_pixel();
    float sum = 0;
#pragma unroll 1
    for (int n = 0; n < steps; n++, at.x += 0.25f)
        sum = work<256>(sum + FETCH(tex2D<float>(image, at.x, at.y), add(at.x, at.y)));
    out[thread_number()] = sum;
}

// The arithmetic only feeds coordinates: a literal lets all of it be deleted.
__global__ void feeds_coordinates(Texture image, float *out, int steps)
{
    float2 at = own_pixel();
    float sum = 0;
#pragma unroll 2
    for (int n = 0; n < steps; n++) {
        at = {work<48>(at.x), work<48>(at.y)};
        sum += FETCH(tex2D<float>(image, at.x, at.y), add(at.x, at.y));
    }
    out[thread_number()] = sum;
}

// The arithmetic only follows values: a literal lets the compiler do it.
__global__ void follows_values(Texture image, float *out, int steps)
{
    float2 at = own_pixel();
    float sum = 0;
#pragma unroll 2
    for (int n = 0; n < steps; n++, at.x += 0.25f)
        sum += work<96>(FETCH(tex2D<float>(image, at.x, at.y), add(at.x, at.y)));
    out[thread_number()] = sum;
}

// The competitor is the special function unit, not the arithmetic pipes.
__global__ void sines(Texture image, float *out, int steps)
{
    float2 at = own_pixel();
    float sum = 0;
#pragma unroll 4
    for (int n = 0; n < steps; n++, at.x += 0.125f)
        sum += __sinf(__cosf(__sinf(FETCH(tex2D<float>(image, at.x, at.y), add(at.x, at.y)))));
    out[thread_number()] = sum;
}

__global__ void four_channels(Texture image, float *out, int steps)
{
    float2 at = own_pixel();
    float sum = 0;
#pragma unroll 1
    for (int n = 0; n < steps; n++, at.x += 0.25f) {
        const float4 texel = FETCH(tex2D<float4>(image, at.x, at.y), add4(at.x, at.y));
        sum += work<24>(texel.x) * work<24>(texel.y);
        sum += work<24>(texel.z) * work<24>(texel.w);
    }
    out[thread_number()] = sum;
}

// One place in two textures: a stand-in that ignores the texture gives both the same value.
__global__ void two_textures(Texture first, Texture second, float *out, int steps)
{
    float2 at = own_pixel();
    float sum = 0;
#pragma unroll 2
    for (int n = 0; n < steps; n++, at.x += 0.25f) {
        const float a = FETCH(tex2D<float>(first, at.x, at.y), add(at.x, at.y));
        const float b = FETCH(tex2D<float>(second, at.x, at.y), add(at.x, -at.y));
        sum += work<20>(a) * work<20>(b);
    }
    out[thread_number()] = sum;
}

// Along the diagonal, x - y and x ^ y are constants.
__global__ void equal_coordinates(Texture image, float *out, int steps)
{
    float along = own_pixel().x, sum = 0;
#pragma unroll 2
    for (int n = 0; n < steps; n++) {
        along = work<64>(along);
        sum += FETCH(tex2D<float>(image, along, along), add(along, along));
    }
    out[thread_number()] = sum;
}

// Loading a handle is the kernel's work, not the fetch's, so the reference kernel adds the handle's
// bits.
__global__ void handle_array(const Texture *tables, float *out, int steps)
{
    float x = own_pixel().x, sum = 0;
#pragma unroll 1
    for (int n = 0; n < steps; n++, x += 0.25f) {
        const Texture table = tables[n % 8u];
        sum += work<48>(FETCH(tex1D<float>(table, x), add(x, __uint_as_float(unsigned(table)))));
    }
    out[thread_number()] = sum;
}

// A block has its multiprocessor to itself, and barriers keep fetching and arithmetic apart.
// Each phase hands its result over in shared memory, so that it cannot slip past its barrier.
__global__ void __launch_bounds__(1024) phases(Texture image, float *out, int steps)
{
    __shared__ float fetched[1024], worked[1024];
    Random random;
    float sum = 0;
#pragma unroll 1
    for (int n = 0; n < steps; n++) {
        const float x = random.below(LARGE), y = random.below(LARGE);
        fetched[threadIdx.x] = FETCH(tex2D<float>(image, x, y), add(x, y));
        __syncthreads();
        worked[threadIdx.x] = work<256>(fetched[threadIdx.x ^ 32]);
        __syncthreads();
        sum += worked[threadIdx.x ^ 64];
    }
    out[thread_number()] = sum;
}

// Nothing else can run while it waits, so the cost is latency.
__global__ void single_warp(Texture image, float *out, int steps)
{
    float2 at = own_pixel();
    float sum = 0;
#pragma unroll 1
    for (int n = 0; n < steps; n++, at.x += 0.25f)
        sum += work<64>(FETCH(tex2D<float>(image, at.x, at.y), add(at.x, at.y)));
    out[thread_number()] = sum;
}

// The sums leave room for two blocks on a multiprocessor, with or without the fetch.
__global__ void many_registers(Texture image, float *out, int steps)
{
    constexpr int SUMS = 96;
    Random random;
    float sums[SUMS] = {};
#pragma unroll 1
    for (int n = 0; n < steps; n++) {
        const float x = random.below(LARGE), y = random.below(LARGE);
        const float value = FETCH(tex2D<float>(image, x, y), add(x, y));
#pragma unroll
        for (int k = 0; k < SUMS; k++)
            sums[k] = __fmaf_rn(value, (k + 0.5f) / SUMS, sums[k]);
    }
    float total = 0;
#pragma unroll
    for (float sum : sums)
        total += sum;
    out[thread_number()] = total;
}

template <int arithmetic> __device__ float sum_at_random(Texture image, int steps)
{
    Random random;
    float sum = 0;
#pragma unroll 2
    for (int n = 0; n < steps; n++) {
        const float x = random.below(LARGE), y = random.below(LARGE);
        sum += work<arithmetic>(FETCH(tex2D<float>(image, x, y), add(x, y)));
    }
    return sum;
}

// Launched small enough to take about 5 us, so that the launch is much of its time.
__global__ void brief(Texture image, float *out, int steps)
{
    out[thread_number()] = sum_at_random<16>(image, steps);
}

__global__ void half_hidden(Texture image, float *out, int steps)
{
    out[thread_number()] = sum_at_random<128>(image, steps);
}

// Nearly every fetch misses L1, and there is little else to do.
__global__ void scattered(Texture image, float *out, int steps)
{
    out[thread_number()] = sum_at_random<0>(image, steps);
}

// Nearly every fetch hits, so the texture unit's own rate is the limit.
__global__ void unit_rate(Texture image, float *out, int steps)
{
    float2 at = own_pixel();
    float sum = 0;
#pragma unroll 8
    for (int n = 0; n < steps; n++, at.x += 0.125f)
        sum += FETCH(tex2D<float>(image, at.x, at.y), add(at.x, at.y));
    out[thread_number()] = sum;
}

// A pixel to a thread, in many blocks that each end within a microsecond. A timer that adds work to
// every block reads these wrongly.
template <int taps> __device__ float sum_of_taps(Texture image)
{
    const float x = thread_number() % 4096 * 0.24f, y = thread_number() / 4096 * 0.24f;
    float sum = 0;
#pragma unroll
    for (int n = 0; n < taps; n++)
        sum += FETCH(tex2D<float>(image, x + n, y), add(x + n, y));
    return sum;
}

__global__ void two_taps(Texture image, float *out, int)
{
    out[thread_number()] = sum_of_taps<2>(image);
}

__global__ void four_taps(Texture image, float *out, int)
{
    out[thread_number()] = sum_of_taps<4>(image);
}

// Three coordinates take two adds.
__global__ void trilinear(Texture volume, float *out, int steps)
{
    Random random;
    float sum = 0;
#pragma unroll 2
    for (int n = 0; n < steps; n++) {
        const float x = work<24>(random.below(VOLUME));
        const float y = work<24>(random.below(VOLUME));
        const float z = work<24>(random.below(VOLUME));
        sum += FETCH(tex3D<float>(volume, x, y, z), add(add(x, y), z));
    }
    out[thread_number()] = sum;
}
