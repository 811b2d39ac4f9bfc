// More kernels of known cost, unlike selfcheck's and closer to real work. They show whether the
// accuracy carries over, so nothing in the product may be tuned to them.
#include "versions.cuh"

using Texture = cudaTextureObject_t;

// Fetches in flight take registers, which could leave a kernel less occupancy than its twin.
#define FULL_OCCUPANCY __maxnreg__(32)

// A Gaussian blur of 5x5 whole texels, with a tone curve after it.
__global__ void FULL_OCCUPANCY stencil(Texture image, float *out)
{
    const float2 at = own_pixel();
    float sum = 0;
#pragma unroll
    for (int dy = -2; dy <= 2; dy++)
#pragma unroll
        for (int dx = -2; dx <= 2; dx++) {
            const float x = at.x + dx, y = at.y + dy;
            sum += FETCH(tex2D<float>(image, x, y), add(x, y)) * (1.0f / (1 + dx * dx + dy * dy));
        }
    out[thread_number()] = work<64>(sum);
}

// A cone-beam back-projection of 128^3 voxels, with each view a tile of one 2048x2048 image.
__global__ void FULL_OCCUPANCY backproject(Texture views, float *out)
{
    const unsigned i = thread_number();
    const float x = i % 128 - 63.5f, y = i / 128 % 128 - 63.5f, z = i / (128 * 128) - 63.5f;
    float cosine = 1, sine = 0, sum = 0;
#pragma unroll 1
    for (int row = 0; row < 8; row++) {
        const float top = 256 * row + 128;
#pragma unroll
        for (int column = 0; column < 8; column++) {
            const float zoom = __fdividef(400, 400 - (x * cosine + y * sine));
            const float u = 256 * column + 128 + zoom * (y * cosine - x * sine), v = top + zoom * z;
            sum += zoom * zoom * FETCH(tex2D<float>(views, u, v), add(u, v));
            const float turned = cosine * 0.99518473f - sine * 0.09801714f;
            sine = sine * 0.99518473f + cosine * 0.09801714f;
            cosine = turned;
        }
    }
    out[i] = sum;
}

// Weights follow from differences between fetched values, which equal stand-ins would cancel.
__global__ void FULL_OCCUPANCY bilateral(Texture image, float *out)
{
    const float2 at = own_pixel();
    const float centre = FETCH(tex2D<float>(image, at.x, at.y), add(at.x, at.y));
    float sum = 0, weights = 0;
#pragma unroll 1
    for (float dy = -3; dy <= 3; dy++)
#pragma unroll
        for (int dx = -3; dx <= 3; dx++) {
            const float x = at.x + dx, y = at.y + dy;
            const float value = FETCH(tex2D<float>(image, x, y), add(x, y));
            const float difference = value - centre;
            const float weight =
                __expf(-0.5f * difference * difference - 0.1f * (dx * dx + dy * dy));
            sum += weight * value;
            weights += weight;
        }
    out[thread_number()] = __fdividef(sum, weights);
}

// Blends a streak of 8-bit colours, read as floats, after undoing their gamma.
__global__ void FULL_OCCUPANCY colours(Texture image, float *out)
{
    float2 at = own_pixel();
    float red = 0, green = 0, blue = 0;
#pragma unroll 4
    for (int n = 0; n < 32; n++, at.x += 0.7f, at.y += 0.4f) {
        const float4 texel = FETCH(tex2D<float4>(image, at.x, at.y), add4(at.x, at.y));
        red += texel.w * __powf(texel.x, 2.2f);
        green += texel.w * __powf(fabsf(texel.y), 2.2f);
        blue += texel.w * __powf(texel.z, 2.2f);
    }
    out[thread_number()] = 0.2f * red + 0.7f * green + 0.1f * blue;
}

// Octaves of noise, a layer each. The layer is the loop's counter, so the twin has no need of it.
__global__ void FULL_OCCUPANCY layered(Texture noise, float *out)
{
    float2 at = own_pixel();
    float sum = 0;
#pragma unroll 2
    for (int layer = 0; layer < 16; layer++) {
        at = {0.9f * at.x + 0.8f * at.y, 0.9f * at.y - 0.8f * at.x};
        const float u = at.x * 0x1p-10f, v = at.y * 0x1p-10f;
        sum = 0.5f * sum + work<40>(FETCH(tex2DLayered<float>(noise, u, v, layer), add(u, v)));
    }
    out[thread_number()] = sum;
}

// Hashes integers from scattered places in a table of 2^20.
__global__ void FULL_OCCUPANCY integers(Texture table, float *out)
{
    unsigned state = thread_number() * 2654435761u, digest = 0;
#pragma unroll 2
    for (int n = 0; n < 16; n++) {
        state = state * 1664525u + 1013904223u;
        const int index = (state ^ state >> 12) & 0xfffff;
        digest ^= FETCH(tex1Dfetch<int>(table, index), index + 12345);
#pragma unroll
        for (int round = 0; round < 12; round++)
            digest = (digest ^ digest >> 15) * 2246822519u;
    }
    out[thread_number()] = digest;
}

// A floor that recedes, with a computed level of detail: three operands, so two adds.
__global__ void FULL_OCCUPANCY mipmapped(Texture image, float *out)
{
    float2 at = own_pixel();
    float sum = 0;
#pragma unroll 2
    for (int n = 0; n < 32; n++, at.y += 0.03f) {
        const float depth = __fdividef(1100, at.y + 64);
        const float u = work<8>(at.x * depth) * 0x1p-10f, level = __log2f(depth);
        sum += work<16>(FETCH(tex2DLod<float>(image, u, depth, level), add(add(u, depth), level)));
    }
    out[thread_number()] = sum;
}

// Streams through a flow field of halves in pitched memory, and sums energy with float atomics.
__global__ void FULL_OCCUPANCY atomics(Texture flow, float *out)
{
    float2 at = own_pixel();
#pragma unroll 1
    for (int n = 0; n < 8; n++, at.x += 1.5f) {
        const float2 speed =
            FETCH(tex2D<float2>(flow, at.x, at.y), make_float2(add(at.x, at.y), add(at.x, -at.y)));
        atomicAdd(&out[thread_number()], work<32>(speed.x) * work<32>(speed.y));
    }
}
