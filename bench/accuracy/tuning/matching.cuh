// Stereo, optical flow and registration.
#pragma once
#include "helpers.cuh"

// Stereo matching by absolute differences, with the left image's patch held in registers.
__global__ void FULL_OCCUPANCY stereo_match(Texture left, Texture right, float *out)
{
    const float2 at = grid_pixel();
    float patch[9], least = 1e30f, best = 0;
#pragma unroll
    for (int n = 0; n < 9; n++)
        patch[n] = sample(left, at.x + (n % 3 - 1), at.y + (n / 3 - 1));
#pragma unroll 1
    for (float shift = 0.25f; shift < 16; shift += 0.5f) {
        float cost = 0;
#pragma unroll
        for (int n = 0; n < 9; n++)
            cost += fabsf(patch[n] - sample(right, at.x - shift + (n % 3 - 1), at.y + (n / 3 - 1)));
        best = cost < least ? shift : best;
        least = fminf(least, cost);
    }
    out[grid_index()] = best;
}

// Matches census codes over 64 disparities, with a slant penalty, and keeps the best two.
__global__ void census_match(Texture right, const int *left, int *out)
{
    const int i = thread_number(), own = left[i], above = left[i ^ 1024], far = left[i ^ 2048];
    int best = 1 << 30, second = 1 << 30;
#pragma unroll 8
    for (int disparity = 0; disparity < 64; disparity++) {
        const int index = i + disparity;
        const int code =
            FETCH(tex1Dfetch<int>(right, index), __float_as_int(add(__int_as_float(index), 1)));
        const int cost = min(__popc(code ^ own), __popc(code ^ above) + 2) + __popc(code ^ far);
        const int key = cost * 64 + disparity;
        second = min(second, max(best, key));
        best = min(best, key);
    }
    out[i] = 10 * best < 9 * second ? best % 64 : -1;
}

// A plane sweep that writes a cost volume, from two-channel features warped into another view.
__global__ void plane_sweep(Texture features, const float2 *reference, float *costs, float3 shift)
{
    const float2 at = grid_pixel(), own = reference[grid_index()];
    const float x = 0.99f * at.x + 0.02f * at.y, y = 0.99f * at.y - 0.02f * at.x;
    float nearness = 0.1f, running = 0;
#pragma unroll 1
    for (int plane = 0; plane < 16; plane++) {
#pragma unroll 4
        for (int n = 0; n < 8; n++, nearness += 0.01f) {
            const float zoom = __fdividef(1, 1 + shift.z * nearness);
            const float u = zoom * (x + shift.x * nearness), v = zoom * (y + shift.y * nearness);
            const float2 seen = FETCH(tex2D<float2>(features, u, v), add2(u, v));
            const float dx = seen.x - own.x, dy = seen.y - own.y;
            running = 0.8f * running + fminf(dx * dx + dy * dy, 0.3f);
        }
        costs[plane * 512 * 512 + grid_index()] = running;
    }
}

// Plane-sweep stereo through a distorting lens: keeps the plane of least colour difference.
__global__ void lens_sweep(Texture other, const float4 *reference, float *out, float3 baseline)
{
    const float4 own = reference[thread_number()];
    float3 p = {own_pixel().x / 1024 - 0.5f, own_pixel().y / 1024 - 0.5f, 1 + 0.01f * own.w};
    float least = 1e30f, chosen = 0;
#pragma unroll 2
    for (int plane = 0; plane < 48; plane++) {
        p = {p.x + baseline.x, p.y + baseline.y, p.z + baseline.z};
        const float w = __fdividef(1, p.z), a = p.x * w, b = p.y * w, square = a * a + b * b;
        const float focal = 1000 + square * (square * (30 - 5 * square) - 120);
        const float x = 512 + focal * a, y = 512 + focal * b;
        const float4 seen = FETCH(tex2D<float4>(other, x, y), add4(x, y));
        const float cost = fabsf(seen.x - own.x) + fabsf(seen.y - own.y) + fabsf(seen.z - own.z);
        chosen = cost < least ? p.z : chosen;
        least = fminf(cost, least);
    }
    out[thread_number()] = chosen;
}

