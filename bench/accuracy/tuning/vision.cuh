// Stereo, features, registration and the preparation of images.
#pragma once
#include "places.cuh"

__constant__ float filters[20][9];

// Stereo matching of census signatures: the two best of 48 disparities by Hamming distance.
__global__ void census_stereo(Texture right, const int *left, int2 *matches)
{
    float2 at = own_pixel();
    const int signature = left[thread_number()];
    int best = 1 << 20, second = 1 << 20;
#pragma unroll 4
    for (int disparity = 0; disparity < 48; disparity++, at.x--) {
        const int other = FETCH(tex2D<int>(right, at.x, at.y), __float_as_int(add(at.x, at.y)));
        const int key = __popc(signature ^ other) * 64 + disparity;
        second = min(second, max(best, key));
        best = min(best, key);
    }
    matches[thread_number()] = {best, second};
}

// Harris corners. A block shares its gradients, and its inner 28x12 threads sum 5x5 of them.
__global__ void corner_tiles(Texture image, float *response)
{
    __shared__ float2 gradients[16][32];
    const unsigned column = blockIdx.x * 28 + threadIdx.x, row = blockIdx.y * 12 + threadIdx.y;
    const float x = column, y = row;
    const float4 quad = FETCH(tex2Dgather<float4>(image, x, y), add4(x, y));
    gradients[threadIdx.y][threadIdx.x] = {(quad.y - quad.x) + (quad.z - quad.w),
                                           (quad.x - quad.w) + (quad.y - quad.z)};
    __syncthreads();
    if (threadIdx.x >= 28 || threadIdx.y >= 12)
        return;
    float xx = 0, xy = 0, yy = 0;
#pragma unroll
    for (int n = 0; n < 25; n++) {
        const float2 g = gradients[threadIdx.y + n / 5][threadIdx.x + n % 5];
        xx += g.x * g.x;
        xy += g.x * g.y;
        yy += g.y * g.y;
    }
    response[row * gridDim.x * 28 + column] = xx * yy - xy * xy - 0.04f * (xx + yy) * (xx + yy);
}

// Scores a homography for each layer of the grid by a robust error, summed over each warp.
__global__ void alignment(Texture moving, const float *fixed, const float *poses, float *errors)
{
    const float *h = poses + 8 * blockIdx.z;
    const unsigned column = grid_place().x, top = 16 * blockIdx.y;
    const float x = column;
    float y = top, error = 0;
#pragma unroll 2
    for (int n = 0; n < 16; n++, y++) {
        const float scale = __fdividef(1, h[6] * x + h[7] * y + 1);
        const float u = (h[0] * x + h[1] * y + h[2]) * scale;
        const float v = (h[3] * x + h[4] * y + h[5]) * scale;
        const float value = FETCH(tex2D<float>(moving, u, v), add(u, v));
        const float difference = value - fixed[(top + n) * 1024 + column];
        error += fminf(difference * difference, 0.1f);
    }
#pragma unroll
    for (int lanes = 16; lanes > 0; lanes /= 2)
        error += __shfl_xor_sync(~0u, error, lanes);
    if (threadIdx.x % 32 == 0)
        errors[(blockIdx.z * 1024 * 64 + place_index()) / 32] = error;
}

// Removes radial lens distortion, with a cubic B-spline made of four bilinear fetches.
__global__ void lens_correction(Texture image, float *straight, float k1, float k2)
{
    const float x = grid_place().x - 1024.0f, y = grid_place().y - 1024.0f;
    const float r2 = (x * x + y * y) * 0x1p-20f, scale = 1 + r2 * (k1 + r2 * k2);
    const auto taps = [](float at) { // The two places, and the weight of the second
        const float whole = floorf(at), f = at - whole, g = 1 - f;
        const float w1 = 2.0f / 3 - 0.5f * f * f * (2 - f), w3 = f * f * f * (1.0f / 6);
        const float low = w1 + g * g * g * (1.0f / 6), high = 1 - low;
        return float3{whole - 0.5f + __fdividef(w1, low), whole + 1.5f + __fdividef(w3, high),
                      high};
    };
    const float3 u = taps(1024 + x * scale), v = taps(1024 + y * scale);
    const float a = FETCH(tex2D<float>(image, u.x, v.x), add(u.x, v.x));
    const float b = FETCH(tex2D<float>(image, u.y, v.x), add(u.y, v.x));
    const float c = FETCH(tex2D<float>(image, u.x, v.y), add(u.x, v.y));
    const float d = FETCH(tex2D<float>(image, u.y, v.y), add(u.y, v.y));
    const float top = a + u.z * (b - a), bottom = c + u.z * (d - c);
    straight[place_index()] = top + v.z * (bottom - top);
}

