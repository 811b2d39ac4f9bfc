// Usage: solvers MODE OUTPUT
// Solvers for `texcost try`. Each step gathers from a volume's slices, and the result goes on into
// the next step, so a stale texel or constant shows in the floats that OUTPUT gets. $MODE, if it is
// set, takes the place of MODE.
//
//     surface     a kernel writes the texels through a surface after each step
//     constants   the constants change before each launch, and the kernel counts in a global
//     threads     four threads, each with its own stream, texture and part of the constants
//     copies      a copy replaces the texels after each step
//     pair        another kernel reads two textures at one coordinate, which are written in turn
//     graph       as `surface`, but every other step runs in a graph
//     prefetch    another stream sends the next step's constants while this step runs
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

constexpr int SIDE = 128, DEPTH = 64, COLUMN = 8, STEPS = 40, THREADS = 4, ROUNDS = 6;
constexpr size_t TEXELS = size_t(SIDE) * SIDE * DEPTH;

__constant__ float2 turns[THREADS];
__device__ unsigned launches;

__global__ void gather(cudaTextureObject_t slices, float *sums, int part)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y * blockDim.y + threadIdx.y;
    const float2 turn = turns[part];
    const float x = i - SIDE / 2, y = j - SIDE / 2, z = blockIdx.z * COLUMN;
    float column[COLUMN] = {};
    for (int round = 0; round < ROUNDS; round++) {
        for (int slice = 0; slice < DEPTH; slice++) {
            const float u = x * turn.x + y * turn.y + 0.11f * slice + round + SIDE / 2;
#pragma unroll
            for (int k = 0; k < COLUMN; k++)
                column[k] += tex3D<float>(slices, u, 1.3f * (z + k) + 0.2f * y, slice + 0.5f);
        }
    }
    for (int k = 0; k < COLUMN; k++)
        sums[((blockIdx.z * COLUMN + k) * SIDE + j) * SIDE + i] += column[k] / (ROUNDS * DEPTH);
    if (i + j + blockIdx.z == 0)
        atomicAdd(&launches, 1);
}

__global__ void magnitudes(cudaTextureObject_t real, cudaTextureObject_t imaginary, float *sums)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y * blockDim.y + threadIdx.y;
    const float u = i / 1024.0f - 0.5f, v = j / 1024.0f - 0.5f;
    float sum = 0;
    for (int n = 0; n < 96; n++) {
        const float x = SIDE * (0.5f + 0.8f * u), y = SIDE * (0.5f + 0.8f * v - n * 0.002f * u),
                    z = n % DEPTH + 0.5f;
        const float a = tex3D<float>(real, x, y, z), b = tex3D<float>(imaginary, x, y, z);
        sum += a * a + 2 * b * b;
    }
    sums[j * 1024 + i] += sum / 960;
}

__global__ void relax(cudaSurfaceObject_t slices, const float *sums, int step)
{
    const int i = threadIdx.x, j = blockIdx.x, k = blockIdx.y;
    const float wave = sinf(0.05f * i + 0.07f * j + 0.4f * step);
    surf3Dwrite(1 + wave + 0.3f * sums[(k * SIDE + j) * SIDE + i] / (step + 1), slices,
                i * sizeof(float), j, k);
}

static void check(cudaError_t error)
{
    if (error != cudaSuccess) {
        std::fprintf(stderr, "solvers: %s\n", cudaGetErrorString(error));
        std::exit(1);
    }
}

struct Solver {
    cudaStream_t stream = nullptr;
    cudaArray_t array = nullptr;
    cudaTextureObject_t texture = 0;
    cudaSurfaceObject_t surface = 0;
    float *sums = nullptr;

    Solver()
    {
        const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
        check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
        check(cudaMalloc3DArray(&array, &format, {SIDE, SIDE, DEPTH}, cudaArraySurfaceLoadStore));
        cudaResourceDesc resource = {};
        resource.res.array.array = array;
        cudaTextureDesc modes = {
            {cudaAddressModeClamp, cudaAddressModeClamp, cudaAddressModeClamp}};
        modes.filterMode = cudaFilterModeLinear;
        check(cudaCreateTextureObject(&texture, &resource, &modes, nullptr));
        check(cudaCreateSurfaceObject(&surface, &resource));
        check(cudaMalloc(&sums, TEXELS * sizeof(float)));
        check(cudaMemsetAsync(sums, 0, TEXELS * sizeof(float), stream));
        write(0);
    }

    void write(int step) const
    {
        relax<<<dim3(SIDE, DEPTH), SIDE, 0, stream>>>(surface, sums, step);
    }

