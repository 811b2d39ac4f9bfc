// Usage: habits MODE [STEPS]
// Programs that end, wait, mark their parts and change their texture in different ways.
#include <cstdio>
#include <cstdlib>
#include <string>
#include <sys/wait.h>
#include <unistd.h>
#include <vector>

#if __has_include(<nvtx3/nvToolsExt.h>) && __has_include(<cuda_profiler_api.h>)
#include <cuda_profiler_api.h>
#include <nvtx3/nvToolsExt.h>
#define HAS_MARKS 1
#endif

constexpr int SIDE = 2048;
const dim3 BLOCK(32, 8), GRID(SIDE / 32, SIDE / 8);

static cudaTextureObject_t image;
static cudaSurfaceObject_t surface;
static float *out;

__global__ void streak(cudaTextureObject_t image, float *out, int taps)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    float sum = 0;
    for (int i = 0; i < taps; i++)
        sum += tex2D<float>(image, x + i * 0.37f, y + i * 0.61f);
    out[y * SIDE + x] = sum;
}

// Loads would be faster than these fetches, if their copy of the texels were free.
__global__ void relax(cudaTextureObject_t image, float *out)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    float sum = 0;
#pragma unroll
    for (int i = -3; i <= 3; i++)
        sum += tex2D<float>(image, x + i + 0.5f, y + 0.5f);
    out[y * SIDE + x] = sum / 7;
}

__global__ void paint(cudaSurfaceObject_t surface, const float *values)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    surf2Dwrite(values[y * SIDE + x], surface, x * sizeof(float), y);
}

__global__ void await_host(cudaTextureObject_t image, float *out, volatile int *flag)
{
    while (!*flag)
        continue;
    out[threadIdx.x] = tex2D<float>(image, threadIdx.x, 0);
}

static void set_up()
{
    std::vector<float> texels(SIDE * SIDE);
    for (float &texel : texels)
        texel = drand48();
    cudaResourceDesc resource = {};
    cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    cudaMallocArray(&resource.res.array.array, &format, SIDE, SIDE, cudaArraySurfaceLoadStore);
    size_t row = SIDE * sizeof(float);
    cudaMemcpy2DToArray(resource.res.array.array, 0, 0, texels.data(), row, row, SIDE,
                        cudaMemcpyDefault);
    cudaTextureDesc sampling = {};
    sampling.filterMode = cudaFilterModeLinear;
    cudaCreateTextureObject(&image, &resource, &sampling, nullptr);
    cudaCreateSurfaceObject(&surface, &resource);
    cudaMalloc(&out, row * SIDE);
}

static void draw(int launches, int taps)
{
    for (int i = 0; i < launches; i++)
        streak<<<GRID, BLOCK>>>(image, out, taps);
    cudaDeviceSynchronize();
}

static void work_in_forks(int launches, int taps)
{
    for (int worker = 0; worker < 2; worker++) {
        if (fork() == 0) {
            set_up();
            draw(launches, taps);
            _exit(0);
        }
    }
    while (wait(nullptr) > 0)
        continue;
}

// The range has 5 launches, and the profiler API 7, of 15.
static void mark_parts()
{
#ifdef HAS_MARKS
    nvtxRangePushA("solve");
    set_up();
    draw(5, 24);
    nvtxRangePop();
    draw(3, 24);
    cudaProfilerStart();
    draw(7, 24);
    cudaProfilerStop();
#endif
}

static void run(const std::string &mode, int steps)
{
    if (mode == "warm-up") {
        for (int i = 0; i < steps; i++)
            streak<<<GRID, BLOCK>>>(image, out, i ? 200 : 4);
    } else if (mode == "steady") {
        for (int i = 0; i < steps; i++)
            draw(1, 600);
    } else if (mode == "viewer") {
        for (;; usleep(33000))
            draw(1, 24);
    } else if (mode == "static" || mode == "solver") {
        for (int i = 0; i < steps; i++) {
            relax<<<GRID, BLOCK>>>(image, out);
            if (mode == "solver")
                paint<<<GRID, BLOCK>>>(surface, out);
        }
    } else if (mode == "polling") {
        int *flag = nullptr;
        cudaHostAlloc(&flag, sizeof *flag, cudaHostAllocMapped);
        *flag = 0;
        await_host<<<1, 32>>>(image, out, flag);
        *(volatile int *)flag = 1;
        draw(10, 24);
    }
}

int main(int argc, char **argv)
{
    const std::string mode = argv[1];
    const int steps = argc > 2 ? std::atoi(argv[2]) : 50;
    if (mode == "forks") {
        work_in_forks(steps, 600);
        return 0;
    }
    if (mode == "parts") {
        mark_parts();
    } else {
        set_up();
        run(mode, steps);
    }
    return cudaDeviceSynchronize();
}
