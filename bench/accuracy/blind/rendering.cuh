// Rendering of volumes and surfaces.
#pragma once
#include "helpers.cuh"

// Gathers indirect light along a widening cone through the mip levels of a radiance volume.
__global__ void cone_traced_light(Texture radiance, float4 *image, float3 axis)
{
    const float x = 0.1f + grid_x() * 0.0016f, y = 0.1f + grid_y() * 0.0016f;
    float4 light = {0, 0, 0, 1};
    float reach = 0.02f, level = 0.2f;
#pragma unroll 2
    for (int n = 0; n < 16; n++, reach *= 1.25f, level += 0.22f) {
        const float u = x + reach * axis.x, v = y + reach * axis.y, w = 0.1f + reach * axis.z;
        const float4 voxel = FETCH(tex3DLod<float4>(radiance, u, v, w, level),
                                   make_float4(add(u, v), add(w, level), add(u, w), add(v, level)));
        light.x += light.w * voxel.x;
        light.y += light.w * voxel.y;
        light.z += light.w * voxel.z;
        light.w -= light.w * voxel.w;
    }
    image[grid_index()] = light;
}

// Composites a volume whose silhouettes are darkened, with gradients from a tetrahedron of samples.
__global__ void silhouette_march(Texture volume, float2 *image)
{
    Ray ray = camera_ray(4);
    float shade = 0, clear = 1;
#pragma unroll 1
    for (int n = 0; n < 24; n++, ray.advance()) {
        const float3 p = ray.at;
        const float a = sample(volume, p.x + 1, p.y - 1, p.z - 1);
        const float b = sample(volume, p.x - 1, p.y - 1, p.z + 1);
        const float c = sample(volume, p.x - 1, p.y + 1, p.z - 1);
        const float d = sample(volume, p.x + 1, p.y + 1, p.z + 1);
        const float gx = a - b - c + d, gy = c + d - a - b, gz = b + d - a - c;
        const float facing = fabsf(gx * ray.step.x + gy * ray.step.y + gz * ray.step.z) *
                             rsqrtf(gx * gx + gy * gy + gz * gz + 1e-6f);
        const float opacity = clear * __saturatef(0.1f * (a + b + c + d) - 0.15f);
        shade += opacity * __saturatef(0.5f * facing);
        clear -= opacity;
    }
    image[grid_index()] = {shade, clear};
}

// Blurs a panorama for rough reflections, with directions drawn from a Hammersley sequence.
__global__ void glossy_panorama(Texture panorama, float4 *blurred, float roughness)
{
    const float u = grid_pixel().x / 512, v = grid_pixel().y / 512;
    const float stretch = __fdividef(0.5f, __sinf(3.14159f * v) + 0.2f);
    const unsigned scramble = grid_index() * 2654435761u >> 4;
    float3 sum = {};
#pragma unroll 2
    for (unsigned n = 0; n < 96; n++) {
        const float angle = (__brev(n) ^ scramble) * (6.28319f * 0x1p-32f),
                    share = (n + 0.5f) * (1.f / 96);
        const float radius = roughness * share * rsqrtf(share * (1 - share));
        const float x = u + stretch * radius * __cosf(angle), y = v + radius * __sinf(angle);
        const float4 color = FETCH(tex2DLod<float4>(panorama, x, y, 2), add4(x, y));
        const float weight = __fdividef(1, 1 + 0.2f * color.x + 0.7f * color.y + 0.1f * color.z);
        sum = {sum.x + weight * color.x, sum.y + weight * color.y, sum.z + weight * color.z};
    }
    blurred[grid_index()] = {sum.x / 128, sum.y / 128, sum.z / 128, 1};
}

// Soft shadows from a 6x6 patch of a depth map, gathered four texels at a time.
__global__ void gathered_shadow(Texture depths, const float *heights, float *lit)
{
    const float2 pixel = grid_pixel();
    const float height = heights[grid_index()];
    const float x = 0.48f * pixel.x + 2 * height + 8, y = 0.48f * pixel.y + height + 8;
    float light = 0;
#pragma unroll
    for (int row = -1; row <= 1; row++)
#pragma unroll
        for (int column = -1; column <= 1; column++) {
            const float u = x + 2 * column, v = y + 2 * row;
            const float4 near = FETCH(tex2Dgather<float4>(depths, u, v), add4(u, v));
            light += __saturatef(8 * (near.x - height)) + __saturatef(8 * (near.y - height)) +
                     __saturatef(8 * (near.z - height)) + __saturatef(8 * (near.w - height));
        }
    lit[grid_index()] = light * (1.f / 36);
}

