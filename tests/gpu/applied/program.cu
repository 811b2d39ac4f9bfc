// Kernels whose first launches are unlike their later ones. It writes their last outputs to the
// file argv[1]. A header's host calls go in UPDATE and DESTROY.
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

#ifndef UPDATE
#define UPDATE(kernel, texture)
#define DESTROY(kernel, texture)
#endif

constexpr int SIDE = 160, WIDE = 2048, THREADS = 1 << 20;

__device__ float3 scattered(unsigned &state)
{
    state = state * 1664525u + 1013904223u;
    return {(state >> 8 & 255) * 0.62f, (state >> 16 & 255) * 0.62f, (state >> 24) * 0.62f};
}

// Its volume starts as zeros, which any narrower texel holds exactly.
__global__ void project(cudaTextureObject_t volume, float *out)
{
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned state = i * 2654435761u;
    float sum = 0;
    for (int step = 0; step < 16; step++) {
        const float3 p = scattered(state);
        sum += tex3D<float>(volume, p.x, p.y, p.z);
    }
    out[i] = sum;
}

// Its volume gets infinite texels only later.
__global__ void measure(cudaTextureObject_t distances, float *out)
{
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned state = i * 40503u;
    float least = INFINITY;
    for (int step = 0; step < 16; step++) {
        const float3 p = scattered(state);
        const float distance = tex3D<float>(distances, p.x, p.y, p.z);
        least = distance < least || distance != distance ? distance : least;
    }
    out[i] = least;
}

// At the first angle, 0, it reads only texels' centres.
__global__ void turn(cudaTextureObject_t image, float *out, float cosine, float sine)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0;
    for (int tap = 0; tap < 25; tap++) {
        const float u = i % 1024 + tap % 5 - 512, v = i / 1024 + tap / 5 - 512;
        sum +=
            tex2D<float>(image, cosine * u - sine * v + 1024.5f, sine * u + cosine * v + 1024.5f);
    }
    out[i] = sum;
}

// The window starts inside the image, and later crosses its edge.
__global__ void slide(cudaTextureObject_t image, float *out, int shift)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0;
#pragma unroll
    for (int tap = 0; tap < 25; tap++)
        sum += tex2D<float>(image, i % 1024 + tap % 5 + shift, i / 1024 + tap / 5 + shift);
    out[i] = sum;
}

struct Texture {
    cudaExtent size;
    std::vector<float> texels;
    cudaResourceDesc resource = {};
    cudaTextureObject_t handle = 0;

    Texture(size_t side, bool is_volume, cudaTextureFilterMode filter)
        : size{side, side, is_volume ? side : 1}, texels(side * side * size.depth)
    {
        const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
        cudaMalloc3DArray(&resource.res.array.array, &format, {side, side, is_volume ? side : 0});
        cudaTextureDesc modes = {};
        modes.filterMode = filter;
        cudaCreateTextureObject(&handle, &resource, &modes, nullptr);
    }

    // With noise up to `most`, and so many infinite slices.
    void fill(float most, size_t infinite = 0)
    {
        for (size_t i = 0; i < texels.size(); i++)
            texels[i] =
                i < infinite * size.width * size.height ? INFINITY : most * (4 + drand48()) / 5;
        cudaMemcpy3DParms copy = {};
        copy.srcPtr = {texels.data(), size.width * sizeof(float), size.width, size.height};
        copy.dstArray = resource.res.array.array;
        copy.extent = size;
        copy.kind = cudaMemcpyHostToDevice;
        cudaMemcpy3D(&copy);
    }
};

int main(int, char **argv)
{
    float *out = nullptr;
    cudaMalloc(&out, 4 * THREADS * sizeof(float));
    Texture volume(SIDE, true, cudaFilterModeLinear),
        distances(SIDE + 1, true, cudaFilterModeLinear);
    Texture smooth(WIDE, false, cudaFilterModeLinear), sharp(WIDE, false, cudaFilterModePoint);
    for (int round = 0; round < 3; round++) {
        volume.fill(0.01f * round);
        distances.fill(1, 150 * (round / 2));
        UPDATE(project, volume.handle);
        UPDATE(measure, distances.handle);
        project<<<THREADS / 256, 256>>>(volume.handle, out);
        measure<<<THREADS / 256, 256>>>(distances.handle, out + THREADS);
    }
    smooth.fill(1);
    sharp.fill(1);
    UPDATE(turn, smooth.handle);
    UPDATE(slide, sharp.handle);
    for (int round = 0; round < 20; round++) {
        turn<<<THREADS / 256, 256>>>(smooth.handle, out + 2 * THREADS, cosf(round * 0.01f),
                                     sinf(round * 0.01f));
        slide<<<THREADS / 256, 256>>>(sharp.handle, out + 3 * THREADS, 80 * round);
    }
    std::vector<float> outputs(4 * THREADS);
    cudaMemcpy(outputs.data(), out, outputs.size() * sizeof(float), cudaMemcpyDeviceToHost);
    DESTROY(project, volume.handle);
    DESTROY(measure, distances.handle);
    DESTROY(turn, smooth.handle);
    DESTROY(slide, sharp.handle);
    FILE *file = std::fopen(argv[1], "wb");
    std::fwrite(outputs.data(), sizeof(float), outputs.size(), file);
    std::fclose(file);
    return cudaGetLastError() != cudaSuccess;
}
