// Small kernels whose outputs are known.
#include <cuda_fp16.h>

typedef cudaTextureObject_t Texture;

// These read a few places that the script lists.

__global__ void read_row(Texture t, const float *x, float *out)
{
    out[threadIdx.x] = tex2D<float>(t, x[threadIdx.x], 0.5f);
}

__global__ void read_bytes(Texture t, const float *x, float *out)
{
    out[threadIdx.x] = tex2D<unsigned char>(t, x[threadIdx.x], 0.5f);
}

__global__ void read_line(Texture t, const float *x, float *out)
{
    out[threadIdx.x] = tex1D<float>(t, x[threadIdx.x]);
}

__global__ void read_linear(Texture t, const float *x, float *out)
{
    out[threadIdx.x] = tex1Dfetch<float>(t, (int)x[threadIdx.x]);
}

// These have a thread for each texel of a square, and a block for each row.

constexpr int SIDE = 64;

#define X (threadIdx.x + 0.5f)
#define Y (blockIdx.x + 0.5f)
#define HERE (blockIdx.x * SIDE + threadIdx.x)

__global__ void plain(Texture t, float *out)
{
    out[HERE] = tex2D<float>(t, X, Y);
}

__global__ void volume(Texture t, float *out)
{
    out[HERE] = tex3D<float>(t, 0.3f * X, 0.17f * Y, 0.05f * (X + Y));
}

__global__ void gradient(Texture t, float *out)
{
    const float slope = X * 1e-6f; // far too gentle to leave level 0
    out[HERE] = tex2DGrad<float>(t, X / SIDE, Y / SIDE, {slope, 0}, {0, slope});
}

__global__ void sparse(Texture t, float *out)
{
    bool resident;
    const float value = tex2D<float>(t, X, Y, &resident);
    out[HERE] = resident ? value : -1;
}

__global__ void gather(Texture t, float *out)
{
    const float4 four = tex2Dgather<float4>(t, X + 0.75f, Y + 0.75f);
    out[HERE] = fminf(fminf(four.x, four.y), fminf(four.z, four.w));
}

__global__ void cubemap(Texture t, float *out)
{
    out[HERE] = texCubemap<float>(t, 2 * X / SIDE - 1, 1 - 2 * Y / SIDE, 1);
}

__global__ void assembly(Texture t, float *out)
{
    float4 v;
    asm("tex.2d.v4.f32.f32 {%0, %1, %2, %3}, [%4, {%5, %6}];" // @site written_out
        : "=f"(v.x), "=f"(v.y), "=f"(v.z), "=f"(v.w)
        : "l"(t), "f"(X), "f"(Y));
    out[HERE] = v.x;
}

__global__ void predicated(Texture t, float *out)
{
    float4 v = {-1, -1, -1, -1};
    asm("{ .reg .pred even; setp.eq.u32 even, %7, 0;\n"
        "@even tex.2d.v4.f32.f32 {%0, %1, %2, %3}, [%4, {%5, %6}]; }"
        : "+f"(v.x), "+f"(v.y), "+f"(v.z), "+f"(v.w)
        : "l"(t), "f"(X), "f"(Y), "r"(threadIdx.x % 2));
    out[HERE] = v.x;
}

__global__ void half_result(Texture t, float *out)
{
    unsigned short v[4];
    asm("tex.2d.v4.f16.f32 {%0, %1, %2, %3}, [%4, {%5, %6}];"
        : "=h"(v[0]), "=h"(v[1]), "=h"(v[2]), "=h"(v[3])
        : "l"(t), "f"(X), "f"(Y));
    out[HERE] = __half2float(__ushort_as_half(v[0]));
}

__global__ void half_pairs(Texture t, float *out)
{
    unsigned v[2];
    asm("tex.2d.v2.f16x2.f32 {%0, %1}, [%2, {%3, %4}];"
        : "=r"(v[0]), "=r"(v[1])
        : "l"(t), "f"(X), "f"(Y));
    out[HERE] = __half2float(__ushort_as_half(v[0] >> 16));
}

__device__ __noinline__ float look_up(Texture t, float x, float y)
{
    return tex2D<float>(t, x, y);
}

__global__ void called(Texture t, float *out)
{
    out[HERE] = look_up(t, X, Y);
}

__global__ void handles_in_buffer(const Texture *rows, float *out)
{
    out[HERE] = tex1D<float>(rows[blockIdx.x], X);
}

__constant__ Texture constant_rows[SIDE];

__global__ void handles_in_constant(float *out)
{
    out[HERE] = tex1D<float>(constant_rows[blockIdx.x], X);
}

__global__ void write_surface(cudaSurfaceObject_t surface)
{
    surf2Dwrite((float)HERE, surface, sizeof(float) * threadIdx.x, blockIdx.x);
}

__global__ void write_buffer(float *buffer)
{
    buffer[HERE] = HERE;
}
