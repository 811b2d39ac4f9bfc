// Projectors, back-projectors and regularizers.
#pragma once
#include "places.cuh"

__constant__ float2 directions[96];
__constant__ float4 spectrum[64];
__constant__ double matrices[15][12];

// Parallel-beam back-projection of one slice, from a sinogram with a row for each angle.
__global__ void slice_backprojection(Texture sinogram, float *slice)
{
    const float x = grid_place().x - 511.5f, y = grid_place().y - 511.5f;
    float sum = 0, row = 0.5f;
#pragma unroll 8
    for (int angle = 0; angle < 96; angle++, row++) {
        const float bin = fmaf(x, directions[angle].x, fmaf(y, directions[angle].y, 768));
        sum += FETCH(tex2D<float>(sinogram, bin, row), add(bin, row));
    }
    slice[place_index()] = sum * (3.14159265f / 96);
}

// A simulated radiograph: line integrals from a point source, turned into intensity.
__global__ void x_ray(Texture volume, float *detector, float3 source)
{
    const float u = grid_place().x * 0.35f + 6, v = grid_place().y * 0.35f + 6;
    const float3 step = {(u - source.x) / 512, (v - source.y) / 512, 1.2f + u * 1e-4f};
    float x = u - 150 * step.x, y = v - 150 * step.y, z = 0.5f, depth = 0;
#pragma unroll 4
    for (int n = 0; n < 128; n++, x += step.x, y += step.y, z += step.z)
        depth += FETCH(tex3D<float>(volume, x, y, z), add(add(x, y), z));
    const float squared = step.x * step.x + step.y * step.y + step.z * step.z;
    detector[place_index()] = __expf(-0.02f * depth * squared * rsqrtf(squared));
}

// List-mode PET: projects activity along each event's line, under a time-of-flight window.
__global__ void event_lines(Texture activity, const float4 *events, float *ratios)
{
    const float4 event = events[thread_number()];
    const float dx = __cosf(6.2832f * event.w), dy = __sinf(6.2832f * event.w);
    const float dz = 0.5f - event.z;
    float expected = 0.01f, t = -15;
#pragma unroll 4
    for (int n = 0; n < 16; n++, t += 2) {
        const float x = fmaf(t, dx, 160 * event.x), y = fmaf(t, dy, 160 * event.y);
        const float z = fmaf(t, dz, 96 * event.z);
        const float window = __expf(-0.01f * t * t);
        expected += window * FETCH(tex3D<float>(activity, x, y, z), add(add(x, y), z));
    }
    ratios[thread_number()] = __fdividef(1, expected);
}

// Beam hardening: the paths through water and bone in a slice, attenuated at 64 energies.
__global__ void spectral_sum(Texture materials, float *sinogram)
{
    const float angle = grid_place().y * (3.14159265f / 1024);
    const float cosine = __cosf(angle), sine = __sinf(angle), bin = grid_place().x * 0.04f - 20;
    float x = 32 - bin * sine - 20 * cosine, y = 32 + bin * cosine - 20 * sine;
    float water = 0, bone = 0, photons = 0;
#pragma unroll 4
    for (int n = 0; n < 40; n++, x += cosine, y += sine) {
        const float2 density = FETCH(tex2D<float2>(materials, x, y), sum_and_difference(x, y));
        water += density.x;
        bone += density.y;
    }
#pragma unroll 8
    for (int n = 0; n < 64; n++)
        photons += spectrum[n].z * __expf(-0.05f * (water * spectrum[n].x + bone * spectrum[n].y));
    sinogram[place_index()] = -__logf(photons);
}

// Ultrasound delay-and-sum of baseband echoes, stored element after element, with phase rotation.
__global__ void pulse_echo(Texture echoes, float *image)
{
    const float depth = 40 + grid_place().y * 0.4f;
    float offset = grid_place().x * 0.25f, start = depth, real = 0, imaginary = 0;
#pragma unroll 2
    for (int element = 0; element < 32; element++, offset -= 8, start += 1024) {
        const float squared = offset * offset + depth * depth, inverse = rsqrtf(squared);
        const float delay = start + squared * inverse, aperture = depth * inverse;
        const float2 echo =
            FETCH(tex1D<float2>(echoes, delay), make_float2(add(delay, 1), add(delay, -2)));
        const float cosine = __cosf(1.57f * delay), sine = __sinf(1.57f * delay);
        real += aperture * (echo.x * cosine - echo.y * sine);
        imaginary += aperture * (echo.x * sine + echo.y * cosine);
    }
    image[place_index()] = 10 * __log10f(real * real + imaginary * imaginary);
}

// A step down the gradient of an edge-preserving prior over six neighbours, and of the data term.
__global__ void edge_prior(Texture volume, const float *gradient, float *next, float strength)
{
    const float x = grid_place().x + 0.5f, y = grid_place().y + 0.5f, z = blockIdx.z + 0.5f;
    const float centre = FETCH(tex3D<float>(volume, x, y, z), add(add(x, y), z));
    float pull = 0;
    const auto towards = [&](float neighbour) {
        const float difference = neighbour - centre;
        pull += difference * rsqrtf(difference * difference + 0.01f);
    };
#pragma unroll
    for (int side = -1; side <= 1; side += 2) {
        towards(FETCH(tex3D<float>(volume, x + side, y, z), add(x + side, y)));
        towards(FETCH(tex3D<float>(volume, x, y + side, z), add(y + side, z)));
        towards(FETCH(tex3D<float>(volume, x, y, z + side), add(z + side, x)));
    }
    const unsigned voxel = blockIdx.z * 256 * 256 + place_index();
    next[voxel] = fmaxf(0, centre + strength * pull - gradient[voxel]);
}

// Tomosynthesis of one plane, with calibrated projection matrices and sums in double precision.
__global__ void FULL_OCCUPANCY tomosynthesis(Texture views, double *plane, double height)
{
    const double x = grid_place().x * 0.5, y = grid_place().y * 0.5;
    const double z = height + 0.01 * x;
    double sum = 0;
#pragma unroll
    for (int view = 0; view < 15; view++) {
        const double *m = matrices[view];
        const double w = m[8] * x + m[9] * y + m[10] * z + m[11];
        double zoom = __fdividef(1, float(w));
        zoom *= 2 - w * zoom;
        const float u = (m[0] * x + m[1] * y + m[2] * z + m[3]) * zoom;
        const float v = (m[4] * x + m[5] * y + m[6] * z + m[7]) * zoom;
        sum += zoom * zoom * FETCH(tex2DLayered<float>(views, u, v, view), add(u, v));
    }
    plane[place_index()] = sum;
}

// The residual of a stored system matrix, in ELLPACK form with each column an offset from its row.
__global__ void sparse_residual(Texture image, const unsigned short *offsets, const float *lengths,
                                float *residual)
{
    const unsigned row = thread_number(), rows = gridDim.x * blockDim.x;
    float sum = 0;
#pragma unroll 4
    for (unsigned n = 0; n < 16; n++) {
        const int column = row + offsets[n * rows + row];
        sum += lengths[n * rows + row] *
               FETCH(tex1Dfetch<float>(image, column), add(__int_as_float(column), 1));
    }
    residual[row] -= sum;
}