// Traces a lattice of tori by their distance field, and takes the hit's color from a texture.
__global__ void traced_tori(Texture albedo, float4 *image)
{
    const float u = grid_x() / 512.f - 0.5f, v = grid_y() / 512.f - 0.5f;
    float t = 0.1f, nearest = 1;
#pragma unroll 4
    for (int n = 0; n < 128; n++) {
        const float x = u * t - floorf(u * t) - 0.5f, y = v * t - floorf(v * t) - 0.5f;
        const float z = t - floorf(t) - 0.5f, planar = x * x + y * y + 1e-9f;
        const float ring = planar * rsqrtf(planar) - 0.3f, squared = ring * ring + z * z + 1e-9f;
        const float distance = squared * rsqrtf(squared) - 0.08f;
        nearest = fminf(nearest, distance);
        t += 0.7f * distance;
    }
    const float s = 0.1f * u * t, r = 0.1f * v * t, fog = __expf(-0.2f * t);
    const float4 color = FETCH(tex2D<float4>(albedo, s, r), add4(s, r));
    image[grid_index()] = {fog * color.x, fog * color.y, fog * color.z, nearest};
}

// The least and greatest value in each brick of a volume, for skipping empty space.
__global__ void brick_ranges(Texture volume, int2 *ranges)
{
    __shared__ int2 of_warp[4];
    const float2 pixel = grid_pixel();
    int low = 65535, high = 0;
#pragma unroll 4
    for (int n = 0; n < 16; n++) {
        const float z = blockIdx.z * 16 + n;
        const int value =
            FETCH(tex3D<int>(volume, pixel.x, pixel.y, z), add_bits(add(z, pixel.x), pixel.y));
        low = min(low, value);
        high = max(high, value);
    }
#pragma unroll
    for (int lanes = 16; lanes > 0; lanes /= 2) {
        low = min(low, __shfl_xor_sync(~0u, low, lanes));
        high = max(high, __shfl_xor_sync(~0u, high, lanes));
    }
    if (threadIdx.x == 0 && threadIdx.y % 2 == 0)
        of_warp[threadIdx.y / 2] = {low, high};
    __syncthreads();
    if (threadIdx.x < 4 && threadIdx.y == 0)
        ranges[((blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x) * 4 + threadIdx.x] =
            of_warp[threadIdx.x];
}

// Carries a slanted light through fog, and stores what reaches each slice.
__global__ void fog_light_sweep(Texture fog, unsigned char *reached, float3 slant)
{
    Ray ray = {{grid_x() * 0.2f, grid_y() * 0.2f, 0.5f}, slant};
    unsigned char *out = reached + grid_index();
    float light = 255;
#pragma unroll 4
    for (int slice = 0; slice < 64; slice++, ray.advance()) {
        light *= __expf(-0.04f * sample(fog, ray.at.x, ray.at.y, ray.at.z));
        out[slice * 512 * 512] = __float2uint_rn(light);
    }
}

// Colors a field of velocities by speed from a palette, and packs it with a display's gamma.
__global__ void speed_palette(Texture palette, const float2 *velocities, unsigned *pixels)
{
    const float2 velocity = velocities[grid_x()];
    const float speed = __saturatef(__log2f(1 + velocity.x * velocity.x + velocity.y * velocity.y));
    const float4 color = FETCH(tex1D<float4>(palette, speed), add4(speed, velocity.x));
    const unsigned red = 255 * __powf(color.x, 0.4545f);
    const unsigned green = 255 * __powf(color.y, 0.4545f);
    const unsigned blue = 255 * __powf(color.z, 0.4545f);
    pixels[grid_x()] = red | green << 8 | blue << 16 | 0xff000000;
}
