// Usage: launches BLOCKS SLICES BATCHES
// Prints the microseconds that a launch takes, as the median of batches of 200. With many blocks
// and slices, `tune` finds a change for the kernel. With one of each, the host sets the pace.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

constexpr int SIDE = 128, COLUMN = 8, BATCH = 200;

__constant__ float slope = 0.11f;

__global__ void gather(cudaTextureObject_t volume, float *out, int slices)
{
    float sum = 0;
    for (int slice = 0; slice < slices; slice++)
        for (int k = 0; k < COLUMN; k++)
            sum += tex3D<float>(volume, 0.9f * threadIdx.x + slope * slice,
                                1.3f * k + blockIdx.x % 64, slice + 0.5f);
    out[blockIdx.x * SIDE + threadIdx.x] = sum;
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    const int blocks = std::atoi(argv[1]), slices = std::atoi(argv[2]);
    std::vector<float> texels(SIDE * SIDE * SIDE);
    for (size_t i = 0; i < texels.size(); i++)
        texels[i] = i % 251;
    const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    cudaResourceDesc resource = {};
    cudaMalloc3DArray(&resource.res.array.array, &format, {SIDE, SIDE, SIDE});
    cudaMemcpy3DParms copy = {};
    copy.srcPtr = {texels.data(), SIDE * sizeof(float), SIDE, SIDE};
    copy.dstArray = resource.res.array.array;
    copy.extent = {SIDE, SIDE, SIDE};
    copy.kind = cudaMemcpyHostToDevice;
    cudaMemcpy3D(&copy);
    cudaTextureDesc modes = {{cudaAddressModeClamp, cudaAddressModeClamp, cudaAddressModeClamp}};
    modes.filterMode = cudaFilterModeLinear;
    cudaTextureObject_t volume = 0;
    cudaCreateTextureObject(&volume, &resource, &modes, nullptr);
    float *out = nullptr;
    cudaMalloc(&out, sizeof(float) * blocks * SIDE);

    std::vector<double> times_us(std::atoi(argv[3]));
    for (double &us : times_us) {
        const auto start = std::chrono::steady_clock::now();
        for (int i = 0; i < BATCH; i++)
            gather<<<blocks, SIDE>>>(volume, out, slices);
        if (cudaDeviceSynchronize() != cudaSuccess)
            return 1;
        const std::chrono::duration<double, std::micro> taken =
            std::chrono::steady_clock::now() - start;
        us = taken.count() / BATCH;
    }
    std::sort(times_us.begin(), times_us.end());
    std::printf("%f\n", times_us[times_us.size() / 2]);
}
