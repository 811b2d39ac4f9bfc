// Reconstruction from projections and echoes.
#pragma once
#include "helpers.cuh"

// For each view: the cosine and sine of its angle, its height, and its middle row in the stack.
__constant__ float4 helix_views[48];

// Helical backprojection, with the detector's outer rows feathered and the weights normalized.
__global__ void helical_feathered(Texture views, float *volume)
{
    const float x = grid_x() - 127.5f, y = grid_y() - 127.5f, z = grid_z();
    float sum = 0, weights = 1e-6f;
#pragma unroll 2
    for (int view = 0; view < 48; view++) {
        const float4 source = helix_views[view];
        const float scale = __fdividef(600, 600 + x * source.x + y * source.y);
        const float u = 256 + scale * (y * source.x - x * source.y);
        const float row = scale * (z - source.z);
        const float edge = __saturatef(4 - 0.25f * fabsf(row));
        const float weight = edge * edge * (3 - 2 * edge);
        sum += weight * scale * scale * sample(views, u, row + source.w);
        weights += weight;
    }
    volume[grid_index()] = __fdividef(sum, weights);
}

// The expected counts of unsorted PET events, each summed under its time-of-flight kernel.
__global__ void time_of_flight_events(Texture activity, const float4 *centers,
                                      const float4 *directions, float *ratios)
{
    const float4 center = centers[grid_x()], along = directions[grid_x()];
    float expected = 0.01f;
#pragma unroll 4
    for (int n = -8; n < 8; n++) {
        const float t = 2.f * n + 1;
        const float weight = 1 - t * t / 256;
        expected += weight * weight *
                    sample(activity, center.x + t * along.x, center.y + t * along.y,
                           center.z + t * along.z);
    }
    ratios[grid_x()] = __fdividef(center.w * along.w, expected);
}

// Cryo-EM pose search: the distance from a particle's spectrum to central slices of the model's.
__global__ void central_slice_score(Texture model, const float2 *particle, const float *transfer,
                                    float *scores)
{
    const float tilt = 0.0007f * blockIdx.x, turn = 0.05f * blockIdx.x;
    const float3 across = {__cosf(turn), __sinf(turn), 0.1f};
    const float3 up = {-across.y * __cosf(tilt), across.x * __cosf(tilt), __sinf(tilt)};
    const float u = threadIdx.x - 15.5f;
    float distance = 0;
#pragma unroll 2
    for (int row = 0; row < 32; row++) {
        const float v = row - 15.5f;
        const float x = 24 + u * across.x + v * up.x, y = 24 + u * across.y + v * up.y;
        const float z = 24 + u * across.z + v * up.z;
        const float2 slice = FETCH(tex3D<float2>(model, x, y, z), add2(x, y, z));
        const float2 seen = particle[(threadIdx.y * 32 + row) * 32 + threadIdx.x];
        const float contrast = transfer[row * 32 + threadIdx.x];
        const float real = contrast * slice.x - seen.x, imaginary = contrast * slice.y - seen.y;
        distance += real * real + imaginary * imaginary;
    }
#pragma unroll
    for (int lanes = 16; lanes > 0; lanes /= 2)
        distance += __shfl_xor_sync(~0u, distance, lanes);
    if (threadIdx.x == 0)
        scores[blockIdx.x * blockDim.y + threadIdx.y] = distance;
}

// For each energy: the attenuation of water and of bone, and the share of the photons.
__constant__ float4 tube_spectrum[80];

// Projects maps of water and bone, then attenuates each energy of the tube's spectrum.
__global__ void polychromatic_projection(Texture materials, float *sinogram)
{
    const float angle = grid_y() * 0.00614f, offset = (grid_x() - 255.5f) * 0.125f;
    const float dx = __cosf(angle), dy = __sinf(angle);
    float x = 32 - offset * dy - 32 * dx, y = 32 + offset * dx - 32 * dy, water = 0, bone = 0;
#pragma unroll 4
    for (int n = 0; n < 64; n++, x += dx, y += dy) {
        const float2 density = FETCH(tex2D<float2>(materials, x, y), add2(x, y));
        water += density.x;
        bone += density.y;
    }
    float photons = 1e-9f;
#pragma unroll 8
    for (int bin = 0; bin < 80; bin++) {
        const float4 energy = tube_spectrum[bin];
        photons += energy.z * __expf(-energy.x * water - energy.y * bone);
    }
    sinogram[grid_index()] = -__logf(photons);
}

