// A program whose kernel fetches only in a function of trail.cu. With -DONE_FILE it includes that.
#include <cstdio>
#include <cstdlib>
#include <vector>

#ifdef ONE_FILE
#include "trail.cu"
#else
__device__ float trail(cudaTextureObject_t image, float x, float y);
extern __constant__ float slope;
#endif

constexpr int SIDE = 2048, TILE = 16, LAUNCHES = 20;

static __device__ float gain = 1; // trail.cu has a variable of this name too

__global__ void blur(cudaTextureObject_t image, float *out, float offset)
{
    int x = blockIdx.x * TILE + threadIdx.x, y = blockIdx.y * TILE + threadIdx.y;
    out[y * SIDE + x] = gain * trail(image, x + offset, y) + slope;
}

static cudaTextureObject_t noise()
{
    std::vector<float> texels(SIDE * SIDE);
    for (float &texel : texels)
        texel = drand48();
    cudaResourceDesc resource = {cudaResourceTypeArray};
    cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    cudaMallocArray(&resource.res.array.array, &format, SIDE, SIDE);
    size_t row = SIDE * sizeof(float);
    cudaMemcpy2DToArray(resource.res.array.array, 0, 0, texels.data(), row, row, SIDE,
                        cudaMemcpyHostToDevice);
    cudaTextureDesc sampling = {{cudaAddressModeClamp, cudaAddressModeClamp}, cudaFilterModeLinear};
    cudaTextureObject_t texture = 0;
    cudaCreateTextureObject(&texture, &resource, &sampling, nullptr);
    return texture;
}

int main()
{
    cudaTextureObject_t image = noise();
    float *out = nullptr, offset = 0.25f, new_gain = 0.5f, new_slope = 0.6f;
    cudaMalloc(&out, SIDE * SIDE * sizeof *out);
    cudaMemcpyToSymbol(gain, &new_gain, sizeof new_gain);
    cudaMemcpyToSymbol(slope, &new_slope, sizeof new_slope);
    // Unlike <<<...>>>, this call is the same in every version of the runtime.
    void *arguments[] = {&image, &out, &offset};
    for (int i = 0; i < LAUNCHES; i++)
        cudaLaunchKernel((void *)blur, dim3(SIDE / TILE, SIDE / TILE), dim3(TILE, TILE), arguments,
                         0, nullptr);
    cudaError_t status = cudaDeviceSynchronize();
    puts(cudaGetErrorName(status));
    return status != cudaSuccess;
}
