// Filters and statistics of images.
#pragma once
#include "helpers.cuh"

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

// The median of 3x3 texels, by a network of exchanges.
__global__ void median(Texture image, float *out)
{
    const float2 at = grid_pixel();
    float values[9];
#pragma unroll
    for (int n = 0; n < 9; n++)
        values[n] = sample(image, at.x + (n % 3 - 1), at.y + (n / 3 - 1));
#pragma unroll
    for (int i = 0; i <= 4; i++)
#pragma unroll
        for (int j = i + 1; j < 9; j++) {
            const float lower = fminf(values[i], values[j]);
            values[j] = fmaxf(values[i], values[j]);
            values[i] = lower;
        }
    out[grid_index()] = values[4];
}

// Removes speckle with the median of 5x5 texels, by a selection that holds them all in registers.
__global__ void despeckle(Texture image, float *out)
{
    const float2 at = own_pixel();
    float value[25];
#pragma unroll
    for (int n = 0; n < 25; n++) {
        const float x = at.x + (n % 5 - 2), y = at.y + (n / 5 - 2);
        value[n] = FETCH(tex2D<float>(image, x, y), add(x, y));
    }
#pragma unroll
    for (int rank = 0; rank <= 12; rank++)
#pragma unroll
        for (int n = rank + 1; n < 25; n++) {
            const float least = fminf(value[rank], value[n]);
            value[n] = fmaxf(value[rank], value[n]);
            value[rank] = least;
        }
    out[thread_number()] = value[12];
}

// The dual step of total-variation denoising: forward differences, projected on the unit ball.
__global__ void total_variation(Texture volume, float4 *dual, float rate)
{
    const float x = grid_x() + 0.5f, y = grid_y() + 0.5f, z = grid_z() + 0.5f;
    const float centre = sample(volume, x, y, z);
    const float east = sample(volume, x + 1, y, z), north = sample(volume, x, y + 1, z);
    const float above = FETCH(tex3D<float>(volume, x, y, z + 1), add(z + 1, x, y));
    float4 p = dual[grid_index()];
    p.x += rate * (east - centre);
    p.y += rate * (north - centre);
    p.z += rate * (above - centre);
    const float shrink = rsqrtf(fmaxf(1, p.x * p.x + p.y * p.y + p.z * p.z));
    dual[grid_index()] = {p.x * shrink, p.y * shrink, p.z * shrink, p.w + shrink};
}

// Adds four shifted frames to running means and variances that live in global memory.
__global__ void background(Texture frames, float2 *model, float2 shake)
{
    const unsigned i = thread_number();
    float x = i % 2048 + 0.5f, y = i / 2048 + 0.5f;
    float2 pixel = model[i];
#pragma unroll
    for (int frame = 0; frame < 4; frame++, x += shake.x, y += shake.y) {
        const float error = FETCH(tex2DLayered<float>(frames, x, y, frame), add(x, y)) - pixel.x;
        const float rate = error * error < 6.25f * pixel.y ? 0.05f : 0.005f;
        pixel = {pixel.x + rate * error, pixel.y + rate * (error * error - pixel.y)};
    }
    model[i] = pixel;
}

// The mean and variance along arcs of a slice, in doubles, for finding ring artefacts.
__global__ void ring_statistics(Texture slice, double2 *out)
{
    const float radius = 0.5f * grid_x(), start = grid_y() * (6.2831853f / 256);
    float x = radius * __cosf(start), y = radius * __sinf(start);
    double sum = 0, squares = 0;
#pragma unroll 4
    for (int n = 0; n < 128; n++) {
        const double value = sample(slice, 512 + x, 512 + y);
        sum += value;
        squares += value * value;
        x -= 1.9e-4f * y;
        y += 1.9e-4f * x;
    }
    out[grid_index()] = {sum / 128, squares / 128 - sum * sum / (128 * 128)};
}
