// Volume and surface rendering.
#pragma once
#include "places.cuh"

__constant__ float4 waves[24];

// The brightest and darkest voxels across an oblique slab of a 16-bit scan.
__global__ void thick_slab(Texture scan, float2 *extremes, float3 normal)
{
    const float u = grid_place().x * 0.2f, v = grid_place().y * 0.2f;
    float x = 20 + 0.8f * u + 0.1f * v, y = 10 + 0.9f * v + 0.1f * u, z = 8 + 0.5f * u - 0.03f * v;
    float lowest = 1, highest = 0;
#pragma unroll 4
    for (int n = 0; n < 32; n++, x += normal.x, y += normal.y, z += normal.z) {
        const float value = FETCH(tex3D<float>(scan, x, y, z), add(add(x, y), z));
        lowest = fminf(lowest, value);
        highest = fmaxf(highest, value);
    }
    extremes[place_index()] = {lowest, highest};
}

// Front-to-back compositing, lit by a gradient from the four corners of a tetrahedron.
__global__ void lit_volume(Texture volume, float *image, float3 light)
{
    float x = grid_place().x * 0.22f, y = grid_place().y * 0.22f, z = 1 + 0.02f * x;
    float colour = 0, clear = 1;
#pragma unroll 1
    for (int n = 0; n < 40; n++, x += 0.3f, y += 0.2f, z += 2.5f) {
        const float x1 = x + 1, y1 = y + 1, z1 = z + 1;
        const float a = FETCH(tex3D<float>(volume, x, y, z), add(add(x, y), z));
        const float b = FETCH(tex3D<float>(volume, x1, y1, z), add(x1, y1));
        const float c = FETCH(tex3D<float>(volume, x1, y, z1), add(x1, z1));
        const float d = FETCH(tex3D<float>(volume, x, y1, z1), add(y1, z1));
        const float gx = b + c - a - d, gy = b + d - a - c, gz = c + d - a - b;
        const float facing = __saturatef((gx * light.x + gy * light.y + gz * light.z) *
                                         rsqrtf(gx * gx + gy * gy + gz * gz + 1e-6f));
        const float opacity = 0.2f * __saturatef(a + b + c + d - 1.8f);
        colour += clear * opacity * (0.1f + 0.6f * facing + 0.3f * __powf(facing, 24));
        clear *= 1 - opacity;
    }
    image[place_index()] = colour;
}

// Glossy reflection: averages a paraboloid environment map over a random cone of directions.
__global__ void glossy(Texture environment, float4 *image, float roughness)
{
    const float u = grid_place().x / 256.0f - 1, v = grid_place().y / 256.0f - 1;
    const float w = 1 - u * u - v * v;
    Random random{place_index() * 2654435761u};
    float3 sum = {0, 0, 0};
#pragma unroll 2
    for (int n = 0; n < 32; n++) {
        const float angle = random.below(6.2832f), radius = random.below(roughness);
        const float x = u + radius * __cosf(angle), y = v + radius * __sinf(angle), z = w - radius;
        const float scale = __fdividef(32, 1 + fabsf(z) * rsqrtf(x * x + y * y + z * z));
        const float s = 48 + x * scale, t = 48 + y * scale;
        const float4 light = FETCH(tex2D<float4>(environment, s, t), add4(s, t));
        const float weight = 1 - radius;
        sum = {sum.x + weight * light.x, sum.y + weight * light.y, sum.z + weight * light.z};
    }
    image[place_index()] = {sum.x / 32, sum.y / 32, sum.z / 32, 1};
}

// Soft shadows: gathers depths along a spiral, and filters the comparisons bilinearly.
__global__ void FULL_OCCUPANCY penumbra(Texture shadow_map, const float *depths, float *image)
{
    const float2 at = own_pixel();
    const float depth = depths[thread_number()];
    float dx = 1, dy = 0, lit = 0;
#pragma unroll 4
    for (int n = 0; n < 24; n++) {
        const float x = 0.8f * at.x + dx, y = 0.8f * at.y + dy, turned = -0.79f * dx - 0.73f * dy;
        const float4 near = FETCH(tex2Dgather<float4>(shadow_map, x, y), add4(x, y));
        const float fx = x - floorf(x - 0.5f) - 0.5f, fy = y - floorf(y - 0.5f) - 0.5f;
        const float a = near.w > depth, b = near.z > depth, c = near.x > depth, d = near.y > depth;
        const float top = a + fx * (b - a), bottom = c + fx * (d - c);
        lit += top + fy * (bottom - top);
        dy = 0.73f * dx - 0.79f * dy;
        dx = turned;
    }
    image[thread_number()] = lit * (1.0f / 24);
}

