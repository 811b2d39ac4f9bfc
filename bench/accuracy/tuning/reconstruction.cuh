// Back-projection along a table of view directions, and the ramp filters before it.
#pragma once
#include "helpers.cuh"

// The cosine and sine of each view's angle.
__constant__ float2 directions[256];

// Parallel-beam back-projection of one slice from its sinogram.
__global__ void parallel_beam(Texture sinogram, float *out)
{
    const float x = grid_x() - 255.5f, y = grid_y() - 255.5f;
    float row = 0.5f, sum = 0;
#pragma unroll 8
    for (int view = 0; view < 256; view++, row++) {
        const float bin = 384 + x * directions[view].x + y * directions[view].y;
        sum += sample(sinogram, bin, row);
    }
    out[grid_index()] = sum * (3.14159265f / 256);
}

// Fan-beam back-projection from a curved detector, with a polynomial for the fan angle.
__global__ void curved_fan(Texture rows, float *out)
{
    const float x = grid_x() - 255.5f, y = grid_y() - 255.5f;
    float row = 0.5f, sum = 0;
#pragma unroll 4
    for (int view = 0; view < 256; view++, row++) {
        const float2 d = directions[view];
        const float along = 900 - x * d.x - y * d.y, across = y * d.x - x * d.y;
        const float inverse = __fdividef(1, along), t = across * inverse, t2 = t * t;
        const float angle = t * (1 + t2 * (-0.3333f + t2 * 0.18f));
        sum += inverse * inverse * (1 - t2) * sample(rows, 384 + 880 * angle, row);
    }
    out[grid_index()] = sum;
}

__constant__ float2 fan_directions[64];

// Fan-beam back-projection onto a curved detector, with a 1D layer for each view.
__global__ void FULL_OCCUPANCY fan_beam(Texture sinogram, float *out)
{
    const float x = own_pixel().x - 512, y = own_pixel().y - 512;
    float sum = 0;
#pragma unroll
    for (int view = 0; view < 64; view++) {
        const float2 ray = fan_directions[view];
        const float inverse = __fdividef(1, 2000 + x * ray.x + y * ray.y);
        const float slope = (y * ray.x - x * ray.y) * inverse, square = slope * slope;
        const float u = 512 + 1300 * slope * (1 + square * (0.2f * square - 0.33333f));
        sum += inverse * inverse * FETCH(tex1DLayered<float>(sinogram, u, view), add(u, 0.5f));
    }
    out[thread_number()] = sum;
}

// Cone-beam back-projection into a column of four voxels per thread, held in registers.
__global__ void FULL_OCCUPANCY voxel_columns(Texture views, float *volume)
{
    const float x = grid_x() - 127.5f, y = grid_y() - 127.5f, z = 4 * blockIdx.z - 31.5f;
    float sums[4] = {};
#pragma unroll
    for (int view = 0; view < 8; view++) {
        const float2 d = directions[32 * view];
        const float zoom = __fdividef(600, 600 - x * d.x - y * d.y);
        const float u = 256 + zoom * (y * d.x - x * d.y);
        float v = 64 + zoom * z;
#pragma unroll
        for (int k = 0; k < 4; k++, v += zoom)
            sums[k] += zoom * zoom * FETCH(tex2DLayered<float>(views, u, v, view), add(u, v));
    }
#pragma unroll
    for (int k = 0; k < 4; k++)
        volume[((4 * blockIdx.z + k) * 256 + grid_y()) * 256 + grid_x()] += sums[k];
}

// One SART update from a subset of four views, which streams the volume and its weights.
__global__ void sart_update(Texture residuals, const float *weights, float *volume)
{
    const float x = grid_x() - 127.5f, y = grid_y() - 127.5f, z = grid_z() + 0.5f;
    float correction = 0;
#pragma unroll
    for (int view = 0; view < 4; view++) {
        const float2 d = directions[64 * view + 9];
        const float u = 192 + x * d.x + y * d.y;
        correction += FETCH(tex2DLayered<float>(residuals, u, z, view), add(u, z)) - 0.5f;
    }
    const unsigned i = grid_index();
    volume[i] = fmaxf(0, volume[i] + 0.1f * weights[i] * correction);
}

// Rebins a detector row into shared memory and convolves it with a ramp filter.
__global__ void ramp_filter(Texture sinogram, float *out)
{
    __shared__ float row[512];
    const float offset = threadIdx.x - 255.5f;
    row[threadIdx.x] = sample(sinogram, 256 + 0.97f * offset, blockIdx.x + 0.02f * offset);
    __syncthreads();
    float sum = 0.25f * row[threadIdx.x];
#pragma unroll
    for (int k = 1; k < 48; k += 2) {
        const float pair = row[(threadIdx.x - k) % 512] + row[(threadIdx.x + k) % 512];
        sum += pair * (-0.10132118f / (k * k));
    }
    out[thread_number()] = sum;
}

// Resamples a detector row into shared memory and convolves it with the Ram-Lak filter.
__global__ void ram_lak_filter(Texture projections, float *out)
{
    __shared__ float row[2 * 512];
    const float offset = threadIdx.x - 255.5f;
    const float u = 256 + offset * (1 + 2e-7f * offset * offset), v = blockIdx.x + 0.5f;
    const float weight = 900 * rsqrtf(810000 + offset * offset);
    row[256 + threadIdx.x] = weight * FETCH(tex2D<float>(projections, u, v), add(u, v));
    row[threadIdx.x < 256 ? threadIdx.x : threadIdx.x + 512] = 0;
    __syncthreads();
    const float *centre = row + 256 + threadIdx.x;
    float sum = 0.25f * centre[0];
#pragma unroll
    for (int tap = 1; tap < 40; tap += 2)
        sum -= (centre[-tap] + centre[tap]) * (0.101321f / (tap * tap));
    out[thread_number()] = sum;
}
