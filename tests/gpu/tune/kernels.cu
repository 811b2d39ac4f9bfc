// Kernels that read textures in the ways that `texcost tune` has to tell apart.
using Texture = cudaTextureObject_t;

// A point in [-0.25, 1.25), so that some fetches fall outside.
__device__ float spread(unsigned salt)
{
    const unsigned mixed = (blockIdx.x * blockDim.x + threadIdx.x + 1) * salt;
    return ((mixed ^ mixed >> 15) * 2654435761u >> 8) * 0x1.8p-24f - 0.25f;
}

#define OUT out[blockIdx.x * blockDim.x + threadIdx.x]

__global__ void volume(Texture texels, float2 *out, float scale)
{
    OUT = tex3D<float2>(texels, spread(3) * scale, spread(5) * scale, spread(7) * scale);
}

__global__ void slices(Texture texels, float *out, float scale)
{
    OUT = tex3D<float>(texels, spread(3) * scale, floorf(spread(5) * scale) + 0.5f,
                       spread(7) * scale);
}

__global__ void strips(Texture texels, float *out, float scale)
{
    OUT = tex1DLayered<float>(texels, spread(3) * scale, threadIdx.x % 7);
}

__global__ void indexed(Texture texels, float *out, float scale)
{
    OUT = tex1Dfetch<int>(texels, spread(3) * scale);
}

// Each block reads one of four images, always inside it.
__global__ void stack(const Texture *images, float *out, float scale)
{
    OUT = tex2D<float>(images[blockIdx.x % 4], (spread(3) + 1) * scale / 3,
                       (spread(5) + 1) * scale / 3);
}

// The low byte of each pixel holds the fetched value.
__global__ void packed(Texture texels, unsigned *out, float scale)
{
    OUT = 0xff000000 | unsigned(255 * tex2D<float>(texels, spread(3) * scale, spread(5) * scale));
}

// It fetches from the first half of `out`, and writes the half that `first` says.
__global__ void in_place(Texture texels, float *out, int first)
{
    out += first;
    OUT = tex1Dfetch<float>(texels, blockIdx.x * blockDim.x + threadIdx.x) + 1;
}

// A blend that is right to the filter's precision still flips some of these.
__global__ void threshold(Texture texels, float *out, float scale)
{
    OUT = tex3D<float>(texels, spread(3) * scale, spread(5) * scale, spread(7) * scale) > 0.5f;
}

// Slopes, with a marker in a few places.
__global__ void marked(Texture texels, float *out, float scale)
{
    const float x = spread(3) * scale, y = spread(5) * scale;
    OUT = threadIdx.x ? tex2D<float>(texels, x + 1, y) - tex2D<float>(texels, x, y) : -9999;
}

// It takes a float's low bits for a number.
__global__ void bits(Texture texels, float *out, float scale)
{
    OUT = __float_as_int(tex1Dfetch<float>(texels, threadIdx.x)) & 15;
}

// It ends once it reads the first texel, which a variant that reads the next one never does.
__global__ void waiting(Texture texels, float *out, float scale)
{
    while (tex1D<float>(texels, atomicAdd(&OUT, 0) * 0 + 0.5f) != 0)
        continue;
}

// x is a centre for certain, and y only with this `scale`.
__global__ void proven(Texture texels, float *out, float scale)
{
    OUT = tex2D<float>(texels, threadIdx.x + 0.5f, blockIdx.x + scale);
}

// It traps unless it sees the grid of long.lua, and each block's index only once.
__global__ void counted(Texture texels, float *out, unsigned *visits, int steps)
{
    if (gridDim.x != 50 || gridDim.y != 30 || gridDim.z != 32 || blockIdx.x >= 50 ||
        blockIdx.y >= 30 || blockIdx.z >= 32)
        __trap();
    const unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    if (threadIdx.x == 0 && atomicAdd(&visits[block], 1) != 0)
        __trap();
    float sum = 0;
    for (int step = 0; step < steps; step++)
        sum += tex2D<float>(texels, blockIdx.x + threadIdx.x % 8 + 0.3f, blockIdx.y + step * 0.01f);
    out[block * blockDim.x + threadIdx.x] = sum;
}
