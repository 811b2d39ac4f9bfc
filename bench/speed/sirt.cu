// A cone-beam reconstruction by SIRT, at the size of a real scan, for sirt.py to profile:
//
//     nvcc -arch=sm_90 -lineinfo -o sirt sirt.cu && ./sirt SIDE VIEWS ITERATIONS
//
// As such programs do, it first projects all ones for its weights, and then starts from zeros.
#include <cmath>
#include <cstdio>
#include <cstdlib>

constexpr int VIEWS_A_LAUNCH = 60, COLUMN = 8;

// Lengths are in voxels. The detector is taken to lie on the axis, with pixels of a voxel's size.
struct Scan {
    int side, detector, views;
    float source; // its distance from the axis
};

__device__ float2 turn_of(const Scan &scan, int view)
{
    float2 turn;
    sincospif(2.0f * view / scan.views, &turn.y, &turn.x);
    return turn;
}

// Joseph's method: each ray takes one sample in every plane of voxels that faces it.
__global__ void project(cudaTextureObject_t volume, float *views, Scan scan, int first_view)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y * blockDim.y + threadIdx.y;
    const int view = first_view + blockIdx.z;
    const float2 turn = turn_of(scan, view);
    const float u = i + 0.5f - scan.detector / 2, v = j + 0.5f - scan.detector / 2;
    const float middle = scan.side / 2;
    const float2 from = {middle - scan.source * turn.x, middle - scan.source * turn.y};
    const float2 along = {scan.source * turn.x - u * turn.y, scan.source * turn.y + u * turn.x};
    const bool faces_x = fabsf(turn.x) > fabsf(turn.y);
    const float forward = faces_x ? along.x : along.y;
    const float across = (faces_x ? along.y : along.x) / forward, up = v / forward;
    float sum = 0;
    if (faces_x) {
        for (int plane = 0; plane < scan.side; plane++) {
            const float x = plane + 0.5f, way = x - from.x;
            sum += tex3D<float>(volume, x, from.y + way * across, middle + way * up);
        }
    } else {
        for (int plane = 0; plane < scan.side; plane++) {
            const float y = plane + 0.5f, way = y - from.y;
            sum += tex3D<float>(volume, from.x + way * across, y, middle + way * up);
        }
    }
    views[(size_t(view) * scan.detector + j) * scan.detector + i] =
        sum * sqrtf(1 + across * across + up * up);
}

__global__ void backproject(cudaTextureObject_t views, float *volume, Scan scan, int first_view)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y * blockDim.y + threadIdx.y;
    const float middle = scan.side / 2 - 0.5f, centre = scan.detector / 2;
    const float x = i - middle, y = j - middle, z = blockIdx.z * COLUMN - middle;
    float sums[COLUMN] = {};
    for (int view = first_view; view < first_view + VIEWS_A_LAUNCH; view++) {
        const float2 turn = turn_of(scan, view);
        const float scale = __fdividef(scan.source, scan.source + x * turn.x + y * turn.y);
        const float u = (y * turn.x - x * turn.y) * scale + centre;
#pragma unroll
        for (int k = 0; k < COLUMN; k++)
            sums[k] += tex3D<float>(views, u, (z + k) * scale + centre, view + 0.5f);
    }
    for (int k = 0; k < COLUMN; k++)
        volume[((size_t(blockIdx.z) * COLUMN + k) * scan.side + j) * scan.side + i] += sums[k];
}

template <class Step> __global__ void each_index(size_t count, Step step)
{
    const size_t at = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (at < count)
        step(at);
}

struct Fill {
    float *all, value;
    __device__ void operator()(size_t at) const
    {
        all[at] = value;
    }
};

struct Invert {
    float *all;
    __device__ void operator()(size_t at) const
    {
        all[at] = all[at] > 1e-3f ? 1 / all[at] : 0;
    }
};

struct WeighResidual {
    float *projected;
    const float *measured, *weights;
    __device__ void operator()(size_t at) const
    {
        projected[at] = (measured[at] - projected[at]) * weights[at];
    }
};

struct Correct {
    float *image;
    const float *correction, *weights;
    __device__ void operator()(size_t at) const
    {
        image[at] += correction[at] * weights[at];
    }
};

// A ball of density 1, with a denser one off its centre.
struct DrawPhantom {
    float *image;
    int side;
    __device__ void operator()(size_t at) const
    {
        const float x = (at % side + 0.5f) / side - 0.5f,
                    y = (at / side % side + 0.5f) / side - 0.5f,
                    z = (at / side / side + 0.5f) / side - 0.5f;
        image[at] = (norm3df(x, y, z) < 0.4f) + (norm3df(x - 0.2f, y, z - 0.1f) < 0.1f);
    }
};