    void copy() const
    {
        cudaMemcpy3DParms copy = {};
        copy.srcPtr = {sums, SIDE * sizeof(float), SIDE, SIDE};
        copy.dstArray = array;
        copy.extent = {SIDE, SIDE, DEPTH};
        copy.kind = cudaMemcpyDeviceToDevice;
        check(cudaMemcpy3DAsync(&copy, stream));
    }

    void launch(int part) const
    {
        gather<<<dim3(SIDE / 16, SIDE / 16, DEPTH / COLUMN), dim3(16, 16), 0, stream>>>(texture,
                                                                                        sums, part);
    }

    void run_in_graph(int step) const
    {
        cudaGraph_t graph = nullptr;
        cudaGraphExec_t executable = nullptr;
        check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        launch(0);
        write(step);
        check(cudaStreamEndCapture(stream, &graph));
        check(cudaGraphInstantiate(&executable, graph, 0));
        check(cudaGraphLaunch(executable, stream));
        check(cudaGraphExecDestroy(executable));
        check(cudaGraphDestroy(graph));
    }
};

static void turn(int part, int step, cudaStream_t stream)
{
    const float2 value = {cosf(0.1f * step + part), sinf(0.1f * step + part)};
    check(cudaMemcpyToSymbolAsync(turns, &value, sizeof value, part * sizeof value,
                                  cudaMemcpyHostToDevice, stream));
}

static void solve(const Solver &solver, const std::string &mode, int part)
{
    turn(part, 0, solver.stream);
    for (int step = 1; step <= STEPS; step++) {
        if (mode == "graph" && step % 2 == 0) {
            solver.run_in_graph(step);
            continue;
        }
        if (mode == "constants" || mode == "threads")
            turn(part, step, solver.stream);
        solver.launch(part);
        if (mode == "surface" || mode == "graph" || (mode == "threads" && step % 4 == 0))
            solver.write(step);
        if (mode == "copies")
            solver.copy();
    }
}

// Every other pair of parts is sent ahead. The sender is slow, as other work keeps it busy.
static void solve_with_prefetch(const Solver &solver)
{
    const Solver sender;
    cudaEvent_t sent = nullptr, used = nullptr;
    check(cudaEventCreate(&sent));
    check(cudaEventCreate(&used));
    turn(0, 0, solver.stream);
    for (int step = 0; step < STEPS; step += 2) {
        const int now = step / 2 % 2;
        check(cudaStreamWaitEvent(sender.stream, used));
        for (int i = 0; i < 20; i++)
            sender.write(0);
        turn(1 - now, step, sender.stream);
        check(cudaEventRecord(sent, sender.stream));
        solver.launch(now);
        check(cudaEventRecord(used, solver.stream));
        check(cudaStreamWaitEvent(solver.stream, sent));
        solver.launch(1 - now);
    }
}

static void solve_pair(const Solver &solver)
{
    Solver other;
    check(cudaStreamSynchronize(other.stream));
    other.stream = solver.stream;
    for (int step = 1; step <= STEPS; step++) {
        magnitudes<<<dim3(64, 64), dim3(16, 16), 0, solver.stream>>>(solver.texture, other.texture,
                                                                     solver.sums);
        if (step % 2 == 0)
            (step % 4 ? solver : other).write(step);
    }
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    const std::string mode = std::getenv("MODE") ? std::getenv("MODE") : argv[1];
    const std::vector<Solver> solvers(mode == "threads" ? THREADS : 1);
    std::vector<std::thread> threads;
    for (size_t part = 1; part < solvers.size(); part++)
        threads.emplace_back(solve, solvers[part], mode, int(part));
    if (mode == "prefetch")
        solve_with_prefetch(solvers[0]);
    else if (mode == "pair")
        solve_pair(solvers[0]);
    else
        solve(solvers[0], mode, 0);
    for (std::thread &thread : threads)
        thread.join();
    check(cudaDeviceSynchronize());
    check(cudaGetLastError());

    std::vector<float> sums(TEXELS);
    FILE *file = std::fopen(argv[2], "wb");
    for (const Solver &solver : solvers) {
        check(cudaMemcpy(sums.data(), solver.sums, TEXELS * sizeof(float), cudaMemcpyDeviceToHost));
        if (!file || std::fwrite(sums.data(), sizeof(float), TEXELS, file) != TEXELS)
            return 1;
        check(cudaDestroyTextureObject(solver.texture));
    }
    unsigned counted = 0;
    check(cudaMemcpyFromSymbol(&counted, launches, sizeof counted));
    std::printf("%u launches\n", counted);
    return std::fclose(file) != 0;
}
