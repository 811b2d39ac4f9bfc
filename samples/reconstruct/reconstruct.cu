// A whole program, which docs/getting-started.md tunes and patches step by step. It back-projects
// cone-beam views of a ball, first all ones for the weights, as an iterative reconstruction does.
//
//     nvcc -arch=sm_90 -lineinfo -o reconstruct reconstruct.cu
#include <cmath>
#include <cstdio>
#include <vector>

constexpr int SIDE = 256, DETECTOR = 384, VIEWS = 180, COLUMN = 8, REPEATS = 10;
constexpr float SOURCE = 3 * SIDE; // its distance from the axis, where the detector is taken to lie

__constant__ float2 turns[VIEWS];

__global__ void backproject(cudaTextureObject_t views, float *volume)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y * blockDim.y + threadIdx.y;
    const float x = i - SIDE / 2, y = j - SIDE / 2, z = int(blockIdx.z) * COLUMN - SIDE / 2;
    float sums[COLUMN] = {};
    for (int view = 0; view < VIEWS; view++) {
        const float2 turn = turns[view];
        const float scale = __fdividef(SOURCE, SOURCE + x * turn.x + y * turn.y);
        const float u = (y * turn.x - x * turn.y) * scale + DETECTOR / 2;
#pragma unroll
        for (int k = 0; k < COLUMN; k++)
            sums[k] += tex3D<float>(views, u, (z + k) * scale + DETECTOR / 2, view + 0.5f);
    }
    for (int k = 0; k < COLUMN; k++)
        volume[((blockIdx.z * COLUMN + k) * SIDE + j) * SIDE + i] = sums[k] / VIEWS;
}

// A ball looks the same from every side.
static void upload_views(cudaArray_t array, bool are_ones)
{
    std::vector<float> texels(size_t(VIEWS) * DETECTOR * DETECTOR, 1);
    for (size_t at = 0; at < texels.size() && !are_ones; at++) {
        const float u = at % DETECTOR - DETECTOR / 2.0f,
                    v = at / DETECTOR % DETECTOR - DETECTOR / 2.0f;
        texels[at] = std::sqrt(std::fmax(100 * 100 - u * u - v * v, 0.0f)) / 100;
    }
    cudaMemcpy3DParms copy = {};
    copy.srcPtr = {texels.data(), DETECTOR * sizeof(float), DETECTOR, DETECTOR};
    copy.dstArray = array;
    copy.extent = {DETECTOR, DETECTOR, VIEWS};
    copy.kind = cudaMemcpyHostToDevice;
    cudaMemcpy3D(&copy);
}

int main()
{
    std::vector<float2> angles;
    for (int view = 0; view < VIEWS; view++)
        angles.push_back({cosf(view * 2 * M_PI / VIEWS), sinf(view * 2 * M_PI / VIEWS)});
    cudaMemcpyToSymbol(turns, angles.data(), sizeof turns);

    const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    cudaResourceDesc resource = {};
    cudaMalloc3DArray(&resource.res.array.array, &format, {DETECTOR, DETECTOR, VIEWS});
    cudaTextureDesc modes = {{cudaAddressModeBorder, cudaAddressModeBorder, cudaAddressModeBorder}};
    modes.filterMode = cudaFilterModeLinear;
    cudaTextureObject_t views = 0;
    cudaCreateTextureObject(&views, &resource, &modes, nullptr);
    float *volume = nullptr;
    cudaMalloc(&volume, sizeof(float) * SIDE * SIDE * SIDE);
    cudaEvent_t start, end;
    cudaEventCreate(&start);
    cudaEventCreate(&end);

    for (const bool are_ones : {true, false}) {
        upload_views(resource.res.array.array, are_ones);
        cudaEventRecord(start);
        for (int repeat = 0; repeat < REPEATS; repeat++)
            backproject<<<dim3(SIDE / 16, SIDE / 16, SIDE / COLUMN), dim3(16, 16)>>>(views, volume);
        cudaEventRecord(end);
    }

    float voxel = 0, ms = 0;
    cudaMemcpy(&voxel, volume + (150 * SIDE + 170) * SIDE + 90, sizeof voxel,
               cudaMemcpyDeviceToHost);
    cudaEventElapsedTime(&ms, start, end);
    cudaDestroyTextureObject(views);
    const cudaError_t error = cudaGetLastError();
    if (error != cudaSuccess) {
        std::fprintf(stderr, "reconstruct: %s\n", cudaGetErrorString(error));
        return 1;
    }
    std::printf("a voxel is %.5f; a back-projection takes %.2f ms\n", voxel, ms / REPEATS);
}