template <class Step> static void for_each(size_t count, Step step)
{
    each_index<<<(count + 255) / 256, 256>>>(count, step);
}

static float *zeros(size_t count)
{
    float *all = nullptr;
    cudaMalloc(&all, count * sizeof(float));
    cudaMemset(all, 0, count * sizeof(float));
    return all;
}

struct Texture {
    cudaExtent extent;
    cudaArray_t array = nullptr;
    cudaTextureObject_t handle = 0;

    Texture(size_t side, size_t depth) : extent{side, side, depth}
    {
        const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
        cudaMalloc3DArray(&array, &format, extent);
        cudaResourceDesc resource = {};
        resource.res.array.array = array;
        cudaTextureDesc modes = {
            {cudaAddressModeBorder, cudaAddressModeBorder, cudaAddressModeBorder}};
        modes.filterMode = cudaFilterModeLinear;
        cudaCreateTextureObject(&handle, &resource, &modes, nullptr);
    }

    cudaTextureObject_t holding(float *texels) const
    {
        cudaMemcpy3DParms copy = {};
        copy.srcPtr = {texels, extent.width * sizeof(float), extent.width, extent.height};
        copy.dstArray = array;
        copy.extent = extent;
        copy.kind = cudaMemcpyDeviceToDevice;
        cudaMemcpy3D(&copy);
        return handle;
    }
};

struct Projector {
    Scan scan;
    Texture volume_texture{size_t(scan.side), size_t(scan.side)};
    Texture views_texture{size_t(scan.detector), size_t(scan.views)};

    void forward(float *volume, float *views) const
    {
        const cudaTextureObject_t texture = volume_texture.holding(volume);
        const dim3 grid(scan.detector / 16, scan.detector / 16, VIEWS_A_LAUNCH);
        for (int view = 0; view < scan.views; view += VIEWS_A_LAUNCH)
            project<<<grid, dim3(16, 16)>>>(texture, views, scan, view);
    }

    void back(float *views, float *volume) const
    {
        const cudaTextureObject_t texture = views_texture.holding(views);
        const dim3 grid(scan.side / 16, scan.side / 16, scan.side / COLUMN);
        cudaMemset(volume, 0, sizeof(float) * scan.side * scan.side * scan.side);
        for (int view = 0; view < scan.views; view += VIEWS_A_LAUNCH)
            backproject<<<grid, dim3(16, 16)>>>(texture, volume, scan, view);
    }
};

int main(int argc, char **argv)
{
    const int side = argc == 4 ? atoi(argv[1]) : 0, views = argc == 4 ? atoi(argv[2]) : 0;
    if (side <= 0 || side % 32 || views <= 0 || views % VIEWS_A_LAUNCH) {
        std::fprintf(stderr, "usage: sirt SIDE VIEWS ITERATIONS, with SIDE a multiple of 32 and "
                             "VIEWS one of 60\n");
        return 2;
    }
    const Scan scan = {side, side * 3 / 2, views, 3.0f * side};
    const Projector projector = {scan};
    const size_t voxels = size_t(side) * side * side;
    const size_t pixels = size_t(views) * scan.detector * scan.detector;
    float *image = zeros(voxels), *correction = zeros(voxels), *voxel_weights = zeros(voxels);
    float *measured = zeros(pixels), *projected = zeros(pixels), *ray_weights = zeros(pixels);

    for_each(voxels, Fill{correction, 1});
    projector.forward(correction, ray_weights);
    for_each(pixels, Invert{ray_weights});
    for_each(pixels, Fill{projected, 1});
    projector.back(projected, voxel_weights);
    for_each(voxels, Invert{voxel_weights});
    for_each(voxels, DrawPhantom{correction, side});
    projector.forward(correction, measured);

    for (int left = atoi(argv[3]); left > 0; left--) {
        projector.forward(image, projected);
        for_each(pixels, WeighResidual{projected, measured, ray_weights});
        projector.back(projected, correction);
        for_each(voxels, Correct{image, correction, voxel_weights});
    }

    float voxel = 0;
    cudaMemcpy(&voxel, image + (size_t(side / 2) * side + side / 2) * side + side / 2, sizeof voxel,
               cudaMemcpyDeviceToHost);
    if (const cudaError_t error = cudaGetLastError()) {
        std::fprintf(stderr, "sirt: %s\n", cudaGetErrorString(error));
        return 1;
    }
    std::printf("the middle voxel is %.3f, and tends to 1\n", voxel);
}
