// Scaling and warping of images, video and volumes.
#pragma once
#include "helpers.cuh"

// Removes a lens's distortion and vignetting from a colour frame.
__global__ void undistort(Texture frame, uchar4 *out, float3 radial, float2 tangential)
{
    const float x = (grid_x() - 2047.5f) / 2048, y = (grid_y() - 1023.5f) / 2048;
    const float r2 = x * x + y * y, scale = 1 + r2 * (radial.x + r2 * (radial.y + r2 * radial.z));
    const float bent_x = x * scale + 2 * tangential.x * x * y + tangential.y * (r2 + 2 * x * x);
    const float bent_y = y * scale + 2 * tangential.y * x * y + tangential.x * (r2 + 2 * y * y);
    const float u = 1024 + 1024 * bent_x, v = 512 + 1024 * bent_y, gain = 1 + 0.3f * r2;
    const float4 texel = FETCH(tex2D<float4>(frame, u, v), add4(u, v));
    out[grid_index()] =
        make_uchar4(255 * __saturatef(gain * texel.x), 255 * __saturatef(gain * texel.y),
                    255 * __saturatef(gain * texel.z), 255);
}

__constant__ double camera[4][10];

// Orthorectifies a satellite image by a rational camera model in double, at eight trial heights.
__global__ void orthorectify(Texture image, float *out)
{
    const double east = thread_number() % 1024 / 1024.0, north = thread_number() / 1024 / 1024.0;
    double height = east / 128, sum = 0;
#pragma unroll 1
    for (int trial = 0; trial < 8; trial++, height += 0x1p-7) {
        const double e = east + 0.125 * height, n = north - 0.125 * height;
        double term[4];
#pragma unroll
        for (int k = 0; k < 4; k++) {
            const double *c = camera[k];
            term[k] = c[0] + e * (c[1] + c[4] * e + c[5] * n + c[6] * height) +
                      n * (c[2] + c[7] * n + c[8] * height) + height * (c[3] + c[9] * height);
        }
        const float x = __fdividef(term[0], term[1]), y = __fdividef(term[2], term[3]);
        sum += FETCH(tex2D<float>(image, x, y), add(x, y));
    }
    out[thread_number()] = sum;
}

// Scales an NV12 video frame into the three planes that a neural network takes.
__global__ void nv12_planes(Texture luma, Texture chroma, float *out)
{
    const float x = 1.5f * grid_pixel().x, y = 1.5f * grid_pixel().y, u = 0.5f * x, v = 0.5f * y;
    const float grey = 1.164f * (sample(luma, x, y) - 0.0627f);
    const float2 tint = FETCH(tex2D<float2>(chroma, u, v), add2(u, v));
    const float blue = tint.x - 0.5f, red = tint.y - 0.5f;
    const unsigned i = grid_index(), plane = 2560 * 1280;
    out[i] = 4.37f * __saturatef(grey + 1.793f * red) - 2.12f;
    out[i + plane] = 4.46f * __saturatef(grey - 0.213f * blue - 0.533f * red) - 2.04f;
    out[i + 2 * plane] = 4.44f * __saturatef(grey + 2.112f * blue) - 1.8f;
}

// Turns a 4:2:0 video frame into planes of normalised colours for a network, with a slight zoom.
__global__ void video_planes(Texture luma, Texture chroma, float *planes)
{
    const unsigned i = thread_number(), plane = gridDim.x * blockDim.x;
    const float x = 0.9f * (i % 2048), y = 0.9f * (i / 2048), u = 0.5f * x, v = 0.5f * y;
    const float grey = 1.164f * FETCH(tex2D<float>(luma, x, y), add(x, y)) - 0.073f;
    const float2 tint =
        FETCH(tex2D<float2>(chroma, u, v), make_float2(add(u, v), __fmaf_rn(u, 0.75f, v)));
    const float blue = tint.x - 0.5f, red = tint.y - 0.5f;
    planes[i] = 4.37f * __saturatef(grey + 1.793f * red) - 2.12f;
    planes[plane + i] = 4.46f * __saturatef(grey - 0.213f * blue - 0.533f * red) - 2.04f;
    planes[2 * plane + i] = 4.44f * __saturatef(grey + 2.112f * blue) - 1.8f;
}

