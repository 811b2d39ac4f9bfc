// Forward projection for CT and PET.
#pragma once
#include "helpers.cuh"

// Parallel-beam line integrals of a slice, a block for each angle.
__global__ void radon(Texture slice, float *out)
{
    const float angle = blockIdx.x * (3.14159265f / 528), offset = threadIdx.x - 255.5f;
    const float dx = __cosf(angle), dy = __sinf(angle);
    float x = 256 - offset * dy - 256 * dx, y = 256 + offset * dx - 256 * dy, sum = 0;
#pragma unroll 8
    for (int step = 0; step < 512; step++) {
        sum += FETCH(tex2D<float>(slice, x, y), add(x, y));
        x += dx;
        y += dy;
    }
    out[thread_number()] = sum;
}

// Ray-driven forward projection, subtracted from the measured view.
__global__ void ray_residual(Texture volume, const float *measured, float *out)
{
    Ray ray = camera_ray(0.9f);
    float sum = 0;
#pragma unroll 4
    for (int n = 0; n < 128; n++) {
        sum += sample(volume, ray.at.x, ray.at.y, ray.at.z);
        ray.advance();
    }
    out[grid_index()] = measured[grid_index()] - 0.9f * sum;
}

// A radiograph of a volume from an oblique point source, with a jittered start for each ray.
__global__ void radiograph(Texture volume, float *out)
{
    const float u = thread_number() % 512 / 512.0f - 0.5f;
    const float v = thread_number() / 512 / 512.0f - 0.5f;
    const float3 step = {1.2f + 0.2f * u, 0.3f + 0.3f * v, 0.9f - 0.3f * u};
    const float start = Random().below(8);
    float x = 40 + 80 * u + start * step.x, y = 80 + 120 * v + start * step.y;
    float z = 55 - 100 * u + start * step.z, sum = 0;
#pragma unroll 4
    for (int n = 0; n < 96; n++, x += step.x, y += step.y, z += step.z)
        sum += FETCH(tex3D<float>(volume, x, y, z), add(add(x, y), z));
    out[thread_number()] = __expf(-0.02f * sum);
}

__constant__ float4 beam_spectrum[128];

// What a polychromatic beam measures behind given lengths of water and bone.
__global__ void beam_hardening(Texture water, Texture bone, float *out)
{
    const float2 at = own_pixel();
    const float soft = FETCH(tex2D<float>(water, at.x, at.y), add(at.x, at.y));
    const float hard = FETCH(tex2D<float>(bone, at.x, at.y), add(at.x, -at.y));
    float intensity = 0;
#pragma unroll 8
    for (int energy = 0; energy < 128; energy++) {
        const float4 bin = beam_spectrum[energy];
        intensity += bin.z * __expf(-bin.x * soft - bin.y * hard);
    }
    out[thread_number()] = -__logf(intensity);
}

// The attenuation of water and of bone, and the photon count, in each energy bin.
__constant__ float3 spectrum[128];

// Projects two basis materials, then applies Beer's law over the tube's spectrum.
__global__ void polychromatic(Texture materials, float *out)
{
    Ray ray = camera_ray(2.5f);
    float water = 0, bone = 0, photons = 0;
#pragma unroll 4
    for (int n = 0; n < 48; n++, ray.advance()) {
        const auto [x, y, z] = ray.at;
        const float2 density = FETCH(tex3D<float2>(materials, x, y, z), add2(x, y, z));
        water += density.x;
        bone += density.y;
    }
#pragma unroll 8
    for (int bin = 0; bin < 128; bin++)
        photons += spectrum[bin].z * __expf(-water * spectrum[bin].x - bone * spectrum[bin].y);
    out[grid_index()] = -__logf(photons);
}

// List-mode PET: integrates activity along each event's line, and no two lines lie together.
__global__ void list_mode(Texture activity, const float4 *events, float *out)
{
    const float4 event = events[thread_number()];
    float sine, cosine, expected = 1e-3f;
    __sincosf(6.2831853f * event.x, &sine, &cosine);
    const float offset = 80 * event.y - 40;
    Ray ray = {{64 - 48 * cosine - offset * sine, 64 - 48 * sine + offset * cosine, 128 * event.z},
               {2 * cosine, 2 * sine, 2.6f * (event.w - event.z)}};
#pragma unroll 4
    for (int n = 0; n < 48; n++, ray.advance())
        expected += sample(activity, ray.at.x, ray.at.y, ray.at.z);
    out[thread_number()] = __fdividef(1, expected);
}

// Projects an activity volume along list-mode PET events, with time-of-flight weights.
__global__ void time_of_flight(Texture activity, const float4 *events, float *out)
{
    const float4 from = events[2 * thread_number()], to = events[2 * thread_number() + 1];
    float expected = 1e-3f;
#pragma unroll 4
    for (int n = 0; n < 32; n++) {
        const float t = (n + 0.5f) / 32, late = t - from.w * 0.0052f;
        const float x = from.x + t * (to.x - from.x), y = from.y + t * (to.y - from.y);
        const float z = from.z + t * (to.z - from.z);
        const float weight = fmaxf(1 - 4 * late * late, 0);
        expected += weight * FETCH(tex3D<float>(activity, x, y, z), add(add(x, y), z));
    }
    out[thread_number()] = __fdividef(to.w, expected);
}

// A sparse system matrix times an image, with each row stored as a first column and a stride.
__global__ void sparse_rows(Texture image, const int2 *rows, float *out)
{
    const int2 row = rows[thread_number()];
    int column = row.x;
    float sum = 0;
#pragma unroll 8
    for (int n = 0; n < 64; n++) {
        column = (column + row.y) & 0x3fffff;
        sum += FETCH(tex1Dfetch<float>(image, column), add(__int_as_float(column), 1));
    }
    out[thread_number()] = sum;
}