// A robust Lucas-Kanade step over a 7x7 window of derivatives in x, y and time.
__global__ void FULL_OCCUPANCY lucas_kanade(Texture derivatives, float2 *out)
{
    const float2 at = grid_pixel();
    float xx = 1e-3f, xy = 0, yy = 1e-3f, xt = 0, yt = 0, y = at.y - 3;
#pragma unroll 1
    for (int row = 0; row < 7; row++, y++)
#pragma unroll
        for (int dx = -3; dx <= 3; dx++) {
            const float x = at.x + dx;
            const float4 d = FETCH(tex2D<float4>(derivatives, x, y), add4(x, y));
            const float weight = rsqrtf(d.z * d.z + 0.01f), wx = weight * d.x, wy = weight * d.y;
            xx += wx * d.x;
            xy += wx * d.y;
            yy += wy * d.y;
            xt += wx * d.z;
            yt += wy * d.z;
        }
    const float inverse = __fdividef(1, xx * yy - xy * xy);
    out[grid_index()] = {(xy * yt - yy * xt) * inverse, (xy * xt - xx * yt) * inverse};
}

// One robust Lucas-Kanade step in a 5x5 window, from textures of gradients and of differences.
__global__ void flow_step(Texture gradients, Texture change, float2 *out)
{
    const float2 at = own_pixel();
    float xx = 1e-3f, xy = 0, yy = 1e-3f, xt = 0, yt = 0, y = at.y - 2;
#pragma unroll 1
    for (int row = 0; row < 5; row++, y++)
#pragma unroll
        for (int dx = -2; dx <= 2; dx++) {
            const float x = at.x + dx;
            const float2 g =
                FETCH(tex2D<float2>(gradients, x, y), make_float2(add(x, y), add(x, -y)));
            const float t = FETCH(tex2D<float>(change, x, y), __fmaf_rn(x, 0.75f, y));
            const float weight = rsqrtf(t * t + 0.01f), wx = weight * g.x, wy = weight * g.y;
            xx += wx * g.x, xy += wx * g.y, yy += wy * g.y;
            xt += wx * t, yt += wy * t;
        }
    const float inverse = __fdividef(1, xx * yy - xy * xy);
    out[thread_number()] = {(xy * yt - yy * xt) * inverse, (xy * xt - xx * yt) * inverse};
}

// Block matching on packed bytes: the least sum of absolute differences over 8x8 shifts.
__global__ void motion_search(Texture previous, const int *blocks, int *out)
{
    const float2 at = own_pixel();
    const int own = blocks[thread_number()];
    unsigned best = ~0u;
    float y = at.y - 4;
#pragma unroll 1
    for (int dy = 0; dy < 8; dy++, y++) {
        unsigned in_row = ~0u;
#pragma unroll
        for (int dx = 0; dx < 8; dx++) {
            const float x = at.x + (dx - 4);
            const int word = FETCH(tex2D<int>(previous, x, y), __float_as_int(add(x, y)));
            const unsigned penalty = abs(dx - 4), cost = __vsadu4(word, own) + penalty;
            in_row = min(in_row, min(cost, 400u) * 8 + dx);
        }
        best = min(best, in_row * 8 + dy);
    }
    out[thread_number()] = best;
}

// Correlation sums of a rigidly moved volume against a fixed one, in double, reduced in each block.
__global__ void correlate(Texture moving, const float *fixed, double2 *out)
{
    __shared__ double2 partial[128];
    float x = 0.99f * threadIdx.x + 0.05f * blockIdx.x,
          y = 0.99f * blockIdx.x - 0.05f * threadIdx.x;
    float z = 16.0f * blockIdx.y + 0.02f * threadIdx.x;
    const float *column = fixed + (blockIdx.y * 16 * 128 + blockIdx.x) * 128 + threadIdx.x;
    double2 sum = {0, 0};
#pragma unroll 4
    for (int n = 0; n < 16; n++, x -= 0.02f, y += 0.01f, z += 0.999f) {
        const double value = FETCH(tex3D<float>(moving, x, y, z), add(add(x, y), z));
        sum = {sum.x + value * column[n * 128 * 128], sum.y + value * value};
    }
#pragma unroll
    for (unsigned half = 64; half > 0; half /= 2) {
        if (threadIdx.x < 2 * half)
            partial[threadIdx.x] = sum;
        __syncthreads();
        if (threadIdx.x < half)
            sum = {sum.x + partial[threadIdx.x + half].x, sum.y + partial[threadIdx.x + half].y};
    }
    if (threadIdx.x == 0)
        out[blockIdx.y * 128 + blockIdx.x] = sum;
}
