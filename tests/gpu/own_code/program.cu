// A whole program in an old style, with host code that must compile and never runs.
#include <cstdio>

constexpr int SIDE = 64;

#define HERE (blockIdx.x * SIDE + threadIdx.x)

texture<float, 2> image;
texture<unsigned char, 3, cudaReadModeNormalizedFloat> mask;
texture<int2> pairs;
surface<void, 2> canvas;

__global__ void references(float *out)
{
    const int2 pair = tex1Dfetch(pairs, threadIdx.x);
    out[HERE] = tex2D(image, threadIdx.x + 0.5f, blockIdx.x + 0.5f) *
                    tex3D(mask, threadIdx.x % 2, 0.5f, 1.5f) +
                pair.x * pair.y;
}

__global__ void paint()
{
    surf2Dwrite(3.0f * HERE, canvas, sizeof(float) * threadIdx.x, blockIdx.x);
}

enum class Sign : short { plus = 1, minus = -1 };

struct View {
    char unused;
    cudaTextureObject_t texels;
    int2 shift;
};

struct Job {
    Sign sign;
    View views[2];
    double bias;
    float *out;
};

template <int view> __global__ void structs(Job job, unsigned char gain)
{
    const View v = job.views[view];
    const float texel = tex2D<float>(v.texels, threadIdx.x + v.shift.x, blockIdx.x + v.shift.y);
    job.out[HERE] = (int)job.sign * gain * texel + job.bias;
}

namespace settings
{
__constant__ View view;
}
static __constant__ float gains[SIDE];
__device__ int offset = 1000;

__global__ void globals(float *out)
{
    const float texel = tex2D<float>(settings::view.texels, threadIdx.x, blockIdx.x);
    out[HERE] += gains[threadIdx.x] * texel + offset;
}

__global__ void accumulate(float *buffer)
{
    buffer[HERE] += HERE;
}

__global__ void mirror_rows(cudaTextureObject_t texels, float *out, int spacing)
{
    extern __shared__ float row[];
    row[threadIdx.x * spacing] = tex1Dfetch<float>(texels, HERE);
    __syncthreads();
    out[HERE] = row[(SIDE - 1 - threadIdx.x) * spacing];
}

int main()
{
    cudaArray *array = nullptr;
    image.filterMode = cudaFilterModePoint;
    cudaBindTextureToArray(image, array);
    cudaBindTexture(nullptr, pairs, nullptr, 0);
    references<<<SIDE, SIDE>>>(nullptr);
    cudaMemcpyToSymbol(gains, &array, sizeof(float));
    cudaThreadSynchronize();
    std::puts("done");
}
