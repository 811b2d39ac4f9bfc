// Uses two headers as programs do. It is built as plain C++, so it has no table of its own.
// For each use it prints how many fetches were wrong, and how many had a copy.
#include "layers.cuh"

#include <cstdlib>
#include <string>

void fetch_layers(cudaTextureObject_t texture, int *counts, cudaStream_t stream);
void fetch_loads(cudaTextureObject_t texture, int *counts, cudaStream_t stream);
cudaError_t update_loads(cudaTextureObject_t texture);

constexpr size_t SIDE = 16, TEXELS = SIDE * SIDE * SIDE;

struct Volume {
    cudaArray_t array = nullptr;
    cudaTextureObject_t texture = 0;
    float *texels = nullptr;
    int *counts = nullptr;

    explicit Volume(bool is_mipmapped = false)
    {
        const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
        cudaResourceDesc resource = {};
        if (is_mipmapped) {
            resource.resType = cudaResourceTypeMipmappedArray;
            cudaMallocMipmappedArray(&resource.res.mipmap.mipmap, &format, {SIDE, SIDE, SIDE}, 1);
            cudaGetMipmappedArrayLevel(&array, resource.res.mipmap.mipmap, 0);
        } else {
            cudaMalloc3DArray(&array, &format, {SIDE, SIDE, SIDE});
            resource.res.array.array = array;
        }
        cudaTextureDesc modes = {};
        modes.filterMode = cudaFilterModeLinear;
        cudaCreateTextureObject(&texture, &resource, &modes, nullptr);
        cudaMallocHost(&texels, TEXELS * sizeof(float));
        cudaMallocHost(&counts, 2 * sizeof(int));
        counts[0] = counts[1] = 0;
        draw();
        upload(nullptr);
        cudaDeviceSynchronize();
    }

    void draw()
    {
        for (size_t i = 0; i < TEXELS; i++)
            texels[i] = float(drand48());
    }

    void upload(cudaStream_t stream)
    {
        cudaMemcpy3DParms copy = {};
        copy.srcPtr = {texels, SIDE * sizeof(float), SIDE, SIDE};
        copy.dstArray = array;
        copy.extent = {SIDE, SIDE, SIDE};
        copy.kind = cudaMemcpyHostToDevice;
        cudaMemcpy3DAsync(&copy, stream);
    }

    void print(const char *use)
    {
        const cudaError_t error = cudaDeviceSynchronize();
        std::printf("%s: %d wrong, %d ready, %s\n", use, counts[0], counts[1],
                    cudaGetErrorName(error ? error : cudaGetLastError()));
    }
};

static cudaStream_t new_stream()
{
    cudaStream_t stream = nullptr;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    return stream;
}

static void use_both(const char *use, bool is_mipmapped)
{
    Volume volume(is_mipmapped);
    tuned_k::update(volume.texture);
    update_loads(volume.texture);
    fetch_layers(volume.texture, volume.counts, nullptr);
    fetch_loads(volume.texture, volume.counts, nullptr);
    volume.print(use);
}

// The new texels arrive late, so an update in any other stream would read the old ones.
static void use_in_a_stream()
{
    Volume volume;
    const cudaStream_t stream = new_stream();
    tuned_k::update(volume.texture);
    void *large = nullptr;
    cudaMalloc(&large, 1 << 28);
    for (int delay = 0; delay < 100; delay++)
        cudaMemsetAsync(large, 0, 1 << 28, stream);
    volume.draw();
    volume.upload(stream);
    tuned_k::update(volume.texture, stream);
    fetch_layers(volume.texture, volume.counts, stream);
    volume.print("stream");
}

static void use_in_a_graph()
{
    Volume volume;
    const cudaStream_t stream = new_stream();
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t executable = nullptr;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    volume.upload(stream);
    tuned_k::update(volume.texture, stream);
    fetch_layers(volume.texture, volume.counts, stream);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&executable, graph, 0);
    for (int round = 0; round < 2; round++) {
        volume.draw();
        cudaGraphLaunch(executable, stream);
        cudaStreamSynchronize(stream);
    }
    volume.print("graph");
}

static void forget_an_update()
{
    Volume volume;
    tuned_k::update(volume.texture);
    volume.draw();
    volume.upload(nullptr);
    fetch_layers(volume.texture, volume.counts, nullptr);
    volume.print("forgotten");
}

int main()
{
    use_both("both", false);
    use_both("mipmapped", true);
    use_in_a_stream();
    use_in_a_graph();
    cudaDeviceReset();
    use_both("reset", false);
    forget_an_update();
}
