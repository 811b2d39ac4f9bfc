// A whole program, for `texcost profile`. It warps an image at each level of a pyramid, and then
// smooths it in a graph, beside a kernel that fetches nothing.
//
//     nvcc -arch=sm_90 -lineinfo -o pyramid pyramid.cu
//     texcost profile -- ./pyramid
//
// Name your GPU's architecture: -arch=native leaves out the PTX, and the lines then get no cost.
// With -DFREE_FETCHES an add takes the place of each fetch. The time that this saves is the true
// cost, and owes nothing to texcost's method.
#include <cstdio>
#include <cstdlib>
#include <vector>

#ifdef FREE_FETCHES
template <class T> __device__ T add(cudaTextureObject_t, float x, float y)
{
    return __fadd_rn(x, y);
}
#define tex2D add
#endif

constexpr int SIDE = 2048, LEVELS = 4, ITERATIONS = 50, TILE = 16;

// Averages the image along an arc around its centre.
__global__ void warp(cudaTextureObject_t image, float *out, int side)
{
    const int x = blockIdx.x * TILE + threadIdx.x, y = blockIdx.y * TILE + threadIdx.y;
    const float centre = 0.5f * side;
    float u = x - centre, v = y - centre, sum = 0;
#pragma unroll
    for (int step = 0; step < 16; step++) {
        sum += tex2D<float>(image, centre + u, centre + v); // @site arc
        u -= 0.02f * v;
        v += 0.02f * u;
    }
    out[y * side + x] = sum / 16;
}

__global__ void smooth(cudaTextureObject_t image, float *out, int side)
{
    const int x = blockIdx.x * TILE + threadIdx.x, y = blockIdx.y * TILE + threadIdx.y;
    float sum = 0;
#pragma unroll
    for (int dy = -2; dy <= 2; dy++)
#pragma unroll
        for (int dx = -2; dx <= 2; dx++)
            sum += tex2D<float>(image, x + dx + 0.5f, y + dy + 0.5f); // @site window
    out[y * side + x] = sum / 25;
}

__global__ void blend(const float *in, float *out, int side)
{
    const int at = (blockIdx.y * TILE + threadIdx.y) * side + blockIdx.x * TILE + threadIdx.x;
    out[at] += 0.1f * (in[at] - out[at]);
}

static void check(cudaError_t error)
{
    if (error != cudaSuccess) {
        std::fprintf(stderr, "pyramid: %s\n", cudaGetErrorString(error));
        std::exit(1);
    }
}

struct Level {
    int side;
    cudaTextureObject_t image = 0;
    float *out = nullptr;

    explicit Level(int side) : side(side)
    {
        std::vector<float> texels(side * side);
        for (size_t i = 0; i < texels.size(); i++)
            texels[i] = i * 7919 % 1000 / 1000.0f;
        const size_t row_bytes = side * sizeof(float);
        const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
        cudaResourceDesc resource = {};
        resource.resType = cudaResourceTypeArray;
        check(cudaMallocArray(&resource.res.array.array, &format, side, side));
        check(cudaMemcpy2DToArray(resource.res.array.array, 0, 0, texels.data(), row_bytes,
                                  row_bytes, side, cudaMemcpyHostToDevice));
        cudaTextureDesc sampling = {};
        sampling.addressMode[0] = sampling.addressMode[1] = cudaAddressModeClamp;
        sampling.filterMode = cudaFilterModeLinear;
        check(cudaCreateTextureObject(&image, &resource, &sampling, nullptr));
        check(cudaMalloc(&out, side * row_bytes));
    }

    dim3 grid() const
    {
        return dim3(side / TILE, side / TILE);
    }
};

int main()
{
    const dim3 block(TILE, TILE);
    std::vector<Level> levels;
    for (int level = LEVELS; level-- > 0;)
        levels.emplace_back(SIDE >> level);
    const Level &finest = levels.back();
    float *smoothed = nullptr;
    check(cudaMalloc(&smoothed, SIDE * SIDE * sizeof(float)));
    cudaStream_t stream;
    check(cudaStreamCreate(&stream));

    for (const Level &level : levels)
        for (int i = 0; i < ITERATIONS; i++)
            warp<<<level.grid(), block, 0, stream>>>(level.image, level.out, level.side);

    cudaGraph_t graph;
    cudaGraphExec_t executable;
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    smooth<<<finest.grid(), block, 0, stream>>>(finest.image, smoothed, SIDE);
    blend<<<finest.grid(), block, 0, stream>>>(smoothed, finest.out, SIDE);
    check(cudaStreamEndCapture(stream, &graph));
    check(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    for (int i = 0; i < ITERATIONS; i++)
        check(cudaGraphLaunch(executable, stream));

    float last = 0;
    check(cudaStreamSynchronize(stream));
    check(cudaMemcpy(&last, finest.out + SIDE * SIDE - 1, sizeof last, cudaMemcpyDeviceToHost));
    std::printf("the last pixel is %.4f\n", last);
}
