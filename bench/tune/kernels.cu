// Jobs for which a faster form is known. The macro FORM makes each that form, as one
// would write it by hand. jobs.lua gives each form its textures.
using Texture = cudaTextureObject_t;

enum Form { PLAIN, PAIRS, LAYERS, LOADS, LOADS_AND_PAIRS };
constexpr Form form = FORM;

__device__ int thread_x()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

__device__ int thread_y()
{
    return blockIdx.y * blockDim.y + threadIdx.y;
}

__device__ float next_random(unsigned &state)
{
    state = state * 1664525u + 1013904223u;
    return (state >> 8) * 0x1p-24f;
}

// With pairs, layer k holds slices k and k + 1.
__device__ float trilinear(Texture volume, float x, float y, float z)
{
    if (form != PAIRS && form != LOADS_AND_PAIRS)
        return tex3D<float>(volume, x, y, z);
    const float depth = fmaxf(z - 0.5f, 0);
    const int layer = depth;
    const float2 pair = tex2DLayered<float2>(volume, x, y, layer);
    return pair.x + (depth - layer) * (pair.y - pair.x);
}

__global__ void scattered(Texture volume, float *out, int side)
{
    const unsigned i = thread_x();
    unsigned state = (i ^ i >> 7) * 2654435761u;
    float sum = 0;
    for (int n = 0; n < 16; n++) {
        const float x = side * next_random(state), y = side * next_random(state);
        sum += trilinear(volume, x, y, side * next_random(state));
    }
    out[i] = sum;
}

// Oblique rays, one voxel a step.
__global__ void rays(Texture volume, float *out, int side)
{
    const float u = thread_x() * side / 512.0f, v = thread_y() * side / 512.0f;
    float sum = 0;
    for (int n = 0; n < side; n++)
        sum += trilinear(volume, 0.7f * u + 0.29f * n, 0.9f * v + 0.1f * n, 0.3f * u + 0.69f * n);
    out[thread_y() * 512 + thread_x()] = sum;
}

// Cone-beam back-projection from a stack of views.
__global__ void backproject(Texture views, float *out, int side, int count)
{
    const float x = thread_x() - side / 2.0f, y = thread_y() - side / 2.0f;
    const float z = blockIdx.z - side / 2.0f;
    float sum = 0, cosine = 1, sine = 0;
    for (int view = 0; view < count; view++) {
        const float scale = __fdividef(3.0f * side, 3.0f * side + x * cosine + y * sine);
        const float u = (y * cosine - x * sine) * scale + side, v = z * scale + side;
        sum += form == LAYERS ? tex2DLayered<float>(views, u, v, view)
                              : tex3D<float>(views, u, v, view + 0.5f);
        const float turned = cosine * 0.99518473f - sine * 0.09801714f;
        sine = sine * 0.99518473f + cosine * 0.09801714f, cosine = turned;
    }
    out[(blockIdx.z * side + thread_y()) * side + thread_x()] = sum;
}

// Eight turns of an image by about 80 degrees, averaged. A warp takes part of a row.
__global__ void rotate(Texture image, float *out, int side)
{
    const float middle = side / 2.0f, x = thread_x() - middle, y = thread_y() - middle;
    float sum = 0, cosine = 0.28f, sine = 0.96f;
    for (int turn = 0; turn < 8; turn++) {
        sum += tex2D<float>(image, cosine * x - sine * y + middle, sine * x + cosine * y + middle);
        const float turned = 0.99955f * cosine - 0.03f * sine;
        sine = 0.03f * cosine + 0.99955f * sine, cosine = turned;
    }
    out[thread_y() * side + thread_x()] = sum / 8;
}

__global__ void window(Texture image, float *out, int side, const float *raw)
{
    const int x = thread_x(), y = thread_y();
    float sum = 0;
    for (int j = -2; j < 4; j++) {
        const float *row = raw + min(max(y + j, 0), side - 1) * side;
        for (int i = -2; i < 4; i++)
            sum += form == LOADS ? __ldg(row + min(max(x + i, 0), side - 1))
                                 : tex2D<float>(image, x + i, y + j);
    }
    out[y * side + x] = sum;
}

__global__ void render(Texture volume, float4 *out, int side, Texture transfer, const float4 *table)
{
    const float u = thread_x() * side / 512.0f, v = thread_y() * side / 512.0f;
    float4 sum = {0, 0, 0, 0};
    for (int n = 0; n < side; n++) {
        const float density = // @site density
            trilinear(volume, 0.7f * u + 0.29f * n, 0.9f * v + 0.1f * n, 0.3f * u + 0.69f * n);
        float4 colour;
        if (form == PLAIN) {
            colour = tex1D<float4>(transfer, density); // @site transfer
        } else {
            const float at = fminf(fmaxf(density * 16 - 0.5f, 0), 14.999f), w = at - int(at);
            const float4 a = __ldg(table + int(at)), b = __ldg(table + int(at) + 1);
            colour = {a.x + w * (b.x - a.x), a.y + w * (b.y - a.y), a.z + w * (b.z - a.z),
                      a.w + w * (b.w - a.w)};
        }
        const float weight = 0.02f * colour.w * (1 - sum.w);
        sum = {sum.x + weight * colour.x, sum.y + weight * colour.y, sum.z + weight * colour.z,
               sum.w + weight};
    }
    out[thread_y() * 512 + thread_x()] = sum;
}

// Parallel-beam back-projection. Each row of the sinogram is read at its centre.
__global__ void row_centres(Texture sinogram, float *out, int side, const float *raw,
                            const float2 *__restrict__ turns)
{
    const float x = thread_x() - side / 2.0f, y = thread_y() - side / 2.0f;
    float sum = 0;
#pragma unroll 4
    for (int view = 0; view < 768; view++) {
        const float at = x * turns[view].x + y * turns[view].y + side * 0.75f;
        const int low = at - 0.5f;
        const float *pair = raw + view * (side * 3 / 2) + low;
        sum += form == LOADS ? __ldg(pair) + (at - 0.5f - low) * (__ldg(pair + 1) - __ldg(pair))
                             : tex2D<float>(sinogram, at, view + 0.5f);
    }
    out[thread_y() * side + thread_x()] = sum;
}

// Arithmetic hides the one fetch.
__global__ void hidden(Texture image, float *out, int side)
{
    float value = tex2D<float>(image, thread_x() * 0.9f, thread_y() * 0.9f);
    for (int n = 0; n < 600; n++)
        value = fmaf(value * value, -0.5f, 0.7f);
    out[thread_y() * side + thread_x()] = value;
}
