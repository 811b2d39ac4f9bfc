// Six jobs, each through a texture and through tuned __ldg loads. The two forms of a job have the
// same threads and the same results for any coordinate. Sizes are constants, as they are for gmem.
constexpr unsigned COUNT = 1 << 24; // texels of linear memory
constexpr int WIDTH = 4000, HEIGHT = 3000;
constexpr int SIDE = 120; // of the volume

__device__ unsigned thread_index()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

__device__ int2 pixel()
{
    return make_int2(blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y);
}

// A slight rotation, which leaves the image at its corners.
__device__ float2 warped(int2 p)
{
    return make_float2(0.98f * p.x + 0.17f * p.y - 200.3f, 0.98f * p.y - 0.17f * p.x + 350.7f);
}

__device__ float next_coordinate(unsigned &state)
{
    state = state * 1664525u + 1013904223u;
    return (state >> 8) * (SIDE * 0x1p-24f);
}

__device__ unsigned clamped(int i, int size)
{
    return min(max(i, 0), size - 1);
}

// tex1Dfetch reads zero outside.
__device__ float load_or_zero(const float *data, unsigned i)
{
    return i < COUNT ? __ldg(data + i) : 0.0f;
}

// Clamping the pair and saturating its weight keeps the neighbours at constant offsets.
__device__ unsigned split(float x, unsigned size, float &weight)
{
    const unsigned low = min(__float2uint_rd(x - 0.5f), size - 2);
    weight = __saturatef(x - 0.5f - low);
    return low;
}

__device__ float mix(float a, float b, float weight)
{
    return fmaf(weight, b - a, a);
}

__device__ float bilinear(const float *corner, int pitch, float a, float b)
{
    return mix(mix(__ldg(corner), __ldg(corner + 1), a),
               mix(__ldg(corner + pitch), __ldg(corner + pitch + 1), a), b);
}

// Bytes become floats through the significand of 2^23, which is faster than converting them.
__device__ float mix_bytes(unsigned left, unsigned right, int channel, float weight)
{
    const float low = __uint_as_float(__byte_perm(left, 0x4b000000, 0x7440 + channel));
    const float high = __uint_as_float(__byte_perm(right, 0x4b000000, 0x7440 + channel));
    return fmaf(weight, high - low, low - 0x1p23f);
}

__global__ void copy_texture(cudaTextureObject_t data, float *out)
{
    out[thread_index()] = tex1Dfetch<float>(data, thread_index());
}

__global__ void copy_hand(const float *data, float *out)
{
    out[thread_index()] = load_or_zero(data, thread_index());
}

__global__ void gather_texture(cudaTextureObject_t data, float *out, const int *indices)
{
    out[thread_index()] = tex1Dfetch<float>(data, __ldg(indices + thread_index()));
}

__global__ void gather_hand(const float *data, float *out, const int *indices)
{
    out[thread_index()] = load_or_zero(data, __ldg(indices + thread_index()));
}

__global__ void stencil_texture(cudaTextureObject_t image, float *out)
{
    const int2 p = pixel();
    float sum = 0;
#pragma unroll
    for (int dy = -3; dy <= 3; dy++)
#pragma unroll
        for (int dx = -3; dx <= 3; dx++)
            sum += tex2D<float>(image, p.x + dx, p.y + dy);
    out[p.y * WIDTH + p.x] = sum;
}

__global__ void stencil_hand(const float *image, float *out)
{
    const int2 p = pixel();
    float sum = 0;
#pragma unroll
    for (int dy = -3; dy <= 3; dy++) {
        const float *row = image + clamped(p.y + dy, HEIGHT) * WIDTH;
        // Hidden from the compiler, a row's address leaves one instruction for each texel's.
        asm("" : "+l"(row));
#pragma unroll
        for (int dx = -3; dx <= 3; dx++)
            sum += __ldg(row + clamped(p.x + dx, WIDTH));
    }
    out[p.y * WIDTH + p.x] = sum;
}

__global__ void warp_texture(cudaTextureObject_t image, float *out)
{
    const int2 p = pixel();
    const float2 at = warped(p);
    out[p.y * WIDTH + p.x] = tex2D<float>(image, at.x, at.y);
}

__global__ void warp_hand(const float *image, float *out)
{
    const int2 p = pixel();
    const float2 at = warped(p);
    float a, b;
    const unsigned corner = split(at.y, HEIGHT, b) * WIDTH + split(at.x, WIDTH, a);
    out[p.y * WIDTH + p.x] = bilinear(image + corner, WIDTH, a, b);
}

__global__ void volume_texture(cudaTextureObject_t volume, float *out)
{
    unsigned state = thread_index() * 2654435761u;
    float sum = 0;
#pragma unroll 4
    for (int i = 0; i < 16; i++) {
        const float x = next_coordinate(state), y = next_coordinate(state);
        sum += tex3D<float>(volume, x, y, next_coordinate(state));
    }
    out[thread_index()] = sum;
}

__global__ void volume_hand(const float *volume, float *out)
{
    unsigned state = thread_index() * 2654435761u;
    float sum = 0;
#pragma unroll 4
    for (int i = 0; i < 16; i++) {
        float a, b, c;
        const unsigned x = split(next_coordinate(state), SIDE, a);
        const unsigned y = split(next_coordinate(state), SIDE, b);
        const unsigned z = split(next_coordinate(state), SIDE, c);
        const float *corner = volume + ((z * SIDE + y) * SIDE + x);
        sum += mix(bilinear(corner, SIDE, a, b), bilinear(corner + SIDE * SIDE, SIDE, a, b), c);
    }
    out[thread_index()] = sum;
}

__device__ uchar4 to_bytes(float4 colour)
{
    return make_uchar4(colour.x * 255.0f, colour.y * 255.0f, colour.z * 255.0f, colour.w * 255.0f);
}

__global__ void rgba_texture(cudaTextureObject_t image, uchar4 *out)
{
    const int2 p = pixel();
    const float2 at = warped(p);
    out[p.y * WIDTH + p.x] = to_bytes(tex2D<float4>(image, at.x, at.y));
}

__global__ void rgba_hand(const unsigned *image, uchar4 *out)
{
    const int2 p = pixel();
    const float2 at = warped(p);
    float a, b, colour[4];
    const unsigned *corner = image + (split(at.y, HEIGHT, b) * WIDTH + split(at.x, WIDTH, a));
    const unsigned t00 = __ldg(corner), t10 = __ldg(corner + 1);
    const unsigned t01 = __ldg(corner + WIDTH), t11 = __ldg(corner + WIDTH + 1);
#pragma unroll
    for (int i = 0; i < 4; i++)
        colour[i] = mix(mix_bytes(t00, t10, i, a), mix_bytes(t01, t11, i, a), b) * (1.0f / 255);
    out[p.y * WIDTH + p.x] = to_bytes(make_float4(colour[0], colour[1], colour[2], colour[3]));
}
