// Usage: reload stream|extended|cooperative|graph|reset
// Kernel number N, from 1 to 12, is loaded, launched N times in the way that the mode names, and
// unloaded. The driver gives most of them an address that an earlier one had.
#include <cstdio>
#include <cstdlib>
#include <cuda.h>
#include <dlfcn.h>
#include <string>

// The driver is loaded at run time, so that this builds on a machine without one.
#define DRIVER(name) ((decltype(&name))dlsym(dlopen("libcuda.so.1", RTLD_LAZY), #name))
#define CHECK(call) check(call, __LINE__)

static void check(int result, int line)
{
    if (result) {
        printf("line %d: error %d\n", line, result);
        exit(1);
    }
}

constexpr int KERNELS = 12;

// A profile looks at a program's kernels only once it has a texture.
static void make_texture()
{
    cudaResourceDesc resource = {cudaResourceTypeArray};
    const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    CHECK(cudaMallocArray(&resource.res.array.array, &format, 8, 8));
    const cudaTextureDesc sampling = {};
    cudaTextureObject_t texture = 0;
    CHECK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
}

static void launch(const std::string &mode, CUfunction function, cudaStream_t stream)
{
    const CUlaunchConfig config = {1, 1, 1, 1, 1, 1, 0, stream};
    if (mode == "extended")
        CHECK(DRIVER(cuLaunchKernelEx)(&config, function, nullptr, nullptr));
    else if (mode == "cooperative")
        CHECK(DRIVER(cuLaunchCooperativeKernel)(function, 1, 1, 1, 1, 1, 1, 0, stream, nullptr));
    else
        CHECK(DRIVER(cuLaunchKernel)(function, 1, 1, 1, 1, 1, 1, 0, stream, nullptr, nullptr));
}

static void launch_captured(cudaStream_t stream)
{
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t executable = nullptr;
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&executable, graph));
    CHECK(cudaGraphLaunch(executable, stream));
    CHECK(cudaStreamSynchronize(stream));
    CHECK(cudaGraphExecDestroy(executable));
    CHECK(cudaGraphDestroy(graph));
}

static void load_and_launch(const std::string &mode, int number, cudaStream_t stream)
{
    const std::string name = "kernel_" + std::to_string(number);
    const std::string ptx =
        ".version 8.0\n.target sm_75\n.address_size 64\n.visible .entry " + name + "() { ret; }\n";
    CUmodule module = nullptr;
    CUfunction function = nullptr;
    CHECK(DRIVER(cuModuleLoadData)(&module, ptx.c_str()));
    CHECK(DRIVER(cuModuleGetFunction)(&function, module, name.c_str()));
    if (mode == "graph")
        CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (int i = 0; i < number; i++)
        launch(mode, function, stream);
    if (mode == "graph")
        launch_captured(stream);
    CHECK(cudaStreamSynchronize(stream));
    CHECK(DRIVER(cuModuleUnload)(module));
}

template <int number> __global__ void kernel()
{
}

template <int number = 1> static void launch_between_resets()
{
    for (int i = 0; i < number; i++)
        kernel<number><<<1, 1>>>();
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaDeviceReset());
    if constexpr (number < KERNELS)
        launch_between_resets<number + 1>();
}

int main(int argc, char **argv)
{
    const std::string mode = argc > 1 ? argv[1] : "stream";
    cudaStream_t stream = nullptr;
    make_texture();
    CHECK(cudaStreamCreate(&stream));
    // A launch of no kernel must only fail.
    CHECK(!DRIVER(cuLaunchKernel)(nullptr, 1, 1, 1, 1, 1, 1, 0, stream, nullptr, nullptr));
    if (mode == "reset")
        launch_between_resets();
    else
        for (int number = 1; number <= KERNELS; number++)
            load_and_launch(mode, number, stream);
}
