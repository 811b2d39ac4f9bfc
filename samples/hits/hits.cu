// Kernels with more and more reuse. A fetch hits only if an earlier one brought its data in.

__device__ int thread_number()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

// Every texel is read once, by a warp that takes whole cache lines.
__global__ void once(cudaTextureObject_t in, float *out)
{
    out[thread_number()] = tex1Dfetch<float>(in, thread_number()); // @site own
}

// Every texel is read by two warps of one block.
__global__ void twice(cudaTextureObject_t in, float *out)
{
    const int i = thread_number();
    const float own = tex1Dfetch<float>(in, i);   // @site first
    out[i] = own + tex1Dfetch<float>(in, i ^ 32); // @site second
}

// Every texel is read eight times.
__global__ void window(cudaTextureObject_t in, float *out)
{
    float sum = 0;
    for (int n = 0; n < 8; n++)
        sum += tex1Dfetch<float>(in, thread_number() + n); // @site window
    out[thread_number()] = sum;
}

// All threads share the first 256 texels.
__global__ void table(cudaTextureObject_t in, float *out)
{
    out[thread_number()] = tex1Dfetch<float>(in, thread_number() % 256); // @site entry
}