// Shrinks an image with a Lanczos filter of 8x8 taps, whose weights it computes as it goes.
__global__ void FULL_OCCUPANCY lanczos(Texture image, float *out, float scale)
{
    const float x = scale * own_pixel().x, y = scale * own_pixel().y;
    const float left = floorf(x) - 3.5f, top = floorf(y) - 3.5f;
    float sum = 0, weights = 0;
#pragma unroll 1
    for (float v = top; v < top + 8; v++)
#pragma unroll
        for (int n = 0; n < 8; n++) {
            const float u = left + n, r2 = (u - x) * (u - x) + (v - y) * (v - y) + 1e-4f;
            const float inverse = rsqrtf(r2), phase = fminf(1.5707963f * r2 * inverse, 6.2831853f);
            const float weight = __sinf(phase) * __sinf(0.5f * phase) * inverse * inverse;
            sum += weight * sample(image, u, v);
            weights += weight;
        }
    out[thread_number()] = __fdividef(sum, weights);
}

// Rotates and enlarges an image with a cubic B-spline made of four bilinear fetches.
__global__ void spline_rotate(Texture image, float *out, float2 turn)
{
    const float column = thread_number() % 2048, row = thread_number() / 2048;
    const float at[2] = {column * turn.x + row * turn.y, 400 + row * turn.x - column * turn.y};
    float low[2], high[2], share[2], value[4];
#pragma unroll
    for (int axis = 0; axis < 2; axis++) {
        const float whole = floorf(at[axis]), f = at[axis] - whole, g = 1 - f;
        const float w1 = 0.66667f - 0.5f * f * f * (2 - f), w3 = 0.16667f * f * f * f;
        share[axis] = 0.16667f * g * g * g + w1;
        low[axis] = whole - 0.5f + __fdividef(w1, share[axis]);
        high[axis] = whole + 1.5f + __fdividef(w3, 1 - share[axis]);
    }
#pragma unroll
    for (int n = 0; n < 4; n++) {
        const float x = n % 2 ? high[0] : low[0], y = n / 2 ? high[1] : low[1];
        value[n] = FETCH(tex2D<float>(image, x, y), add(x, y));
    }
    const float top = value[1] + share[0] * (value[0] - value[1]);
    const float bottom = value[3] + share[0] * (value[2] - value[3]);
    out[thread_number()] = bottom + share[1] * (top - bottom);
}

// The two places at which linear filtering gives a cubic B-spline, and the second one's weight.
__device__ inline float3 spline_taps(float x)
{
    const float whole = floorf(x - 0.5f), t = x - 0.5f - whole, s = 1 - t;
    const float w1 = 2.0f / 3 - 0.5f * t * t * (2 - t), w3 = t * t * t * (1.0f / 6);
    const float first = s * s * s * (1.0f / 6) + w1;
    return {whole - 0.5f + __fdividef(w1, first), whole + 1.5f + __fdividef(w3, 1 - first),
            1 - first};
}

// An oblique slice with tricubic interpolation, made of eight trilinear fetches.
__global__ void tricubic_slice(Texture volume, float *out)
{
    const float2 at = grid_pixel();
    const float3 x = spline_taps(8 + 0.05f * at.x + 0.004f * at.y);
    const float3 y = spline_taps(16 + 0.04f * at.y - 0.004f * at.x);
    const float3 z = spline_taps(20 + 0.01f * at.x + 0.03f * at.y);
    float sum = 0;
#pragma unroll
    for (int n = 0; n < 8; n++) {
        const float u = n & 1 ? x.y : x.x, v = n & 2 ? y.y : y.x, w = n & 4 ? z.y : z.x;
        const float value = FETCH(tex3D<float>(volume, u, v, w), __fmaf_rn(u, v, w));
        sum += value * (n & 1 ? x.z : 1 - x.z) * (n & 2 ? y.z : 1 - y.z) * (n & 4 ? z.z : 1 - z.z);
    }
    out[grid_index()] = sum;
}
