// Volume rendering.
#pragma once
#include "helpers.cuh"

// A maximum-intensity projection of the nearest 16-bit voxels, dimmed with depth and windowed.
__global__ void max_intensity(Texture volume, unsigned char *out, float level, float gain)
{
    Ray ray = camera_ray(0.7f);
    float brightest = 0, fade = 1;
#pragma unroll 8
    for (int n = 0; n < 160; n++, ray.advance()) {
        brightest = fmaxf(brightest, fade * sample(volume, ray.at.x, ray.at.y, ray.at.z));
        fade *= 0.998f;
    }
    out[grid_index()] = 255 * __saturatef((brightest - level) * gain);
}

// A maximum-intensity projection of 16-bit voxels through a tilted slab.
__global__ void angiogram(Texture volume, float *out, float3 step)
{
    const unsigned column = blockIdx.x * 8 + threadIdx.x, row = blockIdx.y * 8 + threadIdx.y;
    float x = 0.4f * column, y = 0.4f * row, z = 0.1f * column + 0.05f * row, brightest = 0;
#pragma unroll 4
    for (int n = 0; n < 160; n++) {
        brightest = fmaxf(brightest, FETCH(tex3D<float>(volume, x, y, z), add(add(x, y), z)));
        x += step.x;
        y += step.y;
        z += step.z;
    }
    out[row * 512 + column] = brightest;
}

// Front-to-back compositing of a pre-classified colour volume, with opacity correction.
__global__ void composite(Texture volume, float4 *out, float length)
{
    Ray ray = camera_ray(length);
    float4 colour = {0, 0, 0, 1};
#pragma unroll 2
    for (int n = 0; n < 96; n++, ray.advance()) {
        const auto [x, y, z] = ray.at;
        const float4 voxel = FETCH(tex3D<float4>(volume, x, y, z), add4(x, y, z));
        const float share = colour.w * (1 - __powf(1 - 0.05f * voxel.w, length));
        colour = {colour.x + share * voxel.x, colour.y + share * voxel.y,
                  colour.z + share * voxel.z, colour.w - share};
    }
    out[grid_index()] = colour;
}

// Composites a pre-classified colour volume front to back under a spot light, in perspective.
__global__ void spot_lit_volume(Texture volume, float4 *out)
{
    const float u = blockIdx.x * 16 + threadIdx.x - 255.5f;
    const float v = blockIdx.y * 8 + threadIdx.y - 255.5f;
    float4 colour = {0, 0, 0, 1};
    float x = 64 + 0.15f * u, y = 64 + 0.15f * v, z = 0.7f + 0.001f * (u + v);
#pragma unroll 2
    for (int n = 0; n < 112; n++, x += 6e-4f * u, y += 6e-4f * v, z += 1.1f) {
        const float4 voxel = FETCH(tex3D<float4>(volume, x, y, z),
                                   make_float4(add(x, y), add(x, -y), add(x, z), add(y, z)));
        const float opacity = (1 - __expf(-0.05f * voxel.w)) * colour.w;
        const float lit = opacity * __fdividef(9000, 900 + x * x + y * y + z * z);
        colour = {colour.x + lit * voxel.x, colour.y + lit * voxel.y, colour.z + lit * voxel.z,
                  colour.w - opacity};
    }
    out[(blockIdx.y * 8 + threadIdx.y) * 512 + blockIdx.x * 16 + threadIdx.x] = colour;
}

// Ray casting with a normal from four samples at a tetrahedron's corners, and Blinn's lighting.
__global__ void shaded(Texture volume, float *out)
{
    Ray ray = camera_ray(2.5f);
    float light = 0, clear = 1;
#pragma unroll 1
    for (int n = 0; n < 48; n++, ray.advance()) {
        const auto [x, y, z] = ray.at;
        const float a = sample(volume, x, y, z), b = sample(volume, x + 1, y + 1, z);
        const float c = sample(volume, x + 1, y, z + 1), d = sample(volume, x, y + 1, z + 1);
        const float gx = b + c - a - d, gy = b + d - a - c, gz = c + d - a - b;
        const float unit = rsqrtf(gx * gx + gy * gy + gz * gz + 1e-6f);
        const float diffuse = fabsf(0.48f * gx + 0.6f * gy + 0.64f * gz) * unit;
        const float shine = __powf(fabsf(0.27f * gx + 0.33f * gy + 0.9f * gz) * unit, 30);
        const float opacity = 0.1f * __saturatef(a + b + c + d - 1.8f);
        light += clear * opacity * (0.1f + 0.6f * diffuse + 0.3f * shine);
        clear *= 1 - opacity;
    }
    out[grid_index()] = light;
}

