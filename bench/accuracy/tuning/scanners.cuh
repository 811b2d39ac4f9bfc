// Back-projection in the geometries of cone-beam, C-arm, helical and ultrasound scanners.
#pragma once
#include "helpers.cuh"

// A cone-beam back-projection of 128^3 voxels, with each view a tile of one 2048x2048 image.
__global__ void FULL_OCCUPANCY backproject(Texture views, float *out)
{
    const unsigned i = thread_number();
    const float x = i % 128 - 63.5f, y = i / 128 % 128 - 63.5f, z = i / (128 * 128) - 63.5f;
    float cosine = 1, sine = 0, sum = 0;
#pragma unroll 1
    for (int row = 0; row < 8; row++) {
        const float top = 256 * row + 128;
#pragma unroll
        for (int column = 0; column < 8; column++) {
            const float zoom = __fdividef(400, 400 - (x * cosine + y * sine));
            const float u = 256 * column + 128 + zoom * (y * cosine - x * sine), v = top + zoom * z;
            sum += zoom * zoom * FETCH(tex2D<float>(views, u, v), add(u, v));
            const float turned = cosine * 0.99518473f - sine * 0.09801714f;
            sine = sine * 0.99518473f + cosine * 0.09801714f;
            cosine = turned;
        }
    }
    out[i] = sum;
}

__constant__ float4 matrices[16][3];

// Back-projects a strip of views by projection matrices, with a column of 32 voxels a thread.
__global__ void __maxnreg__(56) c_arm(Texture views, float *volume)
{
    const float x = threadIdx.x, y = blockIdx.x, z = 32 * blockIdx.y;
    float sum[32] = {};
#pragma unroll 1
    for (int view = 0; view < 16; view++) {
        const float4 a = matrices[view][0], b = matrices[view][1], c = matrices[view][2];
        float3 p = {a.x * x + a.y * y + a.z * z + a.w, b.x * x + b.y * y + b.z * z + b.w,
                    c.x * x + c.y * y + c.z * z + c.w};
#pragma unroll
        for (int k = 0; k < 32; k++, p.x += a.z, p.y += b.z, p.z += c.z) {
            const float w = __fdividef(1, p.z), u = p.x * w, v = p.y * w;
            sum[k] += w * w * FETCH(tex2D<float>(views, u, v), add(u, v));
        }
    }
#pragma unroll
    for (int k = 0; k < 32; k++)
        volume[((32 * blockIdx.y + k) * 512 + blockIdx.x) * 128 + threadIdx.x] += sum[k];
}

// Helical back-projection with its geometry in doubles and a smooth weight over detector rows.
__global__ void helical(Texture views, float *out, double pitch)
{
    const double x = grid_x() - 255.5, y = grid_y() - 255.5;
    double cosine = 1, sine = 0, height = -32 * pitch;
    float middle = 32, sum = 0, weights = 1e-6f;
#pragma unroll 2
    for (int view = 0; view < 64; view++, height += pitch, middle += 64) {
        const float zoom = __fdividef(800, float(800 - x * cosine - y * sine));
        const float u = 512 + zoom * float(y * cosine - x * sine), row = zoom * float(height);
        const float taper = __cosf(0.045f * row), weight = taper * taper;
        sum += weight * sample(views, u, middle + row);
        weights += weight;
        const double turned = cosine * 0.9987954562051724 - sine * 0.0490676743274180;
        sine = sine * 0.9987954562051724 + cosine * 0.0490676743274180;
        cosine = turned;
    }
    out[grid_index()] = __fdividef(sum, weights);
}

// Delay-and-sum beamforming of complex ultrasound echoes, with a phase rotation for each element.
__global__ void beamform(Texture echoes, float *out)
{
    const float depth = 20 + 0.9f * own_pixel().y;
    float across = 0.125f * own_pixel().x, row = 0.5f, real = 0, imaginary = 0;
#pragma unroll 4
    for (int element = 0; element < 64; element++, across -= 2, row++) {
        const float square = across * across + depth * depth, inverse = rsqrtf(square);
        const float delay = depth + square * inverse, weight = depth * inverse;
        const float2 echo = FETCH(tex2D<float2>(echoes, delay, row),
                                  make_float2(add(delay, row), add(delay, -row)));
        const float cosine = __cosf(1.57f * delay), sine = __sinf(1.57f * delay);
        real += weight * (echo.x * cosine - echo.y * sine);
        imaginary += weight * (echo.x * sine + echo.y * cosine);
    }
    out[thread_number()] = __log2f(real * real + imaginary * imaginary);
}