// Removes rings: subtracts from each detector column how far it stands out from a median of seven.
__global__ void ring_median(Texture sinogram, float *corrected)
{
    const float2 pixel = grid_pixel();
    float values[7];
#pragma unroll
    for (int n = 0; n < 7; n++)
        values[n] = sample(sinogram, pixel.x + (n - 3), pixel.y);
    const float own = values[3];
#pragma unroll
    for (int pass = 0; pass < 7; pass++)
#pragma unroll
        for (int n = pass % 2; n < 6; n += 2) {
            const float low = fminf(values[n], values[n + 1]);
            values[n + 1] = fmaxf(values[n], values[n + 1]);
            values[n] = low;
        }
    corrected[grid_index()] = own - fminf(fmaxf(own - values[3], -0.1f), 0.1f);
}

// Tomosynthesis by shift and add, from a mosaic of 16-bit exposures, for four planes at a time.
__global__ void shift_and_add(Texture exposures, float4 *planes, float parallax)
{
    const float2 pixel = grid_pixel();
    float sums[4] = {};
#pragma unroll 1
    for (int view = 0; view < 15; view++) {
        const float shift = parallax * (view - 7), y = pixel.y + 512 * view;
#pragma unroll
        for (int plane = 0; plane < 4; plane++)
            sums[plane] += sample(exposures, pixel.x + shift * (plane + 1), y);
    }
    planes[grid_index()] = {sums[0], sums[1], sums[2], sums[3]};
}

// Plane-wave ultrasound: delays, rotates and sums the baseband echo of each element.
__global__ void FULL_OCCUPANCY delay_and_sum(Texture echoes, float *decibels)
{
    const float x = grid_x() * 0.125f, depth = 20 + grid_y() * 0.2f;
    const float aperture = __fdividef(2, depth);
    float real = 0, imaginary = 0;
#pragma unroll
    for (int element = 0; element < 64; element++) {
        const float side = x - element, squared = side * side + depth * depth;
        const float delay = 2 * (depth + squared * rsqrtf(squared));
        const float2 echo = FETCH(tex1DLayered<float2>(echoes, delay, element), add2(delay, depth));
        const float window = 0.54f + 0.46f * __cosf(3.14159f * __saturatef(fabsf(side) * aperture));
        const float c = __cosf(1.5708f * delay), s = __sinf(1.5708f * delay);
        real += window * (echo.x * c - echo.y * s);
        imaginary += window * (echo.x * s + echo.y * c);
    }
    decibels[grid_index()] = 10 * __log10f(real * real + imaginary * imaginary + 1e-9f);
}

// A step of conjugate gradients in double precision, with the preconditioner in a texture.
__global__ void preconditioned_step(Texture diagonal, const double *direction,
                                    const double *product, const double *residual, double *next,
                                    double *partial, double step)
{
    __shared__ double warp_sums[16];
    const int n = grid_x();
    const double left = residual[n] - step * product[n];
    const double scaled = left * FETCH(tex1Dfetch<float>(diagonal, n), add(__int_as_float(n), 1));
    next[n] = scaled + step * direction[n];
    double sum = left * scaled;
#pragma unroll
    for (int lanes = 16; lanes > 0; lanes /= 2)
        sum += __shfl_xor_sync(~0u, sum, lanes);
    if (threadIdx.x % 32 == 0)
        warp_sums[threadIdx.x / 32] = sum;
    __syncthreads();
    if (threadIdx.x == 0) {
#pragma unroll
        for (int warp = 1; warp < 16; warp++)
            sum += warp_sums[warp];
        partial[blockIdx.x] = sum;
    }
}
