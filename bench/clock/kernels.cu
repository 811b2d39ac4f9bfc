// Usage: kernels CLOCK
// Times kernels that store, stream memory or compute, in many sizes of block and grid. Each line
// has a kernel's number and its times in microseconds. CLOCK is one of these:
//   loop        events around a loop of launches
//   events      events around each launch
//   graph       the same, in a graph
//   serial      CUPTI's serial records, with each launch alone
//   concurrent  CUPTI's concurrent records of a loop
#include <cupti.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <utility>
#include <vector>

enum Work { STORE, STREAM, COMPUTE, WORKS };
constexpr int BLOCK_SIZES = 5, SIZES = 8, KERNELS = WORKS * BLOCK_SIZES * SIZES;
constexpr int LOG2_THREADS[SIZES] = {12, 18, 20, 21, 22, 23, 24, 26}, LAUNCHES = 100;

// A profile sums times by kernel, so each shape has a kernel of its own.
template <int NUMBER> __global__ void work(const float *in, float *out)
{
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    float value = NUMBER % WORKS == STREAM ? in[i] : i;
    for (int step = 0; NUMBER % WORKS == COMPUTE && step < 256; step++)
        value = value * 0.999f + 0.5f;
    out[i] = value;
}

// A profile measures its records' bias only beside a kernel that it replays.
__global__ void fetch(cudaTextureObject_t texture, float *out)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = tex1Dfetch<float>(texture, i);
}

// Keeps the GPU busy while launches are queued, so that the host does not set their pace.
__global__ void hold()
{
    for (const long long start = clock64(); clock64() - start < 4000000;) {
    }
}

using Kernel = void (*)(const float *, float *);
static std::vector<float> times_us;
static float *in, *out;
static cudaStream_t stream;
static cudaEvent_t begin, end;

static void check(int status)
{
    if (status != 0) {
        std::fprintf(stderr, "CUDA or CUPTI gave the error %d\n", status);
        std::exit(1);
    }
}

static void CUPTIAPI give_buffer(uint8_t **buffer, size_t *bytes, size_t *most_records)
{
    *buffer = static_cast<uint8_t *>(std::malloc(*bytes = 1 << 20));
    *most_records = 0;
}

static void CUPTIAPI read_buffer(CUcontext, uint32_t, uint8_t *buffer, size_t, size_t bytes)
{
    for (CUpti_Activity *record = nullptr; !cuptiActivityGetNextRecord(buffer, bytes, &record);) {
        const auto *kernel = reinterpret_cast<CUpti_ActivityKernel9 *>(record);
        if (std::string(kernel->name).find("work") != std::string::npos)
            times_us.push_back((kernel->end - kernel->start) * 1e-3);
    }
    std::free(buffer);
}

static float elapsed_us()
{
    float ms = 0;
    check(cudaStreamSynchronize(stream));
    check(cudaEventElapsedTime(&ms, begin, end));
    return 1000 * ms;
}

static void launch(Kernel kernel, int number, int count, unsigned event_flags = 0)
{
    const int block = 64 << number / WORKS % BLOCK_SIZES;
    const int threads = 1 << LOG2_THREADS[number / WORKS / BLOCK_SIZES];
    check(cudaEventRecordWithFlags(begin, stream, event_flags));
    for (int i = 0; i < count; i++)
        kernel<<<threads / block, block, 0, stream>>>(in, out);
    check(cudaEventRecordWithFlags(end, stream, event_flags));
}

static void time_in_graph(Kernel kernel, int number)
{
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t executable = nullptr;
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    launch(kernel, number, 1, cudaEventRecordExternal);
    check(cudaStreamEndCapture(stream, &graph));
    check(cudaGraphInstantiate(&executable, graph));
    for (int i = 0; i < LAUNCHES; i++) {
        check(cudaGraphLaunch(executable, stream));
        times_us.push_back(elapsed_us());
    }
}

static void time_kernel(const std::string &clock, Kernel kernel, int number)
{
    cudaFuncAttributes loaded;
    check(cudaFuncGetAttributes(&loaded, kernel));
    if (clock == "graph") {
        time_in_graph(kernel, number);
    } else if (clock == "loop" || clock == "concurrent") {
        hold<<<1, 1, 0, stream>>>();
        launch(kernel, number, LAUNCHES);
        times_us = {elapsed_us() / LAUNCHES};
    } else {
        for (int i = 0; i < LAUNCHES; i++) {
            launch(kernel, number, 1);
            times_us.push_back(elapsed_us());
        }
    }
    if (clock == "serial" || clock == "concurrent") {
        times_us.clear();
        check(cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED));
    }
    std::printf("%d", number);
    for (const float us : std::exchange(times_us, {}))
        std::printf(" %.3f", us);
    std::printf("\n");
}

template <int... NUMBERS>
static void time_all(const std::string &clock, std::integer_sequence<int, NUMBERS...>)
{
    (time_kernel(clock, work<NUMBERS>, NUMBERS), ...);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    const std::string clock = argv[1];
    if (clock == "serial" || clock == "concurrent") {
        check(cuptiActivityRegisterCallbacks(give_buffer, read_buffer));
        check(cuptiActivityEnable(clock == "serial" ? CUPTI_ACTIVITY_KIND_KERNEL
                                                    : CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
    }
    const size_t bytes = sizeof(float) << LOG2_THREADS[SIZES - 1];
    check(cudaMalloc(&in, bytes));
    check(cudaMalloc(&out, bytes));
    check(cudaMemset(in, 0x3F, bytes));
    check(cudaStreamCreate(&stream));
    check(cudaEventCreate(&begin));
    check(cudaEventCreate(&end));

    cudaResourceDesc resource = {cudaResourceTypeLinear};
    resource.res.linear = {in, cudaCreateChannelDesc<float>(), bytes};
    const cudaTextureDesc modes = {};
    cudaTextureObject_t texture = 0;
    check(cudaCreateTextureObject(&texture, &resource, &modes, nullptr));
    for (int i = 0; i < LAUNCHES; i++)
        fetch<<<bytes / sizeof(float) / 256, 256, 0, stream>>>(texture, out);
    time_all(clock, std::make_integer_sequence<int, KERNELS>());
}
