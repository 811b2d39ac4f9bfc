// Kernels for thread maps, for both paths and for merged fetches. Each fills an image of WIDTH x
// HEIGHT, which is no whole number of blocks.
enum { WIDTH = 200, HEIGHT = 136 };

#define COLUMN (blockIdx.x * blockDim.x + threadIdx.x)
#define ROW (blockIdx.y * blockDim.y + threadIdx.y)

__device__ void store(float *out, unsigned x, unsigned y, float value)
{
    if (x < WIDTH && y < HEIGHT)
        out[y * WIDTH + x] += value;
}

extern "C" __global__ void plain(cudaTextureObject_t image, float *out)
{
    float sum = 0;
    for (int step = 0; step < 16; step++)
        sum += tex2D<float>(image, ROW * 0.3f + step * 0.7f - 2, COLUMN * 0.3f - 2);
    store(out, COLUMN, ROW, sum);
}

// Threads must stay in their block, but may change lanes.
extern "C" __global__ void tiled(cudaTextureObject_t image, float *out)
{
    __shared__ float tile[16][16];
    float sum = 0;
#pragma unroll 1
    for (int step = 0; step < 4; step++) {
        tile[threadIdx.y][threadIdx.x] = tex2D<float>(image, ROW * 0.3f + step, COLUMN * 0.3f);
        __syncthreads();
        sum += tile[threadIdx.x][threadIdx.y];
        __syncthreads();
    }
    store(out, COLUMN, ROW, sum);
}

// Each of the next kernels would give other results with its threads in other lanes.

extern "C" __global__ void shuffles(cudaTextureObject_t image, float *out)
{
    store(out, COLUMN, ROW, __shfl_xor_sync(~0U, tex2D<float>(image, COLUMN, ROW), 1));
}

extern "C" __global__ void votes(cudaTextureObject_t image, float *out)
{
    store(out, COLUMN, ROW, __popc(__ballot_sync(~0U, tex2D<float>(image, COLUMN, ROW) > 0.5f)));
}

extern "C" __global__ void unguarded(cudaTextureObject_t image, float *out)
{
    __shared__ float tile[16][16];
    tile[threadIdx.y][threadIdx.x] = tex2D<float>(image, COLUMN, ROW);
    store(out, COLUMN, ROW, tile[threadIdx.y][15 - threadIdx.x]);
}

// The next round's write may overtake this round's read.
extern "C" __global__ void half_guarded(cudaTextureObject_t image, float *out)
{
    __shared__ float tile[16][16];
    float sum = 0;
#pragma unroll 1
    for (int step = 0; step < 4; step++) {
        tile[threadIdx.y][threadIdx.x] = tex2D<float>(image, COLUMN + step, ROW);
        __syncthreads();
        sum += tile[threadIdx.y][15 - threadIdx.x];
    }
    store(out, COLUMN, ROW, sum);
}

extern "C" __global__ void through_global(cudaTextureObject_t image, float *out)
{
    volatile float *row = out + ROW % HEIGHT * WIDTH;
    row[threadIdx.x] = tex2D<float>(image, threadIdx.x, ROW % HEIGHT);
    row[16 + threadIdx.x] = row[15 - threadIdx.x];
}

__device__ unsigned row_of_thread()
{
    return ROW;
}

extern "C" __global__ void helped(cudaTextureObject_t image, float *out)
{
    store(out, COLUMN, row_of_thread(), tex2D<float>(image, COLUMN, row_of_thread()));
}

__device__ unsigned own_column()
{
    return threadIdx.x;
}

// The PTX has one reading of threadIdx.x, and that is the kernel's own.
extern "C" __global__ void helped_unseen(cudaTextureObject_t image, float *out)
{
    const unsigned x = COLUMN, y = ROW;
    store(out, x, y, tex2D<float>(image, own_column(), y));
}

// Each of these reads past every edge of its texture.

extern "C" __global__ void rows(cudaTextureObject_t image, float *out)
{
    float sum = 0;
#pragma unroll
    for (int row = 0; row < 4; row++)
        sum += (row + 1) * tex2D<float>(image, COLUMN * 0.4f - 3, ROW * 0.625f - 5 + row);
    store(out, COLUMN, ROW, sum);
}

__device__ float slope(cudaTextureObject_t image, float x, float y)
{
    const float left = tex2D<float>(image, x, y);
    return tex2D<float>(image, x + 1, y) - left;
}

extern "C" __global__ void columns(cudaTextureObject_t image, float *out)
{
    store(out, COLUMN, ROW, slope(image, COLUMN * 0.37f - 3, ROW * 0.6f - 5));
}

extern "C" __global__ void slices(cudaTextureObject_t volume, float *out)
{
    const float x = COLUMN * 0.4f - 3, y = ROW * 0.6f - 5, z = int(COLUMN % 70) - 3 + 0.5f;
    const float near = tex3D<float>(volume, x, y, z);
    store(out, COLUMN, ROW, near - 2 * tex3D<float>(volume, x, y, z + 1));
}

extern "C" __global__ void parts(cudaTextureObject_t imaginary, cudaTextureObject_t real,
                                 float *out)
{
    const float x = COLUMN * 0.4f - 3, y = ROW * 0.6f - 5, z = x * 0.5f + y * 0.5f;
    const float first = tex3D<float>(real, x, y, z);
    store(out, COLUMN, ROW, first - 2 * tex3D<float>(imaginary, x, y, z));
}

__device__ float sample(cudaTextureObject_t image, float x, float y)
{
    return tex2D<float>(image, x, y);
}

// A variable in `sample` would not last from one fetch to the next.
extern "C" __global__ void apart(cudaTextureObject_t image, float *out)
{
    float sum = 0;
#pragma unroll
    for (int row = 0; row < 2; row++)
        sum += sample(image, COLUMN * 0.4f, ROW * 0.5f + row);
    store(out, COLUMN, ROW, sum);
}

// A projector that adds each ray to its output.
extern "C" __global__ void adds(cudaTextureObject_t image, float *out)
{
    for (int view = 0; view < 4 && COLUMN < WIDTH && ROW < HEIGHT; view++) {
        const float value = tex2D<float>(image, COLUMN * 0.3f + view, ROW * 0.3f);
        out[(ROW + view * HEIGHT) * WIDTH + COLUMN] += 0.3f * value;
    }
}

// None of these sums can be an atomic add: one is used again, one has a store between its load and
// its own store, one is of integers, and one is not written with +=.
extern "C" __global__ void adds_otherwise(cudaTextureObject_t image, float *out)
{
    if (COLUMN >= WIDTH || ROW >= HEIGHT)
        return;
    float *const a = out + ROW * WIDTH + COLUMN, *const b = a + WIDTH * HEIGHT;
    float *const c = b + WIDTH * HEIGHT, *const d = c + WIDTH * HEIGHT;
    const float value = tex2D<float>(image, COLUMN * 0.3f, ROW * 0.3f);
    *a += value;
    const float total = *a, old = *b;
    reinterpret_cast<int *>(c)[0] += int(100 * total);
    *b = old + value;
    *d = *d + value;
}