// Scales an NV12 video frame and converts it to packed 8-bit RGB, two rows to a thread.
__global__ void video_frame(Texture luma, Texture chroma, unsigned *pixels, float scale)
{
    const uint2 at = grid_place();
    const float x = (at.x + 0.5f) * scale;
#pragma unroll
    for (int n = 0; n < 2; n++) {
        const unsigned row = 2 * at.y + n;
        const float y = (row + 0.5f) * scale, u = 0.5f * x + 0.25f, v = 0.5f * y;
        const float grey = 1.164f * FETCH(tex2D<float>(luma, x, y), add(x, y)) - 0.073f;
        const float2 tint = FETCH(tex2D<float2>(chroma, u, v), sum_and_difference(v, u));
        const float cb = tint.x - 0.5f, cr = tint.y - 0.5f;
        const unsigned red = 255 * __saturatef(grey + 1.793f * cr);
        const unsigned green = 255 * __saturatef(grey - 0.213f * cb - 0.533f * cr);
        const unsigned blue = 255 * __saturatef(grey + 2.112f * cb);
        pixels[row * 3840 + at.x] = red | green << 8 | blue << 16 | 0xff000000;
    }
}

// The median of 3x3 pixels, from the least, middle and greatest of each row.
__global__ void salt_and_pepper(Texture image, float *filtered)
{
    const auto middle = [](float a, float b, float c) {
        return fmaxf(fminf(a, b), fminf(fmaxf(a, b), c));
    };
    const float x = grid_place().x + 0.5f, top = grid_place().y - 0.5f;
    float low[3], mid[3], high[3];
#pragma unroll
    for (int row = 0; row < 3; row++) {
        const float y = top + row;
        const float a = FETCH(tex2D<float>(image, x - 1, y), add(x - 1, y));
        const float b = FETCH(tex2D<float>(image, x, y), add(x, y));
        const float c = FETCH(tex2D<float>(image, x + 1, y), add(x + 1, y));
        low[row] = fminf(fminf(a, b), c);
        mid[row] = middle(a, b, c);
        high[row] = fmaxf(fmaxf(a, b), c);
    }
    filtered[place_index()] =
        middle(fmaxf(fmaxf(low[0], low[1]), low[2]), middle(mid[0], mid[1], mid[2]),
               fminf(fminf(high[0], high[1]), high[2]));
}

// The strongest response of a bank of twenty 3x3 filters.
__global__ void FULL_OCCUPANCY filter_bank(Texture image, float *features)
{
    const float left = grid_place().x - 0.5f, top = grid_place().y - 0.5f;
    float taps[9], strongest = 0;
#pragma unroll
    for (int tap = 0; tap < 9; tap++) {
        const float x = left + tap % 3, y = top + tap / 3;
        taps[tap] = FETCH(tex2D<float>(image, x, y), add(x, y));
    }
#pragma unroll
    for (int n = 0; n < 20; n++) {
        float response = 0;
#pragma unroll
        for (int tap = 0; tap < 9; tap++)
            response += filters[n][tap] * taps[tap];
        strongest = fmaxf(strongest, fabsf(response));
    }
    features[place_index()] = strongest;
}

// Binary descriptors: a warp for each keypoint compares 256 turned pairs of pixels, and votes.
__global__ void descriptors(Texture image, const float4 *keypoints, const float4 *pairs,
                            unsigned *words)
{
    const unsigned number = thread_number() / 32, lane = threadIdx.x % 32;
    const float4 key = keypoints[number];
    const float cosine = key.z * __cosf(key.w), sine = key.z * __sinf(key.w);
    unsigned kept = 0;
#pragma unroll 2
    for (unsigned word = 0; word < 8; word++) {
        const float4 p = pairs[32 * word + lane];
        const float ax = key.x + cosine * p.x - sine * p.y, ay = key.y + sine * p.x + cosine * p.y;
        const float bx = key.x + cosine * p.z - sine * p.w, by = key.y + sine * p.z + cosine * p.w;
        const float a = FETCH(tex2D<float>(image, ax, ay), add(ax, ay));
        const float b = FETCH(tex2D<float>(image, bx, by), add(bx, by));
        const unsigned votes = __ballot_sync(~0u, a < b);
        kept = lane == word ? votes : kept;
    }
    if (lane < 8)
        words[8 * number + lane] = kept;
}