__constant__ float4 lamps[24];

// Shades the hits of an isosurface pass under 24 lamps, with normals from central differences.
__global__ void shade_hits(Texture volume, const float *depths, float *out)
{
    const float x = own_pixel().x / 8, y = own_pixel().y / 8, z = depths[thread_number()];
    const auto density = [&](float moved, float other, float third, float3 p) {
        return FETCH(tex3D<float>(volume, p.x, p.y, p.z), add(add(moved, other), third));
    };
    const float nx = density(x + 1, y, z, {x + 1, y, z}) - density(x - 1, y, z, {x - 1, y, z});
    const float ny = density(y + 1, z, x, {x, y + 1, z}) - density(y - 1, z, x, {x, y - 1, z});
    const float nz = density(z + 1, x, y, {x, y, z + 1}) - density(z - 1, x, y, {x, y, z - 1});
    const float scale = rsqrtf(nx * nx + ny * ny + nz * nz + 1e-6f);
    float light = 0;
#pragma unroll
    for (const float4 &lamp : lamps) {
        const float lx = lamp.x - x, ly = lamp.y - y, lz = lamp.z - z;
        const float near = rsqrtf(lx * lx + ly * ly + lz * lz);
        light += lamp.w * near * __saturatef((nx * lx + ny * ly + nz * lz) * scale * near);
    }
    out[thread_number()] = light;
}

// Renders CT in grey, with a coarser PET volume glowing through it in the colours of hot metal.
__global__ void fused_scans(Texture ct, Texture pet, float4 *out)
{
    Ray ray = camera_ray(1.8f);
    float red = 0, green = 0, blue = 0, clear = 1;
#pragma unroll 2
    for (int n = 0; n < 64; n++, ray.advance()) {
        const auto [x, y, z] = ray.at;
        const float grey = __saturatef(2.5f * sample(ct, x, y, z) - 0.8f);
        const float uptake = sample(pet, 0.4f * x + 3, 0.4f * y + 5, 0.4f * z + 2);
        const float heat = __powf(uptake, 1.6f), through = __expf(-0.06f * grey - 0.03f * heat);
        const float share = clear * (1 - through);
        red += share * (grey + __saturatef(3 * heat));
        green += share * (grey + __saturatef(3 * heat - 1));
        blue += share * (grey + __saturatef(3 * heat - 2));
        clear *= through;
    }
    out[grid_index()] = {red, green, blue, clear};
}

// Ambient occlusion by widening cones through a mipmapped volume.
__global__ void FULL_OCCUPANCY cone_occlusion(Texture volume, float *out)
{
    const float x = grid_x() / 512.0f, y = grid_y() / 512.0f, z = 0.3f + 0.2f * x * y;
    float open = 0;
#pragma unroll 1
    for (float angle = 0.5f; angle < 6; angle++) {
        const float dx = 0.8f * __cosf(angle), dy = 0.8f * __sinf(angle);
        float clear = 1, reach = 0.02f, level = 0.3f;
#pragma unroll 4
        for (int n = 0; n < 8; n++, reach *= 1.4f, level += 0.485f) {
            const float u = x + reach * dx, v = y + reach * dy, w = z + reach * 0.6f;
            const float density =
                FETCH(tex3DLod<float>(volume, u, v, w, level), add(add(u, v, w), level));
            clear *= 1 - 0.2f * density;
        }
        open += clear;
    }
    out[grid_index()] = open * (1.0f / 6);
}

// Marches through clouds: a weather map gives the cover, and octaves of sines give the detail.
__global__ void clouds(Texture weather, float *out)
{
    Ray ray = camera_ray(3);
    float light = 0, clear = 1;
#pragma unroll 1
    for (int n = 0; n < 40; n++, ray.advance()) {
        float3 p = ray.at;
        float density = sample(weather, p.x, p.y), amplitude = 0.5f;
#pragma unroll
        for (int octave = 0; octave < 4; octave++, amplitude *= 0.5f) {
            p = {1.6f * p.y + 1.2f * p.z, 1.6f * p.z - 1.2f * p.x, 1.2f * p.y - 1.6f * p.x};
            density += amplitude * __sinf(p.x) * __sinf(p.y + p.z);
        }
        const float through = __expf(-0.1f * fmaxf(density, 0));
        light += clear * (1 - through) * (0.3f + 0.005f * ray.at.z);
        clear *= through;
    }
    out[grid_index()] = light;
}