// Marches a fixed number of steps to a gyroid, then paints the point that it reached.
__global__ void gyroid(Texture paint, float *image)
{
    const float dx = grid_place().x / 1024.0f - 0.5f, dy = grid_place().y / 1024.0f - 0.5f;
    float t = 0.1f;
#pragma unroll 4
    for (int n = 0; n < 24; n++) {
        const float x = 1 + t * dx, y = 2 + t * dy;
        const float field = __sinf(x) * __cosf(y) + __sinf(y) * __cosf(t) + __sinf(t) * __cosf(x);
        t += 0.4f * fabsf(field - 1.2f);
    }
    const float u = 0.2f * t * dx, v = 0.2f * t * dy, level = __log2f(1 + t);
    const float albedo = FETCH(tex2DLod<float>(paint, u, v, level), add(add(u, v), level));
    image[place_index()] = albedo * __expf(-0.1f * t);
}

// Deferred shading from two render targets, with twelve lights staged in shared memory.
__global__ void deferred(Texture normals, Texture depths, const float4 *lights, float *image)
{
    __shared__ float4 staged[12];
    if (threadIdx.x < 12)
        staged[threadIdx.x] = lights[threadIdx.x];
    const float2 at = own_pixel();
    const float4 normal = FETCH(tex2D<float4>(normals, at.x, at.y), add4(at.x, at.y));
    const float z = FETCH(tex2D<float>(depths, at.x, at.y), add(at.x, 3));
    __syncthreads();
    float sum = 0;
#pragma unroll 4
    for (int n = 0; n < 12; n++) {
        const float4 light = staged[n];
        const float dx = light.x - at.x / 1024, dy = light.y - at.y / 1024, dz = light.z - z;
        const float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + 0.01f);
        const float facing = __saturatef((dx * normal.x + dy * normal.y + dz * normal.z) * inverse);
        sum += light.w * inverse * inverse * (facing + __powf(facing, 16 + 16 * normal.w));
    }
    image[thread_number()] = __fdividef(sum, 1 + sum);
}

// The slope of a sea: a sum of long waves, with five scrolling octaves of ripples on top.
__global__ void ocean(Texture ripples, float2 *slopes, float time)
{
    const float x = grid_place().x * 0.05f, y = grid_place().y * 0.05f;
    float2 slope = {0, 0};
#pragma unroll 8
    for (int n = 0; n < 24; n++) {
        const float4 wave = waves[n];
        const float rise = wave.w * __cosf(wave.x * x + wave.y * y + wave.z * time);
        slope = {slope.x + rise * wave.x, slope.y + rise * wave.y};
    }
    float u = 0.01f * x, v = 0.01f * y;
#pragma unroll
    for (int octave = 0; octave < 5; octave++) {
        const float turned = 1.3f * u + 0.9f * v + time;
        v = 1.3f * v - 0.9f * u;
        u = turned;
        const float2 ripple = FETCH(tex2D<float2>(ripples, u, v), sum_and_difference(u, v));
        slope = {0.9f * slope.x + ripple.x, 0.9f * slope.y + ripple.y};
    }
    slopes[place_index()] = slope;
}

// Ambient occlusion from the highest horizon in each of six directions over a height field.
__global__ void horizons(Texture heights, float *image)
{
    const float x = grid_place().x + 0.5f, y = grid_place().y + 0.5f;
    const float here = FETCH(tex2D<float>(heights, x, y), add(x, y));
    float angle = 0.02f * (threadIdx.x & 3), open = 0;
#pragma unroll 1
    for (int ray = 0; ray < 6; ray++, angle += 1.0472f) {
        const float dx = __cosf(angle), dy = __sinf(angle);
        float steepest = 0;
#pragma unroll
        for (int reach = 3; reach <= 15; reach += 3) {
            const float u = x + reach * dx, v = y + reach * dy;
            const float rise = FETCH(tex2D<float>(heights, u, v), add(u, v)) - here;
            steepest = fmaxf(steepest, rise * (20.0f / reach));
        }
        open += 1 - steepest * rsqrtf(1 + steepest * steepest);
    }
    image[place_index()] = open * (1.0f / 6);
}
