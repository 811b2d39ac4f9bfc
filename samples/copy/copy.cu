// A copy through a texture and through plain loads. PATTERN names the function that says which
// element a thread reads. Each reads every element once; the count is a power of two.

__device__ unsigned coalesced(unsigned i, unsigned)
{
    return i;
}

// The next element, so that a warp's reads straddle cache lines.
__device__ unsigned neighbouring(unsigned i, unsigned count)
{
    return (i + 1) & (count - 1);
}

// Shuffled within each run of 1024 elements.
__device__ unsigned semi_random(unsigned i, unsigned)
{
    return (i & ~1023u) | (i * 397 & 1023u);
}

__global__ void copy_texture(cudaTextureObject_t in, float *out, unsigned count)
{
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = tex1Dfetch<float>(in, PATTERN(i, count)); // @site element
}

__global__ void copy_loads(const float *in, float *out, unsigned count)
{
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = in[PATTERN(i, count)];
}
